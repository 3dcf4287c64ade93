import Foundation
import LiveRows
import LiveRowsSQLite

extension Fixture {
  /// A live count of half the cars, by an index: its first value, and its value after the first
  /// edit. Then the first value of a count of all cars.
  func count() async throws -> [Figure] {
    let cheap = Query<Car>().filter(#Predicate<Car> { $0.price < 45_000.0 })
    let sql = "SELECT count(*) FROM car WHERE price < 45000.0"
    let expected = data.cars.filter { $0.price < 45_000 }.count
    let car = Car(id: rows + 1, model: "New", year: 2025, price: 1, ownerID: 1, manufacturerID: 1)
    var first = Samples()
    var bareFirst = Samples()
    var edit = Samples()
    var bareEdit = Samples()
    for _ in 0..<repeats {
      var counts: LiveValue<Int>.AsyncIterator?
      let before: Int? = try await first.time {
        counts = store.observeCount(cheap).makeAsyncIterator()
        return try await counts!.next()
      }
      let bareBefore: [Int] = await bareFirst.time { bare.integers(sql) }
      verify(before == expected && bareBefore == [expected], "both counts are right")
      let after: Int? = try await edit.time {
        try await store.write { try $0.insert(car) }
        return try await counts!.next()
      }
      let bareAfter: [Int] = await bareEdit.time {
        bare.insert([car])
        return bare.integers(sql)
      }
      verify(after == expected + 1 && bareAfter == [expected + 1], "both counts follow the edit")
      _ = try await store.write { try $0.delete(Car.self, id: car.id) }
      _ = try await counts!.next()
      bare.execute("DELETE FROM car WHERE id = \(car.id)")
    }
    let all = try await countAll()
    return [
      Figure(ours: first.median, baseline: bareFirst.median),
      Figure(suffix: "-edit", ours: edit.median, baseline: bareEdit.median), all,
    ]
  }

  private func countAll() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    for _ in 0..<repeats {
      let count = try await ours.time { try await store.observeCount(Query<Car>()).value() }
      let same = await baseline.time { bare.integers("SELECT count(*) FROM car") }
      verify(count == rows && same == [rows], "both count every car")
    }
    return Figure(suffix: "-all", ours: ours.median, baseline: baseline.median)
  }
}
