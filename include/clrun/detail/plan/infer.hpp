#pragma once

// The number of work-items of a call that gives only a block.

#include "numbers.hpp"

namespace clrun::CLRUN_DETAIL {

[[noreturn]] inline void refuseToGuess(const LaunchPlan& plan, Message why, const char* alternative = "") {
  plan.refuse<RangeError>(
      {"cannot infer the range: ", cat(why), "; pass a clrun::Range in place of the block", alternative},
      CL_INVALID_GLOBAL_WORK_SIZE);
}

// One item for each element, unless each item plainly writes a run of another size.
inline std::size_t itemsFor(const LaunchPlan& plan, std::size_t index) {
  const std::size_t run = plan.kernel.facts.parameters[index].writtenBytes;
  const Binding& binding = plan[index];
  const bool inRuns = run != 0 && run * binding.items != binding.arrayBytes && binding.arrayBytes % run == 0;
  return inRuns ? binding.arrayBytes / run : binding.items;
}

// What the kernel writes comes first. A const Buffer is a const handle to memory that kernels can still
// write, so it counts only if nothing else does.
inline std::size_t findOutput(const LaunchPlan& plan) {
  const std::size_t none = plan.args.size;
  for (const int round : {0, 1, 2, 3}) {
    std::size_t first = none;
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      const ArgData& arg = plan.args[i];
      const bool isConstHandle = arg.isConst && arg.access == Access::Inferred;
      if (!(round < 2 ? plan[i].isOutput : plan[i].looksLikeOutput) || !plan[i].isArray() || arg.isSingle ||
          (isConstHandle && round % 2 == 0))
        continue;
      if (first == none) first = i;
      if (first == i || itemsFor(plan, i) == itemsFor(plan, first)) continue;
      refuseToGuess(plan,
                    {"the outputs differ in length: ", plan.label(first), " has ", plan[first].items,
                     " elements and ", plan.label(i), " has ", plan[i].items},
                    ", or mark the inputs with const or in()");
    }
    if (first != none) return first;
  }
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan[i].is(Passed::HostArray) && plan[i].written && plan.args[i].isConst &&
        plan.args[i].access == Access::Inferred) {
      refuseToGuess(
          plan,
          {"the call has no output array, and ", plan.label(i), " is const, so it would not be read back"},
          ", or make it writable");
    }
  }
  refuseToGuess(plan, {"the call has no output array (a single variable does not count)"});
}

inline std::size_t itemsOfOutput(const LaunchPlan& plan, std::size_t output) {
  if (plan.args[output].kind == ArgKind::ClMemory && !plan.kernel.signature[output].internal.known())
    refuseToGuess(plan, {"neither side knows the element type of ", plan.label(output)});
  return itemsFor(plan, output);
}

// A kernel that never asks which item it is does all of its work in each.
inline bool isSingleTask(const LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  if (kernel.may(kKnowsItem | kAtomics | kOtherEffects) || kernel.requiredBlock[0] != 0) return false;
  bool writes = false;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan.args[i].kind == ArgKind::ClMemory && plan[i].isOutput && plan[i].isArray() &&
        !kernel.signature[i].internal.known())
      return false;
    writes = writes || (plan[i].isOutput && plan[i].arrayBytes != 0);
  }
  return writes;
}

inline std::size_t givenBlock(const LaunchPlan& plan) {
  return plan.range.block[0] != 0 ? plan.range.block[0] : plan.kernel.requiredBlock[0];
}

// Where the kernel would go in one array, in a launch of one dimension that has enough items.
class ArrayReach {
 public:
  enum Of { Writes, AllAccesses };

  ArrayReach(const LaunchPlan& plan, std::size_t array, Of counted)
      : facts_(plan.kernel.facts),
        object_(facts_.parameters[array].object),
        bytes_(static_cast<std::int64_t>(plan[array].arrayBytes)),
        block_(std::max<std::size_t>(givenBlock(plan), 1)),
        countsReads_(counted == AllAccesses) {
    addNumbers(plan, numbers_);
  }

  // Ids far past the output's length may wrap, which says nothing. So they are tried in growing steps, and
  // only as far as their indices stay known.
  bool mayGoOnAfter(std::size_t items) {
    constexpr std::size_t kMostIds = 0x7FFF'FFFF;
    const std::size_t nearby = 2 * items + 64;
    if (isInside(hullOf({items, nearby}))) return true;
    if (nearby >= kMostIds || !isInside(hullOf({nearby, kMostIds}))) return false;
    for (std::size_t first = nearby; first < kMostIds / 2; first *= 2) {
      const Interval written = hullOf({first, 2 * first});
      if (!written.isExact) return false;
      if (isInside(written)) return true;
    }
    return false;
  }

  bool reachBothEnds(std::size_t items, std::size_t elementBytes) {
    const Interval written = hullOf({0, items});
    const auto element = static_cast<std::int64_t>(elementBytes);
    return written.low < element && written.high >= bytes_ - element;
  }

  bool mayPassEnd(std::size_t item) { return hullOf({item, item + 1}, true).high >= bytes_; }

 private:
  bool isInside(Interval written) const { return written.low < bytes_ && written.high >= 0; }

  Interval hullOf(Span ids, bool countsOutside = false) {
    numbers_.setRange({1, {ids.end, 1, 1}, {}, {block_, 1, 1}});
    ItemBox items = allItems(numbers_);
    items[0].low = static_cast<std::int64_t>(ids.begin);
    Footprint footprint(facts_, numbers_);
    footprint.cover(items, originOf(object_));
    Interval all{Interval::kFar, -Interval::kFar, true};
    for (const PossibleAccess& access : facts_.accesses) {
      if (access.object != object_ || !(access.isWrite || countsReads_) || !footprint.mayHappen(access))
        continue;
      Interval written = footprint.bytesOf(access);
      written.isExact = footprint.isExact(access);
      if (countsOutside || isInside(written)) all = hull(all, written);
    }
    return all;
  }

  const KernelFacts& facts_;
  const std::uint32_t object_;
  const std::int64_t bytes_;
  const std::size_t block_;
  const bool countsReads_;
  LaunchNumbers numbers_{RangeData{}};
};

// Whether one more item might run past the end of this array, which shows that it is not meant to run.
inline bool endsAfter(const LaunchPlan& plan, std::size_t array, std::size_t items) {
  return ArrayReach(plan, array, ArrayReach::AllAccesses).mayPassEnd(items);
}

// Whether some other array has exactly one run for each of these items, so that no further item could run.
inline bool hasRunForEachItem(const LaunchPlan& plan, std::size_t items) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const bool hasRuns = plan.kernel.facts.parameters[i].ownBytes * items == plan[i].arrayBytes;
    if (plan[i].isArray() && hasRuns && endsAfter(plan, i, items)) return true;
  }
  return false;
}

// Whether items past these could write nothing more to the output. If they could, and these leave an end of
// it unwritten, it refuses.
inline bool isLastToWrite(const LaunchPlan& plan, std::size_t output, std::size_t items) {
  const ParameterFacts& written = plan.kernel.facts.parameters[output];
  const std::size_t bytes = plan[output].arrayBytes;
  if (std::max(written.ownBytes, written.writtenBytes) * items == bytes || !plan.kernel.usesBody) return true;
  if (!written.isBounded) return false;
  ArrayReach writes(plan, output, ArrayReach::Writes);
  if (!writes.mayGoOnAfter(items)) return true;
  if (written.isExplained && !writes.reachBothEnds(items, bytes / plan[output].items) &&
      !hasRunForEachItem(plan, items))
    refuseToGuess(plan, {plan.label(output), " has ", items, " elements, but items past the first ", items,
                         " write some of them"});
  return false;
}

// Refuses unless the body ties the output's length to the number of items. It does so if further items could
// not write the output, or else by indexing other arrays of that same length with the id.
inline void checkIndexing(const LaunchPlan& plan, std::size_t output, std::size_t items) {
  const KernelFacts& facts = plan.kernel.facts;
  const ParameterFacts& written = facts.parameters[output];
  if ((written.writtenFrom & ~(kFromArguments | kFromCounter)) == kFromGroupId && givenBlock(plan) != 1)
    refuseToGuess(plan, {plan.label(output), " has an element for each group, not for each item"});
  bool isSettled = !written.mayWrite && !written.mayRead;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const bool isPeer =
        plan[i].isOutput && plan[i].isArray() && plan[i].items != 0 && itemsFor(plan, i) == items;
    if ((i != output && !isPeer) || !facts.parameters[i].isIndexedByItem) continue;
    if (isLastToWrite(plan, i, items) && i == output) isSettled = true;
  }
  if (isSettled) return;
  const char* how = (written.indexedFrom & kFromData) != 0 ? " is indexed by data"
                                                           : " is not plainly indexed by the item's id";
  bool isTied = !plan.kernel.may(kKnowsItem);
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const ParameterFacts& other = facts.parameters[i];
    const std::size_t own = other.ownBytes != 0 ? plan[i].arrayBytes / other.ownBytes : plan[i].items;
    if (i == output || !plan[i].isArray() || !other.isIndexedByItem) continue;
    isTied = true;
    // Row starts have one element more, and the bounds check makes a shorter array safe.
    const bool areRowStarts =
        own == items + 1 && other.ownBytes == 0 && !written.isExplained && endsAfter(plan, i, items);
    if (own == items || areRowStarts || (own < items && other.isExplained)) continue;
    refuseToGuess(plan, {plan.label(output), how, ", and has ", items, " elements while ", plan.label(i),
                         " has ", plan[i].items});
  }
  if (!isTied) refuseToGuess(plan, {plan.label(output), how});
}

// A kernel without a text, or without argument info, runs one item for each element if its arrays agree on
// that.
inline std::size_t itemsOfUnread(LaunchPlan& plan) {
  if (plan.kernel.program.text != nullptr && plan.kernel.signature.hasArgInfo)
    refuseToGuess(plan, {"the kernel's body was not followed (its signature() says why)"});
  if (plan.kernel.may(kLocalMemory)) refuseToGuess(plan, {"the kernel uses local memory"});
  const std::size_t output = plan.rangeFrom = findOutput(plan), items = itemsOfOutput(plan, output);
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan[i].isArray() && !plan.args[i].isSingle && plan[i].items != items && plan[i].items != 0)
      refuseToGuess(plan, {"the kernel's body is not known, and ", plan.label(output), " has ", items,
                           " elements while ", plan.label(i), " has ", plan[i].items});
  }
  return items;
}

inline std::size_t inferItems(LaunchPlan& plan) {
  const KernelState& kernel = plan.kernel;
  if (!kernel.facts.isFollowed) return itemsOfUnread(plan);

  if (kernel.may(kBarriers | kLocalMemory)) refuseToGuess(plan, {"the kernel uses barriers or local memory"});
  if (isSingleTask(plan)) return 1;
  const std::size_t output = plan.rangeFrom = findOutput(plan);
  const std::size_t items = itemsOfOutput(plan, output);
  if (items == 0) return 0;
  // One item is plainly right if the one element is its own.
  const bool isLone = plan[output].items == 1 && kernel.facts.parameters[output].writtenBytes == 0;
  for (std::size_t i = 0; (isLone || kernel.may(kAtomics)) && i < plan.args.size; ++i) {
    const Binding& other = plan[i];
    if (!other.isArray() || plan.args[i].isSingle || other.items == plan[output].items) continue;
    if (isLone && other.items > 1) {
      refuseToGuess(plan, {"the output, ", plan.label(output), ", has one element and ", plan.label(i),
                           " has ", other.items});
    }
    if (kernel.may(kAtomics)) {
      refuseToGuess(plan, {"the kernel uses atomics, and ", plan.label(output), " has ", items,
                           " elements while ", plan.label(i), " has ", other.items});
    }
  }
  checkIndexing(plan, output, items);
  return items;
}

}  // namespace clrun::CLRUN_DETAIL
