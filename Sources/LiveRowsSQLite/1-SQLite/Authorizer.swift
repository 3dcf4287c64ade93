import LiveRowsCSQLite

/// Hears from SQLite what a statement will do, while the statement is being prepared.
///
/// Only the thread that is using the connection may use it.
final class Authorizer {
  /// Whether the statement is the app's, which may not end our transaction.
  var isForeign: Bool = false
  /// Unless nil, it collects the tables that the statement reads.
  var reads: [(database: String?, table: String)]?
  /// Unless nil, it collects the columns that the statement updates.
  var updates: [(table: String, column: String)]?
  /// Unless nil, it collects each read, insert, update and delete, with the trigger that makes it.
  var accesses: [(action: Int32, table: String, column: String?, trigger: String?)]?

  /// What has been heard of since it was last emptied.
  var writes: Writes = Writes()

  init(of handle: OpaquePointer) {
    sqlite3_set_authorizer(
      handle,
      { context, action, table, column, database, trigger in
        let authorizer = Unmanaged<Authorizer>.fromOpaque(context!).takeUnretainedValue()
        if action == SQLITE_READ, let table {
          authorizer.reads?.append((database.map { String(cString: $0) }, String(cString: table)))
        }
        if action == SQLITE_UPDATE, let table, let column {
          authorizer.updates?.append((String(cString: table), String(cString: column)))
        }
        switch action {
        case SQLITE_INSERT, SQLITE_DELETE: authorizer.noteWrite(to: table, column: nil)
        case SQLITE_UPDATE: authorizer.noteWrite(to: table, column: column)
        // SQLite names the table second here.
        case SQLITE_ALTER_TABLE: authorizer.noteWrite(to: column, column: nil)
        default: break
        }
        if authorizer.accesses != nil, let table,
          [SQLITE_READ, SQLITE_INSERT, SQLITE_UPDATE, SQLITE_DELETE].contains(action)
        {
          authorizer.accesses?.append(
            (
              action, String(cString: table), column.map { String(cString: $0) },
              trigger.map { String(cString: $0) }
            ))
        }
        return action == SQLITE_TRANSACTION && authorizer.isForeign ? SQLITE_DENY : SQLITE_OK
      }, Unmanaged.passUnretained(self).toOpaque())
  }

  private func noteWrite(to table: UnsafePointer<CChar>?, column: UnsafePointer<CChar>?) {
    guard let name = table.map({ String(cString: $0).foldedName }), !name.hasPrefix("liverows_"),
      !name.hasPrefix("sqlite_")
    else { return }
    writes.add(name, columns: column.map { [String(cString: $0).foldedName] })
  }
}
