import Foundation
import LiveRows
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

/// Stops each kind of operation at each of SQLite's instructions in turn.
@Suite(.timeLimit(.minutes(10))) struct InterruptionTests {
  enum Stop: CaseIterable { case cancel, suspend, suspendBriefly }

  /// Runs an action at a chosen instruction.
  final class Tripwire: Sendable {
    private struct State {
      var left = 0
      var action: (@Sendable () -> Void)?
    }

    private let state = Locked(State())

    func arm(at step: Int, _ action: @escaping @Sendable () -> Void) {
      state.withLock { $0 = State(left: step, action: action) }
    }

    /// Returns whether the action has run.
    func disarm() -> Bool { state.withLock { $0.action.take() == nil } }

    func step() {
      let action = state.withLock { state in
        state.left -= 1
        return state.left < 0 ? state.action.take() : nil
      }
      action?()
    }
  }

  static let people = Garage.people.validated("named") { !$0.name.isEmpty }
  static let settings: SQL = """
    PRAGMA foreign_keys; PRAGMA cache_size; PRAGMA legacy_alter_table; PRAGMA defer_foreign_keys;
    PRAGMA ignore_check_constraints; PRAGMA query_only
    """

  let scratch: Scratch
  let wire = Tripwire()
  var configuration = Store.Configuration()

  init() throws {
    scratch = try Scratch()
    configuration.stepHook = { [wire] in wire.step() }
    configuration.readerCount = 1
    configuration.pollInterval = nil
    configuration.survivesPowerLoss = false
  }

  func open(adding tables: [Declaration] = []) async throws -> Store {
    let store = try await Store.open(
      scratch.file, schema: [Garage.countries, Self.people, Garage.cars] + tables,
      configuration: configuration)
    try await store.write { db in
      try db.insert(Person(id: 1, name: "Ann"))
      try db.insert(
        contentsOf: [1, 2].map { Car(id: $0, model: "Ka", plate: "\($0)", ownerID: 1) })
    }
    await store.finishUpkeep()
    return store
  }

  func contents() throws -> [[SQLValue]] {
    let connection = try Connection(path: scratch.path, access: .readWrite)
    return try ["SELECT * FROM person", "SELECT * FROM car", "SELECT sql FROM sqlite_master"]
      .flatMap { try connection.rows($0) }
  }

  /// Neither the write lock nor a read is held.
  func expectNoTransaction(at step: Int) throws {
    let other = try Connection(path: scratch.path, access: .readWrite, busyTimeout: .zero)
    try other.write {}
    #expect(try other.value("PRAGMA wal_checkpoint(TRUNCATE)") == .integer(0), "at \(step)")
  }

  /// Stops `operation` at one step, and returns whether it has so many, and whether it ended well.
  func run(
    _ operation: @escaping @Sendable () async throws -> Void, at step: Int, by stop: Stop,
    in store: Store?
  ) async throws -> (wasReached: Bool, hasSucceeded: Bool) {
    let start = Promise<Void>()
    let task = Task {
      try await start.value()
      try await operation()
    }
    wire.arm(at: step) {
      if stop == .cancel { return task.cancel() }
      store?.beginSuspending()
      if stop == .suspendBriefly { DispatchQueue.global().sync { store?.resume() } }
    }
    start.resolve(.success(()))
    let result = await task.result
    let wasReached = wire.disarm()
    if stop == .suspend { store?.resume() }
    await store?.finishUpkeep()
    guard case .failure(let error) = result else { return (wasReached, true) }
    let isExpected =
      stop == .cancel ? error is CancellationError : (error as? LiveRowsError)?.code == .suspended
    #expect(isExpected, "at \(step): \(error)")
    return (wasReached, false)
  }

  /// Every step of a short operation. Of a long one, each of the first and then ever fewer.
  func next(after step: Int) -> Int { step + 1 + max(step - 150, 0) / 8 }

  /// - Parameter changes: Whether a success changes the file. Nil for several transactions, which may stop between.
  func check(
    by stop: Stop, in store: Store, changes: Bool? = true, atEveryStep: Bool = false,
    _ operation: @escaping @Sendable () async throws -> Void
  ) async throws {
    let settings = {
      try await store.write { try $0.rows(Self.settings) }
        + store.read { try $0.rows(Self.settings) }
    }
    let usual = try await settings()
    var step = 0
    var stops = 0
    while true {
      let before = try contents()
      let (wasReached, hasSucceeded) = try await run(operation, at: step, by: stop, in: store)
      try expectNoTransaction(at: step)
      if changes != nil || hasSucceeded {
        #expect((try contents() != before) == (hasSucceeded && changes != false), "at \(step)")
      }
      #expect(try await settings() == usual, "at \(step)")
      if !hasSucceeded { stops += 1 }
      guard wasReached else { break }
      step = atEveryStep ? step + 1 : next(after: step)
    }
    #expect(stops > 5 || stop == .suspendBriefly)
  }

  @Test(arguments: Stop.allCases) func aWrite(stop: Stop) async throws {
    let store = try await open()
    // The rule on the whole row needs a savepoint.
    try await check(by: stop, in: store) {
      _ = try await store.write { try $0.update(Person.self, id: 1) { $0.rank += 1 } }
    }
  }

  @Test(arguments: [Stop.cancel, .suspend]) func aWriteThatIgnoresItsErrors(stop: Stop) async throws
  {
    let store = try await open()
    try await check(by: stop, in: store) {
      try await store.write { db in
        for _ in 0..<2 { _ = try? db.execute("UPDATE car SET mileage = mileage + 1") }
      }
    }
  }

  @Test(arguments: [Stop.cancel, .suspend]) func aWriteToAFullTextIndex(stop: Stop) async throws {
    let store = try await open(adding: [SearchTests.authors])
    // The index is written last, and only a few of its steps leave a read open.
    try await check(by: stop, in: store, atEveryStep: true) {
      try await store.write { db in
        try db.execute("UPDATE car SET mileage = mileage + 1 WHERE id = 1")
        try db.save(SearchTests.Author(id: "a", name: UUID().uuidString))
      }
    }
  }

  @Test func aBulkInsert() async throws {
    let store = try await open()
    try await check(by: .cancel, in: store) {
      try await store.write { db in
        try db.execute("DELETE FROM car WHERE id > 2")
        let name = UUID().uuidString
        try db.insert(contentsOf: (3..<260).map { Car(id: $0, model: name) })
      }
    }
    // Lists hear of this only if the triggers are on again.
    var watcher = try await Watcher(Query<Car>(), in: store)
    try await store.write { try $0.delete(Car.self, id: 1) }
    #expect(try await watcher.settle()?.deleted.map(\.id) == [1])
  }

  @Test func aRecordedWriteAndItsUndoing() async throws {
    let store = try await open()
    let history = UndoHistory(of: store)
    try await check(by: .cancel, in: store) {
      try await history.record("Drive") {
        _ = try await store.write { try $0.update(Car.self, id: 1) { $0.mileage += 1 } }
      }
    }
    try await history.record("Swap") {
      try await store.write {
        try $0.execute("UPDATE car SET plate = plate || 'x'; UPDATE car SET plate = 3 - id")
      }
    }
    try await check(by: .cancel, in: store) {
      if history.redoName == nil { try await history.undo() } else { try await history.redo() }
    }
  }

  @Test func aMergeAndAWriteThatAnOutboxCaptures() async throws {
    let store = try await open()
    let sync = Sync("cars", into: store) { (mileage: Int, merge) in
      try merge.upsert(Car(id: 1, model: "Ka", mileage: mileage, plate: "1", ownerID: 1))
    }
    let mileage = Locked(0)
    try await check(by: .cancel, in: store, changes: nil) {
      try await sync.merge([mileage.withLock { exchange(&$0, with: $0 + 1) } + 1])
    }
    let outbox = Outbox("cars", of: Car.self, in: store)
    try await store.write { _ in }
    try await check(by: .cancel, in: store) {
      _ = try await store.write { try $0.update(Car.self, id: 2) { $0.mileage += 1 } }
    }
    #expect(try await Array(outbox.states.value().keys) == [2])
  }

  @Test func aRead() async throws {
    let store = try await open()
    try await check(by: .cancel, in: store, changes: false) {
      let cars = try await store.read { try $0.fetch(Query<Car>().sorted(by: \.plate)) }
      #expect(cars.map(\.id) == [1, 2])
    }
  }

  @Test func aBackup() async throws {
    let store = try await open()
    try await check(by: .cancel, in: store, changes: false) { [folder = scratch.folder] in
      try await store.backup(to: folder.appending(path: UUID().uuidString))
      _ = try await store.checkIntegrity()
    }
  }

  @Test func aSearchThatTheNextKeystrokeOvertakes() async throws {
    let store = try await open()
    let list = store.observe(Query<Car>())
    var step = 0
    while true {
      _ = try await list.snapshot()
      wire.arm(at: step) { try? list.search("1", in: \.plate) }
      try list.search("2", in: \.plate)
      _ = try await list.snapshot()
      guard wire.disarm() else { break }
      #expect(try await list.snapshot().rows.map(\.id) == [1], "at \(step)")
      step = next(after: step)
    }
    #expect(step > 20)
  }

  @Test func anOpeningThatMigrates() async throws {
    try await open().close()
    let before = try contents()
    let migrations = [
      Migration("Double") { try $0.rebuild(Garage.cars, setting: ["mileage": "mileage + 2"]) }
    ]
    var step = 0
    while true {
      let outcome = try await run(
        { [file = scratch.file, configuration] in
          try await Store.open(
            file, schema: [Garage.countries, Self.people, Garage.cars], migrations: migrations,
            configuration: configuration
          ).close()
        }, at: step, by: .cancel, in: nil)
      try expectNoTransaction(at: step)
      if outcome.hasSucceeded { break }
      #expect(try contents() == before, "at \(step)")
      step += 1 + step / 8
    }
    let store = try await Store.open(scratch.file, schema: Garage.schema, migrations: migrations)
    #expect(
      try await store.read { try $0.fetch(Query<Car>()) }.map(\.mileage) == [2, 2] && step > 1000)
  }

  @Test func aLockThatSQLiteDoesNotWaitForIsNotCalledATimeOut() async throws {
    try foreign(scratch, "PRAGMA journal_mode = WAL", "CREATE TABLE t AS SELECT 1 AS n")
    let connection = try Connection(path: scratch.path, access: .readWrite)
    let overtaken = try await failure(.busy) {
      try connection.read {
        _ = try connection.value("SELECT n FROM t")
        try foreign(scratch, "UPDATE t SET n = 2")
        try connection.run("UPDATE t SET n = 3")
      }
    }
    #expect(!overtaken.message.contains("seconds"))
    let inUse = try await failure(.storage) {
      try connection.scan("SELECT n FROM t") { _ in
        try connection.run("DROP TABLE t")
        return false
      }
    }
    #expect(inUse.message.contains("table is locked") && !inUse.isWorthRetrying)
  }
}
