#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>

#include "../../profile.hpp"
#include "../opencl/events.hpp"
#include "trace.hpp"

namespace clrun::CLRUN_DETAIL {

using Counter = std::atomic<std::uint64_t>;

// The totals of one kernel or one direction of transfer.
struct Tally {
  Tally(std::string label, Trace::Track where, std::string of = {})
      : name(std::move(label)), program(std::move(of)), track(where) {}

  void add(std::size_t size) {
    count.fetch_add(1, std::memory_order_relaxed);
    bytes.fetch_add(size, std::memory_order_relaxed);
  }
  ProfileRow row() const {
    return {name, count - countBefore, bytes - bytesBefore, std::chrono::nanoseconds(nanos.load()), program};
  }
  void reset() {
    countBefore = count.load();
    bytesBefore = bytes.load();
    nanos = 0;
  }

  const std::string name, program;
  const Trace::Track track;
  Counter count{0}, bytes{0}, nanos{0};
  Counter countBefore{0}, bytesBefore{0};  // at the last reset
};

// Counts a context's work always, and times it on request.
class Recorder {
 public:
  Recorder(const std::string& device, double nanosPerTick)
      : nanosPerTick_(nanosPerTick), trace_(Trace::instance()) {
    if (trace_ != nullptr) traceId_ = trace_->addContext(device);
    setTiming(environmentSwitch("CLRUN_PROFILE", false));
  }

  Tally toDevice{"to device", Trace::Track::ToDevice};
  Tally toHost{"to host", Trace::Track::ToHost};
  Counter allocations{0}, builds{0}, cacheHits{0}, launchesWithLanes{0};
  Counter residentBytes{0};  // This counts the live buffers and images that the library made.
  std::atomic<std::size_t> queues{0};

  bool timing() const { return timing_.load(std::memory_order_relaxed); }
  void setTiming(bool on) {
    timing_ = on || trace_ != nullptr;
    if (timing_) everTimed_ = true;
  }

  // `build` tells a program from others, and not from later loads of itself.
  Tally& kernel(const std::string& name, const std::string& program, const std::string& build) {
    const std::lock_guard lock(mutex_);
    Tally*& tally = byBuild_[cat({build, name})];
    return *(tally = tally != nullptr ? tally : &kernels_.emplace_back(name, Trace::Track::Kernels, program));
  }

  std::uint64_t nanosOf(std::uint64_t ticks) const {
    return static_cast<std::uint64_t>(static_cast<double>(ticks) * nanosPerTick_);
  }

  void addBuild(const std::string& name, std::uint64_t start, bool cached) {
    ++builds;
    if (cached) ++cacheHits;
    if (trace_ != nullptr)
      trace_->add(traceId_, 0, Trace::Track::Builds, name, start, hostNanos() - start, 0);
  }

  void addTime(Tally& tally, std::size_t queue, std::uint64_t start, std::uint64_t nanos, std::size_t bytes) {
    tally.nanos += nanos;
    if (trace_ != nullptr) trace_->add(traceId_, queue, tally.track, tally.name, start, nanos, bytes);
  }

  // Times a command, enqueued at `enqueued`, once it has run.
  void watch(Tally& tally, std::size_t queue, const cl::Event& event, std::uint64_t enqueued,
             std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    watched_.push_back({&tally, queue, event, enqueued, bytes});
  }

  // Takes the times of the oldest commands, as far as they have ended. Neither this nor the next ever waits.
  void collect() {
    const std::lock_guard lock(mutex_);
    while (!watched_.empty() && hasEnded(watched_.front().event)) takeTime(watched_.begin());
  }

  // Also looks past commands that another queue is holding back.
  void collectAll() {
    const std::lock_guard lock(mutex_);
    for (auto command = watched_.begin(); command != watched_.end();) {
      if (const auto current = command++; hasEnded(current->event)) takeTime(current);
    }
  }

  Profile profile() {
    Profile profile{{}, toDevice.row(), toHost.row(), everTimed_};
    const std::lock_guard lock(mutex_);
    for (const Tally& tally : kernels_) {
      if (tally.count != tally.countBefore) profile.kernels.push_back(tally.row());
    }
    return profile;
  }

  void resetProfile() {
    const std::lock_guard lock(mutex_);
    toDevice.reset();
    toHost.reset();
    for (Tally& tally : kernels_) tally.reset();
  }

  Stats stats() {
    Stats stats{0, toDevice.bytes, toHost.bytes, allocations, builds, cacheHits};
    stats.launchesWithLanes = launchesWithLanes;
    const std::lock_guard lock(mutex_);
    for (const Tally& tally : kernels_) stats.launches += tally.count;
    return stats;
  }

 private:
  struct Watched {
    Tally* tally;
    std::size_t queue;
    cl::Event event;
    std::uint64_t enqueued;
    std::size_t bytes;
  };

  void takeTime(std::list<Watched>::iterator position) {
    const Watched command = std::move(*position);
    watched_.erase(position);
    // A failure belongs to whoever waits for that command, not to the call that happens to collect it.
    if (cl_event event = command.event(); clWaitForEvents(1, &event) != CL_SUCCESS) return;
    const std::uint64_t delay = elapsed(timeOf(command.event, CL_PROFILING_COMMAND_QUEUED),
                                        timeOf(command.event, CL_PROFILING_COMMAND_START));
    addTime(*command.tally, command.queue, command.enqueued + nanosOf(delay),
            nanosOf(ticksBetween(command.event, command.event)), command.bytes);
  }

  const double nanosPerTick_;
  Trace* trace_;
  std::size_t traceId_ = 0;
  std::atomic<bool> timing_{false}, everTimed_{false};
  std::mutex mutex_;  // guards all below
  std::list<Tally> kernels_;
  std::map<std::string, Tally*> byBuild_;
  std::list<Watched> watched_;
};

}  // namespace clrun::CLRUN_DETAIL
