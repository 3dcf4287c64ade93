import Foundation
import LiveRows
import LiveRowsSQLite

/// Writes that wait for the disk, as they do by default.
extension Fixture {
  /// The time for each write, when `writers` tasks write at once and each waits for the disk.
  func writeDurably(writers: Int) async throws -> Figure {
    let durable = try await Store.open(file, schema: Garage.schema)
    defer { try? durable.close() }
    bare.execute("PRAGMA synchronous = FULL")
    defer { bare.execute("PRAGMA synchronous = NORMAL") }
    let statement = bare.statement(BareGarage.setModel)
    var ours = Samples()
    var baseline = Samples()
    let count = Self.writesPerRound / writers * writers
    let writeAll = { [rows] (write: @escaping @Sendable (Int) async throws -> Void) in
      try await withThrowingDiscardingTaskGroup { group in
        for writer in 0..<writers {
          group.addTask {
            for turn in stride(from: writer, to: count, by: writers) {
              try await write(turn * 7919 % rows + 1)
            }
          }
        }
      }
    }
    for _ in 0..<Self.rounds {
      let model = UUID().uuidString
      try await ours.time {
        try await writeAll { id in
          _ = try await durable.write { try $0.update(Car.self, id: id) { $0.model = model } }
        }
      }
      await baseline.time {
        for turn in 0..<count { bare.write(statement, model, turn * 7919 % rows + 1) }
      }
      verify(
        try await store.read { try $0.find(Car.self, id: 1) }?.model == model,
        "the writes were made")
    }
    return Figure(ours: ours.median / Double(count), baseline: baseline.median / Double(count))
  }
}
