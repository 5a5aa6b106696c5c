#pragma once

// What a launch is sure to write, on every path. Only this may skip an upload. Each sure write is narrowed to
// the ids and turns that its guard allows, and counts only if the guard is then true for all of them.

#include "../base/find.hpp"
#include "footprint.hpp"

namespace clrun::CLRUN_DETAIL {

// Takes in another that repeats alike, and goes on where the run ends.
inline bool extend(StridedBox& bytes, const StridedBox& other) {
  const std::int64_t end = bytes.start + bytes.run;
  if (!bytes.hasSameAxes(other) || other.start > end || other.start + other.run <= end) return false;
  bytes.run = other.start + other.run - bytes.start;
  bytes.closeUp();
  return true;
}

inline bool measureSureWrite(FormulaValues& values, const ItemBox& items, const SureWrite& write,
                             StridedBox& bytes) {
  const Origins object = originOf(write.object);
  values.setItems(items);
  values.evaluate(object);
  for (std::size_t v = 0; v < kVariables; ++v) {
    if (write.narrowed[v] == kNone) continue;
    const Interval allowed = values[write.narrowed[v]];
    if (allowed.isAnything()) return false;
    values.variables[v] = between(allowed.low, allowed.high);
  }
  values.evaluate(object);
  return values[write.guard].isTrue() && values.measure(write.offset, write.start, write.end, object, bytes);
}

// How many bytes of an array, from its first on, the launch is sure to write.
inline std::int64_t bytesSurelyWritten(const KernelFacts& facts, std::uint32_t object,
                                       const LaunchNumbers& launch) {
  FormulaValues values(facts, launch);
  List<StridedBox> writes;
  for (const SureWrite& write : facts.sureWrites) {
    StridedBox bytes;
    if (write.object != object || !measureSureWrite(values, allItems(launch), write, bytes)) continue;
    if (bytes.start == 0 && bytes.rank == 0 && bytes.run == launch[kArrayBytes + object]) return bytes.run;
    writes.push(bytes);
  }
  std::int64_t most = 0;
  for (StridedBox all : writes) {
    for (std::size_t next = 0; all.start == 0 && next < writes.size();)
      next = extend(all, writes[next]) ? 0 : next + 1;
    if (all.start == 0 && all.rank == 0) most = std::max(most, all.run);
  }
  return most;
}

// Whether some item of the launch is sure to write to the array. Halving the range leads to the first and the
// last item that may.
inline bool isSureToWrite(const KernelFacts& facts, std::uint32_t object, const LaunchNumbers& launch) {
  Footprint footprint(facts, launch);
  FormulaValues values(facts, launch);
  for (const PossibleAccess& access : facts.accesses) {
    if (access.object != object || !access.isWrite || !access.isOnlyHere) continue;
    for (const bool fromFront : {true, false}) {
      ItemBox item = allItems(launch);
      if (!footprint.narrow(item, originOf(object), fromFront, [&] { return footprint.mayHappen(access); }))
        break;
      values.setItems(item);
      values.setTurns(0);
      values.evaluate(originOf(object));
      if (values[access.guard].isTrue()) return true;
    }
  }
  return false;
}

// Gives all that some items write to an array whose writes are all sure ones. Returns false if that is not
// known.
inline bool findBytesWritten(const KernelFacts& facts, std::uint32_t object, const LaunchNumbers& launch,
                             const ItemBox& items, List<StridedBox>& boxes) {
  constexpr std::size_t kMostBoxes = 8;
  FormulaValues values(facts, launch);
  for (const SureWrite& write : facts.sureWrites) {
    if (write.object != object) continue;
    values.setItems(items);
    values.evaluate(originOf(object));
    if (values[write.guard].isFalse()) continue;
    StridedBox bytes;
    if (!measureSureWrite(values, items, write, bytes)) return false;
    const auto takesIn = [&](StridedBox& known) {
      if (known.start <= bytes.start) return extend(known, bytes);
      StridedBox joined = bytes;
      if (!extend(joined, known)) return false;
      known = joined;
      return true;
    };
    if (!anyOf(boxes, takesIn)) boxes.push(bytes);
  }
  return boxes.size() <= kMostBoxes;
}

}  // namespace clrun::CLRUN_DETAIL
