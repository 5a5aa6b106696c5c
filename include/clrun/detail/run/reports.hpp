#pragma once

// What the caller hears of a launch that stops midway.

#include "../base/find.hpp"
#include "schedule.hpp"

namespace clrun::CLRUN_DETAIL {

// Items are numbered from 0, with the first dimension counting fastest.
inline std::vector<ItemRange> itemsOfCells(const Cut& cut, List<Span> runs) {
  std::sort(runs.begin(), runs.end(), [](Span a, Span b) { return a.begin < b.begin; });
  const Shape& size = cut.range.size;
  std::size_t inner = 1;
  for (std::size_t d = 0; d < cut.axis; ++d) inner *= size[d];
  const std::size_t lines = volumeOf(size) / inner / size[cut.axis];

  std::vector<ItemRange> items;
  for (std::size_t line = 0; line < lines; ++line) {
    const auto itemAt = [&](std::size_t cell) { return (line * size[cut.axis] + cut.startOf(cell)) * inner; };
    for (const Span run : runs) {
      if (items.empty() || items.back().end != itemAt(run.begin)) items.push_back({itemAt(run.begin), 0});
      items.back().end = itemAt(run.end);
    }
  }
  return items;
}

inline std::string describeItems(const std::vector<ItemRange>& items) {
  constexpr std::size_t kMostNamed = 8;
  std::string text = items.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(items.size(), kMostNamed); ++i)
    append(text, {i == 0 ? "" : ", ", items[i].begin, " to ", items[i].end - 1});
  return items.size() > kMostNamed ? text + ", ..." : text;
}

[[noreturn]] inline void failMidway(const LaunchPlan& plan, const Schedule& schedule, const Error& cause) {
  const Cut& cut = *plan.cut;
  const auto isFetched = [&](const StreamedArray& array) { return plan[array.index].sharing.isKept; };
  const bool hasResults = schedule.unfetched.empty() || anyOf(cut.streamed, isFetched);
  const std::vector<ItemRange> items = itemsOfCells(cut, hasResults ? schedule.completed : List<Span>());

  std::string message = cat({plan.kernel.signature.name, ": ", cause.what(), "\nOf ",
                             volumeOf(cut.range.size), " items, these are complete: ", describeItems(items)});
  for (const std::size_t index : schedule.unfetched)
    append(message, {". The results in ", plan.label(index), " could not be fetched"});
  if (schedule.isTorn)
    message += ". The device was lost in the middle of a piece, whose items may be partly written";
  throw SplitError(message, cause.status(), items);
}

// A block that the driver refuses at the first piece is no failure midway.
[[noreturn]] inline void reportFailure(const LaunchPlan& plan, const Schedule& schedule) {
  try {
    std::rethrow_exception(schedule.failure);
  } catch (const RangeError& error) {
    if (!schedule.hasStarted) throw;
    failMidway(plan, schedule, error);
  } catch (const Error& error) {
    failMidway(plan, schedule, error);
  }
}

}  // namespace clrun::CLRUN_DETAIL
