/// Collects the rows of a read. An array of a generic type would look up its metadata on each append, and copy its
/// rows each time that it grows.
///
/// Exactly the first `count` places of the blocks hold a row.
final class RowPile<Row> {
  private static var blockSize: Int { 128 }

  @exclusivity(unchecked) private var blocks: [UnsafeMutableRawPointer] = []
  @exclusivity(unchecked) private var count: Int = 0

  deinit {
    for index in 0..<count { place(index).deinitialize(count: 1) }
    for block in blocks { block.deallocate() }
  }

  @inline(__always)
  func add(_ make: () throws -> Row) rethrows -> UnsafePointer<Row> {
    if count == blocks.count * Self.blockSize {
      blocks.append(UnsafeMutablePointer<Row>.allocate(capacity: Self.blockSize))
    }
    let place = place(count)
    place.initialize(to: try make())
    count += 1
    return UnsafePointer(place)
  }

  /// - Parameter order: The index of every row, once each. Nil for the order in which they were added.
  func takeAll(in order: [Int]?) -> [Row] {
    Array(unsafeUninitializedCapacity: count) { rows, length in
      let step = order == nil ? Self.blockSize : 1
      for index in stride(from: 0, to: count, by: step) {
        (rows.baseAddress! + index).moveInitialize(
          from: place(order?[index] ?? index), count: min(step, count - index))
      }
      length = count
      count = 0
    }
  }

  @inline(__always)
  private func place(_ index: Int) -> UnsafeMutablePointer<Row> {
    blocks[index / Self.blockSize].assumingMemoryBound(to: Row.self) + index % Self.blockSize
  }
}
