import BareSQLite
import Foundation
import LiveRows
import LiveRowsSQLite

/// What a screen costs at one size of table. `--scale` sets two sizes side by side.
struct Scale {
  private struct Reading {
    let name: String
    let value: Double
    let unit: String

    var amount: String { Figure(ours: value, baseline: value, unit: unit).amount(value) }
  }

  static let probeFlag: String = "--probe-scale"
  private static let smallSize: Int = 100_000
  private static let screenRows: Int = 20

  private let rows: Int
  private let file: URL
  private var readings: [Reading] = []

  private init(rows: Int, file: URL) {
    self.rows = rows
    self.file = file
  }

  /// The lines of a Markdown table of each measure at 100,000 rows and at `rows`.
  static func table(rows: Int, in folder: URL) async throws -> [String] {
    var small = Scale(rows: smallSize, file: folder.appending(path: "small.sqlite"))
    var large = Scale(rows: rows, file: folder.appending(path: "large.sqlite"))
    try await small.measure()
    try await large.measure()
    let lines: [String] = zip(small.readings, large.readings).map { small, large in
      let ratio: String = String(format: "%.2f", large.value / small.value) + "×"
      return "| `\(small.name)` | \(small.amount) | \(large.amount) | \(ratio) |"
    }
    return ["| Measure | \(smallSize) rows | \(rows) rows | Ratio |", "|---|--:|--:|--:|"] + lines
  }

  /// The side of a new process, which is alone with the file and has no freed heap to grow into unseen.
  ///
  /// - Returns: For a launch, its seconds. For a build, the longest wait and the bytes added.
  static func probe(_ job: String, file: URL, rows: Int) async throws -> String {
    let start = ContinuousClock.now
    let store = try await Directory.open(file, schema: Directory.orderedSchema)
    defer { try? store.close() }
    if job == "launch" {
      let snapshot = try await store.observe(Directory.aToZ.window(50)).snapshot()
      let seconds: Double = (ContinuousClock.now - start) / .seconds(1)
      verify(snapshot.rows.count == min(rows, 50), "a launch fills its window")
      return "\(seconds)"
    }
    let resident = try residentBytes()
    let writer = Task.detached { Fixture.longestWait(forLockOf: file) }
    try await Directory.waitForOrder(in: store, rows: rows)
    writer.cancel()
    let seconds: Double = await writer.value / .seconds(1)
    let growth: Int = try peakResidentBytes() - resident
    return "\(seconds) \(growth)"
  }

  /// The full-text index comes last, because its build is the longest step.
  private mutating func measure() async throws {
    report("filling the table")
    try await Directory.fill(file, rows: rows)
    report("building the order")
    let build = try runProbe("build", figures: 2)
    record("build-lock", build[0])
    record("build-memory", build[1], unit: "bytes")
    var launches = Samples()
    for _ in 0..<11 { launches.add(.seconds(try runProbe("launch", figures: 1)[0])) }
    record("launch", launches.median)
    try await measureHeap()
    try await measureList()
    try await measureKeystrokes()
  }

  /// Closing the store finishes loading the ids, and frees SQLite's caches, which are not the list's.
  private mutating func measureHeap() async throws {
    let before = bench_heap_bytes()
    let store = try await Directory.open(file, schema: Directory.orderedSchema)
    let snapshot = try await store.observeOnDemand(Directory.aToZ).snapshot()
    try store.close()
    verify(snapshot.rows.count == rows && snapshot.path(of: rows) != nil, "the list has every id")
    let held: Int = withExtendedLifetime(snapshot) { bench_heap_bytes() - before }
    record("az-heap", Double(held) / Double(rows), unit: "bytes a row")
  }

  /// Each jump is in a list that has just opened, whose ids are still loading.
  private mutating func measureList() async throws {
    let store = try await Directory.open(file, schema: Directory.orderedSchema)
    var opens = Samples()
    var jumps = Samples()
    var random = SeededGenerator()
    let screenRows: Int = min(Self.screenRows, rows)
    for _ in 0..<21 {
      let (list, snapshot, counts, first) = try await opens.time {
        let list = store.observeOnDemand(Directory.aToZ)
        let snapshot = try await list.snapshot()
        let counts: [Int] = snapshot.sections.map { $0.count }
        let first: [Contact] = (0..<screenRows).compactMap { snapshot.rows[$0] }
        return (list, snapshot, counts, first)
      }
      let position = Int.random(in: 0...rows - screenRows, using: &random)
      let shown: [Contact] = await jumps.time {
        (position..<position + screenRows).compactMap { snapshot.rows[$0] }
      }
      list.cancel()
      verify(counts.reduce(0, +) == rows, "the sections count every row")
      verify(first.count == screenRows && shown.count == screenRows, "both screens are full")
    }
    record("az-open", opens.median)
    record("az-jump", jumps.median)
    record("az-edit", try await timeEdits(in: store))
    try store.close()
  }

  /// Gives random rows another initial, each from the start of its write until the list's batch.
  private func timeEdits(in store: Store) async throws -> Double {
    var edits = Samples()
    var random = SeededGenerator()
    let list = store.observeOnDemand(Directory.aToZ)
    defer { list.cancel() }
    var updates = list.updates.makeAsyncIterator()
    _ = try await updates.next()
    for _ in 0..<51 {
      let id = Int.random(in: 1...rows, using: &random)
      let changed: Int = try await edits.time {
        try await store.write { try $0.update(Contact.self, id: id) { $0.name = "M" + $0.name } }
        return try await updates.next()!.changes.paths.count
      }
      verify(changed > 0, "the batch names the row")
    }
    return edits.median
  }

  private mutating func measureKeystrokes() async throws {
    report("building the full-text index")
    let store = try await Directory.open(file, schema: Directory.searchableSchema)
    try await Directory.waitForTextIndex(in: store)
    try await Directory.waitForOrder(in: store, rows: rows)
    record("key-common", try await timeKeystroke(Directory.commonWord, in: store))
    record("key-rare", try await timeKeystroke(Directory.rareWord(rows: rows), in: store))
    var worst: Double = 0
    for word in Directory.middlingWords {
      let seconds = try await timeKeystroke(word, in: store)
      report(
        "a word in 1 row of \(word.period): \(Reading(name: "", value: seconds, unit: "s").amount)")
      worst = max(worst, seconds)
    }
    record("key-worst", worst)
    try store.close()
  }

  /// Searches for the whole word in a new window each time, so that no earlier result can be reused.
  private func timeKeystroke(_ word: Directory.Word, in store: Store) async throws -> Double {
    var keystrokes = Samples()
    for _ in 0..<5 {
      let list = store.observe(Directory.aToZ.window(50))
      _ = try await list.snapshot()
      let shown: [Contact] = try await keystrokes.time {
        try list.search(fullText: word.text, in: \.name)
        return Array(try await list.snapshot().rows)
      }
      list.cancel()
      verify(shown.count == min(word.count(among: rows), 50), "a search fills its window")
      verify(shown.allSatisfy { $0.name.hasSuffix(word.text) }, "each row shown has the word")
      if keystrokes.median > 1 { break }
    }
    return keystrokes.median
  }

  private func runProbe(_ job: String, figures count: Int) throws -> [Double] {
    let words = try runChild([Self.probeFlag, job, file.path, String(rows)])
    let figures: [Double] = words.compactMap { Double($0) }
    verify(figures.count == count, "the new process gave its figures")
    return figures
  }

  private mutating func record(_ name: String, _ value: Double, unit: String = "s") {
    let reading = Reading(name: name, value: value, unit: unit)
    readings.append(reading)
    report("\(name) \(reading.amount)")
  }

  private func report(_ line: String) {
    FileHandle.standardError.write(Data("\(rows) rows: \(line)\n".utf8))
  }
}
