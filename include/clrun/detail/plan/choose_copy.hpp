#pragma once

// Chooses the build of a kernel that a launch runs. Unless the caller asked for tuning, that depends on the
// call alone, so the same call always gives the same bits.

#include "../program/copies.hpp"
#include "refusals.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool takesInteger(const Parameter& parameter) {
  const Scalar base = parameter.internal.element.base;
  return parameter.kind == ParameterKind::Value && isInteger(base) &&
         parameter.internal.size() == sizeOf(base);
}

inline List<FixedInteger> fixedIntegersOf(const LaunchPlan& plan) {
  const Signature& signature = plan.kernel.signature;
  List<FixedInteger> integers;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const bool isTuned = i < 64 && (plan.tunedIntegers >> i & 1) != 0;
    if (!plan.args[i].isFixed && !isTuned) continue;
    if (takesInteger(signature[i])) {
      integers.push({i, bitsOf(numberAt(plan.valueOf(i), signature[i].internal.element.base))});
    } else if (signature.hasArgInfo) {
      plan.refuse(i, {"is not an integer, so it cannot be fixed(); pass it plainly, or build it in with "
                      "BuildOptions::define()"});
    }
  }
  if (!plan.kernel.usesBody || plan.settings.debug) integers.clear();
  return integers;
}

inline std::shared_ptr<KernelCopy> copyFor(const LaunchPlan& plan, const List<FixedInteger>& integers,
                                           bool isForPieces, const WatchList& watch = {}) {
  const bool mayBeUnaliased = plan.kernel.facts.isUnaliased || !integers.empty();
  return copyOf(plan.kernel, {integers, mayBeUnaliased && !plan.writesOverlap, isForPieces, watch});
}

inline std::shared_ptr<KernelCopy> pieceCopyFor(const LaunchPlan& plan) {
  return copyFor(plan, fixedIntegersOf(plan), true);
}

// Makes it the plan's build, if there is one and it can run the launch.
inline bool useCopy(LaunchPlan& plan, std::shared_ptr<KernelCopy> copy) {
  if (!copy->build || !copy->build->mayRun(plan.range.block)) return false;
  plan.build = copy->build.get();
  plan.copy = std::move(copy);
  return true;
}

// For a copy that useCopy() would not take.
inline std::string whyUnusable(const LaunchPlan& plan, const KernelCopy& copy) {
  if (!copy.build) return copy.problem;
  const std::string excess = describeExcessParameters(plan.kernel, copy.build->kind);
  return excess.empty() ? "the block is too large for that" : excess;
}

// Guards see neither reads nor far writes, so a copy of the kernel that tests each access runs where it can.
inline void chooseCheckedCopy(LaunchPlan& plan) {
  const std::shared_ptr<KernelCopy> copy = checkedCopyOf(plan.kernel);
  if (!useCopy(plan, copy)) plan.whyUnchecked = whyUnusable(plan, *copy);
}

// Whether the kernel could take each slice as its whole buffer and a shift.
inline bool canShiftSlices(const LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan[i].shift == 0) continue;
    const std::size_t assumed = plan.kernel.facts.parameters[i].alignment;
    const Parameter& parameter = plan.kernel.signature[i];
    if (assumed == 0 || !isGlobalPointer(parameter)) return false;
    if (plan[i].shift % std::max(assumed, parameter.internal.alignment) != 0) return false;
  }
  return true;
}

// A slice at which no sub-buffer can start reaches the piece copy as its whole buffer and a shift. Any other
// build works on a copy of the slice.
inline void passOddSlices(LaunchPlan& plan) {
  const bool isGuarded = plan.settings.debug && !plan.cut;
  const bool shifts = !isGuarded && canShiftSlices(plan) && (plan.copy || useCopy(plan, pieceCopyFor(plan)));
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& binding = plan[i];
    if (!shifts && binding.shift != 0) plan.setPlace(i, Location::StandIn);
    if (!shifts || !binding.is(Passed::Buffer) || !isGlobalPointer(plan.kernel.signature[i])) continue;
    // A kernel must not get a buffer together with a sub-buffer of it.
    binding.passMemory(binding.region.root);
    binding.shift = binding.region.span.begin;
  }
}

inline bool hasOddSlices(const LaunchPlan& plan) {
  bool any = false;
  for (std::size_t i = 0; i < plan.args.size; ++i) any = any || plan[i].shift != 0;
  return any;
}

// Lanes run in any order, so nothing may suggest that their items meet. Returns whether the copy runs.
inline bool useLanes(LaunchPlan& plan, const List<FixedInteger>& integers) {
  const bool hasFindings =
      plan.verdict && !(plan.verdict->mistakes.empty() && plan.verdict->suspicions.empty());
  if (hasFindings) return false;
  CopyKind kind{integers, !plan.writesOverlap, KernelBuild::takesCut(plan.build->kind)};
  kind.lanes = {plan.lanes.shape, plan.lanes.hasWideIds};
  std::shared_ptr<KernelCopy> copy = copyOf(plan.kernel, kind);
  if (!copy->build || volumeOf(plan.lanes.block) > copy->build->maxBlock) return false;
  plan.build = copy->build.get();
  plan.copy = std::move(copy);
  return true;
}

// The cut may have chosen the piece copy already.
inline void chooseCopy(LaunchPlan& plan) {
  const List<FixedInteger> integers = fixedIntegersOf(plan);
  if (hasOddSlices(plan)) passOddSlices(plan);
  if (plan.lanes && useLanes(plan, integers)) return;
  plan.lanes = {};
  if (plan.settings.debug && !plan.cut) chooseCheckedCopy(plan);
  if (plan.overrun != nullptr && plan.build->kind != KernelBuild::Kind::Checked)
    refuseOn(*plan.overrun, plan);
  if (plan.copy || (!integers.empty() && useCopy(plan, copyFor(plan, integers, false)))) return;
  if (plan.kernel.facts.isUnaliased && (plan.writesOverlap || !plan.build->mayRun(plan.range.block)))
    plan.build = &plainBuildOf(plan.kernel);
}

}  // namespace clrun::CLRUN_DETAIL
