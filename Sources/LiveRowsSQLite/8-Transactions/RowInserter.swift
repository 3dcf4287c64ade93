import LiveRows

/// Adds the rows of one call of `insert(contentsOf:)`.
struct RowInserter<Row: LiveRow> {
  /// How many rows one statement of a large insert takes. SQLite then opens the table and its indexes once for all.
  private static var runLength: Int { 64 }

  let writer: TableWriter
  private let mapping: Mapping<Row>
  private let db: StoreWriteTransaction
  private let connection: Connection
  private let hasComputedID: Bool
  /// The columns whose targets may be spelt otherwise, or have other keys by now.
  private let references: [Int]
  private var untested: [MemberOrderCheck.Group]
  private var bulk: BulkWrite
  private var count: Int = 0

  init(for mapping: Mapping<Row>, in db: StoreWriteTransaction) throws {
    let writer = try mapping.tableWriter()
    let table = writer.table
    self.writer = writer
    self.mapping = mapping
    self.db = db
    connection = try db.activeConnection()
    hasComputedID = mapping.hasComputedID
    untested = mapping.untestedRootColumns
    bulk = try BulkWrite(of: table.name, in: db)
    let hasFormerTargets = try !table.references.isEmpty && db.formerKeys() != nil
    references = table.columns.indices.filter { column in
      db.catalog.uuidReferences[table.name]?.columns.contains(column) == true
        || hasFormerTargets && table.references.contains { $0.column == table.columns[column].name }
    }
  }

  /// Takes in that there are at least `total` rows, and returns whether that has stopped their logging.
  @discardableResult
  mutating func expect(_ total: Int) throws -> Bool {
    try bulk.isNowLarge(at: total) && bulk.stopLogging([writer.table.name])
  }

  mutating func insert(_ rows: UnsafeBufferPointer<Row>, with single: Statement) throws {
    var rest = rows[...]
    if try expect(rows.count), references.isEmpty, mapping.joined == nil,
      !mapping.hasOtherKeySpellings,
      !writer.table.isExternal, !bulk.isCaptured(writer.table.name),
      writer.statements.writable.count <= 256
    {
      try connection.withStatement(SQL(text: writer.statements.insert(rows: Self.runLength))) {
        several in
        while rest.count >= Self.runLength {
          let done = try insertRun(at: rows.baseAddress! + rest.startIndex, with: several)
          // The row at fault, if there is one, throws its own error here.
          for row in rest.prefix(Self.runLength).dropFirst(done) { try insert(row, with: single) }
          rest = rest.dropFirst(Self.runLength)
        }
      }
    }
    for row in rest { try insert(row, with: single) }
  }

  mutating func insert(_ row: Row, with statement: Statement) throws {
    try connection.checkTransaction()
    count += 1
    try expect(count)
    try check(row)
    if mapping.hasOtherKeySpellings { try mapping.refuseTwin(of: row.id, on: connection) }
    do {
      let testsOrder = try withUnsafePointer(to: row) { row in
        try writer.bind(row, to: statement)
        return try canTestOrder(row)
      }
      if !references.isEmpty { try respellReferences(of: row, in: statement) }
      if testsOrder {
        try connection.withSavepoint {
          try statement.run()
          _ = try mapping.selection.find(Item(id: row.id), on: connection)
        }
        untested = mapping.untestedRootColumns
      } else {
        try statement.run()
      }
    } catch {
      throw db.catalog.explaining(writer.explaining(error, writing: row), id: row.id)
    }
    if let joined = mapping.joined {
      try db.require(joined.given(in: row), of: row, toBeStoredBy: mapping)
    }
  }

  /// Inserts a run of rows as far as nothing about them is unusual, and returns how many that was.
  private func insertRun(at first: UnsafePointer<Row>, with statement: Statement) throws -> Int {
    try connection.checkTransaction()
    let needsCheck = hasComputedID || !writer.rules.isEmpty
    do {
      for place in 0..<Self.runLength {
        if needsCheck { try check(first[place]) }
        if try canTestOrder(first + place) { return 0 }
        try writer.bind(first + place, to: statement, place: place)
      }
    } catch {
      return 0
    }
    do {
      try statement.run()
      return Self.runLength
    } catch let error as LiveRowsError where error.code == .constraint {
      defer { statement.clear() }
      return connection.changedRows
    }
  }

  private func check(_ row: Row) throws {
    if !writer.rules.isEmpty { try mapping.validate(row) }
    if hasComputedID { try mapping.checkID(of: row) }
  }

  /// Whether reading the row back would show if some of its columns are declared in the wrong order.
  private func canTestOrder(_ row: UnsafeRawPointer) throws -> Bool {
    try !untested.isEmpty
      && untested.contains { try $0.differs { try writer.value(of: row, at: $0) } }
  }

  private func respellReferences(of row: Row, in statement: Statement) throws {
    let table = writer.table
    let former = table.references.isEmpty ? nil : try db.formerKeys()
    let spellings = db.catalog.uuidReferences[table.name]
    try mapping.bind(references, of: row, to: statement, on: connection) { value, column in
      let value = try former?.current(value, in: table.columns[column].name, of: table) ?? value
      return try spellings?.spell(value, at: column, on: connection) ?? value
    }
  }
}
