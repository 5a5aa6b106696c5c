#pragma once

#include "../context.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/program/reading.hpp"
#include "../detail/transfer/callback_thread.hpp"
#include "../detail/transfer/open_queue.hpp"

namespace clrun {

CLRUN_API Context::Context() : queue_(detail::defaultQueue()) {}

CLRUN_API Context::Context(const Device& device)
    : queue_(detail::openQueue({device.internal(), detail::createContext(device.internal()),
                                "the caller chose " + device.name() + "\n"})) {}

CLRUN_API Context::Context(const DeviceQuery& query) : queue_(detail::openQueue(detail::select(query))) {}

CLRUN_API Context::Context(const cl::CommandQueue& queue) : queue_(detail::adoptQueue(queue)) {}

CLRUN_API Context Context::newQueue() const {
  return Context(detail::forCallers(detail::LiveQueues::make(queue_->pools)));
}

CLRUN_API Program Context::loadProgram(const detail::GivenPath& path, const BuildOptions& options) const {
  Program program(queue_, detail::loadFile(queue_->pools->context, options.internal(), path, nullptr));
  detail::LiveQueues::drainAtExit(queue_->device);
  return program;
}

CLRUN_API Program Context::compile(std::string_view text, const BuildOptions& options) const {
  Program program(queue_, detail::loadText(queue_->pools->context, options.internal(), text));
  detail::LiveQueues::drainAtExit(queue_->device);
  return program;
}

CLRUN_API Program Context::adopt(const cl::Program& program) const {
  queue_->device.checkNotForked();
  if (program() == nullptr)
    detail::fail<ArgumentError>({"cannot adopt a null cl::Program; create it first"}, CL_INVALID_PROGRAM);
  detail::checkSameContext(*queue_, detail::info<cl_context>(clGetProgramInfo, program(), CL_PROGRAM_CONTEXT),
                           "the cl::Program");
  Program adopted(queue_, detail::loadHandle(queue_->pools->context, program));
  detail::LiveQueues::drainAtExit(queue_->device);
  return adopted;
}

CLRUN_API Device Context::device() const { return {std::in_place, queue_->device}; }

CLRUN_API std::string Context::selectionLog() const { return queue_->context.selectionLog; }

CLRUN_API void Context::flush() const { queue_->commands.flush(); }

CLRUN_API void Context::finish() const {
  const std::uint64_t now = detail::QueueState::newId();
  std::exception_ptr failure;
  try {
    queue_->finish();
  } catch (const DeviceError&) {
    if (queue_->device.isLostToFork()) throw;
    failure = std::current_exception();
  }
  if (queue_->hasCallbacks) detail::CallbackThread::await(queue_->id, now);
  // A call's own failure says more than the queue's.
  detail::PendingCall::reportFailures(*queue_);
  if (failure) std::rethrow_exception(failure);
}

CLRUN_API Stats Context::stats() const {
  queue_->device.checkNotForked();
  Stats stats = queue_->context.recorder.stats();
  stats.pooledBytes = queue_->pools->pool.ownedBytes();
  stats.deviceBytes = stats.pooledBytes + queue_->context.recorder.residentBytes;
  return stats;
}

CLRUN_API Profile Context::profile() const {
  finish();
  return queue_->context.recorder.profile();
}

CLRUN_API void Context::resetProfile() const {
  finish();
  queue_->context.recorder.resetProfile();
}

CLRUN_API void Context::setProfiling(bool on) const { queue_->context.recorder.setTiming(on); }

CLRUN_API void Context::setDebug(bool on) const { queue_->context.debug = on; }

CLRUN_API bool Context::debug() const { return queue_->context.debugging(); }

CLRUN_API void Context::onDebugNote(std::function<void(const std::string&)> handler) const {
  queue_->device.checkNotForked();
  queue_->context.notes.setHandler(std::move(handler));
}

CLRUN_API void Context::onFinding(std::function<bool(const Error& finding)> handler) const {
  queue_->device.checkNotForked();
  queue_->context.findings.setHandler(std::move(handler));
}

CLRUN_API void Context::onProgress(
    std::function<bool(const std::string& kernel, double done)> handler) const {
  queue_->device.checkNotForked();
  queue_->context.setProgressHandler(
      handler ? detail::makeShared<const detail::ProgressHandler>(std::move(handler)) : nullptr);
}

CLRUN_API void Context::setTransferThreads(Count threads) const {
  queue_->pools->copyThreads.setLimit(threads.get("a number of threads"));
}

CLRUN_API void Context::trim() const {
  queue_->device.checkNotForked();
  queue_->releaseParked();
  queue_->pools->pool.clear();
}

CLRUN_API cl::Context Context::cl() const { return queue_->context.handle; }

CLRUN_API cl::CommandQueue Context::queue() const {
  queue_->device.checkNotForked();
  return queue_->commands.expose();
}

CLRUN_API void Context::holdUntil(const cl::Event& event) const {
  if (event() == nullptr) return;
  queue_->device.checkNotForked();
  detail::checkSameContext(*queue_, detail::info<cl_context>(clGetEventInfo, event(), CL_EVENT_CONTEXT),
                           "the event");
  auto* source = detail::info<cl_command_queue>(clGetEventInfo, event(), CL_EVENT_COMMAND_QUEUE);
  if (const auto own = source != nullptr ? detail::LiveQueues::find(source) : nullptr)
    return queue_->holdUntil(own->commands.timeline->dependencyOn(event));
  // Work that its queue has not flushed might never start.
  if (source != nullptr) detail::checkStatus(clFlush(source), "flush a queue");
  queue_->holdUntil({event, {{event(), event}}});
}

CLRUN_API void Context::holdUntil(const Event& event) const {
  const cl::Event handle = event.cl();
  if (handle() == nullptr) return;
  queue_->device.checkNotForked();
  if (detail::info<cl_context>(clGetEventInfo, handle(), CL_EVENT_CONTEXT) != queue_->context.handle())
    return event.wait();
  detail::Timeline& source = *event.internal()->queue->commands.timeline;
  source.mark(event.internal()->transfers.position(), handle);
  queue_->holdUntil(source.dependencyOn(handle));
}

CLRUN_API Program Context::internalKeep(std::string_view key, detail::FunctionRef<Program()> build) const {
  detail::MemoryPools& pools = *queue_->pools;
  std::unique_lock lock(pools.typedMutex);
  if (const std::shared_ptr<void>* kept = pools.keptPrograms.find(key))
    return {queue_, std::static_pointer_cast<detail::ProgramState>(*kept)};
  lock.unlock();
  Program built = build();
  lock.lock();
  pools.keptPrograms.add(key, built.internal());
  return built;
}

// These are here because only a holder of a Context can call them.

CLRUN_API Context Kernel::context() const {
  internal();
  return Context(queue_);
}

CLRUN_API Context Program::context() const { return Context(internalQueue()); }

CLRUN_API Kernel Kernel::on(const Context& queue) const {
  detail::checkSameContext(*queue.internal(), internal().owner.handle(), "the kernel");
  Kernel moved = *this;
  moved.queue_ = queue.internal();
  return moved;
}

CLRUN_API Program Program::on(const Context& queue) const {
  detail::checkSameContext(*queue.internal(), internalQueue()->context.handle(), "the program");
  return {queue.internal(), state_};
}

}  // namespace clrun
