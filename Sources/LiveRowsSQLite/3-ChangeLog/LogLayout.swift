import LiveRows

/// Whether the log can be trusted under one version of the schema, and what its entries then mean.
struct LogLayout: Sendable {
  let schema: Int64
  /// Whether the triggers are those that the schema needs. If not, writes may go unlogged.
  let isIntact: Bool
  /// Nil if opening has found the file to fit its declarations under this version.
  private var file: FileSchema?
  /// The logged columns of each table, in order. All names are folded.
  private var logged: [(table: String, column: String)] = []

  init(at mark: LogMark, on connection: Connection) throws {
    let tracking = try Tracking(reading: connection)
    schema = mark.schema
    isIntact = tracking.statements().isEmpty
    file = tracking.file
    try readLogged(on: connection)
  }

  init(fitting schema: Int64, on connection: Connection) throws {
    self.schema = schema
    isIntact = true
    try readLogged(on: connection)
  }

  /// Where the entries of `table` hold `columns`, or nil until the triggers are repaired.
  func slots(of columns: [String], in table: String, on connection: Connection) throws -> [Int]? {
    let logged = loggedColumns(of: table, on: connection)
    guard !logged.isEmpty else {
      let exists = connection.hasTable(named: table)
      throw LiveRowsError(
        exists ? .notTracked : .invalidSchema,
        "The table \(table) \(exists ? "is not tracked" : "no longer exists").", table: table)
    }
    guard isIntact else { return nil }
    return try columns.map { column in
      guard let slot = logged.firstIndex(of: column.foldedName) else {
        throw LiveRowsError(
          .invalidSchema, "\(table).\(column) is no longer a key.", table: table, column: column)
      }
      return slot
    }
  }

  /// Throws unless the log names every change of these tables.
  func checkTracks(_ names: [String], on connection: Connection) throws {
    guard
      let table = names.first(where: { loggedColumns(of: $0, on: connection).isEmpty })
    else { return }
    throw LiveRowsError(
      .notTracked,
      "The read uses the table \(table), which is not tracked. Declare it in the store's schema, as .external() if another library owns it.",
      table: table)
  }

  /// Throws if `table` no longer has the primary key that a list relies on.
  func checkKey(of table: TableSchema) throws {
    guard let key = file?.table(named: table.name)?.key,
      Set(key.map(\.foldedName)) != Set(table.key.map(\.foldedName))
    else { return }
    throw LiveRowsError(
      .invalidSchema, "The primary key of \(table.name) has changed.", table: table.name)
  }

  /// A table that is not tracked, or not there, has none.
  private func loggedColumns(of table: String, on connection: Connection) -> [String] {
    let name = table.foldedName
    return connection.hasTable(named: table)
      ? logged.compactMap { $0.table == name ? $0.column : nil } : []
  }

  private mutating func readLogged(on connection: Connection) throws {
    guard connection.hasTable(named: "liverows_tracked") else { return }
    _ = try connection.scan("SELECT tbl, col FROM liverows_tracked ORDER BY tbl, slot") {
      logged.append(($0[0].text?.foldedName ?? "", $0[1].text?.foldedName ?? ""))
      return true
    }
  }
}
