#pragma once

// The bytes that a launch has to move, however well it is written.

#include "../base/find.hpp"
#include "../plan/numbers.hpp"
#include "sample.hpp"

namespace clrun::CLRUN_DETAIL {

struct NeededBytes {
  double read = 0, written = 0, updated = 0;  // The last are both read and written.

  double moved() const { return read + written + 2 * updated; }
  double touched() const { return read + written + updated; }
};

// A loop over a stencil's rows goes along the same axis as the items do, and adds only a border to it.
inline StridedBox withoutRepeats(const StridedBox& box) {
  StridedBox merged{box.start, box.run};
  for (const Axis& axis : box) {
    Axis* last = merged.rank != 0 ? &merged.axes[merged.rank - 1] : nullptr;
    const bool overlaps = last != nullptr && last->step > 0 && axis.step % last->step == 0 &&
                          axis.step / last->step <= static_cast<std::int64_t>(last->count);
    if (overlaps) {
      last->count += (axis.count - 1) * static_cast<std::size_t>(axis.step / last->step);
    } else {
      merged.addSlowest(axis);
    }
  }
  return merged;
}

// The axes of the box are in the order of their steps.
inline bool holdsByte(const StridedBox& box, std::int64_t byte) {
  std::int64_t rest = byte - box.start;
  for (std::size_t d = box.rank; d-- != 0 && rest >= 0;)
    rest -= std::min(rest / box.axes[d].step, static_cast<std::int64_t>(box.axes[d].count) - 1) *
            box.axes[d].step;
  return rest >= 0 && rest < box.run;
}

// Boxes may overlap in any way, so each one's bytes that no earlier one holds are counted from a sample.
inline double sizeOfUnion(const List<StridedBox>& boxes, std::int64_t arrayBytes) {
  constexpr std::size_t kSamples = 512;
  double size = 0;
  for (const StridedBox& box : boxes) {
    double own = 0;
    for (std::size_t i = 0; i < kSamples; ++i) {
      auto place = static_cast<std::int64_t>(spreadFraction(i, 0) * static_cast<double>(box.bytes()));
      std::int64_t byte = box.start + place % box.run;
      place /= box.run;
      for (const Axis& axis : box) {
        byte += place % static_cast<std::int64_t>(axis.count) * axis.step;
        place /= static_cast<std::int64_t>(axis.count);
      }
      const auto holds = [&](const StridedBox& earlier) { return holdsByte(earlier, byte); };
      if (byte >= 0 && byte < arrayBytes &&
          !anyOf(static_cast<const StridedBox*>(boxes.begin()), &box, holds))
        ++own;
    }
    size += static_cast<double>(box.bytes()) * own / kSamples;
  }
  return size;
}

// A footprint may hold bytes that nothing touches, and the counts may have the same byte many times. So the
// smaller of the two is taken.
inline double bytesOfArray(const LaunchPlan& plan, const LaunchCounts& counts, std::uint32_t array,
                           bool writes) {
  const KernelFacts& facts = plan.kernel.facts;
  const auto isCounted = [&](std::size_t pc) {
    const InstructionCounts& access = counts.of[pc];
    return access.bytes != 0 && plan.numbers.rootOf(access.object) == array &&
           facts.code.instructions[pc].writes() == writes;
  };
  double accessed = 0, accesses = 0;
  for (std::size_t pc = 0; pc < counts.of.size(); ++pc) {
    accessed += isCounted(pc) ? counts.of[pc].bytes * counts.scale : 0;
    accesses += isCounted(pc) ? counts.of[pc].items * counts.scale : 0;
  }
  const Binding& binding = plan[facts.code.objects[array].parameter];
  if (binding.is(Passed::Image)) {
    const auto pixelBytes =
        static_cast<double>(info<std::size_t>(clGetImageInfo, binding.memory, CL_IMAGE_ELEMENT_SIZE));
    return pixelBytes * std::min(accesses, static_cast<double>(volumeOf(sidesOfImage(binding.memory))));
  }

  constexpr std::size_t kMostBoxes = 64;
  const auto arrayBytes = static_cast<std::int64_t>(binding.arrayBytes);
  List<StridedBox> boxes;
  Footprint footprint(facts, plan.numbers);
  footprint.cover(allItems(plan.numbers));
  for (const PossibleAccess& access : facts.accesses) {
    if (access.kind != PossibleAccess::Kind::Bytes || !isCounted(access.instruction) ||
        access.object != counts.of[access.instruction].object)
      continue;
    StridedBox box;
    const bool isKnown = footprint.stridedBytesOf(access, box);
    box = withoutRepeats(box);
    const bool isTight = isKnown && box.run > 0 && box.bytes() <= 2 * binding.arrayBytes;
    boxes.push(isTight && boxes.size() < kMostBoxes ? box : StridedBox{0, arrayBytes});
    if (boxes.back().rank == 0 && boxes.back().start == 0 && boxes.back().run == arrayBytes) break;
  }
  return std::min(accessed, sizeOfUnion(boxes, arrayBytes));
}

inline NeededBytes findNeededBytes(const LaunchPlan& plan, const LaunchCounts& counts) {
  const Code& code = plan.kernel.facts.code;
  NeededBytes needed;
  for (std::uint32_t array = 0; array < code.arrays; ++array) {
    const Binding& binding = plan[code.objects[array].parameter];
    if (code.objects[array].space == Space::Local || (binding.arrayBytes == 0 && !binding.is(Passed::Image)))
      continue;
    const double read = bytesOfArray(plan, counts, array, false),
                 written = bytesOfArray(plan, counts, array, true);
    const double both = std::min(read, written);
    needed.read += read - both;
    needed.written += written - both;
    needed.updated += both;
  }
  return needed;
}

}  // namespace clrun::CLRUN_DETAIL
