/// Tells the open lists and observed reads of each commit.
///
/// Its state is used only on the writer's queue.
final class ListDelivery: WriteParticipant, @unchecked Sendable {
  private let monitor: Monitor
  private var expected: HeldMark?
  /// The mark at which the write began, and the connection that collects what it changes. Nil if no read is observed.
  private var start: (mark: LogMark, connection: Connection)?

  init(monitor: Monitor) { self.monitor = monitor }

  func writeDidBegin(_ db: StoreWriteTransaction) throws {
    guard monitor.observedReads.value > 0, let mark = try? db.logMark() else { return }
    start = (mark, try db.activeConnection())
    start?.connection.written = Writes()
  }

  func writeWillCommit(_ db: StoreWriteTransaction) throws {
    expected = try monitor.expectCommit(on: db.activeConnection())
  }

  func writeDidCommit(on connection: Connection) {
    let own = start.take().flatMap { start in connection.takeWritten().map { (start.mark, $0) } }
    // No mark is held if no list was open before the commit, but one may have opened since.
    guard let mark = expected.take() else { return monitor.announce(on: connection) }
    monitor.announce(mark, own: own, on: connection)
  }

  func writeDidFail() {
    expected = nil
    start.take()?.connection.written = nil
  }
}
