#pragma once

// What the layer does with the program's events.

#include "callbacks.hpp"
#include "queues.hpp"

namespace layer {

// A user event whose status the program has yet to set. Any work may be waiting for it.
struct OpenUserEvent {};
using OpenUserEvents = Handles<OpenUserEvent>;

// For a launch that clrun made in its place, the program gets the event of clrun's last command. That then
// answers as the kernel's own event would.
using StandIns = Handles<clrun::Event>;

// It counts the callbacks of events, and the native kernels, that have yet to end. A driver's thread runs
// them, and they may wait there for the program.
struct OpenHostWork : std::atomic<int> {
  OpenHostWork() : std::atomic<int>(0) {}
};

inline cl_int stateOf(cl_event event) {
  cl_int state = CL_INVALID_EVENT;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  return state;
}

inline void require(cl_int status) {
  if (status != CL_SUCCESS)
    throw clrun::DeviceError("the driver failed: " + clrun::statusName(status), status);
}

inline cl::Event markerAfter(cl_command_queue queue, cl_uint count, const cl_event* events) {
  cl::Event marker;
  require(clEnqueueMarkerWithWaitList(queue, count, events, &marker()));
  return marker;
}

// It is zero if the launch failed, or the queue has no clock.
inline std::uint64_t nanosOf(const clrun::Event& launch) {
  try {
    return static_cast<std::uint64_t>(launch.duration().count());
  } catch (const clrun::Error&) {
    return 0;  // The program hears of a failure from the driver.
  }
}

// The program's calls

inline cl_event CL_API_CALL createUserEvent(cl_context context, cl_int* status) {
  cl_event event = below().clCreateUserEvent(context, status);
  if (event != nullptr) the<OpenUserEvents>().add(event, nullptr);
  return event;
}

inline cl_int CL_API_CALL setUserEventStatus(cl_event event, cl_int state) {
  if (state <= CL_COMPLETE) the<OpenUserEvents>().release(event, true);
  return below().clSetUserEventStatus(event, state);
}

inline cl_int CL_API_CALL retainEvent(cl_event event) {
  the<OpenUserEvents>().retain(event);
  the<StandIns>().retain(event);
  return below().clRetainEvent(event);
}

inline cl_int CL_API_CALL getEventInfo(cl_event event, cl_event_info name, std::size_t room, void* value,
                                       std::size_t* size) {
  constexpr cl_command_type kLaunch = CL_COMMAND_NDRANGE_KERNEL;
  if (name == CL_EVENT_COMMAND_TYPE && the<StandIns>().find(event))
    return answer(&kLaunch, sizeof kLaunch, room, value, size);
  return below().clGetEventInfo(event, name, room, value, size);
}

inline cl_int CL_API_CALL getProfilingInfo(cl_event event, cl_profiling_info name, std::size_t room,
                                           void* value, std::size_t* size) {
  auto* queue = infoOf<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  if (the<HidingQueues>().find(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_int status = below().clGetEventProfilingInfo(event, name, room, value, size);
  const std::shared_ptr<clrun::Event> launch = the<StandIns>().find(event);
  if (status != CL_SUCCESS || value == nullptr || !launch || name > CL_PROFILING_COMMAND_START) return status;

  const auto end = infoOf<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
  const cl_ulong start = end - nanosOf(*launch);
  const auto own = infoOf<cl_ulong>(clGetEventProfilingInfo, event, name);
  const cl_ulong time = name == CL_PROFILING_COMMAND_START ? start : std::min(own, start);
  return answer(&time, sizeof time, room, value, size);
}

inline cl_int CL_API_CALL setEventCallback(cl_event event, cl_int state,
                                           void(CL_CALLBACK* notify)(cl_event, cl_int, void*), void* data) {
  const auto countDown = [] { --the<OpenHostWork>(); };
  const auto set = [&](auto marked, void* kept) {
    return below().clSetEventCallback(event, state, marked, kept);
  };
  ++the<OpenHostWork>();
  const cl_int status = MarkedCallback<cl_event, cl_int>{notify, data, countDown}.giveTo(set);
  if (status != CL_SUCCESS) countDown();
  return status;
}

inline cl_int CL_API_CALL enqueueNative(cl_command_queue queue, void(CL_CALLBACK* function)(void*),
                                        void* arguments, std::size_t bytes, cl_uint bufferCount,
                                        const cl_mem* buffers, const void** places, cl_uint waitCount,
                                        const cl_event* waits, cl_event* event) {
  cl::Event own;
  if (event == nullptr) event = &own();
  const cl_int status = below().clEnqueueNativeKernel(queue, function, arguments, bytes, bufferCount, buffers,
                                                      places, waitCount, waits, event);
  const auto nothing = [](cl_event /*ended*/, cl_int /*state*/, void* /*data*/) {};
  if (status == CL_SUCCESS) setEventCallback(*event, CL_COMPLETE, nothing, nullptr);
  return status;
}

}  // namespace layer
