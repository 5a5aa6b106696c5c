#pragma once

// The ways in which a Context gets its queue.

#include "../base/shared.hpp"
#include "live_queues.hpp"

namespace clrun::CLRUN_DETAIL {

// The queue as a Context, a Program or a Kernel holds it. A handler may have captured a Buffer, which holds
// the queue that holds the handler. So the handlers are dropped with the last of those that could make a
// launch.
inline std::shared_ptr<QueueState> forCallers(const std::shared_ptr<QueueState>& queue) {
  struct HandlersKeeper {
    explicit HandlersKeeper(std::shared_ptr<ContextState> of) : context(std::move(of)) {}
    ~HandlersKeeper() {
      context->setProgressHandler(nullptr);
      context->notes.setHandler(nullptr);
      context->findings.setHandler(nullptr);
    }
    std::shared_ptr<ContextState> context;
  };
  using Holder = std::pair<std::shared_ptr<QueueState>, std::shared_ptr<const void>>;

  ContextState& context = queue->context;
  if (context.isDefault || queue->isInherited()) return queue;
  const std::lock_guard lock(context.handlersMutex);
  std::shared_ptr<const void> keeper = context.handlersKeeper.lock();
  if (!keeper) context.handlersKeeper = keeper = makeForThisProcess<HandlersKeeper>(queue->pools->context);
  return {makeShared<Holder>(queue, std::move(keeper)), queue.get()};
}

inline std::shared_ptr<QueueState> openQueue(Selection selection, const cl::CommandQueue& adopted = {}) {
  return forCallers(LiveQueues::make(makeShared<MemoryPools>(std::move(selection)), adopted));
}

// The default context is never destroyed: at exit its driver may be gone already. Its queue is finished
// whenever the last user lets go, so that a program does not end with work in flight.
CLRUN_SHARED inline std::shared_ptr<QueueState> defaultQueue() {
  struct Shared {
    std::mutex mutex;  // guards the other two
    std::shared_ptr<QueueState> queue;
    std::weak_ptr<QueueState> users;
  };
  static auto* const shared = new Shared;
  const std::lock_guard lock(shared->mutex);
  if (!shared->queue) {
    shared->queue = LiveQueues::make(makeShared<MemoryPools>(select({})));
    shared->queue->context.isDefault = true;
  }
  if (std::shared_ptr<QueueState> queue = shared->users.lock()) return queue;
  std::shared_ptr<QueueState> queue(shared->queue.get(), [](QueueState* unused) {
    if (!unused->isInherited()) LiveQueues::close(*unused);
  });
  queue->self = shared->users = queue;
  return queue;
}

inline std::shared_ptr<QueueState> adoptQueue(const cl::CommandQueue& queue) {
  if (queue() == nullptr)
    fail<DeviceError>({"cannot adopt a null queue; create it first"}, CL_INVALID_COMMAND_QUEUE);
  const DeviceInfo device =
      readDeviceInfo(info<cl_device_id>(clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE));
  const cl::Context context(info<cl_context>(clGetCommandQueueInfo, queue(), CL_QUEUE_CONTEXT), true);
  return openQueue({device, context, cat({"adopted the application's queue on ", device.name, "\n"})}, queue);
}

}  // namespace clrun::CLRUN_DETAIL
