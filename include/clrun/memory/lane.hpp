#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "../device/queue.hpp"
#include "arena.hpp"
#include "context_base.hpp"
#include "courier.hpp"
#include "stager.hpp"

namespace clrun::detail {

// The memory that all queues of a context share.
struct Resources {
  CLRUN_COLD explicit Resources(Selection selection)
      : context(std::make_shared<DeviceContext>(std::move(selection))) {}

  const std::shared_ptr<DeviceContext> context;
  BufferPool pool{*context};
  HostMemory hostMemory{*context, pool};
  BounceArena arena{hostMemory};
  Crew crew;
  Stager stager{*context, hostMemory, crew};
  std::mutex svmHandover;  // one launch at a time unmaps and remaps
};

// What a call has borrowed until the device is done with it.
struct Loans {
  std::vector<PooledBuffer> buffers;
  std::vector<char*> bounces;

  void repay(Resources& resources) {
    for (PooledBuffer& buffer : buffers) resources.pool.giveBack(std::move(buffer));
    for (const char* bounce : bounces) resources.arena.giveBack(bounce);
    buffers.clear();
    bounces.clear();
  }
};

// One queue of a context, with the memory behind it: what a Context refers to.
class Lane {
 public:
  CLRUN_COLD explicit Lane(std::shared_ptr<Resources> shared, const cl::CommandQueue& adopted = {})
      : resources(std::move(shared)), queue(context, adopted) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  CLRUN_COLD ~Lane() { finishQuietly(); }

  const std::shared_ptr<Resources> resources;
  DeviceContext& context = *resources->context;
  const DeviceInfo& device = context.limits;
  Queue queue;
  Courier courier;

  cl_int trySubmit(Enqueue enqueue, const Tracking& tracking = {}) {
    return resources->pool.withRoom([&] { return queue.submit(enqueue, tracking); });
  }

  void submit(const char* attempt, Enqueue enqueue, const Tracking& tracking = {}) {
    check(trySubmit(enqueue, tracking), attempt);
  }

  // Keeps the loans of a call that has returned until `done`. Waits only if very many have piled up.
  void park(Loans& loans, const cl::Event& done) {
    constexpr std::size_t kMaxParked = 1024;
    std::unique_lock lock(parking_);
    parked_.push_back({std::exchange(loans, {}), done});
    if (parked_.size() < kMaxParked) return;
    const cl::Event oldest = parked_.front().done;
    lock.unlock();
    waitFor(oldest);
  }

  void repayParked() {
    const std::lock_guard lock(parking_);
    for (; !parked_.empty() && hasEnded(parked_.front().done); parked_.pop_front())
      parked_.front().loans.repay(*resources);
  }

  void finish() {
    queue.finish();
    repayParked();
  }

  // For destructors and clean-up after an error: afterwards the device touches no host memory.
  CLRUN_COLD void finishQuietly() noexcept {
    try {
      finish();
    } catch (...) {
      clFinish(queue.handle()());
    }
  }

 private:
  struct Parked {
    Loans loans;
    cl::Event done;
  };

  std::mutex parking_;
  std::list<Parked> parked_;
};

inline void checkSameContext(const Lane& lane, cl_context other, const char* what) {
  if (lane.context.handle() == other) return;
  fail<ArgumentError>(
      {what, " belongs to another OpenCL context; make both from one Context, or use its newQueue()"},
      CL_INVALID_CONTEXT);
}

}  // namespace clrun::detail
