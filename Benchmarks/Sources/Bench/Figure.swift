import Foundation

/// One result.
struct Figure {
  enum Format {
    case text, markdown, json

    var heading: String? {
      let names = ["Measure", "Rows", "LiveRows", "Baseline", "Ratio", "Aim", "Against"]
      switch self {
      case .text: return Figure.textLine(names)
      case .markdown: return Figure.markdownLine(names) + "\n|---|--:|--:|--:|--:|--:|---|"
      case .json: return nil
      }
    }
  }

  var suffix: String = ""
  let ours: Double
  let baseline: Double
  var unit: String = "s"
  /// What the baseline is, if it is not that of the measure's own figure.
  var against: String?

  func line(_ measure: Measure, rows: Int, as format: Format) -> String {
    let name: String = measure.rawValue + suffix
    let against: String = self.against ?? measure.against
    let target: Double? = suffix.isEmpty || measure.isTwoWay ? measure.target(rows: rows) : nil
    let isMissed: Bool = ours / baseline > (target ?? .infinity)
    let ratio = String(format: "%.2f", ours / baseline) + "×"
    let aim: String = target.map { String(format: "%g", $0) + "×" } ?? ""
    let figures: [String] = [String(rows), amount(ours), amount(baseline)]
    switch format {
    case .text:
      let line = Self.textLine([name] + figures + [ratio, aim, against])
      return isMissed ? line + "  (aim missed)" : line
    case .markdown:
      let marked: String = isMissed ? "**\(ratio)**" : ratio
      return Self.markdownLine(["`\(name)`"] + figures + [marked, aim, against])
    case .json:
      return
        #"{"name": "\#(name)", "rows": \#(rows), "ours": \#(ours), "baseline": \#(baseline), "unit": "\#(unit)", "against": "\#(against)"}"#
    }
  }

  func amount(_ value: Double) -> String {
    if unit == "bytes a row" { return String(format: "%.1f B/row", value) }
    if unit == "wake-ups" { return String(format: "%.1f /s", value) }
    if unit != "s", abs(value) < 10_000 { return String(format: "%.0f B", value) }
    if unit != "s" { return String(format: "%.1f MiB", value / 1_048_576) }
    if value >= 1 { return String(format: "%.2f s", value) }
    return value >= 0.001
      ? String(format: "%.1f ms", value * 1e3) : String(format: "%.1f µs", value * 1e6)
  }

  private static func textLine(_ cells: [String]) -> String {
    var line: String = cells[0].padding(toLength: 18, withPad: " ", startingAt: 0)
    for cell in cells.dropFirst().dropLast() {
      line += String(repeating: " ", count: max(1, 11 - cell.count)) + cell
    }
    return line + "  " + cells[cells.count - 1]
  }

  private static func markdownLine(_ cells: [String]) -> String {
    "| " + cells.joined(separator: " | ") + " |"
  }
}
