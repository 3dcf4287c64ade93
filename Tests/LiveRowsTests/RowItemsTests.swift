import LiveRows
import TestSupport
import Testing

@Suite struct RowItemsTests {
  enum Kind: CaseIterable, Sendable {
    case small, mixed, text

    func item(_ number: Int) -> Item {
      switch self {
      case .small: Item(id: number - 50)
      case .mixed: Item(id: number % 7 == 6 ? -(number << 40) : number)
      case .text: Item(id: "id \(number)")
      }
    }
  }

  @Test(arguments: Kind.allCases, [0, 1, 200])
  func editsOverPackedIDsAreThoseOfAnArray(kind: Kind, count: Int) {
    var random = SeededGenerator(seed: count)
    var model = (0..<count).shuffled(using: &random).map(kind.item)
    var absent = (count..<count + 40).map(kind.item)
    var base = PackedIDs(capacity: count / 2)
    for item in model { base.append(item) }
    base.reverse(from: count / 3)
    model[(count / 3)...].reverse()
    base.finish()
    var items = RowItems(over: base)
    let first = (items: items, model: model)
    for step in 0..<600 {
      // The middle third drains the list, and the last fills it again.
      let removes = step / 200 == 1 || random.chance(oneIn: step < 200 ? 2 : 4)
      if removes, !model.isEmpty {
        let position = random.pick(model.indices)
        items.remove(at: position)
        absent.append(model.remove(at: position))
      } else if !absent.isEmpty {
        let item = absent.remove(at: random.pick(absent.indices))
        let position = random.pick(0...model.count)
        items.insert(item, at: position)
        model.insert(item, at: position)
      }
      guard step.isMultiple(of: 10) else { continue }
      #expect(items.count == model.count && items.all == model)
      #expect(model.indices.allSatisfy { items[$0] == model[$0] })
      #expect(model.indices.allSatisfy { items.position(of: model[$0]) == $0 })
      #expect(absent.allSatisfy { items.position(of: $0) == nil })
    }
    #expect(first.items.all == first.model)
  }
}
