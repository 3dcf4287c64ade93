import Foundation
import LiveRows
import LiveRowsSQLite

/// Small writes go in rounds: a run of ours, then the same run for the baseline.
extension Fixture {
  static let rounds: Int = 20
  static let writesPerRound: Int = 100

  /// Gives the first car of a random owner a model that sends it to the end of its section.
  func edit() async throws -> [Figure] {
    let (ours, baseline) = try await timeEdits(BareGarage.setModel) {
      section, _ in
      let original = section[0].car
      var draft = original
      draft.model = section[section.count - 1].car.model + "a"
      return (draft.model, draft.id, { [draft] in try $0.update(from: original, to: draft) })
    } check: {
      $0.paths.moved.count == 1 && $0.paths.count == 1
    }
    var requery = Samples()
    var bareRequery = Samples()
    let before = try await store.observe(Garage.byOwner).snapshot()
    try await store.write { try $0.update(Car.self, id: 1) { $0.model += "a" } }
    bare.execute("UPDATE car SET model = model || 'a' WHERE id = 1")
    bare.indexNames()
    defer { bare.dropNameIndexes() }
    for _ in 0..<min(repeats, 15) {
      let changes = try await requery.time {
        try await store.observe(Garage.byOwner).snapshot().changes(from: before)
      }
      verify(changes.paths.count == 1, "the diff finds the one edit")
      let listings = await bareRequery.time { bare.listings(BareGarage.listingsByOwner) }
      verify(listings.count == rows, "the bare query reads every car")
    }
    return [
      Figure(ours: ours.median, baseline: baseline.median),
      Figure(suffix: "-cpu", ours: ours.meanBusyTime, baseline: baseline.meanBusyTime),
      Figure(suffix: "-p99", ours: ours.percentile(99), baseline: baseline.percentile(99)),
      Figure(suffix: "-requery", ours: requery.median, baseline: bareRequery.median),
    ]
  }

  func editRelated() async throws -> Figure {
    let (ours, baseline) = try await timeEdits("UPDATE person SET name = ? WHERE id = ?") {
      section, random in
      let original = section[0].owner
      let draft = Person(id: original.id, name: random.name() + String(original.id))
      return (draft.name, draft.id, { try $0.update(from: original, to: draft) })
    } check: {
      $0.paths.moved.count >= min(rows, 10)
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  /// Adds a car for a random person.
  func editChild() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    var random = SeededGenerator()
    var updates = store.observe(Query<Collector>().sorted(by: \.carCount, .reverse)).updates
      .makeAsyncIterator()
    _ = try await updates.next()
    for _ in 0..<Self.rounds {
      let cars: [Car] = (1...Self.writesPerRound).map { number in
        let like = data.cars.randomElement(using: &random)!
        return Car(
          id: rows + number, model: like.model, year: like.year, price: like.price,
          ownerID: like.ownerID, manufacturerID: like.manufacturerID)
      }
      for car in cars {
        let update = try await ours.time {
          try await store.write { try $0.insert(car) }
          return try await updates.next()!
        }
        verify(
          update.changes.paths.count == 1 && update.snapshot[id: car.ownerID]!.carCount > 10,
          "the batch names the owner")
      }
      try await store.write { [rows] in try $0.delete(Car.self, where: #Predicate { $0.id > rows })
      }
      _ = try await updates.next()
      for car in cars { await baseline.time { bare.insert([car]) } }
      verify(bare.countUnchanged(cars) == cars.count, "the bare inserts were made")
      bare.execute("DELETE FROM car WHERE id > \(rows)")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func editAll() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    var updates = store.observe(Garage.byOwner).updates.makeAsyncIterator()
    _ = try await updates.next()
    bare.indexNames()
    defer { bare.dropNameIndexes() }
    for _ in 0..<bulkRepeats {
      let update = try await ours.time {
        try await store.write { try $0.execute("UPDATE car SET year = year + 1") }
        return try await updates.next()
      }
      verify(update?.changes.paths.updated.count == rows, "the batch names every row")
      let listings: [Listing] = await baseline.time {
        bare.writeInBulk("UPDATE car SET year = year + 1")
        return bare.listings(BareGarage.listingsByOwner)
      }
      verify(listings.count == rows, "the bare query reads every car")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  private typealias Edit = (
    text: String, id: Int, write: @Sendable (StoreWriteTransaction) throws -> Void
  )

  /// Times edits of random sections, each from the start of its write until its batch is read.
  private func timeEdits(
    _ bareSQL: String,
    choose: (Snapshot<String, Int, Listing>.Section, inout SeededGenerator) -> Edit,
    check: (Changes<String, Int, Listing>) -> Bool
  ) async throws -> (ours: Samples, baseline: Samples) {
    var ours = Samples()
    var baseline = Samples()
    var random = SeededGenerator()
    var updates = store.observe(Garage.byOwner).updates.makeAsyncIterator()
    var snapshot = try await updates.next()!.snapshot
    let statement = bare.statement(bareSQL)
    for _ in 0..<Self.rounds {
      var edits: [Edit] = []
      for _ in 0..<Self.writesPerRound {
        let edit = choose(snapshot.sections.randomElement(using: &random)!, &random)
        let update = try await ours.time {
          try await store.write(edit.write)
          return try await updates.next()!
        }
        verify(check(update.changes), "the batch names the rows that moved")
        snapshot = update.snapshot
        edits.append(edit)
      }
      for edit in edits { await baseline.time { bare.write(statement, edit.text, edit.id) } }
    }
    return (ours, baseline)
  }
}
