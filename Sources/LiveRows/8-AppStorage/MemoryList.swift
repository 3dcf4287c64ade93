/// The contents of a list in memory: its rows as a ``MemoryPlan`` arranges them, their sections and
/// totals, and its window.
///
/// It reads no storage and never suspends. So a ``StorageList`` can use it in a job, and a
/// `ScriptedRepository` in the call that changes its rows.
package struct MemoryList<Row: LiveRow> where Row.ID: Sendable {
  let plan: MemoryPlan<Row>
  private(set) var window: MemoryWindow?
  /// Where the window stood in the last snapshot.
  private(set) var place: WindowPlace?
  private var rows: OrderedRows
  private let ledger: SectionLedger?

  init(_ rows: [Row], plan: MemoryPlan<Row>, keeping kept: Set<Item>, window: MemoryWindow?) throws
  {
    let items = try plan.items(of: rows, keeping: kept)
    self.plan = plan
    self.window = window
    self.rows = try plan.ordered(items)
    ledger = try plan.query.totalling.map(SectionLedger.init)
    try updateTotals(removing: [], adding: items)
  }

  /// Holds all of `rows` in the order given, with the query's sections and totals.
  package init(asGiven rows: [Row], query: AnyQuery) throws {
    try self.init(rows, plan: MemoryPlan(groupingOnly: query), keeping: [], window: nil)
  }

  /// Takes out the rows with `ids`, and puts in those of `changed` that pass the filters.
  ///
  /// - Returns: The ids of the rows that differ, or nil if the list must be built anew.
  mutating func replace(_ ids: Set<Item>, by changed: [Row], keeping kept: Set<Item>) throws
    -> [Item]?
  {
    let items = try plan.items(of: changed, keeping: kept)
    try updateTotals(removing: ids, adding: items)
    return try rows.replace(ids, by: items, inspector: plan.inspector)
  }

  /// The rows to show, after any window has taken another page at `end`.
  package mutating func snapshot(accessor: AnyElementAccessor, growing end: ListEnd? = nil) throws
    -> AnySnapshot
  {
    var shown = rows
    var more: [ListEnd] = []
    if let range = try window?.range(in: rows.items.tree, growing: end) {
      if range.lowerBound > 0 { more.append(.start) }
      if range.upperBound < rows.items.count { more.append(.end) }
      shown = try TransactionThread.enter { try plan.ordered(range.map { rows.items[$0] }) }
    }
    place = window?.place(showing: shown.items.tree)
    let structure = ListStructure(
      rows: shown.items, headers: shown.headers, more: more,
      indexTitler: plan.sectioning.indexTitler)
    let snapshot = AnySnapshot(structure, accessor: accessor)
    return ledger?.decorating(snapshot) ?? snapshot
  }

  private func updateTotals(removing ids: Set<Item>, adding items: [Item]) throws {
    guard let ledger else { return }
    ids.forEach(ledger.remove)
    for item in items {
      try ledger.add(item.element(id: Row.ID.self, as: Row.self), section: item.key.section) {
        try plan.sectioning.header(item)
      }
    }
    ledger.settle()
  }
}
