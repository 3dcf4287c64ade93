/// A row, a section's header or a bare id, without its Swift types. Items are equal if their ids are.
///
/// The engine works on items because generic code that the app's compiler cannot specialise looks
/// up type metadata at every step, which cost several times the work itself. The typed API keeps
/// the types as generic parameters, and so knows what each item holds.
package struct Item: Hashable, Sendable {
  /// The id if it is an `Int`, and otherwise its hash value.
  let bits: Int
  /// Nil only for a bare `Int`, which therefore costs no allocation.
  let holder: ItemHolder?

  package init<ID: Hashable>(id: ID) {
    self.init(id, ID.self == Int.self ? nil : IDHolder(id: id))
  }

  /// The same as `Item(id:)` of an `Int`, without a generic call.
  package init(integer: Int) {
    bits = integer
    holder = nil
  }

  package init<Key: Hashable>(key: Key, title: String) {
    self.init(key, HeaderHolder(key: key, title: title))
  }

  package init<ID: Hashable, Element>(id: ID, element: Element) {
    self.init(
      id,
      ID.self == Int.self
        ? ElementHolder(id: IDInBits(), element: element) : ElementHolder(id: id, element: element))
  }

  /// A row of a tracked list.
  ///
  /// - Parameter notes: Whatever else the store keeps of the row, such as where a read can carry on.
  package init<ID: Hashable, Row: Equatable>(
    id: ID, row: consuming Row, key: SortKey?, notes: AnyObject?
  ) {
    if ID.self == Int.self {
      self.init(id, ItemHolder.make(id: IDInBits(), row: row, key: key, notes: notes))
    } else {
      self.init(id, ItemHolder.make(id: id, row: row, key: key, notes: notes))
    }
  }

  private init<ID: Hashable>(_ id: ID, _ holder: ItemHolder?) {
    bits = ID.self == Int.self ? unsafeBitCast(id, to: Int.self) : id.hashValue
    self.holder = holder
  }

  /// The id, which must have been made as an `ID`.
  package func id<ID: Hashable>(as type: ID.Type = ID.self) -> ID {
    ID.self == Int.self
      ? unsafeBitCast(bits, to: ID.self) : unsafeDowncast(holder!, to: IDHolder<ID>.self).id
  }

  /// The row, which must have been made as an `Element` with an `ID`.
  package func element<ID: Hashable, Element>(id: ID.Type, as type: Element.Type = Element.self)
    -> Element
  {
    ID.self == Int.self
      ? unsafeDowncast(holder!, to: ElementHolder<IDInBits, Element>.self).element
      : unsafeDowncast(holder!, to: ElementHolder<ID, Element>.self).element
  }

  /// The title of a header.
  package var title: String { holder?.title ?? "" }
  /// The sort key of a tracked row.
  package var key: SortKey { holder!.key! }
  package var notes: AnyObject? { holder?.notes }

  /// Whether two tracked rows are the same in every part.
  package func hasRow(of other: Item) -> Bool {
    holder === other.holder || holder!.hasRow(of: other.holder!)
  }

  package static func == (a: Item, b: Item) -> Bool {
    guard a.bits == b.bits else { return false }
    guard let first = a.holder, let second = b.holder else { return true }
    return first === second || first.hasID(of: second)
  }

  package func hash(into hasher: inout Hasher) { hasher.combine(bits) }

  /// A hash that is cheap enough never to store.
  var shortHash: UInt32 {
    let mixed = UInt64(truncatingIfNeeded: bits) &* 0x9E37_79B9_7F4A_7C15
    return UInt32(truncatingIfNeeded: ((mixed ^ mixed >> 32) &* 0xD6E8_FEB8_6659_FD93) >> 32)
  }
}

/// What an item points to. Holders that are compared always have the same generic parameters.
class ItemHolder: @unchecked Sendable {  // Immutable, and made only of `Sendable` ids and rows.
  var title: String? { nil }
  var key: SortKey? { nil }
  var notes: AnyObject? { nil }

  func hasID(of other: ItemHolder) -> Bool { false }
  func hasRow(of other: ItemHolder) -> Bool { false }

  fileprivate static func make<ID: Hashable, Row: Equatable>(
    id: ID, row: consuming Row, key: SortKey?, notes: AnyObject?
  ) -> ItemHolder {
    guard notes == nil, let short = key.flatMap(SortKey.Short.init) else {
      return NotedRowHolder(id: id, row: row, key: key, notes: notes)
    }
    return ShortRowHolder(id: id, row: row, key: short)
  }
}

/// Takes no room, in place of an id that its item's `bits` hold.
private struct IDInBits: Hashable {}

private class IDHolder<ID: Hashable>: ItemHolder, @unchecked Sendable {
  final let id: ID

  init(id: ID) { self.id = id }

  override func hasID(of other: ItemHolder) -> Bool {
    id == unsafeDowncast(other, to: IDHolder<ID>.self).id
  }
}

private final class HeaderHolder<Key: Hashable>: IDHolder<Key>, @unchecked Sendable {
  private let text: String

  init(key: Key, title: String) {
    text = title
    super.init(id: key)
  }

  override var title: String? { text }
}

private class ElementHolder<ID: Hashable, Element>: IDHolder<ID>, @unchecked Sendable {
  final let element: Element

  init(id: ID, element: consuming Element) {
    self.element = element
    super.init(id: id)
  }
}

private class RowHolder<ID: Hashable, Row: Equatable>: ElementHolder<ID, Row>, @unchecked Sendable {
  override func hasRow(of other: ItemHolder) -> Bool {
    isIdentical(element, unsafeDowncast(other, to: ElementHolder<ID, Row>.self).element)
  }
}

/// What nearly every row of a whole list has, in as little room as can be.
private final class ShortRowHolder<ID: Hashable, Row: Equatable>: RowHolder<ID, Row>,
  @unchecked Sendable
{
  private let shortKey: SortKey.Short

  init(id: ID, row: consuming Row, key: SortKey.Short) {
    shortKey = key
    super.init(id: id, element: row)
  }

  override var key: SortKey? { SortKey(shortKey) }
}

private final class NotedRowHolder<ID: Hashable, Row: Equatable>: RowHolder<ID, Row>,
  @unchecked Sendable
{
  private let sortKey: SortKey?
  private let storedNotes: AnyObject?

  init(id: ID, row: consuming Row, key: SortKey?, notes: AnyObject?) {
    sortKey = key
    storedNotes = notes
    super.init(id: id, element: row)
  }

  override var key: SortKey? { sortKey }
  override var notes: AnyObject? { storedNotes }
}
