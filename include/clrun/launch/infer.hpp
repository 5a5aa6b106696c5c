#pragma once

// The number of work-items of a call that gives only a blocksize.

#include "binding.hpp"

namespace clrun::detail {

[[noreturn]] CLRUN_COLD inline void refuseToGuess(const Call& call, Pieces why,
                                                  const char* alternative = "") {
  call.refuse<RangeError>(
      {"cannot infer the range: ", cat(why), "; pass a clrun::Range in place of the blocksize", alternative},
      CL_INVALID_GLOBAL_WORK_SIZE);
}

// A const Buffer is a const handle to memory that kernels can still write, so it counts only if nothing else
// does.
inline std::size_t findOutput(const Call& call) {
  const std::size_t none = call.args.size;
  for (const bool constHandles : {false, true}) {
    std::size_t first = none;
    for (std::size_t i = 0; i < call.args.size; ++i) {
      const ArgData& arg = call.args[i];
      if (!call.bindings[i].isOutput ||
          (arg.isConst && arg.direction == Direction::Inferred && !constHandles))
        continue;
      if (first == none) first = i;
      if (call.bindings[i].items == call.bindings[first].items) continue;
      refuseToGuess(call,
                    {"the outputs differ in length: ", call.label(first), " has ", call.bindings[first].items,
                     " elements and ", call.label(i), " has ", call.bindings[i].items},
                    ", or mark the inputs with const or in()");
    }
    if (first != none) return first;
  }
  refuseToGuess(call, {"the call has no output array (a single variable does not count)"});
}

inline std::size_t inferItems(const Call& call) {
  const KernelState& kernel = call.kernel;
  if (kernel.may(kIndexesBeyondX)) refuseToGuess(call, {"the kernel may index a second dimension"});
  if (kernel.may(kBarriers | kLocalMemory)) refuseToGuess(call, {"the kernel uses barriers or local memory"});
  const std::size_t output = findOutput(call);
  if (call.args[output].kind == ArgKind::ClMemory && !kernel.signature[output].internal.known()) {
    refuseToGuess(call, {"neither side knows the element type of ", call.label(output)});
  }
  const std::size_t items = call.bindings[output].items;
  if (items != 1 && !kernel.may(kAtomics)) return items;
  for (std::size_t i = 0; i < call.args.size; ++i) {
    const Binding& other = call.bindings[i];
    if (!other.isArray || call.args[i].isSingle || other.items == items || items == 0) continue;
    if (items == 1 && other.items > 1) {
      refuseToGuess(call, {"the output, ", call.label(output), ", has one element and ", call.label(i),
                           " has ", other.items});
    }
    if (kernel.may(kAtomics)) {
      refuseToGuess(call, {"the kernel uses atomics, and ", call.label(output), " has ", items,
                           " elements while ", call.label(i), " has ", other.items});
    }
  }
  return items;
}

}  // namespace clrun::detail
