import Foundation
import LiveRowsCSQLite

/// The commonest types in their own codecs' forms, which move between SQLite and a struct with no `SQLValue` between.
///
/// Values are given by their address. That is sound because a form is made only from the type that lies there.
/// Whatever is unusual is declined, and left to the codec, which has the errors.
struct PlainForm: Sendable {
  private enum Kind {
    case integer, real, text, flag, date, uuid
  }

  /// Room for a value of any plain type.
  typealias Storage = (UInt64, UInt64, UInt64, UInt64)

  private let kind: Kind
  private let isOptional: Bool

  init?(of type: Any.Type) {
    func matches<Value>(_: Value.Type, _ kind: Kind) -> (Kind, Bool)? {
      type == Value.self ? (kind, false) : type == Value?.self ? (kind, true) : nil
    }
    guard Int.bitWidth == 64,
      let found = matches(Int.self, .integer) ?? matches(String.self, .text)
        ?? matches(Bool.self, .flag) ?? matches(Date.self, .date) ?? matches(Double.self, .real)
        ?? matches(UUID.self, .uuid)
    else { return nil }
    (kind, isOptional) = found
  }

  var isText: Bool { kind == .text }

  /// Initializes the memory at `address` with the value of `cell`, and returns whether it did.
  func read(_ cell: Cell, into address: UnsafeMutableRawPointer) -> Bool {
    let type = cell.type
    @inline(__always) func store<Value>(if fits: Bool, _ value: () -> Value) -> Bool {
      if !isOptional {
        if fits { address.initializeMemory(as: Value.self, to: value()) }
        return fits
      }
      guard fits || type == SQLITE_NULL else { return false }
      address.initializeMemory(as: Value?.self, to: fits ? value() : nil)
      return true
    }
    switch kind {
    case .integer: return store(if: type == SQLITE_INTEGER) { Int(cell.integer) }
    case .real: return store(if: type == SQLITE_FLOAT) { cell.real }
    case .text: return store(if: type == SQLITE_TEXT) { String(decoding: cell.utf8, as: UTF8.self) }
    case .flag:
      let number = type == SQLITE_INTEGER ? cell.integer : -1
      return store(if: number == 0 || number == 1) { number == 1 }
    case .date:
      return store(if: type == SQLITE_FLOAT) { Date(timeIntervalSinceReferenceDate: cell.real) }
    case .uuid:
      return store(if: type == SQLITE_BLOB && cell.blob.count == 16) {
        UUID(uuid: cell.blob.loadUnaligned(as: uuid_t.self))
      }
    }
  }

  /// Binds the value at `address` to the parameter at a zero-based `index`, and returns whether it did.
  func bind(_ address: UnsafeRawPointer, to statement: OpaquePointer, at index: Int) -> Bool {
    let slot = Int32(truncatingIfNeeded: index + 1)
    @inline(__always) func load<Value>(_: Value.Type, _ bind: (Value) -> Int32) -> Bool {
      let value =
        isOptional
        ? address.assumingMemoryBound(to: Value?.self).pointee
        : address.assumingMemoryBound(to: Value.self).pointee
      return (value.map(bind) ?? sqlite3_bind_null(statement, slot)) == SQLITE_OK
    }
    func bindReal(_ number: Double) -> Int32 {
      number.isNaN ? SQLITE_MISMATCH : sqlite3_bind_double(statement, slot, number)
    }
    switch kind {
    case .integer: return load(Int.self) { sqlite3_bind_int64(statement, slot, Int64($0)) }
    case .real: return load(Double.self, bindReal)
    case .flag: return load(Bool.self) { sqlite3_bind_int64(statement, slot, $0 ? 1 : 0) }
    case .date: return load(Date.self) { bindReal($0.timeIntervalSinceReferenceDate) }
    case .text: return load(String.self) { $0.bind(to: statement, at: slot) }
    case .uuid:
      return load(UUID.self) { uuid in
        withUnsafeBytes(of: uuid.uuid) {
          sqlite3_bind_blob(statement, slot, $0.baseAddress, 16, liverows_transient())
        }
      }
    }
  }
}

extension String {
  /// Gives SQLite a copy of the text, and returns its status.
  func bind(to statement: OpaquePointer, at slot: Int32) -> Int32 {
    withCString {
      sqlite3_bind_text64(
        statement, slot, $0, UInt64(utf8.count), liverows_transient(), UInt8(SQLITE_UTF8))
    }
  }
}
