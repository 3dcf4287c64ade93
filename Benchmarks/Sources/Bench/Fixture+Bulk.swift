import Foundation
import LiveRows
import LiveRowsSQLite

/// Writes of many rows in one transaction, on new files each time, with no list open.
extension Fixture {
  func insert(in folder: URL) async throws -> Figure {
    let cars = data.cars
    return try await compareBulk(in: folder, withCars: false, leaving: cars) {
      try $0.insert(contentsOf: cars)
    } baseline: {
      $0.load(cars)
    }
  }

  func updateAll(in folder: URL) async throws -> Figure {
    var newer = data.cars
    for index in newer.indices { newer[index].year += 1 }
    return try await compareBulk(in: folder, withCars: true, leaving: newer) {
      _ = try $0.execute("UPDATE car SET year = year + 1")
    } baseline: {
      $0.writeInBulk("UPDATE car SET year = year + 1")
    }
  }

  func deleteHalf(in folder: URL) async throws -> Figure {
    let kept = data.cars.filter { $0.year >= 2008 }
    let old = #Predicate<Car> { $0.year < 2008 }
    return try await compareBulk(in: folder, withCars: true, leaving: kept) {
      _ = try $0.delete(Car.self, where: old)
    } baseline: {
      $0.writeInBulk("DELETE FROM car WHERE year < 2008")
    }
  }

  private func compareBulk(
    in folder: URL, withCars: Bool, leaving expected: [Car],
    ours write: @escaping @Sendable (StoreWriteTransaction) throws -> Void,
    baseline bareWrite: (BareGarage) -> Void
  ) async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    for _ in 0..<bulkRepeats {
      let fresh = try await Fixture(data, in: folder, withCars: withCars)
      try await ours.time { try await fresh.store.write(write) }
      // Reading in a write waits for the writer, so that its work cannot overlap the baseline's.
      let left = try await fresh.store.write { try $0.fetch(Query<Car>()) }
      await baseline.time { bareWrite(fresh.bare) }
      verify(
        left == expected && fresh.bare.cars("SELECT * FROM car ORDER BY id") == expected,
        "both writes leave the right cars")
      try fresh.remove()
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }
}
