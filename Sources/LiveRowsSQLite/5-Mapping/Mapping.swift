import Foundation
import LiveRows
import LiveRowsCSQLite

/// Everything that a store needs to read one Swift type, with the type erased.
class AnyMapping: @unchecked Sendable {
  // Only the writer changes, when it is fitted to a file. The lock of `currentWriter` guards it.

  let layout: RowLayout
  let selection: Selection
  let orderCheck: MemberOrderCheck
  private let currentWriter: Locked<TableWriter?>

  fileprivate init(
    layout: RowLayout, selection: Selection, orderCheck: MemberOrderCheck, writer: TableWriter?
  ) {
    currentWriter = Locked(writer)
    self.layout = layout
    self.selection = selection
    self.orderCheck = orderCheck
  }

  /// Whether the type is a row of its table, no more and no less.
  var isWholeRow: Bool {
    writer.map { layout.columns == $0.table.columns.map { ColumnPath($0.name) } } ?? false
  }

  /// Nil if the type is read-only.
  var writer: TableWriter? { currentWriter.value }

  /// Throws unless these values of the layout's columns make a row that passes its rules.
  func check(_ values: [SQLValue], on connection: Connection) throws {}

  /// Adapts writes to the table's actual columns in the file.
  func fit(to file: FileSchema) { currentWriter.withLock { $0 = $0?.fitted(to: file) } }
}

/// All that a store needs to read and write one Swift type.
final class Mapping<Row: LiveRow>: AnyMapping, @unchecked Sendable {
  /// Whether another library may have stored an id in a way that its codec does not.
  let hasOtherKeySpellings: Bool
  /// Whether `id` may be something else than the key's own property, and so must be tested on each row.
  var hasComputedID: Bool { computedID.value }
  /// Finding that out takes as long as testing some hundred rows, so short reads just test theirs.
  private let computedID: Lazy<Bool>
  /// Nil unless the type is a join that can be written.
  let joined: JoinedMembers<Row>?
  private let decoder: RowDecoder<Row>
  private let key: KeyCoding<Row.ID>

  init(_ declaration: RowDeclaration<Row>, layout: RowLayout, orders: StoredOrders) throws {
    guard let key = KeyCoding<Row.ID>(of: layout) else {
      let parts = layout.keyParts.map { "\($0.codec.type)" }.joined(separator: ", ")
      throw LiveRowsError(
        .invalidSchema,
        "\(Row.self).ID is \(Row.ID.self), but the primary key of \(layout.table.name) is read as another "
          + (layout.hasOneKey
            ? "type. They must be the same value." : "type. It must be PairID<\(parts)>."),
        table: layout.table.name)
    }
    try layout.refuseRepeatedProperties()
    let check = MemberOrderCheck(layout)
    let decoder = declaration.decoder
    let computedID = Lazy {
      !layout.hasOneKey
        || !layout.members.contains { member in
          guard case .column = member.content else { return false }
          return member.name == layout.table.key[0] && member.propertyNames == ["id"]
        }
    }
    let hasPlainIDs = Row.ID.self == Int.self && layout.keyParts[0].decoder.plainForm != nil
    let keyOffset = layout.keyOffset
    let joined = JoinedMembers<Row>(declaration.encoder?.joined ?? [])
    self.decoder = decoder
    self.key = key
    self.computedID = computedID
    self.joined = joined
    hasOtherKeySpellings = key.hasOtherSpellings
    // Taking a key path apart is slow, and a search makes a plan for each keystroke.
    let resolved = Lazy { Locked([AnyKeyPath: Property]()) }
    let selection = try Selection(
      table: layout.table, columns: layout.columns, required: layout.required, reads: layout.reads,
      isCostly: layout.isCostly, orders: orders,
      hasPlainIDs: hasPlainIDs,
      accessor: ElementAccessor<Row>(
        read: { item in
          let row = item.element(id: Row.ID.self, as: Row.self)
          joined?.noteRead(row)
          return row
        },
        isSameRow: { [differs = declaration.differs] old, new in
          let row = old.element(id: Row.ID.self, as: Row.self)
          guard differs(between: row, and: new.element(id: Row.ID.self)) else { return true }
          // A list is replacing the row, which a form may still hold.
          joined?.noteRead(row, isLatest: false)
          return false
        })
    ) {
      let run = MemberOrderCheck.Run(check)
      var idTest = IDTest(computedID)
      return { cursor, sortKey, notes in
        let row = try run.read(cursor, with: decoder)
        let cell = cursor.cell(keyOffset)
        let id =
          hasPlainIDs && cell.type == SQLITE_INTEGER
          ? unsafeBitCast(cell.integer, to: Row.ID.self) : try key.read(cursor)
        if idTest.isDue(), row.id != id, computedID.value { throw layout.wrongID }
        return Item(id: id, row: row, key: sortKey, notes: notes)
      }
    } id: { values in
      Item(id: try key.decode(values[...]))
    } keys: { id in
      try key.encode(id.id())
    } resolve: { path in
      guard path.steps.count == 1, case .keyPath(let keyPath) = path.steps[0],
        !layout.members.contains(where: { $0.keyPath == keyPath })
      else { return try layout.resolve(path) }
      if let known = resolved.value.withLock({ $0[keyPath] }) { return known }
      let property = try layout.resolve(path)
      resolved.value.withLock { $0[keyPath] = property }
      return property
    }
    super.init(
      layout: layout, selection: selection, orderCheck: check,
      writer: declaration.encoder.map { TableWriter(table: layout.table, encoder: $0) })
  }

  /// Every row that `statement` gives.
  func rows(of statement: Statement) throws -> [Row] { try rows(of: statement, placedBy: nil) }

  /// - Parameters:
  ///   - plan: Puts the rows in order, if the statement does not.
  ///   - room: How many rows to make room for at once, which spares moving them. Only without a plan.
  func rows(of statement: Statement, placedBy plan: QueryPlan?, room: Int = 0) throws -> [Row] {
    let run = MemberOrderCheck.Run(orderCheck)
    var idTest = IDTest(computedID)
    let cursor = statement.cursor
    var hasRow = try statement.step()
    func check(_ row: UnsafePointer<Row>) throws {
      if idTest.isDue(), try row.pointee.id != key.read(cursor), hasComputedID {
        throw layout.wrongID
      }
    }
    // Ids with gaps promise far more rows than there are, and a failed allocation would trap.
    let room = min(room, (128 << 20) / max(1, MemoryLayout<Row>.stride))
    var first: [Row] = []
    // With no capacity, this initializer writes to the storage that all empty arrays share.
    if room > 0 {
      first = try [Row](unsafeUninitializedCapacity: room) { rows, count in
        while hasRow, count < room {
          (rows.baseAddress! + count).initialize(to: try run.read(cursor, with: decoder))
          count += 1
          try check(rows.baseAddress! + count - 1)
          hasRow = try statement.step()
        }
      }
    }
    guard hasRow else { return first }
    let rest = RowPile<Row>()
    let buffer = plan.map { _ in KeyBuffer() }
    var keys: [SortKey] = []
    repeat {
      try check(rest.add { try run.read(cursor, with: decoder) })
      if let plan, let buffer { keys.append(plan.sortKey(of: cursor, in: buffer)) }
    } while try statement.step()
    let others = rest.takeAll(in: plan == nil ? nil : keys.ascendingIndices())
    return first.isEmpty ? others : first + others
  }

  func row(of values: [SQLValue], on connection: Connection) throws -> Row? {
    try connection.withStatement(SQL(selecting: values), rows).first
  }

  override func check(_ values: [SQLValue], on connection: Connection) throws {
    if let row = try row(of: values, on: connection) { try validate(row) }
  }

  func find(_ id: Row.ID, on connection: Connection) throws -> Row? {
    try selection.find(Item(id: id), on: connection)?.element(id: Row.ID.self, as: Row.self)
  }

  /// Throws unless the id of a row is the key that would be stored of it.
  func checkID(of row: Row) throws {
    let writer = try tableWriter()
    let parts = try withUnsafePointer(to: row) { row in
      try writer.statements.keyIndices.map { try writer.value(of: row, at: $0) }
    }
    if try key.decode(parts[...]) != row.id { throw layout.wrongID }
  }

  func tableWriter() throws -> TableWriter {
    guard let writer else {
      throw LiveRowsError(
        .misuse,
        "\(Row.self) covers only a part of \(layout.table.name), so it is read-only. Write the "
          + "table's own struct.", table: layout.table.name)
    }
    return writer
  }
}

/// Says for each row of a read whether to compare its id with its key.
private struct IDTest {
  private let isComputed: Lazy<Bool>
  private var isNeeded: Bool
  private var count: Int = 0

  init(_ isComputed: Lazy<Bool>) {
    self.isComputed = isComputed
    isNeeded = isComputed.known ?? true
  }

  mutating func isDue() -> Bool {
    count += 1
    if count == 256 { isNeeded = isComputed.value }
    return isNeeded
  }
}

extension RowLayout {
  /// Two members of one property would leave the property that was meant unstored, and read the other into it.
  fileprivate func refuseRepeatedProperties() throws {
    for (index, member) in members.enumerated() {
      if case .row(let inner, _, _) = member.content { try inner.refuseRepeatedProperties() }
      guard let first = members[..<index].first(where: { $0.keyPath == member.keyPath }) else {
        continue
      }
      throw LiveRowsError(
        .invalidSchema,
        "\(first.declaration) and \(member.declaration) have the same property of \(rowType). "
          + "Give each its own. To store one value twice, give the second a computed property.",
        table: table.name, column: member.name)
    }
  }

  fileprivate var wrongID: LiveRowsError {
    let key = table.key.map { "\(table.name).\($0)" }.joined(separator: " and ")
    return LiveRowsError(
      .invalidSchema,
      hasOneKey
        ? "The id of a \(rowType) is not its \(key). It must be the primary key, and in a join its root's."
        : "The id of \(rowType) must be a PairID of \(key), in that order.", table: table.name)
  }
}
