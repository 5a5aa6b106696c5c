#pragma once

// Runs a launch whose pieces are waited for. The calling thread works the first device and reports progress,
// and each further device gets a thread.

#include "../base/scoped_value.hpp"
#include "../plan/plan.hpp"
#include "piece_runner.hpp"
#include "reports.hpp"

namespace clrun::CLRUN_DETAIL {

class CutRun {
 public:
  CutRun(const LaunchPlan& plan, KernelEvents& events) : plan_(plan), events_(events), schedule_(plan) {}

  void run() {
    if (plan_.settings.debug) {
      const std::string& name = plan_.kernel.signature.name;
      plan_.queue.context.notes.add(
          name + " cut",
          name + ": its arrays do not fit the device, so it runs in pieces that are not checked");
    }
    leadWith(plan_.cut->equals);
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
    isAlone_ = true;
    if (schedule_.hasCellsLeft()) leadWith(0);  // A device that was to take them has withdrawn.

    events_.hasStarted = schedule_.hasStarted;
    if (schedule_.failure) reportFailure(plan_, schedule_);
    if (events_.last() != nullptr) Paces::note(plan_, schedule_.nanosForAll());
    if (lastTold_ != start_) tell(1);
  }

 private:
  void leadWith(std::size_t helpers) noexcept {
    const auto afterRun = [&](Reservation& reservation) {
      const double done = schedule_.fractionDone();
      if (isHeavy(plan_, schedule_.nanosForAllByNow(), done)) wake(kMaxSize);
      tellProgress(done, reservation);
    };
    try {
      withHostResources([&] {
        wake(helpers);
        PieceRunner(plan_, schedule_, 0, events_).run(afterRun);
      });
    } catch (...) {
      schedule_.fail(std::current_exception());
    }
  }

  void wake(std::size_t helpers) {
    while (!isAlone_ && threads_.size() < std::min(helpers, plan_.cut->helpers.size()))
      threads_.emplace_back([this, device = threads_.size() + 1] { help(device); });
  }

  void help(std::size_t device) {
    try {
      planShare(plan_, plan_.cut->helpers[device - 1], [&](const LaunchPlan& share) {
        KernelEvents events;
        PieceRunner(share, schedule_, device, events).run([](Reservation& /*none*/) {});
      });
    } catch (const std::exception&) {
      // The other devices do its share.
    }
    schedule_.withdraw(device);
  }

  bool tell(double done) const {
    const ScopedValue inside(isInProgressHandler(), true);
    return (*plan_.settings.onProgress)(plan_.kernel.signature.name, done);
  }

  // A handler that takes long may be waiting for a thread that uses the launch's buffers.
  void tellProgress(double done, Reservation& reservation) {
    if (!plan_.settings.onProgress || done == 1 ||
        static_cast<double>(hostNanos() - lastTold_) < kSliceNanos / 8)
      return;
    reservation.lapseAfter(static_cast<std::uint64_t>(kSliceNanos));
    const bool goesOn = tell(done);
    lastTold_ = hostNanos();
    if (!goesOn) fail<DeviceError>({"cancelled by onProgress"}, CL_INVALID_OPERATION);
  }

  const LaunchPlan& plan_;
  KernelEvents& events_;
  Schedule schedule_;
  std::vector<std::thread> threads_;
  bool isAlone_ = false;
  const std::uint64_t start_ = hostNanos();
  std::uint64_t lastTold_ = start_;
};

}  // namespace clrun::CLRUN_DETAIL
