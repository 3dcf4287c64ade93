import LiveRows
import LiveRowsSQLite
import LiveRowsSync

/// One download and one upload, with a backend whose identity has just been checked.
struct Round: Sendable {
  /// The replica has been paused, resumed or started over since the round began, so nothing that it brings may be stored.
  struct Superseded: Error {}

  private struct Page: Sendable {
    let changes: ChangePage
    let reading: Reading
    /// How many changes were asked for.
    let limit: Int
  }

  let replica: Replica
  var report: ReplicaReport = ReplicaReport()
  /// Where the last page ended. It is not stored if that page was the first, and empty.
  private(set) var cursor: String?
  /// Whether this round's download has reached its end, so that a record with no version is not in the backend.
  private(set) var isCurrent: Bool = false
  /// Whether the backend is known to have lost nothing, so that new witnesses may replace the old.
  private(set) var isTrusted: Bool = false
  /// Whether it has moved pieces of large values, so that there may be more of them, or records that waited for them.
  private(set) var isUnfinished: Bool = false
  /// How many records the backend is given at once.
  let saveLimit: Locked<Int>
  let patience: Locked<Patience> = Locked(Patience())
  /// Whether it also tries the records that earlier rounds have set aside.
  let retriesFailures: Bool
  let start: ReplicaState

  init(_ replica: Replica, from start: ReplicaState, retriesFailures: Bool = false) {
    self.retriesFailures = retriesFailures
    self.replica = replica
    self.start = start
    saveLimit = Locked(replica.batchSize)
  }

  /// Downloads, and then uploads even if that has failed.
  mutating func perform(_ progress: (ReplicaReport) -> Void) async throws {
    var failure: (any Error)?
    do {
      try await checkForRestoration()
      isTrusted = true
      var unread: [[RecordName]] = []
      if retriesFailures { unread = try await unreadBatches() }
      try await download(progress)
      isCurrent = true
      for names in unread { try await receive(names) }
    } catch {
      if Self.stopsUploadToo(error) { throw error }
      failure = error
    }
    try await upload(progress)
    isUnfinished = try await transferPieces()
    if let failure { throw failure }
    if isUnfinished { progress(report) }
  }

  private static func stopsUploadToo(_ error: any Error) -> Bool {
    if let error = error as? SyncError, error.isAboutCredentials { return true }
    return Task.isCancelled || error is Superseded || error is LiveRowsError
  }

  /// Applies each page while the next is on its way.
  private mutating func download(_ progress: (ReplicaReport) -> Void) async throws {
    var next: Page? = try await page(after: start.cursor, limit: replica.batchSize)
    cursor = next?.changes.cursor
    guard
      next?.changes.changes.isEmpty == false || next?.changes.remaining != 0 || !start.hasDownloaded
    else { return }
    while let page = next {
      let round = self
      let isLast = page.changes.remaining <= 0
      async let following = isLast ? nil : round.page(after: page.changes.cursor, limit: page.limit)
      try await take(page.reading, from: .listed) { work in
        for change in page.changes.changes where change.id.hasPrefix(Piece.idPrefix) {
          try work.pieces.noteChange(change)
        }
        work.state.cursor = page.changes.cursor
        guard isLast else { return }
        try work.showCircles()
        if !work.state.hasDownloaded { try RecordTraces.forgetAll(on: work.connection) }
        work.state.hasDownloaded = true
      }
      report.received = report.received + page.reading.records.count
      report.remaining = max(page.changes.remaining, 0)
      cursor = page.changes.cursor
      progress(report)
      next = try await following
    }
  }

  @discardableResult
  func write<Output: Sendable>(_ body: @escaping @Sendable (Reconciler) throws -> Output)
    async throws -> Output
  {
    // A backend may follow whoever is signed in.
    let name = replica.backend.accountName
    return try await replica.write { [generation = start.generation] work in
      guard work.state.generation == generation, !work.state.rejects(account: name) else {
        throw Superseded()
      }
      work.mayPutOff = true
      return try body(work)
    }
  }

  /// The next changes, and the records among them that this device does not have yet.
  private func page(after cursor: String?, limit: Int) async throws -> Page {
    do {
      let changes = try await replica.backend.changes(after: cursor, limit: limit)
      guard changes.remaining <= 0 || changes.cursor != cursor else {
        throw SyncError(.loop, "The backend has more changes, but its cursor does not move.")
      }
      guard !changes.changes.isEmpty else {
        return Page(changes: changes, reading: Reading(), limit: limit)
      }
      // A change of the reserved record is left for the next check, unless all is being read anyway.
      let named = changes.changes.filter { start.cursor == nil || $0.id != RecordID.reserved }
      let wanted = try await replica.store.read { db in
        let connection = try db.activeConnection()
        return try named.filter {
          try $0.id.utf8.starts(with: RecordID.prefix.utf8) && !$0.id.hasPrefix(Piece.idPrefix)
            && connection.value(
              "SELECT 1 FROM liverows_record WHERE id = \($0.id) AND version = \($0.version)")
              == .null
        }
      }
      return Page(changes: changes, reading: try await read(wanted), limit: limit)
    } catch let error as SyncError where error.callsForFewer && limit > 1 {
      return try await page(after: cursor, limit: limit / 2)
    }
  }
}
