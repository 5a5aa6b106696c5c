#pragma once

// One device's part in a launch whose pieces are waited for. It takes runs of cells until there are none
// left. Pieces run in order, so on one device they see each other's writes.
//
// After a failure or a cancel, it fetches the results of every piece that did run. The host then holds
// exactly the results of the items that the schedule lists as complete.

#include "../base/find.hpp"
#include "../plan/choose_cut.hpp"
#include "executor.hpp"
#include "schedule.hpp"
#include "windows.hpp"

namespace clrun::CLRUN_DETAIL {

class PieceRunner {
 public:
  // `plan` is for this runner's device, and `events` gets its first and its last kernel's.
  PieceRunner(const LaunchPlan& plan, Schedule& schedule, std::size_t device, KernelEvents& events)
      : plan_(plan),
        queue_(plan.queue),
        cut_(*plan.cut),
        schedule_(schedule),
        device_(device),
        events_(events) {}

  // A failure goes to the schedule. `afterRun` may throw.
  void run(FunctionRef<void(Reservation&)> afterRun) {
    attempt([&] {
      executor_.send();
      Reservation& reservation = *executor_.turns.reservation;
      for (Span cells = schedule_.next(device_); !cells.empty(); cells = schedule_.next(device_)) {
        reservation.renew();
        if (!runCells(cells)) return;
        afterRun(reservation);
      }
    });
    if (hasRun_ && (isStuck_ || !fetchWholeArrays())) noteUnfetched();
  }

 private:
  struct Piece {
    Span cells;
    Span downloads;             // These are its places in the pipeline's list.
    cl::Event uploaded, ended;  // The first is null if the uploads are in the kernel's own queue.
  };

  bool attempt(FunctionRef<void()> action) {
    try {
      withHostResources(action);
      return true;
    } catch (...) {
      schedule_.fail(std::current_exception());
      return false;
    }
  }

  bool attemptAnew(FunctionRef<void(TransferBatch&)> action) {
    TransferBatch transfers(queue_, TransferBatch::Mode::Blocking);
    return attempt([&] { action(transfers); });
  }

  bool fetchWholeArrays() {
    const auto fetch = [&](TransferBatch& transfers) {
      executor_.fetch(&transfers, events_.last);
      events_.watch = executor_.watch;
      transfers.complete();
    };
    return attempt([&] { fetch(wholeArrays_); }) || attemptAnew(fetch);
  }

  void noteUnfetched() {
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (isFirstHostArray(plan_, i) && plan_[i].sharing.isKept && plan_[i].route.place != Location::Window)
        schedule_.noteUnfetched(i);
    }
  }

  cl::Event launch(Piece& piece, bool isFirstOfRun) {
    RangeData range = cut_.rangeOf(piece.cells);
    range.block = plan_.range.block;
    KernelEvents events;
    events.wanted = true;
    events.timed = events_.timed;
    const auto noteOutcome = [&] {
      hasRun_ = hasRun_ || events.hasStarted;
      if (events.hasStarted) schedule_.hasStarted = true;
      isStuck_ = events.hasStarted && !events.isEnqueued;
      if (events.isEnqueued) piece.ended = events.last;
    };
    try {
      executor_.launch(range, events, isFirstOfRun && (!hasRun_ || cut_.kind == Cut::Kind::Windows),
                       piece.uploaded);
    } catch (...) {
      noteOutcome();
      throw;
    }
    noteOutcome();
    if (events_.first() == nullptr) events_.first = events.first() != nullptr ? events.first : events.last;
    events_.last = events.last;
    queue_.commands.flush();
    return events.last;
  }

  // With more than one command, the results wait beside the arrays until all have arrived.
  void fetchPiece(TransferBatch& transfers, const Copies& all, Span own) const {
    Copies copies(all.data() + own.begin, all.data() + own.end);
    for (Copy& copy : copies) {
      if ((copies.size() > 1 || copy.pitch != 0) && !windows_.isInPlace(copy.buffer)) transfers.bounce(copy);
    }
    transfers.move(CopyDirection::ToHost, copies);
    transfers.seal();
    transfers.complete();
  }

  // For the process, as the driver's fault is. Such devices share their cores, so taking turns costs little.
  CLRUN_SHARED static std::mutex& oneKernelAtATime() {
    static std::mutex instance;
    return instance;
  }

  // Sends, runs and fetches a single piece. `start` is moved past any wait for another device.
  void runAlone(Piece& piece, Pipeline& work, TransferBatch& transfers, std::uint64_t& start) {
    transfers.move(CopyDirection::ToDevice, work.uploads);
    std::unique_lock turn(oneKernelAtATime(), std::defer_lock);
    if (queue_.device.quirks.abortsOnConcurrentKernels && plan_.isShared) {
      turn.lock();
      start = hostNanos();
    }
    queue_.commands.checkWait(queue_.context.wait(launch(piece, true)));
    if (turn) turn.unlock();
    fetchPiece(transfers, work.downloads, piece.downloads);
    work.done = 1;
  }

  // After a failure, it fetches the results of the pieces that were enqueued and not yet fetched.
  void salvage(const std::vector<Piece>& pieces, Pipeline& work) {
    queue_.finishQuietly();
    for (; work.done < pieces.size() && pieces[work.done].ended() != nullptr; ++work.done) {
      const Piece& piece = pieces[work.done];
      const auto fetch = [&](TransferBatch& transfers) {
        if (piece.uploaded() != nullptr) waitFor(piece.uploaded);
        waitFor(piece.ended);
        fetchPiece(transfers, work.downloads, piece.downloads);
      };
      if (attemptAnew(fetch)) continue;
      isStuck_ = true;
      return;
    }
  }

  std::unique_lock<std::mutex> tryToOverlap() const {
    const bool areApart = allOf(cut_.streamed, std::mem_fn(&StreamedArray::isApart));
    if (!canOverlap(queue_.device) || cut_.streamed.empty() || !areApart) return {};
    return queue_.pools->rings.tryPermit();
  }

  // Returns false after a failure.
  bool runCells(Span cells) {
    TransferBatch transfers(queue_, TransferBatch::Mode::Blocking);
    windows_.open(cells, transfers, executor_.given);
    const std::unique_lock overlaps = tryToOverlap();

    std::vector<Piece> pieces;
    const auto launchPiece = [&](std::size_t piece, const cl::Event& uploaded) {
      pieces[piece].uploaded = uploaded;
      return launch(pieces[piece], piece == 0);
    };
    Pipeline work{{}, {}, {}, launchPiece};
    const std::size_t each = overlaps ? cut_.cellsPerPiece : cells.size();
    for (std::size_t first = cells.begin; first < cells.end; first += each) {
      const Span own{first, std::min(first + each, cells.end)};
      const std::size_t before = work.downloads.size();
      windows_.addTraffic(own, work);
      pieces.push_back({own, {before, work.downloads.size()}, {}, {}});
      work.stops.push_back({work.uploads.size(), work.downloads.size()});
    }

    std::uint64_t start = hostNanos();
    const bool hasWorked =
        attempt([&] { overlaps ? transfers.overlap(work) : runAlone(pieces[0], work, transfers, start); });
    hasWorked ? queue_.commands.noteCallerWaited() : salvage(pieces, work);
    if (isStuck_ && writesWhereTheCallerSees()) schedule_.isTorn = true;
    if (work.done != 0)
      schedule_.finished(device_, {cells.begin, pieces[work.done - 1].cells.end}, hostNanos() - start);
    return hasWorked;
  }

  bool writesWhereTheCallerSees() const {
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (!plan_[i].isOutput) continue;
      if (!plan_[i].is(Passed::HostArray) || queue_.device.unified) return true;
      if (queue_.pools->hostMemory.find(plan_.args[i].data).kind == HostKind::Pinned) return true;
    }
    return false;
  }

  const LaunchPlan& plan_;
  QueueState& queue_;
  const Cut& cut_;
  Schedule& schedule_;
  const std::size_t device_;
  KernelEvents& events_;
  // The batch waits for the device before the windows' memory goes back to the pool.
  Windows windows_{plan_};
  TransferBatch wholeArrays_{queue_, TransferBatch::Mode::Blocking};
  Executor executor_{plan_, &wholeArrays_};
  bool hasRun_ = false;
  bool isStuck_ = false;  // The device has run items whose results could not be fetched.
};

}  // namespace clrun::CLRUN_DETAIL
