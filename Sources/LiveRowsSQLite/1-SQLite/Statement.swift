import Foundation
import LiveRows
import LiveRowsCSQLite

/// A prepared statement. Only the thread that is using its connection may use the statement.
package final class Statement {
  let handle: OpaquePointer
  private unowned(unsafe) let connection: Connection
  /// Set while a caller is using it, so that the cache never hands it to a second.
  @exclusivity(unchecked) var isBorrowed: Bool = false

  /// What it may change, under the schema that it was first prepared with.
  @exclusivity(unchecked) var writes: Writes = Writes()
  /// The large blobs that are bound, by parameter.
  @exclusivity(unchecked) private var lent: [Int32: Data] = [:]
  private var lastSchema: (preparations: Int32, version: Int64)?

  init(handle: OpaquePointer, connection: Connection) {
    self.handle = handle
    self.connection = connection
  }

  deinit { sqlite3_finalize(handle) }

  var cursor: Cursor { Cursor(statement: handle, owner: .passUnretained(connection)) }
  var text: String { String(cString: sqlite3_sql(handle)) }
  var parameterCount: Int { Int(sqlite3_bind_parameter_count(handle)) }
  var isReadOnly: Bool { sqlite3_stmt_readonly(handle) != 0 }

  var columnNames: [String] {
    (0..<sqlite3_column_count(handle)).map { String(cString: sqlite3_column_name(handle, $0)) }
  }

  /// Binds the parameter at a zero-based `index`.
  func bind(_ value: SQLValue, at index: Int) throws {
    let slot = Int32(index + 1)
    let status =
      switch value {
      case .null: sqlite3_bind_null(handle, slot)
      case .integer(let number): sqlite3_bind_int64(handle, slot, number)
      case .real(let number): sqlite3_bind_double(handle, slot, number)
      case .text(let text): text.bind(to: handle, at: slot)
      // Empty data may have no address, which SQLite would take for NULL.
      case .blob(let data) where data.isEmpty: sqlite3_bind_zeroblob(handle, slot, 0)
      case .blob(let data) where data.count > LargeValue.threshold: bind(lending: data, at: slot)
      case .blob(let data):
        data.withUnsafeBytes {
          sqlite3_bind_blob64(handle, slot, $0.baseAddress, UInt64($0.count), liverows_transient())
        }
      }
    if status != SQLITE_OK { throw failure(status) }
  }

  /// Binds a blob without copying it. Data of this size lies on the heap, where `lent` keeps it unchanged.
  private func bind(lending data: Data, at slot: Int32) -> Int32 {
    lent[slot] = data
    return data.withUnsafeBytes {
      sqlite3_bind_blob64(handle, slot, $0.baseAddress, UInt64($0.count), nil)
    }
  }

  func bind(_ arguments: some Sequence<SQL.Argument>) throws {
    for (index, argument) in arguments.enumerated() {
      switch argument {
      case .value(let value): try bind(value, at: index)
      // Empty data may have no address, which SQLite would take for NULL.
      case .malformedText(let bytes) where bytes.isEmpty: try bind(.text(""), at: index)
      case .malformedText(let bytes):
        let status = bytes.withUnsafeBytes {
          sqlite3_bind_text64(
            handle, Int32(index + 1), $0.assumingMemoryBound(to: CChar.self).baseAddress,
            UInt64($0.count), liverows_transient(), UInt8(SQLITE_UTF8))
        }
        if status != SQLITE_OK { throw failure(status) }
      case .refused(let error): throw error
      case .function(let function):
        let status = function.bind(to: handle, at: Int32(index + 1))
        if status != SQLITE_OK { throw failure(status) }
      }
    }
  }

  /// Binds a value of another statement's row, byte for byte.
  package func bind(column: Int, of row: Cursor, at index: Int) throws {
    let status = sqlite3_bind_value(handle, Int32(index + 1), row.cell(column).handle)
    if status != SQLITE_OK { throw failure(status) }
  }

  /// Starts again with `values` for the last parameters, and the others as they were.
  package func restart(with values: [SQLValue]) throws {
    sqlite3_reset(handle)
    let first = parameterCount - values.count
    for index in values.indices { try bind(values[index], at: first + index) }
  }

  /// Whether there is another row.
  func step() throws -> Bool {
    let status = sqlite3_step(handle)
    guard status == SQLITE_ROW || status == SQLITE_DONE else { throw failure(status) }
    return status == SQLITE_ROW
  }

  /// Steps to the end, and makes the statement ready to run again.
  package func run() throws {
    while try step() {}
    sqlite3_reset(handle)
  }

  /// SQLite's count of schema changes, in the state that this statement has just stepped in.
  ///
  /// A schema change makes SQLite prepare the statement again, so the version is cached until that
  /// happens.
  func schemaVersion() throws -> Int64 {
    let preparations = sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_REPREPARE, 0)
    if let lastSchema, lastSchema.preparations == preparations { return lastSchema.version }
    let version = try connection.value("PRAGMA schema_version").integer ?? 0
    lastSchema = (preparations, version)
    return version
  }

  /// How many instructions SQLite has run for this statement since this was last asked.
  func takeInstructionCount() -> Int {
    Int(UInt32(bitPattern: sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_VM_STEP, 1)))
  }

  /// Makes a borrowed statement ready for the next borrower.
  func giveBack() {
    clear()
    isBorrowed = false
  }

  func clear() {
    sqlite3_reset(handle)
    sqlite3_clear_bindings(handle)
    if !lent.isEmpty { lent = [:] }
  }

  private func failure(_ status: Int32) -> any Error {
    connection.failure(status, sql: text)
  }
}
