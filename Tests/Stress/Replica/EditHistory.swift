import Foundation

/// Remembers each value that a user has written, and who has seen it and done away with it.
///
/// It knows nothing of records. It learns from what a device's tables show before and after each action.
struct EditHistory: Sendable {
  typealias Row = TableContents.Row

  /// A value of one cell. A title is the same value before the step and after it.
  struct Value: Hashable, Sendable, CustomStringConvertible {
    let row: Row
    let column: String
    let text: String

    init(_ row: Row, _ column: String, _ text: String) {
      self.row = row
      self.column = column
      self.text = column == "title" ? TableContents.withoutSuffix(text) : text
    }

    var description: String { "\(row) \(column)=\(text)" }
  }

  /// What has become of one written value.
  struct Fate: Sendable {
    /// Nil if no user wrote it, as with a label that the step has filled.
    var author: Int?
    /// Nil if the replica may have stamped it at another time.
    var time: Date?
    /// The value that it was written over.
    var source: Value?
    /// How it may read at the end, if it is an item's title.
    var finalTitles: Set<String> = []
    /// False for a default, and once someone who saw it has deleted it or given it up.
    var isWanted: Bool = false
    /// The devices that have replaced it, and not written it again.
    var replacers: Set<Int> = []
    /// Whether it may outlive a replacement, because it was written again or that was never sent.
    var mayReturn: Bool = false
    /// Whether it was shown when its own row was deleted.
    var wasDeletedDirectly: Bool = false
    /// Whether a device other than its author's has shown it.
    var isShared: Bool = false

    var mustSurvive: Bool { isWanted && replacers.isEmpty }
    var mustBeGone: Bool { !replacers.isEmpty && !mayReturn }
  }

  /// What has become of one row.
  struct Life: Sendable {
    /// The devices that have deleted it directly, and not undone that.
    var deleters: Set<Int> = []
    /// Those of them whose deletion the replica cannot have mistaken for a cascade.
    var sureDeleters: Set<Int> = []
    /// What each device showed of it when it last deleted it.
    var lastShown: [Int: Set<Value>] = [:]
    var wasDeletedDirectly: Bool = false
    var wasTakenByCascade: Bool = false
    var wasRestoredByUndo: Bool = false
    /// Whether a problem that was settled may have brought it back, or an undo after a purge.
    var mayBeBack: Bool = false
    /// Whether it may be gone for good, though no deletion of it stands.
    var mayBeGone: Bool = false
  }

  /// One action of a user.
  struct Action: Sendable {
    let device: Int
    let isOld: Bool
    /// The device's clock, or nil if the replica learns of the action only later.
    var time: Date?
    /// Whether it is an undo or a redo.
    var isReversal: Bool = false
    /// The row that was dragged. Any other position that changes is renumbered.
    var dragged: Row?
  }

  let purges: Bool
  var fates: [Fate] = []
  /// Where each value is in `fates`. A renumbered position shares the place of the one that it stands for.
  var places: [Value: Int] = [:]
  var lives: [Row: Life] = [:]
  /// The lists that a clash has merged, on either side.
  var mergedLists: Set<String> = []
  /// The values that each device has acted on since it last had nothing to send.
  var unsent: [Int: Set<Value>] = [:]

  /// Notes an edit, an undo or a redo, by what it has changed.
  mutating func record(_ action: Action, from before: TableContents, to after: TableContents) {
    noteSharing(of: before, on: action.device)
    for (row, values) in before.rows where after.rows[row] == nil {
      let parent = row.target(of: "parent", values["parent"])
      let isCascade = parent.map { after.rows[$0] == nil } ?? false
      noteDeletion(of: row, showing: values, isCascade: isCascade, by: action)
      // The first version deletes an item with the label that it has received.
      for value in places.keys where value.row == row && value.column == "label" {
        if before.carried[row.id]?.contains(" t\(value.text)\"") == true {
          giveUp(value, on: action.device)
        }
      }
    }
    for (row, values) in after.rows {
      guard let former = before.rows[row] else {
        noteInsertion(of: row, showing: values, by: action)
        continue
      }
      for (column, new) in values {
        guard let old = former[column], old != new else { continue }
        let oldValue = Value(row, column, old)
        if let target = row.target(of: column, old), after.rows[target] == nil {
          // The reference was nullified.
          giveUp(oldValue, on: action.device)
          doubtUnsentReplacements(about: row, on: action.device)
        } else if let target = row.target(of: column, new), before.rows[target] == nil {
          // An undo has restored the reference with its target.
          replace(oldValue, on: action.device)
          noteRestoration(of: new, in: column, of: row, by: action)
        } else if column == "position", let dragged = action.dragged, dragged != row {
          noteRenumbering(of: oldValue, to: Value(row, column, new), on: action.device)
        } else {
          replace(oldValue, on: action.device)
          write(new, to: column, of: row, by: action)
          if let index = places[Value(row, column, new)] { fates[index].source = oldValue }
        }
      }
    }
  }

  /// Notes that the setting which was just inserted is the app's default, and no user's value.
  ///
  /// - Parameter mustYield: Whether the backend is known to have a setting already.
  mutating func noteDefault(_ title: String, on device: Int, mustYield: Bool) {
    let value = Value(TableContents.setting, "title", title)
    giveUp(value, on: device)
    let index = place(of: value, on: device)
    fates[index].time = nil
    if mustYield { fates[index].replacers.insert(-1) }
  }

  /// Notes an erasing resume, which takes what the device alone had.
  mutating func noteErasure(of device: Int) {
    let values: Set<Value> = unsent.removeValue(forKey: device) ?? []
    for index in Set(values.compactMap { places[$0] }) {
      let isOnlyHolder = fates[index].author == device && !fates[index].isShared
      if isOnlyHolder || fates[index].mayReturn { fates[index].isWanted = false }
      fates[index].mayReturn = true
    }
    for value in values {
      lives[value.row]?.mayBeBack = true
      lives[value.row]?.mayBeGone = true
    }
  }

  mutating func write(_ text: String, to column: String, of row: Row, by action: Action) {
    let value = Value(row, column, text)
    let isNew = places[value] == nil
    let index = place(of: value, on: action.device)
    fates[index].finalTitles.insert(action.isOld ? text + SimulatedApp.suffix : text)
    if isNew {
      fates[index].author = action.device
      fates[index].time = action.time
      fates[index].isWanted = true
      fates[index].mayReturn = false
      return
    }
    fates[index].time = nil
    fates[index].mayReturn = true
    // The nil that this device once replaced may have been no user's, and to go back to that is no edit.
    if text != TableContents.null { fates[index].replacers.remove(action.device) }
  }

  mutating func replace(_ value: Value, on device: Int) {
    let index = place(of: value, on: device)
    fates[index].replacers.insert(device)
  }

  /// Notes that a value need not survive, though it may.
  mutating func giveUp(_ value: Value, on device: Int) {
    let index = place(of: value, on: device)
    fates[index].isWanted = false
  }

  /// The rows that a row has ever had as its parent.
  func parents(of row: Row) -> [Row] {
    places.keys.filter { $0.row == row && $0.column == "parent" }.map {
      Row(table: SimulatedApp.target(of: "parent", in: row.table) ?? "", id: $0.text)
    }
  }

  /// Finds or makes a value's place, and counts it among what the device has yet to send.
  private mutating func place(of value: Value, on device: Int) -> Int {
    unsent[device, default: []].insert(value)
    if let index = places[value] { return index }
    places[value] = fates.count
    // After a purge, the step may fill a label anew.
    fates.append(Fate(mayReturn: purges))
    return fates.count - 1
  }

  private mutating func noteSharing(of shown: TableContents, on device: Int) {
    for (row, values) in shown.rows {
      for (column, text) in values {
        guard let index = places[Value(row, column, text)], fates[index].author != device else {
          continue
        }
        // A nil may be shown in place of another value.
        if text != TableContents.null { fates[index].isShared = true }
      }
    }
  }

  private mutating func noteInsertion(
    of row: Row, showing values: [String: String], by action: Action
  ) {
    var life = lives[row] ?? Life()
    if action.isReversal {
      life.deleters.remove(action.device)
      life.sureDeleters.remove(action.device)
      life.wasRestoredByUndo = true
      if purges { life.mayBeBack = true }
    }
    lives[row] = life
    for (column, text) in values {
      guard action.isReversal else {
        write(text, to: column, of: row, by: action)
        continue
      }
      noteRestoration(of: text, in: column, of: row, by: action)
      // If the row has come back and been deleted again since the undone step, that step's values are written anew.
      let value = Value(row, column, text)
      if life.lastShown[action.device]?.contains(value) == false, let index = places[value] {
        fates[index].mayReturn = true
        fates[index].finalTitles.insert(action.isOld ? text + SimulatedApp.suffix : text)
      }
    }
  }

  /// An undone deletion writes nothing anew, unless the record may no longer have the value.
  private mutating func noteRestoration(
    of text: String, in column: String, of row: Row, by action: Action
  ) {
    let index = place(of: Value(row, column, text), on: action.device)
    fates[index].time = nil
    guard purges || row == TableContents.setting else { return }
    fates[index].mayReturn = true
    fates[index].finalTitles.insert(action.isOld ? text + SimulatedApp.suffix : text)
  }

  private mutating func noteDeletion(
    of row: Row, showing values: [String: String], isCascade: Bool, by action: Action
  ) {
    doubtUnsentReplacements(about: row, on: action.device)
    // Whoever deletes a row gives up a reference in it that they alone have had, even if it was cleared.
    for (value, index) in places
    where value.row == row && row.target(of: value.column, value.text) != nil {
      if fates[index].author == action.device, !fates[index].isShared {
        fates[index].isWanted = false
      }
    }
    // A device that brings a purged row back has only the values that it had seen.
    for (value, index) in places where purges && value.row == row { fates[index].mayReturn = true }
    // A move that is not in a record yet makes a cascade look direct, and the other way round.
    let hasMoved = parents(of: row).count > 1
    let isSure = !isCascade && !hasMoved && action.time != nil && !action.isReversal
    var life = lives[row] ?? Life()
    life.lastShown[action.device] = Set(values.map { Value(row, $0, $1) })
    for (column, text) in values {
      let index = place(of: Value(row, column, text), on: action.device)
      fates[index].isWanted = false
      if isSure { fates[index].wasDeletedDirectly = true }
      if isCascade, column == "parent", hasMoved || !fates[index].isShared { life.mayBeGone = true }
    }
    if isCascade {
      life.wasTakenByCascade = true
    } else {
      life.wasDeletedDirectly = true
      life.deleters.insert(action.device)
    }
    if isSure { life.sureDeleters.insert(action.device) }
    lives[row] = life
  }

  /// An edit that a deletion overtakes on its own device may never reach a record.
  private mutating func doubtUnsentReplacements(about row: Row, on device: Int) {
    for value in unsent[device] ?? [] where value.row == row || value.text == row.id {
      guard let index = places[value], fates[index].replacers.contains(device) else { continue }
      fates[index].mayReturn = true
    }
  }

  private mutating func noteRenumbering(of old: Value, to new: Value, on device: Int) {
    let index = place(of: old, on: device)
    guard let other = places[new], other != index else {
      places[new] = index
      return
    }
    // The number now stands for two values, so neither can be traced.
    for untraced in [index, other] {
      fates[untraced].isWanted = false
      fates[untraced].mayReturn = true
    }
  }
}
