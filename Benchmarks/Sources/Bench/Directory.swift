import Foundation
import LiveRows
import LiveRowsSQLite

struct Contact: Identifiable, Equatable {
  let id: Int
  var name: String
}

/// One narrow table of short names, which SQL can fill with millions of rows in seconds.
enum Directory {
  /// A word that follows the name in each row whose id leaves `remainder` when divided by `period`.
  /// Periods are multiples of ten, and remainders differ in their last digit, so no row has two.
  struct Word {
    let text: String
    let period: Int
    let remainder: Int

    func count(among rows: Int) -> Int { (rows - remainder + period) / period }
  }

  static let aToZ: SectionedQuery<Contact, String> =
    Query<Contact>().sorted(by: \.name).sectioned(byInitialOf: \.name)
  static let plainSchema: [Declaration] = [table(name: Column("name", \Contact.name))]
  static let orderedSchema: [Declaration] = plainSchema + [OrderIndex(aToZ)]
  static let searchableSchema: [Declaration] = [
    table(name: Column("name", \Contact.name).fullTextIndexed()), OrderIndex(aToZ),
  ]

  static let commonWord: Word = Word(text: "north", period: 10, remainder: 1)
  static let middlingWords: [Word] = [
    Word(text: "south", period: 300, remainder: 2),
    Word(text: "east", period: 3000, remainder: 3),
    Word(text: "west", period: 30_000, remainder: 4),
  ]

  /// About ten rows have it, however many there are.
  static func rareWord(rows: Int) -> Word {
    Word(text: "upper", period: max(rows / 100, 1) * 10, remainder: 5)
  }

  static func open(_ file: URL, schema: [Declaration]) async throws -> Store {
    try await Store.open(file, schema: schema, configuration: .likeTheBaselines)
  }

  /// Makes a file with no stored order. A name is an initial and three syllables, by a hash of its id.
  static func fill(_ file: URL, rows: Int) async throws {
    let words: [Word] = [commonWord, rareWord(rows: rows)] + middlingWords
    let cases: [String] = words.map {
      "WHEN id % \($0.period) = \($0.remainder) THEN ' \($0.text)'"
    }
    let syllables: String = "'akelimonuratesilodumifob'"
    let insert: String = """
      WITH RECURSIVE counter(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM counter LIMIT \(rows))
      INSERT INTO contact (id, name)
      SELECT id, char(65 + hash % 26)
        || substr(\(syllables), 1 + hash / 26 % 12 * 2, 2)
        || substr(\(syllables), 1 + hash / 312 % 12 * 2, 2)
        || substr(\(syllables), 1 + hash / 3744 % 12 * 2, 2)
        || CASE \(cases.joined(separator: " ")) ELSE '' END
      FROM (SELECT id, id * 2654435761 % 4294967291 AS hash FROM counter)
      """
    let store = try await open(file, schema: plainSchema)
    try await store.write { try $0.execute(SQL(text: insert)) }
    try store.close()
  }

  /// A small table gets no order, and so has none to wait for.
  static func waitForOrder(in store: Store, rows: Int) async throws {
    guard rows > 1000 else { return }
    try await wait(in: store, for: aToZ) { $0.remarks.contains { $0.hasSuffix("serves it.") } }
  }

  static func waitForTextIndex(in store: Store) async throws {
    let search = aToZ.matching(fullText: commonWord.text, in: \.name)
    try await wait(in: store, for: search) { $0.sql.contains("MATCH") }
  }

  private static func wait(
    in store: Store, for query: SectionedQuery<Contact, String>,
    until isBuilt: (QueryExplanation) -> Bool
  ) async throws {
    let deadline = ContinuousClock.now + .seconds(600)
    while true {
      let explanation: QueryExplanation = try await store.read { try $0.explain(query) }
      if isBuilt(explanation) { return }
      verify(ContinuousClock.now < deadline, "an index is built within ten minutes")
      try await Task.sleep(for: .milliseconds(200))
    }
  }

  private static func table(name: Column<Contact, String>) -> Table<Contact> {
    Table("contact", Contact.init, Column("id", \Contact.id).primaryKey(), name)
  }
}
