#pragma once

// The search for the fastest block at one size of range. The blocks nearest to the best so far are tried
// first.
//
// After tune(), each launch is a trial until all are done, and the integers that stayed the same are then
// tried as constants. Lanes, if the launch has them, are one more candidate. Unasked, a trial is made only
// when a tenth of the time so far would pay for its turning out slow.

#include "../base/find.hpp"
#include "choose_copy.hpp"
#include "gpu_block.hpp"

namespace clrun::CLRUN_DETAIL {

struct BlockCandidate {
  Shape block{};
  bool isFixed = false, hasLanes = false;
  std::size_t tries = 0, results = 0;
  double nanos = 1e30;  // This is the best seen, since noise and first-use compilation only add time.
};

class Contest {
 public:
  // `remembered` is what summary() gave in an earlier process, or empty.
  Contest(const LaunchPlan& plan, std::string_view remembered) : isAsked_(plan.range.tune) {
    const KernelState& kernel = plan.kernel;
    const bool isGpu = plan.queue.device.type == DeviceType::Gpu;
    const bool knowsPattern = isGpu && kernel.usesBody && !kernel.may(kSeesGroups);
    candidates_[count_++].block =
        knowsPattern ? firstGpuBlock(plan) : automaticBlock(plan.range, kernel, plan.queue.device);
    candidates_[0].hasLanes = static_cast<bool>(plan.lanes);
    recall(plan, remembered);
    addUsualBlocks(plan);
  }

  bool isDecided() const { return isDecided_; }
  const BlockCandidate& winner() const { return candidates_[best_]; }

  // Whether the summary has changed since this was last asked.
  bool takeNews() { return std::exchange(hasNews_, false); }

  std::string summary() const {
    const Shape& block = winner().block;
    return cat({block[0], " ", block[1], " ", block[2], " ", winner().isFixed, " ", winner().hasLanes, " ",
                isDecided_, " ", steady_});
  }

  // Gives a bit for each integer that may be built into this launch. Once they are built in, one that changes
  // is not built in again, so a contest costs one build.
  std::uint64_t noteIntegers(const LaunchPlan& plan) {
    if (!isAsked_) return 0;
    const bool isFirst = integers_.empty();
    std::uint64_t same = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(plan.args.size, 64); ++i) {
      if (isFirst) integers_.push(plan[i].scalar);
      if (takesInteger(plan.kernel.signature[i]) && integers_[i] == plan[i].scalar)
        same |= std::uint64_t{1} << i;
    }
    if (!isDecided_ && !triesFixed_) steady_ = isFirst ? same : steady_ & same;
    return (steady_ & ~same) == 0 ? steady_ : 0;
  }

  // It is null if this launch should run the best so far. `isWaiting` says that an earlier trial has not
  // ended.
  BlockCandidate* nextTrial(const LaunchPlan& plan, bool isWaiting) {
    crownBest();
    const bool mayPrune = plan.queue.device.type == DeviceType::Gpu && !isAsked_;
    const std::size_t wanted = isAsked_ ? 3 : 2;
    BlockCandidate* next = nullptr;
    bool isOpen = false;
    for (BlockCandidate* candidate = candidates_; candidate != candidates_ + count_; ++candidate) {
      if (candidate->results >= wanted || (mayPrune && isHopeless(*candidate))) continue;
      isOpen = true;
      // A failed launch is made up for.
      if (candidate->tries >= wanted && isWaiting) continue;
      if (next == nullptr || distanceOf(*candidate) < distanceOf(*next)) next = candidate;
    }
    if (!isOpen) return finish(plan);
    if (!isAsked_ && !canAfford(plan, isWaiting, next)) return nullptr;
    if (next != nullptr) ++next->tries;
    return next;
  }

 private:
  static constexpr std::size_t kMostCandidates = 20, kFixedCandidates = 3;

  static bool isUsable(const Shape& block, const LaunchPlan& plan) {
    const RangeData& range = plan.range;
    for (std::size_t d = 0; d < 3; ++d) {
      if (block[d] == 0 || block[d] > range.size[d]) return false;
    }
    if (!fitsDevice(block, plan.kernel.usual, plan.queue.device) || volumeOf(block) > plan.kernel.safeBlock)
      return false;
    return range.roundUp || !plan.kernel.may(kSeesGroups) || divides(block, range.size);
  }

  void recall(const LaunchPlan& plan, std::string_view rest) {
    Shape block{};
    std::size_t isFixed = 0;
    std::size_t hasLanes = 0;
    std::size_t isDecided = 0;
    for (std::size_t* number : {block.data(), &block[1], &block[2], &isFixed, &hasLanes, &isDecided}) {
      if (!takeNumber(rest, *number) || !take(rest, " ")) return;
    }
    if (!isUsable(block, plan)) return;
    candidates_[0] = {block, isFixed != 0, hasLanes != 0};
    isDecided_ = isDecided != 0;
    // Integers that changed in an earlier process are likely to change in this one.
    if (isDecided_) std::from_chars(rest.data(), rest.data() + rest.size(), steady_);
  }

  void addUsualBlocks(const LaunchPlan& plan) {
    static constexpr std::size_t kLines[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096};
    static constexpr std::size_t kTiles[][2] = {{2, 128}, {4, 64},  {8, 8},   {8, 32}, {16, 16},
                                                {32, 4},  {32, 8},  {32, 32}, {64, 4}, {256, 1},
                                                {4, 256}, {8, 512}, {4096, 1}};
    const DeviceInfo& device = plan.queue.device;
    const auto add = [&](const Shape& block) {
      // Blocks below a warp pay only while a GPU has idle units.
      const auto fillsDevice = static_cast<double>(16 * volumeOf(block) * device.computeUnits);
      const bool hasIdleUnits = device.type == DeviceType::Gpu && itemsIn(plan.range) <= fillsDevice;
      if (volumeOf(block) < 32 && !hasIdleUnits) return;
      const bool isNew = block != candidates_[0].block || candidates_[0].hasLanes;
      if (isNew && isUsable(block, plan)) candidates_[count_++].block = block;
    };
    if (plan.range.size[1] * plan.range.size[2] == 1) {
      for (const std::size_t width : kLines) add({width, 1, 1});
    } else {
      for (const auto& [width, height] : kTiles) add({width, height, 1});
    }
  }

  // A new best must be clearly faster, or noise would choose.
  void crownBest() {
    for (std::size_t i = 0; i < count_; ++i) {
      if (candidates_[i].results < 2 || candidates_[i].nanos > 0.98 * winner().nanos) continue;
      best_ = i;
      hasNews_ = true;
    }
  }

  // How far a block lies from the best along one side, in doublings.
  int stepsTo(const Shape& block, std::size_t d) const {
    return std::ilogb(static_cast<double>(block[d])) - std::ilogb(static_cast<double>(winner().block[d]));
  }

  // After tune(), candidates take turns, so that a device warming up favours none.
  int distanceOf(const BlockCandidate& candidate) const {
    const int turns = isAsked_ ? static_cast<int>(candidate.tries) : 0;
    return 100 * turns + std::abs(stepsTo(candidate.block, 0)) + std::abs(stepsTo(candidate.block, 1));
  }

  bool liesOnTheWay(const Shape& closer, const Shape& further) const {
    for (const std::size_t d : {0U, 1U}) {
      const int toCloser = stepsTo(closer, d);
      const int toFurther = stepsTo(further, d);
      if (toCloser == 0 ? toFurther != 0 : toCloser * toFurther < toCloser * toCloser) return false;
    }
    return true;
  }

  // Whether a block on the way to this one was already far slower than the best.
  bool isHopeless(const BlockCandidate& candidate) const {
    return anyOf(candidates_, candidates_ + count_, [&](const BlockCandidate& tried) {
      const bool wasSlow = tried.results != 0 && tried.nanos > 1.3 * winner().nanos;
      return wasSlow && tried.isFixed == candidate.isFixed && liesOnTheWay(tried.block, candidate.block);
    });
  }

  BlockCandidate* finish(const LaunchPlan& plan) {
    if (steady_ == 0 || std::exchange(triesFixed_, true)) {
      isDecided_ = hasNews_ = true;
      return nullptr;
    }
    BlockCandidate* const fixed = candidates_ + count_;
    const auto isFaster = [](const BlockCandidate& a, const BlockCandidate& b) { return a.nanos < b.nanos; };
    std::partial_sort_copy(candidates_, fixed, fixed, fixed + kFixedCandidates, isFaster);
    count_ += std::min(count_, kFixedCandidates);
    for (BlockCandidate* candidate = fixed; candidate != candidates_ + count_; ++candidate)
      *candidate = {candidate->block, true, candidate->hasLanes};
    return nextTrial(plan, false);
  }

  bool canAfford(const LaunchPlan& plan, bool isWaiting, BlockCandidate* next) {
    constexpr double kTimingNanos = 60e3;  // Timing a launch costs this much.
    constexpr double kMostExtra = 3;       // A trial is taken to cost so many launches more than a usual one.
    const double usual = winner().nanos;
    const bool isMeasured = candidates_[0].results != 0;
    ++launches_;
    if (isMeasured) credit_ += static_cast<double>(std::exchange(launches_, 0)) * usual / 10;
    if (isWaiting || next == nullptr) return false;
    if (unpaid_ != nullptr && unpaid_->results != 0)
      credit_ -= kTimingNanos + 1.1 * (unpaid_->nanos - std::min(usual, unpaid_->nanos));
    unpaid_ = nullptr;
    // A large launch on host arrays may run in pieces, which cannot be timed.
    if (plan.hasHostMemory() && itemsIn(plan.range) >= 1 << 19) return false;
    if (!isMeasured && (launches_ < 48 || hostNanos() - started_ < 5'000'000)) return false;
    if (isMeasured && credit_ < kTimingNanos + (next != &winner() ? kMostExtra * usual : 0)) return false;
    isDecided_ = !plan.queue.commands.canTime();
    unpaid_ = next;
    return !isDecided_;
  }

  const bool isAsked_;
  const std::uint64_t started_ = hostNanos();
  BlockCandidate candidates_[kMostCandidates]{};
  std::size_t count_ = 0, best_ = 0, launches_ = 0;
  bool isDecided_ = false, triesFixed_ = false, hasNews_ = false;
  double credit_ = 0;  // Trials may still add so many nanoseconds.
  BlockCandidate* unpaid_ = nullptr;
  std::uint64_t steady_ = 0;  // It has a bit for each integer argument that has always had its first value.
  List<std::uint64_t> integers_;
};

}  // namespace clrun::CLRUN_DETAIL
