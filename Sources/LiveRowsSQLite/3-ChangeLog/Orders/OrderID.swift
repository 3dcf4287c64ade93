import Foundation
import LiveRows

/// How a stored order writes the keys of a table's rows: as bytes that sort as a list breaks its ties.
/// docs/file-format.md describes them.
package struct OrderID: Sendable {
  /// The first byte of all that is not a compact integer.
  static let otherMark: UInt8 = 0xFF

  private enum Kind: UInt8 {
    case number = 1
    case text, blob
  }

  private let hasIntegers: Bool
  private let hasUUIDText: Bool

  package init(hasIntegers: Bool, hasUUIDText: Bool) {
    self.hasIntegers = hasIntegers
    self.hasUUIDText = hasUUIDText
  }

  /// How many bytes an integer has that starts with `mark`.
  @inline(__always)
  static func length(ofIntegerMarked mark: UInt8) -> Int {
    mark == 0 || mark >= 0xA1 ? 9 : mark < 0x21 ? 2 : mark < 0x61 ? 3 : 4
  }

  static func append(integer: Int64, to buffer: KeyBuffer) {
    switch integer {
    case 0..<1 << 13: buffer.append(bigEndian: UInt16(integer) + 0x0100)
    case 0..<1 << 22:
      buffer.append(byte: UInt8(integer >> 16) + 0x21)
      buffer.append(bigEndian: UInt16(truncatingIfNeeded: integer))
    case 0..<1 << 30: buffer.append(bigEndian: UInt32(integer) + 0x6100_0000)
    default:
      buffer.append(byte: integer < 0 ? 0 : 0xA1)
      buffer.append(bigEndian: integer)
    }
  }

  package static func bytes(of integer: Int) -> [UInt8] {
    bytes { append(integer: Int64(integer), to: $0) }
  }

  /// Nil unless the bytes are those of a compact integer.
  static func integer(in bytes: UnsafeRawBufferPointer) -> Int64? {
    guard let mark = bytes.first, mark != otherMark, bytes.count == length(ofIntegerMarked: mark)
    else { return nil }
    let high =
      bytes.count == 9 ? 0 : mark - (bytes.count == 2 ? 0x01 : bytes.count == 3 ? 0x21 : 0x61)
    return bytes.dropFirst().reduce(Int64(high)) { $0 &<< 8 | Int64($1) }
  }

  /// - Throws: ``OrderDamage`` for NULL, which may be the key of several rows.
  func append(_ key: SQLValue, to buffer: KeyBuffer) throws {
    func start(_ kind: Kind) {
      buffer.append(byte: Self.otherMark)
      buffer.append(byte: kind.rawValue)
    }
    func append(real: Double) {
      start(.number)
      buffer.append(bigEndian: real < 0 ? ~real.bitPattern : abs(real).bitPattern | 1 << 63)
    }
    switch key {
    case .null: throw OrderDamage()
    case .integer(let number) where hasIntegers: Self.append(integer: number, to: buffer)
    case .integer(let number):
      append(real: Double(number))
      buffer.append(bigEndian: number)
    case .real(let number): append(real: number)
    case .text(var text):
      // The two cases of a UUID have one place.
      let isLowered =
        hasUUIDText && UUIDCase.upper.respell(key) != key && UUIDCase.lower.respell(key) == key
      if isLowered { text = text.uppercased() }
      start(.text)
      text.withUTF8 { buffer.append(bytes: UnsafeRawBufferPointer($0)) }
      if hasUUIDText { buffer.append(byte: isLowered ? 1 : 0) }
    case .blob(let data):
      start(.blob)
      data.withUnsafeBytes(buffer.append(bytes:))
    }
  }

  package func bytes(of key: SQLValue) throws -> [UInt8] {
    try Self.bytes { try append(key, to: $0) }
  }

  package func key(in bytes: UnsafeRawBufferPointer) throws -> SQLValue {
    if let integer = Self.integer(in: bytes) { return .integer(integer) }
    let content = bytes.dropFirst(2)
    let word = { (bytes: Slice<UnsafeRawBufferPointer>) in
      bytes.reduce(UInt64(0)) { $0 << 8 | UInt64($1) }
    }
    switch bytes.dropFirst().first.flatMap(Kind.init) {
    case .number where content.count == 16:
      return .integer(Int64(bitPattern: word(content.suffix(8))))
    case .number:
      return .real(
        Double(bitPattern: word(content) >> 63 == 1 ? word(content) ^ 1 << 63 : ~word(content)))
    case .text:
      let text = String(decoding: content.dropLast(hasUUIDText ? 1 : 0), as: UTF8.self)
      return .text(hasUUIDText && content.last == 1 ? text.lowercased() : text)
    case .blob: return .blob(Data(content))
    case nil: throw OrderDamage()
    }
  }

  private static func bytes(_ write: (KeyBuffer) throws -> Void) rethrows -> [UInt8] {
    let buffer = KeyBuffer()
    try write(buffer)
    return SortKey(buffer, start: 0, sectionEnd: buffer.count).section
  }
}
