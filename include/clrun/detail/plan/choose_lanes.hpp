#pragma once

// Decides whether a launch has lanes, and how many. That depends on the call alone.

#include "gpu_lanes.hpp"

namespace clrun::CLRUN_DETAIL {

// It is null if a large launch may have lanes on this device.
inline const char* whyNoLanesOn(const ContextState& context) {
  if (!context.usesLanes) return "CLRUN_LANES switches them off";
  return context.device.quirks.gainsFromLanes ? nullptr : "this driver is not known to gain from them";
}

// It is empty if a large launch of the kernel may have lanes.
inline std::string explainNoLanes(KernelState& kernel) {
  if (const char* why = whyNoLanesOn(kernel.owner)) return why;
  const LaneProspects& prospects = laneProspectsOf(kernel);
  if (!prospects.whyNone.empty()) return prospects.whyNone;
  const bool isCpu = kernel.owner.device.type == DeviceType::Cpu;
  const auto gains = [&](LaneAxes axes) {
    return (isCpu ? gainsOnCpu : gainsOnGpu)(prospects.surveys[axes]);
  };
  if (gains(kAlongX) || (kernel.may(kIndexesBeyondX) && gains(kAlongY))) return {};
  return kernel.may(kLoops) ? "neighbouring items would not go through its loops together"
                            : "it has no loop, so the driver makes vector code of it already";
}

// Gives the plan back with its kind of ids, or none if the copy could not take the launch.
inline LanePlan completeLanes(LanePlan lanes, const LaunchPlan& plan) {
  constexpr std::size_t kMostNarrow = std::size_t{1} << 30, kMostPrivateBytes = 1 << 16;
  const KernelState& kernel = plan.kernel;
  if (!lanes) return {};
  if (kernel.facts.privateBytes > kMostPrivateBytes / (lanes.shape.count() * volumeOf(lanes.block)))
    return {};
  if (parameterBytesOf(kernel.signature, KernelBuild::Kind::Piece) + 2 * sizeof(cl_long16) >
      kernel.owner.device.maxParameterBytes)
    return {};
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t farthest = std::max({plan.range.offset[d], plan.range.size[d], plan.range.block[d]});
    if (farthest > kMaxSize / 8) return {};
    lanes.hasWideIds = lanes.hasWideIds || farthest >= kMostNarrow / 2;
  }
  for (std::size_t i = 0; i < plan.args.size; ++i)
    lanes.hasWideIds = lanes.hasWideIds || plan[i].arrayBytes / 2 >= kMostNarrow;
  return lanes;
}

// This serves the tests. With a spacing of 3, they also get a last column that lies beyond the inner part.
inline LanePlan forceLanes(const LaunchPlan& plan) {
  if (!laneProspectsOf(plan.kernel).whyNone.empty()) return {};
  LanePlan forced{plan.queue.context.forcedLanes, {2, 1, 1}};
  if (forced.shape.spacing == 3) forced.innerEnd = {plan.range.offset[0] + plan.range.size[0] - 1, kMaxSize};
  return completeLanes(forced, plan);
}

inline LanePlan chooseLanes(const LaunchPlan& plan) {
  const ContextState& context = plan.queue.context;
  if (plan.isOnlyChecked || !plan.kernel.usesBody || plan.writesOverlap || plan.settings.debug ||
      plan.range.empty())
    return {};
  if (context.forcedLanes.count() != 0) return forceLanes(plan);
  if (whyNoLanesOn(context) != nullptr) return {};
  const bool isCpu = context.device.type == DeviceType::Cpu;
  return completeLanes(isCpu ? chooseCpuLanes(plan) : chooseGpuLanes(plan), plan);
}

// PoCL compiles a kernel for each block, and a block that must divide the range is a new one for nearly each
// size. So a kernel gets only two of those. Further sizes share a copy with a single lane, which pads them.
inline LanePlan padInsteadOfCompiling(const LaunchPlan& plan) {
  constexpr std::size_t kMostOddBlocks = 2;
  KernelState& kernel = plan.kernel;
  const Shape& block = plan.range.block;
  const bool isOdd = (volumeOf(block) & (volumeOf(block) - 1)) != 0;
  if (!isOdd || plan.isOnlyChecked || plan.settings.debug || !kernel.usesBody ||
      !plan.queue.context.usesLanes)
    return {};
  if (whyNoOtherGrid(kernel.facts, kernel.signature) != nullptr) return {};
  const std::lock_guard lock(kernel.mutex);
  if (hasItem(kernel.oddBlocks, block)) return {};
  if (kernel.oddBlocks.size() < kMostOddBlocks) {
    kernel.oddBlocks.push(block);
    return {};
  }
  // A heavy kernel on a small range still needs a group for each core.
  const bool isLarge = itemsIn(plan.range) >= 1024 * static_cast<double>(kernel.owner.device.computeUnits);
  const std::size_t rows = isLarge && plan.range.size[1] >= 16 ? 4 : 1;
  return completeLanes({{1, 1}, {isLarge ? 256 / rows : 1, rows, 1}}, plan);
}

}  // namespace clrun::CLRUN_DETAIL
