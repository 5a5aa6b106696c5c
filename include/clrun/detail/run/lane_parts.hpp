#pragma once

// The launches of a lanes copy that run one piece of a range.

#include "../plan/launch_plan.hpp"
#include "../rewrite/copy_kind.hpp"

namespace clrun::CLRUN_DETAIL {

struct LanePart {
  Shape grid;
  std::int64_t numbers[kLaneNumbers];

  // Sets the copy's first argument.
  cl_int setRange(cl_kernel kernel, bool hasWideIds) const {
    if (hasWideIds) return clSetKernelArg(kernel, 0, sizeof numbers, numbers);
    std::int32_t narrow[kLaneNumbers];
    std::transform(numbers, numbers + kLaneNumbers, narrow,
                   [](std::int64_t wide) { return static_cast<std::int32_t>(wide); });
    return clSetKernelArg(kernel, 0, sizeof narrow, narrow);
  }
};

// The items from `first` up to `end`.
inline LanePart lanePartOf(const LaunchPlan& plan, const Shape& first, const Shape& end, bool runsAlone) {
  const LaneShape shape = runsAlone ? LaneShape{1, 1} : plan.lanes.shape;
  const Shape& block = plan.lanes.block;
  LanePart part{};
  part.grid[0] = roundUp(roundUp(end[0] - first[0], shape.width()) / shape.x, block[0]);
  part.grid[1] = roundUp(roundUp(end[1] - first[1], shape.y) / shape.y, block[1]);
  part.grid[2] = end[2] - first[2];
  const auto set = [&](LaneNumber place, const Shape& sides) {
    for (std::size_t d = 0; d < 3; ++d) part.numbers[place + d] = static_cast<std::int64_t>(sides[d]);
  };
  set(kFirstItem, first);
  set(kEndItem, end);
  set(kWholeOffset, plan.range.offset);
  set(kWholeSize, plan.range.size);
  set(kWholeBlock, plan.range.block);
  part.numbers[kRunsAlone] = runsAlone ? 1 : 0;
  return part;
}

// There is one, unless the plan has an inner end. The strips past that then follow, with an item for each
// lane.
inline void forEachLanePart(const LaunchPlan& plan, const RangeData& piece,
                            FunctionRef<void(const LanePart&)> launch) {
  const Shape& first = piece.offset;
  Shape end{};
  for (std::size_t d = 0; d < 3; ++d) end[d] = first[d] + piece.size[d];
  Shape inner = end;
  for (std::size_t d = 0; d < 2 && plan.lanes.innerEnd[0] != 0; ++d) {
    const std::size_t tile = d == 0 ? plan.lanes.shape.width() : plan.lanes.shape.y;
    inner[d] = first[d] + (std::clamp(plan.lanes.innerEnd[d], first[d], end[d]) - first[d]) / tile * tile;
  }
  const auto add = [&](const Shape& from, const Shape& to, bool runsAlone) {
    if (from[0] < to[0] && from[1] < to[1]) launch(lanePartOf(plan, from, to, runsAlone));
  };
  add(first, inner, false);
  add({inner[0], first[1], first[2]}, {end[0], inner[1], end[2]}, true);
  add({first[0], inner[1], first[2]}, end, true);
}

}  // namespace clrun::CLRUN_DETAIL
