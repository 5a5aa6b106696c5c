#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "lane.hpp"

namespace clrun::detail {

// Inputs up to this size are copied at the call, so that the caller need not wait for the queue.
constexpr std::size_t kSmallInputBytes = std::size_t{64} << 10;

// One call's traffic between host and device. Each copy takes one of three routes:
// - direct: the driver reads or writes the host's memory itself;
// - bounced: the driver copies to or from the arena, and host threads do the rest;
// - staged: the Stager does it, in a gap of the queue.
// Whatever happens, the device is done with the host's memory when this object is gone.
class Transfers {
 public:
  enum class Mode : std::uint8_t {
    Blocking,
    Async,
    Detached,  // small inputs only: the call returns without waiting
  };

  Transfers(Lane& lane, Mode mode) : lane_(lane), resources_(*lane.resources), mode_(mode) {}
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers() { release(); }

  // A device buffer for the length of the call.
  cl_mem borrow(std::size_t bytes, std::size_t limit) {
    lane_.repayParked();
    return loans_.buffers.emplace_back(resources_.pool.take(bytes, limit)).handle();
  }

  // A buffer that is the host's memory itself.
  cl_mem useInPlace(void* host, std::size_t bytes, bool written) {
    touchHost();
    const cl_mem_flags access = written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    return inPlace_.emplace_back(resources_.pool.create(bytes, access | CL_MEM_USE_HOST_PTR, host))();
  }

  // Says that enqueued work uses the caller's memory.
  void touchHost() { busy_ = mustWait_ = true; }

  void move(Way way, const Copies& copies) {
    if (copies.empty()) return;
    busy_ = true;
    Copies direct;
    Copies staged;
    Copies& bounced = way == Way::ToHost ? bouncedDownloads_ : bouncedUploads_;
    for (Copy copy : copies) {
      tallyOf(way).add(copy.bytes);
      route(copy, direct, bounced, staged);
    }
    if (!direct.empty() || !staged.empty()) touchHost();
    if (!staged.empty()) stage(way, staged);
    if (way == Way::ToDevice) moveOnHost(way, bounced);
    direct.insert(direct.end(), bounced.begin(), bounced.end());
    for (const Copy& copy : direct) {
      // An event costs as much as a small copy, so only the call's very last command has one.
      const bool last = way == Way::ToHost && &copy == &direct.back();
      const bool byMapping = lane_.device.quirks.slowReadInPlace && isInPlace(copy.buffer);
      const auto enqueue = [&](cl_command_queue queue, cl_event* event) {
        return byMapping ? copy.refreshHost(queue, event) : copy.enqueue(way, queue, event);
      };
      lane_.submit("transfer an array", enqueue, {last ? &done_ : nullptr, &tallyOf(way), copy.bytes});
    }
  }

  // Ends the call's commands. `last` is the event of the last one, where the caller has it.
  void seal(const cl::Event& last = {}) {
    if (done_() == nullptr) done_ = last() != nullptr ? last : lane_.queue.marker();
    if (mode_ != Mode::Blocking) lane_.queue.flush();
  }

  const cl::Event& done() const { return done_; }

  // Returns when the host's memory is up to date and free to reuse.
  void complete() {
    if (mode_ == Mode::Detached && !mustWait_) {
      lane_.park(loans_, done_);
      busy_ = false;
      return;
    }
    const cl_int status = clWaitForEvents(1, &done_());
    busy_ = status != CL_SUCCESS;
    if (busy_) release();
    if (courierFailure_) std::rethrow_exception(courierFailure_);
    check(status, "finish the device's work");
    moveOnHost(Way::ToHost, bouncedDownloads_);
    release();
    if (lane_.context.recorder.timing()) lane_.context.recorder.collect();
  }

  void release() noexcept {
    if (busy_) lane_.finishQuietly();
    busy_ = false;
    inPlace_.clear();
    loans_.repay(resources_);
  }

 private:
  Tally& tallyOf(Way way) const {
    return way == Way::ToDevice ? lane_.context.recorder.toDevice : lane_.context.recorder.toHost;
  }

  bool isInPlace(cl_mem buffer) const {
    return std::any_of(inPlace_.begin(), inPlace_.end(),
                       [&](const cl::Buffer& own) { return own() == buffer; });
  }

  void route(Copy copy, Copies& direct, Copies& bounced, Copies& staged) {
    // One thread alone is slower than the driver's own path, except on small arrays.
    const bool hasHelpers = resources_.crew.limit() > 1;
    const std::size_t maxBounced = hasHelpers ? BounceArena::kBytes / 4 : std::size_t{1} << 20;
    const bool pageable =
        lane_.device.discreteGpu() && resources_.hostMemory.find(copy.host).kind != HostKind::Pinned;
    if (mode_ == Mode::Detached || (pageable && copy.bytes <= maxBounced))
      copy.bounce = resources_.arena.take(copy.bytes);
    if (copy.bounce != nullptr) {
      loans_.bounces.push_back(copy.bounce);
      bounced.push_back(copy);
    } else {
      (pageable && hasHelpers && copy.bytes >= std::size_t{1} << 20 ? staged : direct).push_back(copy);
    }
  }

  void moveOnHost(Way way, const Copies& copies) {
    constexpr std::size_t kChunkBytes = std::size_t{16} << 10;
    const Chunks chunks(copies, kChunkBytes);
    std::atomic<std::size_t> next{0};
    const auto step = [&] {
      const std::size_t index = next++;
      if (index < chunks.count()) chunks[index].moveOnHost(way);
      return index < chunks.count();
    };
    const auto lead = [&] {
      while (step()) {
      }
    };
    // Less than this is copied before a helper could join in.
    const std::size_t shares = totalBytes(copies) / kChunkBytes;
    resources_.crew.run(shares < 4 ? 1 : shares, lead, step);
  }

  void stage(Way way, const Copies& copies) {
    if (mode_ != Mode::Async) return stageAfter(lane_.queue.marker(), way, copies);
    cl_int status = CL_SUCCESS;
    const cl::Event closed(clCreateUserEvent(lane_.context.handle(), &status));
    check(status, "create an event");
    lane_.courier.post([&]() -> Courier::Errand {
      return [this, way, copies, closed, opened = lane_.queue.openGap(closed)] {
        stageInGap(opened, way, copies, closed);
      };
    });
  }

  void stageAfter(const cl::Event& opened, Way way, const Copies& copies) {
    waitFor(opened);
    const std::uint64_t start = hostNanos();
    try {
      resources_.stager.transfer(way, copies);
    } catch (const Error& error) {
      if (!isOutOfMemory(error.status())) throw;
      resources_.pool.clear();
      resources_.stager.transfer(way, copies);
    }
    Recorder& recorder = lane_.context.recorder;
    if (recorder.timing()) recorder.addTime(tallyOf(way), start, hostNanos() - start, totalBytes(copies));
  }

  // On the courier's thread. This object may be gone as soon as `closed` is set.
  CLRUN_COLD void stageInGap(const cl::Event& opened, Way way, const Copies& copies,
                             const cl::Event& closed) {
    cl_int outcome = CL_COMPLETE;
    try {
      stageAfter(opened, way, copies);
    } catch (...) {
      courierFailure_ = std::current_exception();
      // Keeps the kernel from running on half an array.
      if (way == Way::ToDevice) outcome = CL_OUT_OF_RESOURCES;
    }
    // The queue stands still until this succeeds.
    for (int tries = 0; tries < 1000 && clSetUserEventStatus(closed(), outcome) != CL_SUCCESS; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  Lane& lane_;
  Resources& resources_;
  const Mode mode_;
  bool busy_ = false;      // commands that use the loans or the host's memory may be in the queue
  bool mustWait_ = false;  // some use the caller's own memory
  Loans loans_;
  std::vector<cl::Buffer> inPlace_;
  Copies bouncedUploads_, bouncedDownloads_;
  cl::Event done_;
  std::exception_ptr courierFailure_;
};

}  // namespace clrun::detail
