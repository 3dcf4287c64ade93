import LiveRows

/// Reads all the ids and sections of a list on demand from a stored order that decides its whole order.
extension OrderView {
  /// No row needs to be read, so a few are, to find an order that was made by another rule.
  private static let sampleCount: Int = 8

  /// Walks the whole order. Stale and kept rows are left out.
  func walkedRows() throws -> OrderedRows? {
    let passing =
      plan.hasFilter || !plan.selection.required.isEmpty
      ? try MatchingKeys(of: plan, on: connection) : nil
    let stale = plan.ids(of: reading.staleKeys)
    let spacing = max(count / Self.sampleCount, 1)
    var collector = IDCollector(capacity: passing?.count ?? count, turnsTies: match.isReversed)
    var starts = [Int]()
    var section: [UInt8]?
    try packed.sorted.forEachEntry(
      from: match.isReversed ? count - 1 : 0, ascending: !match.isReversed
    ) { entry in
      guard try passing?.contains(key(of: entry)) != false, case let id = try id(of: entry),
        stale.isEmpty || !stale.contains(id)
      else { return true }
      if section.map(entry.compare(key:)) != 0 {
        section = stored(try verifiedKey(of: entry, on: connection).section)
        starts.append(collector.count)
      } else if collector.count.isMultiple(of: spacing) {
        _ = try verifiedKey(of: entry, on: connection)
      }
      collector.add(id, of: entry)
      return true
    }
    let counts = zip(starts, starts.dropFirst() + [collector.count]).map { $1 - $0 }
    return try rows(RowItems(over: collector.finish()), sectionCounts: counts, on: connection)
  }

  /// Counts each section in the order's branches, and puts the stale rows in their places, all in O(log n) each. The
  /// query must have no filter.
  ///
  /// - Parameters:
  ///   - connection: Reads rows in the same state of the file.
  ///   - makeBase: Gives the ids of all entries. It is told which of them are stale, and is called last.
  func countedRows(
    on connection: Connection, makeBase: (_ stale: [Int: Item], _ first: Item) -> any ItemSequence
  ) throws -> OrderedRows? {
    var stale: [Int: Item] = [:]
    var fresh: [Item: (key: SortKey, place: Int)] = [:]
    for key in reading.staleKeys {
      if let (entry, position) = try find(key[0]) { stale[position] = try id(of: entry) }
      try plan.lookUp([key], on: connection) { row in
        let sortKey = plan.sortKey(of: row, in: KeyBuffer())
        let terms = plan.terms.dropLast().map { $0 }.key(of: row, in: KeyBuffer())
        let entry = OrderEntry(
          key: bytes(of: terms), value: try match.order.ids.bytes(of: row[plan.keyColumns[0]]))
        fresh[try plan.id(at: row)] = (sortKey, try position(of: entry))
      }
    }
    let gone = stale.keys.sorted()
    let goneBefore = { (position: Int) in gone.indices.partitionPoint { gone[$0] >= position } }
    var counts: [[UInt8]: Int] = [:]
    var start = 0
    while start < count {
      guard stale[start] == nil else {
        start += 1
        continue
      }
      let section = try verifiedKey(of: entry(at: start), on: connection).section
      let end = try end(ofKeysStartingWith: section)
      guard end > start, end <= count, counts[section] == nil else { throw OrderDamage() }
      counts[section] = end - start - (goneBefore(end) - goneBefore(start))
      start = end
    }
    for position in stride(from: count - 1, to: 0, by: -max(count / Self.sampleCount, 1))
    where stale[position] == nil {
      _ = try verifiedKey(of: entry(at: position), on: connection)
    }
    let arriving = fresh.sorted { $0.value.key < $1.value.key }
    let places = arriving.map { $0.value.place }
    guard places.allSatisfy((0...count).contains), places == places.sorted() else {
      throw OrderDamage()
    }
    var items = RowItems(over: makeBase(stale, try id(of: entry(at: 0))))
    for position in gone.reversed() { items.remove(at: position) }
    for (index, (id, (key, place))) in arriving.enumerated() {
      items.insert(id, at: place - goneBefore(place) + index)
      counts[key.section, default: 0] += 1
    }
    let sectionCounts = counts.sorted { $0.key.lexicographicallyPrecedes($1.key) }.map { $0.value }
    return try rows(items, sectionCounts: sectionCounts, on: connection)
  }

  private func rows(_ items: RowItems, sectionCounts: [Int], on connection: Connection) throws
    -> OrderedRows?
  {
    var start = 0
    let headers = try (plan.sectioning.sole == nil ? sectionCounts : []).map { count in
      defer { start += count }
      return try plan.header(ofID: items[start], on: connection)
    }
    return OrderedRows(
      sorted: items, headers: headers, counts: sectionCounts, sole: plan.sectioning.sole)
  }
}
