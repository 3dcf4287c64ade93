import LiveRows
import LiveRowsSQLite

/// Chooses the next change for one call of `send`: the oldest, unless another must go first.
///
/// A change that refers to a new row follows that row's insert, one that takes a unique value follows the change that
/// gives it up, and a delete follows the changes that take other rows away from it. The walk holds no rows, and one
/// number for each change that has to wait.
///
/// All its state is the position of that walk. The writer's queue guards it: it is used only inside the store's write
/// transactions.
final class SendOrder: @unchecked Sendable {
  /// A change that must go before another, and the column that could be sent as nil instead, for now.
  private typealias Blocker = (sequence: Int64, column: Int?)

  /// Whether this call tries the changes that are set aside.
  let triesSetAside: Bool
  /// The changes that this call has tried.
  var tried: Set<Int64> = []
  private(set) var hasEnded: Bool = false
  private var hasBegun: Bool = false
  private var index: ReleaseIndex = ReleaseIndex()
  /// The newest change when the call began. Later ones are left for the next call, so that every
  /// call ends.
  private var lastSequence: Int64?
  private var cursor: Int64 = 0
  /// A chain of changes, each of which waits for the next. `isOnPath` has them as a set.
  private var path: [Int64] = []
  private var isOnPath: Set<Int64> = []
  /// Changes that wait for one which has a problem, or for another outbox.
  private var stuck: Set<Int64> = []
  /// Changes that lead back to the path, and that cannot break that circle themselves.
  private var circular: Set<Int64> = []
  /// Changes that have gone with something left out. If that has not broken their circle, nothing will.
  private var sentInPart: Set<Int64> = []
  private var hasLeftOut: Bool = false

  init(triesSetAside: Bool) { self.triesSetAside = triesSetAside }

  /// Whether this is the call's first turn.
  func begin() -> Bool { !exchange(&hasBegun, with: true) }

  /// The next change, and the columns to send as nil for now, since they are part of a circle.
  ///
  /// - Returns: Nil at the end, or if the transaction has looked at enough and the walk goes on in the next.
  func next(of own: CapturedTable, among outboxes: Outboxes) throws -> (
    CapturedRow, leftOut: [Int]
  )? {
    let connection = outboxes.connection
    lastSequence =
      try lastSequence ?? connection.value("SELECT max(seq) FROM liverows_pending").integer ?? 0
    for _ in 0..<500 {
      guard let sequence = path.last else {
        let next = try connection.value(
          """
          SELECT seq FROM liverows_pending WHERE seq > \(cursor) AND seq <= \(lastSequence) AND +capture = \(own.id)
            AND effects IS NOT 0 ORDER BY seq
          """
        ).integer
        // What was left out is pending still, in its old place.
        hasEnded = next == nil && !exchange(&hasLeftOut, with: false)
        guard !hasEnded else { return nil }
        cursor = next ?? 0
        circular = []
        if let next, !stuck.contains(next) { push(next) }
        continue
      }
      guard let (table, row) = try outboxes.change(at: sequence) else {
        pop()
        continue
      }
      let hasProblem =
        try row.change?.refusal != nil || row.change?.isQuiet == true
        || SendAttempt.find(at: row.key, of: table, on: connection) != nil
      let blockers = hasProblem ? nil : try blockers(of: row, in: table, among: outboxes)
      guard let blockers, !blockers.contains(where: { stuck.contains($0.sequence) }) else {
        stuck.insert(pop())
        continue
      }
      if let first = blockers.first(where: { !isInCircle($0.sequence) }) {
        push(first.sequence)
        continue
      }
      let columns = blockers.compactMap(\.column)
      let references = outboxes.references(from: table).map(\.column)
      if table.id == own.id,
        columns.allSatisfy({
          table.schema.columns[$0].isNullable && (row.isNew || !references.contains($0))
        }), columns.isEmpty || sentInPart.insert(sequence).inserted
      {
        pop()
        circular = []
        hasLeftOut = hasLeftOut || !columns.isEmpty
        return (row, columns)
      }
      if !blockers.isEmpty, path.count > 1, row.isNew || row.seen == nil {
        circular.insert(pop())
      } else {
        stuck.insert(pop())
      }
    }
    return nil
  }

  /// Whether a change must wait for another.
  func isBlocked(_ row: CapturedRow, in table: CapturedTable, among outboxes: Outboxes) throws
    -> Bool
  {
    try blockers(of: row, in: table, among: outboxes)?.isEmpty != true
  }

  func tidy(on connection: Connection) throws { try index.remove(on: connection) }

  private func isInCircle(_ sequence: Int64) -> Bool {
    isOnPath.contains(sequence) || circular.contains(sequence)
  }

  private func push(_ sequence: Int64) {
    path.append(sequence)
    isOnPath.insert(sequence)
  }

  @discardableResult
  private func pop() -> Int64 { isOnPath.remove(path.removeLast())! }

  /// - Returns: Nil if the change waits for the answer to an attempt.
  private func blockers(of row: CapturedRow, in table: CapturedTable, among outboxes: Outboxes)
    throws -> [Blocker]?
  {
    guard let values = try row.wanted.map({ try outboxes.withCurrentKeys($0, of: table) }) else {
      return try blockers(ofDeleting: row, from: table, among: outboxes)
    }
    var found = [Blocker]()
    for (column, target) in outboxes.references(from: table)
    where values[column] != row.base?[column] {
      guard let parents = outboxes.table(named: target.name), values[column] != .null else {
        continue
      }
      let parent = try parents.row(at: values[column], on: outboxes.connection)
      guard parent.isNew, let sequence = parent.change?.sequence else {
        if try parent.base == nil && outboxes.isBeingInserted(parent.key, into: parents) {
          return nil
        }
        continue
      }
      // A row can name itself from the start, unless the server is to number it.
      if sequence != row.change?.sequence || target.hasServerMadeKey {
        found.append((sequence, column))
      }
    }
    for unique in table.schema.uniqueKeys
    where unique.columns.contains(where: { values[$0] != row.base?[$0] }) {
      let column = unique.columns.first { table.schema.columns[$0].isNullable }
      found += try index.changes(givingUp: unique, of: values, in: table, among: outboxes)
        .filter { $0 != row.change?.sequence }.map { ($0, column) }
    }
    return found
  }

  /// The changes that must go before a delete. It stops at the first that is not in a circle, since
  /// a row may have very many children.
  private func blockers(
    ofDeleting row: CapturedRow, from table: CapturedTable, among outboxes: Outboxes
  )
    throws -> [Blocker]?
  {
    for child in outboxes.tables {
      let columns = outboxes.references(from: child).filter {
        $0.target.name.foldedName == table.name.foldedName
      }
      for attempt in try SendAttempt.all(of: child, on: outboxes.connection) {
        // An insert that has stalled, and whose row the user has deleted too, may never be answered.
        if attempt.old == nil, attempt.isInDoubt || attempt.isSetAside,
          outboxes.declaration(of: child.name)?.serverIDColumn != nil,
          try child.row(at: attempt.key, on: outboxes.connection).wanted == nil
        {
          continue
        }
        // The row may be the server's copy of an unanswered insert, which the user has deleted as the spare.
        if child.id == table.id, attempt.tries > 0, row.base.map(attempt.resembles) == true {
          return nil
        }
        guard !attempt.isSetAside, !attempt.isInDoubt else { continue }
        if columns.contains(where: { attempt.new?[$0.column] == row.key }) { return nil }
      }
    }
    guard !outboxes.referrers(of: table.name).isEmpty else { return [] }
    var found = [Blocker]()
    try index.forEachChange(leaving: row.key, of: table, among: outboxes) { sequence in
      found.append((sequence, nil))
      return isInCircle(sequence)
    }
    return found
  }
}
