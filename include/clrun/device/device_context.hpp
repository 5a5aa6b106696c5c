#pragma once

#include <atomic>
#include <map>
#include <string>

#include "debug_notes.hpp"
#include "recorder.hpp"
#include "select.hpp"

namespace clrun::detail {

// The state that a context's programs, buffers and queues share.
struct DeviceContext {
  CLRUN_COLD explicit DeviceContext(Selection selection)
      : device(std::move(selection.device)),
        handle(std::move(selection.context)),
        selectionLog(std::move(selection.log)) {}

  bool debugging() const { return debug.load(std::memory_order_relaxed); }

  cl::CommandQueue createQueue(cl_command_queue_properties properties = 0) const {
    cl_int status = CL_SUCCESS;
    cl::CommandQueue queue(createQueue12(handle(), limits.id, properties, &status));
    check(status, {"create a queue on ", limits.name});
    return queue;
  }

  const Device device;
  const DeviceInfo& limits = device.internal();
  const cl::Context handle;
  const std::string selectionLog;
  Recorder recorder{limits.name};
  std::atomic<bool> debug{environmentSwitch("CLRUN_DEBUG", false)};
  DebugNotes notes;
  Counter buffersMade{0};

  // Those that clrun::sampler() has made, one for each combination of settings.
  std::mutex samplersMutex;
  std::map<std::array<cl_uint, 3>, cl::Sampler> samplers;
};

}  // namespace clrun::detail
