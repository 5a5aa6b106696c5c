#pragma once

// Explains launches for --explain. Which kernels take most of the time is known only at the end, when their
// arrays have gone. So each kernel's first two different launches are explained, since the first may be a
// warm-up, and then each that is far larger.

#include <clrun/explain.hpp>

#include "outcome.hpp"

namespace layer {

class Explainer {
 public:
  // Returns whether the launch is to be explained.
  bool claim(const Outcome& outcome, const Launch& launch) {
    constexpr double kFarLarger = 4;
    double items = 1;
    for (cl_uint d = 0; d < launch.dimensions; ++d) items *= static_cast<double>(launch.size[d]);
    const std::lock_guard lock(mutex_);
    Explained& explained = explained_[outcome.name];
    const bool isEarly = explained.count < 2 && outcome.key != explained.key;
    if (!isEarly && items < kFarLarger * explained.items) return false;
    explained = {explained.count + 1, outcome.key, std::max(items, explained.items)};
    return true;
  }

  // It waits for the work before the launch, so that the arrays have their data.
  static void explain(const Launch& launch, const QueueRecord& queue, const Outcome& outcome,
                      const std::vector<Argument>& arguments) {
    try {
      const cl::Event ready = markerAfter(launch.queue, launch.waitCount, launch.waits);
      flushAllQueues();
      require(clWaitForEvents(1, &ready()));
      const clrun::Context own = adoptNewQueue(queue.context, queue.device);
      own.setDebug(false);
      const Quoting quoting(outcome.name, *outcome.loaded->source);
      const clrun::Explanation why = clrun::explain(outcome.kernel.on(own), launch.range(),
                                                    describe(arguments, outcome.kernel.signature()));
      the<Reporter>().addExplanation(outcome.name, why.seconds, why.str(), why.htmlSection());
    } catch (const std::exception& failure) {
      the<Reporter>().addNote(outcome.name + " could not be explained: " + causeIn(failure.what()));
    }
  }

 private:
  struct Explained {
    std::size_t count = 0;
    std::uint64_t key = 0;  // This is of the last,
    double items = 0;       // and these are of the largest.
  };

  std::mutex mutex_;  // guards `explained_`
  std::map<std::string, Explained> explained_;
};

}  // namespace layer
