#pragma once

// What the library knows about one buffer or image: which queues have used it, and whether it still has to
// be filled with zeros.

#include "../base/find.hpp"
#include "../base/shared.hpp"
#include "../transfer/queue_state.hpp"

namespace clrun::CLRUN_DETAIL {

// While only its first queue has used it, that queue's lock guards it. After that, SharedMemory's does.
struct DeviceMemory {
  // The positions of a queue's last read and write; 0 for none, or for one that a later write has waited for.
  struct Use {
    std::shared_ptr<Timeline> queue;
    std::uint64_t read = 0, written = 0;

    std::uint64_t last() const { return std::max(read, written); }
    bool isOver() const { return queue->hasReached(last()); }
  };

  struct Reserved {
    std::shared_ptr<Reservation> by;
    bool isWritten;
  };

  DeviceMemory(const QueueState& queue, cl_mem memory, std::size_t size, const void* over = nullptr)
      : handle(memory), bytes(size), host(over), first{queue.commands.timeline} {}

  bool isIdle() const { return first.isOver() && allOf(others, std::mem_fn(&Use::isOver)); }

  // For memory that the application has dropped. The driver keeps it until its last use has ended.
  // The caller holds no queue's lock, since another thread may take two of them in the other order.
  void abandon() {
    const auto charge = [&](const Use& use) {
      const std::lock_guard lock(use.queue->order);
      if (!use.isOver()) use.queue->charge(bytes);
    };
    isBlank = false;
    charge(first);
    std::for_each(others.begin(), others.end(), charge);
  }

  cl_mem const handle;
  const std::size_t bytes;
  const void* const host;  // The application has made it over this memory of the host's, unless that is null.
  std::array<std::size_t, 3> imageSize{};  // These are zeros for a buffer.
  std::atomic<bool> isBlank{false};        // It is new, and may hold the data of an earlier one.
  std::atomic<bool> isShared{false};
  Use first;
  std::vector<Use> others;
  std::vector<Reserved> reservations;
};

inline cl_int enqueueZeros(const DeviceInfo& device, cl_command_queue queue, const DeviceMemory& memory) {
  if (memory.imageSize[0] == 0) return enqueueZeros(device, queue, memory.handle, memory.bytes);
  const cl_uint black[4] = {};
  const std::size_t origin[3] = {};
  return clEnqueueFillImage(queue, memory.handle, black, origin, memory.imageSize.data(), 0, nullptr,
                            nullptr);
}

// The memory that several queues use, or whose handle the application has. It is one for the process, since
// several Contexts may have adopted the same OpenCL context.
class SharedMemory {
 public:
  // Taken before the lock of any queue.
  static std::unique_lock<std::mutex> lock() { return std::unique_lock(ofThisProcess<SharedMemory>().uses_); }

  // From now on, the handle leads to this memory.
  static void publish(const std::shared_ptr<DeviceMemory>& memory) {
    const auto locked = lock();
    ofThisProcess<SharedMemory>().enter(memory->handle) = memory;
  }

  // `handle` is no sub-buffer. Buffers over the same memory of the host's are one.
  static std::shared_ptr<DeviceMemory> find(const QueueState& queue, cl_mem handle) {
    const auto bytes = info<std::size_t>(clGetMemObjectInfo, handle, CL_MEM_SIZE);
    const bool isOverHost =
        (info<cl_mem_flags>(clGetMemObjectInfo, handle, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0;
    const void* host = isOverHost ? info<void*>(clGetMemObjectInfo, handle, CL_MEM_HOST_PTR) : nullptr;
    const auto locked = lock();
    std::shared_ptr<DeviceMemory>& known =
        ofThisProcess<SharedMemory>().enter(host != nullptr ? host : handle);
    // The driver may have given the handle of released memory to new memory.
    if (known && known->host == host && known->first.queue->context == queue.context.handle() &&
        (known->first.queue == queue.commands.timeline || !isForgettable(known)))
      return known;
    // The application may drop it at once, and the library would not hear of that.
    queue.commands.timeline->charge(bytes);
    return known = makeShared<DeviceMemory>(queue, handle, bytes, host);
  }

  // Whether `holds` is true of a queue that may still have work on this memory.
  static bool isUsedBy(const DeviceMemory& memory, FunctionRef<bool(Timeline&)> holds) {
    const auto locked = lock();
    const auto matches = [&](const DeviceMemory::Use& use) {
      const std::lock_guard order(use.queue->order);
      return !use.isOver() && holds(*use.queue);
    };
    return matches(memory.first) || anyOf(memory.others, matches);
  }

  // Fills blank memory with zeros before the application gets its handle, which it may use on any queue.
  static void clear(QueueState& queue, DeviceMemory& memory) {
    if (!memory.isBlank) return;
    cl_command_queue side = queue.pools->hostMemory.sideQueue();
    const auto locked = lock();
    const std::lock_guard order(memory.first.queue->order);
    if (!memory.isBlank) return;
    checkStatus(queue.pools->pool.withRoom([&] { return enqueueZeros(queue.device, side, memory); }),
                "fill new memory with zeros");
    checkStatus(queue.context.finish(side), "fill new memory with zeros");
    memory.isBlank = false;
  }

 private:
  static bool isForgettable(const std::shared_ptr<DeviceMemory>& memory) {
    if (memory.use_count() != 1) return !memory;
    const std::lock_guard order(memory->first.queue->order);
    return memory->isIdle();
  }

  std::shared_ptr<DeviceMemory>& enter(const void* handle) {
    if (byHandle_.size() >= pruneAt_) {
      for (auto entry = byHandle_.begin(); entry != byHandle_.end();)
        entry = isForgettable(entry->second) ? byHandle_.erase(entry) : std::next(entry);
      pruneAt_ = 2 * byHandle_.size() + 64;
    }
    return byHandle_[handle];
  }

  std::mutex uses_;  // This guards the members below, and all DeviceMemory that is shared.
  std::map<const void*, std::shared_ptr<DeviceMemory>> byHandle_;
  std::size_t pruneAt_ = 64;
};

}  // namespace clrun::CLRUN_DETAIL
