import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsSQLite

/// The measures of a replica, each beside the bare requests for the same documents.
struct Replicating {
  /// A car with a key that devices can make.
  private struct Vehicle: Identifiable, Equatable {
    let id: UUID
    var model: String
    var year: Int
    var price: Double
  }

  private static let table: Table<Vehicle> = Table(
    "vehicle", Vehicle.init, Column("id", \Vehicle.id).primaryKey(),
    Column("model", \Vehicle.model), Column("year", \Vehicle.year),
    Column("price", \Vehicle.price).indexed())
  private static let repeats: Int = 5

  private let vehicles: [Vehicle]
  private let folder: URL

  init(_ data: Dataset, in folder: URL) {
    vehicles = data.cars.map {
      Vehicle(id: UUID(), model: $0.model, year: $0.year, price: Double($0.price))
    }
    self.folder = folder
  }

  func upload() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    for _ in 0..<Self.repeats {
      let server = try await BareCouchDB()
      let other = try await BareCouchDB()
      let (_, replica) = try await device(of: server, with: vehicles)
      let report = try await ours.time { try await replica.sync() }
      let documents = try await server.documents()
      let bodies = try stride(from: 0, to: documents.count, by: BareCouchDB.batchSize).map {
        try JSONEncoder().encode(["docs": Array(documents[$0...].prefix(BareCouchDB.batchSize))])
      }
      try await baseline.time { for body in bodies { try await other.save(body) } }
      verify(report.sent == vehicles.count && documents.count == report.sent, "every row is sent")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  func download() async throws -> Figure {
    var ours = Samples()
    var baseline = Samples()
    let server = try await BareCouchDB()
    try await device(of: server, with: vehicles).replica.sync()
    for _ in 0..<Self.repeats {
      let (store, replica) = try await device(of: server)
      try await ours.time { try await replica.sync() }
      let read = try await baseline.time { try await server.read(after: "0") }
      let count = try await store.read { try $0.count(Query<Vehicle>()) }
      verify(count == vehicles.count && read.count >= count, "every row is read")
    }
    return Figure(ours: ours.median, baseline: baseline.median)
  }

  /// From a write on one device to the batch on another, less the same way of a bare document.
  func edit() async throws -> [Figure] {
    var ours = Samples()
    var baseline = Samples()
    let server = try await BareCouchDB()
    let other = try await BareCouchDB()
    let writer = try await device(of: server, with: vehicles)
    let reader = try await device(of: server)
    for replica in [writer.replica, reader.replica, writer.replica] { try await replica.sync() }
    let tasks = [writer.replica, reader.replica].map { replica in Task { try await replica.run() } }
    defer { for task in tasks { task.cancel() } }
    var updates = reader.store.observe(Query<Vehicle>().sorted(by: \.price)).updates
      .makeAsyncIterator()
    _ = try await updates.next()
    var document = try await server.documents()[0]
    var cursor = "0"
    for turn in 0..<51 {
      let id = vehicles[turn % vehicles.count].id
      let model = "Edit \(turn)"
      try await Task.sleep(for: .milliseconds(200))
      let update = try await ours.time {
        try await writer.store.write { try $0.update(Vehicle.self, id: id) { $0.model = model } }
        return try await updates.next()
      }
      verify(update?.changes.updated.map(\.row.model) == [model], "the batch holds the edit")
      let poll = Task { [cursor] in try await other.read(after: cursor, waits: true).cursor }
      let body = try JSONEncoder().encode(["docs": [document]])
      try await Task.sleep(for: .milliseconds(200))
      (document.revision, cursor) = try await baseline.time {
        try await (other.save(body)[0], poll.value)
      }
    }
    return [
      Figure(ours: max(ours.median - baseline.median, 0), baseline: 0.1),
      Figure(
        suffix: "-all", ours: ours.median, baseline: baseline.median, against: "Bare requests"),
    ]
  }

  /// A sync with nothing to do, beside the same with ten rows.
  func idle() async throws -> Figure {
    var samples = [Samples(), Samples()]
    var replicas = [Replica]()
    for rows in [vehicles, Array(vehicles.prefix(10))] {
      let (_, replica) = try await device(of: BareCouchDB(), with: rows)
      for _ in 0..<2 { try await replica.sync() }
      replicas.append(replica)
    }
    for turn in 0..<202 {
      let report = try await samples[turn % 2].time { try await replicas[turn % 2].sync() }
      verify(report.sent + report.received == 0, "there is nothing to do")
    }
    return Figure(ours: samples[0].median, baseline: samples[1].median)
  }

  private func device(of server: BareCouchDB, with rows: [Vehicle] = []) async throws -> (
    store: Store, replica: Replica
  ) {
    let store = try await Store.open(folder.appending(path: "\(UUID())"), schema: [Self.table])
    let replica = Replica(store, tables: [Self.table], backend: CouchDB(server.url))
    try await store.write { try $0.insert(contentsOf: rows) }
    return (store, replica)
  }
}
