import LiveRows
import LiveRowsCSQLite

/// Keeps a connection's WAL short. SQLite's automatic checkpoint runs inside the commit, where it would delay
/// the lists and be blocked by their reads, so this runs its own afterwards.
///
/// Only the thread that is using the connection may use it.
final class Checkpointer {
  /// The WAL lengths, in pages, at which to checkpoint without waiting (`passive`), and to wait for
  /// readers and truncate the WAL (`forced`).
  private static let limits: (passive: Int32, forced: Int32) = (1900, 4000)

  private let handle: OpaquePointer
  private let locks: LockWaiter
  /// The length of the WAL after the connection's last commit, until that has been attended to.
  private var pages: Int32 = 0
  /// The length of the WAL when a checkpoint last waited for readers.
  private var lastForcedAt: Int32 = 0

  init(of handle: OpaquePointer, locks: LockWaiter) {
    self.handle = handle
    self.locks = locks
    sqlite3_wal_hook(
      handle,
      { context, _, _, pages in
        Unmanaged<Checkpointer>.fromOpaque(context!).takeUnretainedValue().pages = pages
        return SQLITE_OK
      }, Unmanaged.passUnretained(self).toOpaque())
  }

  /// Whether the last commit has added to the WAL.
  var hasWritten: Bool { pages > 0 }

  /// Checkpoints a long WAL after a commit. If that fails, the next commit tries again.
  ///
  /// - Parameter isLoading: Whether another large write is to come, after which the same pages would be copied again.
  func checkpointIfDue(mayWait: Bool, isLoading: Bool) {
    let pages = exchange(&pages, with: 0)
    if pages < Self.limits.forced { lastForcedAt = 0 }
    guard pages >= (isLoading ? 8 : 1) * Self.limits.passive else { return }
    sqlite3_wal_checkpoint_v2(handle, nil, SQLITE_CHECKPOINT_PASSIVE, nil, nil)
    // Overlapping reads could keep the WAL from ever being reset, so wait briefly for them to end.
    guard mayWait, pages >= max(Self.limits.forced, lastForcedAt + Self.limits.passive / 2) else {
      return
    }
    lastForcedAt = pages
    emptyWAL()
  }

  /// Copies the whole WAL into the database, and returns whether it could. It waits briefly for readers.
  @discardableResult
  func emptyWAL() -> Bool {
    locks.waiting(atMost: .milliseconds(100)) {
      sqlite3_wal_checkpoint_v2(handle, nil, SQLITE_CHECKPOINT_TRUNCATE, nil, nil) == SQLITE_OK
    }
  }
}
