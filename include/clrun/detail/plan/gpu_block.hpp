#pragma once

// The first block for a kernel on a GPU that cannot tell its block. The footprints say how far apart the
// accesses of neighbouring items lie. The items that run together should touch few cache lines, and a small
// range should be spread over all compute units.

#include "auto_block.hpp"
#include "numbers.hpp"

namespace clrun::CLRUN_DETAIL {

class AccessPattern {
 public:
  explicit AccessPattern(const LaunchPlan& plan) {
    const KernelFacts& facts = plan.kernel.facts;
    LaunchNumbers numbers(plan.range);
    addNumbers(plan, numbers);
    FormulaValues values(facts, numbers);
    values.setItems(allItems(numbers));
    for (std::size_t v = 0; v < kVariables; ++v)
      values.variables[v] = point(v < 3 ? numbers[kOffset + v] + numbers[kSize + v] / 3 : 0);
    // Each offset is taken for one item, for its neighbour in each of two dimensions, and in the next turn.
    List<Interval> offsets;
    for (const std::size_t moved : {2U, 0U, 1U, 3U}) {
      const auto before = values.variables;
      if (moved < 2) values.variables[moved] = point(before[moved].low + 1);
      if (moved == 3) values.setTurns(1);
      values.evaluate(kAnyOrigin);
      for (const PossibleAccess& access : facts.accesses)
        offsets.push(values[access.affineOffset != kNone ? access.affineOffset : access.offset]);
      values.variables = before;
    }
    const std::size_t count = facts.accesses.size();
    for (std::size_t i = 0; i < count; ++i) {
      const auto distance = [&](std::size_t to) {
        return static_cast<double>(std::abs(offsets[to * count + i].low - offsets[i].low));
      };
      if (facts.accesses[i].kind != PossibleAccess::Kind::Bytes) continue;
      if (offsets[i].isPoint()) accesses_.push({distance(1), distance(2), distance(3) != 0});
      walks = walks || distance(3) != 0;
    }
  }

  bool walks = false;  // Some access moves on in each turn of a loop.

  // This is about how much memory traffic 32 items make, if they lie so many to a row.
  double costOfWarp(double width) const {
    double cost = 0;
    for (const Access& access : accesses_) {
      // A loop comes back to its cache lines, so there the lines count. Elsewhere the parts of a line do.
      const double unit = access.walks ? 128 : 32;
      const auto units = [&](double items, double step) {
        return std::clamp(items * step / unit, 1., items);
      };
      cost += (access.walks ? 64 : 1) * units(width, access.perColumn) * units(32 / width, access.perRow);
    }
    return cost;
  }

  bool walksAlongRows() const {
    return std::any_of(accesses_.begin(), accesses_.end(),
                       [](const Access& access) { return access.walks && access.perColumn >= 128; });
  }

 private:
  struct Access {
    double perColumn, perRow;
    bool walks;
  };

  List<Access> accesses_;
};

inline Shape firstGpuBlock(const LaunchPlan& plan) {
  const RangeData& range = plan.range;
  const AccessPattern pattern(plan);
  const double perUnit = itemsIn(range) / static_cast<double>(plan.queue.device.computeUnits);
  // Items that each have a line of their own gain nothing from running together.
  const bool areApart = pattern.walksAlongRows();
  std::size_t volume = 256, width = 32;
  while (volume > (areApart ? 2U : 32U) && static_cast<double>(volume) > perUnit / (areApart ? 4 : 2))
    volume /= 2;
  if (range.size[1] * range.size[2] == 1)
    return blockNear({volume, 1, 1}, range, plan.kernel, plan.queue.device);
  for (const std::size_t narrower : {16U, 8U, 4U, 2U})
    width = pattern.costOfWarp(static_cast<double>(narrower)) < pattern.costOfWarp(static_cast<double>(width))
                ? narrower
                : width;
  width = std::min<std::size_t>(width == 32 && !pattern.walks ? 128 : width, volume);
  return blockNear({width, volume / width, 1}, range, plan.kernel, plan.queue.device);
}

}  // namespace clrun::CLRUN_DETAIL
