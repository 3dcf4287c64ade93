/// Tells each ``Tally`` of each commit. If anything here fails, the count is only read anew.
///
/// Its state is used only on the writer's queue.
final class TallyKeeper: WriteParticipant, @unchecked Sendable {
  private let tallies: Tallies?
  /// The mark at which the write began, if any count was live then.
  private var start: LogMark?
  /// The tallies that are to hear of the commit.
  private var counts: [Tally] = []
  /// The state that is about to be committed, and the one before if the write has touched a counted table.
  private var states: (new: HeldMark, former: HeldMark?)?

  init(_ tallies: Tallies?) { self.tallies = tallies }

  func writeDidBegin(_ db: StoreWriteTransaction) throws {
    start = tallies?.all.isEmpty == false ? try? db.logMark() : nil
  }

  func writeWillCommit(_ db: StoreWriteTransaction) throws {
    guard let start, let tallies else { return }
    let connection = try db.activeConnection()
    counts = tallies.all
    states = try? {
      let new = try HeldMark(on: connection)
      let tables = counts.flatMap { $0.observed.tables }
      guard try !start.spares(tables, until: new.mark, on: connection) else { return (new, nil) }
      return (new, try tallies.former.sync { try HeldMark(on: tallies.former.connection()) })
    }()
  }

  func writeDidCommit(on connection: Connection) {
    defer { writeDidFail() }
    guard let start, let (new, former) = states, new.mark != start, former?.mark ?? start == start
    else { return }
    for tally in counts {
      try? tally.takeCommit(from: start, to: new.mark, on: connection, former: former?.connection)
    }
  }

  func writeDidFail() {
    states = nil
    counts = []
  }
}
