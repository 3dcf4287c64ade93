import Foundation
import LiveRows
import LiveRowsSQLite

/// Ours and the baseline take turns throughout, so that a busy moment falls on both.
extension Fixture {
  func open() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    let isPlain = { (row: Listing) -> Bool in row.owner.name.isPlain && row.car.model.isPlain }
    for _ in 0..<repeats {
      let snapshot = try await ours.time { try await store.observe(Garage.byOwner).snapshot() }
      let listings = await baseline.time { bare.listings(BareGarage.listingsByOwner) }
      verify(snapshot.rows.count == rows && listings.count == rows, "both lists hold every car")
      verify(
        Array(snapshot.rows).filter(isPlain) == listings.filter(isPlain),
        "both lists are in the same order")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func openWindow() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    let sql = BareGarage.listingsByPrice + " LIMIT 50"
    for _ in 0..<301 {
      let snapshot = try await ours.time {
        try await store.observe(Garage.byPrice.limit(50)).snapshot()
      }
      let same = await baseline.time { bare.listings(sql) }
      verify(
        Array(snapshot.rows) == same && same.count == min(rows, 50),
        "both windows hold the dearest cars")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func fetch() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    for _ in 0..<repeats {
      let cars = try await ours.time { try await store.read { try $0.fetch(Query<Car>()) } }
      let same = await baseline.time { bare.cars("SELECT * FROM car ORDER BY id") }
      verify(cars == same && cars.count == rows, "both fetches give the same cars")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func fetchSorted() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    for _ in 0..<repeats {
      let cars = try await ours.time { try await store.read { try $0.fetch(Garage.byModel) } }
      let same = await baseline.time { bare.cars(BareGarage.byModel) }
      verify(cars.count == rows && same.count == rows, "both fetches give every car")
      verify(
        cars.filter(\.model.isPlain) == same.filter(\.model.isPlain),
        "both fetches are in the same order")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  /// Types the first four letters of random models. A sample is the mean of those four keystrokes.
  func search(in folder: URL) async throws -> Figure {
    let indexed = try await Fixture(data, in: folder, schema: Garage.searchableSchema)
    indexed.bare.indexModels()
    var ours = Samples()
    var baseline = Samples()
    var random = SeededGenerator()
    let list = indexed.store.observe(Garage.byPrice.limit(50))
    var updates = list.updates.makeAsyncIterator()
    _ = try await updates.next()
    let words = data.cars.prefix(5000).map { $0.model.prefix(4) }.filter {
      $0.allSatisfy { $0.isASCII && $0.isLetter }
    }
    for _ in 0..<101 {
      let word = words.randomElement(using: &random) ?? "none"
      let keystrokes = (1...4).map { String(word.prefix($0)) }
      let shown = try await ours.time {
        var shown: [Snapshot<Unsectioned, Int, Listing>] = []
        for text in keystrokes {
          try list.search(fullText: text, in: \.car.model)
          shown.append(try await updates.next()!.snapshot)
        }
        return shown
      }
      let found = await baseline.time { keystrokes.map(indexed.bare.search) }
      // The baseline's tokenizer does not take ß for ss.
      let comparable = { (rows: [Listing]) in rows.filter { !$0.car.model.contains("ß") }.prefix(40)
      }
      verify(
        zip(shown, found).allSatisfy { comparable(Array($0.rows)) == comparable($1) },
        "both searches find the same cars")
    }
    try indexed.remove()
    return Figure(ours: ours.median / 4, baseline: baseline.median / 4)
  }
}
