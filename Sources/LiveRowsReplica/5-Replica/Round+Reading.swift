import LiveRows
import LiveRowsSQLite
import LiveRowsSync

/// Reads records by name, so that one which the backend fails to give stops no other.
extension Round {
  struct Reading: Sendable {
    var records: [RemoteRecord] = []
    /// Why the others could not be read, by id.
    var failures: [String: String] = [:]

    func joined(with other: Reading) -> Reading {
      Reading(
        records: records + other.records,
        failures: failures.merging(other.failures) { first, _ in first })
    }
  }

  /// Reads records. One that is too large even alone comes as unreadable.
  func records(_ names: [RecordName]) async throws -> [RemoteRecord] {
    do {
      return names.isEmpty ? [] : try await replica.backend.records(names)
    } catch let error as SyncError where error.code == .tooLarge && names.count == 1 {
      return [RemoteRecord(id: names[0].id, version: names[0].version, payloads: [""])]
    }
  }

  /// Reads records, and finds any that fail the request.
  ///
  /// - Throws: An error that calls for fewer records, or one that none of them has caused.
  func read(_ names: [RecordName]) async throws -> Reading {
    do {
      return Reading(records: try await records(names))
    } catch let error as SyncError where error.mayBeCausedByOneRecord {
      if error.callsForFewer, names.count > 1 { throw error }
      // A backend that fails this too fails everything, and no record is to blame.
      _ = try await records([RecordName(id: RecordID.reserved)])
      guard names.count > 1 else { return Reading(failures: [names[0].id: error.message]) }
      let first = try await read(Array(names[..<(names.count / 2)]))
      let second = try await read(Array(names[(names.count / 2)...]))
      return first.joined(with: second)
    }
  }

  /// Reads and merges records, in as many parts as the backend needs.
  mutating func receive(_ names: [RecordName]) async throws {
    guard !names.isEmpty else { return }
    do {
      let reading = try await read(names)
      report.received += reading.records.count
      try await take(reading, from: .named) { try $0.showCircles() }
    } catch let error as SyncError where error.callsForFewer && names.count > 1 {
      try await receive(Array(names[..<(names.count / 2)]))
      try await receive(Array(names[(names.count / 2)...]))
    }
  }

  /// Merges records in one transaction, or in several if their rows have large values.
  ///
  /// - Parameter finish: Runs in the last.
  func take(
    _ reading: Reading, from source: Witness.Source,
    finish: @escaping @Sendable (Reconciler) throws -> Void
  ) async throws {
    var rest: Reading? = reading
    while let next = rest {
      rest = try await write { work in
        let rest = try work.take(next, from: source, replacingWitnesses: isTrusted)
        if rest == nil { try finish(work) }
        return rest
      }
    }
  }

  /// The records that earlier rounds have failed to read, a batch at a time.
  func unreadBatches() async throws -> [[RecordName]] {
    let ids = try await replica.store.read { db in
      try FailedRecords.unread(on: db.activeConnection())
    }
    let size = replica.batchSize
    return stride(from: 0, to: ids.count, by: size).map { (first: Int) -> [RecordName] in
      ids[first..<min(first + size, ids.count)].map { RecordName(id: $0) }
    }
  }
}

extension Reconciler {
  /// Merges the records that were read, and sets the others aside.
  ///
  /// - Returns: What it has left for another transaction.
  fileprivate func take(
    _ reading: Round.Reading, from source: Witness.Source, replacingWitnesses: Bool
  ) throws -> Round.Reading? {
    let hasFailures = try connection.value("SELECT 1 FROM liverows_failed") != .null
    var merged: [RemoteRecord] = []
    var rest = reading.records[...]
    while !isHeavy, let record = rest.popFirst() {
      if hasFailures, let reason = try FailedRecords.reason(of: record.id, on: connection) {
        try records.update(record.id) { (own: inout StoredRecord) -> Void in
          if own.refusal == reason { own.refusal = nil }
        }
      }
      try merge(record)
      if try records.load(record.id).refusal == nil { merged.append(record) }
    }
    try Witness.keep(merged, from: source, replacing: replacingWitnesses, on: connection)
    for (id, reason) in reading.failures {
      try records.update(id) { (own: inout StoredRecord) -> Void in own.refusal = reason }
      try FailedRecords.add(id, reason: reason, isRead: true, on: connection)
    }
    return rest.isEmpty ? nil : Round.Reading(records: Array(rest))
  }
}
