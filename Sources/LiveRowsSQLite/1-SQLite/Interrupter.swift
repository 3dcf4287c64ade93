import LiveRows
import LiveRowsCSQLite

/// Stops a connection's work when its task is cancelled, or its store is suspended.
///
/// Only the thread that is using the connection may use it.
final class Interrupter {
  /// Set while the store is suspended. It stops writes, up to their commit.
  var suspension: Cancellation?
  /// Whether the closure of a write is running, or about to.
  @exclusivity(unchecked) private(set) var isGuardingWrite: Bool = false
  /// Whether the running statement must not be interrupted.
  @exclusivity(unchecked) var isShielded: Bool = false
  /// How much SQLite has done, in thousands of instructions.
  var work: Int { instructions / 1000 }
  @exclusivity(unchecked) private var instructions: Int = 0
  /// How many instructions SQLite runs between two checks.
  @exclusivity(unchecked) private var interval: Int = 0
  @exclusivity(unchecked) private var cancellation: Cancellation?
  /// Why the transaction under way was stopped. It stays stopped even if the store resumes meanwhile.
  @exclusivity(unchecked) private var knownCause: (any Error)?
  @exclusivity(unchecked) private var allowance: Int = .max
  private var stepHook: (() -> Void)?
  private let handle: OpaquePointer

  init(of handle: OpaquePointer) {
    self.handle = handle
    check(every: 2000)
  }

  /// Why the work under way should stop, if it should.
  var cause: (any Error)? {
    if knownCause == nil, cancellation?.isCancelled == true { knownCause = CancellationError() }
    if knownCause == nil, isGuardingWrite, suspension?.isCancelled == true {
      knownCause = LiveRowsError(
        .suspended, "The store is suspended, so nothing was written. Try again once it has resumed."
      )
    }
    return knownCause
  }

  /// Makes the work from now on stop for `cancellation`, and if it is a write, for the store's suspension.
  func watch(_ cancellation: Cancellation?, isWrite: Bool = false) {
    self.cancellation = cancellation
    isGuardingWrite = isWrite
    knownCause = nil
  }

  /// Stops the rest of the transaction under way.
  func stop(with error: any Error) { knownCause = knownCause ?? error }

  /// Runs a step of a statement that only reads, and interrupts just that once ``work`` has passed `limit`.
  func allowing(upTo limit: Int, _ step: () throws -> Bool) rethrows -> Bool {
    allowance = limit
    defer { allowance = .max }
    return try step()
  }

  /// Has `hook` called wherever SQLite can be interrupted, so that a test can stop it at each place in turn.
  func callAtEachStep(_ hook: @escaping () -> Void) {
    stepHook = hook
    check(every: 1)
  }

  private func check(every instructions: Int32) {
    interval = Int(instructions)
    sqlite3_progress_handler(
      handle, instructions,
      { context in
        let interrupter = Unmanaged<Interrupter>.fromOpaque(context!).takeUnretainedValue()
        interrupter.instructions += interrupter.interval
        interrupter.stepHook?()
        return interrupter.isShielded
          || (interrupter.cause == nil && interrupter.work <= interrupter.allowance) ? 0 : 1
      }, Unmanaged.passUnretained(self).toOpaque())
  }
}
