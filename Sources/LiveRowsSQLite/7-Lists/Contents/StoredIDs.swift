import Foundation
import LiveRows

/// The ids of all entries of a stored order, in one state of the file. They never change.
///
/// They load in the background, in a read transaction that then ends. Until then, each question is answered from the
/// file in O(log n).
final class StoredIDs: ItemSequence, BackgroundLoad, @unchecked Sendable {
  // The lock of `state` guards the ids, and the view with its connection. That of `collector` is taken first, and is
  // held by whoever is loading. `wasAsked` has a lock of its own.
  private struct State {
    var view: OrderView?
    var ids: PackedIDs?
  }

  /// How many ids are read at a time, between which a question can be answered.
  private static let stepSize: Int = 1024

  let count: Int
  private let state: Locked<State>
  private let collector: Locked<IDCollector>
  /// Whether a question has come since the last step of loading.
  private let wasAsked: Locked<Bool> = Locked(true)
  /// By position, the entries of rows that have changed or gone since.
  private let stale: [Int: Item]
  /// Stands in for the ids that cannot be read.
  private let first: Item
  private let loads: IDLoads
  private let fail: @Sendable (any Error) -> Void

  /// - Parameters:
  ///   - view: Its connection is from `loads`, and now belongs to this.
  ///   - fail: Is told if the ids cannot be read, for which there is nobody to throw to.
  init(
    _ view: OrderView, stale: [Int: Item], first: Item, loads: IDLoads,
    fail: @escaping @Sendable (any Error) -> Void
  ) {
    count = view.count
    state = Locked(State(view: view))
    collector = Locked(IDCollector(capacity: view.count, turnsTies: view.match.isReversed))
    self.stale = stale
    self.first = first
    self.loads = loads
    self.fail = fail
  }

  deinit { if let view = state.value.view { loads.giveBack(view.connection) } }

  /// Loads for as long as anyone holds the ids.
  func start() {
    loads.add(self)
    DispatchQueue.global(qos: .utility).async { [weak self] in
      repeat {
        // Questions come in runs, as for a screen of rows, and each would wait for a step.
        if self?.wasAsked.withLock({ exchange(&$0, with: false) }) == true { usleep(1000) }
      } while self?.loadMore() == true
    }
  }

  func finish() { while loadMore() {} }

  var all: [Item] {
    finish()
    return state.withLock { $0.ids }?.all ?? []
  }

  subscript(position: Int) -> Item {
    answer {
      $0[position]
    } fromFile: {
      try $0.id(of: $0.entry(at: position))
    }
  }

  func position(of item: Item) -> Int? {
    answer {
      $0.position(of: item)
    } fromFile: { view in
      try ((try? view.plan.selection.keys(item)) ?? []).compactMap { try view.find($0[0]) }.first?
        .position
    }
  }

  private func answer<Answer>(
    _ fromIDs: (PackedIDs) -> Answer, fromFile: (OrderView) throws -> Answer
  ) -> Answer {
    wasAsked.withLock { $0 = true }
    // Ids are decoded and compared under the lock, which may run the app's code, so bar blocking calls there.
    return TransactionThread.enter {
      if let answer = try? state.withLock({ state in
        Optional(try state.ids.map(fromIDs) ?? fromFile(state.view!))
      }) {
        return answer
      }
      collector.withLock { _ in if state.withLock({ $0.ids == nil }) { end(with: readFromTable()) }
      }
      return state.withLock { fromIDs($0.ids!) }
    }
  }

  /// - Returns: Whether there is more to load.
  private func loadMore() -> Bool {
    TransactionThread.enter {
      collector.withLock { collector in
        do {
          let isLoading = try state.withLock { state in
            guard let view = state.view else { return false }
            let done = collector.count
            try view.packed.sorted.forEachEntry(
              from: view.match.isReversed ? count - 1 - done : done,
              ascending: !view.match.isReversed
            ) {
              collector.add(try view.id(of: $0), of: $0)
              return collector.count < done + Self.stepSize
            }
            return true
          }
          guard isLoading, collector.count == count else { return isLoading }
          end(with: collector.finish())
        } catch {
          end(with: readFromTable())
        }
        return false
      }
    }
  }

  private func end(with ids: PackedIDs) {
    state.withLock { state in
      state.ids = ids
      if let view = state.view.take() { loads.giveBack(view.connection) }
    }
  }

  /// Sorts the table's rows in place of pages that have turned out to be damaged. The transaction is the same, so the
  /// ids are too.
  private func readFromTable() -> PackedIDs {
    var sorted: ArraySlice<Item> = []
    do {
      try state.withLock { state in
        guard let view = state.view else { return }
        view.match.reportWrong()
        let changed = view.plan.ids(of: view.reading.staleKeys)
        sorted = try view.plan.readIDs(on: view.connection).rows.items.all.filter {
          !changed.contains($0)
        }[...]
      }
      if sorted.count + stale.count != count {
        var error = LiveRowsError(.storage, "A stored order was wrong, and is being built again.")
        error.isTransient = true
        throw error
      }
    } catch {
      // The caller may be a pass of this very list.
      DispatchQueue.global().async { [fail] in fail(error) }
    }
    var ids = PackedIDs(capacity: count)
    for position in 0..<count { ids.append(stale[position] ?? sorted.popFirst() ?? first) }
    ids.finish()
    return ids
  }
}
