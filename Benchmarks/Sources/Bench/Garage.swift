import LiveRows
import LiveRowsSQLite

struct Person: Identifiable, Equatable {
  let id: Int
  var name: String
}

struct Manufacturer: Identifiable, Equatable {
  let id: Int
  var name: String
}

struct Car: Identifiable, Equatable, Codable {
  let id: Int
  var model: String
  var year: Int
  var price: Double
  var ownerID: Int
  var manufacturerID: Int
}

struct Listing: Identifiable, Equatable {
  var car: Car
  var owner: Person
  var manufacturer: Manufacturer
  var id: Int { car.id }
}

struct Collector: Identifiable, Equatable {
  var person: Person
  var carCount: Int
  var id: Int { person.id }
}

/// A table that no list reads.
struct Note: Identifiable, Equatable {
  let id: Int
  var count: Int
}

/// The declarations, and the lists that are measured.
enum Garage {
  static let people = Table(
    "person", Person.init, Column("id", \Person.id).primaryKey(), Column("name", \Person.name))
  static let manufacturers = Table(
    "manufacturer", Manufacturer.init, Column("id", \Manufacturer.id).primaryKey(),
    Column("name", \Manufacturer.name))
  static let schema: [Declaration] = schema(model: Column("model", \Car.model))
  static let searchableSchema: [Declaration] = schema(
    model: Column("model", \Car.model).fullTextIndexed())
  static let orderedSchema: [Declaration] =
    schema(model: Column("model", \Car.model).indexed()) + [OrderIndex(byOwner)]
  static let indexedSchema: [Declaration] =
    schema(model: Column("model", \Car.model).indexed().fullTextIndexed()) + [OrderIndex(byOwner)]

  private static func schema(model: Column<Car, String>) -> [Declaration] {
    let cars = Table(
      "car", Car.init,
      Column("id", \Car.id).primaryKey(),
      model,
      Column("year", \Car.year),
      Column("price", \Car.price).indexed(),
      Column("owner", \Car.ownerID).references(people).indexed(),
      Column("manufacturer", \Car.manufacturerID).references(manufacturers).indexed())
    return [
      Join(
        Listing.init, Root("car", \Listing.car, cars),
        ToOne("owner", \Listing.owner, people, via: \Car.ownerID),
        ToOne("manufacturer", \Listing.manufacturer, manufacturers, via: \Car.manufacturerID)),
      Join(
        Collector.init, Root("person", \Collector.person, people),
        ToMany("carCount", \Collector.carCount, cars, via: \Car.ownerID).count()),
      Table("note", Note.init, Column("id", \Note.id).primaryKey(), Column("count", \Note.count)),
    ]
  }

  static let byModel: Query<Car> = Query().sorted(by: \.model)
  static let aToZ: SectionedQuery<Car, String> = byModel.sectioned(byInitialOf: \.model)
  static let byOwner = Query<Listing>().sectioned(by: \.owner.name).sorted(by: \.car.model)
  static let byPrice = Query<Listing>().sorted(by: \.car.price, .reverse)
}

/// The rows, the same for the same count. Each owner has ten cars, scattered over the table.
struct Dataset {
  let people: [Person]
  let manufacturers: [Manufacturer]
  let cars: [Car]

  init(carCount: Int) {
    var random = SeededGenerator()
    let ownerCount = max(carCount / 10, 1)
    people = (1...ownerCount).map { Person(id: $0, name: random.name()) }
    manufacturers = (1...50).map { Manufacturer(id: $0, name: random.name()) }
    cars = (0..<carCount).map { $0 % ownerCount + 1 }.shuffled(using: &random).enumerated().map {
      index, owner in
      Car(
        id: index + 1, model: random.name(), year: .random(in: 1990...2025, using: &random),
        price: Double(Int.random(in: 50_000...9_000_000, using: &random)) / 100, ownerID: owner,
        manufacturerID: .random(in: 1...50, using: &random))
    }
  }
}

/// A linear congruential generator, with its weak low bits mixed up.
struct SeededGenerator: RandomNumberGenerator {
  private var state: UInt64 = 1

  mutating func next() -> UInt64 {
    state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
    return (state ^ (state >> 32)) &* 0x2545_F491_4F6C_DD1D
  }

  /// 8 to 30 bytes, capitalised, with a space or digit here and there. One in ten is not ASCII.
  mutating func name() -> String {
    var bytes = [UInt8.random(in: 65...90, using: &self)]
    let alphabet = "abcdefghijklmnopqrstuvwxyzaeiou 127".utf8.map { $0 }
    for _ in 1..<Int.random(in: 8...30, using: &self) {
      bytes.append(alphabet.randomElement(using: &self)!)
    }
    if Int.random(in: 0..<10, using: &self) == 0 {
      let place = Int.random(in: 0..<bytes.count - 1, using: &self)
      bytes[place...place + 1] = ArraySlice(
        ["é", "Ö", "ñ", "Š", "ß", "ж"].randomElement(using: &self)!.utf8)
    }
    return String(decoding: bytes, as: UTF8.self)
  }
}
