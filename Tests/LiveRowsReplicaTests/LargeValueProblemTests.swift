import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import Testing

/// Large values that lose, are parked or are undone. Their bytes must be there for as long as they can come back.
@Suite(.timeLimit(.minutes(10))) struct LargeValueProblemTests {
  static let red: Shot = Shot(id: "p", photo: Album.red)
  static let green: Shot = Shot(id: "p", photo: Album.green)
  static let blue: Shot = Shot(id: "p", photo: Album.blue)

  /// Both devices have the row p, with the red photo.
  let album: Album
  var a: Device { album.a }
  var b: Device { album.b }

  init() async throws { album = try await Album([Self.red]) }

  /// B's blue photo shows, and A's earlier green one is a problem.
  func makeConflict(isBFirst: Bool = false) async throws {
    try a.run("UPDATE shot SET photo = \(Album.green)", at: 2000)
    try b.run("UPDATE shot SET photo = \(Album.blue)", at: 3000)
    if isBFirst { try await b.replica.sync() }
    try await album.check([Self.blue], problems: ["conflict shot/tp photo"])
  }

  /// B's row q, which has the green photo and a blue cache, is parked because p has had its name first.
  func makeClash() async throws {
    try a.run("UPDATE shot SET name = 'same'", at: 2000)
    try b.run(
      "INSERT INTO shot VALUES ('q', 'same', '', \(Album.green), '', \(Album.blue))", at: 3000)
    try await album.check(
      [Shot(id: "p", name: "same", photo: Album.red)], problems: ["clash shot/tq"])
  }

  func expectBlueCacheOnB(sourceLocation: SourceLocation = #_sourceLocation) throws {
    let query: SQL = "SELECT id FROM shot WHERE cache = \(Album.blue)"
    try expect(query, ["q"], on: b, sourceLocation: sourceLocation)
    try expect(query, [], on: a, sourceLocation: sourceLocation)
  }

  /// Runs SQL on A, as the one step of a new undo history.
  func record(_ sql: SQL) async throws -> UndoHistory {
    let store = a.store
    let history = UndoHistory(of: store)
    try await history.record("Step") { try await store.write { _ = try $0.execute(sql) } }
    return history
  }

  /// Lets A purge the rows that it has deleted, and remove the pieces that no record names then.
  func letAPurge() async throws {
    for days in [0.0, 31, 2] {
      album.pass(hours: 24 * days)
      try await a.replica.sync()
    }
  }

  // MARK: Conflicts

  @Test(arguments: [false, true])
  func aPhotoThatHasLostIsInItsRow_andTakingItMovesNoPiece(isBFirst: Bool) async throws {
    try await makeConflict(isBFirst: isBFirst)
    #expect(try await a.problem(.conflict).value == nil)
    for device in [a, b] { try await device.expectRow(of: .conflict, Self.green) }
    album.traffic.withLock { $0.allowance = 0 }
    try await b.replica.take(b.problem(.conflict))
    try b.expectShots([Self.green])
    try await album.check([Self.green])
  }

  @Test func dismissingAPhotoDropsItsBytes() async throws {
    try await makeConflict()
    try await a.replica.dismiss(a.problem(.conflict))
    try await album.check([Self.blue])
  }

  @Test func aMergeIsGivenBothPhotos_andMayMakeAThird() async throws {
    try await makeConflict()
    try await a.replica.merge(a.problem(.conflict), as: Shot.self) {
      (row: inout Shot, other: Shot) in
      row.photo?.append(other.photo ?? Data())
    }
    try await album.check([Shot(id: "p", photo: Album.blue + Album.green)])
  }

  // MARK: Deletions

  @Test(arguments: [false, true])
  func aPhotoThatADeleteBeatCanBeTaken_alsoAfterAPurge(purges: Bool) async throws {
    try b.run("UPDATE shot SET photo = \(Album.green)", at: 3000)
    try a.run("DELETE FROM shot", at: 2000)
    if purges {
      try await letAPurge()
      #expect(album.pieces.count == 0)
    }
    try await album.check([], problems: ["deleted shot/tp photo"])
    for device in [a, b] { try await device.expectRow(of: .deleted, Self.green) }
    try await a.replica.take(a.problem(.deleted))
    try await album.check([Self.green])
  }

  @Test func aCaptionThatADeleteBeatBringsItsPhotoBack() async throws {
    try a.run("DELETE FROM shot", at: 2000)
    try b.run("UPDATE shot SET caption = 'late'", at: 3000)
    try await album.check([], problems: ["deleted shot/tp caption late"])
    try await a.replica.take(a.problem(.deleted))
    try await album.check([Shot(id: "p", caption: "late", photo: Album.red)])
  }

  @Test(arguments: [false, true])
  func aRowComesBack_thoughItWasDeletedWithAPhotoThatWasNeverSent(failsBetween: Bool) async throws {
    try a.run("UPDATE shot SET photo = \(Album.green)", at: 2000)
    if failsBetween { await album.sync(a, cutAfter: 0) }
    try a.run("DELETE FROM shot", at: 2500)
    try b.run("UPDATE shot SET caption = 'late'", at: 3000)
    try await album.check([], problems: ["deleted shot/tp caption late"])
    try await b.replica.take(b.problem(.deleted))
    try await album.sync()
    try expect("SELECT caption FROM shot", ["late"], on: a, b)
    try await album.check(b.all(Shot.self))
  }

  @Test func aReplacedPhotoOfADeletedRowIsNoProblem_thoughAnOlderOneComesFirst() async throws {
    let c = try Device(album.backend, tables: Album.tables)
    try a.run("UPDATE shot SET photo = \(Album.green)", at: 2000)
    try await settle(a, c)
    try a.run("UPDATE shot SET photo = \(Album.blue)", at: 2500)
    try a.run("DELETE FROM shot", at: 3000)
    for device in [a, b, c] { try await device.replica.sync() }
    try await album.check([])
    try await expectProblems([], on: c)
  }

  // MARK: Undo

  @Test(arguments: [false, true], [false, true])
  func anUndoBringsAPhotoBack_andSendsItOnlyIfItsPiecesAreGone(deletes: Bool, isLate: Bool)
    async throws
  {
    let deletion: SQL = "DELETE FROM shot"
    let replacement: SQL = "UPDATE shot SET photo = \(Album.green)"
    let history = try await record(deletes ? deletion : replacement)
    try await album.check(deletes ? [] : [Self.green])
    if isLate { try await letAPurge() }
    album.traffic.withLock { $0.sent = [] }
    try await history.undo()
    try await album.check([Self.red])
    #expect(album.traffic.value.sent.count == (isLate ? 2 : 0))
  }

  @Test func anUndoOnADeviceThatHasMissedTheRemovalOfThePiecesSendsThemAgain() async throws {
    let history = try await record("UPDATE shot SET photo = \(Album.green)")
    try await album.sync()
    try await history.undo()
    album.pass(hours: 25)
    try await b.replica.sync()
    #expect(album.pieces.count == 2)
    try await album.check([Self.red])
  }

  // MARK: Parking

  @Test func aParkedRowKeepsItsPhoto_andMergingItMakesThatAConflict() async throws {
    try await makeClash()
    for device in [a, b] {
      try await device.expectRow(of: .clash, Shot(id: "q", name: "same", photo: Album.green))
    }
    try await a.replica.merge(a.problem(.clash))
    try await album.check(
      [Shot(id: "p", name: "same", photo: Album.red)], problems: ["conflict shot/tp photo"])
    try await b.replica.take(b.problem(.conflict))
    try await album.check([Shot(id: "p", name: "same", photo: Album.green)])
  }

  @Test func aLocalBlobComesBackWithItsParkedRow() async throws {
    try await makeClash()
    try a.run("UPDATE shot SET name = NULL")
    try await album.check([Self.red, Shot(id: "q", name: "same", photo: Album.green)])
    try expectBlueCacheOnB()
  }

  @Test func aLocalBlobOutlastsTheWaitForItsParkedRowsNewPhoto() async throws {
    try await makeClash()
    let renamed = Shot(id: "q", name: "other", photo: Album.photo(4, size: 40_000))
    a.clock.now = Date(timeIntervalSince1970: 4000)
    try a.save(renamed)
    try await album.check([Shot(id: "p", name: "same", photo: Album.red), renamed])
    try expectBlueCacheOnB()
  }
}
