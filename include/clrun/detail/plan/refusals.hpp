#pragma once

// Puts a witness into words: what goes wrong, how to mend it, and the narrowest way past it. What the device
// finds gets the same words.

#include "../base/find.hpp"
#include "launch_words.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kPastAnyFinding =
    "To run it all the same, return true from a handler of Context::onFinding()";

constexpr const char* kBarrierAdvice =
    "Every item of a group must reach the same barriers, so guard the work between them, and not the "
    "barriers";

inline std::string pastBounds(const Code& code, std::uint32_t object) {
  const bool isArgument = object < code.arrays && code.objects[object].space != Space::Local;
  return isArgument ? "If it is meant, wrap the argument in unchecked()" : kPastAnyFinding;
}

inline std::string pastRace(const Code& code, std::uint32_t object) {
  return object < code.arrays ? "If the race is meant, wrap the argument in racy()" : kPastAnyFinding;
}

// Such as "element 9 of argument 1 'x', which has 8 (k.cl:3: x[i])".
inline std::string describeOutside(const LaunchWords& words, const Witness& overrun) {
  const NamedArray array = words.array(overrun.object);
  const char* where = words.code.where(*overrun.at);
  if (!array.isImage()) {
    const std::int64_t offset =
        overrun.offset < 0 ? overrun.offset : std::max(overrun.offset, array.elements * array.elementBytes);
    return cat({array.elementAt(offset), ", which has ", array.elements, " (", where, ")"});
  }
  const std::size_t side = overrun.at->target();
  constexpr const char* kSides[] = {"width", "height", "depth"};
  return cat({"a pixel at ", std::string_view(&"xyz"[side], 1), " = ", overrun.offset, " of ", array.name,
              ", whose ", kSides[side], " is ", array.sides[side], " (", where, ")"});
}

inline std::string describeOverrun(const LaunchPlan& plan, const LaunchWords& words, const Witness& overrun) {
  const bool isVariable = overrun.object >= words.code.arrays;
  const char* shape = isVariable ? "block" : "range";
  const std::string source =
      plan.rangeFrom != kMaxSize && !isVariable ? ", from " + plan.label(plan.rangeFrom) : "";
  return cat({"item ", words.item(overrun.item), " would ", overrun.at->writes() ? "write " : "read ",
              describeOutside(words, overrun), "; the ", shape, " is ",
              plan.range.str(isVariable ? plan.range.block : plan.range.size), source, ". Resize the ",
              words.code.objects[overrun.object].isImage ? "image" : "array", ", change the ", shape,
              ", or guard the access. ", pastBounds(words.code, overrun.object)});
}

// Whether the same code both reads and writes its place, as += does.
inline bool isUpdate(const Code& code, const Instruction& access) {
  const auto isOtherHalf = [&](const Instruction& other) {
    return other.site == access.site &&
           other.kind == (access.writes() ? Instruction::Kind::Load : Instruction::Kind::Store);
  };
  return !access.has(Instruction::kShared) && access.kind != Instruction::Kind::GroupCopy &&
         anyOf(code.instructions, isOtherHalf);
}

inline const char* adviceOnRace(const LaunchWords& words, const Witness& race, bool bothWrite) {
  const Code& code = words.code;
  const bool isLocal = code.objects[race.object].space == Space::Local;
  const auto either = [&](auto holds) { return holds(*race.at) || holds(*race.other); };
  const bool updates =
      race.read != nullptr || either([&](const Instruction& at) { return isUpdate(code, at); });
  const bool hasAtomic = either([](const Instruction& at) { return at.has(Instruction::kAtomic); });
  const auto isBareStore = [&](const Instruction& at) {
    return at.writes() && (at.origins & originOf(race.object)) != 0 && !at.has(Instruction::kAtomic) &&
           !isUpdate(code, at);
  };

  if (race.isUnfenced)
    return isLocal ? "A barrier orders local memory only if its flags have CLK_LOCAL_MEM_FENCE"
                   : "A barrier orders global memory only if its flags have CLK_GLOBAL_MEM_FENCE";
  if (words.range.size[1] * words.range.size[2] != 1 && !words.kernel.may(kIndexesBeyondX))
    return "The kernel uses only its first id, so give it a range of one dimension";
  if (race.object != race.otherObject) return "Pass separate arrays";
  if (either([](const Instruction& at) { return at.kind == Instruction::Kind::GroupCopy; }))
    return "Any item may do a group copy's work at any time until wait_group_events, so put a barrier before "
           "the copy, wait for it before its memory is used, and give each group its own part";
  if (hasAtomic && isLocal)
    return "An atomic does not order a plain access, so put a barrier between the two";
  if (hasAtomic && either(isBareStore))
    return "An atomic does not order a plain store, so give the element its first value before the launch";
  if (hasAtomic)
    return "An atomic does not order a plain read, so read the element in a later launch, or use the "
           "atomic's result";
  if (bothWrite && !updates)
    return isLocal && race.at != race.other
               ? "Give each item an element of its own, or put a barrier between the two"
               : "Give each item an element of its own, or let only one item store it";
  if (bothWrite && isLocal) return "Use an atomic, or put a barrier between the two";
  const Instruction* first = code.instructions.begin();
  if (bothWrite &&
      anyOf(first, race.read != nullptr ? race.read : std::max(race.at, race.other), isBareStore))
    return "Give the element its first value before the launch, and update it with an atomic";
  if (bothWrite) return "Use an atomic or, for a total, clrun::sum() of <clrun/algorithms.hpp>";
  if (isLocal) return "Put a barrier between the two";
  if (!words.kernel.may(kBarriers)) return "Write the results to a second array";
  if (words.areOfOneGroup(race.item, race.otherItem))
    return "Put a barrier between the two, or write to a second array";
  return "A barrier orders only the items of one group, so write to a second array, or use two launches";
}

inline std::string describeRace(const LaunchWords& words, const Witness& race) {
  const Code& code = words.code;
  const bool bothWrite = race.at->writes() || race.read == race.at || isUpdate(code, *race.at);
  const std::string element = words.array(race.object).elementAt(race.offset);
  const auto who = [&](const Instruction& at, const ItemId& id) {
    return cat(
        {at.kind == Instruction::Kind::GroupCopy ? "a copy by the group of item " : "item ", words.item(id)});
  };
  std::string text = cat({who(*race.at, race.item), bothWrite ? " writes " : " reads ", element, " while ",
                          who(*race.other, race.otherItem), " writes it"});
  if (bothWrite && race.at->kind != Instruction::Kind::GroupCopy &&
      race.other->kind != Instruction::Kind::GroupCopy) {
    text = cat({"items ", words.item(std::min(race.item, race.otherItem)), " and ",
                words.item(std::max(race.item, race.otherItem)), " both write ", element});
  }
  if (race.object != race.otherObject)
    append(text, {" through ", words.array(race.otherObject).name, ", which is the same memory"});
  const std::string_view one = code.where(*race.at), other = code.where(*race.other);
  return cat({text, ", with nothing to order them (", one, one != other ? cat({"; ", other}) : "", "). ",
              adviceOnRace(words, race, bothWrite), ". ", pastRace(code, race.object)});
}

inline std::string describeCrowd(const LaunchWords& words, const Witness& crowd) {
  return cat({"more than ", crowd.offset, " items each update one of ", crowd.offset, " elements of ",
              words.array(crowd.object).name,
              ", so two of them both write the same one, with nothing to order them (",
              words.code.where(*crowd.at), "). Use an atomic. ", pastRace(words.code, crowd.object)});
}

// `offset` is that of the pointer.
inline std::string describeMisalignment(const LaunchWords& words, const Instruction& access,
                                        std::uint32_t object, std::int64_t offset) {
  return cat({"byte ", offset, " of ", words.array(object).name,
              " through a pointer that must be aligned to ", access.alignment, " bytes (",
              words.code.where(access), "). Use vloadN or vstoreN, or align the offset. ",
              pastBounds(words.code, object)});
}

// The signature is left out, since these faults lie in the kernel's body.
template <class Failure = KernelError>
[[noreturn]] void failKernel(const KernelState& kernel, Message why, cl_int status = CL_INVALID_KERNEL) {
  fail<Failure>({kernel.signature.name, "(...): ", cat(why)}, status);
}

[[noreturn]] inline void refuseImage(const LaunchPlan& plan, const Witness& witness) {
  constexpr const char* kFormats[] = {"normalised or floating-point", "signed integer", "unsigned integer"};
  constexpr const char* kEndings[] = {"f", "i", "ui"};
  const Code& code = plan.kernel.facts.code;
  const std::int64_t family = plan.numbers[kArrayBytes + witness.object] - 1;
  plan.refuse(code.objects[witness.object].parameter,
              {"is an image of ", kFormats[family], " format, which takes only read_image", kEndings[family],
               " and write_image", kEndings[family], " (", code.where(*witness.at),
               "); change the format or the function"},
              CL_IMAGE_FORMAT_MISMATCH);
}

[[noreturn]] inline void refuseSampler(const LaunchPlan& plan, const Witness& witness) {
  const bool isLinear = (witness.offset & kLinearSampler) != 0;
  const bool takesIntegers = (witness.at->value & kNormalisedSampler) != 0;
  plan.refuse({"the sampler ", isLinear ? "filters linearly" : "has normalised coordinates",
               ", which does not suit a read with ",
               takesIntegers ? "integer coordinates" : "read_imagei or read_imageui", " (",
               plan.kernel.facts.code.where(*witness.at), "); use ",
               isLinear ? "CLK_FILTER_NEAREST" : "CLK_NORMALIZED_COORDS_FALSE",
               ", or read floats at float coordinates"},
              CL_INVALID_SAMPLER);
}

[[noreturn]] inline void refuseRestrict(const LaunchPlan& plan, const LaunchWords& words,
                                        const Witness& witness) {
  const Code& code = words.code;
  const std::size_t earlier = code.objects[std::min(witness.object, witness.otherObject)].parameter;
  const std::size_t later = code.objects[std::max(witness.object, witness.otherObject)].parameter;
  const std::size_t declared = plan.kernel.facts.parameters[earlier].isRestrict ? earlier : later;
  plan.refuse(later, {"is the same memory as ", plan.label(earlier), ", and its element ",
                      words.array(witness.object).indexAt(witness.offset),
                      " is written and reached through both (", code.where(*witness.other), "; ",
                      code.where(*witness.at), "), but '", plan.kernel.signature[declared].name,
                      "' is declared restrict; pass separate arrays, or remove restrict. ", kPastAnyFinding});
}

inline std::string describeItemApart(const Code& code, const Witness& divergence) {
  if (divergence.other == nullptr) return "ends without it";
  const std::string_view where = code.where(*divergence.other);
  return where != code.where(*divergence.at)
             ? cat({"waits at another (", where, ")"})
             : "waits at another one of the same spelling, or in another call of its function";
}

[[noreturn]] inline void refuseOn(const Witness& witness, const LaunchPlan& plan) {
  const LaunchWords words(plan);
  const Code& code = words.code;
  const std::string item = words.item(witness.item);
  const char* where = code.where(*witness.at);
  switch (witness.kind) {
    case Witness::Kind::Overrun:
      if (plan.settings.debug)
        plan.refuse<BoundsError>({describeOverrun(plan, words, witness)}, CL_INVALID_KERNEL_ARGS);
      plan.refuse<RangeError>({describeOverrun(plan, words, witness)}, CL_INVALID_GLOBAL_WORK_SIZE);
    case Witness::Kind::WrongImage: refuseImage(plan, witness);
    case Witness::Kind::WrongSampler: refuseSampler(plan, witness);
    case Witness::Kind::Restrict: refuseRestrict(plan, words, witness);
    case Witness::Kind::Misaligned:
      failKernel(plan.kernel, {"item ", item, " would use ",
                               describeMisalignment(words, *witness.at, witness.object,
                                                    witness.offset - witness.at->value)});
    case Witness::Kind::Race: failKernel(plan.kernel, {describeRace(words, witness)});
    case Witness::Kind::Crowd: failKernel(plan.kernel, {describeCrowd(words, witness)});
    case Witness::Kind::Divergence:
      failKernel(
          plan.kernel,
          {"item ", item, " waits at a barrier (", where, ") while item ", words.item(witness.otherItem),
           " of its group ", describeItemApart(code, witness), ". ", kBarrierAdvice, ". ", kPastAnyFinding});
    case Witness::Kind::Unset:
      failKernel(plan.kernel,
                 {"item ", item, " uses a value that nothing wrote (", code.where(*witness.other),
                  "), and it reaches ", witness.at->jumps() ? "a branch" : "memory", " (", where,
                  "). Give it a first value. ", kPastAnyFinding});
    default:
      failKernel(plan.kernel,
                 {"item ", item, " can never leave a loop (", where,
                  "). Check its condition, its step, and whether its counter's type can reach the end. ",
                  kPastAnyFinding});
  }
}

// Refuses the launch, unless the user lets the mistake pass. A wrong argument never passes.
inline void judgeMistake(const Witness& mistake, const LaunchPlan& plan) {
  if (mistake.kind == Witness::Kind::WrongImage || mistake.kind == Witness::Kind::WrongSampler)
    refuseOn(mistake, plan);
  const LaunchWords words(plan);
  plan.queue.context.findings.judge(words.subject(subjectOf(words.code, mistake)),
                                    [&] { refuseOn(mistake, plan); });
}

}  // namespace clrun::CLRUN_DETAIL
