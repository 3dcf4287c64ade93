import Foundation

/// A way from a row to one of its properties.
///
/// Key paths are immutable. One could share state only through a subscript argument that it has
/// captured, and a `#Predicate` accepts only those that are `Sendable`.
package struct PropertyPath: Equatable, @unchecked Sendable, CustomStringConvertible {
  package enum Step: Equatable {
    case keyPath(AnyKeyPath)
    /// A property, or a collection operator such as `@count`.
    case name(String)

    package var name: String? { if case .name(let name) = self { name } else { nil } }
  }

  package var steps: [Step]
  /// The variable that it starts from. The row of the query is 0.
  package var variable: Int = 0
  /// Whether a whole row at its end stands for that row's id, as in a format string.
  package var namesRowsByID: Bool = false
  var place: FormatPlace?

  package init(steps: some Sequence<Step>, from variable: Int = 0) {
    self.steps = Array(steps)
    self.variable = variable
  }

  package init(_ keyPaths: AnyKeyPath...) { steps = keyPaths.map(Step.keyPath) }

  /// Property names with dots between. A `?` may follow each, as in source.
  package init(named path: String) {
    steps = path.split(separator: ".", omittingEmptySubsequences: false).map {
      .name(String($0.hasSuffix("?") ? $0.dropLast() : $0))
    }
  }

  /// `error`, with a caret under the step that it names, if the path is from a format string.
  package func locating(_ error: any Error) -> any Error {
    guard let place else { return error }
    guard let name = (error as? LiveRowsError)?.column, name != steps.first?.name else {
      return place.locating(error)
    }
    return place.advanced(toStep: name).locating(error)
  }

  package var description: String {
    steps.map {
      switch $0 {
      case .keyPath(let keyPath):
        keyPath.propertyNames?.map(Self.shown).joined(separator: ".") ?? Self.shown("\(keyPath)")
      case .name(let name): Self.shown(name)
      }
    }.joined(separator: ".")
  }

  /// Without the address of a computed property, which tells a reader nothing and differs in each run.
  private static func shown(_ name: String) -> String {
    name.contains("<computed 0x")
      ? name.replacing(/<computed 0x[0-9a-f]+/, with: "<computed") : name
  }
}

extension AnyKeyPath {
  /// The names of the properties on the way, or nil if it has a subscript.
  ///
  /// A key path through an optional, `\.owner?.name`, equals no key path that can be put together
  /// at run time, so its description is the only way to recognise it.
  ///
  /// A stored property's name comes from reflection metadata, which stripping leaves alone. Without that
  /// metadata it is described as `<offset 8 (String)>`. A computed one is `<computed 0x… (Int)>` unless the
  /// binary has its symbol. Those stand for a name, since they are the same in each path to the property.
  package var propertyNames: [String]? {
    let root = "\\\(Self.rootType)."
    let text = debugDescription
    guard text.hasPrefix(root) else { return nil }
    var names = [""]
    var depth = 0
    for character in text.dropFirst(root.count) {
      switch character {
      case "." where depth == 0: names.append("")
      case "?" where depth == 0, "!" where depth == 0: break
      case "[" where depth == 0, "(" where depth == 0: return nil
      default:
        depth += character == "<" ? 1 : character == ">" ? -1 : 0
        names[names.count - 1].append(character)
      }
    }
    return names.filter { !$0.isEmpty }
  }
}

extension Violation {
  /// Whether a property of the table's struct is among those at fault.
  public func concerns<Row>(_ property: PartialKeyPath<Row>) -> Bool {
    type == Row.self && properties.contains(PropertyPath(property).description)
  }
}

extension PropertyPath {
  /// Follows the path inside a Swift value. Only stored properties have names.
  package func value(in root: Any?) throws -> Any? {
    try steps.reduce(root.flatMap { unwrapped($0) }) { value, step in
      guard let value else { return nil }
      switch step {
      case .keyPath(let keyPath):
        return value[keyPath: keyPath].flatMap { unwrapped($0) }
      case .name(let name):
        if let dictionary = value as? any DictionaryType {
          return dictionary.anyValue(for: name).flatMap { unwrapped($0) }
        }
        let mirror = Mirror(reflecting: value)
        guard let child = mirror.descendant(name) else {
          let hint = Spelling.suggestion(for: name, among: mirror.children.compactMap(\.label))
          throw LiveRowsError(
            .invalidQuery, "\(type(of: value)) has no stored property \"\(name)\".\(hint)",
            column: name)
        }
        return unwrapped(child)
      }
    }
  }

  /// The texts that a search finds at the path, inside a Swift value. An array on the way stands for each element.
  func texts(in root: Any) throws -> [String] {
    let values = try steps.reduce([root]) { values, step in
      try values.compactMap { try PropertyPath(steps: [step]).value(in: $0) }.flatMap {
        $0 as? [Any] ?? [$0]
      }
    }
    return try values.compactMap { unwrapped($0) }.map { value in
      guard
        let text = value as? String ?? (value as? URL)?.absoluteString
          ?? (value as? any RawRepresentable)?.rawValue as? String
      else {
        throw LiveRowsError(
          .invalidQuery, "\"\(self)\" cannot be searched, because it is not text.")
      }
      return text
    }
  }
}
