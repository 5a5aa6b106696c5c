#pragma once

// Gives a watch its memory, and leaves the launch with the context's Watches, which tell of its findings at a
// later wait.

#include "device_findings.hpp"
#include "enqueue.hpp"

namespace clrun::CLRUN_DETAIL {

// It has all that it needs to speak of a launch after the call.
struct WatchVoice {
  std::shared_ptr<const ProgramState> program;
  std::shared_ptr<const KernelCopy> copy;
  LaunchWords words;

  void operator()(std::size_t kind, const Finding& finding, FindingPolicy* policy) const {
    constexpr const char* kAftermath =
        ". Only the data could show this, so the kernel has run, and its arrays may have changed";
    const FindingReader reader(words, copy->build->checks);
    const Witness witness = kind == Finding::Race ? reader.raceOf(finding) : reader.overrunOf(finding);
    const auto raise = [&] {
      if (kind == Finding::Race) failKernel(words.kernel, {describeRace(words, witness), kAftermath});
      failKernel<BoundsError>(words.kernel, {reader.describeOverrun(witness), kAftermath},
                              CL_INVALID_KERNEL_ARGS);
    };
    policy != nullptr ? policy->judge(words.subject(subjectOf(words.code, witness)), raise) : raise();
  }
};

class Watcher {
 public:
  explicit Watcher(const LaunchPlan& plan) : plan_(plan), queue_(plan.queue), slot_(watches_.takeSlot()) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  ~Watcher() {
    if (isHandedOver_) return;
    queue_.finishQuietly();
    shadows_.giveBack(*queue_.pools);
    watches_.giveBack(slot_);
  }

  bool needsKernelsEvent() const { return watches_.areWrittenAcrossBus(); }

  void arm(Substitutes& given) {
    auto setup = readAs<CheckSetup>(plan_.watch->setup.data());
    setup.ticket = slot_.ticket;
    setup.slot = slot_.index;
    given.watchSetup = plan_.watch->setup;
    given.watchSetup.replace(0, sizeof setup, bytesOfKey(setup));
    given.checkLog = given.shadows = slot_.buffer;
    const std::size_t bytes = plan_.watch->shadowBytes;
    if (bytes == 0) return;
    queue_.releaseParked();
    given.shadows =
        shadows_.buffers.emplace_back(queue_.pools->pool.take(bytes, queue_.device.maxAlloc)).handle();
    queue_.submit("clear a watch's shadows", [&](cl_command_queue queue, cl_event* /*none*/) {
      return enqueueZeros(queue_.device, queue, given.shadows, bytes);
    });
  }

  // `last` is the event of the last piece.
  std::shared_ptr<Watch> handOver(const cl::Event& last) {
    auto watch = std::make_shared<Watch>();
    watch->slot = slot_;
    watch->kernel = &plan_.kernel;
    watch->queue = queue_.id;
    watch->isAwaited = plan_.waits >= Waits::AtEnd;
    watch->raise = WatchVoice{plan_.kernel.program.shared_from_this(), plan_.copy, LaunchWords(plan_)};
    watch->done = last;
    if (!needsKernelsEvent()) {
      const auto read = [&](cl_command_queue queue, cl_event* event) {
        return clEnqueueReadBuffer(queue, slot_.buffer, CL_FALSE, kScratchBytes, sizeof *slot_.onHost,
                                   slot_.onHost, 0, nullptr, event);
      };
      Tracking tracking{&watch->done};
      tracking.keepsQueue = plan_.waits == Waits::Later;
      queue_.submit("fetch a watch's findings", read, tracking);
    }
    if (!shadows_.buffers.empty()) queue_.park(shadows_, watch->done);
    watches_.add(watch);
    isHandedOver_ = true;
    return watch;
  }

 private:
  const LaunchPlan& plan_;
  QueueState& queue_;
  Watches& watches_ = queue_.pools->watches;
  const WatchSlot slot_;
  BorrowedMemory shadows_;
  bool isHandedOver_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
