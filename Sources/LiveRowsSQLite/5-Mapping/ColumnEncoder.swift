import Foundation
import LiveRows

/// One column of a struct, read from the struct's address.
///
/// Applying a key path in generic code is slow, and a stored property is simply at an offset.
struct ColumnEncoder: Sendable {
  let encode: @Sendable (_ row: UnsafeRawPointer) throws -> SQLValue
  /// Whether two rows would store different values. The app's own `==` has no say in that.
  let differs: RowComparison
  /// What writing back the value that is read from a stored one would store, or nil if it cannot be read.
  let recode: @Sendable (SQLValue) -> SQLValue?
  /// Set if the value can be bound straight from its place in the struct.
  private(set) var plain: (form: PlainForm, offset: Int)?

  init<Row, Value>(_ column: Column<Row, Value>) {
    let isID = column.definition.isKey || column.definition.reference != nil
    let encode: @Sendable (Value) throws -> SQLValue = { [codec = column.codec] value in
      let stored = try codec.encode(value)
      guard !codec.isCustom || (try? codec.decode(stored)).map({ isKept(value, as: $0) }) == true
      else {
        throw ValueFault(
          "cannot store this \(Value.self), which its codec would not give back equal")
      }
      return isID ? stored.asID : stored
    }
    var whole = ColumnEncoder(
      encode: { try encode($0.assumingMemoryBound(to: Value.self).pointee) },
      differs: .init(storing: column.codec, composesText: isID),
      recode: { [codec = column.codec] in try? encode(codec.decode($0)) })
    if let form = column.definition.decoder.plainForm, !(isID && form.isText) {
      whole.plain = (form, 0)
    }
    self = whole.embedded(at: column.property)
  }

  private init(
    encode: @escaping @Sendable (UnsafeRawPointer) throws -> SQLValue, differs: RowComparison,
    recode: @escaping @Sendable (SQLValue) -> SQLValue?
  ) {
    self.encode = encode
    self.differs = differs
    self.recode = recode
  }

  /// The same column, with one more step before a value is stored.
  func converted(by convert: @escaping @Sendable (SQLValue) throws -> SQLValue) -> ColumnEncoder {
    ColumnEncoder(
      encode: { try convert(encode($0)) }, differs: differs,
      recode: { try? recode($0).map(convert) })
  }

  /// The same column, of a struct that holds this one as `property`.
  func embedded<Outer, Inner>(at property: Getter<Outer, Inner>) -> ColumnEncoder {
    let differs = differs.embedded(at: property)
    if let offset = MemoryLayout<Outer>.offset(of: property.keyPath) {
      var outer = ColumnEncoder(
        encode: { try encode($0 + offset) }, differs: differs, recode: recode)
      outer.plain = plain.map { ($0.form, $0.offset + offset) }
      return outer
    }
    return ColumnEncoder(
      encode: { row in
        let inner = row.assumingMemoryBound(to: Outer.self).pointee[keyPath: property.keyPath]
        return try withUnsafePointer(to: inner) { try encode($0) }
      }, differs: differs, recode: recode)
  }
}

extension SQLValue {
  /// Text in one spelling, so that ids which Swift holds equal are one key to SQLite too.
  var asID: SQLValue { text.map { .text(TextFolding.compose($0)) } ?? self }
}

/// Whether a codec has given a value back. Most formats of dates have a coarser tick than `Date`.
private func isKept<Value: Equatable>(_ value: Value, as read: Value) -> Bool {
  if value == read { return true }
  guard let given = value as? Date, let read = read as? Date else { return false }
  return abs(given.timeIntervalSince(read)) < 1
}
