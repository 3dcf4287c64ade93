#if canImport(SwiftUI)
  import LiveRows
  import SwiftUI

  /// A list or a value that a view reads from the database of `liveRows(_:)`, and that stays current.
  ///
  /// ```swift
  /// @Live(Query<Reminder>().sorted(by: \.title)) var reminders
  /// @Live(count: flagged) var flaggedCount
  /// @Live(Reminder.self, id: 7) var reminder
  /// ```
  ///
  /// To depend on the view's parameters, set it in the initializer: `_reminders = Live(query)`. A view that
  /// is made again keeps its open list.
  @MainActor @propertyWrapper
  public struct Live<Value>: @preconcurrency DynamicProperty {
    @Environment(\.liveRows) private var database: (any Database)?
    @State private var slot: LiveSlot<Value> = LiveSlot()
    private let request: LiveRequest<Value>

    /// A list. If the view is made again with another query, the old rows stay until the new ones are there.
    public init<Row, Key>(_ query: SectionedQuery<Row, Key>)
    where Value == ObservableQuery<Row, Key> {
      request = LiveRequest(query)
    }

    /// The row with `id`. It is nil while loading, and while there is no such row.
    public init<Row: LiveRow>(_ type: Row.Type, id: Row.ID) where Value == Row?, Row.ID: Sendable {
      request = LiveRequest(type, id: id)
    }

    /// How many rows a query has. It is zero while loading.
    public init<Row, Key>(count query: SectionedQuery<Row, Key>) where Value == Int {
      request = LiveRequest(count: query)
    }

    /// The sum of a property over a query's rows. It is zero while loading.
    public init<Row, Key>(sum property: KeyPath<Row, Value>, in query: SectionedQuery<Row, Key>)
    where Value: AdditiveArithmetic & Sendable {
      request = LiveRequest(sum: property, in: query)
    }

    /// The sum of an optional property, in which nil counts as zero.
    public init<Row, Key>(sum property: KeyPath<Row, Value?>, in query: SectionedQuery<Row, Key>)
    where Value: AdditiveArithmetic & Sendable {
      request = LiveRequest(sum: property, in: query)
    }

    /// The result of any read.
    ///
    /// - Parameters:
    ///   - wrappedValue: The value while loading.
    ///   - id: All that the closure captures and that can change. Closures cannot be compared, so without it
    ///     the read runs again each time that the view is made.
    ///   - read: Runs off the main thread, and again after each commit that may change what it read.
    public init(
      wrappedValue: Value, id: AnyHashable? = nil,
      _ read: @escaping @Sendable (any ReadTransaction) throws -> Value
    ) where Value: Equatable & Sendable {
      request = LiveRequest(initial: wrappedValue, id: id, read)
    }

    /// The current list or value, which redraws the view when it changes.
    public var wrappedValue: Value { slot.model(for: request).value() }

    /// Whether the property is loading or has failed, as in `$reminder.isLoading`.
    public var projectedValue: LiveStatus { slot.model(for: request).status() }

    /// SwiftUI calls this before it draws the view.
    public func update() { slot.update(to: request, in: database) }
  }
#endif
