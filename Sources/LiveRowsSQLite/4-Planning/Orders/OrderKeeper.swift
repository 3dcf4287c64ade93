/// Carries stored orders through a migration that does not touch their columns, and gives up all others.
///
/// A migration's writes are not logged, so it goes by what its statements may have changed.
struct OrderKeeper {
  private let builds: [(order: StoredOrder, record: OrderRecord)]
  private let registry: [String: [String]]

  /// Starts to watch what `connection` writes.
  init(of orders: StoredOrders, tracking: Tracking, on connection: Connection) throws {
    registry = tracking.registry
    guard
      try tracking.hasLog && !OrderRecord.all(on: connection).isEmpty
        && tracking.statements().isEmpty
    else {
      builds = []
      return
    }
    let mark = try LogMark.current(on: connection)
    builds = try orders.all.compactMap { order in
      try OrderRecord.finished(order.name, at: mark, on: connection).map { (order, $0) }
    }
    connection.written = Writes()
  }

  /// Call this once the migration has made the triggers again, and changes no more of the schema.
  func finish(on connection: Connection) throws {
    guard let writes = connection.takeWritten() else { return }
    let schema = try connection.schemaVersion()
    let hasSameSlots =
      try Tracking(reading: connection).registry.filter { registry[$0.key] != nil } == registry
    var kept: [Int64] = []
    for (order, record) in builds where hasSameSlots || order.observed.joinedTables.isEmpty {
      let columns = try order.columns(on: connection)
      let isUntouched = try writes.tables.allSatisfy { table, _ in
        guard order.observed.tables.contains(table) else { return true }
        guard let read = columns[table], let others = try connection.columnsWithEffects(in: table)
        else { return false }
        return writes.onlySets(in: table, otherThan: read.union(others))
      }
      guard isUntouched else { continue }
      try record.advance(
        to: LogMark(sequence: record.mark.sequence, schema: schema), on: connection)
      kept.append(record.id)
    }
    try connection.run(
      "DELETE FROM liverows_order_build WHERE id NOT IN (\(kept.map { "\($0)" as SQL }.joined(by: ", ")))"
    )
  }
}
