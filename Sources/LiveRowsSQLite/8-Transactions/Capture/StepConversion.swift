import LiveRows

/// Puts what capture has kept of rows through a migration, so that a step changes a row's base as it changes the row.
///
/// A step is any SQL, and works only on the app's tables. So each version of a row that is kept outside them is
/// put in the row's place, the migration is run and its result read, and all of that is rolled back.
final class StepConversion {
  private struct Name: Hashable {
    let capture: Int64
    let key: SQLValue
  }

  private let connection: Connection
  private let makeCapture: () throws -> Capture
  /// The capture from before the migration.
  private let capture: Capture
  private let tables: [CapturedTable]
  private let holders: [RowHolder]
  /// How many steps the file had been through before the migration.
  private let level: Int
  /// Each such row as the migration has found it, and the other versions that are kept of it.
  private var rows: [Name: (stored: [SQLValue]?, versions: [SQLValue])] = [:]
  private var images: [Name: [RowHolder: SQLValue]] = [:]
  /// What the migration makes of those versions, and under NULL of the row itself, by the names of the columns.
  private var converted: [Name: [SQLValue: [String: SQLValue]]] = [:]
  /// The large values that the migration makes of those versions, which its rollback would lose.
  private var made: [(capture: Int64, value: SQLValue)] = []

  /// Captures what is still to be captured. Nil if no table is captured.
  init?(on connection: Connection, makeCapture: @escaping () throws -> Capture) throws {
    let capture = try makeCapture()
    try capture.catchUp()
    tables = capture.state.tables.filter { !$0.kind.isTimed }
    guard !capture.state.tables.isEmpty else { return nil }
    try capture.keepNeededValues()
    self.capture = capture
    self.connection = connection
    self.makeCapture = makeCapture
    holders = try RowHolder.all(on: connection)
    level = try FileHistory(reading: connection).steps.count
    for table in tables {
      for holder in holders where holder.table != "liverows_shadow" {
        for key in try holder.keys(of: table, on: connection)
        where rows[Name(capture: table.id, key: key)] == nil {
          let name = Name(capture: table.id, key: key)
          let stored = try table.stored(at: key, on: connection)
          var seen = Set<SQLValue>()
          let kept = try holders.map { try capture.image(in: $0, at: key, of: table) }
          images[name] = Dictionary(uniqueKeysWithValues: zip(holders, kept))
          let versions = kept.filter {
            $0 != .null && !table.agree(table.row(of: $0), stored) && seen.insert($0).inserted
          }
          rows[name] = (stored, versions)
          // A version may share a large value with the row, which a step or another version will overwrite.
          for column in table.largeColumns(of: stored) where !versions.isEmpty {
            try capture.setAside(table.value(column, at: key, on: connection), of: table)
          }
        }
      }
    }
  }

  /// Runs `migrate` once for each kept version of a row, and undoes it each time.
  func rehearse(_ migrate: () throws -> Void) throws {
    struct Rehearsed: Error {}
    var due = rows.flatMap { name, row in row.versions.map { (name, $0) } }
    // A last round puts nothing in place, to show what differs from one run to the next, as a random value does.
    var hasEnded = due.isEmpty
    while !hasEnded {
      hasEnded = due.isEmpty
      do {
        try connection.withSavepoint {
          let placed = try place(&due)
          // The end of a migration checks references, which these versions need not satisfy.
          do { try migrate() } catch let error as LiveRowsError
            where error.breach?.rule == .reference
          {}
          try read(hasEnded ? rows.keys.map { ($0, .null) } : placed)
          throw Rehearsed()
        }
      } catch is Rehearsed {
      } catch let error as LiveRowsError where !error.isWorthRetrying && connection.isInTransaction
      {
        // A step that fails on a kept version leaves it to be converted column by column.
      }
    }
  }

  /// Brings bases and kept versions into step with the migrated tables.
  func finish() throws {
    let capture = try makeCapture()
    try capture.compareAllAfterSchemaChange(isAfterSteps: true)
    // A timed capture's deleted rows are not converted here. Its owner replays the steps on one that comes back.
    for table in capture.state.tables where table.kind.isTimed {
      try connection.run(
        "UPDATE liverows_pending SET effects = \(level) WHERE capture = \(table.id) AND NOT is_there AND effects IS NULL"
      )
    }
    for table in capture.state.tables {
      guard let former = tables.first(where: { $0.id == table.id }) else { continue }
      var hasLostInsert = false
      for entry in made where entry.capture == table.id {
        try capture.setAside(entry.value, of: table)
      }
      for (name, row) in rows where name.capture == table.id {
        try capture.reviewLargeValues(at: name.key, of: table)
        let current = try table.stored(at: name.key, on: connection)
        let before = table.row(of: former.image(of: row.stored))
        if before != nil, current == nil {
          // What a step deletes is no deletion of the user's.
          hasLostInsert = try hasLostInsert || table.row(at: name.key, on: connection).isNew
          try capture.dropChange(at: name.key, of: table)
          try table.setBase(nil, at: name.key, on: connection)
          continue
        }
        for holder in holders {
          try convert(name, in: holder, of: table, from: before, to: current)
        }
        if try table.row(at: name.key, on: connection).change != nil {
          try capture.refresh(name.key, of: table)
        }
      }
      guard table.owner != nil else { continue }
      try capture.forEachRow(of: table) { key, current in
        let row = try table.row(at: key, on: connection)
        try capture.noteLargeValues(in: current, over: row, of: table)
        guard row.change == nil, !table.agree(row.base, current) else { return }
        // A row under a new key may be the unsent one that is missing.
        guard row.base != nil || !hasLostInsert else { return try capture.refresh(key, of: table) }
        try table.setBase(current, at: key, on: connection)
      }
    }
    try capture.finish()
  }

  /// Puts in place as many versions as fit together, and leaves the others in `due`.
  private func place(_ due: inout [(Name, SQLValue)]) throws -> [(Name, SQLValue)] {
    var placed: [Name: SQLValue] = [:]
    let uniqueKeys = Dictionary(uniqueKeysWithValues: tables.map { ($0.id, $0.schema.uniqueKeys) })
    for (name, image) in exchange(&due, with: []) {
      guard let table = tables.first(where: { $0.id == name.capture }),
        var version = table.row(of: image)
      else { continue }
      let rowKey = table.schema.rowKey
      for (column, part) in zip(table.statements.keyIndices, rowKey.parts(of: name.key)) {
        version[column] = part
      }
      let rivals = try uniqueKeys[table.id, default: []].compactMap {
        try $0.holder(of: version, on: connection).map(rowKey.value)
      }.filter { $0 != name.key }
      guard (rivals + [name.key]).allSatisfy({ placed[Name(capture: table.id, key: $0)] == nil })
      else {
        due.append((name, image))
        continue
      }
      do {
        for key in rivals {
          try table.write(nil, over: table.stored(at: key, on: connection), on: connection)
        }
        try capture.write(
          version, over: table.stored(at: name.key, on: connection), at: name.key, of: table)
        placed[name] = image
      } catch let error as LiveRowsError
        where error.code == .constraint || error.code == .invalidValue
      {
        // It is converted column by column.
      }
    }
    return placed.map { ($0, $1) }
  }

  private func read(_ placed: [(Name, SQLValue)]) throws {
    let registry = try CaptureRegistry(on: connection)
    try registry.fitColumns(declared: [])
    let migrated = try registry.tables()
    for (name, image) in placed {
      guard let table = migrated.first(where: { $0.id == name.capture }),
        let row = try table.stored(at: name.key, on: connection)
      else { continue }
      let given = image.blob.map(RowImage.decode) ?? row
      for column in table.largeColumns(of: row) where !given.contains(row[column]) {
        made.append((table.id, try table.value(column, at: name.key, on: connection)))
      }
      converted[name, default: [:]][image] = Dictionary(
        uniqueKeysWithValues: zip(table.schema.columns.map(\.name), row))
    }
  }

  private func convert(
    _ name: Name, in holder: RowHolder, of table: CapturedTable, from before: [SQLValue]?,
    to current: [SQLValue]?
  ) throws {
    let image = try capture.image(in: holder, at: name.key, of: table)
    guard var version = table.row(of: image) else { return }
    let rehearsed = converted[name]?[images[name]?[holder] ?? image]
    for column in version.indices where !table.statements.keyIndices.contains(column) {
      let columnName = table.schema.columns[column].name
      let isRepeatable = converted[name]?[.null]?[columnName].map { $0 == current?[column] } ?? true
      version[column] =
        (isRepeatable || version[column] != before?[column] ? rehearsed?[columnName] : nil)
        ?? (version[column] == before?[column] ? current?[column] : nil) ?? version[column]
    }
    if !holder.holdsImages {
      version = try WholeValues(at: name.key, of: table, on: connection).row(version)
    }
    try holder.store(version, at: name.key, of: table, on: connection)
  }
}
