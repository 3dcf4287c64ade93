import Foundation

/// Swift holds text equal in all its Unicode spellings, while an index goes by bytes. So each spelling
/// is looked up.
enum TextSpellings {
  private static let mostSpellings: Int = 16
  private static let mostRanges: Int = 64

  /// The scalars that composing never gives, such as the Kelvin sign, by the text that each equals.
  /// These ranges hold all such scalars that stand for text of the basic plane.
  private static let variants: [String: [String]] = {
    let ranges: [ClosedRange<UInt32>] = [
      0x340...0x387, 0x958...0xB5D, 0xF43...0xFB9, 0x1F71...0x2001, 0x2126...0x212B,
      0x2329...0x232A, 0x2ADC...0x2ADC, 0xF900...0xFB4E, 0x2F800...0x2FA1D,
    ]
    let texts: [String] = ranges.joined().compactMap { Unicode.Scalar($0) }.map { String($0) }
    return Dictionary(grouping: texts) { $0 }
  }()

  /// Of ASCII, only these three have another spelling: the Kelvin sign, the Greek question mark and
  /// the Greek varia.
  static func hasOneSpelling(_ byte: UInt8) -> Bool {
    byte < 0x80 && !"K;`".utf8.contains(byte)
  }

  /// A condition that an index can serve, and that holds at least wherever `column` equals one of
  /// `texts`, or starts with one. It is just true if there is none.
  static func bounds(of column: SQL, for texts: [String], atStart: Bool) -> SQL {
    let bytes: SQL = "\(column) COLLATE BINARY"
    var wholes: [SQL] = []
    var ranges: [SQL] = []
    for text in texts {
      let (starts, isWhole) = Self.starts(of: text)
      for start in starts {
        if isWhole, !atStart {
          wholes.append("\(start)")
          continue
        }
        guard let end = Self.end(after: start), ranges.count < mostRanges else {
          return SQL(truth: true)
        }
        ranges.append("(\(bytes) >= \(start) AND \(bytes) < \(end))")
      }
    }
    if !wholes.isEmpty { ranges.append("\(bytes) IN (\(wholes.joined(by: ", ")))") }
    return SQL.either(ranges)
  }

  /// Every spelling of the text, or else of as many of its first characters as can be listed.
  private static func starts(of text: String) -> (starts: [String], isWhole: Bool) {
    var found: [String] = [""]
    for character in text {
      guard let ways = spellings(of: character), found.count * ways.count <= mostSpellings else {
        return (found, false)
      }
      if ways.count == 1 {
        for index in found.indices { found[index] += ways[0] }
      } else {
        found = found.flatMap { start in ways.map { start + $0 } }
      }
    }
    return (found, true)
  }

  /// Nil if they cannot be listed with certainty. Two marks may change places, malformed text is read
  /// as U+FFFD, and Foundation may not know the newest characters beyond the basic plane.
  private static func spellings(of character: Character) -> [String]? {
    let text = String(character)
    if text.utf8.allSatisfy(hasOneSpelling) { return [text] }
    let decomposed = text.decomposedStringWithCanonicalMapping
    let scalars = Array(decomposed.unicodeScalars)
    let marks = scalars.filter { $0.properties.canonicalCombiningClass != .notReordered }
    guard decomposed == text, scalars.count <= 4, marks.count <= 1,
      scalars.allSatisfy({ $0.value < 0xFFFD })
    else { return nil }
    return spellings(ofDecomposed: scalars[...])
  }

  /// Each way to write some first scalars as one, followed by each spelling of the rest.
  private static func spellings(ofDecomposed scalars: ArraySlice<Unicode.Scalar>) -> [String] {
    guard !scalars.isEmpty else { return [""] }
    return scalars.indices.flatMap { (last: Int) -> [String] in
      let head = String(String.UnicodeScalarView(scalars[...last]))
      let composed = last == scalars.startIndex ? head : head.precomposedStringWithCanonicalMapping
      var firsts = variants[head] ?? []
      if composed.unicodeScalars.count == 1,
        !firsts.contains(where: { $0.hasSameBytes(as: composed) })
      {
        firsts.append(composed)
      }
      let rests = spellings(ofDecomposed: scalars[(last + 1)...])
      return firsts.flatMap { first in rests.map { first + $0 } }
    }
  }

  /// Text that follows all that starts with `start`. Only the lowest byte of a scalar is raised, so
  /// that this holds in a file of UTF-16 too.
  private static func end(after start: String) -> String? {
    let scalars = Array(start.unicodeScalars)
    guard let last = scalars.lastIndex(where: { $0.value & 0xFF != 0xFF }),
      let next = Unicode.Scalar(scalars[last].value + 1)
    else { return nil }
    return String(String.UnicodeScalarView(Array(scalars[..<last]) + [next]))
  }
}
