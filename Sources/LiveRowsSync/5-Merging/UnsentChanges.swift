import LiveRowsSQLite

/// Keeps a merge from undoing what the outboxes have yet to send.
final class UnsentChanges {
  enum Shielding {
    case write([SQLValue])
    /// The record must wait for the change that has this place in the queue.
    case hold(Int64)
  }

  enum Verdict {
    case delete, ignore
    case hold(Int64)
  }

  let outboxes: Outboxes
  private let precedence: Precedence
  /// The captures that have anything unsent.
  private var guardedIDs: Set<Int64> = []
  /// The unanswered inserts of which the server's copy must not show: the user has deleted the row since, or the row
  /// is to keep its key and a try is under way. Of rows that keep their keys, none counts that waits for a retry.
  private var unanswered: [SendAttempt] = []
  /// The keys of the rows whose deletion is unsent, by their table and a column, and then by the server's value there.
  private var deleted: [[String]: [SQLValue: [SQLValue]]] = [:]

  /// Nil if there is nothing to guard.
  init?(_ outboxes: Outboxes, precedence: Precedence) throws {
    self.outboxes = outboxes
    self.precedence = precedence
    let connection = outboxes.connection
    for table in outboxes.tables {
      let attempts = try SendAttempt.all(of: table, on: connection)
      if try !attempts.isEmpty || table.hasPendingRows(on: connection) {
        guardedIDs.insert(table.id)
      }
      guard !attempts.isEmpty else { continue }
      let keepsKeys: Bool = outboxes.declaration(of: table.name)?.serverIDColumn != nil
      let underWay: [SQLValue] = try SendAttempt.all(
        of: table, where: "holder NOT NULL", on: connection
      ).map { $0.key }
      unanswered += try attempts.filter { (attempt: SendAttempt) throws -> Bool in
        guard attempt.old == nil else { return false }
        if keepsKeys, underWay.contains(attempt.key) { return true }
        // No answer may ever come, and the record may be someone else's.
        if keepsKeys, attempt.isInDoubt || attempt.isSetAside { return false }
        return try table.row(at: attempt.key, on: connection).wanted == nil
      }
    }
    if guardedIDs.isEmpty { return nil }
  }

  private var connection: Connection { outboxes.connection }

  func concerns(_ table: String) -> Bool { guarded(table) != nil }

  /// Moves an unsent row aside, if it has a number that the server has given to another.
  func makeRoom(for key: SQLValue, in name: String) throws {
    if concerns(name) { try outboxes.makeRoom(for: key, in: name) }
  }

  /// A row without its unsent edits, or nil if it has none.
  func serverValues(at key: SQLValue, in declared: TableSchema) throws -> [SQLValue]? {
    guard let table = guarded(declared.name), case let row = try row(at: key, in: table),
      let change = row.change,
      var values = try row.base ?? SendAttempt.find(at: key, of: table, on: connection)?.new
    else { return nil }
    let own = try table.stored(at: key, on: connection) ?? change.values
    for column in own.indices
    where table.columns[column].isLocal || table.statements.keyIndices.contains(column) {
      values[column] = own[column]
    }
    return try WholeValues(at: key, of: table, on: connection).row(mending: values).map {
      table.values(of: $0, as: declared)
    }
  }

  /// The rows that the user has deleted, and of which the server still has `value` in `column`.
  func keysOfDeletedRows(in declared: TableSchema, where column: String, is value: SQLValue) throws
    -> [SQLValue]
  {
    guard let table = guarded(declared.name), let index = table.index(of: column) else { return [] }
    if let known = deleted[[table.name, column]] { return known[value] ?? [] }
    let spelling = UUIDColumns(of: declared)
    var found: [SQLValue: [SQLValue]] = [:]
    for entry in try connection.rows(
      "SELECT key FROM liverows_pending WHERE capture = \(table.id) AND NOT is_there")
    {
      guard let base = try table.row(at: entry[0], on: connection).base else { continue }
      found[spelling.respell(base[index], in: column), default: []].append(entry[0])
    }
    deleted[[table.name, column]] = found
    return found[value] ?? []
  }

  /// Has ``keysOfDeletedRows(in:where:is:)`` read the file again.
  func forgetDeletedRows() { deleted = [:] }

  /// Takes a record for the row's new base, and gives its values with each pending property as the app has set it.
  func shielding(_ values: [SQLValue], at key: SQLValue, in declared: TableSchema) throws
    -> Shielding
  {
    guard let table = guarded(declared.name) else {
      return try unlessParentIsDeleted(values, in: declared)
    }
    let row = try row(at: key, in: table)
    let attempt = try SendAttempt.find(at: key, of: table, on: connection)
    let known = row.base ?? table.columns.map(\.fallback)
    guard let place = row.change?.sequence ?? attempt?.sequence else {
      // Showing it would, for a while, double the user's row, or bring back the one that they have deleted.
      let twin = try unanswered.first { (insert: SendAttempt) throws -> Bool in
        guard row.base == nil, insert.table.id == table.id,
          insert.resembles(table.row(known, with: values.map(\.abbreviated), of: declared))
        else { return false }
        // This transaction may have had its answer.
        return try SendAttempt.find(at: insert.key, of: table, on: connection) != nil
      }
      return try twin.map { .hold($0.sequence) } ?? unlessParentIsDeleted(values, in: declared)
    }
    guard var own = row.seen, let wanted = row.wanted else { return .hold(place) }
    let whole = WholeValues(at: key, of: table, on: connection)
    let former = row.base ?? attempt?.new ?? known
    let lost = try whole.lostColumns(of: former)
    var theirs = try outboxes.row(known, in: table, with: values, of: declared)
    // The record may have copied the user's edit, which `serverValues` gives in place of a lost value.
    for column in lost where theirs[column] == wanted[column] { theirs[column] = former[column] }
    var base = row.base ?? theirs
    var pending = Set(table.differences(base, wanted))
    if let attempt { pending.formUnion(try hear(theirs, over: row.base, during: attempt)) }
    for column in own.indices where !table.columns[column].isLocal {
      let isStillCleared = row.change?.effects[column] == theirs[column]
      if pending.contains(column) || isStillCleared {
        base[column] = theirs[column]
      } else {
        own[column] = theirs[column]
      }
    }
    let shielded = table.values(of: try whole.row(own), as: declared)
    if case .hold(let blocker) = try unlessParentIsDeleted(shielded, in: declared) {
      return .hold(blocker)
    }
    if let effects = row.change?.effects,
      case let kept = effects.filter({ pending.contains($0.key) || $0.value == theirs[$0.key] }),
      kept != effects
    {
      for column in effects.keys where kept[column] == nil { base[column] = .null }
      try outboxes.capture.store(kept, at: key, of: table)
    }
    try outboxes.capture.rebase(row, to: base, of: table)
    var result = values
    for column in result.indices where !declared.columns[column].isLocal {
      result[column] = shielded[column]
    }
    return .write(result)
  }

  /// The change that keeps a unique value of `values` taken, if an unsent one does.
  func blocker(ofUniqueValuesIn values: [SQLValue], at key: SQLValue, in rows: MergedTable) throws
    -> Int64?
  {
    for unique in rows.schema.uniqueKeys {
      guard let holder = try unique.holder(of: values, on: connection).map(rows.rowKey.value),
        holder != key
      else { continue }
      if let blocker = try rows.waiting.entry(at: holder)?.blocker, blocker != 0 { return blocker }
      guard let table = guarded(rows.name), case let row = try row(at: holder, in: table),
        let change = row.change
      else { continue }
      let columns = unique.columns.compactMap { table.index(of: rows.columns[$0]) }
      if columns.contains(where: { row.base?[$0] != change.values[$0] }) { return change.sequence }
    }
    return nil
  }

  /// What to do with a row that the server has deleted.
  func verdict(onDeleting key: SQLValue, from declared: TableSchema) throws -> Verdict {
    if let table = guarded(declared.name), case let row = try row(at: key, in: table) {
      let attempt = try SendAttempt.find(at: key, of: table, on: connection)
      // The server cannot mean a row that it has never been sent.
      if row.isNew, attempt == nil || declared.hasServerMadeKey { return .ignore }
      // An edit of a row that only a cascade has taken counts again if its parent comes back.
      if row.isTaken, let change = row.change, !table.agree(row.base, row.wanted) {
        return .hold(change.sequence)
      }
      if row.change?.isThere == false {
        try attempt?.remove(with: outboxes.capture)
        try outboxes.forget(key, of: table)
      }
    }
    var due = [(table: declared, key: key, isDeleted: true)]
    var seen = Set<[SQLValue]>()
    while let (source, key, isDeleted) = due.popLast() {
      if let table = guarded(source.name) {
        if let change = try row(at: key, in: table).change, !change.isQuiet {
          return .hold(change.sequence)
        }
        if let attempt = try SendAttempt.find(at: key, of: table, on: connection) {
          return .hold(attempt.sequence)
        }
      }
      guard isDeleted, seen.insert([.text(source.name), key]).inserted else { continue }
      for (table, reference) in outboxes.referrers(of: source.name) {
        due += try outboxes.keys(in: table, where: reference.column, is: key).map {
          (table, $0, reference.cascades)
        }
      }
    }
    return .delete
  }

  /// Calls `body` with the key of each row that has an unsent change.
  func forEachKey(_ body: (_ table: String, SQLValue) throws -> Void) throws {
    for table in outboxes.tables {
      guard let name = outboxes.declaration(of: table.name)?.name else { continue }
      for attempt in try SendAttempt.all(of: table, on: connection) { try body(name, attempt.key) }
      _ = try connection.scan(
        "SELECT key FROM liverows_pending WHERE capture = \(table.id) AND effects IS NOT 0"
      ) {
        try body(name, $0[0])
        return true
      }
    }
  }

  /// Notes what a record says of a change whose answer is still out.
  ///
  /// - Returns: The columns in which the record may be older than that change.
  private func hear(_ theirs: [SQLValue], over base: [SQLValue]?, during attempt: SendAttempt)
    throws -> [Int]
  {
    guard let sent = attempt.new else { return [] }
    var attempt = attempt
    let unsure = attempt.isEchoed ? [] : attempt.changed
    // A record is older than the change if it was asked for earlier, or still has a value which the change replaces.
    if precedence.asOf > attempt.tried || attempt.isEchoed,
      !unsure.contains(where: { theirs[$0] == attempt.old?[$0] })
    {
      attempt.heard.formUnion(attempt.table.differences(base ?? sent, theirs))
    }
    attempt.isEchoed = unsure.allSatisfy { theirs[$0] == sent[$0] }
    // If the answer is the replay of an earlier one, it will overwrite this record with older values.
    if !attempt.isEchoed, attempt.isSetAside || attempt.isInDoubt {
      precedence.mayBeOverwritten = true
    } else if !attempt.isEchoed {
      precedence.hasYielded = true
    }
    try attempt.store(on: connection)
    return unsure
  }

  /// Holds a record whose parent the app has deleted with a cascade that the server may not have applied yet.
  private func unlessParentIsDeleted(_ values: [SQLValue], in declared: TableSchema) throws
    -> Shielding
  {
    for reference in declared.references where reference.cascades {
      guard let parent = guarded(reference.table),
        let column = declared.columns.firstIndex(where: { $0.name == reference.column }),
        let change = try parent.row(at: values[column], on: connection).change, !change.isThere
      else { continue }
      return .hold(change.sequence)
    }
    return .write(values)
  }

  private func guarded(_ name: String) -> CapturedTable? {
    outboxes.table(named: name).flatMap { guardedIDs.contains($0.id) ? $0 : nil }
  }

  private func row(at key: SQLValue, in table: CapturedTable) throws -> CapturedRow {
    // An earlier record of this transaction may have written the row.
    try outboxes.capture.compare(key, of: table)
    return try table.row(at: key, on: connection)
  }
}
