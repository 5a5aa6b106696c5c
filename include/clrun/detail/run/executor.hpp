#pragma once

// Carries out a plan on one device, in three steps: it sends the arrays that stay whole, launches the pieces,
// and fetches the results. Every launch goes through these, and a whole launch is one piece. Blocking,
// asynchronous and debug calls differ only in who waits, and when.

#include "../base/find.hpp"
#include "placement.hpp"
#include "stand_ins.hpp"
#include "turns.hpp"
#include "watcher.hpp"

namespace clrun::CLRUN_DETAIL {

// Another thread has used a buffer while debug mode worked on a copy of it, so the launch must be made again.
struct Overtaken {};

class Executor {
  std::optional<Watcher> watcher_;  // After a failure it waits for the device, so it must outlive the turns.

 public:
  // `transfers` is null if the launch has no host memory, and nobody waits for it. `guards` is null outside
  // debug mode.
  Executor(const LaunchPlan& launched, TransferBatch* transfers, Guards* guards = nullptr)
      : plan(launched), turns(launched), transfers_(transfers), guards_(guards) {}

  const LaunchPlan& plan;
  LaunchTurns turns;
  Substitutes given;
  std::shared_ptr<Watch> watch;  // It is set by fetch(), if the launch has one.

  void send() {
    if (plan.watch) watcher_.emplace(plan).arm(given);
    // A turn must begin before a transfer locks the queue, and should not span a wait for the uploads.
    if (plan.waits == Waits::Later || plan.waits == Waits::Never) turns.open();
    if (plan.hasHostMemory()) sendHostArrays();
    if (plan.waits == Waits::BetweenSteps) {
      transfers_->touchHost();
      turns.reserve();
    }
    if (plan.has(Location::StandIn)) turns.during([&] { standIns_.emplace(plan).make(given); });
    if (guards_ == nullptr) return;
    guards_->placeBuffers(given);
    turns.during([&] { guards_->copyBuffersIn(); });
    guards_->arm(given);
  }

  // `counts` makes it a launch of its own in the statistics.
  void launch(const RangeData& piece, KernelEvents& events, bool counts, const cl::Event& uploaded = {}) {
    if (watcher_ && watcher_->needsKernelsEvent()) events.wanted = true;
    turns.during([&] {
      if (uploaded() != nullptr) awaitOnDevice(uploaded);
      const auto enqueue = [&] { enqueueKernel(plan, given, piece, events); };
      plan.has(Passed::Svm) ? handOverSvm(plan, enqueue) : enqueue();
    });
    if (counts) plan.kernel.tally.add(piece.offset == plan.range.offset ? plan.arrayBytes : 0);
    if (counts && plan.lanes) ++plan.queue.context.recorder.launchesWithLanes;
  }

  // If so, the kernel's own event can stand for the call.
  bool isKernelLast() const {
    const auto isCommand = [](const Copy& copy) { return copy.buffer != nullptr; };
    if (watcher_ && !watcher_->needsKernelsEvent()) return false;
    return !plan.has(Passed::Svm) && !standIns_ && guards_ == nullptr && !anyOf(downloads_, isCommand);
  }

  // Enqueues the rest of the call, and seals `transfers`. `last` is the event of the last piece, or null.
  void fetch(TransferBatch* transfers, const cl::Event& last) {
    if (watcher_ && !watch) watch = watcher_->handOver(last);
    if (guards_ != nullptr) guards_->inspect(given, watch);
    if (standIns_ || guards_ != nullptr) turns.during([&] { returnResults(); });
    const std::uint64_t position = turns.end();
    if (transfers == nullptr) return;
    transfers->follows(position);
    transfers->move(CopyDirection::ToHost, downloads_);
    transfers->seal(isKernelLast() ? last : cl::Event());
  }

 private:
  void sendHostArrays() {
    if (plan.has(Passed::Svm)) {
      preserveSvm(plan, *transfers_);
      transfers_->touchHost();
    }
    Traffic traffic = Placement(plan, *transfers_, guards_).placeAll(given);
    downloads_ = std::move(traffic.downloads);
    transfers_->move(CopyDirection::ToDevice, traffic.uploads);
  }

  void awaitOnDevice(const cl::Event& uploaded) const {
    plan.queue.submit("wait for an upload", [&](cl_command_queue queue, cl_event* event) {
      cl_event awaited = uploaded();
      return clEnqueueBarrierWithWaitList(queue, 1, &awaited, event);
    });
  }

  // Whether the kernel has changed only copies so far.
  bool canRunAgain() const {
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      if (plan[i].isOutput && plan[i].route.place != Location::Guarded) return false;
    }
    return !plan.kernel.may(kOtherEffects);
  }

  void returnResults() {
    if (guards_ != nullptr && turns.reservation->isOver() && canRunAgain()) throw Overtaken{};
    if (guards_ != nullptr) guards_->copyBuffersOut();
    if (standIns_) standIns_->returnResults(given);
  }

  TransferBatch* const transfers_;
  Guards* const guards_;
  std::optional<StandIns> standIns_;
  Copies downloads_;
};

}  // namespace clrun::CLRUN_DETAIL
