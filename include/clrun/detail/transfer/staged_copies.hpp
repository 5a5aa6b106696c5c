#pragma once

// Moves one call's large arrays through the staging rings. They have queues of their own, so the work is done
// while the caller's queue stands still: after a marker if the caller waits, and otherwise in a gap that a
// user event holds open.

#include <exception>

#include "queue_state.hpp"

namespace clrun::CLRUN_DETAIL {

class StagedCopies {
 public:
  explicit StagedCopies(QueueState& queue) : queue_(queue) {}

  std::exception_ptr failure;  // This is the first failure in a gap.

  void moveNow(CopyDirection direction, const Copies& copies) {
    moveAfter(queue_.commands.marker(), direction, copies);
  }

  // The caller holds the queue's lock, which `letGo` drops once the gap is there.
  void moveInGap(CopyDirection direction, const Copies& copies, FunctionRef<void()> letGo) {
    const cl::Event closed = newUserEvent(), opened = queue_.commands.openGap(closed);
    try {
      letGo();
    } catch (const Error&) {
      failure = std::current_exception();  // The gap must still be closed.
    }
    fillGap(opened, direction, copies, closed, false);
  }

  void moveLater(CopyDirection direction, const Copies& copies) {
    const cl::Event closed = newUserEvent();
    queue_.transferThread.start();
    if (!order_) order_ = queue_.commands.exclusive();
    queue_.transferThread.post([this, direction, copies, closed, opened = queue_.commands.openGap(closed)] {
      fillGap(opened, direction, copies, closed, true);
    });
  }

  // moveLater() holds the queue until this, so that the thread's tasks keep the order of their gaps, and a
  // failure finds the rest of the call in the queue.
  void releaseQueue() {
    if (order_) order_.unlock();
  }

 private:
  cl::Event newUserEvent() const {
    cl_int status = CL_SUCCESS;
    cl::Event event(clCreateUserEvent(queue_.context.handle(), &status));
    checkStatus(status, "create an event");
    return event;
  }

  void moveAfter(const cl::Event& opened, CopyDirection direction, const Copies& copies) {
    queue_.commands.checkWait(queue_.context.wait(opened));
    const std::uint64_t start = hostNanos();
    try {
      queue_.pools->rings.transfer(direction, copies);
    } catch (const Error& error) {
      if (!isOutOfMemory(error.status())) throw;
      queue_.pools->pool.clear();
      queue_.pools->rings.transfer(direction, copies);
    }
    queue_.addTimeSince(start, direction, copies);
  }

  // This object may be gone as soon as `closed` is set.
  void fillGap(const cl::Event& opened, CopyDirection direction, const Copies& copies,
               const cl::Event& closed, bool isAsync) {
    cl_int outcome = CL_COMPLETE;
    try {
      moveAfter(opened, direction, copies);
    } catch (...) {
      if (!failure) failure = std::current_exception();
      // This keeps the kernel from running on half an array.
      if (direction == CopyDirection::ToDevice && isAsync) {
        const auto sealed = queue_.commands.exclusive();
        outcome = CL_OUT_OF_RESOURCES;
      }
    }
    // The queue stands still until this succeeds.
    for (int tries = 0; tries < 1000 && clSetUserEventStatus(closed(), outcome) != CL_SUCCESS; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  QueueState& queue_;
  std::unique_lock<std::recursive_mutex> order_;
};

}  // namespace clrun::CLRUN_DETAIL
