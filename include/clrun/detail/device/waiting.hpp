#pragma once

// Waits for a device without keeping a core busy, which some drivers do.

#include "../base/pauses.hpp"
#include "../opencl/events.hpp"
#include "device_info.hpp"

namespace clrun::CLRUN_DETAIL {

// Returns when the work has ended, or when the driver does not say. The driver's own wait reports that.
inline void napUntilEnded(const cl::Event& event) {
  if (!isUnderWay(event)) return;
  cl_command_queue queue = nullptr;
  if (clGetEventInfo(event(), CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr) != CL_SUCCESS) return;
  if (queue != nullptr && clFlush(queue) != CL_SUCCESS) return;

  // In a loop, one wait takes about as long as the one before.
  thread_local std::uint64_t lastNanos = 0;
  const Pauses pauses(lastNanos);
  while (isUnderWay(event)) pauses.pause();
  lastNanos = pauses.waitedNanos();
}

inline cl_int statusOfWait(const DeviceInfo& device, const cl::Event& event) {
  if (device.quirks.spinsWhileWaiting) napUntilEnded(event);
  return statusOfWait(event);
}

// A marker costs time, so work that `isBrief` gets none if the driver can do without.
inline cl_int statusOfFinish(const DeviceInfo& device, cl_command_queue queue, bool isBrief = true) {
  const Quirks& quirks = device.quirks;
  if (!quirks.finishSkipsFlushedWork && (isBrief || !quirks.spinsWhileWaiting)) return clFinish(queue);
  cl::Event end;
  const cl_int status = clEnqueueMarkerWithWaitList(queue, 0, nullptr, &end());
  if (quirks.finishSkipsFlushedWork) return status != CL_SUCCESS ? status : statusOfWait(end);
  // A finish would ask the device once more, but it is what names the cause of a failure.
  return status == CL_SUCCESS && statusOfWait(device, end) == CL_SUCCESS ? CL_SUCCESS : clFinish(queue);
}

}  // namespace clrun::CLRUN_DETAIL
