import Foundation
import LiveRows

/// A format string is not type-checked by the compiler, so values of two types can meet.
extension Operand {
  /// Converts two operands to types that can be compared with each other.
  static func unify(_ a: Operand, _ b: Operand) throws -> (Operand, Operand) {
    if let constant = b.constant, let codec = a.codec,
      a.constant == nil || codec.storage == .decimal
    {
      return (a, .constant(try codec.adopt(constant, for: a.name)))
    }
    if a.constant != nil, b.constant == nil || b.codec?.storage == .decimal {
      let (b, a) = try unify(b, a)
      return (a, b)
    }
    guard let first = a.codec, let second = b.codec, first.type != second.type else {
      return (a, b)
    }
    switch (first.storage, second.storage) {
    case (.integer, .integer), (.real, .real), (.integer, .real), (.real, .integer), (.blob, .blob):
      return (a, b)
    case (.text, .text):
      let uuidCase = first.uuidCase ?? second.uuidCase
      return try (a.asText(in: uuidCase), b.asText(in: uuidCase))
    case (.decimal, .integer), (.integer, .decimal):
      return try (a.reading(as: AnyCodec(Decimal.codec)), b.reading(as: AnyCodec(Decimal.codec)))
    // Not every real is a decimal.
    case (.decimal, .real): return try (a.asReal(), b)
    case (.real, .decimal): return try (a, b.asReal())
    default:
      throw LiveRowsError(
        .invalidQuery,
        "\"\(a.name)\" is \(first.type), which cannot be compared with \(second.type).")
    }
  }

  /// The value as a `String`, which an enum or a URL is stored as too.
  ///
  /// - Parameter uuidCase: The case to put a column's text in. A UUID is otherwise in its codec's.
  func asText(in uuidCase: UUIDCase? = nil) throws -> Operand {
    guard let codec else {
      guard constant?.value == nil else { throw isNot("text") }
      return self
    }
    guard codec.storage == .text else { throw isNot("text") }
    if constant == nil, let uuidCase = uuidCase ?? codec.uuidCase {
      return .stored(uuidCase.respell(sql: try sql()), AnyCodec(String.codec), name: name)
    }
    return try reading(as: AnyCodec(String.codec))
  }

  /// The value as an `Int`, a `Double` or a `Decimal`.
  func asNumber() throws -> Operand {
    switch codec?.storage {
    case nil where constant?.value == nil: self
    case .integer: try reading(as: AnyCodec(Int.codec))
    case .real: try reading(as: AnyCodec(Double.codec))
    case .decimal: try reading(as: AnyCodec(Decimal.codec))
    default: throw isNot("a number")
    }
  }

  /// A date in the store's own encoding, whatever its column's is.
  func asPlainDate() throws -> Operand {
    .stored(
      try Self.call([self]) { try ($0[0] as? Date).map(Date.codec.encode) ?? .null },
      AnyCodec(Date.codec), name: name)
  }

  private func asReal() throws -> Operand {
    let sql = try Self.call([self]) {
      ($0[0] as? Decimal).flatMap { Double($0.description) }.map(SQLValue.real) ?? .null
    }
    return .stored(sql, AnyCodec(Double.codec), name: name)
  }

  private func reading(as codec: AnyCodec) throws -> Operand {
    guard let constant else { return .stored(try sql(), codec, name: name) }
    return .constant(Constant(try codec.decode(Self.encode(constant, as: nil)) as Any))
  }

  private func isNot(_ wanted: String) -> LiveRowsError {
    LiveRowsError(.invalidQuery, "\"\(name)\" is not \(wanted).")
  }
}

extension AnyCodec {
  /// A constant as a value of this codec's type, or else as a number that SQL compares rightly.
  func adopt(_ constant: Constant, for name: Operand.Name) throws -> Constant {
    guard let value = constant.value, Swift.type(of: value) != type else { return constant }
    if let row = value as? any Identifiable, AnyCodec(for: Swift.type(of: value)) == nil {
      return try adopt(Constant(row.id), for: name)
    }
    if type == UUID.self, let id = (value as? String).flatMap(UUID.init) { return Constant(id) }
    var stored = try Operand.encode(constant, as: nil)
    if let decimal = value as? Decimal, storage == .integer || storage == .real {
      stored =
        Int64(decimal.description).map(SQLValue.integer)
        ?? .real(Double(decimal.description) ?? .nan)
    }
    // A Float would round the number, and so change what it is compared with.
    if storage != .json, type != Float.self, let own = try? decode(stored) { return Constant(own) }
    switch stored {
    case .integer(let number) where storage == .integer || storage == .real: return Constant(number)
    case .real(let number) where storage == .integer || storage == .real: return Constant(number)
    default:
      throw LiveRowsError(
        .invalidQuery,
        "\"\(name)\" is \(type), and the \(Swift.type(of: value)) that it is compared with is not a valid one."
      )
    }
  }
}
