import Foundation
import LiveRows

/// One build of a stored order, as the file has it. docs/file-format.md describes its two tables.
///
/// All orders share those tables, so that building one is no change of schema.
package struct OrderRecord: Sendable {
  /// Where a finished build's two trees start.
  package struct Roots: Equatable, Sendable {
    /// The tree from each row's sort key to its id.
    var sorted: Int
    /// The tree from each row's id to the page of the first that has it.
    var keyed: Int
    var rowCount: Int
    /// The highest page number that has been used.
    var lastPage: Int
    /// A random number that changes whenever a page does.
    var stamp: Int32 = .random(in: 0 ... .max)
  }

  package static let definitions: [SQL] = [
    """
    CREATE TABLE IF NOT EXISTS liverows_order_build (id INTEGER PRIMARY KEY, token INTEGER, name TEXT, schema INTEGER, \
    objects INTEGER, seq INTEGER, rows INTEGER, sorted INTEGER, keyed INTEGER, last_page INTEGER, stamp INTEGER)
    """,
    "CREATE TABLE IF NOT EXISTS liverows_order_page (number INTEGER PRIMARY KEY, data BLOB)",
  ]
  static let removals: [SQL] = [
    "DROP TABLE IF EXISTS liverows_order_build", "DROP TABLE IF EXISTS liverows_order_page",
  ]

  let id: Int64
  /// A random number that tells this build from an earlier one with the same id.
  let token: Int64
  let name: String
  /// The entries are right for all rows but those that the log names after this.
  private(set) var mark: LogMark
  /// How many objects the schema had at `mark`.
  private var objectCount: Int64
  /// Nil while it is being built.
  package private(set) var roots: Roots?
  /// Whether the file still has it under an earlier schema than that of `mark`.
  private(set) var isCarried: Bool = false
  /// Whether its numbers are those that a store wrote.
  private var isSound: Bool = true

  static func tablesExist(on connection: Connection) -> Bool {
    connection.hasTable(named: "liverows_order_build")
      && connection.hasTable(named: "liverows_order_page")
  }

  static func all(where test: SQL = "1", on connection: Connection) throws -> [OrderRecord] {
    guard tablesExist(on: connection) else { return [] }
    var records: [OrderRecord] = []
    _ = try connection.scan(
      "SELECT id, token, name, schema, objects, seq, rows, sorted, keyed, last_page, stamp FROM liverows_order_build WHERE \(test)"
    ) { row in
      // Whatever another tool has put here, no arithmetic on it can overflow.
      let number = { Int(min(max(row.cell($0).integer, 0), 1 << 48)) }
      let roots = Roots(
        sorted: number(7), keyed: number(8), rowCount: number(6), lastPage: number(9),
        stamp: Int32(row.cell(10).integer >> 32))
      records.append(
        OrderRecord(
          id: row.cell(0).integer, token: row.cell(1).integer, name: row[2].text ?? "",
          mark: LogMark(sequence: Int64(number(5)), schema: Int64(number(3))),
          objectCount: Int64(number(4)),
          roots: row.cell(6).isNull ? nil : roots))
      let last = records.count - 1
      records[last].isSound = row.cell(6).isNull || records[last].stamp == row.cell(10).integer
      return true
    }
    return records
  }

  /// The build of an order that counts, unless the log has left it behind.
  static func finished(_ name: String, at mark: LogMark, on connection: Connection) throws
    -> OrderRecord?
  {
    try all(where: "name = \(name) AND rows NOT NULL", on: connection).first?.reaching(
      mark, on: connection)
  }

  /// The build under the schema of `later`, if the log names every write from its own mark to there.
  ///
  /// To write unlogged, a tool must drop a trigger and make it again. That takes two changes of the schema which add
  /// nothing to it, so SQLite's count of changes shows whether there can have been any.
  func reaching(_ later: LogMark, on connection: Connection) throws -> OrderRecord? {
    guard isSound else { return nil }
    var record = self
    if mark.schema < later.schema,
      later.schema - mark.schema <= 1
        + max(0, try connection.value(Self.countObjects).integer! - objectCount),
      try Tracking(reading: connection).statements().isEmpty
    {
      record.mark = LogMark(sequence: mark.sequence, schema: later.schema)
      record.isCarried = true
    }
    return record.mark.reaches(later) ? record : nil
  }

  /// Starts a build from the state of the file that has `mark`. Several processes may each have one.
  ///
  /// - Returns: Nil if the schema has changed since.
  package static func begin(_ name: String, at mark: LogMark, on connection: Connection) throws
    -> OrderRecord?
  {
    guard try connection.schemaVersion() == mark.schema else { return nil }
    var id: Int64 = 1
    while try connection.value(
      """
      SELECT 1 FROM liverows_order_build WHERE id = \(id)
      UNION ALL SELECT 1 FROM liverows_order_page WHERE number BETWEEN \(id << 32) AND \(id << 32 | 0xFFFF_FFFF)
      """) != .null
    { id += 1 }
    try connection.run(
      """
      INSERT INTO liverows_order_build (id, token, name, schema, objects, seq)
      VALUES (\(id), \(Int64.random(in: 0 ... .max)), \(name), \(mark.schema), (\(countObjects)), \(mark.sequence))
      """)
    return try all(where: "id = \(id)", on: connection).first
  }

  /// The build as it is now, or nil if it has been given up, as when another has finished first.
  package func reread(on connection: Connection) throws -> OrderRecord? {
    try Self.all(where: isThis, on: connection).first { $0.isSound }
  }

  /// Makes this the build that counts. The pages of the others are left for ``sweep(atMost:on:)``.
  package func finish(with roots: Roots, on connection: Connection) throws {
    try connection.run("DELETE FROM liverows_order_build WHERE name = \(name) AND id != \(id)")
    try set(roots, on: connection)
  }

  func set(_ roots: Roots, on connection: Connection) throws {
    var record = self
    record.roots = roots
    try record.write(on: connection)
  }

  /// Says that the entries of a finished build are right as of `mark`, whose schema must be the present one.
  func advance(to mark: LogMark, on connection: Connection) throws {
    guard var record = try reread(on: connection) else { return }
    if record.mark.schema != mark.schema {
      record.objectCount = try connection.value(Self.countObjects).integer!
    }
    record.mark = LogMark(sequence: max(record.mark.sequence, mark.sequence), schema: mark.schema)
    try record.write(on: connection)
  }

  private func write(on connection: Connection) throws {
    try connection.run(
      """
      UPDATE liverows_order_build SET schema = \(mark.schema), objects = \(objectCount), seq = \(mark.sequence),
        rows = \(roots?.rowCount), sorted = \(roots?.sorted), keyed = \(roots?.keyed), last_page = \(roots?.lastPage),
        stamp = \(stamp) WHERE \(isThis)
      """)
  }

  /// The stamp of the roots in its high half, and a checksum of all the build's numbers in its low one.
  private var stamp: Int64? {
    guard let roots else { return nil }
    let numbers: [Int64] =
      [0, id, token, mark.schema, mark.sequence, objectCount, Int64(roots.stamp)]
      + [roots.rowCount, roots.sorted, roots.keyed, roots.lastPage].map { Int64($0) }
    return Int64(roots.stamp) << 32
      | Int64(numbers.withUnsafeBytes { OrderPage.checksum(of: $0, seed: 0) })
  }

  func abandon(on connection: Connection) throws {
    try connection.run("DELETE FROM liverows_order_build WHERE \(isThis)")
  }

  /// The first number of a page that belongs to no build, if there is any.
  static func garbage(on connection: Connection) throws -> Int64? {
    guard tablesExist(on: connection) else { return nil }
    var start = Int64.min
    while let number = try connection.value(
      "SELECT min(number) FROM liverows_order_page WHERE number >= \(start)"
    ).integer {
      guard
        try connection.value("SELECT 1 FROM liverows_order_build WHERE id = \(number >> 32)")
          != .null
      else { return number }
      guard number >> 32 < Int32.max else { return nil }
      start = (number >> 32 + 1) << 32
    }
    return nil
  }

  /// Deletes up to `count` pages that belong to no build, and returns whether there were any.
  static func sweep(atMost count: Int, on connection: Connection) throws -> Bool {
    guard let first = try garbage(on: connection) else { return false }
    try connection.run(
      """
      DELETE FROM liverows_order_page WHERE number IN (
        SELECT number FROM liverows_order_page WHERE number BETWEEN \(first) AND \(first | 0xFFFF_FFFF) LIMIT \(count))
      """)
    return true
  }

  private var isThis: SQL { "id = \(id) AND token = \(token)" }

  /// Leaves out the triggers that log what REPLACE evicts. Until a new unique index had them, rows could go unlogged.
  private static let countObjects: SQL =
    "SELECT count(*) FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' AND name NOT GLOB 'liverows_evict_*'"
}
