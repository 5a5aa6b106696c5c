#pragma once

#include "bounds.hpp"
#include "check_arguments.hpp"
#include "grid.hpp"

namespace clrun::CLRUN_DETAIL {

// Every refusal of a launch happens here. Nothing is enqueued, and no array changes.
inline LaunchPlan planLaunch(QueueState& queue, KernelState& kernel, const RangeRequest& request,
                             ArgList args) {
  LaunchPlan plan(queue, kernel, args, request.range);
  checkArguments(plan);
  settleGrid(plan, request);
  checkBounds(plan);
  return plan;
}

}  // namespace clrun::CLRUN_DETAIL
