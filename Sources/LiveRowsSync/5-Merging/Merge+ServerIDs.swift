import LiveRows
import LiveRowsSQLite

/// Matches records to rows whose key is the device's own, and which the server knows by another id.
extension Merge {
  /// The id of the row that has a server's id, or that will have it once its record has come. It is for references.
  ///
  /// ```swift
  /// let messageID = try merge.id(where: \Message.serverID, is: record.messageID)
  /// try merge.upsert(Reaction(id: record.id, messageID: messageID))
  /// ```
  ///
  /// - Throws: `invalidSchema` unless the property's column is declared as `serverID()`.
  public func id<Row: LiveRow, Key>(where key: KeyPath<Row, Key>, is value: Key) throws -> Row.ID {
    let (layout, rows) = try table(of: Row.self)
    let name = try rowName(where: key, is: value)
    guard rows.isServerID(name.column) else {
      throw LiveRowsError(
        .invalidSchema,
        "\(rows.name).\(name.column) must be declared .serverID() to refer to rows by it.",
        table: rows.name, column: name.column)
    }
    let found = try rows.findKey(where: name.column, is: name.value)
    return try layout.id(of: found ?? rows.schema.makeKey(forServerID: name.value))
  }

  /// A record's row under the key that it has on this device, and whether the server has deleted it since.
  func identified<Row: LiveRow>(_ row: Row) throws -> (row: Row, isGone: Bool) {
    let (layout, rows) = try table(of: Row.self)
    guard let column = rows.serverIDColumn else { return (row, false) }
    let given: [SQLValue] = try layout.values(of: row)
    let name = try RowName(in: rows.name, where: rows.columns[column], is: given[column])
    var found: SQLValue? = try rows.findKey(where: name.column, is: name.value)
    let version: SQLValue = given[rows.versionColumn ?? 0]
    let isGone: Bool =
      try found == nil && rows.isGone(where: name.column, is: name.value, version: { version })
    if !isGone, try acknowledge(echo: given, named: name, in: rows) {
      // The user may have deleted the row that now has this id, and kept the server's copy or not.
      unsent?.forgetDeletedRows()
      found = try rows.findKey(where: name.column, is: name.value) ?? rows.key(of: given)
    }
    // A row from before its outbox has never been sent from here, so only this record can give it its id.
    if found == nil, !isGone,
      try rows.storedValues(at: rows.key(of: given))?[column] == .some(.null)
    {
      found = rows.key(of: given)
    }
    var values = given
    values[rows.keyIndices[0]] = try found ?? rows.schema.makeKey(forServerID: name.value)
    guard let own = try layout.row(of: values, on: connection) else {
      throw LiveRowsError(
        .misuse, "\(Row.self) is more than a row of \(rows.name). Merge the table's own struct.",
        table: rows.name)
    }
    return (own, isGone)
  }

  /// Takes a record that has the key of an unsent insert for the answer to that, and returns whether it did.
  private func acknowledge(echo values: [SQLValue], named name: RowName, in rows: MergedTable)
    throws -> Bool
  {
    guard unsent != nil, let captured = outboxes.table(named: rows.name),
      let column = captured.index(of: name.column)
    else { return false }
    let key = rows.key(of: values)
    let row = try captured.row(at: key, on: connection)
    let attempt = try SendAttempt.find(at: key, of: captured, on: connection)
    // A row that an undo has brought back still has the id under which the server has deleted it.
    guard row.base == nil, let own = attempt?.new ?? row.wanted, own[column] != name.value else {
      return false
    }
    let echo = try outboxes.row(own, in: captured, with: values, of: rows.schema)
    // With no attempt to say what was sent, all in which the row differs from the record stays pending.
    var sent = echo
    sent[column] = own[column]
    let now = Moment.now()
    let assumed = SendAttempt(
      table: captured, key: key, sequence: 0, token: "", old: nil, new: sent, original: nil,
      began: now, tried: now)
    try acknowledge(attempt ?? assumed, with: echo)
    return true
  }

  /// Makes one row of an insert and of the copy that a page or a push has brought, or is holding, under another key.
  /// The insert keeps its key, and gets the copy's references and the user's edits of the copy.
  ///
  /// - Returns: The server's row as the copy had it, if there was a copy.
  func absorb(_ copy: SQLValue, into attempt: SendAttempt, in rows: MergedTable) throws
    -> [SQLValue]?
  {
    let captured = attempt.table
    guard copy != attempt.key, let sent = attempt.new else { return nil }
    try outboxes.capture.compare(copy, of: captured)
    let row = try captured.row(at: copy, on: connection)
    if row.isNew, let column = rows.serverIDColumn {
      // It is no copy, but an unsent row that had this id before the server used it again.
      try outboxes.set(rows.columns[column], to: .null, at: copy, in: rows.schema)
      return nil
    }
    let stored = try rows.storedValues(at: copy)
    let latest = try rows.serverValues(at: copy, stored: stored)
    try rows.waiting.replace(copy, with: nil)
    try moveReferences(from: copy, to: attempt.key, in: rows)
    try SendAttempt.find(at: copy, of: captured, on: connection)?.remove(with: outboxes.capture)
    try outboxes.forget(copy, of: captured)
    if let stored {
      try captured.write(nil, over: captured.stored(at: copy, on: connection), on: connection)
      try outboxes.remember(copy, became: attempt.key, in: captured)
      if let base = row.base, let wanted = row.wanted,
        let own = try captured.stored(at: attempt.key, on: connection)
      {
        let whole = captured.row(wanted, with: stored, of: rows.schema)
        var merged = own
        for column in captured.differences(base, wanted) where own[column] == sent[column] {
          merged[column] = whole[column]
        }
        try captured.write(merged, over: own, on: connection)
        try outboxes.capture.refresh(attempt.key, of: captured)
      }
    }
    guard let latest else { return nil }
    var server = try outboxes.row(sent, in: captured, with: latest, of: rows.schema)
    server[captured.statements.keyIndices[0]] = attempt.key
    return server
  }

  /// Shows the records that were held as possible copies of a row, now that its try has ended. They may be other
  /// people's, and the row's change may stay unsent for good.
  func releaseLookalikes(of attempt: SendAttempt) throws {
    guard let declared = outboxes.declaration(of: attempt.table.name),
      declared.serverIDColumn != nil
    else { return }
    let rows: MergedTable = try table(declared)
    let held: [SQLValue] = try rows.waiting.keys(where: "", isAmong: "\(attempt.sequence)")
    let unseen: [SQLValue] = try held.filter { try rows.storedValues(at: $0) == nil }
    if !unseen.isEmpty { _ = try release([(rows, unseen)]) }
  }

  /// Makes all that refers to `old`, or is waiting to, refer to `new`.
  private func moveReferences(from old: SQLValue, to new: SQLValue, in rows: MergedTable) throws {
    for (declared, reference) in outboxes.referrers(of: rows.name) {
      let children = try table(declared)
      for child in try children.waiting.keys(where: reference.column, isAmong: "\(old)") {
        guard var entry = try children.waiting.entry(at: child) else { continue }
        entry.values[reference.column] = new
        var parts: [SQLValue] = children.rowKey.parts(of: child)
        if let place = declared.key.firstIndex(of: reference.column) { parts[place] = new }
        try children.waiting.replace(child, with: nil)
        try children.waiting.replace(children.rowKey.value(of: parts), with: entry)
      }
      // These writes count as the server's, so nothing is sent of a child that has no change.
      let outbox = outboxes.table(named: declared.name)
      for child in try outboxes.keys(in: declared, where: reference.column, is: old) {
        if let outbox, try outbox.row(at: child, on: connection).change != nil { continue }
        let isChild: SQL = children.rowKey.test("\(child)", in: declared.name)
        try connection.run(
          "UPDATE OR IGNORE \(name: declared.name) SET \(name: reference.column) = \(new) WHERE \(isChild)"
        )
      }
    }
    try outboxes.moveReferrers(of: rows.name, from: old, to: new)
    if rows.isTarget { rows.inserted.append(new) }
  }
}
