#pragma once

// Settles the range and the block of a launch.

#include "check_split.hpp"
#include "choose_lanes.hpp"
#include "infer_shape.hpp"
#include "tuner.hpp"

namespace clrun::CLRUN_DETAIL {

inline void checkGivenBlock(const LaunchPlan& plan, const RangeData& range) {
  const KernelState& kernel = plan.kernel;
  const DeviceInfo& device = plan.queue.device;
  if (kernel.requiredBlock[0] != 0 && range.block != kernel.requiredBlock) {
    plan.refuse<RangeError>({"its reqd_work_group_size is ", RangeData{3}.str(kernel.requiredBlock),
                             ", got block ", range.str(range.block), "; pass that block, or 0"},
                            CL_INVALID_WORK_GROUP_SIZE);
  }
  if (fitsDevice(range.block, kernel.usual, device)) return;
  if (kernel.facts.isUnaliased && volumeOf(range.block) <= device.maxBlock &&
      fitsDevice(range.block, plainBuildOf(plan.kernel), device))
    return;
  plan.refuse<RangeError>(
      {"block ", range.str(range.block), " is over the limit of ", kernel.usual.largestBlock,
       " work-items a group (and ", range.str(device.maxBlockShape), " a side) on ", device.name,
       "; if it is the number of items, pass clrun::Range{", range.block[0],
       range.dimensions > 1 ? ", ...}" : "}"},
      CL_INVALID_WORK_GROUP_SIZE);
}

// Whether to look for a better block unasked. The block must not change the results, as it could through the
// order of atomics, and the kernel must run for longer than a launch takes.
inline bool tunesUnasked(const LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  return plan.queue.device.type == DeviceType::Gpu && (kernel.may(kLoops) || itemsIn(plan.range) > 1 << 16) &&
         kernel.usesBody && kernel.program.checksRaces && !plan.range.roundUp &&
         !kernel.may(kSeesGroups | kAtomics | kOtherEffects) && !plan.isShared && !plan.isOversized() &&
         !plan.settings.debug && !plan.lanes;
}

inline void settleBlock(LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  RangeData& range = plan.range;
  if (range.block[0] == 0) range.block = kernel.requiredBlock;
  if (range.block[0] != 0) {
    if (range.dimensions < 3 && range.block[2] * (range.dimensions == 1 ? range.block[1] : 1) != 1) {
      plan.refuse<RangeError>({"its reqd_work_group_size is ", RangeData{3}.str(range.block),
                               "; pass a Range of as many dimensions"},
                              CL_INVALID_WORK_DIMENSION);
    }
    return checkGivenBlock(plan, range);
  }
  if (range.inGroups) {
    plan.refuse<RangeError>({"Range::groups() needs to know how large a group is; add "
                             "block() after it, or declare reqd_work_group_size"},
                            CL_INVALID_WORK_GROUP_SIZE);
  }
  bool hasScratch = kernel.may(kLocalMemory);
  for (std::size_t i = 0; i < plan.args.size && !kernel.signature.hasArgInfo; ++i)
    hasScratch = hasScratch || plan.args[i].kind == ArgKind::Local;
  if (hasScratch) {
    plan.refuse<RangeError>(
        {"uses local memory, and only its author knows the block that it was sized for; give one with "
         "Range::block(), or declare reqd_work_group_size"},
        CL_INVALID_WORK_GROUP_SIZE);
  }
  if (range.empty()) return;
  range.tune = range.tune && plan.queue.commands.canTime();
  if (!plan.isOnlyChecked && (range.tune || tunesUnasked(plan))) return Tuner::of(plan.kernel).choose(plan);
  const DeviceInfo& device = plan.queue.device;
  // A finding may yet rule the lanes out.
  const bool isInPlaceOfTuner = plan.lanes && device.type == DeviceType::Gpu && !kernel.may(kSeesGroups);
  range.block = isInPlaceOfTuner ? firstGpuBlock(plan) : automaticBlock(range, kernel, device);
  if (!plan.lanes && device.quirks.compilesPerBlockSize) plan.lanes = padInsteadOfCompiling(plan);
}

// Where a group's private arrays all lie on one thread's stack, too many of them crash the process.
inline void fitBlockToStack(LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  RangeData& range = plan.range;
  const std::size_t each = kernel.facts.privateBytes;
  if (each == kMaxSize || std::uint64_t{each} * volumeOf(range.block) <= 1 << 16) return;
  const std::size_t room = threadStackBytes() / 16 * 15;
  if (each <= room / volumeOf(range.block)) return;
  if (each > room || kernel.may(kSeesGroups)) {
    plan.refuse<RangeError>(
        {"block ", range.str(range.block), " needs ", each, " bytes of private memory for each item, and ",
         plan.queue.device.name, " has ", room, " for a group; use ",
         each > room ? "" : "a smaller block, or ", "a global array for the scratch data"},
        CL_OUT_OF_RESOURCES);
  }
  range.block = automaticBlock(range, kernel, plan.queue.device);  // The kernel cannot tell.
}

// Turns a count of groups into one of items, pads the range, and holds it against what can be counted.
inline void settleSize(LaunchPlan& plan) {
  RangeData& range = plan.range;
  const std::size_t limit = plan.queue.device.maxItems;
  std::size_t items = 1;
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    if (range.inGroups && range.size[d] > limit / range.block[d]) {
      plan.refuse<RangeError>(
          {range.size[d], " groups of ", range.block[d], " are over the limit of ", limit, " work-items"},
          CL_INVALID_GLOBAL_WORK_SIZE);
    }
    if (range.inGroups) range.size[d] *= range.block[d];
    const std::size_t most = limit - range.block[d];
    const bool endsTooFar = range.size[d] > most || range.offset[d] > most - range.size[d];
    if (endsTooFar || (d > 0 && range.size[d] > limit / items)) {
      plan.refuse<RangeError>({plan.rangeInWords(), " is over the limit of ", limit, " work-items"},
                              CL_INVALID_GLOBAL_WORK_SIZE);
    }
    if (range.roundUp) range.size[d] = roundUp(range.size[d], range.block[d]);
    items *= range.size[d];
  }
  range.inGroups = false;
}

// Past these, a driver would run other items than the range has.
inline void checkDriversLimits(const LaunchPlan& plan) {
  const RangeData& range = plan.range;
  const Quirks& quirks = plan.queue.device.quirks;
  const auto refuse = [&](std::size_t limit, const char* what, const char* fix) {
    plan.refuse<RangeError>({plan.rangeInWords(), " is over the limit of ", limit, what, " on ",
                             plan.queue.device.name, "; ", fix},
                            CL_INVALID_GLOBAL_WORK_SIZE);
  };
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    if (range.size[d] > quirks.longestSide)
      refuse(quirks.longestSide, " work-items a side", "use two dimensions");
    if (range.offset[d] + range.size[d] - 1 > quirks.highestId)
      refuse(quirks.highestId, " for an id", "use two dimensions, or pass the offset as an argument");
  }
  if (volumeOf(range.size) > quirks.mostGroups &&
      volumeOf(range.size) / volumeOf(range.block) > quirks.mostGroups)
    refuse(quirks.mostGroups, " groups", "use a larger block, or several launches");
}

inline void checkBlockDivides(const LaunchPlan& plan) {
  const RangeData& range = plan.range;
  if (!plan.kernel.may(kSeesGroups) || divides(range.block, range.size)) return;
  plan.refuse<RangeError>(
      {"block ", range.str(range.block), " does not divide range ", range.str(range.size),
       ", and the kernel can observe its groups; ",
       "choose a block that does, or use Range::roundUp() and guard the extra items' work",
       plan.kernel.may(kBarriers) ? ". They must still reach every barrier, so do not return early" : ""},
      CL_INVALID_WORK_GROUP_SIZE);
}

inline void settleGrid(LaunchPlan& plan, const RangeRequest& request) {
  RangeData& range = plan.range;
  const bool isSplit = hasPromises(plan);
  const std::size_t splitItems = isSplit ? countSplitItems(plan) : 0;
  if (request.from == RangeRequest::From::Outputs) {
    if (plan.kernel.facts.isFollowed && plan.kernel.may(kIndexesBeyondX)) {
      if (isSplit) refuseToGuess(plan, {"the kernel may index a second dimension"});
      plan.rangeFrom = ShapeFinder(plan).settle(range);
    } else {
      range.size[0] = isSplit ? splitItems : inferItems(plan);
    }
  }
  if (request.from == RangeRequest::From::OneArgument) {
    plan.rangeFrom = request.argument;
    range.size[0] = plan[request.argument].items;
  }
  if (isSplit) bindPromises(plan, splitItems);
  const bool isInGroups = range.inGroups;
  if (!isInGroups) plan.lanes = chooseLanes(plan);
  settleBlock(plan);
  if (range.empty()) return;

  settleSize(plan);
  if (isInGroups) plan.lanes = chooseLanes(plan);
  if (plan.queue.device.quirks.stacksPrivateMemory) fitBlockToStack(plan);
  // Debug mode tells items apart by their groups, so it needs one launch. The kernel cannot tell.
  if (plan.settings.debug && !plan.kernel.may(kSeesGroups) && !divides(range.block, range.size))
    range.block = dividingBlock(range.block, 1, range, plan.kernel, plan.queue.device);
  checkBlockDivides(plan);
  checkDriversLimits(plan);
}

}  // namespace clrun::CLRUN_DETAIL
