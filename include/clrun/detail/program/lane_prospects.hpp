#pragma once

// What lanes would do for a kernel. That is worked out once, when a launch is first large enough to ask.

#include "../base/shared.hpp"
#include "copies.hpp"

namespace clrun::CLRUN_DETAIL {

struct LaneProspects {
  std::string whyNone;  // It is empty if the kernel can have lanes.
  LaneSurvey surveys[kBothAxes + 1];

  const LaneSurvey& of(const LaneShape& shape) const { return surveys[axesOf(shape)]; }
};

inline const LaneProspects& laneProspectsOf(KernelState& kernel) {
  std::unique_lock lock(kernel.mutex);
  if (kernel.laneProspects) return *kernel.laneProspects;
  lock.unlock();
  auto found = makeShared<const LaneProspects>(findLaneProspects(kernel));
  lock.lock();
  if (!kernel.laneProspects) kernel.laneProspects = std::move(found);
  return *kernel.laneProspects;
}

}  // namespace clrun::CLRUN_DETAIL
