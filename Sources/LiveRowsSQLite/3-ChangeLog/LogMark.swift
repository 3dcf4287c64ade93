import LiveRows

/// A point in a file's history, and the one cursor through which the change log is read.
///
/// Whoever follows the log keeps a mark, asks it for the entries up to a later one, and then keeps that. Two
/// states of a file with one mark have the same tracked rows.
package struct LogMark: Equatable, Sendable {
  /// The number of the newest log entry.
  package let sequence: Int64
  /// SQLite's count of schema changes.
  package let schema: Int64

  package init(sequence: Int64, schema: Int64) {
    self.sequence = sequence
    self.schema = schema
  }

  package static func current(on connection: Connection) throws -> LogMark {
    try HeldMark(on: connection).mark
  }

  /// Whether every write from here to `later` was logged. A change of schema may have removed the triggers.
  package func leads(to later: LogMark) -> Bool {
    schema == later.schema && sequence <= later.sequence
  }

  /// Whether the log is also sure to hold those entries still.
  func reaches(_ later: LogMark) -> Bool {
    leads(to: later) && later.sequence - sequence <= Tracking.logCapacity
  }

  /// The mark that is at most `count` entries further towards `later`.
  func advanced(by count: Int?, towards later: LogMark) -> LogMark {
    LogMark(
      sequence: min(later.sequence, count.map { sequence + Int64($0) } ?? .max), schema: schema)
  }

  /// The entries from here to `later`, or nil if the log cannot say what has changed.
  package func slice(to later: LogMark, on connection: Connection) throws -> LogSlice? {
    try reaches(later) ? LogSlice(from: self, to: later, on: connection) : nil
  }

  /// Selects the first logged value of each later entry of a table or a topic. For a table, that is its key.
  package func keysLogged(under name: String) -> SQL {
    "SELECT v0 FROM liverows_log WHERE seq > \(sequence) AND tbl = \(name) COLLATE NOCASE"
  }

  /// Whether `table` has more than `limit` later entries. Counting them is far cheaper than reading them.
  func has(over limit: Int, entriesOf table: String, on connection: Connection) throws -> Bool {
    try !connection.rows("\(keysLogged(under: table)) LIMIT 1 OFFSET \(limit)").isEmpty
  }

  /// Whether the log proves that no writer has touched any of `tables` from here to `later`.
  func spares(_ tables: [String], until later: LogMark, on connection: Connection) throws -> Bool {
    guard self != later else { return true }
    guard leads(to: later) else { return false }
    let names = tables.map { "\($0)" as SQL }.joined(by: ", ")
    return try connection.value(
      "SELECT count(*) FROM liverows_log WHERE seq > \(sequence) AND tbl COLLATE NOCASE NOT IN (\(names))"
    ).integer == later.sequence - sequence
  }
}

/// A connection's current mark. While this lives, the connection goes on reading the state that has the mark, with
/// no transaction of its own, because the statement that read the mark stays on its row.
final class HeldMark {
  let mark: LogMark
  let connection: Connection
  private let statement: Statement

  init(on connection: Connection) throws {
    self.connection = connection
    var borrowed: Statement?
    do {
      let statement = try connection.borrow("SELECT max(seq) FROM liverows_log")
      borrowed = statement
      _ = try statement.step()
      mark = LogMark(
        sequence: statement.cursor.cell(0).integer, schema: try statement.schemaVersion())
      self.statement = statement
    } catch {
      borrowed?.giveBack()
      guard (error as? LiveRowsError)?.code == .storage, try !Tracking(reading: connection).hasLog
      else { throw error }
      throw LiveRowsError(.notTracked, "\(connection.name) is not tracked.")
    }
  }

  deinit { statement.giveBack() }
}

extension Connection {
  /// Adds an entry that no trigger has made.
  ///
  /// - Parameter topic: Stands where a table's name would. An observed read of a table of that name runs again.
  package func log(topic: String, value: SQLValue? = nil) throws {
    try run(
      value.map { "INSERT INTO liverows_log (tbl, v0) VALUES (\(topic), \($0))" }
        ?? "INSERT INTO liverows_log (tbl) VALUES (\(topic))")
  }

  /// Tells the log's followers that any row of a table may have changed.
  ///
  /// - Parameter columns: The folded names of the only columns that were set, if no row has come or gone.
  func logWholeTable(_ table: String, columns: [String]? = nil) throws {
    let whole = columns.map { SQLValue.blob(RowImage.encode($0.map(SQLValue.text))) } ?? .integer(1)
    try run("INSERT INTO liverows_log (tbl, whole) VALUES (\(table), \(whole))")
  }
}
