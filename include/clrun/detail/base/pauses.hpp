#pragma once

// How a thread passes the time between two looks at something that it waits for.

#include <algorithm>
#include <thread>

#include "clock.hpp"

namespace clrun::CLRUN_DETAIL {

// Each nap is a small part of the wait so far, so a long wait costs little and ends hardly late.
class Pauses {
 public:
  // A wait that must end at once, when it is short, spins for this long in all.
  static constexpr std::uint64_t kSpinNanos = 1'200'000;

  Pauses() = default;

  // The spinning is placed around the time at which the wait is expected to end.
  explicit Pauses(std::uint64_t expectedNanos) {
    constexpr std::uint64_t kAtFirst = 150'000;
    const bool isShort = expectedNanos < kSpinNanos;
    spinsUntil_ = isShort ? kSpinNanos : kAtFirst;
    if (isShort) return;
    spinsAgainFrom_ = expectedNanos - (kSpinNanos - kAtFirst) / 3 * 2;
    spinsAgainUntil_ = spinsAgainFrom_ + kSpinNanos - kAtFirst;
  }

  std::uint64_t waitedNanos() const { return hostNanos() - start_; }

  void pause() const {
    const std::uint64_t waited = waitedNanos();
    if (waited < spinsUntil_ || (waited >= spinsAgainFrom_ && waited < spinsAgainUntil_)) return;
    std::this_thread::sleep_for(
        std::chrono::nanoseconds(std::clamp<std::uint64_t>(waited / 128, 50'000, 2'000'000)));
  }

 private:
  std::uint64_t start_ = hostNanos();
  std::uint64_t spinsUntil_ = 0, spinsAgainFrom_ = 0, spinsAgainUntil_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
