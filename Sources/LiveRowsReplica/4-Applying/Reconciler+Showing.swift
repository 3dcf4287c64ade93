import LiveRows
import LiveRowsSQLite

/// The app's tables are a function of the records. A row is shown if it is not gone, its parents are shown, it
/// passes its rules, and no shown row has an earlier claim on one of its unique values.
extension Reconciler {
  /// How often one row may evict others in a transaction. A row that evicts its own ancestor is
  /// hidden with it, and would otherwise repeat that whenever the ancestor came back.
  private static let mostEvictions: Int = 16

  /// The row has been put back behind its parents.
  struct Postponed: Error {}

  func projectDueRows() throws {
    while let row = due.next() {
      do {
        try project(row)
      } catch let error as LiveRowsError
        where [.constraint, .invalidValue, .storage].contains(error.code) && !error.isWorthRetrying
        && unwritable[row.id] == nil
      {
        throw Unwritable(id: row.id, reason: error.message)
      }
    }
  }

  private func project(_ row: RowName) throws {
    let isGone = try isGone(row)
    if hasWaiters { try connection.run("DELETE FROM liverows_awaiting WHERE waiter = \(row.id)") }
    var parking = unwritable[row.id].map { Parking(cause: .invalid, reason: $0) }
    var problems: [ValueProblem] = []
    var isAwaiting = false
    let isNeeded = try !isGone || needsLargeValues(row)
    if isNeeded { try takeInlineValues(of: row) }
    if parking == nil, try isGone || records.load(row.id).record.isEmpty {
      let heir = try heir(of: row)
      if heir?.id == row.id { return try revive(row) }
      try hide(row)
      if let heir, try schema.dependents.pass(from: row, to: heir, on: connection) { due.add(heir) }
      try awaitParents(ofGone: row)
    } else if parking == nil {
      var step: String?
      do {
        step = try runMissingSteps(on: row)
        while try !show(row, noting: &problems) {}
        try schema.dependents.restore(row.id, on: connection)
      } catch is Postponed {
        return
      } catch is Awaiting {
        // The row is worked out again when its last piece is here.
        isAwaiting = true
        for (_, parent) in parents(of: row, try records.load(row.id).record) {
          try make(row, await: parent)
        }
      } catch let found as Parking {
        parking = found
        // A value that this version of the app cannot take leaves the row as it was.
        if found.cause != .invalid { try hide(row) }
        // If a cascade has seen the row, the deletion behind that may be still to come.
        for parent in try takers(of: row) { try make(row, await: parent) }
      }
      if let step {
        let reason = "It is from before the step \"\(step)\", which cannot be run on one row."
        problems.append(ValueProblem(kind: .outdated, reason: reason))
      }
    }
    assumed.remove(row.id)
    yielding.remove(row.id)
    if parking?.cause == .missingParent, schema.hasCircles { state.mayHaveCircles = true }
    let former = try records.load(row.id)
    if !isGone, !isAwaiting, parking == nil {
      absent.remove(row.id)
    } else {
      absent.insert(row.id)
      // Its children wait if it waits, and are parked if it is. The former is passed on once, so that a circle ends.
      let hasTurned =
        former.parking == nil
        ? parking != nil && pieces.areInUse : isAwaiting && unparked.insert(row.id).inserted
      if hasTurned || isGone != (former.goneAt != nil), !former.record.isPurged {
        try wakeWaiters(of: row)
      }
    }
    let record = try records.update(row.id) { own in
      let isPurged = own.record.isPurged && own.record.losers(isRowGone: true).isEmpty
      own.parking = parking
      own.goneAt = isGone && !isPurged ? own.goneAt ?? capture.now : nil
      if isPurged || (parking == nil && !isGone && !isAwaiting) { own.locals = .null }
      return own.record
    }
    if record.isPurged, !schema.dependents.isEmpty {
      try LocalDependents.forget(row.id, on: connection)
    }
    try report(problems + losers(of: record, in: row.table, isRowGone: isGone), of: row)
    try trackLargeValues(of: row, in: record, areNeeded: isNeeded)
    if parking == nil { try noteColumnsAhead(in: record, of: row) }
  }

  /// A row that a cascade has taken comes back with its parent, or loses it if that key is used again.
  private func awaitParents(ofGone row: RowName) throws {
    let record = try records.load(row.id).record
    guard !record.isDeleted else { return }
    for (_, parent) in parents(of: row, record) where try isGone(parent) {
      try make(row, await: parent)
    }
  }

  private func losers(of record: Record, in table: ReplicatedTable, isRowGone: Bool)
    -> [ValueProblem]
  {
    record.losers(isRowGone: isRowGone).compactMap { name, edit in
      table.registers.firstIndex(of: name).map { column in
        ValueProblem(
          kind: isRowGone ? .deleted : .conflict,
          reason: isRowGone
            ? "The row was deleted on a device that had not seen this edit."
            : "Another device has edited this value at the same time.", subject: (column, edit))
      }
    }
  }

  private func report(_ problems: [ValueProblem], of row: RowName) throws {
    guard hasValueProblems || !problems.isEmpty else { return }
    hasValueProblems = true
    try ValueProblems.replace(
      of: row, with: problems, in: records.load(row.id).record, on: connection)
    capture.pendingDidChange = true
  }

  private func noteColumnsAhead(in record: Record, of row: RowName) throws {
    let names = row.table.registers
    let ahead = names.indices.filter {
      names[$0].flatMap { record[$0].shown?.level } ?? 0 > steps.count
    }
    guard hasColumnsAhead || !ahead.isEmpty else { return }
    hasColumnsAhead = true
    try capture.setColumnsAhead(ahead, at: row.key, of: row.table.captured)
  }

  /// Writes a row as its record has it.
  ///
  /// - Returns: False if another row had to make way first, so that this must be tried again.
  /// - Throws: ``Parking`` if it does not fit.
  private func show(_ row: RowName, noting problems: inout [ValueProblem]) throws -> Bool {
    let table = row.table
    let captured = row.table.captured
    let own = try records.load(row.id)
    let stored = try captured.stored(at: row.key, on: connection)
    if let stored { try keepUnrecordedValues(of: stored, in: row) }
    var values = try table.values(
      of: own.record, at: row.key, kept: stored ?? captured.row(of: own.locals))
    problems = try resolveReferences(of: row, in: &values, over: stored)
    // A row that this device has written stays, even if raw SQL has let it break a rule.
    guard values != stored else { return true }
    try prepareLargeValues(&values, of: row, over: stored)
    guard captured.statements.write(values, over: stored) != nil else { return true }
    let whole = try expand(values, of: row, over: stored)
    do {
      try check(for: table)?(whole)
    } catch let error as LiveRowsError
      where error.code == .invalidValue || error.code == .constraint
    {
      throw Parking(cause: .invalid, reason: error.message)
    }
    do {
      try write(whole, abbreviatedAs: values, over: stored, in: row)
    } catch let error as LiveRowsError
      where error.code == .constraint || error.code == .invalidValue
    {
      guard connection.isInTransaction else { throw error }
      try makeWay(for: row, whole, refusal: error.message)
      return false
    }
    try wakeWaiters(of: row)
    return true
  }

  private func write(
    _ whole: [SQLValue], abbreviatedAs values: [SQLValue], over stored: [SQLValue]?, in row: RowName
  ) throws {
    // A column that changes must differ from its whole value, even if that is spelt as the old one's abbreviation.
    let old = stored.map { old in
      old.indices.map { old[$0] == values[$0] ? whole[$0] : old[$0] == whole[$0] ? .null : old[$0] }
    }
    guard let (sql, arguments) = row.table.captured.statements.write(whole, over: old) else {
      return
    }
    // The table's own conflict clause might remove another row. Ours would also overrule those of triggers.
    let text = row.table.hasConflictClause ? sql.prefix(6) + " OR ABORT" + sql.dropFirst(6) : sql
    let large = values.compactMap(LargeValue.init(abbreviation:))
    let captured = row.table.captured
    let run = {
      try self.connection.run(SQL(text: text, arguments: arguments))
      guard stored == nil, try !captured.hasExactKey(row.key, on: self.connection) else { return }
      try captured.write(nil, over: values, on: self.connection)
      throw Parking(
        cause: .invalid, reason: "The key is not of the type that \(captured.name) stores.")
    }
    guard !large.isEmpty else { return try run() }
    // The row takes the pages that its pieces free, so the file never holds both.
    try connection.withSavepoint {
      for value in large { try pieces.drop(value, of: row.id) }
      try run()
    }
  }

  private func check(for table: ReplicatedTable) throws -> (([SQLValue]) throws -> Void)? {
    if let known = checks[table.name] { return known }
    checks[table.name] = .some(try capture.check(for: table.captured))
    return try check(for: table)
  }

  /// Seeds the record with the values that only the row has, as after a column has stopped being local.
  private func keepUnrecordedValues(of stored: [SQLValue], in row: RowName) throws {
    try records.update(row.id) { own in
      for (column, name) in row.table.registers.enumerated() {
        guard let name, own.record[name].shown == nil,
          stored[column] != row.table.captured.columns[column].fallback
        else { continue }
        own.record[name].add(draft(TaggedValue(stored[column]), at: 0, isSeed: true))
        own.markEdited()
      }
    }
  }

  /// Moves the rows that hold a unique value of `row` out of its way, or throws ``Parking``.
  private func makeWay(for row: RowName, _ values: [SQLValue], refusal: String) throws {
    let table = row.table
    let holders = try table.uniqueKeys.compactMap { key in
      try key.holder(of: values, on: connection).map {
        (row: table.row(withKeyParts: $0), key: key)
      }
    }.filter { $0.row.id != row.id }
    guard !holders.isEmpty else { throw Parking(cause: .invalid, reason: refusal) }
    let claim = (try records.load(row.id).record.claim(on: table.claimed), row.id)
    for (holder, key) in holders where try release(key, heldBy: holder, to: values) { return }
    for (holder, key) in holders {
      let theirs = (try record(of: holder).record.claim(on: table.claimed), holder.id)
      guard theirs < claim || evictions[row.id, default: 0] >= Self.mostEvictions else { continue }
      try make(row, await: holder)
      let names = key.columns.map { table.captured.schema.columns[$0].name }.joined(
        separator: " and ")
      throw Parking(cause: .clash, reason: "Another row of \(table.name) had its \(names) first.")
    }
    evictions[row.id, default: 0] += 1
    for (holder, _) in holders {
      try hide(holder)
      due.add(holder)
    }
  }

  /// Frees a unique value that its holder's record no longer has, and returns whether it did so.
  private func release(_ key: UniqueKey, heldBy holder: RowName, to values: [SQLValue]) throws
    -> Bool
  {
    let record = try record(of: holder).record
    let captured = holder.table.captured
    guard due.contains(holder),
      let stored = try captured.stored(at: holder.key, on: connection)
    else { return false }
    guard try !isGone(holder),
      let wanted = try? holder.table.values(of: record, at: holder.key, kept: stored)
    else {
      try hide(holder)
      return true
    }
    let moved = stored.indices.map {
      key.columns.contains($0) && wanted[$0] != stored[$0] ? stored[$0].standIn : stored[$0]
    }
    guard moved != stored else { return false }
    try keepLargeValues(of: stored, in: holder) { !moved.contains($0) }
    try connection.allowingStandIns { try captured.write(moved, over: stored, on: connection) }
    return try key.holder(of: values, on: connection) == nil
  }
}
