import LiveRows

/// A read-only struct that covers just some of a table's columns, so that a list need not load the
/// rest.
///
/// ```swift
/// let captions = Projection(of: photos, Caption.init,
///   Column("id", \Caption.id), Column("title", \Caption.title))
/// ```
public final class Projection<Row: LiveRow>: RowDeclaration<Row>, @unchecked Sendable {
  // Sendable, because it is immutable.

  /// Declares a projection. Its columns have the table's names and types, and include its key.
  public init<Whole, each Value>(
    of table: Table<Whole>, _ make: @escaping @Sendable (repeat each Value) -> Row,
    _ columns: repeat Column<Row, each Value>
  ) {
    var part = TableDefinition(name: table.definition.name)
    for column in repeat each columns { part.columns.append(column.definition) }
    let whole = table.definition
    super.init(
      width: part.columns.count,
      requiredKeyOffsets: part.columns.indices.filter {
        whole.keys.map(\.name).contains(part.columns[$0].name)
      },
      coding: Lazy { [part] in
        var coding = RowCoding(of: part, make: make)
        coding.encoder = nil
        return coding
      },
      layout: { [part] catalog in
        try table.register(in: &catalog)
        try part.checkIsPart(of: whole, for: Row.self)
        let schema = try catalog.add(whole)
        return (schema.name, { RowLayout(Row.self, table: schema, members: part.members) })
      })
  }
}
