#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "../core/function_ref.hpp"
#include "../core/system.hpp"
#include "../device/trace.hpp"

namespace clrun::detail {

// The threads that copy host memory. They start on first need and sleep when idle.
class Crew {
 public:
  static constexpr std::size_t kMaxThreads = 16;

  CLRUN_COLD Crew() {
    std::size_t wanted = kMaxThreads;
    environmentNumber("CLRUN_THREADS", wanted);
    setLimit(wanted);
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  CLRUN_COLD ~Crew() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // Counts the calling thread.
  std::size_t limit() const { return limit_; }
  void setLimit(std::size_t threads) {
    limit_ = std::max<std::size_t>(1, std::min({threads, kMaxThreads, availableCores()}));
  }

  // Calls `work` here and on up to `threads` - 1 helpers, and returns when all those calls have. Helpers may
  // come late or not at all, so `work` takes its tasks from a shared counter.
  void run(std::size_t threads, FunctionRef<void()> work) {
    const std::size_t helpers = std::min(threads, limit()) - 1;
    if (helpers == 0) return work();
    Job job{work, helpers};
    {
      const std::lock_guard lock(mutex_);
      while (threads_.size() < helpers) threads_.emplace_back([this] { serve(); });
      jobs_.push_back(&job);
      ++openJobs_;
    }
    wake_.notify_all();
    attempt(job);
    {
      const std::lock_guard lock(mutex_);
      if (job.vacancies != 0) close(job);
    }
    while (job.working != 0) std::this_thread::yield();
    if (job.failure) std::rethrow_exception(job.failure);
  }

 private:
  struct Job {
    FunctionRef<void()> work;
    std::size_t vacancies;
    std::atomic<std::size_t> working{0};
    std::exception_ptr failure = nullptr;
  };

  void attempt(Job& job) {
    try {
      job.work();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      job.failure = std::current_exception();
    }
  }

  void close(Job& job) {
    jobs_.erase(std::find(jobs_.begin(), jobs_.end(), &job));
    --openJobs_;
  }

  void serve() {
    // A call's download follows its upload sooner than a sleeping thread wakes.
    constexpr std::uint64_t kStayAwakeNanos = 500'000;
    for (std::uint64_t sleepAt = 0;;) {
      while (openJobs_ == 0 && hostNanos() < sleepAt) std::this_thread::yield();
      std::unique_lock lock(mutex_, std::try_to_lock);
      if (!lock || jobs_.empty()) {
        if (hostNanos() < sleepAt) continue;
        if (!lock) lock.lock();
        wake_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
      }
      if (stopping_) return;
      Job& job = *jobs_.front();
      ++job.working;
      if (--job.vacancies == 0) close(job);
      lock.unlock();
      attempt(job);
      --job.working;
      sleepAt = hostNanos() + kStayAwakeNanos;
    }
  }

  std::atomic<std::size_t> limit_{1}, openJobs_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Job*> jobs_;
  std::vector<std::thread> threads_;
  bool stopping_ = false;
};

}  // namespace clrun::detail
