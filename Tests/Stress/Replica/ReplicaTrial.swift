import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import LiveRowsSync
import TestSupport

/// Three devices edit, undo, settle problems, upgrade and sync, through all that can befall a device, an account
/// or a backend. Then ``ReplicaOracle`` judges what they end with.
///
/// It runs against the nodes in LIVEROWS_COUCHDB if that is set, and else in memory. LIVEROWS_SEED is the first
/// seed, and LIVEROWS_RUNS their number. Kills depend on timing, so a seed may not repeat itself: with LIVEROWS_TRACE set, a run that fails prints
/// all that has happened in it.
final class ReplicaTrial: Sendable {
  struct Fault: Error, CustomStringConvertible { let description: String }

  struct State {
    var random: SeededGenerator
    var history: EditHistory
    var devices: [SimulatedDevice] = []
    /// Whether the network behaves, and users wait for a sync to end.
    var isCalm: Bool = false
    var isRacing: Bool = false
    var kills: Int = 0
    /// How many kills that were aimed at a huge photo have left bytes to send or receive.
    var killsInTransfer: Int = 0
    /// How many values have been made up.
    var valueCount: Int = 0
    var offline: Set<Int> = []
    /// The devices whose first download is known to have ended.
    var downloaded: Set<Int> = []
    /// The device whose save has just made a fork. The rest of its sync goes well.
    var forker: Int?
    /// Restores the backend's latest backup. Once there is one, a device may be the only holder of what it has sent.
    var restoreBackup: (@Sendable () -> Void)?
    /// Whether the backend has a setting, and every backup will.
    var hasSetting: Bool = false
    /// What the device that alone edits last showed, without what the step has done.
    var soloContents: TableContents = TableContents()
    var soloFault: String?
    var trace: [String] = []
  }

  static let environment: [String: String] = ProcessInfo.processInfo.environment
  static let nodes: [URL] = (environment["LIVEROWS_COUCHDB"] ?? "")
    .split(separator: " ").compactMap { URL(string: String($0)) }
  static let isTracing: Bool = environment["LIVEROWS_TRACE"] != nil
  static let firstSeed: Int = environment["LIVEROWS_SEED"].flatMap { Int($0) } ?? 0

  static var fullLength: Int {
    environment["LIVEROWS_RUNS"].flatMap { Int($0) } ?? (nodes.isEmpty ? 1000 : 50)
  }

  let scratch: Scratch
  let backends: [any ReplicaBackend]
  /// Whether deleted values are dropped at once.
  let purges: Bool
  /// Whether only the first device ever edits.
  let isSolo: Bool
  /// Whether the backend is backed up and restored.
  let restores: Bool
  /// Whether items' photos travel as pieces, and days pass.
  let hasLargeValues: Bool
  let state: Locked<State>

  private init(seed: Int) async throws {
    let purges = seed % 7 == 4
    self.purges = purges
    scratch = try Scratch()
    isSolo = seed % 10 == 7
    restores = seed % 3 == 2
    hasLargeValues = seed % 11 >= 7
    state = Locked(State(random: SeededGenerator(seed: seed), history: EditHistory(purges: purges)))
    let name = "r" + UUID().uuidString.lowercased()
    let memory = MemoryBackend()
    backends = Self.nodes.isEmpty ? [memory] : Self.nodes.map { CouchDB($0.appending(path: name)) }
    if let node = Self.nodes.first { try await Self.createDatabase(at: node.appending(path: name)) }
    _ = try await persisting { try await backends[0].identity() }
  }

  static func run(seeds count: Int) async throws -> String {
    let seeds: [Int] = Array(firstSeed..<firstSeed + count)
    var failures = 0
    var kills = 0
    var killsInTransfer = 0
    for seed in seeds {
      let trial = try await ReplicaTrial(seed: seed)
      do {
        try await trial.act()
        try await trial.judge()
      } catch {
        failures += 1
        say("With seed \(seed), \(error)")
        // A device that shows a damaged photo cannot be traced.
        try? await trial.traceDevices()
        for line in trial.state.value.trace { say("  \(seed) \(line)") }
      }
      kills += trial.state.value.kills
      killsInTransfer += trial.state.value.killsInTransfer
      for device in trial.state.withLock({ exchange(&$0.devices, with: []) }) {
        try device.store.close()
      }
    }
    require(failures == 0, "every run ends well: \(failures) of \(seeds.count) failed")
    return
      "\(seeds.count) runs \(nodes.isEmpty ? "in memory" : "against CouchDB"), with \(kills) kills, \(killsInTransfer) of them in mid-transfer; each converged, a fresh device too, and lost no value"
  }

  static func child(_ file: URL, isOld: Bool) async throws {
    let device = try SimulatedDevice(
      file, isOld: isOld, now: Date(), purges: false, backend: PipedBackend())
    while true { try await device.replica.sync() }
  }

  func pick<Choices: Collection>(_ choices: Choices) -> Choices.Element {
    state.withLock { $0.random.pick(choices) }
  }

  func chance(oneIn odds: Int) -> Bool { pick(0..<odds) == 0 }

  func device(_ index: Int) -> SimulatedDevice { state.withLock { $0.devices[index] } }

  func mayEdit(_ index: Int) -> Bool { !isSolo || index == 0 }

  func trace(_ index: Int, _ line: @autoclosure () -> String) {
    guard Self.isTracing else { return }
    let text = "\(index): \(line())"
    state.withLock { $0.trace.append(text) }
  }

  private func act() async throws {
    // Clocks that stand still make ties.
    let start = Date()
    let tick: Double = pick([0, 0.01])
    for index in 0..<3 {
      let skew: Double = pick([0, 0, -3600, 3600])
      try open(index, isOld: index == 2 || chance(oneIn: 3), now: start + skew)
      if chance(oneIn: 3) { try edit(index, .addingDefault) }
    }
    for _ in 0..<140 {
      for device in state.value.devices { device.clock.now += tick }
      let index = pick(0..<3)
      let user = isSolo ? 0 : index
      if hasLargeValues, chance(oneIn: 25) { pass(days: pick([2, 2, 2, 31])) }
      if hasLargeValues, chance(oneIn: 140) { try await killInMidTransfer(from: user) }
      switch pick(0..<200) {
      case 0..<84: try await editUndoably(user)
      case 84..<96:
        // An edit that is in its record already when it is undone.
        try await editUndoably(user)
        try await catchUp(user)
        try await reverse(user, undoes: true)
      case 96..<110: try await reverse(user, undoes: !chance(oneIn: 4))
      case 110..<122: try await settleProblem(index)
      case 122..<123: try await editFiftyYearsAhead(user)
      case 123..<133:
        state.withLock { $0.offline.formSymmetricDifference([index]) }
        trace(index, state.value.offline.contains(index) ? "goes offline" : "comes online")
      case 133..<136: try open(index, isOld: false, now: device(index).clock.now)
      case 136..<138: try await meetOtherAccount(index)
      case 138..<143: backUpOrRestore()
      case _ where state.value.offline.contains(index): continue
      case 143..<145: try await removeReplica(index)
      case 145..<149: try await killWhileSyncing(index)
      default:
        let hasSentAll = try await sync(index)
        let hasForked = state.withLock { $0.forker.take() } == index
        if hasSentAll, hasForked { try replaceDevice(index) }
      }
    }
  }

  private func judge() async throws {
    state.withLock { $0.isCalm = true }
    try await makeRareMeetings()
    let now = device(0).clock.now
    for index in 0..<3 where device(index).isOld {
      try open(index, isOld: false, now: device(index).clock.now)
    }
    try open(3, isOld: false, now: now)
    try edit(3, .addingDefault)
    try await converge()
    if hasLargeValues { try await dismissLostPhotos() }
    // Merging shows the rows under the parked lists, so that their values are checked too.
    var clashes = try await device(0).problems().filter { $0.kind == .clash }
    if isSolo { clashes = [] }
    for clash in clashes { try await mergeClash(clash, on: 0) }
    if !clashes.isEmpty { try await converge() }
    let shown = try device(0).contents()
    let problems = try await device(0).problems()
    var faults = ReplicaOracle(history: state.value.history, shown: shown, problems: problems)
      .faults
    if isSolo {
      checkSoloDevice(showing: shown)
      faults += problems.map { "a user on one device meets the \($0.summary)" }
      if let fault = state.value.soloFault { faults.insert(fault, at: 0) }
    }
    if !faults.isEmpty { throw Fault(description: faults.prefix(4).joined(separator: "; ")) }
    if hasLargeValues { try await judgePieces(showing: shown) }
  }

  /// Makes the concurrent edits that chance seldom does: two folders are moved into each other, and rows are moved out
  /// of a folder that another device deletes.
  private func makeRareMeetings() async throws {
    let folder = { TableContents.Row(table: "folder", id: $0) }
    let item = TableContents.Row(table: "item", id: "z-item")
    for id in ["z-doomed", "z-haven", "z-left", "z-right"] {
      try edit(0, .inserting(folder(id), parent: nil))
    }
    try edit(0, .inserting(folder("z-rescued"), parent: "z-doomed"))
    try edit(0, .inserting(TableContents.Row(table: "list", id: "z-list"), parent: nil))
    try edit(0, .inserting(item, parent: "z-list", folder: "z-doomed"))
    try await converge()
    try edit(0, .pointing(folder("z-left"), "parent", at: "z-right"))
    try edit(1, .pointing(folder("z-right"), "parent", at: "z-left"))
    try edit(0, .deleting(folder("z-doomed")))
    try edit(1, .pointing(folder("z-rescued"), "parent", at: "z-haven"))
    try edit(1, .pointing(item, "folder", at: "z-haven"))
  }

  private func traceDevices() async throws {
    for (index, device) in state.value.devices.enumerated() {
      for line in try device.contents().lines() { trace(index, "ends with \(line)") }
      let records = try device.store.readAndWait {
        try $0.activeConnection().rows("SELECT id, payload FROM liverows_record")
      }
      for record in records {
        trace(index, "keeps \(record.compactMap(\.text).joined(separator: " "))")
      }
      for problem in try await device.problems() {
        trace(index, "ends with the \(problem.summary)")
      }
    }
  }

  private static func createDatabase(at url: URL) async throws {
    let token = Data("\(url.user() ?? ""):\(url.password() ?? "")".utf8).base64EncodedString()
    let client = HTTPClient(home: url) { _ in ["Authorization": "Basic \(token)"] }
    _ = try await client.send(Request(url: url, method: "PUT"), accepting: { $0.status == 412 })
  }
}
