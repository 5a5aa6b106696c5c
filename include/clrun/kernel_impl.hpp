#pragma once

#include "kernel.hpp"
#include "launch/launch.hpp"

namespace clrun {

CLRUN_API std::string Kernel::name() const { return state_->signature.name; }

CLRUN_API const Signature& Kernel::signature() const& { return state_->signature; }

CLRUN_API Signature Kernel::signature() const&& { return state_->signature; }

CLRUN_API std::size_t Kernel::maxBlockSize() const { return state_->maxBlock; }

CLRUN_API Kernel Kernel::on(const detail::ContextBase& queue) const {
  detail::checkSameContext(*queue.internal(), lane_->context.handle(), "the kernel");
  return {queue.internal(), state_};
}

CLRUN_API cl::Kernel Kernel::cl() const {
  const std::lock_guard lock(state_->mutex);
  state_->boundSerials.clear();
  return state_->handle;
}

CLRUN_API void Kernel::run(const detail::Extent& extent, detail::ArgList args) const {
  detail::launch(*lane_, *state_, extent, args);
}

CLRUN_API Event Kernel::runAsync(const detail::Extent& extent, detail::ArgList args) const {
  return detail::launchAsync(lane_, *state_, extent, args);
}

}  // namespace clrun
