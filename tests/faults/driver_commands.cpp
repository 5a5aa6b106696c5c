// The fault driver's queues: commands, flushes and waits.

#include <algorithm>
#include <clrun/detail/base/span.hpp>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <vector>

#include "forward.hpp"

namespace fault {
namespace {

struct Traffic {
  struct Transfer {
    const void* host;
    std::size_t bytes;
    cl_event event;
  };
  std::mutex mutex;
  std::map<cl_command_queue, cl_event> gates;  // what each unflushed queue waits for
  std::list<Transfer> transfers;
  struct Hold {
    std::set<cl_command_queue> queues;
    std::vector<cl_event> behind;
  };
  std::map<cl_event, Hold> holds;  // the commands that wait for each open user event
  std::set<cl_event> failed;
  long failedUserEvents = 0;
  std::size_t lastBlock = 0;
  std::map<cl_event, cl_ulong> kernelTimes;
};

Traffic& traffic() {
  static auto* const instance = new Traffic;
  return *instance;
}

void closeGate(cl_command_queue queue) {
  const std::lock_guard lock(traffic().mutex);
  if (!settings().waitsForFlush || traffic().gates.count(queue) != 0) return;
  cl_context context = nullptr;
  REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr);
  cl_event gate = traffic().gates[queue] = REAL(clCreateUserEvent)(context, nullptr);
  REAL(clEnqueueBarrierWithWaitList)(queue, 1, &gate, nullptr);
}

void openGate(cl_command_queue queue) {
  std::unique_lock lock(traffic().mutex);
  const auto gate = traffic().gates.extract(queue);
  lock.unlock();
  if (gate.empty()) return;
  REAL(clSetUserEventStatus)(gate.mapped(), CL_COMPLETE);
  REAL(clReleaseEvent)(gate.mapped());
}

bool releaseIfEnded(const Traffic::Transfer& transfer) {
  cl_int status = CL_QUEUED;
  REAL(clGetEventInfo)(transfer.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status <= CL_COMPLETE && REAL(clReleaseEvent)(transfer.event) == CL_SUCCESS;
}

struct Command {
  cl_command_queue queue;
  cl_event* event;
  cl_bool blocking = CL_FALSE;
  const void* host = nullptr;
  std::size_t bytes = 0;
};

// NVIDIA's driver wants room for the whole of a rectangle's last row and last slice.
bool missesPadding(cl_mem buffer, const size_t* origin, const size_t* extent, size_t row, size_t slice) {
  size_t bytes = 0;
  REAL(clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  if (row == 0) row = extent[0];
  if (slice == 0) slice = extent[1] * row;
  return settings().reachesHost &&
         std::max((origin[1] + extent[1]) * row, (origin[2] + extent[2]) * slice) > bytes;
}

// `args` are those between the queue and the event.
template <class Function, class... Args>
cl_int enqueue(const char* name, const Command& command, Args... args) {
  command.blocking != CL_FALSE ? openGate(command.queue) : closeGate(command.queue);
  cl_event made = nullptr;
  const cl_int status = forward<Function>(name, command.queue, args..., &made);
  if (status != CL_SUCCESS) return status;
  if (command.event != nullptr) clRetainEvent(*command.event = made);
  const std::lock_guard lock(traffic().mutex);

  for (auto& [userEvent, hold] : traffic().holds) {
    if (hold.queues.count(command.queue) != 0) REAL(clRetainEvent)(hold.behind.emplace_back(made));
  }
  if (command.host != nullptr) {
    // Only the oldest, since thousands may be waiting.
    auto& transfers = traffic().transfers;
    while (!transfers.empty() && releaseIfEnded(transfers.front())) transfers.pop_front();
    transfers.push_back({command.host, command.bytes, made});
  } else {
    REAL(clReleaseEvent)(made);
  }
  return status;
}

}  // namespace

bool isTransferring(const void* host, std::size_t bytes) {
  const std::lock_guard lock(traffic().mutex);
  traffic().transfers.remove_if(releaseIfEnded);
  return std::any_of(traffic().transfers.begin(), traffic().transfers.end(), [&](const auto& transfer) {
    using clrun::detail::Span;
    return Span::ofMemory(host, bytes).meets(Span::ofMemory(transfer.host, transfer.bytes));
  });
}

std::size_t lastBlock() {
  const std::lock_guard lock(traffic().mutex);
  return traffic().lastBlock;
}

bool hasUnflushedWork() {
  const std::lock_guard lock(traffic().mutex);
  return !traffic().gates.empty();
}

long failedUserEvents() {
  const std::lock_guard lock(traffic().mutex);
  return traffic().failedUserEvents;
}

#define WAITS cl_uint count, const cl_event *waits, cl_event *event

extern "C" {

cl_int clFlush(cl_command_queue queue) {
  const cl_int status = FORWARD(clFlush, queue);
  if (status == CL_SUCCESS) openGate(queue);
  return status;
}

cl_int clFinish(cl_command_queue queue) {
  if (const cl_int failure = plannedFailure(__func__)) return failure;
  openGate(queue);
  return REAL(clFinish)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  if (const cl_int failure = plannedFailure(__func__)) return failure;
  for (cl_uint i = 0; i < count; ++i) {
    cl_command_queue queue = nullptr;
    REAL(clGetEventInfo)(events[i], CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr);
    openGate(queue);
  }
  const cl_int status = REAL(clWaitForEvents)(count, events);
  const std::lock_guard lock(traffic().mutex);
  return traffic().failed.count(*events) != 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value, size_t* needed) {
  const cl_int status = FORWARD(clGetEventInfo, event, name, size, value, needed);
  if (status != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr) return status;
  cl_int& state = *static_cast<cl_int*>(value);
  const std::lock_guard lock(traffic().mutex);
  if (state == CL_COMPLETE && traffic().failed.count(event) != 0) state = CL_OUT_OF_RESOURCES;
  return status;
}

// Older releases of PoCL abort on a failed user event. There the commands behind it still run, but fail.
cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  if (const cl_int failure = plannedFailure(__func__)) return failure;
  {
    const std::lock_guard lock(traffic().mutex);
    traffic().failedUserEvents += status < 0 ? 1 : 0;
    if (status < 0 && traffic().failed.insert(event).second) REAL(clRetainEvent)(event);
    for (cl_event behind : traffic().holds[event].behind) {
      if (status >= 0 || !traffic().failed.insert(behind).second) REAL(clReleaseEvent)(behind);
    }
    traffic().holds.erase(event);
  }
  return REAL(clSetUserEventStatus)(event, stopsAtFailedEvents() ? status : CL_COMPLETE);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAITS) {
  return enqueue<decltype(clEnqueueMarkerWithWaitList)>(__func__, {queue, event}, count, waits);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, WAITS) {
  cl_command_type type = 0;
  cl_int state = CL_COMPLETE;
  if (count == 1) {
    REAL(clGetEventInfo)(*waits, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
    REAL(clGetEventInfo)(*waits, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  }
  if (state > CL_COMPLETE) {
    const std::lock_guard lock(traffic().mutex);
    if (type == CL_COMMAND_USER) traffic().holds[*waits].queues.insert(queue);
    for (auto& [userEvent, hold] : traffic().holds) {
      if (std::count(hold.behind.begin(), hold.behind.end(), *waits) != 0) hold.queues.insert(queue);
    }
  }
  return enqueue<decltype(clEnqueueBarrierWithWaitList)>(__func__, {queue, event}, count, waits);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* size, const size_t* block, WAITS) {
  if (settings().limitsSides && *std::max_element(size, size + dimensions) > 0xFFFFFFFF)
    return CL_INVALID_GLOBAL_WORK_SIZE;
  if (settings().constantsShareLimit || (block != nullptr && *block > settings().blockWithRegisters))
    return CL_OUT_OF_RESOURCES;
  if (std::accumulate(size, size + dimensions, size_t{1}, std::multiplies<>()) > settings().watchdogItems)
    return CL_OUT_OF_RESOURCES;
  size_t start[3] = {};
  for (cl_uint d = 0; offset != nullptr && d < dimensions; ++d)
    start[d] = settings().cutsOffsets ? offset[d] & 0xFFFFFFFF : offset[d];
  const cl_int status = enqueue<decltype(clEnqueueNDRangeKernel)>(
      __func__, {queue, event}, kernel, dimensions, +start, size, block, count, waits);
  const std::lock_guard lock(traffic().mutex);
  traffic().lastBlock = block != nullptr ? *block : 0;
  if (status == CL_SUCCESS && event != nullptr && settings().kernelTime != nullptr)
    traffic().kernelTimes[*event] = settings().kernelTime(*block);
  return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_uint name, size_t room, void* value, size_t* needed) {
  const cl_int status = FORWARD(clGetEventProfilingInfo, event, name, room, value, needed);
  const std::lock_guard lock(traffic().mutex);
  if (status == CL_SUCCESS && settings().kernelTime != nullptr)
    *static_cast<cl_ulong*>(value) = name == CL_PROFILING_COMMAND_END ? traffic().kernelTimes[event] : 0;
  if (status == CL_SUCCESS && settings().countsTicks)
    *static_cast<cl_ulong*>(value) = *static_cast<cl_ulong*>(value) / 125 * 3;
  return status;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, void* host, WAITS) {
  return enqueue<decltype(clEnqueueReadBuffer)>(__func__, {queue, event, blocking, host, bytes}, buffer,
                                                blocking, offset, bytes, host, count, waits);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t bytes, const void* host, WAITS) {
  return enqueue<decltype(clEnqueueWriteBuffer)>(__func__, {queue, event, blocking, host, bytes}, buffer,
                                                 blocking, offset, bytes, host, count, waits);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t fromOffset, size_t toOffset,
                           size_t bytes, WAITS) {
  return enqueue<decltype(clEnqueueCopyBuffer)>(__func__, {queue, event}, from, to, fromOffset, toOffset,
                                                bytes, count, waits);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t patternBytes,
                           size_t offset, size_t bytes, WAITS) {
  const std::string wrong(patternBytes, '\x55');
  if (settings().fillsWrongly) pattern = wrong.data();
  return enqueue<decltype(clEnqueueFillBuffer)>(__func__, {queue, event}, buffer, pattern, patternBytes,
                                                offset, bytes, count, waits);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                          const size_t* extent, size_t row, size_t slice, void* host, WAITS) {
  return enqueue<decltype(clEnqueueReadImage)>(__func__, {queue, event, blocking, host, 1}, image, blocking,
                                               origin, extent, row, slice, host, count, waits);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                           const size_t* extent, size_t row, size_t slice, const void* host, WAITS) {
  return enqueue<decltype(clEnqueueWriteImage)>(__func__, {queue, event, blocking, host, 1}, image, blocking,
                                                origin, extent, row, slice, host, count, waits);
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* fromOrigin,
                          const size_t* toOrigin, const size_t* extent, WAITS) {
  return enqueue<decltype(clEnqueueCopyImage)>(__func__, {queue, event}, from, to, fromOrigin, toOrigin,
                                               extent, count, waits);
}

#define RECT                                                                                      \
  const size_t *origin, const size_t *hostOrigin, const size_t *extent, size_t row, size_t slice, \
      size_t hostRow, size_t hostSlice

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, RECT, void* host,
                               WAITS) {
  if (missesPadding(buffer, origin, extent, row, slice)) return CL_INVALID_VALUE;
  return enqueue<decltype(clEnqueueReadBufferRect)>(__func__, {queue, event, blocking, host, 1}, buffer,
                                                    blocking, origin, hostOrigin, extent, row, slice, hostRow,
                                                    hostSlice, host, count, waits);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, RECT,
                                const void* host, WAITS) {
  if (missesPadding(buffer, origin, extent, row, slice)) return CL_INVALID_VALUE;
  return enqueue<decltype(clEnqueueWriteBufferRect)>(__func__, {queue, event, blocking, host, 1}, buffer,
                                                     blocking, origin, hostOrigin, extent, row, slice,
                                                     hostRow, hostSlice, host, count, waits);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, RECT, WAITS) {
  if (missesPadding(from, origin, extent, row, slice) ||
      missesPadding(to, hostOrigin, extent, hostRow, hostSlice))
    return CL_INVALID_VALUE;
  return enqueue<decltype(clEnqueueCopyBufferRect)>(__func__, {queue, event}, from, to, origin, hostOrigin,
                                                    extent, row, slice, hostRow, hostSlice, count, waits);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                                  const size_t* extent, size_t offset, WAITS) {
  return enqueue<decltype(clEnqueueCopyImageToBuffer)>(__func__, {queue, event}, image, buffer, origin,
                                                       extent, offset, count, waits);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t* origin, const size_t* extent, WAITS) {
  return enqueue<decltype(clEnqueueCopyBufferToImage)>(__func__, {queue, event}, buffer, image, offset,
                                                       origin, extent, count, waits);
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t bytes, WAITS, cl_int* status) {
  blocking != CL_FALSE ? openGate(queue) : closeGate(queue);
  void* host =
      CREATE(clEnqueueMapBuffer, status, queue, buffer, blocking, flags, offset, bytes, count, waits, event);
  if (host != nullptr && event != nullptr) addReference(*event, 1);
  return host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* host, WAITS) {
  const cl_int status =
      enqueue<decltype(clEnqueueUnmapMemObject)>(__func__, {queue, event}, buffer, host, count, waits);
  if (status == CL_SUCCESS) addReference(host, -1);
  return status;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* host, size_t bytes,
                       WAITS) {
  requireOpenCl20();
  return enqueue<decltype(clEnqueueSVMMap)>(__func__, {queue, event, blocking}, blocking, flags, host, bytes,
                                            count, waits);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* host, WAITS) {
  requireOpenCl20();
  return enqueue<decltype(clEnqueueSVMUnmap)>(__func__, {queue, event}, host, count, waits);
}

}  // extern "C"
}  // namespace fault
