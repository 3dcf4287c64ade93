/// What is known of one row of a captured table.
package struct CapturedRow {
  /// In a timed capture, why a column has changed.
  package enum Cause: Equatable {
    /// The user has edited it, at a time in milliseconds since 1970.
    case edit(Int64)
    /// The same, by an undo or a redo.
    case reversal(Int64)
    /// It was there before capture began, or a migration has given it to a new column.
    case seed
    /// LiveRows has written it for the sake of another row, as when it makes room for a drop.
    case sideEffect
    case step
    /// The row that it referred to was deleted.
    case deleteRule

    private static let untimed: [Cause] = [.seed, .sideEffect, .step, .deleteRule]

    init?(stored: SQLValue) {
      guard let number = stored.integer, number > .min else { return nil }
      let index = Int(-number)
      self = number > 0 ? .edit(number) : index < 4 ? Self.untimed[index] : .reversal(-number)
    }

    var stored: SQLValue {
      switch self {
      case .edit(let time): .integer(time)
      case .reversal(let time): .integer(-max(time, 4))
      default: .integer(-Int64(Self.untimed.firstIndex(of: self) ?? 0))
      }
    }

    package var time: Int64? {
      switch self {
      case .edit(let time), .reversal(let time): time
      default: nil
      }
    }
  }

  /// How the row has changed since its base.
  package struct Change {
    /// The change's place in the queue of pending changes.
    package let sequence: Int64
    package let isThere: Bool
    /// The row as it was last seen, even if it has been deleted since.
    package let values: [SQLValue]
    /// In a timed capture, why each column has last changed.
    package let causes: [Cause?]
    /// In a timed capture, when the row was last inserted or deleted. It is zero for a seed, and negative if an undo
    /// has restored the row or a step has deleted it. In any other capture, the launch that last edited a new row.
    package let turned: Int64?
    /// In a timed capture, a column whose delete rule has taken the row or cleared the column, if one has.
    package let ruled: Int?
    package let refusal: String?
    /// The row as the user found it, if its base has moved since. For a new row, as it was when the last
    /// launch that has edited it began, or in a timed capture as it was inserted.
    package let original: [SQLValue]?
    /// Random bytes that name this change, in every copy of the file.
    package let token: SQLValue
    /// By column, the deleted row whose rule has cleared the column or, if the column still names it, taken this row.
    package let effects: [Int: SQLValue]
    /// Whether there is nothing to send, since only `effects` set the row apart from its base.
    package let isQuiet: Bool
    /// In a timed capture, how many steps a deleted row's values have been through, if they have missed later ones.
    package let level: Int?
  }

  package let key: SQLValue
  /// The row as the other side is known to have it.
  package let base: [SQLValue]?
  package let change: Change?

  /// The row as it was last seen in its table.
  package var seen: [SQLValue]? { change.map { $0.isThere ? $0.values : nil } ?? base }
  /// The row as the user has left it, without the side effects of deleting others.
  package var wanted: [SQLValue]? {
    change.map { Self.wanted($0.values, isThere: $0.isThere, effects: $0.effects, base: base) }
      ?? base
  }
  /// Whether the row is gone only because a cascade has taken it.
  package var isTaken: Bool { change.map { !$0.isThere && !$0.effects.isEmpty } ?? false }
  /// Whether the row was inserted here, and the other side knows nothing of it.
  package var isNew: Bool { base == nil && change != nil }

  static func wanted(
    _ values: [SQLValue], isThere: Bool, effects: [Int: SQLValue], base: [SQLValue]?
  ) -> [SQLValue]? {
    guard isThere || !effects.isEmpty else { return nil }
    var values = values
    for (column, parent) in effects where base?[column] == parent { values[column] = parent }
    return values
  }
}

extension CapturedTable {
  package func row(at key: SQLValue, on connection: Connection) throws -> CapturedRow {
    let found = try connection.rows(
      SQL(
        text: """
          SELECT (SELECT row FROM liverows_shadow WHERE capture = ?1 AND key = ?2),
            seq, is_there, row, times, turned, cascade_slot, refusal, original, token, effects
          FROM (SELECT 1) LEFT JOIN liverows_pending ON capture = ?1 AND key = ?2
          """, arguments: [.integer(id), key]))[0]
    let baseImage = found[0]
    let pendingSequence = found[1]
    let isThere = found[2]
    let pendingImage = found[3]
    let timesImage = found[4]
    let turned = found[5]
    let cascadeSlot = found[6]
    let refusal = found[7]
    let originalImage = found[8]
    let token = found[9]
    let effectsOrLevel = found[10]
    let effects = effectsOrLevel == .null ? [:] : try effects(at: key, on: connection)
    let change = pendingSequence.integer.map { sequence in
      CapturedRow.Change(
        sequence: sequence, isThere: isThere == .integer(1),
        values: version(in: pendingImage) ?? columns.map(\.fallback),
        causes: row(of: timesImage, filler: .null)?.map(CapturedRow.Cause.init)
          ?? columns.map { _ in nil },
        turned: turned.integer,
        ruled: columns.firstIndex { .integer(Int64($0.slot)) == cascadeSlot },
        refusal: refusal.text, original: row(of: originalImage), token: token, effects: effects,
        isQuiet: !kind.isTimed && effectsOrLevel == .integer(0),
        level: kind.isTimed ? effectsOrLevel.integer.map(Int.init) : nil
      )
    }
    return CapturedRow(key: key, base: version(in: baseImage), change: change)
  }

  /// Format 1 has kept large values whole.
  private func version(in image: SQLValue) -> [SQLValue]? {
    guard image.blob?.count ?? 0 > LargeValue.threshold else { return row(of: image) }
    return row(of: image)?.enumerated().map {
      statements.keyIndices.contains($0) ? $1 : $1.abbreviated
    }
  }

  private func effects(at key: SQLValue, on connection: Connection) throws -> [Int: SQLValue] {
    try connection.rows(
      "SELECT slot, parent FROM liverows_effect WHERE capture = \(id) AND key = \(key)"
    ).reduce(into: [:]) { effects, row in
      guard let column = columns.firstIndex(where: { .integer(Int64($0.slot)) == row[0] }) else {
        return
      }
      effects[column] = row[1]
    }
  }

  package func hasPendingRows(on connection: Connection) throws -> Bool {
    try connection.value("SELECT 1 FROM liverows_pending WHERE capture = \(id)") != .null
  }

  /// Records what the other side has. What is pending is not worked out anew.
  package func setBase(_ row: [SQLValue]?, at key: SQLValue, on connection: Connection) throws {
    try connection.run(
      row == nil
        ? "DELETE FROM liverows_shadow WHERE capture = \(id) AND key = \(key)"
        : "INSERT OR REPLACE INTO liverows_shadow VALUES (\(id), \(key), \(image(of: row)))")
  }
}
