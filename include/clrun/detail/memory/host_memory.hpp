#pragma once

#include <map>
#include <mutex>
#include <new>

#include "../base/host_array.hpp"
#include "../base/span.hpp"
#include "buffer_pool.hpp"

namespace clrun::CLRUN_DETAIL {

enum class HostKind : std::uint8_t {
  Plain,
  Pinned,     // a discrete GPU copies it without the CPU's help
  CoarseSvm,  // mapped for the host except while a kernel has it
  FineSvm,
};

struct HostAllocation {
  void* data = nullptr;
  std::size_t bytes = 0;
  HostKind kind = HostKind::Plain;

  Span span() const { return Span::ofMemory(data, bytes); }
  bool isSvm() const { return kind >= HostKind::CoarseSvm; }
};

// Allocates the special kinds of host memory, and recognises pointers into them.
class HostMemory {
 public:
  HostMemory(ContextState& context, BufferPool& pool) : context_(context), pool_(pool) {}

  // Pinned for a discrete GPU; otherwise aligned so that any driver can use it in place.
  void* allocateFast(std::size_t bytes) {
    context_.device.checkNotForked();
    if (!context_.device.discreteGpu() || bytes > context_.device.maxAlloc)
      return withHostResources([&] { return ::operator new (bytes, std::align_val_t{kPageSize}); });
    Allocation pinned{{nullptr, bytes, HostKind::Pinned}, createPinned(bytes)};
    cl_command_queue queue = sideQueue();
    const cl_int status = pool_.withRoom([&] {
      cl_int result = CL_SUCCESS;
      pinned.block.data = clEnqueueMapBuffer(queue, pinned.buffer(), CL_TRUE, kReadWrite, 0, bytes, 0,
                                             nullptr, nullptr, &result);
      return result;
    });
    checkStatus(status, {"pin ", bytes, " bytes of host memory"});
    return remember(std::move(pinned));
  }

  void* allocateSvm(std::size_t bytes) {
    context_.device.checkNotForked();
    checkAllocation(context_.device, bytes);
    cl_command_queue queue = sideQueue();
    // A discrete card would reach fine-grained memory across the bus.
    const bool fine = (context_.device.svm & kSvmFineGrain) != 0 && !context_.device.discreteGpu();
    void* data = nullptr;
    cl_int status = pool_.withRoom([&] {
      data = newerCalls().svmAlloc(context_.handle(), CL_MEM_READ_WRITE | (fine ? kMemSvmFineGrain : 0),
                                   bytes, 0);
      return data != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    });
    const HostAllocation block{data, bytes, fine ? HostKind::FineSvm : HostKind::CoarseSvm};
    if (status == CL_SUCCESS && !fine) status = mapSvm(queue, block, CL_TRUE, nullptr);
    if (status != CL_SUCCESS && data != nullptr) freeSvm(data);
    checkStatus(status, {"allocate ", bytes, " bytes of shared virtual memory"});
    return remember({block, {}});
  }

  void release(void* data) noexcept {
    if (context_.device.isLostToFork()) return;
    const Allocation allocation = forget(data);
    const HostKind kind = allocation.block.kind;
    if (kind == HostKind::Plain) return ::operator delete (data, std::align_val_t{kPageSize});
    tryTwice([&] {
      if (kind == HostKind::CoarseSvm) return unmapSvm(sideQueue_(), allocation.block, nullptr);
      if (kind == HostKind::FineSvm) return cl_int{CL_SUCCESS};
      return clEnqueueUnmapMemObject(sideQueue_(), allocation.buffer(), data, 0, nullptr, nullptr);
    });
    tryTwice([&] { return context_.finish(sideQueue_()); });
    if (allocation.block.isSvm()) freeSvm(data);
  }

  // The block that holds `data`; a plain one if none does.
  HostAllocation find(const void* data) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.lower_bound(data);
    return found != allocations_.end() && found->second.block.span().holds(Span::ofMemory(data, 1))
               ? found->second.block
               : HostAllocation();
  }

  // The buffer through which kernels reach a pinned block that starts here; null for any other address.
  cl_mem bufferAt(const void* data) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(data);
    return found != allocations_.end() ? found->second.buffer() : nullptr;
  }

  // For work that must not wait behind kernels.
  cl_command_queue sideQueue() {
    context_.device.checkNotForked();
    const std::lock_guard lock(mutex_);
    if (sideQueue_() == nullptr) sideQueue_ = context_.createQueue();
    return sideQueue_();
  }

  static cl_int mapSvm(cl_command_queue queue, const HostAllocation& block, cl_bool blocking,
                       cl_event* event) {
    return newerCalls().svmMap(queue, blocking, kReadWrite, block.data, block.bytes, 0, nullptr, event);
  }

  static cl_int unmapSvm(cl_command_queue queue, const HostAllocation& block, cl_event* event) {
    return newerCalls().svmUnmap(queue, block.data, 0, nullptr, event);
  }

  static constexpr cl_map_flags kReadWrite = CL_MAP_READ | CL_MAP_WRITE;

 private:
  struct Allocation {
    HostAllocation block;
    cl::Buffer buffer;
  };

  cl::Buffer createPinned(std::size_t bytes) {
    if (!context_.device.quirks.reachesHostMemory)
      return pool_.create(bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    using Create = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield kOnHost = 1;  // CL_MEM_LOCATION_HOST_NV
    const auto create = reinterpret_cast<Create>(
        clGetExtensionFunctionAddressForPlatform(context_.device.platform, "clCreateBufferNV"));
    cl::Buffer buffer;
    const cl_int status = pool_.withRoom([&] {
      cl_int result = CL_INVALID_OPERATION;
      if (create != nullptr)
        buffer() = create(context_.handle(), CL_MEM_READ_WRITE, kOnHost, bytes, nullptr, &result);
      return result;
    });
    checkStatus(status, {"pin ", bytes, " bytes of host memory"});
    return buffer;
  }

  void freeSvm(void* data) const { newerCalls().svmFree(context_.handle(), data); }

  void* remember(Allocation allocation) {
    const std::lock_guard lock(mutex_);
    void* data = allocation.block.data;
    allocations_[data] = std::move(allocation);
    return data;
  }

  Allocation forget(void* data) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.extract(data);
    return found ? std::move(found.mapped()) : Allocation();
  }

  ContextState& context_;
  BufferPool& pool_;
  std::mutex mutex_;  // guards all below
  cl::CommandQueue sideQueue_;
  std::map<const void*, Allocation, std::greater<>> allocations_;
};

// Fast host memory that the library owns.
class FastMemory {
 public:
  FastMemory(HostMemory& memory, std::size_t bytes)
      : memory_(memory), data_(static_cast<char*>(memory.allocateFast(bytes))) {}
  FastMemory(const FastMemory&) = delete;
  FastMemory& operator=(const FastMemory&) = delete;
  ~FastMemory() { memory_.release(data_); }

  char* data() const { return data_; }

 private:
  HostMemory& memory_;
  char* data_;
};

}  // namespace clrun::CLRUN_DETAIL
