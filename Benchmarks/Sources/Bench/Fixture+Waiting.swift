import Foundation
import LiveRows
import LiveRowsSQLite

/// What open lists cost while nothing happens.
extension Fixture {
  /// The wake-ups of the whole process with 20 lists open, less those with none.
  func idle() async throws -> Figure {
    func wakeUpsPerSecond() async throws -> Double {
      let seconds = rows < 1000 ? 1.0 : 10
      // A store stays watchful for a second after a list opens, and idle threads take five to end.
      try await Task.sleep(for: .seconds(rows < 1000 ? 1.2 : 7))
      let before = Self.usage.ru_nvcsw
      try await Task.sleep(for: .seconds(seconds))
      return Double(Self.usage.ru_nvcsw - before) / seconds
    }
    let harness = try await wakeUpsPerSecond()
    let lists = (1...20).map { owner in
      store.observe(Query<Listing>().filter(#Predicate { $0.car.ownerID == owner }))
    }
    for list in lists { _ = try await list.snapshot() }
    let all = try await wakeUpsPerSecond()
    for (index, list) in lists.enumerated() {
      let cars = try await list.snapshot().rows.count
      verify((cars >= 10) == (index < data.people.count), "a list still holds its owner's cars")
      list.cancel()
    }
    return Figure(ours: max(all - harness, 0), baseline: 1, unit: "wake-ups")
  }

  static var usage: rusage {
    var usage = rusage()
    // Linux and Apple's systems give RUSAGE_SELF different types, and both the value 0.
    getrusage(0, &usage)
    return usage
  }
}
