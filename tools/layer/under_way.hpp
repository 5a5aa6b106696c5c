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
    runfolder::Counters* row;
    cl::Event end;
    std::optional<clrun::Event> throughClrun;
  };

  void add(cl_command_queue queue, Entry entry) {
    const std::lock_guard lock(mutex_);
    byQueue_[queue].push_back(std::move(entry));
    isEmpty_ = false;
  }

  void collect() {
    if (isEmpty_ || isInCallback()) return;
    for (const Entry& entry : takeEnded()) {
      const std::uint64_t nanos = entry.throughClrun ? hear(entry) : nanosOfOwn(entry.end());
      entry.outcome->lastNanos = nanos;
      entry.row->nanos += nanos;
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
    return nanosOf(*entry.throughClrun);
  }

  std::vector<Entry> takeEnded() {
    std::vector<Entry> ended;
    const std::lock_guard lock(mutex_);
    for (auto queue = byQueue_.begin(); queue != byQueue_.end();) {
      std::deque<Entry>& entries = queue->second;
      for (; !entries.empty() && stateOf(entries.front().end()) <= CL_COMPLETE; entries.pop_front())
        ended.push_back(std::move(entries.front()));
      queue = entries.empty() ? byQueue_.erase(queue) : std::next(queue);
    }
    isEmpty_ = byQueue_.empty();
    return ended;
  }

  std::atomic<bool> isEmpty_{true};
  std::mutex mutex_;  // guards `byQueue_`
  std::map<cl_command_queue, std::deque<Entry>> byQueue_;
};

}  // namespace layer
