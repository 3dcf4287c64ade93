import Foundation
import LiveRows
import LiveRowsSQLite

/// Memory is measured in a fresh process, which has no freed heap to grow into unseen.
extension Fixture {
  static let probeFlag: String = "--probe-memory"

  func memory(_ measure: Measure) throws -> Figure {
    let allowance = measure == .memoryWindow ? 16 << 20 : 8 << 20 + 48 * rows
    let growth = try Self.growth(of: measure, file: file, rows: rows)
    return Figure(ours: growth, baseline: Double(allowance), unit: "bytes")
  }

  static func growth(of measure: Measure, file: URL, rows: Int) throws -> Double {
    let words = try runChild([Self.probeFlag, measure.rawValue, file.path, String(rows)])
    let growth: Double? = words.first.flatMap { Double($0) }
    verify(growth != nil, "the memory probe gave a figure")
    return growth ?? 0
  }

  /// The fresh process's side: how far the resident size grows past that of an open store.
  static func probe(_ measure: Measure, file: URL, rows: Int) async throws -> Int {
    if measure == .memorySync { return try await SyncMemory.probe(file, rows: rows) }
    if [.largeRows, .largeValue].contains(measure) { return try await LargeValues.probe(file) }
    let store = try await Store.open(file, schema: Garage.schema)
    let start = try residentBytes()
    guard measure == .memoryWindow else {
      let list = store.observeOnDemand(Garage.byOwner)
      let snapshot = try await list.snapshot()
      verify(snapshot.rows.count == rows && snapshot.rows[rows / 2] != nil, "the list has every id")
      return try withExtendedLifetime(list) { try residentBytes() - start }
    }
    let list = store.observe(Garage.byPrice.window(100, maximum: 200))
    var peak = start
    var seen = 0
    for try await update in list.updates {
      seen += update.changes.paths.inserted.count
      peak = max(peak, try residentBytes())
      guard update.snapshot.hasMore() else { break }
      list.loadMore()
    }
    verify(seen == rows, "the window passed each row once")
    return peak - start
  }
}
