import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

/// An observed read ignores the store's own updates of columns that cannot change its result.
@Suite(.timeLimit(.minutes(10))) struct ObservedColumnTests {
  let scratch: Scratch

  init() throws { scratch = try Scratch() }

  private func garage(at file: URL?) throws -> Store {
    let store = try Garage.store(at: file, people: [Person(id: 1, name: "Ann", rank: 10)])
    try store.writeAndWait { db in
      try db.insert(Car(id: 1, model: "a", mileage: 10, plate: "A", ownerID: 1))
      try db.insert(Car(id: 2, model: "b", mileage: 20, plate: "B"))
    }
    return store
  }

  private func write(_ sql: String, in store: Store) throws {
    _ = try store.writeAndWait { try $0.execute(SQL(text: sql)) }
  }

  /// Observes `sql`, and gives what polls for its next value.
  ///
  /// The first commit that a read hears of has it run whatever was written, so this makes that commit.
  private func follow(_ sql: String, in store: Store, runs: Locked<Int> = Locked(0)) async throws
    -> () async throws -> [Int]?
  {
    let value = store.observe { (db: StoreReadTransaction) -> [Int] in
      runs.withLock { $0 += 1 }
      return try db.fetch(Int.self, sql: SQL(text: sql))
    }
    let poll = value.poller()
    _ = try await poll()
    try write("INSERT INTO country (name) VALUES ('Chad')", in: store)
    _ = try await poll()
    return poll
  }

  /// In memory a read shares the writer's queue, so it is never still busy when it hears of a commit.
  @Test(arguments: [
    "SELECT sum(mileage) FROM car", "SELECT id FROM car WHERE mileage > 5 ORDER BY mileage",
    "SELECT mileage + rank FROM car JOIN person ON person.id = owner_id",
  ])
  func anUpdateOfAnotherColumnCausesNoRead(sql: String) async throws {
    let store = try garage(at: nil)
    let runs = Locked(0)
    let poll = try await follow(sql, in: store, runs: runs)
    let before = runs.value
    try write("UPDATE car SET model = 'c'", in: store)
    try write("UPDATE person SET name = 'Bo'", in: store)
    try store.writeAndWait { try $0.save(Car(id: 2, model: "d", mileage: 20, plate: "B")) }
    #expect(try await poll() == nil)
    #expect(runs.value == before)
    try write("UPDATE car SET mileage = 0", in: store)
    #expect(try await poll() != nil)
  }

  @Test(
    arguments: [
      ("SELECT sum(mileage) FROM car", "UPDATE car SET MILEAGE = 1", [2]),
      ("SELECT id FROM car WHERE mileage > 15", "UPDATE car SET mileage = 30 - mileage", [1]),
      ("SELECT id FROM car ORDER BY mileage", "UPDATE car SET mileage = -mileage", [2, 1]),
      ("SELECT sum(rowid) FROM car", "UPDATE car SET id = id + 10", [23]),
      ("SELECT sum(id) FROM car", "UPDATE car SET rowid = rowid + 10", [23]),
      ("SELECT sum(distance) FROM driven", "UPDATE car SET mileage = 1", [2]),
      (
        "SELECT count(*) FROM (SELECT 20 AS mileage) JOIN car USING (mileage)",
        "UPDATE car SET mileage = 20", [2]
      ),
      (
        "SELECT count(*) FROM (SELECT 20 AS mileage) NATURAL JOIN car",
        "UPDATE car SET mileage = 20", [2]
      ),
      (
        "SELECT id FROM person WHERE rank IN (SELECT mileage FROM car)",
        "UPDATE car SET mileage = 0", []
      ),
      ("SELECT sum(mileage) FROM car", "UPDATE OR REPLACE car SET plate = 'A' WHERE id = 2", [20]),
      ("SELECT sum(mileage) FROM car", "INSERT INTO car VALUES (3, 'c', 1, NULL, NULL)", [31]),
      ("SELECT sum(mileage) FROM car", "DELETE FROM car WHERE id = 1", [20]),
      ("SELECT sum(mileage) FROM car", "UPDATE car SET model = ''; DELETE FROM person", [20]),
    ] as [(String, String, [Int])])
  func aWriteThatCanChangeTheResultIsSeen(read: String, change: String, result: [Int]) async throws
  {
    let store = try garage(at: scratch.file)
    try write("CREATE VIEW driven AS SELECT mileage AS distance FROM car", in: store)
    let poll = try await follow(read, in: store)
    try write(change, in: store)
    #expect(try await poll() == result)
  }

  @Test func aGeneratedColumnFollowsItsSource() async throws {
    let store = try garage(at: scratch.file)
    try write("ALTER TABLE car ADD COLUMN twice AS (2 * mileage)", in: store)
    let poll = try await follow("SELECT sum(twice) FROM car", in: store)
    try write("UPDATE car SET mileage = 1", in: store)
    #expect(try await poll() == [4])
  }

  @Test(arguments: [false, true])
  func aTriggerThatCameAfterTheStatementIsSeen(isForeign: Bool) async throws {
    let store = try garage(at: scratch.file)
    let poll = try await follow("SELECT sum(mileage) FROM car", in: store)
    func rename(to model: String) async throws {
      _ = try await store.repository(of: Car.self).update(id: 1) { $0.model = model }
    }
    try await rename(to: "first")
    let trigger = """
      CREATE TRIGGER wear AFTER UPDATE OF model ON car
      BEGIN UPDATE car SET mileage = mileage + 1 WHERE id = NEW.id; END
      """
    if isForeign { try foreign(scratch, trigger) } else { try write(trigger, in: store) }
    #expect(try await poll() == nil)
    for round in 1...3 {
      try await rename(to: "round \(round)")
      #expect(try await poll() == [30 + round])
    }
  }

  @Test func anotherConnectionsWriteIsSeen_evenJustBeforeOneThatIsIgnored() async throws {
    let store = try garage(at: scratch.file)
    let poll = try await follow("SELECT sum(mileage) FROM car", in: store)
    try foreign(scratch, "UPDATE car SET mileage = 1")
    #expect(try await poll() == [2])
    try foreign(scratch, "UPDATE car SET mileage = 2")
    try write("UPDATE car SET model = 'c'", in: store)
    #expect(try await poll() == [4])
  }
}
