/// Conditions are combined without their constant parts, because SQLite uses no index for `0 OR x = 1`.
extension SQL {
  /// A condition that is the same for every row.
  init(truth: Bool) { self.init(text: truth ? "1" : "0") }

  /// The value of a condition that is the same for every row.
  var truth: Bool? { text == "1" ? true : text == "0" ? false : nil }

  static func all(_ parts: [SQL]) -> SQL { chain(parts, by: " AND ", decidedBy: false) }

  static func either(_ parts: [SQL]) -> SQL { chain(parts, by: " OR ", decidedBy: true) }

  /// SQLite limits the depth of a chain to 1000, and of parentheses to under 100.
  private static func chain(_ parts: [SQL], by word: String, decidedBy decisive: Bool) -> SQL {
    if parts.contains(where: { $0.truth == decisive }) { return SQL(truth: decisive) }
    let open = parts.filter { $0.truth == nil }
    guard open.count > 1 else { return open.first ?? SQL(truth: !decisive) }
    guard open.count > 50 else { return "(\(open.joined(by: word)))" }
    let groups = stride(from: 0, to: open.count, by: 50).map {
      chain(Array(open[$0...].prefix(50)), by: word, decidedBy: decisive)
    }
    return chain(groups, by: word, decidedBy: decisive)
  }
}
