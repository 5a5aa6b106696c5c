#pragma once

// The lanes for a launch on NVIDIA's GPUs. A few lanes keep more loads in flight, and many let the items of a
// product share theirs. benchmarks/kernels.cpp holds the choices against the C API.

#include "cpu_lanes.hpp"
#include "gpu_block.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool gainsOnGpu(const LaneSurvey& survey) { return !survey.hasLoopApart && !survey.sharesUnevenLoop; }

inline LanePlan chooseGpuLanes(const LaunchPlan& plan) {
  constexpr std::size_t kWarp = 32, kMostTokens = 8'000, kMostWords = 96;
  constexpr double kItemsAtOnce = 2048;  // A compute unit holds so many.
  const RangeData& range = plan.range;
  const double waves = itemsIn(range) / (kItemsAtOnce * static_cast<double>(plan.queue.device.computeUnits));
  if (waves < (plan.kernel.may(kLoops) ? 3 : 7)) return {};
  // Where arrays cross the bus, that sets the pace of all but the longest loops.
  const bool isTransferred = plan.hostBytes != 0 && plan.queue.device.discreteGpu();
  if (isTransferred && !plan.kernel.may(kLoops)) return {};
  const AccessPattern pattern(plan);
  if (isTransferred && pattern.turns() < 256) return {};
  const LaneProspects& prospects = laneProspectsOf(plan.kernel);
  if (!prospects.whyNone.empty()) return {};
  const bool hasRows = range.size[1] >= 64 && range.size[0] >= 256;
  if (!hasRows && range.size[0] < 1 << 14) return {};

  LanePlan lanes{hasRows ? LaneShape{1, 4} : LaneShape{4, 1, kWarp},
                 hasRows ? Shape{kWarp, 8, 1} : Shape{256, 1, 1}};
  if (hasRows && sharesAlong(pattern, 0) && sharesAlong(pattern, 1) && pattern.turns() >= 32) {
    const Shape end = pattern.endOfUnguarded();
    const auto coversMost = [&](std::size_t d) { return end[d] >= range.offset[d] + range.size[d] / 4 * 3; };
    if (coversMost(0) && coversMost(1)) lanes = {{4, waves >= 12 ? 8U : 4U, kWarp}, {kWarp, 4, 1}, end};
  }
  LaneShape& shape = lanes.shape;
  const auto isTooMuch = [&] {
    const LaneSurvey& survey = prospects.of(shape);
    return shape.count() * survey.tokens > kMostTokens || shape.count() * survey.words > kMostWords;
  };
  while (shape.count() > 1 && isTooMuch()) (shape.y > shape.x ? shape.y : shape.x) /= 2;
  return shape.count() > 1 && gainsOnGpu(prospects.of(shape)) ? lanes : LanePlan{};
}

}  // namespace clrun::CLRUN_DETAIL
