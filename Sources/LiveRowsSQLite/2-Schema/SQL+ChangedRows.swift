extension SQL {
  /// Selects a row for each that an UPDATE or a DELETE would change. It is nil for any other statement, and need not
  /// be valid for an unusual one.
  init?(rowsChangedBy statement: Statement, arguments: ArraySlice<Argument>) {
    let text = Array(statement.text.utf8)
    var rest = text[...]
    var source: ArraySlice<UInt8>?
    var start: Int?
    var depth = 0
    var skipped = 0
    while let first = rest.first {
      let token = rest.prefix(IndexSource.tokenLength(at: rest))
      let isWord = { (word: String) in
        depth == 0 && token.count == word.utf8.count
          && zip(token, word.utf8).allSatisfy { $0 | 0x20 == $1 }
      }
      if start == nil, !IndexSource.isBlank(rest) {
        guard isWord("update") || isWord("delete") else { return nil }
        start = token.endIndex
        guard isWord("update") else {
          self.init(
            text: "SELECT 1" + String(decoding: rest.dropFirst(token.count), as: UTF8.self),
            binding: Array(arguments))
          return
        }
      }
      if let start, source == nil, isWord("set") { source = text[start..<token.startIndex] }
      if isWord("where") { break }
      if first == UInt8(ascii: "?") { skipped += 1 }
      depth += first == UInt8(ascii: "(") ? 1 : first == UInt8(ascii: ")") ? -1 : 0
      rest = rest.dropFirst(token.count)
    }
    guard let source else { return nil }
    self.init(
      text: "SELECT 1 FROM " + String(decoding: source + rest, as: UTF8.self),
      binding: Array(arguments.dropFirst(skipped)))
  }
}
