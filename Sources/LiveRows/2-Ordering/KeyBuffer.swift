import Foundation

/// Sort keys, laid end to end: bytes whose plain order is the order of the list.
///
/// A key is a series of terms. No term is a prefix of another, so the first that differs decides,
/// and inverting a term's bytes reverses its order.
package final class KeyBuffer: @unchecked Sendable {  // Filled by one thread, then only read.
  /// A text in a locale's order. Foundation can compare two texts, but offers no sort key for them.
  struct CollatedText {
    var range: Range<Int>
    let text: String
    let collator: Collator
    var isInverted: Bool = false

    func shifted(by offset: Int) -> CollatedText {
      var shifted = self
      shifted.range = range.lowerBound + offset..<range.upperBound + offset
      return shifted
    }
  }

  /// The texts that a collator orders. Their bytes only tell keys apart.
  @exclusivity(unchecked) var collated: [CollatedText] = []
  @exclusivity(unchecked) private(set) var bytes: UnsafeMutablePointer<UInt8>
  @exclusivity(unchecked) package private(set) var count: Int = 0
  @exclusivity(unchecked) private var capacity: Int

  package init(capacity: Int = 96) {
    self.capacity = capacity
    bytes = malloc(capacity).assumingMemoryBound(to: UInt8.self)
  }

  deinit { free(bytes) }

  /// Reverses the order of the last term, which begins at `start`.
  package func invert(from start: Int) {
    for index in start..<count { bytes[index] = ~bytes[index] }
    if let last = collated.last, last.range.lowerBound >= start {
      collated[collated.count - 1].isInverted.toggle()
    }
  }

  /// Empties the buffer, which invalidates every key made from it.
  package func removeAll() {
    count = 0
    if !collated.isEmpty { collated.removeAll(keepingCapacity: true) }
  }

  /// Gives back the room that growth left over.
  package func trim() { resize(to: max(count, 1)) }

  /// Lets `body` write at most `limit` bytes at the end. It returns how many it wrote.
  @inline(__always)
  func append(atMost limit: Int, _ body: (UnsafeMutablePointer<UInt8>) -> Int) {
    if count + limit > capacity { resize(to: max(count + limit, 2 * capacity)) }
    count += body(bytes + count)
  }

  /// Adds bytes as they are.
  package func append(bytes source: UnsafeRawBufferPointer) {
    append(atMost: source.count) {
      if let start = source.baseAddress { memcpy($0, start, source.count) }
      return source.count
    }
  }

  /// Makes room for `size` more bytes, which the caller must write before the buffer is next used.
  package func grow(by size: Int) -> UnsafeMutableRawPointer {
    append(atMost: size) { _ in size }
    return UnsafeMutableRawPointer(bytes + count - size)
  }

  package func append(byte: UInt8) {
    append(atMost: 1) {
      $0.pointee = byte
      return 1
    }
  }

  package func append<Integer: FixedWidthInteger & BitwiseCopyable>(bigEndian value: Integer) {
    append(atMost: MemoryLayout<Integer>.size) {
      UnsafeMutableRawPointer($0).storeBytes(of: value.bigEndian, as: Integer.self)
      return MemoryLayout<Integer>.size
    }
  }

  /// Copies a part of a key that lies in another buffer.
  func append(_ range: Range<Int>, of key: SortKey) {
    collated += key.collated.filter { range.contains($0.range.lowerBound) }.map {
      $0.shifted(by: count - range.lowerBound)
    }
    append(atMost: range.count) {
      $0.update(from: key.bytes + range.lowerBound, count: range.count)
      return range.count
    }
  }

  private func resize(to size: Int) {
    capacity = size
    bytes = realloc(bytes, size).assumingMemoryBound(to: UInt8.self)
  }
}
