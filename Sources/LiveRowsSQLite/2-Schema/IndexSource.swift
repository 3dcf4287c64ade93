/// The parts of a CREATE INDEX statement that no pragma reports: expressions, and the condition.
struct IndexSource {
  /// Each indexed term, without its direction.
  private(set) var terms: [String] = []
  private(set) var condition: String?

  init(_ sql: String) {
    var tokens = Self.tokens(of: sql).drop { $0 != "(" }.dropFirst()
    var term = [String]()
    var depth = 0
    while let token = tokens.popFirst() {
      if depth == 0, token == "," || token == ")" {
        while term.last == " " { term.removeLast() }
        if ["asc", "desc"].contains(term.last?.foldedName) { term.removeLast() }
        terms.append(term.joined())
        term = []
        if token == ")" { break }
      } else {
        depth += token == "(" ? 1 : token == ")" ? -1 : 0
        term.append(token)
      }
    }
    let clause = tokens.drop { $0.foldedName != "where" }.dropFirst().filter { $0 != ";" }
    condition = clause.isEmpty ? nil : clause.joined()
  }

  /// The names that an expression may use as columns, folded and without their quotes.
  static func names(in expression: String) -> Set<String> {
    Set(
      tokens(of: expression).map { token in
        guard let first = token.first, "\"`['".contains(first) else { return token.foldedName }
        return String(token.dropFirst().dropLast()).replacing("\(first)\(first)", with: "\(first)")
          .foldedName
      })
  }

  /// A column's default as an expression. There, a lone name means that name as text.
  static func expression(forDefault text: String) -> String {
    let keywords = ["true", "false", "null", "current_time", "current_date", "current_timestamp"]
    guard tokens(of: text).count == 1, let first = text.first, !keywords.contains(text.foldedName)
    else { return text }
    if "\"`[".contains(first) { return String(text.dropFirst().dropLast()).quotedText }
    return first.isLetter || first == "_" ? text.quotedText : text
  }

  /// Words, quoted runs and single marks. Space and comments become one space each.
  static func tokens(of sql: String) -> [String] {
    var rest = Array(sql.utf8)[...]
    var tokens: [String] = []
    while !rest.isEmpty {
      let length = tokenLength(at: rest)
      tokens.append(isBlank(rest) ? " " : String(decoding: rest.prefix(length), as: UTF8.self))
      rest = rest.dropFirst(length)
    }
    return tokens
  }

  /// Whether the text starts with a space or a comment.
  static func isBlank(_ text: ArraySlice<UInt8>) -> Bool {
    text[text.startIndex] <= 32 || text.starts(with: "--".utf8) || text.starts(with: "/*".utf8)
  }

  static func tokenLength(at text: ArraySlice<UInt8>) -> Int {
    func length(through end: String, from offset: Int) -> Int {
      text.dropFirst(offset).firstRange(of: end.utf8).map { $0.upperBound - text.startIndex }
        ?? text.count
    }
    switch Unicode.Scalar(text[text.startIndex]) {
    case "-" where isBlank(text): return length(through: "\n", from: 2)
    case "/" where isBlank(text): return length(through: "*/", from: 2)
    case "[": return length(through: "]", from: 1)
    case let mark where mark == "\"" || mark == "'" || mark == "`":
      let quote = String(mark)
      var end = length(through: quote, from: 1)
      while text.dropFirst(end).starts(with: quote.utf8) {
        end = length(through: quote, from: end + 1)
      }
      return end
    default:
      let word = text.prefix {
        $0 >= 0x80 || ($0 | 0x20) &- 97 < 26 || $0 &- 48 < 10 || $0 == UInt8(ascii: "_")
          || $0 == UInt8(ascii: "$")
      }
      return max(1, word.count)
    }
  }
}
