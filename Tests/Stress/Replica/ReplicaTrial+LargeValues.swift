import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsSQLite

/// Interrupts the transfers of large values, lets their unused pieces expire, and judges the pieces that are left.
extension ReplicaTrial {
  private static let piecePrefix: String = "row/liverows_piece/"
  private static let pieceSize: Int = 512 << 10

  /// Moves every clock on alike, so that the devices which sync next remove pieces that the others still know.
  func pass(days: Double) {
    trace(0, "sees \(days) days pass")
    for device in state.value.devices { device.clock.now += days * 86_400 }
  }

  /// Gives an item a huge photo, and kills its sender or one of its receivers.
  func killInMidTransfer(from sender: Int) async throws {
    try edit(sender, .addingHugePhoto)
    let victim = pick(0..<3)
    guard state.value.offline.isDisjoint(with: [sender, victim]) else { return }
    if victim != sender { _ = try await sync(sender) }
    try await killWhileSyncing(victim)
    let status = try await device(victim).replica.status.value()
    if status.bytesToSend + status.bytesToReceive > 0 { state.withLock { $0.killsInTransfer += 1 } }
  }

  /// Requires that nothing is left to travel, and that in time the backend has just the pieces that its records name.
  func judgePieces(showing shown: TableContents) async throws {
    // The first period may end with a purge or a lost race, after which a piece waits again.
    for _ in 0..<2 {
      pass(days: 31)
      try await converge()
    }
    for (index, device) in state.value.devices.enumerated() {
      let status = try await device.replica.status.value()
      guard status.bytesToSend == 0, status.bytesToReceive == 0 else {
        throw Fault(
          description:
            "device \(index) ends with \(status.bytesToSend) bytes to send and \(status.bytesToReceive) to receive"
        )
      }
    }
    var filled: Set<String> = []
    var named: Set<String> = []
    var required: Set<String> = []
    for record in try await backendRecords() {
      if record.id.hasPrefix(Self.piecePrefix) {
        if record.payloads.contains(where: { !$0.isEmpty }) { filled.insert(record.id) }
        continue
      }
      let pieces = try Self.pieces(namedBy: record)
      named.formUnion(pieces)
      // No device keeps the photo of a deleted row, so a backend that has lost it cannot get it again.
      let row = TableContents.Row(
        table: "item", id: String(record.id.dropFirst("row/item/t".count)))
      if shown.rows[row] != nil { required.formUnion(pieces) }
    }
    if let id = required.subtracting(filled).min() {
      throw Fault(description: "\(id) is empty or missing, though a record names it")
    }
    if let id = filled.subtracting(named).min() {
      throw Fault(description: "\(id) stays, though no record names it")
    }
  }

  /// Gives up the photos that the backend has lost. The oracle then fails unless someone had deleted them.
  func dismissLostPhotos() async throws {
    let lost = try await device(0).problems().filter { $0.kind == .unreadable }
    for problem in lost { try await device(0).replica.dismiss(problem.original) }
    if !lost.isEmpty { try await converge() }
  }

  private func backendRecords() async throws -> [RemoteRecord] {
    var records: [String: RemoteRecord] = [:]
    var cursor: String?
    while true {
      let page = try await persisting { try await backends[0].changes(after: cursor, limit: 8) }
      let names = page.changes.filter {
        $0.id.hasPrefix("row/item/") || $0.id.hasPrefix(Self.piecePrefix)
      }
      if !names.isEmpty {
        let read = try await persisting { try await backends[0].records(names) }
        for record in read { records[record.id] = record }
      }
      if page.remaining <= 0 { return Array(records.values) }
      cursor = page.cursor
    }
  }

  /// The ids of the pieces of the values in a record's first payload. Any other is a fork that has been merged.
  private static func pieces(namedBy record: RemoteRecord) throws -> [String] {
    guard let payload = record.payloads.first else { return [] }
    var ids: [String] = []
    for member in try JSONDecoder().decode([String: String].self, from: Data(payload.utf8)).values {
      guard let name = member.split(separator: " ").last, let value = LargeValue(name: String(name))
      else { continue }
      for place in 0...(value.size - 1) / pieceSize {
        ids.append("\(piecePrefix)t\(Digest(of: record.id).text)-\(value.name)/i\(place)")
      }
    }
    return ids
  }
}
