import LiveRows

/// Puts entries into an ``OrderTree`` and takes others out, writing each page once for all.
struct TreeEditor {
  typealias Edit = (entry: OrderEntry, isAdded: Bool)

  /// The entries for one or more pages, which may be too many or too few for one.
  private struct Content {
    let level: Int
    var entries: [OrderEntry] = []
    var children: [OrderPage.Link] = []
    /// The numbers of the pages that it replaces.
    var numbers: [Int] = []
    var added: [OrderEntry] = []

    func packed(to size: Int, fewestChildren: Int = 2) -> [PagePacker] {
      var packers: [PagePacker] = []
      var packer = PagePacker(level: level)
      for index in entries.indices {
        if packer.isFull(at: size, fewestChildren: fewestChildren) {
          packers.append(exchange(&packer, with: PagePacker(level: level)))
        }
        packer.add(entries[index], child: level == 0 ? nil : children[index])
      }
      return entries.isEmpty ? [] : packers + [packer]
    }
  }

  private let pages: OrderPages
  private let pageSize: Int
  private(set) var lastPage: Int
  /// Entries that may have come to another leaf, with its number.
  private(set) var placements: [(entry: OrderEntry, page: Int)] = []

  init(of pages: OrderPages, pageSize: Int, lastPage: Int) {
    self.pages = pages
    self.pageSize = pageSize
    self.lastPage = lastPage
  }

  mutating func apply(_ edits: [Edit], to tree: inout OrderTree) throws {
    guard !edits.isEmpty else { return }
    var content = try content(
      of: tree.root, level: nil, with: edits.sorted { $0.entry < $1.entry }[...])
    if content.entries.isEmpty {
      try pages.write(PagePacker(level: 0), as: tree.root.page)
      tree.root.count = 0
      return
    }
    while content.children.count != 1 {
      var parent = Content(level: content.level + 1)
      try store(content, in: &parent)
      content = parent
    }
    try content.numbers.forEach(pages.delete)
    tree.root = content.children[0]
  }

  private mutating func content(of link: OrderPage.Link, level: Int?, with edits: ArraySlice<Edit>)
    throws -> Content
  {
    let old = try pages.page(link, level: level)
    var content = Content(level: old.level, numbers: [link.page])
    guard old.level > 0 else {
      content.entries = Array(old.entries)
      for (entry, isAdded) in edits {
        let index = content.entries.indices.partitionPoint { !(content.entries[$0] < entry) }
        guard (content.entries.dropFirst(index).first == entry) != isAdded else {
          throw OrderDamage()
        }
        if isAdded {
          content.entries.insert(entry, at: index)
          content.added.append(entry)
        } else {
          content.entries.remove(at: index)
        }
      }
      return content
    }
    var rest = edits
    var small: Content?
    for (index, child) in old.children.enumerated() {
      let isLast = index == old.children.count - 1
      let own = rest.prefix { isLast || $0.entry < old.entries[index + 1] }
      rest = rest.dropFirst(own.count)
      guard !own.isEmpty || small != nil else {
        content.entries.append(old.entries[index])
        content.children.append(child)
        continue
      }
      var next = try self.content(of: child, level: old.level - 1, with: own)
      if let small = small.take() {
        next.entries.insert(contentsOf: small.entries, at: 0)
        next.children.insert(contentsOf: small.children, at: 0)
        next.numbers += small.numbers
      }
      // A page that has become small is joined to the next.
      if !isLast, next.entries.count < pageSize / 32 + 2, next.packed(to: pageSize / 4).count == 1 {
        small = next
      } else {
        try store(next, in: &content)
      }
    }
    return content
  }

  /// Writes as many pages as the content needs, and makes them children of `parent`.
  private mutating func store(_ content: Content, in parent: inout Content) throws {
    // Even with the longest keys, the parts of a branch have room for more children.
    var packers = content.packed(to: 2 * pageSize, fewestChildren: 4)
    if packers.count > 1 {
      packers = content.packed(to: pageSize + pageSize / 8, fewestChildren: 3)
    }
    try content.numbers.dropFirst(packers.count).forEach(pages.delete)
    var entries = content.entries[...]
    for (index, packer) in packers.enumerated() {
      if index >= content.numbers.count { lastPage += 1 }
      let number = index < content.numbers.count ? content.numbers[index] : lastPage
      try pages.write(packer, as: number)
      parent.entries.append(packer.first!)
      parent.children.append(OrderPage.Link(page: number, count: packer.weight))
      guard content.level == 0 else { continue }
      let isSamePage = packers.count == 1 && content.numbers.count == 1
      placements += (isSamePage ? content.added[...] : entries.prefix(packer.weight)).map {
        ($0, number)
      }
      entries = entries.dropFirst(packer.weight)
    }
  }
}
