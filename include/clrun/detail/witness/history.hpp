#pragma once

// What earlier searches for one kernel came to. It counts launches and never time, so that a program is
// judged in the same way on each run.
//
// Launches are of one family if they differ only in scalars that keep changing, and those are of the same
// sign and magnitude. Magnitudes beyond the number of items count as one, or a counter would cause a search
// for every shape each time that it doubled. Once the searches have had their share, a launch of a family
// without mistakes is searched ever more rarely. Any other launch is always searched, and so is one that
// brings a scalar to a new magnitude.

#include <atomic>
#include <bitset>
#include <mutex>

#include "../analysis/footprint.hpp"
#include "../base/hash.hpp"
#include "../base/recent_table.hpp"
#include "../base/span.hpp"
#include "witness.hpp"

namespace clrun::CLRUN_DETAIL {

// It is null if nothing was found.
using SharedVerdict = std::shared_ptr<const Verdict>;

inline std::uint64_t hashOf(const LaunchNumbers& numbers, Span part) {
  std::uint64_t hash = 0;
  for (std::size_t i = part.begin; i < part.end; ++i) hash += mixed(i, bitsOf(numbers[i])) * (2 * i + 1);
  return hash;
}

class SearchHistory {
 public:
  // Returns whether the launch was searched lately.
  bool recall(std::uint64_t launch, SharedVerdict& verdict) {
    if (lastClean_.load(std::memory_order_relaxed) == launch) return true;
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<void>* kept = verdicts_.find(bytesOfKey(launch));
    if (kept != nullptr) verdict = std::static_pointer_cast<const Verdict>(*kept);
    return kept != nullptr;
  }

  // Call this once for each launch that is not recalled. `doubts` is a hash of the accesses in question. It
  // gives the launch's `family` and, if it may be skipped, the verdict of the family's last search. A launch
  // that comes again is searched, since its later calls then cost nothing.
  bool maySkip(const Code& code, const LaunchNumbers& numbers, std::uint64_t launch, std::uint64_t doubts,
               std::uint64_t& family, SharedVerdict& like) {
    const std::size_t firstScalar = kArrayBytes + code.arrays;
    family = doubts + hashOf(numbers, {0, firstScalar});
    for (std::size_t i = 0; i < code.arrays; ++i) {
      if (code.objects[i].sides != kNone) family += hashOf(numbers, Span::at(code.objects[i].sides, 3));
    }
    const std::lock_guard lock(mutex_);
    scalars_.growTo(numbers.count - firstScalar);
    const std::uint64_t items =
        bitsOf(numbers[kSize]) * bitsOf(numbers[kSize + 1]) * bitsOf(numbers[kSize + 2]);
    bool hasNewMagnitude = false;
    for (std::size_t i = 0; i < scalars_.size(); ++i)
      family = mixed(family, scalars_[i].take(numbers[firstScalar + i], items, hasNewMagnitude));

    const std::shared_ptr<void>* kept = families_.find(bytesOfKey(family));
    if (kept == nullptr || hasNewMagnitude || spent_ < kFreeSteps || ++skipped_ >= pause_) return false;
    like = std::static_pointer_cast<const Verdict>(*kept);
    if (like && !like->mistakes.empty()) return false;
    lastSkipped_.growTo(kMostKept / 4);
    return std::exchange(lastSkipped_[launch % lastSkipped_.size()], launch) != launch;
  }

  void note(std::uint64_t launch, std::uint64_t family, const SharedVerdict& verdict, std::int64_t steps) {
    if (!verdict) lastClean_ = launch;
    const std::lock_guard lock(mutex_);
    verdicts_.add(bytesOfKey(launch), std::const_pointer_cast<Verdict>(verdict));
    // What one search of a family has found stays with it.
    if (verdict) families_.remove(bytesOfKey(family));
    families_.add(bytesOfKey(family), std::const_pointer_cast<Verdict>(verdict));
    skipped_ = 0;
    spent_ += bitsOf(steps);
    if (spent_ >= kFreeSteps)
      pause_ = std::min<std::uint64_t>(pause_ + pause_ / 2 + 1, std::uint64_t{1} << 62);
  }

 private:
  static constexpr std::uint64_t kFreeSteps = 1'500'000;
  static constexpr std::size_t kMostKept = 4096;

  struct ScalarHistory {
    std::int64_t last = 0;
    std::uint64_t changes = 0;         // It has a bit for each of the last launches.
    std::uint64_t magnitudes[2] = {};  // For each sign, it has a bit for each magnitude so far.

    // Gives what the launch's family has in common of this scalar.
    std::uint64_t take(std::int64_t value, std::uint64_t items, bool& hasNewMagnitude) {
      const bool keepsChanging = std::bitset<64>(changes).count() >= 8;
      changes = changes << 1 | (std::exchange(last, value) != value ? 1 : 0);
      if (!keepsChanging) return mixed(0, bitsOf(value));

      const bool isNegative = value < 0;
      const std::uint64_t distance = bitsOf(isNegative ? ~value : value);
      std::uint64_t magnitude = 1;  // It is the least power of two above the distance.
      while (magnitude <= distance) magnitude *= 2;
      std::uint64_t& seen = magnitudes[isNegative ? 1 : 0];
      hasNewMagnitude = hasNewMagnitude || (seen & magnitude) == 0;
      seen |= magnitude;
      return mixed(isNegative ? 1 : 2, distance > items ? 0 : magnitude);
    }
  };

  std::atomic<std::uint64_t> lastClean_{0};  // This spares a repeated launch the lock.
  std::mutex mutex_;                         // guards all below
  RecentTable verdicts_{kMostKept}, families_{kMostKept};
  List<ScalarHistory> scalars_;
  List<std::uint64_t> lastSkipped_;
  std::uint64_t spent_ = 0, skipped_ = 0, pause_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
