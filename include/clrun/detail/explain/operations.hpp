#pragma once

// What an instruction costs in arithmetic. The figures are the least that a compiler could make of it.

#include "../analysis/code.hpp"
#include "../base/find.hpp"
#include "../base/hash.hpp"

namespace clrun::CLRUN_DETAIL {

// A GPU has an eighth as many units for these as for a multiply and an add.
constexpr double kSlowOperation = 16;

inline bool isCallOf(const Instruction& instruction, std::string_view names) {
  const auto isName = [&](const std::string& name) {
    return static_cast<std::int64_t>(checksum(name) >> 2) == instruction.value;
  };
  const std::vector<std::string> all = splitAt(names, ' ');
  return anyOf(all, isName);
}

inline bool isCastFrom(const Instruction& instruction, Scalar type) {
  return instruction.kind == Instruction::Kind::Compute && instruction.op == Op::Cast &&
         static_cast<Scalar>(instruction.value) == type;
}

// A call of a built-in function is a chain of instructions, of which the first stands for all.
inline double operationsOf(const Instruction& instruction) {
  using Kind = Instruction::Kind;
  const bool isReal = instruction.type != Scalar::Struct && !isInteger(instruction.type);
  if (instruction.kind == Kind::Compute) {
    if (instruction.op == Op::Cast || instruction.op == Op::Within) return 0;
    return isReal && instruction.op == Op::Divide ? kSlowOperation : 1;
  }
  const bool isCall =
      (instruction.kind == Kind::Mix || instruction.kind == Kind::Derive) && instruction.a != kNone;
  if (!isCall || instruction.type == Scalar::Struct || instruction.b != kNone ||
      isCallOf(instruction, "fabs"))
    return 0;
  if (isCallOf(instruction, "fma mad")) return 2;
  const char* slow =
      "sin cos tan asin acos atan atan2 sinh cosh tanh sinpi cospi exp exp2 exp10 expm1 log log2 log10 log1p "
      "pow powr "
      "sqrt rsqrt cbrt hypot erf erfc native_sin native_cos native_tan native_exp native_exp2 native_log "
      "native_log2 "
      "native_powr native_sqrt native_rsqrt native_recip native_divide";
  return isCallOf(instruction, slow) ? kSlowOperation : 1;
}

// A conversion between a float and a double is as slow as a division.
inline bool convertsWidth(const Instruction& instruction) {
  return (isCastFrom(instruction, Scalar::Float) && instruction.type == Scalar::Double) ||
         (isCastFrom(instruction, Scalar::Double) && instruction.type == Scalar::Float);
}

}  // namespace clrun::CLRUN_DETAIL
