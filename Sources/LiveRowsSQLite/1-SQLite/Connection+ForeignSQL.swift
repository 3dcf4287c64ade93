import LiveRows

extension Connection {
  /// Prepares each statement of the app's SQL in turn, and gives it with its share of the arguments, which are bound.
  func runForeign(_ sql: SQL, _ body: (Statement, ArraySlice<SQL.Argument>) throws -> Void) throws {
    var arguments = sql.arguments[...]
    let miscount = {
      LiveRowsError(
        .misuse,
        "The SQL has \(sql.arguments.count) arguments, which is not one for each parameter.",
        sql: sql.text)
    }
    try sql.text.withCString { start in
      var rest = start
      while rest.pointee != 0 {
        authorizer.isForeign = true
        authorizer.updates = afterForeignStatement.map { _ in [] }
        let prepared = Result { try prepare(&rest) }
        authorizer.isForeign = false
        let updated = authorizer.updates.take() ?? []
        guard let statement = try prepared.get() else { continue }
        let count = statement.parameterCount
        guard count <= arguments.count, rest.pointee != 0 || count == arguments.count else {
          throw miscount()
        }
        let own = arguments.prefix(count)
        try statement.bind(own)
        arguments = arguments.dropFirst(count)
        noteUse(of: statement)
        try body(statement, own)
        try afterForeignStatement?(updated)
      }
    }
    guard arguments.isEmpty else { throw miscount() }
  }
}
