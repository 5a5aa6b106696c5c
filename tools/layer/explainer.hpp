#pragma once

// Explains launches for --explain. Which kernels take most of the time is known only at the end, when their
// arrays have gone. So each kernel's first launch is explained, and then each that is far larger.

#include <clrun/explain.hpp>

#include "outcome.hpp"

namespace layer {

class Explainer {
 public:
  // Returns whether the launch is to be explained.
  bool claim(const std::string& kernel, const Launch& launch) {
    constexpr double kFarLarger = 4;
    double items = 1;
    for (cl_uint d = 0; d < launch.dimensions; ++d) items *= static_cast<double>(launch.size[d]);
    const std::lock_guard lock(mutex_);
    double& explained = itemsExplained_[kernel];
    if (items < kFarLarger * explained) return false;
    explained = items;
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
      the<Reporter>().addExplanation(outcome.name, why.str(), why.htmlSection());
    } catch (const std::exception& failure) {
      the<Reporter>().addNote(outcome.name + " could not be explained: " + causeIn(failure.what()));
    }
  }

 private:
  std::mutex mutex_;  // guards `itemsExplained_`
  std::map<std::string, double> itemsExplained_;
};

}  // namespace layer
