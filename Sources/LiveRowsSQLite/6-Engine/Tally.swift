import LiveRows

/// Works out by how much each of the store's own commits changes a count, with no memory of the counted rows.
///
/// The log does not say whether a changed row was counted before. But until the writer commits, any other connection
/// still reads the former state, so the changed rows are tested in both.
final class Tally: Sendable {
  // The lock of `totals` guards the only state.

  /// Gives how many counted rows have one of some root keys.
  typealias Counter = @Sendable (Set<[SQLValue]>, Connection) throws -> Int

  /// The most rows of one commit to test. The writer waits meanwhile.
  private static let mostRows: Int = 4096
  /// How many commits a count may fall behind.
  private static let mostCommits: Int = 1024

  let observed: ObservedTables
  private let slots: ObservedTables.Slots
  private let schema: Int64
  private let count: Counter
  /// An unbroken run of commits, each with the sum of the changes up to it.
  private let totals: Locked<[(sequence: Int64, sum: Int)]> = Locked([])

  /// - Parameter schema: The version of the schema under which `slots` hold.
  init(
    of observed: ObservedTables, slots: ObservedTables.Slots, schema: Int64,
    count: @escaping Counter
  ) {
    self.observed = observed
    self.slots = slots
    self.schema = schema
    self.count = count
  }

  func holds(at mark: LogMark) -> Bool { mark.schema == schema }

  /// Nil unless all commits between the marks were taken in.
  func change(from start: LogMark, to end: LogMark) -> Int? {
    totals.withLock { totals in
      func sum(at mark: LogMark) -> Int? {
        let index = totals.indices.partitionPoint { totals[$0].sequence >= mark.sequence }
        return holds(at: mark) && index < totals.count && totals[index].sequence == mark.sequence
          ? totals[index].sum : nil
      }
      guard let first = sum(at: start), let last = sum(at: end) else { return nil }
      return last - first
    }
  }

  /// Takes in a commit that `writer` has just made, if it can.
  ///
  /// - Parameter former: A connection that is reading at `start`, or nil if the commit has touched no observed table.
  func takeCommit(from start: LogMark, to end: LogMark, on writer: Connection, former: Connection?)
    throws
  {
    guard holds(at: start), start.leads(to: end) else { return }
    var change = 0
    if let former {
      guard end.sequence - start.sequence <= 2 * Self.mostRows,
        let slice = try start.slice(to: end, on: writer),
        let keys = try observed.changedKeys(
          in: slice, slots: slots, limit: Self.mostRows, on: writer)
      else { return }
      change = try count(keys, writer) - count(keys, former)
    }
    totals.withLock { totals in
      if totals.last?.sequence != start.sequence { totals = [(start.sequence, 0)] }
      if totals.count > 2 * Self.mostCommits { totals.removeFirst(Self.mostCommits) }
      totals.append((end.sequence, totals[totals.count - 1].sum + change))
    }
  }
}

/// The tallies of a store's live counts, and the connection on which they read the state before a commit.
final class Tallies: Sendable {
  // The lock of `members` guards the list. Only the writer uses the connection of `former`.
  private struct Member { weak var tally: Tally? }

  let former: Worker
  private let members: Locked<[Member]> = Locked([])

  init(former: Worker) { self.former = former }

  var all: [Tally] { members.withLock { $0.compactMap { $0.tally } } }

  /// Has `tally` take in each commit for as long as it lives.
  func add(_ tally: Tally) {
    members.withLock { members in
      members.removeAll { $0.tally == nil }
      members.append(Member(tally: tally))
    }
  }
}
