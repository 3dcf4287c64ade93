/// Reads one member of a struct from the next columns of a row, with the member's type erased.
class AnyRowDecoder: @unchecked Sendable {  // It and its subclass are immutable.
  /// Set if the member is one column in the plain encoding of its type.
  final let plainForm: PlainForm?

  fileprivate init(plainForm: PlainForm?) { self.plainForm = plainForm }

  func readAny(_ row: inout Cursor) throws -> Any { () }
}

final class RowDecoder<Value>: AnyRowDecoder, @unchecked Sendable {
  let read: @Sendable (inout Cursor) throws -> Value
  /// The codec, if the member is one column.
  let codec: ColumnCodec<Value>?

  init(_ read: @escaping @Sendable (inout Cursor) throws -> Value) {
    self.read = read
    codec = nil
    super.init(plainForm: nil)
  }

  /// - Parameter isPlain: Whether the codec is the type's own.
  init(_ codec: ColumnCodec<Value>, isPlain: Bool) {
    self.codec = codec
    read = { [decode = codec.decode] row in
      let value = try decode(row[row.column])
      row.column += 1
      return value
    }
    super.init(plainForm: isPlain ? PlainForm(of: Value.self) : nil)
  }

  /// Reads a struct by giving `make` what each of `members` reads. They have its parameters' types.
  ///
  /// This is the innermost loop of every read. The members are kept erased, because a pack of
  /// generic values would have its metadata looked up again for each column of each row.
  convenience init<each Member>(
    members: [AnyRowDecoder], make: @escaping @Sendable (repeat each Member) -> Value
  ) {
    let forms = members.map { $0.plainForm }
    self.init { row in
      var index = -1
      var storage: PlainForm.Storage = (0, 0, 0, 0)
      return make(
        repeat try row.member(
          (each Member).self, after: &index, of: members, forms, using: &storage))
    }
  }

  override func readAny(_ row: inout Cursor) throws -> Any { try read(&row) }
}

extension Cursor {
  @inline(__always)
  fileprivate mutating func member<Value>(
    _ type: Value.Type, after index: inout Int, of members: [AnyRowDecoder], _ forms: [PlainForm?],
    using storage: UnsafeMutableRawPointer
  ) throws -> Value {
    index += 1
    guard forms[index]?.read(cell(column), into: storage) == true else {
      return try unsafeDowncast(members[index], to: RowDecoder<Value>.self).read(&self)
    }
    column += 1
    return storage.assumingMemoryBound(to: type).move()
  }
}
