import Foundation
import LiveRows

/// Makes the pages of a new build, a few at a time, from rows that come in any order.
///
/// It has no lock: one thread at a time uses it.
package final class OrderBuilder: @unchecked Sendable {
  private let pageSize: Int
  private let sorted: EntrySorter
  private let keyed: EntrySorter
  /// The page that is being filled on each level of the tree under way, and its number.
  private var open: [(packer: PagePacker, number: Int)] = []
  private var ready: [(packer: PagePacker, number: Int)] = []
  private var lastPage: Int = 0
  private var tops: [OrderPage.Link] = []

  /// - Parameters:
  ///   - pageSize: How many bytes to fill a page to.
  ///   - runLength: How many rows to hold in memory.
  ///   - openSpill: Opens an empty database for the rest.
  package init(
    pageSize: Int, runLength: Int, spillingTo openSpill: @escaping () throws -> Connection
  ) {
    self.pageSize = pageSize
    sorted = EntrySorter(runLength: runLength, spillingTo: openSpill)
    keyed = EntrySorter(runLength: runLength, spillingTo: openSpill)
  }

  /// Adds a row, by its sort key and its ``OrderID``.
  package func add(key: (KeyBuffer) throws -> Void, id: (KeyBuffer) throws -> Void) throws {
    try sorted.add(key: key, value: id)
  }

  /// Packs about `count` more pages. This is the slow part, and needs no lock on the file.
  package func prepare(_ count: Int) throws {
    while ready.count < count, tops.count < 2 {
      guard let entry = try (tops.isEmpty ? sorted : keyed).next() else {
        tops.append(closeTree())
        continue
      }
      add(entry, child: nil, level: 0)
      guard tops.isEmpty else { continue }
      try keyed.add(
        key: { buffer in entry.withParts { PackedOrder.appendKey(ofID: $1, to: buffer) } },
        value: { OrderID.append(integer: Int64(open[0].number), to: $0) })
    }
  }

  /// Writes the pages that are ready, and returns whether the build is then finished.
  package func write(to record: OrderRecord, on connection: Connection) throws -> Bool {
    let pages = OrderPages(of: record, on: connection)
    for (packer, number) in exchange(&ready, with: []) { try pages.write(packer, as: number) }
    guard tops.count == 2 else { return false }
    try record.finish(
      with: OrderRecord.Roots(
        sorted: tops[0].page, keyed: tops[1].page, rowCount: tops[0].count, lastPage: lastPage),
      on: connection)
    return true
  }

  private func add(_ entry: OrderEntry, child: OrderPage.Link?, level: Int) {
    if level == open.count {
      open.append(newPage(level: level))
    } else if open[level].packer.isFull(at: pageSize) {
      close(level)
      open[level] = newPage(level: level)
    }
    open[level].packer.add(entry, child: child)
  }

  private func newPage(level: Int) -> (packer: PagePacker, number: Int) {
    lastPage += 1
    return (PagePacker(level: level), lastPage)
  }

  private func close(_ level: Int) {
    let (packer, number) = open[level]
    ready.append((packer, number))
    add(packer.first!, child: OrderPage.Link(page: number, count: packer.weight), level: level + 1)
  }

  private func closeTree() -> OrderPage.Link {
    if open.isEmpty { open = [newPage(level: 0)] }
    var level = 0
    while level < open.count - 1 {
      close(level)
      level += 1
    }
    let top = exchange(&open, with: [])[level]
    ready.append(top)
    return OrderPage.Link(page: top.number, count: top.packer.weight)
  }
}
