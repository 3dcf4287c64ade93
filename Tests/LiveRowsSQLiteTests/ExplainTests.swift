import LiveRows
import LiveRowsSQLite
import Testing

@Suite struct ExplainTests {
  /// The advice, which must leave nothing more to advise once it is taken.
  func advice<Row, Key>(_ query: SectionedQuery<Row, Key>) throws -> [String] {
    try Store.inMemory(schema: Garage.schema + Messenger.schema).writeAndWait { db in
      let missing = try db.explain(query).missingIndexes
      for index in missing { try db.execute(SQL(text: index)) }
      #expect(try db.explain(query).missingIndexes == [])
      return missing.map { $0.components(separatedBy: " ON ")[1].replacing("\"", with: "") }
    }
  }

  @Test func itNamesTheIndexThatIsMissing() throws {
    #expect(try advice(Query<Car>().filter(format: "mileage > 5")) == ["car (mileage)"])
    #expect(
      try advice(Query<Car>().sorted(by: \.mileage, .reverse).limit(9)) == ["car (mileage DESC)"])
    #expect(
      try advice(Query<Car>().filter(format: "ownerID == 1").sorted(by: \.mileage).limit(9)) == [
        "car (owner_id, mileage)"
      ])
    #expect(try advice(Query<Dossier>()).contains("message (chatID, sentAt)"))
    #expect(try advice(Query<Inbox>()) == ["message (chatID, sentAt DESC)"])
  }

  @Test func itAdvisesNothingThatWouldNotHelp() throws {
    #expect(try advice(Query<Car>().filter(format: "model == 'Clio' AND mileage > 5")) == [])
    #expect(try advice(Query<Car>().filter(format: "mileage + 1 > 5").sorted(by: \.mileage)) == [])
    let query = Query<Car>().filter(format: "plate != %@", "secret").sorted(by: \.model).limit(9)
    let explanation = try Garage.store().readAndWait { try $0.explain(query) }
    #expect(
      explanation.plan == ["SCAN t0"] && explanation.missingIndexes == []
        && explanation.remarks.count == 2)
    #expect(explanation.sql.hasPrefix("SELECT") && !explanation.description.contains("secret"))
  }
}
