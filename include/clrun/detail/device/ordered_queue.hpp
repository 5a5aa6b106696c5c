#pragma once

#include <mutex>
#include <thread>
#include <utility>

#include "../base/shared.hpp"
#include "timeline.hpp"

namespace clrun::CLRUN_DETAIL {

// One clEnqueue* call: it gets the queue, and where to put its event, which may be null.
using Enqueue = FunctionRef<cl_int(cl_command_queue, cl_event*)>;

// What the caller wants to know about a command.
struct Tracking {
  cl::Event* event = nullptr;
  Tally* tally = nullptr;  // where its time goes while profiling is on
  std::size_t bytes = 0;
  bool timed = false;       // the event should carry times even while profiling is off
  bool keepsQueue = false;  // it is not worth leaving the profiling queue for
  Duration ofKernel{};

  Duration duration() const {
    return ofKernel.mostNanos != 0 ? ofKernel : Duration{1e4 + static_cast<double>(bytes) / 8};
  }
};

// An in-order queue. Profiling slows transfers even when nobody reads the times, so it is made of two:
// commands go to the one that suits them, with a fence at each change. A run of timed commands needs no
// fence.
class OrderedQueue {
 public:
  OrderedQueue(ContextState& context, const cl::CommandQueue& adopted)
      : timeline(makeShared<Timeline>(context)),
        context_(context),
        adopted_(adopted() != nullptr),
        plain_(adopted) {
    if (!adopted_) {
      if (context.device.quirks.slowWaitsAcrossQueues) plain_ = context.createTimedQueue();
      profiles_ = plain_() != nullptr;
      if (!profiles_) plain_ = context.createQueue();
    }
    current_ = plain_();
    timeline->mayBeHeld = adopted_;
    if (!adopted_) return;
    const auto properties =
        info<cl_command_queue_properties>(clGetCommandQueueInfo, plain_(), CL_QUEUE_PROPERTIES);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      fail<DeviceError>(
          {"cannot adopt an out-of-order queue; create it without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"},
          CL_INVALID_COMMAND_QUEUE);
    }
    profiles_ = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  }

  OrderedQueue(const OrderedQueue&) = delete;
  OrderedQueue& operator=(const OrderedQueue&) = delete;
  ~OrderedQueue() { timeline->close(); }

  const std::shared_ptr<Timeline> timeline;

  bool isMadeOf(cl_command_queue queue) {
    const std::lock_guard lock(order_);
    return queue == plain_() || queue == timed_();
  }

  // For the application's own commands. From now on, this one is never left behind.
  cl::CommandQueue expose() {
    const std::lock_guard lock(order_);
    use(plain_);
    timeline->mark();
    isExposed_ = timeline->mayBeHeld = true;
    return plain_;
  }

  // Its place in a trace.
  std::size_t number() const { return number_; }

  // An application's queue is timed only as far as the application asked.
  bool canTime() { return profiles_ || (!adopted_ && hasTimedQueue()); }

  // Whether all of its commands are known to have ended.
  bool isIdle() const { return !isExposed_ && timeline->hasReached(timeline->position()); }

  // Whether finish() would wait for nobody else's later work.
  bool isCallersAlone() {
    const std::lock_guard lock(order_);
    return !isExposed_ && !isShared_ && user_ == std::this_thread::get_id();
  }

  // The caller has waited for its last command.
  void noteCallerWaited() {
    const std::lock_guard lock(order_);
    if (isCallersAlone()) timeline->noteReached(timeline->position());
  }

  // An event that ends when everything enqueued so far has.
  cl::Event markerWithoutWaiting() { return marker(!context_.device.quirks.flushWaits); }

  // Keeps other threads' commands out until the lock is dropped.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> exclusive() { return std::unique_lock(order_); }

  cl_int submit(Enqueue enqueue, const Tracking& tracking) {
    context_.device.checkNotForked();
    const bool watched = tracking.tally != nullptr && context_.recorder.timing();
    if (watched ? profiles_ || hasTimedQueue() : tracking.timed && canTime())
      return submitTimed(enqueue, tracking, watched);
    cl_event made = nullptr;
    const std::lock_guard lock(order_);
    noteUser();
    if (!tracking.keepsQueue) use(plain_);
    const cl_int status = enqueue(current_, tracking.event != nullptr ? &made : nullptr);
    timeline->advance(tracking.duration());
    if (status == CL_SUCCESS && tracking.event != nullptr) *tracking.event = cl::Event(made);
    return status;
  }

  // An event that ends when everything enqueued so far has. The queue is flushed, so that it will.
  cl::Event marker(bool flushes = true) {
    context_.device.checkNotForked();
    cl::Event event = timeline->marker();
    if (flushes) flush();
    return event;
  }

  void waitFor(const Timeline::Dependency& dependency) {
    const std::lock_guard lock(order_);
    noteUser();
    timeline->waitFor(dependency);
  }

  void throttle() {
    context_.device.checkNotForked();
    timeline->throttle();
  }

  // Waits for the work so far, but only for `nanos`, or for `heldNanos` if the application holds the queue.
  // Returns null if the work has ended, and else an event that ends with it.
  cl::Event drain(std::uint64_t nanos, std::uint64_t heldNanos) {
    const std::uint64_t position = timeline->position();
    if (isIdle()) return {};
    const Pauses pauses;
    cl::Event end = marker(!context_.device.quirks.flushWaits || !timeline->isHeld());
    for (; !hasEnded(end); pauses.pause()) {
      if (pauses.waitedNanos() >= (timeline->isHeld() ? std::min(nanos, heldNanos) : nanos)) return end;
    }
    timeline->noteReached(position);
    return {};
  }

  // Leaves a gap in the queue for work done elsewhere: it opens when the returned event ends, and what is
  // enqueued later waits for `closed`.
  cl::Event openGap(const cl::Event& closed) {
    const std::lock_guard lock(order_);
    noteUser();
    cl::Event opened = marker();
    timeline->waitFor({closed});
    return opened;
  }

  void flush() {
    context_.device.checkNotForked();
    timeline->flush();
  }

  cl_int tryFinish() {
    Backlog& backlog = timeline->backlog;
    const bool isApplicationsWork = isExposed_ && timeline->hasReached(timeline->position());
    const bool isBrief = backlog.isBrief() && !isApplicationsWork;
    const std::uint64_t work = backlog.likeness();
    if (work == 0) return statusOfFinish(context_.device, current_, isBrief);

    const std::uint64_t start = hostNanos();
    const cl_int status = statusOfFinish(context_.device, current_, isBrief);
    backlog.noteWait(work, hostNanos() - start);
    return status;
  }

  // Throws for a wait that failed. That may be the fault of any kernel before it.
  void checkWait(cl_int status) {
    if (status == CL_SUCCESS) return;
    timeline->takeFailedHold();
    const std::string kernels = timeline->unfinishedKernels();
    if (context_.device.hasWatchdog && !kernels.empty() && status != CL_OUT_OF_HOST_MEMORY &&
        status != CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      fail<DeviceError>({"could not finish the device's work on ", kernels, ": ", statusName(status),
                         ". The display's watchdog ends any launch on ", context_.device.name,
                         " that runs for more than a few seconds, so launch fewer items at a time. If the "
                         "launch was short, run with CLRUN_DEBUG=1 to find its fault"},
                        status);
    }
    failDriver(status, {"finish the device's work", kernels.empty() ? "" : " on ", kernels});
  }

  // The caller has waited for the commands up to `position`.
  void checkWait(cl_int status, std::uint64_t position) {
    checkWait(status != CL_SUCCESS ? status : timeline->takeFailedHold());
    timeline->noteReached(position);
  }

  void finish() {
    context_.device.checkNotForked();
    const std::uint64_t position = timeline->position();
    checkWait(tryFinish(), position);
    context_.recorder.collectAll();
  }

 private:
  bool hasTimedQueue() {
    const std::lock_guard lock(order_);
    if (timed_() == nullptr && !lacksClock_) timed_ = context_.createTimedQueue();
    lacksClock_ = timed_() == nullptr;
    return !lacksClock_;
  }

  void noteUser() {
    const std::thread::id last = std::exchange(user_, std::this_thread::get_id());
    isShared_ = isShared_ || (last != user_ && last != std::thread::id());
  }

  void use(const cl::CommandQueue& queue) {
    if (queue() == current_.load(std::memory_order_relaxed)) return;
    cl::Event last = marker();
    checkStatus(clEnqueueBarrierWithWaitList(queue(), 1, &last(), nullptr), "order two queues");
    current_ = queue();
  }

  cl_int submitTimed(Enqueue enqueue, const Tracking& tracking, bool watched) {
    Recorder& recorder = context_.recorder;
    if (watched) recorder.collect();
    const std::lock_guard lock(order_);
    noteUser();

    use(profiles_ || !hasTimedQueue() ? plain_ : timed_);
    cl::Event event;
    const std::uint64_t enqueued = watched ? hostNanos() : 0;
    const cl_int status = enqueue(current_, &event());
    timeline->advance(tracking.duration());
    if (isExposed_) use(plain_);
    if (status != CL_SUCCESS) return status;
    if (watched) recorder.watch(*tracking.tally, number_, event, enqueued, tracking.bytes);
    if (tracking.event != nullptr) *tracking.event = std::move(event);
    return CL_SUCCESS;
  }

  ContextState& context_;
  const std::size_t number_ = context_.recorder.queues++;
  const bool adopted_;
  bool profiles_ = false;
  std::recursive_mutex& order_ = timeline->order;  // This also guards changes to all below.
  cl::CommandQueue plain_, timed_;
  std::atomic<cl_command_queue>& current_ = timeline->current;  // It comes after all that the other has.
  std::atomic<bool> isExposed_{adopted_};
  bool isShared_ = false, lacksClock_ = false;
  std::thread::id user_;
};

}  // namespace clrun::CLRUN_DETAIL
