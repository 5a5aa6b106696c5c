#pragma once

// Checks the promise of split(): that each item keeps to its own run of an array.

#include "launch_plan.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool hasPromises(const LaunchPlan& plan) {
  bool any = false;
  for (std::size_t i = 0; i < plan.args.size; ++i) any = any || plan.args[i].perItem != 0;
  return any;
}

// Gives the number of items that the split arrays agree on.
inline std::size_t countSplitItems(const LaunchPlan& plan) {
  std::size_t first = kMaxSize, items = 0;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const ArgData& arg = plan.args[i];
    if (arg.perItem == 0) continue;
    if (arg.bytes % arg.perItem != 0) {
      plan.refuse(i, {"has ", arg.bytes / arg.itemBytes, " elements, which is not a multiple of the ",
                      arg.perItem / arg.itemBytes, " that each item gets"});
    }
    if (first == kMaxSize) items = plan.args[first = i].bytes / arg.perItem;
    if (arg.bytes / arg.perItem != items) {
      plan.refuse(i, {"splits into ", arg.bytes / arg.perItem, " items and ", plan.label(first), " into ",
                      items, "; they must agree"});
    }
    const KernelType& type = plan.kernel.signature[i].internal;
    if (type.known() && arg.perItem % type.size() != 0) {
      plan.refuse(i, {"gives each item ", arg.perItem, " bytes, but the kernel's elements have ", type.size(),
                      "; say how many make an item with split(x, k)"});
    }
  }
  return items;
}

// In more than one dimension, items are counted row by row, and a run may also be that of a whole row or
// plane. Either way the promise becomes one about the last dimension.
inline void bindPromises(LaunchPlan& plan, std::size_t items) {
  const RangeData& range = plan.range;
  const std::size_t steps = range.size[range.dimensions - 1];
  for (std::size_t i = 0; i < plan.args.size && !range.empty(); ++i) {
    const ArgData& arg = plan.args[i];
    if (arg.perItem == 0) continue;
    if (range.dimensions > 1 &&
        (range.inGroups || range.offset != Shape{} ||
         (items != steps && items != range.size[0] * range.size[1] * range.size[2]))) {
      plan.refuse(i, {"splits into ", items, " items, but the range is ", range.str(range.size),
                      "; give a plain Range of as many items, or of as many in its last dimension"});
    }
    plan[i].promised = range.dimensions > 1 ? arg.bytes / steps : arg.perItem;
  }
}

// Refuses if an item is sure to leave its run. Where it only may, the cutter goes by the footprint.
inline void checkPromises(const LaunchPlan& plan) {
  const KernelFacts& facts = plan.kernel.facts;
  FormulaValues values(facts, plan.numbers);
  const ItemBox all = allItems(plan.numbers);
  const std::size_t last = plan.range.dimensions - 1;
  for (const std::int64_t quarters : {0, 1, 2, 3, 4}) {
    ItemBox item;
    for (std::size_t d = 0; d < 3; ++d)
      item[d] = point(quarters == 4 ? all[d].high : all[d].low + (all[d].high - all[d].low) / 4 * quarters);
    values.setItems(item);
    values.setTurns(0);
    values.evaluate(kAnyOrigin);
    for (const PossibleAccess& access : facts.accesses) {
      const std::size_t index = facts.code.objects[access.object].parameter;
      const auto run = static_cast<std::int64_t>(plan[index].promised);
      const Interval offset = values[access.offset];
      if (run == 0 || plan.args[index].unchecked || !values[access.guard].isTrue() || !offset.isPoint())
        continue;
      const std::int64_t first = offset.low + access.start, end = offset.low + access.end;
      if (first >= 0 && first / run == item[last].low && (end - 1) / run == item[last].low) continue;
      plan.refuse(index, {"is split(), but ", last == 0 ? "item " : "row ", item[last].low,
                          " touches elements that are not its own (", &facts.code.text[access.site],
                          "); remove split(), or give each item more elements with split(x, k)"});
    }
  }
}

}  // namespace clrun::CLRUN_DETAIL
