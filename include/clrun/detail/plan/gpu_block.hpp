#pragma once

// The first block for a kernel on a GPU that cannot tell its block. The items that run together should touch
// few cache lines, and a small range should be spread over all compute units.

#include "access_pattern.hpp"

namespace clrun::CLRUN_DETAIL {

// This is about how much memory traffic 32 items make, if they lie so many to a row.
inline double costOfWarp(const AccessPattern& pattern, std::size_t width) {
  const auto columns = static_cast<double>(width);
  double cost = 0;
  for (const AccessPattern::Access& access : pattern.accesses) {
    // What a whole row or column reads just once is in the cache.
    if (!access.walks && (access.perColumn == 0 || access.perRow == 0)) continue;
    // A loop comes back to its cache lines, so there the lines count. Elsewhere the parts of a line do.
    const double unit = access.walks ? 128 : 32;
    const auto units = [&](double items, double step) { return std::clamp(items * step / unit, 1., items); };
    cost += (access.walks ? 64 : 1) * units(columns, access.perColumn) * units(32 / columns, access.perRow);
  }
  return cost;
}

inline std::size_t bestWarpWidth(const AccessPattern& pattern) {
  std::size_t width = 32;
  for (const std::size_t narrower : {16U, 8U, 4U, 2U})
    width = costOfWarp(pattern, narrower) < costOfWarp(pattern, width) ? narrower : width;
  return width;
}

inline Shape firstGpuBlock(const LaunchPlan& plan) {
  const RangeData& range = plan.range;
  const AccessPattern pattern(plan);
  const double perUnit = itemsIn(range) / static_cast<double>(plan.queue.device.computeUnits);
  // Items that each have a line of their own gain nothing from running together.
  const bool areApart =
      pattern.any([](const auto& access) { return access.walks && access.perColumn >= 128; });
  std::size_t volume = 256;
  while (volume > (areApart ? 2U : 32U) && static_cast<double>(volume) > perUnit / (areApart ? 4 : 2))
    volume /= 2;
  if (range.size[1] * range.size[2] == 1)
    return blockNear({volume, 1, 1}, range, plan.kernel, plan.queue.device);

  // A wide block streams best, unless its rows share what they read.
  const bool rowsShare = pattern.walks() || pattern.any([](const auto& access) {
    return access.perRow == 0 && access.perColumn != 0;
  });
  const std::size_t best = bestWarpWidth(pattern);
  const std::size_t width = std::min<std::size_t>(best == 32 && !rowsShare ? 128 : best, volume);
  return blockNear({width, volume / width, 1}, range, plan.kernel, plan.queue.device);
}

}  // namespace clrun::CLRUN_DETAIL
