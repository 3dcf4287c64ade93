import Foundation
import LiveRows
import LiveRowsCSQLite

/// The tests of a filter that look inside text.
enum TextTests {
  /// Whether `whole` holds `part` as a run of its elements, which for text are characters.
  static func run(_ part: Operand, in whole: Operand, atStart: Bool) throws -> SQL {
    let isText = ![whole, part].contains {
      $0.codec?.storage == .json || $0.constant?.elements != nil
    }
    let (whole, part) = isText ? try (whole.asText(), part.asText()) : (whole, part)
    let exact = try Operand.test(whole, part) { whole, part in
      if let whole = whole as? String, let part = part as? String {
        return atStart
          ? whole.starts(with: part) : part.isEmpty || whole.firstRange(of: part) != nil
      }
      guard let whole = Constant(whole).elements, let part = Constant(part).elements else {
        return false
      }
      return (0...(atStart ? 0 : whole.count)).contains { start in
        whole[start...].starts(with: part) { Comparisons.areEqual(unwrapped($0), unwrapped($1)) }
      }
    }
    guard atStart, case .constant(let constant) = part, let text = constant.value as? String,
      whole.constant == nil, whole.codec?.storage == .text
    else { return exact }
    return SQL.all([try TextSpellings.bounds(of: whole.sql(), for: [text], atStart: true), exact])
  }

  static func search(_ text: String, in properties: [Operand]) throws -> SQL {
    for case .stored(_, let codec?, let name) in properties where codec.storage != .text {
      throw LiveRowsError(.invalidQuery, "\"\(name)\" cannot be searched, because it is not text.")
    }
    guard !properties.isEmpty else {
      throw LiveRowsError(.invalidQuery, "A search needs a property to search in.")
    }
    let columns = try properties.map { try $0.sql() }
    guard let typed = TypedText(text) else { return "1" }
    return SwiftFunction.callRaw(columns) { cells in
      SQLValue(
        typed.isFound(inTexts: cells.count) {
          let cell = Cell(handle: cells[$0])
          return cell.type == SQLITE_TEXT ? cell.utf8 : UnsafeRawBufferPointer(start: nil, count: 0)
        })
    }
  }
}
