#pragma once

// Boils the accesses of a kernel down to its facts. Accesses with one formula are merged, and only the steps
// that some formula needs are kept.

#include "../base/find.hpp"
#include "formulas.hpp"

namespace clrun::CLRUN_DETAIL {

class Summary {
 public:
  Summary(FormulaFinder& found, const Entity& kernel, KernelFacts& facts)
      : found_(found), terms_(found.terms), facts_(facts) {
    keep(Terms::kFalse, kAnyOrigin);
    keep(Terms::kTrue, kAnyOrigin);
    std::uint32_t object = 0;
    for (const Entity* parameter = kernel.parameters; parameter != nullptr; parameter = parameter->next) {
      if (parameter->type->isAddress() || parameter->type->isImage) describe(object++, *parameter->type);
    }
  }

 private:
  using Kind = Instruction::Kind;
  static constexpr std::size_t kMaxAccesses = 256, kMaxSteps = 8192;

  static bool writes(const FoundAccess& access) {
    const Instruction& instruction = *access.instruction;
    return access.isEscape
               ? instruction.kind != Kind::Touch || (instruction.flags & Instruction::kWrites) != 0
               : instruction.kind == Kind::Store || (instruction.flags & Instruction::kWrites) != 0;
  }

  // Copies a term and its parts to the facts, and gives its step.
  std::uint32_t keep(TermId id, Origins neededBy) {
    steps_.growTo(terms_.size(), kNone);
    if (steps_[id] != kNone && (facts_.steps[steps_[id]].neededBy & neededBy) == neededBy) return steps_[id];
    Step step = terms_[id];
    for (std::uint32_t* operand : {&step.a, &step.b, &step.c})
      *operand = id <= Terms::kTrue ? 0 : keep(*operand, neededBy);
    if (steps_[id] == kNone) {
      steps_[id] = static_cast<std::uint32_t>(facts_.steps.size());
      facts_.steps.push(step);
    }
    facts_.steps[steps_[id]].neededBy |= neededBy;
    return steps_[id];
  }

  // Makes `run` 0 unless the access lies in its item's own run of that many bytes.
  void keepIfOwn(std::size_t& run, const FoundAccess& access, bool isLost) const {
    const Term& offset = terms_[access.offset];
    const std::int64_t end = offset.high + access.instruction->value + access.instruction->bytes;
    const auto perId = static_cast<std::size_t>(offset.perId);
    run = !isLost && offset.isLinear && end <= offset.perId && (run == kMaxSize || run == perId) ? perId : 0;
  }

  // Writes are posted and reads are waited for. Those of neighbouring items to one place travel as one.
  std::size_t busCost(const FoundAccess& access, Sources sources) const {
    if ((access.instruction->flags & (Instruction::kLaterPart | Instruction::kPadding)) != 0) return 0;
    const bool isSeldom = (terms_[access.reached].sources & kFromData) != 0;  // So a flag is written.
    return (writes(access) ? 1U : 1024U) *
           (!access.isInLoop             ? 1U
            : writes(access) && isSeldom ? 8U
                                         : 128U) *
           ((sources & ~kFromArguments) != 0 ? 32U : 1U);
  }

  void doubt(ParameterFacts& facts, const FoundAccess& access, Sources sources) const {
    if (!facts.reason.empty()) return;
    const Kind kind = access.instruction->kind;
    const bool isLost = access.isEscape || access.origins == kAnyOrigin;
    const char* why =
        !isLost                 ? ((sources & kFromData) != 0 ? "the index comes from data"
                                                              : "the index has no formula, so only a few items are tried")
        : !access.isEscape      ? "a pointer of unknown origin may point into it"
        : kind == Kind::Store   ? "the pointer is stored in memory"
        : kind == Kind::Compare ? "the pointer is subtracted from another"
                                : "the pointer becomes a number, or goes to a function that is not followed";
    facts.reason = cat({isLost ? "direction and bounds" : "bounds", " not proved (",
                        facts_.code.where(*access.instruction), "): ", why});
  }

  // What holds of an array before any of its accesses has been seen.
  ArrayFacts untouched(std::uint32_t object, const Type& type) const {
    ArrayFacts facts;
    facts.object = object;
    facts.mayRead = facts.mayWrite = type.isImage;
    facts.isRestrict = type.isRestrict;
    facts.isBounded = facts.isExplained = true;
    facts.alignment = (found_.uses & kCastsToStruct) != 0 ? 0 : 1;
    facts.ownBytes = facts.writtenBytes = kMaxSize;
    facts.busCost = 0;
    facts.writtenFrom = 0;
    return facts;
  }

  // What one item does to an array. The index of each pair says whether it is of the writes.
  struct Traffic {
    std::size_t accesses = 0;
    std::size_t times[2] = {}, bytes[2] = {};

    void add(const FoundAccess& access, bool isWrite) {
      constexpr std::size_t kManyTurns = 100;
      ++accesses;
      bytes[isWrite] += access.instruction->bytes;
      if (!access.instruction->has(Instruction::kLaterPart))
        times[isWrite] += access.isInLoop ? kManyTurns : 1;
    }

    // Two writes are most often the sides of one branch.
    bool touchesOnce(std::size_t run) const {
      return times[0] <= 1 && times[1] <= 2 && bytes[0] == times[0] * run && bytes[1] == times[1] * run;
    }
  };

  static void noteAlignment(ParameterFacts& facts, const Instruction& instruction, bool isLost) {
    if (instruction.has(Instruction::kPadding)) return;
    const bool isKnown = !isLost && facts.alignment != 0 && instruction.alignment != 0;
    facts.alignment = isKnown ? std::max<std::size_t>(facts.alignment, instruction.alignment) : 0;
  }

  void addAccess(std::uint32_t object, const FoundAccess& access, bool isWrite, ParameterFacts& facts) {
    const Instruction& instruction = *access.instruction;
    const bool isLost = access.isEscape || access.origins == kAnyOrigin || instruction.bytes == 0;
    const Sources sources = isLost ? kFromUnclear : terms_[access.offset].sources;
    const bool isKnowable = (sources & kUnknowable) == 0;
    facts.mayRead = facts.mayRead || !isWrite || access.isEscape;
    facts.mayWrite = facts.mayWrite || isWrite;
    noteAlignment(facts, instruction, isLost);
    facts.indexedFrom |= sources;
    if (isKnowable && (sources & (kFromId | kFromGroupId | kFromLocalId)) != 0) facts.isIndexedByItem = true;

    keepIfOwn(facts.ownBytes, access, isLost);
    const bool suitsBus = !isLost && !instruction.has(Instruction::kAtomic);
    facts.busCost =
        suitsBus ? std::min(kHighestCost, facts.busCost + busCost(access, sources)) : kHighestCost;
    if (isWrite) {
      const bool isConditional = (terms_[access.reached].sources & ~kFromCounter) != 0;
      facts.writtenFrom |= sources;
      keepIfOwn(facts.writtenBytes, access, isLost || isConditional);
    }
    if (!isKnowable) doubt(facts, access, sources);
    if (isLost) {
      facts.isBounded = false;
      facts.hasEscaped = true;
      return;
    }
    addPossible(object, access, isWrite, sources);
    if (isPlainStore(object, access)) sure_.push(&access);
  }

  void describe(std::uint32_t object, const Type& type) {
    ParameterFacts& facts = facts_.parameters[facts_.code.objects[object].parameter];
    const bool isConst = !type.isImage && (type.target->isConst || type.target->space == Space::Constant);
    static_cast<ArrayFacts&>(facts) = untouched(object, type);
    Traffic traffic;
    possible_.clear();
    sure_.clear();
    for (const FoundAccess& access : found_.accesses) {
      if ((access.origins & originOf(object)) == 0) continue;
      const Kind kind = access.instruction->kind;
      const bool isInSight = !access.isEscape && access.origins != kAnyOrigin;
      if (type.isImage && isInSight) addPixel(object, access, facts);
      if (type.isImage || kind == Kind::Image || kind == Kind::Coordinate) continue;
      // A const parameter is taken at its word, unless a write through it is in plain sight.
      const bool isWrite = writes(access) && (isInSight || !isConst);
      traffic.add(access, isWrite);
      addAccess(object, access, isWrite, facts);
    }
    if (facts.ownBytes == kMaxSize) facts.ownBytes = 0;
    if (facts.writtenBytes == kMaxSize) facts.writtenBytes = 0;
    facts.isTouchedOnce =
        facts.ownBytes != 0 && facts.busCost != kHighestCost && traffic.touchesOnce(facts.ownBytes);
    keepPossible(facts);
    facts.writesAreSure = keepSure(object) && !facts.mayRead && sure_.size() == traffic.accesses;
    facts.isExplained = facts.reason.empty();
  }

  bool isPlainStore(std::uint32_t object, const FoundAccess& access) const {
    const Instruction& instruction = *access.instruction;
    return instruction.kind == Kind::Store && !instruction.has(Instruction::kAtomic) &&
           access.origins == originOf(object) && terms_[access.offset].isAffine;
  }

  void addPixel(std::uint32_t object, const FoundAccess& access, ParameterFacts& facts) {
    const Sources sources = terms_[access.offset].sources;
    addPossible(object, access, writes(access), sources);
    if (!isPlainStore(object, access)) return;
    sure_.push(&access);
    facts.writtenFrom |= sources;
  }

  PossibleAccess::Kind kindOf(std::uint32_t object, const Instruction& instruction) const {
    if (instruction.kind == Kind::Image) return PossibleAccess::Kind::Format;
    if (instruction.kind == Kind::Coordinate) return PossibleAccess::Kind::Coordinate;
    return facts_.code.objects[object].isImage ? PossibleAccess::Kind::Pixel : PossibleAccess::Kind::Bytes;
  }

  // Its index is certain and its condition is not, or its index comes from arithmetic that the host does not
  // repeat. A gather or a scatter is neither.
  bool isWatchable(const FoundAccess& access, Sources sources) const {
    const Instruction& instruction = *access.instruction;
    if (!instruction.writes() && !instruction.has(Instruction::kSurelyUsed)) return false;
    if (instruction.c != kNone || instruction.has(Instruction::kShared)) return false;
    if ((sources & kUnknowable) == 0) return (terms_[access.reached].sources & kUnknowable) != 0;
    // Data may also decide how far a loop counts.
    if (terms_[access.offset].isAffine) return (terms_[access.reached].sources & kFromData) != 0;
    return (sources & kUnknowable) == kFromFloats;
  }

  void addPossible(std::uint32_t object, const FoundAccess& access, bool isWrite, Sources sources) {
    const Instruction& instruction = *access.instruction;
    PossibleAccess added{};
    added.kind = kindOf(object, instruction);
    added.object = object;
    added.guard = access.reached;
    added.offset = access.limitedOffset;
    added.affineOffset = terms_[access.offset].isAffine ? access.offset : kNone;
    added.instruction = facts_.code.indexOf(instruction);
    added.site = instruction.site;
    added.start = instruction.value;
    added.end = instruction.value + instruction.bytes;
    added.isWrite = isWrite;
    added.isFromData = (sources & kFromData) != 0;
    added.isExplained = (sources & kUnknowable) == 0;
    added.isOnlyHere = access.origins == originOf(object);
    added.isWatchable = isWatchable(access, sources);
    for (PossibleAccess& known : possible_) {
      if (!areAlike(known, added)) continue;
      known.start = std::min(known.start, added.start);
      known.end = std::max(known.end, added.end);
      return;
    }
    if (possible_.size() <= kMaxAccesses) possible_.push(added);
  }

  // A watch is set on a place in the source, so those that may need one stay apart.
  static bool areAlike(const PossibleAccess& a, const PossibleAccess& b) {
    if (a.kind != b.kind || a.guard != b.guard || a.offset != b.offset || a.isWrite != b.isWrite)
      return false;
    if (a.kind > PossibleAccess::Kind::Pixel && a.start != b.start) return false;
    return a.isWatchable == b.isWatchable && (!a.isWatchable || a.site == b.site);
  }

  void keepPossible(ParameterFacts& facts) {
    if (possible_.size() > kMaxAccesses || facts_.steps.size() > kMaxSteps) {
      facts.isBounded = false;
      if (facts.reason.empty())
        facts.reason = "bounds not proved (there are too many accesses, so only a few items are tried)";
      return;
    }
    for (PossibleAccess access : possible_) {
      for (std::uint32_t* step : {&access.guard, &access.offset, &access.affineOffset})
        *step = *step != kNone ? keep(*step, originOf(access.object)) : kNone;
      facts_.accesses.push(access);
    }
  }

  // The same write on two paths is one that happens on either. Writes that adjoin are one as well.
  // Returns whether all were kept.
  bool keepSure(std::uint32_t object) {
    List<SureWrite> merged;
    List<const FoundAccess*> origins;
    for (std::size_t i = sure_.size(); i-- != 0 && merged.size() <= 2 * kMaxAccesses;) {
      const FoundAccess& access = *sure_[i];
      const SureWrite added{object,
                            access.reached,
                            access.offset,
                            access.instruction->value,
                            access.instruction->value + access.instruction->bytes,
                            {}};
      const auto same = findIf(merged, [&](const SureWrite& known) {
        return known.offset == added.offset && known.start == added.start && known.end == added.end;
      });
      if (same != merged.end()) {
        same->guard = terms_.either(added.guard, same->guard);
      } else {
        merged.push(added);
        origins.push(&access);
      }
    }
    const std::size_t first = facts_.sureWrites.size();
    bool areKept = merged.size() <= 2 * kMaxAccesses;
    for (std::size_t i = 0; i < merged.size(); ++i) {
      if (facts_.sureWrites.size() - first == kMaxSureWrites || facts_.steps.size() > kMaxSteps) return false;
      SureWrite write = merged[i];
      for (; i + 1 < merged.size() && merged[i + 1].guard == write.guard &&
             merged[i + 1].offset == write.offset && merged[i + 1].end == write.start;
           ++i)
        write.start = merged[i + 1].start;
      const bool isNarrowed = narrow(write, *origins[i]);
      if (isNarrowed) facts_.sureWrites.push(write);
      areKept = areKept && isNarrowed;
    }
    return areKept;
  }

  // A global id is tied to the group id and the local id, so a box of all three holds items that do not
  // exist.
  bool narrow(SureWrite& write, const FoundAccess& access) {
    const auto areTied = [](std::uint32_t variables) {
      return (variables & (variables >> 3 | variables >> 6) & 7) != 0;
    };
    const std::uint32_t inOffset = terms_[write.offset].variables, inGuard = terms_[write.guard].variables;
    if (areTied(inOffset)) return false;
    for (std::size_t v = 0; v < kVariables; ++v) {
      write.narrowed[v] = kNone;
      if (((inOffset | inGuard) >> v & 1) == 0 || (v < kFirstCounter && areTied(inOffset | inGuard)))
        continue;
      const TermId variable =
          v >= kFirstCounter
              ? access.turns[v - kFirstCounter]
              : terms_.leaf(Step::Kind::Variable, static_cast<std::int64_t>(v), kFromId << v / 3);
      write.narrowed[v] = keep(found_.limits.apply(variable, write.guard), originOf(write.object));
    }
    write.guard = keep(write.guard, originOf(write.object));
    write.offset = keep(write.offset, originOf(write.object));
    return true;
  }

  FormulaFinder& found_;
  Terms& terms_;
  KernelFacts& facts_;
  List<std::uint32_t> steps_;  // Each term that is kept has its step here.
  List<PossibleAccess> possible_;
  List<const FoundAccess*> sure_;
};

}  // namespace clrun::CLRUN_DETAIL
