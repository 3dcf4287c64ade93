import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsSQLite
import LiveRowsSync

/// Syncs over a bad network, with races and kills, and at last until all devices agree.
extension ReplicaTrial {
  /// The backend as one device reaches it.
  func makeBackend(for index: Int) -> UnreliableBackend {
    UnreliableBackend(base: backends[index % backends.count]) { [unowned self] odds in
      guard !state.value.isCalm, state.value.forker != index else { return false }
      // The user and the other devices do not wait for a sync to end.
      if chance(oneIn: 8) { try edit(index) }
      return chance(oneIn: odds)
    } beforeSaving: { [unowned self] in
      try await race(against: index)
    } onFork: { [unowned self] in
      trace(index, "makes a fork")
      state.withLock { $0.forker = index }
    }
  }

  /// - Returns: Whether the backend now has all that the device has written.
  func sync(_ index: Int) async throws -> Bool {
    let device = self.device(index)
    trace(index, "starts to sync")
    guard let report = try await attempt({ try await device.replica.sync() }) else {
      trace(index, "fails to sync")
      return false
    }
    trace(index, "has received \(report.received) and sent \(report.sent)")
    state.withLock { _ = $0.downloaded.insert(index) }
    guard try await device.hasSentAll() else { return false }
    let hasSetting = try device.contents().rows[TableContents.setting] != nil
    state.withLock { (state: inout State) -> Void in
      state.history.unsent[index] = nil
      if hasSetting, state.restoreBackup == nil { state.hasSetting = true }
    }
    return true
  }

  /// Has a replica take in its device's edits, and neither send nor read a record.
  func catchUp(_ index: Int) async throws {
    let replica = device(index).replica
    _ = try await calmly { try await self.attempt { try await replica.isPaused() } }
  }

  func calmly<Output>(_ body: () async throws -> Output) async throws -> Output {
    let wasCalm = state.withLock { exchange(&$0.isCalm, with: true) }
    defer { state.withLock { $0.isCalm = wasCalm } }
    return try await body()
  }

  func killWhileSyncing(_ index: Int) async throws {
    trace(index, "is killed while it syncs")
    let device = self.device(index)
    let backend = backends[index % backends.count]
    let answers = Pipe()
    try answers.fileHandleForWriting.write(contentsOf: Data("\(backend.accountName ?? "")\n".utf8))
    let (process, calls) = try Main.spawn(
      "replica", device.file, device.isOld ? 1 : 0, input: answers)
    defer {
      kill(process.processIdentifier, SIGKILL)
      process.waitUntilExit()
    }
    _ = try await attempt { () async throws -> Void in
      for _ in 0..<pick(1..<(hasLargeValues ? 16 : 8)) {
        let isAlive = try await PipedBackend.serve(
          backend, calls: calls, answers: answers.fileHandleForWriting)
        guard isAlive else { throw Fault(description: "a child ends before it is killed") }
      }
    }
    usleep(UInt32(pick(0..<1500)))
    state.withLock { $0.kills += 1 }
  }

  /// Syncs until nothing is sent and all devices agree. A node that has been down takes a while to catch up.
  func converge() async throws {
    let devices = state.value.devices
    let isAnyOld = devices.contains { $0.isOld }
    var fault = ""
    for round in 0..<(Self.nodes.isEmpty ? 10 : 200) {
      if round >= 10 { try await Task.sleep(for: .milliseconds(500)) }
      var isQuiet = true
      for device in devices {
        let report = try await attempt { try await device.replica.sync() }
        isQuiet = isQuiet && report?.sent == 0 && report?.postponed == 0
      }
      fault = "the uploads do not end"
      guard isQuiet else { continue }
      var views: [[String]] = []
      for device in devices {
        var view = try device.contents().lines(asOld: isAnyOld)
        if !isAnyOld { view += try await device.problems().map { "\($0.summary) (\($0.id))" } }
        views.append(view.sorted())
      }
      guard let other = views.firstIndex(where: { $0 != views[0] }) else { return }
      fault =
        "devices 0 and \(other) differ: \(TableContents.difference(from: views[0], to: views[other]))"
    }
    throw Fault(description: fault)
  }

  private func race(against index: Int) async throws {
    let other = (index + pick(1...2)) % 3
    let now = state.value
    guard !now.isCalm, !now.isRacing, !now.offline.contains(other), chance(oneIn: 5) else { return }
    state.withLock { $0.isRacing = true }
    defer { state.withLock { $0.isRacing = false } }
    for _ in 0..<3 { try edit(other) }
    _ = try await sync(other)
  }

  /// Repeats a call of the trial's own, which a cluster may fail while one of its nodes comes back.
  func persisting<Output>(_ body: () async throws -> Output) async throws -> Output {
    for _ in 0..<20 {
      if let output = try await attempt(body) { return output }
      try await Task.sleep(for: .milliseconds(500))
    }
    return try await body()
  }

  /// Nil after a failure of the network.
  private func attempt<Output>(_ body: () async throws -> Output) async throws -> Output? {
    do {
      return try await body()
    } catch is UnreliableBackend.Outage {
      return nil
    } catch let error as SyncError where !Self.nodes.isEmpty && error.code != .paused {
      return nil
    }
  }
}
