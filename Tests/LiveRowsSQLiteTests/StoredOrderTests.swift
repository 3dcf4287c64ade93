import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(10))) struct StoredOrderTests {
  static let byOwner = Query<Entry>().sectioned(by: \.owner?.id, sortedBy: \.owner?.name).sorted(
    by: \.car.model, .reverse)
  static let words = ["", "a", "A", "á", "b 2", "B 10", "Øl", "7", "漢", "zebra", " z"]

  struct Memo: Identifiable, Equatable {
    let id: Int
    var text: String
  }
  static let notes = Table(
    "memo", Memo.init, Column("id", \Memo.id).primaryKey(),
    Column("text", \Memo.text).fullTextIndexed())

  let scratch: Scratch
  let byModel = Query<Car>().sorted(by: \.model)

  init() throws { scratch = try Scratch() }

  func open(_ schema: [Declaration] = Garage.schema + [OrderIndex(byOwner)], smallTable: Int = 4)
    throws -> Store
  {
    var configuration = Store.Configuration()
    configuration.smallTable = smallTable
    return try Store.openAndWait(scratch.file, schema: schema, configuration: configuration)
  }

  func fill(_ store: Store, cars: Int) async throws {
    try await store.write { db in
      try db.insert(contentsOf: (1...6).map { Person(id: $0, name: Self.words[$0]) })
      try db.insert(
        contentsOf: (1...cars).map {
          Car(
            id: $0, model: "\(Self.words[$0 % 11])\($0 * 7919 % 1000)",
            ownerID: $0 % 7 == 0 ? nil : $0 % 7)
        })
    }
  }

  /// Has a window ask for the query's order, and waits until that is built.
  func build<Row, Key>(_ query: SectionedQuery<Row, Key>, in store: Store) async throws {
    _ = try store.ids(query.limit(1))
    await store.finishUpkeep()
    #expect(try remarks(query, in: store).first?.hasSuffix("serves it.") == true, "\(query)")
  }

  func remarks<Row, Key>(_ query: SectionedQuery<Row, Key>, in store: Store) throws -> [String] {
    try store.readAndWait { try $0.explain(query.limit(5)).remarks }
  }

  func number(_ sql: SQL, in store: Store) throws -> Int {
    try store.readAndWait { try $0.fetch(Int.self, sql: sql)[0] }
  }

  /// SQLite's instructions for the first rows of a query, in thousands.
  func work<Row, Key>(of query: SectionedQuery<Row, Key>, in store: Store) throws -> Int {
    try store.readAndWait { db in
      let before = try db.activeConnection().work
      _ = try db.fetch(query.limit(20))
      return try db.activeConnection().work - before
    }
  }

  @Test func anIndexOnTextComesToServeItsOrder_andOnlyOnceItIsUsed() async throws {
    let store = try open(Garage.schema, smallTable: 1000)
    try await fill(store, cars: 20_000)
    await store.finishUpkeep()
    #expect(try number("SELECT count(*) FROM liverows_order_page", in: store) == 0)
    #expect(try remarks(byModel, in: store).first?.hasSuffix("once it is built.") == true)
    let scan = try work(of: Query<Car>().sorted(by: \.model, .reverse).limit(10), in: store)
    try await build(byModel, in: store)
    try store.close()
    let reopened = try open(Garage.schema)
    for query in [byModel, Query().sorted(by: \.model, .reverse), byModel.sorted(by: \.mileage)] {
      #expect(try work(of: query, in: reopened) * 8 < scan)
    }
    #expect(try work(of: Query<Entry>().sorted(by: \.car.model), in: reopened) * 8 < scan)
    // A filter that an index answers, and one that passes nothing, must not walk the whole order.
    #expect(try work(of: byModel.filter(#Predicate { $0.plate == "x" }), in: reopened) * 8 < scan)
    #expect(try work(of: byModel.filter(#Predicate { $0.mileage == 1 }), in: reopened) < 2 * scan)
  }

  @Test(arguments: 0..<4) func listsAreExactWhileTheOrderLags(seed: Int) async throws {
    var random = SeededGenerator(seed: seed)
    let store = try open()
    try await fill(store, cars: 60)
    let all = Query<Entry>()
    let orders = [
      all.sorted(by: \.car.model).erasingKey(), all.sorted(by: \.car.model, .reverse).erasingKey(),
      all.sectioned(byInitialOf: \.car.model).sorted(by: \.car.model).erasingKey(),
      all.sectioned(byInitialOf: \.car.model, .reverse).sorted(by: \.car.model, .reverse)
        .erasingKey(),
      all.sectioned(by: \.car.model).sorted(by: \.car.mileage).erasingKey(),
      Self.byOwner.erasingKey(),
    ]
    for query in orders { try await build(query, in: store) }
    for _ in 0..<25 {
      let id = random.pick(1...70)
      let word = random.pick(Self.words)
      let statements: [SQL] = [
        "REPLACE INTO car VALUES (\(id), \(word), \(id % 3), NULL, \(id % 6 + 1))",
        "DELETE FROM car WHERE id = \(id)",
        "UPDATE person SET name = \(word) WHERE id = \(id % 6)",
        "UPDATE car SET model = \(word) WHERE id % 10 = \(id % 10)",
        "UPDATE car SET id = id + 100 WHERE id = \(id) AND id + 100 NOT IN (SELECT id FROM car)",
      ]
      let sql = random.pick(statements)
      if random.chance(oneIn: 2) {
        try await store.write { try $0.execute(sql) }
      } else {
        try Connection(path: scratch.path, access: .readWrite).run(sql)
      }
      let order = random.pick(orders)
      let query = random.pick([order, order.filter(#Predicate { $0.car.mileage == 0 })])
      let whole = try await store.observe(query).snapshot()
      #expect(
        try await store.observeOnDemand(query).snapshot().outline { $0?.id ?? 0 }
          == whole.outline(\.id), "\(query)")
      for (anchor, end) in [(WindowAnchor<Int>.start, ListEnd.end), (.end, .start)] {
        let list = store.observe(query.window(3, at: anchor))
        while try await list.snapshot().hasMore(at: end) { list.loadMore(at: end) }
        #expect(try await list.snapshot().outline(\.id) == whole.outline(\.id), "\(query)")
      }
    }
  }

  @Test(arguments: [
    "UPDATE car SET model = 'x' || (100 - id)", "CREATE TABLE other (id)",
    "INSERT INTO liverows_log (tbl, whole) VALUES ('car', 1)",
    "WITH n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 40000) INSERT INTO country SELECT i, '' FROM n",
    "UPDATE liverows_order_page SET data = x'00' WHERE number & 65535 = 4",
    "UPDATE liverows_order_page SET data = CAST(number AS BLOB)",
  ])
  func anOrderThatIsBehindOrLostIsMadeGood(sql: String) async throws {
    let store = try open(Garage.schema)
    try await fill(store, cars: 90)
    try await build(byModel, in: store)
    try foreign(scratch, sql, "UPDATE car SET model = '' WHERE id = 5")
    for _ in 0..<2 {
      #expect(
        try await Array(store.observeOnDemand(byModel).snapshot().rows.ids) == store.ids(byModel))
      #expect(try store.ids(byModel.limit(40)) == Array(store.ids(byModel).prefix(40)))
      try await build(byModel, in: store)
    }
    #expect(try number("SELECT sum(rows) FROM liverows_order_build", in: store) == 90)
    #expect(
      try number(
        "SELECT count(*) FROM liverows_order_page WHERE data = x'00' OR data = CAST(number AS BLOB)",
        in: store) == 0)
  }

  @Test func membersFormulasAndTextDatesCanBeStored() async throws {
    struct Event: Identifiable, Equatable {
      let id: UUID
      var date: Date
    }
    let events = Table(
      "event", Event.init, Column("id", \Event.id).primaryKey(),
      Column("date", \Event.date, as: .iso8601Text).indexed())
    let latest = Query<Inbox>().sorted(by: \.last?.message.sentAt, .reverse)
    let formula = Query<Chat>().sorted(by: RowFormula(format: "readAt * readAt", as: Int.self))
    let wanted = Set(1...40)
    let others = Set((1...40).reversed())
    let among = [wanted, others].map { ids in
      Query<Chat>().sorted(by: RowFormula(#Predicate { ids.contains($0.readAt) }))
    }
    let days = Query<Event>().sectioned(by: .day, of: \.date, .reverse).sorted(by: \.date, .reverse)
    struct Wrapped: Identifiable, Equatable {
      var event: Event
      var id: UUID { event.id }
    }
    let wrapped = Join(Wrapped.init, Root("event", \Wrapped.event, events))
    let plain = Query<Chat>().sorted(by: \.readAt)
    let store = try open(
      Messenger.schema + [
        wrapped, OrderIndex(latest), OrderIndex(formula), OrderIndex(among[0]), OrderIndex(plain),
      ])
    try await store.write { db in
      try db.insert(contentsOf: (1...9).map { Chat(id: $0, readAt: 4 - $0) })
      try db.insert(contentsOf: (1...20).map { Message(id: $0, chatID: $0 % 9 + 1, sentAt: $0) })
      try db.insert(
        contentsOf: (1...50).map {
          Event(id: UUID(), date: Date(timeIntervalSince1970: Double($0 * 37 % 50) * 20_000))
        })
    }
    try await build(latest, in: store)
    try await build(formula, in: store)
    try await build(days, in: store)
    try await build(among[1], in: store)
    try await build(plain, in: store)
    try await build(Query<Wrapped>().sorted(by: \.event.date), in: store)
    try foreign(
      scratch, "UPDATE message SET sentAt = 99 WHERE id = 5", "DELETE FROM message WHERE id = 20")
    #expect(
      try store.ids(latest.limit(3)) == [6, 2, 1] && store.ids(formula.limit(3)) == [4, 3, 5])
    let list = store.observe(days.window(4))
    while try await list.snapshot().hasMore() { list.loadMore() }
    #expect(try await Array(list.snapshot().rows.ids) == store.ids(days))
  }

  @Test func explainAdvisesAnOrder_andOneThatCannotBeStoredIsRefused() async throws {
    let store = try open(Garage.schema)
    #expect(
      try remarks(Query<Person>().sorted(by: \.name), in: store).first?.hasSuffix(
        "declare person.name as .indexed().") == true)
    #expect(try remarks(Self.byOwner, in: store).first?.contains("OrderIndex(query)") == true)
    for query in [Query<Car>(), Query().sorted(by: \.model, text: .localized())] {
      #expect(
        try await failure(.invalidSchema) { try open(Garage.schema + [OrderIndex(query)]) }.table
          == "car")
    }
  }

  @Test(arguments: [false, true]) func aLargeFullTextIndexIsBuiltAfterOpening(hasTextIDs: Bool)
    async throws
  {
    struct Note<ID: Hashable & Sendable>: Identifiable, Equatable {
      let id: ID
      var text: String
    }
    func check<ID: ColumnValue & Hashable>(_ id: @escaping @Sendable (Int) -> ID) async throws {
      let table = { (text: Column<Note<ID>, String>) in
        Table("note", Note<ID>.init, Column("id", \Note<ID>.id).primaryKey(), text)
      }
      let text = Column("text", \Note<ID>.text)
      try await open([table(text)]).write {
        try $0.insert(contentsOf: (1...300).map { Note(id: id($0), text: "word\($0 % 3)") })
      }
      let store = try open([table(text.fullTextIndexed())])
      let query = Query<Note<ID>>().matching(fullText: "word1", in: \.text)
      let indexed = SQL(#"SELECT count(*) FROM "liverows_text(note: text)"('word1')"#)
      // Nothing is written while it is suspended, so this is what opening left.
      await store.suspend()
      #expect(try number(indexed, in: store) < 100 && store.ids(query).count == 100)
      store.resume()
      try await store.write { try $0.save(Note(id: id(3), text: "word1")) }
      await store.finishUpkeep()
      #expect(try number(indexed, in: store) == 101 && store.ids(query).count == 101)
      try await store.write { try $0.execute("DELETE FROM note WHERE text = 'word1'") }
      #expect(try store.ids(query) == [])
      await store.finishUpkeep()
      #expect(try number(indexed, in: store) == 0)
    }
    if hasTextIDs { try await check { "n\($0)" } } else { try await check { $0 } }
  }

  /// The gap ends at each place that a step of the catching up could end at.
  @Test(arguments: 1...12) func entriesThatWereTrimmedAwayAreNeverPassedOver(gap: Int) async throws
  {
    let store = try open([Self.notes])
    try await store.write { try $0.insert(contentsOf: (0...30).map { Memo(id: $0, text: "old") }) }
    await store.finishUpkeep()
    await store.suspend()
    for id in 0...gap { try foreign(scratch, "UPDATE memo SET text = 'new' WHERE id = \(id)") }
    try foreign(scratch, "DELETE FROM liverows_log")
    store.resume()
    await store.finishUpkeep()
    #expect(try store.ids(Query<Memo>().matching(fullText: "new", in: \.text)) == Array(0...gap))
  }

  @Test func buildsThatWereCutShortOrAreNoLongerDeclaredAreDeleted() async throws {
    let store = try open(Garage.schema + [OrderIndex(byModel)])
    try await fill(store, cars: 90)
    try await build(byModel, in: store)
    let pages: SQL = "SELECT count(*) FROM liverows_order_page"
    let pageCount = try number(pages, in: store)
    try store.close()
    for id in 2...4 {
      try foreign(
        scratch,
        "INSERT INTO liverows_order_build (id, token, name, schema, objects, seq) SELECT \(id), 0, name, schema, objects, seq FROM liverows_order_build WHERE id = 1",
        "INSERT INTO liverows_order_page SELECT number + (\(id - 1) << 32), data FROM liverows_order_page WHERE number >> 32 = 1"
      )
    }
    try foreign(scratch, "DELETE FROM liverows_order_build WHERE id = 1")
    let reopened = try open(Garage.schema + [OrderIndex(byModel)])
    await reopened.finishUpkeep()
    #expect(try number(pages, in: reopened) == pageCount)
    #expect(try number("SELECT count(*) FROM liverows_order_build", in: reopened) == 1)
    try reopened.close()
    let last = try open([Self.notes])
    await last.finishUpkeep()
    #expect(try number(pages, in: last) == 0)
  }
}
