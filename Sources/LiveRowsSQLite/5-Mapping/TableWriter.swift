import Foundation
import LiveRows

/// Writes one table's rows, which are given by the address of their struct.
final class TableWriter: Sendable {
  /// The declared table, with the columns that the file generates marked as such.
  let table: TableSchema
  let statements: RowStatements
  private let encoder: RowEncoder
  private let fields: [ColumnEncoder]
  /// For each column that is written, its `ColumnEncoder/plain`.
  private let plainFields: [(form: PlainForm, offset: Int)?]

  var rowType: Any.Type { encoder.rowType }
  var properties: [PropertyPath] { encoder.properties }
  var rules: [RowEncoder.Rule] { encoder.rules }

  /// - Parameter stored: The table as the file has it. Another library may have made a column
  ///   generated, or keep decimals as numbers.
  init(table: TableSchema, encoder: RowEncoder, stored: TableSchema? = nil) {
    var table = table
    var fields = encoder.fields
    for (index, declared) in table.columns.enumerated() {
      guard let column = stored?.column(named: declared.name) else { continue }
      table.columns[index].isGenerated = column.isGenerated
      if declared.isDecimal, column.isNumeric {
        fields[index] = fields[index].converted { try $0.decimalAsNumber(in: column) }
      }
    }
    self.table = table
    self.encoder = encoder
    self.fields = fields
    statements = RowStatements(table)
    plainFields = statements.writable.map { [fields] in fields[$0].plain }
  }

  func fitted(to file: FileSchema) -> TableWriter {
    TableWriter(table: table, encoder: encoder, stored: file.table(named: table.name))
  }

  /// Binds a row to a statement that inserts it.
  ///
  /// - Parameter place: How many rows the statement takes before this one.
  func bind(_ row: UnsafeRawPointer, to statement: Statement, place: Int = 0) throws {
    let first = place * plainFields.count
    for slot in plainFields.indices {
      if let (form, offset) = plainFields[slot],
        form.bind(row + offset, to: statement.handle, at: first + slot)
      {
        continue
      }
      try statement.bind(value(of: row, at: statements.writable[slot]), at: first + slot)
    }
  }

  /// The columns in which an edited row differs from its original.
  ///
  /// - Throws: If one of them is a part of the key.
  func changedColumns<Row>(from original: Row, to draft: Row) throws -> [Int] {
    let changed = fields.indices.filter { fields[$0].differs(between: original, and: draft) }
    guard let index = statements.keyIndices.first(where: changed.contains) else { return changed }
    let key = table.columns[index].name
    throw LiveRowsError(
      .misuse, "An update cannot change \(table.name).\(key). Delete the row and insert another.",
      table: table.name, column: key)
  }

  func differs<Row>(_ a: Row, _ b: Row, in columns: [Int]) -> Bool {
    withUnsafePointer(to: a) { a in
      withUnsafePointer(to: b) { b in columns.contains { fields[$0].differs(a, b) } }
    }
  }

  /// The columns, the key aside, in which a row differs from what is read of the stored one.
  ///
  /// Another tool may have stored more than a read gives, such as bytes that are not UTF-8, microseconds or
  /// unknown members of a JSON object. Writing back what was read would lose that.
  func changedColumns(fromStored stored: Cursor, to row: UnsafeRawPointer) throws -> [Int] {
    try fields.indices.filter { index in
      guard !statements.keyIndices.contains(index) else { return false }
      let old = stored[index]
      let new = try value(of: row, at: index)
      return old != new && fields[index].recode(old) != new
    }
  }

  /// Sets some columns, in the row whose key is bound last. Nil if none of them can be written.
  func update(
    _ columns: [Int], to row: UnsafeRawPointer, spell: (SQLValue, _ column: Int) throws -> SQLValue
  ) throws -> SQL? {
    try statements.update(columns).map {
      SQL(text: $0.text, arguments: try $0.columns.map { try spell(value(of: row, at: $0), $0) })
    }
  }

  func value(of row: UnsafeRawPointer, at index: Int) throws -> SQLValue {
    do {
      return try fields[index].encode(row)
    } catch {
      throw ValueFault.explain(error, table: table.name, column: table.columns[index].name)
    }
  }

  /// `error` with the table and the largest column of `row`, if SQLite has refused that row for its size.
  func explaining<Row>(_ error: any Error, writing row: Row) -> any Error {
    guard let limit = (error as? LiveRowsError)?.exceededLimit else { return error }
    let sizes: [Int] = withUnsafePointer(to: row) { address in
      fields.indices.map { index -> Int in
        let stored = try? value(of: address, at: index)
        return stored?.blob?.count ?? stored?.text?.utf8.count ?? 0
      }
    }
    // A row that is far below the limit is not at fault. A trigger, or a column that is not declared, is.
    guard sizes.reduce(0, +) > limit / 2, let size = sizes.max(),
      let largest = sizes.firstIndex(of: size)
    else { return error }
    let column = table.columns[largest].name
    let fault = size > limit ? "which is" : "and with the rest of its row is"
    return LiveRowsError(
      .invalidValue,
      "\(table.name).\(column) has \(size) bytes, \(fault) past SQLite's limit of \(limit) bytes.",
      table: table.name, column: column)
  }
}

extension SQLValue {
  /// A decimal's text as the number that a numeric column would make of it, if that reads back equal.
  fileprivate func decimalAsNumber(in column: TableSchema.Column) throws -> SQLValue {
    guard let text else { return self }
    let whole = column.holdsOnlyReals ? nil : Int64(text).map(SQLValue.integer)
    guard let number = whole ?? Double(text).map(SQLValue.real),
      (try? Decimal.codec.decode(number)) == (try Decimal.codec.decode(self))
    else {
      throw ValueFault(
        "is \(column.type) in the file, and would round a decimal with so many digits")
    }
    return number
  }
}
