#pragma once

// Holds a launch against its kernel's body, and refuses it if something is sure to go wrong.

#include "../analysis/fill.hpp"
#include "../witness/verdict.hpp"
#include "check_pointers.hpp"
#include "refusals.hpp"

namespace clrun::CLRUN_DETAIL {

// Debug mode runs a launch that overruns an array all the same, to say how far it goes.
inline bool isLeftToDebugMode(const LaunchPlan& plan, const Witness& mistake) {
  if (!plan.settings.debug || mistake.kind != Witness::Kind::Overrun ||
      plan.numbers.follows(kListsAllMistakes))
    return false;
  const Object& object = plan.kernel.facts.code.objects[mistake.object];
  return object.parameter != kNone && object.space != Space::Local && !object.isImage;
}

inline void checkBody(LaunchPlan& plan) {
  if (plan.kernel.may(kFollowsPointers)) checkStoredPointers(plan);
  plan.verdict = findVerdict(plan.kernel.facts, plan.numbers, plan.kernel.searches, plan.dependsOnHistory);
  if (!plan.verdict) return;
  for (const Witness& mistake : plan.verdict->mistakes) {
    if (isLeftToDebugMode(plan, mistake)) {
      plan.overrun = &mistake;
      return;
    }
    judgeMistake(mistake, plan);
    // The user is asked at each call. A compiler may not take items that race to keep apart.
    plan.dependsOnHistory = plan.writesOverlap = true;
  }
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
