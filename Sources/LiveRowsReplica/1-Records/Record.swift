import LiveRowsSQLite

/// All that devices know of one row: a ``Register`` for each column, and one for whether the row exists.
///
/// Merging gives the same in any order, however often it is repeated. docs/file-format.md has the rules.
struct Record: Equatable, Sendable {
  /// The name of the register that inserts and deletions write. An edit never does, so it revives no row.
  static let existence: String = "$deleted"
  static let deleted: TaggedValue = TaggedValue(.integer(1))

  var registers: [String: Register] = [:]

  var isEmpty: Bool { registers.isEmpty }

  /// The name of a column's register. A leading `$` is doubled, so that no column clashes with the record's own.
  static func name(forColumn column: String) -> String {
    column.utf8.first == 36 ? "$" + column : column
  }

  static func isColumn(_ name: String) -> Bool { name.utf8.first != 36 || name.hasPrefix("$$") }

  subscript(name: String) -> Register {
    get { registers[name] ?? Register() }
    set { registers[name] = newValue.isEmpty ? nil : newValue }
  }

  mutating func merge(_ other: Record) {
    guard !isEmpty else {
      self = other
      return
    }
    for (name, register) in other.registers { self[name].merge(register) }
    tidy()
  }

  /// Whether merging `other` would bring nothing.
  func includes(_ other: Record) -> Bool {
    var merged = self
    merged.merge(other)
    return merged.isSameButForLevels(as: self)
  }

  /// A step that has left every value as it was is not worth sending.
  func isSameButForLevels(as other: Record) -> Bool {
    guard self != other else { return true }
    var both = [self, other]
    for side in both.indices { both[side].updateEdits { $0.level = nil } }
    return both[0] == both[1]
  }

  mutating func updateEdits(_ change: (inout Edit) -> Void) {
    for name in registers.keys { registers[name]?.update(change) }
  }

  /// Changes the edit that a column shows, and those that are equal to it.
  mutating func updateShown(of name: String, _ change: (inout Edit) -> Void) {
    let shown = self[name].shown?.value
    registers[name]?.update { if $0.value == shown { change(&$0) } }
  }

  /// Numbers the drafts. The values of a first insert that has met no other now count as the user's, though as the
  /// earliest of all.
  mutating func sign(as author: String, at time: Int64) {
    let isFirstInsert = self[Self.existence].shown?.stamp == 0
    for (name, register) in registers where register.hasDrafts {
      registers[name]?.sign(as: author) { edit in
        guard edit.isSeed, edit.stamp == 0, !edit.purges else { return }
        edit.stamp = name == Self.existence ? time : 1
        edit.isSeed = name == Self.existence || !isFirstInsert
      }
    }
  }

  /// Whether a user has written a value after its row's insert.
  func isEditedSinceInsert(_ edit: Edit) -> Bool {
    let inserted = self[Self.existence].shown
    return !edit.isSeed && edit.stamp > 1
      && (inserted?.isSeed == true || edit.stamp != inserted?.stamp)
  }

  /// When an edit was made. A seed has only the time at which its row was first sent.
  func time(of edit: Edit) -> Int64 {
    edit.stamp > 1 ? edit.stamp : self[Self.existence].shown?.stamp ?? 0
  }

  /// When the row came to have its values of these columns. In a clash, the earlier claim keeps them.
  func claim(on names: [String]) -> Int64 {
    guard let inserted = self[Self.existence].shown?.stamp, inserted > 0 else { return .max }
    return names.reduce(inserted) { max($0, self[$1].shown?.stamp ?? 0) }
  }

  /// The large values that travel as pieces, of all edits or of some.
  func largeValues(where isWanted: (_ name: String, Edit) -> Bool = { _, _ in true }) -> Set<
    LargeValue
  > {
    var values: Set<LargeValue> = []
    for (name, register) in registers {
      for edit in register.edits {
        if let value = edit.value.large, edit.value.inline == nil, isWanted(name, edit) {
          values.insert(value)
        }
      }
    }
    return values
  }

  /// The values that must be reported, with the names of their registers.
  func losers(isRowGone: Bool) -> [(name: String, edit: Edit)] {
    registers.flatMap { name, register in
      register.losers(isRowGone: isRowGone).compactMap { Self.isColumn(name) ? (name, $0) : nil }
    }
  }
}

/// A deletion buries the values that it has seen. Any other value of a row that is gone is a problem.
extension Record {
  /// Whether the row itself is deleted. A cascade writes no deletion: see ``Reconciler/isGone(_:)``.
  ///
  /// A deletion that is a seed is a side effect, and so yields to a value that it has not seen.
  var isDeleted: Bool {
    guard let state = self[Self.existence].shown else { return false }
    if state.value == .null { return isTakenInFormatOne }
    return !state.isSeed
      || !registers.contains { name, register in
        Self.isColumn(name)
          && register.edits.contains { !$0.isBuried && (!$0.isSeed || !$0.burials.isEmpty) }
      }
  }

  var isPurged: Bool { self[Self.existence].edits.contains(where: \.purges) && isDeleted }

  /// The id of the record that this one has been merged into.
  var heir: String? { self[Self.existence].shown?.value.value?.text }

  /// How many migration steps have had their turn to fill the row's empty columns.
  ///
  /// A deletion's own level does not say. A row misses steps while it is gone, and an old version can delete one
  /// that has been through them.
  var filledLevel: Int? {
    let state = self[Self.existence].shown
    let edits = registers.flatMap { Self.isColumn($0) ? $1.edits : [] }
    return state?.value == .null || edits.isEmpty ? state?.level : edits.compactMap(\.level).max()
  }

  /// - Parameter state: NULL for an insert, ``deleted``, or the id of an heir.
  mutating func setExistence(_ state: Edit) {
    registers[Self.existence]?.remove { _ in true }
    self[Self.existence].add(state)
  }

  /// Deletes the row as a side effect.
  mutating func withdraw(level: Int) {
    setExistence(Edit(value: Self.deleted, stamp: 1, level: level, isSeed: true))
  }

  /// Deletes a row that nobody else has had. That yields even to a seed, since another device may have made a row
  /// of its own with the same key.
  mutating func forgetUnsent(level: Int) {
    registers = [:]
    setExistence(Edit(value: Self.deleted, stamp: 0, level: level, isSeed: true, purges: true))
  }

  /// Drops the values of a row that is gone, unless one is a problem. What each register has seen stays.
  mutating func purge(level: Int) {
    guard losers(isRowGone: true).isEmpty else { return }
    let isImported = self[Self.existence].shown?.isImported == true
    if !isDeleted || self[Self.existence].shown?.value == .null { withdraw(level: level) }
    self[Self.existence].update { $0.purges = true }
    if isImported { markAsImported() }
    for (name, register) in registers where isImported {
      guard let digest = register.shown?.imported else { continue }
      keepFingerprint(of: digest, for: name, level: level)
    }
    tidy()
  }

  /// Does what follows from the row's deletion.
  mutating func tidy() {
    guard isDeleted || self[Self.existence].shown?.author == Edit.formatOne else { return }
    buryDeletionOfFormatOne()
    buryImportedValues()
    guard isPurged, losers(isRowGone: true).isEmpty else { return }
    for name in registers.keys
    where name != Self.existence && !name.hasPrefix(Self.fingerprintPrefix) {
      self[name].remove { _ in true }
    }
  }
}
