import LiveRowsSQLite

/// What an upload reads from the stored records, and writes to them.
extension Reconciler {
  /// Whether sending a record needs to know that the backend lacks it. A seed must yield to the backend's,
  /// and a deleted row's values are dropped only if no other device can have seen the row.
  private func mustAwaitDownload(_ id: String) throws -> Bool {
    let own = try records.load(id)
    return own.version == nil && (!state.hasDownloaded || own.goneAt != nil)
  }

  /// Signs records, until their payloads have about `limit` bytes.
  func prepareToSave(_ ids: [String], limit: Int = .max) throws -> [RecordToSave] {
    var versions: [(id: String, version: String?)] = []
    var size = 0
    for id in ids where size < limit {
      // The values of a row that was deleted before it was ever sent stay on the device.
      if case let own = try records.load(id), own.version == nil, own.goneAt != nil {
        try purge(id)
      }
      let own = try records.update(id) { own in
        if own.version == nil, exchange(&own.isOfFormatOne, with: false) {
          own.record.redraftUnsentEdits(beside: Record(), isKnown: false)
        }
        own.record.sign(as: state.author, at: capture.now)
        return own
      }
      // Its seeds now count, which may settle a clash the other way.
      if own.parking != nil, let row = schema.row(named: id) { try noteChange(of: row) }
      size += own.record.size
      // With no version, a save has the backend's record read first, which tells what in this one is unsent.
      versions.append((id, own.version == "" || own.isOfFormatOne ? nil : own.version))
    }
    // The stored text is sent, since `note` compares with it, and another encoder may spell it otherwise.
    try records.flush()
    return try versions.map { id, version in
      let payload = try connection.value("SELECT payload FROM liverows_record WHERE id = \(id)")
      return RecordToSave(id: id, version: version, payload: payload.text ?? "")
    }
  }

  /// Whether a record is to be sent now.
  ///
  /// - Parameter isCurrent: Whether a download has just reached its end.
  func isReadyToSave(_ id: String, isCurrent: Bool) throws -> Bool {
    // The purge of a row that is gone would otherwise take in its latest change unchecked.
    if try records.load(id).goneAt != nil, let row = schema.row(named: id) {
      try fold(row)
      try projectDueRows()
    }
    guard try records.load(id).isUnsent, try isCurrent || !mustAwaitDownload(id) else {
      return false
    }
    guard try pieces.holdAnyBack(), let row = schema.row(named: id) else { return true }
    // Other devices would park a row that came before its parent.
    var rest = [row]
    var visited: Set<String> = [id]
    while let next = rest.popLast() {
      if try pieces.holdBack(next.id) { return false }
      for (_, parent) in parents(of: next, try records.load(next.id).record)
      where visited.insert(parent.id).inserted {
        if try records.load(parent.id).version == nil { rest.append(parent) }
      }
    }
    return true
  }

  /// Stores the backend's answer for one record. A record that has changed since it was sent stays
  /// unsent.
  func note(_ answer: SaveAnswer, of sent: RecordToSave) throws {
    let isSame: SQL =
      "id = \(sent.id) AND iif(is_of_format_1, NULL, nullif(version, '')) IS \(sent.version)"
    switch answer {
    case .given(.saved(let version)):
      try connection.run(
        "UPDATE liverows_record SET version = \(version), refusal = NULL, is_of_format_1 = 0, is_unsent = payload IS NOT \(sent.payload) WHERE \(isSame)"
      )
    case .given(.refused(let reason)), .failed(let reason):
      try connection.run(
        "UPDATE liverows_record SET refusal = \(reason) WHERE \(isSame) AND payload = \(sent.payload)"
      )
      if case .failed = answer {
        try FailedRecords.add(sent.id, reason: reason, isRead: false, on: connection)
      }
    case .given(.conflict), .given(.tryLater): return
    }
    capture.pendingDidChange = true
  }
}
