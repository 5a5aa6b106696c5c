#pragma once

// The lanes for a launch on PoCL. Its compiler makes vector code across items only where a kernel has no
// loop. Adjacent lanes give it vectors inside loops. benchmarks/kernels.cpp holds the choices against the C
// API.

#include "../program/lane_prospects.hpp"
#include "access_pattern.hpp"

namespace clrun::CLRUN_DETAIL {

// Whether a loop takes neighbours along this axis through different cache lines.
inline bool walksApart(const AccessPattern& pattern, std::size_t axis) {
  constexpr double kLineBytes = 64;
  return pattern.any([&](const auto& access) { return access.walks && access.apart(axis) > kLineBytes; });
}

// Whether neighbours along this axis read the same element in a loop, and those along the other do not.
inline bool sharesAlong(const AccessPattern& pattern, std::size_t axis) {
  return pattern.any([&](const auto& access) {
    return access.walks && access.apart(axis) == 0 && access.apart(1 - axis) != 0;
  });
}

// Rows often lie a multiple of 4 KiB apart, and a cache holds only a few of those at once.
inline LaneShape idealCpuLanes(const AccessPattern& pattern, bool hasRows) {
  const bool isProduct = hasRows && sharesAlong(pattern, 0) && sharesAlong(pattern, 1);
  if (!walksApart(pattern, 0)) return isProduct ? LaneShape{32, 4} : LaneShape{32, 1};
  if (hasRows && !walksApart(pattern, 1)) return isProduct ? LaneShape{4, 16} : LaneShape{1, 16};
  const bool storesApart =
      pattern.any([](const auto& access) { return access.walks && access.source->isWrite; });
  if (isProduct) return {4, 4};
  return storesApart ? LaneShape{} : LaneShape{4, 1};
}

inline bool gainsOnCpu(const LaneSurvey& survey) {
  return (survey.sharesLoop || survey.unrollsLoop) && !survey.hasLoopApart;
}

inline LanePlan chooseCpuLanes(const LaunchPlan& plan) {
  constexpr double kLeastWork = 1 << 19;  // This counts the turns of all items.
  constexpr std::size_t kMostTokens = 20'000, kMostWords = 512, kFewestLanes = 4;
  const RangeData& range = plan.range;
  const auto units = static_cast<double>(plan.queue.device.computeUnits);
  if (!plan.kernel.may(kLoops) || itemsIn(range) < 16 * units) return {};
  const AccessPattern pattern(plan);
  if (itemsIn(range) * pattern.turns() < kLeastWork) return {};
  const LaneProspects& prospects = laneProspectsOf(plan.kernel);
  if (!prospects.whyNone.empty()) return {};

  LaneShape shape = idealCpuLanes(pattern, range.size[1] > 1);
  if (shape.y > 1 && !gainsOnCpu(prospects.of(shape))) shape.y = 1;
  // Few items must be left over, each core needs several tiles, and the compiler must not be overwhelmed.
  while (shape.x > 1 && 4 * shape.x > range.size[0]) shape.x /= 2;
  while (shape.y > 1 && 4 * shape.y > range.size[1]) shape.y /= 2;
  const auto isTooMuch = [&] {
    const LaneSurvey& survey = prospects.of(shape);
    return shape.count() * survey.tokens > kMostTokens || shape.count() * survey.words > kMostWords ||
           itemsIn(range) < 2 * units * static_cast<double>(shape.count());
  };
  while (shape.count() > 1 && isTooMuch())
    (shape.y > 1 && (shape.x <= 16 || shape.y > 4) ? shape.y : shape.x) /= 2;
  if (shape.count() < kFewestLanes || !gainsOnCpu(prospects.of(shape))) return {};

  // Each block costs a compile, so there are only two.
  const bool hasManyTiles = itemsIn(range) >= 256 * units * static_cast<double>(shape.count());
  return {shape, {hasManyTiles ? 8U : 1U, 1, 1}};
}

}  // namespace clrun::CLRUN_DETAIL
