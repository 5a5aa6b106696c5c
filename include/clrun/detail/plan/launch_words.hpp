#pragma once

// The words for a launch's items and arrays. They need nothing of the call but its kernel, so that what the
// device finds can still be told when the call is long over.

#include "../witness/witness.hpp"
#include "numbers.hpp"
#include "words.hpp"

namespace clrun::CLRUN_DETAIL {

// An argument or a variable, as messages count it.
struct NamedArray {
  std::string name;
  std::int64_t elementBytes, elements;
  Shape sides{};  // These are 0 unless it is an image.

  static NamedArray ofArgument(const LaunchPlan& plan, std::size_t index) {
    const Binding& array = plan[index];
    if (array.is(Passed::Image)) return {plan.label(index), kPixelBytes, 0, sidesOfImage(array.memory)};
    std::size_t bytes = plan.kernel.signature[index].internal.size();
    if (bytes <= 1) bytes = array.items != 0 ? array.arrayBytes / array.items : 1;
    return {plan.label(index), static_cast<std::int64_t>(bytes), static_cast<std::int64_t>(array.items)};
  }

  static NamedArray ofVariable(const Code& code, const Object& object) {
    const std::int64_t bytes = std::max<std::int64_t>(object.elementBytes, 1);
    const char* space = object.space == Space::Local     ? "local "
                        : object.space == Space::Private ? "private "
                                                         : "";
    return {cat({space, "'", &code.text[object.name], "'"}), bytes, object.bytes / bytes};
  }

  bool isImage() const { return sides[0] != 0; }
  std::int64_t indexAt(std::int64_t offset) const {
    return offset < 0 ? (offset + 1) / elementBytes - 1 : offset / elementBytes;
  }

  std::string elementAt(std::int64_t offset) const {
    if (!isImage()) return cat({"element ", indexAt(offset), " of ", name});
    const auto pixel = static_cast<std::size_t>(indexAt(offset));
    const std::size_t row = pixel / sides[0];
    return cat({"pixel (", pixel % sides[0], ", ", row % sides[1],
                sides[2] != 1 ? cat({", ", row / sides[1]}) : "", ") of ", name});
  }
};

class LaunchWords {
 public:
  explicit LaunchWords(const LaunchPlan& plan)
      : kernel(plan.kernel), code(plan.kernel.facts.code), range(plan.range) {
    for (std::size_t i = 0; i < code.arrays && kernel.usesBody; ++i)
      arguments_.push_back(NamedArray::ofArgument(plan, code.objects[i].parameter));
  }

  const KernelState& kernel;
  const Code& code;
  const RangeData range;

  NamedArray array(std::uint32_t object) const {
    return object < arguments_.size() ? arguments_[object]
                                      : NamedArray::ofVariable(code, code.objects[object]);
  }

  std::string item(const ItemId& id) const {
    std::string text;
    for (std::size_t d = 0; d < range.dimensions; ++d) append(text, {d == 0 ? "" : ", ", id[d]});
    return range.dimensions == 1 ? text : cat({"(", text, ")"});
  }

  // It tells a repeat of a finding from a new one.
  std::string subject(std::string_view ofFinding) const {
    return cat({kernel.program.build, " ", kernel.signature.name, " ", ofFinding});
  }

  bool areOfOneGroup(const ItemId& a, const ItemId& b) const {
    const auto groupOf = [&](const ItemId& id, std::size_t d) {
      return (static_cast<std::size_t>(id[d]) - range.offset[d]) / range.block[d];
    };
    return groupOf(a, 0) == groupOf(b, 0) && groupOf(a, 1) == groupOf(b, 1) && groupOf(a, 2) == groupOf(b, 2);
  }

 private:
  std::vector<NamedArray> arguments_;
};

}  // namespace clrun::CLRUN_DETAIL
