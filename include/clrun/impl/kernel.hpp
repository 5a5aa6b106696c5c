#pragma once

#include "../detail/plan/held_arguments.hpp"
#include "../detail/run/execute.hpp"
#include "../kernel.hpp"

namespace clrun {

CLRUN_API detail::KernelState& Kernel::state() const {
  if (!state_) detail::failEmpty("Kernel");
  return *state_;
}

CLRUN_API std::string Kernel::name() const { return state().signature.name; }

CLRUN_API const Signature& Kernel::signature() const& { return held_ ? held_->remaining : state().signature; }

CLRUN_API Signature Kernel::signature() const&& { return signature(); }

CLRUN_API Kernel Kernel::hold(std::string_view parameter, const detail::ArgData& argument) const {
  detail::KernelState& kernel = state();
  Kernel result = *this;
  result.held_ = std::make_shared<detail::HeldArguments>(
      detail::holdArgument(*queue_, kernel, held_.get(), parameter, argument));
  return result;
}

CLRUN_API std::size_t Kernel::maxBlockSize() const { return state().usual.maxBlock; }

CLRUN_API std::string Kernel::whyNoLanes() const { return detail::explainNoLanes(state()); }

CLRUN_API cl::Kernel Kernel::cl() const {
  state().owner.device.checkNotForked();
  detail::KernelBuild& plain = detail::plainBuildOf(state());
  const std::lock_guard lock(plain.mutex);
  plain.boundSerials.clear();
  return plain.handle;
}

CLRUN_API CheckResult Kernel::checkOnly(const detail::RangeRequest& request, detail::ArgList args) const {
  const Kernel self = *this;  // A handler may assign to this object.
  detail::KernelState& kernel = state();
  const detail::AllArguments all(self.held_.get(), args);
  queue_->device.checkNotForked();
  detail::LaunchPlan plan({*queue_, kernel, request, all.list});
  plan.isOnlyChecked = true;
  detail::checkCall(plan, request);
  if (plan.overrun != nullptr) detail::refuseOn(*plan.overrun, plan);

  CheckResult result;
  if (!kernel.usesBody)
    result.whyUnchecked = kernel.facts.isFollowed ? "analysis is switched off" : kernel.facts.whyNotFollowed;
  result.findings = plan.verdict ? plan.verdict->mistakes.size() : 0;
  result.needsData = plan.verdict && !plan.verdict->suspicions.empty();
  result.usesVariables = kernel.program.hasVariables && kernel.may(detail::kState);
  return result;
}

CLRUN_API std::shared_ptr<detail::PendingCall> Kernel::launch(const detail::RangeRequest& request,
                                                              detail::ArgList args, bool isAsync) const {
  detail::KernelState& kernel = state();
  // A handler may assign to this object while the launch runs.
  const std::shared_ptr<const detail::HeldArguments> held = held_;
  const detail::AllArguments all(held.get(), args);
  return detail::launch({*queue_, kernel, request, all.list, isAsync});
}

}  // namespace clrun
