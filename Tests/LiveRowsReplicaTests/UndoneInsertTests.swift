import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsSQLite
import TestSupport
import Testing

/// An undo restores what its row's record has. What only looks like that is an edit of its own.
@Suite(.timeLimit(.minutes(10))) struct UndoneInsertTests {
  static let insert: SQL = "INSERT INTO item VALUES ('i', 'm', 'again', 7, NULL, 0)"
  static let deletions: [String] = ["DELETE FROM item", "DELETE FROM list WHERE id = 'l'"]
  static let items: SQL = "SELECT id, listID, title, rank FROM item"

  @Test(arguments: deletions)
  func anotherToolsInsertIsNoPartOfTheUndoThatFindsIt(deletion: String) async throws {
    let scratch = try Scratch()
    let scene = try await Scene()
    let c = try Device(scene.backend, file: scratch.file)
    try await settle(c)
    // The record keeps this deletion's marks, so only the capture can tell the insert from an undo of it.
    try c.run(SQL(text: deletion), at: 2000)
    try await scene.onB(SQL(text: deletion), at: 2000)
    try await settle(c, scene.b)
    let history = try await scene.record(
      "UPDATE list SET name = 'N' WHERE id = 'm'", on: c, at: 3000)
    try Connection(path: scratch.path, access: .readWrite).run(Self.insert)
    try await scene.undo(history, on: c, at: 4000)
    try await settle(c)
    try await scene.check(Self.items, ["i m again 7"])
  }

  /// The user has seen the move, and deleted the row with it, so the undo hides nothing from them.
  @Test(arguments: Timing.all)
  func aRowThatCameBackAndWasDeletedAgainIsRestoredAsTheStepHadIt(timing: Timing) async throws {
    let scene = try await Scene(timing)
    let history = try await scene.record("DELETE FROM list WHERE id = 'l'", on: scene.a, at: 2000)
    try await scene.onB("UPDATE item SET listID = 'm'", at: 3000)
    try await scene.check(Self.items, ["i m first 0"])
    try await scene.onA("DELETE FROM item", at: 4000)
    try await scene.sync()
    try await scene.undo(history, on: scene.a, at: 5000)
    try await scene.check(Self.items, ["i l first 0"])
  }

  @Test(arguments: Timing.all, deletions)
  func aKeyThatIsUsedAgainKeepsItsRow_throughUndoAndRedo(timing: Timing, deletion: String)
    async throws
  {
    let scene = try await Scene(timing)
    try await scene.onB(SQL(text: deletion), at: 2000)
    try await scene.sync()
    let history = try await scene.record(Self.insert, on: scene.a, at: 3000)
    for time in [4000.0, 5000] {
      try await scene.undo(history, on: scene.a, at: time)
      try await history.redo()
    }
    try await scene.check(Self.items, ["i m again 7"])
  }

  @Test(arguments: Timing.all, deletions)
  func aKeyThatIsUsedAgainKeepsItsRow_throughAnUndoneDeletion(timing: Timing, deletion: String)
    async throws
  {
    let scene = try await Scene(timing)
    try await scene.onB(SQL(text: deletion), at: 2000)
    try await scene.sync()
    try await scene.onA(Self.insert, at: 3000)
    let history = try await scene.record("DELETE FROM item", on: scene.a, at: 4000)
    try await scene.undo(history, on: scene.a, at: 5000)
    try await scene.check(Self.items, ["i m again 7"])
  }

  @Test(arguments: Timing.all, [false, true])
  func aRedoneInsertOutlastsEveryEarlierDeletion(timing: Timing, syncsBetween: Bool) async throws {
    let scene = try await Scene(timing)
    try await scene.onA("DELETE FROM item", at: 2000)
    try await scene.onB("DELETE FROM item", at: 2000)
    try await scene.sync()
    let history = try await scene.record(Self.insert, on: scene.a, at: 3000)
    try await scene.undo(history, on: scene.a, at: 4000)
    if syncsBetween { try await scene.sync() }
    try await history.redo()
    try await scene.check(Self.items, ["i m again 7"])
  }

  @Test(arguments: Timing.all)
  func anUndoneCascadeLeavesALinkThatAnotherDeviceHasDeleted(timing: Timing) async throws {
    struct Mark: Identifiable, Equatable { let id: String }
    let marks = Table(
      "mark", Mark.init,
      Column("id", \Mark.id).primaryKey().references(Device.lists, onDelete: .cascade))
    let scene = try await Scene(
      timing, tables: [Device.lists, marks],
      rows: "INSERT INTO list VALUES ('l', 'L'); INSERT INTO mark VALUES ('l')")
    let history = try await scene.record("DELETE FROM list", on: scene.a, at: 2000)
    try await scene.onB("DELETE FROM mark", at: 2000)
    try await scene.sync()
    try await scene.undo(history, on: scene.a, at: 3000)
    try await scene.check("SELECT id, (SELECT count(*) FROM mark) FROM list", ["l 0"])
  }

  @Test func anInsertThatEndsUndoneIsNothingToOtherDevices() async throws {
    let scene = try await Scene()
    let theirs = try await scene.record("DELETE FROM item", on: scene.b, at: 2000)
    try await scene.sync()
    let history = try await scene.record(Self.insert, on: scene.a, at: 3000)
    try await history.undo()
    try await history.redo()
    try await history.undo()
    try await scene.undo(theirs, on: scene.b, at: 4000)
    try await scene.check(Self.items, ["i l first 0"])
  }

  @Test(arguments: Timing.all)
  func anInsertThatHasBeenSentIsThenRestored(timing: Timing) async throws {
    let scene = try await Scene(timing, rows: "INSERT INTO list VALUES ('m', 'M')")
    let history = try await scene.record(Self.insert, on: scene.a, at: 2000)
    try await history.undo()
    try await history.redo()
    try await scene.sync()
    try await scene.undo(history, on: scene.a, at: 3000)
    try await scene.onB("DELETE FROM item", at: 3000)
    try await scene.sync()
    try await history.redo()
    try await scene.check(Self.items, [])
  }
}
