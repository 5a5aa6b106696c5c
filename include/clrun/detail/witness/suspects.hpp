#pragma once

// What the formulas alone say about overruns, for all items at once.

#include "../analysis/footprint.hpp"
#include "../base/find.hpp"
#include "../base/hash.hpp"
#include "evidence.hpp"

namespace clrun::CLRUN_DETAIL {

class Suspects {
 public:
  Suspects(const KernelFacts& facts, const LaunchNumbers& launch)
      : facts_(facts), launch_(launch), footprint_(facts, launch) {
    footprint_.cover(allItems(launch));
    for (std::size_t i = 0; i < facts.accesses.size(); ++i) {
      const PossibleAccess& access = facts.accesses[i];
      if (!footprint_.mayOverrun(access)) continue;
      if (!access.isFromData) doubts = mixed(doubts, i) | 1;
      if (access.isWatchable) watchable_.push(&access);
    }
    for (std::size_t object = 0; object < facts.code.arrays; ++object) {
      if (!isBounded(object) && launch.isChecked(object)) doubts |= 1;
    }
  }

  // This is a hash of the accesses that may leave their arrays, other than by an index from data. It is 0 if
  // there are none.
  std::uint64_t doubts = 0;

  bool hasWatchable() const { return !watchable_.empty(); }

  // Adds the accesses that only the device can judge, and drops suspicions that are ruled out.
  void addTo(Evidence& evidence, const List<const Instruction*>& unusedReads) {
    for (const PossibleAccess* access : watchable_) {
      if (mayOverrunIn(allItems(launch_), *access))
        evidence.suspect(
            {Witness::Kind::Overrun, &facts_.code.instructions[access->instruction], {}, access->object});
    }
    const auto mayGoUnused = [&](const Instruction& read) {
      return hasItem(read.has(Instruction::kSurelyUsed) ? unusedReads : evidence.unusedReads, &read);
    };
    evidence.suspicions.removeIf([&](const Witness& suspicion) {
      return suspicion.kind == Witness::Kind::Overrun &&
             (mayGoUnused(*suspicion.at) || staysInside(suspicion) || hasHarmlessTwin(*suspicion.at));
    });
  }

 private:
  bool isBounded(std::size_t object) const {
    return facts_.parameters[facts_.code.objects[object].parameter].isBounded;
  }

  bool staysInside(const Witness& suspicion) {
    if (suspicion.object >= facts_.code.arrays || !isBounded(suspicion.object)) return false;
    footprint_.cover(allItems(launch_), originOf(suspicion.object));
    const auto mayLeave = [&](const PossibleAccess& access) {
      return access.object == suspicion.object && footprint_.mayOverrun(access);
    };
    return !anyOf(facts_.accesses, mayLeave);
  }

  // A watch on a helper's read holds for all of its calls, and another one may overrun without harm.
  bool hasHarmlessTwin(const Instruction& read) {
    footprint_.cover(allItems(launch_));
    return !read.writes() && anyOf(facts_.accesses, [&](const PossibleAccess& access) {
      const Instruction& twin = facts_.code.instructions[access.instruction];
      return twin.site != read.site && facts_.code.areSpeltAlike(twin, read) &&
             !twin.has(Instruction::kSurelyUsed) && !access.isFromData && footprint_.mayOverrun(access);
    });
  }

  // A box's footprint may hold more than its items touch, so this halves the box down to single items, for as
  // long as the budget lasts.
  bool mayOverrunIn(const ItemBox& box, const PossibleAccess& access) {
    constexpr std::size_t kMostWork = 40'000;
    if (!access.isExplained || footprint_.work() > kMostWork) return true;
    footprint_.cover(box, originOf(access.object));
    if (!footprint_.mayOverrun(access)) return false;
    for (std::size_t d = 3; d-- != 0;) {
      if (box[d].isPoint() || box[d].isAnything()) continue;
      ItemBox front = box;
      ItemBox back = box;
      front[d].high = box[d].low + (box[d].high - box[d].low) / 2;
      back[d].low = front[d].high + 1;
      return mayOverrunIn(front, access) || mayOverrunIn(back, access);
    }
    return true;
  }

  const KernelFacts& facts_;
  const LaunchNumbers& launch_;
  Footprint footprint_;
  List<const PossibleAccess*> watchable_;
};

}  // namespace clrun::CLRUN_DETAIL
