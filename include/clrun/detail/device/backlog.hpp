#pragma once

// Foretells whether a queue's unfinished work is brief, so that a wait for it can be left to a driver that
// spins. A wrong answer costs only a busy core or a marker, so threads may update it in any order.

#include <array>
#include <atomic>

#include "../base/hash.hpp"

namespace clrun::CLRUN_DETAIL {

// This is the bound on a time of which nothing is known.
constexpr double kAnyNanos = 1e18;

// What is known beforehand of a command's time.
struct Duration {
  double mostNanos = 0;
  std::uint64_t likeness = 0;  // Unless it is 0, commands that agree in it take the same time.
};

class Backlog {
 public:
  void add(Duration command) {
    if (command.likeness != 0) return likeness_.store(mixed(likeness(), command.likeness), kRelaxed);
    nanos_.store(nanos_.load(kRelaxed) + command.mostNanos, kRelaxed);
  }

  void clear() {
    nanos_.store(0, kRelaxed);
    likeness_.store(0, kRelaxed);
  }

  // It stands for all the commands that have one.
  std::uint64_t likeness() const { return likeness_.load(kRelaxed); }

  bool isBrief() const {
    const std::uint64_t work = likeness();
    return nanos_.load(kRelaxed) < kBriefNanos && (work == 0 || brief_[work % brief_.size()] == work);
  }

  void noteWait(std::uint64_t work, std::uint64_t nanos) {
    brief_[work % brief_.size()].store(static_cast<double>(nanos) < kBriefNanos ? work : 0, kRelaxed);
  }

 private:
  static constexpr double kBriefNanos = 4e6;
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  std::atomic<double> nanos_{0};
  std::atomic<std::uint64_t> likeness_{0};
  std::array<std::atomic<std::uint64_t>, 32> brief_{};  // These are the likenesses of work that was brief.
};

}  // namespace clrun::CLRUN_DETAIL
