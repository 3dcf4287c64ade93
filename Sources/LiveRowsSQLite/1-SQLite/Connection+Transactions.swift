import LiveRows

/// Transactions and savepoints.
extension Connection {
  /// Runs `body` on one unchanging state of the file.
  package func read<Output>(until cancellation: Cancellation? = nil, _ body: () throws -> Output)
    throws -> Output
  {
    interrupter.watch(cancellation)
    defer { interrupter.watch(nil) }
    return try transaction(beginning: { try control("BEGIN") }, body)
  }

  /// Runs `body` inside the read that is under way, or else in one of its own.
  func joiningRead(until cancellation: Cancellation, _ body: () throws -> Void) throws {
    guard isInTransaction else { return try read(until: cancellation, body) }
    interrupter.watch(cancellation)
    defer { interrupter.watch(nil) }
    try body()
    try checkTransaction()
  }

  /// Runs `body` with the write lock, and commits unless it throws.
  ///
  /// - Parameters:
  ///   - isUpkeep: Whether nobody asked for the write. It then never waits for readers after its commit,
  ///     which would hold up the app's next write, and leaves a widened cache to the write that wanted it.
  ///   - didCommit: Runs straight after the commit, before any checkpoint.
  package func write<Output>(
    until cancellation: Cancellation? = nil, isUpkeep: Bool = false, _ body: () throws -> Output,
    didCommit: () -> Void = {}
  ) throws -> Output {
    guard let backgroundTime else { return try write(body, cancellation, isUpkeep, didCommit) }
    return try backgroundTime.run(until: cancellation) { try write(body, $0, isUpkeep, didCommit) }
  }

  private func write<Output>(
    _ body: () throws -> Output, _ cancellation: Cancellation?, _ isUpkeep: Bool,
    _ didCommit: () -> Void
  ) throws -> Output {
    interrupter.watch(cancellation, isWrite: true)
    defer {
      interrupter.watch(nil)
      if !isUpkeep, wideCacheWrites > 0 {
        wideCacheWrites -= 1
        if wideCacheWrites == 0 { try? control("PRAGMA cache_size = -2000") }
      }
    }
    if let cause = interrupter.cause { throw cause }
    return try locks.withProcessLock {
      let begin = {
        try self.control("BEGIN IMMEDIATE")
        self.locks.didGetWriteLock()
        // What this write reads of another process's commits must be as durable as the write itself.
        if self.dataVersion != self.lastDataVersion { self.file?.noteCommit() }
      }
      let output = try transaction(beginning: begin, body)
      lastDataVersion = dataVersion
      if checkpointer.hasWritten { file?.noteCommit() }
      didCommit()
      if file?.needsCheckpoint == true, checkpointer.emptyWAL() { file?.noteCheckpoint() }
      checkpointer.checkpointIfDue(mayWait: !isUpkeep, isLoading: wideCacheWrites > 1)
      return output
    }
  }

  /// Lets the rest of a write keep up to 48 MiB of pages. An index takes a large insert's rows in no order,
  /// and each page that does not stay in the cache is written to the WAL again and again.
  ///
  /// - Parameter isFollowed: Whether another such write is to come. The cache then stays for that, and the
  ///   checkpoint waits, since it would copy the same pages after each.
  package func widenCache(isFollowed: Bool = false) throws {
    if wideCacheWrites == 0 { try control("PRAGMA cache_size = -49152") }
    wideCacheWrites = max(wideCacheWrites, isFollowed ? 2 : 1)
  }

  /// Throws if the work should stop, or if SQLite has rolled the transaction back on its own, as
  /// it may on a full disk. Later statements would otherwise commit one by one.
  func checkTransaction() throws {
    if let cause = interrupter.cause { throw cause }
    guard isInTransaction else {
      throw LiveRowsError(.storage, "An earlier error rolled the whole transaction back.")
    }
  }

  /// Runs `body` so that a throw undoes it, but not the rest of the transaction.
  package func withSavepoint<Output>(_ body: () throws -> Output) throws -> Output {
    try checkTransaction()
    try control("SAVEPOINT liverows")
    do {
      let output = try body()
      try control("RELEASE liverows")
      return output
    } catch {
      guard isInTransaction else { throw error }
      do {
        try control("ROLLBACK TO liverows")
        try control("RELEASE liverows")
      } catch {
        // The work cannot be undone alone, so it must not be committed with the rest.
        interrupter.stop(with: error)
      }
      throw error
    }
  }

  /// Whatever fails, and wherever, no transaction stays open.
  private func transaction<Output>(
    beginning begin: () throws -> Void, _ body: () throws -> Output
  ) throws -> Output {
    do {
      let output: Output
      do {
        // From the commit on, it is too late to stop.
        defer { interrupter.watch(nil) }
        try begin()
        try checkTransaction()
        output = try body()
        try checkTransaction()
        if interrupter.isGuardingWrite { try file?.check(on: self) }
      }
      try control("COMMIT")
      return output
    } catch {
      // The first error is the one that explains what happened.
      if isInTransaction { try? control("ROLLBACK") }
      // If SQLite stops a statement of FTS5's own, it rolls back but keeps reading until the next read has ended.
      // Until then the WAL could not be reset, and a write would fail after another connection's commit.
      if isReading { _ = try? schemaVersion() }
      throw error
    }
  }
}
