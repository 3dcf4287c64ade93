import Foundation

/// What a user has typed into a search field, each of whose words must occur somewhere in a row's texts.
package struct TypedText: Sendable {
  let words: [[UInt8]]

  /// Nil if the text has no words.
  package init?(_ text: String) {
    words = text.split(whereSeparator: \.isWhitespace).map { Self.searchable(String($0)) }.filter {
      !$0.isEmpty
    }
    if words.isEmpty { return nil }
  }

  package func isFound(in texts: [String]) -> Bool {
    let texts = texts.map { Self.searchable($0) }
    return words.allSatisfy { word in texts.contains { $0.holds(word) } }
  }

  /// Whether each word occurs in one of `count` UTF-8 texts. ASCII texts are searched without a
  /// copy.
  package func isFound(inTexts count: Int, _ text: (Int) -> UnsafeRawBufferPointer) -> Bool {
    // This runs on every row of a scan, so the words are borrowed rather than retained one by one.
    words.withUnsafeBufferPointer { words in
      words.indices.allSatisfy { word in
        words[word].withUnsafeBytes { word in
          (0..<count).contains { index in
            let text = text(index)
            return text.isASCII
              ? text.holds(word) : Self.searchable(text).withUnsafeBytes { $0.holds(word) }
          }
        }
      }
    }
  }

  private static func searchable(_ utf8: UnsafeRawBufferPointer) -> [UInt8] {
    utf8.contains(0xE2) ? searchable(String(decoding: utf8, as: UTF8.self)) : TextFolding.fold(utf8)
  }

  /// Phones type a curly apostrophe where most data has a straight one.
  static func searchable(_ text: String) -> [UInt8] {
    TextFolding.fold(text.utf8.contains(0xE2) ? text.replacing("’", with: "'") : text)
  }
}

extension [Word] {
  /// Whether each word of a full-text search is found in one of a row's texts.
  package func areFound(in texts: [String]) -> Bool {
    let stored = texts.flatMap(Word.all(inStored:))
    return allSatisfy { stored.contains(where: $0.isFound) }
  }

  /// The same, without taking ASCII texts apart.
  package func areFound(inUTF8 texts: [UnsafeRawBufferPointer]) -> Bool {
    guard texts.allSatisfy({ $0.isASCII }) else {
      return areFound(in: texts.map { String(decoding: $0, as: UTF8.self) })
    }
    return allSatisfy { word in texts.contains { word.startsWord(inASCII: $0) } }
  }
}

extension [UInt8] {
  fileprivate func holds(_ word: [UInt8]) -> Bool {
    withUnsafeBytes { text in word.withUnsafeBytes(text.holds) }
  }
}

extension UnsafeRawBufferPointer {
  /// Whether it holds a folded word, whatever the case of its own ASCII letters.
  fileprivate func holds(_ word: UnsafeRawBufferPointer) -> Bool {
    guard let first = word.first, word.count <= count else { return false }
    // The first test passes a little more than it should, in return for having no branch of its own.
    for start in 0...count - word.count where self[start] | 0x20 == first | 0x20 {
      var length = 0
      while length < word.count, self[start + length].asciiLowercased == word[length] {
        length += 1
      }
      if length == word.count { return true }
    }
    return false
  }
}
