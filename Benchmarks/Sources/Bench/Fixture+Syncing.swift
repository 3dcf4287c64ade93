import Foundation
import LiveRows
import LiveRowsSQLite
import LiveRowsSync

/// The pages are JSON in memory, so that no network is measured.
extension Fixture {
  private struct Pages: PageSource {
    let bodies: [Data]

    func firstPosition(after cursor: String?) -> String { "0" }

    func page(at position: String, unless validator: String?) -> Page? {
      Int(position).map {
        Page(body: bodies[$0], next: $0 + 1 < bodies.count ? String($0 + 1) : nil)
      }
    }
  }

  func sync(in folder: URL) async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    let pages = try pages()
    for _ in 0..<(rows > 200_000 ? 1 : 3) {
      let empty = try await Fixture(data, in: folder, withCars: false)
      let report = try await ours.time { try await empty.cars.run(from: pages) }
      try await baseline.time {
        // A store also puts off its checkpoints between the pages of a large pass.
        empty.bare.execute("PRAGMA wal_autocheckpoint = 16000")
        try empty.bare.withWideCache {
          for body in pages.bodies {
            empty.bare.execute("BEGIN IMMEDIATE")
            empty.bare.insert(try JSONDecoder().decode([Car].self, from: body))
            empty.bare.execute("COMMIT")
          }
        }
        empty.bare.execute("PRAGMA wal_checkpoint")
      }
      verify(
        report.inserted == rows && empty.bare.countUnchanged(data.cars) == rows,
        "every record was inserted")
      try empty.remove()
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func syncUnchanged(in folder: URL) async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    let pages = try pages()
    let full = try await Fixture(data, in: folder)
    // A file's first pass makes the tables of sync, and notes which table it fills.
    try await full.cars.merge([data.cars[0]])
    let list = full.store.observe(Garage.byPrice.limit(50))
    let traces = {
      try await (
        list.snapshot().revision, full.store.write { try $0.rows("SELECT total_changes()") }
      )
    }
    let before = try await traces()
    for _ in 0..<bulkRepeats {
      let report = try await ours.time { try await full.cars.run(from: pages) }
      let unchanged: Int = try await baseline.time {
        var count = 0
        for body in pages.bodies {
          count += full.bare.countUnchanged(try JSONDecoder().decode([Car].self, from: body))
        }
        return count
      }
      verify(report.unchanged == rows && unchanged == rows, "every record was found equal")
    }
    verify(try await traces() == before, "no row was written and no batch sent")
    try full.remove()
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  private var cars: Sync<Car> { Sync("cars", into: store) { try $1.upsert($0) } }

  private func pages() throws -> Pages {
    Pages(
      bodies: try stride(from: 0, to: rows, by: 1000).map {
        try JSONEncoder().encode(Array(data.cars[$0...].prefix(1000)))
      })
  }
}
