import LiveRows

/// The number of rows that a query has. A ``Tally`` says how the store's own commits change it, and any other commit
/// has it counted anew.
final class CountedRows: ListContents {
  let plan: QueryPlan
  /// Nil for a store in memory, and for a filter too costly to run in a write. The counted rows' ids are held instead.
  private let tallies: Tallies?
  private var tally: Tally?
  private var ids: Set<Item> = []
  private var count: Int = 0

  init(plan: QueryPlan, tallies: Tallies?) {
    self.plan = plan
    self.tallies = plan.isCostly ? nil : tallies
  }

  var breakEven: Int { count / 8 }

  var snapshot: AnySnapshot {
    let empty = plan.snapshot(of: OrderedRows(sole: plan.sectioning.sole))
    return plan.sectioning.sole.map { empty.counting(count, under: $0) } ?? empty
  }

  /// Starts to hear of the commits after `mark`, unless it does so already.
  func startTally(at mark: LogMark, slots: ObservedTables.Slots) {
    guard let tallies, tally?.holds(at: mark) != true else { return }
    let tally = Tally(of: plan.observed, slots: slots, schema: mark.schema) {
      [plan] keys, connection in
      // Under a key that ignores case, two keys may name one row.
      var found = Set<Item>()
      try plan.lookUp(keys, on: connection) { found.insert(try plan.id(at: $0)) }
      return found.count
    }
    self.tally = tally
    tallies.add(tally)
  }

  /// Nil unless the tally knows every commit between the marks.
  func advance(from start: LogMark, to end: LogMark) -> RefreshOutcome? {
    guard let change = tally?.change(from: start, to: end) else { return nil }
    count += change
    return change == 0 ? .unchanged : .edited([])
  }

  func load(on connection: Connection) throws {
    guard tallies == nil else {
      count = Int(try connection.value(plan.count(on: connection)).integer ?? 0)
      return
    }
    ids = []
    _ = try plan.scanAll(on: connection) {
      guard ids.insert(try plan.id(at: $0)).inserted else { throw plan.duplicateKeys }
    }
    count = ids.count
  }

  func apply(_ keys: Set<[SQLValue]>, isUrgent: Bool, on connection: Connection) throws
    -> RefreshOutcome
  {
    guard tallies == nil else { return isUrgent ? .postponed : .needsLoad }
    ids.subtract(plan.ids(of: keys))
    try plan.lookUp(keys, on: connection) { ids.insert(try plan.id(at: $0)) }
    defer { count = ids.count }
    return count == ids.count ? .unchanged : .edited([])
  }
}
