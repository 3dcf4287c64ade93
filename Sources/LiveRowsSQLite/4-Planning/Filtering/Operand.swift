import LiveRows

/// A value in a filter, on its way to SQL.
enum Operand: Sendable {
  /// What to call a value in an error. A key path is slow to spell, so it is kept as it is until then.
  typealias Name = any CustomStringConvertible & Sendable

  /// A constant stays a Swift value, because its stored form depends on the column that it is
  /// compared with.
  case constant(Constant)
  case stored(SQL, AnyCodec?, name: Name)
  /// A joined row, of which only the key is at hand.
  case row(key: SQL, name: Name)

  var constant: Constant? { if case .constant(let constant) = self { constant } else { nil } }
  var isNil: Bool { constant.map { $0.value == nil } ?? false }

  /// What to call it in an error, which must not show a value.
  var name: Name {
    switch self {
    case .constant: "a value of the filter"
    case .stored(_, _, let name), .row(_, let name): name
    }
  }

  var codec: AnyCodec? {
    switch self {
    case .constant(let constant): constant.value.flatMap { AnyCodec(for: type(of: $0)) }
    case .stored(_, let codec, _): codec
    case .row: nil
    }
  }

  /// The codec that two operands share. A column's comes first: it may be a custom one.
  static func codec(_ a: Operand, _ b: Operand) -> AnyCodec? {
    if case .stored(_, let codec?, _) = b, case .constant = a { return codec }
    if case .stored(_, let codec?, _) = b, codec.uuidCase != nil { return codec }
    return a.codec ?? b.codec
  }

  /// SQL for the value. A constant is stored as `codec` would store it.
  func sql(as codec: AnyCodec? = nil) throws -> SQL {
    switch self {
    case .stored(let sql, _, _): sql
    case .constant(let constant): "\(try Self.encode(constant, as: codec))"
    case .row(_, let name): throw Self.wholeRow(name)
    }
  }

  static func encode(_ constant: Constant, as codec: AnyCodec?) throws -> SQLValue {
    guard let value = constant.value else { return .null }
    do {
      if let stored = try codec?.encode(value)
        ?? AnyCodec(anyValueOf: type(of: value))?.encode(value)
      {
        return stored
      }
    } catch let fault as ValueFault {
      throw LiveRowsError(.invalidQuery, "A filter \(fault.predicate).")
    }
    throw LiveRowsError(
      .invalidQuery, "The filter holds a \(type(of: value)), which no column can be compared with.")
  }

  static func wholeRow(_ name: Name) -> LiveRowsError {
    LiveRowsError(
      .invalidQuery,
      "\"\(name)\" is a whole row, which can only be compared with nil. Use one of its properties, "
        + "such as its id.")
  }

  /// SQL that gives the operands' Swift values to `body`, for what SQL would get wrong.
  static func call(_ operands: [Operand], _ body: @escaping @Sendable ([Any?]) throws -> SQLValue)
    throws -> SQL
  {
    let arguments = try operands.compactMap { operand -> SQL? in
      if case .constant = operand { nil } else { try operand.sql() }
    }
    return SwiftFunction.call(arguments) { stored in
      var stored = stored[...]
      return try body(
        operands.map { operand in
          switch operand {
          case .constant(let constant): return constant.value
          case .row: return nil
          case .stored(_, let codec, let name):
            do {
              return try (codec?.decode ?? untyped)(stored.removeFirst())
            } catch {
              throw ValueFault.explain(error, in: "\"\(name)\"")
            }
          }
        })
    }
  }

  /// A test of two values that is false if either is nil.
  static func test(_ a: Operand, _ b: Operand, _ body: @escaping @Sendable (Any, Any) -> Bool)
    throws
    -> SQL
  {
    if let first = a.constant, let second = b.constant {
      guard let first = first.value, let second = second.value else { return SQL(truth: false) }
      return SQL(truth: body(first, second))
    }
    return try call([a, b]) { values in
      guard let a = values[0], let b = values[1] else { return SQLValue(false) }
      return SQLValue(body(a, b))
    }
  }

  private static func untyped(_ stored: SQLValue) -> Any? {
    switch stored {
    case .null: nil
    case .integer(let number): number
    case .real(let number): number
    case .text(let text): text
    case .blob(let data): data
    }
  }
}
