import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

@Suite struct MigrationTests {
  /// Any row of an id and one more value.
  struct Row<Value: Equatable & Sendable>: Identifiable, Equatable {
    let id: Int
    var value: Value
  }

  struct Pet: Identifiable, Equatable {
    let id: Int
    var ownerID: Int
  }

  let scratch: Scratch

  static func table<Value>(_ column: Column<Row<Value>, Value>, named name: String = "owner")
    -> Table<Row<Value>>
  {
    Table(name, Row.init, Column("id", \Row<Value>.id).primaryKey(), column)
  }

  static func pets<Value>(of owners: Table<Row<Value>>) -> Table<Pet> {
    Table(
      "pet", Pet.init, Column("id", \Pet.id).primaryKey(),
      Column("ownerID", \Pet.ownerID).references(owners, onDelete: .cascade))
  }

  static let first = table(Column("age", \Row<String?>.value).indexed())
  static let numeric = table(Column("age", \Row<Int>.value).indexed())
  static let toNumbers = Migration("ages as numbers") {
    try $0.rebuild(numeric, setting: ["age": "CAST(coalesce(age, \(0)) AS INTEGER)"])
  }

  init() throws {
    scratch = try Scratch()
    let store = try Store.openAndWait(
      scratch.file, schema: [Self.first, Self.pets(of: Self.first)])
    try store.writeAndWait { db in
      try db.insert(contentsOf: [Row<String?>(id: 1, value: "42"), Row(id: 2, value: nil)])
      try db.insert(Pet(id: 1, ownerID: 1))
    }
    try store.close()
  }

  @discardableResult
  func open<Value>(_ table: Table<Row<Value>>, _ migrations: Migration..., migrates: Bool = true)
    throws -> Store
  {
    var configuration = Store.Configuration()
    configuration.migrates = migrates
    return try Store.openAndWait(
      scratch.file, schema: [table, Self.pets(of: table)], migrations: migrations,
      configuration: configuration)
  }

  func values<Value>(_ table: Table<Row<Value>>, in store: Store) throws -> [Value] {
    defer { try? store.close() }
    return try store.readAndWait { try $0.fetch(Query<Row<Value>>()) }.map(\.value)
  }

  /// The error with which opening refuses, and leaves the file byte for byte as it was.
  @discardableResult
  func refusal(
    _ code: LiveRowsError.Code, sourceLocation: SourceLocation = #_sourceLocation,
    _ open: () throws -> Store
  ) async throws -> String {
    let before = try Data(contentsOf: scratch.file)
    let error = try await failure(code, sourceLocation: sourceLocation, open)
    try foreign(scratch, "PRAGMA wal_checkpoint")
    #expect(try Data(contentsOf: scratch.file) == before, sourceLocation: sourceLocation)
    return error.message
  }

  @Test func newColumnsApplyThemselvesAndOldOnesStay() throws {
    let defaulted = Self.table(
      Column(
        "it's", \Row<String>.value,
        as: String.codec.map(named: "quote", decode: { $0 }, encode: { $0 })
      ).defaulting(to: "o'clock").indexed())
    #expect(try values(defaulted, in: open(defaulted)) == ["o'clock", "o'clock"])
    let optional = Self.table(Column("photo", \Row<Data?>.value).unique())
    let date = Date(timeIntervalSinceReferenceDate: -0.5)
    #expect(try values(optional, in: open(optional)) == [nil, nil])
    let dated = Self.table(Column("seen", \Row<Date>.value).defaulting(to: date))
    #expect(try values(dated, in: open(dated)) == [date, date])
    #expect(try values(Self.first, in: open(Self.first)) == ["42", nil])
  }

  @Test func aRenameKeepsRowsLinksAndIDsAndShutsOutOlderApps() async throws {
    let older = try open(Self.first)
    try await older.write {
      try $0.delete(Row<String?>.self, id: $0.insert { Row<String?>(id: $0, value: nil) }.id)
    }
    try older.close()
    let renamed = Self.table(
      Column("years", \Row<String?>.value).renamed(from: "age").indexed(), named: "keeper"
    ).renamed(from: "owner")
    let store = try open(renamed)
    var pets = try await Watcher(Query<Pet>(), in: store)
    #expect(try await store.write { try $0.insert { Row<String?>(id: $0, value: "7") } }.id == 4)
    try await store.write { try $0.delete(Row<String?>.self, id: 1) }
    #expect(try await pets.next().deleted.count == 1)
    #expect(try values(renamed, in: store) == [nil, "7"])
    #expect(
      try await refusal(.newerFile) { try open(Self.first) }.contains("renamed the table owner"))
    let halfway = Self.table(Column("age", \Row<String?>.value), named: "keeper")
    #expect(try await refusal(.newerFile) { try open(halfway) }.contains("keeper.age"))
  }

  @Test func whatIsNotSafeAsksForAStep() async throws {
    #expect(
      try await refusal(.invalidSchema) { try open(Self.numeric) }.contains(
        "owner.age is declared as INTEGER, but is TEXT"))
    #expect(
      try await refusal(.invalidSchema) { try open(Self.table(Column("age", \Row<String>.value))) }
        .contains("may be NULL"))
    #expect(
      try await refusal(.invalidSchema) { try open(Self.table(Column("name", \Row<String>.value))) }
        .contains("add a Migration"))
    try open(Self.numeric, Self.toNumbers).close()
    #expect(
      try await refusal(.invalidSchema) {
        try open(Self.table(Column("name", \Row<String?>.value)), Self.toNumbers)
      }.contains("no longer declared"))
  }

  @Test func aRebuildKeepsChildrenAndAllThatIsNotDropped() async throws {
    try foreign(
      scratch, "ALTER TABLE owner ADD COLUMN extra TEXT DEFAULT 'x'",
      "ALTER TABLE owner ADD COLUMN gone", "CREATE INDEX mine ON owner (extra)",
      "CREATE INDEX theirs ON owner (gone)", "CREATE VIEW ages AS SELECT age, extra FROM owner")
    let step = Migration("numbers") {
      try $0.rebuild(
        Self.numeric, setting: ["age": "CAST(coalesce(age, 0) AS INTEGER)"], dropping: ["gone"])
    }
    let store = try open(Self.numeric, step)
    let rows = { (sql: SQL) in try store.readAndWait { try $0.rows(sql) }.map(\.values) }
    #expect(
      try rows("SELECT * FROM ages") == [[.integer(42), .text("x")], [.integer(0), .text("x")]])
    #expect(
      try rows("SELECT name FROM sqlite_master WHERE name IN ('mine', 'theirs')") == [
        [.text("mine")]
      ])
    var pets = try await Watcher(Query<Pet>(), in: store)
    try await store.write { try $0.delete(Row<Int>.self, id: 1) }
    #expect(try await pets.next().deleted.map(\.id) == [1])
  }

  @Test func aRebuildKeepsWhatADeclarationCannotSay() async throws {
    try foreign(
      scratch,
      """
      CREATE TABLE tag (id INTEGER PRIMARY KEY AUTOINCREMENT, -- a comment, with (
        "na,me" TEXT NOT NULL COLLATE NOCASE UNIQUE CHECK (length("na,me") IN (1, 2)),
        low INTEGER, high INTEGER, gone TEXT CHECK (gone != ''),
        CONSTRAINT ordered CHECK (low < high), UNIQUE (low, high), UNIQUE (low, gone)) STRICT
      """, "INSERT INTO tag VALUES (1, 'a', 1, 2, 'x'), (7, 'b', 3, 4, 'x')",
      "DELETE FROM tag WHERE id = 7")
    let tags = Self.table(Column("na,me", \Row<String>.value), named: "tag")
    let open = { (dropped: String) in
      try Store.openAndWait(
        scratch.file, schema: [tags],
        migrations: [Migration("drop") { try $0.rebuild(tags, dropping: [dropped]) }])
    }
    #expect(try await refusal(.invalidSchema) { try open("low") }.contains("low < high"))
    let store = try open("gone")
    for values in ["'A', 5, 6", "'long', 5, 6", "'c', 6, 5", "'c', 1, 2", "'c', 'x', NULL"] {
      try await failure(.constraint) {
        try await store.write {
          try $0.execute(SQL(text: "INSERT INTO tag VALUES (NULL, \(values))"))
        }
      }
    }
    try await store.write { try $0.execute("INSERT INTO tag VALUES (NULL, 'c', 1, 3)") }
    #expect(try store.ids(Query<Row<String>>()) == [1, 8])
  }

  @Test func stepsRunOnceInOrderAndNeverOnANewFile() async throws {
    let double = Migration("double") { try $0.execute("UPDATE owner SET age = 2 * age") }
    let add = Migration("add") { try $0.execute("UPDATE owner SET age = age + 1") }
    try open(Self.numeric, Self.toNumbers).close()
    try open(Self.numeric, Self.toNumbers, double, add).close()
    #expect(
      try values(Self.numeric, in: open(Self.numeric, Self.toNumbers, double, add)) == [85, 1])
    #expect(
      try await refusal(.newerFile) { try open(Self.numeric, Self.toNumbers, double) }.contains(
        "\"add\""))
    try await refusal(.invalidSchema) { try open(Self.numeric, Self.toNumbers, add, double) }
    try await refusal(.invalidSchema) { try open(Self.numeric, Self.toNumbers, double, add, add) }
    let new = try Scratch()
    let never = Migration("never") { try $0.execute("not SQL") }
    for _ in 0..<2 {
      try await Store.open(new.file, schema: [Self.numeric], migrations: [never]).close()
    }
  }

  @Test func aStepThatFailsUndoesThemAll() async throws {
    let message = try await refusal(.storage) {
      try open(
        Self.numeric, Self.toNumbers,
        Migration("typo") { try $0.execute("UPDATE onwer SET age = 1") })
    }
    #expect(message.contains("\"typo\""))
    #expect(
      try await refusal(.constraint) {
        try open(Self.numeric, Migration("nulls") { try $0.rebuild(Self.numeric) })
      }.contains("owner.age"))
    #expect(
      try await refusal(.constraint) {
        try open(Self.first, Migration("orphan") { try $0.execute("DELETE FROM owner") })
      }.contains("pet.ownerID"))
    try await refusal(.invalidSchema) { try open(Self.numeric, Migration("nothing")) }
    try await refusal(.constraint) {
      try open(Self.table(Column("same", \Row<Int>.value).defaulting(to: 1).unique()))
    }
  }

  @Test func aUserMaySkipVersions() throws {
    struct Both: Identifiable, Equatable {
      let id: Int
      var years: String?
      var age: Int?
    }
    try foreign(
      scratch, "UPDATE owner SET age = '1.10'", "PRAGMA foreign_keys = OFF",
      "INSERT INTO pet VALUES (2, 77)")
    let early = Migration("early") { try $0.rebuild(Self.numeric, dropping: ["added in between"]) }
    let late = Migration("late") {
      try $0.rebuild(Self.numeric, setting: ["age": "CAST(replace(age, '.', '') AS INTEGER)"])
    }
    let copy = scratch.folder.appending(path: "copy.sqlite")
    try FileManager.default.copyItem(at: scratch.file, to: copy)
    #expect(try values(Self.numeric, in: open(Self.numeric, early, late)) == [110, 110])
    let reusing = Table(
      "owner", Both.init, Column("id", \Both.id).primaryKey(),
      Column("years", \Both.years).renamed(from: "age"), Column("age", \Both.age))
    let stale = Migration("stale") { try $0.execute(#"UPDATE owner SET years = trim("former")"#) }
    #expect(throws: LiveRowsError.self) {
      try Store.openAndWait(copy, schema: [reusing], migrations: [stale])
    }
    for _ in 0..<2 {
      #expect(
        try Store.openAndWait(copy, schema: [reusing]).readAndWait { try $0.find(Both.self, id: 1) }
          == Both(id: 1, years: "1.10"))
    }
  }

  @Test(.timeLimit(.minutes(10))) func aFileMayBeSharedOrAdopted() throws {
    let shared = try Scratch()
    let theirs = Self.table(Column("name", \Row<String>.value), named: "theirs").external()
    try foreign(shared, "CREATE TABLE theirs (id INTEGER PRIMARY KEY, name TEXT)")
    try Store.openAndWait(
      shared.file, schema: [theirs, Self.first],
      migrations: [Migration("old") { try $0.execute("not SQL") }]
    ).close()
    try foreign(scratch, "ALTER TABLE owner ADD COLUMN name TEXT COLLATE NOCASE")
    let named = Self.table(Column("name", \Row<String?>.value).unique())
    #expect(try values(named, in: open(named)) == [nil, nil])
  }

  @Test func aStoreThatIsOpenStopsWritingOnceANewerAppHasMigrated() async throws {
    let older = try open(Self.first)
    try await older.write { try $0.insert(Pet(id: 5, ownerID: 1)) }
    try open(Self.first, Migration("new meaning")).close()
    try await failure(.newerFile) {
      try await older.write { try $0.insert(Pet(id: 6, ownerID: 1)) }
    }
  }

  @Test func anExtensionIsToldAndDoesNotMigrate() async throws {
    try await refusal(.needsMigration) { try open(Self.numeric, Self.toNumbers, migrates: false) }
    try open(Self.numeric, Self.toNumbers).close()
    #expect(
      try values(Self.numeric, in: open(Self.numeric, Self.toNumbers, migrates: false)) == [42, 0])
    try FileManager.default.removeItem(at: scratch.file)
    try await failure(.needsMigration) { try open(Self.first, migrates: false) }
    #expect(!FileManager.default.fileExists(atPath: scratch.path))
  }

  @Test(.timeLimit(.minutes(10))) func tablesOfAnotherLibraryKeepItsEncodings() async throws {
    struct Visit: Identifiable, Equatable {
      let id: UUID
      var at: Date
    }
    let ids = [UUID(), UUID(), UUID()]
    try foreign(
      scratch,
      "CREATE TABLE visit (id UUID PRIMARY KEY, at DATETIME, theirs TEXT NOT NULL DEFAULT '')",
      "INSERT INTO visit (id, at) VALUES ('\(ids[0])', '1970-01-01 00:00:01.5'), ('\(ids[1])', '1970-01-01 00:00:01.250')"
    )
    let visits = Table(
      "visit", Visit.init, Column("id", \Visit.id, as: .uppercaseText).primaryKey(),
      Column("at", \Visit.at, as: .sqliteText).indexed())
    let store = try await Store.open(scratch.file, schema: [visits.external()])
    var watcher = try await Watcher(Query<Visit>().sorted(by: \.at), in: store)
    #expect(watcher.snapshot.rows.map(\.at.timeIntervalSince1970) == [1.25, 1.5])
    #expect(
      try store.ids(Query<Visit>().filter(format: "at == %@", Date(timeIntervalSince1970: 1.5)))
        == [ids[0]])
    try foreign(scratch, "DELETE FROM visit WHERE id = '\(ids[1])'")
    #expect(try await watcher.next().deleted.map(\.id) == [ids[1]])
    let written = try await store.write { db in
      try db.insert(Visit(id: ids[2], at: Date(timeIntervalSince1970: -0.001)))
      try db.insert { Visit(id: $0, at: Date(timeIntervalSince1970: 0)) }
      return try db.rows(
        "SELECT at FROM visit WHERE id = \(ids[2].uuidString) UNION ALL SELECT name FROM sqlite_master WHERE name LIKE 'visit by%'"
      )
    }
    #expect(written.map(\.values) == [[.text("1969-12-31 23:59:59.999")]])
    try await failure(.invalidSchema) {
      try await Store.open(
        scratch.file, schema: [Self.table(Column("x", \Row<Int?>.value)).external()])
    }
  }
}
