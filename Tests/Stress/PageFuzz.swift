import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport

/// Gives the stored orders' code pages that are damaged or random. It may only succeed, or throw `OrderDamage`.
enum PageFuzz {
  private static let rowCount: Int = 120
  private static let ids: OrderID = OrderID(hasIntegers: true, hasUUIDText: false)

  static func run(rounds: Int) throws -> String {
    var random = SeededGenerator(seed: 1)
    let connection = try Connection(path: nil, access: .create)
    let record = try build(on: connection, &random)
    let token = try connection.value("SELECT token FROM liverows_order_build").integer!
    let pages = try connection.rows("SELECT number, data FROM liverows_order_page")
    var unpacked = 0
    var served = 0
    for _ in 0..<rounds {
      for _ in 0..<20 {
        let data = damaged(random.pick(pages)[1].blob!, seed: 7, &random)
        if try succeeds({ try unpack(data, seed: 7) }) { unpacked += 1 }
      }
      try connection.run("BEGIN")
      for _ in 0..<random.pick(1...3) {
        let page = random.pick(pages)
        let number = page[0].integer!
        // Now and then it takes the bytes of another page, perhaps of another level.
        let source = random.chance(oneIn: 5) ? random.pick(pages) : page
        let seed = Int(token) &+ (Int(number & 0xFFFF_FFFF) << 20)
        let data = damaged(source[1].blob!, seed: seed, &random)
        try connection.run("UPDATE liverows_order_page SET data = \(data) WHERE number = \(number)")
      }
      for _ in 0..<8 {
        var order = PackedOrder(try record.reread(on: connection)!, on: connection)
        if try succeeds({ try use(&order, &random) }) { served += 1 }
      }
      try connection.run("ROLLBACK")
    }
    require(unpacked > 0 && unpacked < 20 * rounds, "some pages were unpacked, and some refused")
    require(served > 0 && served < 8 * rounds, "some trees were used, and some refused")
    return
      "\(20 * rounds) damaged pages (\(unpacked) unpacked) and \(8 * rounds) uses of damaged trees (\(served) served); all others were reported as damage"
  }

  private static func succeeds(_ body: () throws -> Void) throws -> Bool {
    do { try body() } catch is OrderDamage { return false }
    return true
  }

  private static func id(_ number: Int) throws -> [UInt8] {
    try ids.bytes(
      of: number % 4 == 0 ? .text("id \(number)") : .integer(Int64(number) << (number % 3 * 14)))
  }

  private static func key(_ random: inout SeededGenerator) -> [UInt8] {
    (0..<random.pick([1, 2, 3, 5, 20])).map { _ in UInt8(random.pick(1...3)) } + [0]
  }

  private static func build(on connection: Connection, _ random: inout SeededGenerator) throws
    -> OrderRecord
  {
    try connection.run(all: OrderRecord.definitions + ["BEGIN"])
    let mark = LogMark(sequence: 0, schema: try connection.schemaVersion())
    let record = try OrderRecord.begin("fuzz", at: mark, on: connection)!
    let builder = OrderBuilder(pageSize: 64, runLength: 50) {
      try Connection(path: nil, access: .create)
    }
    for number in 0..<rowCount {
      let keyBytes = key(&random)
      let idBytes = try id(number)
      try builder.add(
        key: { buffer in keyBytes.withUnsafeBytes { buffer.append(bytes: $0) } },
        id: { buffer in idBytes.withUnsafeBytes { buffer.append(bytes: $0) } })
    }
    repeat { try builder.prepare(8) } while try !builder.write(to: record, on: connection)
    try connection.run("COMMIT")
    return record
  }

  /// Half of the results have a valid checksum, so that they reach the code behind its test.
  private static func damaged(_ page: Data, seed: Int, _ random: inout SeededGenerator) -> Data {
    var bytes = [UInt8](page)
    for _ in 0..<random.pick(1...3) {
      let start = random.pick(0...bytes.count)
      let end = min(start + random.pick(0...8), bytes.count)
      switch random.pick(0..<8) {
      case 0: bytes = (0..<random.pick(0..<200)).map { _ in UInt8(random.pick(0...255)) }
      case 1: bytes.removeSubrange(start...)
      case 2: bytes.removeSubrange(start..<end)
      case 3: bytes.insert(contentsOf: Array(bytes[start..<end]), at: start)
      case 4:
        let filler = UInt8(random.pick([0, 1, 0x0F, 0x80, 0xF0, 0xFF]))
        bytes.insert(
          contentsOf: [UInt8](repeating: filler, count: random.pick([1, 6, 9, 5000])), at: start)
      default: if start < bytes.count { bytes[start] ^= UInt8(1 << random.pick(0..<8)) }
      }
    }
    if bytes.count >= 4, random.chance(oneIn: 2) {
      let checksum = bytes.withUnsafeBytes { OrderPage.checksum(of: $0, seed: seed) }
      for index in 0..<4 { bytes[index] = UInt8(truncatingIfNeeded: checksum >> (8 * index)) }
    }
    return Data(bytes)
  }

  private static func unpack(_ data: Data, seed: Int) throws {
    let page = try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      try OrderPage(unpacking: bytes, seed: seed)
    }
    for entry in page.entries { try decode(entry) }
  }

  private static func decode(_ entry: OrderEntry) throws {
    _ = try entry.value.withUnsafeBytes { try ids.key(in: $0) }
  }

  private static func use(_ order: inout PackedOrder, _ random: inout SeededGenerator) throws {
    let tree = order.sorted
    let position = random.pick(0..<rowCount)
    switch random.pick(0..<6) {
    case 0: _ = try tree.range(ofKey: key(&random))
    case 1: try decode(tree.entry(at: position))
    case 2: _ = try order.entry(ofID: id(position))
    case 3:
      try tree.forEachEntry(from: position, ascending: random.chance(oneIn: 2)) { entry in
        try decode(entry)
        return true
      }
    default:
      var rows: [(id: [UInt8], key: [UInt8]?)] = []
      for number in position..<position + random.pick([1, 5, 60]) {
        rows.append((try id(number), random.chance(oneIn: 3) ? nil : key(&random)))
      }
      try order.update(rows, pageSize: 64)
    }
  }
}
