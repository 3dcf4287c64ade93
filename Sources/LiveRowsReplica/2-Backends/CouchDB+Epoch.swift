import Foundation
import LiveRows
import LiveRowsSync

/// The document that tells a database from one made anew, and says which apps may share it.
extension CouchDB {
  /// Release 9e29b8b would overwrite records of this format. It stops at a document that has no
  /// field `epoch`, so from format 2 the same text is in the field `token`.
  private struct EpochDocument: Codable {
    enum CodingKeys: String, CodingKey {
      case revision = "_rev"
      case format, token, epoch
    }

    static let currentFormat: Int = 2

    var revision: String?
    var format: Int = EpochDocument.currentFormat
    var token: String?
    var epoch: String?

    init(token: String, replacing revision: String?) {
      self.token = token
      self.revision = revision
    }

    /// A later format may give the other fields any type.
    init(from decoder: any Decoder) throws {
      let fields = try decoder.container(keyedBy: CodingKeys.self)
      revision = try fields.decodeIfPresent(String.self, forKey: .revision)
      format = try fields.decodeIfPresent(Int.self, forKey: .format) ?? 1
      token = try? fields.decodeIfPresent(String.self, forKey: .token)
      epoch = try? fields.decodeIfPresent(String.self, forKey: .epoch)
    }
  }

  private struct Ignored: Decodable {}

  /// The database's epoch. It first makes the document, or rewrites it in the current format, if
  /// that is needed and the server allows it.
  ///
  /// Each write is read back, since on a cluster another may have succeeded too. Only the winning
  /// leaf is rewritten, which makes its history the longest, so that it stays the winner.
  ///
  /// - Parameter retryingRefusal: Whether to try a rewrite that the server has refused before.
  func epoch(retryingRefusal: Bool = false) async throws -> String {
    let place = url.appending(path: "liverows-epoch")
    let retryPolicy = client.settings.retryPolicy
    // A cluster may not show a write yet. Its repeat must have the same token, since either could win later.
    let fresh = UUID().uuidString
    for attempt in 1... {
      let found: EpochDocument? = try await send("GET", place, expecting: [404])
      let text = try found.map { try epoch(in: $0) } ?? fresh
      if let found, found.epoch == nil {
        epochRefusal.withLock { $0 = nil }
        return text
      }
      if found != nil, !retryingRefusal, epochRefusal.value != nil { return text }
      guard attempt <= 5 else { break }
      let document = EpochDocument(token: text, replacing: found?.revision)
      let expectedFailures = isCreatedByServer && attempt < 5 ? [404, 409] : [409]
      do {
        let made: Ignored? = try await send(
          "PUT", place, body: document, expecting: expectedFailures)
        if made == nil { try await retryPolicy.sleep(retryPolicy.delay(afterFailure: attempt)) }
      } catch let error as SyncError where error.isAboutCredentials && found != nil {
        epochRefusal.withLock { $0 = error.message }
        return text
      }
    }
    throw malformed
  }

  /// Why no record may be saved, if release 9e29b8b can still use the database.
  func reasonNotToSave() async throws -> String? {
    guard epochRefusal.value != nil else { return nil }
    _ = try await epoch(retryingRefusal: true)
    return epochRefusal.value.map {
      "No row is sent until the document liverows-epoch can be upgraded. \($0)"
    }
  }

  private func epoch(in document: EpochDocument) throws -> String {
    guard document.format <= EpochDocument.currentFormat else {
      throw SyncError(
        .malformed,
        "\(url.nameForErrors) has format \(document.format), from a newer version of the app. Upgrade the app to go on syncing."
      )
    }
    guard let text = document.token ?? document.epoch else { throw malformed }
    return text
  }
}
