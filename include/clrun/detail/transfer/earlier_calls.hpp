#pragma once

// Orders a use of host memory behind the asynchronous calls that use it too, and behind their callbacks.

#include "callback_thread.hpp"

namespace clrun::CLRUN_DETAIL {

// A callback may start another call on the same memory.
inline void awaitEarlierCalls(const HostUse& use) {
  do PendingCall::settle(use);
  while (CallbackThread::awaitUsers(use));
}

// For memory that is about to be freed. A call's Event still reports its failure.
inline void awaitUsersQuietly(const void* data, std::size_t bytes) noexcept {
  const HostUse use{ArrayExtent::onHost(data, bytes), true};
  do PendingCall::settleQuietly(use);
  while (CallbackThread::awaitUsers(use));
}

}  // namespace clrun::CLRUN_DETAIL
