#pragma once

// Holds a launch against its kernel's body, and refuses it if something is sure to go wrong.

#include <numeric>

#include "../analysis/fill.hpp"
#include "check_pointers.hpp"
#include "numbers.hpp"
#include "refusals.hpp"

namespace clrun::CLRUN_DETAIL {

// The hull of all that the launch may touch through one pointer.
inline Interval bytesThrough(const KernelFacts& facts, const Footprint& footprint, std::uint32_t object) {
  Interval all{Interval::kFar, -Interval::kFar};
  for (const PossibleAccess& access : facts.accesses) {
    if (access.object == object && footprint.mayHappen(access)) all = hull(all, footprint.bytesOf(access));
  }
  return facts.parameters[facts.code.objects[object].parameter].isBounded ? all : Interval{};
}

// One array may serve a restrict pointer and another only if nothing writes it, or they keep to different
// parts.
inline void checkRestrict(const LaunchPlan& plan) {
  const KernelFacts& facts = plan.kernel.facts;
  Footprint footprint(facts, plan.numbers);
  footprint.cover(allItems(plan.numbers));
  for (std::size_t later = 1; later < plan.args.size; ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const ParameterFacts& a = facts.parameters[earlier];
      const ParameterFacts& b = facts.parameters[later];
      if (plan[earlier].sharing.first != plan[later].sharing.first) continue;
      if (!(a.isRestrict || b.isRestrict) || !(a.mayWrite || b.mayWrite)) continue;
      if (plan.args[earlier].unchecked || plan.args[later].unchecked) continue;
      const Interval x = bytesThrough(facts, footprint, a.object);
      const Interval y = bytesThrough(facts, footprint, b.object);
      if (std::max(x.low, y.low) > std::min(x.high, y.high)) continue;
      plan.refuse(later, {"is the same memory as ", plan.label(earlier), ", and is written, but '",
                          plan.kernel.signature[a.isRestrict ? earlier : later].name,
                          "' is declared restrict; pass separate arrays, or remove restrict"});
    }
  }
}

// Debug mode runs a launch that overruns an argument all the same, to say how far it goes.
inline void refuseOverrun(const Witness& witness, LaunchPlan& plan) {
  const Code& code = plan.kernel.facts.code;
  plan.overrun = describeOverrun(plan, witness);
  if (!plan.settings.debug) plan.refuse<RangeError>({plan.overrun}, CL_INVALID_GLOBAL_WORK_SIZE);
  if (code.objects[witness.object].space == Space::Local || witness.object >= code.arrays)
    plan.refuse<BoundsError>({plan.overrun}, CL_INVALID_KERNEL_ARGS);
}

inline void checkBody(LaunchPlan& plan) {
  if (plan.numbers[kAliases] != 0) checkRestrict(plan);
  if (plan.kernel.may(kFollowsPointers)) checkStoredPointers(plan);
  const Witness witness = findWitness(plan.kernel.facts, plan.numbers, plan.kernel.searches);
  if (witness.wasSkipped) plan.dependsOnHistory = true;
  if (!witness) return;
  witness.kind == Witness::Kind::Overrun ? refuseOverrun(witness, plan) : refuseOn(witness, plan);
}

// Whether the kernel may write a host array whose results go nowhere, though the call does not say so.
inline bool dropsResults(const LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const Binding& binding = plan[index];
  const bool isOnHost = binding.is(Passed::HostArray) || binding.is(Passed::Svm);
  return isOnHost && binding.written && !binding.sharing.isKept && arg.access != Access::In;
}

// A temporary may be scratch memory beside a real output, but nobody means to write const data.
inline void checkResultsAreKept(const LaunchPlan& plan) {
  const KernelFacts& facts = plan.kernel.facts;
  bool hasResult = facts.isFollowed && plan.kernel.may(kOtherEffects);
  for (std::size_t i = 0; i < plan.args.size; ++i) hasResult = hasResult || plan[i].sharing.isKept;

  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (!dropsResults(plan, i)) continue;
    const bool isConst = plan.args[i].isConst;
    if (hasResult &&
        !(isConst && plan.kernel.usesBody && isSureToWrite(facts, facts.parameters[i].object, plan.numbers)))
      continue;
    plan.refuse(
        i, {isConst ? "is const data" : "is a temporary", ", so what the kernel writes to it would be lost",
            hasResult ? "" : ", and the call has no other result",
            "; pass a named array that is not const or, if that is meant, wrap it in in()"});
  }
}

}  // namespace clrun::CLRUN_DETAIL
