import Foundation
import LiveRows
import LiveRowsSQLite

/// What settling a problem does to the records.
extension Reconciler {
  /// The row of a problem that is still open once this device's latest changes are taken in.
  func rowIfOpen(of problem: ReplicaProblem) throws -> RowName? {
    guard let row = schema.row(named: problem.recordID) else { return nil }
    try reconsider(row.id)
    try projectDueRows()
    // A value's problem is the same one whether or not its row has been deleted since.
    let isListed = try connection.value(
      "SELECT 1 FROM liverows_contested WHERE id = \(row.id) AND tag = \(problem.tag) AND (tag != '' OR kind = \(problem.kind.description))"
    )
    let parking = try records.load(row.id).parking
    return isListed != .null
      || (problem.tag.isEmpty && parking?.cause.rawValue == problem.kind.description)
      ? row : nil
  }

  /// The column and the edit that a problem is about.
  func subject(of problem: ReplicaProblem, in row: RowName) throws -> (column: Int, edit: Edit)? {
    let record = try record(of: row).record
    for (column, name) in row.table.registers.enumerated() {
      let edits = name.map { record[$0].edits } ?? []
      if let edit = edits.first(where: { row.table.tag(of: $0, in: column) == problem.tag }) {
        return (column, edit)
      }
    }
    return nil
  }

  /// A row as its record has it, perhaps with another edit in one column.
  func decode<Row>(
    _ row: RowName, with subject: (column: Int, edit: Edit)?, as layout: StoredType<Row>
  ) throws -> Row? {
    let captured = row.table.captured
    let own = try record(of: row)
    let stored = try captured.stored(at: row.key, on: connection)
    let kept = stored ?? captured.row(of: own.locals)
    var record = own.record
    if let subject, let name = row.table.registers[subject.column] {
      record[name] = Register([subject.edit])
    }
    _ = try runMissingSteps(on: &record, of: row)
    let values = try expand(
      row.table.values(of: record, at: row.key, kept: kept), of: row, over: stored)
    return try layout.row(
      of: layout.table.columns.map { captured.index(of: $0.name).map { values[$0] } ?? .null },
      on: connection)
  }

  /// Puts a row through the steps that it has missed, and returns what has become of one of its edits.
  func runMissingSteps(on row: RowName, following subject: (column: Int, edit: Edit)) throws -> Edit
  {
    _ = try runMissingSteps(on: row)
    let record = try records.load(row.id).record
    let edits = row.table.registers[subject.column].map { record[$0].edits } ?? []
    let origin = { (edit: Edit) in (edit.author ?? "", edit.number, edit.stamp) }
    return edits.first { $0 == subject.edit } ?? edits.first { origin($0) == origin(subject.edit) }
      ?? subject.edit
  }

  /// Writes values over those that show and over one that has lost, and brings the row back if it is gone.
  func settle(
    _ row: RowName, column: Int, losing loser: Edit, writing values: [Int: TaggedValue], level: Int?
  ) throws {
    let wasGone = try isGone(row)
    let stored = try row.table.captured.stored(at: row.key, on: connection)
    var stamp = capture.now
    // Of the moves in a circle, the latest stays.
    if let reference = row.table.references.first(where: { $0.column == column }),
      reference.target == row.table.name, let name = row.table.registers[column]
    {
      for member in try circle(through: reference, of: row)?.members ?? [] {
        let theirs = try record(of: member).record[name].shown?.stamp ?? 0
        stamp = max(stamp, min(theirs, .max - 1) + 1)
      }
    }
    try edit(row) { record in
      for (index, value) in values {
        guard let name = row.table.registers[index] else { continue }
        let shown =
          wasGone ? nil : stored.map { TaggedValue($0[index]) } ?? record[name].shown?.value
        var taken = Edit(value: value, stamp: stamp, level: level, isTaken: true)
        if index == column, value == loser.value { taken.circle = loser.circle }
        record[name].write(taken) {
          $0.value == shown || (index == column && $0.value == loser.value)
        }
      }
    }
    if wasGone { try revive(row) }
  }

  func dismiss(_ problem: ReplicaProblem, of row: RowName) throws {
    if problem.kind == .outdated {
      return try edit(row) { $0.updateEdits { $0.level = max($0.level ?? 0, steps.count) } }
    }
    guard problem.column != nil else {
      guard try !deletedAncestors(of: row, nil).isEmpty else {
        throw LiveRowsError(
          .conflict,
          "The row that this \(row.table.name) refers to is not deleted, but parked or yet to arrive. To give this one up anyway, call delete.",
          table: row.table.name)
      }
      return try delete(row.id)
    }
    guard let (column, loser) = try subject(of: problem, in: row),
      let name = row.table.registers[column]
    else { return }
    let isGone = try isGone(row)
    let isOptional = row.table.references.contains { $0.column == column && $0.isOptional }
    try edit(row) { record in
      if record[name].shown?.value != loser.value
        || (isGone && record[name].edits.contains { $0.value != loser.value })
      {
        record[name].remove { $0.value == loser.value }
      } else if isGone {
        record.updateShown(of: name) { $0.bury(by: state.device) }
      } else {
        record.updateShown(of: name) { $0.derive(isOptional ? .null : TaggedValue(row.key)) }
      }
      record.tidy()
    }
  }

  func giveUpLostValues(of id: String) throws {
    let lost = try connection.rows(
      "SELECT name FROM liverows_piece WHERE owner = \(id) AND is_wanted = 1 AND failure NOT NULL"
    ).compactMap(\.first?.text)
    guard let row = schema.row(named: id), !lost.isEmpty else { return }
    let isGone = try isGone(row)
    try edit(row) { record in
      for (name, register) in record.registers {
        let isLost = { (edit: Edit) in lost.contains(edit.value.text) }
        guard let first = register.edits.first(where: isLost) else { continue }
        record[name].remove(where: isLost)
        guard record[name].shown == nil else { continue }
        let column = row.table.registers.firstIndex(of: name).map {
          row.table.captured.schema.columns[$0]
        }
        let empty = column?.isNullable == false ? first.value.large?.value(of: Data()) : nil
        var blank = draft(TaggedValue(empty ?? .null))
        if isGone { blank.bury(by: state.device) }
        record[name].add(blank)
      }
    }
  }

  func delete(_ id: String) throws {
    if let row = schema.row(named: id) { try fold(row) }
    try records.update(id) { own in
      own.record.updateEdits { $0.bury(by: state.device) }
      own.record.setExistence(draft(Record.deleted))
      own.markEdited()
    }
    try reconsider(id)
  }

  /// Brings back the deleted rows that a row needs, or that one of its columns refers to.
  func reviveParents(of row: RowName, _ column: Int?) throws {
    let parents = try deletedAncestors(of: row, column).filter(canRevive)
    for parent in parents {
      try disownChildren(of: parent)
      try revive(parent)
    }
    guard parents.isEmpty else { return }
    throw LiveRowsError(
      .conflict,
      "The row that this \(row.table.name) refers to cannot be brought back: it is purged, parked or yet to arrive. Save the row with another parent.",
      table: row.table.name)
  }

  private func deletedAncestors(of row: RowName, _ column: Int?) throws -> [RowName] {
    var rest = [row]
    var visited: Set<String> = [row.id]
    var found: [RowName] = []
    while let next = rest.popLast() {
      for (reference, parent) in parents(of: next, try record(of: next).record)
      where column == nil || reference.column == column || next.id != row.id {
        guard visited.insert(parent.id).inserted else { continue }
        if try isGone(parent) {
          if !reference.isOptional || (next.id == row.id && column != nil) { found.append(parent) }
        } else if try record(of: parent).parking?.cause == .missingParent {
          rest.append(parent)
        }
      }
    }
    return found
  }

  /// The row that has kept a unique value of a parked one.
  func holder(ofValueOf row: RowName) throws -> RowName? {
    guard
      let values = try? expand(
        row.table.values(of: record(of: row).record, at: row.key, kept: nil), of: row, over: nil)
    else { return nil }
    return try row.table.uniqueKeys.compactMap { try $0.holder(of: values, on: connection) }
      .map(row.table.row(withKeyParts:)).first { $0.id != row.id }
  }
}
