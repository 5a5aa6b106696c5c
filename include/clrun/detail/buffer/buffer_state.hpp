#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "host_members.hpp"
#include "region.hpp"

namespace clrun::CLRUN_DETAIL {

class Mapping;

// The memory behind a buffer and its slices.
struct DeviceAllocation {
  DeviceAllocation() = default;
  DeviceAllocation(const DeviceAllocation&) = delete;
  DeviceAllocation& operator=(const DeviceAllocation&) = delete;
  ~DeviceAllocation() {
    if (!home || home->isInherited()) return;
    home->context.recorder.residentBytes -= bytes;
    try {
      const auto shared = isPublished ? SharedMemory::lock() : std::unique_lock<std::mutex>();
      memory->abandon();
      if (isPublished || memory->isShared) return;
      const std::lock_guard lock(memory->first.queue->order);
      home->pools->pool.deposit(std::move(handle), bytes,
                                memory->isIdle() ? cl::Event() : home->commands.markerWithoutWaiting());
    } catch (const std::exception&) {
      return;  // it is simply released
    }
  }

  // It goes back to the pool only if this queue alone has used it, and the application never had its handle.
  std::shared_ptr<QueueState> home;
  std::atomic<bool> isPublished{false};
  cl::Buffer handle;  // It is null if the buffer is empty, and so is `memory`.
  std::shared_ptr<DeviceMemory> memory;
  std::size_t bytes = 0;
  std::atomic<int> maps{0};
  std::mutex mapping;  // This guards `mappings`.
  std::list<std::pair<Region, std::weak_ptr<Mapping>>> mappings;
};

// A device array or a slice of one, without its C++ type.
class BufferState : public std::enable_shared_from_this<BufferState> {
 public:
  BufferState(const std::shared_ptr<QueueState>& on, std::shared_ptr<DeviceAllocation> whole,
              std::size_t start, std::size_t length, Element type, std::size_t itemBytes)
      : queue(on->self.lock()),
        allocation(std::move(whole)),
        region{allocation->handle(), Span::at(start, length)},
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
    queue->commands.throttle();
    checkWholeItems(bytes, stride);
    auto allocation = std::make_shared<DeviceAllocation>();
    allocation->bytes = bytes;
    if (bytes != 0) {
      allocation->handle = queue->pools->pool.withdraw(bytes);
      allocation->memory = std::make_shared<DeviceMemory>(*queue, allocation->handle(), bytes);
      allocation->memory->isBlank = true;
      allocation->home = queue->self.lock();
      queue->context.recorder.residentBytes += bytes;
    }
    return makeForThisProcess<BufferState>(queue, allocation, std::size_t{0}, bytes, element, stride);
  }

  static std::shared_ptr<BufferState> adopt(const std::shared_ptr<QueueState>& queue,
                                            const cl::Buffer& buffer, Element element, std::size_t stride) {
    if (buffer() == nullptr) return create(queue, 0, element, stride);
    queue->device.checkNotForked();
    checkSameContext(*queue, info<cl_context>(clGetMemObjectInfo, buffer(), CL_MEM_CONTEXT),
                     "the cl::Buffer");
    const Region region = regionOf(buffer());
    checkWholeItems(region.span.size(), stride);
    auto allocation = std::make_shared<DeviceAllocation>();
    allocation->handle = cl::Buffer(region.root, true);
    allocation->bytes = regionOf(region.root).span.size();
    allocation->memory = SharedMemory::find(*queue, region.root);
    allocation->isPublished = true;
    return makeForThisProcess<BufferState>(queue, allocation, region.span.begin, region.span.size(), element,
                                           stride);
  }

  static void checkWholeItems(std::size_t bytes, std::size_t stride) {
    if (bytes % stride != 0)
      fail<ArgumentError>({bytes, " bytes are not a whole number of ", stride, "-byte elements"});
  }

  std::shared_ptr<BufferState> slice(std::size_t first, std::size_t count) const {
    const std::size_t size = region.span.size() / stride;
    if (first > size || count > size - first) {
      fail<ArgumentError>({"a slice of ", count, " elements at ", first, " does not fit a buffer of ", size});
    }
    return makeForThisProcess<BufferState>(queue, allocation, region.span.begin + first * stride,
                                           count * stride, element, stride);
  }

  std::shared_ptr<BufferState> viewAs(const std::shared_ptr<QueueState>& on, Element type,
                                      std::size_t itemBytes) const {
    checkHolds(type);
    checkWholeItems(region.span.size(), itemBytes);
    return makeForThisProcess<BufferState>(on, allocation, region.span.begin, region.span.size(), type,
                                           itemBytes);
  }

  bool isMapped() const { return allocation->maps.load(std::memory_order_relaxed) != 0; }
  bool isAligned() const { return region.span.begin % queue->device.baseAlignment == 0; }

  // What a kernel or another library gets. A slice becomes a sub-buffer on first use.
  cl_mem handle() const {
    if (region.span.empty()) return nullptr;
    if (region.span.size() == allocation->bytes) return region.root;
    if (!isAligned())
      fail<ArgumentError>({"there is no handle for a slice that starts at byte ", region.span.begin,
                           ", and this device needs an alignment of ", queue->device.baseAlignment,
                           " bytes; slice at a multiple of that, or use the whole buffer and an offset"},
                          CL_MISALIGNED_SUB_BUFFER_OFFSET);
    const std::lock_guard lock(mutex_);
    if (subBuffer_() == nullptr) subBuffer_ = subBuffer(region.root, region.span.begin, region.span.size());
    return subBuffer_();
  }

  // The same for the application, which may hand it back as a cl::Buffer.
  cl_mem publishedHandle() const {
    if (region.span.empty()) return nullptr;
    queue->device.checkNotForked();
    SharedMemory::clear(*queue, *allocation->memory);
    if (!allocation->isPublished.exchange(true)) SharedMemory::publish(allocation->memory);
    return handle();
  }

  Claim reading() const {
    return {region.span.size() != 0 ? allocation->memory.get() : nullptr, Touch::Reads};
  }
  Claim updating() const { return {reading().memory, Touch::Writes}; }
  // For a command that writes this many different bytes of it, and reads none.
  Claim writing(std::size_t bytes) const {
    return {reading().memory, bytes == allocation->bytes ? Touch::Fills : Touch::Writes};
  }

  void checkHolds(const Element& other) const {
    if (element.build == other.build && element.valueType == other.valueType ? sameBase(element, other)
                                                                             : structsAgree(element, other))
      return;
    fail<ArgumentError>({"a buffer of ", nameOf(element), " does not match an array of ", nameOf(other),
                         sameBase(element, other) && element.valueType == other.valueType
                             ? ", whose members are in another order"
                             : "",
                         "; use the same element type"});
  }

  // With a `part`, only that.
  void transfer(CopyDirection direction, const HostArray& host, const StridedBox* part = nullptr) const {
    transferNow(*queue, direction, host, placeFor(host, part), claimFor(direction, host),
                direction == CopyDirection::ToHost || host.bytes > kSmallInputBytes);
  }

  std::shared_ptr<PendingCall> transferAsync(CopyDirection direction, const HostArray& host,
                                             std::shared_ptr<const void> owner,
                                             const StridedBox* part = nullptr) const {
    return transferLater(queue, direction, host, placeFor(host, part), claimFor(direction, host),
                         {std::move(owner), allocation});
  }

  // The part as a box of the whole allocation. `rows` is 0 for a flat grid.
  StridedBox partOfGrid(const Rectangle& part, std::size_t columns, std::size_t rows) const {
    const auto [x, y, z] = part.origin;
    const auto [width, height, depth] = part.size;
    const std::size_t size = region.span.size() / stride;
    // The last row may lack its padding.
    const bool endsInLastRow = columns != 0 && x <= size % columns && width <= size % columns - x;
    const std::size_t usable = (columns == 0 ? 0 : size / columns) + (endsInLastRow ? 1 : 0);
    checkPart(part, {columns, rows != 0 ? rows : usable, rows != 0 ? (usable + rows - 1) / rows : 1},
              cat({"the grid that a width of ", columns, " makes of the buffer's ", size, " elements"}));
    if (part.volume() != 0 && (z + depth - 1) * rows + y + height > usable)
      fail<ArgumentError>(
          {"the part ends past the buffer's ", size, " elements; check the grid's width and height"});

    const std::size_t rowBytes = bytesOf(columns, stride);
    const std::size_t sliceBytes = bytesOf(rows, rowBytes);
    StridedBox box;
    box.start = static_cast<std::int64_t>(region.span.begin + z * sliceBytes + y * rowBytes + x * stride);
    box.run = static_cast<std::int64_t>(width * stride);
    box.addSlowest({height, static_cast<std::int64_t>(rowBytes)});
    box.addSlowest({depth, static_cast<std::int64_t>(sliceBytes)});
    return box;
  }

  // A new buffer with the same first elements. Those that it adds are `value`, or zeros.
  std::shared_ptr<BufferState> resized(std::size_t count, const void* value) const {
    admitCommand();
    auto other = create(queue, bytesOf(count, stride), element, stride);
    const std::size_t kept = std::min(region.span.size(), other->region.span.size());
    Turn turn(*queue, {reading(), other->writing(other->region.span.size())});
    if (kept != 0)
      copyRegion(*queue, {region.root, Span::at(region.span.begin, kept)}, other->region.root, 0);
    fillRegion(*queue, {other->region.root, {kept, other->region.span.size()}}, value != nullptr ? value : "",
               value != nullptr ? stride : 1);
    turn.end();
    return other;
  }

  void fill(const void* value) const {
    admitCommand();
    Turn turn(*queue, {writing(region.span.size())});
    fillRegion(*queue, region, value, stride);
    turn.end();
  }

  void copyTo(const BufferState& target) const {
    checkSameContext(*queue, target.queue->context.handle(), "the target buffer");
    target.checkFits(element, region.span.size());
    admitCommand();
    if (region.span.empty()) return;
    if (region.root == target.region.root && region.span.meets(target.region.span))
      return clone()->copyTo(target);
    Turn turn(*queue, {reading(), target.writing(region.span.size())});
    copyRegion(*queue, region, target.region.root, target.region.span.begin);
    turn.end();
  }

  // A null box stands for all of its buffer, packed.
  void copyPart(const StridedBox* from, const BufferState& target, const StridedBox* to) const {
    checkSameContext(*queue, target.queue->context.handle(), "the target buffer");
    target.checkHolds(element);
    admitCommand();
    target.admitCommand();
    const StridedBox source = from != nullptr ? *from : packedAs(*to);
    const StridedBox goal = to != nullptr ? *to : target.packedAs(*from);
    if (sizeOfPart(source, 1) != sizeOfPart(goal, 1))
      fail<ArgumentError>({"copyTo() needs two parts of the same size, got ",
                           sidesOf(sizeOfPart(source, stride)), " and ",
                           sidesOf(sizeOfPart(goal, target.stride))});
    if (source.bytes() == 0) return;
    if (region.root != target.region.root) return copyBox(*this, source, target, goal);
    // The parts may overlap, which OpenCL refuses.
    const auto between = create(queue, source.bytes(), element, 1);
    copyBox(*this, source, *between, packedLike(source));
    copyBox(*between, packedLike(source), target, goal);
  }

  std::shared_ptr<BufferState> clone() const { return resized(region.span.size() / stride, nullptr); }

  // Every command on a buffer starts here.
  void admitCommand() const {
    queue->commands.throttle();
    if (allocation->maps != 0)
      fail<ArgumentError>({"the buffer is mapped; let the view from map() go out of scope first"},
                          CL_INVALID_OPERATION);
  }

 private:
  void checkFits(const Element& other, std::size_t bytes) const {
    checkHolds(other);
    admitCommand();
    if (bytes == region.span.size()) return;
    fail<ArgumentError>({"the buffer has ", region.span.size() / stride, " elements (", region.span.size(),
                         " bytes) and the other array ", bytes,
                         " bytes; resize it, or use slice() for a part"});
  }

  Claim claimFor(CopyDirection direction, const HostArray& host) const {
    return direction == CopyDirection::ToHost ? reading() : writing(host.bytes);
  }

  // Its width is in units of so many bytes.
  static std::array<std::size_t, 3> sizeOfPart(const StridedBox& part, std::size_t unit) {
    return {static_cast<std::size_t>(part.run) / unit, part.axes[0].count, part.axes[1].count};
  }

  StridedBox packedAs(const StridedBox& part) const {
    if (part.bytes() != region.span.size())
      fail<ArgumentError>({"the part has ", part.bytes(), " bytes and the buffer ", region.span.size(),
                           "; resize it, or use slice()"});
    return packedLike(part, region.span.begin);
  }

  void copyBox(const BufferState& source, const StridedBox& from, const BufferState& target,
               const StridedBox& to) const {
    const bool inPieces = lacksPadding(from, source.region.root) || lacksPadding(to, target.region.root);
    Turn turn(*queue, {source.reading(), target.writing(to.bytes())});
    queue->submit("copy a part of a buffer", [&](cl_command_queue handle, cl_event* event) {
      return enqueueBetween(from, to, inPieces, event,
                            [&](const RectangleArguments& a, const RectangleArguments& b, cl_event* done) {
                              return clEnqueueCopyBufferRect(handle, source.region.root, target.region.root,
                                                             a.origin, b.origin, a.region, a.rowPitch,
                                                             a.slicePitch, b.rowPitch, b.slicePitch, 0,
                                                             nullptr, done);
                            });
    });
    turn.end();
  }

  Copy placeFor(const HostArray& host, const StridedBox* part) const {
    if (part == nullptr) {
      checkFits(host.element, host.bytes);
    } else {
      checkHolds(host.element);
      checkNotTransposed(host, sizeOfPart(*part, 1));
      admitCommand();
      if (host.bytes != part->bytes())
        fail<ArgumentError>({"the part has ", part->bytes() / stride, " elements (", part->bytes(),
                             " bytes) and the other array ", host.bytes, " bytes; resize it"});
    }
    Copy place{region.root, region.span.begin};
    place.box = part;
    return place;
  }

  mutable std::mutex mutex_;  // guards `subBuffer_`
  mutable cl::Buffer subBuffer_;
};

}  // namespace clrun::CLRUN_DETAIL
