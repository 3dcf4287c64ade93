/// A word of the text that a full-text index holds, or of what is searched for. How text is cut is a
/// part of the file format.
package struct Word: Hashable, Sendable {
  /// The version of the rule that splits text into words. A change to `TextFolding` counts too.
  package static let ruleVersion: Int64 = 2

  /// The most scalars kept of a word. The rest is ignored, except in scripts without spaces.
  private static let longest: Int = 64
  /// The scripts written without spaces, as prefixes of their characters' Unicode names.
  private static let unspacedScripts: [String] = [
    "THAI ", "LAO ", "KHMER ", "MYANMAR ", "TIBETAN ", "TAI ", "NEW TAI ", "AHOM ", "YI ",
    "JAVANESE ", "BALINESE ", "BUGINESE ", "BOPOMOFO ", "HIRAGANA ", "HENTAIGANA ", "KATAKANA",
  ]
  /// A cache of each scalar's kind, because looking up a Unicode name takes microseconds.
  private static let kinds: Locked<[Unicode.Scalar: Kind]> = Locked([:])

  private enum Kind: Equatable {
    case separator, letter
    /// An ideograph or an emoji, which is a word by itself.
    case single
    /// A letter of a script that is written without spaces.
    case unspaced(script: Int)
  }

  private var scalars: [Unicode.Scalar] = []
  /// Whether the word is in a script without spaces, so that a search may match any part of it.
  let isUnspaced: Bool

  /// Runs of letters and digits, without case or accents.
  package static func all(in text: String) -> [Word] {
    let spaced = text.utf8.contains(0xE2) ? text.replacingScalar("\u{200B}", with: " ") : text
    var words = [Word]()
    var last = Kind.separator
    for scalar in String(decoding: TextFolding.fold(spaced), as: UTF8.self).unicodeScalars {
      let kind = kind(of: scalar)
      defer { last = kind }
      guard kind != .separator else { continue }
      if kind != last || kind == .single {
        words.append(Word(isUnspaced: kind != .letter && kind != .single))
      }
      if kind != .letter || words[words.count - 1].scalars.count < longest {
        words[words.count - 1].scalars.append(scalar)
      }
    }
    return words
  }

  /// The words by which a stored text can be found. Persian's half space is typed as itself, as a
  /// space or not at all, so such a word counts both whole and in its parts.
  package static func all(inStored text: String) -> [Word] {
    guard text.utf8.contains(0xE2), text.unicodeScalars.contains("\u{200C}") else {
      return all(in: text)
    }
    return all(in: text) + all(in: text.replacingScalar("\u{200C}", with: " "))
  }

  /// What the index holds of a stored word. For an unspaced one, that is the pair of scalars at each place.
  package var tokens: [String] {
    isUnspaced
      ? scalars.indices.map { String(scalars: scalars[$0...].prefix(2)) }
      : [String(scalars: scalars[...])]
  }

  /// The prefixes to search the index for. A stored word that contains this word has a token
  /// starting with each of them.
  package var prefixes: [String] { isUnspaced && scalars.count > 1 ? tokens.dropLast() : tokens }

  /// Whether a stored word has this one: at its start, or anywhere if it is unspaced.
  func isFound(in stored: Word) -> Bool {
    isUnspaced
      ? stored.scalars.firstRange(of: scalars) != nil : stored.scalars.starts(with: scalars)
  }

  /// Whether some word of an ASCII text starts with this one.
  func startsWord(inASCII text: UnsafeRawBufferPointer) -> Bool {
    guard scalars.count <= text.count else { return false }
    return (0...text.count - scalars.count).contains { start in
      scalars.indices.allSatisfy { UInt32(text[start + $0].asciiLowercased) == scalars[$0].value }
        && (start == 0
          || Self.kind(of: Unicode.Scalar(text[start - 1].asciiLowercased)) == .separator)
    }
  }

  var utf8: [UInt8] { scalars.flatMap(\.utf8) }

  /// Whether no word of a folded text goes on across a place in it.
  static func isBoundary(at offset: Int, in folded: [UInt8]) -> Bool {
    guard let previous = folded[..<offset].lastIndex(where: { !UTF8.isContinuation($0) }),
      offset < folded.count
    else { return true }
    let kinds = [previous, offset].map { start in
      String(decoding: folded[start...].prefix(4), as: UTF8.self).unicodeScalars.first.map(kind)
    }
    return kinds[0] != kinds[1] || kinds[0] == .single || kinds[0] == .separator
  }

  private static func kind(of scalar: Unicode.Scalar) -> Kind {
    switch scalar.value {
    case 0x30...0x39, 0x61...0x7A: return .letter
    case ..<0x80: return .separator
    default: break
    }
    if let known = kinds.withLock({ $0[scalar] }) { return known }
    let properties = scalar.properties
    let category = scalar.properties.generalCategory
    let isMark = category == .nonspacingMark || category == .spacingMark
    let kind: Kind =
      if properties.isIdeographic || category == .otherSymbol {
        .single
      } else if properties.isAlphabetic || properties.numericType != nil || isMark {
        unspacedScripts.firstIndex(where: (properties.name ?? "").hasPrefix).map(Kind.unspaced)
          ?? .letter
      } else {
        .separator
      }
    kinds.withLock { $0[scalar] = kind }
    return kind
  }
}

extension String {
  fileprivate init(scalars: ArraySlice<Unicode.Scalar>) { self.init(UnicodeScalarView(scalars)) }

  fileprivate func replacingScalar(_ old: Unicode.Scalar, with new: Unicode.Scalar) -> String {
    String(UnicodeScalarView(unicodeScalars.lazy.map { $0 == old ? new : $0 }))
  }
}
