import LiveRows
import LiveRowsCSQLite

/// How rows of one kind are made from tables: all that the engine needs to know about them.
///
/// The typed API makes one from declarations, and the command from a file's foreign keys.
package final class Selection: Sendable {
  /// Makes the item for a row, with its sort key and whatever a window needs to carry on from it.
  package typealias Decoder = (Cursor, SortKey?, _ notes: AnyObject?) throws -> Item

  let table: TableSchema
  let uuidColumns: UUIDColumns
  /// The columns that a decoder reads, in order.
  let columns: [ColumnPath]
  /// The ways to the rows without which a root row is left out.
  let required: Set<[Link]>
  /// The ways to tables that a decoder reads for itself.
  let reads: [[Link]]
  /// Whether decoding one row may take milliseconds.
  let isCostly: Bool
  /// Gives the row that a decoded item holds.
  let accessor: AnyElementAccessor
  /// A decoder for one run of one statement.
  let makeDecoder: @Sendable () -> Decoder
  /// The id of the row with these values of the table's key.
  let id: @Sendable ([SQLValue]) throws -> Item
  /// The values that the key of the row with this id may have.
  let keys: @Sendable (Item) throws -> [[SQLValue]]
  let resolve: Resolver
  /// The store's orders, if the rows are a store's.
  let orders: StoredOrders?
  /// Whether an id is an `Int` that is stored as itself, and so needs no decoding.
  private let hasPlainIDs: Bool
  private let selectByKey: SQL

  package init(
    table: TableSchema, columns: [ColumnPath], required: Set<[Link]> = [], reads: [[Link]] = [],
    isCostly: Bool = false, orders: StoredOrders? = nil, hasPlainIDs: Bool = false,
    accessor: AnyElementAccessor,
    makeDecoder: @escaping @Sendable () -> Decoder,
    id: @escaping @Sendable ([SQLValue]) throws -> Item,
    keys: @escaping @Sendable (Item) throws -> [[SQLValue]],
    resolve: @escaping Resolver
  ) throws {
    self.table = table
    self.columns = columns
    self.required = required
    self.reads = reads
    self.isCostly = isCostly
    self.orders = orders
    self.hasPlainIDs = hasPlainIDs
    self.accessor = accessor
    self.makeDecoder = makeDecoder
    self.id = id
    self.keys = keys
    self.resolve = resolve
    uuidColumns = UUIDColumns(of: table)
    let test = [uuidColumns.twinCheck(of: "t0"), table.rootKeyTest].compactMap { $0 }
      .joined(by: " AND ")
    selectByKey = "\(try Self.select(columns, from: table, requiring: required)) WHERE \(test)"
  }

  static func select(
    _ columns: [ColumnPath], from table: TableSchema, requiring required: Set<[Link]>
  ) throws -> SQL {
    let graph = JoinGraph(table: table.name, in: Compilation())
    try graph.require(required)
    let results = try columns.map(graph.sql).joined(by: ", ")
    return "SELECT \(results) FROM \(graph.from)"
  }

  /// The id of the row whose key, of one column, is in `cell`.
  func id(at cell: Cell) throws -> Item {
    hasPlainIDs && cell.type == SQLITE_INTEGER
      ? Item(integer: Int(cell.integer)) : try id([cell.value])
  }

  func id(ofKey key: SQLValue) throws -> Item {
    if hasPlainIDs, case .integer(let number) = key {
      Item(integer: Int(number))
    } else {
      try id([key])
    }
  }

  /// The row with the id of `id`, whatever any filter says of it.
  func find(_ id: Item, on connection: Connection) throws -> Item? {
    try withRow(id, on: connection) { try makeDecoder()($0, nil, nil) }
  }

  /// The row with the id of `id`, and roughly how much memory it takes.
  func findMeasuring(_ id: Item, on connection: Connection) throws -> (row: Item, byteCount: Int)? {
    try withRow(id, on: connection) { row in
      try row.measuring { try makeDecoder()(row, nil, nil) }
    }
  }

  private func withRow<Output>(
    _ id: Item, on connection: Connection, _ read: (Cursor) throws -> Output
  ) throws -> Output? {
    try connection.withStatement(selectByKey) { statement in
      for key in try keys(id) {
        try statement.restart(with: key)
        if try statement.step() { return try read(statement.cursor) }
      }
      return nil
    }
  }
}
