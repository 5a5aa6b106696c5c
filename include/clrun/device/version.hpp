#pragma once

#include <string>

#include "../core/text.hpp"

namespace clrun {

/// An OpenCL version. 0.0 stands for one that the driver did not state.
struct Version {
  int major = 0;
  int minor = 0;

  bool known() const { return major != 0; }
  bool atLeast(int wantedMajor, int wantedMinor) const {
    return major > wantedMajor || (major == wantedMajor && minor >= wantedMinor);
  }
  std::string str() const { return known() ? detail::cat({major, ".", minor}) : "unknown"; }

  /// Reads "OpenCL 3.0 ..." and "OpenCL C 1.2 ...".
  static Version parse(std::string_view text) {
    text = detail::trim(text);
    if (!detail::take(text, "OpenCL ")) return {};
    detail::take(text, "C ");
    std::size_t first = 0;
    std::size_t second = 0;
    if (!detail::takeNumber(text, first) || !detail::take(text, ".") || !detail::takeNumber(text, second))
      return {};
    return {static_cast<int>(first), static_cast<int>(second)};
  }
};

}  // namespace clrun
