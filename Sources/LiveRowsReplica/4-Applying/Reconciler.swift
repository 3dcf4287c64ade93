import LiveRows
import LiveRowsSQLite
import LiveRowsSync

/// One transaction of a replica. It takes local changes and the backend's records into the stored records, and
/// then makes the rows of the changed ones what those say. Nothing that it writes is a local change.
final class Reconciler {
  /// Writing a row has failed in a way that may have spoilt the transaction, as when a trigger rolls it back.
  struct Unwritable: Error {
    let id: String
    let reason: String
  }

  let db: StoreWriteTransaction
  let schema: ReplicatedSchema
  let capture: Capture
  let connection: Connection
  let records: RecordStore
  var state: ReplicaState
  var due: DueRows = DueRows()
  /// Rows of a circle that are taken to be there, since they are about to be.
  var assumed: Set<String> = []
  /// How often each row has evicted another over a unique value, by record id.
  var evictions: [String: Int] = [:]
  /// The rows that have failed earlier attempts at this transaction, with the reasons. They stay as they are.
  var unwritable: [String: String] = [:]
  var hasWaiters: Bool
  var hasValueProblems: Bool
  var hasColumnsAhead: Bool
  var ancestry: Ancestry = Ancestry()
  /// The rows that must give way in a circle, though their own records have not changed.
  var yielding: Set<String> = []
  /// The rows that have been worked out, and are not shown.
  var absent: Set<String> = []
  /// The rows that have stopped being parked, only to wait for a large value.
  var unparked: Set<String> = []
  /// By table and level, whether other devices cannot repeat the steps that have run since.
  var unrepeatableSteps: [String: Bool] = [:]
  /// Whether every pending effect of a delete rule has been taken in.
  var hasFoldedDeleteRules: Bool = false
  /// The references that are known to lead round no circle in their tables.
  var straightReferences: Set<String> = []
  /// What folding some rows has left to do to others.
  var sequels: ArraySlice<(Reconciler) throws -> Void> = []
  var isRunningSequels: Bool = false
  let steps: StepReplay
  /// While a change is folded whose row has missed some steps, how many it has been through.
  var foldedLevel: Int?
  /// By name, the imported tables that have rows which are in no record yet.
  let imports: [String: ImportedTable]
  var pieces: Pieces
  /// How many bytes of large values the rows that have changed in this transaction have.
  var weight: Int = 0
  /// The size of the records that changes were folded into.
  var foldedBytes: Int = 0
  var largeBytesWritten: Int = 0
  /// Whether a sync is under way, which comes back for the rows that this transaction leaves.
  var mayPutOff: Bool = false
  var checks: [String: (([SQLValue]) throws -> Void)?] = [:]
  private let stored: ReplicaState
  let pending: [ReplicatedTable]

  init(_ schema: ReplicatedSchema, in db: StoreWriteTransaction) throws {
    let connection = try db.activeConnection()
    self.db = db
    self.schema = schema
    capture = try db.capture()
    self.connection = connection
    try capture.adoptWrites(for: .replica)
    records = RecordStore(on: connection)
    stored = try ReplicaState.read(on: connection)
    state = stored
    pending = try schema.tables.filter { try $0.captured.hasPendingRows(on: connection) }
    hasWaiters = try connection.value("SELECT 1 FROM liverows_awaiting") != .null
    hasValueProblems = try ValueProblems.exist(on: connection)
    hasColumnsAhead = try connection.value("SELECT 1 FROM liverows_ahead") != .null
    steps = try StepReplay(in: db)
    imports = try schema.tables.reduce(into: [:]) { imports, table in
      guard try ImportedTable.hasDigests(of: table.name, on: connection) else { return }
      imports[table.name] = try ImportedTable(table.captured.schema, on: connection)
    }
    pieces = try Pieces(on: connection, now: capture.now)
    try connection.run("PRAGMA defer_foreign_keys = ON")
    if case let signature = "\(schema.signature); \(steps.count)", state.signature != signature {
      state.signature = signature
      state.rescanned = 0
    }
  }

  func finish() throws {
    try projectDueRows()
    try records.flush()
    if state != stored { try state.write(on: connection) }
    if records.hasWritten || pieces.hasWritten || state != stored {
      capture.pendingDidChange = true
    }
  }

  /// Does a part of what needs no backend, and returns whether there may be more.
  ///
  /// - Parameter leavesBacklog: Whether more captured changes than `limit` are left for the upload to fold.
  func catchUp(limit: Int, leavesBacklog: Bool = false) throws -> Bool {
    if let last = state.rescanned {
      let rows = try connection.rows(
        "SELECT number, id FROM liverows_record WHERE number > \(last) ORDER BY number LIMIT \(limit)"
      )
      state.rescanned = try reconsider(rows, limit: limit)
      if state.rescanned != nil { return true }
    }
    mayPutOff = true
    if try resumeRowsPutOff() { return true }
    if try leavesBacklog && imports.isEmpty && hasPending(moreThan: limit) { return false }
    if try foldPending(limit: limit).count == limit || hasFoldedEnough { return true }
    if try noteDeletionsSinceImport(limit: limit) { return true }
    if state.hasDownloaded { try showCircles() }
    return false
  }

  /// Folds some captured changes, up to a place in their queue, and gives the ids of their records.
  func foldPending(limit: Int, through last: Int64 = .max) throws -> [String] {
    var ids: [String] = []
    for table in pending where ids.count < limit {
      let keys = try connection.rows(
        "SELECT key FROM liverows_pending WHERE capture = \(table.captured.id) AND +seq <= \(last) LIMIT \(limit - ids.count)"
      )
      for row in keys.map({ table.row(at: $0[0]) }) {
        if isHeavy || (hasFoldedEnough && !ids.isEmpty) { return ids }
        try fold(row)
        ids.append(row.id)
      }
    }
    return ids
  }

  private func hasPending(moreThan limit: Int) throws -> Bool {
    try pending.contains {
      try connection.value(
        "SELECT 1 FROM liverows_pending WHERE capture = \($0.captured.id) LIMIT 1 OFFSET \(limit)")
        != .null
    }
  }

  /// Whether the transaction has taken on as many large values as it can without holding up the app's writes.
  var isHeavy: Bool { weight >= Piece.batchBytes }

  private var hasFoldedEnough: Bool { isHeavy || foldedBytes >= Piece.batchBytes }

  /// - Parameter rows: The number and the id of each record.
  /// - Returns: The number of the last that it has taken on, if there may be more.
  private func reconsider(_ rows: [[SQLValue]], limit: Int) throws -> Int64? {
    for row in rows {
      try reconsider(row[1].text ?? "")
      if isHeavy { return row[0].integer }
    }
    return rows.count < limit ? nil : rows.last?[0].integer
  }

  /// Has some of the rows that are invalid or outdated worked out again.
  ///
  /// - Returns: The number of the last, if there may be more.
  func retryInvalid(after number: Int64, limit: Int) throws -> Int64? {
    let rows = try connection.rows(
      """
      SELECT number, id FROM liverows_record WHERE parked = 'invalid' AND number > \(number)
      UNION SELECT number, id FROM liverows_contested CROSS JOIN liverows_record USING (id)
        WHERE kind = 'outdated' AND number > \(number)
      ORDER BY number LIMIT \(limit)
      """
    )
    return try reconsider(rows, limit: limit)
  }

  /// Has a record's row worked out again, if this device has its table.
  func reconsider(_ id: String) throws {
    guard let row = schema.row(named: id) else { return }
    try fold(row)
    try noteChange(of: row)
  }

  /// A row's record, with any local change taken in. That must come before anything else is done to either.
  func record(of row: RowName) throws -> StoredRecord {
    try fold(row)
    return try records.load(row.id)
  }

  /// Takes in a record of the backend's.
  func merge(_ remote: RemoteRecord) throws {
    let table = schema.table(ofRecord: remote.id)
    let row = table?.row(named: remote.id)
    if let row { try fold(row) }
    let forks = table != nil && row == nil ? [] : remote.payloads.compactMap(Record.init(payload:))
    try adoptNames(in: forks, of: remote.id, table)
    let isChanged = try records.update(remote.id) { own in
      let before = own.record
      weight += before.largeValues().reduce(0) { $0 + $1.size }
      for fork in forks {
        // A restored or copied file finds edits under its own name that it never made.
        let author = state.author
        if fork.registers.contains(where: { $1.latest(of: author) > before[$0].latest(of: author) })
        {
          state.renewAuthor()
        }
        if exchange(&own.isOfFormatOne, with: false) {
          own.record.redraftUnsentEdits(beside: fork, isKnown: own.version == remote.version)
        }
        own.record.merge(fork)
      }
      own.version = remote.version
      own.isOfFormatOne = false
      if forks.isEmpty, !remote.payloads.isEmpty {
        // Keep the backend's unreadable record until the app asks to replace it, since someone may
        // need it.
        if !own.isUnsent { own.refusal = "The backend's record is malformed, or too large." }
        return false
      }
      // Forks are worth a save only if they brought something. A backend may never let them be pruned.
      let first = forks.first ?? Record()
      let isAhead =
        (own.isUnsent ? own.record != first : !own.record.isSameButForLevels(as: first))
        || (forks.count > 1 && own.record != before)
      if !(isAhead && own.isUnsent) { own.refusal = nil }
      own.isUnsent = isAhead
      return own.record != before
    }
    let stored = Set(forks.flatMap { $0.largeValues { !$1.isBuried } })
    for value in try stored.isEmpty
      ? [] : stored.intersection(records.load(remote.id).record.largeValues())
    {
      try pieces.name(value, of: remote.id, isStored: true)
    }
    if isChanged, let row { try noteChange(of: row) }
    if isChanged, row == nil {
      try pieces.track(
        records.load(remote.id).record.largeValues(), of: remote.id, inTable: [], needed: [])
    }
  }

  /// Drops the values of some rows that have been gone since before `time`, and returns whether there may be more.
  func purge(goneBefore time: Int64, limit: Int) throws -> Bool {
    let ids = try connection.rows(
      "SELECT id FROM liverows_record WHERE gone_at < \(time) LIMIT \(limit)")
    guard !ids.isEmpty else { return false }
    // Taking a problem brings back the ancestors that its row needs.
    let needed = try connection.rows(
      """
      WITH RECURSIVE needed (id) AS (
        SELECT id FROM liverows_contested UNION SELECT id FROM liverows_record WHERE parked NOT NULL
        UNION SELECT target FROM needed JOIN liverows_awaiting ON waiter = id)
      SELECT id FROM needed
      """)
    let spared = Set(needed.compactMap(\.first?.text))
    for id in ids.compactMap(\.first?.text) {
      if !spared.contains(id) { try purge(id) }
      try records.update(id) { $0.goneAt = spared.contains(id) ? capture.now : nil }
    }
    return ids.count == limit
  }

  /// Drops the values of a row if it is gone.
  func purge(_ id: String) throws {
    guard let row = schema.row(named: id), try isGone(row) else { return }
    try records.update(id) { own in
      let before = own.record
      own.record.purge(level: steps.count)
      if own.record != before { own.markEdited() }
    }
    try noteChange(of: row)
  }

  /// Changes a row's record as this device's own change.
  func edit(_ row: RowName, _ change: (inout Record) throws -> Void) throws {
    try fold(row)
    try records.update(row.id) { own in
      try change(&own.record)
      own.markEdited()
    }
    try noteChange(of: row)
  }

  func noteChange(of row: RowName) throws {
    ancestry = Ancestry()
    let record = try records.load(row.id).record
    weight += record.largeValues().reduce(0) { $0 + $1.size }
    due.add(row, last: record.isDeleted)
    try wakeWaiters(of: row)
  }

  /// An edit of this device's, made now unless `stamp` says otherwise.
  func draft(_ value: TaggedValue, at stamp: Int64? = nil, isSeed: Bool = false) -> Edit {
    Edit(
      value: value, stamp: stamp ?? capture.now, level: foldedLevel ?? steps.count, isSeed: isSeed)
  }
}
