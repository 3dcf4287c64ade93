import Foundation
import LiveRows
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

/// One change's failure shows in its state, and holds up only what depends on it.
@Suite(.timeLimit(.minutes(10))) struct FailingChangeTests {
  static let broken = SyncError(.status, "The server is broken.", status: 500)

  let office: Office
  let tried = Locked<[OutboxChange<Job>]>([])

  init() throws { office = try Office() }

  /// Sends once, to a server that takes all but the changes of `ids`, and gives the ids it was sent.
  @discardableResult
  func send(failing ids: Int..., with error: any Error = FailingChangeTests.broken) async throws
    -> [Int]
  {
    let before = tried.value.count
    try await office.jobs.send { change in
      tried.withLock { $0.append(change) }
      if ids.contains(change.row.id) { throw error }
      return office.take(change)
    }
    return tried.value.dropFirst(before).map(\.row.id)
  }

  func setAside(_ id: Int) async { for _ in 0..<5 { _ = try? await send(failing: id) } }

  func state(_ id: Int) async throws -> OutboxState? { try await office.jobs.state(of: id).value() }

  @Test func aChangeThatAlwaysFailsIsSetAsideAndTheRestGo() async throws {
    for id in [1, 2] { try office.edit(id) { $0.rank = 1 } }
    for _ in 0..<4 { try await failure(.status) { try await send(failing: 1) } }
    #expect(try await state(1)?.status == .pending)
    _ = try? await send(failing: 1)
    let found = try #require(try await state(1))
    #expect(found.status == .setAside && found.kind == .update && found.refusal == nil)
    #expect(found.reason?.contains("broken") == true)
    try await send(failing: 1)
    #expect(try await office.jobs.states.value().keys.sorted() == [1])
  }

  @Test func eachSendTriesASetAsideChangeOnceInItsPlace() async throws {
    try office.edit(1) { $0.rank = 1 }
    await setAside(1)
    try office.edit(2) { $0.rank = 1 }
    #expect(try await send(failing: 1) == [1, 2])
    #expect(try await send() == [1])
    #expect(try await state(1) == nil)
    #expect(Set(tried.value.filter { $0.row.id == 1 }.map(\.idempotencyKey)).count == 1)
  }

  @Test(arguments: [false, true])
  func aChangeThatIsSetAsideOrInDoubtHoldsUpOnlyItsDependants(isInDoubt: Bool) async throws {
    let parent = try office.addJob()
    let child = try office.addJob(after: parent)
    if isInDoubt {
      try await send(failing: parent, with: InDoubt("No reply."))
    } else {
      await setAside(parent)
    }
    let free = try office.addJob()
    #expect(try await send(failing: parent).last == free)
    #expect(try await state(child)?.status == .pending)
    try await office.jobs.retry(parent)
    try await office.send()
    #expect(try office.job(103)?.afterID == 102)
  }

  @Test(
    arguments: [
      NotSent(Offline()), SyncError(.status, "401", status: 401),
      SyncError(.status, "407", status: 407), SyncError(.status, "429", status: 429),
    ] as [any Error])
  func aFailureThatIsNotTheChangesFaultSetsNothingAside(error: any Error) async throws {
    for id in [1, 2] { try office.edit(id) { $0.rank = 1 } }
    for _ in 0..<8 {
      await #expect(throws: (any Error).self) { try await send(failing: 1, with: error) }
    }
    #expect(try await state(1)?.status == .pending)
    #expect(Set(tried.value.map(\.row.id)) == [1])
  }

  @Test(arguments: ["set aside", "in doubt", "refused"], ["retry", "retryAll", "revert"])
  func everyProblemCanBeRetriedOrReverted(problem: String, remedy: String) async throws {
    try office.edit(1) { $0.rank = 1 }
    switch problem {
    case "set aside": await setAside(1)
    case "in doubt": try await send(failing: 1, with: InDoubt("No reply."))
    default: try await send(failing: 1, with: Refusal("No."))
    }
    let found = try #require(try await state(1))
    let refusal: String? = problem == "refused" ? "No." : nil
    #expect(found.status != .pending && found.reason != nil && found.refusal == refusal)
    switch remedy {
    case "retry": try await office.jobs.retry(1)
    case "retryAll": try await office.jobs.retryAll()
    default: try await office.jobs.revert(1)
    }
    let after = try await state(1)
    // Only the app can tell whether to repeat a change in doubt, and so must name it.
    guard problem != "in doubt" || remedy != "retryAll" else { return #expect(after == found) }
    #expect((after?.status == .pending) == (remedy != "revert"))
    #expect(after?.reason == nil)
    let sent: [Int] = remedy == "revert" ? [] : [1]
    #expect(try await send() == sent)
    #expect(try office.job(1)?.rank == sent.count)
  }

  @Test func aChangeThatIsRevertedDuringATryThatFailsIsNotSentAgain() async throws {
    try office.edit(1) { $0.rank = 1 }
    try await office.jobs.send { _ in
      try await office.jobs.revert(1)
      throw Offline()
    }
    #expect(try await state(1) == nil)
    #expect(try await office.send() == [])
  }

  @Test func aChangeInDoubtWaitsForARetry_whichHasTheSameKey() async throws {
    let new = try office.addJob()
    try office.edit(1) { $0.rank = 1 }
    _ = try? await send(failing: new)
    #expect(try await send(failing: new, with: InDoubt("No reply.")) == [new, 1])
    let found = try #require(try await state(new))
    #expect(found.status == .inDoubt && found.kind == .insert && found.reason == "No reply.")
    try office.edit(new) { $0.rank = 1 }
    #expect(try await send() == [])
    try await office.jobs.retry(new)
    try await send()
    let inserts = tried.value.filter { $0.kind == .insert }
    #expect(inserts.map(\.attempt) == [1, 2, 1] && Set(inserts.map(\.idempotencyKey)).count == 1)
    try await office.send()
    #expect(try office.job(101)?.rank == 1)
  }

  @Test func aSecondDoubtInARowStopsTheSending() async throws {
    let ids = try (0..<5).map { _ in try office.addJob() }
    await #expect(throws: InDoubt.self) {
      try await send(failing: ids[0], ids[2], ids[3], with: InDoubt("No reply."))
    }
    let states = try await office.jobs.states.value()
    #expect(tried.value.map(\.row.id) == Array(ids.prefix(4)))
    #expect(states.filter { $0.value.status == .inDoubt }.count == 3)
    #expect(states[ids[4]]?.status == .pending)
  }

  @Test func deletingARowWhoseInsertIsInDoubtSendsNothingUntilTheAppDecides() async throws {
    let new = try office.addJob()
    try await send(failing: new, with: InDoubt("No reply."))
    try office.delete(Job.self, id: new)
    #expect(try await send() == [])
    let found = try await state(new)
    #expect(found?.kind == .delete && found?.status == .inDoubt)
    try await office.jobs.revert(new)
    #expect(try await office.jobs.states.value().isEmpty)
  }

  /// To show the record would bring the row back, and nothing would then be left of its deletion.
  @Test(arguments: [false, true])
  func aRecordThatLooksLikeSuchARowWaitsForThatDecision(isOurs: Bool) async throws {
    let new = try office.addJob()
    try await send(failing: new, with: InDoubt("No reply."))
    try office.delete(Job.self, id: new)
    let record = Job(id: 50, title: "new")
    #expect(try await office.sync.merge([record]).waiting == 1)
    #expect(try await state(new)?.status == .inDoubt)
    if isOurs { try await office.jobs.retry(new) } else { try await office.jobs.revert(new) }
    let tried = tried
    for _ in 0..<2 {
      try await office.jobs.send { change in
        tried.withLock { $0.append(change) }
        return change.kind == .insert ? record : nil
      }
    }
    #expect(tried.value.filter { $0.kind == .delete }.map(\.row.id) == (isOurs ? [50] : []))
    #expect(try office.allJobs.map(\.id) == (isOurs ? [1, 2] : [1, 2, 50]))
  }

  @Test func anEchoEndsTheDoubt() async throws {
    let chat = try Chat()
    let mine = try chat.add("hello")
    try await chat.outbox.send { _ in throw InDoubt("No reply.") }
    try await chat.push(.says(7, "hello", token: mine.token))
    #expect(try chat.lines == ["1 a", "2 a", "7 hello"])
    #expect(try await chat.outbox.states.value().isEmpty)
  }

  @Test func problemsOutlastALaunch() async throws {
    let scratch = try Scratch()
    let first = try Office(scratch.file)
    let new = try first.addJob()
    try await first.jobs.send { _ in throw InDoubt("No reply.") }
    try first.edit(1) { $0.rank = 1 }
    for _ in 0..<5 { await first.loseReply() }
    try first.store.close()
    let second = try Office(scratch.file)
    let states = try await second.jobs.states.value()
    #expect(states[new]?.status == .inDoubt && states[1]?.status == .setAside)
    #expect(try await second.send() == ["update job 1 rank"])
    withExtendedLifetime(scratch) {}
  }

  @Test(arguments: ["edit", "retry", "retryAll"], [false, true])
  func runningTriesANewChangeOrARetryAtOnce(way: String, mayHaveLeft: Bool) async throws {
    let isWaiting = Promise<Bool>()
    let isSent = Promise<Bool>()
    let failures = Locked(0)
    let isOnline = Locked(false)
    var jobs = office.jobs
    // The wait after the fifth failure lasts until it is cancelled.
    jobs.retryPolicy.sleep = { _ in
      guard failures.value >= 5 else { return }
      isWaiting.resolve(.success(true))
      _ = try await Promise<Bool>().value()
    }
    try office.edit(1) { $0.rank = 1 }
    let task = Task { [jobs] in
      try await jobs.run { change in
        guard isOnline.value else {
          failures.withLock { $0 += 1 }
          if mayHaveLeft { throw Offline() }
          throw NotSent(Offline())
        }
        if way != "edit" || change.row.id == 2 { isSent.resolve(.success(true)) }
        return nil
      }
    }
    #expect(try await isWaiting.value())
    isOnline.withLock { $0 = true }
    switch way {
    case "edit": try office.edit(2) { $0.rank = 1 }
    case "retry": try await office.jobs.retry(1)
    default: try await office.jobs.retryAll()
    }
    #expect(try await isSent.value())
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
  }

  @Test func runningComesBackToASetAsideChange() async throws {
    let isSent = Promise<Bool>()
    var jobs = office.jobs
    jobs.retryPolicy.firstDelay = .milliseconds(1)
    jobs.retryPolicy.sleep = { _ in }
    try office.edit(1) { $0.rank = 1 }
    let task = Task { [jobs] in
      try await jobs.run { change in
        guard change.attempt >= 8 else { throw Offline() }
        isSent.resolve(.success(true))
        return nil
      }
    }
    #expect(try await isSent.value())
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
  }
}
