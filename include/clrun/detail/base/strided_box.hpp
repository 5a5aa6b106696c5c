#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "strides.hpp"

namespace clrun::CLRUN_DETAIL {

// A run of bytes, repeated at each combination of steps along some axes. It describes a view of host memory,
// a rectangle of a buffer, and the bytes that a launch writes.
struct StridedBox {
  std::int64_t start = 0;  // This is where the first run lies.
  std::int64_t run = 0;
  std::size_t rank = 0;
  std::array<Axis, Axes::kMost> axes{};  // The fastest comes first. Steps are in bytes, and may be negative.

  const Axis* begin() const { return axes.data(); }
  const Axis* end() const { return axes.data() + rank; }

  // How far the last step along an axis lies from the first.
  static std::int64_t reachOf(const Axis& axis) {
    return axis.step * static_cast<std::int64_t>(axis.count - 1);
  }

  std::int64_t lowest() const {
    std::int64_t at = start;
    for (const Axis& axis : *this) at += std::min<std::int64_t>(reachOf(axis), 0);
    return at;
  }

  std::int64_t pastHighest() const {
    std::int64_t at = start + run;
    for (const Axis& axis : *this) at += std::max<std::int64_t>(reachOf(axis), 0);
    return at;
  }

  // Its size without the gaps.
  std::size_t bytes() const {
    auto all = static_cast<std::size_t>(run);
    for (const Axis& axis : *this) all *= axis.count;
    return all;
  }

  // An axis past the rank is taken once.
  Axis axisOrOnce(std::size_t d) const { return d < rank ? axes[d] : Axis{1, 0}; }

  bool hasSameAxes(const StridedBox& other) const {
    for (std::size_t d = 0; d < rank; ++d) {
      if (axes[d].count != other.axes[d].count || axes[d].step != other.axes[d].step) return false;
    }
    return rank == other.rank;
  }

  bool operator==(const StridedBox& other) const {
    return start == other.start && run == other.run && hasSameAxes(other);
  }

  void addSlowest(Axis axis) { axes[rank++] = axis; }

  // Keeps the axes in the order of their steps, and the steps positive.
  void addInOrder(Axis axis) {
    if (axis.step < 0) start += reachOf(axis);
    axis.step = std::abs(axis.step);
    std::size_t at = rank++;
    for (; at != 0 && axes[at - 1].step > axis.step; --at) axes[at] = axes[at - 1];
    axes[at] = axis;
  }

  // For axes in order. Takes the fastest into the run for as long as they leave no gap, or more than `most`
  // remain.
  void closeUp(std::size_t most = Axes::kMost) {
    while (rank != 0 && (rank > most || axes[0].step <= run)) {
      run += reachOf(axes[0]);
      --rank;
      for (std::size_t d = 0; d < rank; ++d) axes[d] = axes[d + 1];
    }
  }
};

}  // namespace clrun::CLRUN_DETAIL
