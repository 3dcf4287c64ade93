import Foundation
import LiveRows
import LiveRowsSQLite

/// One dataset in two files: ours, and the baseline's.
struct Fixture {
  let data: Dataset
  let file: URL
  let store: Store
  let bare: BareGarage
  private let folder: URL

  /// Makes both files in `folder`, with the cars or still without.
  init(
    _ data: Dataset, in folder: URL, withCars: Bool = true, schema: [Declaration] = Garage.schema
  ) async throws {
    self.data = data
    self.folder = folder.appending(path: UUID().uuidString)
    file = self.folder.appending(path: "ours.sqlite")
    store = try await Store.open(file, schema: schema, configuration: .likeTheBaselines)
    try await store.write { db in
      try db.insert(contentsOf: data.people)
      try db.insert(contentsOf: data.manufacturers)
      try db.insert(Note(id: 1, count: 0))
    }
    bare = BareGarage(creating: self.folder.appending(path: "bare.sqlite"), for: data)
    guard withCars else { return }
    try await store.write { try $0.insert(contentsOf: data.cars) }
    bare.load(data.cars)
  }

  var rows: Int { data.cars.count }

  /// How often to repeat something that takes time in proportion to the rows.
  var repeats: Int { min(max(700_000 / rows, 5), 101) | 1 }

  /// How often to repeat something that needs new files each time.
  var bulkRepeats: Int { rows > 200_000 ? 3 : 5 }

  func remove() throws {
    try store.close()
    bare.close()
    try FileManager.default.removeItem(at: folder)
  }
}

extension Store.Configuration {
  /// The baselines do not wait for the disk. Only the measures of durability do, on both sides.
  static var likeTheBaselines: Store.Configuration {
    var configuration = Store.Configuration()
    configuration.survivesPowerLoss = false
    return configuration
  }
}

/// Times of one thing.
struct Samples {
  private var seconds: [Double] = []
  private var busySeconds: Double = 0

  /// Times `body`. What it gives is freed only after the clock has stopped.
  @discardableResult
  mutating func time<Output>(_ body: () async throws -> Output) async rethrows -> Output {
    let busy = Self.processorTime
    let start = ContinuousClock.now
    let output = try await body()
    add(ContinuousClock.now - start)
    busySeconds += Self.processorTime - busy
    return output
  }

  mutating func add(_ time: Duration) { seconds.append(time / .seconds(1)) }

  /// The mean time that all threads of the process spent working, rather than waiting.
  var meanBusyTime: Double { busySeconds / Double(seconds.count) }
  var mean: Double { seconds.reduce(0, +) / Double(seconds.count) }
  var median: Double { percentile(50) }

  func percentile(_ rank: Int) -> Double { seconds.sorted()[seconds.count * rank / 100] }

  private static var processorTime: Double {
    var time = timespec()
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
    return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
  }
}

/// Stops the run if a measure did not do what it claims to.
func verify(_ holds: Bool, _ claim: String) {
  if !holds { Main.fail("A measure went wrong: it is not true that \(claim).", status: 1) }
}

extension String {
  /// Whether it has only ASCII letters. Natural order and `NOCASE` agree on such texts, and so do
  /// a search and `LIKE`.
  var isPlain: Bool { utf8.allSatisfy { (97...122).contains($0 | 32) } }
}
