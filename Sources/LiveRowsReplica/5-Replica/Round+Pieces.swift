import Foundation
import LiveRowsSQLite
import LiveRowsSync

/// Moves one batch of pieces each way. A large value so takes many rounds, between which small changes flow.
extension Round {
  /// What the backend has of a piece.
  private struct Finding: Sendable {
    let piece: Piece
    let version: String?
    /// Nil if it lacks the piece, or has a damaged one.
    let bytes: Data?
    let isEmptied: Bool
    /// Why it could not be asked.
    let failure: String?
  }

  private static let lost: String =
    "The backend lacks a piece of a large value, or has a damaged one."

  /// - Returns: Whether it has got anywhere, so that another round is due.
  mutating func transferPieces() async throws -> Bool {
    let hasWork = try await replica.store.read { db in
      let connection = try db.activeConnection()
      let tests: [SQL] = [
        Pieces.unsent, "is_wanted = 1", "failure NOT NULL", "expires_at < \(db.milliseconds)",
      ]
      return try tests.contains {
        try connection.value("SELECT 1 FROM liverows_piece WHERE \($0)") != .null
      }
        || connection.value("SELECT 1 FROM liverows_awaiting WHERE target = \(Reconciler.later)")
          != .null
    }
    guard hasWork else { return false }
    if retriesFailures {
      try await write {
        try $0.pieces.run("UPDATE liverows_piece SET failure = NULL WHERE failure NOT NULL")
      }
    }
    let hasSent = try await sendPieces()
    guard isCurrent else { return hasSent }
    let hasFetched = try await fetchPieces()
    let hasRemoved = try await removeUnusedPieces()
    if hasSent || hasFetched || hasRemoved { return true }
    let (isAnyPutOff, waiting) = try await write { work in
      let later = try work.connection.value(
        "SELECT 1 FROM liverows_awaiting WHERE target = \(Reconciler.later)")
      // These wait for pieces that the backend has not taken, their own or an ancestor's.
      let waiting = try work.connection.value(
        """
        SELECT count(*) FROM liverows_record WHERE is_unsent = 1 AND refusal IS NULL
          AND EXISTS (SELECT 1 FROM liverows_piece WHERE \(Pieces.dueToSend))
        """)
      return (later != .null, Int(waiting.integer ?? 0))
    }
    report.postponed = max(report.postponed, waiting)
    return isAnyPutOff
  }

  private mutating func sendPieces() async throws -> Bool {
    let (batch, due) = try await write {
      work -> ([(piece: Piece, state: Pieces.State)], [(piece: Piece, bytes: Data)]) in
      // A seed may yet yield to the backend's value.
      let batch = work.state.hasDownloaded ? try work.pieces.batch(where: Pieces.dueToSend) : []
      guard !batch.contains(where: { $0.state == .doubted }) else { return (batch, []) }
      var due: [(piece: Piece, bytes: Data)] = []
      for parts in Dictionary(grouping: batch.map(\.piece), by: { [$0.owner, $0.value.name] })
        .values
      {
        if let bytes = try work.bytes(of: parts) {
          due += zip(parts, bytes).map { ($0, $1) }
        } else {
          try work.pieces.run(
            "UPDATE liverows_piece SET is_held = 0 WHERE owner = \(parts[0].owner) AND name = \(parts[0].value.name)"
          )
          try work.reconsider(parts[0].owner)
        }
      }
      return (batch, due)
    }
    let doubted = batch.filter { $0.state == .doubted }.map(\.piece)
    let wereMissing = Set(batch.filter { $0.state == .missing }.map(\.piece.id))
    guard doubted.isEmpty else {
      let found = try await read(doubted)
      try await write { work in
        for one in found {
          let state: Pieces.State =
            one.failure != nil ? .doubted : one.bytes == nil ? .missing : .stored
          try work.pieces.note(state, of: one.piece.id, version: one.version, failure: one.failure)
        }
      }
      return true
    }
    guard !due.isEmpty else { return !batch.isEmpty }
    let sent = due.map(\.piece)
    let answers = try await savePieces(
      due.map {
        RecordToSave(
          id: $0.piece.id, version: $0.piece.version, payload: $0.piece.payload(of: $0.bytes))
      })
    try await write { work in
      for (piece, answer) in zip(sent, answers) {
        switch answer {
        case .given(.saved(let version)):
          try work.pieces.note(.stored, of: piece.id, version: version)
        case .given(.conflict): try work.pieces.note(.doubted, of: piece.id, version: nil)
        case .given(.refused(let reason)), .failed(let reason):
          try work.pieces.note(.missing, of: piece.id, version: piece.version, failure: reason)
        case .given(.tryLater): break
        }
      }
    }
    if let outage = patience.value.outage { throw outage }
    // A piece that has just been read and still conflicts waits, or a backend could keep a sync busy for ever.
    return zip(sent, answers).contains { piece, answer in
      answer.outcome == .conflict ? !wereMissing.contains(piece.id) : answer.outcome != .tryLater
    }
  }

  private mutating func fetchPieces() async throws -> Bool {
    let wanted = try await write { try $0.pieces.batch(where: "is_wanted = 1").map(\.piece) }
    guard !wanted.isEmpty else { return false }
    let found = try await read(wanted)
    // Emptying a bad piece tells any device that has the value to send it again.
    let bad = found.filter { $0.bytes == nil && $0.failure == nil && !$0.isEmptied }
    let emptied = try await empty(bad.map { RecordName(id: $0.piece.id, version: $0.version) })
    try await write { work in
      for one in found {
        let piece = one.piece
        // The row may have changed meanwhile.
        try work.pieces.run(
          "UPDATE liverows_piece SET is_wanted = \(one.bytes == nil) WHERE id = \(piece.id) AND is_wanted = 1"
        )
        guard work.connection.changedRows > 0 else { continue }
        guard let bytes = one.bytes else {
          try work.pieces.note(
            .doubted, of: piece.id, version: emptied[piece.id] ?? one.version,
            failure: one.failure ?? Self.lost)
          continue
        }
        try work.pieces.note(.stored, of: piece.id, version: one.version)
        try work.pieces.keep(bytes, of: piece)
        if try work.pieces.isKept(piece.value, of: piece.owner) { try work.reconsider(piece.owner) }
      }
    }
    return true
  }

  /// A backend cannot delete, so a piece is removed by saving it empty. A device that still needs it sees that
  /// among the changes, and sends it again.
  private mutating func removeUnusedPieces() async throws -> Bool {
    let unused = try await write { work in
      try work.connection.rows(
        """
        SELECT id, version, state = 'stored' FROM liverows_piece WHERE expires_at < \(work.capture.now)
          AND (SELECT is_unsent FROM liverows_record WHERE id = owner) IS NOT 1 LIMIT 100
        """
      ).map {
        (
          name: RecordName(id: $0[0].text ?? "", version: $0[1].text),
          isStored: $0[2] == .integer(1)
        )
      }
    }
    guard !unused.isEmpty else { return false }
    var stored = unused.filter { $0.isStored && $0.name.version != nil }.map(\.name)
    let doubted = unused.map(\.name).filter { !stored.contains($0) }.prefix(
      Piece.batchBytes / Piece.size)
    let ids = (stored + doubted).map(\.id)
    stored += try await readInParts(Array(doubted)).records.filter {
      !$0.payloads.allSatisfy(\.isEmpty)
    }
    .map { RecordName(id: $0.id, version: $0.version) }
    let versions = try await empty(stored)
    let left = Set(stored.map(\.id)).subtracting(versions.keys)
    try await write { work in
      for id in ids {
        // A record may have come to name it meanwhile.
        try work.pieces.note(left.contains(id) ? .doubted : .missing, of: id, version: versions[id])
        try work.pieces.run(
          left.contains(id)
            ? "UPDATE liverows_piece SET expires_at = \(work.capture.now + Pieces.keptUnused) WHERE id = \(id) AND expires_at NOT NULL"
            : "DELETE FROM liverows_piece WHERE id = \(id) AND expires_at NOT NULL")
      }
    }
    return true
  }

  private func read(_ pieces: [Piece]) async throws -> [Finding] {
    let reading = try await readInParts(pieces.map { RecordName(id: $0.id, version: $0.version) })
    let records = Dictionary(reading.records.map { ($0.id, $0) }) { first, _ in first }
    return pieces.map { piece in
      let id = piece.id
      let payloads = records[id]?.payloads ?? []
      return Finding(
        piece: piece, version: records[id]?.version, bytes: piece.bytes(in: payloads),
        isEmptied: payloads == [""], failure: reading.failures[id])
    }
  }

  /// Saves pieces empty, and gives the new versions of those that the backend has taken, by id.
  private mutating func empty(_ names: [RecordName]) async throws -> [String: String] {
    guard !names.isEmpty else { return [:] }
    let answers = try await savePieces(
      names.map { RecordToSave(id: $0.id, version: $0.version, payload: "") })
    return zip(names, answers).reduce(into: [:]) { versions, pair in
      if case .saved(let version) = pair.1.outcome { versions[pair.0.id] = version }
    }
  }

  /// Pieces are too large to serve as witnesses, so a small record is changed with each batch. A restoration that took
  /// only pieces would otherwise go unnoticed. While they fail, that waits until one succeeds, or it would wake
  /// every device for nothing.
  private mutating func savePieces(_ records: [RecordToSave]) async throws -> [SaveAnswer] {
    let wereFailing = replica.arePiecesFailing.value
    guard try await wereFailing ? true : leaveWitness() else {
      return records.map { _ in .given(.tryLater) }
    }
    let answers = try await answers(to: records)
    let hasSaved = answers.contains { if case .saved = $0.outcome { true } else { false } }
    replica.arePiecesFailing.withLock { $0 = !hasSaved }
    if wereFailing, hasSaved { _ = try await leaveWitness() }
    return answers
  }

  /// - Returns: False if the backend cannot take it just now.
  private mutating func leaveWitness() async throws -> Bool {
    let record = try await write { work in
      let id = RecordID.make(table: "liverows_progress", key: [.text(work.state.author)])
      try work.changeMark(of: id)
      return try work.prepareToSave([id])
    }
    let counts = report
    defer { report = counts }
    let answers = try await answers(to: record)
    _ = try await note(answers, of: record)
    return answers[0].outcome != .tryLater
  }
}
