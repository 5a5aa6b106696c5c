#pragma once

// Where the bytes of an array lie, and whether two arrays have any in common.

#include <numeric>
#include <vector>

#include "span.hpp"
#include "strided_box.hpp"

namespace clrun::CLRUN_DETAIL {

struct ArrayExtent {
  Span span;                           // It goes from the lowest byte to the highest.
  const StridedBox* layout = nullptr;  // If there is one, only some of the span is the array's.
  const void* memory = nullptr;        // The span counts from the start of this, or is of host addresses.

  static ArrayExtent onHost(const void* first, std::size_t packedBytes, const StridedBox* layout = nullptr) {
    if (layout == nullptr) return {Span::ofMemory(first, packedBytes)};
    const auto bytes = static_cast<std::size_t>(layout->pastHighest() - layout->lowest());
    return {Span::ofMemory(static_cast<const char*>(first) + layout->lowest(), bytes), layout};
  }

  // The same elements in the same order.
  bool operator==(const ArrayExtent& other) const {
    if (memory != other.memory || !(span == other.span)) return false;
    return layout != nullptr && other.layout != nullptr ? *layout == *other.layout : layout == other.layout;
  }
};

// Whether some number of steps along each axis, and up to `slack` bytes more, come to `distance`. The axes
// come longest step first.
inline bool canCover(const Axis* axis, const Axis* end, std::size_t slack, std::size_t distance) {
  if (axis == end) return distance <= slack;
  const auto step = static_cast<std::size_t>(axis->step);
  std::size_t rest = slack;
  std::size_t grain = step;
  for (const Axis* later = axis + 1; later != end; ++later) {
    rest += static_cast<std::size_t>(StridedBox::reachOf(*later));
    grain = std::gcd(grain, static_cast<std::size_t>(later->step));
  }
  if (distance % grain > slack) return false;
  const std::size_t fewest = distance > rest ? (distance - rest - 1) / step + 1 : 0;
  for (std::size_t steps = fewest; steps < axis->count && steps <= distance / step; ++steps) {
    if (canCover(axis + 1, end, slack, distance - steps * step)) return true;
  }
  return false;
}

// Two arrays meet if steps up from the bottom of one and down from the top of the other cover the way
// between.
inline bool stridedArraysMeet(const ArrayExtent& a, const ArrayExtent& b) {
  std::vector<Axis> axes;
  std::size_t slack = 0;
  for (const ArrayExtent* side : {&a, &b}) {
    const StridedBox box =
        side->layout != nullptr ? *side->layout : StridedBox{0, static_cast<std::int64_t>(side->span.size())};
    slack += static_cast<std::size_t>(box.run) - 1;
    for (Axis axis : box) {
      axis.step = std::abs(axis.step);
      auto place = axes.begin();
      while (place != axes.end() && place->step > axis.step) ++place;
      if (place != axes.end() && place->step == axis.step) {
        place->count += axis.count - 1;
      } else if (axis.step != 0) {
        axes.insert(place, axis);
      }
    }
  }
  return canCover(axes.data(), axes.data() + axes.size(), slack, b.span.end - 1 - a.span.begin);
}

inline bool overlap(const ArrayExtent& a, const ArrayExtent& b) {
  if (a.memory != b.memory || !a.span.meets(b.span)) return false;
  return (a.layout == nullptr && b.layout == nullptr) || stridedArraysMeet(a, b);
}

// Whether two of its elements lie in one place, so that results could not be stored.
inline bool overlapsItself(const void* first, const StridedBox& layout) {
  StridedBox slice{0, layout.run};
  for (const Axis& axis : layout) {
    StridedBox others = slice;
    others.addSlowest({axis.count - 1, axis.step});
    const char* second = static_cast<const char*>(first) + axis.step;
    if (overlap(ArrayExtent::onHost(first, 0, &slice), ArrayExtent::onHost(second, 0, &others))) return true;
    slice.addSlowest(axis);
  }
  return false;
}

}  // namespace clrun::CLRUN_DETAIL
