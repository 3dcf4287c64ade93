import BareSQLite
import Foundation

/// The baselines: the same tables, untracked, through SQLite's C API with reused statements. Each
/// call runs on its caller's thread, so that no baseline includes a thread's wake-up.
final class BareGarage: @unchecked Sendable {  // Used by one caller at a time.
  static let byModel: String = "SELECT * FROM car ORDER BY model COLLATE NOCASE"
  static let listingsByPrice: String = """
    SELECT car.*, person.name, manufacturer.name FROM car
    CROSS JOIN person ON person.id = car.owner
    CROSS JOIN manufacturer ON manufacturer.id = car.manufacturer
    ORDER BY car.price DESC, car.id
    """
  /// It needs no sorting once ``indexNames()`` has been called.
  static let listingsByOwner: String = """
    SELECT car.*, person.name, manufacturer.name FROM person
    CROSS JOIN car ON car.owner = person.id
    CROSS JOIN manufacturer ON manufacturer.id = car.manufacturer
    ORDER BY person.name COLLATE NOCASE, person.id, car.model COLLATE NOCASE
    """
  static let setModel: String = "UPDATE car SET model = ? WHERE id = ?"
  private static let carIndexes: String = """
    CREATE INDEX car_by_price ON car (price);
    CREATE INDEX car_by_owner ON car (owner);
    CREATE INDEX car_by_manufacturer ON car (manufacturer);
    """

  let file: URL
  private var handle: OpaquePointer?
  private var statements: [String: OpaquePointer] = [:]

  /// Opens a connection with the settings that a store gives its own.
  init(opening file: URL) {
    self.file = file
    check(
      sqlite3_open_v2(
        file.path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nil))
    execute(
      """
      PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON;
      PRAGMA cache_size = -2000; PRAGMA journal_size_limit = 8388608;
      """)
  }

  /// Creates the file, with everything but the cars.
  convenience init(creating file: URL, for data: Dataset) {
    self.init(opening: file)
    execute(
      """
      PRAGMA journal_mode = WAL; BEGIN;
      CREATE TABLE person (id INTEGER NOT NULL PRIMARY KEY, name TEXT NOT NULL);
      CREATE TABLE manufacturer (id INTEGER NOT NULL PRIMARY KEY, name TEXT NOT NULL);
      CREATE TABLE car (id INTEGER NOT NULL PRIMARY KEY, model TEXT NOT NULL, year INTEGER NOT NULL,
        price REAL NOT NULL, owner INTEGER NOT NULL REFERENCES person,
        manufacturer INTEGER NOT NULL REFERENCES manufacturer);
      CREATE TABLE note (id INTEGER NOT NULL PRIMARY KEY, count INTEGER NOT NULL);
      \(Self.carIndexes)
      """)
    let addPerson = statement("INSERT INTO person (name, id) VALUES (?, ?)")
    let addMaker = statement("INSERT INTO manufacturer (name, id) VALUES (?, ?)")
    for person in data.people { write(addPerson, person.name, person.id) }
    for maker in data.manufacturers { write(addMaker, maker.name, maker.id) }
    execute("COMMIT")
  }

  deinit { close() }

  func close() {
    for statement in statements.values { sqlite3_finalize(statement) }
    statements = [:]
    sqlite3_close(handle)
    handle = nil
  }

  func execute(_ sql: String) { check(sqlite3_exec(handle, sql, nil, nil, nil)) }

  func statement(_ sql: String) -> OpaquePointer {
    if let known = statements[sql] { return known }
    var prepared: OpaquePointer?
    check(sqlite3_prepare_v2(handle, sql, -1, &prepared, nil))
    statements[sql] = prepared
    return prepared!
  }

  /// Runs a statement of a text and an id, which must change one row.
  func write(_ statement: OpaquePointer, _ text: String, _ id: Int) {
    text.withCString {
      sqlite3_bind_text(statement, 1, $0, Int32(text.utf8.count), nil)
      sqlite3_bind_int64(statement, 2, Int64(id))
      check(sqlite3_step(statement))
      sqlite3_reset(statement)
    }
    verify(sqlite3_changes(handle) == 1, "the bare write changes one row")
  }

  /// Adds cars in the open transaction, or else each in one of its own.
  func insert(_ cars: [Car]) {
    let insert = statement("INSERT INTO car VALUES (?, ?, ?, ?, ?, ?)")
    for car in cars {
      car.model.withCString { model in
        sqlite3_bind_int64(insert, 1, Int64(car.id))
        sqlite3_bind_text(insert, 2, model, Int32(car.model.utf8.count), nil)
        sqlite3_bind_int64(insert, 3, Int64(car.year))
        sqlite3_bind_double(insert, 4, car.price)
        sqlite3_bind_int64(insert, 5, Int64(car.ownerID))
        sqlite3_bind_int64(insert, 6, Int64(car.manufacturerID))
        check(sqlite3_step(insert))
        sqlite3_reset(insert)
      }
    }
  }

  /// Fills the empty table in one transaction, and makes its indexes afterwards.
  func load(_ cars: [Car]) {
    withWideCache {
      execute(
        """
        BEGIN IMMEDIATE;
        DROP INDEX car_by_price; DROP INDEX car_by_owner; DROP INDEX car_by_manufacturer;
        """)
      insert(cars)
      execute(Self.carIndexes + "COMMIT")
    }
  }

  func writeInBulk(_ sql: String) { withWideCache { execute(sql) } }

  /// Gives `body` the 48 MiB of cache that a store gives a large insert.
  func withWideCache<Output>(_ body: () throws -> Output) rethrows -> Output {
    execute("PRAGMA cache_size = -49152")
    defer { execute("PRAGMA cache_size = -2000") }
    return try body()
  }

  /// Adds the indexes that serve the orders by name. One of them replaces the index by owner.
  func indexNames() {
    execute(
      """
      CREATE INDEX car_by_model ON car (model COLLATE NOCASE);
      CREATE INDEX person_by_name ON person (name COLLATE NOCASE);
      DROP INDEX car_by_owner; CREATE INDEX car_by_owner ON car (owner, model COLLATE NOCASE);
      """)
  }

  /// Undoes ``indexNames()``, so that later writes keep up no more indexes than ours do.
  func dropNameIndexes() {
    execute(
      """
      DROP INDEX car_by_model; DROP INDEX person_by_name;
      DROP INDEX car_by_owner; CREATE INDEX car_by_owner ON car (owner);
      """)
  }

  func cars(_ sql: String) -> [Car] {
    let select = statement(sql)
    var cars: [Car] = []
    while sqlite3_step(select) == SQLITE_ROW { cars.append(car(select)) }
    check(sqlite3_reset(select))
    return cars
  }

  /// How many of `cars` are stored just as they are.
  func countUnchanged(_ cars: [Car]) -> Int {
    let select = statement("SELECT * FROM car WHERE id = ?")
    var count = 0
    execute("BEGIN")
    for given in cars {
      sqlite3_bind_int64(select, 1, Int64(given.id))
      if sqlite3_step(select) == SQLITE_ROW, car(select) == given { count += 1 }
      check(sqlite3_reset(select))
    }
    execute("COMMIT")
    return count
  }

  /// The first 50 cars by model that have `letters` in it.
  func cars(like letters: String) -> [Car] {
    let select = statement(
      "SELECT * FROM car WHERE model LIKE ? ORDER BY model COLLATE NOCASE LIMIT 50")
    return "%\(letters)%".withCString {
      sqlite3_bind_text(select, 1, $0, -1, nil)
      var cars: [Car] = []
      while sqlite3_step(select) == SQLITE_ROW { cars.append(car(select)) }
      check(sqlite3_reset(select))
      return cars
    }
  }

  func integers(_ sql: String) -> [Int] {
    let select = statement(sql)
    var values: [Int] = []
    while sqlite3_step(select) == SQLITE_ROW { values.append(Int(sqlite3_column_int64(select, 0))) }
    check(sqlite3_reset(select))
    return values
  }

  func listings(_ sql: String) -> [Listing] { listings(from: statement(sql)) }

  /// Adds an FTS5 index of the models, with indexes for short prefixes as ours has.
  func indexModels() {
    execute(
      """
      CREATE VIRTUAL TABLE words USING fts5(model, content = car, content_rowid = id,
        tokenize = 'unicode61 remove_diacritics 2', prefix = '1 2 3', detail = column, columnsize = 0);
      INSERT INTO words (words) VALUES ('rebuild');
      """)
  }

  /// The 50 dearest cars with a word that starts with `letters`.
  func search(_ letters: String) -> [Listing] {
    let select = statement(
      """
      SELECT car.*, person.name, manufacturer.name FROM words JOIN car ON car.id = words.rowid
      JOIN person ON person.id = car.owner JOIN manufacturer ON manufacturer.id = car.manufacturer
      WHERE words MATCH ? ORDER BY car.price DESC, car.id LIMIT 50
      """)
    return "\"\(letters)\"*".withCString {
      sqlite3_bind_text(select, 1, $0, -1, nil)
      return listings(from: select)
    }
  }

  private func listings(from select: OpaquePointer) -> [Listing] {
    var listings: [Listing] = []
    while sqlite3_step(select) == SQLITE_ROW {
      let car = car(select)
      listings.append(
        Listing(
          car: car, owner: Person(id: car.ownerID, name: text(select, 6)),
          manufacturer: Manufacturer(id: car.manufacturerID, name: text(select, 7))))
    }
    check(sqlite3_reset(select))
    return listings
  }

  private func car(_ row: OpaquePointer) -> Car {
    Car(
      id: Int(sqlite3_column_int64(row, 0)), model: text(row, 1),
      year: Int(sqlite3_column_int64(row, 2)),
      price: sqlite3_column_double(row, 3), ownerID: Int(sqlite3_column_int64(row, 4)),
      manufacturerID: Int(sqlite3_column_int64(row, 5)))
  }

  private func text(_ row: OpaquePointer, _ column: Int32) -> String {
    let start = sqlite3_column_text(row, column)
    return String(
      decoding: UnsafeBufferPointer(start: start, count: Int(sqlite3_column_bytes(row, column))),
      as: UTF8.self)
  }

  private func check(_ status: Int32) {
    guard status != SQLITE_OK, status != SQLITE_DONE else { return }
    Main.fail("The baseline failed: \(String(cString: sqlite3_errmsg(handle)))", status: 1)
  }
}
