/// One value of a column, and what is known of where it came from.
struct Edit: Equatable, Sendable {
  struct Earlier: Equatable {
    let digest: UInt64
    let level: Int
  }

  /// The author of every value of format 1, which named none. Its stamps serve as its numbers.
  static let formatOne: String = ""

  var value: TaggedValue
  /// When it was made, in milliseconds since 1970. It only chooses which of two concurrent edits shows.
  var stamp: Int64
  /// How many migration steps the value has been through. Format 1 does not say.
  var level: Int?
  /// Whether it is no edit of the user's, and so yields to any other without a problem.
  var isSeed: Bool = false
  /// The file that has made it. Nil for a draft, which has never left this device.
  var author: String?
  /// Counts its author's edits of this column.
  var number: Int64 = 0
  /// How often a side effect has changed the value. It stays the same edit, with the same standing.
  var revision: Int = 0
  /// Whether someone has edited the column while this was a problem. It then never shows by itself.
  var isBeaten: Bool = false
  /// By device, a count that is odd while that device's deletion, which has seen this value, stands.
  var burials: [String: Int] = [:]
  /// For a seed that a step has made, the highest level at which the column had no value.
  var filledAt: Int?
  /// For a draft over an insert that was never sent, the digest of that insert's value.
  var inserted: UInt64?
  /// The digest of the imported value that it is, or that it has replaced, directly or through other edits.
  var imported: UInt64?
  /// The last value that this edit's device has replaced while it was ahead of that device's steps. An undo may
  /// write that value again.
  var ahead: Earlier?
  /// For a reference that closes a circle on purpose, the digest of the circle's ids.
  var circle: UInt64?
  /// Whether it has settled a problem. A circle that it is part of is then not one device's intention.
  var isTaken: Bool = false
  /// For an insert or a deletion, whether the row is an import's, which other devices have too.
  var isImported: Bool = false
  /// For a deletion, whether the row's values are to be dropped.
  var purges: Bool = false

  var isBuried: Bool { burials.values.contains { !$0.isMultiple(of: 2) } }

  /// Whether it must be shown or reported: a user wrote it, and nobody who had seen it has deleted it.
  var isOwed: Bool { !isSeed && !isBuried }

  mutating func bury(by author: String) { burials[author, default: 0] |= 1 }

  /// Buries it for a purge that had seen it, unless its row has been brought back since.
  mutating func buryAsPurged() {
    if !isBuried { burials[Edit.formatOne] = burials[Edit.formatOne] ?? 1 }
  }

  mutating func unbury(by device: String) {
    if let count = burials[device] { burials[device] = count + count % 2 }
  }

  mutating func unbury() { burials = burials.mapValues { $0 + $0 % 2 } }

  /// Changes the value as a side effect does.
  mutating func derive(_ new: TaggedValue) {
    guard new != value else { return }
    value = new
    revision += 1
  }

  func shows(before other: Edit) -> Bool {
    if isBeaten != other.isBeaten { return other.isBeaten }
    if isSeed != other.isSeed { return other.isSeed }
    if stamp != other.stamp { return stamp > other.stamp }
    if value != other.value { return value > other.value }
    return (author ?? "", number) > (other.author ?? "", other.number)
  }

  func hasNumber(of other: Edit) -> Bool {
    author != nil && author == other.author && number == other.number
  }

  /// Two copies of one file can give one number to different edits.
  func isSameEdit(as other: Edit) -> Bool {
    hasNumber(of: other) && stamp == other.stamp
      && (revision + other.revision > 0 || value == other.value)
  }

  /// Takes in what another device knows of the same edit.
  mutating func merge(_ other: Edit) {
    if (other.revision, other.level ?? -1, other.value) > (revision, level ?? -1, value) {
      value = other.value
      revision = other.revision
      level = other.level
    }
    isBeaten = isBeaten || other.isBeaten
    purges = purges || other.purges
    burials.merge(other.burials, uniquingKeysWith: max)
  }
}
