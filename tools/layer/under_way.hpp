#pragma once

// The launches whose device time, or whose findings on the device, are still to come. The layer never waits
// for them. It looks when the program has waited, and so has no work left when the process ends.

#include <deque>

#include "outcome.hpp"

namespace layer {

class UnderWay {
 public:
  struct Entry {
    std::shared_ptr<Outcome> outcome;
    runfolder::Counters* row;  // The launch has been counted here.
    cl::Event end;
    std::optional<clrun::Event> throughClrun;
  };

  void add(cl_command_queue queue, Entry entry) {
    const std::lock_guard lock(mutex_);
    byQueue_[{queue, entry.throughClrun.has_value()}].push_back(std::move(entry));
    isEmpty_ = false;
  }

  void collect() {
    if (isEmpty_ || isInCallback()) return;
    std::vector<Entry> ended, abandoned;
    take(ended, abandoned);
    for (const Entry& entry : ended) {
      const std::uint64_t nanos = entry.throughClrun ? hear(entry) : nanosOfOwn(entry.end());
      entry.outcome->lastNanos = nanos;
      (entry.throughClrun ? entry.outcome->row : entry.row)->nanos += nanos;
    }
  }

 private:
  static std::uint64_t nanosOfOwn(cl_event event) {
    const auto start = infoOf<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    const auto end = infoOf<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    return std::max(start, end) - start;
  }

  // Asking a clrun::Event for its time also brings its findings.
  static std::uint64_t hear(const Entry& entry) {
    const Quoting quoting(entry.outcome->name, *entry.outcome->loaded->source);
    const std::uint64_t nanos = nanosOf(*entry.throughClrun);
    ++entry.outcome->row->launches;
    --entry.row->launches;
    return nanos;
  }

  // An entry keeps its OpenCL context alive, so it goes once the program has no way left to wait for it.
  void take(std::vector<Entry>& ended, std::vector<Entry>& abandoned) {
    const std::lock_guard lock(mutex_);
    for (auto queue = byQueue_.begin(); queue != byQueue_.end();) {
      std::deque<Entry>& entries = queue->second;
      for (; !entries.empty() && stateOf(entries.front().end()) <= CL_COMPLETE; entries.pop_front())
        ended.push_back(std::move(entries.front()));
      const bool isReleased = !entries.empty() && !the<Queues>().find(queue->first.first);
      for (; isReleased && !entries.empty() && !the<StandIns>().find(entries.back().end());
           entries.pop_back())
        abandoned.push_back(std::move(entries.back()));
      queue = entries.empty() ? byQueue_.erase(queue) : std::next(queue);
    }
    isEmpty_ = byQueue_.empty();
  }

  std::atomic<bool> isEmpty_{true};
  std::mutex mutex_;  // guards `byQueue_`
  // The launches through clrun have a list of their own, since they end in order on any queue.
  std::map<std::pair<cl_command_queue, bool>, std::deque<Entry>> byQueue_;
};

}  // namespace layer
