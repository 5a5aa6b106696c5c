#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "../base/find.hpp"
#include "host_uses.hpp"
#include "transfer_batch.hpp"

namespace clrun::CLRUN_DETAIL {

// An asynchronous call, from its enqueueing until its host memory is up to date.
class PendingCall : public std::enable_shared_from_this<PendingCall> {
 public:
  explicit PendingCall(QueueState& on) : queue(on.self.lock()) { collect(*queue); }

  // Members are destroyed last to first: the transfers end before what they use is freed.
  const std::shared_ptr<QueueState> queue;
  std::vector<std::shared_ptr<const void>> owners;
  HostUseList hostUses;
  TransferBatch transfers{*queue, TransferBatch::Mode::Async};
  cl::Event firstTimed, lastTimed;
  const std::uint64_t id = QueueState::newId();
  const Tally* kernel = nullptr;  // It is null for a transfer.
  std::shared_ptr<Watch> watch;   // It is null unless the device has something to decide.
  std::atomic<bool> isDetached{false}, hasCallbacks{false};

  // Enters the call in the process's list of those that still guard host memory.
  static void announce(const std::shared_ptr<PendingCall>& call) {
    if (call->hostUses.empty()) return;
    {
      const std::lock_guard lock(outstanding().mutex);
      outstanding().uses.add(call->hostUses, call);
      ++outstanding().count;
    }
    const std::lock_guard lock(call->queue->pending.mutex);
    call->queue->pending.calls.push_back(call);
  }

  // Completes the calls that `use` must come after.
  static void settle(const HostUse& use) {
    while (outstanding().count != 0) {
      const std::shared_ptr<PendingCall> earlier = findConflict(use);
      if (!earlier) return;
      earlier->complete();
    }
  }

  // For memory that is about to be freed. The call's Event still reports a failure.
  static void settleQuietly(const HostUse& use) noexcept {
    for (std::shared_ptr<PendingCall> earlier; (earlier = findConflict(use)) && !earlier->isInherited();)
      earlier->completeQuietly();
  }

  // The caller holds a reference to the call.
  void completeQuietly() noexcept {
    if (completed_ || isInherited()) return;
    queue->context.wait(transfers.done());  // outside the lock, so that ready() on another thread returns
    std::vector<std::shared_ptr<const void>> temporaries;
    const std::lock_guard lock(mutex_);
    if (completed_) return;
    endTransfers();
    withdraw();
    temporaries.swap(owners);
    completed_ = true;
  }

  // In a forked child, the work never ends.
  bool isInherited() const { return depth_ != forkDepth() && !completed_; }
  void checkNotInherited() const {
    if (isInherited())
      fail<DeviceError>({"this call was started before fork(); wait for it in the parent first"},
                        CL_DEVICE_NOT_AVAILABLE);
  }

  void complete() {
    checkNotInherited();
    completeQuietly();
    if (!failure_ && watch && depth_ == forkDepth()) queue->pools->watches.report(watch);
    if (!failure_) return;
    queue->failures.remove(id);
    std::rethrow_exception(failure_);
  }

  // Ends the transfers of the queue's calls that are over, however late they are waited for. Their host
  // outputs are then current, their temporary containers are freed, and what they borrowed serves others.
  static void collect(QueueState& queue) {
    for (;;) {
      std::shared_ptr<PendingCall> oldest;
      std::unique_lock lock(queue.pending.mutex);
      if (queue.pending.calls.empty()) return;
      oldest = queue.pending.calls.front().lock();
      const bool isOpen = oldest && !oldest->completed_ && !oldest->isInherited();
      const cl_int state = isOpen ? oldest->state() : CL_INVALID_EVENT;
      if (state > CL_COMPLETE) return;
      lock.unlock();
      if (state != CL_INVALID_EVENT) oldest->wrapUp(state);
      // Only now, so that another thread's finish() cannot return before the outputs are current.
      lock.lock();
      if (!queue.pending.calls.empty() && queue.pending.calls.front().lock() == oldest)
        queue.pending.calls.pop_front();
    }
  }

  // Every call that has waited for a queue ends with this.
  static void reportFailures(QueueState& queue) {
    collect(queue);
    queue.failures.report();
    queue.pools->watches.reportAll(queue.id);
  }

 private:
  // One for the process, since host memory belongs to no context.
  struct Outstanding {
    std::mutex mutex;  // guards `uses`
    HostUses uses;
    std::atomic<std::size_t> count{0};
  };

  CLRUN_SHARED static Outstanding& outstanding() {
    static auto* const instance = new Outstanding;
    return *instance;
  }

  // Negative if the work failed, or the driver does not say.
  cl_int state() const noexcept {
    cl_int state = CL_INVALID_EVENT;
    clGetEventInfo(transfers.done()(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    return state;
  }

  void endTransfers() noexcept {
    if (std::exchange(hasEnded_, true)) return;
    noteFailure([&] { transfers.complete(); });
    transfers.release();
  }

  // For a call whose work is over. One that has failed must still stop the next use of its arrays, and
  // cleaning up after failed work would wait for the whole queue, so that is left to its Event.
  void wrapUp(cl_int state) noexcept {
    std::unique_lock lock(mutex_);
    state == CL_COMPLETE ? endTransfers() : noteFailure([&] { queue->commands.checkWait(state); });
    const bool freesMemory = !failure_ && anyOf(hostUses, std::mem_fn(&HostUse::isTemporary));
    lock.unlock();
    if (freesMemory) completeQuietly();
  }

  // Keeps the first failure, under the kernel's name.
  void noteFailure(FunctionRef<void()> action) noexcept {
    try {
      withHostResources(action);
    } catch (const Error& error) {
      if (failure_) return;
      failure_ = std::make_exception_ptr(
          DeviceError(cat({kernel != nullptr ? kernel->name + ": " : "", error.what()}), error.status()));
      if (!hasCallbacks) queue->failures.add(id, failure_);
    }
  }

  static std::shared_ptr<PendingCall> findConflict(const HostUse& use) {
    const std::lock_guard lock(outstanding().mutex);
    return std::static_pointer_cast<PendingCall>(outstanding().uses.findConflict(use));
  }

  void withdraw() {
    if (hostUses.empty()) return;
    const std::lock_guard lock(outstanding().mutex);
    outstanding().uses.remove(hostUses, this);
    --outstanding().count;
  }

  std::mutex mutex_;  // guards completing: `transfers`, `owners`, `hasEnded_` and `failure_`
  const int depth_ = forkDepth();
  std::atomic<bool> completed_{false};
  bool hasEnded_ = false;
  std::exception_ptr failure_;
};

}  // namespace clrun::CLRUN_DETAIL
