#pragma once

// Launches that run under a watch, from their enqueueing until the application has heard what they found.
// Nothing here waits for the device. A watch's findings reach the host's memory by themselves: across the
// bus where the device can do that, and else by a read that follows the kernel.

#include <array>
#include <list>

#include "../base/find.hpp"
#include "../base/shared.hpp"
#include "../memory/host_memory.hpp"
#include "../rewrite/check_layout.hpp"

namespace clrun::CLRUN_DETAIL {

// Where one launch leaves its findings. A slot is never cleared, since each launch has a ticket of its own.
struct WatchSlot {
  using Findings = std::array<Finding, Finding::Assertion>;

  cl_mem buffer = nullptr;  // It starts with scratch memory, and the slots follow.
  std::uint32_t index = 0, ticket = 0;
  Findings* onHost = nullptr;
};

// It lives as long as the thread, and unlike the thread's id, is never taken for another's.
CLRUN_SHARED inline std::weak_ptr<const void> tokenOfThread() {
  thread_local const std::shared_ptr<const void> token = makeShared<char>();
  return token;
}

struct Watch {
  WatchSlot slot;
  const void* kernel = nullptr;
  std::uint64_t queue = 0;
  std::weak_ptr<const void> thread = tokenOfThread();
  bool isAwaited = false;  // Its own call waits for it, so no other is told.
  cl::Event done;
  // Throws for a finding, unless the policy lets it pass. Without a policy, it always throws.
  std::function<void(std::size_t, const Finding&, FindingPolicy*)> raise;

  // The lock of the Watches guards these.
  bool isOver = false;
  WatchSlot::Findings findings{};

  bool isOfThisThread() const { return thread.lock() == tokenOfThread().lock(); }
  bool isOwn(const Finding& finding) const { return finding.ticket == slot.ticket; }
  bool hasFindings() const {
    return anyOf(findings, [&](const Finding& finding) { return isOwn(finding); });
  }
};

class Watches {
 public:
  Watches(ContextState& context, BufferPool& pool, HostMemory& memory)
      : context_(context), pool_(pool), memory_(memory) {}

  // If so, a kernel's own event says when its findings are there.
  bool areWrittenAcrossBus() const {
    return context_.device.quirks.reachesHostMemory && context_.device.discreteGpu();
  }

  WatchSlot takeSlot() {
    std::unique_lock lock(mutex_);
    while (!running_.empty() && !isUnderWay(running_.front()->done)) settle(running_.begin());
    while (free_.empty()) {
      lock.unlock();
      std::list<Block> added = makeBlock();
      lock.lock();
      addSlots(added.front());
      blocks_.splice(blocks_.end(), added);
    }
    WatchSlot slot = free_.pop();
    lastTicket_ = lastTicket_ % 0xFFFFFFFF + 1;
    slot.ticket = lastTicket_;
    return slot;
  }

  // For a launch that has failed, once the device is done with it.
  void giveBack(const WatchSlot& slot) {
    const std::lock_guard lock(mutex_);
    free_.push(slot);
  }

  void add(std::shared_ptr<Watch> watch) {
    const std::lock_guard lock(mutex_);
    running_.push_back(std::move(watch));
    isEmpty_ = false;
  }

  // The caller has waited for this launch.
  void report(const std::shared_ptr<Watch>& watch) {
    std::unique_lock lock(mutex_);
    if (!watch->isOver) settle(std::find(running_.begin(), running_.end(), watch));
    unheard_.remove(watch);
    lock.unlock();
    tell(*watch, &context_.findings);
  }

  // The caller has waited for this queue. It also hears of its own launches on other queues, whose results it
  // may have read, and of those on queues that are gone. The first finding is thrown. That stands for the
  // kernel's other launches too, and those of other kernels are left for the next wait.
  void reportAll(std::uint64_t queue) {
    if (isEmpty_) return;
    const auto isDue = [&](const Watch& watch) {
      return watch.queue == queue || watch.queue == kClosed || watch.isOfThisThread();
    };
    std::list<std::shared_ptr<Watch>> due = take(isDue);
    try {
      for (; !due.empty(); due.pop_front()) tell(*due.front(), &context_.findings);
    } catch (...) {
      putBack(due);
      throw;
    }
  }

  // The queue's work has ended. If it was the context's last, this throws a finding that nobody has heard of.
  void closeQueue(std::uint64_t queue, bool isLast) {
    if (isEmpty_) return;
    const auto isDue = [&](Watch& watch) {
      if (watch.queue == queue) watch.queue = kClosed;
      return isLast && watch.queue != kTold;
    };
    for (const std::shared_ptr<Watch>& watch : take(isDue)) tell(*watch, nullptr);
  }

 private:
  static constexpr std::size_t kSlotsAcrossBus = 256;
  static constexpr std::uint64_t kClosed = 0;
  static constexpr std::uint64_t kTold = ~kClosed;  // Only its own thread has yet to hear of it.

  // Other devices may not share one buffer between queues, so there each has a single slot.
  struct Block {
    std::unique_ptr<FastMemory> pinned;
    cl::Buffer onDevice;
    WatchSlot::Findings onHost{};
  };

  std::list<Block> makeBlock() {
    std::list<Block> made(1);
    std::string zeros(
        kScratchBytes + (areWrittenAcrossBus() ? kSlotsAcrossBus : 1) * sizeof(WatchSlot::Findings), '\0');
    if (areWrittenAcrossBus()) {
      made.front().pinned = std::make_unique<FastMemory>(memory_, zeros.size());
      zeros.copy(made.front().pinned->data(), zeros.size());
      return made;
    }
    const cl_int status = pool_.withRoom([&] {
      cl_int result = CL_SUCCESS;
      made.front().onDevice() =
          clCreateBuffer(context_.handle(), CL_MEM_COPY_HOST_PTR, zeros.size(), zeros.data(), &result);
      return result;
    });
    checkStatus(status, "make room for a launch's findings");
    return made;
  }

  void addSlots(Block& block) {
    if (!block.pinned) {
      free_.push({block.onDevice(), 0, 0, &block.onHost});
      return;
    }
    auto* first = reinterpret_cast<WatchSlot::Findings*>(block.pinned->data() + kScratchBytes);
    cl_mem buffer = memory_.bufferAt(block.pinned->data());
    for (std::uint32_t i = 0; i < kSlotsAcrossBus; ++i) free_.push({buffer, i, 0, first + i});
  }

  void settle(std::list<std::shared_ptr<Watch>>::iterator place) {
    Watch& watch = **place;
    watch.findings = *watch.slot.onHost;
    watch.isOver = true;
    free_.push(watch.slot);
    if (!watch.isAwaited && watch.hasFindings()) return unheard_.splice(unheard_.end(), running_, place);
    running_.erase(place);
  }

  // Gives the launches with findings that are due.
  std::list<std::shared_ptr<Watch>> take(FunctionRef<bool(Watch&)> isDue) {
    std::list<std::shared_ptr<Watch>> due;
    const std::lock_guard lock(mutex_);
    for (auto next = running_.begin(); next != running_.end();) {
      const auto watch = next++;
      if (!isUnderWay((*watch)->done)) settle(watch);
    }
    for (auto next = unheard_.begin(); next != unheard_.end();) {
      const auto watch = next++;
      if (isDue(**watch)) due.splice(due.end(), unheard_, watch);
    }
    isEmpty_ = running_.empty() && unheard_.empty();
    return due;
  }

  // The first of these has been thrown. A thread still hears of its own launch, if that was at another
  // thread.
  void putBack(std::list<std::shared_ptr<Watch>>& due) {
    const void* told = due.front()->kernel;
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Watch>& watch : due) {
      if (watch->kernel == told) watch->queue = kTold;
    }
    unheard_.splice(unheard_.begin(), due);
    unheard_.remove_if([&](const std::shared_ptr<Watch>& watch) {
      return watch->queue == kTold &&
             (watch->thread.expired() || (watch->kernel == told && watch->isOfThisThread()));
    });
    isEmpty_ = false;
  }

  // A finding that the user lets pass is not told again.
  void tell(Watch& watch, FindingPolicy* policy) {
    // An overrun may explain a race, so it comes first.
    for (std::size_t kind = watch.findings.size(); kind-- != 0;) {
      std::unique_lock lock(mutex_);
      if (!watch.isOwn(watch.findings[kind])) continue;
      const Finding finding = watch.findings[kind];
      lock.unlock();
      watch.raise(kind, finding, policy);
      lock.lock();
      watch.findings[kind].ticket = 0;
    }
  }

  ContextState& context_;
  BufferPool& pool_;
  HostMemory& memory_;
  std::atomic<bool> isEmpty_{true};
  std::mutex mutex_;  // guards all below
  std::list<Block> blocks_;
  List<WatchSlot> free_;
  std::uint32_t lastTicket_ = 0;
  std::list<std::shared_ptr<Watch>> running_,
      unheard_;  // The first are under way, and the second have findings.
};

}  // namespace clrun::CLRUN_DETAIL
