#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

#include "detail/opencl/opencl.hpp"

namespace clrun {
namespace CLRUN_DETAIL {
class PendingCall;
}

/// An asynchronous launch or transfer. Copies share it. If the call uses host arrays, the last copy waits
/// for it when it is destroyed, unless detach() was called. A failure that nobody waits for is thrown by the
/// next call that waits for the same queue.
///
///     const clrun::Event event = kernel.async(0, x, y);
///     doOtherWork();
///     event.wait();  // y is current
class Event {
 public:
  /// An event that is already complete.
  Event() = default;
  explicit Event(const std::shared_ptr<detail::PendingCall>& call);

  Event(const Event& other);
  Event(Event&&) noexcept = default;
  Event& operator=(const Event&) = default;
  Event& operator=(Event&&) noexcept = default;
  ~Event() = default;

  /// Returns when the work is done, host outputs are current, and the callbacks from then() have run.
  void wait() const;

  /// The same, but gives false if the work has not ended in that time. It goes on, and can be waited for
  /// again.
  template <class Rep, class Period>
  bool waitFor(std::chrono::duration<Rep, Period> timeout) const {
    return waitSeconds(std::chrono::duration<double>(timeout).count());
  }

  using Callback = std::function<void(std::exception_ptr failure)>;

  /// Calls `callback` once, when host outputs are current or the work has failed. All callbacks run on one
  /// thread of the library's, and may call any of it. One that waits keeps the others waiting. A later call
  /// that takes the same host arrays waits for it, unless that call is made from a callback.
  Event then(Callback callback) const;

  /// Promises that the caller keeps the call's host arrays alive until it has ended. No copy of this Event
  /// then waits when it is destroyed.
  ///
  ///     kernel.async(0, x, y).then(useResult).detach();
  void detach() const;

  /// Once true, host outputs are current.
  bool ready() const;

  /// Waits, and gives the time from the first kernel's start to the last one's end. Zero if none ran.
  std::chrono::nanoseconds duration() const;

  /// Ends with the call's work on the device. Host outputs still need wait() or ready().
  cl::Event cl() const;
  const std::shared_ptr<detail::PendingCall>& internal() const { return call_; }

 private:
  bool waitSeconds(double timeout) const;

  std::shared_ptr<detail::PendingCall> call_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/event.hpp"
#endif
