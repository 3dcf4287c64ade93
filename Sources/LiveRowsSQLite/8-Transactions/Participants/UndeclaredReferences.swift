import LiveRows

/// Keeps a store's deletions from setting off a reference that another version of its app declared, on a column or
/// a table that this one lacks.
///
/// The file keeps such a reference, because that version may be the later one. But to this store the rows are
/// unrelated, as they would be in a new file. So temporary triggers clear the column before its rule can act.
enum UndeclaredReferences {
  /// - Parameter isWholeApp: False for a store that does not migrate. It may declare only the tables that it uses,
  ///   so the references of the others still hold.
  static func disarm(
    in file: FileSchema, declared: Catalog, isWholeApp: Bool, on connection: Connection
  ) throws {
    try connection.dropTemporaryTriggers(prefixed: "liverows_unlink_")
    let schema = try connection.schemaVersion()
    let history = isWholeApp ? try FileHistory(reading: connection) : nil
    var count = 0
    for stored in file.tables {
      let table = declared.table(named: stored.name)
      guard table.map({ !$0.isExternal }) ?? history?.knows(table: stored.name) ?? false else {
        continue
      }
      for reference in stored.references
      where table?.column(named: reference.column) == nil && !reference.nullifies {
        // A reference that another tool has added is spelt differently, and is left to act.
        guard let column = stored.column(named: reference.column),
          let (parent, key) = file.target(of: reference),
          try connection.definition(ofTable: stored.name).contains(stored.definition(of: column))
        else { continue }
        let child = stored.name.quotedName
        let name = column.name.quotedName
        let test = "\(name) = OLD.\(key.quotedName)"
        let refusal =
          "\(stored.name).\(column.name) is no longer declared, but refers to the row. Drop that \(table == nil ? "table" : "column") in a Migration"
        let action =
          column.isNullable
          ? "UPDATE \(child) SET \(name) = NULL WHERE \(test)"
          : "SELECT RAISE(ABORT, \(refusal.quotedText)) FROM \(child) WHERE \(test)"
        count += 1
        try connection.run(
          SQL(
            text:
              "CREATE TEMP TRIGGER liverows_unlink_\(schema)_\(count) BEFORE DELETE ON main.\(parent.name.quotedName) BEGIN \(action); END"
          ))
      }
    }
  }
}
