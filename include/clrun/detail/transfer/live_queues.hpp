#pragma once

// Sees to it that a process ends cleanly, whatever its queues are doing.

#include <cstdlib>
#include <list>

#include "queue_state.hpp"

namespace clrun::CLRUN_DETAIL {

class LiveQueues {
 public:
  // A forked child leaves its parent's alone: their work will never end there, nor their threads.
  static std::shared_ptr<QueueState> make(std::shared_ptr<MemoryPools> pools,
                                          const cl::CommandQueue& adopted = {}) {
    std::shared_ptr<QueueState> queue(new QueueState(std::move(pools), adopted), [](QueueState* unused) {
      if (!unused->isInherited()) retire(unused);
    });
    queue->self = queue;
    if (queue->device.quirks.stopsAtExit) drainAtExit(queue->device);
    const std::lock_guard lock(list().mutex);
    list().queues.remove_if([](const std::weak_ptr<QueueState>& other) { return other.expired(); });
    list().queues.push_back(queue);
    return queue;
  }

  // The queue that this handle is part of; null if it is none of the library's.
  static std::shared_ptr<QueueState> find(cl_command_queue handle) {
    for (const std::shared_ptr<QueueState>& queue : all()) {
      if (queue->commands.isMadeOf(handle)) return queue;
    }
    return nullptr;
  }

  // A driver may be compiling a kernel while exit() destroys its compiler, some of which is made at the first
  // build, and some at the first launch. So the sooner this runs at exit, the better.
  static void drainAtExit(const DeviceInfo& device) {
    constexpr int kMostHandlers = 8;
    const bool isEarly = list().handlers++ < kMostHandlers;
    if (device.quirks.stopsAtExit) list().hasDriverThatStops = true;
    if (isEarly) std::atexit([] { list().hasDriverThatStops ? void(++forkCount()) : drain(); });
#ifndef _WIN32
    // A thread's objects are destroyed before any static one, if it is the thread that calls exit().
    struct Guard {
      ~Guard() {
        drain();
        if (const auto next = afterDrain.load()) next();
        if (list().hasDriverThatStops) ++forkCount();
      }
    };
    if (std::this_thread::get_id() == kFirstThread) {
      thread_local const Guard guard;
    } else if (isEarly && device.quirks.compilerStartsLate) {
      // This thread may merely be ending, so it waits less, and leaves a handler that comes before the
      // compiler's.
      struct BriefGuard {
        ~BriefGuard() {
          drain(kPatience / 6);
          std::atexit([] { drain(); });
        }
      };
      thread_local const BriefGuard guard;
    }
#endif
  }

  static constexpr std::uint64_t kPatience = 28'000'000'000;
  static inline std::atomic<void (*)()> afterDrain{nullptr};  // also before any static object is destroyed

  // A kernel that never ends must not keep the process alive.
  static void drain(std::uint64_t patience = kPatience) noexcept {
    const Pauses sinceStart;
    for (const std::shared_ptr<QueueState>& queue : all()) {
      awaitWork(*queue, elapsed(sinceStart.waitedNanos(), patience), 0);
      queue->failures.print();
    }
  }

  // For a queue that stays, though its last user has gone.
  static void close(QueueState& queue) noexcept {
    if (awaitWork(queue, kPatience, kStallNanos)() == nullptr) queue.close();
  }

 private:
  // Nobody has this queue any more, but its work had not ended, and still uses what the queue owns.
  struct Abandoned {
    std::shared_ptr<QueueState> queue;
    cl::Event end;
  };

  struct List {
    std::mutex mutex;  // guards the next three
    std::list<std::weak_ptr<QueueState>> queues;
    std::list<Abandoned> abandoned;
    cl::Event overdue;  // It ends with the work that the patience has last run out on.
    std::atomic<int> handlers{0};
    std::atomic<bool> hasDriverThatStops{false};
  };

  static inline const std::thread::id kFirstThread = std::this_thread::get_id();

  static List& list() { return ofThisProcess<List>(); }

  static std::vector<std::shared_ptr<QueueState>> all() {
    std::vector<std::shared_ptr<QueueState>> queues;
    const std::lock_guard lock(list().mutex);
    for (const std::weak_ptr<QueueState>& entry : list().queues) {
      if (auto queue = entry.lock()) queues.push_back(std::move(queue));
    }
    for (const Abandoned& entry : list().abandoned) queues.push_back(entry.queue);
    return queues;
  }

  // Returns null if the queue's work has ended, and else an event that ends with it. The patience is spent
  // only once on a kernel that does not end, however many queues and handlers come to wait.
  static cl::Event awaitWork(QueueState& queue, std::uint64_t patience, std::uint64_t heldNanos) noexcept {
    constexpr std::uint64_t kRestOfPatience = 50'000'000;
    if (queue.device.isLostToFork()) return {};
    try {
      std::unique_lock lock(list().mutex);
      if (list().overdue() != nullptr && !hasEnded(list().overdue)) patience = kRestOfPatience;
      lock.unlock();
      cl::Event end = queue.commands.drain(patience, heldNanos);
      const bool isOverdue =
          end() != nullptr && patience > kPatience / 2 && !queue.commands.timeline->isHeld();
      lock.lock();
      if (isOverdue) list().overdue = end;
      return end;
    } catch (const std::exception&) {
      return {};  // A queue that has failed has stopped as well.
    }
  }

  static void retire(QueueState* unused) noexcept {
    std::list<Abandoned> ended;  // These are destroyed under no lock.
    std::shared_ptr<QueueState> queue(unused);
    cl::Event end = awaitWork(*queue, kPatience, kStallNanos);
    const std::lock_guard lock(list().mutex);
    std::list<Abandoned>& abandoned = list().abandoned;
    for (auto entry = abandoned.begin(); entry != abandoned.end();) {
      const auto current = entry++;
      if (!isUnderWay(current->end)) ended.splice(ended.end(), abandoned, current);
    }
    (end() != nullptr ? abandoned : ended).push_back({std::move(queue), std::move(end)});
  }
};

}  // namespace clrun::CLRUN_DETAIL
