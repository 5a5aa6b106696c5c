#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

#include "detail/core/opencl.hpp"

namespace clrun {
namespace CLRUN_DETAIL {
class PendingCall;
}

/// An asynchronous launch or transfer. Copies share it. If it still guards host memory, the last copy waits
/// when it is destroyed; a failure is then lost, so call wait() to hear of one.
///
///     const clrun::Event event = kernel.async(0, x, y);
///     doOtherWork();
///     event.wait();  // y is current
class Event {
 public:
  /// An event that is already complete.
  Event() = default;
  explicit Event(const std::shared_ptr<detail::PendingCall>& call);

  /// Returns when the work is done and host outputs are current.
  void wait() const;

  /// The same, but gives false if the work has not ended in that time. It goes on, and can be waited for
  /// again.
  template <class Rep, class Period>
  bool waitFor(std::chrono::duration<Rep, Period> timeout) const {
    return waitSeconds(std::chrono::duration<double>(timeout).count());
  }

  using Callback = std::function<void(std::exception_ptr failure)>;

  /// Calls `callback` once, when host outputs are current or the work has failed. All callbacks run on one
  /// thread of the library's, and may call any of it. One that waits keeps the others waiting.
  void then(Callback callback) const&;
  /// On a temporary with no other copy, the callback takes the Event's place: nothing waits, and the arrays
  /// must last until it runs.
  void then(Callback callback) &&;

  /// Once true, host outputs are current.
  bool ready() const;

  /// Waits, and gives the time from the first kernel's start to the last one's end. Zero if none ran.
  std::chrono::nanoseconds duration() const;

  /// Ends with the call's work on the device. Host outputs still need wait() or ready().
  cl::Event cl() const;

 private:
  bool waitSeconds(double timeout) const;

  std::shared_ptr<detail::PendingCall> call_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/event.hpp"
#endif
