#pragma once

#include <mutex>
#include <thread>
#include <utility>

#include "context_state.hpp"

namespace clrun::CLRUN_DETAIL {

// One clEnqueue* call: it gets the queue, and where to put its event, which may be null.
using Enqueue = FunctionRef<cl_int(cl_command_queue, cl_event*)>;

// What the caller wants to know about a command.
struct Tracking {
  cl::Event* event = nullptr;
  Tally* tally = nullptr;  // where its time goes while profiling is on
  std::size_t bytes = 0;
  bool timed = false;     // the event should carry times even while profiling is off
  bool staysPut = false;  // it is not worth leaving the profiling queue for
};

// An in-order queue. Profiling slows transfers even when nobody reads the times, so it is made of two:
// commands go to the one that suits them, with a fence at each change. A run of timed commands needs no
// fence.
class OrderedQueue {
 public:
  CLRUN_COLD OrderedQueue(ContextState& context, const cl::CommandQueue& adopted)
      : context_(context),
        adopted_(adopted() != nullptr),
        plain_(adopted_ ? adopted : context.createQueue()) {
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

  // For the application's own commands. From now on, this one is never left behind.
  CLRUN_COLD cl::CommandQueue expose() {
    const std::lock_guard lock(order_);
    use(plain_);
    isExposed_ = true;
    return plain_;
  }

  // An application's queue is timed only as far as the application asked.
  bool canTime() const { return profiles_ || !adopted_; }

  // Whether finish() would wait for nobody else's later work.
  bool isCallersAlone() {
    const std::lock_guard lock(order_);
    return !isExposed_ && !isShared_ && user_ == std::this_thread::get_id();
  }

  // Keeps other threads' commands out until the lock is dropped.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> exclusive() { return std::unique_lock(order_); }

  cl_int submit(Enqueue enqueue, const Tracking& tracking) {
    const bool watched = tracking.tally != nullptr && context_.recorder.timing();
    if (watched || (tracking.timed && canTime())) return submitTimed(enqueue, tracking, watched);
    cl_event made = nullptr;
    const std::lock_guard lock(order_);
    noteUser();
    if (!tracking.staysPut) use(plain_);
    const cl_int status = enqueue(current_, tracking.event != nullptr ? &made : nullptr);
    if (status == CL_SUCCESS && tracking.event != nullptr) *tracking.event = cl::Event(made);
    return status;
  }

  // An event that ends when everything enqueued so far has. The queue is flushed, so that it will.
  cl::Event marker() {
    const std::lock_guard lock(order_);
    cl::Event event;
    checkStatus(clEnqueueMarkerWithWaitList(current_, 0, nullptr, &event()), "enqueue a marker");
    flush();
    return event;
  }

  void holdUntil(const cl::Event& event) {
    const std::lock_guard lock(order_);
    noteUser();
    checkStatus(barrier(current_, event), "order two queues");
  }

  // Leaves a gap in the queue for work done elsewhere: it opens when the returned event ends, and what is
  // enqueued later waits for `closed`.
  cl::Event openGap(const cl::Event& closed) {
    const std::lock_guard lock(order_);
    cl::Event opened = marker();
    holdUntil(closed);
    return opened;
  }

  void flush() { checkStatus(clFlush(current_), "flush the queue"); }

  cl_int tryFinish() { return clFinish(current_); }

  void finish() {
    checkStatus(tryFinish(), "finish the device's work");
    context_.recorder.collectAll();
  }

 private:
  static cl_int barrier(cl_command_queue queue, const cl::Event& event) {
    cl_event awaited = event();
    return clEnqueueBarrierWithWaitList(queue, 1, &awaited, nullptr);
  }

  void noteUser() {
    const std::thread::id last = std::exchange(user_, std::this_thread::get_id());
    isShared_ = isShared_ || (last != user_ && last != std::thread::id());
  }

  void use(const cl::CommandQueue& queue) {
    if (queue() == current_.load(std::memory_order_relaxed)) return;
    checkStatus(barrier(queue(), marker()), "order two queues");
    current_ = queue();
  }

  cl_int submitTimed(Enqueue enqueue, const Tracking& tracking, bool watched) {
    Recorder& recorder = context_.recorder;
    if (watched) recorder.collect();
    const std::lock_guard lock(order_);
    noteUser();
    if (!profiles_ && timed_() == nullptr) timed_ = context_.createQueue(CL_QUEUE_PROFILING_ENABLE);
    use(profiles_ ? plain_ : timed_);
    cl::Event event;
    const std::uint64_t enqueued = watched ? hostNanos() : 0;
    const cl_int status = enqueue(current_, &event());
    if (isExposed_) use(plain_);
    if (status != CL_SUCCESS) return status;
    if (watched) recorder.watch(*tracking.tally, event, enqueued, tracking.bytes);
    if (tracking.event != nullptr) *tracking.event = std::move(event);
    return CL_SUCCESS;
  }

  ContextState& context_;
  const bool adopted_;
  bool profiles_ = false;
  const cl::CommandQueue plain_;
  std::recursive_mutex order_;  // guards the order of commands, and changes to all below
  cl::CommandQueue timed_;
  std::atomic<cl_command_queue> current_{plain_()};  // it comes after all that the other has
  bool isExposed_ = adopted_, isShared_ = false;
  std::thread::id user_;
};

}  // namespace clrun::CLRUN_DETAIL
