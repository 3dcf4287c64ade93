import LiveRows
import LiveRowsCSQLite

/// What the result of a statement depends on.
struct StatementInputs {
  /// Also those that it reads through views and subqueries. A table outside the main database has that
  /// database's name in front.
  var tables: Set<String> = []
  /// By the folded name of a table, the only columns whose update can change the result, where that is known.
  var columns: [String: Set<String>] = [:]
  /// Whether it calls a date function. Any argument may turn out to be 'now' or 'localtime'.
  var mayReadClock: Bool = false
}

extension Connection {
  private static let dateFunctions: Set<Substring> = [
    "date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff", "current_date",
    "current_time", "current_timestamp",
  ]

  /// Runs `body`, and gives the text of each statement that it has used, cached or not.
  func recordingStatements<Output>(_ body: () throws -> Output) rethrows -> (Output, Set<String>) {
    usedStatements = []
    defer { usedStatements = nil }
    return (try body(), usedStatements ?? [])
  }

  func noteUse(of statement: Statement) {
    written?.add(statement.writes)
    guard usedStatements != nil, sqlite3_stmt_isexplain(statement.handle) == 0 else { return }
    usedStatements?.insert(statement.text)
  }

  /// Finds a statement's inputs in its compiled program. SQLite's authorizer is not told of a table that only
  /// a USING clause reads, and so supplies just the names of tables outside the main database.
  func inputs(of text: String) throws -> StatementInputs {
    authorizer.reads = []
    defer { authorizer.reads = nil }
    let program = try program(of: text)
    let named = authorizer.reads ?? []
    var inputs = StatementInputs(mayReadClock: program.callsDateFunction)
    for row in try rows(
      "SELECT tbl_name, rootpage FROM sqlite_master WHERE type IN ('table', 'index')")
    {
      let table = row[0].text ?? ""
      let rootPage = row[1]
      // A virtual table has no root page. One whose module is not loaded cannot have been read.
      let isRead =
        rootPage == .integer(0)
        ? !program.virtualTables.isEmpty
          && (try? self.program(of: "SELECT * FROM main.\(table.quotedName)"))?.virtualTables
            .isDisjoint(with: program.virtualTables) == false
        : program.rootPages.contains(rootPage)
      if isRead { inputs.tables.insert(table) }
    }
    let columns = program.virtualTables.isEmpty ? try columnsRead(by: text) : nil
    for table in inputs.tables.map(\.foldedName) {
      inputs.columns[table] = try columns?[table].flatMap {
        try columnsWithEffects(in: table, indexes: program.rootPages)?.union($0)
      }
    }
    for read in named where program.readsElsewhere && read.database?.foldedName != "main" {
      inputs.tables.insert((read.database.map { "\($0)." } ?? "") + read.table)
    }
    return inputs
  }

  private struct Program {
    var rootPages: Set<SQLValue> = []
    /// A program names a virtual table by its address on this connection.
    var virtualTables: Set<SQLValue> = []
    var readsElsewhere: Bool = false
    var callsDateFunction: Bool = false
  }

  /// A cached EXPLAIN would describe the schema under which it was prepared.
  private func program(of text: String) throws -> Program {
    var program = Program()
    try ("EXPLAIN " + text).withCString { start in
      var start = start
      guard let statement = try prepare(&start) else { return }
      while try statement.step() {
        let step = statement.cursor
        let operation = step[1].text
        let rootPage = step[3]
        let database = step[4]
        let operand = step[5]
        switch operation {
        case "OpenRead", "ReopenIdx":
          if database == .integer(0) {
            program.rootPages.insert(rootPage)
          } else {
            program.readsElsewhere = true
          }
        case "VOpen":
          program.virtualTables.insert(operand)
        case "Function", "PureFunc":
          let name = (operand.text ?? "").prefix { $0 != "(" }
          if Self.dateFunctions.contains(name) { program.callsDateFunction = true }
        default: break
        }
      }
    }
    return program
  }
}

extension Connection {
  /// SQLite's plan for a statement: a line for each step, indented by its depth.
  func plan(of sql: SQL) throws -> [String] {
    var depths: [SQLValue: Int] = [:]
    return try rows("EXPLAIN QUERY PLAN \(sql)").map { step in
      let id = step[0]
      let parentID = step[1]
      let detail = step[3].text ?? ""
      let depth = depths[parentID].map { $0 + 1 } ?? 0
      depths[id] = depth
      return String(repeating: "  ", count: depth) + detail
    }
  }
}
