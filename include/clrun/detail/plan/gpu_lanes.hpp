#pragma once

// The lanes for a launch on NVIDIA's GPUs. A few lanes keep more loads in flight, and many let the items of a
// product share theirs. benchmarks/kernels.cpp holds the choices against the C API.

#include "cpu_lanes.hpp"
#include "gpu_block.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool gainsOnGpu(const LaneSurvey& survey) {
  return !survey.hasLoopApart && !survey.sharesUnevenLoop && !survey.indexesVariable;
}

// Lanes in x lie a warp apart, so that each of a warp's loads is still of adjacent elements.
constexpr std::size_t kWarp = 32;

// `waves` says how many times the items would fill the device. A tile whose lanes disagree takes as long as
// all of its items in a row, so large tiles are only for the part of the range that no guard divides.
inline LanePlan lanesOfProduct(const AccessPattern& pattern, const RangeData& range, double waves) {
  const Shape end = pattern.endOfUnguarded();
  const auto coversMost = [&](std::size_t d) { return end[d] >= range.offset[d] + range.size[d] / 4 * 3; };
  if (!coversMost(0) || !coversMost(1)) return {};
  const std::size_t rows = waves >= 12 ? 8 : 4;
  if (walksApart(pattern, 0)) return {{rows, rows}, {4, 16, 1}, end};
  return {{waves >= 6 ? 4U : 2U, rows, kWarp}, {kWarp, 4, 1}, end};
}

inline LanePlan idealGpuLanes(const AccessPattern& pattern, const RangeData& range, const LaneSurvey& survey,
                              double waves) {
  const bool hasRows = range.size[1] >= 64 && range.size[0] >= 256;
  if (hasRows && sharesAlong(pattern, 0) && sharesAlong(pattern, 1) && pattern.turns() >= 32) {
    if (const LanePlan product = lanesOfProduct(pattern, range, waves)) return product;
  }
  // These need a narrow block, or have enough bytes in flight already.
  if (hasRows ? bestWarpWidth(pattern) != kWarp : range.size[0] < 1 << 14 || walksApart(pattern, 0))
    return {};
  const auto isNarrow = [](const auto& access) { return access.perColumn != 0 && access.perColumn < 16; };
  if (!survey.sharesLoop && !pattern.accesses.empty() && !pattern.any(isNarrow)) return {};

  if (!hasRows) return {{4, 1, kWarp}, {256, 1, 1}};
  if (survey.unrollsLoop && !survey.sharesLoop && waves >= 12) return {{1, 8}, {128, 1, 1}};
  return {survey.sharesLoop || survey.unrollsLoop ? LaneShape{2, 2, kWarp} : LaneShape{4, 1, kWarp},
          {64, 4, 1}};
}

inline LanePlan chooseGpuLanes(const LaunchPlan& plan) {
  constexpr std::size_t kMostTokens = 8'000, kMostWords = 96;
  constexpr double kItemsAtOnce = 2048;  // A compute unit holds so many.
  const DeviceInfo& device = plan.queue.device;
  const double waves = itemsIn(plan.range) / (kItemsAtOnce * static_cast<double>(device.computeUnits));
  if (waves < (plan.kernel.may(kLoops) ? 3 : 7)) return {};
  // Where arrays cross the bus, that sets the pace of all but the longest loops.
  const bool isTransferred = plan.hostBytes != 0 && device.discreteGpu();
  if (isTransferred && !plan.kernel.may(kLoops)) return {};
  const AccessPattern pattern(plan);
  if (isTransferred && pattern.turns() < 256) return {};
  const LaneProspects& prospects = laneProspectsOf(plan.kernel);
  if (!prospects.whyNone.empty()) return {};

  LanePlan lanes = idealGpuLanes(pattern, plan.range, prospects.surveys[kAlongX], waves);
  LaneShape& shape = lanes.shape;
  const auto isTooMuch = [&] {
    const LaneSurvey& survey = prospects.of(shape);
    return shape.count() * survey.tokens > kMostTokens || shape.count() * survey.words > kMostWords;
  };
  while (shape.count() > 1 && isTooMuch()) (shape.y >= shape.x ? shape.y : shape.x) /= 2;
  return shape.count() > 1 && gainsOnGpu(prospects.of(shape)) ? lanes : LanePlan{};
}

}  // namespace clrun::CLRUN_DETAIL
