#pragma once

// Turns a launch's counts into waste, line by line. Each cost is worked out from the device's measured
// limits. A compute unit of a GPU is taken to pass one cache line, or one row of its banks, in the time of
// four warps' multiply-adds.

#include "../base/find.hpp"
#include "device_limits.hpp"
#include "source_map.hpp"

namespace clrun::CLRUN_DETAIL {

// A number to about three digits, whatever the locale.
inline std::string figure(double value) {
  const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  const auto scale = static_cast<std::uint64_t>(std::pow(10, decimals));
  const auto whole = static_cast<std::uint64_t>(std::llround(value * static_cast<double>(scale)));
  return whole % scale == 0 ? cat({whole / scale})
                            : cat({whole / scale, ".", cat({scale + whole % scale}).substr(1)});
}

class CauseFinder {
 public:
  CauseFinder(const KernelState& kernel, const SourceMap& source, const LaunchCounts& counts,
              const DeviceLimits& limits)
      : kernel_(kernel), source_(source), counts_(counts), limits_(limits) {}

  // There is one for each kind and line, in no order.
  std::vector<Cause> causes;

  // `mayHaveStack` is false if the driver has said that all private arrays are in registers.
  void findInLines(bool mayHaveStack) {
    for (std::size_t pc = 0; pc < counts_.of.size(); ++pc) {
      const InstructionCounts& counts = counts_.of[pc];
      const Object* object = counts.object != kNone ? &code_.objects[counts.object] : nullptr;
      if (counts.segments != 0) findDistantMemory(pc, counts);
      if (isGpu_ && object != nullptr && object->space == Space::Local) findBankConflicts(pc, counts);
      if (isGpu_ && counts.idleSlots != 0) findIdleItems(pc, counts);
      if (isDoubleByMistake(pc) && counts.items != 0) addDoubleArithmetic(pc, counts);
    }
    findContendedAtomics();
    for (std::uint32_t object = 0; isGpu_ && mayHaveStack && object < code_.objects.size(); ++object) {
      if (code_.objects[object].space == Space::Private) findPrivateArray(object);
    }
  }

  // A GPU's compute unit needs several warps to hide the wait for memory.
  void findTooFewGroups(const RangeData& range, double seconds) {
    const auto units = static_cast<double>(kernel_.owner.device.computeUnits);
    const double items = static_cast<double>(volumeOf(range.size));
    const double groups = std::ceil(items / static_cast<double>(volumeOf(range.block)));
    const double busy = std::min(groups / units, isGpu_ ? items / (4 * kWarpItems * units) : 1);
    if (busy > 0.5) return;
    const bool hasEnoughItems = !isGpu_ || items >= 4 * kWarpItems * units;
    add(Cause::Kind::TooFewGroups, source_.heading, seconds * (1 - busy),
        {figure(items), items == 1 ? " item in " : " items in ", figure(groups),
         groups == 1 ? " group" : " groups", " cannot keep the device's ", figure(units),
         " compute units busy. ",
         hasEnoughItems ? "Use more groups, with fewer items or less work in each"
                        : "Split each item's work among many items"});
  }

  void findSmallGroups(const RangeData& range, double seconds) {
    const auto items = static_cast<double>(volumeOf(range.block));
    if (!isGpu_ || 2 * items > kWarpItems || volumeOf(range.size) < kWarpItems) return;
    add(Cause::Kind::IdleItems, source_.heading, seconds * (1 - items / kWarpItems),
        {"A GPU runs about 32 items of a group in step, and these groups have ", figure(items),
         ". Use groups of 64 or more"});
  }

  bool isDoubleByMistake(std::size_t pc) const {
    const Instruction& instruction = code_.instructions[pc];
    const bool computes = instruction.type == Scalar::Double && instruction.kind != Instruction::Kind::Load &&
                          operationsOf(instruction) != 0;
    return computes && !takesDoubles_;
  }

  // This is about the time that an instruction takes by itself, with its waste.
  double secondsOf(std::size_t pc) const {
    const InstructionCounts& counts = counts_.of[pc];
    const double traffic = counts.leastSegments * kSegmentBytes / (kCacheAdvantage * limits_.bandwidth);
    return counts_.scale * (counts.slots * slotSeconds_ + counts.leastPasses * passSeconds_ + traffic);
  }

  static constexpr const char* kDoubleAdvice =
      "This computes in double, though the kernel takes no doubles. Write 0.5f for 0.5 and M_PI_F for M_PI, "
      "and "
      "keep sums in floats if they are exact enough";

 private:
  static constexpr double kCacheAdvantage = 1.5;  // What neighbouring warps use too comes from a cache.

  void add(Cause::Kind kind, const Remark& place, double seconds, Message text) {
    for (Cause& cause : causes) {
      if (cause.kind == kind && cause.line == place.line && cause.file == place.file) {
        cause.seconds += seconds;
        return;
      }
    }
    causes.push_back({{place.file, place.line, cat(text)}, kind, seconds});
  }

  // Such as "b[i]".
  std::string spellingOf(std::size_t pc) const {
    const std::string_view where = code_.where(code_.instructions[pc]);
    return std::string(where.substr(std::min(where.size(), where.find(cat({source_.at(pc).line, ": "})) +
                                                               cat({source_.at(pc).line, ": "}).size())));
  }

  // A CPU runs one item after another, so there it is enough that each item keeps to its cache lines.
  void findDistantMemory(std::size_t pc, const InstructionCounts& counts) {
    const bool areApart = counts.segments >= 2 * counts.leastSegments &&
                          counts.segments >= counts.leastSegments + 3 * counts.runs;
    // The members of a small struct come from the same few segments.
    const bool usesMost = counts.segments <= 4 * counts.leastSegments &&
                          counts.unusedBytes < counts.segments * kSegmentBytes / 2;
    if (!areApart || usesMost || (!isGpu_ && counts.stepsToNext > counts.runs / 2)) return;
    // A store to part of a segment costs as much again.
    const double traffic = (code_.instructions[pc].writes() ? 2 : 1) * counts.unusedBytes /
                           (kCacheAdvantage * limits_.bandwidth);
    const double seconds =
        std::max(traffic, isGpu_ ? (counts.passes - counts.leastPasses) * passSeconds_ : 0);
    add(Cause::Kind::DistantMemory, source_.at(pc), counts_.scale * seconds,
        {"Neighbouring items reach distant memory in ", spellingOf(pc), ": 32 of them touch ",
         figure(counts.segments / counts.runs), " segments where ",
         figure(counts.leastSegments / counts.runs),
         " would do. Let get_global_id(0) step through adjacent "
         "elements: swap the ids, store each member in an array of its own, or go through a tile of local "
         "memory"});
  }

  void findBankConflicts(std::size_t pc, const InstructionCounts& counts) {
    if (counts.passes < 1.9 * counts.leastPasses || counts.passes == 0) return;
    const double seconds = counts_.scale * (counts.passes - counts.leastPasses) * passSeconds_;
    if (code_.instructions[pc].has(Instruction::kAtomic)) {
      return add(Cause::Kind::ContendedAtomics, source_.at(pc), seconds / 2,
                 {"Neighbouring items take turns at one element in ", spellingOf(pc),
                  ". Sum in a variable first, or in a tree"});
    }
    add(Cause::Kind::BankConflicts, source_.at(pc), seconds,
        {"Neighbouring items need the same bank of local memory in ", spellingOf(pc), ", so it takes ",
         figure(counts.passes / counts.leastPasses),
         " turns and not one. Pad each row by one element, or let neighbours use adjacent elements"});
  }

  void findIdleItems(std::size_t pc, const InstructionCounts& counts) {
    add(Cause::Kind::IdleItems, source_.at(pc), counts_.scale * counts.idleSlots * slotSeconds_,
        {"Neighbouring items go different ways at ", spellingOf(pc),
         ", and some wait while the others work. Give each 32 "
         "neighbours the same way, and loops of the same length"});
  }

  // The conversions to and from doubles on the same line go with it.
  void addDoubleArithmetic(std::size_t pc, const InstructionCounts& counts) {
    const double own = operationsOf(code_.instructions[pc]) == kSlowOperation ? 4 / limits_.doubleRate
                                                                              : 1 / limits_.doubleRate;
    double seconds = counts.operations * (own - 1 / limits_.floatRate);
    for (std::size_t other = pc;
         other-- != 0 && !isDoubleByMistake(other) && !code_.instructions[other].jumps();)
      seconds += secondsOfConversion(other);
    if (pc + 1 < counts_.of.size()) seconds += secondsOfConversion(pc + 1);
    add(Cause::Kind::DoubleArithmetic, source_.at(pc), counts_.scale * seconds, {kDoubleAdvice});
  }

  double secondsOfConversion(std::size_t pc) const {
    return convertsWidth(code_.instructions[pc]) ? counts_.of[pc].items * kSlowOperation / limits_.floatRate
                                                 : 0;
  }

  void findContendedAtomics() {
    const Contention* worst = nullptr;
    for (const auto& [place, element] : counts_.atomics) {
      if (element.groups > 1 && (worst == nullptr || element.count > worst->count)) worst = &element;
    }
    if (worst == nullptr) return;
    const double count = worst->count * counts_.scale;
    add(Cause::Kind::ContendedAtomics, source_.at(worst->instruction), count * limits_.atomicSeconds,
        {"The items of many groups take turns at one element in ", spellingOf(worst->instruction),
         ". Sum each item's or each group's share first, and add only that"});
  }

  // One index that a compiler cannot work out puts the whole array in memory.
  void findPrivateArray(std::uint32_t object) {
    double bytes = 0;
    std::size_t worst = kMaxSize;
    for (std::size_t pc = 0; pc < counts_.of.size(); ++pc) {
      const InstructionCounts& counts = counts_.of[pc];
      if (counts.object != object) continue;
      bytes += counts.bytes;
      if (counts.hasMovingIndex && (worst == kMaxSize || counts.bytes > counts_.of[worst].bytes)) worst = pc;
    }
    if (worst == kMaxSize || code_.objects[object].bytes <= code_.objects[object].elementBytes) return;
    add(Cause::Kind::PrivateArray, source_.at(worst),
        counts_.scale * bytes / (2 * kCacheAdvantage * limits_.bandwidth),
        {"The private array '", &code_.text[code_.objects[object].name],
         "' cannot stay in registers, since the index in ", spellingOf(worst),
         " is not a constant. Index it only in short loops of a fixed length, or do without it"});
  }

  // In an array of structs too.
  bool takesDoubles() const {
    for (std::size_t i = 0; i < kernel_.signature.size(); ++i) {
      if (kernel_.signature[i].internal.element.base == Scalar::Double) return true;
    }
    const auto movesDouble = [&](const Instruction& at) {
      const bool isAccess = at.kind == Instruction::Kind::Load || at.kind == Instruction::Kind::Store;
      const bool isOfArray = isAccess && (at.origins & (originOf(code_.arrays) - 1)) != 0;
      return at.type == Scalar::Double && (isOfArray || at.kind == Instruction::Kind::Number);
    };
    return anyOf(code_.instructions, movesDouble);
  }

  const KernelState& kernel_;
  const Code& code_ = kernel_.facts.code;
  const SourceMap& source_;
  const LaunchCounts& counts_;
  const DeviceLimits& limits_;
  const bool isGpu_ = kernel_.owner.device.type != DeviceType::Cpu;
  const bool takesDoubles_ = takesDoubles();
  const double slotSeconds_ = 2 * kWarpItems / limits_.floatRate, passSeconds_ = 4 * slotSeconds_;
};

}  // namespace clrun::CLRUN_DETAIL
