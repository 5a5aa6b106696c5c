#pragma once

// What lanes would do for a kernel. That is worked out once, when a launch is first large enough to ask.

#include "copies.hpp"

namespace clrun::CLRUN_DETAIL {

struct LaneProspects {
  std::string whyNone;  // It is empty if the kernel can have lanes.
  LaneSurvey surveys[kBothAxes + 1];

  const LaneSurvey& of(const LaneShape& shape) const { return surveys[axesOf(shape)]; }
};

inline LaneProspects findLaneProspects(KernelState& kernel) {
  LaneProspects prospects;
  const char* why = whyNoLanes(kernel.facts, kernel.signature);
  if (!kernel.usesBody || !kernel.program.checksRaces) why = "its body or its races are not checked";
  if (why != nullptr) return {why, {}};
  try {
    writeFromUnit(kernel.program, [&](Unit& unit) {
      for (const LaneAxes axes : {kAlongX, kAlongY, kBothAxes})
        prospects.surveys[axes] = surveyLanes(unit, *unit.kernel(kernel.signature.name).function, axes);
      return std::string();
    });
  } catch (const NotUnderstood& failure) {
    prospects.whyNone = failure.reason;
  }
  return prospects;
}

inline const LaneProspects& laneProspectsOf(KernelState& kernel) {
  std::unique_lock lock(kernel.mutex);
  if (kernel.laneProspects) return *kernel.laneProspects;
  lock.unlock();
  auto found = std::make_shared<const LaneProspects>(findLaneProspects(kernel));
  lock.lock();
  if (!kernel.laneProspects) kernel.laneProspects = std::move(found);
  return *kernel.laneProspects;
}

}  // namespace clrun::CLRUN_DETAIL
