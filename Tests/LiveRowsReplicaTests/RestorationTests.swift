import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import Testing

/// The backend is restored from a backup, and says nothing of it.
@Suite(.timeLimit(.minutes(10))) struct RestorationTests {
  /// A backend whose records can be swapped for others, under the same identity.
  struct Restorable: ReplicaBackend {
    let current: Locked<MemoryBackend> = Locked(MemoryBackend())

    func backUp() throws -> MemoryBackend {
      let source = current.value
      let copy = MemoryBackend()
      for record in source.records(source.changes(after: nil, limit: 999).changes) {
        _ = try copy.save([RecordToSave(id: record.id, version: nil, payload: record.payloads[0])])
      }
      return copy
    }

    func restore(_ backup: MemoryBackend) { current.withLock { $0 = backup } }

    func identity() -> BackendIdentity { BackendIdentity(account: "ann", epoch: "only") }
    func changes(after cursor: String?, limit: Int) -> ChangePage {
      current.value.changes(after: cursor, limit: limit)
    }
    func records(_ names: [RecordName]) -> [RemoteRecord] { current.value.records(names) }
    func save(_ records: [RecordToSave]) throws -> [SaveOutcome] { try current.value.save(records) }
    func waitForChanges(after cursor: String?) async throws {
      try await current.value.waitForChanges(after: cursor)
    }
  }

  let backend = Restorable()
  let a: Device, b: Device
  let backup: MemoryBackend

  init() async throws {
    (a, b) = try await Device.pair(backend)
    backup = try backend.backUp()
  }

  @Test func whatTheBackupLacksIsSentAgain() async throws {
    try a.run("UPDATE item SET title = 'lost'; DELETE FROM list WHERE id = 'm'")
    try a.save(Item(id: "j", title: "new"))
    try await a.replica.sync()
    backend.restore(backup)
    try b.run("UPDATE item SET rank = 2")
    try await b.replica.sync()
    let fresh = try Device(backend)
    try await settle(a, b, fresh)
    try expect("SELECT title, rank FROM item ORDER BY id", ["lost 2", "new 0"], on: a, b, fresh)
    try expect("SELECT id FROM list", ["l"], on: a, b, fresh)
    #expect(try await a.status.pending == 0)
    #expect(try await a.problems == [])
  }

  @Test(arguments: [false, true])
  func olderRecordsThatAreReadLaterHideNoLoss(losesReply: Bool) async throws {
    for number in 0..<10 { try b.save(Item(id: "b\(number)")) }
    try await b.replica.sync()
    let backup = try backend.backUp()
    try a.run("INSERT INTO list VALUES ('n', 'N')")
    for isCut in [losesReply, false] {
      let failing = Tapped(
        base: backend,
        beforeReading: { names in
          if names.map(\.id) != ["row/list/tn"] { throw Offline() }
        }, afterSaving: { if isCut { throw Offline() } })
      await #expect(throws: Offline.self) {
        try await Replica(a.store, tables: Scene.listsAndItems, backend: failing).sync()
      }
    }
    #expect(try await a.status.pending == 0)
    try await a.replica.sync()
    backend.restore(backup)
    try await settle(a, b)
    try expect("SELECT id FROM list ORDER BY id", ["l", "m", "n"], on: a, b)
  }

  @Test func aDeviceThatLooksOnlyAfterAnotherHasHealedMissesNothing() async throws {
    for number in 0..<10 {
      try a.run("UPDATE item SET rank = \(number + 1)")
      try await a.replica.sync()
    }
    try await b.replica.sync()
    backend.restore(backup)
    // These get places in the feed that b's cursor has passed.
    try a.save(Item(id: "j"))
    try await a.replica.sync()
    try await b.replica.sync()
    try expect("SELECT id, rank FROM item ORDER BY id", ["i 10", "j 0"], on: a, b)
  }

  @Test func aSyncThatCannotLookDoesNotHideTheLoss() async throws {
    try a.run("UPDATE item SET title = 'lost'")
    try await a.replica.sync()
    backend.restore(backup)
    try await a.store.write { try $0.insert(contentsOf: (0..<20).map { Item(id: "\($0)") }) }
    _ = try? await a.through(Tapped(base: backend, beforeReading: { _ in throw Offline() })).sync()
    try await settle(a, b)
    try expect("SELECT title FROM item WHERE id = 'i'", ["lost"], on: a, b)
  }

  @Test func aBackendThatHasLostNothingIsNotReadAgain() async throws {
    try a.run("UPDATE item SET title = 'a'; DELETE FROM list WHERE id = 'm'")
    try b.run("UPDATE item SET title = 'b'")
    try await settle(a, b)
    #expect(backend.current.value.changes(after: nil, limit: 99).changes.count == 3)
  }
}
