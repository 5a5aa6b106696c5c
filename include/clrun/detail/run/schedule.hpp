#pragma once

// Hands out the cells of a cut launch in runs, to devices as they become free, and keeps what became of them.
// A run is as long as its windows allow. Where time matters, a device starts with a sliver, and each later
// run is sized to the speed that the last one showed.

#include <exception>
#include <mutex>

#include "../plan/pace.hpp"

namespace clrun::CLRUN_DETAIL {

class Schedule {
 public:
  // The first device and its equals start at once, and each of them gets a run.
  explicit Schedule(const LaunchPlan& plan) : cut_(*plan.cut), unstarted_(cut_.equals + 1) {
    devices_.growTo(cut_.helpers.size() + 1);
    for (std::size_t i = 0; i < unstarted_; ++i) devices_[i].isAwaited = true;
    if (!cut_.isTimed) return;
    fewest_ = cut_.fewestCells;
    // Items may take unequal times, so a cheap start must not lead to a huge slice.
    const bool isShort = isKnownToTakeUnder(plan, kSliceNanos / 8);
    most_ = cut_.cells / (isShort ? 4 : 32);
    first_ = isShort ? cut_.cells / 16 : 1;
  }

  // An empty run tells the device to stop.
  Span next(std::size_t device) {
    const std::lock_guard lock(mutex_);
    Device& self = devices_[device];
    unstarted_ -= std::exchange(self.isAwaited, false) ? 1 : 0;
    const std::size_t left = cut_.cells - next_;
    const bool mayGoOn = !failure && left > (self.last != 0 ? unstarted_ : 0);
    const std::size_t count = mayGoOn ? fitted(std::min(wantedBy(self, left), left)) : 0;
    self.isRetired = count == 0;
    self.last = count;
    next_ += count;
    return {next_ - count, next_};
  }

  // For a device that cannot run the kernel.
  void withdraw(std::size_t device) {
    const std::lock_guard lock(mutex_);
    unstarted_ -= std::exchange(devices_[device].isAwaited, false) ? 1 : 0;
  }

  void finished(std::size_t device, Span run, std::uint64_t nanos) {
    const std::lock_guard lock(mutex_);
    Device& self = devices_[device];
    self.nanosPerCell = static_cast<double>(nanos + 1) / static_cast<double>(run.size());
    self.nanos += static_cast<double>(nanos);
    self.cells += run.size();
    ++self.runs;
    done_ += run.size();
    completed.push(run);
  }

  // Only the first failure counts.
  void fail(std::exception_ptr cause) {
    const std::lock_guard lock(mutex_);
    if (!failure) failure = std::move(cause);
  }

  void noteUnfetched(std::size_t argument) {
    const std::lock_guard lock(mutex_);
    unfetched.push(argument);
  }

  bool hasCellsLeft() {
    const std::lock_guard lock(mutex_);
    return !failure && next_ != cut_.cells;
  }

  double fractionDone() {
    const std::lock_guard lock(mutex_);
    return static_cast<double>(done_) / static_cast<double>(cut_.cells);
  }

  // These are for the first device alone, and for its own thread. Its first run has costs that do not return.
  double nanosForAll() const {
    return devices_[0].nanos / static_cast<double>(devices_[0].cells) * static_cast<double>(cut_.cells);
  }
  double nanosForAllByNow() const {
    return devices_[0].runs < 2 ? 0 : devices_[0].nanosPerCell * static_cast<double>(cut_.cells);
  }

  // Read these once the devices have stopped.
  std::exception_ptr failure;
  List<Span> completed;
  List<std::size_t> unfetched;          // These whole outputs could not be fetched.
  std::atomic<bool> hasStarted{false};  // Some kernel has been enqueued.
  std::atomic<bool> isTorn{false};      // Some item that is not complete may have changed memory.

 private:
  struct Device {
    double nanosPerCell = 0, nanos = 0;
    std::size_t last = 0, cells = 0, runs = 0;
    bool isAwaited = false, isRetired = false;
  };

  std::size_t wantedBy(const Device& self, std::size_t left) const {
    if (!cut_.isTimed && devices_.size() == 1) return left;
    if (self.nanosPerCell == 0)
      return std::max({fewest_, cut_.isTimed ? first_ : cut_.cells / 128, std::size_t{1}});
    double wanted = 4 * static_cast<double>(self.last);
    if (cut_.isTimed)
      wanted = std::min({wanted, kSliceNanos / self.nanosPerCell, static_cast<double>(most_)});

    double totalSpeed = 0;
    double fastest = 0;
    for (const Device& other : devices_) {
      if (other.isRetired || (other.last == 0 && !other.isAwaited)) continue;
      const double speed = 1 / (other.nanosPerCell != 0 ? other.nanosPerCell : self.nanosPerCell);
      totalSpeed += speed;
      fastest = std::max(fastest, speed);
    }
    // A device takes half of its share of what is left, so that all end together.
    const double ownSpeed = 1 / self.nanosPerCell;
    const double share = static_cast<double>(left) * ownSpeed / totalSpeed;
    if (ownSpeed < fastest && share < static_cast<double>(fewest_)) return 0;
    if (ownSpeed < totalSpeed) wanted = std::min(wanted, share / 2);
    return std::max(fewest_, static_cast<std::size_t>(wanted));
  }

  // How many of the next cells can be one run.
  std::size_t fitted(std::size_t count) const {
    constexpr std::size_t kMostPieces = 256;
    if (!cut_.streamed.empty()) count = std::min(count, kMostPieces * cut_.cellsPerPiece);
    if (count > 1 && cut_.isLeftOver(next_ + count - 1)) --count;
    for (; cut_.kind == Cut::Kind::Windows && count > 1; count = count * 3 / 4) {
      std::size_t bytes = 0;
      for (const StreamedArray& array : cut_.streamed)
        bytes += array.over({next_, next_ + count}).touched.size();
      if (bytes <= cut_.windowBytes) break;
    }
    return count;
  }

  const Cut& cut_;
  std::size_t fewest_ = 1, first_ = 1, most_ = 1;
  std::mutex mutex_;  // guards all below, and the first three of the public members
  List<Device> devices_;
  std::size_t unstarted_, next_ = 0, done_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
