#pragma once

#include "../detail/launch/execute.hpp"
#include "../kernel.hpp"

namespace clrun {

CLRUN_API std::string Kernel::name() const { return state_->signature.name; }

CLRUN_API const Signature& Kernel::signature() const& { return state_->signature; }

CLRUN_API Signature Kernel::signature() const&& { return state_->signature; }

CLRUN_API std::size_t Kernel::maxBlockSize() const { return state_->maxBlock; }

CLRUN_API cl::Kernel Kernel::cl() const {
  const std::lock_guard lock(state_->mutex);
  state_->boundSerials.clear();
  return state_->handle;
}

CLRUN_API void Kernel::run(const detail::RangeRequest& request, detail::ArgList args) const {
  detail::LaunchPlan plan = detail::planLaunch(*queue_, *state_, request, args);
  detail::executeAndWait(plan);
}

CLRUN_API Event Kernel::runAsync(const detail::RangeRequest& request, detail::ArgList args) const {
  detail::LaunchPlan plan = detail::planLaunch(*queue_, *state_, request, args);
  return Event(detail::executeAsync(plan, queue_));
}

}  // namespace clrun
