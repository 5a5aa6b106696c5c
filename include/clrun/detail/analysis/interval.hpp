#pragma once

// OpenCL C's integer arithmetic on ranges of values. The result holds every value that the operation can
// give. A ulong is held in two's complement, since addresses wrap the same way: "i - 1" at 0 is -1.

#include "../frontend/arithmetic.hpp"

namespace clrun::CLRUN_DETAIL {

struct Interval {
  static constexpr std::int64_t kFar = std::int64_t{1} << 61;

  std::int64_t low = -kFar, high = kFar;
  bool isExact = false;  // Nothing wrapped on the way, so sums and products behaved as in mathematics.

  bool isAnything() const { return low <= -kFar || high >= kFar; }
  bool isPoint() const { return low == high; }
  // A condition is 0 or 1, and may be neither surely true nor surely false.
  bool isTrue() const { return low > 0; }
  bool isFalse() const { return low == 0 && high == 0; }
};

inline Interval between(std::int64_t low, std::int64_t high) {
  const Interval range{low, high, true};
  return range.isAnything() ? Interval{} : range;
}
inline Interval point(std::int64_t value) { return between(value, value); }
inline Interval truthOf(bool surely, bool maybe) { return {surely ? 1 : 0, maybe ? 1 : 0, true}; }
inline Interval hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.isExact && b.isExact};
}

inline Interval valuesOf(Scalar type) {
  if (type == Scalar::Boolean) return {0, 1, true};
  if (!isInteger(type) || sizeOf(type) == 8) return {};
  const std::int64_t count = std::int64_t{1} << 8 * sizeOf(type), lowest = isSigned(type) ? -count / 2 : 0;
  return {lowest, lowest + count - 1, true};
}

// Compilers may widen a signed int that overflows, so that gives anything unless it was cast.
inline Interval fitted(Interval value, Scalar type, bool wraps) {
  const Interval all = valuesOf(type);
  if (!value.isAnything() && value.low >= all.low && value.high <= all.high) return value;
  if (all.isAnything() || !wraps) return {};
  const std::int64_t low = wrapped(bitsOf(value.low), type), high = wrapped(bitsOf(value.high), type);
  return !value.isAnything() && high - low == value.high - value.low ? Interval{low, high}
                                                                     : Interval{all.low, all.high};
}

inline Interval spanning(std::int64_t a, std::int64_t b, std::int64_t c, std::int64_t d) {
  return {std::min(std::min(a, b), std::min(c, d)), std::max(std::max(a, b), std::max(c, d))};
}

inline Interval product(Interval a, Interval b) {
  const auto most = [](Interval value) { return static_cast<double>(std::max(-value.low, value.high)); };
  if (most(a) * most(b) >= static_cast<double>(Interval::kFar)) return {};
  return spanning(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

// Whether the order of the values is that of their Intervals.
inline bool isOrdered(Scalar type, Interval a) {
  return !a.isAnything() && (type != Scalar::ULong || a.low >= 0);
}

inline bool isShiftCount(Scalar type, Interval count) {
  const auto bits = static_cast<std::int64_t>(8 * sizeOf(type));
  return !count.isAnything() && count.low >= 0 && count.high < std::min<std::int64_t>(61, bits);
}

inline bool fitsInBits(Interval value, std::int64_t bits, bool hasSign) {
  const std::int64_t end = std::int64_t{1} << (hasSign ? bits - 1 : bits);
  return value.low >= (hasSign ? -end : 0) && value.high < end;
}

inline Interval remainderOf(Scalar type, Interval a, Interval b) {
  if (b.isAnything() || b.low <= 0) return {};
  if (!isOrdered(type, a) || a.low < 0) return {isSigned(type) ? 1 - b.high : 0, b.high - 1};
  const bool isInOnePeriod = b.isPoint() && a.low / b.low == a.high / b.low;
  if (isInOnePeriod) return {a.low % b.low, a.high % b.low};
  return {0, std::min(a.high, b.high - 1)};
}

// What lies between 0 and each of the two that cannot be negative.
inline Interval belowBoth(Interval a, Interval b) {
  const auto ceiling = [](Interval value) { return value.low >= 0 ? value.high : Interval::kFar; };
  return {0, std::min(ceiling(a), ceiling(b))};
}

// For operands that are not both points.
inline Interval bounded(Op op, Scalar type, Interval a, Interval b) {
  const bool areOrdered = isOrdered(type, a) && isOrdered(type, b);
  switch (op) {
    case Op::Divide:
      if (!areOrdered || b.low <= 0) return {};
      return spanning(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    case Op::Remainder: return remainderOf(type, a, b);
    case Op::ShiftRight:
      if (!areOrdered || !isShiftCount(type, b)) return {};
      return spanning(a.low >> b.low, a.low >> b.high, a.high >> b.low, a.high >> b.high);
    case Op::BitAnd: return belowBoth(a, b);
    case Op::Min:
      if (!areOrdered) return type == Scalar::ULong ? belowBoth(a, b) : Interval{};
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max:
      if (!areOrdered) return {};
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Abs:
      if (!isOrdered(type, a)) return {};
      return {std::max({a.low, -a.high, std::int64_t{0}}), std::max(-a.low, a.high)};
    default:
      if (a.isAnything() || b.isAnything() || a.low < 0 || b.low < 0) return {};
      return {0, a.high + b.high};
  }
}

inline Interval arithmetic(Op op, Scalar type, Interval a, Interval b) {
  const bool areKnown = !a.isAnything() && !b.isAnything();
  switch (op) {
    case Op::Add: return areKnown ? Interval{a.low + b.low, a.high + b.high} : Interval{};
    case Op::Subtract: return areKnown ? Interval{a.low - b.high, a.high - b.low} : Interval{};
    case Op::Multiply: return a.isFalse() || b.isFalse() ? point(0) : product(a, b);
    case Op::ShiftLeft:
      if (!areKnown || !isShiftCount(type, b)) return {};
      return product(a, {std::int64_t{1} << b.low, std::int64_t{1} << b.high});
    case Op::Cast: return a;
    case Op::Within: return fitsInBits(a, b.low, isSigned(type)) ? a : Interval{};
    default: break;
  }
  if (!a.isPoint() || !b.isPoint()) return bounded(op, type, a, b);
  std::int64_t exact = 0;
  return compute(op, type, a.low, b.low, exact) ? point(exact) : Interval{};
}

inline Interval apply(Op op, Scalar type, Interval a, Interval b) {
  if (op == Op::Less)
    return isOrdered(type, a) && isOrdered(type, b) ? truthOf(a.high < b.low, a.low < b.high)
                                                    : truthOf(false, true);
  if (op == Op::Equal)
    return a.isAnything() || b.isAnything()
               ? truthOf(false, true)
               : truthOf(a.isPoint() && b.isPoint() && a.low == b.low, a.low <= b.high && b.low <= a.high);
  // The operand of a function such as min has its type's range, whatever overflowed before.
  if (op == Op::Min || op == Op::Max) a = fitted(a, type, true);
  Interval result = arithmetic(op, type, a, b);
  result.isExact = a.isExact && b.isExact;
  return fitted(result, type, op == Op::Cast || type != Scalar::Int);
}

}  // namespace clrun::CLRUN_DETAIL
