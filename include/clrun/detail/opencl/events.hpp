#pragma once

#include "info.hpp"

namespace clrun::CLRUN_DETAIL {

inline cl_int statusOfWait(const cl::Event& event) {
  cl_event handle = event();
  return clWaitForEvents(1, &handle);
}

inline void waitFor(const cl::Event& event) { checkStatus(statusOfWait(event), "finish the device's work"); }

// It is negative for work that failed. Only a wait makes the results of complete work visible to other
// queues, and here it returns at once.
inline cl_int stateOf(const cl::Event& event) {
  const auto state = info<cl_int>(clGetEventInfo, event(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  return state == CL_COMPLETE ? statusOfWait(event) : state;
}

// False if the driver does not say; a wait then finds out.
inline bool isUnderWay(const cl::Event& event) noexcept {
  cl_int state = CL_COMPLETE;
  clGetEventInfo(event(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  return state > CL_COMPLETE;
}

// Also true of work that failed; waitFor() then throws.
inline bool hasEnded(const cl::Event& event) { return stateOf(event) <= CL_COMPLETE; }

// On the device's clock, whose ticks should be nanoseconds. `moment` is a CL_PROFILING_COMMAND_* name.
inline std::uint64_t timeOf(const cl::Event& event, int moment) {
  return info<cl_ulong>(clGetEventProfilingInfo, event(), moment);
}

inline std::uint64_t elapsed(std::uint64_t from, std::uint64_t to) { return to > from ? to - from : 0; }

// `first` may be null, for `last` alone.
inline std::uint64_t ticksBetween(const cl::Event& first, const cl::Event& last) {
  return elapsed(timeOf(first() != nullptr ? first : last, CL_PROFILING_COMMAND_START),
                 timeOf(last, CL_PROFILING_COMMAND_END));
}

}  // namespace clrun::CLRUN_DETAIL
