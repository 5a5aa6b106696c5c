#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "../core/scalar.hpp"
#include "../transfer/pending_call.hpp"
#include "region.hpp"

namespace clrun::CLRUN_DETAIL {

// What debug mode fills unwritten memory with: a NaN both as a float and, repeated, as a double.
constexpr cl_uint kPoison = 0xFFF5A5D7;

struct DeviceAllocation {
  cl::Buffer handle;  // null if empty
  std::size_t bytes = 0;
  std::atomic<int> maps{0};
  // For debug mode: the queue of the last kernel that wrote it, and the context's `orderings` then.
  std::atomic<const QueueState*> writer{nullptr};
  Counter writtenAt{0};

  CLRUN_COLD void noteUnorderedUse(const QueueState& user) const {
    if (writer == nullptr || writer == &user || writtenAt != user.context.orderings) return;
    user.context.notes.add(
        "unordered",
        "a Buffer is used on one queue after a kernel wrote it on another, with nothing to order the two; "
        "call waitFor() or finish() between them, or use buffer.on(queue)");
  }
};

// A device array or a slice of one, without its C++ type.
class BufferState {
 public:
  BufferState(std::shared_ptr<QueueState> on, std::shared_ptr<DeviceAllocation> whole, std::size_t start,
              std::size_t length, Element type, std::size_t itemBytes)
      : queue(std::move(on)),
        allocation(std::move(whole)),
        region{allocation->handle(), start, length},
        element(type),
        stride(itemBytes) {}

  const std::shared_ptr<QueueState> queue;
  const std::shared_ptr<DeviceAllocation> allocation;
  const Region region;
  const Element element;
  const std::size_t stride;
  const std::uint64_t serial = ++queue->context.buffersMade;  // unlike a handle, never used again

  static std::shared_ptr<BufferState> create(const std::shared_ptr<QueueState>& queue, std::size_t bytes,
                                             Element element, std::size_t stride) {
    queue->device.checkNotForked();
    checkWholeItems(bytes, stride);
    auto allocation = std::make_shared<DeviceAllocation>();
    allocation->bytes = bytes;
    if (bytes != 0) allocation->handle = queue->pools->pool.create(bytes);
    if (queue->context.debugging()) fillRegion(*queue, {allocation->handle(), 0, bytes / 4 * 4}, &kPoison, 4);
    return std::make_shared<BufferState>(queue, allocation, 0, bytes, element, stride);
  }

  CLRUN_COLD static std::shared_ptr<BufferState> adopt(const std::shared_ptr<QueueState>& queue,
                                                       const cl::Buffer& buffer, Element element,
                                                       std::size_t stride) {
    if (buffer() == nullptr) return create(queue, 0, element, stride);
    checkSameContext(*queue, info<cl_context>(clGetMemObjectInfo, buffer(), CL_MEM_CONTEXT),
                     "the cl::Buffer");
    const Region region = regionOf(buffer());
    checkWholeItems(region.bytes, stride);
    auto allocation = std::make_shared<DeviceAllocation>();
    allocation->handle = cl::Buffer(region.root, true);
    allocation->bytes = regionOf(region.root).bytes;
    return std::make_shared<BufferState>(queue, allocation, region.offset, region.bytes, element, stride);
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
    return std::make_shared<BufferState>(queue, allocation, region.offset + first * stride, count * stride,
                                         element, stride);
  }

  std::shared_ptr<BufferState> viewAs(const std::shared_ptr<QueueState>& on, Element type,
                                      std::size_t itemBytes) const {
    checkHolds(type);
    checkWholeItems(region.bytes, itemBytes);
    return std::make_shared<BufferState>(on, allocation, region.offset, region.bytes, type, itemBytes);
  }

  bool isAligned() const { return region.offset % queue->device.baseAlignment == 0; }

  std::string misalignment() const {
    return cat({"a slice that starts at byte ", region.offset, ", and this device needs an alignment of ",
                queue->device.baseAlignment,
                " bytes; slice at a multiple of that, or pass the whole buffer and an offset"});
  }

  // What a kernel or another library gets. A slice becomes a sub-buffer on first use.
  cl_mem handle() const {
    if (region.bytes == 0) return nullptr;
    if (region.bytes == allocation->bytes) return region.root;
    if (!isAligned())
      fail<ArgumentError>({"there is no handle for ", misalignment()}, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    const std::lock_guard lock(mutex_);
    if (subBuffer_() == nullptr) subBuffer_ = subBuffer(region.root, region.offset, region.bytes);
    return subBuffer_();
  }

  void checkHolds(const Element& other) const {
    if (sameBase(element, other)) return;
    fail<ArgumentError>({"a buffer of ", nameOf(element), " does not match an array of ", nameOf(other),
                         "; use the same element type"});
  }

  void transfer(CopyDirection direction, const HostArray& host) const {
    if (!prepare(direction, host)) return;
    const bool isSmall = direction == CopyDirection::ToDevice && host.bytes <= kSmallInputBytes;
    TransferBatch transfers(*queue, isSmall ? TransferBatch::Mode::Detached : TransferBatch::Mode::Blocking);
    if (isSmall) queue->releaseParked();
    start(transfers, direction, host);
    transfers.complete();
  }

  std::shared_ptr<PendingCall> transferAsync(CopyDirection direction, const HostArray& host,
                                             std::shared_ptr<const void> owner) const {
    auto call = std::make_shared<PendingCall>(queue);
    call->owners = {std::move(owner), allocation};
    if (prepare(direction, host)) {
      call->hostUses.push_back({host.data, host.bytes, direction == CopyDirection::ToHost});
      start(call->transfers, direction, host);
    }
    call->transfers.seal();
    return call;
  }

  void fill(const void* value) const {
    admitCommand();
    if (stride <= 128 && (stride & (stride - 1)) == 0 && region.offset % stride == 0)
      return fillRegion(*queue, region, value, stride);
    // OpenCL has no pattern of this size: write one element, and double it.
    if (region.bytes != 0)
      slice(0, 1)->transfer(CopyDirection::ToDevice, {const_cast<void*>(value), stride, element});
    for (std::size_t done = stride; done < region.bytes; done *= 2) {
      copyRegion(*queue, {region.root, region.offset, std::min(done, region.bytes - done)}, region.root,
                 region.offset + done);
    }
  }

  void copyTo(const BufferState& target) const {
    checkSameContext(*queue, target.queue->context.handle(), "the target buffer");
    target.checkFits(element, region.bytes);
    admitCommand();
    if (region.bytes == 0) return;
    const std::size_t distance =
        std::max(region.offset, target.region.offset) - std::min(region.offset, target.region.offset);
    const bool overlaps = region.root == target.region.root && distance < region.bytes;
    copyRegion(*queue, overlaps ? clone()->region : region, target.region.root, target.region.offset);
  }

  std::shared_ptr<BufferState> clone() const {
    admitCommand();
    auto copy = create(queue, region.bytes, element, stride);
    if (region.bytes != 0) copyRegion(*queue, region, copy->region.root, 0);
    return copy;
  }

 private:
  // Every command on a buffer starts here.
  void admitCommand() const {
    queue->commands.throttle();
    if (queue->context.debugging()) allocation->noteUnorderedUse(*queue);
    if (allocation->maps != 0)
      fail<ArgumentError>({"the buffer is mapped; let the view from map() go out of scope first"},
                          CL_INVALID_OPERATION);
  }

  void checkFits(const Element& other, std::size_t bytes) const {
    checkHolds(other);
    admitCommand();
    if (bytes == region.bytes) return;
    fail<ArgumentError>({"the buffer has ", region.bytes / stride, " elements (", region.bytes,
                         " bytes) and the other array ", bytes,
                         " bytes; resize it, or use slice() for a part"});
  }

  // False if there is nothing to move.
  bool prepare(CopyDirection direction, const HostArray& host) const {
    checkFits(host.element, host.bytes);
    PendingCall::settle({host.data, host.bytes, direction == CopyDirection::ToHost});
    return host.bytes != 0;
  }

  void start(TransferBatch& transfers, CopyDirection direction, const HostArray& host) const {
    transfers.move(direction, {{region.root, region.offset, static_cast<char*>(host.data), host.bytes}},
                   true);
    transfers.seal();
  }

  mutable std::mutex mutex_;  // guards `subBuffer_`
  mutable cl::Buffer subBuffer_;
};

}  // namespace clrun::CLRUN_DETAIL
