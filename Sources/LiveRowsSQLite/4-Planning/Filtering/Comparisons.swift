import Foundation
import LiveRows

/// The comparisons of a filter. Each is plain SQL, which an index can serve, wherever that gives
/// Swift's answer, and otherwise a call into Swift.
enum Comparisons {
  /// A longer list is searched in Swift rather than bound item by item.
  private static let longestBoundList: Int = 30_000

  static func compare(_ a: Operand, _ comparator: LiveRows.Expression.Comparator, _ b: Operand)
    throws -> SQL
  {
    let (a, b) = try Operand.unify(a, b)
    if let first = a.constant, let second = b.constant,
      let answer = Self.answer(first.value, comparator, second.value)
    {
      return SQL(truth: answer)
    }
    let test = try comparator == .equal ? equal(a, b) : order(a, comparator, b)
    return SQL.all(dayBounds(of: a, comparator, b) + [test])
  }

  /// What an index can serve of a comparison of a date that is stored as ISO 8601 text. Whatever its
  /// offset, the text starts with a day that is less than two days from the date.
  private static func dayBounds(
    of column: Operand, _ comparator: LiveRows.Expression.Comparator, _ limit: Operand
  ) -> [SQL] {
    guard case .stored(let sql, let codec?, _) = column, codec.storage == .text,
      let date = limit.constant?.value as? Date,
      let probe = try? codec.encode(Date(timeIntervalSince1970: 0))?.text,
      ["1970-01-01 00:00:00.000", "1970-01-01T00:00:00.000Z"].contains(probe)
    else { return [] }
    let bound = { (sign: String, days: Double) -> SQL in
      guard let text = try? codec.encode(date.addingTimeInterval(days * 86_400))?.text else {
        return SQL(truth: true)
      }
      return "\(sql) COLLATE BINARY \(raw: sign) \(String(text.prefix(10)))"
    }
    return switch comparator {
    case .equal: [bound(">=", -2), bound("<", 2)]
    case .less, .lessOrEqual: [bound("<", 2)]
    case .greater, .greaterOrEqual: [bound(">=", -2)]
    }
  }

  /// The comparison of two constants, unless it takes SQLite to relate their types.
  private static func answer(_ a: Any?, _ comparator: LiveRows.Expression.Comparator, _ b: Any?)
    -> Bool?
  {
    guard let a, let b else { return comparator == .equal && a == nil && b == nil }
    guard type(of: a) == type(of: b) else { return nil }
    if comparator == .equal { return (a as? any Equatable)?.isEqual(toAny: b) }
    return (a as? any Comparable)?.compare(comparator, to: b)
  }

  /// The negation of a comparison with a constant, in a form that an index can serve. Nil if it has
  /// no such form.
  static func opposite(
    of column: Operand, _ comparator: LiveRows.Expression.Comparator, _ constant: Operand,
    mayBeNil: Bool
  ) throws -> SQL? {
    let (column, constant) = try Operand.unify(column, constant)
    if constant.isNil { return comparator == .equal ? "(\(try column.sql()) IS NOT NULL)" : nil }
    let opposites: [LiveRows.Expression.Comparator: LiveRows.Expression.Comparator] = [
      .less: .greaterOrEqual, .lessOrEqual: .greater, .greater: .lessOrEqual,
      .greaterOrEqual: .less,
    ]
    let test: SQL
    if let opposite = opposites[comparator] {
      guard ordersNatively(Operand.codec(column, constant)) else { return nil }
      test = try order(column, opposite, constant)
    } else {
      guard column.codec?.type == Bool.self, let value = constant.constant?.value,
        type(of: value) == Bool.self
      else { return nil }
      test = try equal(column, .constant(Constant(value as? Bool == false)))
    }
    // NULL is bound, because SQLite uses no index for an OR with `IS NULL` of a NOT NULL column.
    return mayBeNil ? "(\(test) OR \(try column.sql()) IS \(SQLValue.null))" : test
  }

  private static func equal(_ a: Operand, _ b: Operand) throws -> SQL {
    if a.isNil != b.isNil {
      let other = a.isNil ? b : a
      if case .row(let key, _) = other { return "(\(key) IS NULL)" }
      return "(\(try other.sql()) IS NULL)"
    }
    let codec = Operand.codec(a, b)
    let constants = [a, b].compactMap {
      if case .constant(let constant) = $0 { constant } else { nil }
    }
    if constants.count == 1, let spellings = try spellings(of: constants, as: codec) {
      return "(\(try (a.constant == nil ? a : b).sql()) IN (\(spellings)))"
    }
    if try equalsNatively(constants, codec) {
      let kind = try sameKind(a.constant == nil ? a : b, as: constants) ?? ""
      // Only `=` tells SQLite that a joined row must be there, so that it can start from that row.
      let hasValue = try constants.contains { try Operand.encode($0, as: codec) != .null }
      let sign = hasValue ? "=" : "IS"
      // SQLite makes a list of `x = 1 OR x = 2`, and keeps only a collation that is on the left. A
      // flag needs none, and so matches a partial index.
      let isFlag = a.codec?.type == Bool.self && codec?.storage == .integer
      let collation = isFlag ? "" : " COLLATE BINARY"
      return
        "(\(try a.sql(as: codec))\(raw: collation) \(raw: sign) \(try b.sql(as: codec))\(kind))"
    }
    let exact = try Operand.call([a, b]) { SQLValue(areEqual($0[0], $0[1])) }
    guard constants.count == 1 else { return exact }
    return try narrowed(exact, on: a.constant == nil ? a : b, toAnyOf: constants, as: codec)
  }

  /// Adds to a test of equality what an index can serve of it, if the column holds text.
  private static func narrowed(
    _ test: SQL, on column: Operand, toAnyOf constants: [Constant], as codec: AnyCodec?
  ) throws -> SQL {
    guard codec?.storage == .text, codec?.type != Date.self else { return test }
    let texts = try constants.compactMap { try Operand.encode($0, as: codec).text }
    guard texts.count == constants.count else { return test }
    return SQL.all([try TextSpellings.bounds(of: column.sql(), for: texts, atStart: false), test])
  }

  private static func order(
    _ a: Operand, _ comparator: LiveRows.Expression.Comparator, _ b: Operand
  ) throws
    -> SQL
  {
    let codec = Operand.codec(a, b)
    if ordersNatively(codec) {
      return
        "(\(try a.sql(as: codec)) \(raw: comparator.rawValue) \(try b.sql(as: codec)) COLLATE BINARY)"
    }
    if let codec, !(codec.type is any Comparable.Type) {
      return try order(a.asText(), comparator, b.asText())
    }
    return try Operand.test(a, b) { ($0 as? any Comparable)?.compare(comparator, to: $1) ?? false }
  }

  private static func ordersNatively(_ codec: AnyCodec?) -> Bool {
    guard let codec else { return true }
    // A day has one spelling, whose bytes are in the order of the days.
    if codec.type == CalendarDay.self, let day = CalendarDay(year: 2001, month: 2, day: 3),
      (try? codec.encode(day))?.text == day.rawValue
    {
      return true
    }
    return codec.storage.comparesNatively && !mayHaveOwnOrder(codec.type)
  }

  /// Whether the type's `<` may differ from that of its stored values. A `ColumnValue` promises that
  /// its codec keeps order, but a type that only has a raw value promises nothing.
  private static func mayHaveOwnOrder(_ type: Any.Type) -> Bool {
    type is any (CaseIterable & Comparable).Type
      || (type is any (RawRepresentable & Comparable).Type && !(type is any ColumnValue.Type))
  }

  static func membership(of element: Operand, in collection: [Any], compilation: Compilation) throws
    -> SQL
  {
    if let constant = element.constant {
      return SQL(truth: Lookup(collection.map(Constant.init)).contains(constant.value))
    }
    let subject = try element.sql()
    guard !collection.isEmpty else { return SQL(truth: false) }
    let members = try collection.map {
      try element.codec?.adopt(Constant($0), for: element.name) ?? Constant($0)
    }
    // Binding a list lets an index find its rows, but costs as much for one row as for all.
    let isShort = members.count <= 50
    let valueCount = members.count * (element.codec?.uuidCase == nil ? 1 : 2)
    let isBound =
      isShort
      || (!compilation.isForOneRow && compilation.boundElements + valueCount <= longestBoundList)
    let hasText = isBound && members.contains { $0.value is String }
    let reserve = { (count: Int) in
      guard !isShort else { return }
      compilation.preparesForManyRows = true
      compilation.boundElements = compilation.boundElements + count
    }
    guard isBound,
      try equalsNatively(members, element.codec ?? (hasText ? AnyCodec(String.codec) : nil)),
      let kind = try sameKind(element, as: members)
    else {
      let lookup = Lookup(members)
      let exact = try Operand.call([element]) { SQLValue(lookup.contains($0[0])) }
      guard isBound else { return exact }
      let test = try narrowed(exact, on: element, toAnyOf: members, as: element.codec)
      let added = test.arguments.count - exact.arguments.count
      guard compilation.boundElements + added <= longestBoundList else { return exact }
      reserve(added)
      compilation.listedValues += added
      return test
    }
    reserve(valueCount)
    let spellings = try spellings(of: members, as: element.codec)
    let list =
      try spellings
      ?? members.map { try Operand.constant($0).sql(as: element.codec) }.joined(by: ", ")
    let collation: SQL = spellings == nil ? " COLLATE BINARY" : ""
    if members.count > 2 { compilation.listedValues += list.arguments.count }
    let orNil: SQL = members.contains { $0.value == nil } ? " OR \(subject) IS NULL" : ""
    return "(\(subject)\(collation) IN (\(list))\(kind)\(orNil))"
  }

  /// Each UUID in both cases, if the column stores UUIDs as text. Any collation matches those rightly.
  private static func spellings(of constants: [Constant], as codec: AnyCodec?) throws -> SQL? {
    guard codec?.uuidCase != nil else { return nil }
    return try constants.flatMap { try Operand.encode($0, as: codec).inEitherCase }
      .map { "\($0)" as SQL }.joined(by: ", ")
  }

  /// A condition to add, without which SQLite would take '7' for 7 in a column with no Swift type.
  /// Nil if the constants are of both kinds.
  private static func sameKind(_ column: Operand, as constants: [Constant]) throws -> SQL? {
    guard column.codec == nil, column.constant == nil else { return "" }
    let kinds = Set(constants.compactMap(\.value).map { $0 is String })
    guard kinds.count == 1 else { return kinds.isEmpty ? "" : nil }
    return " AND typeof(\(try column.sql())) \(raw: kinds == [true] ? "=" : "!=") 'text'"
  }

  /// Whether SQLite's equality is Swift's, between a column and any of `constants`.
  private static func equalsNatively(_ constants: [Constant], _ codec: AnyCodec?) throws -> Bool {
    guard let codec else { return true }
    // The same date can be written as text in many ways, so SQL can only compare it with NULL.
    if codec.storage == .text, codec.type == Date.self {
      return constants.allSatisfy { $0.value == nil } && !constants.isEmpty
    }
    guard codec.storage == .text, !constants.isEmpty else { return codec.storage.comparesNatively }
    return try constants.allSatisfy {
      try Operand.encode($0, as: codec).text?.utf8.allSatisfy(TextSpellings.hasOneSpelling) ?? true
    }
  }

  static func areEqual(_ a: Any?, _ b: Any?) -> Bool {
    guard let a, let b else { return a == nil && b == nil }
    return (a as? any Equatable)?.isEqual(toAny: b) ?? false
  }
}

/// A filter's list of values, hashed where they can be. They are `Sendable`, as constants are.
private struct Lookup: @unchecked Sendable {
  private var hashed: Set<AnyHashable> = []
  private var others: [Any?] = []

  init(_ members: [Constant]) {
    for member in members {
      if let key = member.value.flatMap({ $0 as? AnyHashable }) {
        hashed.insert(key)
      } else {
        others.append(member.value)
      }
    }
  }

  func contains(_ value: Any?) -> Bool {
    if let key = value.flatMap({ $0 as? AnyHashable }) { return hashed.contains(key) }
    return others.contains { Comparisons.areEqual($0, value) }
  }
}
