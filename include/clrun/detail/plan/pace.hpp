#pragma once

// Foretells how long a launch will take, from the last few of its kernel that were timed. The time is taken
// to grow at most in step with the items, and with each integer argument.

#include "../base/shared.hpp"
#include "auto_block.hpp"
#include "numbers.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr double kSliceNanos = 250e6;

class Paces {
 public:
  // The time is either given, or is that between two events which may not have ended yet.
  static void note(const LaunchPlan& plan, double nanos, const cl::Event& first = {},
                   const cl::Event& last = {}) {
    Pace pace{sizesOf(plan), nanos, first, last};
    const std::lock_guard lock(plan.kernel.mutex);
    if (!plan.kernel.paces) plan.kernel.paces = makeShared<Paces>();
    Paces& self = *plan.kernel.paces;
    self.collect(plan.queue.context.recorder);
    last() != nullptr ? void(self.running_ = std::move(pace)) : self.add(std::move(pace));
  }

  // Each timed launch gives a bound, and the lowest counts. It is 0 if nothing is known.
  static double expectedNanos(const LaunchPlan& plan) {
    const List<double> sizes = sizesOf(plan);
    const std::lock_guard lock(plan.kernel.mutex);
    if (!plan.kernel.paces) return 0;
    plan.kernel.paces->collect(plan.queue.context.recorder);
    double lowest = 0;
    for (const Pace& pace : plan.kernel.paces->timed_) {
      if (lowest == 0 || pace.boundFor(sizes) < lowest) lowest = pace.boundFor(sizes);
    }
    return lowest;
  }

 private:
  struct Pace {
    List<double> sizes;
    double nanos = 0;
    cl::Event first, last;

    double boundFor(const List<double>& others) const {
      double bound = nanos;
      for (std::size_t i = 0; i < sizes.size(); ++i)
        bound = std::min(kAnyNanos, bound * std::max(1., others[i] / sizes[i]));
      return bound;
    }
  };

  static List<double> sizesOf(const LaunchPlan& plan) {
    List<double> sizes;
    sizes.push(itemsIn(plan.range));
    for (const Input& input : plan.kernel.facts.code.inputs) {
      if (isInteger(input.type))
        sizes.push(std::max(1., std::abs(static_cast<double>(numberOf(plan, input)))));
    }
    return sizes;
  }

  void collect(const Recorder& recorder) {
    if (running_.last() == nullptr || stateOf(running_.last) != CL_COMPLETE) return;
    const Pace ended = std::exchange(running_, {});
    add({ended.sizes, static_cast<double>(recorder.nanosOf(ticksBetween(ended.first, ended.last))), {}, {}});
  }

  // An older one whose bound this launch has broken is out of date.
  void add(Pace pace) {
    constexpr std::size_t kMostKept = 8;
    timed_.remove_if([&](const Pace& older) {
      return older.sizes.bytes() == pace.sizes.bytes() || 2 * older.boundFor(pace.sizes) < pace.nanos;
    });
    if (timed_.size() == kMostKept) timed_.pop_front();
    timed_.push_back(std::move(pace));
  }

  // The kernel's lock guards these.
  std::list<Pace> timed_;
  Pace running_;
};

inline bool isKnownToTakeUnder(const LaunchPlan& plan, double nanos) {
  const double expected = Paces::expectedNanos(plan);
  return expected != 0 && expected < nanos;
}

// It counts each instruction once for each item, so it says nothing of a kernel with loops.
inline double instructionsPerUnit(const LaunchPlan& plan) {
  const std::size_t each = std::max<std::size_t>(plan.kernel.facts.code.instructions.size(), 1);
  return itemsIn(plan.range) * static_cast<double>(each) /
         static_cast<double>(plan.queue.device.computeUnits);
}

// This is for a GPU. Loops take the same time with the same numbers, unless data decides a branch.
inline Duration durationOf(const LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  if (!kernel.facts.isFollowed) return {kAnyNanos};
  if (!kernel.may(kLoops))
    return {1e4 + instructionsPerUnit(plan) / 5 + static_cast<double>(plan.hostBytes) / 8};
  if (kernel.may(kBranchesOnData)) return {kAnyNanos};

  std::uint64_t likeness = mixed(reinterpret_cast<std::uintptr_t>(&kernel), volumeOf(plan.range.size));
  for (const Input& input : kernel.facts.code.inputs)
    likeness = mixed(likeness, bitsOf(numberOf(plan, input)));
  return {kAnyNanos, likeness};
}

inline bool mayBeLong(const LaunchPlan& plan) {
  return plan.kernel.may(kLoops) || instructionsPerUnit(plan) > 2e8;
}

inline bool isWatched(const LaunchPlan& plan) {
  return plan.queue.device.hasWatchdog && mayBeLong(plan) && !isKnownToTakeUnder(plan, kSliceNanos / 2);
}

}  // namespace clrun::CLRUN_DETAIL
