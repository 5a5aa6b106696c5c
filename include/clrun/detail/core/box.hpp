#pragma once

#include <array>

#include "../../count.hpp"

namespace clrun::CLRUN_DETAIL {

// A rectangular part of an image, or of a buffer that is taken for a grid. In a buffer, x counts bytes.
struct Box {
  std::array<std::size_t, 3> origin{}, size{1, 1, 1};
  std::size_t rowBytes = 0, sliceBytes = 0;  // of a buffer's grid; 0 for an image

  Box() = default;
  template <std::size_t kRank>
  Box(const Count (&corner)[kRank], const Count (&sides)[kRank]) {
    for (std::size_t d = 0; d < kRank; ++d)
      origin[d] = corner[d].get("a part's origin"), size[d] = sides[d].get("a part's size");
  }

  std::size_t volume() const { return size[0] * size[1] * size[2]; }
};

}  // namespace clrun::CLRUN_DETAIL
