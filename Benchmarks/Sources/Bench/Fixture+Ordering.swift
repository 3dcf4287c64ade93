import BareSQLite
import Foundation
import LiveRows
import LiveRowsSQLite

/// Lists by name. Ours has stored orders here, and the baseline `NOCASE` indexes.
extension Fixture {
  /// Makes files whose orders by name are built. `schema` must include `Garage.orderedSchema`.
  static func ordered(
    _ data: Dataset, in folder: URL, schema: [Declaration] = Garage.orderedSchema
  ) async throws -> Fixture {
    let ordered = try await Fixture(data, in: folder, schema: schema)
    ordered.bare.indexNames()
    try await ordered.build(Garage.byModel, in: ordered.store)
    try await ordered.build(Garage.aToZ, in: ordered.store)
    try await ordered.build(Garage.byOwner, in: ordered.store)
    return ordered
  }

  /// The longest that another connection finds the write lock taken, while orders and a full-text index are built.
  func buildLock(in folder: URL) async throws -> Figure {
    let plain = try await Fixture(data, in: folder)
    try await plain.store.write { try $0.execute("CREATE INDEX by_model ON car (model)") }
    let store = try await Store.open(plain.file, schema: Garage.indexedSchema)
    let probe = Task.detached { [file = plain.file] in Self.longestWait(forLockOf: file) }
    try await build(Garage.byModel, in: store)
    try await build(Garage.byOwner, in: store)
    probe.cancel()
    let longest = await probe.value
    try await verifyOrder(in: store)
    try store.close()
    try plain.remove()
    return Figure(ours: longest / .seconds(1), baseline: 0.05)
  }

  static func longestWait(forLockOf file: URL) -> Duration {
    var handle = OpaquePointer?.none
    var longest = Duration.zero
    var free = ContinuousClock.now
    sqlite3_open(file.path, &handle)
    defer { sqlite3_close(handle) }
    while !Task.isCancelled {
      if sqlite3_exec(handle, "BEGIN IMMEDIATE; ROLLBACK", nil, nil, nil) == SQLITE_OK {
        free = .now
      }
      longest = max(longest, .now - free)
      usleep(500)
    }
    return longest
  }

  func openIDs() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    for _ in 0..<repeats {
      let snapshot = try await ours.time { try await store.observeOnDemand(Garage.aToZ).snapshot() }
      let ids = await baseline.time {
        bare.integers("SELECT id FROM car ORDER BY model COLLATE NOCASE")
      }
      verify(snapshot.rows.count == rows && ids.count == rows, "both lists hold every id")
      let isPlain = { (id: Int) -> Bool in data.cars[id - 1].model.isPlain }
      verify(
        Array(snapshot.rows.ids).filter(isPlain) == ids.filter(isPlain),
        "both lists are in the same order")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  /// Types the first five letters of random models. A sample is all five keystrokes.
  func typing() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    var random = SeededGenerator()
    let list = store.observe(Garage.byModel.window(50))
    let words = data.cars.prefix(5000).map { $0.model.prefix(5) }.filter {
      $0.allSatisfy { $0.isASCII && $0.isLetter }
    }
    for _ in 0..<repeats {
      let word = words.randomElement(using: &random) ?? "none"
      let keystrokes = (1...word.count).map { String(word.prefix($0)) }
      let shown = try await ours.time {
        for text in keystrokes {
          try list.search(text, in: \.model)
          _ = try await list.snapshot()
        }
        return try await list.snapshot().rows
      }
      let found = await baseline.time { keystrokes.map(bare.cars(like:)) }
      // LIKE ignores no accents, so it may find fewer.
      verify(
        shown.count == 50 || Set(found[found.count - 1].map(\.id)).isSubset(of: shown.ids),
        "ours finds what LIKE does")
      let letters: String = word.lowercased()
      verify(
        shown.allSatisfy { !$0.model.isPlain || $0.model.lowercased().contains(letters) },
        "each car that is shown has the letters")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  /// The mean includes the upkeep of the stored orders, which falls on only a few of the writes.
  func editOrdered() async throws -> [Figure] {
    var ours = Samples()
    var baseline = Samples()
    var random = SeededGenerator()
    let statement = bare.statement(BareGarage.setModel)
    for _ in 0..<Self.rounds {
      let edits = (0..<Self.writesPerRound).map { _ in
        (Int.random(in: 1...rows, using: &random), random.name())
      }
      for (id, model) in edits {
        try await ours.time {
          try await store.write { try $0.update(Car.self, id: id) { $0.model = model } }
        }
      }
      for (id, model) in edits { await baseline.time { bare.write(statement, model, id) } }
    }
    try await verifyOrder(in: store)
    let cars = try await store.read { try $0.fetch(Query<Car>()) }
    verify(bare.countUnchanged(cars) == rows, "both sides made the same edits")
    return [
      Figure(ours: ours.median, baseline: baseline.median),
      Figure(suffix: "-mean", ours: ours.mean, baseline: baseline.mean),
    ]
  }

  private func verifyOrder(in store: Store) async throws {
    let first = try await store.read {
      try ($0.fetch(Garage.byModel.limit(50)), $0.fetch(Garage.byModel).prefix(50))
    }
    verify(first.0.elementsEqual(first.1), "the stored order agrees with the table")
  }

  /// Asks for a query's order, and waits until the store has built it. A small table gets none.
  private func build<Row, Key>(_ query: SectionedQuery<Row, Key>, in store: Store) async throws {
    _ = try await store.observe(query.window(50)).snapshot()
    while rows > 1000,
      try await store.read({
        try $0.explain(query).remarks.contains { $0.hasSuffix("once it is built.") }
      })
    {
      try await Task.sleep(for: .milliseconds(50))
    }
  }
}
