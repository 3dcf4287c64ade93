import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

/// What a backend and a network can do to a sync.
@Suite(.timeLimit(.minutes(10))) struct ExchangeTests {
  let backend = MemoryBackend()
  let a: Device, b: Device

  init() async throws { (a, b) = try await Device.pair(backend) }

  @Test func theBackendInMemoryPassesTheSuite_andAFaultyOneDoesNot() async {
    #expect(await BackendSuite().faults { MemoryBackend() } == [])
    let faults = await BackendSuite().faults {
      MemoryBackend { $0.payload == "stale" ? .saved(version: "x") : nil }
    }
    #expect(
      faults == [
        "Conditional saves: it is not true that just the saves of another version conflict."
      ])
  }

  @Test func aRowThatChangesDuringItsUploadStaysPending() async throws {
    try a.run("UPDATE item SET title = 'one'")
    try await a.through(
      Tapped(base: backend, afterSaving: { try a.run("UPDATE item SET title = 'two'") })
    ).sync()
    #expect(try await a.status.pending == 1)
    try await settle(a, b)
    try expect("SELECT title FROM item", ["two"], on: a, b)
  }

  @Test func aLostReplyAndAConflictLoseNothing() async throws {
    try a.run("UPDATE item SET title = 'a'")
    await #expect(throws: Offline.self) {
      try await a.through(Tapped(base: backend, afterSaving: { throw Offline() })).sync()
    }
    #expect(try await a.status.pending == 1)
    #expect(try await a.replica.sync().sent == 0)
    try a.run("UPDATE item SET listID = 'm'")
    try b.run("UPDATE item SET rank = 3")
    #expect(
      try await a.through(Tapped(base: backend, beforeSaving: { _ in try await b.replica.sync() }))
        .sync().sent == 1)
    try expect("SELECT title, rank, listID FROM item", ["a 3 m"], on: a)
  }

  @Test func aChildThatArrivesFirstAppearsWithItsParent_inOneBatch() async throws {
    var updates = b.store.observe(Query<Item>()).updates.makeAsyncIterator()
    _ = try await updates.next()
    try a.run("INSERT INTO list VALUES ('n', 'N')")
    try a.save(Item(id: "j", listID: "n"))
    try await a.replica.sync()
    try a.run("UPDATE list SET name = 'later' WHERE id = 'n'")
    try await a.replica.sync()
    let parked = Locked<[Int]>([])
    var slow = b.replica
    slow.batchSize = 1
    try await slow.sync { _ in
      let count = try? b.read("SELECT 1 FROM liverows_record WHERE parked NOT NULL").count
      parked.withLock { $0.append(count ?? -1) }
    }
    #expect(parked.value == [1, 0])
    #expect(try await updates.next()?.changes.inserted.map(\.row.id) == ["j"])
  }

  @Test func remoteChangesAreNoStepOfUndo() async throws {
    let history = UndoHistory(of: b.store)
    try await history.record("Edit") {
      try await b.store.write { try $0.update(Item.self, id: "i") { $0.rank = 1 } }
    }
    try a.run("UPDATE item SET title = 'a'")
    try await a.replica.sync()
    try await history.record("Sync") { try await b.replica.sync() }
    #expect(history.undoName == "Edit")
    try await history.undo()
    try expect("SELECT title FROM item WHERE rank <> 1", ["a"], on: b)
  }

  @Test func aFirstDownloadReportsProgress_andCarriesOnAfterAFailure() async throws {
    try await a.store.write { try $0.insert(contentsOf: (0..<97).map { Item(id: "\($0)") }) }
    try await a.replica.sync()
    let new = try Device(backend)
    let calls = Locked(0)
    let seen = Locked<[Int]>([])
    var replica = new.through(
      Tapped(
        base: backend,
        beforeReading: { _ in
          if calls.withLock({
            $0 += 1
            return $0
          }) == 4 {
            throw Offline()
          }
        }))
    replica.batchSize = 20
    await #expect(throws: Offline.self) {
      try await replica.sync { report in seen.withLock { $0.append(report.remaining) } }
    }
    #expect(seen.value == [80, 60, 40])
    #expect(try await !new.status.hasDownloaded)
    #expect(try await replica.sync().received == 40)
    #expect(try new.all(Item.self).count == 98)
    #expect(try await new.status.hasDownloaded)
  }

  @Test func oneRecordThatIsRefusedOrThrottledStopsNoOther() async throws {
    let isStrict = Locked(true)
    let backend = MemoryBackend {
      !isStrict.value
        ? nil
        : $0.payload.contains("bad")
          ? .refused(reason: "No.") : $0.payload.contains("slow") ? .tryLater : nil
    }
    let (a, b) = try await Device.pair(backend)
    try a.run(
      "UPDATE item SET title = 'bad'; INSERT INTO list VALUES ('1', 'bad'), ('2', 'slow'), ('3', 'fine'), ('4', 'bad too')"
    )
    let report = try await a.replica.sync()
    #expect(report.sent == 1 && report.refused == 3 && report.postponed == 1)
    let status = try await a.status
    let problems = try await a.problems
    #expect(
      status.pending == 1 && status.refused == 3 && problems.map(\.reason) == ["No.", "No.", "No."])
    for problem in problems.prefix(2) { try await a.replica.revert(problem) }
    isStrict.withLock { $0 = false }
    try await a.replica.retry(problems[2])
    try await settle(a, b)
    try expect(
      "SELECT id FROM list WHERE id < 'a' UNION SELECT title FROM item", ["", "2", "3", "4"], on: a,
      b)
  }

  @Test func aBatchThatIsTooLargeIsHalved_downToTheRowThatIs() async throws {
    let limited = Tapped(
      base: backend,
      beforeReading: {
        if $0.count > 2 || $0.contains(where: { $0.id == "row/item/t5" }) {
          throw SyncError(.tooLarge, "")
        }
      },
      beforeSaving: { if $0.map(\.payload).joined().count > 600 { throw SyncError(.tooLarge, "") } }
    )
    try await a.store.write {
      try $0.insert(
        contentsOf: (0..<20).map {
          Item(id: "\($0)", title: String(repeating: "x", count: $0 == 7 ? 600 : 1))
        })
    }
    #expect(try await a.through(limited).sync().sent == 19)
    #expect(try await a.problems.map(\.reason) == ["The row is too large for the backend."])
    try await b.through(limited).sync()
    #expect(try b.all(Item.self).count == 19)
    #expect(try await b.problems.map(\.kind) == [.unreadable])
  }

  @Test(
    arguments: [
      ("row/item/tx", "", .unreadable), ("row/item/tx", "[1]", .unreadable),
      ("row/item/tx", #"{"title": "-1 tx"}"#, .unreadable),
      ("row/item/tx", #"{"title": "99999999999999999999 tx"}"#, .unreadable),
      ("row/item/tx", String(repeating: "[", count: 100_000), .unreadable),
      ("row/item/tx/ty", #"{"title": "1 tx"}"#, .unreadable),
      ("row/item/n", #"{"title": "1 tx"}"#, .unreadable),
      ("row/item/t%78", #"{"title": "1 tx"}"#, .unreadable),
      ("row/list/i5", #"{"name": "1 tx"}"#, .invalid),
      ("row/list/tx", #"{"other": "1 tx"}"#, .invalid),
      ("row/list/tx", #"{"name": "1 ?"}"#, .invalid),
      ("row/list/tx", #"{"name": "1 rnan"}"#, .invalid),
      ("row/item/ti", #"{"rank": "9223372036854775807 tx"}"#, .invalid),
      ("row/item/ti", #"{"rank": "9000000 i-1"}"#, .invalid),
    ] as [(String, String, ReplicaProblem.Kind)])
  func aBadRecordIsReported_andStopsNothing(id: String, payload: String, kind: ReplicaProblem.Kind)
    async throws
  {
    backend.addFork(payload, to: id)
    backend.addFork("?", to: "not a row")
    try a.run("UPDATE list SET name = 'new' WHERE id = 'm'")
    try await settle(a, b)
    // A value that has lost to the bad one is a problem too.
    #expect(try await b.problems.map(\.kind) == (id == "row/item/ti" ? [.conflict, kind] : [kind]))
    try expect("SELECT name FROM list", ["L", "new"], on: a, b)
    try await b.replica.delete(b.problems[0])
    try await settle(b, a)
    #expect(try await a.status.pending == 0)
  }

  @Test(arguments: [true, false], [true, false])
  func anotherDatabasePausesAndErasesNothing(isOtherAccount: Bool, keeps: Bool) async throws {
    let other = isOtherAccount ? MemoryBackend(account: "other") : backend
    backend.erase()
    let theirs = try Device(other)
    try theirs.run("INSERT INTO list VALUES ('t', 'T')")
    try await theirs.replica.sync()
    try a.run("UPDATE item SET title = 'unsent'")
    let replica = a.through(other)
    let error = await #expect(throws: SyncError.self) { try await replica.sync() }
    #expect(error?.code == .paused)
    #expect(try await a.status.pause == (isOtherAccount ? .otherAccount : .newDatabase))
    #expect(try await a.status.pending == 1)
    #expect(other.changes(after: nil, limit: 9).changes.count == 1)
    try await replica.resume(keepingLocalRows: keeps)
    try await replica.sync()
    try await theirs.replica.sync()
    try expect(
      "SELECT id FROM list UNION SELECT title FROM item",
      keeps ? ["l", "m", "t", "unsent"] : ["t"], on: a, theirs)
    #expect(try await a.status.pending == 0)
    #expect(try await a.status.pause == nil)
  }

  @Test func aPauseDuringASaveLeavesTheRowPending() async throws {
    try a.run("UPDATE item SET title = 'unsent'")
    let replica = a.through(
      Tapped(
        base: backend,
        afterSaving: {
          backend.erase()
          _ = try? await a.replica.sync()
        }))
    await #expect(throws: SyncError.self) { try await replica.sync() }
    #expect(try await a.status.pending == 1)
  }

  @Test func runningDevicesFollowEachOther_throughFailuresAndAPause() async throws {
    let failures = Locked(2)
    let scratch = try Scratch()
    let c = try Device(
      Tapped(
        base: backend,
        beforeSaving: { _ in
          if failures.withLock({
            $0 -= 1
            return $0
          }) >= 0 {
            throw Offline()
          }
        }), file: scratch.file)
    let tasks = [b, c].map { device in
      var replica = device.replica
      replica.retryPolicy.sleep = { _ in }
      return Task { [replica] in try await replica.run() }
    }
    func until(_ device: Device, has title: String) async throws {
      for try await update in device.store.observe(Query<Item>()).updates
      where update.snapshot.rows.first?.title == title { return }
    }
    try await until(c, has: "")
    try c.run("UPDATE item SET title = 'c'")
    try await until(b, has: "c")
    try Connection(path: scratch.path, access: .readWrite).run("UPDATE item SET title = 'tool'")
    try await until(b, has: "tool")
    backend.erase()
    for device in [b, c] {
      for try await status in device.replica.status where status.pause != nil { break }
      try await device.replica.resume(keepingLocalRows: true)
    }
    try b.run("UPDATE item SET title = 'b'")
    try await until(c, has: "b")
    for task in tasks {
      task.cancel()
      await #expect(throws: CancellationError.self) { try await task.value }
    }
  }

  @Test func aSyncWithNothingToDoCostsTheSameAtAnySize() async throws {
    var costs: [Int] = []
    for round in 0..<2 {
      try await a.store.write {
        try $0.insert(contentsOf: (0..<20 + round * 1500).map { Item(id: "\(round) \($0)") })
      }
      try await settle(a)
      let work = { try await a.store.write { try $0.activeConnection().work } }
      let before = try await work()
      try await a.replica.sync()
      costs.append(try await work() - before)
    }
    #expect(costs[1] < costs[0] * 5 / 4 + 10)
  }

  @Test func aBatchThatTimesOutIsHalved_andSoAreThoseAfterIt() async throws {
    let timeouts = Locked(0)
    let limit = { @Sendable (count: Int) in
      guard count > 4 else { return }
      timeouts.withLock { $0 += 1 }
      throw SyncError(.timedOut, "")
    }
    let slow = Tapped(
      base: backend, beforeReading: { try limit($0.count) }, beforeSaving: { try limit($0.count) })
    try await a.store.write { try $0.insert(contentsOf: (0..<64).map { Item(id: "\($0)") }) }
    for device in [a, b] {
      var replica = device.through(slow)
      replica.batchSize = 16
      try await replica.sync()
    }
    #expect(try b.all(Item.self).count == 65)
    #expect(timeouts.value == 4)
  }

  @Test func forksThatCannotBePrunedAreNotSentForEver() async throws {
    let fork = #"{"title": "9000000 tfork"}"#
    backend.addFork(fork, to: "row/item/ti")
    let replica = a.through(
      Tapped(base: backend, afterSaving: { backend.addFork(fork, to: "row/item/ti") }))
    #expect(try await replica.sync().sent == 1)
    #expect(try await replica.sync().sent == 0)
  }

  @Test func aRecordThatAnotherEncoderHasStoredIsSentOnce() async throws {
    try a.run("UPDATE item SET title = 'a'")
    _ = try? await a.through(Tapped(base: backend, beforeSaving: { _ in throw Offline() })).sync()
    try a.run("UPDATE liverows_record SET payload = payload || ' '")
    #expect(try await a.replica.sync().sent == 1)
    #expect(try await a.status.pending == 0)
  }

  @Test func aRowIsNotRevertedToARecordThatCannotBeRead() async throws {
    let version = backend.records([RecordName(id: "row/item/ti")])[0].version
    _ = try backend.save([RecordToSave(id: "row/item/ti", version: version, payload: "?")])
    try await a.replica.sync()
    await #expect(throws: SyncError.self) { try await a.replica.revert(a.problems[0]) }
    try expect("SELECT id FROM item", ["i"], on: a)
  }
}

@Test func aLongBacklogIsSentInBatchesOfBoundedSize() async throws {
  let largest = Locked(0)
  let backend = Tapped(
    base: MemoryBackend(),
    beforeSaving: { records in
      let size = records.reduce(0) { $0 + $1.payload.utf8.count }
      largest.withLock { $0 = max($0, size) }
    })
  let (a, b) = try await Device.pair(backend)
  try await a.store.write { db in
    for number in 0..<1500 {
      try db.save(Item(id: "n\(number)", title: String(repeating: "x", count: 15_000)))
    }
  }
  try await settle(a, b)
  try expect("SELECT count(*) FROM item", ["1501"], on: b)
  #expect(largest.value < 5 << 20)
}
