import LiveRows

/// All that a declaration says about writing its rows, which are given by the address of their struct.
struct RowEncoder: Sendable {
  struct Rule: Sendable {
    let name: Violation.Rule
    /// The column that it is a rule of, or nil if it is one of the whole row.
    let column: Int?
    /// The properties to blame.
    let properties: [PropertyPath]
    let holds: @Sendable (UnsafeRawPointer) -> Bool

    init<Row>(
      _ name: Violation.Rule, column: Int?, properties: [PropertyPath],
      _ test: @escaping @Sendable (Row) -> Bool
    ) {
      self.init(
        name, column: column, properties: properties,
        holds: { test($0.assumingMemoryBound(to: Row.self).pointee) })
    }

    private init(
      _ name: Violation.Rule, column: Int?, properties: [PropertyPath],
      holds: @escaping @Sendable (UnsafeRawPointer) -> Bool
    ) {
      self.name = name
      self.column = column
      self.properties = properties
      self.holds = holds
    }
  }

  /// The table's own struct.
  let rowType: Any.Type
  /// One for each column of the table, in order.
  var fields: [ColumnEncoder] = []
  var properties: [PropertyPath] = []
  var rules: [Rule] = []
  /// The members of a join that are not written.
  var joined: [JoinedMember] = []

  mutating func add<Row, Value>(_ column: Column<Row, Value>) {
    let getter = column.property
    let path = PropertyPath(column.property.keyPath)
    rules += column.definition.rules.map { name, holds in
      Rule(name, column: fields.count, properties: [path]) { (row: Row) in
        withUnsafePointer(to: row[keyPath: getter.keyPath]) { holds($0) }
      }
    }
    fields.append(ColumnEncoder(column))
    properties.append(path)
  }

  /// The encoder for a struct that holds this encoder's struct as `property`.
  func embedded<Outer, Inner>(at property: Getter<Outer, Inner>) -> RowEncoder {
    var encoder = self
    encoder.fields = fields.map { $0.embedded(at: property) }
    encoder.joined = joined.map { $0.embedded(at: property) }
    encoder.rules = rules.map { rule in
      Rule(rule.name, column: rule.column, properties: rule.properties) { (row: Outer) in
        withUnsafePointer(to: row[keyPath: property.keyPath]) { rule.holds($0) }
      }
    }
    return encoder
  }
}
