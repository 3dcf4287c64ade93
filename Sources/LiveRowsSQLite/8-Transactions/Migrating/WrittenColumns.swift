import Foundation
import LiveRows

/// Reads the columns that migration steps write, so that a step which spoils a value is refused while the former
/// value can still be had. A value that could not be read before is no step's fault, and must not lock the file.
final class WrittenColumns {
  private let catalog: Catalog
  private let connection: Connection
  /// How many unreadable values each column had when a step first wrote it.
  private var excused: [FileHistory.Name: Int] = [:]

  init(of catalog: Catalog, on connection: Connection) {
    self.catalog = catalog
    self.connection = connection
  }

  /// - Parameter name: Nil for an insert.
  func willWrite(_ name: String?, of tableName: String) throws {
    guard let table = catalog.table(named: tableName), !table.isExternal else { return }
    let columns = table.columns.filter {
      (name == nil || name?.foldedName == $0.name.foldedName)
        && excused[FileHistory.Name(table.name, $0.name)] == nil
    }
    guard !columns.isEmpty else { return }
    let codecs = try FileHistory(reading: connection).codecs
    let stored = try FileSchema(reading: connection).table(named: table.name)
    for column in columns {
      let key = FileHistory.Name(table.name, column.name)
      // Where the codec changes, every value is the steps' to convert.
      let isKept =
        stored?.column(named: column.name) != nil && codecs[key] ?? column.codec == column.codec
      excused[key] = try isKept ? faults(in: column.name, of: table).count : 0
    }
  }

  /// Throws if a column has more unreadable values than before.
  func check(after step: Migration) throws {
    let codecs = try FileHistory(reading: connection).codecs
    for table in catalog.tables where !table.isExternal {
      for column in table.columns.map(\.name) {
        let key = FileHistory.Name(table.name, column)
        guard let limit = excused[key] ?? (codecs[key] == FileHistory.anyCodec ? 0 : nil),
          case (let count, let fault?) = try faults(in: column, of: table), count > limit
        else { continue }
        throw LiveRowsError(
          .invalidValue,
          "After the migration \"\(step.name)\", \(table.name).\(column) \(fault). Nothing was changed.",
          table: table.name, column: column)
      }
    }
  }

  private func faults(in column: String, of table: TableSchema) throws -> (
    count: Int, last: String?
  ) {
    let members = try catalog.mapping(ofWhole: table.name)?.layout.members
    guard case .column(let codec) = members?.first(where: { $0.name == column })?.content else {
      return (0, nil)
    }
    // This spares loading photos, none of which can fail.
    let test: SQL = codec.type == Data.self ? "typeof(\(name: column)) != 'blob'" : "1"
    var found: (count: Int, last: String?) = (0, nil)
    _ = try connection.scan("SELECT \(name: column) FROM \(name: table.name) WHERE \(test)") {
      row in
      do { _ = try codec.decode(row[0]) } catch {
        // The error of an app's codec may quote the value, which ours never do.
        found = (
          found.count + 1,
          (error as? ValueFault)?.predicate ?? "holds a value that its codec refuses"
        )
      }
      return true
    }
    return found
  }
}
