#pragma once

// Says why a launch is slow. clrun.hpp does not include this, so only the files that do compile it.

#include "clrun.hpp"
#include "explanation.hpp"

namespace clrun {
namespace CLRUN_DETAIL {
inline Explanation explainCall(const Kernel& kernel, const RangeRequest& request, ArgList args);
}

/// Times a call of the kernel, holds it against the device's limits, and names the lines that waste work. It
/// runs the kernel up to five times, on copies of the arrays that it writes.
///
///     const clrun::Explanation why = clrun::explain(transpose, clrun::Range{n, n}, source, target, n);
///     std::cout << why.str();
template <class Items, class... Args>
Explanation explain(const Kernel& kernel, const Items& rangeOrBlock, Args&&... args) {
  return detail::explainCall(
      kernel, detail::requestOf(rangeOrBlock),
      detail::describeAll<detail::ArgLifetime::ForTheCall>(std::forward<Args>(args)...));
}

/// The causes that the kernel's source shows, whatever its launch, in the order of their lines. Nothing runs.
inline std::vector<Cause> causesIn(const Kernel& kernel);

}  // namespace clrun

#include "impl/explain.hpp"
