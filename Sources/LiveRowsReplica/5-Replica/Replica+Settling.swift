import LiveRows
import LiveRowsSQLite

/// Settles what has lost to another device's change. Each call works offline, and reaches the other devices as an
/// edit does.
extension Replica {
  /// Makes a problem's value the one that shows.
  ///
  /// A deleted row comes back with its children, and so do any ancestors that it needs, without theirs. The values
  /// of their other `deleted` problems then show too, and can still be taken or merged. For
  /// `missingParent` the parent comes back. For `circle` the other device's move gives way instead.
  ///
  /// - Throws: `LiveRowsError` with the code `conflict` if the problem has been settled, or if its parent is not
  ///   deleted or has been purged. The code is `misuse` for a kind other than those and `conflict` or `deleted`.
  public func take(_ problem: ReplicaProblem) async throws {
    try problem.require("take", [.conflict, .deleted, .circle, .missingParent])
    try await write { work in
      let row = try work.openRow(of: problem)
      let subject = try work.subject(of: problem, in: row)
      if problem.kind == .missingParent { return try work.reviveParents(of: row, subject?.column) }
      guard let (column, edit) = subject else { throw problem.settled }
      try work.settle(
        row, column: column, losing: edit, writing: [column: edit.value], level: edit.level)
    }
  }

  /// Gives up a problem's value, or a row that is parked under a deleted one. An `outdated` row is taken as it is.
  ///
  /// It also gives up a large value that is `unreadable`, for when no device has it any more. That is an edit, which
  /// makes the value nil, or empty if it is not optional. It does nothing if the problem has been settled.
  ///
  /// - Throws: `LiveRowsError` with the code `misuse` for `clash`, `invalid`, `refused` and any other `unreadable`, or
  ///   `conflict` for a row whose parent is only parked or yet to arrive.
  public func dismiss(_ problem: ReplicaProblem) async throws {
    if problem.kind == .unreadable, !problem.tag.isEmpty {
      return try await write { try $0.giveUpLostValues(of: problem.recordID) }
    }
    try problem.require("dismiss", [.conflict, .deleted, .circle, .missingParent, .outdated])
    try await write { work in
      guard let row = try work.rowIfOpen(of: problem) else { return }
      try work.dismiss(problem, of: row)
    }
  }

  /// Makes one row of two that have the same unique value, since they are the same thing.
  ///
  /// The row that shows stays, and all that refer to the parked one follow, also those that arrive later. Each value
  /// in which the parked row differs becomes a `conflict`, unless the other has none.
  ///
  /// - Throws: `LiveRowsError` with the code `conflict` if the problem has been settled, or `misuse` if it is no `clash`.
  public func merge(_ problem: ReplicaProblem) async throws {
    try problem.require("merge", [.clash])
    try await write { work in
      let row = try work.openRow(of: problem)
      guard let holder = try work.holder(ofValueOf: row) else { throw problem.settled }
      try work.merge(row, into: holder)
    }
  }

  /// Settles a `conflict` or a `deleted` problem with the app's own merge, which is a new edit. A deleted row comes back.
  ///
  /// - Parameters:
  ///   - problem: One of a row of this type.
  ///   - type: The struct of the problem's table.
  ///   - combine: Is given the row as it stands, to change, and the same row with the value that has lost.
  /// - Throws: What `combine` throws, or `LiveRowsError` if the result breaks a rule, if the problem has been settled
  ///   (`conflict`), or if it is of another kind or table (`misuse`). Nothing has changed then.
  public func merge<Row: LiveRow>(
    _ problem: ReplicaProblem, as type: Row.Type,
    _ combine: @escaping @Sendable (inout Row, Row) throws -> Void
  ) async throws {
    try problem.require("merge(_:as:_:)", [.conflict, .deleted])
    try await write { work in
      let layout = try StoredType<Row>(in: work.db)
      let row = try work.openRow(of: problem)
      guard let subject = try work.subject(of: problem, in: row) else { throw problem.settled }
      guard row.table.name.foldedName == layout.table.name.foldedName,
        let shown = try work.decode(row, with: nil, as: layout),
        let other = try work.decode(row, with: subject, as: layout)
      else {
        throw LiveRowsError(
          .misuse, "\(Row.self) is not the row of \(problem.table).", table: problem.table)
      }
      var merged = shown
      try combine(&merged, other)
      try layout.validate(merged)
      var changed: [Int: TaggedValue] = [:]
      for (column, (old, new)) in try zip(
        layout.table.columns, zip(layout.values(of: shown), layout.values(of: merged)))
      {
        guard let index = row.table.captured.index(of: column.name),
          old != new || index == subject.column
        else { continue }
        changed[index] = TaggedValue(try work.pieces.keep(new, of: row.id))
      }
      // The closure has seen a deleted row as it is after the steps that it has missed.
      let loser = try work.runMissingSteps(on: row, following: subject)
      try work.settle(
        row, column: subject.column, losing: loser, writing: changed, level: work.steps.count)
    }
  }
}

extension ReplicaProblem {
  fileprivate var settled: LiveRowsError {
    LiveRowsError(.conflict, "This problem of \(table) has been settled meanwhile.", table: table)
  }

  fileprivate func require(_ call: String, _ kinds: [Kind]) throws {
    guard !kinds.contains(kind) else { return }
    let known = kinds.map(\.description).joined(separator: ", ")
    throw LiveRowsError(
      .misuse, "\(call) cannot settle a problem of the kind \(kind). It is for: \(known).",
      table: table)
  }
}

extension Reconciler {
  fileprivate func openRow(of problem: ReplicaProblem) throws -> RowName {
    if let row = try rowIfOpen(of: problem) { return row }
    // A row comes back with all the values that its deletion had beaten, whichever of them was taken.
    guard problem.kind == .deleted, let row = schema.row(named: problem.recordID), try !isGone(row),
      let (column, edit) = try subject(of: problem, in: row),
      let name = row.table.registers[column], try record(of: row).record[name].shown == edit
    else { throw problem.settled }
    return row
  }
}
