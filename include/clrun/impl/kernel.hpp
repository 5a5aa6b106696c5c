#pragma once

#include "../detail/base/shared.hpp"
#include "../detail/plan/held_arguments.hpp"
#include "../detail/run/execute.hpp"
#include "../kernel.hpp"
#ifdef CLRUN_READING_DEFINITIONS
#include "reading.hpp"
#endif

namespace clrun {

CLRUN_API detail::KernelState& Kernel::internal() const {
  if (!state_) detail::failEmpty("Kernel");
  return *state_;
}

CLRUN_API std::string Kernel::name() const { return internal().signature.name; }

CLRUN_API const Signature& Kernel::signature() const& {
  return held_ ? held_->remaining : internal().signature;
}

CLRUN_API Signature Kernel::signature() const&& { return signature(); }

CLRUN_API Kernel Kernel::hold(std::string_view parameter, const detail::ArgData& argument) const {
  detail::KernelState& kernel = internal();
  Kernel result = *this;
  result.held_ = detail::makeShared<detail::HeldArguments>(
      detail::holdArgument(*queue_, kernel, held_.get(), parameter, argument));
  return result;
}

CLRUN_API std::size_t Kernel::maxBlockSize() const { return internal().usual.maxBlock; }

CLRUN_API std::string Kernel::whyNoLanes() const { return detail::explainNoLanes(internal()); }

CLRUN_API cl::Kernel Kernel::cl() const {
  internal().owner.device.checkNotForked();
  detail::KernelBuild& plain = detail::plainBuildOf(internal());
  const std::lock_guard lock(plain.mutex);
  plain.boundSerials.clear();
  return plain.handle;
}

CLRUN_API void Kernel::internalPlan(const detail::RangeRequest& request, detail::ArgList args, bool isWhole,
                                    detail::FunctionRef<void(detail::LaunchPlan&)> look) const {
  const Kernel self = *this;  // A handler may assign to this object.
  detail::KernelState& kernel = internal();
  const detail::AllArguments all(self.held_.get(), args);
  self.queue_->device.checkNotForked();
  detail::LaunchPlan plan({*self.queue_, kernel, request, all.list});
  plan.isOnlyChecked = !isWhole;
  detail::checkCall(plan, request);
  if (plan.overrun != nullptr) detail::refuseOn(*plan.overrun, plan);
  if (isWhole) detail::chooseCopy(plan);
  look(plan);
}

CLRUN_API CheckResult Kernel::checkOnly(const detail::RangeRequest& request, detail::ArgList args) const {
  CheckResult result;
  internalPlan(request, args, false, [&](detail::LaunchPlan& plan) {
    const detail::KernelState& kernel = plan.kernel;
    if (!kernel.usesBody) result.whyUnchecked = kernel.whyBodyIsUnused();
    result.findings = plan.verdict ? plan.verdict->mistakes.size() : 0;
    result.needsData = plan.verdict && !plan.verdict->suspicions.empty();
    result.isLikeEarlier = plan.dependsOnHistory && result.findings == 0;
    result.usesVariables = kernel.usesVariables();
    result.prints = kernel.may(detail::kPrints);
    if (!kernel.usesBody || plan.range.empty() || !(result.needsData || plan.settings.debug)) return;
    detail::chooseCopy(plan);
    detail::chooseWatch(plan);
    result.lacksDeviceChecks = !plan.watch && plan.build->kind != detail::KernelBuild::Kind::Checked;
  });
  return result;
}

CLRUN_API std::shared_ptr<detail::PendingCall> Kernel::internalLaunch(const detail::RangeRequest& request,
                                                                      detail::ArgList args,
                                                                      bool isAsync) const {
  detail::KernelState& kernel = internal();
  // A handler may assign to this object while the launch runs.
  const std::shared_ptr<const detail::HeldArguments> held = held_;
  const detail::AllArguments all(held.get(), args);
  return detail::launch({*queue_, kernel, request, all.list, isAsync});
}

}  // namespace clrun
