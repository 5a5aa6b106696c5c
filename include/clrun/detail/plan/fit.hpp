#pragma once

// Whether a launch fits a device even in pieces, and what the caller hears if it does not.

#include "cutting.hpp"

namespace clrun::CLRUN_DETAIL {

// The most of an array that the device must hold at once.
inline std::size_t bytesAtOnce(const LaunchPlan& plan, const Cut& cut, std::size_t index) {
  const StreamedArray* array = cut.find(index);
  if (array == nullptr) return plan[index].arrayBytes;
  std::size_t widest = 0;
  for (const ArraySpans& cell : array->cells) widest = std::max(widest, cell.touched.size());
  return std::min(widest + 2 * kPageSize, plan[index].arrayBytes);
}

struct Demand {
  std::size_t largest = 0;  // This array needs the most memory at once.
  bool fits = true;
};

inline Demand demandOf(const LaunchPlan& plan, const Cut& cut) {
  Demand demand;
  std::size_t most = 0;
  std::size_t total = 0;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const std::size_t bytes = isFirstHostArray(plan, i) ? bytesAtOnce(plan, cut, i) : 0;
    if (bytes > most) demand.largest = i;
    most = std::max(most, bytes);
    total += bytes;
  }
  const DeviceInfo& device = plan.queue.device;
  demand.fits = most <= device.maxAlloc && (total <= device.globalMem || device.unified);
  return demand;
}

inline std::string whyFootprintIsTooLarge(const LaunchPlan& plan, const Cut& cut, std::size_t index) {
  const PossibleAccess* widest = nullptr;
  for (const std::size_t cell : {std::size_t{0}, cut.cells / 2})
    spansOf(plan, index, cut.itemsOf({cell, cell + 1}), &widest);
  const std::string& reason = plan.kernel.facts.parameters[index].reason;
  std::string why = reason.empty() ? "its footprint is not known" : reason;
  if (widest != nullptr) {
    why = cat({"a few items, or one ", plan.range.dimensions > 1 ? "row or plane" : "group",
               ", may touch too much of it (", &plan.kernel.facts.code.text[widest->site], ")"});
  }
  return why +
         ". If each item keeps to its own elements, say so with clrun::split(); if not, make several calls "
         "on parts of it";
}

inline std::size_t largestHostArray(const LaunchPlan& plan) {
  std::size_t index = 0;
  while (!plan[index].is(Passed::HostArray) || plan[index].arrayBytes != plan.largestHostBytes) ++index;
  return index;
}

// For a launch that cannot run in pieces. It returns if the arrays may fit whole after all. `whyNoCopy` is
// empty unless the pieces lack only a build that can run them.
inline void refuseIfTooLarge(const LaunchPlan& plan, const Cut& cut, const std::string& whyNoCopy) {
  const DeviceInfo& device = plan.queue.device;
  if (plan.largestHostBytes <= device.maxAlloc && (plan.hostBytes <= device.globalMem || device.unified))
    return;
  const std::size_t index = whyNoCopy.empty() ? demandOf(plan, cut).largest : largestHostArray(plan);
  const std::string limit = plan[index].arrayBytes > device.maxAlloc
                                ? cat({"over the limit of ", device.maxAlloc, " for one array"})
                                : cat({"and the arrays together are over the limit of ", device.globalMem});
  const std::string& reason = plan.kernel.facts.parameters[index].reason;
  const std::string why =
      whyNoCopy.empty()
          ? whyFootprintIsTooLarge(plan, cut, index)
          : cat({"clrun cannot rewrite the kernel, so not even split() helps: ", whyNoCopy, ". ", reason,
                 reason.empty() ? "" : ". ", "Make several calls on parts of the arrays"});
  plan.refuse(index,
              {"has ", plan[index].arrayBytes, " bytes, ", limit, " on ", device.name,
               ", and the launch cannot be cut to fit: ", why},
              CL_INVALID_BUFFER_SIZE);
}

}  // namespace clrun::CLRUN_DETAIL
