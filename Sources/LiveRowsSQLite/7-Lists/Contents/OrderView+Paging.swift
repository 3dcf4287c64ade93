import LiveRows

/// Reads a window's rows by walking a stored order.
///
/// The order only says where to look. Each row's own sort key still decides its place, and rows that
/// have changed since their entries were written are read apart.
extension OrderView {
  /// Looking up a row through the order costs about as much as scanning this many.
  private static let costOfEntry: Int = 12

  /// Fills a page with the first rows from `start`, kept rows aside, and says how many rows of a load that cost.
  ///
  /// - Returns: Nil if a scan would be quicker, as where the filter passes few rows.
  func fill(_ empty: Page, from start: PageLoader.Start, towards end: ListEnd) throws -> (
    page: Page, cost: Int
  )? {
    try plan.confirm(on: connection)
    let tree = packed.sorted
    let staleKeys = reading.staleKeys
    let isAscending = (end == .end) != match.isReversed
    let bound = start.item.map { bytes(of: $0.key) }
    // Rows that tie on the stored terms may come in any order, unless only their ids are left to decide.
    let readsWholeTies = match.isReversed || match.order.terms.count < plan.terms.deciding.count - 1
    // An id may have several spellings, and the walk must start outside them all.
    let keys = readsWholeTies ? nil : start.item.flatMap { try? plan.selection.keys($0) }
    let spellings = try (keys ?? []).map { try match.order.ids.bytes(of: $0[0]) }
    let isPassed = { (entry: OrderEntry, bound: [UInt8]) -> Bool in
      let order = entry.compare(key: bound)
      guard order == 0 else { return (order < 0) == isAscending }
      let id = entry.value
      return !spellings.isEmpty
        && spellings.allSatisfy { $0 != id && id.lexicographicallyPrecedes($0) == isAscending }
    }
    let rank = try bound.map { bound in try tree.rank { isPassed($0, bound) == isAscending } }
    let first = isAscending ? rank ?? 0 : (rank ?? count) - 1
    var sieve = reading.record.roots.flatMap { PageSieve(for: plan, along: match.order, roots: $0) }
    defer { sieve?.save() }
    return try connection.withStatement(plan.lookup) { lookup in
      let decode = plan.selection.makeDecoder()
      let read = { [plan] (key: [SQLValue]) -> Item? in
        try lookup.restart(with: key)
        return try lookup.step() ? plan.item(at: lookup.cursor, decode: decode) : nil
      }
      var page = empty
      var examined = 0
      var leaves = 0
      var last: OrderEntry?
      var matches: MatchingKeys?
      var isGivenUp = false
      // A full-text index reads all the matches of a prefix before it gives one, so it is asked only if they seem rare.
      var mayBeNarrow = !plan.searches.isEmpty
      func giveUpIfNarrow() throws {
        guard mayBeNarrow, examined + 2 * leaves > 48 * (1 + page.rows.count) else { return }
        mayBeNarrow = false
        isGivenUp = try plan.isNarrow(on: connection)
      }
      let isWanted = { (leaf: Int) in
        leaves += 1
        try giveUpIfNarrow()
        return try isGivenUp || sieve?.passes(page: leaf, of: tree.pages) != false
      }
      try tree.forEachEntry(from: first, ascending: isAscending, inLeaves: isWanted) { entry in
        if page.isFull, !readsWholeTies || last?.hasKey(of: entry) != true { return false }
        try giveUpIfNarrow()
        guard !isGivenUp else { return false }
        guard sieve?.passes(entry) != false, try matches?.contains(key(of: entry)) != false else {
          return true
        }
        examined += 1
        let expected = page.isFull ? examined : examined * page.count / max(page.rows.count, 1)
        if examined > 256, expected > 2 * page.count, matches == nil {
          // A full-text index finds every match sooner than this could test a few thousand rows.
          if !plan.searches.isEmpty, expected > 2048 {
            matches = try MatchingKeys(of: plan, on: connection)
          }
          isGivenUp = plan.searches.isEmpty && expected > count / Self.costOfEntry
        }
        guard !isGivenUp, case let key = [try key(of: entry)],
          staleKeys.isEmpty || !staleKeys.contains(key), let row = try read(key)
        else { return !isGivenUp }
        guard fits(entry, row.key) else { throw OrderDamage() }
        last = entry
        if start.admits(row.key, towards: end) { page.add(row) }
        return true
      }
      guard !isGivenUp else { return nil }
      // Under a key that ignores case, two stale keys may name one row.
      var ids = Set<Item>()
      for key in staleKeys {
        guard let row = try read(key), start.admits(row.key, towards: end),
          ids.insert(try plan.id(at: lookup.cursor)).inserted
        else { continue }
        page.add(row)
      }
      return (page, examined + staleKeys.count + 2 * leaves + (matches?.count ?? 0) / 8)
    }
  }
}
