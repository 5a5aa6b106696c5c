#pragma once

// The values of an item that is run on the host, and their arithmetic. Ids and integers are real. What an
// array holds is not, so each element has a number that stands for it, and so has each value that is computed
// from those. Values with equal numbers are equal. Sums and products are computed on the numbers, so that
// this also holds for values that are equal by algebra.

#include <cmath>

#include "../analysis/code.hpp"
#include "../base/hash.hpp"

namespace clrun::CLRUN_DETAIL {

struct HostValue {
  // A value is of the last kind that one of its operands has.
  enum class Kind : std::uint8_t {
    Known,
    Inexact,  // It comes from known values, by arithmetic that the host does not repeat.
    Pixel,    // It is a lane of a pixel, and is taken to differ from those of other pixels.
    Data,     // It comes from arrays, and most likely differs from one with another number.
    Named,    // Another number may well mean the same value.
    Unknown   // It has no number yet.
  };

  // A fault from here up says that nothing wrote the value, and the rest of it is the instruction that saw
  // that.
  static constexpr std::uint32_t kUnset = 1U << 31, kNeverWritten = ~0U;
  static constexpr std::uint32_t kDoubtful = kUnset - 1;  // It may come from a read that overruns or races.

  std::int64_t bits = 0;     // This is an integer, a double's bits, a pointer's offset, or the number.
  std::uint32_t fault = 0;   // One past this index is the bad read that the value was computed from.
  std::uint16_t object = 0;  // One past this index is what a pointer points into.
  Kind kind = Kind::Unknown;
  std::uint8_t width = 0;  // If this is not 0, the value is below 2 to that power.

  bool isKnown() const { return kind == Kind::Known; }
  std::uint32_t faultOfRead() const { return fault < kUnset ? fault : 0; }
  bool hasSureFault() const { return fault != 0 && fault != kDoubtful; }
  bool sameAs(const HostValue& other) const {
    return kind == other.kind && kind != Kind::Unknown && bits == other.bits && object == other.object;
  }
  bool surelyDiffersFrom(const HostValue& other) const {
    return kind == other.kind && (kind == Kind::Known || kind == Kind::Pixel) && !sameAs(other);
  }
  bool likelyDiffersFrom(const HostValue& other) const {
    return kind != Kind::Inexact && other.kind != Kind::Inexact && std::max(kind, other.kind) <= Kind::Data &&
           !sameAs(other);
  }
};

inline HostValue known(std::int64_t bits, std::uint32_t fault = 0) {
  return {bits, fault, 0, HostValue::Kind::Known};
}

inline HostValue numbered(HostValue::Kind kind, std::uint64_t number, std::uint32_t fault = 0) {
  return {static_cast<std::int64_t>(number), fault, 0, kind};
}

// A sure fault counts for more than a doubtful one.
inline std::uint32_t graverOf(std::uint32_t a, std::uint32_t b) {
  return a == 0 || (a == HostValue::kDoubtful && b != 0) ? b : a;
}

// The function `name` of two values.
inline HostValue functionOf(std::uint64_t name, const HostValue& a, const HostValue& b) {
  HostValue::Kind kind = std::max({a.kind, b.kind, HostValue::Kind::Inexact});
  if (kind == HostValue::Kind::Pixel) kind = HostValue::Kind::Data;
  return numbered(kind, mixed(mixed(mixed(0, name), bitsOf(a.bits)), bitsOf(b.bits)),
                  graverOf(a.fault, b.fault));
}

// The same of a function that may not care for the signs of data, as length() does not.
inline HostValue evenFunctionOf(std::uint64_t name, HostValue a, HostValue b) {
  for (HostValue* operand : {&a, &b}) {
    const std::uint64_t bits = bitsOf(operand->bits);
    if (operand->kind > HostValue::Kind::Inexact)
      operand->bits = static_cast<std::int64_t>(std::min(bits, 0 - bits));
  }
  return functionOf(name, a, b);
}

// For a result that different data often have in common.
inline HostValue lossy(HostValue value) {
  if (value.kind > HostValue::Kind::Inexact) value.kind = std::max(value.kind, HostValue::Kind::Named);
  return value;
}

// For a result that may show nothing of an operand. It does no harm there if nothing wrote that.
inline HostValue masked(HostValue value, const HostValue& a, const HostValue& b) {
  value.fault = graverOf(a.faultOfRead(), b.faultOfRead());
  return value;
}

// Whether a float holds it exactly, far from where a device would flush it or lose it.
inline bool isSafeReal(double real) {
  const bool isModerate = std::abs(real) > 0x1p-40 && std::abs(real) < 0x1p40;
  return real == 0 || (isModerate && static_cast<double>(static_cast<float>(real)) == real);
}

// Returns whether nothing was rounded.
inline bool computeExactly(Op op, double x, double y, double& result) {
  if (op == Op::Subtract) y = -y;
  result = x;
  if (op == Op::Cast) return true;
  result = op == Op::Multiply ? x * y : x + y;
  if (op == Op::Multiply) return std::fma(x, y, -result) == 0;
  return op <= Op::Subtract && result - x == y && result - y == x;
}

// Devices may round, fuse and flush as they like, so a floating value is known only while it is exact.
inline bool computeReal(const Instruction& instruction, std::int64_t a, std::int64_t b,
                        std::int64_t& result) {
  double x = 0, y = 0;
  std::memcpy(&x, &a, sizeof x);
  std::memcpy(&y, &b, sizeof y);
  const Op op = instruction.op;
  const Scalar from = op == Op::Cast ? static_cast<Scalar>(instruction.value) : Scalar::Struct;
  if (isInteger(from)) x = from == Scalar::ULong ? static_cast<double>(bitsOf(a)) : static_cast<double>(a);
  if (instruction.type == Scalar::Half || from == Scalar::Half || !(std::abs(x) < 0x1p40)) return false;
  if (op >= Op::Less) {
    const bool holds = op == Op::Less ? x < y : x == y;
    result = holds ? 1 : 0;
    return std::isfinite(y);
  }
  if (isInteger(instruction.type)) {
    result = static_cast<std::int64_t>(x);
    return result == wrapped(bitsOf(result), instruction.type) && (x > -1 || isSigned(instruction.type));
  }
  double real = 0;
  const bool isExact = computeExactly(op, x, y, real);
  std::memcpy(&result, &real, sizeof real);
  return isExact && isSafeReal(real);
}

inline std::uint64_t standInFor(const HostValue& value, bool isReal) {
  double real = 0;
  std::memcpy(&real, &value.bits, sizeof real);
  if (!isReal || !value.isKnown()) return bitsOf(value.bits);
  return std::abs(real) < 0x1p40 && real == std::floor(real) ? bitsOf(static_cast<std::int64_t>(real))
                                                             : mixed(0, bitsOf(value.bits));
}

// Gives the result if a known operand, or a type, settles it alone. That is also how loops come to be
// endless.
inline HostValue settledByOneSide(const Instruction& instruction, const HostValue& a, const HostValue& b) {
  const auto isZero = [](const HostValue& value) { return value.isKnown() && value.bits == 0; };
  const auto highestOf = [](const HostValue& value) { return (std::int64_t{1} << value.width) - 1; };
  const auto covers = [](const HostValue& mask, const HostValue& truth) {
    return mask.isKnown() && (mask.bits & 1) != 0 && truth.width == 1;
  };
  switch (instruction.op) {
    case Op::BitAnd:
    case Op::Multiply:
      if (isZero(a) || isZero(b)) return known(0);
      break;
    case Op::BitOr:
      if (covers(a, b)) return known(a.bits);
      if (covers(b, a)) return known(b.bits);
      break;
    case Op::Less:
      if (isZero(b) && !isSigned(instruction.type)) return known(0);
      if (a.width != 0 && b.isKnown() && b.bits > highestOf(a)) return known(1);
      if (b.width != 0 && a.isKnown() && a.bits >= highestOf(b)) return known(0);
      break;
    default: break;
  }
  return {};
}

inline std::uint8_t widthOfResult(const Instruction& instruction, const HostValue& a, const HostValue& b) {
  if (instruction.op >= Op::Less) return 1;
  if (instruction.op >= Op::BitAnd && instruction.op <= Op::BitXor && a.width != 0 && b.width != 0)
    return std::max(a.width, b.width);
  const auto from = static_cast<Scalar>(instruction.value);
  if (instruction.op != Op::Cast || !isInteger(from) || !isInteger(instruction.type)) return 0;
  if (a.width == 1) return 1;
  const bool widens = sizeOf(from) < std::min<std::size_t>(4, sizeOf(instruction.type));
  if (!widens || (isSigned(from) && !isSigned(instruction.type))) return 0;
  return static_cast<std::uint8_t>(8 * sizeOf(from) - (isSigned(from) ? 1 : 0));
}

// The number of a result that is not known.
inline HostValue numberResult(const Instruction& instruction, HostValue a, HostValue b, bool isReal) {
  const Op op = instruction.op;
  const bool commutes = (op >= Op::BitAnd && op <= Op::Max) || op == Op::Equal;
  if (commutes && b.bits < a.bits) std::swap(a, b);
  HostValue value =
      functionOf(static_cast<std::uint64_t>(op) << 8 | static_cast<std::uint64_t>(instruction.type), a, b);
  const bool narrows = op == Op::Cast && isInteger(instruction.type) &&
                       (isReal || sizeOf(instruction.type) < sizeOf(static_cast<Scalar>(instruction.value)));
  if (op == Op::BitXor || (op == Op::Divide && isReal)) return value;
  if (narrows || (op > Op::Multiply && op != Op::Cast)) return lossy(value);
  if (value.kind == HostValue::Kind::Inexact) return value;

  const std::uint64_t x = standInFor(a, isReal), y = standInFor(b, isReal);
  const std::uint64_t results[] = {x + y, x - y, x * y};
  value.bits = static_cast<std::int64_t>(op == Op::Cast ? x : results[static_cast<int>(op)]);
  return value;
}

inline HostValue computeOnHost(const Instruction& instruction, const HostValue& a, const HostValue& b) {
  const Op op = instruction.op;
  const bool isReal = instruction.type >= Scalar::Half ||
                      (op == Op::Cast && static_cast<Scalar>(instruction.value) >= Scalar::Half);
  if (std::int64_t result = 0; a.isKnown() && b.isKnown()) {
    const bool isSettled = isReal ? computeReal(instruction, a.bits, b.bits, result)
                                  : compute(op, instruction.type, a.bits, b.bits, result);
    if (isSettled) return known(result, graverOf(a.fault, b.fault));
  }
  if (!isReal || op == Op::Multiply) {
    // A real number times 0 is 0 too, unless it is no finite one.
    const HostValue settled = settledByOneSide(instruction, a, b);
    if (settled.isKnown()) return isReal ? numbered(HostValue::Kind::Named, 0) : settled;
  }
  HostValue value = numberResult(instruction, a, b, isReal);
  value.width = widthOfResult(instruction, a, b);
  // Masks and shifts may be putting a value together from its parts.
  return op == Op::BitAnd || op == Op::ShiftLeft || op == Op::ShiftRight ? masked(value, a, b) : value;
}

// The pointer moved by `index` times `step` bytes.
inline HostValue movedBy(const HostValue& pointer, const HostValue& index, std::int64_t step) {
  HostValue moved =
      numbered(std::max(pointer.kind, index.kind), bitsOf(pointer.bits) + bitsOf(index.bits) * bitsOf(step),
               graverOf(pointer.fault, index.fault));
  moved.object = pointer.object;
  return moved;
}

// The value after a branch on `condition`, of which either side may have run.
inline HostValue oneOf(const HostValue& condition, const HostValue& a, const HostValue& b) {
  std::uint32_t fault = a.faultOfRead() != 0 || b.faultOfRead() != 0 ? HostValue::kDoubtful : 0;
  if (a.hasSureFault() && b.hasSureFault()) fault = a.fault;
  if (a.sameAs(b)) return {a.bits, fault, a.object, a.kind};
  HostValue value = lossy(functionOf(0, functionOf(0, a, b), condition));
  value.fault = graverOf(fault, condition.fault);
  value.object = a.object == b.object ? a.object : std::uint16_t{0};
  const auto isTruth = [](const HostValue& side) {
    return side.isKnown() ? bitsOf(side.bits) <= 1 : side.width == 1;
  };
  value.width = isTruth(a) && isTruth(b) ? 1 : 0;
  return value;
}

}  // namespace clrun::CLRUN_DETAIL
