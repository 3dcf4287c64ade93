import LiveRows
import LiveRowsCSQLite

/// A full-text search. `test` defines which rows match, and the indexes only find those rows
/// faster.
struct TextSearch: Sendable {
  /// The searched columns of one joined table.
  private struct Source {
    let index: TextIndex
    let key: SQL
    var fields: [String] = []
    /// If the table holds a row's members, makes a test of a member into a test of the row.
    var reachParent: (@Sendable (SQL) -> SQL)?
  }

  /// More prefixes than this are left to `test`.
  private static let mostPrefixes: Int = 16

  /// Whether one row matches, by its own text.
  let test: SQL
  /// A row that matches has a token that starts with each of these.
  private let prefixes: [String]
  private var sources: [Source] = []
  /// Whether indexes that are current find nothing but matches.
  private var isExact: Bool

  /// Nil if the text has no words.
  init?(_ text: String, in paths: [PropertyPath], of row: RowScope) throws {
    var seen = Set<Word>()
    let words = Word.all(in: text).filter { seen.insert($0).inserted }
    let prefixes = words.flatMap(\.prefixes)
    var texts: [SQL] = []
    // A word in a script without spaces is indexed as pairs of characters. A row may have all the
    // pairs in another order, so the index alone cannot decide.
    isExact = prefixes.count == words.count && prefixes.count <= Self.mostPrefixes
    for path in paths {
      var holder = row
      var property = try row.resolve(path)
      var reachParent: (@Sendable (SQL) -> SQL)?
      let members = try property.children.map {
        try CollectionSubquery($0, of: row.way + property.path.links, in: row.graph)
      }
      let toMany = property
      if case .row(let member) = members?.element {
        guard !property.rest.steps.isEmpty else { throw FilterCompiler.needsMemberProperty(path) }
        holder = member
        property = try member.resolve(property.rest)
      }
      guard let index = property.textIndex,
        let field = index.columns.firstIndex(of: property.path.column)
      else {
        throw LiveRowsError(
          .invalidQuery,
          "\"\(path)\" has no full-text index. Declare its column with .fullTextIndexed().",
          column: property.path.column)
      }
      let key = try holder.sql(for: ColumnPath(index.key, through: property.path.links))
      if let members, let graph = members.graph, let link = toMany.children?.link {
        // Starting from the members that match spares looking at every row.
        let parent = try row.sql(for: toMany.path)
        let referrer = try members.referrerColumn(link.target)
        let from = graph.from
        reachParent = { "\(parent) IN (SELECT \(referrer) FROM \(from) WHERE \($0))" }
      }
      if !sources.contains(where: { $0.key.isIdentical(to: key) }) {
        sources.append(Source(index: index, key: key, reachParent: reachParent))
      }
      sources[sources.firstIndex { $0.key.isIdentical(to: key) }!].fields.append("c\(field)")
      texts.append(
        try members == nil
          ? row.value(of: property) : FilterCompiler(row).searchedText(at: path).sql())
      if !property.guards.isEmpty || members != nil { isExact = false }
    }
    guard !paths.isEmpty else {
      throw LiveRowsError(.invalidQuery, "A full-text search needs a property to search in.")
    }
    guard !words.isEmpty else { return nil }
    self.prefixes = Array(prefixes.prefix(Self.mostPrefixes))
    test = SwiftFunction.callRaw(texts) { cells in
      let cells = cells.lazy.map { Cell(handle: $0) }.filter { $0.type == SQLITE_TEXT }
      return SQLValue(words.areFound(inUTF8: cells.map { $0.utf8 }))
    }
  }

  /// Whether the index has so few matches that reading them all is quick. Nil if it takes more than one index to say.
  func hasFewMatches(on connection: Connection) throws -> Bool? {
    guard sources.count == 1, sources[0].reachParent == nil, case let index = sources[0].index
    else { return nil }
    guard try !index.state(at: .current(on: connection), on: connection).isLost else {
      connection.foundIndexLagging = true
      return false
    }
    let query = prefixes.map { "\"\($0)\"*" }.joined(separator: " ")
    return try connection.value(
      "SELECT 1 FROM \(name: index.name) WHERE \(name: index.name) MATCH \(query) LIMIT 1 OFFSET 250"
    ) == .null
  }

  /// The condition that finds all matches, in the state of the file that `connection` is reading.
  func condition(on connection: Connection) throws -> SQL {
    // Otherwise each search of a long write would test all the rows that it has written so far.
    if connection.isWriting {
      try TextIndex.catchUp(sources.map(\.index), atMost: 2000, on: connection)
    }
    let mark = try LogMark.current(on: connection)
    var lagging: [SQL] = []
    for source in sources {
      switch try source.index.state(at: mark, on: connection) {
      case .reaches(_, true):
        lagging.append("")
      case .reaches(let reached, false):
        connection.foundIndexLagging = true
        lagging.append(" UNION ALL \(reached.keysLogged(under: source.index.table))")
      case .lost:
        connection.foundIndexLagging = true
        return test
      }
    }
    // When several tables or members are searched, each word may match in a different one.
    let found =
      (sources.count == 1 && sources[0].reachParent == nil ? [prefixes] : prefixes.map { [$0] }).map
    { words -> SQL in
      // A word holds no quote, so FTS5 can take it for nothing but text.
      let query = words.map { "\"\($0)\"*" }.joined(separator: " ")
      let tests = zip(sources, lagging).map { source, rest -> SQL in
        let isWhole = Set(source.fields).count == source.index.columns.count
        let scoped = isWhole ? query : "{\(source.fields.joined(separator: " "))}: (\(query))"
        let isFound: SQL = "\(source.key) IN (\(source.index.keys(matching: scoped))\(rest))"
        return source.reachParent?(isFound) ?? isFound
      }
      return "(\(tests.joined(by: " OR ")))"
    }
    return (found + (isExact && lagging.allSatisfy(\.text.isEmpty) ? [] : [test])).joined(
      by: " AND ")
  }
}
