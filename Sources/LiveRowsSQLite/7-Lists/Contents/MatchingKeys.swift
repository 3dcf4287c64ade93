import LiveRows
import LiveRowsCSQLite

/// The keys of all rows of a query, found without reading the rows where an index serves it.
struct MatchingKeys {
  /// In ascending order, which is how an index usually gives them. Hashing as many would cost more than finding them.
  private var integers: [Int64] = []
  private var others: Set<SQLValue> = []

  /// - Parameter plan: Its table's key has one column.
  init(of plan: QueryPlan, on connection: Connection) throws {
    _ = try connection.scan(plan.keys(on: connection)) { row in
      let cell = row.cell(0)
      if cell.type == SQLITE_INTEGER {
        integers.append(cell.integer)
      } else {
        others.insert(cell.value)
      }
      return true
    }
    integers.sort()
  }

  var count: Int { integers.count + others.count }

  func contains(_ key: SQLValue) -> Bool {
    guard case .integer(let number) = key else { return others.contains(key) }
    let index = integers.indices.partitionPoint { integers[$0] >= number }
    return index < integers.count && integers[index] == number
  }
}
