#pragma once

#include <chrono>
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

  /// Once true, host outputs are current.
  bool ready() const;

  /// Waits, and gives the time from the first kernel's start to the last one's end. Zero if none ran.
  std::chrono::nanoseconds duration() const;

  /// Ends with the call's work on the device. Host outputs still need wait() or ready().
  cl::Event cl() const;

 private:
  std::shared_ptr<detail::PendingCall> call_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/event.hpp"
#endif
