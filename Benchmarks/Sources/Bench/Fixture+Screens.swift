import Foundation
import LiveRows
import LiveRowsSQLite

/// What the parts of a whole screen add to a write. These are measures of added cost,
/// so each baseline is LiveRows without that part.
extension Fixture {
  /// Writes once, and returns when the screen has what that changed.
  private typealias Step = (_ write: () async throws -> Void) async throws -> Void

  func readUnrelated() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    var count = 0
    func round(_ samples: inout Samples) async throws {
      for _ in 0..<Self.writesPerRound {
        let original = Note(id: 1, count: count)
        let draft = Note(id: 1, count: count + 1)
        try await samples.time {
          try await store.write { try $0.update(from: original, to: draft) }
        }
        count += 1
      }
    }
    for _ in 0..<Self.rounds {
      var reads = (1...20).map { owner in
        store.observe {
          try $0.count(Query<Listing>().filter(#Predicate { $0.car.ownerID == owner }))
        }.makeAsyncIterator()
      }
      for index in reads.indices {
        let cars = try await reads[index].next() ?? 0
        verify((cars >= 10) == (index < data.people.count), "a read counts its owner's cars")
      }
      try await round(&ours)
      reads.removeAll()
      try await round(&baseline)
    }
    let note = try await store.read { try $0.find(Note.self, id: 1) }
    verify(note?.count == count, "the writes were made")
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func editTotals() async throws -> Figure {
    func following(_ query: SectionedQuery<Listing, String>, sections: Int) async throws -> Step {
      var updates = store.observe(query).updates.makeAsyncIterator()
      _ = try await updates.next()
      return { write in
        try await write()
        let changes = try await updates.next()!.changes
        verify(
          changes.paths.count == 1 && changes.sections.updated.count == sections,
          "the batch names the car and its total")
      }
    }
    return try await comparePriceEdits {
      try await following(Garage.byOwner.totalling(\.car.price), sections: 1)
    } with: {
      try await following(Garage.byOwner, sections: 0)
    }
  }

  func editTogether() async throws -> Figure {
    let open = {
      (
        store.observe(Garage.byOwner).updates, store.observe(Garage.byPrice).updates,
        store.observe(Query<Car>().sorted(by: \.year)).updates
      )
    }
    let check = { (counts: [Int]) in verify(counts == [1, 1, 1], "each list's batch names the car")
    }
    return try await comparePriceEdits {
      let (a, b, c) = open()
      var deliveries = Together(a, b, c).makeAsyncIterator()
      _ = try await deliveries.next()
      return { write in
        try await write()
        let (a, b, c) = try await deliveries.next()!
        check([a.changes.paths.count, b.changes.paths.count, c.changes.paths.count])
      }
    } with: {
      let streams = open()
      var a = streams.0.makeAsyncIterator()
      var b = streams.1.makeAsyncIterator()
      var c = streams.2.makeAsyncIterator()
      _ = try await (a.next(), b.next(), c.next())
      return { write in
        try await write()
        check(
          try await [
            a.next()!.changes.paths.count, b.next()!.changes.paths.count,
            c.next()!.changes.paths.count,
          ])
      }
    }
  }

  /// Times edits of random cars' prices under two screens, which take turns at being open.
  private func comparePriceEdits(
    _ ours: () async throws -> Step, with baseline: () async throws -> Step
  ) async throws -> Figure {
    var samples = [Samples(), Samples()]
    var random = SeededGenerator()
    for turn in 0..<8 {
      let step = try await turn % 2 == 0 ? ours() : baseline()
      for _ in 0..<Self.rounds * Self.writesPerRound / 4 {
        let id = Int.random(in: 1...rows, using: &random)
        let original = try await store.read { try $0.find(Car.self, id: id)! }
        var draft = original
        draft.price += 1
        try await samples[turn % 2].time {
          try await step { [draft] in
            try await store.write { try $0.update(from: original, to: draft) }
          }
        }
      }
    }
    return Figure(ours: samples[0].median, baseline: samples[1].median)
  }
}
