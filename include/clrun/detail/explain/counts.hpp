#pragma once

// What the items of a launch do, counted for each instruction. A warp is 32 neighbouring items of a group,
// which a GPU runs in step.

#include <bitset>
#include <map>
#include <unordered_map>

#include "../analysis/footprint.hpp"
#include "../witness/host_value.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kWarpItems = 32;
constexpr std::int64_t kSegmentBytes = 32, kCacheLineBytes = 128;

struct InstructionCounts {
  double runs = 0;   // So many times a warp ran it,
  double items = 0;  // and so many times an item did.
  double operations = 0;
  double slots = 0;      // These are the turns of a warp's arithmetic that it takes.
  double idleSlots = 0;  // These are the turns that were lost to items waiting because of this branch.

  // These are of an access.
  double bytes = 0;
  double segments = 0, leastSegments = 0;
  double passes = 0, leastPasses = 0;  // These count cache lines, or turns at the banks of local memory.
  double unusedBytes = 0;              // It fetched these, and the warp never used them.
  double stepsToNext = 0;              // So many times an item went on to the element beside its last.
  std::int64_t stride = 0;             // The first two items that ran it were so many bytes apart.
  std::uint32_t object = kNone;
  bool hasMovingIndex = false;  // A compiler could not tell which element of a private array it is.

  bool isUnknown = false;  // Data decides where this access goes, or what this branch does.
  bool isSkipped = false;  // It lies under such a branch.
};

// The atomics on one element.
struct Contention {
  double count = 0;
  std::uint32_t instruction = 0;
  std::size_t groups = 0, lastGroup = kMaxSize;
};

struct LaunchCounts {
  List<InstructionCounts> of;
  std::map<std::pair<std::uint32_t, std::int64_t>, Contention> atomics;  // These go by object and offset.
  double scale = 1;  // The counts are of a sample. This makes them the whole launch's.
  bool isCutShort = false;

  double total(double InstructionCounts::*count) const {
    double sum = 0;
    for (const InstructionCounts& counts : of) sum += counts.*count;
    return sum * scale;
  }
};

// Counts the accesses of one warp.
class AccessCounter {
 public:
  AccessCounter(const Code& code, LaunchCounts& counts, std::size_t group)
      : code_(code), counts_(counts), group_(group) {}

  // `offsets` has one for each item that makes the access. `weight` is how many turns of the loops this one
  // stands for, of which the innermost takes `turns`.
  void count(std::uint32_t pc, const List<std::int64_t>& offsets, std::int64_t bytes, double weight,
             std::int64_t turns) {
    InstructionCounts& counts = counts_.of[pc];
    const Object& object = code_.objects[counts.object];
    if (counts.stride == 0 && offsets.size() > 1) counts.stride = offsets[1] - offsets[0];
    counts.bytes += weight * static_cast<double>(bytes) * static_cast<double>(offsets.size());
    if (object.space == Space::Private || object.isImage) return;

    const auto [last, isFirst] = lastOffsets_.try_emplace(pc, offsets[0]);
    const std::int64_t step = std::abs(offsets[0] - std::exchange(last->second, offsets[0]));
    if (!isFirst && step <= 2 * kSegmentBytes * turns) counts.stepsToNext += weight;
    const Instruction& access = code_.instructions[pc];
    if (object.space == Space::Local)
      return countBanks(counts, offsets, bytes, weight, access.has(Instruction::kAtomic));
    if (counts.object >= code_.arrays) return;
    countSegments(pc, offsets, bytes, weight);
    // A compiler takes a load out of a loop if it stays in one place.
    if (isFirst || step != 0 || access.writes()) {
      counts.passes += weight * static_cast<double>(unitsOf(offsets, bytes, kCacheLineBytes).size());
      counts.leastPasses += weight * fewestUnits(offsets, bytes, kCacheLineBytes);
    }
    if (access.has(Instruction::kAtomic) && access.writes()) countAtomics(pc, offsets, weight);
  }

  // Call this when the warp has ended.
  void finish() {
    for (const auto& [place, segment] : fetched_) {
      const auto used = static_cast<double>(std::bitset<kSegmentBytes>(segment.usedBytes).count());
      counts_.of[segment.firstBy].unusedBytes += segment.weight * (kSegmentBytes - used);
    }
  }

 private:
  struct Segment {
    std::uint32_t firstBy, usedBytes;
    double weight;
  };

  // The different units of this size that the accesses reach.
  static List<std::int64_t> unitsOf(const List<std::int64_t>& offsets, std::int64_t bytes,
                                    std::int64_t unit) {
    List<std::int64_t> units;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t at = offset / unit; at <= (offset + bytes - 1) / unit; ++at) {
        if (units.empty() || units.back() != at) units.push(at);
      }
    }
    std::sort(units.begin(), units.end());
    units.truncate(static_cast<std::size_t>(std::unique(units.begin(), units.end()) - units.begin()));
    return units;
  }

  static double fewestUnits(const List<std::int64_t>& offsets, std::int64_t bytes, std::int64_t unit) {
    const auto different = static_cast<double>(unitsOf(offsets, 1, 1).size());
    return std::ceil(different * static_cast<double>(bytes) / static_cast<double>(unit));
  }

  void countSegments(std::uint32_t pc, const List<std::int64_t>& offsets, std::int64_t bytes, double weight) {
    InstructionCounts& counts = counts_.of[pc];
    counts.segments += weight * static_cast<double>(unitsOf(offsets, bytes, kSegmentBytes).size());
    counts.leastSegments += weight * fewestUnits(offsets, bytes, kSegmentBytes);
    for (const std::int64_t offset : offsets) {
      for (std::int64_t at = offset; at < offset + bytes; at += kSegmentBytes - at % kSegmentBytes) {
        const std::uint64_t place = mixed(counts.object, bitsOf(at / kSegmentBytes));
        const std::int64_t length = std::min(offset + bytes - at, kSegmentBytes - at % kSegmentBytes);
        const std::uint64_t mask = ((std::uint64_t{1} << length) - 1) << at % kSegmentBytes;
        fetched_.try_emplace(place, Segment{pc, 0, weight}).first->second.usedBytes |=
            static_cast<std::uint32_t>(mask);
      }
    }
  }

  // Local memory has 32 banks of 32-bit words. Items share a word that they read, but take turns at an
  // atomic.
  static void countBanks(InstructionCounts& counts, const List<std::int64_t>& offsets, std::int64_t bytes,
                         double weight, bool isAtomic) {
    std::array<double, kWarpItems> turns{};
    for (const std::int64_t word : isAtomic ? offsets : unitsOf(offsets, bytes, 4))
      ++turns[static_cast<std::size_t>(isAtomic ? word / 4 : word) % kWarpItems];
    counts.passes += weight * *std::max_element(turns.begin(), turns.end());
    counts.leastPasses += weight * fewestUnits(offsets, bytes, kCacheLineBytes);
  }

  void countAtomics(std::uint32_t pc, const List<std::int64_t>& offsets, double weight) {
    for (const std::int64_t offset : offsets) {
      Contention& element = counts_.atomics[{counts_.of[pc].object, offset}];
      element.count += weight;
      element.instruction = pc;
      if (std::exchange(element.lastGroup, group_) != group_) ++element.groups;
    }
  }

  const Code& code_;
  LaunchCounts& counts_;
  const std::size_t group_;
  std::unordered_map<std::uint64_t, Segment> fetched_;
  std::unordered_map<std::uint32_t, std::int64_t> lastOffsets_;
};

}  // namespace clrun::CLRUN_DETAIL
