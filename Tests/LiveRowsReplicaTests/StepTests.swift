import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import TestSupport
import Testing

/// Migration steps on devices that upgrade at different times.
@Suite(.timeLimit(.minutes(10))) struct StepTests {
  struct Maker: Identifiable, Equatable {
    let id: String
    var name: String
  }

  struct Car: Identifiable, Equatable {
    let id: String
    var model: String
    var mileage: Int
  }

  struct LabelledCar: Identifiable, Equatable {
    let id: String
    var model: String
    var mileage: Int
    var label: String?
  }

  struct BareCar: Identifiable, Equatable {
    let id: String
    var mileage: Int
    var label: String?
  }

  static let makers: Table<Maker> = Table(
    "maker", Maker.init, Column("id", \Maker.id).primaryKey(), Column("name", \Maker.name))
  static let cars: Table<Car> = Table(
    "car", Car.init, Column("id", \Car.id).primaryKey(), Column("model", \Car.model),
    Column("mileage", \Car.mileage))
  static let labelledCars: Table<LabelledCar> = Table(
    "car", LabelledCar.init, Column("id", \LabelledCar.id).primaryKey(),
    Column("model", \LabelledCar.model), Column("mileage", \LabelledCar.mileage),
    Column("label", \LabelledCar.label))
  static let bareCars: Table<BareCar> = Table(
    "car", BareCar.init, Column("id", \BareCar.id).primaryKey(),
    Column("mileage", \BareCar.mileage), Column("label", \BareCar.label))

  /// A version of the app.
  struct Version {
    let tables: [Declaration]
    var steps: [Migration] = []

    static let first: Version = Version(tables: [StepTests.makers, StepTests.cars])
    static let kilometres: Version = first.running(
      "UPDATE car SET mileage = CAST(round(mileage * 1.609) AS INTEGER)")
    static let labelled: Version = Version(tables: [StepTests.makers, StepTests.labelledCars])
    static let filled: Version = labelled.running("UPDATE car SET label = upper(model)")
    static let joined: Version = labelled.running(
      "UPDATE car SET label = (SELECT name FROM maker WHERE maker.id = car.model)")

    func running(_ sql: SQL) -> Version {
      let step = Migration("step \(steps.count)") { try $0.execute(sql) }
      return Version(tables: tables, steps: steps + [step])
    }
  }

  static let mileages: SQL = "SELECT mileage FROM car ORDER BY id"
  static let labels: SQL = "SELECT label FROM car ORDER BY id"

  let backend: MemoryBackend = MemoryBackend()
  let scratch: Scratch

  init() throws { scratch = try Scratch() }

  /// Opens a device's file with a version of the app, after closing the store that had it open.
  func open(_ name: String, _ version: Version, closing old: Device? = nil) throws -> Device {
    try old?.store.close()
    return try Device(
      backend, file: scratch.folder.appending(path: name), tables: version.tables,
      migrations: version.steps)
  }

  /// The devices "a" and "b" of the first version, with the car c, which has done 1000 miles.
  func start() async throws -> (Device, Device) {
    let a = try open("a", .first)
    let b = try open("b", .first)
    try await settle(a, b)
    try a.run("INSERT INTO maker VALUES ('clio', 'Renault')")
    try a.run("INSERT INTO car VALUES ('c', 'clio', 1000)")
    try await settle(a, b)
    return (a, b)
  }

  func run(_ sql: SQL, on device: Device, of version: Version, _ timing: Timing) async throws {
    try device.run(sql, at: 2000)
    await timing.interrupt(device, tables: version.tables, backend: backend)
  }

  /// Syncs, and expects the rows and no problem on both devices and on a new installation.
  func check(
    _ sql: SQL, _ rows: [String], on a: Device, _ b: Device, of version: Version, _ timing: Timing,
    sourceLocation: SourceLocation = #_sourceLocation
  ) async throws {
    try await timing.sync(a, b)
    let fresh = try open(UUID().uuidString, version)
    try await settle(fresh, a, b)
    try expect(sql, rows, on: a, b, fresh, sourceLocation: sourceLocation)
    try await expectProblems([], on: a, b, fresh, sourceLocation: sourceLocation)
  }

  // MARK: Converting

  @Test(arguments: Timing.all, [true, false])
  func aValueGoesThroughAStepOnce(timing: Timing, syncsBeforeUpgrading: Bool) async throws {
    var (a, b) = try await start()
    a = try open("a", .kilometres, closing: a)
    await timing.interrupt(a, tables: Version.kilometres.tables, backend: backend)
    if syncsBeforeUpgrading {
      try await timing.sync(a, b)
      try expect(Self.mileages, ["1609"], on: a, b)
    }
    b = try open("b", .kilometres, closing: b)
    try expect(Self.mileages, ["1609"], on: b)
    try await check(Self.mileages, ["1609"], on: a, b, of: .kilometres, timing)
  }

  @Test func aRowThatWasGoneAtTheUpgradeIsFilledWhenALateEditBringsItBack() async throws {
    let model = Column("model", \Car.model).references(Self.makers, onDelete: .cascade)
    let old = Table(
      "car", Car.init, Column("id", \Car.id).primaryKey(), model, Column("mileage", \Car.mileage))
    let new = Table(
      "car", LabelledCar.init, Column("id", \LabelledCar.id).primaryKey(),
      Column("model", \LabelledCar.model).references(Self.makers, onDelete: .cascade),
      Column("mileage", \LabelledCar.mileage), Column("label", \LabelledCar.label))
    let first = Version(tables: [Self.makers, old])
    var a = try open("a", first)
    let b = try open("b", first)
    try await settle(a, b)
    try a.run(
      "INSERT INTO maker VALUES ('clio', 'Renault'); INSERT INTO car VALUES ('c', 'clio', 1), ('d', 'clio', 1)"
    )
    try await settle(a, b)
    try b.run("UPDATE car SET mileage = 2 WHERE id = 'd'", at: 2000)
    try await settle(b)
    try b.run("UPDATE car SET mileage = 3 WHERE id = 'c'", at: 2500)
    try a.run("DELETE FROM maker", at: 3000)
    try await settle(a)
    a = try open(
      "a", Version(tables: [Self.makers, new]).running("UPDATE car SET label = upper(model)"),
      closing: a)
    try await a.replica.take(a.problem(.deleted))
    try await settle(a)
    try await settle(b, a)
    try expect("SELECT id, mileage, label FROM car ORDER BY id", ["c 3 CLIO", "d 2 CLIO"], on: a)
  }

  @Test(arguments: [true, false], [true, false])
  func aDeletedRowThatIsBroughtBackHasTheFillThatItMissed(isDeletedByStep: Bool, isEdited: Bool)
    async throws
  {
    var (a, b) = try await start()
    if isEdited { try a.run("UPDATE car SET model = 'ka'", at: 1500) }
    try b.run("UPDATE car SET mileage = 2", at: 2000)
    var version = Version.labelled
    if isDeletedByStep {
      version = version.running("DELETE FROM car WHERE mileage = 1000")
    } else {
      try a.run("DELETE FROM car", at: 3000)
    }
    a = try open("a", version.running("UPDATE car SET label = upper(model)"), closing: a)
    try await settle(a)
    try await settle(b, a)
    if !isDeletedByStep { try await a.replica.take(a.problem(.deleted)) }
    try await settle(a)
    try expect("SELECT mileage, label FROM car", [isEdited ? "2 KA" : "2 CLIO"], on: a)
  }

  @Test(arguments: [
    (Version.joined, "9000 Renault"),
    (Version.labelled.running("UPDATE car SET label = 'old' WHERE mileage > 5000"), "9000 -"),
  ])
  func aRowThatAnOldVersionHasDeletedIsNotFilledAgain(version: Version, row: String) async throws {
    var (a, b) = try await start()
    a = try open("a", version, closing: a)
    try await settle(a)
    try a.run("UPDATE car SET mileage = 9000", at: 2000)
    try b.run("DELETE FROM car", at: 3000)
    try await settle(b, a)
    try await a.replica.take(a.problem(.deleted))
    try await settle(a)
    try expect("SELECT mileage, ifnull(label, '-') FROM car", [row], on: a)
    try await expectProblems([], on: a)
  }

  @Test func aRowThatAnOldVersionHasEditedIsNotFilledAgain() async throws {
    var (a, b) = try await start()
    a = try open(
      "a", .labelled.running("UPDATE car SET label = 'old' WHERE mileage > 5000"), closing: a)
    try await settle(a)
    try a.run("UPDATE car SET mileage = 9000", at: 2000)
    try await settle(a)
    try a.run("DELETE FROM car", at: 2500)
    try b.run("UPDATE car SET model = 'ka'", at: 3000)
    try await settle(a, b)
    try await a.replica.take(a.problem(.deleted))
    try expect("SELECT model, mileage FROM car WHERE label IS NULL", ["ka 9000"], on: a)
  }

  @Test(arguments: [(false, "3218"), (true, "2000")])
  func anUnsentEditOfADeletedRowGoesThroughTheStepsThatItMissed(
    upgradesFirst: Bool, mileage: String
  ) async throws {
    var (a, b) = try await start()
    if upgradesFirst { a = try open("a", .kilometres, closing: a) }
    try a.run("UPDATE car SET mileage = 2000", at: 2000)
    try a.run("DELETE FROM car", at: 2500)
    a = try open("a", .kilometres, closing: a)
    a = try open("a", .kilometres.running("UPDATE car SET mileage = mileage + 1"), closing: a)
    try b.run("UPDATE car SET model = 'ka'", at: 3000)
    try await settle(a, b)
    try await a.replica.take(a.problem(.deleted))
    try expect("SELECT mileage - 1 FROM car", [mileage], on: a)
  }

  @Test func aMergeStoresADeletedRowAsItsClosureSawIt() async throws {
    var (a, b) = try await start()
    try b.run("UPDATE car SET mileage = 2", at: 2000)
    try a.run("DELETE FROM car", at: 3000)
    try await settle(a, b)
    let version = Version.labelled.running(
      "UPDATE car SET mileage = mileage * 2; UPDATE car SET label = 'km ' || mileage")
    a = try open("a", version, closing: a)
    try await settle(a)
    try await a.replica.merge(a.problem(.deleted), as: LabelledCar.self) {
      $0.mileage = $1.mileage + 1
    }
    try await settle(a)
    try expect("SELECT mileage, label FROM car", ["5 km 4"], on: a)
    try await expectProblems([], on: a)
  }

  @Test func aValueThatASecondConversionWouldSpoilDoesNotStopTheUpgrade() async throws {
    struct Group: Identifiable, Equatable {
      let id: String
      var names: [String]
    }
    let groups = Table(
      "maker", Group.init, Column("id", \Group.id).primaryKey(),
      Column("name", \Group.names, as: .json))
    let version = Version(tables: [groups, Self.cars]).running(
      #"UPDATE maker SET name = '["' || name || '"]'"#)
    var (a, b) = try await start()
    a = try open("a", version, closing: a)
    try await settle(a, b)
    b = try open("b", version, closing: b)
    try await check("SELECT name FROM maker", [#"["Renault"]"#], on: a, b, of: version, .plain)
  }

  @Test(arguments: Timing.all)
  func aStepOnARowThatAnUndoHasJustRestoredIsNoEdit(timing: Timing) async throws {
    var (a, b) = try await start()
    let version = Version.filled.running("UPDATE car SET mileage = 2 * mileage")
    try a.run("UPDATE car SET model = 'uno', mileage = 1500", at: 2000)
    let history = UndoHistory(of: b.store)
    try await history.record("Delete") { [b] in
      try await b.store.write { try $0.execute("DELETE FROM car") }
    }
    try await b.replica.sync()
    try await history.undo()
    a = try open("a", version, closing: a)
    b = try open("b", version, closing: b)
    try await check("SELECT mileage, label FROM car", ["3000 UNO"], on: a, b, of: version, timing)
  }

  @Test(arguments: Timing.all)
  func aFillOfARowThatAnUndoHasJustRestoredYieldsToANewerVersionsEdit(timing: Timing) async throws {
    var (a, b) = try await start()
    a = try open("a", .filled, closing: a)
    try await run("UPDATE car SET label = 'mine'", on: a, of: .filled, timing)
    try await timing.sync(a, b)
    let history = UndoHistory(of: b.store)
    try await history.record("Delete") { [b] in
      try await b.store.write { try $0.execute("DELETE FROM car") }
    }
    try await timing.sync(a, b)
    try await history.undo()
    b = try open("b", .filled, closing: b)
    try await check(Self.labels, ["mine"], on: a, b, of: .filled, timing)
  }

  @Test(arguments: Timing.all)
  func aRedoneInsertReplacesTheConvertedValuesOfADeletedRow(timing: Timing) async throws {
    var (a, b) = try await start()
    a = try open("a", .kilometres, closing: a)
    b = try open("b", .kilometres, closing: b)
    try await run("DELETE FROM car", on: a, of: .kilometres, timing)
    try await timing.sync(a, b)
    let history = UndoHistory(of: a.store)
    try await history.record("Add") { [a] in
      try await a.store.write { try $0.execute("INSERT INTO car VALUES ('c', 'clio', 5)") }
    }
    try await history.undo()
    try await history.redo()
    try await check(Self.mileages, ["5"], on: a, b, of: .kilometres, timing)
  }

  @Test(arguments: Timing.all, [true, false])
  func whatAnOldDeviceWritesMeanwhileStays_andIsConverted(
    timing: Timing, syncsBeforeUpgrading: Bool
  ) async throws {
    var (a, b) = try await start()
    try await run("UPDATE car SET mileage = 2000", on: b, of: .first, timing)
    try await run("INSERT INTO car VALUES ('d', 'golf', 3000)", on: b, of: .first, timing)
    a = try open("a", .kilometres, closing: a)
    a.clock.now += 5000
    if syncsBeforeUpgrading {
      try await timing.sync(a, b)
      try expect(Self.mileages, ["3218", "4827"], on: a, b)
    }
    b = try open("b", .kilometres, closing: b)
    try await check(Self.mileages, ["3218", "4827"], on: a, b, of: .kilometres, timing)
  }

  @Test(arguments: Timing.all, [true, false])
  func anEditAfterAStepIsNeitherConvertedNorOverwritten(timing: Timing, syncsBeforeUpgrading: Bool)
    async throws
  {
    var (a, b) = try await start()
    a = try open("a", .kilometres, closing: a)
    try await run("UPDATE car SET mileage = 5000", on: a, of: .kilometres, timing)
    if syncsBeforeUpgrading { try await timing.sync(a, b) }
    b = try open("b", .kilometres, closing: b)
    b.clock.now += 5000
    try await check(Self.mileages, ["5000"], on: a, b, of: .kilometres, timing)
  }

  @Test(arguments: Timing.all)
  func anEditHasTheLevelOfTheVersionThatMakesIt(timing: Timing) async throws {
    var (a, b) = try await start()
    a = try open("a", .kilometres, closing: a)
    try await settle(a, b)
    try await run("UPDATE car SET mileage = 2000", on: b, of: .first, timing)
    b = try open("b", .kilometres, closing: b)
    try await check(Self.mileages, ["3218"], on: a, b, of: .kilometres, timing)
  }

  @Test(arguments: Timing.all)
  func aValueGetsOnlyTheStepsThatItLacks(timing: Timing) async throws {
    var (a, b) = try await start()
    let third = Version.kilometres.running("UPDATE car SET mileage = mileage + 1")
    b = try open("b", .kilometres, closing: b)
    try await run("INSERT INTO car VALUES ('d', 'golf', 3000)", on: b, of: .kilometres, timing)
    a = try open("a", third, closing: a)
    try await check(Self.mileages, ["1610", "3001"], on: a, b, of: third, timing)
  }

  @Test func aValueThatHasLostIsConvertedToo() async throws {
    var (a, b) = try await start()
    try a.run("UPDATE car SET mileage = 2000", at: 2000)
    try b.run("UPDATE car SET mileage = 3000", at: 3000)
    try await settle(a, b)
    a = try open("a", .kilometres, closing: a)
    b = try open("b", .kilometres, closing: b)
    try await settle(a, b)
    try expect(Self.mileages, ["4827"], on: a, b)
    try await expectProblems(["conflict car/tc mileage 3218"], on: a, b)
    try await a.replica.take(a.problem(.conflict))
    try await check(Self.mileages, ["3218"], on: a, b, of: .kilometres, .plain)
  }

  // MARK: Filling and dropping columns

  @Test func aNewInstallationPutsOldRecordsThroughTheSteps() async throws {
    var (a, _) = try await start()
    let version = Version.filled.running("UPDATE car SET mileage = mileage * 2")
    let fresh = try open("fresh", version)
    try await settle(fresh)
    try expect("SELECT label, mileage FROM car", ["CLIO 2000"], on: fresh)
    try await settle(a)
    a = try open("a", version, closing: a)
    try await check(
      "SELECT label, mileage FROM car", ["CLIO 2000"], on: a, fresh, of: version, .plain)
  }

  @Test(arguments: Timing.all)
  func aStepsValueForANewColumnYieldsToAnEdit(timing: Timing) async throws {
    var (a, b) = try await start()
    a = try open("a", .filled, closing: a)
    try await run("UPDATE car SET label = 'Mine'", on: a, of: .filled, timing)
    try await run("INSERT INTO car VALUES ('d', 'golf', 0)", on: b, of: .first, timing)
    b = try open("b", .filled, closing: b)
    b.clock.now += 5000
    try await check(Self.labels, ["Mine", "GOLF"], on: a, b, of: .filled, timing)
  }

  @Test(arguments: Timing.all)
  func aStepMayMoveAColumnIntoAnother_andDropIt(timing: Timing) async throws {
    var (a, b) = try await start()
    let step = Migration("labels for models") { db in
      try db.rebuild(Self.bareCars, setting: ["label": "upper(model)"], dropping: ["model"])
    }
    let version = Version(tables: [Self.makers, Self.bareCars], steps: [step])
    a = try open("a", version, closing: a)
    try await run("UPDATE car SET mileage = 7", on: b, of: .first, timing)
    try await run("INSERT INTO car VALUES ('d', 'golf', 8)", on: b, of: .first, timing)
    try await timing.sync(a, b)
    try expect("SELECT model FROM car ORDER BY id", ["clio", "golf"], on: b)
    try expect("SELECT label, mileage FROM car ORDER BY id", ["CLIO 7", "GOLF 8"], on: a)
    b = try open("b", version, closing: b)
    try await check(
      "SELECT label, mileage FROM car ORDER BY id", ["CLIO 7", "GOLF 8"], on: a, b, of: version,
      timing)
  }

  // MARK: Deleting rows

  @Test(arguments: Timing.all)
  func aStepsDeletionLosesToAnEdit(timing: Timing) async throws {
    var (a, b) = try await start()
    try a.run("INSERT INTO car VALUES ('d', 'golf', 0), ('e', 'polo', 0)")
    try await settle(a, b)
    let version = Version.first.running("DELETE FROM car WHERE mileage = 0")
    try await run("UPDATE car SET mileage = 5 WHERE id = 'd'", on: b, of: .first, timing)
    a = try open("a", version, closing: a)
    a.clock.now += 5000
    try expect(Self.mileages, ["1000"], on: a)
    try await check(Self.mileages, ["1000", "5"], on: a, b, of: version, timing)
    b = try open("b", version, closing: b)
    try await check(Self.mileages, ["1000", "5"], on: a, b, of: version, timing)
  }

  // MARK: Reading other tables

  @Test(arguments: Timing.all)
  func aRowFromBeforeAStepThatReadsAnotherTableIsOutdated_untilItsDeviceUpgrades(timing: Timing)
    async throws
  {
    var (a, b) = try await start()
    a = try open("a", .joined, closing: a)
    try await run("INSERT INTO car VALUES ('d', 'clio', 0)", on: b, of: .first, timing)
    try await timing.sync(a, b)
    try expect(Self.labels, ["Renault", "-"], on: a)
    try await expectProblems(["outdated car/td"], on: a)
    b = try open("b", .joined, closing: b)
    try await check(Self.labels, ["Renault", "Renault"], on: a, b, of: .joined, timing)
  }

  @Test func anOutdatedRowCanBeDismissed() async throws {
    _ = try await start()
    let one = try open("one", .joined)
    let two = try open("two", .joined)
    try await settle(one, two)
    try await expectProblems(["outdated car/tc"], on: one, two)
    try await one.replica.dismiss(one.problem(.outdated))
    try await check(
      "SELECT model, mileage, label FROM car", ["clio 1000 -"], on: one, two, of: .joined, .plain)
  }
}
