import LiveRowsSQLite

/// Heals references in the same way on every device.
extension Reconciler {
  /// Clears the references that cannot be shown and are optional, and throws ``Parking`` for any other.
  ///
  /// - Returns: A problem for each cleared one that nobody has given up.
  func resolveReferences(of row: RowName, in values: inout [SQLValue], over stored: [SQLValue]?)
    throws -> [ValueProblem]
  {
    let table = row.table
    var problems: [ValueProblem] = []
    var missing: [RowName] = []
    var awaited: [RowName] = []
    for reference in table.references where values[reference.column] != .null {
      let column = reference.column
      let parent = schema.table(named: reference.target).row(at: values[column])
      let isThere = try isStored(parent.key, in: parent.table)
      let subject = table.edit(of: reference, in: try records.load(row.id).record).map {
        (column, $0)
      }
      if parent.id == row.id { continue }
      if parent.table === table,
        yielding.contains(row.id) || stored.map({ $0[column] != parent.key }) ?? !isThere,
        let circle = try circle(through: reference, of: row)
      {
        if circle.loser.id == row.id {
          values[column] = reference.isOptional ? .null : row.key
          awaited += circle.members.dropFirst()
          let reason = "Moves on two devices have made a circle, and this one has given way."
          problems.append(ValueProblem(kind: .circle, reason: reason, subject: subject))
          continue
        }
        try makeYield(circle.loser, in: column)
      }
      if isThere || assumed.contains(parent.id) { continue }
      if let heir = try heir(of: parent), heir.id != parent.id {
        try point(row, through: reference, to: heir)
        throw Postponed()
      }
      // After a replica's removal, only the next download tells why a reference was cleared.
      let isUnexplained =
        try !state.hasDownloaded && stored?[column] == .null && record(of: parent).record.isEmpty
      guard reference.isOptional, try isUnexplained || isGone(parent) else {
        missing.append(parent)
        continue
      }
      values[column] = .null
      awaited.append(parent)
      guard subject?.1.isBuried == false else { continue }
      let reason = "It referred to a row of \(parent.table.name) that another device has deleted."
      problems.append(ValueProblem(kind: .missingParent, reason: reason, subject: subject))
    }
    // Wait for the new parent's turn instead of hiding the row, which would hide its children too.
    if due.put(row, behind: missing) { throw Postponed() }
    for other in missing + awaited { try make(row, await: other) }
    if !missing.isEmpty, pieces.areInUse, try missing.allSatisfy(isAwaiting) { throw Awaiting() }
    guard let parent = missing.first else { return problems }
    throw Parking(
      cause: .missingParent, reason: "It refers to a row of \(parent.table.name) that is not here.")
  }

  /// Has a row worked out again, unless it is known to have given way.
  private func makeYield(_ row: RowName, in column: Int) throws {
    let stored = try row.table.captured.stored(at: row.key, on: connection)
    guard stored.map({ $0[column] != .null && $0[column] != row.key }) ?? !absent.contains(row.id)
    else { return }
    yielding.insert(row.id)
    due.add(row)
  }

  /// Makes a row follow its parent, which has been merged into another.
  private func point(_ row: RowName, through reference: ReplicatedTable.Reference, to heir: RowName)
    throws
  {
    let table = row.table
    if let name = table.registers[reference.column] {
      return try edit(row) { record in
        let value = TaggedValue(heir.key)
        if record[name].shown == nil { record[name].add(draft(value, at: 0, isSeed: true)) }
        record.updateShown(of: name) { $0.derive(value) }
      }
    }
    let parts = zip(
      table.captured.statements.keyIndices, table.captured.schema.rowKey.parts(of: row.key))
    try merge(
      row, into: table.row(withKeyParts: parts.map { $0 == reference.column ? heir.key : $1 }))
  }

  /// Makes one row of two. Where they differ, the value of `row` is kept as a conflict.
  func merge(_ row: RowName, into heir: RowName) throws {
    let own = try record(of: row).record
    for value in own.largeValues(where: { name, _ in row.table.registers.contains(name) }) {
      let whole = try expand(value.abbreviation, of: row)
      _ = try pieces.keep(whole, of: heir.id)
    }
    try edit(heir) { record in
      let isNew = record.isEmpty || record.isDeleted
      if isNew { record.setExistence(draft(.null, isSeed: true)) }
      for (name, register) in own.registers where Record.isColumn(name) {
        for source in (register.shown.map { [$0] } ?? []) + register.losers(isRowGone: false) {
          var copy = Edit(
            value: source.value, stamp: max(own.time(of: source), 2), level: source.level)
          if record[name].shown?.value ?? .null == .null || (isNew && source == register.shown) {
            record[name].write(copy) { $0.value == .null }
          } else if copy.value != .null,
            !record[name].edits.contains(where: { $0.value == copy.value })
          {
            copy.isBeaten = true
            record[name].add(copy)
          }
        }
      }
    }
    try edit(row) { record in
      record.updateEdits { $0.bury(by: state.device) }
      record.setExistence(draft(TaggedValue(.text(heir.id))))
    }
    try hide(row)
  }

  /// Brings back a row that is gone, with its children. The ancestors that it needs come back without theirs.
  func revive(_ row: RowName) throws {
    var rest = [row]
    var visited: Set<String> = [row.id]
    while let next = rest.popLast() {
      try edit(next) { record in
        if record.isDeleted || record[Record.existence].shown?.value != .null {
          record.setExistence(Edit(value: .null, stamp: capture.now, level: record.filledLevel))
        }
        let nullified = next.table.references.filter(\.nullifies).map {
          next.table.registers[$0.column]
        }
        for name in record.registers.keys where !nullified.contains(name) {
          record.updateShown(of: name) { $0.unbury() }
        }
      }
      for (reference, parent) in parents(of: next, try record(of: next).record)
      where (reference.cascades || !reference.isOptional) && !visited.contains(parent.id) {
        guard try canRevive(parent) else { continue }
        visited.insert(parent.id)
        try disownChildren(of: parent)
        rest.append(parent)
      }
    }
  }

  /// Whether a row is gone, and its record still has its values.
  func canRevive(_ row: RowName) throws -> Bool {
    let record = try record(of: row).record
    return try isGone(row) && record.heir == nil
      && !(record.isPurged && record.losers(isRowGone: true).isEmpty)
  }
}
