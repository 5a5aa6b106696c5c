#pragma once

#include <memory>
#include <utility>

#include "arg.hpp"
#include "detail/base/function_ref.hpp"
#include "event.hpp"
#include "range.hpp"
#include "signature.hpp"

namespace clrun {
namespace CLRUN_DETAIL {
struct HeldArguments;
struct KernelState;
class LaunchPlan;
class QueueState;
}  // namespace CLRUN_DETAIL

class Context;

/// What Kernel::check() could tell about a call that it did not refuse.
struct CheckResult {
  /// Why the call was not held against the kernel's body. Empty if it was.
  std::string whyUnchecked;
  /// How many findings a handler, or CLRUN_CHECKS, has let pass.
  std::size_t findings = 0;
  /// Only the data can settle whether it goes wrong, so a launch would check that on the device.
  bool needsData = false;
  /// The data or debug mode calls for checks on the device, but no copy of the kernel can make them.
  bool lacksDeviceChecks = false;
  /// It differs from earlier calls only in numbers that keep changing, so it was not searched in full. It
  /// will be if it is repeated.
  bool isLikeEarlier = false;
  /// It may use a variable of its program, so it depends on that program's earlier launches.
  bool usesVariables = false;
  /// It may call printf().
  bool prints = false;
};

/// One kernel of a program, callable like a function from any number of threads. Cheap to copy.
///
///     const clrun::Kernel add = program.kernel("add");
///     add(0, a, b, c);
class Kernel {
 public:
  /// Empty: false as a bool, and an error to use.
  Kernel() = default;
  Kernel(std::shared_ptr<detail::QueueState> queue, std::shared_ptr<detail::KernelState> state)
      : queue_(std::move(queue)), state_(std::move(state)) {}
  // No moves, so that one that was moved from still works.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  ~Kernel() = default;

  /// Launches over a Range, or with a block over the outputs. Returns when the host arguments are up to
  /// date and safe to reuse.
  template <class Items, class... Args>
  void operator()(const Items& rangeOrBlock, Args&&... args) const {
    internalLaunch(detail::requestOf(rangeOrBlock),
                   detail::describeAll<detail::ArgLifetime::ForTheCall>(std::forward<Args>(args)...), false);
  }

  /// The same without waiting. Lvalue arrays must outlive the Event.
  template <class Items, class... Args>
  Event async(const Items& rangeOrBlock, Args&&... args) const {
    return Event(internalLaunch(
        detail::requestOf(rangeOrBlock),
        detail::describeAll<detail::ArgLifetime::Indefinitely>(std::forward<Args>(args)...), true));
  }

  /// Checks a call as a launch would, and throws what that would throw beforehand. Nothing runs.
  template <class Items, class... Args>
  CheckResult check(const Items& rangeOrBlock, Args&&... args) const {
    return checkOnly(detail::requestOf(rangeOrBlock),
                     detail::describeAll<detail::ArgLifetime::ForTheCall>(std::forward<Args>(args)...));
  }

  /// A kernel that takes the remaining parameters. The argument is checked now. Naming a parameter again
  /// replaces its argument.
  ///
  /// Numbers, structs, views and arrays of fixed size are copied, and a Buffer is shared. A temporary
  /// container is taken over, and keeps what the kernel writes to it. With std::ref, which a named container
  /// needs, each call sees the variable as it is then. An Arg, such as a tag gives, refers to a named array.
  ///
  ///     const clrun::Kernel blur3 = blur.with("radius", 3).with("table", std::ref(table));
  ///     blur3(range, source, target);
  template <class T>
  [[nodiscard]] Kernel with(std::string_view parameter, T&& argument) const {
    return hold(parameter, detail::describeHeld(std::forward<T>(argument)));
  }

  explicit operator bool() const { return state_ != nullptr; }
  Context context() const;
  std::string name() const;
  /// It leaves out the parameters that with() has given.
  const Signature& signature() const&;
  Signature signature() const&&;
  /// The largest block that is sure to run. NVIDIA's drivers run larger ones too, if the registers suffice.
  std::size_t maxBlockSize() const;

  /// Why even a large launch would not run a faster copy with lanes on this device. Empty if it may.
  std::string whyNoLanes() const;

  /// The same kernel on another queue of the same context.
  Kernel on(const Context& queue) const;

  /// Launches set all of its arguments, so do not use it while another thread calls this kernel.
  cl::Kernel cl() const;

  detail::KernelState& internal() const;
  Kernel internalWithoutHeld() const { return {queue_, state_}; }
  std::shared_ptr<detail::PendingCall> internalLaunch(const detail::RangeRequest& request,
                                                      detail::ArgList args, bool isAsync) const;
  // Gives `look` the plan of a call. Unless that `isWhole`, it goes only as far as the verdict.
  void internalPlan(const detail::RangeRequest& request, detail::ArgList args, bool isWhole,
                    detail::FunctionRef<void(detail::LaunchPlan&)> look) const;

 private:
  Kernel hold(std::string_view parameter, const detail::ArgData& argument) const;
  CheckResult checkOnly(const detail::RangeRequest& request, detail::ArgList args) const;

  std::shared_ptr<detail::QueueState> queue_;
  std::shared_ptr<detail::KernelState> state_;
  std::shared_ptr<const detail::HeldArguments> held_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/kernel.hpp"
#endif
