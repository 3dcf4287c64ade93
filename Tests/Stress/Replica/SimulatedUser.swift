import LiveRows
import LiveRowsSQLite
import TestSupport

/// Makes one random edit of what a device shows. It writes no value to a cell twice, and makes no circle.
struct SimulatedUser {
  private typealias Row = TableContents.Row

  enum Intent: Equatable, Sendable {
    case anyEdit
    case retitling
    /// Inserts the setting that the app comes with.
    case addingDefault
    /// Moves a folder to the root, if the device shows a circle.
    case breakingCircle
    case addingHugePhoto
    case inserting(TableContents.Row, parent: String?, folder: String? = nil)
    case pointing(TableContents.Row, String, at: String)
    case deleting(TableContents.Row)
  }

  let connection: Connection
  /// Nil if the edit is another tool's.
  let db: StoreWriteTransaction?
  let shown: TableContents
  let history: EditHistory
  let isOld: Bool
  let hasLargeValues: Bool
  /// Whether the first download has ended, so that a setting which is inserted now is the user's.
  let hasDownloaded: Bool
  /// Text that nobody has written yet.
  let fresh: String
  var random: SeededGenerator

  /// - Returns: The row that was dragged, if the edit was a drag.
  mutating func perform(_ intent: Intent) throws -> TableContents.Row? {
    if intent == .addingDefault {
      try insert(TableContents.setting, ["title": .text(fresh)])
      return nil
    }
    if intent == .breakingCircle {
      guard let folder = shown.cutOffFolder, let last = shown.ancestry(of: folder).last else {
        return nil
      }
      try connection.run("UPDATE folder SET parent = NULL WHERE id = \(last.id)")
      return nil
    }
    if case .pointing(let row, let column, let target) = intent {
      try connection.run(
        "UPDATE \(name: row.table) SET \(name: column) = \(target) WHERE id = \(row.id)")
      return nil
    }
    if case .inserting(let row, let parent, let folder) = intent {
      var values: [String: SQLValue] = [row.table == "list" ? "name" : "title": .text(fresh)]
      values["parent"] = parent.map { .text($0) }
      if let folder {
        values["folder"] = .text(folder)
        values["position"] = .real(300.25)
        values[SimulatedPhoto.column] = .blob(SimulatedPhoto.bytes(of: pickPhoto()))
        if !isOld { values["label"] = .text(fresh) }
      }
      try insert(row, values)
      return nil
    }
    if case .deleting(let row) = intent {
      try connection.run("DELETE FROM \(name: row.table) WHERE id = \(row.id)")
      return nil
    }
    if intent == .addingHugePhoto {
      guard let id = pickID(in: "item") else { return nil }
      try set(
        SimulatedPhoto.column, to: "\(fresh)x\(SimulatedPhoto.hugeSize)",
        in: Row(table: "item", id: id))
      return nil
    }
    var tables: [String] = ["list", "list", "setting", "folder", "folder", "item", "item", "item"]
    if !isOld { tables.append("note") }
    let table = random.pick(tables)
    let id = pickID(in: table)
    if intent == .retitling {
      if let id, table != "list" { try set("title", to: fresh, in: Row(table: table, id: id)) }
      return nil
    }
    let isSparse = table != "setting" && shown.ids(in: table).count < 3
    guard let id, !random.chance(oneIn: isSparse ? 2 : 6) else {
      try insertRow(in: table)
      return nil
    }
    let row = Row(table: table, id: id)
    switch (table, random.pick(0..<12)) {
    case (_, 0), ("list", 1..<3), ("folder", 1):
      try connection.run("DELETE FROM \(name: table) WHERE id = \(id)")
    case ("list", _):
      if let name = pickFreeName() { try set("name", to: name, in: row) }
    case ("item", 1..<3), ("note", 1..<4), ("folder", 2..<9): try point("parent", of: row)
    case ("item", 3..<5): try point("folder", of: row)
    case ("item", 5..<8): return try drag(row)
    case ("item", 8) where !isOld: try set("label", to: fresh, in: row)
    case ("item", 9..<11) where hasLargeValues:
      let photo = pickPhoto()
      try set(SimulatedPhoto.column, to: photo, in: row)
    default: try set("title", to: fresh, in: row)
    }
    return nil
  }

  /// Picks among few of the rows, so that devices meet.
  private mutating func pickID(in table: String) -> String? {
    let ids = Array(shown.ids(in: table).prefix(4))
    return ids.isEmpty ? nil : random.pick(ids)
  }

  private mutating func pickFreeName() -> String? {
    let name: String = random.chance(oneIn: 2) ? random.pick(["A", "B", "C"]) : fresh
    return shown.rows.values.contains { $0["name"] == name } ? nil : name
  }

  private mutating func pickPhoto() -> String {
    guard hasLargeValues else { return fresh }
    let size = SimulatedPhoto.pickSize(using: &random)
    return "\(fresh)x\(size)"
  }

  private mutating func pickOptionalFolder() -> SQLValue {
    guard !random.chance(oneIn: 3), let id = pickID(in: "folder") else { return .null }
    return .text(id)
  }

  private mutating func insertRow(in table: String) throws {
    let row = Row(table: table, id: "r" + String(fresh.dropFirst()))
    var values: [String: SQLValue] = ["title": .text(fresh)]
    switch table {
    case "setting":
      guard hasDownloaded, shown.rows[TableContents.setting] == nil else { return }
      return try insert(TableContents.setting, values)
    case "list":
      guard let name = pickFreeName() else { return }
      values = ["name": .text(name)]
    case "folder": values["parent"] = pickOptionalFolder()
    case "note":
      guard let item = pickID(in: "item") else { return }
      values["parent"] = .text(item)
    default:
      guard let list = pickID(in: "list") else { return try insertRow(in: "list") }
      values["parent"] = .text(list)
      values["folder"] = pickOptionalFolder()
      // Most items tie, so that a drag between two of them must renumber.
      values["position"] = .real(random.chance(oneIn: 4) ? 200.25 : 100.25)
      values[SimulatedPhoto.column] = .blob(SimulatedPhoto.bytes(of: pickPhoto()))
      if !isOld { values["label"] = .text(fresh) }
    }
    try insert(row, values)
  }

  private mutating func point(_ column: String, of row: Row) throws {
    guard let table = SimulatedApp.target(of: column, in: row.table) else { return }
    if table == "folder", random.chance(oneIn: 5) {
      return try set(column, to: TableContents.null, in: row)
    }
    guard let id = pickID(in: table), !shown.ancestry(of: Row(table: table, id: id)).contains(row)
    else { return }
    try set(column, to: id, in: row)
  }

  private mutating func drag(_ row: Row) throws -> Row? {
    let found = try connection.rows(
      "SELECT id FROM item WHERE id != \(row.id) ORDER BY position, id")
    let others: [String] = found.compactMap { $0[0].text }
    guard let db, !others.isEmpty else { return nil }
    let gap = random.pick(0..<others.count + 1)
    let drop = Drop<Int, String>(
      id: row.id, section: 0, above: gap > 0 ? others[gap - 1] : nil,
      below: gap < others.count ? others[gap] : nil)
    if isOld {
      try db.move(drop, by: \SimulatedApp.OldItem.position)
    } else {
      try db.move(drop, by: \SimulatedApp.Item.position)
    }
    return row
  }

  private func insert(_ row: Row, _ values: [String: SQLValue]) throws {
    let pairs = values.sorted { $0.key < $1.key }
    let names: [SQL] = pairs.map { "\(name: $0.key)" as SQL }
    let arguments: [SQL] = pairs.map { "\($0.value)" as SQL }
    try connection.run(
      "INSERT INTO \(name: row.table) (id, \(names.joined(by: ", "))) VALUES (\(row.id), \(arguments.joined(by: ", ")))"
    )
  }

  private func set(_ column: String, to text: String, in row: Row) throws {
    guard history.places[EditHistory.Value(row, column, text)] == nil else { return }
    var value: SQLValue = text == TableContents.null ? .null : .text(text)
    if column == SimulatedPhoto.column { value = .blob(SimulatedPhoto.bytes(of: text)) }
    try connection.run(
      "UPDATE \(name: row.table) SET \(name: column) = \(value) WHERE id = \(row.id)")
  }
}
