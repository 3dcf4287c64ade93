import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

/// Fixtures/ has a file of each format. Every later version must open them all, so never rewrite one.
@Suite struct FormatFixtureTests {
  struct Shelf: Identifiable, Equatable {
    let id: UUID
    var name: String
  }

  struct Item: Identifiable, Equatable {
    let id: Int
    var shelfID: UUID?
    var code: String
    var flag: Bool
    var weight: Double
    var price: Decimal
    var added: Date
    var day: CalendarDay
    var link: URL
    var photo: Data
    var status: Specimen.Status
    var tags: [String]
  }

  static let shelves = Table(
    "shelf", Shelf.init, Column("id", \Shelf.id).primaryKey(),
    Column("name", \Shelf.name).fullTextIndexed())
  static let items = Table(
    "item", Item.init, Column("id", \Item.id).primaryKey(),
    Column("shelfID", \Item.shelfID).references(shelves, onDelete: .cascade),
    Column("code", \Item.code).unique(), Column("flag", \Item.flag),
    Column("weight", \Item.weight).indexed(.reverse), Column("price", \Item.price),
    Column("added", \Item.added), Column("day", \Item.day), Column("link", \Item.link),
    Column("photo", \Item.photo), Column("status", \Item.status),
    Column("tags", \Item.tags, as: .json))
  static let shelf = Shelf(
    id: UUID(uuidString: "00112233-4455-6677-8899-AABBCCDDEEFF")!, name: "Crème 東京")
  static let item = Item(
    id: 1, shelfID: shelf.id, code: "é", flag: true, weight: 0.1, price: Decimal(1999) / 100,
    added: Date(timeIntervalSinceReferenceDate: 1e9 + 0.123),
    day: CalendarDay(year: 2024, month: 12, day: 30)!,
    link: URL(string: "https://example.com/a?b")!, photo: Data([0, 255]), status: .closed,
    tags: ["a"])

  static func open(_ file: URL) throws -> Store {
    try Store.openAndWait(
      file, schema: [shelves, items],
      migrations: [Migration("first") { _ in throw CancellationError() }])
  }

  @Test func aFileOfFormat1OpensWhole() async throws {
    let scratch = try fixture("format-1")
    let contents = {
      let connection = try Connection(path: scratch.path, access: .readWrite)
      return try ["shelf", "item", "liverows_log"].map {
        try connection.rows("SELECT * FROM \(name: $0)")
      } + [connection.rows("SELECT * FROM sqlite_master WHERE name <> 'liverows_declared'")]
    }
    // It gains a record of its declarations, and its full-text index is written again.
    let before = try contents()
    try Self.open(scratch.file).close()
    #expect(try contents() == before)

    let store = try Self.open(scratch.file)
    var watcher = try await Watcher(Query<Item>(), in: store)
    #expect(Array(watcher.snapshot.rows) == [Self.item])
    #expect(
      try await store.read {
        try $0.fetch(Query<Shelf>().matching(fullText: "creme 京", in: \.name))
      } == [Self.shelf])
    // The file once had an item 2.
    let added = try await store.write { db in
      try db.delete(Shelf.self, id: Self.shelf.id)
      return try db.insert { Self.copy(id: $0) }
    }
    #expect(try await watcher.next().deleted.map(\.id) == [1] && added.id == 3)
  }

  @Test func aFileOfFormat1GainsItsOrders() async throws {
    let scratch = try fixture("format-1")
    var configuration = Store.Configuration()
    configuration.smallTable = 0
    let byCode = Query<Item>().sorted(by: \.code)
    let store = try await Store.open(
      scratch.file, schema: [Self.shelves, Self.items.indexed(by: Sort(\.code), Sort(\.added))],
      migrations: [Migration("first") { _ in }], configuration: configuration)
    #expect(try store.ids(byCode.limit(5)) == [1])
    await store.finishUpkeep()
    #expect(
      try await store.read { try $0.fetch(Int.self, sql: "SELECT rows FROM liverows_order_build") }
        == [1])
    #expect(try await store.read { try $0.fetch(byCode.limit(5)) } == [Self.item])
  }

  @Test func aFileOfFormat1GainsAnOutbox() async throws {
    let scratch = try fixture("format-1")
    let store = try Self.open(scratch.file)
    let outbox = Outbox("items", of: Item.self, in: store)
    var edited = Self.item
    edited.flag = false
    try await store.write { [edited] in try $0.save(edited) }

    let report = try await outbox.send { change in
      #expect(change.original == Self.item && change.changedColumns == ["flag"])
      return nil
    }
    #expect(report.sent == 1)
    #expect(try await store.read { try $0.fetch(Query<Item>()) } == [edited])
  }

  @Test func aFileOfFormat1GainsAReplica() async throws {
    let scratch = try fixture("format-1")
    let otherScratch = try Scratch()
    let backend = MemoryBackend()
    let store = try Self.open(scratch.file)
    let other = try await Store.open(otherScratch.file, schema: [Self.shelves])
    for device in [store, other] {
      try await Replica(device, tables: [Self.shelves], backend: backend).sync()
    }
    #expect(try await other.read { try $0.fetch(Query<Shelf>()) } == [Self.shelf])
    #expect(try await store.read { try $0.fetch(Query<Item>()) } == [Self.item])
  }

  static func copy(id: Int) -> Item {
    Item(
      id: id, code: "other", flag: false, weight: 0, price: 0, added: item.added, day: item.day,
      link: item.link, photo: Data(), status: .open, tags: [])
  }
}
