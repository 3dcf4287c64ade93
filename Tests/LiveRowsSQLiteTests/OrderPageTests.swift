import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

/// One build of an order, beside a dictionary from each id to its key.
private final class ModelledOrder {
  private let connection: Connection
  private let record: OrderRecord
  private let pageSize: Int
  private(set) var keys: [[UInt8]: [UInt8]]

  init(_ rows: [(id: [UInt8], key: [UInt8])], pageSize: Int) throws {
    let connection = try Connection(path: nil, access: .create)
    try connection.run(all: OrderRecord.definitions + ["BEGIN"])
    let mark = LogMark(sequence: 0, schema: try connection.schemaVersion())
    let begun = try OrderRecord.begin("test", at: mark, on: connection)
    let record = try #require(begun)
    let builder = OrderBuilder(pageSize: pageSize, runLength: 17) {
      try Connection(path: nil, access: .create)
    }
    for row in rows {
      try builder.add(
        key: { buffer in row.key.withUnsafeBytes { buffer.append(bytes: $0) } },
        id: { buffer in row.id.withUnsafeBytes { buffer.append(bytes: $0) } })
    }
    repeat { try builder.prepare(3) } while try !builder.write(to: record, on: connection)
    self.connection = connection
    self.record = record
    self.pageSize = pageSize
    keys = Dictionary(uniqueKeysWithValues: rows.map { ($0.id, $0.key) })
  }

  func pageCount() throws -> Int {
    try connection.rows("SELECT 1 FROM liverows_order_page").count
  }

  func update(_ rows: [(id: [UInt8], key: [UInt8]?)]) throws {
    var order = try packed()
    try order.update(rows, pageSize: pageSize)
    for row in rows { keys[row.id] = row.key }
  }

  /// - Parameter ids: Some ids to look for, which need not be there.
  func check(ids: [[UInt8]], _ random: inout SeededGenerator) throws {
    let order = try packed()
    let tree = order.sorted
    let pairs: [[[UInt8]]] = keys.map { [$0.value, $0.key] }
    let sorted = pairs.sorted {
      $0[0] == $1[0]
        ? $0[1].lexicographicallyPrecedes($1[1]) : $0[0].lexicographicallyPrecedes($1[0])
    }
    func walk(from position: Int, ascending: Bool, atMost count: Int) throws -> [[[UInt8]]] {
      var found: [[[UInt8]]] = []
      try tree.forEachEntry(from: position, ascending: ascending) { entry in
        found.append([entry.key, entry.value])
        return found.count < count
      }
      return found
    }
    try #require(tree.count == sorted.count)
    #expect(try walk(from: 0, ascending: true, atMost: .max) == sorted)
    #expect(
      try walk(from: sorted.count - 1, ascending: false, atMost: .max) == Array(sorted.reversed()))
    #expect(try walk(from: sorted.count, ascending: true, atMost: .max).isEmpty)
    for id in ids {
      let entry = try order.entry(ofID: id)
      #expect(entry?.key == keys[id] && (entry == nil || entry?.value == id))
    }
    for _ in 0..<min(sorted.count, 6) {
      let position = random.pick(sorted.indices)
      let key = sorted[position][0]
      let entry = OrderEntry(key: key, value: sorted[position][1])
      let rank = try tree.rank { $0 < entry }
      #expect(try tree.entry(at: position) == entry && rank == position)
      let after = Array(sorted[position...].prefix(9))
      let before = Array(sorted[...position].reversed().prefix(9))
      #expect(try walk(from: position, ascending: true, atMost: 9) == after)
      #expect(try walk(from: position, ascending: false, atMost: 9) == before)
      // A whole key, the start of some, and one that no entry has.
      let probes: [[UInt8]] = [key, [key[0]], [key[0], 0xFE]]
      for probe in probes {
        let matching = sorted.filter { $0[0].starts(with: probe) || probe.starts(with: $0[0]) }
        let earlier = sorted.filter {
          $0[0].lexicographicallyPrecedes(probe) && !probe.starts(with: $0[0])
        }
        let expected = earlier.count..<earlier.count + matching.count
        #expect(try tree.range(ofKey: probe) == expected)
      }
    }
  }

  private func packed() throws -> PackedOrder {
    let current = try record.reread(on: connection)
    return PackedOrder(try #require(current), on: connection)
  }
}

@Suite(.timeLimit(.minutes(10))) struct OrderPageTests {
  enum Kind: CaseIterable, Sendable {
    case rowid, number, text, uuid, blob

    var coder: OrderID { OrderID(hasIntegers: self == .rowid, hasUUIDText: self == .uuid) }

    /// Keys in the order in which they break ties.
    var ascending: [SQLValue] {
      switch self {
      case .rowid:
        let edges: [Int64] = [-(1 << 40), 0, 1 << 8, 1 << 13, 1 << 16, 1 << 22, 1 << 30, 1 << 53]
        let near: [Int64] = edges.flatMap { edge in (Int64(-9)...9).map { edge + $0 } }
        return ([Int64.min] + near + [Int64.max]).map { SQLValue.integer($0) }
      case .number:
        let middle = (Int64(-35)...35).flatMap { number -> [SQLValue] in
          [.integer(number), .real(Double(number) + 0.5)]
        }
        let low: [SQLValue] = [
          .real(-.infinity), .real(-1e300), .integer(.min), .integer(.min + 1),
        ]
        let high: [SQLValue] = [.integer(.max - 1), .integer(.max), .real(1e300), .text("")]
        return low + middle + high + [.blob(Data())]
      case .text:
        let odd = ["", "\u{0}", "é", "e\u{301}", "漢", "🍦", String(repeating: "long", count: 200)]
        return (odd + (0..<150).map { "n\($0)" })
          .sorted { $0.utf8.lexicographicallyPrecedes($1.utf8) }.map { SQLValue.text($0) }
      case .uuid:
        return (0..<80).flatMap { number -> [SQLValue] in
          let text =
            String(0x1000_0000 + number * 0x30_0007, radix: 16) + "-abcd-4000-8000-00000000000f"
          return [.text(text.uppercased()), .text(text)]
        }
      case .blob:
        let some = (UInt8(205)...255).flatMap { byte -> [[UInt8]] in
          [[byte], [byte, 0], [byte, 255]]
        }
        return [SQLValue.blob(Data())] + some.map { SQLValue.blob(Data($0)) }
      }
    }
  }

  /// Many are equal, and some have several KB. Only the last byte is zero, so none starts another.
  private func key(_ random: inout SeededGenerator) -> [UInt8] {
    let padding = random.chance(oneIn: 40) ? random.pick([14, 15, 16, 130, 5000]) : 0
    let start = (0..<random.pick(1...3)).map { _ in UInt8(random.pick([1, 2, 255])) }
    return start + [UInt8](repeating: 7, count: padding) + [0]
  }

  @Test(arguments: Kind.allCases) func idsComeBackAndKeepTheirOrder(kind: Kind) throws {
    let keys = kind.ascending
    let bytes = try keys.map { try kind.coder.bytes(of: $0) }
    let decoded = try bytes.map { id in try id.withUnsafeBytes { try kind.coder.key(in: $0) } }
    #expect(decoded == keys)
    #expect(zip(bytes, bytes.dropFirst()).allSatisfy { $0.0.lexicographicallyPrecedes($0.1) })
    #expect(throws: OrderDamage.self) { try kind.coder.bytes(of: .null) }
  }

  @Test(arguments: Kind.allCases, [40, 64, 300])
  func aTreeIsASortedArray(kind: Kind, pageSize: Int) throws {
    var random = SeededGenerator(seed: pageSize)
    let ids = try kind.ascending.map { try kind.coder.bytes(of: $0) }.shuffled(using: &random)
    let order = try ModelledOrder(
      ids.prefix(100).map { (id: $0, key: key(&random)) }, pageSize: pageSize)
    try order.check(ids: ids, &random)
    func edit(_ some: [[UInt8]], keeps: (inout SeededGenerator) -> Bool) throws {
      var rest = some[...]
      while !rest.isEmpty {
        let batch = Array(rest.prefix(random.pick([1, 3, 20, 60])))
        rest = rest.dropFirst(batch.count)
        var rows: [(id: [UInt8], key: [UInt8]?)] = []
        for id in batch { rows.append((id, keeps(&random) ? key(&random) : nil)) }
        try order.update(rows)
        try order.check(ids: batch, &random)
      }
      try order.check(ids: ids, &random)
    }
    try edit(ids.shuffled(using: &random)) { !$0.chance(oneIn: 3) }
    try edit(ids) { _ in false }
    // Nothing is left but the two roots.
    #expect(try order.pageCount() == 2)
    try edit(ids.shuffled(using: &random)) { _ in true }
    #expect(try order.pageCount() > 4)
  }

  @Test(arguments: [0, 1, 17, 18, 34, 2500]) func aBuildHasEveryRow(count: Int) throws {
    var random = SeededGenerator(seed: count)
    // The pages are so large that only their count of entries ends them.
    let rows = (0..<count).map { (id: OrderID.bytes(of: $0), key: [UInt8($0 % 3 + 1), 0]) }
    try ModelledOrder(rows, pageSize: 1 << 20).check(ids: rows.prefix(20).map { $0.id }, &random)
  }

  /// A branch then holds very few keys, and must not split all the way up for each new one.
  @Test(arguments: [false, true]) func longKeysAtOneEndKeepTheTreeShallow(isAtFront: Bool) throws {
    var random = SeededGenerator(seed: 1)
    let order = try ModelledOrder([], pageSize: 980)
    for number in 1...100 {
      let first = UInt8(isAtFront ? 200 - number : number)
      let key = [first] + [UInt8](repeating: 7, count: 3000) + [0]
      try order.update([(id: OrderID.bytes(of: number), key: key)])
    }
    try order.check(ids: [OrderID.bytes(of: 50)], &random)
    #expect(try order.pageCount() < 300)
  }
}
