#pragma once

// How the items of a launch walk through their arrays. The footprints' formulas say how far apart the
// accesses of neighbouring items lie, and how often loops turn. This only ever decides what is fastest.

#include "../base/find.hpp"
#include "auto_block.hpp"
#include "numbers.hpp"

namespace clrun::CLRUN_DETAIL {

class AccessPattern {
 public:
  struct Access {
    const PossibleAccess* source;
    double perColumn, perRow;  // A neighbour's access lies so many bytes away.
    bool walks;                // It moves on in each turn of a loop.

    double apart(std::size_t axis) const { return axis == 0 ? perColumn : perRow; }
    double bytes() const { return static_cast<double>(source->end - source->start); }
  };

  explicit AccessPattern(const LaunchPlan& plan) : facts_(plan.kernel.facts), numbers_(plan.range) {
    for (std::size_t d = 0; d < 3; ++d)
      numbers_.values[kBlock + d] = std::max<std::int64_t>(numbers_[kBlock + d], 1);
    addNumbers(plan, numbers_);
    measureDistances();
  }

  List<Access> accesses;  // These are the ones whose place is known.

  template <class Test>
  bool any(const Test& holds) const {
    return anyOf(accesses, holds);
  }

  bool walks() const {
    return any([](const Access& access) { return access.walks; });
  }

  // This is about how often the innermost statement of an item runs.
  double turns() const {
    constexpr double kGuess = 16;
    FormulaValues values(facts_, numbers_);
    values.setItems(allItems(numbers_));
    values.evaluate(kAnyOrigin);
    std::array<double, kVariables> ofDepth{};
    for (std::uint32_t i = 0; i < facts_.steps.size(); ++i) {
      const Step& step = facts_.steps[i];
      const auto variable = static_cast<std::size_t>(step.value);
      if (step.kind != Step::Kind::Variable || variable < kFirstCounter || step.neededBy == 0) continue;
      const bool isKnown = !values[i].isAnything() && values[i].high < 1 << 30;
      ofDepth[variable] =
          std::max(ofDepth[variable], isKnown ? static_cast<double>(values[i].high + 1) : kGuess);
    }
    double turns = 1;
    for (const double count : ofDepth) turns *= std::max(count, 1.);
    return turns == 1 && (facts_.uses & kLoops) != 0 ? kGuess : turns;
  }

  // Gives the largest corner of the range, from its first item on, in which every item is sure to reach the
  // kernel's loops. It is zeros if there is none.
  Shape endOfUnguarded() const {
    const ItemBox all = allItems(numbers_);
    ItemBox box = all;
    box[0].high = box[0].low;
    box[1].high = box[1].low;
    if (!allWalk(box)) return {};
    for (std::size_t d = 0; d < 2; ++d) {
      std::int64_t good = all[d].low, bad = all[d].high + 1;
      for (box[d].high = all[d].high; good + 1 < bad; box[d].high = good + (bad - good) / 2)
        (allWalk(box) ? good : bad) = box[d].high;
      box[d].high = good;
    }
    return {static_cast<std::size_t>(box[0].high + 1), static_cast<std::size_t>(box[1].high + 1), 0};
  }

 private:
  // Each offset is taken for one item, for its neighbour in each of two dimensions, and in the next turn.
  void measureDistances() {
    FormulaValues values(facts_, numbers_);
    values.variables.fill(point(0));
    for (std::size_t d = 0; d < 3; ++d) {
      values.variables[3 * kGlobalId + d] = point(numbers_[kOffset + d] + numbers_[kSize + d] / 3);
      values.variables[3 * kGroupId + d] = point(numbers_[kSize + d] / 3 / numbers_[kBlock + d]);
    }
    List<Interval> offsets;
    const auto take = [&] {
      values.evaluate(kAnyOrigin);
      for (const PossibleAccess& access : facts_.accesses)
        offsets.push(values[access.affineOffset != kNone ? access.affineOffset : access.offset]);
    };
    take();
    const auto middle = values.variables;
    for (std::size_t d = 0; d < 2; ++d) {
      for (const std::size_t id : {3 * kGlobalId + d, 3 * kLocalId + d})
        values.variables[id] = point(middle[id].low + 1);
      take();
      values.variables = middle;
    }
    values.setTurns(1);
    take();

    const std::size_t count = facts_.accesses.size();
    for (std::size_t i = 0; i < count; ++i) {
      const auto distance = [&](std::size_t to) {
        return static_cast<double>(std::abs(offsets[to * count + i].low - offsets[i].low));
      };
      const PossibleAccess& access = facts_.accesses[i];
      if (access.kind == PossibleAccess::Kind::Bytes && offsets[i].isPoint() &&
          access.object < facts_.code.arrays)
        accesses.push({&access, distance(1), distance(2), distance(3) != 0});
    }
  }

  bool allWalk(const ItemBox& items) const {
    FormulaValues values(facts_, numbers_);
    values.setItems(items);
    values.setTurns(0);
    values.evaluate(kAnyOrigin);
    return !any([&](const Access& access) { return access.walks && !values[access.source->guard].isTrue(); });
  }

  const KernelFacts& facts_;
  LaunchNumbers numbers_;
};

}  // namespace clrun::CLRUN_DETAIL
