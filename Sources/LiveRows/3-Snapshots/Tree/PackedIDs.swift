/// The ids of a long list, in order and in little memory: 8 bytes for each small integer, with the way from an id to
/// its place. It is filled once, and then only read.
package struct PackedIDs: ItemSequence {
  /// Only one of these three has the ids: the first that can.
  private var narrow: [Int32] = []
  private var wide: [Int] = []
  private var items: [Item] = []
  /// The positions, grouped by the hashes of their ids, and where each group ends.
  private var positions: [UInt32] = []
  private var groupEnds: [UInt32] = []

  package private(set) var count: Int = 0

  package init(capacity: Int) { narrow.reserveCapacity(capacity) }

  package mutating func append(_ id: Item) {
    if id.holder != nil {
      if count == 0 { items.reserveCapacity(exchange(&narrow, with: []).capacity) }
      items.append(id)
    } else if wide.isEmpty, let small = Int32(exactly: id.bits) {
      narrow.append(small)
    } else {
      if wide.isEmpty {
        wide.reserveCapacity(narrow.capacity)
        wide += exchange(&narrow, with: []).lazy.map { Int($0) }
      }
      wide.append(id.bits)
    }
    count += 1
  }

  package mutating func reverse(from start: Int) {
    if !narrow.isEmpty { narrow[start...].reverse() }
    if !wide.isEmpty { wide[start...].reverse() }
    if !items.isEmpty { items[start...].reverse() }
  }

  /// Makes ``position(of:)`` work, once all ids are in.
  package mutating func finish() {
    var ends = [UInt32](repeating: 0, count: count / 16 + 1)
    var positions = [UInt32](repeating: 0, count: count)
    for position in 0..<count {
      ends[Self.group(ofBits: bits(at: position), among: ends.count)] += 1
    }
    var total: UInt32 = 0
    for group in ends.indices { total += exchange(&ends[group], with: total) }
    for position in 0..<count {
      let group = Self.group(ofBits: bits(at: position), among: ends.count)
      positions[Int(ends[group])] = UInt32(position)
      ends[group] += 1
    }
    groupEnds = ends
    self.positions = positions
  }

  package var all: [Item] { items.isEmpty ? (0..<count).map { self[$0] } : items }

  package subscript(position: Int) -> Item {
    items.isEmpty ? Item(integer: bits(at: position)) : items[position]
  }

  package func position(of item: Item) -> Int? {
    let group = Self.group(ofBits: item.bits, among: groupEnds.count)
    return positions[Int(group == 0 ? 0 : groupEnds[group - 1])..<Int(groupEnds[group])].lazy.map {
      Int($0)
    }.first {
      bits(at: $0) == item.bits && (items.isEmpty || items[$0] == item)
    }
  }

  private func bits(at position: Int) -> Int {
    !narrow.isEmpty ? Int(narrow[position]) : !wide.isEmpty ? wide[position] : items[position].bits
  }

  private static func group(ofBits bits: Int, among count: Int) -> Int {
    Int((UInt64(Item(integer: bits).shortHash) &* UInt64(count)) >> 32)
  }
}
