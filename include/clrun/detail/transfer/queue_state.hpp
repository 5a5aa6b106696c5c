#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "../base/find.hpp"
#include "../device/ordered_queue.hpp"
#include "../device/reservation.hpp"
#include "memory_pools.hpp"
#include "transfer_thread.hpp"
#include "unheard_failures.hpp"

namespace clrun::CLRUN_DETAIL {

class PendingCall;

// One queue of a context, with the memory behind it: what a Context refers to.
class QueueState {
 public:
  explicit QueueState(std::shared_ptr<MemoryPools> shared, const cl::CommandQueue& adopted = {})
      : pools(std::move(shared)), commands(context, adopted) {}
  QueueState(const QueueState&) = delete;
  QueueState& operator=(const QueueState&) = delete;
  ~QueueState() { close(); }

  const std::shared_ptr<MemoryPools> pools;
  ContextState& context = *pools->context;
  const DeviceInfo& device = context.device;
  OrderedQueue commands;
  TransferThread transferThread;
  const int madeAtDepth = forkDepth();
  std::weak_ptr<QueueState> self;  // Memory and calls hold the queue through this; see forCallers().
  struct {
    std::mutex mutex;                             // guards `calls`
    std::list<std::weak_ptr<PendingCall>> calls;  // those with host memory, oldest first
  } pending;
  UnheardFailures failures;
  std::vector<std::shared_ptr<Reservation>> reservations;  // of its launches; the queue's order guards them
  const std::uint64_t id = newId();
  std::atomic<bool> hasCallbacks{false};

  // For a queue or a call. Unlike an address, it is never used again.
  CLRUN_SHARED static std::uint64_t newId() {
    static Counter last{0};
    return ++last;
  }

  bool isInherited() const { return madeAtDepth != forkDepth(); }

  cl_int trySubmit(Enqueue enqueue, const Tracking& tracking = {}) {
    return pools->pool.withRoom([&] { return commands.submit(enqueue, tracking); });
  }

  void submit(const char* attempt, Enqueue enqueue, const Tracking& tracking = {}) {
    checkStatus(trySubmit(enqueue, tracking), attempt);
    // Transfers have a tally, and their batch ends with a flush or a wait.
    if (device.quirks.waitsForFlush && tracking.tally == nullptr) commands.flush();
  }

  // Makes later commands wait for an event. A hold in the middle of another thread's launch would end that
  // launch's reservation, so it comes after the launch.
  void holdUntil(const Timeline::Dependency& dependency) {
    for (;;) {
      std::unique_lock order(commands.timeline->order);
      const auto other = findIf(reservations, std::mem_fn(&Reservation::keepsOutThisThread));
      if (other == reservations.end()) return commands.waitFor(dependency);
      const std::shared_ptr<Reservation> awaited = *other;
      order.unlock();
      awaited->await();
    }
  }

  Tally& tallyOf(CopyDirection direction) const {
    return direction == CopyDirection::ToDevice ? context.recorder.toDevice : context.recorder.toHost;
  }

  // For copies that the driver did not time.
  void addTimeSince(std::uint64_t start, CopyDirection direction, const Copies& copies) const {
    if (context.recorder.timing() && !copies.empty())
      context.recorder.addTime(tallyOf(direction), commands.number(), start, hostNanos() - start,
                               totalBytes(copies));
  }

  // Keeps what a call that has returned has borrowed, until `done`.
  void park(BorrowedMemory& borrowed, const cl::Event& done) {
    commands.timeline->charge(borrowed.bytes());
    const std::lock_guard lock(parking_);
    parked_.push_back({std::exchange(borrowed, {}), done});
  }

  void releaseParked() {
    const std::lock_guard lock(parking_);
    for (; !parked_.empty() && hasEnded(parked_.front().done); parked_.pop_front())
      parked_.front().borrowed.giveBack(*pools);
  }

  void finish() {
    commands.finish();
    releaseParked();
  }

  // For destructors and clean-up after an error: afterwards the device touches no host memory.
  void finishQuietly() noexcept {
    if (device.isLostToFork()) return;
    try {
      // A failure stays for whoever waits next.
      if (commands.tryFinish() != CL_SUCCESS) commands.tryFinish();
      context.recorder.collectAll();
      releaseParked();
    } catch (const std::exception&) {
      return;  // What is parked goes with the next call.
    }
  }

  // The application has let go of the queue, so nobody is left to hear of a failure. Its work has ended.
  void close() noexcept {
    if (device.isLostToFork()) return;
    finishQuietly();
    try {
      pools->watches.closeQueue(id, pools.use_count() == 1);
    } catch (...) {
      failures.add(newId(), std::current_exception());
    }
    failures.print();
  }

 private:
  struct Parked {
    BorrowedMemory borrowed;
    cl::Event done;
  };

  std::mutex parking_;  // guards `parked_`
  std::list<Parked> parked_;
};

inline void checkSameContext(const QueueState& queue, cl_context other, const char* what) {
  if (queue.context.handle() == other) return;
  fail<ArgumentError>(
      {what, " belongs to another OpenCL context; make both from one Context, or use its newQueue()"},
      CL_INVALID_CONTEXT);
}

}  // namespace clrun::CLRUN_DETAIL
