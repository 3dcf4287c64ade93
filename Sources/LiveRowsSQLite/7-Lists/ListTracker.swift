import LiveRows

/// What a list holds, and how it takes in changed rows.
protocol ListContents: AnyObject {
  var plan: QueryPlan { get }
  var snapshot: AnySnapshot { get }
  /// The number of changed rows at which reloading the list is as cheap as applying the changes.
  var breakEven: Int { get }
  /// Nil unless these contents are a window that can grow.
  var place: WindowPlace? { get }

  /// Loads the contents, for the first time or again.
  func load(on connection: Connection) throws
  /// Re-reads the rows with these root keys.
  ///
  /// - Parameter isUrgent: Whether the connection must be given back quickly, which rules out a
  ///   scan.
  func apply(_ keys: Set<[SQLValue]>, isUrgent: Bool, on connection: Connection) throws
    -> RefreshOutcome
  func loadMore(at end: ListEnd, on connection: Connection) throws -> RefreshOutcome
  /// Makes the first load open at a place, if these contents are a window that can grow.
  func take(_ place: WindowPlace)
}

extension ListContents {
  var place: WindowPlace? { nil }

  func take(_ place: WindowPlace) {}
  func loadMore(at end: ListEnd, on connection: Connection) -> RefreshOutcome { .unchanged }
}

/// How one step of keeping a list current went.
enum RefreshOutcome {
  case unchanged
  /// No rows but these differ.
  case edited([Item])
  /// The changes are too many or unknown. The rows may be half edited, and must be loaded anew.
  case needsLoad
  /// The step would take longer than the caller can wait, so nothing was done.
  case postponed
}

/// A list's contents, and the point in the log up to which they are right.
///
/// It has no lock: only its ``ListRefresher`` uses it.
final class ListTracker {
  let contents: any ListContents
  private let counted: CountedRows?
  private let observed: ObservedTables
  /// Nil whenever the log cannot be trusted to say what has happened since.
  @exclusivity(unchecked) private(set) var mark: LogMark?
  private var slots: ObservedTables.Slots = ([], [])

  /// Kept for as long as the contents depend on the day.
  var clockWatch: ClockWatch?

  init(_ contents: any ListContents) {
    self.contents = contents
    counted = contents as? CountedRows
    observed = contents.plan.observed
  }

  func load(at new: LogMark, layout: LogLayout, on connection: Connection) throws {
    mark = nil
    try layout.checkKey(of: observed.root)
    let key = try layout.slots(of: observed.root.key, in: observed.root.name, on: connection)
    let joinedTables = try observed.joinedTables.flatMap {
      try layout.slots(of: [$0.column], in: $0.table, on: connection) ?? []
    }
    if let key { counted?.startTally(at: new, slots: (key, joinedTables)) }
    try contents.load(on: connection)
    if let key {
      slots = (key, joinedTables)
      mark = new
    }
  }

  /// Makes the next step a load, whatever the log says.
  func invalidate() { mark = nil }

  private var breakEven: Int { 256 + contents.breakEven }

  /// The mark from which the log leads to `new`, if it does.
  func start(towards new: LogMark) -> LogMark? {
    mark.flatMap { $0.leads(to: new) ? $0 : nil }
  }

  /// Moves to the mark of `notice` if the commit does not affect this list, and returns whether it
  /// did so.
  func skip(_ notice: CommitNotice) -> Bool {
    guard mark == notice.start, notice.slice?.touches(observed.tables) == false else {
      return false
    }
    mark = notice.mark
    return true
  }

  /// Moves a count to `new` without reading anything, if its tally knows the way.
  func advanceByTally(to new: LogMark) -> RefreshOutcome? {
    guard let start = mark, let step = counted?.advance(from: start, to: new) else { return nil }
    mark = new
    return step
  }

  /// The log entries up to `new`, or nil if they are unknown, or so many that a load is cheaper.
  func slice(to new: LogMark, on connection: Connection) throws -> LogSlice? {
    guard let start = start(towards: new) else { return nil }
    if new.sequence - start.sequence > breakEven,
      try start.has(over: breakEven, entriesOf: observed.root.name, on: connection)
    {
      return nil
    }
    return try start.slice(to: new, on: connection)
  }

  /// Applies the log entries from this tracker's mark to `new`, at which `connection` is reading.
  func advance(to new: LogMark, by slice: LogSlice, isUrgent: Bool, on connection: Connection)
    throws
    -> RefreshOutcome
  {
    guard slice.touches(observed.tables) else {
      mark = new
      return .unchanged
    }
    if isUrgent, contents.plan.isCostly { return .postponed }
    let limit = isUrgent ? CommitNotice.budget : breakEven
    guard let keys = try observed.changedKeys(in: slice, slots: slots, limit: limit, on: connection)
    else {
      return isUrgent ? .postponed : .needsLoad
    }
    let old = mark.take()
    let step =
      try keys.isEmpty ? .unchanged : contents.apply(keys, isUrgent: isUrgent, on: connection)
    switch step {
    case .unchanged, .edited: mark = new
    case .postponed: mark = old
    case .needsLoad: break
    }
    return step
  }
}
