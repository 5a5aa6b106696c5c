#pragma once

// Puts a witness into words. Debug mode uses the same words for what it finds on the device.

#include "words.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::string wordsFor(const LaunchPlan& plan, const ItemId& item) {
  std::string text;
  for (std::size_t d = 0; d < plan.range.dimensions; ++d) append(text, {d == 0 ? "" : ", ", item[d]});
  return plan.range.dimensions == 1 ? text : cat({"(", text, ")"});
}

// An argument or a variable, as messages count it.
struct NamedArray {
  std::string name;
  std::int64_t elementBytes, elements;

  static NamedArray ofArgument(const LaunchPlan& plan, std::size_t index) {
    const Binding& array = plan[index];
    const KernelType& type = plan.kernel.signature[index].internal;
    return {plan.label(index),
            static_cast<std::int64_t>(type.size() > 1    ? type.size()
                                      : array.items != 0 ? array.arrayBytes / array.items
                                                         : 1),
            static_cast<std::int64_t>(array.items)};
  }

  static NamedArray of(const LaunchPlan& plan, std::uint32_t index) {
    const Code& code = plan.kernel.facts.code;
    const Object& object = code.objects[index];
    if (object.parameter != kNone) return ofArgument(plan, object.parameter);
    const std::int64_t size = std::max<std::int64_t>(object.elementBytes, 1);
    return {cat({object.space == Space::Local     ? "local '"
                 : object.space == Space::Private ? "private '"
                                                  : "'",
                 &code.text[object.name], "'"}),
            size, object.bytes / size};
  }

  std::string elementAt(std::int64_t offset) const {
    return cat(
        {"element ", offset < 0 ? (offset + 1) / elementBytes - 1 : offset / elementBytes, " of ", name});
  }
};

inline std::string describeOverrun(const LaunchPlan& plan, const Witness& witness) {
  const Code& code = plan.kernel.facts.code;
  const NamedArray array = NamedArray::of(plan, witness.object);
  const bool isVariable = witness.object >= code.arrays;
  return cat(
      {"item ", wordsFor(plan, witness.item), " would ", witness.at->writes() ? "write " : "read ",
       array.elementAt(witness.offset < 0 ? witness.offset
                                          : std::max(witness.offset, array.elements * array.elementBytes)),
       ", which has ", array.elements, " (", code.where(*witness.at), "); the ",
       isVariable ? "block is " : "range is ",
       plan.range.str(isVariable ? plan.range.block : plan.range.size),
       plan.rangeFrom != kMaxSize && !isVariable ? ", from " + plan.label(plan.rangeFrom) : "",
       ". Resize the array, change the ", isVariable ? "block" : "range", ", or guard the access"});
}

inline bool areOfOneGroup(const RangeData& range, const ItemId& a, const ItemId& b) {
  for (std::size_t d = 0; d < 3; ++d) {
    if ((static_cast<std::size_t>(a[d]) - range.offset[d]) / range.block[d] !=
        (static_cast<std::size_t>(b[d]) - range.offset[d]) / range.block[d])
      return false;
  }
  return true;
}

// Whether the same code also writes the place that it reads, as += does.
inline bool isUpdate(const Code& code, const Instruction& access) {
  return access.writes() ||
         std::any_of(code.instructions.begin(), code.instructions.end(),
                     [&](const Instruction& other) { return other.writes() && other.site == access.site; });
}

inline std::string describeRace(const LaunchPlan& plan, const Witness& race) {
  const Code& code = plan.kernel.facts.code;
  const bool bothWrite = isUpdate(code, *race.at), isLocal = code.objects[race.object].space == Space::Local,
             isAliased = race.object != race.otherObject;
  const std::string element = NamedArray::of(plan, race.object).elementAt(race.offset),
                    first = wordsFor(plan, std::min(race.item, race.otherItem)),
                    second = wordsFor(plan, std::max(race.item, race.otherItem));
  std::string text = bothWrite ? cat({"items ", first, " and ", second, " both write ", element})
                               : cat({"item ", wordsFor(plan, race.item), " reads ", element, " while item ",
                                      wordsFor(plan, race.otherItem), " writes it"});
  if (isAliased)
    append(text, {" through ", NamedArray::of(plan, race.otherObject).name, ", which is the same memory"});
  const std::string_view one = code.where(*race.at), other = code.where(*race.other);
  append(text,
         {", with nothing to order them (", one, one != other ? "; " : "", one != other ? other : "", "). "});
  const bool hasIdleSide = plan.range.size[1] * plan.range.size[2] != 1 && !plan.kernel.may(kIndexesBeyondX);
  const char* fix =
      hasIdleSide                   ? "The kernel uses only its first id, so give it a range of one dimension"
      : isAliased                   ? "Pass separate arrays"
      : bothWrite                   ? (isLocal ? "Use an atomic, or put a barrier between the two"
                                               : "Use an atomic, or sum each group in local memory")
      : isLocal                     ? "Put a barrier between the two"
      : !plan.kernel.may(kBarriers) ? "Write the results to a second array"
      : areOfOneGroup(plan.range, race.item, race.otherItem)
          ? "Put a barrier between the two, or write to a second array"
          : "A barrier orders only the items of one group, so write to a second array, or use two launches";
  return cat({text, fix, ". If the race is meant, build with BuildOptions::checkRaces(false)"});
}

inline std::string describeMisalignment(const LaunchPlan& plan, const Instruction& access,
                                        std::uint32_t object, std::int64_t offset) {
  return cat({"byte ", offset, " of ", NamedArray::of(plan, object).name,
              " through a pointer that must be aligned to ", access.alignment, " bytes (",
              plan.kernel.facts.code.where(access), "). Use vloadN or vstoreN, or align the offset"});
}

constexpr const char* kBarrierAdvice =
    "Every item of a group must reach the same barriers, so guard the work between them, and not the "
    "barriers";

// The signature is left out, since these faults lie in the kernel's body.
[[noreturn]] inline void failKernel(const LaunchPlan& plan, Message why) {
  fail<KernelError>({plan.kernel.signature.name, "(...): ", cat(why)}, CL_INVALID_KERNEL);
}

// An overrun is left to the caller.
[[noreturn]] inline void refuseOn(const Witness& witness, const LaunchPlan& plan) {
  const Code& code = plan.kernel.facts.code;
  const std::string item = wordsFor(plan, witness.item);
  const char* where = code.where(*witness.at);
  switch (witness.kind) {
    case Witness::Kind::WrongImage: {
      constexpr const char *kFormats[] = {"normalised or floating-point", "signed integer",
                                          "unsigned integer"},
                           *kEndings[] = {"f", "i", "ui"};
      const std::int64_t family = plan.numbers[kArrayBytes + witness.object] - 1;
      plan.refuse(
          code.objects[witness.object].parameter,
          {"is an image of ", kFormats[family], " format, which takes only read_image", kEndings[family],
           " and write_image", kEndings[family], " (", where, "); change the format or the function"},
          CL_IMAGE_FORMAT_MISMATCH);
    }
    case Witness::Kind::WrongSampler:
      plan.refuse(
          {"the sampler ",
           (witness.offset & kLinearSampler) != 0 ? "filters linearly" : "has normalised coordinates",
           ", which does not suit a read with ",
           (witness.at->value & kNormalisedSampler) != 0 ? "integer coordinates"
                                                         : "read_imagei or read_imageui",
           " (", where, "); use ",
           (witness.offset & kLinearSampler) != 0 ? "CLK_FILTER_NEAREST" : "CLK_NORMALIZED_COORDS_FALSE",
           ", or read floats at float coordinates"},
          CL_INVALID_SAMPLER);
    case Witness::Kind::Misaligned:
      failKernel(plan, {"item ", item, " would use ",
                        describeMisalignment(plan, *witness.at, witness.object,
                                             witness.offset - witness.at->value)});
    case Witness::Kind::Race: failKernel(plan, {describeRace(plan, witness)});
    case Witness::Kind::Divergence:
      failKernel(plan,
                 {"item ", item, " waits at a barrier (", where, ") while item ",
                  wordsFor(plan, witness.otherItem), " of its group ",
                  witness.other != nullptr ? cat({"waits at another (", code.where(*witness.other), ")"})
                                           : "ends without it",
                  ". ", kBarrierAdvice});
    case Witness::Kind::Unset:
      failKernel(plan, {"item ", item, " uses a value that nothing wrote (", code.where(*witness.other),
                        "), and it reaches ", witness.at->jumps() ? "a branch" : "memory", " (", where,
                        "). Give it a first value"});
    default:
      failKernel(plan,
                 {"item ", item, " can never leave a loop (", where,
                  "). Check its condition, its step, and whether its counter's type can reach the end"});
  }
}

}  // namespace clrun::CLRUN_DETAIL
