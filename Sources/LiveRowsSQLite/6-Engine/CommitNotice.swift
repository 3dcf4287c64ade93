/// A state of the file that some connection is reading, and the log entries that lead to it.
final class CommitNotice {
  /// The most changed rows that a list applies at once on the notice's connection. Other work on
  /// that connection waits meanwhile.
  static let budget: Int = 128

  let connection: Connection
  let mark: LogMark
  /// The previously announced mark, at which nearly all lists stand.
  let start: LogMark?
  /// The log entries from `start` to `mark`, or nil if they are too many or unknown.
  let slice: LogSlice?

  /// What the store's own statements may have changed, if they made all those entries.
  var writes: Writes?

  init(_ mark: LogMark, since start: LogMark?, on connection: Connection) throws {
    self.connection = connection
    self.mark = mark
    self.start = start
    slice = try start.flatMap { try Self.slice(from: $0, to: mark, on: connection) }
  }

  /// The entries since `start`, or nil if they are too many for now.
  func slice(after start: LogMark) throws -> LogSlice? {
    try self.start == start ? slice : Self.slice(from: start, to: mark, on: connection)
  }

  private static func slice(from start: LogMark, to end: LogMark, on connection: Connection) throws
    -> LogSlice?
  {
    try end.sequence - start.sequence <= 2 * budget ? start.slice(to: end, on: connection) : nil
  }
}
