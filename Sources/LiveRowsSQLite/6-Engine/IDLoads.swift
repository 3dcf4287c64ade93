import LiveRows

/// Something that holds a read transaction until it has read all that it needs.
protocol BackgroundLoad: AnyObject, Sendable {
  /// Reads the rest now, and gives its connection back.
  func finish()
}

/// Lends connections to the lists whose ids go on loading behind their first snapshots.
final class IDLoads: @unchecked Sendable {
  // The lock of `state` guards the loads and the spare connection, which has no other owner.
  private struct Member { weak var load: (any BackgroundLoad)? }

  private struct State {
    var loads: [Member] = []
    var spare: Connection?
    var isStopped: Bool = false
  }

  /// No list of at most so many rows is worth loading behind its snapshot.
  let fewestRows: Int
  private let open: @Sendable () throws -> Connection
  private let state: Locked<State> = Locked(State())

  init(fewestRows: Int, open: @escaping @Sendable () throws -> Connection) {
    self.fewestRows = fewestRows
    self.open = open
  }

  /// A connection that has begun a transaction.
  func borrow() throws -> Connection {
    let connection = try state.withLock { $0.spare.take() } ?? open()
    try connection.control("BEGIN")
    return connection
  }

  func giveBack(_ connection: Connection) {
    guard (try? connection.control("ROLLBACK")) != nil else { return }
    state.withLock { if !$0.isStopped, $0.spare == nil { $0.spare = connection } }
  }

  /// Finishes `load` at once if the store is suspended or closed, and otherwise when it comes to be.
  func add(_ load: any BackgroundLoad) {
    let (isStopped, others) = state.withLock { state in
      let others = state.loads.compactMap { $0.load }
      state.loads = (others + [load]).map { Member(load: $0) }
      return (state.isStopped, others)
    }
    // The last release of a load gives its connection back, which takes the lock.
    withExtendedLifetime(others) {}
    if isStopped { load.finish() }
  }

  /// Returns when no load holds a transaction.
  func stop() {
    let loads = state.withLock { state in
      state.isStopped = true
      state.spare = nil
      return exchange(&state.loads, with: []).compactMap { $0.load }
    }
    for load in loads { load.finish() }
  }

  func resume() { state.withLock { $0.isStopped = false } }
}
