import Foundation
import LiveRows
import LiveRowsCSQLite

/// The pages of one build, in one transaction.
final class OrderPages {
  /// How many bytes a new page is filled to. Four then fit one of SQLite's. It is split at twice that.
  static let usualSize: Int = 980

  let connection: Connection
  private let record: OrderRecord
  private var cache: [Int: OrderPage] = [:]

  init(of record: OrderRecord, on connection: Connection) {
    self.record = record
    self.connection = connection
  }

  /// What the checksum of a page starts from, so that no page passes for another.
  static func seed(ofPage page: Int, token: Int64) -> Int {
    Int(truncatingIfNeeded: token) &+ page << 20
  }

  /// A page, which must be of `level` if that is given, and have as many entries under it as the link says.
  func page(_ link: OrderPage.Link, level: Int?) throws -> OrderPage {
    let page = try page(link.page)
    guard page.level == level ?? page.level, page.weight == link.count,
      page.level == 0 || !page.entries.isEmpty
    else { throw OrderDamage() }
    return page
  }

  func page(_ number: Int) throws -> OrderPage {
    if let known = cache[number] { return known }
    let page = try withPacked(number) { try OrderPage(unpacking: $0, seed: $1) }
    if cache.count >= 128 { cache = cache.filter { $0.value.level > 1 } }
    cache[number] = page
    return page
  }

  /// Calls `body` with a page's bytes, and the seed of their checksum.
  func withPacked<Output>(_ number: Int, _ body: (UnsafeRawBufferPointer, Int) throws -> Output)
    throws -> Output
  {
    try connection.withStatement("SELECT data FROM liverows_order_page WHERE number = ?") {
      statement in
      try statement.bind(.integer(rowid(number)), at: 0)
      guard try statement.step() else { throw OrderDamage() }
      return try body(statement.cursor.cell(0).blob, Self.seed(ofPage: number, token: record.token))
    }
  }

  func write(_ page: PagePacker, as number: Int) throws {
    try write(page.packed(seed: Self.seed(ofPage: number, token: record.token)), as: number)
  }

  func write(_ data: Data, as number: Int) throws {
    cache[number] = nil
    try connection.run(
      "INSERT OR REPLACE INTO liverows_order_page VALUES (\(rowid(number)), \(data))")
  }

  func delete(_ number: Int) throws {
    cache[number] = nil
    try connection.run("DELETE FROM liverows_order_page WHERE number = \(rowid(number))")
  }

  private func rowid(_ page: Int) -> Int64 { record.id &<< 32 | Int64(page & 0xFFFF_FFFF) }
}
