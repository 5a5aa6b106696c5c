#pragma once

#include "../detail/base/scoped_value.hpp"
#include "../detail/transfer/callback_thread.hpp"
#include "../event.hpp"

namespace clrun {

CLRUN_API Event::Event(const std::shared_ptr<detail::PendingCall>& call)
    : call_(call.get(), [call](detail::PendingCall*) {
        if (call->hostUses.empty() || call->isDetached || call->isInherited()) return;
        call->completeQuietly();
        // The callbacks may use the arrays too.
        if (call->hasCallbacks) detail::CallbackThread::await(call->id, detail::QueueState::newId());
      }) {
  detail::PendingCall::announce(call);
}

namespace CLRUN_DETAIL {

// While then() copies a callback, this is the call that the callback is for.
CLRUN_SHARED inline const PendingCall*& callOfCallback() {
  thread_local const PendingCall* call = nullptr;
  return call;
}

}  // namespace CLRUN_DETAIL

// A copy that the call's own callback has captured does not count as one. If it did, the caller's last copy
// would not wait, and the arrays could be gone before the call has ended.
CLRUN_API Event::Event(const Event& other)
    : call_(other.call_ && other.call_.get() == detail::callOfCallback() ? other.call_->shared_from_this()
                                                                         : other.call_) {}

CLRUN_API void Event::wait() const {
  if (!call_) return;
  call_->checkNotInherited();
  call_->completeQuietly();
  if (call_->hasCallbacks) detail::CallbackThread::await(call_->id, detail::QueueState::newId());
  call_->complete();
  if (!call_->queue->isInherited()) detail::PendingCall::reportFailures(*call_->queue);
}

CLRUN_API bool Event::ready() const {
  if (!call_) return true;
  call_->checkNotInherited();
  if (!detail::hasEnded(call_->transfers.done())) return false;
  call_->complete();
  return true;
}

CLRUN_API bool Event::waitSeconds(double timeout) const {
  if (!call_) return true;
  call_->checkNotInherited();
  const detail::Pauses pauses;
  const auto waited = [&] { return static_cast<double>(pauses.waitedNanos()) * 1e-9; };
  while (!detail::hasEnded(call_->transfers.done())) {
    if (!(waited() < timeout)) return false;
    pauses.pause();
  }
  if (call_->hasCallbacks && !detail::CallbackThread::await(call_->id, detail::QueueState::newId(),
                                                            std::max(0., timeout - waited())))
    return false;
  wait();
  return true;
}

CLRUN_API Event Event::then(Callback callback) const {
  if (!callback) detail::fail<ArgumentError>({"then() got an empty function; give it something to call"});
  if (call_.use_count() > 1) {
    const detail::ScopedValue<const detail::PendingCall*> copying(detail::callOfCallback(), call_.get());
    callback = Callback(callback);
  }
  detail::CallbackThread::add(call_ ? call_->shared_from_this() : nullptr, std::move(callback));
  return *this;
}

CLRUN_API void Event::detach() const {
  if (!call_ || call_->hostUses.empty() || call_->isDetached) return;
  if (!call_->hasCallbacks) detail::CallbackThread::add(call_->shared_from_this(), nullptr);
  call_->isDetached = true;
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
