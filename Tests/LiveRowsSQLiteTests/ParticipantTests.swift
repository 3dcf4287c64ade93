import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

@Suite struct ParticipantTests {
  struct Refusal: Error {}

  final class Diary: WriteParticipant {
    let lines = Locked<[String]>([])
    let beforeCommit: @Sendable (StoreWriteTransaction) throws -> Void

    init(beforeCommit: @escaping @Sendable (StoreWriteTransaction) throws -> Void = { _ in }) {
      self.beforeCommit = beforeCommit
    }

    func writeDidBegin(_ db: StoreWriteTransaction) { note("begin by \(db.origin)") }
    func writeWillCommit(_ db: StoreWriteTransaction) throws {
      note("will commit")
      try beforeCommit(db)
    }
    func writeDidCommit(on connection: Connection) { note("did commit") }
    func writeDidFail() { note("did fail") }

    private func note(_ line: String) { lines.withLock { $0.append(line) } }
  }

  @Test func aParticipantHearsOfEachWriteAndItsOrigin() async throws {
    let store = try Garage.store()
    let diary = store.participant { Diary() }
    #expect(store.participant { Diary() } === diary)
    let history = UndoHistory(of: store)
    try await history.record("Add") {
      try await store.write { try $0.insert(Car(id: 1, model: "Ka")) }
    }
    try await history.undo()
    await #expect(throws: Refusal.self) { try await store.write { _ in throw Refusal() } }
    #expect(
      diary.lines.value == [
        "begin by user", "will commit", "did commit", "begin by undo", "will commit", "did commit",
        "begin by user", "did fail",
      ])
  }

  @Test func whatAParticipantWritesReachesListsAndUndo() async throws {
    let store = try Garage.store()
    var watcher = try await Watcher(Query<Car>(), in: store)
    store.participant { Diary { if $0.origin == .user { try $0.insert(Car(id: 2, model: "Up")) } } }
    let history = UndoHistory(of: store)
    try await history.record("Add") {
      try await store.write { try $0.insert(Car(id: 1, model: "Ka")) }
    }
    #expect(try await watcher.settle()?.inserted.map(\.id) == [1, 2])
    try await history.undo()
    #expect(try store.ids(Query<Car>()) == [])
  }

  @Test func aParticipantCanRefuseTheCommit() async throws {
    let store = try Garage.store()
    let diary = store.participant { Diary { _ in throw Refusal() } }
    await #expect(throws: Refusal.self) {
      try await store.write { try $0.insert(Car(id: 1, model: "Ka")) }
    }
    #expect(try store.ids(Query<Car>()) == [] && diary.lines.value.last == "did fail")
  }

  @Test func aStoreByItselfHasOnlyItsOwnTables() async throws {
    let names = try await Garage.store(cars: ["Ka"]).read {
      try $0.activeConnection().rows(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'liverows_*' ORDER BY name"
      )
    }
    #expect(
      names.joined().map(\.text)
        == ["declared", "log", "meta", "order_build", "order_page", "tracked"].map {
          "liverows_" + $0
        })
  }
}
