/// FNV-1a, for a hash that is stored, since `Hasher` differs from one launch to the next.
struct StableHasher {
  fileprivate var state: UInt64 = 0xCBF2_9CE4_8422_2325

  /// The hash, with its bits mixed so that sums of hashes are good hashes too.
  var result: UInt64 { (state ^ state >> 32) &* 0x9E37_79B9_7F4A_7C15 }

  /// Takes in a text, and a byte that no text has.
  func adding(_ text: String) -> StableHasher {
    var next = self
    for byte in text.utf8 { next.add(byte) }
    next.add(0xFF)
    return next
  }

  fileprivate mutating func add(_ byte: UInt8) { state = (state ^ UInt64(byte)) &* 0x100_0000_01B3 }
}

extension [String] {
  /// The plain FNV-1a of the lines.
  package var stableHash: UInt64 {
    joined(separator: "\n").utf8.reduce(into: StableHasher()) { $0.add($1) }.state
  }
}
