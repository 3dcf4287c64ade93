import LiveRows
import LiveRowsCSQLite

/// Makes a file fit a store's declarations, in one transaction, or leaves it untouched.
struct Migrator {
  let catalog: Catalog
  let schema: DeclaredSchema
  let engine: Engine
  /// Whether to refuse an ``UndeclaredRename``.
  let suspectsRenames: Bool

  private var declared: [TableSchema] { schema.tables }

  private var fitRecord: FitRecord { FitRecord(schema, hasOrders: !catalog.orders.isEmpty) }

  /// Takes on a file that is as these declarations last left it, and returns whether it is. This needs no writer.
  func openUnchanged(on connection: Connection) throws -> Bool {
    try connection.read {
      guard let count = try fitRecord.fingerprintCount(on: connection),
        try connection.value("PRAGMA journal_mode").text == "wal"
      else { return false }
      let version = try connection.schemaVersion()
      try engine.checkFile(on: connection)
      engine.remember(try LogLayout(fitting: version, on: connection))
      finishOpening(knowing: count, passed: version, needsUpkeep: !engine.textIndexes.isEmpty)
      return true
    }
  }

  /// Takes the write lock, and asks the system for `time`, only if the file lacks something.
  func open(
    on connection: Connection, mayMigrate: Bool, time: BackgroundTime? = nil,
    until cancellation: Cancellation?
  ) throws {
    var knownFingerprintCount = 0
    let assess = { (tracking: Tracking) in
      let history = try FileHistory(reading: connection)
      knownFingerprintCount = history.fingerprints.count
      return try schema.assess(
        tracking.file, history, mayMigrate: mayMigrate, path: connection.name)
    }
    let (found, needsUpkeep) = try connection.read {
      let tracking = try Tracking(reading: connection)
      let found = try assess(tracking)
      let hasOwnTables = catalog.annotations.flatMap { $0.tables }.allSatisfy {
        connection.hasTable(named: $0)
      }
      let isSound =
        try hasOwnTables && upkeep(tracking, found.standing, mayMigrate, connection).isEmpty
      if isSound, !found.needsMigration {
        engine.remember(try LogLayout(fitting: connection.schemaVersion(), on: connection))
      }
      return try (found, !isSound || TextIndex.isAnyLost(engine.textIndexes, on: connection))
    }
    guard mayMigrate || !found.needsMigration else {
      throw LiveRowsError(
        .needsMigration, "\(connection.name) must first be opened by the app that migrates it.")
    }
    let needsChange = found.needsMigration || needsUpkeep
    let write = { (stop: Cancellation?) in
      try connection.write(until: stop) {
        // Check again under the write lock, since another process may have migrated the file.
        let before = try Tracking(reading: connection)
        let found = try assess(before)
        let records = mayMigrate && (found.needsMigration || found.standing == .unknown)
        if records { try FileHistory.prepare(on: connection) }
        let orders =
          records ? try OrderKeeper(of: catalog.orders, tracking: before, on: connection) : nil
        defer { connection.written = nil }
        var conversion = StepConversion?.none
        if records, found.needsMigration {
          if !found.pending.isEmpty { conversion = try stepConversion(on: connection) }
          try conversion?.rehearse { try migrate(running: found.pending, on: connection) }
          try migrate(running: found.pending, on: connection)
        }
        let tracking = try Tracking(reading: connection)
        try connection.run(all: upkeep(tracking, found.standing, mayMigrate, connection))
        try conversion?.finish()
        try addAnnotationTables(on: connection)
        if records {
          try FileHistory(reading: connection).record(schema, in: tracking.file, on: connection)
          try connection.run(Tracking.upgrade)
          if try FormatOneOrders.table(over: engine.upkeep.smallTable, on: connection) == nil {
            try connection.run(all: FormatOneOrders.removals)
          }
          if found.standing == .unknown { knownFingerprintCount += 1 }
        }
        try TextIndex.catchUp(
          engine.textIndexes, atMost: engine.upkeep.smallTable, prepares: true, on: connection)
        try orders?.finish(on: connection)
        if mayMigrate, found.standing != .earlier { try fitRecord.write(on: connection) }
      }
    }
    // A migration that fails must leave even the journal mode as it was.
    if needsChange || (mayMigrate && found.standing == .unknown) {
      do {
        // Dropping a table to rebuild it would otherwise set off its delete rules.
        try connection.with("foreign_keys", false) { try time.persist(until: cancellation, write) }
      } catch let error as LiveRowsError where error.code == .readOnly && !needsChange {
        // A read-only file that already fits can be used without recording the declarations.
      }
    } else if mayMigrate, found.standing == .latest {
      // Only the record of the fit is out of date. That can wait for a launch that finds the file free.
      connection.locks.waiting(atMost: .zero) {
        try? connection.with("foreign_keys", false) {
          try time?.run(until: cancellation, write) ?? write(cancellation)
        }
      }
    }
    if try connection.path != nil && connection.value("PRAGMA journal_mode").text != "wal" {
      _ = try time.persist(until: cancellation) { _ in try connection.useWriteAheadLog() }
    }
    try connection.read { try engine.checkFile(on: connection) }
    engine.resumeScrub(seenOn: connection)
    finishOpening(
      knowing: knownFingerprintCount, passed: nil,
      needsUpkeep: needsChange || found.standing == .unknown)
  }

  /// - Parameters:
  ///   - count: How many declarations the file has been through.
  ///   - passed: A version of the schema that is known to fit.
  private func finishOpening(knowing count: Int, passed: Int64?, needsUpkeep: Bool) {
    engine.checkEachSchema(but: passed) { [schema] in
      try schema.checkIsStillUsable(knowing: count, on: $0)
    }
    // Delay upkeep, so that the app can load its first screen first.
    if needsUpkeep || catalog.orders.declaresAny {
      engine.upkeep.request(after: .milliseconds(100))
    }
  }

  /// Making these tables needs the log, and may move rows that a ``StepConversion`` reads, so it follows both.
  private func addAnnotationTables(on connection: Connection) throws {
    guard !catalog.annotations.isEmpty else { return }
    for annotation in catalog.annotations { try annotation.createTables(connection) }
    try connection.run(all: Tracking(reading: connection).statements(adding: catalog.linkColumns))
  }

  private func stepConversion(on connection: Connection) throws -> StepConversion? {
    guard try CaptureTables.exist(on: connection), try Tracking(reading: connection).hasLog else {
      return nil
    }
    let db = StoreWriteTransaction(
      by: .step, connection: connection, catalog: catalog, clock: engine.clock)
    return try StepConversion(on: connection) { try Capture(Capture.State(), in: db) }
  }

  private func migrate(running pending: ArraySlice<Migration>, on connection: Connection) throws {
    let tracking = try Tracking(reading: connection)
    let own = declared.filter { !$0.isExternal }
    let isNew =
      tracking.file.tables.isEmpty
      || own.count < declared.count
        && own.flatMap { [$0.name] + $0.formerNames }.allSatisfy {
          tracking.file.table(named: $0) == nil
        }
    // Another tool may have left orphaned rows. Count them first, so that only new orphans fail the
    // migration.
    let mayOrphan =
      !pending.isEmpty
      || own.contains { table in
        table.references.contains { table.column(named: $0.column)?.defaultSQL != nil }
      }
    let orphans = mayOrphan ? try orphanCount(connection) : nil
    // The log's triggers and indexes name columns, which would stop a step from dropping those
    // columns. `upkeep` creates them again afterwards.
    if !pending.isEmpty {
      try connection.run(all: tracking.triggerRemovals)
    }
    if !isNew, tracking.hasLog {
      try connection.run("INSERT OR REPLACE INTO liverows_meta VALUES ('migrated', 1)")
    }
    try FileHistory.forgetMissingColumns(on: connection)
    let rename = UndeclaredRename(declared: declared, connection: connection)
    try apply(on: connection) { change in
      if suspectsRenames, pending.isEmpty { try rename.refuse(change) }
      return !change.waitsForSteps
    }
    for step in pending {
      if !isNew { try run(step, on: connection) }
      try FileHistory.add(step: step.name, on: connection)
    }
    if !pending.isEmpty { try allowAnyCodecInEmptyColumns(on: connection) }
    let remaining = try apply(isAfterSteps: !pending.isEmpty, on: connection) { _ in true }
    if let refusal = remaining.refusal { throw refusal }
    if let orphans, try orphanCount(connection) > orphans,
      let broken = try connection.brokenReference()
    {
      throw broken
    }
    try finishImport(isAfterSteps: !pending.isEmpty, on: connection)
  }

  /// The first opening of an imported file takes it from the store's model to the app's.
  private func finishImport(isAfterSteps: Bool, on connection: Connection) throws {
    guard connection.hasTable(named: "liverows_imported_column"),
      try FileHistory(reading: connection).fingerprints.isEmpty
    else { return }
    try ImportedLinks(declared: declared, connection: connection).check()
    guard isAfterSteps else { return }
    // What the steps have written is no edit of the user's.
    for table in try FileSchema(reading: connection).tables
    where try ImportedTable.hasDigests(of: table.name, on: connection) {
      try ImportedTable.add(table, withDigests: true, on: connection)
    }
  }

  private func orphanCount(_ connection: Connection) throws -> Int {
    var count = 0
    try connection.forEachOrphan { _ in
      count += 1
      return true
    }
    return count
  }

  /// A step may have cleared a column rather than convert it.
  private func allowAnyCodecInEmptyColumns(on connection: Connection) throws {
    let codecs = try FileHistory(reading: connection).codecs
    for table in declared where !table.isExternal {
      for column in table.columns {
        guard let codec = codecs[FileHistory.Name(table.name, column.name)], codec != column.codec,
          try connection.value(
            "SELECT 1 FROM \(name: table.name) AS t WHERE t.\(name: column.name) NOT NULL") == .null
        else { continue }
        try FileHistory.allowAnyCodec(in: table.name, column: column.name, on: connection)
      }
    }
  }

  private func run(_ step: Migration, on connection: Connection) throws {
    let db = StoreWriteTransaction(
      by: .step, connection: connection, catalog: catalog, clock: engine.clock)
    // Otherwise the quoted name of a column that has since been renamed would be read as text.
    liverows_db_config(connection.handle, SQLITE_DBCONFIG_DQS_DML, 0)
    defer { liverows_db_config(connection.handle, SQLITE_DBCONFIG_DQS_DML, 1) }
    // A column that a step writes is taken to be converted to its declared codec.
    connection.afterForeignStatement = { [unowned connection] updated in
      for (table, column) in updated {
        try FileHistory.allowAnyCodec(in: table, column: column, on: connection)
      }
      try FileHistory.forgetMissingColumns(on: connection)
    }
    defer { connection.afterForeignStatement = nil }
    do {
      try db.lend { try step.body(MigrationTransaction(db)) }
    } catch let error as LiveRowsError {
      throw LiveRowsError(
        error.code, "The migration \"\(step.name)\" failed: \(error.message)", table: error.table,
        column: error.column, sql: error.sql)
    }
    try connection.checkTransaction()
  }

  /// Makes one rename at a time, since each alters what else there is to do.
  ///
  /// - Returns: The obstacles that are left.
  @discardableResult
  private func apply(
    isAfterSteps: Bool = false, on connection: Connection,
    where isWanted: (SchemaDifference.Change) throws -> Bool
  ) throws -> [Obstacle] {
    while true {
      let difference = try SchemaDifference(
        from: FileSchema(reading: connection), FileHistory(reading: connection), to: declared,
        isAfterSteps: isAfterSteps)
      let changes = try difference.changes.filter(isWanted)
      guard !changes.isEmpty else { return difference.obstacles }
      let rename = changes.first { if case .rename = $0 { true } else { false } }
      for change in rename.map({ [$0] }) ?? changes { try apply(change, on: connection) }
    }
  }

  private func apply(_ change: SchemaDifference.Change, on connection: Connection) throws {
    switch change {
    case .create(let table):
      try connection.run(table.definition())
      try FileHistory.retire(table.formerNames, of: table.name, on: connection)
      for column in table.columns {
        try FileHistory.retire(
          column.formerNames, of: table.name, column: column.name, on: connection)
      }
    case .add(let column, let table):
      // No value of another column changes.
      let written = connection.written
      defer { connection.written = written }
      try connection.run(
        "ALTER TABLE \(name: table.name) ADD COLUMN \(raw: table.definition(of: column))")
      try FileHistory.retire(
        column.formerNames, of: table.name, column: column.name, on: connection)
    case .rebuild(let table, let differences):
      if try !TableRebuild.runIfLossless(table, on: connection), let refusal = differences.refusal {
        throw refusal
      }
    case .index(let index, let table):
      // An index keeps its name when its table or column is renamed.
      var name = index.name(on: table.name)
      while try connection.hasObject(named: name) { name += "+" }
      try connection.run(index.definition(on: table.name, named: name))
      try FileHistory.add(index: name, on: connection)
    case .dropIndex(let name):
      try connection.run("DROP INDEX \(name: name)")
    case .rename(let table, nil, let former):
      try rename(former, nil, to: table.name, on: connection)
      try FileHistory.retire(table.formerNames, of: table.name, on: connection)
    case .rename(let table, let column?, let former):
      try rename(table.name, former, to: column, on: connection)
      try FileHistory.retire(
        table.column(named: column)?.formerNames ?? [], of: table.name, column: column,
        on: connection)
    }
  }

  private func rename(
    _ table: String, _ column: String?, to name: String, on connection: Connection
  ) throws {
    // Foreign keys must follow the rename, which the default of Apple's SQLite would prevent.
    try connection.control("PRAGMA legacy_alter_table = OFF")
    let isOnlyCase = (column ?? table).foldedName == name.foldedName
    // SQLite refuses to rename a table to another case of its own name, so go by a temporary name.
    let stops = column == nil && isOnlyCase ? [table, "liverows_renamed", name] : [table, name]
    for (from, to) in zip(stops, stops.dropFirst()) {
      try connection.run(
        "ALTER TABLE \(name: from) RENAME \(column.map { "COLUMN \(name: $0) " as SQL } ?? "")TO \(name: to)"
      )
    }
    try FileHistory.rename(table, column, to: name, on: connection)
    // Whatever module owns a table of ours, its columns `tbl` and `col` hold the names of the app's.
    let holders = try connection.rows(
      """
      SELECT holder.name FROM sqlite_master AS holder
      WHERE type = 'table' AND holder.name GLOB 'liverows_*' AND sql NOT GLOB 'CREATE VIRTUAL*'
        AND holder.name NOT IN ('liverows_log', 'liverows_migration', 'liverows_declared')
        AND \(column == nil ? "tbl" : "col") IN (SELECT name FROM pragma_table_info(holder.name))
      """)
    let update: SQL =
      column.map { "col = \(name) WHERE col = \($0) COLLATE NOCASE AND" } ?? "tbl = \(name) WHERE"
    for holder in holders.joined() {
      try connection.run(
        "UPDATE OR REPLACE \(name: holder.text ?? "") SET \(update) tbl = \(table) COLLATE NOCASE")
    }
    if column == nil { try connection.moveKeyRecords(of: table, to: name) }
  }

  /// The statements that repair LiveRows' own tables, triggers and indexes. Even an app that does
  /// not migrate runs them.
  private func upkeep(
    _ tracking: Tracking, _ standing: FileHistory.Standing, _ mayMigrate: Bool,
    _ connection: Connection
  ) throws -> [SQL] {
    // A full-text index that is not declared may be a later version's, unless its table is gone.
    let outdated = try TextIndex.removals(on: connection) { name in
      guard mayMigrate, standing != .earlier else { return false }
      let isOfTable = { (table: String) -> Bool in
        name.foldedName.hasPrefix("\(TextIndex.prefix)(\(table.foldedName): ")
      }
      return !tracking.file.tables.contains { isOfTable($0.name) }
        || declared.contains { table in
          ([table.name] + table.formerNames).contains(where: isOfTable)
            && name != TextIndex(of: table)?.name
        }
    }
    return tracking.statements(adding: catalog.linkColumns) + outdated
      + (catalog.orders.isEmpty || OrderRecord.tablesExist(on: connection)
        ? [] : OrderRecord.definitions)
  }
}
