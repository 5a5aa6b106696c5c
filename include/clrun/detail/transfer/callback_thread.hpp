#pragma once

#include <condition_variable>
#include <cstdio>
#include <functional>
#include <list>
#include <set>

#include "../base/find.hpp"
#include "live_queues.hpp"
#include "pending_call.hpp"

namespace clrun::CLRUN_DETAIL {

// The thread that runs the application's callbacks. It polls: a driver's own callbacks may call almost
// nothing, some never come after a failure, and Wine has none.
class CallbackThread {
 public:
  using Callback = std::function<void(std::exception_ptr)>;

  // `call` may be null, for work that is done. With an empty `callback`, the call is only completed.
  static void add(std::shared_ptr<PendingCall> call, Callback callback) {
    if (call) call->checkNotInherited();
    CallbackThread& self = instance();
    const std::lock_guard lock(self.mutex_);
    if (!self.thread_.joinable() && !self.stopping_) {
      self.thread_ = withHostResources([&] { return startLastingThread([&self] { self.serve(); }); });
      std::atexit(LiveQueues::afterDrain = [] { instance().stop(); });
    }
    Entry entry{call, std::move(callback), QueueState::newId(), {}, {}};
    entry.isFromCallback = self.server_ == std::this_thread::get_id();
    if (call && entry.callback) {
      call->hasCallbacks = call->queue->hasCallbacks = true;
      entry.owners = {call->id, call->queue->id};
      for (const std::uint64_t owner : entry.owners) self.unfinished_.emplace(owner, entry.id);
      self.guardArrays(entry);
    }
    self.added_.push_back(std::move(entry));
    self.changed_.notify_one();
  }

  // Waits for the callbacks that a call or a queue got before the id `before` was drawn. Their work has
  // ended. Returns false if they take longer than `seconds`. A callback cannot wait for them, and runs them.
  static bool await(std::uint64_t owner, std::uint64_t before, double seconds = kForEver) {
    CallbackThread& self = instance();
    std::unique_lock lock(self.mutex_);
    const auto areDone = [&] {
      return self.unfinished_.lower_bound({owner, 0}) == self.unfinished_.lower_bound({owner, before});
    };
    if (areDone()) return true;
    if (self.server_ == std::this_thread::get_id()) {
      self.waiting_.splice(self.waiting_.end(), self.added_);
      lock.unlock();
      self.runNested(owner);
      return true;
    }
    self.isAwaited_ = true;
    self.changed_.notify_one();
    return self.ran_.wait_for(lock, std::chrono::duration<double>(std::min(seconds, kForEver)), areDone);
  }

  // A callback may use the arrays of its call, so a later use of them waits for it, unless it is made from a
  // callback. Returns whether there was one to wait for.
  static bool awaitUsers(const HostUse& use) {
    if (guardCount().load() == 0) return false;
    CallbackThread& self = instance();
    std::unique_lock lock(self.mutex_);
    const auto isFree = [&] { return self.guarded_.findConflict(use) == nullptr; };
    if (self.server_ == std::this_thread::get_id() || isFree()) return false;
    self.isAwaited_ = true;
    self.changed_.notify_one();
    self.ran_.wait(lock, isFree);
    return true;
  }

  // Counts the callbacks that have guarded arrays, and have ended.
  CLRUN_SHARED static Counter& guardsEnded() {
    static Counter count{0};
    return count;
  }

  static constexpr double kForEver = 1e9;

 private:
  struct Entry {
    std::shared_ptr<PendingCall> call;
    Callback callback;
    std::uint64_t id;
    std::array<std::uint64_t, 2> owners;  // These are the ids of its call and its queue.
    std::shared_ptr<HostUseList> arrays;  // It is null if the callback guards none.
    bool isFromCallback = false;
  };

  static CallbackThread& instance() { return ofThisProcess<CallbackThread>(); }

  // This spares most calls the lock.
  CLRUN_SHARED static std::atomic<std::size_t>& guardCount() {
    static std::atomic<std::size_t> count{0};
    return count;
  }

  void guardArrays(Entry& entry) {
    auto arrays = std::make_shared<HostUseList>();
    for (const HostUse& use : entry.call->hostUses) {
      if (!use.isTemporary) arrays->add(use);
    }
    if (arrays->empty()) return;
    guarded_.add(*arrays, arrays);
    entry.arrays = std::move(arrays);
    ++guardCount();
  }

  void serve() {
    constexpr std::uint64_t kShortest = 20'000, kLongest = 1'000'000;
    for (std::uint64_t pause = kShortest;;) {
      std::unique_lock lock(mutex_);
      server_ = std::this_thread::get_id();
      const auto isNews = [this] { return stopping_ || isAwaited_ || !added_.empty(); };
      waiting_.empty() ? changed_.wait(lock, isNews)
                       : void(changed_.wait_for(lock, std::chrono::nanoseconds(pause), isNews));
      if (std::exchange(isAwaited_, false) || !added_.empty()) pause = kShortest;
      waiting_.splice(waiting_.end(), added_);
      const bool isLast = stopping_;
      lock.unlock();
      if (isLast) LiveQueues::drain();
      takeEnded();
      pause = due_.empty() ? std::min(2 * pause, kLongest) : kShortest;
      while (!due_.empty()) runFrom(due_, due_.begin());
      lock.lock();
      if (isLast && (added_.empty() || hostNanos() > deadline_)) return;
    }
  }

  // Looks from last to first, so that no call is seen to end before an earlier one of its queue.
  void takeEnded() {
    for (auto after = waiting_.end(); after != waiting_.begin();) {
      const auto entry = std::prev(after);
      hasEnded(*entry) ? due_.splice(due_.begin(), waiting_, entry) : void(after = entry);
    }
  }

  static bool hasEnded(const Entry& entry) {
    return !entry.call || !isUnderWay(entry.call->transfers.done());
  }

  // Takes the entry out of its list first, since its callback may run others.
  void runFrom(std::list<Entry>& list, std::list<Entry>::iterator place) {
    Entry entry = std::move(*place);
    list.erase(place);
    const std::uint64_t outer = std::exchange(runningSince_, QueueState::newId());
    ++depth_;
    run(entry);
    --depth_;
    runningSince_ = outer;

    const std::lock_guard lock(mutex_);
    for (const std::uint64_t owner : entry.owners) unfinished_.erase({owner, entry.id});
    if (entry.arrays) {
      guarded_.remove(*entry.arrays, entry.arrays.get());
      ++guardsEnded();
      --guardCount();
    }
    ran_.notify_all();
  }

  // For a wait inside a callback. It runs the callbacks that this one has itself given to the awaited call or
  // queue, and leaves older ones in their order. A chain in which each callback waits for the next must not
  // use up the stack, so past some depth they are left for later.
  void runNested(std::uint64_t owner) {
    constexpr std::size_t kDeepest = 256;
    const auto isAwaited = [&](const Entry& entry) {
      const bool isOfOwner = entry.owners[0] == owner || entry.owners[1] == owner;
      return isOfOwner && entry.isFromCallback && entry.id > runningSince_ && hasEnded(entry);
    };
    for (std::list<Entry>* list : {&due_, &waiting_}) {
      while (depth_ < kDeepest) {
        const auto next = findIf(*list, isAwaited);
        if (next == list->end()) break;
        runFrom(*list, next);
      }
    }
  }

  static void run(Entry& entry) {
    if (!entry.callback) return std::exchange(entry.call, nullptr)->completeQuietly();
    const Callback callback = std::exchange(entry.callback, nullptr);
    std::exception_ptr failure;
    try {
      if (entry.call) entry.call->complete();
    } catch (...) {
      failure = std::current_exception();
    }
    entry.call.reset();  // the callback may be what lets the program end
    try {
      callback(failure);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "clrun: a callback threw, and there is nobody to catch it: %s\n", error.what());
    } catch (...) {
      std::fputs("clrun: a callback threw, and there is nobody to catch it\n", stderr);
    }
  }

  // At exit, the callbacks of work that ends in time still run, with those that they add.
  void stop() {
    std::unique_lock lock(mutex_);
    if (!thread_.joinable() || thread_.get_id() == std::this_thread::get_id()) return;
    stopping_ = true;
    deadline_ = hostNanos() + LiveQueues::kPatience;
    changed_.notify_one();
    std::thread thread = std::move(thread_);
    lock.unlock();
    thread.join();
    lock.lock();
    stopping_ = false;
    unfinished_.clear();
    guarded_ = {};
    ran_.notify_all();
  }

  // These are the thread's own.
  std::list<Entry> waiting_, due_;
  std::uint64_t runningSince_ = 0;  // This id was drawn when the innermost running callback began.
  std::size_t depth_ = 0;

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_, ran_;
  std::list<Entry> added_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> unfinished_;  // Each is an owner's id and an entry's.
  HostUses guarded_;
  std::thread::id server_;
  bool stopping_ = false, isAwaited_ = false;
  std::uint64_t deadline_ = 0;
  std::thread thread_;
};

}  // namespace clrun::CLRUN_DETAIL
