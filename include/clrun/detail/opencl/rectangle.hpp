#pragma once

#include <array>

#include "../../count.hpp"

namespace clrun::CLRUN_DETAIL {

// A part of an image or of a grid as the caller names it, in pixels or in elements.
struct Rectangle {
  std::array<std::size_t, 3> origin{}, size{1, 1, 1};

  Rectangle() = default;

  template <std::size_t kRank>
  Rectangle(const Count (&corner)[kRank], const Count (&sides)[kRank]) {
    for (std::size_t d = 0; d < kRank; ++d) {
      origin[d] = corner[d].get("a part's origin");
      size[d] = sides[d].get("a part's size");
    }
  }

  std::size_t volume() const { return size[0] * size[1] * size[2]; }
};

}  // namespace clrun::CLRUN_DETAIL
