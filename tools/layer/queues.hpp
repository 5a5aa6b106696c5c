#pragma once

// Follows the program's queues. Each is made with profiling, for the table's device times, and hides that.

#include <cstring>
#include <optional>

#include "contexts.hpp"

namespace layer {

class QueueRecord {
 public:
  explicit QueueRecord(cl_command_queue queue) : handle(queue) {}

  cl_command_queue const handle;
  cl_context const context = infoOf<cl_context>(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT);
  cl_device_id const device = infoOf<cl_device_id>(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE);
  const cl_command_queue_properties properties =
      infoOf<cl_command_queue_properties>(clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  const bool isTimed = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  const bool isInOrder = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;

  std::vector<cl_queue_properties> givenProperties;
  cl::CommandQueue held;  // It keeps the handle of a queue that an extension made from being used again.

  // Where clrun launches in the program's place. It needs an in-order queue.
  clrun::Context runner() {
    const std::lock_guard lock(mutex_);
    if (!home_) home_ = the<Homes>().of(context, device);
    if (!runner_)
      runner_ = isInOrder ? adopt(cl::CommandQueue(handle, true)) : adoptNewQueue(context, device);
    return *runner_;
  }

 private:
  std::mutex mutex_;                            // guards all below
  std::shared_ptr<const clrun::Context> home_;  // The runner's kernels are of this one.
  std::optional<clrun::Context> runner_;
};

using Queues = Handles<QueueRecord>;

// Events outlive their queue, so a handle stays here until another queue gets it.
struct HidingQueue {};
using HidingQueues = Handles<HidingQueue>;

// It is null if the handle is no queue.
inline std::shared_ptr<QueueRecord> findQueue(cl_command_queue queue) {
  if (std::shared_ptr<QueueRecord> known = the<Queues>().find(queue)) return known;
  auto record = std::make_shared<QueueRecord>(queue);
  if (record->context == nullptr) return nullptr;
  record->held = cl::CommandQueue(queue, true);
  the<HidingQueues>().release(queue);
  the<Queues>().add(queue, record);
  return record;
}

// A wait may be for work that the program means to flush later.
inline void flushAllQueues() {
  for (const void* queue : the<Queues>().all()) {
    if (const std::shared_ptr<QueueRecord> known = the<Queues>().find(queue)) clFlush(known->handle);
  }
}

// `timed` is the queue that was made with profiling which the program did not ask for, or null.
template <class Create>
cl_command_queue noteQueue(cl_command_queue timed, const Create& createAsGiven,
                           std::vector<cl_queue_properties> given = {}) {
  cl_command_queue queue = timed != nullptr ? timed : createAsGiven();
  if (queue == nullptr) return nullptr;
  auto record = std::make_shared<QueueRecord>(queue);
  the<HidingQueues>().add(queue, timed != nullptr ? std::make_shared<HidingQueue>() : nullptr);
  record->givenProperties = std::move(given);
  the<Queues>().add(queue, std::move(record));
  return queue;
}

// Answers a clGet*Info call.
inline cl_int answer(const void* bytes, std::size_t count, std::size_t room, void* value, std::size_t* size) {
  if (value != nullptr && room < count) return CL_INVALID_VALUE;
  if (value != nullptr && count != 0) std::memcpy(value, bytes, count);
  if (size != nullptr) *size = count;
  return CL_SUCCESS;
}

// The program's calls

inline cl_command_queue CL_API_CALL createQueue(cl_context context, cl_device_id device,
                                                cl_command_queue_properties properties, cl_int* status) {
  const auto create = [&](cl_command_queue_properties added = 0) {
    return below().clCreateCommandQueue(context, device, properties | added, status);
  };
  const bool isTimed = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  return noteQueue(isTimed ? nullptr : create(CL_QUEUE_PROFILING_ENABLE), create);
}

inline cl_command_queue CL_API_CALL createQueueWithProperties(cl_context context, cl_device_id device,
                                                              const cl_queue_properties* properties,
                                                              cl_int* status) {
  std::vector<cl_queue_properties> given, timed;
  cl_queue_properties flags = 0;
  for (const cl_queue_properties* pair = properties; pair != nullptr && *pair != 0; pair += 2) {
    given.insert(given.end(), pair, pair + 2);
    pair[0] == CL_QUEUE_PROPERTIES ? void(flags = pair[1]) : void(timed.insert(timed.end(), pair, pair + 2));
  }
  if (properties != nullptr) given.push_back(0);
  timed.insert(timed.end(), {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0});

  const auto create = [&](const cl_queue_properties* list) {
    return below().clCreateCommandQueueWithProperties(context, device, list, status);
  };
  const bool staysAsGiven = (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0;
  return noteQueue(
      staysAsGiven ? nullptr : create(timed.data()), [&] { return create(properties); }, std::move(given));
}

inline cl_int CL_API_CALL getQueueInfo(cl_command_queue queue, cl_command_queue_info name, std::size_t room,
                                       void* value, std::size_t* size) {
  const bool isOfProperties = name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_PROPERTIES_ARRAY;
  const std::shared_ptr<QueueRecord> record = isOfProperties ? the<Queues>().find(queue) : nullptr;
  if (!record || !the<HidingQueues>().find(queue))
    return below().clGetCommandQueueInfo(queue, name, room, value, size);
  const cl_command_queue_properties flags = record->properties & ~cl_bitfield{CL_QUEUE_PROFILING_ENABLE};
  if (name == CL_QUEUE_PROPERTIES) return answer(&flags, sizeof flags, room, value, size);
  const std::vector<cl_queue_properties>& given = record->givenProperties;
  return answer(given.data(), given.size() * sizeof flags, room, value, size);
}

}  // namespace layer
