/// The SQL that reads and writes single rows of a table. The typed API, undo and sync all use it.
///
/// A row is the values of `columns`, in order. Each statement that names a row takes its key last.
package struct RowStatements: Hashable, Sendable {
  package let table: String
  package let columns: [String]
  package let keyIndices: [Int]
  /// The indices of the columns that SQLite does not generate.
  package let writable: [Int]
  /// Takes the writable columns.
  package let insert: String
  package let exists: String
  package let select: String
  package let delete: String
  private let updateStart: String
  private let assignments: [String?]
  private let keyTest: String

  /// - Parameter schema: Its key must be among its columns.
  package init(_ schema: TableSchema) {
    let names = schema.columns.map(\.name.quotedName)
    table = schema.name
    columns = schema.columns.map(\.name)
    keyIndices = schema.key.map { key in schema.columns.firstIndex { $0.name == key }! }
    writable = columns.indices.filter { !schema.columns[$0].isGenerated }
    let quoted = table.quotedName
    let key = keyIndices.map { names[$0] }
    let written = writable.map { names[$0] }
    keyTest = " WHERE " + key.map { "\($0) = ?" }.joined(separator: " AND ")
    insert =
      "INSERT INTO \(quoted) (\(written.joined(separator: ", ")))"
      + " VALUES (\(written.map { _ in "?" }.joined(separator: ", ")))"
    exists = "SELECT 1 FROM \(quoted)\(keyTest)"
    select = "SELECT \(names.joined(separator: ", ")) FROM \(quoted)\(keyTest)"
    delete = "DELETE FROM \(quoted)\(keyTest)"
    updateStart = "UPDATE \(quoted) SET "
    assignments = zip(schema.columns, names).map { $0.isGenerated ? nil : "\($1) = ?" }
  }

  /// Takes the writable columns of several rows. It stops at a row that breaks a constraint and keeps those before,
  /// so SQLite need not be able to undo it.
  func insert(rows: Int) -> String {
    let row = ", (\(writable.map { _ in "?" }.joined(separator: ", ")))"
    return "INSERT OR FAIL" + insert.dropFirst("INSERT".count)
      + String(repeating: row, count: rows - 1)
  }

  /// The statement that sets some columns, and the indices of those that it takes.
  ///
  /// - Returns: Nil if none of them can be written.
  package func update(_ changed: [Int]) -> (text: String, columns: [Int])? {
    let taken = changed.filter { assignments[$0] != nil }
    guard !taken.isEmpty else { return nil }
    return (updateStart + taken.map { assignments[$0]! }.joined(separator: ", ") + keyTest, taken)
  }

  /// The statement that turns the row `old` into `new`, and the values that it takes. Columns that are
  /// the same in both are not written.
  ///
  /// - Parameter old: Nil for a row that is not there.
  /// - Returns: Nil if there is nothing to write.
  package func write<Value: Equatable>(_ new: [Value], over old: [Value]?) -> (
    text: String, arguments: [Value]
  )? {
    guard let old else {
      return (insert, writable.count == new.count ? new : writable.map { new[$0] })
    }
    return update(new.indices.filter { new[$0] != old[$0] }).map {
      ($0.text, $0.columns.map { new[$0] } + keyIndices.map { old[$0] })
    }
  }
}
