#pragma once

#include <cstddef>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

// The neighbouring items whose work one item of a lanes copy does. It has no lanes if there is no such copy.
struct LaneShape {
  std::size_t x = 0, y = 0;
  std::size_t spacing = 1;  // The lanes in x lie so many items apart. Those in y are adjacent.

  std::size_t count() const { return x * y; }
  std::size_t width() const { return x * spacing; }
};

}  // namespace clrun::CLRUN_DETAIL
