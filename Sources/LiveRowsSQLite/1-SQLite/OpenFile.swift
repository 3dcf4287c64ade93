import Foundation
import LiveRows
import LiveRowsCSQLite

/// The database file and the WAL that a store's connections have open: whether their paths still lead to them,
/// and whether the disk has their commits.
///
/// SQLite commits without waiting for the disk, so lists and later writes never do. A caller waits here instead,
/// after its commit.
final class OpenFile: Sendable {
  // The lock of `state` guards the files' identities, the counts of commits and the last failure.
  // Waits for the disk take turns on `queue`.
  private struct State {
    var database: (path: String, logPath: String, identity: FileIdentity)?
    var log: OpenLog?
    /// How many commits the writer has made or found.
    var commits: Int = 0
    /// How many of them the disk is known to have.
    var durableCommits: Int = 0
    /// The latest commit that a caller is going to wait for.
    var awaitedCommit: Int = 0
    /// Why a wait failed. The system may then have dropped pages of the WAL without saying so again, so only a
    /// checkpoint makes later commits durable.
    var diskFailure: LiveRowsError?
  }

  private let state: Locked<State> = Locked(State())
  private let queue: DispatchQueue = DispatchQueue(label: "LiveRows.disk", qos: .userInitiated)

  /// Throws unless the paths still lead to the open files. The first calls find out which those are.
  ///
  /// - Parameter connection: One that has read from the database, and so keeps its WAL in place.
  func check(on connection: Connection) throws {
    let isKnown = state.withLock { $0.log != nil }
    if !isKnown {
      let path = String(cString: sqlite3_db_filename(connection.handle, "main"))
      guard !connection.hasMoved, let identity = try FileIdentity.at(path) else {
        throw Self.replaced(path)
      }
      state.withLock { state in
        state.database = state.database ?? (path, path + "-wal", identity)
        state.log = state.log ?? OpenLog(of: path)
      }
    }
    try check()
  }

  func check() throws {
    guard let (path, _, identity) = state.withLock({ $0.database }) else { return }
    guard try FileIdentity.at(path) == identity else { throw Self.replaced(path) }
    guard try !hasLostLog() else {
      throw LiveRowsError(
        .storage,
        "The WAL of \(path) was deleted while open, so nothing more can be read or stored. Close the store and "
          + "open it again. SQLite loses its locks if the app itself opens the file, as Data(contentsOf:) "
          + "does. To copy it, use backup(to:).")
    }
  }

  /// Whether the WAL's path leads to another file than the open one, or to none.
  func hasLostLog() throws -> Bool {
    let (path, log) = state.withLock { ($0.database?.logPath, $0.log) }
    guard let path, let log else { return false }
    return try FileIdentity.at(path) != log.identity
  }

  /// Lets go of the WAL, after the waits that have begun.
  ///
  /// A blocking write may have yet to begin its wait, so this waits for the disk on its behalf.
  func close() {
    queue.sync {
      try? sync(through: state.withLock { $0.awaitedCommit })
      state.withLock { $0.log = nil }
    }
  }

  private static func replaced(_ path: String) -> LiveRowsError {
    LiveRowsError(
      .storage,
      "\(path) was deleted, moved or replaced while open. Close the store and open it again.")
  }
}

extension OpenFile {
  var needsCheckpoint: Bool { state.withLock { $0.diskFailure != nil } }

  /// The number of the writer's latest commit, for a caller that is going to wait for it.
  func commitToAwait() -> Int {
    state.withLock { state in
      state.awaitedCommit = state.commits
      return state.commits
    }
  }

  func noteCommit() { state.withLock { $0.commits += 1 } }

  /// The writer has copied the whole WAL into the database, and SQLite has waited for the disk.
  func noteCheckpoint() { state.withLock { $0.diskFailure = nil } }

  /// Returns when the disk has a commit. Calls that overlap share one wait.
  ///
  /// - Throws: A `notDurable` error.
  func waitForDisk(through commit: Int) throws {
    if !isDurable(commit) { try queue.sync { try sync(through: commit) } }
  }

  /// Calls `completion` when the disk has a commit, without blocking the caller.
  func waitForDisk(
    through commit: Int, completion: @escaping @Sendable (Result<Void, any Error>) -> Void
  ) {
    guard !isDurable(commit) else { return completion(.success(())) }
    queue.async { completion(Result { try self.sync(through: commit) }) }
  }

  private func isDurable(_ commit: Int) -> Bool { state.withLock { $0.durableCommits >= commit } }

  private func sync(through commit: Int) throws {
    let start = state.value
    guard start.durableCommits < commit else { return }
    do {
      if let failure = start.diskFailure { throw failure }
      do { try start.log?.sync() } catch let failure as LiveRowsError {
        state.withLock { $0.diskFailure = failure }
        throw failure
      }
      try check()
    } catch let cause as LiveRowsError {
      throw LiveRowsError(
        .notDurable,
        "The write was committed, but the disk has not confirmed it, so it may not last. Do not repeat it. "
          + cause.message)
    }
    state.withLock { $0.durableCommits = start.commits }
  }
}
