import LiveRows

/// A ``Table``, a ``Join``, a ``Projection`` or an ``OrderIndex``: a part of a store's schema.
public class Declaration: @unchecked Sendable {  // It and its subclasses are immutable.
  init() {}

  /// The table, if this is a ``Table``.
  package func tableSchema() throws -> TableSchema? { nil }

  /// Checks the declaration, and adds it and all that it builds on to `catalog`.
  func register(in catalog: inout Catalog) throws {}
}

/// How rows of one type are read, written and compared, with the type erased.
struct RowCoding: Sendable {
  let decoder: AnyRowDecoder
  var encoder: RowEncoder?
  let differs: RowComparison
}

/// Adds a declaration's tables to a catalog. It gives the root table's name, and what makes the layout.
typealias LayoutMaker =
  @Sendable (inout Catalog) throws -> (table: String, make: @Sendable () -> RowLayout)

/// A declaration of how rows of one type are stored.
public class RowDeclaration<Row: LiveRow>: Declaration, @unchecked Sendable {  // Immutable.
  /// How many columns `decoder` reads.
  let width: Int
  /// The offsets of the columns that hold the keys of the row and of every row that it requires.
  let requiredKeyOffsets: [Int]
  /// An app's first screen uses few of its tables, so this is made when it is needed.
  let coding: Lazy<RowCoding>
  private let makeLayout: LayoutMaker

  /// Reads a row from the next columns of a statement.
  var decoder: RowDecoder<Row> { unsafeDowncast(coding.value.decoder, to: RowDecoder<Row>.self) }
  /// Nil if the type is read-only.
  var encoder: RowEncoder? { coding.value.encoder }
  /// Whether two rows differ in any column that they are read from.
  var differs: RowComparison { coding.value.differs }

  init(
    width: Int, requiredKeyOffsets: [Int], coding: Lazy<RowCoding>, layout: @escaping LayoutMaker
  ) {
    self.width = width
    self.requiredKeyOffsets = requiredKeyOffsets
    self.coding = coding
    makeLayout = layout
  }

  override func register(in catalog: inout Catalog) throws { _ = try entry(in: &catalog) }

  /// The layout as a part of another, which brings this declaration into the schema.
  @Sendable final func registeredLayout(in catalog: inout Catalog) throws -> RowLayout {
    try entry(in: &catalog).layout.value
  }

  /// Adds the orders that the declaration implies.
  func addOrders(of entry: Catalog.Entry, to orders: StoredOrders) {}

  private func entry(in catalog: inout Catalog) throws -> Catalog.Entry {
    if let known = catalog.entries[ObjectIdentifier(self)] { return known }
    let (table, make) = try makeLayout(&catalog)
    let layout = Lazy { [coding] in
      var layout = make()
      layout.decoder = coding.value.decoder
      return layout
    }
    let entry = Catalog.Entry(table: table, layout: layout) { [self, orders = catalog.orders] in
      try Mapping(self, layout: layout.value, orders: orders)
    }
    try catalog.add(entry, for: Row.self, declaredBy: self)
    addOrders(of: entry, to: catalog.orders)
    return entry
  }

  /// Reads a row that a LEFT JOIN may not have found.
  var optionalDecoder: RowDecoder<Row?> {
    RowDecoder { [decoder, requiredKeyOffsets, width] row in
      if requiredKeyOffsets.allSatisfy({ !row.cell(row.column + $0).isNull }) {
        return try decoder.read(&row)
      }
      row.column += width
      return nil
    }
  }
}
