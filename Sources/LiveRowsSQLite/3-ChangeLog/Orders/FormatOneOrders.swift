/// The tables in which format 1 kept its orders, with a row for each entry.
enum FormatOneOrders {
  private static let tables: KeyValuePairs<String, String> = [
    "liverows_order": "id", "liverows_order_sorted": "id, sort, key",
    "liverows_order_keyed": "id, key",
  ]

  static var removals: [SQL] { tables.map { "DROP TABLE IF EXISTS \(name: $0.key)" } }

  /// The first of the tables that has more than `count` rows, and its key. There is none in a file of format 1, where a
  /// release may still use them.
  static func table(over count: Int = 0, on connection: Connection) throws -> (
    name: String, key: SQL
  )? {
    try tables.first {
      try connection.hasTable(named: $0.key)
        && connection.value("SELECT 1 FROM \(name: $0.key) LIMIT 1 OFFSET \(count)") != .null
        && connection.value("SELECT value FROM liverows_meta WHERE name = 'format'") != .integer(1)
    }.map { ($0.key, SQL(text: $0.value)) }
  }

  /// Deletes up to `count` rows, and returns whether there were any. Dropping a large table would hold the write lock
  /// for long.
  static func sweep(atMost count: Int, on connection: Connection) throws -> Bool {
    guard let (table, key) = try table(on: connection) else { return false }
    try connection.run(
      "DELETE FROM \(name: table) WHERE (\(key)) IN (SELECT \(key) FROM \(name: table) LIMIT \(count))"
    )
    return true
  }
}
