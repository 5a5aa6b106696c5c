#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "transfer_batch.hpp"

namespace clrun::CLRUN_DETAIL {

struct HostUse {
  const void* data;
  std::size_t bytes;
  bool written;
};

// An asynchronous call, from its enqueueing until its host memory is up to date.
class PendingCall {
 public:
  explicit PendingCall(std::shared_ptr<QueueState> on) : queue(std::move(on)) {}

  // Members are destroyed last to first: the transfers end before what they use is freed.
  const std::shared_ptr<QueueState> queue;
  std::vector<std::shared_ptr<const void>> owners;
  std::vector<HostUse> hostUses;
  TransferBatch transfers{*queue, TransferBatch::Mode::Async};
  cl::Event firstTimed, lastTimed;

  // Enters the call in the process's list of those that still guard host memory.
  static void announce(const std::shared_ptr<PendingCall>& call) {
    if (call->hostUses.empty()) return;
    const std::lock_guard lock(outstanding().mutex);
    outstanding().calls.push_back(call);
    ++outstanding().count;
  }

  // Completes the calls that `use` must come after. Two readers do not disturb each other.
  static void settle(const HostUse& use) {
    while (outstanding().count != 0) {
      const std::shared_ptr<PendingCall> earlier = findConflict(use);
      if (!earlier) return;
      earlier->complete();
    }
  }

  // For memory that is about to be freed. The call's Event still reports a failure.
  static void settleQuietly(const void* data, std::size_t bytes) noexcept {
    while (const std::shared_ptr<PendingCall> earlier = findConflict({data, bytes, true}))
      earlier->completeQuietly();
  }

  // The caller holds a reference to the call.
  void completeQuietly() noexcept {
    cl_event done = transfers.done()();
    if (!completed_)
      clWaitForEvents(1, &done);  // outside the lock, so that ready() on another thread returns
    std::vector<std::shared_ptr<const void>> temporaries;
    const std::lock_guard lock(mutex_);
    if (completed_) return;
    try {
      transfers.complete();
    } catch (...) {
      failure_ = std::current_exception();
      transfers.release();
    }
    withdraw();
    temporaries.swap(owners);
    completed_ = true;
  }

  void complete() {
    completeQuietly();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // One for the process, since host memory belongs to no context.
  struct Outstanding {
    std::mutex mutex;  // guards `calls`
    std::vector<std::shared_ptr<PendingCall>> calls;
    std::atomic<std::size_t> count{0};
  };

  CLRUN_SHARED static Outstanding& outstanding() {
    static auto* const instance = new Outstanding;
    return *instance;
  }

  static std::shared_ptr<PendingCall> findConflict(const HostUse& use) {
    const std::lock_guard lock(outstanding().mutex);
    for (const auto& call : outstanding().calls) {
      for (const HostUse& other : call->hostUses) {
        if ((use.written || other.written) && overlap(use.data, use.bytes, other.data, other.bytes))
          return call;
      }
    }
    return nullptr;
  }

  void withdraw() {
    const std::lock_guard lock(outstanding().mutex);
    auto& calls = outstanding().calls;
    const auto self =
        std::find_if(calls.begin(), calls.end(), [this](const auto& call) { return call.get() == this; });
    if (self == calls.end()) return;
    calls.erase(self);
    --outstanding().count;
  }

  std::mutex mutex_;  // guards completing: `transfers`, `owners` and `failure_`
  std::atomic<bool> completed_{false};
  std::exception_ptr failure_;
};

}  // namespace clrun::CLRUN_DETAIL
