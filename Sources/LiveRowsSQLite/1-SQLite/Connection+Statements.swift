import LiveRows
import LiveRowsCSQLite

/// Preparing, caching and running statements.
extension Connection {
  /// Lends out a cached statement, with the arguments of `sql` bound.
  package func withStatement<Output>(_ sql: SQL, _ body: (Statement) throws -> Output) throws
    -> Output
  {
    let statement = try borrow(sql)
    defer { statement.giveBack() }
    return try body(statement)
  }

  /// A cached statement, with the arguments of `sql` bound. The caller must give it back.
  func borrow(_ sql: SQL) throws -> Statement {
    // SQLite rolls a transaction back after some errors. A caller that went on would commit by itself.
    if interrupter.isGuardingWrite, !interrupter.isShielded, !isInTransaction {
      try checkTransaction()
    }
    let statement = try cachedStatement(sql.text)
    noteUse(of: statement)
    do { try statement.bind(sql.arguments) } catch {
      statement.clear()
      throw error
    }
    statement.isBorrowed = true
    return statement
  }

  package func run(_ sql: SQL) throws { try withStatement(sql) { try $0.run() } }

  /// Runs a statement that begins or ends a transaction or a savepoint, or that changes a setting.
  ///
  /// It is never interrupted, because SQLite may report an interruption after such a statement has taken
  /// effect. Only its wait for a lock can be cancelled.
  package func control(_ sql: SQL) throws {
    let wasShielded = exchange(&interrupter.isShielded, with: true)
    defer { interrupter.isShielded = wasShielded }
    try run(sql)
  }

  /// Runs `body` with a pragma switched on or off, and then switches it the other way.
  func with<Output>(_ pragma: String, _ isOn: Bool, _ body: () throws -> Output) throws -> Output {
    try control("PRAGMA \(raw: pragma) = \(raw: isOn ? "ON" : "OFF")")
    defer { try? control("PRAGMA \(raw: pragma) = \(raw: isOn ? "OFF" : "ON")") }
    return try body()
  }

  package func run(all statements: [SQL]) throws {
    for statement in statements { try run(statement) }
  }

  package func rows(_ sql: SQL) throws -> [[SQLValue]] {
    try withStatement(sql) { statement in
      var rows: [[SQLValue]] = []
      while try statement.step() {
        rows.append(statement.cursor.values(0..<statement.cursor.count))
      }
      return rows
    }
  }

  /// Calls `body` with each row, until it gives false.
  ///
  /// - Returns: The cost of the scan, in units of one fetched row. A row that a filter rejects
  ///   costs less than one unit.
  package func scan(_ sql: SQL, _ body: (Cursor) throws -> Bool) throws -> Int {
    try withStatement(sql) { statement in
      _ = statement.takeInstructionCount()
      while try statement.step(), try body(statement.cursor) {}
      return statement.takeInstructionCount() / 16
    }
  }

  /// The first column of the first row, or NULL if there is no row.
  package func value(_ sql: SQL) throws -> SQLValue {
    try withStatement(sql) { try $0.step() ? $0.cursor[0] : .null }
  }

  /// Prepares the first statement of `text`, or nothing if only comments and space are left.
  func prepare(_ text: inout UnsafePointer<CChar>) throws -> Statement? {
    var prepared: OpaquePointer?
    var rest: UnsafePointer<CChar>?
    let earlier = exchange(&authorizer.writes, with: Writes())
    let status = sqlite3_prepare_v3(handle, text, -1, 0, &prepared, &rest)
    let writes = exchange(&authorizer.writes, with: earlier)
    guard status == SQLITE_OK else { throw failure(status, sql: String(cString: text)) }
    text = rest ?? text
    let statement = prepared.map { Statement(handle: $0, connection: self) }
    statement?.writes = writes
    return statement
  }

  private func cachedStatement(_ text: String) throws -> Statement {
    if let cached = cachedStatements[text], !cached.isBorrowed { return cached }
    let statement = try text.withCString { start in
      var start = start
      return try prepare(&start)!
    }
    // Queries built on the fly must not grow the cache for ever. Refilling it is cheap.
    if cachedStatements.count >= 256 { cachedStatements = [:] }
    cachedStatements[text] = statement
    return statement
  }
}
