/// What some statements may change. Our own tables and SQLite's are left out.
struct Writes {
  /// Each table's folded name, in the order in which SQLite met them, so a statement's own is first. With it are the
  /// folded names of the columns that are set, or nil if anything else may happen to the table.
  private(set) var tables: [(name: String, columns: Set<String>?)] = []

  mutating func add(_ table: String, columns: Set<String>?) {
    guard let index = tables.firstIndex(where: { $0.name == table }) else {
      return tables.append((table, columns))
    }
    tables[index].columns = columns.flatMap { tables[index].columns?.union($0) }
  }

  mutating func add(_ others: Writes) {
    for (table, columns) in others.tables { add(table, columns: columns) }
  }

  /// Whether a table is only updated, and in none of `columns`.
  func onlySets(in table: String, otherThan columns: Set<String>) -> Bool {
    tables.first { $0.name == table }?.columns?.isDisjoint(with: columns) == true
  }
}

extension Connection {
  /// Ends the collecting that setting ``written`` began.
  func takeWritten() -> Writes? {
    guard var writes = written.take() else { return nil }
    // SQLite has prepared some statement again, under another schema. What is known of that one may be out of date.
    if !authorizer.writes.tables.isEmpty {
      writes.add(exchange(&authorizer.writes, with: Writes()))
      cachedStatements = [:]
    }
    return writes
  }

  /// The folded names of the columns that a statement names, by table. It is nil if it may read others, as through
  /// a view or a join by USING.
  func columnsRead(by text: String) throws -> [String: Set<String>]? {
    authorizer.accesses = []
    defer { authorizer.accesses = nil }
    try text.withCString { start in
      var start = start
      _ = try prepare(&start)
    }
    let folded = text.foldedName
    var columns: [String: Set<String>] = [:]
    for (_, table, column, view) in authorizer.accesses ?? [] {
      guard view == nil else { return nil }
      columns[table.foldedName, default: ["rowid"]].insert(column?.foldedName ?? "")
    }
    return folded.contains("using") || folded.contains("natural") ? nil : columns
  }

  /// The columns of a table whose change can alter others, or other rows: its keys, or all if any is generated.
  ///
  /// - Parameter indexes: The root pages of more indexes whose columns count, since they decide the order of a read.
  /// - Returns: Nil for all.
  func columnsWithEffects(in table: String, indexes: Set<SQLValue> = []) throws -> Set<String>? {
    let names = try rows(
      """
      SELECT iif(partial, NULL, term.name) FROM pragma_index_list(\(table)) AS list, pragma_index_xinfo(list.name) AS term
      WHERE term.key AND (list."unique"
        OR list.name IN (SELECT name FROM sqlite_master WHERE rootpage IN (\(indexes.map { "\($0)" as SQL }.joined(by: ", ")))))
      UNION SELECT iif(hidden, NULL, name) FROM pragma_table_xinfo(\(table)) WHERE pk OR hidden
      """
    ).map { $0[0].text?.foldedName }
    return names.contains(nil) ? nil : Set(names.compactMap { $0 })
  }
}
