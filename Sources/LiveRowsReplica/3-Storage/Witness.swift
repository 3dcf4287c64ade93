import LiveRowsSQLite

/// A record as the backend has lately had it: a row of `liverows_witness`.
///
/// Records only ever gain, so a backend that now has less has gone back in time.
struct Witness: Sendable {
  /// How a record has come to be known.
  enum Source: Sendable {
    /// This device has saved it, so it is newer than all before.
    case saved
    /// It was in the list of changes, so it is newer than those before it there, but perhaps not than any other.
    case listed
    /// It was read by its name, as after a conflict, so its age is unknown.
    case named
  }

  private static let capacity: Int = 8
  /// Only the latest payload of more bytes than this is kept on each side.
  private static let largeSize: Int = 32 << 10

  let id: String
  let version: String?
  let record: Record

  /// Whether `remote` is this record, and lacks something of it.
  func isLost(in remote: RemoteRecord) -> Bool {
    guard remote.id == id else { return false }
    let forks = remote.payloads.compactMap { Record(payload: $0) }
    // A record that cannot be read shows nothing.
    guard forks.count == remote.payloads.count else { return false }
    var theirs = Record()
    for fork in forks { theirs.merge(fork) }
    return !theirs.includes(record) && !forks.contains(record)
  }

  static func all(includingLarge: Bool, on connection: Connection) throws -> [Witness] {
    let rows = try connection.rows(
      "SELECT id, version, payload FROM liverows_witness WHERE is_large = 0 OR \(includingLarge)")
    return rows.compactMap { (row: [SQLValue]) -> Witness? in
      let id = row[0].text ?? ""
      let version = row[1].text
      guard let record = Record(stored: row[2].text ?? "") else { return nil }
      return Witness(id: id, version: version, record: record)
    }
  }

  /// Keeps the last of some records that have just been read or saved.
  ///
  /// A witness may give way only to newer ones. So the listed are numbered downwards from zero and the others
  /// upwards, and each side has its own capacity.
  ///
  /// - Parameter replacing: Whether older witnesses may go, which they may only once they have been checked.
  static func keep(
    _ records: [RemoteRecord], from source: Source, replacing: Bool, on connection: Connection
  ) throws {
    let insert: SQL = replacing ? "INSERT OR REPLACE" : "INSERT OR IGNORE"
    for remote in records.suffix(capacity) where remote.id != RecordID.reserved {
      guard let payload = remote.payloads.first, payload.utf8.count <= Record.maximumSize else {
        continue
      }
      let isLarge = payload.utf8.count > largeSize
      try connection.run(
        """
        \(insert) INTO liverows_witness VALUES (
          iif(\(source != .listed) OR (SELECT number > 0 FROM liverows_witness WHERE id = \(remote.id)),
            max(0, coalesce((SELECT max(number) FROM liverows_witness), 0)) + 1,
            min(0, coalesce((SELECT min(number) FROM liverows_witness), 0)) - 1),
          \(remote.id), \(remote.version), \(isLarge), \(payload))
        """)
    }
    guard replacing, source != .named, !records.isEmpty else { return }
    let side: SQL = "FROM liverows_witness WHERE (number > 0) = \(source == .saved)"
    try connection.run(
      """
      DELETE \(side) AND (number NOT IN (SELECT number \(side) ORDER BY abs(number) DESC LIMIT \(capacity))
        OR (is_large = 1 AND abs(number) < (SELECT max(abs(number)) \(side) AND is_large = 1)))
      """)
  }

  static func forget(_ id: String, on connection: Connection) throws {
    try connection.run("DELETE FROM liverows_witness WHERE id = \(id)")
  }

  static func forgetAll(on connection: Connection) throws {
    try connection.run("DELETE FROM liverows_witness")
  }
}
