#pragma once

// The causes that need no launch. Two made-up launches are counted, with different integers, and a cause
// stands only if the arguments make no difference to it.

#include "causes.hpp"

namespace clrun::CLRUN_DETAIL {

inline LaunchCounts countMadeUpLaunch(const KernelState& kernel, std::int64_t integer) {
  constexpr std::size_t kSide = 512, kGroups = 2;
  constexpr std::int64_t kMostSteps = 300'000;
  const Code& code = kernel.facts.code;
  const bool isFlat = !kernel.may(kIndexesBeyondX);
  const Shape usual = isFlat ? Shape{kWarpItems, 1, 1} : Shape{kWarpItems, 2, 1};
  const Shape block = kernel.requiredBlock[0] != 0 ? kernel.requiredBlock : usual;
  LaunchNumbers numbers(
      {3, {roundUp(kSide, block[0]), isFlat ? block[1] : roundUp(kSide, block[1]), block[2]}, {}, block});
  numbers.arrays = code.arrays;
  for (std::uint32_t array = 0; array < code.arrays; ++array)
    numbers.values[numbers.count++] = Interval::kFar;
  for (const Input& input : code.inputs)
    numbers.values[numbers.count++] = isInteger(input.type) ? wrapped(bitsOf(integer), input.type) : 0;
  return LaunchSampler(kernel.facts, numbers).count(kGroups, kMostSteps);
}

inline std::vector<Cause> findCausesInSource(KernelState& kernel) {
  if (!kernel.usesBody) return {};
  LaunchCounts counts = countMadeUpLaunch(kernel, 1024);
  const LaunchCounts others = countMadeUpLaunch(kernel, 1001);
  const SourceMap source(kernel);
  const DeviceLimits any{1, 1, 1, 1, 1, 1};
  CauseFinder finder(kernel, source, counts, any);
  for (std::size_t pc = 0; pc < counts.of.size(); ++pc) {
    InstructionCounts& own = counts.of[pc];
    own.idleSlots = 0;
    // In two dimensions, an integer that takes neighbours apart is the length of a row.
    const bool isSteady = own.stride == others.of[pc].stride;
    if (!(isSteady || kernel.may(kIndexesBeyondX)) || own.unusedBytes == 0) own.segments = 0;
    if (!isSteady || own.passes <= 2 * own.leastPasses) own.passes = 0;
    if (own.isSkipped && finder.isDoubleByMistake(pc)) own.items = 1;
  }
  // An atomic that only one item of a group makes is the remedy.
  for (auto element = counts.atomics.begin(); element != counts.atomics.end();) {
    const InstructionCounts& atomic = counts.of[element->second.instruction];
    element = atomic.stride != 0 || atomic.items < 2 * atomic.runs ? counts.atomics.erase(element)
                                                                   : std::next(element);
  }
  finder.findInLines(true);

  std::vector<Cause> causes = std::move(finder.causes);
  for (Cause& cause : causes) cause.seconds = 0;
  std::stable_sort(causes.begin(), causes.end(),
                   [](const Cause& a, const Cause& b) { return a.line < b.line; });
  return causes;
}

}  // namespace clrun::CLRUN_DETAIL
