import LiveRows

/// The two trees of a finished build, in one transaction. One has an entry for each row, of its sort key and its id.
/// The other leads from an id to the leaf with that entry, which is how a changed row's former place is found.
package struct PackedOrder {
  package private(set) var sorted: OrderTree
  private var keyed: OrderTree
  private let record: OrderRecord
  private var lastPage: Int

  /// - Parameter record: A finished one.
  package init(_ record: OrderRecord, on connection: Connection) {
    let roots = record.roots!
    let pages = OrderPages(of: record, on: connection)
    sorted = OrderTree(
      pages: pages, root: OrderPage.Link(page: roots.sorted, count: roots.rowCount))
    keyed = OrderTree(pages: pages, root: OrderPage.Link(page: roots.keyed, count: roots.rowCount))
    self.record = record
    lastPage = roots.lastPage
  }

  /// What the second tree files an id under. Its length comes first unless it is an integer, so none starts another.
  static func appendKey(ofID id: UnsafeRawBufferPointer, to buffer: KeyBuffer) {
    if id.first == OrderID.otherMark {
      buffer.append(byte: OrderID.otherMark)
      OrderID.append(integer: Int64(id.count), to: buffer)
    }
    buffer.append(bytes: id)
  }

  /// The entry of the row whose ``OrderID`` has these bytes, if it has one.
  package func entry(ofID id: [UInt8]) throws -> OrderEntry? {
    guard let pointer = try pointer(toID: id) else { return nil }
    guard let number = pointer.withParts({ OrderID.integer(in: $1) }),
      case let leaf = try sorted.pages.page(Int(number)),
      leaf.level == 0,
      let entry = leaf.entries.first(where: { $0.withParts { $1.elementsEqual(id) } })
    else { throw OrderDamage() }
    return entry
  }

  /// Gives some rows new sort keys, or takes out those that have none. No id may come twice.
  package mutating func update(_ rows: [(id: [UInt8], key: [UInt8]?)], pageSize: Int) throws {
    var edits: [TreeEditor.Edit] = []
    var pointers: [TreeEditor.Edit] = []
    for (id, key) in rows {
      let old = try entry(ofID: id)
      let new = key.map { OrderEntry(key: $0, value: id) }
      guard old != new else { continue }
      if let old { edits.append((old, false)) }
      if let new {
        edits.append((new, true))
      } else if let pointer = try pointer(toID: id) {
        pointers.append((pointer, false))
      }
    }
    guard !edits.isEmpty else { return }
    var editor = TreeEditor(of: sorted.pages, pageSize: pageSize, lastPage: lastPage)
    try editor.apply(edits, to: &sorted)
    // In the order of their ids, neighbours share the pages that are read for them.
    let placed = editor.placements.map { (id: $0.entry.value, page: $0.page) }.sorted {
      $0.id.lexicographicallyPrecedes($1.id)
    }
    for (id, page) in placed {
      let old = try pointer(toID: id)
      let new = OrderEntry(key: Self.key(ofID: id), value: OrderID.bytes(of: page))
      if old != new { pointers += [(new, true)] + (old.map { [($0, false)] } ?? []) }
    }
    try editor.apply(pointers, to: &keyed)
    lastPage = editor.lastPage
    guard sorted.count == keyed.count, lastPage < 1 << 32 else { throw OrderDamage() }
    try record.set(
      OrderRecord.Roots(
        sorted: sorted.root.page, keyed: keyed.root.page, rowCount: sorted.count, lastPage: lastPage
      ),
      on: sorted.pages.connection)
  }

  private static func key(ofID id: [UInt8]) -> [UInt8] {
    let buffer = KeyBuffer()
    id.withUnsafeBytes { appendKey(ofID: $0, to: buffer) }
    return SortKey(buffer, start: 0, sectionEnd: buffer.count).section
  }

  private func pointer(toID id: [UInt8]) throws -> OrderEntry? {
    let key = Self.key(ofID: id)
    let position = try keyed.rank { $0.compare(key: key) < 0 }
    guard position < keyed.count, case let entry = try keyed.entry(at: position) else { return nil }
    return entry.compare(key: key) == 0 ? entry : nil
  }
}
