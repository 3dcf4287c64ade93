import Foundation
import LiveRows
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

/// Pages, pushes and replies overtake each other, in a table that has no versions.
@Suite(.timeLimit(.minutes(10))) struct PushTests {
  let chat: Chat

  init() throws { chat = try Chat() }

  @Test(arguments: [false, true])
  func aPageInFlightUndoesNeitherAPushedEditNorAPushedDelete(isAtomic: Bool) async throws {
    var sync = chat.sync
    sync.isAtomic = isAtomic
    try await sync.run { merge in
      try await chat.push(.says(1, "edited"), .deletes(2))
      try await merge([.says(1, "a"), .says(2, "a"), .says(3, "old")])
    }
    #expect(try chat.lines == ["1 edited", "3 old"])
    #expect(try await chat.outbox.states.value().isEmpty)
  }

  @Test(arguments: ["pass", "atomic pass", "pager"])
  func aSourcesPageYieldsToThePushesOfAnotherSync(way: String) async throws {
    let tracker = try Tracker([1, 2])
    let socket = Sync("socket", into: tracker.store) { (id: Int, merge) in
      try merge.upsert(Ticket(id: 1, title: "edited"))
      try merge.delete(Ticket.self, id: id)
    }
    var pages = Pages(json(1...3))
    pages.beforePage = { _ in _ = try await socket.merge([2]) }
    var sync = tracker.sync
    sync.isAtomic = way == "atomic pass"
    if way == "pager" {
      try await sync.pager(from: pages).loadNextPage()
    } else {
      try await sync.run(from: pages)
    }
    #expect(try tracker.tickets.map(\.title) == ["edited", "t"] && tracker.ids == [1, 3])
  }

  @Test func aPushedDeleteOfManyRowsBeatsAnOlderPage() async throws {
    let store = try Store.inMemory(schema: [Chat.table])
    let messages = (1...1000).map { Chat.message($0, "a") }
    try await store.write { try $0.insert(contentsOf: messages) }
    let pages = Sync("pages", into: store) { (id: Int, merge) in
      try merge.upsert(Chat.message(id, "older"))
    }
    let socket = Sync("socket", into: store) { (last: Int, merge) in
      _ = try merge.transaction.execute("DELETE FROM message WHERE id <= \(last)")
    }
    try await pages.run { merge in
      _ = try await socket.merge([600])
      try await merge([5])
    }
    #expect(try await store.read { try $0.count(Query<Chat.Message>()) } == 400)
  }

  @Test func aPushThatChangesNothingStillBeatsAnOlderPage() async throws {
    try await chat.sync.run { merge in
      try await chat.push(.says(1, "a"), .deletes(3))
      try await merge([.says(1, "older"), .says(3, "gone")])
    }
    #expect(try chat.lines == ["1 a", "2 a"])
  }

  @Test func anOlderPagesTombstoneSparesARowThatWasPushedSince() async throws {
    try await chat.sync.run { merge in
      try await chat.push(.says(1, "restored"))
      try await merge([.deletes(1), .deletes(2)])
    }
    #expect(try chat.lines == ["1 restored"])
  }

  @Test func aPageThatWasAskedForAfterAPushBeatsIt() async throws {
    let tracker = try Tracker()
    var pages = Pages(json([1]), json([2]))
    pages.beforePage = { index in
      guard index == 0 else { return }
      try await tracker.sync.merge([1, 2].map { Ticket(id: $0, title: "pushed") })
    }
    try await tracker.sync.run(from: pages)
    #expect(try tracker.tickets.map(\.title) == ["pushed", "t"])
  }

  @Test func everyPageOfAClientOfOnesOwnCountsAsOfItsStart() async throws {
    try await chat.sync.run { merge in
      try await chat.push(.says(2, "pushed"))
      try await merge([.says(1, "paged")])
      try await merge([.says(2, "paged")])
    }
    #expect(try chat.lines == ["1 paged", "2 pushed"])
    try await chat.sync.run { try await $0([.says(2, "later")]) }
    #expect(try chat.lines == ["1 paged", "2 later"])
  }

  @Test func aPushThroughAnotherStoreBeatsAPageInFlight() async throws {
    let scratch = try Scratch()
    let first = try Chat(scratch.file)
    let second = try Chat(scratch.file)
    try await first.sync.run { merge in
      try await second.push(.says(1, "edited"), .deletes(2))
      try await merge([.says(1, "a"), .says(2, "a")])
    }
    #expect(try first.lines == ["1 edited"])
    withExtendedLifetime(scratch) {}
  }

  @Test func aRepeatedPushChangesNothing() async throws {
    let events: [Chat.Event] = [.says(1, "b"), .says(3, "c"), .deletes(2)]
    #expect(try await chat.sync.merge(events).counts == [1, 1, 0, 1])
    #expect(try await chat.sync.merge(events).counts == [0, 0, 2, 0])
    #expect(try chat.lines == ["1 b", "3 c"])
  }

  @Test(arguments: [false, true], [false, true])
  func aReplyDoesNotUndoWhatWasPushedSinceItsRequest(isEchoed: Bool, hasRow: Bool) async throws {
    try chat.edit(1, to: "b")
    try await chat.outbox.send { change in
      if isEchoed { try await chat.push(.says(1, "b")) }
      try await chat.push(.says(1, "c"))
      return hasRow ? change.row : nil
    }
    #expect(try chat.lines == ["1 c", "2 a"])
    #expect(try await chat.outbox.states.value().isEmpty)
  }

  @Test func aReplyBeatsWhatWasPushedBeforeItsRequest() async throws {
    try chat.edit(1, to: "b")
    try await chat.push(.says(1, "c"))
    #expect(try chat.lines == ["1 b", "2 a"])
    try await chat.outbox.send { _ in Chat.message(1, "B") }
    #expect(try chat.lines == ["1 B", "2 a"])
  }

  @Test func aReplyDoesNotBringBackARowWhoseDeleteWasPushed() async throws {
    try chat.edit(1, to: "b")
    try await chat.outbox.send { change in
      try await chat.push(.deletes(1))
      return change.row
    }
    #expect(try chat.lines == ["2 a"])
    #expect(try await chat.outbox.states.value().isEmpty)
  }

  @Test func anEditThatIsMadeMeanwhileOutlastsThePushesAndTheReply() async throws {
    try chat.edit(1, to: "b")
    try await chat.outbox.send { change in
      try chat.edit(1, to: "d")
      try await chat.push(.says(1, "b"), .says(1, "c"))
      return change.row
    }
    #expect(try chat.lines == ["1 d", "2 a"])
    try await chat.outbox.revert(1)
    #expect(try chat.lines == ["1 c", "2 a"])
  }

  @Test func aRecordWithTheEchoOfOurInsertArrivesWhole() async throws {
    let mine = try chat.add("hello")
    let socket = Sync("batches", into: chat.store) { (batch: [Chat.Message], merge) in
      for message in batch { try merge.upsert(message) }
    }
    let echo = Chat.message(7, "hello", token: mine.token)
    try await chat.outbox.send { _ in
      let report = try await socket.merge([[echo, Chat.message(8, "news")]])
      let lines = try chat.lines
      #expect(report.skipped.isEmpty && lines == ["1 a", "2 a", "7 hello", "8 news"])
      return echo
    }
    #expect(try chat.lines == ["1 a", "2 a", "7 hello", "8 news"])
    #expect(try await chat.outbox.states.value().isEmpty)
  }

  @Test func anEchoAnswersAnInsertWhoseReplyWasLost() async throws {
    let mine = try chat.add("hello")
    _ = try? await chat.outbox.send { _ in throw Offline() }
    try await chat.push(.says(7, "Hello", token: mine.token))
    #expect(try chat.lines == ["1 a", "2 a", "7 Hello"])
    #expect(try await chat.outbox.currentID(of: mine.id).value() == 7)
    #expect(try await chat.outbox.send { $0.row }.sent == 0)
  }

  @Test func anEchoLeavesALaterEditOfOurInsertPending() async throws {
    let mine = try chat.add("helo")
    _ = try? await chat.outbox.send { _ in throw Offline() }
    try chat.edit(mine.id, to: "hello")
    try await chat.push(.says(7, "helo", token: mine.token))
    #expect(try chat.lines == ["1 a", "2 a", "7 hello"])
    #expect(try await chat.outbox.states.value().mapValues(\.kind) == [7: .update])
  }

  @Test(arguments: [false, true])
  func theReplyToAnInsertYieldsToWhatFollowedItsEcho(isDeleted: Bool) async throws {
    let mine = try chat.add("b")
    try await chat.outbox.send { _ in
      try await chat.push(.says(7, "b", token: mine.token))
      try await chat.push(isDeleted ? .deletes(7) : .says(7, "c", token: mine.token))
      return Chat.message(7, "b", token: mine.token)
    }
    let expected = isDeleted ? ["1 a", "2 a"] : ["1 a", "2 a", "7 c"]
    #expect(try chat.lines == expected)
    #expect(try await chat.outbox.states.value().isEmpty)
  }
}
