import LiveRows

/// The log entries between two marks, by table.
package struct LogSlice {
  package struct TableChanges {
    /// The logged values of each row that changed.
    package var entries: [[SQLValue]] = []
    /// Whether any row may have changed.
    package var isWhole: Bool { isAnythingChanged || !wholeColumns.isEmpty }
    /// The folded names of the columns that may have been set in any row.
    fileprivate var wholeColumns: Set<String> = []
    /// Whether the entries say nothing of what has changed, in any column.
    fileprivate var isAnythingChanged: Bool = false

    /// Whether rows that the entries do not name may have come, gone, or changed in one of some columns.
    func isWhole(in columns: Set<String>) -> Bool {
      isAnythingChanged || !wholeColumns.isDisjoint(with: columns)
    }
  }

  /// Each table's changes, by its folded name. A transaction seldom touches many tables, so a
  /// search beats a hash.
  private(set) var tables: [(name: String, changes: TableChanges)] = []

  /// Nil if some of the entries have been trimmed away. Followers use ``LogMark/slice(to:on:)``.
  init?(from start: LogMark, to end: LogMark, on connection: Connection) throws {
    var expected = start.sequence + 1
    var lastName = SQLValue.null
    var slot = 0
    let sql = SQL(
      text: "SELECT * FROM liverows_log WHERE seq > ? AND seq <= ? ORDER BY seq",
      arguments: [.integer(start.sequence), .integer(end.sequence)]
    )
    let isComplete = try connection.withStatement(sql) { statement in
      while try statement.step() {
        let row = statement.cursor
        guard row.cell(0).integer == expected else { return false }
        expected += 1
        if case let name = row[1], name != lastName || tables.isEmpty {
          lastName = name
          slot = self.slot(for: (name.text ?? "").foldedName)
        }
        if tables[slot].changes.isAnythingChanged { continue }
        if let columns = row[2].blob.map(RowImage.decode)?.compactMap(\.text), !columns.isEmpty {
          tables[slot].changes.wholeColumns.formUnion(columns)
          continue
        }
        let saysWhole = row[2] != .null
        let values = row.values(3..<row.count)
        // Text that is not UTF-8 was changed by reading it, and would find no row.
        if !saysWhole,
          !values.contains(where: { $0.text?.unicodeScalars.contains("\u{FFFD}") == true })
        {
          tables[slot].changes.entries.append(values)
        } else {
          tables[slot].changes.isAnythingChanged = true
        }
      }
      return true
    }
    guard isComplete, expected > end.sequence else { return nil }
  }

  package func changes(of table: String) -> TableChanges? {
    tables.first { $0.name == table.foldedName }?.changes
  }

  /// Forgets that whole columns were set, in each table of which a reader reads only others.
  mutating func overlookColumns(otherThan read: [String: Set<String>]) {
    for slot in tables.indices
    where read[tables[slot].name].map(tables[slot].changes.isWhole(in:)) == false {
      tables[slot].changes.wholeColumns = []
    }
  }

  func touches(_ names: [String]) -> Bool {
    tables.contains { names.contains($0.name) }
  }

  private mutating func slot(for name: String) -> Int {
    if let slot = tables.firstIndex(where: { $0.name == name }) { return slot }
    tables.append((name, TableChanges()))
    return tables.count - 1
  }
}
