#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "../base/clock.hpp"
#include "../base/function_ref.hpp"
#include "../base/system.hpp"

namespace clrun::CLRUN_DETAIL {

// The threads that help to copy host memory. They start on first need, go round all transfers in progress,
// and sleep when there is none.
class CopyThreads {
 public:
  static constexpr std::size_t kMaxThreads = 16;  // about enough to fill a PCIe 5 link both ways

  CopyThreads() {
    std::size_t wanted = kMaxThreads;
    environmentNumber("CLRUN_THREADS", wanted);
    setLimit(wanted);
  }
  CopyThreads(const CopyThreads&) = delete;
  CopyThreads& operator=(const CopyThreads&) = delete;
  ~CopyThreads() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    for (Helper& helper : helpers_) helper.wake.notify_one();
    lock.unlock();
    for (Helper& helper : helpers_) helper.thread.join();
  }

  // Counts the calling thread.
  std::size_t limit() const { return limit_; }
  void setLimit(std::size_t threads) {
    limit_ = std::max<std::size_t>(1, std::min({threads, kMaxThreads, availableCores()}));
  }

  // Runs `lead` here, while up to `threads` - 1 helpers keep calling `step`, which says whether it found work
  // and does not throw. Helpers may come late or not at all. None is in `step` when this returns.
  void run(std::size_t threads, FunctionRef<void()> lead, FunctionRef<bool()> step) {
    const Job job{step, std::min(threads, limit()) - 1};
    const Posting posting{job.helpers != 0 ? post(job) : nullptr};
    lead();
  }

 private:
  struct Job {
    FunctionRef<bool()> step;
    std::size_t helpers;
  };

  enum class Visit { Unwanted, Idle, Worked };

  struct Slot {
    std::atomic<const Job*> job{nullptr};
    std::atomic<std::size_t> visitors{0};
    std::atomic<bool> taken{false};
  };

  struct Posting {
    ~Posting() {
      if (slot == nullptr) return;
      slot->job = nullptr;
      while (slot->visitors != 0) std::this_thread::yield();
      slot->taken = false;
    }
    Slot* slot;
  };

  struct Helper {
    std::thread thread;
    std::condition_variable wake;
    bool called = false;
  };

  // Null if all slots are taken.
  Slot* post(const Job& job) {
    const std::lock_guard lock(mutex_);
    startHelpers(job.helpers);
    for (Slot& slot : slots_) {
      if (slot.taken.exchange(true)) continue;
      slot.job = &job;
      std::size_t rank = 0;
      for (auto helper = helpers_.begin(); helper != helpers_.end() && rank++ < job.helpers; ++helper) {
        helper->called = true;
        helper->wake.notify_one();
      }
      return &slot;
    }
    return nullptr;
  }

  void startHelpers(std::size_t count) {
    try {
      while (helpers_.size() < count) {
        Helper& helper = helpers_.emplace_back();
        helper.thread =
            startLastingThread([this, &helper, rank = helpers_.size() - 1] { serve(helper, rank); });
      }
    } catch (const std::system_error&) {
      helpers_.pop_back();  // the system has no more threads, and the work needs none
    }
  }

  void serve(Helper& self, std::size_t rank) {
    // A call's download follows its upload sooner than a sleeping thread wakes.
    constexpr std::uint64_t kStayAwakeNanos = 500'000;
    for (;;) {
      std::unique_lock lock(mutex_);
      self.wake.wait(lock, [&] { return stopping_ || self.called; });
      if (stopping_) return;
      self.called = false;
      lock.unlock();
      for (std::uint64_t worked = hostNanos();;) {
        const Visit visit = visitJobs(rank);
        if (visit == Visit::Worked) worked = hostNanos();
        if (visit == Visit::Worked || hostNanos() < worked + kStayAwakeNanos) continue;
        if (visit == Visit::Unwanted) break;
        // The job is waiting for a long kernel. Its leader copies too, so helpers may come back late.
        std::this_thread::sleep_for(
            std::chrono::nanoseconds(std::min<std::uint64_t>((hostNanos() - worked) / 4, 10'000'000)));
      }
    }
  }

  Visit visitJobs(std::size_t rank) {
    bool wanted = false, worked = false;
    for (Slot& slot : slots_) {
      if (slot.job == nullptr) continue;
      ++slot.visitors;
      if (const Job* job = slot.job; job != nullptr && rank < job->helpers) {
        wanted = true;
        worked = job->step() || worked;
      }
      --slot.visitors;
    }
    if (!worked) std::this_thread::yield();
    return worked ? Visit::Worked : wanted ? Visit::Idle : Visit::Unwanted;
  }

  std::atomic<std::size_t> limit_{1};
  std::array<Slot, 8> slots_;
  std::mutex mutex_;  // guards all below
  std::list<Helper> helpers_;
  bool stopping_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
