import LiveRows
import LiveRowsSQLite
import LiveRowsSync

extension Round {
  private struct Batch: Sendable {
    var records: [RecordToSave] = []
    /// The number in its queue of the batch's last record, after which the next batch starts.
    var end: Int64 = 0
    /// Whether another may follow even if this one is empty.
    var hasMore: Bool = false
  }

  /// Which records are sent.
  private enum Queue: Sendable {
    /// Those that are unsent, and then the captured changes up to a place in their queue.
    case unsent(lastEdit: Int64)
    /// Those that were set aside, up to a number in `liverows_failed`.
    case failed(last: Int64)

    /// A query for the number and the id of the next records.
    func query(after number: Int64, limit: Int) -> SQL {
      if case .failed(let last) = self {
        return FailedRecords.unsaved(after: number, through: last, limit: limit)
      }
      return """
        SELECT number, id FROM liverows_record WHERE is_unsent = 1 AND refusal IS NULL AND number > \(number)
          AND NOT EXISTS (SELECT 1 FROM liverows_piece INDEXED BY liverows_piece_owner
            WHERE owner = liverows_record.id AND \(Pieces.unsent))
        ORDER BY number LIMIT \(limit)
        """
    }
  }

  private static let batchBytes: Int = 4 << 20
  /// How often a record is merged and saved again while other devices keep changing it.
  private static let mostConflicts: Int = 8

  /// Sends the unsent records. Those that have failed before go last, so that they hold up no other.
  mutating func upload(_ progress: (ReplicaReport) -> Void) async throws {
    let round = self
    let (first, unsent, lastFailure) = try await beginUpload()
    try await send(first, from: unsent, progress)
    if let outage = patience.value.outage { throw outage }
    guard retriesFailures, lastFailure > 0 else { return }
    let queue = Queue.failed(last: lastFailure)
    let retried = try await write { try round.nextBatch(after: 0, from: queue, in: $0) }
    // These are refused, not pending, for as long as they fail.
    let postponed = report.postponed
    try await send(retried, from: queue, progress)
    report.postponed = postponed
  }

  /// Sends a queue in batches. While one batch is on its way, it stores the answer to the one
  /// before and prepares the next.
  private mutating func send(_ first: Batch, from queue: Queue, _ progress: (ReplicaReport) -> Void)
    async throws
  {
    var batch = first
    var answered: (records: [RecordToSave], answers: [SaveAnswer])?
    while true {
      let round = self
      let current = batch
      async let answer = round.answers(to: current.records)
      if let answered, !answered.records.isEmpty {
        var rest = try await note(answered.answers, of: answered.records)
        for _ in 1..<Self.mostConflicts where !rest.isEmpty {
          let again = try await answers(to: rest)
          rest = try await note(again, of: rest)
        }
        report.postponed += rest.count
        progress(report)
      }
      guard !current.records.isEmpty || current.hasMore else { return }
      batch = Batch()
      if patience.value.outage == nil {
        batch = try await write { try round.nextBatch(after: current.end, from: queue, in: $0) }
      }
      answered = (current.records, try await answer)
    }
  }

  /// Purges what is due.
  ///
  /// - Returns: The first batch, its queue, and the number of the last record that is set aside.
  private func beginUpload() async throws -> (Batch, Queue, Int64) {
    let limit = replica.batchSize
    // Until a download has shown otherwise, a copy of this file may have used the author's next numbers.
    let isAuthorInDoubt =
      replica.isAuthorInDoubt.withLock { exchange(&$0, with: false) } && !isCurrent
    let age = replica.keepsDeletedValuesFor / .milliseconds(1)
    while true {
      let found = try await write { (work: Reconciler) throws -> (Batch, Queue, Int64)? in
        if isAuthorInDoubt { work.state.renewAuthor() }
        let time = Int64(max(Double(work.capture.now) - age, 0))
        if try work.purge(goneBefore: time, limit: limit) { return nil }
        let lastEdit = try work.connection.value("SELECT max(seq) FROM liverows_pending")
        let queue = Queue.unsent(lastEdit: lastEdit.integer ?? 0)
        let first = try nextBatch(after: 0, from: queue, in: work)
        try FailedRecords.dropEnded(on: work.connection)
        let lastFailure = try FailedRecords.last(on: work.connection)
        return (first, queue, lastFailure)
      }
      if let found { return found }
    }
  }

  private func nextBatch(after number: Int64, from queue: Queue, in work: Reconciler) throws
    -> Batch
  {
    try work.projectDueRows()
    try work.records.flush()
    var batch = Batch(end: number)
    while batch.records.isEmpty {
      let rows = try work.connection.rows(queue.query(after: batch.end, limit: replica.batchSize))
      guard !rows.isEmpty else { break }
      let ready = try rows.filter { try work.isReadyToSave($0[1].text ?? "", isCurrent: isCurrent) }
      batch.records = try work.prepareToSave(ready.map { $0[1].text ?? "" }, limit: Self.batchBytes)
      let last =
        batch.records.count < ready.count ? ready[batch.records.count - 1] : rows[rows.count - 1]
      batch.end = last[0].integer ?? .max
    }
    guard case .unsent(let lastEdit) = queue, batch.records.isEmpty else { return batch }
    // A long backlog is folded here, while the batch before is on its way, and each record is then encoded once.
    let folded = try work.foldPending(limit: replica.batchSize, through: lastEdit)
    try work.projectDueRows()
    batch.records = try work.prepareToSave(
      folded.filter { try work.isReadyToSave($0, isCurrent: isCurrent) })
    batch.hasMore = !folded.isEmpty
    for record in batch.records {
      let number = try work.connection.value(
        "SELECT number FROM liverows_record WHERE id = \(record.id)")
      batch.end = max(batch.end, number.integer ?? 0)
    }
    return batch
  }

  /// Stores what has become of some records, and merges those that the backend has another version of.
  ///
  /// - Returns: The merged ones that are still to be saved.
  mutating func note(_ answers: [SaveAnswer], of records: [RecordToSave]) async throws
    -> [RecordToSave]
  {
    let replacesWitnesses = isTrusted
    try await write { work in
      var saved: [RemoteRecord] = []
      for (record, answer) in zip(records, answers) {
        try work.note(answer, of: record)
        guard case .saved(let version) = answer.outcome else { continue }
        saved.append(RemoteRecord(id: record.id, version: version, payloads: [record.payload]))
      }
      try Witness.keep(saved, from: .saved, replacing: replacesWitnesses, on: work.connection)
    }
    var conflicts: [RecordName] = []
    for (record, answer) in zip(records, answers) {
      switch answer {
      case .given(.saved): report.sent += 1
      case .given(.refused), .failed: report.refused += 1
      case .given(.tryLater): report.postponed += 1
      case .given(.conflict): conflicts.append(RecordName(id: record.id))
      }
    }
    guard !conflicts.isEmpty else { return [] }
    try await receive(conflicts)
    let ids = conflicts.map { $0.id }
    return try await write { (work: Reconciler) throws -> [RecordToSave] in
      try work.prepareToSave(
        ids.filter {
          try work.records.load($0).refusal == nil && work.isReadyToSave($0, isCurrent: true)
        })
    }
  }

  /// Halves a batch that fails, is too large or is too slow, until the record at fault is alone.
  func answers(to records: [RecordToSave]) async throws -> [SaveAnswer] {
    guard !records.isEmpty, patience.value.outage == nil else {
      return records.map { _ in SaveAnswer.given(.tryLater) }
    }
    do {
      return try await save(records)
    } catch let error as SyncError where error.callsForFewer || error.mayBeCausedByOneRecord {
      if records.count > 1 {
        let half = records.count / 2
        if error.code == .timedOut { saveLimit.withLock { $0 = records.count - half } }
        let first = try await answers(to: Array(records[..<half]))
        let second = try await answers(to: Array(records[half...]))
        return first + second
      }
      if error.code == .tooLarge {
        return [.given(.refused(reason: "The row is too large for the backend."))]
      }
      patience.withLock { $0.noteFailure(error) }
      return [.failed(reason: error.message)]
    }
  }

  private func save(_ records: [RecordToSave]) async throws -> [SaveAnswer] {
    guard records.count <= saveLimit.value,
      records.allSatisfy({ $0.payload.utf8.count <= Record.maximumSize })
    else { throw SyncError(.tooLarge, "") }
    // The batch was made while the one before was on its way.
    try await ErasureFence.checkCurrent()
    let all: [SaveAnswer]
    if let couch = replica.backend as? CouchDB {
      all = try await couch.answers(to: records)
    } else {
      all = try await replica.backend.save(records).map { SaveAnswer.given($0) }
    }
    guard all.count == records.count else {
      throw SyncError(
        .malformed, "The backend gave \(all.count) outcomes for \(records.count) records.")
    }
    patience.withLock { $0.noteSuccess() }
    return all
  }
}
