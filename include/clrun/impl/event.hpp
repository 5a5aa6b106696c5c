#pragma once

#include "../detail/transfer/callback_thread.hpp"
#include "../event.hpp"

namespace clrun {

CLRUN_API Event::Event(const std::shared_ptr<detail::PendingCall>& call)
    : call_(call.get(), [call](detail::PendingCall*) {
        if (!call->hostUses.empty()) call->completeQuietly();
      }) {
  detail::PendingCall::announce(call);
}

CLRUN_API void Event::wait() const {
  if (!call_) return;
  ++call_->queue->context.orderings;
  call_->complete();
}

CLRUN_API bool Event::ready() const {
  if (call_) call_->checkNotInherited();
  if (call_ && !detail::hasEnded(call_->transfers.done())) return false;
  wait();
  return true;
}

CLRUN_API bool Event::waitSeconds(double timeout) const {
  const std::uint64_t start = detail::hostNanos();
  while (!ready()) {
    const double waited = static_cast<double>(detail::hostNanos() - start) * 1e-9;
    if (!(waited < timeout)) return false;
    // A pause adds at most an eighth to the wait.
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::min({waited / 8, timeout - waited, 1e-3})));
  }
  return true;
}

CLRUN_API void Event::then(Callback callback) const& {
  detail::CallbackThread::add(call_ ? call_->shared_from_this() : nullptr, std::move(callback));
}

CLRUN_API void Event::then(Callback callback) && {
  if (call_.use_count() != 1) return then(std::move(callback));  // another copy is still to wait
  detail::CallbackThread::add(call_, std::move(callback));
}

CLRUN_API std::chrono::nanoseconds Event::duration() const {
  wait();
  if (!call_ || call_->lastTimed() == nullptr) return {};
  if (!call_->queue->commands.canTime()) {
    detail::fail<DeviceError>({"duration() needs profiling, which this device or queue lacks; use the host's "
                               "clock, or create the adopted queue with CL_QUEUE_PROFILING_ENABLE"},
                              CL_PROFILING_INFO_NOT_AVAILABLE);
  }
  return std::chrono::nanoseconds(
      call_->queue->context.recorder.nanosOf(detail::ticksBetween(call_->firstTimed, call_->lastTimed)));
}

CLRUN_API cl::Event Event::cl() const { return call_ ? call_->transfers.done() : cl::Event(); }

}  // namespace clrun
