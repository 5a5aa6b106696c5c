#pragma once

// A pointer in a struct means something to a kernel only if it points into shared virtual memory of the call.

#include "words.hpp"

namespace clrun::CLRUN_DETAIL {

// It is empty if there is none. A pointer may be one past the end.
inline HostAllocation blockOfCall(const LaunchPlan& plan, std::uintptr_t pointer) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const HostAllocation block =
        plan[i].is(Passed::Svm) ? plan.queue.pools->hostMemory.find(plan[i].svm) : HostAllocation();
    if (pointer - reinterpret_cast<std::uintptr_t>(block.data) <= block.bytes) return block;
  }
  return {};
}

// For a kernel that follows pointers which it finds in memory.
inline void checkStoredPointers(const LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const ArgData& arg = plan.args[i];
    const ParameterFacts& facts = plan.kernel.facts.parameters[i];
    const std::size_t size = plan.kernel.signature[i].internal.size();
    if ((arg.kind != ArgKind::Array && arg.kind != ArgKind::Struct) || arg.unchecked || !facts.mayRead ||
        size == 0)
      continue;
    HostAllocation block;
    for (const Member& member : facts.members) {
      if (!member.isPointer || !member.isUsed) continue;
      awaitEarlierCalls({ArrayExtent::onHost(arg.data, arg.bytes, arg.layout)});
      for (std::size_t at = 0; at < arg.bytes / size * member.count; ++at) {
        std::uintptr_t pointer = 0;
        const std::size_t place =
            at / member.count * size + member.offset + at % member.count * sizeof pointer;
        hostCopyOf(arg).part(place, sizeof pointer).packInto(&pointer);
        if (pointer == 0 || pointer - reinterpret_cast<std::uintptr_t>(block.data) <= block.bytes) continue;
        block = blockOfCall(plan, pointer);
        if (block.data == nullptr)
          plan.refuse(i, {"has a pointer in the member '", member.name, "' of element ", at / member.count,
                          ", which the kernel follows, but which points into no SvmVector of this call; keep "
                          "what it points to in an SvmVector and pass that too, or store an index"});
      }
    }
  }
}

}  // namespace clrun::CLRUN_DETAIL
