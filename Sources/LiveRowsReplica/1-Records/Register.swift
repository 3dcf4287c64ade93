/// The values of one column that nobody has replaced: usually one, and more after concurrent edits.
///
/// It also knows the highest number that it has seen of each author. So an edit that only one of two registers has
/// is new if the other has not seen it, and has been replaced if it has. No clock takes part in that.
struct Register: Equatable, Sendable {
  /// The first is the one that shows. There are none after a purge.
  private(set) var edits: [Edit] = []
  /// The highest number of each author whose latest edit is no longer among `edits`.
  private(set) var past: [String: Int64] = [:]

  init(_ edits: [Edit] = [], past: [String: Int64] = [:]) {
    self.edits = edits
    self.past = past
    tidy()
  }

  var shown: Edit? { edits.first }
  var isEmpty: Bool { edits.isEmpty && past.isEmpty }
  var hasDrafts: Bool { edits.contains { $0.author == nil } }
  var wasEverSent: Bool { !past.isEmpty || edits.contains { $0.author != nil } }

  /// The highest number of an author's that it has seen, or zero.
  func latest(of author: String) -> Int64 {
    edits.reduce(past[author] ?? 0) { $1.author == author ? max($0, $1.number) : $0 }
  }

  /// The edits that must be reported, one for each value.
  func losers(isRowGone: Bool) -> [Edit] {
    guard isRowGone || edits.count > 1 else { return [] }
    var known = edits.filter(\.isBuried).map(\.value)
    if !isRowGone { known.append(edits[0].value) }
    return edits.filter { edit in
      defer { known.append(edit.value) }
      return edit.isOwed && !known.contains(edit.value)
    }
  }

  /// Makes an edit over the values that its user has seen. The others stay, as problems.
  mutating func write(_ new: Edit, replacing isSeen: (Edit) -> Bool) {
    var new = new
    if !wasEverSent, let first = shown { new.inserted = first.inserted ?? first.value.digest }
    new.imported = edits.first(where: isSeen)?.imported
    if let old = edits.first(where: isSeen), let level = new.level {
      new.ahead = old.ahead.flatMap { $0.level > level ? $0 : nil }
      if let earlier = new.ahead, earlier.digest == new.value.digest { new.level = earlier.level }
      if let higher = old.level, higher > level {
        new.ahead = Edit.Earlier(digest: old.value.digest, level: higher)
      }
    }
    remove { isSeen($0) || !$0.isOwed || $0.value == new.value }
    update { $0.isBeaten = true }
    add(new)
  }

  mutating func add(_ edit: Edit) {
    edits.append(edit)
    tidy()
  }

  mutating func remove(where isRemoved: (Edit) -> Bool) {
    for edit in edits where isRemoved(edit) {
      if let author = edit.author { past[author] = max(past[author] ?? 0, edit.number) }
    }
    edits.removeAll(where: isRemoved)
    dropImpliedPast()
  }

  mutating func update(_ change: (inout Edit) throws -> Void) rethrows {
    for index in edits.indices { try change(&edits[index]) }
    tidy()
  }

  /// Numbers the drafts, as they are about to leave the device.
  mutating func sign(as author: String, _ prepare: (inout Edit) -> Void) {
    var number = latest(of: author)
    update { edit in
      guard edit.author == nil else { return }
      number += 1
      edit.author = author
      edit.number = number
      edit.inserted = nil
      prepare(&edit)
    }
  }

  /// Makes a value of format 1 a draft, so that it is not taken to have seen others of that format.
  ///
  /// - Parameter seen: The stamp of the one that it is known to have replaced.
  mutating func redraft(over seen: Int64?) {
    past[Edit.formatOne] = seen
    update { edit in
      guard edit.author == Edit.formatOne else { return }
      edit.author = nil
      edit.number = 0
    }
  }

  mutating func merge(_ other: Register) {
    guard other != self else { return }
    var kept = survivors(beside: other)
    for edit in other.survivors(beside: self) {
      if let index = kept.firstIndex(where: edit.isSameEdit) {
        kept[index].merge(edit)
      } else {
        kept.append(edit)
      }
    }
    // Two devices can each dismiss the value that the other shows. Or one has only an older value, which has met a
    // purge that had seen both.
    if kept.isEmpty, var best = (edits + other.edits).min(by: { $0.shows(before: $1) }) {
      if (edits.contains(best) ? other.edits : edits).allSatisfy(\.isBuried) { best.buryAsPurged() }
      kept = [best]
    }
    var all = self
    all.past.merge(other.past, uniquingKeysWith: max)
    all.edits += other.edits
    all.remove { _ in true }
    self = Register(kept, past: all.past)
    // Whoever edits an inserted value has seen it, whichever device has inserted it too.
    if let inserted = edits.lazy.compactMap(\.inserted).first {
      remove { $0.author != nil && $0.value.digest == inserted }
    }
  }

  /// The edits that `other` has not replaced.
  private func survivors(beside other: Register) -> [Edit] {
    edits.compactMap { edit in
      guard let author = edit.author, edit.number <= other.latest(of: author),
        !other.edits.contains(where: edit.isSameEdit)
      else { return edit }
      // A purge has replaced nothing. Its row may still come back, and will need the value then.
      guard other.edits.isEmpty else {
        let twins = other.edits.filter(edit.hasNumber)
        return twins.contains { !edits.contains(where: $0.isSameEdit) } ? edit : nil
      }
      var buried = edit
      buried.buryAsPurged()
      return buried
    }
  }

  /// Gives equal registers one form, and drops the seeds that have yielded.
  private mutating func tidy() {
    if edits.count > 1 {
      edits.sort { $0.shows(before: $1) }
      let first = edits[0]
      for index in edits.indices.dropFirst() where isUnknownImport(edits[index]) {
        edits[index].isSeed = false
        edits[index].isBeaten = true
        edits[index].stamp = 1
      }
      edits[1...].sort { $0.shows(before: $1) }
      remove { $0.isSeed && $0 != first }
    }
    dropImpliedPast()
  }

  /// Whether a seed is a value that only this device's copy of an imported store had. The user wrote that.
  private func isUnknownImport(_ edit: Edit) -> Bool {
    edit.isSeed && edit.author == nil && edit.imported != nil
      && !edits.contains { $0 != edit && ($0.imported == edit.imported || $0.value == edit.value) }
  }

  private mutating func dropImpliedPast() {
    guard !past.isEmpty else { return }
    for edit in edits {
      if let author = edit.author, past[author] ?? .max <= edit.number { past[author] = nil }
    }
  }
}
