#pragma once

// The range of a kernel of two or three dimensions whose call gives a block of 0. It has the sides of an
// output, in whichever order makes the kernel fill that output and step through it as it is stored.

#include <optional>

#include "../analysis/fill.hpp"
#include "../base/find.hpp"
#include "infer.hpp"

namespace clrun::CLRUN_DETAIL {

class ShapeFinder {
 public:
  explicit ShapeFinder(const LaunchPlan& plan) : plan_(plan) {
    addNumbers(plan, numbers_);
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      const bool isWrittenImage = plan[i].is(Passed::Image) && !plan.kernel.signature[i].isConst;
      if (!isWrittenImage && (!plan[i].isOutput || plan.args[i].isSingle)) continue;
      (plan[i].is(Passed::Empty) ? emptyOutputs_ : outputs_).push(i);
    }
  }

  // Gives the output whose shape the range has.
  std::size_t settle(RangeData& range) {
    const auto hasShape = [&](std::size_t index) { return sidesOf(index)[1] != 0; };
    const List<std::size_t>& candidates = outputs_.empty() ? emptyOutputs_ : outputs_;
    const std::size_t* shaped = findIf(candidates, hasShape);
    if (shaped == candidates.end() || range.block[0] != 0 || !plan_.kernel.usesBody) {
      refuseToGuess(
          plan_, {"the kernel may index a second dimension"},
          ", or pass a block of 0 and an output with a shape, such as an image, a view or a matrix");
    }
    if (plan_.kernel.may(kBarriers | kLocalMemory | kAtomics))
      refuseToGuess(plan_, {"the kernel uses barriers, local memory or atomics"});

    range.size = findSize(*shaped);
    range.dimensions = range.size[2] > 1 || plan_.kernel.requiredBlock[2] > 1 ? 3 : 2;
    return *shaped;
  }

 private:
  Shape sidesOf(std::size_t index) const {
    return plan_[index].is(Passed::Image) ? sidesOfImage(plan_[index].memory) : plan_.args[index].sides;
  }

  std::int64_t bytesOf(std::size_t index) const {
    const bool isImage = plan_[index].is(Passed::Image);
    return static_cast<std::int64_t>(isImage ? volumeOf(sidesOf(index)) * kPixelBytes
                                             : plan_[index].arrayBytes);
  }

  // Each item may write a few elements of a row, as with a pixel's channels, or go through a whole side.
  Shape findSize(std::size_t output) {
    const Shape sides = sidesOf(output);
    if (sides[0] == 0) return sides;
    for (const std::size_t channels : std::initializer_list<std::size_t>{1, sides[0], 2, 3, 4}) {
      if (sides[0] % channels != 0) continue;
      const Shape pixels{sides[0] / channels, sides[1], sides[2]};
      if (const std::optional<Shape> size = findOrder(output, pixels, pixels)) return *size;
    }
    if (const std::optional<Shape> size = findOrder(output, sides, {sides[0], sides[1], 1})) return *size;
    refuseToGuess(plan_,
                  {"a range of the shape of ", plan_.label(output), " is not proved to fill the outputs"});
  }

  // `items` says how many items each of the `sides` gets. Only a side of 1 can let two orders fit.
  std::optional<Shape> findOrder(std::size_t output, const Shape& sides, const Shape& items) {
    const std::int64_t element = bytesOf(output) / static_cast<std::int64_t>(volumeOf(sides));
    const Shape strides{1, sides[0], sides[0] * sides[1]};
    std::optional<Shape> found;
    Shape sideOf{0, 1, 2};
    do {
      const Shape size{items[sideOf[0]], items[sideOf[1]], items[sideOf[2]]};
      numbers_.setRange({3, size, {}, {1, 1, 1}});
      bool fits = size != found && allOf(outputs_, [&](std::size_t index) { return fills(index); });
      for (std::size_t d = 0; d < 3 && fits; ++d)
        fits =
            size[d] == 1 || stepAlong(d, output) == element * static_cast<std::int64_t>(strides[sideOf[d]]);
      if (fits && found)
        refuseToGuess(plan_,
                      {plan_.label(output), " has a side of 1, so ranges of two shapes would fill it"});
      if (fits) found = size;
    } while (std::next_permutation(sideOf.begin(), sideOf.end()));
    return found;
  }

  // The block is not settled yet, so it must make no difference.
  bool fills(std::size_t output) const {
    const ParameterFacts& written = facts_.parameters[output];
    const auto isOfBlock = [&](const Step& step) {
      const auto index = static_cast<std::size_t>(step.value);
      const bool isSize = step.kind == Step::Kind::Number && index >= kBlock && index < kBlock + 3;
      const bool isId = step.kind == Step::Kind::Variable && index >= 3 && index < kFirstCounter;
      return (isSize || isId) && (step.neededBy & originOf(written.object)) != 0;
    };
    return written.object != kNone && !anyOf(facts_.steps, isOfBlock) &&
           bytesSurelyWritten(facts_, written.object, numbers_) == bytesOf(output);
  }

  // How many bytes lie between the first writes of two neighbours.
  std::int64_t stepAlong(std::size_t dimension, std::size_t output) const {
    const std::uint32_t object = facts_.parameters[output].object;
    const auto firstWrite = [&](std::int64_t id) {
      ItemBox item{point(0), point(0), point(0)};
      item[dimension] = point(id);
      Footprint footprint(facts_, numbers_);
      footprint.cover(item, originOf(object));
      std::int64_t first = bytesOf(output);
      for (const PossibleAccess& access : facts_.accesses) {
        const bool isStore =
            access.object == object && access.isWrite && access.kind <= PossibleAccess::Kind::Pixel;
        if (isStore && footprint.mayHappen(access))
          first = std::clamp<std::int64_t>(footprint.bytesOf(access).low, 0, first);
      }
      return first;
    };
    return std::abs(firstWrite(1) - firstWrite(0));
  }

  const LaunchPlan& plan_;
  const KernelFacts& facts_ = plan_.kernel.facts;
  LaunchNumbers numbers_{RangeData{}};
  List<std::size_t> outputs_, emptyOutputs_;
};

}  // namespace clrun::CLRUN_DETAIL
