/// A value that is made when it is first asked for, by whichever thread asks.
package final class Lazy<Value: Sendable>: Sendable {
  // The lock of `made` guards the value, and is held while that is made.
  private let made: Locked<Value?> = Locked(nil)
  private let make: @Sendable () -> Value

  package init(_ make: @escaping @Sendable () -> Value) { self.make = make }

  package var value: Value {
    made.withLock { made in
      let value = made ?? make()
      made = value
      return value
    }
  }

  /// The value, if it has been made.
  package var known: Value? { made.value }
}
