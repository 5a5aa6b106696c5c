#pragma once

// What a box of work-items may touch. A launch's numbers and the box's ids go into the kernel's formulas, as
// intervals. Every access that happens lies in the result, so a footprint can allow things: skipping a
// transfer, or cutting a launch. It can never refuse one, since it may hold bytes that nothing touches.

#include <array>

#include "../../range.hpp"
#include "../base/strided_box.hpp"
#include "facts.hpp"

namespace clrun::CLRUN_DETAIL {

// All that the analysis knows of a launch, in the order that LaunchNumber gives.
struct LaunchNumbers {
  std::size_t count = kArrayBytes;
  std::uint32_t arrays = 0;
  std::int64_t values[kMaxNumbers];
  std::uint8_t roots[kMaxArrays];  // These count only if there are aliases.
  std::uint8_t skews[kMaxArrays];  // These count only if some array has one.

  explicit LaunchNumbers(const RangeData& range) {
    std::fill(values + kUnchecked, values + kArrayBytes, 0);
    setRange(range);
  }

  void setRange(const RangeData& range) {
    values[kDimensions] = static_cast<std::int64_t>(range.dimensions);
    for (std::size_t d = 0; d < 3; ++d) {
      values[kSize + d] = static_cast<std::int64_t>(range.size[d]);
      values[kOffset + d] = static_cast<std::int64_t>(range.offset[d]);
      values[kBlock + d] = static_cast<std::int64_t>(range.block[d]);
    }
  }

  std::int64_t operator[](std::size_t index) const { return values[index]; }
  bool follows(Rule rule) const { return (values[kRules] & rule) != 0; }
  // The first object with the same memory. Only the arrays, which come first, can have another.
  std::uint32_t rootOf(std::uint32_t object) const {
    return values[kAliases] != 0 && object < arrays ? roots[object] : object;
  }
  // How far an array starts past an address that suits every type.
  std::int64_t skewOf(std::size_t array) const { return values[kSkews] != 0 ? skews[array] : 0; }

  bool isChecked(std::size_t array) const { return (values[kUnchecked] >> array & 1) == 0; }
  bool isRacy(std::uint32_t object) const { return (bitsOf(values[kRacy]) & originOf(rootOf(object))) != 0; }
};

// Global ids, from the lowest to the highest in each dimension.
using ItemBox = std::array<Interval, 3>;

inline ItemBox allItems(const LaunchNumbers& launch) {
  ItemBox box;
  for (std::size_t d = 0; d < 3; ++d)
    box[d] = between(launch[kOffset + d],
                     static_cast<std::int64_t>(bitsOf(launch[kOffset + d]) + bitsOf(launch[kSize + d]) - 1));
  return box;
}

// The values of a kernel's formulas over a box of their variables.
class FormulaValues {
 public:
  FormulaValues(const KernelFacts& facts, const LaunchNumbers& launch)
      : steps_(facts.steps), launch_(launch) {
    if (steps_.size() > std::size(onStack_)) spilled_.growTo(steps_.size());
    values_ = spilled_.empty() ? &onStack_[0].value : spilled_.begin();
  }
  FormulaValues(const FormulaValues&) = delete;
  FormulaValues& operator=(const FormulaValues&) = delete;

  std::array<Interval, kVariables> variables;  // A turn that is left at anything takes all of its loop's.
  std::size_t work = 0;

  Interval operator[](std::uint32_t step) const { return values_[step]; }

  void setItems(const ItemBox& items) {
    for (std::size_t d = 0; d < 3; ++d) {
      const std::int64_t block = std::max<std::int64_t>(launch_[kBlock + d], 1),
                         first = items[d].isAnything() ? 0 : items[d].low - launch_[kOffset + d],
                         last = items[d].isAnything() ? block : items[d].high - launch_[kOffset + d];
      const std::int64_t low = first < block ? 0 : first / block, high = last < block ? 0 : last / block;
      variables[3 * kGlobalId + d] = items[d];
      variables[3 * kGroupId + d] = items[d].isAnything() ? Interval{} : between(low, high);
      variables[3 * kLocalId + d] =
          low == high ? between(first - low * block, last - low * block) : between(0, block - 1);
    }
    std::fill(variables.begin() + kFirstCounter, variables.end(), Interval{});
  }

  // Puts every loop in the same turn.
  void setTurns(std::int64_t turn) {
    std::fill(variables.begin() + kFirstCounter, variables.end(), point(turn));
  }

  // Computes the steps that these objects need.
  CLRUN_NOINLINE void evaluate(Origins objects) {
    Interval* value = values_;
    for (const Step& step : steps_) {
      if ((step.neededBy & objects) != 0) *value = valueOf(step);
      ++value;
    }
    work += steps_.size() + 16;
  }

  // Gives the bytes from `start` to `end` past an affine offset, over all values of the variables. It learns
  // the strides by moving one variable at a time, and returns false if the offset may wrap.
  bool measure(std::uint32_t offset, std::int64_t start, std::int64_t end, Origins object,
               StridedBox& bytes) {
    evaluate(object);
    if (!values_[offset].isExact || values_[offset].isAnything()) return false;
    std::array<Interval, kVariables> box = variables;
    const std::uint32_t used = variablesIn(offset, box);
    for (std::size_t v = 0; v < kVariables; ++v)
      variables[v] = (used >> v & 1) != 0 ? point(box[v].low) : box[v];
    evaluate(object);
    const Interval corner = values_[offset];
    bytes = {corner.low + start, end - start};
    for (std::size_t v = 0; v < kVariables; ++v) {
      if ((used >> v & 1) == 0 || box[v].isPoint()) continue;
      variables[v] = point(box[v].low + 1);
      evaluate(object);
      variables[v] = point(box[v].low);
      const std::int64_t step = values_[offset].low - corner.low, times = box[v].high - box[v].low + 1;
      if (box[v].isAnything()) return false;
      bytes.addInOrder({static_cast<std::size_t>(times), step});
    }
    variables = box;
    bytes.closeUp();
    return corner.isPoint();
  }

 private:
  using Kind = Step::Kind;

  // Gives a bit for each variable of a step, and puts the values that it took into `box`.
  std::uint32_t variablesIn(std::uint32_t index, std::array<Interval, kVariables>& box) const {
    const Step& step = steps_[index];
    if (step.kind == Kind::Variable) box[static_cast<std::size_t>(step.value)] = values_[index];
    if (step.kind == Kind::Variable) return 1U << step.value;
    return step.kind != Kind::Compute || values_[index].isPoint()
               ? 0
               : variablesIn(step.a, box) | variablesIn(step.b, box);
  }

  Interval valueOfVariable(std::size_t index, const Interval& lastTurn) const {
    if (index < kFirstCounter || !variables[index].isAnything()) return variables[index];
    return between(0, lastTurn.isAnything() ? Interval::kFar : lastTurn.high);
  }

  static Interval limited(Kind kind, Interval value, const Interval& limit) {
    if (kind == Kind::AtMost) value.high = std::max(value.low, std::min(value.high, limit.high));
    if (kind == Kind::AtLeast) value.low = std::min(value.high, std::max(value.low, limit.low));
    if (kind != Kind::Except || !limit.isPoint() || value.isPoint() || value.isAnything()) return value;
    if (value.high == limit.low) --value.high;
    if (value.low == limit.low) ++value.low;
    return value;
  }

  Interval valueOf(const Step& step) const {
    if (step.kind == Kind::Constant) return point(step.value);
    const Interval &a = values_[step.a], &b = values_[step.b], &c = values_[step.c];
    const auto index = static_cast<std::size_t>(step.value);
    switch (step.kind) {
      case Kind::Number: return point(launch_[index]);
      case Kind::Variable: return valueOfVariable(index, a);
      case Kind::Compute: return apply(step.op, step.type, a, b);
      case Kind::Select:
        if (c.isTrue()) return a;
        return c.isFalse() ? b : hull(a, b);
      case Kind::Not: return truthOf(a.isFalse(), !a.isTrue());
      case Kind::And: return truthOf(a.isTrue() && b.isTrue(), !a.isFalse() && !b.isFalse());
      case Kind::Or: return truthOf(a.isTrue() || b.isTrue(), !a.isFalse() || !b.isFalse());
      case Kind::AtMost:
      case Kind::AtLeast:
      case Kind::Except: return c.isExact && !b.isAnything() ? limited(step.kind, a, b) : a;
      case Kind::Unsigned: return a.low >= 0 ? a : Interval{};
      case Kind::UpTo: return a.isAnything() ? Interval{} : between(0, a.high);
      case Kind::Provided: return b.isExact && c.isExact ? a : Interval{};
      default: return valuesOf(step.type);
    }
  }

  // This spares each launch the cost of initialising them.
  union Slot {
    Slot() {}
    Interval value;
  };

  const List<Step>& steps_;
  const LaunchNumbers& launch_;
  Slot onStack_[192];
  List<Interval> spilled_;
  Interval* values_;
};

class Footprint {
 public:
  Footprint(const KernelFacts& facts, const LaunchNumbers& launch)
      : objects_(facts.code.objects), launch_(launch), values_(facts, launch) {}

  // The other members then speak of these items and these objects.
  void cover(const ItemBox& items, Origins objects = kAnyOrigin) {
    values_.setItems(items_ = items);
    values_.evaluate(objects);
  }

  // Halves a box down to its first or last item for which `mayMatter` holds of the footprint. Returns false
  // if too much work has been done already.
  bool narrow(ItemBox& box, Origins objects, bool fromFront, FunctionRef<bool()> mayMatter) {
    constexpr std::size_t kMostWork = 40'000;
    for (std::size_t d = 3; d-- != 0;) {
      while (!box[d].isPoint()) {
        if (work() > kMostWork || box[d].isAnything()) return false;
        const Interval whole = box[d];
        const std::int64_t middle = whole.low + (whole.high - whole.low) / 2;
        const Interval front = between(whole.low, middle);
        const Interval back = between(middle + 1, whole.high);
        box[d] = fromFront ? front : back;
        cover(box, objects);
        if (!mayMatter()) box[d] = fromFront ? back : front;
      }
    }
    return true;
  }

  std::size_t work() const { return values_.work; }
  bool mayHappen(const PossibleAccess& access) const { return !values_[access.guard].isFalse(); }

  bool isExact(const PossibleAccess& access) const { return values_[access.offset].isExact; }

  // This goes from its lowest byte to its highest.
  Interval bytesOf(const PossibleAccess& access) const {
    const Interval offset = values_[access.offset];
    return offset.isAnything() ? Interval{}
                               : between(offset.low + access.start, offset.high + access.end - 1);
  }

  // The same in up to three strided dimensions, which leave out the gaps. Returns false if it is anything.
  bool stridedBytesOf(const PossibleAccess& access, StridedBox& bytes) {
    const Interval all = bytesOf(access);
    const bool hasStrides =
        access.affineOffset != kNone &&
        values_.measure(access.affineOffset, access.start, access.end, originOf(access.object), bytes);
    if (!hasStrides || bytes.rank == 0) bytes = {all.low, all.high - all.low + 1};
    bytes.closeUp(3);
    cover(items_, originOf(access.object));
    return !all.isAnything();
  }

  // This also says whether a function may be the wrong one for its image.
  bool mayOverrun(const PossibleAccess& access) const {
    if (!launch_.isChecked(access.object) || !mayHappen(access)) return false;
    const std::int64_t size = launch_[kArrayBytes + access.object];
    const Interval offset = values_[access.offset];
    const std::uint32_t sides = objects_[access.object].sides;
    switch (access.kind) {
      case PossibleAccess::Kind::Bytes: return bytesOf(access).low < 0 || bytesOf(access).high >= size;
      case PossibleAccess::Kind::Coordinate:
        return sides != kNone &&
               (offset.low < 0 || offset.high >= launch_[sides + static_cast<std::size_t>(access.start)]);
      case PossibleAccess::Kind::Format: return size != access.start;
      default: return false;
    }
  }

 private:
  const List<Object>& objects_;
  const LaunchNumbers& launch_;
  FormulaValues values_;
  ItemBox items_;
};

}  // namespace clrun::CLRUN_DETAIL
