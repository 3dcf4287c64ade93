import LiveRowsSQLite

/// Parks rows: takes them out of their tables while keeping their records, until what blocks them
/// changes.
extension Reconciler {
  /// Takes a row out of its table, after all that refer to it. Those are then worked out again.
  func hide(_ root: RowName) throws {
    var rows = [root]
    var seen = Set([root.id])
    var index = 0
    while index < rows.count {
      let parent = rows[index]
      index += 1
      let isGone = try isGone(parent)
      for table in schema.tables {
        for reference in table.references where reference.target == parent.table.name {
          let captured = table.captured
          let column = table.captured.schema.columns[reference.column].name
          let key = captured.schema.key.map { "\(name: $0)" as SQL }.joined(by: ", ")
          let test: SQL = "\(name: column) = \(parent.key)"
          let stays = reference.nullifies && isGone
          for parts in try connection.rows("SELECT \(key) FROM \(name: table.name) WHERE \(test)") {
            let child = table.row(withKeyParts: parts)
            _ = try record(of: child)
            if child.id != root.id { due.add(child) }
            if stays {
              try wakeWaiters(of: child)
            } else if seen.insert(child.id).inserted {
              rows.append(child)
            }
          }
          if stays {
            try connection.run(
              "UPDATE \(name: table.name) SET \(name: column) = NULL WHERE \(test)")
          }
        }
      }
      if parent.table.captured.columns.contains(where: \.isLocal) {
        try keepLocalColumns(of: parent)
      }
    }
    for row in rows.reversed() {
      let captured = row.table.captured
      let stored = try captured.stored(at: row.key, on: connection)
      if let stored, try needsLargeValues(row) {
        try keepLargeValues(of: stored, in: row) { _ in true }
      }
      if stored != nil, !schema.dependents.isEmpty {
        try schema.dependents.keep(of: row.table.name, key: row.key, under: row.id, on: connection)
      }
      try captured.write(nil, over: stored, on: connection)
      if stored != nil { try wakeWaiters(of: row) }
    }
  }

  func make(_ row: RowName, await target: RowName) throws {
    try connection.run("INSERT OR IGNORE INTO liverows_awaiting VALUES (\(target.id), \(row.id))")
    hasWaiters = true
  }

  func waiters(of row: RowName) throws -> [RowName] {
    try connection.rows("SELECT waiter FROM liverows_awaiting WHERE target = \(row.id)")
      .compactMap { schema.row(named: $0[0].text ?? "") }
  }

  func wakeWaiters(of row: RowName) throws {
    guard hasWaiters else { return }
    for waiter in try waiters(of: row) { due.add(waiter) }
  }

  /// Shows the rows that wait only for each other. It looks at all that wait, so it is for the end of a download.
  func showCircles() throws {
    // Showing one circle may evict a row of another circle, which then needs another round.
    for _ in 0..<4 {
      try projectDueRows()
      guard exchange(&state.mayHaveCircles, with: false) else { return }
      try records.flush()
      for row in try rowsWaitingForEachOther().sorted().compactMap(schema.row(named:)) {
        assumed.insert(row.id)
        due.add(row)
      }
    }
  }

  private func rowsWaitingForEachOther() throws -> Set<String> {
    let edges = try connection.rows(
      """
      SELECT waiter, target, EXISTS (SELECT 1 FROM liverows_record WHERE id = target)
      FROM liverows_record JOIN liverows_awaiting ON waiter = id WHERE parked = 'missingParent'
      """
    ).map { (waiter: $0[0].text ?? "", target: $0[1].text ?? "", hasRecord: $0[2] == .integer(1)) }
    var candidates = Set(edges.map(\.waiter))
    var waiters = [String: [String]]()
    var heldUp = Set<String>()
    for (waiter, target, hasRecord) in edges {
      if candidates.contains(target) {
        waiters[target, default: []].append(waiter)
      } else if try !hasRecord || isHeldUp(waiter, by: target) {
        heldUp.insert(waiter)
      }
    }
    candidates.subtract(heldUp)
    var rest = Array(heldUp)
    while let id = rest.popLast() {
      rest += waiters[id, default: []].filter { candidates.remove($0) != nil }
    }
    return candidates
  }

  /// Whether a row cannot show without one that it awaits. It also awaits those whose change would only alter it.
  private func isHeldUp(_ waiter: String, by target: String) throws -> Bool {
    guard let row = schema.row(named: waiter), let other = schema.row(named: target) else {
      return true
    }
    guard try !isStored(other.key, in: other.table) else { return false }
    return try !isGone(other)
      || parents(of: row, record(of: row).record).contains { $1.id == target && !$0.isOptional }
  }

  private func keepLocalColumns(of row: RowName) throws {
    let captured = row.table.captured
    guard let stored = try captured.stored(at: row.key, on: connection) else { return }
    let locals = zip(captured.columns, stored).map { $0.isLocal ? $1 : $0.fallback }
    let kept = try expand(locals, of: row, over: stored)
    try records.update(row.id) { $0.locals = captured.image(of: kept) }
    // Large ones would otherwise pile up in memory.
    if kept != locals { try records.flush() }
  }
}
