import Foundation
import LiveRows
import LiveRowsReplica
import LiveRowsReplicaTesting
import LiveRowsSQLite
import LiveRowsSync
import TestSupport
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

private let server = ProcessInfo.processInfo.environment["LIVEROWS_COUCHDB"].flatMap {
  URL(string: $0)
}

/// What release 9e29b8b takes the epoch's document for. If a 200 is not that, it throws, and writes nothing.
private struct ReleasedEpoch: Decodable { let epoch: String }

private func stopsRelease(_ document: Data) -> Bool {
  (try? JSONDecoder().decode(ReleasedEpoch.self, from: document)) == nil
}

/// Against the server that `make test-couchdb` starts.
@Suite(.enabled(if: server != nil), .timeLimit(.minutes(10))) struct CouchDBTests {
  let name = "t" + UUID().uuidString.lowercased()
  var url: URL { server!.appending(path: name) }
  /// The server's address, without credentials.
  let bare = URL(string: "http://127.0.0.1:\(server!.port!)")!

  init() async throws { try await request("PUT", name) }

  @discardableResult
  func request(_ method: String, _ path: String, _ body: String? = nil) async throws -> String {
    var request = URLRequest(url: URL(string: "\(bare)/\(path)")!)
    request.httpMethod = method
    request.httpBody = body.map { Data($0.utf8) }
    let token = Data("\(server!.user()!):\(server!.password()!)".utf8).base64EncodedString()
    request.allHTTPHeaderFields = [
      "Authorization": "Basic \(token)", "Content-Type": "application/json",
    ]
    let text = String(decoding: try await URLSession.shared.data(for: request).0, as: UTF8.self)
    #expect(!text.hasPrefix(#"{"error""#), "\(text)")
    return text
  }

  @Test func itPassesTheSuite() async {
    let faults = await BackendSuite().faults { CouchDB(try await CouchDBTests().url) }
    #expect(faults == [])
  }

  @Test func forksAreMergedAndPruned_andANativeDeletionIsUndone() async throws {
    let (a, b) = try await Device.pair(CouchDB(url))
    let fork =
      #"{"_id": "row/item/ti", "_rev": "1-00000000000000000000000000000000", "payload": "{\"title\": \"5000000 tfork\"}"}"#
    try await request("POST", "\(name)/_bulk_docs", #"{"new_edits": false, "docs": [\#(fork)]}"#)
    try a.run("UPDATE item SET rank = 4")
    try await settle(a, b)
    try expect("SELECT title, rank FROM item", ["fork 4"], on: a, b)
    let record = try await CouchDB(url).records([RecordName(id: "row/item/ti")])[0]
    #expect(record.payloads.count == 1)
    try await request("DELETE", "\(name)/row%2Fitem%2Fti?rev=\(record.version!)")
    let fresh = try Device(CouchDB(url))
    try await settle(a, fresh)
    try expect("SELECT title, rank FROM item", ["fork 4"], on: a, fresh)
  }

  @Test func aRefusalAndForeignDocumentsStopNothing_andARowOverTheLimitArrives() async throws {
    let (a, b) = try await Device.pair(CouchDB(url))
    try await request(
      "POST", "\(name)/_bulk_docs",
      #"{"docs": [{"_id": "other"}, {"_id": "row/item/tx", "payload": 5}]}"#)
    try await request(
      "PUT", "\(name)/_design/rules",
      #"{"validate_doc_update": "function (doc) { if (/bad/.test(doc.payload)) throw {forbidden: 'No.'} }"}"#
    )
    for (id, title) in [
      ("1", "bad"), ("2", String(repeating: "x", count: 8_100_000)), ("3", "fine"),
    ] { try a.save(Item(id: id, title: title)) }
    try await settle(a, b)
    #expect(
      try await a.problems.map(\.reason) == [
        "No.", "The backend's record is malformed, or too large.",
      ])
    try expect("SELECT id FROM item ORDER BY id", ["2", "3", "i"], on: b)
  }

  @Test func aDatabaseThatIsMadeAnewPauses() async throws {
    let (a, _) = try await Device.pair(CouchDB(url))
    try await request("DELETE", name)
    #expect(
      await #expect(throws: SyncError.self) { try await a.replica.sync() }?.message
        == "There is no database at \(bare)/\(name). Create it first.")
    try await request("PUT", name)
    #expect(await #expect(throws: SyncError.self) { try await a.replica.sync() }?.code == .paused)
    try await a.replica.resume(keepingLocalRows: true)
    #expect(try await a.replica.sync().sent == 3)
  }

  @Test func eachUserHasADatabase_andNoMessageHasAPassword() async throws {
    try await request(
      "PUT", "_users/org.couchdb.user:\(name)",
      #"{"name": "\#(name)", "password": "sécret", "roles": [], "type": "user"}"#)
    let credentials = CouchDB.Credentials.basic(user: name, password: "sécret")
    var own = CouchDB(server: bare, user: name, credentials: credentials)
    own.retryPolicy.firstDelay = .seconds(4)
    let (_, b) = try await Device.pair(own)
    #expect(try b.all(Item.self).count == 1)
    let strangers: [(CouchDB, Int)] = [
      (CouchDB(url, credentials: credentials), 403),
      (CouchDB(URL(string: "http://\(name):wrong@127.0.0.1:\(bare.port!)/\(name)")!), 401),
      (CouchDB(url, credentials: .bearer { _ in "wrong" }), 401),
    ]
    for (backend, status) in strangers {
      let error = await #expect(throws: SyncError.self) { try await backend.identity() }
      #expect(
        error?.status == status
          && !"\(String(reflecting: error)) \(backend)".contains(/wrong|sécret/))
    }
  }

  @Test func aNewDatabaseStopsTheRelease() async throws {
    let identity = try await CouchDB(url).identity()
    let document = try await request("GET", "\(name)/liverows-epoch")
    #expect(stopsRelease(Data(document.utf8)))
    #expect(document.contains(#""format":2"#) && document.contains(identity.epoch))
  }

  @Test func racingDevicesKeepTheEpochOfTheWinningLeaf() async throws {
    let leaves = ["a", "b"].map { (text: String) -> String in
      let revision = "1-" + String(repeating: text, count: 32)
      return #"{"_id": "liverows-epoch", "_rev": "\#(revision)", "epoch": "\#(text)"}"#
    }
    try await request(
      "POST", "\(name)/_bulk_docs",
      #"{"new_edits": false, "docs": [\#(leaves[0]), \#(leaves[1])]}"#)
    async let first = CouchDB(url).identity()
    async let second = CouchDB(url).identity()
    let epochs = try await [first.epoch, second.epoch, CouchDB(url).identity().epoch]
    #expect(epochs == ["b", "b", "b"])
    let document = try await request("GET", "\(name)/liverows-epoch")
    #expect(stopsRelease(Data(document.utf8)))
  }

  @Test func whoCannotStopTheReleaseReads_andSendsOnlyOnceItIsStopped() async throws {
    let (a, _) = try await Device.pair(CouchDB(url))
    let epoch = try await CouchDB(url).identity().epoch
    let released =
      #"{"_id": "liverows-epoch", "_rev": "9-\#(String(repeating: "a", count: 32))", "epoch": "\#(epoch)"}"#
    try await request(
      "POST", "\(name)/_bulk_docs", #"{"new_edits": false, "docs": [\#(released)]}"#)
    let rules = try await request(
      "PUT", "\(name)/_design/rules",
      #"{"validate_doc_update": "function (doc) { if (!doc.payload) throw {forbidden: 'No.'} }"}"#)
    let reader = try Device(CouchDB(url))
    try await reader.replica.sync()
    try reader.run("UPDATE item SET title = 'held'")
    #expect(try await reader.replica.sync().sent == 0)
    let reasons = try await reader.problems.map(\.reason)
    #expect(reasons.count == 1 && reasons.joined().contains("liverows-epoch"))
    let revision = rules.firstMatch(of: /1-[0-9a-f]{32}/)?.output ?? ""
    try await request("DELETE", "\(name)/_design/rules?rev=\(revision)")
    try await settle(reader, a)
    try expect("SELECT title FROM item", ["held"], on: a, reader)
  }

  @Test func aLongPollBringsAnEdit() async throws {
    let (a, b) = try await Device.pair(CouchDB(url))
    let tasks = [a, b].map { device in Task { try await device.replica.run { Issue.record($0) } } }
    defer { for task in tasks { task.cancel() } }
    for title in ["one", "two"] {
      try a.run("UPDATE item SET title = \(title)")
      for try await update in b.store.observe(Query<Item>()).updates
      where update.snapshot.rows[0].title == title { break }
    }
  }
}

/// Against a server that answers as each test says, so that the requests can be counted.
@Suite(.timeLimit(.minutes(10))) struct CouchDBEpochTests {
  private let released: Server.Response = .ok(#"{"_rev": "1-a", "epoch": "e"}"#)
  private let current: Server.Response = .ok(#"{"_rev": "2-b", "format": 2, "token": "e"}"#)

  private func backend(at server: Server) -> CouchDB {
    var couch = CouchDB(server.url("/notes"))
    couch.retryPolicy.firstDelay = .milliseconds(1)
    return couch
  }

  @Test(arguments: [201, 202, 409])
  func theReleasesDocumentIsRewritten_andThenCostsOneRequest(status: Int) async throws {
    let server = Server(released, Server.Response.status(status, "{}"), current)
    let couch = backend(at: server)
    for _ in 0..<2 { #expect(try await couch.identity().epoch == "e") }
    try #require(server.requests.map(\.method) == ["GET", "PUT", "GET", "GET"])
    let body = server.requests[1].body
    #expect(stopsRelease(body))
    let text = String(decoding: body, as: UTF8.self)
    for field in [#""_rev":"1-a""#, #""format":2"#, #""token":"e""#] {
      #expect(text.contains(field))
    }
  }

  @Test func aWriteThatDoesNotShowYetIsRepeatedAsItWas() async throws {
    let server = Server(.status(404), .ok("{}"), .status(404), .ok("{}"), current)
    _ = try await backend(at: server).identity()
    let tokens = try server.requests.filter { $0.method == "PUT" }.map { request in
      try #require(String(decoding: request.body, as: UTF8.self).firstMatch(of: /[0-9A-F-]{36}/))
        .output
    }
    #expect(tokens.count == 2 && tokens.first == tokens.last)
  }

  @Test func aRaceThatIsLostToTheReleaseKeepsItsEpoch() async throws {
    let responses: [Server.Response] = [.status(404), .status(409), released, .ok("{}"), current]
    let server = Server(responses)
    #expect(try await backend(at: server).identity().epoch == "e")
    #expect(server.requests.map(\.method) == ["GET", "PUT", "GET", "PUT", "GET"])
  }

  @Test(arguments: [401, 403])
  func aUserWhoMayOnlyReadTriesToRewriteItOnce(status: Int) async throws {
    let server = Server(released, Server.Response.status(status), released)
    let couch = backend(at: server)
    for _ in 0..<3 { #expect(try await couch.identity().epoch == "e") }
    #expect(server.requests.map(\.method) == ["GET", "PUT", "GET", "GET"])
  }

  @Test(arguments: [
    (#"{"format": 3, "token": {"any": "shape"}}"#, "Upgrade the app"),
    (#"{"format": 3, "epoch": "e"}"#, "Upgrade the app"),
    (#"{"format": 2}"#, "does not answer as a CouchDB database does"),
  ])
  func aDocumentThatCannotBeReadIsLeftAlone(document: String, words: String) async {
    let server = Server(Server.Response.ok(document))
    let couch = backend(at: server)
    let error = await #expect(throws: SyncError.self) { try await couch.identity() }
    #expect(error?.message.contains(words) == true)
    #expect(server.requests.count == 1)
  }
}
