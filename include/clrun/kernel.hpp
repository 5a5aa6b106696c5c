#pragma once

#include <memory>
#include <utility>

#include "launch/arg.hpp"
#include "launch/range.hpp"
#include "program/signature.hpp"

namespace clrun {
namespace detail {
struct KernelState;
}

/// One kernel of a program, callable like a function from any number of threads. Cheap to copy.
class Kernel {
 public:
  Kernel(std::shared_ptr<detail::Lane> lane, std::shared_ptr<detail::KernelState> state)
      : lane_(std::move(lane)), state_(std::move(state)) {}
  // No moves: a Kernel is never left empty.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  ~Kernel() = default;

  /// Launches over a Range, or with a blocksize over the outputs. Returns when the host arguments are up to
  /// date and safe to reuse.
  template <class Items, class... Args>
  void operator()(const Items& rangeOrBlocksize, Args&&... args) const {
    run(detail::extentOf(rangeOrBlocksize),
        detail::describeAll<detail::Hold::ForTheCall>(std::forward<Args>(args)...));
  }

  /// The same without waiting. Lvalue arrays must outlive the Event.
  template <class Items, class... Args>
  Event async(const Items& rangeOrBlocksize, Args&&... args) const {
    return runAsync(detail::extentOf(rangeOrBlocksize),
                    detail::describeAll<detail::Hold::Indefinitely>(std::forward<Args>(args)...));
  }

  std::string name() const;
  const Signature& signature() const&;
  Signature signature() const&&;
  /// The most work-items that a group of this kernel can have.
  std::size_t maxBlockSize() const;

  /// The same kernel on another queue of the same context.
  Kernel on(const detail::ContextBase& queue) const;

  /// Launches set all of its arguments, so do not use it while another thread calls this kernel.
  cl::Kernel cl() const;

 private:
  void run(const detail::Extent& extent, detail::ArgList args) const;
  Event runAsync(const detail::Extent& extent, detail::ArgList args) const;

  std::shared_ptr<detail::Lane> lane_;
  std::shared_ptr<detail::KernelState> state_;
};

}  // namespace clrun
