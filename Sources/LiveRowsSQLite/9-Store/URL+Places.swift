import Foundation
import LiveRows

extension URL {
  /// A file in the Application Support folder, which is where an app keeps its database.
  ///
  /// ```swift
  /// let store = try await Store.open(.applicationSupport("cars.sqlite"), schema: [cars])
  /// ```
  ///
  /// Outside a sandbox all programs share that folder, so start `path` with a folder of your own. On Linux
  /// it is `~/.local/share`.
  public static func applicationSupport(_ path: String) -> URL {
    FileManager.default.urls(for: .applicationSupportDirectory, in: .userDomainMask)[0].appending(
      path: path)
  }

  #if canImport(Darwin)
    /// A file that an app shares with its extensions. A store that opens it follows the app's life cycle, as
    /// after `followAppLifeCycle()`.
    ///
    /// - Throws: `LiveRowsError`, if the app is not entitled to the group.
    public static func appGroup(_ identifier: String, _ path: String) throws -> URL {
      let container = FileManager.default.containerURL(
        forSecurityApplicationGroupIdentifier: identifier)
      return try supportFolder(ofGroup: identifier, in: container).appending(path: path)
    }
  #endif

  /// The paths of the containers that have been asked for.
  private static let groupContainers: Locked<Set<String>> = Locked([])

  var isInAppGroup: Bool { Self.groupContainers.value.contains { filePath.hasPrefix($0) } }

  /// The Application Support folder of an app group, which this creates.
  ///
  /// Without the entitlement, iOS gives no container. macOS gives one that the app cannot use.
  package static func supportFolder(ofGroup identifier: String, in container: URL?) throws -> URL {
    var cause = ""
    if let container { Self.groupContainers.withLock { _ = $0.insert(container.filePath) } }
    if let folder = container?.appending(path: "Library/Application Support") {
      do {
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        if FileManager.default.isWritableFile(atPath: folder.filePath) { return folder }
      } catch {
        cause = " The system says: \(error.localizedDescription)"
      }
    }
    throw LiveRowsError(
      .misuse,
      "This target cannot use the app group \(identifier). Add it to the entitlement "
        + "com.apple.security.application-groups, under Signing & Capabilities.\(cause)")
  }
}
