import Foundation
import LiveRows

/// One entry of a stored order's tree: a key, of which no other key is a prefix, and a value. Entries are ordered by
/// the bytes of both.
package struct OrderEntry: Comparable {
  /// The key is its section, and the value the rest.
  let bytes: SortKey

  init(_ bytes: SortKey) { self.bytes = bytes }

  /// The value must be an ``OrderID``'s bytes.
  package init(key: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, in buffer: KeyBuffer) {
    let start = buffer.count
    buffer.append(bytes: key)
    buffer.append(bytes: value)
    bytes = SortKey(buffer, start: start, sectionEnd: start + key.count)
  }

  package init(key: [UInt8], value: [UInt8]) {
    self = key.withUnsafeBytes { key in
      value.withUnsafeBytes {
        OrderEntry(key: key, value: $0, in: KeyBuffer(capacity: key.count + $0.count + 1))
      }
    }
  }

  package var key: [UInt8] { bytes.section }
  package var value: [UInt8] { withParts { Array($1) } }

  @inline(__always)
  func withParts<Output>(
    _ body: (_ key: UnsafeRawBufferPointer, _ value: UnsafeRawBufferPointer) throws -> Output
  ) rethrows -> Output {
    try bytes.withBytes {
      try body(
        .init(rebasing: $0[..<bytes.sectionLength]), .init(rebasing: $0[bytes.sectionLength...]))
    }
  }

  /// Below zero if the key comes before `other`, and zero if one of them starts with the other.
  func compare(key other: [UInt8]) -> Int32 {
    bytes.withBytes {
      $0.isEmpty ? 0 : memcmp($0.baseAddress!, other, min(bytes.sectionLength, other.count))
    }
  }

  func hasKey(of other: OrderEntry) -> Bool {
    withParts { key, _ in other.withParts { theirs, _ in key.elementsEqual(theirs) } }
  }

  package static func < (a: OrderEntry, b: OrderEntry) -> Bool { a.bytes < b.bytes }
}

/// A stored order is not as a store would have left it, and must be built again.
package struct OrderDamage: Error {}
