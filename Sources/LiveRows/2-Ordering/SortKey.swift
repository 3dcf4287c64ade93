import Foundation

/// One row's place in the order: its section's terms, its sorts, then its primary key.
package struct SortKey: Comparable, Sendable {
  private let buffer: KeyBuffer
  private let start: Int
  private let lengths: (section: UInt32, whole: UInt32)

  /// The key that runs from `start` to `end`, or else to the present end of `buffer`.
  package init(_ buffer: KeyBuffer, start: Int, sectionEnd: Int, end: Int? = nil) {
    self.buffer = buffer
    self.start = start
    lengths = (UInt32(sectionEnd - start), UInt32((end ?? buffer.count) - start))
  }

  /// A key in 16 bytes.
  struct Short {
    fileprivate let buffer: KeyBuffer
    fileprivate let start: UInt32
    fileprivate let lengths: (section: UInt16, whole: UInt16)

    init?(_ key: SortKey) {
      guard let start = UInt32(exactly: key.start), let whole = UInt16(exactly: key.count) else {
        return nil
      }
      buffer = key.buffer
      self.start = start
      lengths = (UInt16(key.sectionLength), whole)
    }
  }

  init(_ short: Short) {
    buffer = short.buffer
    start = Int(short.start)
    lengths = (UInt32(short.lengths.section), UInt32(short.lengths.whole))
  }

  var bytes: UnsafePointer<UInt8> { UnsafePointer(buffer.bytes + start) }
  package var count: Int { Int(lengths.whole) }
  package var sectionLength: Int { Int(lengths.section) }

  /// The rest of the key, which places a row within its section.
  var withoutSection: SortKey {
    let rest = KeyBuffer()
    rest.append(sectionLength..<count, of: self)
    return SortKey(rest, start: 0, sectionEnd: 0)
  }

  package func withBytes<Output>(_ body: (UnsafeRawBufferPointer) throws -> Output) rethrows
    -> Output
  {
    defer { withExtendedLifetime(buffer) {} }
    return try body(UnsafeRawBufferPointer(start: bytes, count: count))
  }

  /// The bytes of the terms that place the row's section.
  package var section: [UInt8] { Array(UnsafeBufferPointer(start: bytes, count: sectionLength)) }

  func sharesSection(with other: SortKey) -> Bool {
    sectionLength == other.sectionLength && memcmp(bytes, other.bytes, sectionLength) == 0
  }

  package static func == (a: SortKey, b: SortKey) -> Bool {
    a.count == b.count && memcmp(a.bytes, b.bytes, a.count) == 0
  }

  package static func < (a: SortKey, b: SortKey) -> Bool {
    if a.mayBeCollated, b.mayBeCollated { return a.precedesByCollation(b) }
    return a.precedes(b, from: (0, 0))
  }

  /// Whether the key may hold collated text, so that its bytes alone may not give its order.
  var mayBeCollated: Bool { !buffer.collated.isEmpty }

  /// The key's collated texts, with ranges that count from the start of the key.
  var collated: some Sequence<KeyBuffer.CollatedText> {
    let all = buffer.collated
    let first = all.indices.partitionPoint { all[$0].range.lowerBound >= start }
    return all[first...].lazy.prefix { $0.range.lowerBound < start + count }.map {
      $0.shifted(by: -start)
    }
  }

  private func precedes(_ other: SortKey, from offsets: (Int, Int)) -> Bool {
    let lengths = (count - offsets.0, other.count - offsets.1)
    let order = memcmp(bytes + offsets.0, other.bytes + offsets.1, min(lengths.0, lengths.1))
    return order == 0 ? lengths.0 < lengths.1 : order < 0
  }

  /// Compares two keys piece by piece: collated texts by their collator, and the rest by bytes.
  private func precedesByCollation(_ other: SortKey) -> Bool {
    var offsets = (0, 0)
    for (a, b) in zip(collated, other.collated) {
      let length = a.range.lowerBound - offsets.0
      guard length == b.range.lowerBound - offsets.1,
        memcmp(bytes + offsets.0, other.bytes + offsets.1, length) == 0
      else { break }
      let order = a.collator.compare(a.text, b.text)
      guard order == .orderedSame else { return (order == .orderedAscending) != a.isInverted }
      offsets = (a.range.upperBound, b.range.upperBound)
    }
    return precedes(other, from: offsets)
  }
}
