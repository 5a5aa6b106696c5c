#pragma once

#include <memory>
#include <mutex>

#include "context_state.hpp"

namespace clrun::CLRUN_DETAIL {

// One clEnqueue* call: it gets the queue, and where to put its event, which may be null.
using Enqueue = FunctionRef<cl_int(cl_command_queue, cl_event*)>;

// What the caller wants to know about a command.
struct Tracking {
  cl::Event* event = nullptr;
  Tally* tally = nullptr;  // where its time goes while profiling is on
  std::size_t bytes = 0;
  bool timed = false;  // the event should carry times even while profiling is off
};

// An in-order queue. Profiling slows transfers even when nobody reads the times, so commands that are to be
// timed take a detour over a second queue, fenced so that the order holds.
class OrderedQueue {
 public:
  CLRUN_COLD OrderedQueue(ContextState& context, const cl::CommandQueue& adopted)
      : context_(context),
        adopted_(adopted() != nullptr),
        handle_(adopted_ ? adopted : context.createQueue()) {
    if (!adopted_) return;
    const auto properties =
        info<cl_command_queue_properties>(clGetCommandQueueInfo, handle_(), CL_QUEUE_PROPERTIES);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      fail<DeviceError>(
          {"cannot adopt an out-of-order queue; create it without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"},
          CL_INVALID_COMMAND_QUEUE);
    }
    profiles_ = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  }

  const cl::CommandQueue& handle() const { return handle_; }

  // An application's queue is timed only as far as the application asked.
  bool canTime() const { return profiles_ || !adopted_; }

  // Keeps other threads' commands out until the lock is dropped.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> exclusive() { return std::unique_lock(order_); }

  cl_int submit(Enqueue enqueue, const Tracking& tracking) {
    if ((tracking.timed && canTime()) || (tracking.tally != nullptr && context_.recorder.timing())) {
      return submitTimed(enqueue, tracking);
    }
    cl_event made = nullptr;
    const std::lock_guard lock(order_);
    const cl_int status = enqueue(handle_(), tracking.event != nullptr ? &made : nullptr);
    if (status == CL_SUCCESS && tracking.event != nullptr) *tracking.event = cl::Event(made);
    return status;
  }

  // An event that ends when everything enqueued so far has. The queue is flushed, so that it will.
  cl::Event marker() {
    const std::lock_guard lock(order_);
    cl::Event event;
    checkStatus(clEnqueueMarkerWithWaitList(handle_(), 0, nullptr, &event()), "enqueue a marker");
    flush();
    return event;
  }

  void holdUntil(const cl::Event& event) {
    const std::lock_guard lock(order_);
    checkStatus(barrier(handle_, event), "order two queues");
  }

  // Leaves a gap in the queue for work done elsewhere: it opens when the returned event ends, and what is
  // enqueued later waits for `closed`.
  cl::Event openGap(const cl::Event& closed) {
    const std::lock_guard lock(order_);
    cl::Event opened = marker();
    checkStatus(barrier(handle_, closed), "order two queues");
    return opened;
  }

  void flush() { checkStatus(clFlush(handle_()), "flush the queue"); }

  void finish() {
    checkStatus(clFinish(handle_()), "finish the device's work");
    context_.recorder.collectAll();
  }

 private:
  static cl_int barrier(const cl::CommandQueue& queue, const cl::Event& event) {
    cl_event awaited = event();
    return clEnqueueBarrierWithWaitList(queue(), 1, &awaited, nullptr);
  }

  cl_int submitTimed(Enqueue enqueue, const Tracking& tracking) {
    Recorder& recorder = context_.recorder;
    const bool watched = tracking.tally != nullptr && recorder.timing();
    if (watched) recorder.collect();

    const std::lock_guard lock(order_);
    if (!profiles_) {
      if (timedQueue_() == nullptr) timedQueue_ = context_.createQueue(CL_QUEUE_PROFILING_ENABLE);
      checkStatus(barrier(timedQueue_, marker()), "order two queues");
    }
    cl::Event event;
    const std::uint64_t enqueued = hostNanos();
    cl_int status = enqueue(profiles_ ? handle_() : timedQueue_(), &event());
    if (status != CL_SUCCESS) return status;
    if (!profiles_) {
      status = clFlush(timedQueue_());
      if (status == CL_SUCCESS) status = barrier(handle_, event);
      // Unfenced, the command would outlive the caller's wait for the queue.
      if (status != CL_SUCCESS) clFinish(timedQueue_());
      checkStatus(status, "order two queues");
    }
    if (watched) recorder.watch(*tracking.tally, event, enqueued, tracking.bytes);
    if (tracking.event != nullptr) *tracking.event = std::move(event);
    return CL_SUCCESS;
  }

  ContextState& context_;
  const bool adopted_;
  bool profiles_ = false;
  const cl::CommandQueue handle_;
  std::recursive_mutex order_;  // guards `timedQueue_`, and the order of commands
  cl::CommandQueue timedQueue_;
};

}  // namespace clrun::CLRUN_DETAIL
