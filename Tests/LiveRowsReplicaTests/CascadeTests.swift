import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import Testing

private struct Stop: Identifiable, Equatable {
  let id: String
  var nextID: String
  var listID: String?

  static let table: Table<Stop> = Table(
    "stop", Stop.init, Column("id", \Stop.id).primaryKey(),
    Column("nextID", \Stop.nextID).references(Stop.table, onDelete: .cascade),
    Column("listID", \Stop.listID).references(Device.lists, onDelete: .nullify))
}

/// Cascades whose cause is hard to find, and what is left of them later.
@Suite(.timeLimit(.minutes(10))) struct CascadeTests {
  /// A deleted row may lack a large value that was never sent, and may arrive before its parent's deletion.
  @Test func aRowThatDoesNotFitIsNoProblemOnceItsCascadeHasArrived() async throws {
    let scene = try await Scene()
    scene.backend.addFork(
      #"{"$deleted": "t5,ax.1,bx.1 n", "listID": "t5,ax.1,bx.1 tm", "title": "t5,ax.1,bx.1 n"}"#,
      to: "row/item/tj")
    try await scene.check("SELECT id FROM item", ["i"], problems: ["invalid item/tj"])
    try await scene.onB("DELETE FROM list WHERE id = 'm'", at: 2000)
    try await scene.check("SELECT id FROM item", ["i"])
  }

  /// Adds an item of the list m to the backend, as a cascade has seen it.
  private func addTaken(_ id: String, after other: String, in scene: Scene) {
    let members = [
      ("$deleted", "n"), ("listID", "tm"), ("title", "t"), ("rank", "i0"), ("afterID", "t\(other)"),
    ]
    let payload = members.map { #""\#($0)": "t5,ax.1,bx.1 \#($1)""# }.joined(separator: ", ")
    scene.backend.addFork("{\(payload)}", to: "row/item/t\(id)")
  }

  @Test func norIsOneThatLacksAnotherParent() async throws {
    let scene = try await Scene()
    addTaken("j", after: "absent", in: scene)
    try await scene.check("SELECT id FROM item", ["i"], problems: ["missingParent item/tj"])
    try await scene.onB("DELETE FROM list WHERE id = 'm'", at: 2000)
    try await scene.check("SELECT id FROM item", ["i"])
  }

  @Test func aCircleShowsUntilItsCascadeHasArrived() async throws {
    let scene = try await Scene()
    addTaken("j", after: "k", in: scene)
    addTaken("k", after: "j", in: scene)
    try await scene.check("SELECT id FROM item ORDER BY id", ["i", "j", "k"])
    try await scene.onB("DELETE FROM list WHERE id = 'm'", at: 2000)
    try await scene.check("SELECT id FROM item", ["i"])
  }

  @Test(arguments: Timing.all) func aCircleShowsThoughAnOptionalParentIsDeleted(timing: Timing)
    async throws
  {
    let scene = try await Scene(
      timing, tables: [Device.lists, Stop.table], rows: "INSERT INTO list VALUES ('m', 'M')")
    try await scene.onA("INSERT INTO stop VALUES ('j', 'k', 'm'), ('k', 'j', NULL)", at: 2000)
    try await scene.onB("DELETE FROM list", at: 3000)
    try await scene.check(
      "SELECT * FROM stop ORDER BY id", ["j k -", "k j -"],
      problems: ["missingParent stop/tj listID m"])
  }

  @Test(arguments: Timing.all) func aParentThatWasNeverSentTakesARowForGood(timing: Timing)
    async throws
  {
    let scene = try await Notebook.scene(timing)
    try await scene.onA(
      "INSERT INTO folder VALUES ('h', NULL); UPDATE note SET folderID = 'h' WHERE id = 'n'")
    try await scene.onA("DELETE FROM folder WHERE id = 'h'")
    try await scene.check(Notebook.ids, ["f", "g", "o", "q"])
  }

  @Test(arguments: ["('x', 'x'), ('y', 'x')", "('x', 'y'), ('y', 'x')"])
  func aCircleThatCascadesCanBeDeleted(rows: String) async throws {
    let scene = try await Notebook.scene(.plain)
    try await scene.onA(SQL(text: "INSERT INTO folder VALUES \(rows)"))
    try await scene.check("SELECT id FROM folder ORDER BY id", ["f", "g", "x", "y"])
    try await scene.onA("DELETE FROM folder WHERE id = 'x'")
    try await scene.check("SELECT id FROM folder ORDER BY id", ["f", "g"])
  }

  @Test func aSeedsClearedReferenceStaysAProblemWhenTheColumnIsEdited() async throws {
    let backend = MemoryBackend()
    let a = try Device(backend)
    try a.run("INSERT INTO list VALUES ('l', 'L')")
    for id in ["i", "j"] { try a.save(Item(id: id)) }
    try await settle(a)
    let new = try Device(backend)
    try new.run("INSERT INTO list VALUES ('l', 'L')")
    try new.save(Item(id: "i"))
    try new.save(Item(id: "k", afterID: "i"))
    try a.run("DELETE FROM item WHERE id = 'i'", at: 2000)
    try await settle(a, new)
    try expect("SELECT id, afterID FROM item ORDER BY id", ["j -", "k -"], on: a, new)
    #expect(try await a.problems.map(\.column) == ["afterID"])
    try a.run("UPDATE item SET afterID = 'j' WHERE id = 'k'", at: 3000)
    try await settle(a, new)
    try expect("SELECT id, afterID FROM item ORDER BY id", ["j -", "k j"], on: a, new)
    #expect(try await new.problems.map(\.column) == ["afterID"])
  }

  @Test func aProblemKeepsItsAncestorsFromBeingPurged() async throws {
    let scene = try await Notebook.scene(.plain)
    try await scene.onA("DELETE FROM folder WHERE id = 'f'", at: 2000)
    try await scene.onB("UPDATE note SET text = 'kept' WHERE id = 'n'", at: 3000)
    try await scene.sync()
    for device in [scene.a, scene.b] { device.clock.now += 40 * 86400 }
    try await scene.sync()
    try await scene.a.replica.take(scene.a.problem(.deleted))
    try await scene.check("SELECT folderID, text FROM note", ["f kept"])
  }

  @Test func aRowWhoseParentIsOnlyParkedCannotBeDismissed() async throws {
    let scene = try await Scene()
    try await scene.onA("INSERT INTO list VALUES ('x', 'Same')", at: 2000)
    try await scene.onB(
      "INSERT INTO list VALUES ('y', 'Same'); INSERT INTO item VALUES ('j', 'y', '', 0, NULL, 0)",
      at: 3000)
    try await scene.sync()
    try await expectError(.conflict) {
      try await scene.a.replica.dismiss(scene.a.problem(.missingParent))
    }
    try await scene.a.replica.merge(scene.a.problem(.clash))
    try await scene.check("SELECT id, listID FROM item ORDER BY id", ["i l", "j x"])
  }

  @Test func aDeepChainCanBeDeletedAndInsertedAgain() async throws {
    let scene = try await Notebook.scene(.plain)
    let chain: SQL = """
      WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
      INSERT INTO folder SELECT 'c' || i, iif(i = 1, NULL, 'c' || (i - 1)) FROM n
      """
    for sql in [chain, "DELETE FROM folder WHERE id = 'c1'", chain] {
      try await scene.onA(sql)
      try await scene.a.replica.sync()
    }
    try await scene.check("SELECT count(*) FROM folder", ["602"])
  }

  @Test func deletingARowThatWasNeverSentSparesAnotherDevicesOwn() async throws {
    let backend = MemoryBackend()
    let a = try Device(backend)
    let b = try Device(backend)
    try await settle(a)
    try a.run("INSERT INTO list VALUES ('k', 'A')")
    try b.run("INSERT INTO list VALUES ('k', 'B')")
    // This takes the row into its record, and sends nothing.
    #expect(try await !a.replica.isPaused())
    try a.run("DELETE FROM list")
    try await settle(a, b)
    try expect("SELECT name FROM list", ["B"], on: a, b)
  }
}

extension CascadeTests {
  @Test func anUndoLeavesAnotherDevicesDeletionStanding() async throws {
    let scene = try await Notebook.scene(.plain)
    let history = try await scene.record("DELETE FROM folder WHERE id = 'f'", on: scene.a, at: 3000)
    try await scene.onB("DELETE FROM folder WHERE id = 'f'", at: 2000)
    try await scene.sync()
    try await scene.undo(history, on: scene.a, at: 4000)
    try await scene.check(Notebook.ids, ["g"])
  }

  @Test(arguments: Timing.all) func aRowThatAnUndoHasRestoredCanBeDeleted(timing: Timing)
    async throws
  {
    let scene = try await Notebook.scene(timing)
    let history = try await scene.record("DELETE FROM folder WHERE id = 'f'", on: scene.a, at: 2000)
    try await history.undo()
    try await scene.onA("DELETE FROM note WHERE id = 'n'")
    try await scene.check(Notebook.ids, ["f", "g", "o", "q"])
  }
}
