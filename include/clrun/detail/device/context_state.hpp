#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "../base/lane_shape.hpp"
#include "../diagnostics/debug_notes.hpp"
#include "../diagnostics/finding_policy.hpp"
#include "../diagnostics/recorder.hpp"
#include "selection.hpp"
#include "waiting.hpp"

namespace clrun::CLRUN_DETAIL {

using ProgressHandler = std::function<bool(const std::string&, double)>;

// The sizes by which launches are cut.
struct CutLimits {
  std::size_t wholeBytes;   // Host arrays that have more together are not sent whole, if that can be avoided.
  std::size_t windowBytes;  // The windows of one run of pieces have up to so many together.
  std::size_t pieceBytes, pieceItems;  // A piece that overlaps with others has at least so many.
};

// The state that a context's programs, buffers and queues share.
struct ContextState {
  explicit ContextState(Selection selection)
      : device(std::move(selection.device)),
        handle(std::move(selection.context)),
        selectionLog(std::move(selection.log)) {}

  bool debugging() const { return debug.load(std::memory_order_relaxed); }

  cl::CommandQueue createQueue(cl_command_queue_properties properties = 0) const {
    device.checkNotForked();
    cl_int status = CL_SUCCESS;
    cl::CommandQueue queue(createQueue12(handle(), device.id, properties, &status));
    if (properties == 0 || status != CL_INVALID_QUEUE_PROPERTIES)
      checkStatus(status, {"create a queue on ", device.name});
    return queue;
  }

  // Null if the device has no clock.
  cl::CommandQueue createTimedQueue() const { return createQueue(CL_QUEUE_PROFILING_ENABLE); }

  cl_int wait(const cl::Event& event) const { return statusOfWait(device, event); }
  cl_int finish(cl_command_queue queue) const { return statusOfFinish(device, queue); }

  // The flags of a buffer or an image that lives on the device.
  cl_mem_flags deviceMemoryFlags() const {
    return CL_MEM_READ_WRITE | (device.quirks.abortsWithoutMemory ? CL_MEM_ALLOC_HOST_PTR : 0);
  }

  const DeviceInfo device;
  const cl::Context handle;
  const std::string selectionLog;
  Recorder recorder{device.name, device.quirks.nanosPerTick};
  std::atomic<bool> debug{environmentSwitch("CLRUN_DEBUG", false)};
  DebugNotes notes;
  FindingPolicy findings;
  bool usesLanes = environmentSwitch("CLRUN_LANES", true);
  LaneShape forcedLanes;  // Tests set this, to give lanes to launches of any size on any driver.
  Counter buffersMade{0};

  CutLimits cutLimits{device.unified ? kMaxSize : device.globalMem / 4 * 3,
                      std::min({device.globalMem / 8, device.maxAlloc / 2, std::size_t{1} << 30}), 1 << 20,
                      1920 * device.computeUnits};

  std::shared_ptr<const ProgressHandler> progressHandler() {
    if (!hasProgressHandler.load(std::memory_order_relaxed)) return nullptr;
    const std::lock_guard lock(handlersMutex);
    return onProgress;
  }

  // The old handler is destroyed under no lock.
  void setProgressHandler(std::shared_ptr<const ProgressHandler> handler) {
    const std::lock_guard lock(handlersMutex);
    onProgress.swap(handler);
    hasProgressHandler = onProgress != nullptr;
  }

  std::mutex handlersMutex;  // guards `onProgress` and `handlersKeeper`
  std::shared_ptr<const ProgressHandler> onProgress;
  std::atomic<bool> hasProgressHandler{false};
  std::weak_ptr<const void> handlersKeeper;  // See forCallers().
  bool isDefault = false;                    // It lives as long as the process.

  // Those that clrun::sampler() has made, one for each combination of settings.
  std::mutex samplersMutex;  // guards `samplers`
  std::map<std::array<cl_uint, 3>, cl::Sampler> samplers;
};

}  // namespace clrun::CLRUN_DETAIL
