import LiveRowsSQLite

/// Moves captured changes into records. Only what the user has edited becomes an edit.
extension Reconciler {
  /// Takes in what has happened to a row since its record was last compared with it.
  func fold(_ row: RowName) throws {
    let captured = row.table.captured
    if pending.contains(where: { $0 === row.table }),
      case let known = try captured.row(at: row.key, on: connection), let change = known.change
    {
      try captured.setBase(change.isThere ? change.values : nil, at: row.key, on: connection)
      try capture.dropChange(at: row.key, of: captured)
      let outer = exchange(&foldedLevel, with: change.level)
      defer { foldedLevel = outer }
      try fold(change, over: known.base, into: row)
    }
    if steps.count > 0 { try noteSteps(runOn: row) }
    // These fold other rows, which would otherwise nest as deep as a chain of references is long.
    guard !sequels.isEmpty, !exchange(&isRunningSequels, with: true) else { return }
    defer { isRunningSequels = false }
    while let sequel = sequels.popFirst() { try sequel(self) }
  }

  private func fold(_ change: CapturedRow.Change, over base: [SQLValue]?, into row: RowName) throws
  {
    let table = row.table
    var own = try records.load(row.id)
    let former = own.record
    // A row that waits for its large values is part of a download that has not ended, so an insert is a seed.
    let isEarly =
      try base == nil && own.parking == nil && own.goneAt == nil
      && !pieces.wanted(by: row.id).isEmpty
    let turned = isEarly && change.isThere ? min(change.turned ?? 0, 0) : change.turned ?? 0
    // A key that is used again is another row, to which the last one's children do not return.
    let isReborn =
      change.isThere && turned > 0 && (base != nil || (!former.isEmpty && own.parking == nil))
    var before = base ?? change.values
    if base == nil {
      for column in before.indices where change.causes[column]?.time != nil {
        before[column] = change.original?[column] ?? before[column]
      }
      if turned < 0 || !change.isThere {
        let stepped = columnsSteppedSinceUndo(in: change, of: own.record, in: table)
        for column in stepped { before[column] = change.original?[column] ?? before[column] }
        try restore(before, sparing: stepped, at: abs(turned), into: &own.record, of: table)
      } else {
        try insert(before, at: turned, into: &own, of: row)
        if former.isEmpty {
          try noteEditsSinceImport(of: row, causes: change.causes, in: &own.record)
        }
      }
    } else if isReborn {
      own.record.setExistence(draft(.null, at: turned))
    }
    for (column, cause) in change.causes.enumerated() {
      guard let cause, base != nil || before[column] != change.values[column] else { continue }
      try fold(cause, of: column, from: before[column], in: change, into: &own, of: row)
    }
    if !change.isThere { delete(change, of: table, in: &own) }
    if own.record != former { own.markEdited() }
    foldedBytes += own.record.size
    try records.update(row.id) { $0 = own }
    if change.ruled != nil {
      for (_, parent) in parents(of: row, own.record) { try make(row, await: parent) }
    }
    if isReborn { sequels.append { try $0.disownChildren(of: row) } }
    if change.ruled != nil {
      sequels.append { try $0.giveCause(toRuleOn: row, isTaken: !change.isThere) }
    }
    try noteChange(of: row)
  }

  /// - Parameter time: Zero for a row that was there before capture began, or that a step has made.
  private func insert(
    _ values: [SQLValue], at time: Int64, into own: inout StoredRecord, of row: RowName
  )
    throws
  {
    // A new device's defaults must not beat what the user has set on another.
    let isSeed = time == 0 || (!state.hasDownloaded && own.record.isEmpty)
    // To save a parked row is to edit what differs from it.
    let isParked = own.parking != nil && !own.record.isDeleted
    for (name, value) in zip(row.table.registers, values) {
      guard let name else { continue }
      let edit = draft(TaggedValue(value), at: isSeed ? 0 : time, isSeed: isSeed)
      let shown = own.record[name].shown
      if shown == nil {
        own.record[name].add(edit)
      } else if !isSeed, !isParked || shown?.value != edit.value {
        own.record[name].write(edit) { isParked && $0.value == shown?.value }
      }
    }
    if own.record[Record.existence].isEmpty || (!isSeed && !isParked) {
      own.record.setExistence(draft(.null, at: isSeed ? 0 : time, isSeed: isSeed))
    }
  }

  /// The columns of a restored row that were as its record has them, until a migration converted or filled them.
  private func columnsSteppedSinceUndo(
    in change: CapturedRow.Change, of record: Record, in table: ReplicatedTable
  ) -> [Int] {
    guard change.isThere, !record.isEmpty, let original = change.original else { return [] }
    return change.causes.indices.filter { column in
      guard let name = table.registers[column] else { return false }
      return switch change.causes[column] {
      case .step: record[name].edits.contains { $0.value == TaggedValue(original[column]) }
      case .seed: true
      default: false
      }
    }
  }

  /// An undo brings back what the record has, so it beats nothing that another device has done.
  private func restore(
    _ values: [SQLValue], sparing spared: [Int], at time: Int64, into record: inout Record,
    of table: ReplicatedTable
  ) throws {
    // Another device's deletion stands.
    let devices = [state.device, Edit.formatOne]
    let isWithdrawn = { (edit: Edit) in
      edit.isSeed || edit.author.map { devices.contains(ReplicaState.device(of: $0)) } ?? true
    }
    let states = record[Record.existence].edits
    if states.contains(where: { $0.value != .null && !isWithdrawn($0) }) {
      record[Record.existence].remove { $0.value != .null && isWithdrawn($0) }
    } else if states.first?.value != .null || record.isDeleted {
      record.setExistence(draft(.null, at: time, isSeed: !record.isEmpty))
    }
    var cleared: Set<String> = []
    for (column, name) in table.registers.enumerated() {
      guard let name, !spared.contains(column) else { continue }
      let value = TaggedValue(values[column])
      let seen = record[name].edits.first { edit in
        devices.contains { edit.burials[$0]?.isMultiple(of: 2) == false }
      }
      if value == .null, let key = seen?.value.value, key != .null,
        let reference = table.references.first(where: { $0.column == column }),
        try !isStored(key, in: schema.table(named: reference.target))
      {
        cleared.insert(name)
      } else if record[name].shown == nil
        || (seen != nil && seen?.value != value && (seen?.revision == 0 || value.large != nil))
      {
        // The undone step has also edited the row, or a purge has taken the value.
        record[name].write(draft(value, at: time)) { $0.value == seen?.value }
      }
    }
    for name in record.registers.keys where !cleared.contains(name) {
      for device in devices { record[name].update { $0.unbury(by: device) } }
    }
  }

  private func fold(
    _ cause: CapturedRow.Cause, of column: Int, from old: SQLValue, in change: CapturedRow.Change,
    into own: inout StoredRecord, of row: RowName
  ) throws {
    guard let name = row.table.registers[column] else { return }
    let value = TaggedValue(change.values[column])
    let seen = TaggedValue(old)
    let shown = own.record[name].shown
    let reference = row.table.references.first { $0.column == column }
    let level = own.level
    switch cause {
    case .reversal
    where shown?.revision ?? 0 > 0 && shown?.value == seen
      && row.table.captured.schema.columns[column].type == "REAL":
      // It takes back a renumbering.
      own.record.updateShown(of: name) { $0.derive(value) }
    case .reversal
    where reference != nil && old == .null && shown?.value == value && shown?.isBuried == true:
      // The row that it refers to is back.
      own.record.updateShown(of: name) { $0.unbury(by: state.device) }
    case .edit(let time), .reversal(let time):
      var edit = draft(value, at: time)
      if let reference {
        edit.circle = try circleInTable(through: reference, of: row, to: change.values[column])
      }
      if reference != nil, old == .null {
        // A seed's reference that was cleared is a problem, and stays one.
        own.record[name].update { cleared in
          guard cleared.isSeed, cleared.stamp == 0, cleared.value != .null else { return }
          cleared.isSeed = false
          cleared.stamp = 1
        }
      }
      own.record[name].write(edit) { $0.value == seen }
    case .deleteRule:
      own.record[name].update { if $0.value == seen { $0.bury(by: state.device) } }
    case _ where shown == nil:
      own.record[name].add(
        fill(value, of: own.record, in: row.table, at: cause == .sideEffect ? nil : level))
    case .sideEffect:
      own.record[name].update { if $0.value == seen { $0.derive(value) } }
    case .step where shown?.level ?? level <= level && shown?.value == seen:
      own.record.updateShown(of: name) { edit in
        edit.derive(value)
        edit.level = foldedLevel ?? steps.count
      }
    case .seed where shown?.filledAt != nil:
      // Another device has filled the column first, but from older values than this one has.
      let isNewer =
        change.causes.contains { $0?.time != nil }
        || own.record.registers.values.contains { $0.shown?.level == level }
      // Its own fill is wrong if it was made from a value that had been through the step already.
      let isSound = !own.record.registers.values.contains {
        $0.shown.map { $0.revision > 0 && $0.filledAt == nil && $0.level ?? 0 > level } == true
      }
      if isNewer, isSound { own.record.updateShown(of: name) { $0.derive(value) } }
    case .step, .seed: break
    }
  }

  private func delete(
    _ change: CapturedRow.Change, of table: ReplicatedTable, in own: inout StoredRecord
  ) {
    let turned = change.turned ?? 0
    let isStep = turned < 0
    let level = own.level
    for (name, register) in own.record.registers {
      // A version of the app that lacks a column deletes its value with the row.
      let seen = table.registers.firstIndex(of: name).map { TaggedValue(change.values[$0]) }
      own.record[name].update { edit in
        guard edit.value == seen ?? register.shown?.value,
          !isStep || edit.author == nil || edit.level ?? level <= level
        else { return }
        edit.bury(by: state.device)
      }
      // The bytes of a large value that was never sent have gone with the row. As after a purge, a device that
      // brings the row back then keeps the value that it has.
      own.record[name].remove { $0.author == nil && $0.isBuried && $0.value.large != nil }
    }
    let isImported = own.record[Record.existence].shown?.isImported == true
    if !isImported, !own.record.registers.values.contains(where: \.wasEverSent) {
      own.record.forgetUnsent(level: steps.count)
    } else if isStep {
      own.record.withdraw(level: steps.count)
    } else if change.ruled == nil {
      own.record.setExistence(draft(Record.deleted, at: turned))
      if isImported { own.record.markAsImported() }
    }
  }

  /// Makes sure that some record is deleted, when a delete rule has taken a row or cleared its reference.
  private func giveCause(toRuleOn row: RowName, isTaken: Bool) throws {
    // Capture forgets a parent that was made and deleted between two syncs.
    for (reference, parent) in parents(of: row, try record(of: row).record)
    where reference.cascades || reference.nullifies {
      guard try record(of: parent).record.isEmpty, try !isStored(parent.key, in: parent.table)
      else { continue }
      try edit(parent) { $0.forgetUnsent(level: steps.count) }
    }
    // In a circle, the row that the user has deleted seems to have been taken too.
    guard isTaken, try !isGone(row) else { return }
    var rest = [row]
    var visited: Set<String> = []
    while let next = rest.popLast(), !visited.contains(row.id) {
      rest += try takers(of: next).filter { visited.insert($0.id).inserted }
    }
    if visited.contains(row.id) { try edit(row) { $0.setExistence(draft(Record.deleted)) } }
  }

  /// Makes lasting what a row's deletion did to the rows that refer to it, since its key is in use again.
  func disownChildren(of parent: RowName) throws {
    if !exchange(&hasFoldedDeleteRules, with: true) {
      for table in pending {
        let keys = try connection.rows(
          "SELECT key FROM liverows_pending WHERE capture = \(table.captured.id) AND cascade_slot NOT NULL"
        )
        for key in keys { try fold(table.row(at: key[0])) }
      }
    }
    for child in try waiters(of: parent) {
      let record = try record(of: child).record
      let stored = try child.table.captured.stored(at: child.key, on: connection)
      for (reference, target) in parents(of: child, record)
      where target.id == parent.id && stored?[reference.column] ?? .null == .null
        && child.table.edit(of: reference, in: record)?.isBuried == true
      {
        if reference.cascades, !record.isDeleted {
          try edit(child) { $0.withdraw(level: steps.count) }
        } else if reference.nullifies, let name = child.table.registers[reference.column] {
          try edit(child) { $0.updateShown(of: name) { $0.derive(.null) } }
        }
      }
    }
  }
}
