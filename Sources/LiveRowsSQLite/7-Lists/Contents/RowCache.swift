import Foundation
import LiveRows

/// The rows that an on-demand list has lately been asked for. No read transaction stays open.
final class RowCache: Sendable {
  // The lock of `state` guards both generations and the epoch. Rows are read outside the lock, on
  // the connection of `pager`, and are cached only if the epoch has not changed meanwhile.

  static let pageSize: Int = 32
  /// The most that one generation holds. The cache has two: `recent` and `older`.
  private static let generation: (rows: Int, bytes: Int) = (1024, 8 << 20)
  /// How much one read takes besides the row that is wanted.
  private static let readAheadBytes: Int = 4 << 20

  private struct Entry {
    /// Nil if the row is known to be gone.
    let row: Item?
    let byteCount: Int
  }

  private struct State {
    var recent: [Item: Entry] = [:]
    var recentBytes: Int = 0
    var older: [Item: Entry] = [:]
    /// Counts the times that rows were forgotten. A read that began before one may be stale.
    var epoch: Int = 0

    mutating func lookUp(_ id: Item) -> Entry? {
      if let entry = recent[id] { return entry }
      guard let entry = older.removeValue(forKey: id) else { return nil }
      store(entry, for: id)
      return entry
    }

    mutating func store(_ entry: Entry, for id: Item) {
      if recent.count >= generation.rows || recentBytes >= generation.bytes {
        older = exchange(&recent, with: [:])
        recentBytes = 0
      }
      recent[id] = entry
      recentBytes += entry.byteCount
    }
  }

  private let selection: Selection
  private let pager: Worker
  let fail: @Sendable (any Error) -> Void
  private let state: Locked<State> = Locked(State())

  /// - Parameter fail: Told of a row that cannot be read, for which there is nobody to throw to.
  init(selection: Selection, pager: Worker, fail: @escaping @Sendable (any Error) -> Void) {
    self.selection = selection
    self.pager = pager
    self.fail = fail
  }

  /// The row with `id`. If it is not here, this waits while it is read, with as much of `page` as is worth it.
  func row(_ id: Item, page: () -> [Item]) -> Item? {
    // Ids are hashed under the lock, which may run the app's code, so bar blocking calls there.
    if let known = TransactionThread.enter({ state.withLock { $0.lookUp(id) } }) {
      return known.row
    }
    do {
      // In memory, a transaction's closure runs on the pager's own connection. What it reads there may never
      // be committed, and so is not kept.
      if pager.isCurrent { return try selection.find(id, on: pager.connection()) }
      let page = page()
      let following = page.drop { $0 != id }.dropFirst() + page.prefix { $0 != id }.reversed()
      return try pager.syncAvoidingDeadlock { try self.load(id, then: following) }
    } catch {
      fail(error)
      return nil
    }
  }

  func prefetch(_ ids: [Item]) {
    guard let first = ids.first else { return }
    // An error will come again if the row is really read.
    pager.async { _ = try? self.load(first, then: ids.prefix(Self.generation.rows).dropFirst()) }
  }

  /// Drops some rows, or all.
  func forget(_ ids: [Item]?) {
    state.withLock { state in
      state.epoch += 1
      if ids == nil { state = State(epoch: state.epoch) }
      for id in ids ?? [] {
        state.recentBytes -= state.recent.removeValue(forKey: id)?.byteCount ?? 0
        state.older.removeValue(forKey: id)
      }
    }
  }

  private func load(_ wanted: Item, then others: some Sequence<Item>) throws -> Item? {
    let (epoch, known, missing) = state.withLock { state in
      (
        state.epoch, state.lookUp(wanted),
        others.filter { state.recent[$0] == nil && state.older[$0] == nil }
      )
    }
    if let known, missing.isEmpty { return known.row }
    let connection = try pager.connection()
    let read = { (id: Item) in
      let found = try self.selection.findMeasuring(id, on: connection)
      return Entry(row: found?.row, byteCount: found?.byteCount ?? 0)
    }
    var entries: [(id: Item, entry: Entry)] = []
    try connection.read {
      entries.append((wanted, try known ?? read(wanted)))
      var room = Self.readAheadBytes
      for id in missing where room > 0 {
        // A row that cannot be read must not fail its whole page, so only the wanted row throws.
        guard let entry = try? read(id) else { continue }
        entries.append((id, entry))
        room -= entry.byteCount
      }
    }
    state.withLock { state in
      for (id, entry) in entries.dropFirst(known == nil ? 0 : 1) where state.epoch == epoch {
        state.store(entry, for: id)
      }
    }
    return entries[0].entry.row
  }
}
