import LiveRows
import LiveRowsSQLite

/// A schema of 30 tables: the garage's four, and 26 empty ones that refer to its people.
enum WideSchema {
  /// Each table needs a row type of its own, which `Tag` gives it.
  private struct Entry<Tag: Equatable & Sendable>: Identifiable, Equatable, Sendable {
    let id: Int
    var title: String
    var detail: String
    var amount: Double
    var rank: Int
    var ownerID: Int
  }

  static func declarations() -> [Declaration] {
    let tags: [any (Equatable & Sendable).Type] = [
      Int.self, Int8.self, Int16.self, Int32.self, Int64.self, UInt.self, UInt8.self, UInt16.self,
      UInt32.self, UInt64.self, Float.self, Double.self, Bool.self,
    ]
    var schema: [Declaration] = Garage.orderedSchema
    for number in tags.indices {
      let tag: any (Equatable & Sendable).Type = tags[number]
      let pair: [Declaration] = twoTables(tag, from: 2 * number)
      schema += pair
    }
    return schema
  }

  /// Gives the baseline's file the same 26 tables.
  static func addTables(to bare: BareGarage) {
    for number in 0..<26 {
      bare.execute(
        """
        CREATE TABLE entry\(number) (id INTEGER NOT NULL PRIMARY KEY, title TEXT NOT NULL,
          detail TEXT NOT NULL, amount REAL NOT NULL, rank INTEGER NOT NULL,
          owner INTEGER NOT NULL REFERENCES person);
        CREATE INDEX entry\(number)_by_owner ON entry\(number) (owner);
        """)
    }
  }

  private static func twoTables<Tag: Equatable & Sendable>(_ tag: Tag.Type, from number: Int)
    -> [Declaration]
  {
    [table(tag, number: number), table([Tag].self, number: number + 1)]
  }

  private static func table<Tag: Equatable & Sendable>(_ tag: Tag.Type, number: Int) -> Declaration
  {
    let table: Table<Entry<Tag>> = Table(
      "entry\(number)", Entry<Tag>.init(id:title:detail:amount:rank:ownerID:),
      Column("id", \Entry<Tag>.id).primaryKey(),
      Column("title", \Entry<Tag>.title),
      Column("detail", \Entry<Tag>.detail),
      Column("amount", \Entry<Tag>.amount),
      Column("rank", \Entry<Tag>.rank),
      Column("owner", \Entry<Tag>.ownerID).references(Garage.people).indexed())
    return table
  }
}
