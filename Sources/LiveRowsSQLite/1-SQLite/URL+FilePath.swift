import Foundation

extension URL {
  /// The path, as the file system has it.
  package var filePath: String { (baseURL == nil ? self : absoluteURL).path(percentEncoded: false) }
}
