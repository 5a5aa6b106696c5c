#pragma once

#include <memory>
#include <vector>

#include "../base/find.hpp"
#include "staged_copies.hpp"

namespace clrun::CLRUN_DETAIL {

// Inputs up to this size are copied at the call, so that the caller need not wait for the queue.
constexpr std::size_t kSmallInputBytes = std::size_t{64} << 10;

// One call's traffic between host and device. It picks a route for each copy (docs/reference/memory.md lists
// them) and keeps what the route borrows. Whatever happens, the device is done with the host's memory when
// this object is gone.
class TransferBatch {
 public:
  enum class Mode : std::uint8_t {
    Blocking,
    Async,
    Detached,  // small inputs only: the call returns without waiting
  };

  TransferBatch(QueueState& queue, Mode mode) : queue_(queue), pools_(*queue.pools), mode_(mode) {}
  TransferBatch(const TransferBatch&) = delete;
  TransferBatch& operator=(const TransferBatch&) = delete;
  ~TransferBatch() { release(); }

  // A device buffer for the length of the call.
  cl_mem borrow(std::size_t bytes, std::size_t limit) {
    queue_.releaseParked();
    return borrowed_.buffers.emplace_back(pools_.pool.take(bytes, limit)).handle();
  }

  // A buffer that is the host's memory itself. Null if the driver will not have that memory.
  cl_mem useInPlace(void* host, std::size_t bytes, bool written) {
    // Intel's GPUs take read-only pages only with the second flag.
    const cl_mem_flags access = written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(
        clCreateBuffer(queue_.context.handle(), access | CL_MEM_USE_HOST_PTR, bytes, host, &status));
    if (status != CL_SUCCESS) return nullptr;
    touchHost();
    return inPlace_.emplace_back(std::move(buffer))();
  }

  // For a strided array on a device that shares the host's memory: it is packed straight into the buffer's
  // own.
  cl_mem borrowToPack(Copy& copy, std::size_t limit) {
    queue_.releaseParked();
    const PooledBuffer& buffer = borrowed_.buffers.emplace_back(pools_.pool.take(copy.bytes, limit, true));
    copy.bounce = buffer.host.get();
    return inPlace_.emplace_back(buffer.handle)();
  }

  // A buffer across the bus, for a `copy` that has none. Null if there is no room, or the array is too large
  // to copy before the kernel starts.
  cl_mem reach(Copy& copy, bool mayUseInPlace) {
    busy_ = true;
    if (cl_mem own = mayUseInPlace ? pools_.hostMemory.bufferAt(copy.host) : nullptr) {
      touchHost();
      copy.bounce = copy.host;
      return own;
    }
    queue_.releaseParked();
    // Pinned memory is copied faster by the link than by the host.
    copy.bounce =
        copy.bytes > kSmallInputBytes && isPinned(copy) ? nullptr : pools_.busBuffers.take(copy.bytes);
    if (copy.bounce == nullptr) return nullptr;
    borrowed_.busBuffers.push_back(copy.bounce);
    return pools_.hostMemory.bufferAt(copy.bounce);
  }

  void fillWithZeros(const Copy& copy) {
    busy_ = true;
    queue_.submit("fill an array with zeros", [&](cl_command_queue queue, cl_event* /*none*/) {
      return enqueueZeros(queue_.device, queue, copy.buffer, copy.bytes);
    });
  }

  bool isPinned(const Copy& copy) const {
    return copy.layout == nullptr && pools_.hostMemory.find(copy.host).kind == HostKind::Pinned;
  }

  // Says how many bytes of host arrays the call has.
  void expect(std::size_t bytes) {
    isCold_ = isBlocking() && pools_.startsCold(bytes);
    if (bytes >= MemoryPools::kLargeCallBytes) pools_.hasMadeLargeCall = true;
  }

  // Makes a download reach the host's array only when the whole batch is complete.
  void bounce(Copy& copy) { takeBounce(copy, true); }

  // Returns when its downloads are done. The queue must be idle.
  void overlap(Pipeline& work) {
    const std::uint64_t start = hostNanos();
    for (const CopyDirection direction : {CopyDirection::ToDevice, CopyDirection::ToHost}) {
      for (const Copy& copy : direction == CopyDirection::ToDevice ? work.uploads : work.downloads)
        queue_.tallyOf(direction).add(copy.payload());
    }
    pools_.rings.overlap(work);
    queue_.addTimeSince(start, CopyDirection::ToDevice, work.uploads);
    queue_.addTimeSince(start, CopyDirection::ToHost, work.downloads);
  }

  // OpenCL forbids releasing memory while its command waits behind a user event.
  void keepAlive(cl_mem memory) { keptAlive_.emplace_back(memory, true); }

  // Says that enqueued work uses the caller's memory.
  void touchHost() { busy_ = mustWait_ = true; }

  // Puts these bytes back as they are now when the call has ended or, if not `always`, has failed.
  void preserve(void* data, std::size_t bytes, bool always) {
    char* first = static_cast<char*>(data);
    preserved_.push_back({first, {first, first + bytes}, always});
  }

  // A wait for this batch also shows that the queue has come this far.
  void follows(std::uint64_t position) { position_ = position; }
  std::uint64_t position() const { return position_; }

  // Other threads may be using a buffer that the call has not borrowed. The caller then holds the queue's
  // lock, and gives a `letGo` that drops it, which is called before any wait.
  void move(CopyDirection direction, const Copies& copies, const FunctionRef<void()>* letGo = nullptr) {
    if (copies.empty()) return;
    busy_ = true;
    Copies direct;
    Copies staged;
    Copies& bounced = direction == CopyDirection::ToHost ? bouncedDownloads_ : bouncedUploads_;
    for (Copy copy : copies) {
      queue_.tallyOf(direction).add(copy.payload());
      if (copy.pitch != 0 && copy.bounce == nullptr && isInPlace(copy.buffer)) copy.pitch = 0;
      copy.bounce != nullptr ? bounced.push_back(copy) : route(copy, direct, bounced, staged);
    }
    if (!direct.empty() || !staged.empty()) touchHost();
    if (!staged.empty()) {
      mode_ == Mode::Async ? staging_.moveLater(direction, staged)
      : letGo != nullptr   ? staging_.moveInGap(direction, staged, *letGo)
                           : staging_.moveNow(direction, staged);
    }
    if (direction == CopyDirection::ToDevice) moveOnHost(direction, bounced);
    for (const Copy& copy : bounced) {
      if (copy.buffer != nullptr) direct.push_back(copy);
    }
    for (const Copy& copy : direct) {
      // An event costs as much as a small copy, so only the call's very last command has one.
      const bool last = direction == CopyDirection::ToHost && &copy == &direct.back() && !waitsForQueue_;
      const bool byMapping = direction == CopyDirection::ToHost && queue_.device.quirks.slowReadInPlace &&
                             isInPlace(copy.buffer);
      const auto enqueue = [&](cl_command_queue queue, cl_event* event) {
        return byMapping ? copy.refreshHost(queue, event) : copy.enqueue(direction, queue, event);
      };
      queue_.submit(
          "transfer an array", enqueue,
          {last ? &done_ : nullptr, &queue_.tallyOf(direction), copy.bytes, false, mode_ == Mode::Async});
    }
  }

  // Ends the call's commands. `last` is the event of the last one, where the caller has it.
  void seal(const cl::Event& last = {}) {
    if (done_() == nullptr && !waitsForQueue_) done_ = last() != nullptr ? last : queue_.commands.marker();
    if (mode_ != Mode::Blocking) queue_.commands.flush();
    if (mode_ == Mode::Async) queue_.commands.timeline->charge(borrowed_.bytes());
    staging_.releaseQueue();
  }

  const cl::Event& done() const { return done_; }
  // If so, its last command needs no event.
  bool waitsForQueue() const { return waitsForQueue_; }
  bool isBlocking() const { return mode_ == Mode::Blocking; }
  bool waits() const { return mode_ != Mode::Detached; }

  // Returns when the host's memory is up to date and free to reuse.
  void complete() {
    if (mode_ == Mode::Detached && !mustWait_) {
      queue_.park(borrowed_, done_);
      busy_ = false;
      return;
    }
    const cl_int status = waitsForQueue_ ? queue_.commands.tryFinish() : queue_.context.wait(done_);
    busy_ = status != CL_SUCCESS;
    if (busy_) release();
    if (staging_.failure) std::rethrow_exception(staging_.failure);
    // An event that failed after this call was enqueued is no fault of its.
    mode_ == Mode::Async ? queue_.commands.checkWait(status) : queue_.commands.checkWait(status, position_);
    mode_ == Mode::Async ? queue_.commands.timeline->noteReached(position_)
                         : queue_.commands.noteCallerWaited();
    preserved_.remove_if([](const Preserved& array) { return !array.always; });
    moveOnHost(CopyDirection::ToHost, bouncedDownloads_);
    release();
    if (queue_.context.recorder.timing()) queue_.context.recorder.collect();
  }

  void release() noexcept {
    staging_.releaseQueue();
    if (depth_ != forkDepth()) return;
    if (busy_) queue_.finishQuietly();
    busy_ = false;
    for (; !preserved_.empty(); preserved_.pop_front()) {
      const Preserved& array = preserved_.front();
      if (!std::equal(array.bytes.begin(), array.bytes.end(), array.place))
        std::copy(array.bytes.begin(), array.bytes.end(), array.place);
    }
    inPlace_.clear();
    keptAlive_.clear();
    borrowed_.giveBack(pools_);
  }

 private:
  struct Preserved {
    char* place;
    std::vector<char> bytes;
    bool always;
  };

  bool isInPlace(cl_mem buffer) const {
    return anyOf(inPlace_, [&](const cl::Buffer& own) { return own() == buffer; });
  }

  bool takeBounce(Copy& copy, bool must) {
    if (mode_ == Mode::Detached) queue_.releaseParked();
    copy.bounce = pools_.arena.take(copy.bytes);
    if (copy.bounce != nullptr) borrowed_.bounces.push_back(copy.bounce);
    if (copy.bounce == nullptr && must) copy.bounce = borrowed_.spares.emplace_back(copy.bytes).data();
    return copy.bounce != nullptr;
  }

  void route(Copy copy, Copies& direct, Copies& bounced, Copies& staged) {
    // One thread alone is slower than the driver's own path, except on small arrays.
    const bool hasHelpers = pools_.copyThreads.limit() > 1;
    const std::size_t maxBounced = hasHelpers ? BounceArena::kBytes / 4 : std::size_t{1} << 20;
    const bool pageable = queue_.device.discreteGpu() && !isCold_ && !isPinned(copy);
    const bool canStage = pageable && copy.box == nullptr && copy.pixels == nullptr &&
                          copy.bytes >= std::size_t{1} << 20 && (hasHelpers || copy.layout != nullptr);
    const bool mustBounce = mode_ == Mode::Detached || (copy.layout != nullptr && !canStage);
    if ((mustBounce || (pageable && copy.bytes <= maxBounced)) && takeBounce(copy, mustBounce)) {
      bounced.push_back(copy);
    } else {
      (canStage ? staged : direct).push_back(copy);
    }
  }

  void moveOnHost(CopyDirection direction, const Copies& all) {
    constexpr std::size_t kChunkBytes = std::size_t{16} << 10;
    Copies copies;
    for (const Copy& copy : all) {
      if (copy.bounce != copy.host) copies.push_back(copy);
    }
    if (copies.empty()) return;
    const std::uint64_t start = hostNanos();
    const Chunks chunks(copies, kChunkBytes);
    std::atomic<std::size_t> next{0};
    const auto step = [&] {
      const std::size_t index = next++;
      if (index < chunks.count()) chunks[index].moveOnHost(direction);
      return index < chunks.count();
    };
    const auto lead = [&] {
      while (step()) {
      }
    };
    // Less than this is copied before a helper could join in.
    const std::size_t shares = totalBytes(copies) / kChunkBytes;
    pools_.copyThreads.run(shares < 4 ? 1 : shares, lead, step);
    // Where the driver copies too, its own time is the one that counts.
    if (copies[0].buffer == nullptr) queue_.addTimeSince(start, direction, copies);
  }

  QueueState& queue_;
  MemoryPools& pools_;
  const Mode mode_;
  const int depth_ = forkDepth();
  const bool waitsForQueue_ =
      mode_ == Mode::Blocking && queue_.device.quirks.slowEvents && queue_.commands.isCallersAlone();
  bool isCold_ = false;
  bool busy_ = false;      // commands that use what was borrowed or the host's memory may be in the queue
  bool mustWait_ = false;  // some use the caller's own memory
  BorrowedMemory borrowed_;
  std::list<Preserved> preserved_;
  std::uint64_t position_ = 0;
  std::vector<cl::Buffer> inPlace_;
  std::vector<cl::Memory> keptAlive_;
  Copies bouncedUploads_, bouncedDownloads_;

  cl::Event done_;
  StagedCopies staging_{queue_};
};

}  // namespace clrun::CLRUN_DETAIL
