import Foundation
import LiveRows
import LiveRowsCSQLite

/// Finds the first rows in natural order through SQLite's own index of the text, while there is no stored order.
///
/// That index is in the order of bytes, so it is a trie: the texts that start alike lie together. None of them sorts
/// before that start does. So the start that sorts first is taken next, and either read or split by its next scalar,
/// until the page is full of rows that sort before all other starts.
struct IndexDescent {
  /// The texts that start with `start`, or only those equal to it.
  private struct Branch {
    let start: [UInt8]
    let isWhole: Bool
    /// No row of the branch has a lesser sort key.
    let bound: [UInt8]
  }

  /// A branch with no more rows than this is read, rather than split.
  private static let fewRows: Int = 24
  /// How many times to ask the index before a scan is the better bet.
  private static let mostSeeks: Int = 4000

  private let plan: QueryPlan
  private let connection: Connection
  private let column: SQL
  /// Whether the rows are under sections of the text's initials.
  private let hasInitials: Bool
  /// Selects the text that lies some rows into a range.
  private let seek: SQL

  /// Nil unless the order starts with ascending text of the root that has an index, and the table is long and unfiltered.
  init?(for plan: QueryPlan, on connection: Connection) throws {
    let first = plan.terms[0]
    if case .initial(nil) = first.style, !first.isDescending, first.readsSame(as: plan.terms[1]) {
      hasInitials = true
    } else {
      hasInitials = false
    }
    let term = plan.terms[hasInitials ? 1 : 0]
    guard !plan.hasFilter, case .natural = term.style, !term.isDescending, let sort = term.sort,
      sort.formula == nil,
      case let property = try plan.selection.resolve(sort.path), property.isPlainColumn,
      property.path.links.isEmpty,
      property.codec?.type == String.self, try connection.value("PRAGMA encoding").text == "UTF-8"
    else { return nil }
    let table: SQL = "\(name: plan.selection.table.name) AS t0"
    self.plan = plan
    self.connection = connection
    column = "t0.\(name: property.path.column) COLLATE BINARY"
    seek =
      "SELECT \(column) FROM \(table) WHERE \(column) >= ? AND \(column) < ? ORDER BY \(column) LIMIT 1 OFFSET ?"
    guard try connection.value("SELECT 1 FROM \(table) LIMIT 1 OFFSET 1000") != .null,
      try connection.plan(of: seek).allSatisfy({ $0.hasPrefix("SEARCH") })
    else { return nil }
  }

  /// Nil if that would take long, as for texts that all sort alike.
  func fill(_ empty: Page) throws -> Page? {
    let scan = try plan.scan(on: connection)
    let decode = plan.selection.makeDecoder()
    var page = empty
    var last: [UInt8]?
    func read(_ test: SQL) throws {
      _ = try connection.scan("\(scan) AND \(test)") { row in
        page.add(try plan.item(at: row, decode: decode))
        return true
      }
      if page.isFull { last = page.nearest.last?.key.withBytes(Array.init) }
    }
    // NULL and numbers sort before all text, unless nil is placed last. Under initials they come after the letters.
    if !plan.terms[0].isNullHighest, !hasInitials { try read("\(column) IS NULL") }
    try read("\(column) < ''")
    // A text that starts with this byte is not UTF-8, and lies in no branch.
    guard try text(from: [0xFF], to: [0xFF, 0xFF], skipping: 0) == nil else { return nil }
    var branches = [Branch(start: [], isWhole: false, bound: [])]
    var seeks = 0
    while let branch = branches.popLast(), seeks < Self.mostSeeks {
      if let last, last.lexicographicallyPrecedes(branch.bound) {
        return hasInitials && last[0] != 0 ? nil : page
      }
      let end = branch.isWhole ? branch.start + [0] : Self.end(of: branch.start)
      seeks += 1
      guard try !branch.isWhole && text(from: branch.start, to: end, skipping: Self.fewRows) != nil
      else {
        try read(
          "\(column) >= \(exactly: .malformedText(Data(branch.start))) AND \(column) < \(exactly: .malformedText(Data(end)))"
        )
        continue
      }
      var next = branch.start
      while seeks < Self.mostSeeks, let text = try text(from: next, to: end, skipping: 0) {
        seeks += 1
        let scalar = String(decoding: text.dropFirst(branch.start.count).prefix(4), as: UTF8.self)
          .unicodeScalars.first
        let start = branch.start + (scalar.map { Array($0.utf8) } ?? [])
        guard text.starts(with: start) else { return nil }
        let child = Branch(start: start, isWhole: scalar == nil, bound: bound(of: start))
        branches.insert(
          child,
          at: branches.indices.partitionPoint {
            branches[$0].bound.lexicographicallyPrecedes(child.bound)
          })
        next = scalar == nil ? start + [0] : Self.end(of: start)
      }
    }
    return nil
  }

  private func text(from start: [UInt8], to end: [UInt8], skipping count: Int) throws -> [UInt8]? {
    let arguments: [SQL.Argument] = [
      .malformedText(Data(start)), .malformedText(Data(end)), .value(.integer(Int64(count))),
    ]
    return try connection.withStatement(SQL(text: seek.text, binding: arguments)) {
      try $0.step() ? Array($0.cursor.cell(0).utf8) : nil
    }
  }

  /// The first bytes after all that start with `start`. No byte of UTF-8 is 0xFF.
  private static func end(of start: [UInt8]) -> [UInt8] {
    start.isEmpty ? [0xFF] : start.dropLast() + [start[start.count - 1] + 1]
  }

  /// The sort key of a start, as far as no later scalar can lower it. Those that begin with 0xE0 can be rearranged.
  private func bound(of start: [UInt8]) -> [UInt8] {
    let buffer = KeyBuffer()
    if hasInitials {
      // An initial is that of the first two scalars that show.
      let text = String(decoding: start, as: UTF8.self)
      guard let first = text.unicodeScalars.first, first.value > 32,
        first.isASCII
          || (text.unicodeScalars.count > 1 && first.properties.isAlphabetic
            && !TextFolding.fold(String(first)).isEmpty)
      else { return [] }
      buffer.append(initialOf: text, collatedBy: nil)
    }
    let initial = SortKey(buffer, start: 0, sectionEnd: buffer.count).section
    start.withUnsafeBytes { buffer.append(naturalText: $0) }
    return initial
      + SortKey(buffer, start: initial.count, sectionEnd: initial.count).withBytes {
        $0.dropLast().prefix { $0 != 0xE0 }.map { $0 }
      }
  }
}
