#pragma once

#include <atomic>
#include <thread>

#include "timeline.hpp"

namespace clrun::CLRUN_DETAIL {

// A launch that takes several turns at its memory, with waits between them, reserves that memory. Other
// threads' uses that conflict with it then come before all of it or after all of it, as they would with one
// command.
//
// It is no lock, since it lapses wherever the launch might be waiting for such a thread: if the application
// holds the launch's queue, or if the launch makes no progress for the time that it has allowed itself.
class Reservation {
 public:
  explicit Reservation(std::shared_ptr<Timeline> queue) : queue_(std::move(queue)) {}

  bool isOver() const { return isOver_; }
  bool keepsOutThisThread() const { return !isOver_ && thread_ != std::this_thread::get_id(); }

  void lapseAfter(std::uint64_t nanos) { lapsesAt_ = hostNanos() + nanos; }

  // Says that the launch is back at work on the device.
  void renew() {
    const std::lock_guard lock(queue_->order);
    lapsesAt_ = queue_->mayBeHeld ? hostNanos() + kStallNanos : kNever;
  }

  void end() { isOver_ = true; }

  // The caller holds no lock.
  void await() {
    for (const Pauses pauses; !isOver_; pauses.pause()) {
      if (hostNanos() > lapsesAt_ || queue_->isHeld()) end();
    }
  }

 private:
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  const std::shared_ptr<Timeline> queue_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<std::uint64_t> lapsesAt_{kNever};
  std::atomic<bool> isOver_{false};
};

}  // namespace clrun::CLRUN_DETAIL
