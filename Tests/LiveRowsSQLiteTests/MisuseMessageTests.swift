import Foundation
import LiveRows
import LiveRowsSQLite
import TestSupport
import Testing

private struct Novel: Identifiable, Equatable {
  let id: Int
  var title: String
  var author: String
  var genre: String
  var titleLength: Int { title.count }
}

private struct Draft: Identifiable, Equatable {
  let id: Int
  var title: String
}

/// Makes the mistakes that a newcomer is likeliest to make. Each message must show the corrected call.
@Suite struct MisuseMessageTests {
  private static let drafts = Table(
    "novel", Draft.init, Column("id", \Draft.id).primaryKey(), Column("title", \Draft.title))
  private static let novels = Table(
    "novel", Novel.init, Column("id", \Novel.id).primaryKey(), Column("title", \Novel.title),
    Column("author", \Novel.author), Column("genre", \Novel.genre))

  /// The message from opening, as `table`, a file that was made for drafts.
  private func refusal(ofUpgradeTo table: Declaration) async throws -> String {
    let scratch = try Scratch()
    defer { withExtendedLifetime(scratch) {} }
    try await Store.open(scratch.file, schema: [Self.drafts]).close()
    let error = try await failure(.invalidSchema) {
      try await Store.open(scratch.file, schema: [table])
    }
    return error.message
  }

  @Test func aTypeIsMissingFromTheSchema() async throws {
    let store = try Store.inMemory(schema: [Self.drafts])
    let error = try await failure(.invalidSchema) {
      try await store.read { try $0.fetch(Query<Novel>()) }
    }
    #expect(error.message.contains("schema: [..., <the Table, Join or Projection of Novel>]"))
  }

  @Test func aTableHasNoPrimaryKey() async throws {
    let table = Table("novel", Draft.init, Column("isbn", \Draft.id), Column("title", \Draft.title))
    let error = try await failure(.invalidSchema) { try Store.inMemory(schema: [table]) }
    #expect(error.message.contains(#"Column("isbn", \Draft.id).primaryKey()"#))
  }

  @Test func columnsAreInTheWrongOrder() async throws {
    let table = Table(
      "novel", Novel.init, Column("id", \Novel.id).primaryKey(), Column("author", \Novel.author),
      Column("genre", \Novel.genre), Column("title", \Novel.title))
    let store = try Store.inMemory(schema: [table])
    let emma = Novel(id: 1, title: "Emma", author: "Austen", genre: "Comedy")
    let error = try await failure(.invalidSchema) { try await store.write { try $0.insert(emma) } }
    let order = [
      #"Column("title", \Novel.title)"#, #"Column("author", \Novel.author)"#,
      #"Column("genre", \Novel.genre)"#,
    ].joined(separator: " before ")
    #expect(error.message.contains(order))
  }

  @Test func aCopiedColumnKeepsItsKeyPath() async throws {
    let table = Table(
      "novel", Novel.init, Column("id", \Novel.id).primaryKey(), Column("title", \Novel.title),
      Column("author", \Novel.title), Column("genre", \Novel.genre))
    let emma = Novel(id: 1, title: "Emma", author: "Austen", genre: "Comedy")
    let error = try await failure(.invalidSchema) {
      try await Store.inMemory(schema: [table]).write { try $0.insert(emma) }
    }
    #expect(
      error.message.hasPrefix(
        #"Column("title", \Novel.title) and Column("author", \Novel.title) have"#))
  }

  @Test func aReferenceLeadsToAnUndeclaredTable() async throws {
    let error = try await failure(.invalidSchema) { try Store.inMemory(schema: [Garage.cars]) }
    #expect(error.message.contains(#"schema: [..., <the Table "person">]"#))
  }

  @Test func aNewRequiredColumnHasNoDefault() async throws {
    let message = try await refusal(ofUpgradeTo: Self.novels)
    #expect(message.contains(#"Column("author", ...).defaulting(to: <value>)"#))
    #expect(!message.contains("renamed"))
  }

  @Test func aColumnIsRenamedWithoutItsFormerName() async throws {
    let table = Table(
      "novel", Draft.init, Column("id", \Draft.id).primaryKey(), Column("name", \Draft.title))
    let message = try await refusal(ofUpgradeTo: table)
    let call = #"Column("name", ...).renamed(from: "title")"#
    #expect(message.components(separatedBy: call).count == 2, "\(message)")
  }

  @Test func aColumnWithADefaultIsRenamedWithoutItsFormerName() async throws {
    let table = Table(
      "novel", Draft.init, Column("id", \Draft.id).primaryKey(),
      Column("name", \Draft.title).defaulting(to: ""))
    let message = try await refusal(ofUpgradeTo: table)
    #expect(message.contains(#"Column("<new name>", ...).renamed(from: "title")"#), "\(message)")
  }

  @Test func aSortUsesAComputedProperty() async throws {
    let store = try Store.inMemory(schema: [Self.novels])
    let emma = Novel(id: 1, title: "Emma", author: "Austen", genre: "Comedy")
    try await store.write { try $0.insert(emma) }
    let query = Query<Novel>().sorted(by: \.titleLength)
    let error = try await failure(.invalidQuery) { try await store.read { try $0.fetch(query) } }
    #expect(error.message.contains(#"sorted(by: RowFormula(format: "<formula>", as: Int.self))"#))
  }

  @Test func aBlockingCallIsInsideATransaction() async throws {
    let store = try Store.inMemory(schema: [Self.drafts])
    let error = try await failure(.misuse) {
      try await store.write { _ in try store.readAndWait { try $0.fetch(Query<Draft>()) } }
    }
    #expect(error.message.contains("write { db in try db.fetch(query) }"))
  }

  @Test func aTransactionIsUsedAfterItsClosure() async throws {
    let store = try Store.inMemory(schema: [Self.drafts])
    let writer = try store.writeAndWait { $0 }
    let write = try await failure(.misuse) { try writer.insert(Draft(id: 1, title: "Emma")) }
    #expect(write.message.contains("try await store.write { db in ... }"))
    let reader = try store.readAndWait { $0 }
    let read = try await failure(.misuse) { try reader.fetch(Query<Draft>()) }
    #expect(read.message.contains("try await store.read { db in ... }"))
  }

  @Test func aURLIsNoFile() async throws {
    let url = try #require(URL(string: "novels.sqlite"))
    let error = try await failure(.misuse) { try await Store.open(url, schema: [Self.drafts]) }
    #expect(error.message.contains(#"URL.applicationSupport("novels.sqlite")"#))
  }
}
