import Foundation
import LiveRows
import LiveRowsCSQLite

/// One SQLite connection. It has no lock: whoever owns it uses it from one thread at a time.
///
/// Its extensions run statements and transactions. Each of SQLite's callbacks goes to a part with state of its own:
/// ``Interrupter``, ``LockWaiter``, ``Checkpointer`` and ``Authorizer``.
package final class Connection {
  package enum Access {
    case create, readWrite, readOnly
  }

  let handle: OpaquePointer
  /// The file, or nil in memory.
  package let path: String?
  /// What to call the database in an error.
  package let name: String
  /// The key, unless the file is plain.
  package let cipher: Cipher?
  let interrupter: Interrupter
  let locks: LockWaiter
  let checkpointer: Checkpointer
  let authorizer: Authorizer

  // For statements.
  @exclusivity(unchecked) var cachedStatements: [String: Statement] = [:]
  /// Unless nil, it collects the text of each statement that is used.
  @exclusivity(unchecked) var usedStatements: Set<String>?
  /// Unless nil, it collects what each statement that is used may change.
  @exclusivity(unchecked) var written: Writes?
  /// Unless nil, it is called after each statement of the app's, with the columns that it may have updated.
  var afterForeignStatement: (([(table: String, column: String)]) throws -> Void)?
  /// What a ``SwiftFunction`` threw, on its way through SQLite.
  var functionError: (any Error)?
  /// Set when a search finds a full-text index out of date, so that the engine updates the index.
  var foundIndexLagging: Bool = false
  /// Unless nil, it adds up the bytes of the children that are read for a row.
  @exclusivity(unchecked) var childBytes: Int?

  // For transactions.
  /// If set, each write keeps the process from being suspended.
  var backgroundTime: BackgroundTime?
  /// What a store's connections know together of their file.
  var file: OpenFile?
  /// ``dataVersion`` after this connection's last write.
  var lastDataVersion: UInt32?
  /// For how many writes, this one included, the cache stays larger than usual.
  var wideCacheWrites: Int = 0
  private var areTriggersEnabled: Bool = true

  package init(
    path: String?, access: Access, busyTimeout: Duration = .seconds(5), name: String? = nil,
    cipher: Cipher? = Cipher.forTests
  ) throws {
    if path != nil { try cipher?.check() }
    self.cipher = cipher
    self.name = name ?? path ?? "The database"
    let mode =
      switch access {
      case .create: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
      case .readWrite: SQLITE_OPEN_READWRITE
      case .readOnly: SQLITE_OPEN_READONLY
      }
    var opened: OpaquePointer?
    let status = ExitBarrier.open(path ?? ":memory:", &opened, mode: mode)
    guard status == SQLITE_OK, let opened else {
      defer { ExitBarrier.close(opened) }
      throw Self.fileFailure(
        status, of: name ?? path ?? "a database in memory",
        systemError: sqlite3_system_errno(opened))
    }
    handle = opened
    self.path = path
    interrupter = Interrupter(of: opened)
    locks = LockWaiter(
      of: opened, path: path, name: self.name, timeout: busyTimeout, interrupter: interrupter)
    checkpointer = Checkpointer(of: opened, locks: locks)
    authorizer = Authorizer(of: opened)
    try beginUsingFile(mayWrite: access != .readOnly)
  }

  deinit {
    guard !TransactionThread.isExiting else { return }
    prepareWALForClosing()
    cachedStatements = [:]
    ExitBarrier.close(handle)
  }

  package var isInTransaction: Bool { sqlite3_get_autocommit(handle) == 0 }
  var isReading: Bool { sqlite3_txn_state(handle, "main") == SQLITE_TXN_READ }
  var isWriting: Bool { sqlite3_txn_state(handle, "main") == SQLITE_TXN_WRITE }
  /// The rows that the last statement itself inserted, updated or deleted.
  package var changedRows: Int { Int(sqlite3_changes(handle)) }
  /// A number that differs whenever a row has been written since it was last read.
  package var changeCount: Int32 { sqlite3_total_changes(handle) }

  /// How much SQLite has done here, in thousands of instructions. Tests of cost compare it.
  package var work: Int { interrupter.work }

  /// Turning triggers off or on makes every statement prepare itself again.
  package func setTriggers(enabled: Bool) {
    guard enabled != areTriggersEnabled else { return }
    areTriggersEnabled = enabled
    liverows_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, enabled ? 1 : 0)
  }

  /// Sets everything whose default differs between Apple's SQLite and Linux distributions'. This reads the schema.
  func configure() throws {
    sqlite3_extended_result_codes(handle, 1)
    liverows_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 1)
    var keepsWAL: Int32 = 0
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keepsWAL)
    Collation.offer(to: handle)
    for status in [SwiftFunction.register(on: self), LargeValue.registerFunction(on: handle)] {
      guard status == SQLITE_OK else { throw failure(status, sql: nil) }
    }
    let status = sqlite3_exec(
      handle,
      """
      PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA cache_size = -2000;
      PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608
      """, nil, nil, nil)
    guard status == SQLITE_OK else { throw failure(status, sql: nil) }
    // SQLCipher encrypts neither temporary tables nor sorts.
    if cipher != nil { try control("PRAGMA temp_store = MEMORY") }
  }
}
