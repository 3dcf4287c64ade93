import Foundation

extension [SortKey] {
  /// Eight bytes of a key, as a number, and which key they are from.
  private struct Probe {
    var word: UInt64
    var index: Int
  }

  /// The indices of the keys in ascending order.
  ///
  /// Sorts by eight bytes at a time, and looks further only into runs that tie. That reads each
  /// key a few times, where a comparison sort would fetch it from memory log n times.
  package func ascendingIndices() -> [Int] {
    withUnsafeBufferPointer { keys in
      if keys.indices.contains(where: { keys[$0].mayBeCollated }) {
        return indices.sorted { keys[$0] < keys[$1] }
      }
      var probes = indices.map { Probe(word: 0, index: $0) }
      probes.withUnsafeMutableBufferPointer { probes in
        var ties = [(run: 0..<probes.count, depth: 0)]
        while let (run, depth) = ties.popLast() {
          var longest = 0
          for slot in run {
            probes[slot].word = keys[probes[slot].index].word(at: depth)
            longest = Swift.max(longest, keys[probes[slot].index].count)
          }
          // Keys that tie to their ends differ at most in how many zeros they end with.
          if longest <= depth {
            for slot in run { probes[slot].word = UInt64(keys[probes[slot].index].count) }
          }
          Self.sort(UnsafeMutableBufferPointer(rebasing: probes[run]))
          guard longest > depth else { continue }
          var start = run.lowerBound
          while start < run.upperBound {
            var end = start + 1
            while end < run.upperBound, probes[end].word == probes[start].word { end += 1 }
            if end - start > 1 { ties.append((start..<end, depth + 8)) }
            start = end
          }
        }
      }
      return probes.map { $0.index }
    }
  }

  /// Splits at the highest bit in which the words differ, so it takes no memory, and at most 64 passes.
  private static func sort(_ probes: UnsafeMutableBufferPointer<Probe>) {
    guard probes.count > 24 else {
      for next in probes.indices.dropFirst() {
        let probe = probes[next]
        var slot = next
        while slot > 0, probes[slot - 1].word > probe.word {
          probes[slot] = probes[slot - 1]
          slot -= 1
        }
        probes[slot] = probe
      }
      return
    }
    let first = probes[0].word
    let differing = probes.reduce(0) { $0 | ($1.word ^ first) }
    guard differing != 0 else { return }
    let shift = UInt64(63 - differing.leadingZeroBitCount)
    var low = 0
    // Swapping every time has no branch to mispredict.
    for slot in probes.indices {
      let probe = probes[slot]
      probes[slot] = probes[low]
      probes[low] = probe
      low &+= Int(truncatingIfNeeded: ~probe.word &>> shift & 1)
    }
    sort(UnsafeMutableBufferPointer(rebasing: probes[..<low]))
    sort(UnsafeMutableBufferPointer(rebasing: probes[low...]))
  }
}

extension SortKey {
  /// The eight bytes from `offset`, padded with zeros.
  fileprivate func word(at offset: Int) -> UInt64 {
    var word: UInt64 = 0
    if offset + 8 <= count {
      word = UnsafeRawPointer(bytes).loadUnaligned(fromByteOffset: offset, as: UInt64.self)
    } else if offset < count {
      memcpy(&word, bytes + offset, count - offset)
    }
    return word.bigEndian
  }
}
