#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "../core/attributes.hpp"
#include "../core/function_ref.hpp"

namespace clrun::detail {

// A thread that does a queue's staged transfers for callers that do not wait. It starts on first need.
class Courier {
 public:
  using Errand = std::function<void()>;

  Courier() = default;
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  CLRUN_COLD ~Courier() {
    if (!thread_.joinable()) return;
    post([] { return Errand(); });
    thread_.join();
  }

  // `prepare` runs under the lock, so that errands keep the order of what it enqueues.
  CLRUN_COLD void post(FunctionRef<Errand()> prepare) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
    errands_.push_back(prepare());
    posted_.notify_one();
  }

 private:
  CLRUN_COLD void serve() {
    for (;;) {
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [this] { return !errands_.empty(); });
      const Errand errand = std::move(errands_.front());
      errands_.pop_front();
      lock.unlock();
      if (!errand) return;
      errand();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::list<Errand> errands_;
  std::thread thread_;
};

}  // namespace clrun::detail
