#pragma once

// Finds a kernel's fastest blocks by timing the launches that its caller makes anyway. Each size of range has
// a contest. Their winners are kept in one entry of the disk cache, with a line for each size.

#include "../base/shared.hpp"
#include "../program/disk_cache.hpp"
#include "contest.hpp"

namespace clrun::CLRUN_DETAIL {

class Tuner {
 public:
  explicit Tuner(const KernelState& kernel) {
    const std::string& program = kernel.program.cacheKey;
    if (!program.empty()) slot_ = CacheSlot(cat({"blocks\n", program, "\n", kernel.signature.name}));
    slot_.load(remembered_);
  }

  static Tuner& of(KernelState& kernel) {
    std::unique_lock lock(kernel.mutex);
    if (kernel.tuner) return *kernel.tuner;
    lock.unlock();
    auto made = makeShared<Tuner>(kernel);
    lock.lock();
    if (!kernel.tuner) kernel.tuner = std::move(made);
    return *kernel.tuner;
  }

  // Sets the plan's block, the integers to fix, and its trial if the launch should be timed.
  void choose(LaunchPlan& plan) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Contest> contest = contestFor(plan);
    const std::uint64_t steady = contest->noteIntegers(plan);
    if (!contest->isDecided()) {
      collect();
      BlockCandidate* trial = contest->nextTrial(plan, !running_.empty());
      if (trial != nullptr) plan.trial = {contest, trial};
    }
    if (contest->takeNews()) append(unsaved_, {headOf(plan.range), contest->summary()});
    const BlockCandidate& chosen = plan.trial ? *plan.trial : contest->winner();
    plan.dependsOnHistory = true;
    plan.range.block = chosen.block;
    if (!chosen.hasLanes) plan.lanes = {};
    plan.tunedIntegers = chosen.isFixed ? steady : 0;
    if (plan.trial || !unsaved_.empty()) plan.tuner = this;
  }

  // The events are those of the launch's first and last kernel.
  void afterLaunch(const LaunchPlan& plan, const cl::Event& first, const cl::Event& last) {
    std::unique_lock lock(mutex_);
    if (plan.trial && last() != nullptr) running_.push_back({plan.trial, first, last});
    const std::string news = std::exchange(unsaved_, {});
    lock.unlock();
    if (!news.empty()) save(news);
  }

 private:
  static constexpr std::size_t kMostSizes = 4096;
  static constexpr std::size_t kMostSavedBytes = std::size_t{32} << 10;

  struct Trial {
    std::shared_ptr<BlockCandidate> candidate;
    cl::Event first, last;
  };

  // A line starts with this.
  static std::string headOf(const RangeData& range) {
    return cat(
        {"\n", range.size[0], " ", range.size[1], " ", range.size[2], " ", range.roundUp, range.tune, ":"});
  }

  std::shared_ptr<Contest> contestFor(const LaunchPlan& plan) {
    const RangeData& range = plan.range;
    const std::size_t key[] = {range.size[0], range.size[1], range.size[2], range.roundUp ? 1U : 0U,
                               range.tune ? 1U : 0U};
    if (const std::shared_ptr<void>* known = contests_.find(bytesOfKey(key)))
      return std::static_pointer_cast<Contest>(*known);
    const std::string head = headOf(range);
    const std::size_t line = remembered_.rfind(head);
    auto contest = makeShared<Contest>(
        plan, line != std::string::npos ? std::string_view(remembered_).substr(line + head.size()) : "");
    contests_.add(bytesOfKey(key), contest);
    return contest;
  }

  void collect() {
    while (!running_.empty() && hasEnded(running_.front().last)) {
      const Trial trial = std::move(running_.front());
      running_.pop_front();
      if (stateOf(trial.last) != CL_COMPLETE) continue;
      BlockCandidate& candidate = *trial.candidate;
      candidate.nanos = std::min(candidate.nanos, static_cast<double>(ticksBetween(trial.first, trial.last)));
      ++candidate.results;
    }
  }

  // Other processes may have added lines. Of two for one size the later counts, and the oldest make room.
  void save(const std::string& news) const {
    std::string lines;
    slot_.load(lines);
    lines += news;
    if (lines.size() > kMostSavedBytes) lines.erase(0, lines.find('\n', lines.size() - kMostSavedBytes));
    slot_.store(lines, CacheSlot::Trim::Never);
  }

  CacheSlot slot_;
  std::string remembered_;

  std::mutex mutex_;  // guards all below, and the contests
  RecentTable contests_{kMostSizes};
  std::list<Trial> running_;
  std::string unsaved_;
};

}  // namespace clrun::CLRUN_DETAIL
