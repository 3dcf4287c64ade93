import LiveRows

/// Every row of a query, in memory.
final class WholeList: ListContents {
  let plan: QueryPlan
  private var rows: OrderedRows
  private var scanCost: Int = 0

  init(plan: QueryPlan) {
    self.plan = plan
    rows = OrderedRows(sole: plan.sectioning.sole)
  }

  var snapshot: AnySnapshot { plan.snapshot(of: rows) }
  /// A changed row costs about four rows of a load.
  var breakEven: Int { max(rows.items.count, scanCost) / 4 }

  func load(on connection: Connection) throws {
    var items = [Item]()
    var keys = [SortKey]()
    let buffer = KeyBuffer()
    let decode = plan.selection.makeDecoder()
    scanCost = try plan.scanAll(on: connection) { row in
      let key = plan.sortKey(of: row, in: buffer)
      items.append(try decode(row, key, plan.notes(at: row)))
      keys.append(key)
    }
    buffer.trim()
    rows = try plan.order(
      exchange(&items, with: []), keys: exchange(&keys, with: []), header: plan.header)
  }

  func apply(_ keys: Set<[SQLValue]>, isUrgent: Bool, on connection: Connection) throws
    -> RefreshOutcome
  {
    let fresh = try plan.items(withKeys: keys, on: connection)
    guard let touched = try rows.replace(plan.ids(of: keys), by: fresh, inspector: plan.inspector)
    else {
      return .needsLoad
    }
    return touched.isEmpty ? .unchanged : .edited(touched)
  }
}
