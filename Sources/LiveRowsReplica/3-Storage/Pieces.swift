import Foundation
import LiveRowsSQLite

/// What this device knows of the pieces of large values, and the bytes of those that no row has.
/// docs/file-format.md describes the two tables.
struct Pieces {
  /// What is known of a piece in the backend.
  enum State: String {
    /// This device has yet to send it.
    case new
    case stored
    /// Someone else has written it, so it must be read to tell.
    case doubted
    case missing
  }

  static let definitions: [SQL] = [
    """
    CREATE TABLE IF NOT EXISTS liverows_piece (id TEXT PRIMARY KEY, owner TEXT, name TEXT, whole INTEGER, \
    place INTEGER, size INTEGER, version TEXT, state TEXT, is_held INTEGER DEFAULT 0, is_wanted INTEGER DEFAULT 0, \
    failure TEXT, expires_at INTEGER)
    """,
    "CREATE INDEX IF NOT EXISTS liverows_piece_owner ON liverows_piece (owner, name)",
    "CREATE INDEX IF NOT EXISTS liverows_piece_unsent ON liverows_piece (whole, owner, name, place) WHERE \(unsent)",
    "CREATE INDEX IF NOT EXISTS liverows_piece_wanted ON liverows_piece (whole, owner, name, place) WHERE is_wanted = 1",
    "CREATE INDEX IF NOT EXISTS liverows_piece_failed ON liverows_piece (owner) WHERE failure NOT NULL",
    "CREATE INDEX IF NOT EXISTS liverows_piece_unused ON liverows_piece (expires_at) WHERE expires_at NOT NULL",
    "CREATE TABLE IF NOT EXISTS liverows_piece_bytes (owner TEXT, name TEXT, place INTEGER, bytes, UNIQUE (owner, name, place))",
  ]

  /// The test for a piece that this device has, and the backend may lack.
  static let unsent: SQL = "is_held = 1 AND state != 'stored'"
  /// The same, but for a value that the backend's record still spells out, as format 1 did.
  static let dueToSend: SQL =
    "\(unsent) AND (state != 'new' OR (SELECT is_unsent FROM liverows_record WHERE id = owner))"
  /// How long a piece stays after its record has stopped naming it, in milliseconds. An undo then sends nothing.
  static let keptUnused: Int64 = 86_400_000
  /// How long one stays that no record has named. Its sender may be offline in the middle of the value.
  private static let keptUnnamed: Int64 = 30 * keptUnused

  let connection: Connection
  private let now: Int64
  private(set) var hasWritten: Bool = false
  /// False if no record has a large value, so that nothing need be looked up.
  private(set) var areInUse: Bool

  init(on connection: Connection, now: Int64) throws {
    self.connection = connection
    self.now = now
    areInUse = try connection.value("SELECT 1 FROM liverows_piece") != .null
  }

  /// Records that a record names a value.
  ///
  /// - Parameter isStored: Whether the backend's record does, whose sender has then sent the pieces.
  mutating func name(_ value: LargeValue, of owner: String, isStored: Bool) throws {
    areInUse = true
    for piece in Piece.all(of: value, in: owner) {
      try run(
        """
        INSERT INTO liverows_piece (id, owner, name, whole, place, size, state)
        VALUES (\(piece.id), \(owner), \(value.name), \(value.size), \(piece.place), \(piece.range.count),
          iif(\(isStored), 'stored', 'new'))
        ON CONFLICT DO UPDATE SET state = iif(\(isStored) AND (owner IS NULL OR state = 'new'), 'stored', state),
          owner = excluded.owner, name = excluded.name, whole = excluded.whole, place = excluded.place,
          size = excluded.size, expires_at = iif(\(isStored) AND owner NOT NULL, expires_at, NULL)
        WHERE expires_at NOT NULL OR (\(isStored) AND state = 'new')
        """)
    }
  }

  /// Brings what is kept and wanted into step with a record and its row.
  ///
  /// - Parameter needed: The values that this device must have, in the row or beside it.
  mutating func track(
    _ named: Set<LargeValue>, of owner: String, inTable: Set<LargeValue>, needed: Set<LargeValue>
  ) throws {
    guard areInUse || !named.isEmpty else { return }
    let list = { (values: Set<LargeValue>) in values.map { "\($0.name)" as SQL }.joined(by: ", ") }
    try run(
      "DELETE FROM liverows_piece_bytes WHERE owner = \(owner) AND name NOT IN (\(list(needed.subtracting(inTable))))"
    )
    try run(
      """
      UPDATE liverows_piece SET expires_at = \(now + Self.keptUnused), is_held = 0, is_wanted = 0, failure = NULL
      WHERE owner = \(owner) AND expires_at IS NULL AND name NOT IN (\(list(named)))
      """)
    for value in named {
      try name(value, of: owner, isStored: false)
      let isHeld = try inTable.contains(value) || isKept(value, of: owner)
      let isWanted: SQL = """
        (\(!isHeld && needed.contains(value)) AND NOT EXISTS (SELECT 1 FROM liverows_piece_bytes AS b
          WHERE (b.owner, b.name, b.place) = (p.owner, p.name, p.place)))
        """
      try run(
        """
        UPDATE liverows_piece AS p SET is_held = \(isHeld), is_wanted = \(isWanted), failure = NULL
        WHERE owner = \(owner) AND name = \(value.name) AND (is_held != \(isHeld) OR is_wanted != \(isWanted))
        """)
    }
  }

  /// Whether every piece of a value is kept beside its row.
  func isKept(_ value: LargeValue, of owner: String) throws -> Bool {
    let count = try connection.value(
      "SELECT count(*) FROM liverows_piece_bytes WHERE owner = \(owner) AND name = \(value.name)")
    return count.integer == Int64((value.size - 1) / Piece.size + 1)
  }

  mutating func keep(_ bytes: Data, of piece: Piece) throws {
    areInUse = true
    try run(
      "INSERT OR REPLACE INTO liverows_piece_bytes VALUES (\(piece.owner), \(piece.value.name), \(piece.place), \(bytes))"
    )
  }

  /// Keeps a whole value beside its row, if it is large.
  ///
  /// - Returns: The value, or its abbreviation.
  mutating func keep(_ whole: SQLValue, of owner: String) throws -> SQLValue {
    guard let value = LargeValue(of: whole) else { return whole }
    let bytes = whole.blob ?? Data((whole.text ?? "").utf8)
    for piece in Piece.all(of: value, in: owner) {
      try keep(bytes.dropFirst(piece.range.lowerBound).prefix(piece.range.count), of: piece)
    }
    return value.abbreviation
  }

  func bytes(of piece: Piece) throws -> Data? {
    try connection.value(
      "SELECT bytes FROM liverows_piece_bytes WHERE owner = \(piece.owner) AND name = \(piece.value.name) AND place = \(piece.place)"
    ).blob
  }

  /// Puts a kept value together. If it is not the one that its name says, its pieces are dropped and reported.
  mutating func assemble(_ value: LargeValue, of owner: String) throws -> SQLValue? {
    guard try isKept(value, of: owner) else { return nil }
    var bytes = Data(capacity: value.size)
    for piece in Piece.all(of: value, in: owner) {
      bytes.append(try self.bytes(of: piece) ?? Data())
    }
    let whole = value.value(of: bytes)
    if LargeValue(of: whole) == value { return whole }
    try drop(value, of: owner)
    try run(
      """
      UPDATE liverows_piece SET is_held = 0, is_wanted = 1, failure = 'The pieces of a large value do not make that value.'
      WHERE owner = \(owner) AND name = \(value.name)
      """)
    return nil
  }

  mutating func drop(_ value: LargeValue, of owner: String) throws {
    try run("DELETE FROM liverows_piece_bytes WHERE owner = \(owner) AND name = \(value.name)")
  }

  /// The names of a record's values that have yet to arrive.
  func wanted(by owner: String) throws -> [String] {
    guard areInUse else { return [] }
    return try connection.rows(
      "SELECT DISTINCT name FROM liverows_piece INDEXED BY liverows_piece_owner WHERE owner = \(owner) AND is_wanted = 1"
    ).compactMap(\.first?.text)
  }

  func holdAnyBack() throws -> Bool {
    try areInUse && connection.value("SELECT 1 FROM liverows_piece WHERE \(Self.unsent)") != .null
  }

  /// Whether a record must wait, since it names a value that this device has and the backend may lack.
  func holdBack(_ owner: String) throws -> Bool {
    try areInUse
      && connection.value(
        "SELECT 1 FROM liverows_piece INDEXED BY liverows_piece_owner WHERE owner = \(owner) AND \(Self.unsent)"
      ) != .null
  }

  /// Takes in that the backend's changes name a piece.
  mutating func noteChange(_ change: RecordName) throws {
    try run(
      """
      INSERT INTO liverows_piece (id, version, state, expires_at)
      VALUES (\(change.id), \(change.version), 'doubted', \(now + Self.keptUnnamed))
      ON CONFLICT DO UPDATE SET version = coalesce(version, excluded.version), failure = NULL,
        state = CASE WHEN coalesce(version != excluded.version, 0) THEN 'doubted' ELSE state END
      WHERE version IS NOT excluded.version
      """)
  }

  mutating func note(_ state: State, of id: String, version: String?, failure: String? = nil) throws
  {
    try run(
      "UPDATE liverows_piece SET state = \(state.rawValue), version = \(version), failure = \(failure) WHERE id = \(id)"
    )
  }

  /// The next pieces that pass a test, with their states. Those of small values come first.
  func batch(where test: SQL) throws -> [(piece: Piece, state: State)] {
    var room = Piece.batchBytes
    return try connection.rows(
      """
      SELECT owner, name, place, version, state FROM liverows_piece WHERE \(test) AND failure IS NULL
      ORDER BY whole, owner, name, place LIMIT 128
      """
    ).compactMap { row in
      guard room > 0, let owner = row[0].text,
        let value = row[1].text.flatMap(LargeValue.init(name:))
      else {
        return nil
      }
      let piece = Piece(
        owner: owner, value: value, place: Int(row[2].integer ?? 0), version: row[3].text)
      room -= piece.range.count
      let state = row[4].text.flatMap(State.init) ?? .doubted
      // The backend's changes have named it, as after a reply that was lost.
      return (piece, state == .new && piece.version != nil ? .doubted : state)
    }
  }

  /// The bytes that are yet to travel, and how many rows have pieces that have failed to.
  static func summary(on connection: Connection) throws -> (
    toSend: Int, toReceive: Int, unreadable: Int, refused: Int
  ) {
    guard connection.hasTable(named: "liverows_piece") else { return (0, 0, 0, 0) }
    let numbers = try connection.rows(
      """
      SELECT (SELECT sum(size) FROM liverows_piece WHERE \(dueToSend)),
        (SELECT sum(size) FROM liverows_piece WHERE is_wanted = 1),
        count(DISTINCT iif(is_held, NULL, owner)), count(DISTINCT iif(is_held, owner, NULL))
      FROM liverows_piece WHERE failure NOT NULL
      """)[0].map { Int($0.integer ?? 0) }
    return (numbers[0], numbers[1], numbers[2], numbers[3])
  }

  /// Has every piece read again before it is relied on, since the backend may have lost it.
  static func doubtAll(on connection: Connection) throws {
    try connection.run(
      "UPDATE liverows_piece SET state = 'doubted', failure = NULL WHERE state != 'new'")
  }

  mutating func run(_ sql: SQL) throws {
    try connection.run(sql)
    if connection.changedRows > 0 { hasWritten = true }
  }
}
