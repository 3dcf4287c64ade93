import Foundation

/// Starts the benchmark again as a new process, and returns the words that it prints.
func runChild(_ arguments: [String]) throws -> [String] {
  let child = Process()
  let output = Pipe()
  child.executableURL = Bundle.main.executableURL
  child.arguments = arguments
  child.standardOutput = output
  try child.run()
  let data = try output.fileHandleForReading.readToEnd() ?? Data()
  child.waitUntilExit()
  verify(child.terminationStatus == 0, "the new process succeeded")
  return String(decoding: data, as: UTF8.self).split(whereSeparator: \.isWhitespace).map {
    String($0)
  }
}
