#pragma once

#include "context.hpp"
#include "memory/lane.hpp"
#include "program/loader.hpp"

namespace clrun {
namespace detail {

CLRUN_COLD inline std::shared_ptr<Lane> openLane(Selection selection, const cl::CommandQueue& adopted = {}) {
  return std::make_shared<Lane>(std::make_shared<Resources>(std::move(selection)), adopted);
}

// The default context is never destroyed: at exit its driver may be gone already. Its queue is finished
// whenever the last user lets go, so that a program does not end with work in flight.
CLRUN_SHARED CLRUN_COLD inline std::shared_ptr<Lane> defaultLane() {
  struct Shared {
    std::mutex mutex;
    std::shared_ptr<Lane> lane;
    std::weak_ptr<Lane> users;
  };
  static auto* const shared = new Shared;
  const std::lock_guard lock(shared->mutex);
  if (!shared->lane) shared->lane = openLane(select({}));
  std::shared_ptr<Lane> lane = shared->users.lock();
  if (!lane) shared->users = lane = {shared->lane.get(), [](Lane* unused) { unused->finishQuietly(); }};
  return lane;
}

CLRUN_COLD inline std::shared_ptr<Lane> adoptLane(const cl::CommandQueue& queue) {
  if (queue() == nullptr)
    fail<DeviceError>({"cannot adopt a null queue; create it first"}, CL_INVALID_COMMAND_QUEUE);
  const Device device(info<cl_device_id>(clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE));
  const cl::Context context(info<cl_context>(clGetCommandQueueInfo, queue(), CL_QUEUE_CONTEXT), true);
  return openLane({device, context, cat({"adopted the application's queue on ", device.name(), "\n"})},
                  queue);
}

}  // namespace detail

CLRUN_API Context::Context() : ContextBase(detail::defaultLane()) {}

CLRUN_API Context::Context(const Device& device)
    : ContextBase(detail::openLane(
          {device, detail::createContext(device.internal()), "the caller chose " + device.name() + "\n"})) {}

CLRUN_API Context::Context(const DeviceQuery& query) : ContextBase(detail::openLane(detail::select(query))) {}

CLRUN_API Context::Context(const cl::CommandQueue& queue) : ContextBase(detail::adoptLane(queue)) {}

CLRUN_API Context Context::newQueue() const {
  return Context(std::make_shared<detail::Lane>(lane().resources));
}

CLRUN_API Program Context::loadProgram(const std::filesystem::path& path, const BuildOptions& options) const {
  return {internal(), detail::ProgramLoader(lane().resources->context, options.internal()).fromFile(path)};
}

CLRUN_API Program Context::compile(std::string_view text, const BuildOptions& options) const {
  return {internal(), detail::ProgramLoader(lane().resources->context, options.internal()).fromText(text)};
}

CLRUN_API Device Context::device() const { return lane().context.device; }

CLRUN_API std::string Context::selectionLog() const { return lane().context.selectionLog; }

CLRUN_API void Context::flush() const { lane().queue.flush(); }

CLRUN_API void Context::finish() const { lane().finish(); }

CLRUN_API Stats Context::stats() const {
  Stats stats = lane().context.recorder.stats();
  stats.pooledBytes = lane().resources->pool.ownedBytes();
  return stats;
}

CLRUN_API Profile Context::profile() const {
  finish();
  return lane().context.recorder.profile();
}

CLRUN_API void Context::setProfiling(bool on) const { lane().context.recorder.setTiming(on); }

CLRUN_API void Context::setDebug(bool on) const { lane().context.debug = on; }

CLRUN_API bool Context::debug() const { return lane().context.debugging(); }

CLRUN_API void Context::onDebugNote(std::function<void(const std::string&)> handler) const {
  lane().context.notes.setHandler(std::move(handler));
}

CLRUN_API void Context::setTransferThreads(Count threads) const {
  lane().resources->crew.setLimit(threads.get("a number of threads"));
}

CLRUN_API void Context::trim() const {
  lane().repayParked();
  lane().resources->pool.clear();
}

CLRUN_API cl::Context Context::cl() const { return lane().context.handle; }

CLRUN_API cl::CommandQueue Context::queue() const { return lane().queue.handle(); }

CLRUN_API void Context::holdUntil(const cl::Event& event) const {
  if (event() == nullptr) return;
  detail::checkSameContext(lane(), detail::info<cl_context>(clGetEventInfo, event(), CL_EVENT_CONTEXT),
                           "the event");
  // Work that its queue has not flushed might never start.
  if (auto* source = detail::info<cl_command_queue>(clGetEventInfo, event(), CL_EVENT_COMMAND_QUEUE)) {
    detail::check(clFlush(source), "flush a queue");
  }
  lane().queue.holdUntil(event);
}

CLRUN_API void Context::holdUntil(const Event& event) const {
  const cl::Event handle = event.cl();
  if (handle() == nullptr) return;
  if (detail::info<cl_context>(clGetEventInfo, handle(), CL_EVENT_CONTEXT) != lane().context.handle())
    return event.wait();
  lane().queue.holdUntil(handle);
}

}  // namespace clrun
