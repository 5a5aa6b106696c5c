#pragma once

// OpenCL C's integer arithmetic, on ranges of values. On single values it is exact. Whatever may wrap or is
// undefined gives "anything", so no conclusion rests on it.

#include <algorithm>

#include "../core/scalar.hpp"

namespace clrun::CLRUN_DETAIL {

enum class Op : std::uint8_t {
  // Leaves, whose values a launch gives.
  Unknown,
  Constant,
  Argument,
  Offset,
  GlobalSize,
  LocalSize,
  GlobalId,
  Counter,
  // With operands.
  Cast,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Min,
  Max,
  Select,
  Less,
  Equal,
  Not,
  And,
  Or
};

// A ulong is held in two's complement, as addresses wrap the same way: "i - 1" at 0 is -1.
struct Interval {
  static constexpr std::int64_t kFar = std::int64_t{1} << 61;
  std::int64_t low = -kFar, high = kFar;

  bool isAnything() const { return low <= -kFar || high >= kFar; }
  bool isPoint() const { return low == high; }
  bool isTrue() const { return low > 0; }
  bool isFalse() const { return low == 0 && high == 0; }
};

inline Interval point(std::int64_t value) {
  const Interval single{value, value};
  return single.isAnything() ? Interval{} : single;
}

inline Interval truthOf(bool surely, bool maybe) { return {surely ? 1 : 0, maybe ? 1 : 0}; }

inline Interval fitted(Interval value, Scalar type) {
  if (value.isAnything()) return {};
  if (sizeOf(type) == 8) return value;
  const std::int64_t values = std::int64_t{1} << 8 * sizeOf(type), lowest = isSigned(type) ? -values / 2 : 0;
  return value.low >= lowest && value.high < lowest + values ? value : Interval{};
}

inline Interval spanning(std::int64_t a, std::int64_t b, std::int64_t c, std::int64_t d) {
  return {std::min(std::min(a, b), std::min(c, d)), std::max(std::max(a, b), std::max(c, d))};
}

inline Interval product(Interval a, Interval b) {
  const auto most = [](Interval value) { return static_cast<double>(std::max(-value.low, value.high)); };
  if (most(a) * most(b) >= static_cast<double>(Interval::kFar)) return {};
  return spanning(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

inline Interval remainder(Interval a, Interval b) {
  if (a.isPoint() && b.isPoint()) return point(a.low % b.low);
  if (a.low < 0) return {1 - b.high, b.high - 1};
  if (b.isPoint() && a.low / b.low == a.high / b.low) return {a.low % b.low, a.high % b.low};
  return {0, std::min(a.high, b.high - 1)};
}

inline Interval bitwise(Op op, Interval a, Interval b) {
  if (a.isPoint() && b.isPoint())
    return point(op == Op::BitAnd ? a.low & b.low : op == Op::BitOr ? a.low | b.low : a.low ^ b.low);
  if (op != Op::BitAnd) return a.low >= 0 && b.low >= 0 ? Interval{0, a.high + b.high} : Interval{};
  return {0, std::min(a.low >= 0 ? a.high : Interval::kFar, b.low >= 0 ? b.high : Interval::kFar)};
}

// Whether the order of the two is that of their Intervals.
inline bool areOrdered(Scalar type, Interval a, Interval b) {
  return !a.isAnything() && !b.isAnything() && (type != Scalar::ULong || (a.low >= 0 && b.low >= 0));
}

inline Interval arithmetic(Op op, Scalar type, Interval a, Interval b) {
  const bool ordered = areOrdered(type, a, b);
  const bool shifts =
      b.low >= 0 && b.high < std::min<std::int64_t>(61, 8 * static_cast<std::int64_t>(sizeOf(type)));
  switch (op) {
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Subtract: return {a.low - b.high, a.high - b.low};
    case Op::Multiply: return product(a, b);
    case Op::Divide:
      return ordered && b.low > 0 ? spanning(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high)
                                  : Interval{};
    case Op::Remainder: return ordered && b.low > 0 ? remainder(a, b) : Interval{};
    case Op::ShiftLeft:
      return shifts ? product(a, {std::int64_t{1} << b.low, std::int64_t{1} << b.high}) : Interval{};
    case Op::ShiftRight:
      return shifts && ordered ? spanning(a.low >> b.low, a.low >> b.high, a.high >> b.low, a.high >> b.high)
                               : Interval{};
    case Op::Min: return ordered ? Interval{std::min(a.low, b.low), std::min(a.high, b.high)} : Interval{};
    case Op::Max: return ordered ? Interval{std::max(a.low, b.low), std::max(a.high, b.high)} : Interval{};
    default: return bitwise(op, a, b);
  }
}

// `type` is the one that the operation is done in. Select takes its condition last. Conditions are 0 or 1.
inline Interval apply(Op op, Scalar type, Interval a, Interval b = {}, Interval c = {}) {
  const bool known = !a.isAnything() && !b.isAnything();
  switch (op) {
    case Op::Cast: return fitted(a, type);
    case Op::Select:
      return c.isTrue() ? a : c.isFalse() ? b : fitted(spanning(a.low, a.high, b.low, b.high), type);
    case Op::Less:
      return areOrdered(type, a, b) ? truthOf(a.high < b.low, a.low < b.high) : truthOf(false, true);
    case Op::Equal:
      return truthOf(known && a.isPoint() && b.isPoint() && a.low == b.low,
                     !known || (a.low <= b.high && b.low <= a.high));
    case Op::Not: return truthOf(a.isFalse(), !a.isTrue());
    case Op::And: return truthOf(a.isTrue() && b.isTrue(), !a.isFalse() && !b.isFalse());
    case Op::Or: return truthOf(a.isTrue() || b.isTrue(), !a.isFalse() || !b.isFalse());
    default: return known ? fitted(arithmetic(op, type, a, b), type) : Interval{};
  }
}

}  // namespace clrun::CLRUN_DETAIL
