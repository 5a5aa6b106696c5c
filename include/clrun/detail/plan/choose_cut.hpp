#pragma once

// Decides whether a launch is cut. OpenCL promises no order between groups, so any launch may be cut between
// them. That serves four ends: arrays that do not fit, several devices, slices of time, and transfers that
// overlap the kernel.

#include "../base/shared.hpp"
#include "check_split.hpp"
#include "choose_copy.hpp"
#include "fit.hpp"
#include "pace.hpp"
#include "routes.hpp"

namespace clrun::CLRUN_DETAIL {

// Whether one buffer can be filled, worked on and emptied at once.
inline bool canOverlap(const DeviceInfo& device) {
  return device.quirks.reachesHostMemory && device.discreteGpu();
}

// Whether what is left of a launch is worth a lesser device. With little work for each byte, all devices
// would wait for the same host memory.
inline bool isHeavy(const LaunchPlan& plan, double nanos, double done) {
  return nanos * (1 - done) > 2 * kSliceNanos && nanos > static_cast<double>(plan.hostBytes) / 2;
}

inline bool needsPieceCopy(const LaunchPlan& plan, const Cut& cut) {
  return cut.kind == Cut::Kind::Windows || plan.kernel.may(kSeesWholeRange);
}

class CutChooser {
 public:
  CutChooser(LaunchPlan& plan, const Call& call) : plan_(plan), call_(call) {}

  // Most launches need no further look.
  static bool mayCut(const LaunchPlan& plan) {
    const bool isLarge = plan.hostBytes >= 2 * plan.queue.context.cutLimits.pieceBytes || plan.isOversized();
    return isLarge || plan.isShared || plan.settings.onProgress || plan.queue.device.hasWatchdog;
  }

  void choose() {
    isWatched_ = isWatched(plan_);
    isTimed_ = isWatched_ || (plan_.settings.onProgress && mayBeLong(plan_));
    if (plan_.isShared) chooseHelpers();
    if (cutIntoWindows() || plan_.settings.debug) return;
    if (isTimed_ && mayWaitForPieces() && cutIntoSlices()) return;
    if (!call_.isAsync && cutForOverlap()) return;
    if (isWatched_) cutIntoQueuedSlices();
  }

 private:
  static constexpr std::size_t kTimedCells = 4096, kSharedCells = 256;

  // A vectorising compiler may round differently in another block, so one that the caller gave stays.
  Cut makeCut(Cut::Kind kind, std::size_t cells) const {
    return Cutter::cut(plan_, kind, cells, call_.request.range.block[0] == 0);
  }

  // Returns false if no build can run its pieces.
  bool adopt(Cut& cut) {
    const Shape block = std::exchange(plan_.range.block, cut.range.block);
    if (needsPieceCopy(plan_, cut)) {
      const std::shared_ptr<KernelCopy> copy = pieceCopyFor(plan_);
      if (!useCopy(plan_, copy)) {
        whyNoCopy_ = whyUnusable(plan_, *copy);
        plan_.range.block = block;
        return false;
      }
    }
    cut.isTimed = isTimed_;
    plan_.cut = makeShared<Cut>(std::move(cut));
    return true;
  }

  // Waiting could last for ever behind an event of the caller's, unless the call has to wait in any case.
  bool mayWaitForPieces() const {
    const bool reports = plan_.settings.onProgress != nullptr;
    if (call_.isAsync && !reports) return false;
    if (!call_.isAsync && needsWait(plan_)) return true;
    const auto mayBeHeld = [&](Timeline& queue) { return queue.isHeld() || (!reports && queue.mayBeHeld); };
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const DeviceMemory* memory = plan_[i].claim.memory;
      if (memory != nullptr && SharedMemory::isUsedBy(*memory, mayBeHeld)) return false;
    }
    Timeline& own = *plan_.queue.commands.timeline;
    const std::lock_guard lock(own.order);
    return !mayBeHeld(own);
  }

  // Several devices

  bool mayShare() const {
    for (const Passed kind : {Passed::Svm, Passed::Buffer, Passed::Image, Passed::Sampler}) {
      if (plan_.has(kind)) return false;
    }
    if (plan_.kernel.may(kState | kSubGroups) || plan_.settings.debug || isKnownToTakeUnder(plan_, 5e6))
      return false;
    // One device must see all items to decide a suspicion.
    if (plan_.verdict && !plan_.verdict->suspicions.empty()) return false;
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (isFirstHostArray(plan_, i) && plan_[i].sharing.isWritten && !halvesKeepApart(plan_, i))
        return false;
    }
    return true;
  }

  // Devices that are as good as the first share at once. Lesser ones are worth waking only for a heavy
  // kernel.
  void chooseHelpers() {
    if (!mayShare()) return;
    helpers_ = *call_.helpers;
    const auto isEqual = [&](const Helper& helper) {
      return tierOf(helper.queue->device) <= tierOf(plan_.queue.device);
    };
    equals_ = static_cast<std::size_t>(std::count_if(helpers_.begin(), helpers_.end(), isEqual));
    const double expected = Paces::expectedNanos(plan_);
    if (!plan_.kernel.may(kLoops) || (expected != 0 && !isHeavy(plan_, expected, 0)))
      helpers_.truncate(equals_);
  }

  // Windows

  std::size_t countWindowCells() const {
    if (isTimed_) return kTimedCells;
    if (helpers_.empty()) return 1;
    const double groups = itemsIn(plan_.range) / (plan_.kernel.may(kLoops) ? 1 : 4096);
    return static_cast<std::size_t>(std::clamp<double>(groups, 1, kSharedCells));
  }

  void addHelpers(Cut& cut) {
    cut.helpers = helpers_;
    cut.equals = std::min(equals_, helpers_.size());
    for (const Helper& helper : helpers_) {
      cut.windowBytes = std::min(cut.windowBytes, helper.queue->context.cutLimits.windowBytes);
      isTimed_ = isTimed_ || (helper.queue->device.hasWatchdog && mayBeLong(plan_));
    }
  }

  bool cutIntoWindows() {
    const bool isNeeded = plan_.isOversized() || call_.lacksMemory;
    if (!isNeeded && helpers_.empty()) return false;
    Cut cut = makeCut(Cut::Kind::Windows, countWindowCells());
    // Another block is better than no launch.
    if (isNeeded && (cut.streamed.empty() || !demandOf(plan_, cut).fits))
      cut = Cutter::cut(plan_, Cut::Kind::Windows, countWindowCells(), true);
    cut.windowBytes = call_.lacksMemory ? limits_.windowBytes / 8 : limits_.windowBytes;
    if (!helpers_.empty() && canBeShared(plan_, cut)) addHelpers(cut);
    if (!isNeeded && cut.helpers.empty()) return false;
    if (!cut.streamed.empty() && demandOf(plan_, cut).fits && adopt(cut)) return true;
    if (!plan_.kernel.facts.isFollowed && hasPromises(plan_)) whyNoCopy_ = "its body was not followed";
    refuseIfTooLarge(plan_, cut, whyNoCopy_);
    return false;
  }

  // Slices of time

  bool cutIntoSlices() {
    Cut cut = makeCut(Cut::Kind::Slices, kTimedCells);
    return cut.cells > cut.fewestCells && adopt(cut);
  }

  // A call that may not wait cannot time its slices. It goes by the kernel's last launches, or else makes
  // many.
  void cutIntoQueuedSlices() {
    Cut cut = makeCut(Cut::Kind::QueuedSlices, kTimedCells);
    const double expected = Paces::expectedNanos(plan_);
    const double slices = expected != 0 ? expected / kSliceNanos + 1 : 256;
    cut.cellsPerPiece =
        std::max(cut.fewestCells, static_cast<std::size_t>(static_cast<double>(cut.cells) / slices));
    if (cut.cells > cut.cellsPerPiece) adopt(cut);
  }

  // Overlap

  // Arrays that the kernel reaches across the bus need no transfers. Very large ones are still faster in
  // pieces.
  bool mayGainFromOverlap() const {
    MemoryPools& pools = *plan_.queue.pools;
    if (!canOverlap(plan_.queue.device) || plan_.trial || pools.startsCold(plan_.hostBytes)) return false;
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (!isFirstHostArray(plan_, i) || plan_[i].arrayBytes < 2 * limits_.pieceBytes) continue;
      const bool isPinned = pools.hostMemory.bufferAt(plan_.args[i].data) != nullptr;
      const std::size_t mostAcrossBus = isPinned ? 64 * limits_.pieceBytes : BusBuffers::kLargest;
      if (!isCheapAcrossBus(plan_, i) || plan_.args[i].layout != nullptr ||
          plan_[i].arrayBytes > mostAcrossBus)
        return true;
    }
    return false;
  }

  bool gainsFromOverlap(const Cut& cut) const {
    std::size_t sent = 0;
    std::size_t fetched = 0;
    std::size_t added = 0;
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (!isFirstHostArray(plan_, i)) continue;
      const Binding& array = plan_[i];
      const bool isSent = array.route.start == Route::Start::Sent;
      const bool isStreamed = cut.find(i) != nullptr;
      if (isStreamed && isSent) sent += array.arrayBytes;
      if (isStreamed && array.sharing.isKept) fetched += array.arrayBytes;
      // A whole output is sent after all, so that a failure leaves the elements that nothing wrote.
      if (!isStreamed && !isSent) added += array.arrayBytes;
    }
    const std::size_t hidden = plan_.kernel.may(kLoops) ? std::max(sent, fetched) : std::min(sent, fetched);
    return cut.cells > 1 && hidden >= limits_.pieceBytes && added <= hidden / 8;
  }

  bool cutForOverlap() {
    if (!mayGainFromOverlap()) return false;
    Cut cut = makeCut(Cut::Kind::Overlap, 1);
    return gainsFromOverlap(cut) && adopt(cut);
  }

  LaunchPlan& plan_;
  const Call& call_;
  const CutLimits& limits_ = plan_.queue.context.cutLimits;
  bool isWatched_ = false, isTimed_ = false;
  List<Helper> helpers_;
  std::size_t equals_ = 0;
  std::string whyNoCopy_;
};

}  // namespace clrun::CLRUN_DETAIL
