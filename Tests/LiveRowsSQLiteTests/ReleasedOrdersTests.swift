import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

/// A release wrote `format-1-orders.sqlite`, so never rewrite it.
///
/// It has 1,100 books, since a table of 1,000 gets no stored order. An order by title, one by author
/// and a full-text index are built, a step has run, and the ids up to 1,102 have been made. Another
/// tool has then renamed book 7 and author 4, deleted book 5 and added book 1,101, so all three lag.
@Suite(.timeLimit(.minutes(10))) struct ReleasedOrdersTests {
  struct Author: Identifiable, Equatable {
    let id: Int
    var name: String
  }

  struct Book: Identifiable, Equatable {
    let id: Int
    var authorID: Int
    var title: String
    var pages: Int
  }

  struct Credit: Identifiable, Equatable {
    var book: Book
    var author: Author?
    var id: Int { book.id }
  }

  static let authors = Table(
    "author", Author.init, Column("id", \Author.id).primaryKey(), Column("name", \Author.name))
  static let books = Table(
    "book", Book.init, Column("id", \Book.id).primaryKey(),
    Column("authorID", \Book.authorID).references(authors, onDelete: .cascade),
    Column("title", \Book.title).indexed().fullTextIndexed(), Column("pages", \Book.pages))
  static let credits = Join(
    Credit.init, Root("book", \Credit.book, books),
    ToOne("author", \Credit.author, authors, via: \Book.authorID))
  static let byTitle = Query<Book>().sorted(by: \.title)
  static let byAuthor = Query<Credit>().sorted(by: \.author?.name).sorted(by: \.book.title)

  /// Every book of the file, in the order of their titles.
  static let stored: [Book] =
    [Book(id: 7, authorID: 2, title: "Aardvark tales", pages: 14)]
    + ["apple", "Birch", "crème", "Delta", "Éclair"].enumerated().flatMap { place, word in
      (1...1100).filter { $0 % 5 == place && $0 != 5 && $0 != 7 }.map { book($0, word) }
    } + [Book(id: 1101, authorID: 1, title: "Zebra crossing", pages: 9)]

  static func book(_ id: Int, _ word: String) -> Book {
    Book(id: id, authorID: id % 100 == 0 ? 4 : id % 3 + 1, title: "\(word) \(id)", pages: 2 * id)
  }

  let scratch: Scratch

  init() throws { scratch = try fixture("format-1-orders") }

  func open() async throws -> Store {
    try await Store.open(
      scratch.file, schema: [Self.credits, OrderIndex(Self.byAuthor)],
      migrations: [Migration("sheets as pages") { _ in Issue.record("The step ran again.") }])
  }

  func found(_ text: String, in store: Store) async throws -> [Int] {
    try await store.read { try $0.fetch(Self.byTitle.matching(fullText: text, in: \.title)) }
      .map(\.id)
  }

  @Test func everyRowIsThere() async throws {
    let store = try await open()
    #expect(try await store.read { try $0.fetch(Self.byTitle) } == Self.stored)
    #expect(
      try await store.read { try $0.fetch(Query<Author>()) } == [
        Author(id: 1, name: "Zoë"), Author(id: 2, name: "Émile"), Author(id: 3, name: "adam"),
        Author(id: 4, name: "Abe"),
      ])
    #expect(try await store.checkIntegrity() == [])
  }

  @Test func theOrdersHaveEveryRowInItsPlace() async throws {
    let store = try await open()
    let titles = try await store.observeOnDemand(Self.byTitle).snapshot()
    #expect(Array(titles.rows.ids) == Self.stored.map(\.id))
    let credits = try await store.observeOnDemand(Self.byAuthor).snapshot()
    let expected = [4, 3, 2, 1].flatMap { author in Self.stored.filter { $0.authorID == author } }
    #expect(Array(credits.rows.ids) == expected.map(\.id))
    let last = try await store.observe(Self.byTitle.window(3, at: .end)).snapshot()
    #expect(last.rows.map(\.title) == ["Éclair 1094", "Éclair 1099", "Zebra crossing"])
  }

  @Test func theReleasedTablesAreEmptiedAndPackedOrdersComeToServe() async throws {
    let tool = try Connection(path: scratch.path, access: .readWrite)
    func releasedRowCount() throws -> Int {
      var count = 0
      for table in ["liverows_order", "liverows_order_sorted", "liverows_order_keyed"]
      where try tool.hasObject(named: table) {
        count += try tool.rows("SELECT 1 FROM \(name: table)").count
      }
      return count
    }
    #expect(try releasedRowCount() > 4400)
    let store = try await open()
    #expect(try store.ids(Self.byTitle.limit(4)) == [7, 10, 15, 20])
    await store.finishUpkeep()
    #expect(try releasedRowCount() == 0)
    #expect(
      try tool.rows("SELECT rows FROM liverows_order_build") == [
        [.integer(1100)], [.integer(1100)],
      ])
    let remarks = try store.readAndWait { db in
      try [db.explain(Self.byTitle.limit(5)).remarks, db.explain(Self.byAuthor.limit(5)).remarks]
    }
    #expect(remarks.allSatisfy { $0.first?.hasSuffix("serves it.") == true })
    let titles = try await store.observeOnDemand(Self.byTitle).snapshot()
    #expect(Array(titles.rows.ids) == Self.stored.map(\.id))
    #expect(try store.ids(Self.byAuthor.limit(3)) == [100, 200, 300])
    #expect(try await store.checkIntegrity() == [])
  }

  @Test func searchesFindWhatTheRowsNowSay() async throws {
    let store = try await open()
    #expect(try await found("ECLAIR 109", in: store) == [109, 1094, 1099])
    #expect(try await found("birch", in: store) == Array(stride(from: 1, to: 1100, by: 5)))
    #expect(try await found("aard", in: store) == [7])
    #expect(try await found("zebra", in: store) == [1101])
    #expect(try await found("creme 7", in: store).prefix(3) == [72, 77, 702])
    #expect(try await found("apple 5", in: store).prefix(3) == [50, 55, 500])
  }

  @Test func listsAndSearchesFollowFurtherEdits() async throws {
    let store = try await open()
    var titles = try await Watcher(Self.byTitle.limit(4), in: store)
    var credits = try await Watcher(Self.byAuthor.limit(3), in: store)
    #expect(Array(titles.snapshot.rows.ids) == [7, 10, 15, 20])
    #expect(Array(credits.snapshot.rows.ids) == [100, 200, 300])

    let added = try await store.write { db in
      try db.update(Book.self, id: 10) { $0.title = "Zebra finch" }
      try db.delete(Author.self, id: 4)
      return try db.insert { Book(id: $0, authorID: 3, title: "Abacus", pages: 1) }
    }
    #expect(added.id == 1103)
    try await titles.next()
    try await credits.next()
    #expect(Array(titles.snapshot.rows.ids) == [7, 1103, 15, 20])
    #expect(Array(credits.snapshot.rows.ids) == [1103, 20, 35])
    #expect(try await found("zebra", in: store) == [1101, 10])
    try store.close()

    // The cascade has taken the eleven books of author 4.
    let reopened = try await open()
    let kept = Self.stored.dropFirst().filter { $0.authorID != 4 && $0.id != 10 }.map(\.id)
    let all = try await reopened.observeOnDemand(Self.byTitle).snapshot()
    #expect(Array(all.rows.ids) == [7, 1103] + kept + [10])
    #expect(try await found("apple 100", in: reopened) == [1005])
  }
}
