import Foundation
import LiveRows

/// Keeps the result of a closure current, by running it again when something that it read may have changed.
final class ReadRefresher<Value: Equatable & Sendable>: Refresher, @unchecked Sendable {
  // The log mark, the last value and what the last run read have no lock: only the thread that
  // has the `CommitFollower`'s turn uses them. `feed` guards its own state.

  /// Runs the app's closure, and also gives the plans of its queries that hold only for today.
  typealias Read = @Sendable (Connection) throws -> (value: Value, datedPlans: [QueryPlan])

  /// A live value has no controls, so the only request is for a reload.
  struct Requests: RefreshRequests {
    var cause: UpdateCause = .write

    var startsAnew: Bool { false }
    var remainder: Requests { Requests() }

    mutating func askForReload() { cause = .reload }
    func merge(abandoned: Requests) {}
    func keepForRetry(_ unserved: Requests) {}
  }

  private let read: Read
  private let feed: LiveValue<Value>.Feed
  private let engine: Engine
  /// Nil whenever the log cannot be trusted to say what has happened since.
  @exclusivity(unchecked) private(set) var mark: LogMark?
  /// The folded names of the tables that the last run read.
  @exclusivity(unchecked) private var tables: [String] = []
  /// The columns that it depends on, in each table where that is known.
  @exclusivity(unchecked) private var columns: [String: Set<String>] = [:]
  /// What each statement of the last run depends on, under the schema of `mark`.
  private var inputs: [String: StatementInputs] = [:]
  /// When to run again with no commit, if the last run's SQL may have read the clock.
  private var expiry: DispatchWallTime?
  /// The value that was last sent.
  private var last: Value?
  private var datedPlans: [QueryPlan] = []
  private var clockWatch: ClockWatch?

  init(_ read: @escaping Read, feed: LiveValue<Value>.Feed, engine: Engine) {
    self.read = read
    self.feed = feed
    self.engine = engine
    engine.monitor.observedReads.withLock { $0 += 1 }
  }

  deinit { engine.monitor.observedReads.withLock { $0 -= 1 } }

  func skip(_ notice: CommitNotice) -> Bool {
    guard mark == notice.start, let slice = notice.slice,
      slice.tables.allSatisfy({ table, _ in
        !tables.contains(table)
          || columns[table].map { notice.writes?.onlySets(in: table, otherThan: $0) } == true
      })
    else { return false }
    mark = notice.mark
    return true
  }

  /// The closure may take any time, so it never runs on a writer's connection.
  func catchUpQuickly(with notice: CommitNotice) -> Bool { mark == notice.mark }

  func refresh(
    _ requests: Requests, on connection: Connection, for follower: CommitFollower<ReadRefresher>
  ) throws {
    let old = mark.take()
    let new = try LogMark.current(on: connection)
    if let old, !isOutdated, try old.spares(tables, until: new, on: connection) {
      mark = new
      return
    }
    let (result, statements) = try connection.recordingStatements { try read(connection) }
    if old?.schema != new.schema { inputs = [:] }
    let names = try tables(of: statements, on: connection)
    let layout = try engine.layout(at: new, on: connection)
    // No trigger logs SQLite's tables or ours. A module that writes one of ours may log its name as a topic.
    try layout.checkTracks(
      names.filter { !["liverows_", "sqlite_"].contains(where: $0.foldedName.hasPrefix) },
      on: connection)
    mark = layout.isIntact ? new : nil
    tables = names.map(\.foldedName)
    columns = [:]
    for table in tables {
      let readers = inputs.values.filter { $0.tables.contains { $0.foldedName == table } }
      columns[table] = readers.reduce([]) { all, reader in
        reader.columns[table].flatMap { all?.union($0) }
      }
    }
    datedPlans = result.datedPlans
    clockWatch =
      datedPlans.isEmpty
      ? nil : clockWatch ?? engine.clock.watch { [weak follower] in follower?.follow(nil) }
    watchSQLClock(for: follower)
    // The day may have changed before the watch began.
    if isOutdated { follower.follow(nil) }
    // Compared here, since a subscriber would do it on its own actor.
    if requests.cause == .write, let last, isIdentical(last, result.value) { return }
    last = .some(result.value)
    try feed.send(result.value, cause: requests.cause)
  }

  func passDidFail(_ requests: Requests) { release() }
  func release() {
    mark = nil
    last = .none
    clockWatch = nil
  }
  func report(_ error: any Error) { feed.updates.fail(error) }
  func forgetFailure(reportsAgain: Bool) {}
  func finish() { feed.updates.finish() }

  private var isOutdated: Bool {
    datedPlans.contains(where: \.isOutdated) || expiry.map { $0 <= .now() } == true
  }

  private func watchSQLClock(for follower: CommitFollower<ReadRefresher>) {
    guard inputs.values.contains(where: \.mayReadClock) else {
      expiry = nil
      return
    }
    guard expiry.map({ $0 <= .now() }) ?? true else { return }
    let deadline = DispatchWallTime.now() + engine.sqlClockInterval / .seconds(1)
    expiry = deadline
    // Resuming a store makes up for a pass that is left out here.
    DispatchQueue.global(qos: .utility).asyncAfter(wallDeadline: deadline + 0.001) {
      [weak follower, weak engine] in
      if engine?.mayWork == true { follower?.follow(nil) }
    }
  }

  private func tables(of statements: Set<String>, on connection: Connection) throws -> [String] {
    inputs = try Dictionary(
      uniqueKeysWithValues: statements.map { ($0, try inputs[$0] ?? connection.inputs(of: $0)) })
    return Set(inputs.values.flatMap(\.tables)).sorted()
  }
}

extension Engine {
  func observe<Value>(reading read: @escaping ReadRefresher<Value>.Read) -> LiveValue<Value> {
    LiveValue { feed in
      CommitFollower(ReadRefresher(read, feed: feed, engine: self), requests: .init(), engine: self)
    }
  }
}
