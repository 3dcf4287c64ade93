import Foundation
import LiveRows
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

/// Unique keys are judged on the end state.
@Suite(.timeLimit(.minutes(10))) struct EndStateTests {
  struct Shelf: Identifiable, Equatable {
    let id: Int
    var name: String
  }

  struct Book: Identifiable, Equatable {
    let id: Int
    var shelfID: Int
    var isRead = false
  }

  static let shelves = Table(
    "shelf", Shelf.init, Column("id", \Shelf.id).primaryKey(), Column("name", \Shelf.name).unique())
  static let books = Table(
    "book", Book.init, Column("id", \Book.id).primaryKey(),
    Column("shelfID", \Book.shelfID).references(shelves, onDelete: .cascade),
    Column("isRead", \Book.isRead))

  let store: Store
  let runs = Locked(0)

  init() throws { store = try Store.inMemory(schema: [Self.shelves, Self.books]) }

  /// A record is words: `1:a` names a shelf, `1+` adds to its name, `-1` deletes it, and `7>1` puts a
  /// book on it.
  var sync: Sync<String> {
    Sync("shelves", into: store) { [runs] record, merge in
      runs.withLock { $0 += 1 }
      for word in record.split(separator: "&") {
        let parts = word.split { ":+>".contains($0) }
        let id = Int(parts[0])!
        if id < 0 {
          try merge.delete(Shelf.self, id: -id)
        } else if word.contains(">") {
          try merge.upsert(Book(id: id, shelfID: Int(parts[1])!), keeping: \.isRead)
        } else {
          try merge.upsert(Shelf.self, id: id) {
            Shelf(id: id, name: parts.count == 2 ? String(parts[1]) : ($0?.name ?? "") + "+")
          }
        }
      }
    }
  }

  func pages(_ text: String) -> [[String]] {
    text.split(separator: "|").map { $0.split(separator: " ").map(String.init) }
  }

  @discardableResult
  func run(_ sync: Sync<String>, _ text: String) async throws -> SyncReport {
    try await sync.run { merge in for page in pages(text) { try await merge(page) } }
  }

  func contents() async throws -> String {
    try await store.read { db in
      try
        (db.fetch(Query<Shelf>()).map { "\($0.id):\($0.name)" }
        + db.fetch(Query<Book>()).map { "\($0.id)>\($0.shelfID)\($0.isRead ? "" : " unread")" })
        .joined(separator: " ")
    }
  }

  func fill(_ text: String) async throws {
    try await run(sync, text)
    try await store.write { try $0.execute("UPDATE book SET isRead = 1") }
    runs.withLock { $0 = 0 }
  }

  @Test(
    arguments: [
      ("1:b 2:a 3:c 7>1", "1:b 2:a 3:c 7>1"), ("1:b | 2:c | 3:a 7>1", "1:b 2:c 3:a 7>1"),
      ("4:a 7>4 2:b", "2:b 4:a 7>4"), ("7>4 | 4:a | 2:c", "2:c 4:a 7>4"),
      ("1:b | 1+ | 2:a 7>1", "1:b+ 2:a 7>1"), ("1:b 1+ 2:b 7>1", "1:b+ 2:b 7>1"),
      ("1:b&3:x | 3:y | 2:a 7>1", "1:b 2:a 3:y 7>1"), ("2:c | -2 | 1:b 3:a 7>1", "1:b 3:a 7>1"),
      ("4:a 7>4 | -1 | 2:b", "2:b 4:a 7>4"), ("7>4 -1 | 4:a", "4:a 7>4"), ("7>4 4:x -1", "4:x 7>4"),
    ], 0..<3)
  func valuesSwapShiftAndPassOn(change: (pages: String, result: String), mode: Int) async throws {
    try await fill("1:a 2:b 3:c 7>1")
    var mirror = sync.removingAbsent(from: Query<Shelf>())
    mirror.isAtomic = mode == 1
    mirror.skipsBadRecords = mode != 2
    let report = try await run(mirror, change.pages)
    #expect(try await contents() == change.result)
    #expect(report.skipped == [] && report.removalWithheld == nil && report.waiting == 0)
  }

  @Test(arguments: [false, true]) func aRowThatIsMovingOutlivesItsOldGrandparent(
    isByTombstone: Bool
  ) async throws {
    struct Page: Identifiable, Equatable { let id: Int, bookID: Int }
    let pages = Table(
      "page", Page.init, Column("id", \Page.id).primaryKey(),
      Column("bookID", \Page.bookID).references(Self.books, onDelete: .cascade))
    let store = try Store.inMemory(schema: [Self.shelves, Self.books, pages])
    try await store.write {
      try $0.execute(
        "INSERT INTO shelf VALUES (1, 'a'), (2, 'b'); INSERT INTO book VALUES (7, 1, 0); INSERT INTO page VALUES (5, 7)"
      )
    }
    let sync = Sync("pages", into: store) { (step: Int, merge) in
      try merge.upsert(Shelf(id: 2, name: "b"))
      if step == 0 { try merge.upsert(Page(id: 5, bookID: 8)) }
      if step == 1 { try merge.delete(Shelf.self, id: 1) }
      if step == 2 { try merge.upsert(Book(id: 8, shelfID: 2)) }
    }.removingAbsent(from: Query<Shelf>())
    try await sync.run { merge in
      for page in isByTombstone ? [[0, 1], [2]] : [[0]] { try await merge(page) }
    }
    #expect(
      try await store.read { try $0.fetch(Query<Page>()) }.map(\.bookID) == [isByTombstone ? 8 : 7])
  }

  @Test func aListSeesASwapAsOneBatchAndNoStandIn() async throws {
    try await fill("1:a 2:b")
    let updates = store.observe(Query<Shelf>()).updates.subscribe()
    _ = await updates.next()
    #expect(try await sync.merge(["1:b", "2:a"]).counts == [0, 2, 0, 0])
    #expect(try await updates.next()?.get().snapshot.rows.map(\.name) == ["b", "a"])
  }

  @Test(arguments: [false, true]) func aTrueClashIsSkippedWholeAndSpoilsNoSwap(isAtomic: Bool)
    async throws
  {
    try await fill("1:a 2:b 3:c 4:d 5:e")
    var sync = sync
    sync.isAtomic = isAtomic
    let report = try await run(sync, "4:c 1:b 3:e&7>3 | 2:a 6:f")
    #expect(try await contents() == "1:b 2:a 3:c 4:d 5:e 6:f" && report.counts == [1, 2, 0, 0])
    #expect(report.skipped.map { [$0.page, $0.position] } == [[1, 1], [1, 3]])
    sync.skipsBadRecords = false
    try await failure(.badRecord) { try await run(sync, "8:h 3:e | 9:i") }
    #expect(try await contents() == "1:b 2:a 3:c 4:d 5:e 6:f")
  }

  @Test func theRestOfAPageDoesNotWait() async throws {
    try await fill("1:a 2:b")
    try await sync.run { merge in
      try await merge(["1:b", "3:c"])
      #expect(try await contents() == "1:a 2:b 3:c")
      try await merge(["2:a"])
    }
    #expect(try await contents() == "1:b 2:a 3:c")
  }

  @Test(arguments: [false, true], [false, true])
  func aLongShiftRunsEachRecordAFewTimes(isBlocked: Bool, isReversed: Bool) async throws {
    try await fill(
      (1...200).map { "\($0):n\($0)" }.joined(separator: " ") + (isBlocked ? " 999:n201" : ""))
    let records = (1...200).map { "\($0):n\($0 + 1)\($0 % 50 == 0 ? " |" : "")" }
    let report = try await run(
      sync, (isReversed ? records.reversed() : records).joined(separator: " "))
    #expect(
      report.updated == (isBlocked ? 0 : 200) && report.skipped.count == (isBlocked ? 200 : 0))
    #expect(runs.value <= 5 * 200)
  }

  @Test func aDeltaSettlesWithItsDeletionsAndHoldsItsCursorUntilThen() async throws {
    try await fill("1:a 2:b")
    let page = { (records: String, rest: String) in
      Server.Response.ok(#"{"r": [\#(records)], \#(rest)}"#)
    }
    let clashing = page(#""4:b""#, #""t": "2", "more": true"#)
    let server = Server(
      page(#""3:a""#, #""deleted": [1], "t": "1", "more": true"#), clashing, .status(400), clashing,
      .status(400), clashing, page("", #""deleted": [2], "t": "3", "more": false"#))
    let source = HTTPSource(
      server.url(), recordsAt: "r", paging: .cursor(at: "t", parameter: "t", while: "more")
    )
    .delta(cursorAt: "t", parameter: "t")
    let delta = sync.deleting(Shelf.self, listedAt: "deleted")
    try await failure(.status) { try await delta.run(from: source) }
    #expect(try await contents() == "2:b 3:a")
    let pager = delta.pager(from: source)
    #expect(try await pager.loadNextPage().skipped.count == 1)
    try await failure(.status) { try await pager.loadNextPage() }
    for _ in 0..<2 { try await delta.run(from: source) }
    #expect(try await contents() == "3:a 4:b")
    #expect(server.requests.map(\.target.last!) == Array("/1212123"))
  }

  @Test func aClashThatAPartialPageLeavesOpenHoldsTheCursor() async throws {
    try await fill("1:a")
    let server = Server(
      .ok(#"{"r": ["2:a"], "t": "1", "more": true}"#),
      .status(206, #"{"r": [], "t": "2", "more": false}"#))
    let source = HTTPSource(
      server.url(), recordsAt: "r", paging: .cursor(at: "t", parameter: "t", while: "more")
    )
    .delta(cursorAt: "t", parameter: "t")
    for _ in 0..<2 { try await sync.run(from: source) }
    #expect(server.requests.map(\.target) == ["/", "/?t=1", "/"])
  }

  @Test func aValueMayPassWithinACheckedTableOrBetweenLinks() async throws {
    struct Slot: Identifiable, Equatable {
      let id: Int
      var list: Int, item: Int, position: Int
    }
    let slots = Table(
      "slot", Slot.init, Column("id", \Slot.id).primaryKey(), Column("list", \Slot.list),
      Column("item", \Slot.item), Column("position", \Slot.position))
    let store = try Store.inMemory(schema: [slots])
    try await store.write {
      try $0.execute(
        """
        DROP TABLE slot;
        CREATE TABLE slot (id INTEGER PRIMARY KEY, list INTEGER NOT NULL, item INTEGER NOT NULL,
          position INTEGER NOT NULL CHECK (position < 9), UNIQUE (position, list), UNIQUE (list, item)) STRICT
        """)
    }
    let sync = Sync("slots", into: store) { (items: [Int], merge) in
      try merge.setLinks(from: \Slot.list, 1, to: \.item, items) {
        Slot(id: $0, list: 1, item: $1, position: $2)
      }
    }
    for records in [[[1, 2, 3]], [[3, 1, 2]], [[4, 2, 3, 1], [1, 4, 3]]] {
      #expect(try await sync.merge(records).skipped == [])
      let stored = try await store.read { try $0.fetch(Query<Slot>().sorted(by: \.position)) }
      #expect(stored.map(\.item) == records.last && stored.map(\.list).allSatisfy { $0 == 1 })
    }
  }

  struct Step: Identifiable, Equatable {
    let id: Int
    var after: Int?

    static let table: Table<Step> = Table(
      "step", Step.init, Column("id", \Step.id).primaryKey(),
      Column("after", \Step.after).references(table))
  }

  @Test func removingAChainCostsAsMuchAsItIsLong() async throws {
    func work(length: Int) async throws -> Int {
      let store = try Store.inMemory(schema: [Step.table])
      try await store.write { db in
        try db.insert(contentsOf: (1...length).map { Step(id: $0, after: $0 > 1 ? $0 - 1 : nil) })
      }
      let before = try await store.write { try $0.activeConnection().work }
      let report = try await Sync("steps", into: store) { (id: Int, merge) in
        try merge.upsert(Step(id: id))
      }
      .removingAbsent(from: Query<Step>()).run { try await $0([1]) }
      #expect(report.removed == length - 1)
      return try await store.write { try $0.activeConnection().work } - before
    }
    #expect(try await work(length: 4000) < 5 * work(length: 1000))
  }
}
