#pragma once

// The number of work-items of a call that gives only a blocksize.

#include "binding.hpp"

namespace clrun::CLRUN_DETAIL {

[[noreturn]] CLRUN_COLD inline void refuseToGuess(const LaunchPlan& plan, Message why,
                                                  const char* alternative = "") {
  plan.refuse<RangeError>(
      {"cannot infer the range: ", cat(why), "; pass a clrun::Range in place of the blocksize", alternative},
      CL_INVALID_GLOBAL_WORK_SIZE);
}

// A const Buffer is a const handle to memory that kernels can still write, so it counts only if nothing else
// does.
inline std::size_t findOutput(const LaunchPlan& plan) {
  const std::size_t none = plan.args.size;
  for (const bool constHandles : {false, true}) {
    std::size_t first = none;
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      const ArgData& arg = plan.args[i];
      if (!plan[i].isOutput || arg.isSingle ||
          (arg.isConst && arg.access == Access::Inferred && !constHandles))
        continue;
      if (first == none) first = i;
      if (plan[i].items == plan[first].items) continue;
      refuseToGuess(plan,
                    {"the outputs differ in length: ", plan.label(first), " has ", plan[first].items,
                     " elements and ", plan.label(i), " has ", plan[i].items},
                    ", or mark the inputs with const or in()");
    }
    if (first != none) return first;
  }
  refuseToGuess(plan, {"the call has no output array (a single variable does not count)"});
}

inline std::size_t inferItems(const LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  if (kernel.may(kIndexesBeyondX)) refuseToGuess(plan, {"the kernel may index a second dimension"});
  if (kernel.may(kBarriers | kLocalMemory)) refuseToGuess(plan, {"the kernel uses barriers or local memory"});
  const std::size_t output = findOutput(plan);
  if (plan.args[output].kind == ArgKind::ClMemory && !kernel.signature[output].internal.known()) {
    refuseToGuess(plan, {"neither side knows the element type of ", plan.label(output)});
  }
  const std::size_t items = plan[output].items;
  if (items != 1 && !kernel.may(kAtomics)) return items;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const Binding& other = plan[i];
    if (!other.isArray || plan.args[i].isSingle || other.items == items || items == 0) continue;
    if (items == 1 && other.items > 1) {
      refuseToGuess(plan, {"the output, ", plan.label(output), ", has one element and ", plan.label(i),
                           " has ", other.items});
    }
    if (kernel.may(kAtomics)) {
      refuseToGuess(plan, {"the kernel uses atomics, and ", plan.label(output), " has ", items,
                           " elements while ", plan.label(i), " has ", other.items});
    }
  }
  return items;
}

}  // namespace clrun::CLRUN_DETAIL
