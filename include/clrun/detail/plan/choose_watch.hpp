#pragma once

// Where only data can settle a suspicion, the device decides: the launch runs a watch, which is a copy that
// checks those accesses alone. If none can be made, the launch runs as it is, unless two stores to one
// element have values that most likely differ.

#include "../base/find.hpp"
#include "check_setup.hpp"
#include "choose_copy.hpp"

namespace clrun::CLRUN_DETAIL {

inline WatchList watchListOf(const LaunchPlan& plan, bool withRaces) {
  const Code& code = plan.kernel.facts.code;
  WatchList list;
  for (const Witness& suspicion : plan.verdict->suspicions) {
    const bool isRace = suspicion.kind != Witness::Kind::Overrun;
    if (isRace && !withRaces) continue;
    list.accesses.push(code.indexOf(*suspicion.at));
    if (suspicion.read != nullptr) list.accesses.push(code.indexOf(*suspicion.read));
    if (isRace) list.shadowed |= originOf(suspicion.object);
    if (suspicion.other != nullptr) list.shadowed |= originOf(suspicion.otherObject);
  }
  std::sort(list.accesses.begin(), list.accesses.end());
  return list;
}

// The part of the range along `axis` whose items are sure to keep to the suspected arrays. It leaves a border
// of whole groups at both ends, and is empty unless that is narrow.
inline Span findInnerPart(const LaunchPlan& plan, std::size_t axis) {
  const KernelFacts& facts = plan.kernel.facts;
  Origins suspected = 0;
  for (const Witness& suspicion : plan.verdict->suspicions) {
    if (suspicion.object >= facts.code.arrays ||
        !facts.parameters[facts.code.objects[suspicion.object].parameter].isBounded)
      return {};
    suspected |= originOf(suspicion.object);
  }
  Footprint footprint(facts, plan.numbers);
  const auto mayOverrun = [&](const PossibleAccess& access) {
    return (suspected & originOf(access.object)) != 0 && footprint.mayOverrun(access);
  };
  const std::size_t block = plan.range.block[axis];
  const std::size_t end = plan.range.size[axis] / block * block;
  for (std::size_t border = block; border <= end / 4; border *= 2) {
    ItemBox box = allItems(plan.numbers);
    box[axis].high = box[axis].low + static_cast<std::int64_t>(end - border) - 1;
    box[axis].low += static_cast<std::int64_t>(border);
    footprint.cover(box, suspected);
    if (!anyOf(facts.accesses, mayOverrun)) return {border, end - border};
  }
  return {};
}

// On a CPU, even skipping the checks costs a good part of a stencil's time, and two more launches next to
// nothing.
inline void launchInnerPartApart(const LaunchPlan& plan, WatchPlan& watch) {
  constexpr std::size_t kFewestItems = 1 << 16;
  if (plan.queue.device.type != DeviceType::Cpu || plan.cut || volumeOf(plan.range.size) < kFewestItems)
    return;
  watch.innerCopy = plan.kernel.may(kSeesWholeRange) ? pieceCopyFor(plan) : plan.copy;
  KernelBuild* build = watch.innerCopy ? watch.innerCopy->build.get() : plan.build;
  if (build != nullptr && build->mayRun(plan.range.block)) watch.innerBuild = build;
}

// Returns the objects whose races the watch decides.
inline Origins tryWatch(LaunchPlan& plan, WatchList list) {
  auto watch = std::make_shared<WatchPlan>();
  for (std::size_t d = 1; d < 3; ++d) watch->axis = plan.range.size[d] > 1 ? d : watch->axis;
  if (list.shadowed == 0) watch->inner = findInnerPart(plan, watch->axis);
  if (!watch->inner.empty()) launchInnerPartApart(plan, *watch);
  if (!watch->inner.empty() && watch->innerBuild == nullptr) list.innerAxis = watch->axis;
  const KernelBuild& unwatched = watch->innerBuild != nullptr ? *watch->innerBuild : *plan.build;
  if (!useCopy(plan, copyFor(plan, fixedIntegersOf(plan), KernelBuild::takesCut(unwatched.kind), list)))
    return 0;

  // The first word of the shadows is for the items to claim a finding with.
  CheckSetupWriter setup(plan, plan.build->checks, 1, CheckSetupWriter::roomFor(plan.queue.device));
  setup.setup.innerFirst = plan.range.offset[watch->axis] + watch->inner.begin;
  setup.setup.innerCount = watch->inner.size();
  watch->setup = setup.text();
  watch->shadowBytes = list.shadowed != 0 ? setup.bytes : 0;
  plan.watch = std::move(watch);
  return list.shadowed & ~(setup.unshadowed | setup.unchecked | plan.build->checks.uncompared);
}

// The build for the launch without a watch has been chosen.
inline void chooseWatch(LaunchPlan& plan) {
  if (!plan.verdict || plan.verdict->suspicions.empty()) return;
  const bool mayShadow = CheckSetupWriter::whyNoShadows(plan) == nullptr;
  Origins decided = 0;
  if (plan.build->kind == KernelBuild::Kind::Checked) {
    const CheckSetupWriter setup(plan, plan.build->checks, 0, CheckSetupWriter::roomFor(plan.queue.device));
    decided = ~(setup.unshadowed | setup.unchecked | plan.build->checks.uncompared);
  } else if (const WatchList list = watchListOf(plan, mayShadow); !list.empty()) {
    decided = tryWatch(plan, list);
  }
  for (const Witness& suspicion : plan.verdict->suspicions) {
    if (!suspicion.isPresumed || (decided & originOf(suspicion.object)) != 0) continue;
    judgeMistake(suspicion, plan);
    plan.dependsOnHistory = true;
  }
}

}  // namespace clrun::CLRUN_DETAIL
