import LiveRows

/// Reads the columns that migration steps have written, while their former values can still be had back.
struct ConvertedValues {
  let catalog: Catalog
  let connection: Connection

  /// Throws at the first value that its column's codec cannot read.
  func check(after step: Migration) throws {
    let codecs = try FileHistory(reading: connection).codecs
    for table in catalog.tables where !table.isExternal {
      let converted = table.columns.map(\.name).filter {
        codecs[FileHistory.Name(table.name, $0)] == FileHistory.anyCodec
      }
      guard !converted.isEmpty, let mapping = try catalog.mapping(ofWhole: table.name) else {
        continue
      }
      for member in mapping.layout.members where converted.contains(member.name) {
        guard case .column(let codec) = member.content else { continue }
        try check(member.name, of: table, with: codec, after: step)
      }
    }
  }

  private func check(
    _ column: String, of table: TableSchema, with codec: AnyCodec, after step: Migration
  ) throws {
    _ = try connection.scan("SELECT \(name: column) FROM \(name: table.name)") { row in
      do {
        _ = try codec.decode(row[0])
        return true
      } catch {
        // The error of an app's codec may quote the value, which ours never do.
        let fault = (error as? ValueFault)?.predicate ?? "holds a value that its codec refuses"
        throw LiveRowsError(
          .invalidValue,
          "After the migration \"\(step.name)\", \(table.name).\(column) \(fault). Nothing was changed.",
          table: table.name, column: column)
      }
    }
  }
}
