#pragma once

// Launches that run under a watch, from their enqueueing until the application has heard what they found.
// Nothing here waits for the device. A watch's findings reach the host's memory by themselves: across the
// bus where the device can do that, and else by a read that follows the kernel.

#include <array>
#include <list>
#include <thread>

#include "../memory/host_memory.hpp"
#include "../rewrite/check_layout.hpp"

namespace clrun::CLRUN_DETAIL {

// Where one launch leaves its findings. A slot is never cleared, since each launch has a ticket of its own.
struct WatchSlot {
  using Findings = std::array<Finding, 2>;

  cl_mem buffer = nullptr;  // It starts with scratch memory, and the slots follow.
  std::uint32_t index = 0, ticket = 0;
  Findings* onHost = nullptr;
};

struct Watch {
  WatchSlot slot;
  std::uint64_t queue = 0;
  std::thread::id thread = std::this_thread::get_id();
  bool isAwaited = false;  // Its own call waits for it, so no other is told.
  cl::Event done;
  // Throws for a finding, unless the policy lets it pass. Without a policy, it always throws.
  std::function<void(Finding::Kind, const Finding&, FindingPolicy*)> raise;

  // The lock of the Watches guards these.
  bool isOver = false;
  WatchSlot::Findings findings{};

  bool has(Finding::Kind kind) const { return findings[kind].ticket == slot.ticket; }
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
  // may have read, and of those on queues that are gone. The first finding is thrown, and the others most
  // likely follow from it.
  void reportAll(std::uint64_t queue) {
    if (isEmpty_) return;
    const auto isDue = [&](const Watch& watch) {
      return watch.queue == queue || watch.queue == kClosed || watch.thread == std::this_thread::get_id();
    };
    for (const std::shared_ptr<Watch>& watch : take(isDue)) tell(*watch, &context_.findings);
  }

  // The queue's work has ended. If it was the context's last, this throws a finding that nobody has heard of.
  void closeQueue(std::uint64_t queue, bool isLast) {
    if (isEmpty_) return;
    const auto isDue = [&](Watch& watch) {
      if (watch.queue == queue) watch.queue = kClosed;
      return isLast;
    };
    for (const std::shared_ptr<Watch>& watch : take(isDue)) tell(*watch, nullptr);
  }

 private:
  static constexpr std::size_t kSlotsAcrossBus = 256;
  static constexpr std::uint64_t kClosed = 0;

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
    if (!block.pinned) return void(free_.push({block.onDevice(), 0, 0, &block.onHost}));
    auto* first = reinterpret_cast<WatchSlot::Findings*>(block.pinned->data() + kScratchBytes);
    cl_mem buffer = memory_.bufferAt(block.pinned->data());
    for (std::uint32_t i = 0; i < kSlotsAcrossBus; ++i) free_.push({buffer, i, 0, first + i});
  }

  void settle(std::list<std::shared_ptr<Watch>>::iterator place) {
    Watch& watch = **place;
    watch.findings = *watch.slot.onHost;
    watch.isOver = true;
    free_.push(watch.slot);
    if (!watch.isAwaited && (watch.has(Finding::Outside) || watch.has(Finding::Race)))
      return unheard_.splice(unheard_.end(), running_, place);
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

  // A finding that the user lets pass is not told again.
  void tell(Watch& watch, FindingPolicy* policy) {
    for (const Finding::Kind kind : {Finding::Outside, Finding::Race}) {
      std::unique_lock lock(mutex_);
      if (!watch.has(kind)) continue;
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
