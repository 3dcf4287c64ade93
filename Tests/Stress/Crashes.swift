import Foundation
import LiveRows
import LiveRowsSQLite
import LiveRowsSync
import TestSupport

/// Kills a process at random moments while it migrates, writes, syncs and builds its indexes.
enum Crashes {
  /// One page, which holds one batch and has its number as its cursor.
  private struct Feed: PageSource {
    let entries: [Entry]

    func firstPosition(after cursor: String?) -> String { "" }

    func page(at position: String, unless validator: String?) throws -> Page? {
      var page = Page(body: try JSONEncoder().encode(entries))
      page.cursor = String(entries[0].batch)
      return page
    }
  }

  static func run(kills: Int) async throws -> String {
    var random = SeededGenerator(seed: 1)
    var scratch = try Scratch()
    var acknowledged = Set<Int>()
    var phases = [String: Int]()
    var commits = 0
    var longestOrder = 0
    for round in 0..<kills {
      // Now and then a new file, so that creating one is interrupted too.
      if round % 25 == 0 {
        scratch = try Scratch()
        acknowledged = []
      }
      let (process, output) = try Main.spawn("crashes", scratch.file, round % 25 + 1)
      var lines = try output.read(upToCount: 1) ?? Data()
      // Half of the kills aim past the migration. Half of those wait for about 200 rows, by when the order has
      // fallen behind, and its pages split as it catches up.
      if round % 2 == 1 {
        let lineCount = round % 4 == 3 ? 80 : 2
        while lines.count(where: { $0 == 10 }) < lineCount,
          let byte = try output.read(upToCount: 1),
          !byte.isEmpty
        { lines += byte }
      }
      usleep(UInt32(random.pick(0..<20_000)))
      kill(process.processIdentifier, SIGKILL)
      let said = String(decoding: try lines + (output.readToEnd() ?? Data()), as: UTF8.self).split(
        separator: "\n")
      process.waitUntilExit()
      require(
        process.terminationReason == .uncaughtSignal && process.terminationStatus == SIGKILL,
        "the child ran until it was killed")
      phases[String(said.last { Int($0) == nil } ?? ""), default: 0] += 1
      acknowledged.formUnion(said.compactMap { Int($0) })
      commits += said.count { Int($0) != nil }

      let found = try Ledger.inspect(scratch.file)
      require(acknowledged.isSubset(of: found.batches), "every acknowledged commit is there")
      require(
        found.cursor == found.batches.filter { $0 % 2 == 1 }.max(),
        "the cursor was committed with its page")
      guard found.steps > 0 else { continue }
      // The first look meets the indexes as the kill left them, and the second once they are made good.
      let store = try await open(scratch.file, steps: found.steps)
      for _ in 0..<2 {
        try await checkIndexes(of: store)
        await store.finishUpkeep()
      }
      let lengths = try await store.read {
        try $0.fetch(Int.self, sql: "SELECT rows FROM liverows_order_build WHERE rows NOT NULL")
      }
      longestOrder = max(longestOrder, lengths.max() ?? 0)
      try store.close()
    }
    require(longestOrder > 32, "an order was so long that its ids loaded in the background")
    let places = phases.sorted { $0.key < $1.key }.map { "\($1) \($0)" }.joined(separator: ", ")
    return
      "\(kills) kills (\(places)); all \(commits) acknowledged commits were there, and none in part"
  }

  private static func open(_ file: URL, steps: Int) async throws -> Store {
    var configuration = Store.Configuration()
    configuration.smallTable = 4
    return try await Ledger.open(file, steps: steps, configuration: configuration)
  }

  private static func checkIndexes(of store: Store) async throws {
    let whole = try await store.read { try $0.fetch(Ledger.byText).map(\.id) }
    require(
      try await store.observeOnDemand(Ledger.byText).snapshot().rows.ids.elementsEqual(whole),
      "the stored order is right")
    let found = try await store.read {
      try $0.count(Query<Entry>().matching(fullText: "batch", in: \.text))
    }
    require(found == whole.count, "the full-text index finds every row")
  }

  static func child(_ file: URL, steps: Int) async throws {
    say("opening")
    let store = try await open(file, steps: steps)
    let window = store.observe(Ledger.byText.window(3))
    defer { window.cancel() }
    let sync = Sync("feed", into: store) { (entry: Entry, merge) in try merge.upsert(entry) }
    let first =
      try await store.read { try $0.fetch(Query<Entry>().sorted(by: \.batch, .reverse).limit(1)) }
      .first?.batch ?? 0
    for number in (first + 1)... {
      let entries = Ledger.batch(number, level: steps)
      say(number % 2 == 0 ? "writing" : "syncing")
      if number % 2 == 0 {
        try await store.write { try $0.insert(contentsOf: entries) }
      } else {
        try await sync.run(from: Feed(entries: entries))
      }
      say(String(number))
    }
  }
}
