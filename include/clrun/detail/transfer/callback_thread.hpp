#pragma once

#include <condition_variable>
#include <cstdio>
#include <functional>
#include <list>

#include "live_queues.hpp"
#include "pending_call.hpp"

namespace clrun::CLRUN_DETAIL {

// The thread that runs the application's callbacks. It polls: a driver's own callbacks may call almost
// nothing, some never come after a failure, and Wine has none.
class CallbackThread {
 public:
  using Callback = std::function<void(std::exception_ptr)>;

  // `call` may be null, for work that is done.
  CLRUN_COLD static void add(std::shared_ptr<PendingCall> call, Callback callback) {
    if (!callback) fail<ArgumentError>({"then() got an empty function; give it something to call"});
    if (call) call->checkNotInherited();
    CallbackThread& self = instance();
    const std::lock_guard lock(self.mutex_);
    if (!self.thread_.joinable() && !self.stopping_) {
      self.thread_ = startLastingThread([&self] { self.serve(); });
      std::atexit(LiveQueues::afterDrain = [] { instance().stop(); });
    }
    self.added_.push_back({std::move(call), std::move(callback)});
    self.changed_.notify_one();
  }

 private:
  struct Entry {
    std::shared_ptr<PendingCall> call;
    Callback callback;
  };

  // Never destroyed. A forked child gets its own, as it has none of its parent's threads.
  static CallbackThread& instance() {
    static std::atomic<CallbackThread*> current{new CallbackThread};
    for (CallbackThread* seen = current; seen->depth_ != forkDepth(); seen = current)
      current.compare_exchange_strong(seen, new CallbackThread);
    return *current;
  }

  CLRUN_COLD void serve() {
    constexpr std::uint64_t kShortest = 20'000, kLongest = 1'000'000;
    for (std::uint64_t pause = kShortest;;) {
      std::unique_lock lock(mutex_);
      const auto isNews = [this] { return stopping_ || !added_.empty(); };
      waiting_.empty() ? changed_.wait(lock, isNews)
                       : void(changed_.wait_for(lock, std::chrono::nanoseconds(pause), isNews));
      if (!added_.empty()) pause = kShortest;
      waiting_.splice(waiting_.end(), added_);
      const bool isLast = stopping_;
      lock.unlock();
      if (isLast) LiveQueues::drain();
      std::list<Entry> due = takeEnded();
      pause = due.empty() ? std::min(2 * pause, kLongest) : kShortest;
      for (; !due.empty(); due.pop_front()) run(due.front());
      if (isLast && (lock.lock(), added_.empty() || hostNanos() > deadline_)) return;
    }
  }

  // Looks from last to first, so that no call is seen to end before an earlier one of its queue.
  std::list<Entry> takeEnded() {
    std::list<Entry> due;
    for (auto after = waiting_.end(); after != waiting_.begin();) {
      const auto entry = std::prev(after);
      entry->call && entry->call->isUnderWay() ? void(after = entry)
                                               : due.splice(due.begin(), waiting_, entry);
    }
    return due;
  }

  CLRUN_COLD static void run(Entry& entry) {
    std::exception_ptr failure;
    try {
      if (entry.call) entry.call->complete();
    } catch (...) {
      failure = std::current_exception();
    }
    entry.call.reset();  // the callback may be what lets the program end
    try {
      entry.callback(failure);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "clrun: a callback threw, and there is nobody to catch it: %s\n", error.what());
    } catch (...) {
      std::fputs("clrun: a callback threw, and there is nobody to catch it\n", stderr);
    }
  }

  // At exit, the callbacks of work that ends in time still run, with those that they add.
  CLRUN_COLD void stop() {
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
  }

  const int depth_ = forkDepth();
  std::list<Entry> waiting_;  // the thread's own
  std::mutex mutex_;          // guards all below
  std::condition_variable changed_;
  std::list<Entry> added_;
  bool stopping_ = false;
  std::uint64_t deadline_ = 0;
  std::thread thread_;
};

}  // namespace clrun::CLRUN_DETAIL
