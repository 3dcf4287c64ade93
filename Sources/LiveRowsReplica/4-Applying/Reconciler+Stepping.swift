import LiveRowsSQLite

/// Puts each value through each migration step exactly once, wherever and whenever it was written.
extension Reconciler {
  /// The value that a step gives to a column that had none.
  ///
  /// It may be all that is left of a column that the step has dropped. So of two, the one from the later edit of such
  /// a column shows, and one from an edit that no other device has had is that edit.
  func fill(_ value: TaggedValue, of record: Record, in table: ReplicatedTable, at level: Int?)
    -> Edit
  {
    guard let level, level < steps.count else { return draft(value, at: 0, isSeed: true) }
    let dropped = droppedColumns(of: record, in: table).compactMap { record[$0].shown }
    let all = table.registers.compactMap { $0.flatMap { record[$0].shown } }
    let stamp = (dropped.isEmpty ? all : dropped).map(\.stamp).max() ?? 0
    let isUnsent = dropped.contains { $0.author == nil && record.isEditedSinceInsert($0) }
    var edit = draft(value, at: max(stamp, 2), isSeed: !isUnsent)
    edit.filledAt = level
    return edit
  }

  private func droppedColumns(of record: Record, in table: ReplicatedTable) -> [String] {
    record.registers.keys.filter { Record.isColumn($0) && !table.registers.contains($0) }
  }

  /// Keeps the edits of a column that a step drops, where they have lost or have met an edit of what replaces it.
  private func carryDroppedEdits(
    through step: Int, from input: [String: SQLValue], in record: inout Record,
    of row: RowName
  ) throws {
    let table = row.table
    let run = { (name: String, value: SQLValue) in
      try self.replay(step, on: input.merging([name: value]) { $1 }, of: row).row
    }
    for source in droppedColumns(of: record, in: table) {
      let losers = record[source].losers(isRowGone: false)
      for edit in record[source].edits
      where edit.level ?? .max <= step
        && (losers.contains(edit) || record.isEditedSinceInsert(edit))
      {
        guard let value = edit.value.value, let output = try run(source, value) else { continue }
        let without = try run(source, .null)
        for (column, name) in zip(table.captured.schema.columns, table.registers) {
          guard let name, let result = output[column.name], result != without?[column.name],
            losers.contains(edit)
              || record[name].shown.map({ $0.filledAt == nil && $0.level ?? 0 > step }) == true
          else { continue }
          let copy = Edit(
            value: TaggedValue(result), stamp: edit.stamp, level: step + 1, isBeaten: true)
          if !record[name].edits.contains(where: { $0.value == copy.value }) {
            record[name].add(copy)
          }
          if losers.contains(edit) { record[source].remove { $0 == edit } }
        }
      }
    }
  }

  /// Records that the values which were in the table when the file was migrated have been through its steps.
  func noteSteps(runOn row: RowName) throws {
    let table = row.table
    let level = try records.load(row.id).level
    guard level < steps.count else { return }
    let stored = try table.captured.row(at: row.key, on: connection).base
    let awaited = try pieces.wanted(by: row.id)
    let isChanged = try records.update(row.id) { own in
      own.level = steps.count
      guard let stored else { return false }
      let before = own.record
      for name in own.record.registers.keys {
        let value = table.registers.firstIndex(of: name).map { TaggedValue(stored[$0]) }
        own.record.updateShown(of: name) { edit in
          guard !awaited.contains(edit.value.text) else { return }
          if edit.level ?? level == level, value ?? edit.value == edit.value {
            edit.level = steps.count
          }
        }
      }
      return own.record != before
    }
    // Other devices can repeat most steps, and need not be told that one has changed nothing.
    guard isChanged, try areStepsUnrepeatable(from: level, on: row) else { return }
    try records.update(row.id) { $0.markEdited() }
  }

  /// Puts a row's values through the steps that their writers had not run.
  ///
  /// - Returns: The name of a step that cannot be run on one row.
  func runMissingSteps(on row: RowName) throws -> String? {
    guard steps.count > 0 else { return nil }
    return try records.update(row.id) { own in
      var record = own.record
      let impossible = try runMissingSteps(on: &record, of: row)
      if !record.isSameButForLevels(as: own.record) { own.markEdited() }
      own.record = record
      return impossible
    }
  }

  func runMissingSteps(on record: inout Record, of row: RowName) throws -> String? {
    let table = row.table
    if record[Record.existence].shown?.value != .null, case let level = record.filledLevel {
      record[Record.existence].update { $0.level = level }
    }
    // Format 1 does not say which steps a value has been through, but a column that it lacks was never filled.
    if table.registers.contains(where: { $0.map { record[$0].isEmpty } ?? false }) {
      record.updateShown(of: Record.existence) { $0.level = $0.level ?? 0 }
    }
    let lowest = record.registers.values.flatMap(\.edits).compactMap(\.level).min() ?? steps.count
    var refills: [Int: (value: SQLValue, isStale: Bool)] = [:]
    for (column, name) in table.registers.enumerated()
    where name.flatMap({ record[$0].shown?.filledAt }) ?? -1 >= lowest {
      refills[column] = (table.fallback(column), false)
    }
    var impossible: String?
    for step in min(lowest, steps.count)..<steps.count where impossible == nil {
      impossible = try run(step, on: &record, of: row, refills: &refills)
    }
    for (column, refill) in refills where refill.isStale && impossible == nil {
      record.updateShown(of: table.registers[column] ?? "") { $0.derive(TaggedValue(refill.value)) }
    }
    return impossible
  }

  /// - Parameter refills: The columns that a step has filled on another device, as they are worked out anew.
  private func run(
    _ step: Int, on record: inout Record, of row: RowName,
    refills: inout [Int: (value: SQLValue, isStale: Bool)]
  ) throws -> String? {
    let table = row.table
    let names = table.captured.schema.columns.map(\.name)
    let isBehind = { (edit: Edit?) in edit?.level ?? .max <= step }
    let former = record
    var input = values(of: record, for: row)
    for (column, refill) in refills { input[names[column]] = refill.value }
    let outcome = try replay(step, on: input, of: row)
    if case .impossible(let name) = outcome {
      if record.registers.values.contains(where: { isBehind($0.shown) }) { return name }
    } else if case .converted(let output, _) = outcome {
      var blank = input
      for (name, register) in record.registers
      where isBehind(register.shown) && Record.isColumn(name) {
        blank[columnName(of: name, in: table)] = SQLValue.null
      }
      for (column, refill) in refills {
        guard let value = output[names[column]], value != refill.value else { continue }
        let without = try replay(step, on: blank, of: row).row?[names[column]]
        refills[column] = (value, refill.isStale || without != value)
      }
      for (column, name) in table.registers.enumerated() {
        guard let name, let value = output[names[column]] else { continue }
        if record[name].shown == nil, isBehind(former[Record.existence].shown),
          value != input[names[column]]
        {
          var edit = fill(TaggedValue(value), of: record, in: table, at: step)
          edit.level = step + 1
          record[name].add(edit)
        }
      }
      try carryDroppedEdits(through: step, from: input, in: &record, of: row)
    }
    for (column, name) in table.registers.enumerated() {
      guard let name else { continue }
      try record[name].update { edit in
        guard isBehind(edit), let value = edit.value.value else { return }
        let own =
          try value == input[names[column]]
          ? outcome
          : replay(step, on: input.merging([names[column]: value]) { $1 }, of: row)
        guard case .converted(let output, let reads) = own, let result = output[names[column]],
          result != value
        else { return }
        // A step that writes over a column without reading it must not destroy an edit made elsewhere.
        let isEdit = former.isEditedSinceInsert(edit)
        if isEdit, !reads.contains(names[column]) {
          edit.revision += 1
        } else {
          edit.derive(TaggedValue(result))
        }
      }
    }
    record.updateEdits { if isBehind($0) { $0.level = step + 1 } }
    return nil
  }

  /// Runs a step on a row that has abbreviations. It loads only the large values that the step reads.
  private func replay(_ step: Int, on input: [String: SQLValue], of row: RowName) throws
    -> StepReplay.Outcome
  {
    var outcome = try steps.run(step, on: input, of: row.table.name)
    var whole = input
    for (name, value) in input where outcome != .untouched {
      if case .converted(_, let reads) = outcome, !reads.contains(name) { continue }
      whole[name] = try expand(value, of: row)
    }
    if whole != input { outcome = try steps.run(step, on: whole, of: row.table.name) }
    guard case .converted(var output, let reads) = outcome else { return outcome }
    for (name, value) in output {
      output[name] = try value == whole[name] ? input[name] : pieces.keep(value, of: row.id)
    }
    return .converted(row: output, reads: reads)
  }

  private func areStepsUnrepeatable(from level: Int, on row: RowName) throws -> Bool {
    let key = "\(level) \(row.table.name)"
    if let known = unrepeatableSteps[key] { return known }
    let input = values(of: try records.load(row.id).record, for: row)
    let found = try (level..<steps.count).contains {
      if case .impossible = try steps.run($0, on: input, of: row.table.name) { true } else { false }
    }
    unrepeatableSteps[key] = found
    return found
  }

  /// A row by the names of its columns, with those that only its record has, since a step may read and drop them.
  private func values(of record: Record, for row: RowName) -> [String: SQLValue] {
    let table = row.table
    var values: [String: SQLValue] = [:]
    for (name, register) in record.registers where Record.isColumn(name) {
      values[columnName(of: name, in: table)] = register.shown?.value.value
    }
    let own = (try? table.values(of: record, at: row.key, kept: nil)) ?? []
    for (column, value) in zip(table.captured.schema.columns, own) where !column.isGenerated {
      values[column.name] = value
    }
    return values
  }

  private func columnName(of register: String, in table: ReplicatedTable) -> String {
    table.registers.firstIndex(of: register).map { table.captured.schema.columns[$0].name }
      ?? register
  }
}

extension StepReplay.Outcome {
  fileprivate var row: [String: SQLValue]? {
    if case .converted(let row, _) = self { row } else { nil }
  }
}
