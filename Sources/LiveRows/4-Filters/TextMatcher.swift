/// Finds where typed words occur in a text, by the rules by which a search finds the text's row.
package struct TextMatcher: Sendable {
  /// One occurrence of one word.
  private struct Match {
    let word: Int
    /// The bytes of the folded text that it covers, or else the characters of the original.
    var span: Range<Int>
    /// 3 for a whole word, 2 for the start of one, and otherwise 1.
    let quality: Int
  }

  /// Each folded word, and whether it counts only at the start of a word.
  private let words: [(bytes: [UInt8], mustStart: Bool)]
  private let isFullText: Bool

  init(_ typed: String, isFullText: Bool) {
    var seen = Set<[UInt8]>()
    let all =
      isFullText
      ? Word.all(in: typed).map { ($0.utf8, !$0.isUnspaced) }
      : (TypedText(typed)?.words ?? []).map { ($0, false) }
    words = all.filter { seen.insert($0.0).inserted }
    self.isFullText = isFullText
  }

  var isEmpty: Bool { words.isEmpty }

  /// The longest run of typed bytes that stands unchanged in the natural sort key of a text which has it. Digits and
  /// control characters are written otherwise there, and a search takes two apostrophes for one.
  package var longestPlainRun: [UInt8]? {
    let runs = words.filter { !$0.bytes.contains(0xE0) }.flatMap { word in
      word.bytes.split {
        $0 < 2 || $0 &- 48 < 10 || $0 == UInt8(ascii: "'") || (isFullText && $0 >= 0x80)
      }
    }
    return runs.max { $0.count < $1.count }.map(Array.init)
  }

  func ranges(in text: String) -> [Range<String.Index>] {
    var merged: [Range<Int>] = []
    for match in matches(in: text).map(\.span) {
      guard let last = merged.last, match.lowerBound <= last.upperBound else {
        merged.append(match)
        continue
      }
      merged[merged.count - 1] = last.lowerBound..<max(last.upperBound, match.upperBound)
    }
    let indices = merged.isEmpty ? [] : text.indices + [text.endIndex]
    return merged.map { indices[$0.lowerBound]..<indices[$0.upperBound] }
  }

  func snippet(of text: String, length: Int) -> String {
    let line = text.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    let characters = Array(line)
    let length = max(length, 1)
    guard characters.count > length else { return line }
    let core = densestRun(of: matches(in: line), length: length)
    var start = max(min(core.lowerBound - (length - core.count) / 2, characters.count - length), 0)
    var end = start + length
    // Where there is a space to cut at, no word is cut in two.
    if start > 0, let space = (start - 1..<core.lowerBound).first(where: { characters[$0] == " " })
    {
      start = space + 1
    }
    if end < characters.count,
      let space = (max(core.upperBound, start + 1)...end).last(where: { characters[$0] == " " })
    {
      end = space
    }
    return (start > 0 ? "…" : "") + String(characters[start..<end])
      + (end < characters.count ? "…" : "")
  }

  /// - Parameter texts: Those of each searched property, the most telling first.
  package func relevance(of texts: [String]) -> Double {
    var best = Array(repeating: 0.0, count: words.count)
    for (rank, text) in texts.enumerated() {
      let folded = fold(text)
      for match in matches(inFolded: folded) {
        let share = Double(match.span.count) / Double(folded.count)
        best[match.word] = max(
          best[match.word], (Double(match.quality) + share / 4) / Double(rank + 1))
      }
    }
    return best.reduce(0, +)
  }

  private func fold(_ text: String) -> [UInt8] {
    TypedText.searchable(
      isFullText && text.utf8.contains(0xE2) ? text.replacing("\u{200B}", with: " ") : text)
  }

  /// The matches in the order of their starts, each with the characters that it covers.
  private func matches(in text: String) -> [Match] {
    // Each character is folded alone, so that each byte can be traced to one.
    var folded = [UInt8]()
    var owners = [Int]()
    var extraStarts = Set<Int>()
    for (index, character) in text.enumerated() {
      folded += fold(String(character))
      owners += repeatElement(index, count: folded.count - owners.count)
      // What follows Persian's half space can be searched for by itself.
      if character.unicodeScalars.last == "\u{200C}" { extraStarts.insert(folded.count) }
    }
    return matches(inFolded: folded, extraStarts: extraStarts).map { match in
      var match = match
      match.span = owners[match.span.lowerBound]..<owners[match.span.upperBound - 1] + 1
      return match
    }.sorted { $0.span.lowerBound < $1.span.lowerBound }
  }

  private func matches(inFolded folded: [UInt8], extraStarts: Set<Int> = []) -> [Match] {
    var matches: [Match] = []
    for (index, (bytes, mustStart)) in words.enumerated() {
      for start in folded.indices
      where folded[start] == bytes[0] && folded[start...].starts(with: bytes) {
        let end = start + bytes.count
        let isStart = extraStarts.contains(start) || Word.isBoundary(at: start, in: folded)
        guard isStart || !mustStart else { continue }
        matches.append(
          Match(
            word: index, span: start..<end,
            quality: !isStart ? 1 : Word.isBoundary(at: end, in: folded) ? 3 : 2))
      }
    }
    return matches
  }

  /// The first run of at most `length` characters that holds the most different words.
  private func densestRun(of matches: [Match], length: Int) -> Range<Int> {
    guard let first = matches.first?.span else { return 0..<0 }
    var best = first.prefix(length)
    var mostWords = 1
    var counts = [Int: Int]()
    var oldest = 0
    for (newest, match) in matches.enumerated() {
      counts[match.word, default: 0] += 1
      while oldest < newest,
        match.span.upperBound - matches[oldest].span.lowerBound > length
      {
        counts[matches[oldest].word] = counts[matches[oldest].word].flatMap {
          $0 > 1 ? $0 - 1 : nil
        }
        oldest += 1
      }
      if counts.count > mostWords {
        best = matches[oldest].span.lowerBound..<match.span.upperBound
        mostWords = counts.count
      }
    }
    return best
  }
}
