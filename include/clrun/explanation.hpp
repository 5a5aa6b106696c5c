#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace clrun {

/// Some words about one line of a kernel's source.
struct Remark {
  std::string file;
  std::size_t line = 0;
  std::string text;
};

/// Work that a kernel wastes. Its text says what happens, and what to do.
struct Cause : Remark {
  enum class Kind {
    DistantMemory,
    BankConflicts,
    IdleItems,
    DoubleArithmetic,
    ContendedAtomics,
    PrivateArray,
    TooFewGroups
  };

  Kind kind = Kind::DistantMemory;
  /// An estimate of what it costs one launch. Zero if it was found without a launch.
  double seconds = 0;
};

/// A line of a kernel or of one of its helpers. Its text is the source.
struct SourceLine : Remark {
  /// An estimate of its share in the launch's time, from 0 to 1.
  double share = 0;
};

/// What sets the pace of a launch.
enum class Pace { Memory, Arithmetic, TooFewItems, Launch, Unknown };

/// Why one launch takes as long as it does. explain() in <clrun/explain.hpp> makes it, and defines its
/// functions.
///
///     std::cout << clrun::explain(kernel, range, x, y).str();
struct Explanation {
  std::string kernel, device, range;
  /// The launch's time on the device, with its arrays already there.
  double seconds = 0;

  /// The bytes that it must read and write, each counted once.
  double bytes = 0;
  /// Its arithmetic on floating numbers and on data.
  double operations = 0;
  /// The 32-byte segments that each 32 neighbouring items touch together, summed over all accesses to arrays.
  double segments = 0;

  /// What the device reaches, in bytes and in operations a second.
  double bandwidth = 0, arithmeticRate = 0;
  /// The time that the bytes or the operations need at those rates, whichever is longer, over `seconds`.
  double shareOfLimit = 0;
  Pace pace = Pace::Unknown;

  /// What host arrays add to the call's time, and whether Buffers would save a good part of the call.
  double transferSeconds = 0;
  bool buffersWouldHelp = false;

  /// For each item. These are empty if the driver does not tell.
  std::optional<std::size_t> registers, spilledBytes;

  /// The worst comes first.
  std::vector<Cause> causes;
  /// What depends on data, and is left out of the counts.
  std::vector<Remark> unknowns;
  std::vector<SourceLine> lines;

  std::string str() const;
  /// A whole page, which needs no other file.
  std::string html() const;
  /// The same without the page around it. pageOf() makes one page of several.
  std::string htmlSection() const;
  static std::string pageOf(const std::vector<std::string>& sections);
};

}  // namespace clrun
