#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "event.hpp"
#include "pending.hpp"

namespace clrun::detail {

// What debug mode fills unwritten memory with: a NaN both as a float and, repeated, as a double.
constexpr cl_uint kPoison = 0xFFF5A5D7;

struct DeviceAllocation {
  cl::Buffer handle;  // null if empty
  std::size_t bytes = 0;
  std::atomic<int> maps{0};
};

// Part of a buffer that is not itself a sub-buffer.
struct Region {
  cl_mem root = nullptr;
  std::size_t offset = 0, bytes = 0;
};

inline Region regionOf(cl_mem buffer) {
  auto* parent = info<cl_mem>(clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  return {parent != nullptr ? parent : buffer, info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_OFFSET),
          info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE)};
}

inline cl::Buffer subBuffer(const Region& region) {
  const cl_buffer_region part{region.offset, region.bytes};
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(clCreateSubBuffer(region.root, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &status));
  check(status, "create a sub-buffer");
  return buffer;
}

inline void copyRegion(Lane& lane, const Region& from, cl_mem to, std::size_t offset) {
  lane.submit("copy a buffer", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueCopyBuffer(queue, from.root, to, from.offset, offset, from.bytes, 0, nullptr, event);
  });
}

inline void fillRegion(Lane& lane, const Region& region, const void* pattern, std::size_t patternBytes) {
  if (region.bytes == 0) return;
  lane.submit("fill a buffer", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueFillBuffer(queue, region.root, pattern, patternBytes, region.offset, region.bytes, 0,
                               nullptr, event);
  });
}

// A device array or a slice of one, without its C++ type.
class BufferState {
 public:
  BufferState(std::shared_ptr<Lane> queue, std::shared_ptr<DeviceAllocation> whole, std::size_t start,
              std::size_t length, Element type, std::size_t itemBytes)
      : lane(std::move(queue)),
        allocation(std::move(whole)),
        region{allocation->handle(), start, length},
        element(type),
        stride(itemBytes) {}

  const std::shared_ptr<Lane> lane;
  const std::shared_ptr<DeviceAllocation> allocation;
  const Region region;
  const Element element;
  const std::size_t stride;
  const std::uint64_t serial = ++lane->context.buffersMade;  // unlike a handle, never used again

  static std::shared_ptr<BufferState> create(const std::shared_ptr<Lane>& lane, std::size_t bytes,
                                             Element element, std::size_t stride) {
    checkWholeItems(bytes, stride);
    auto allocation = std::make_shared<DeviceAllocation>();
    allocation->bytes = bytes;
    if (bytes != 0) allocation->handle = lane->resources->pool.create(bytes);
    if (lane->context.debugging()) fillRegion(*lane, {allocation->handle(), 0, bytes / 4 * 4}, &kPoison, 4);
    return std::make_shared<BufferState>(lane, allocation, 0, bytes, element, stride);
  }

  CLRUN_COLD static std::shared_ptr<BufferState> adopt(const std::shared_ptr<Lane>& lane,
                                                       const cl::Buffer& buffer, Element element,
                                                       std::size_t stride) {
    if (buffer() == nullptr) return create(lane, 0, element, stride);
    checkSameContext(*lane, info<cl_context>(clGetMemObjectInfo, buffer(), CL_MEM_CONTEXT), "the cl::Buffer");
    const Region region = regionOf(buffer());
    checkWholeItems(region.bytes, stride);
    auto allocation = std::make_shared<DeviceAllocation>();
    allocation->handle = cl::Buffer(region.root, true);
    allocation->bytes = regionOf(region.root).bytes;
    return std::make_shared<BufferState>(lane, allocation, region.offset, region.bytes, element, stride);
  }

  static void checkWholeItems(std::size_t bytes, std::size_t stride) {
    if (bytes % stride != 0)
      fail<ArgumentError>({bytes, " bytes are not a whole number of ", stride, "-byte elements"});
  }

  std::shared_ptr<BufferState> slice(std::size_t first, std::size_t count) const {
    const std::size_t size = region.bytes / stride;
    if (first > size || count > size - first) {
      fail<ArgumentError>({"a slice of ", count, " elements at ", first, " does not fit a buffer of ", size});
    }
    return std::make_shared<BufferState>(lane, allocation, region.offset + first * stride, count * stride,
                                         element, stride);
  }

  std::shared_ptr<BufferState> viewAs(const std::shared_ptr<Lane>& queue, Element type,
                                      std::size_t itemBytes) const {
    checkHolds(type);
    checkWholeItems(region.bytes, itemBytes);
    return std::make_shared<BufferState>(queue, allocation, region.offset, region.bytes, type, itemBytes);
  }

  bool isAligned() const { return region.offset % lane->device.baseAlignment == 0; }

  std::string misalignment() const {
    return cat({"a slice that starts at byte ", region.offset, ", and this device needs an alignment of ",
                lane->device.baseAlignment,
                " bytes; slice at a multiple of that, or pass the whole buffer and an offset"});
  }

  // What a kernel or another library gets. A slice becomes a sub-buffer on first use.
  cl_mem handle() const {
    if (region.bytes == 0) return nullptr;
    if (region.bytes == allocation->bytes) return region.root;
    if (!isAligned())
      fail<ArgumentError>({"there is no handle for ", misalignment()}, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    const std::lock_guard lock(mutex_);
    if (subBuffer_() == nullptr) subBuffer_ = subBuffer(region);
    return subBuffer_();
  }

  void checkHolds(const Element& other) const {
    if (sameBase(element, other)) return;
    fail<ArgumentError>({"a buffer of ", nameOf(element), " does not match an array of ", nameOf(other),
                         "; use the same element type"});
  }

  void transfer(Way way, const HostArray& host) const {
    if (!prepare(way, host)) return;
    const bool isSmall = way == Way::ToDevice && host.bytes <= kSmallInputBytes;
    Transfers transfers(*lane, isSmall ? Transfers::Mode::Detached : Transfers::Mode::Blocking);
    if (isSmall) lane->repayParked();
    start(transfers, way, host);
    transfers.complete();
  }

  Event transferAsync(Way way, const HostArray& host, std::shared_ptr<const void> owner) const {
    const auto call = std::make_shared<PendingCall>(lane);
    call->owners = {std::move(owner), allocation};
    if (prepare(way, host)) {
      call->hostUses.push_back({host.data, host.bytes, way == Way::ToHost});
      start(call->transfers, way, host);
    }
    call->transfers.seal();
    return Event(call);
  }

  void fill(const void* value) const {
    checkUnmapped();
    if (stride <= 128 && (stride & (stride - 1)) == 0 && region.offset % stride == 0)
      return fillRegion(*lane, region, value, stride);
    // OpenCL has no pattern of this size: write one element, and double it.
    if (region.bytes != 0) slice(0, 1)->transfer(Way::ToDevice, {const_cast<void*>(value), stride, element});
    for (std::size_t done = stride; done < region.bytes; done *= 2) {
      copyRegion(*lane, {region.root, region.offset, std::min(done, region.bytes - done)}, region.root,
                 region.offset + done);
    }
  }

  void copyTo(const BufferState& target) const {
    checkSameContext(*lane, target.lane->context.handle(), "the target buffer");
    target.checkFits(element, region.bytes);
    checkUnmapped();
    if (region.bytes == 0) return;
    const std::size_t distance =
        std::max(region.offset, target.region.offset) - std::min(region.offset, target.region.offset);
    const bool overlaps = region.root == target.region.root && distance < region.bytes;
    copyRegion(*lane, overlaps ? clone()->region : region, target.region.root, target.region.offset);
  }

  std::shared_ptr<BufferState> clone() const {
    checkUnmapped();
    auto copy = create(lane, region.bytes, element, stride);
    if (region.bytes != 0) copyRegion(*lane, region, copy->region.root, 0);
    return copy;
  }

 private:
  void checkUnmapped() const {
    if (allocation->maps != 0)
      fail<ArgumentError>({"the buffer is mapped; let the view from map() go out of scope first"},
                          CL_INVALID_OPERATION);
  }

  void checkFits(const Element& other, std::size_t bytes) const {
    checkHolds(other);
    checkUnmapped();
    if (bytes == region.bytes) return;
    fail<ArgumentError>({"the buffer has ", region.bytes / stride, " elements (", region.bytes,
                         " bytes) and the other array ", bytes,
                         " bytes; resize it, or use slice() for a part"});
  }

  // False if there is nothing to move.
  bool prepare(Way way, const HostArray& host) const {
    checkFits(host.element, host.bytes);
    PendingCall::settle({host.data, host.bytes, way == Way::ToHost});
    return host.bytes != 0;
  }

  void start(Transfers& transfers, Way way, const HostArray& host) const {
    transfers.move(way, {{region.root, region.offset, static_cast<char*>(host.data), host.bytes}});
    transfers.seal();
  }

  mutable std::mutex mutex_;
  mutable cl::Buffer subBuffer_;
};

}  // namespace clrun::detail
