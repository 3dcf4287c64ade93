import LiveRowsCSQLite

/// What a statement may change.
struct StatementWrites {
  /// Its own table, and then those that foreign keys and triggers reach. Ours are left out.
  var tables: [String] = []
  /// The folded names of the columns that it sets, unless it may do anything else.
  var columns: [String]? = []
}

extension Connection {
  func writes(of text: String) throws -> StatementWrites {
    authorizer.accesses = []
    defer { authorizer.accesses = nil }
    try text.withCString { start in
      var start = start
      _ = try prepare(&start)
    }
    var writes = StatementWrites()
    for (action, table, column, _) in authorizer.accesses ?? []
    where action != SQLITE_READ && !table.hasPrefix("liverows_") {
      if !writes.tables.contains(table) { writes.tables.append(table) }
      if action == SQLITE_UPDATE, let column, writes.tables.count == 1 {
        writes.columns?.append(column.foldedName)
      } else {
        writes.columns = nil
      }
    }
    return writes
  }
}
