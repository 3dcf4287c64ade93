/// Fits the writer to the file's schema, at the first write and after anyone has changed that.
///
/// Its state is used only on the writer's queue.
final class SchemaFitter: WriteParticipant, @unchecked Sendable {
  private let engine: Engine
  private let migrates: Bool
  /// The version of the schema at the last commit, and in the write under way. A rollback undoes the fitting too.
  private var fitted: Int64?
  private var current: Int64?

  init(engine: Engine, migrates: Bool) {
    self.engine = engine
    self.migrates = migrates
  }

  func writeDidBegin(_ db: StoreWriteTransaction) throws {
    current = db.schemaVersion
    guard current != fitted else { return }
    let connection = try db.activeConnection()
    try engine.check(schema: db.schemaVersion, on: connection)
    let file = try FileSchema(reading: connection)
    db.catalog.fit(to: file)
    try UndeclaredReferences.disarm(
      in: file, declared: db.catalog, isWholeApp: migrates, on: connection)
  }

  func writeDidCommit(on connection: Connection) { fitted = current }
}
