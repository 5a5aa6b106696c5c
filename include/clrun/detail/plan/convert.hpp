#pragma once

// Converts a host number to a kernel's scalar type, by value.

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

#include "../opencl/opencl.hpp"
// After that, which chooses the OpenCL version.
#include <CL/cl_half.h>

#include "../arg/arg_data.hpp"
#include "../base/scalar.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::string textOf(const Number& number) {
  if (!number.isReal())
    return number.form == Number::Form::Negative ? cat({static_cast<std::int64_t>(number.bits)})
                                                 : cat({number.bits});
  char text[40];
  std::snprintf(text, sizeof text, "%.15g", number.as<double>());
  return text;
}

template <class T>
bool store(void* target, T value) {
  std::memcpy(target, &value, sizeof value);
  return true;
}

inline bool storeInteger(void* target, std::uint64_t bits, std::size_t size) {
  if (size == 1) return store(target, static_cast<std::uint8_t>(bits));
  if (size == 2) return store(target, static_cast<std::uint16_t>(bits));
  return size == 4 ? store(target, static_cast<std::uint32_t>(bits)) : store(target, bits);
}

inline bool convertToInteger(Number number, Scalar type, bool mayChange, void* target) {
  if (number.isReal()) {
    const auto real = number.as<long double>();
    const long double whole = std::trunc(real);
    if (!std::isfinite(real) || whole < -0x1p63L || whole >= 0x1p64L || (whole != real && !mayChange))
      return false;
    number = whole < 0 ? Number::of(static_cast<std::int64_t>(whole))
                       : Number::of(static_cast<std::uint64_t>(whole));
  }
  const bool hasSign = isSigned(type);
  const std::uint64_t highest =
      type == Scalar::Boolean ? 1 : ~std::uint64_t{0} >> (64 - 8 * sizeOf(type) + (hasSign ? 1 : 0));
  const bool fits =
      number.form == Number::Form::Negative ? hasSign && ~number.bits <= highest : number.bits <= highest;
  return (fits || mayChange) && storeInteger(target, number.bits, sizeOf(type));
}

// False if an integer's value would change, unless it `mayChange`, or if a floating type would overflow.
inline bool convert(const Number& number, Scalar type, bool mayChange, void* target) {
  if (isInteger(type)) return convertToInteger(number, type, mayChange, target);
  const bool isSameType = number.form == (type == Scalar::Float ? Number::Form::Float : Number::Form::Double);
  if (isSameType && type != Scalar::Half) return std::memcpy(target, &number.bits, sizeOf(type)) != nullptr;

  const auto value = number.as<long double>();
  // From halfway past the largest finite value, rounding gives infinity.
  const long double overflowAt = type == Scalar::Half ? 65520.0L : 0x1.ffffffp127L;
  if (std::isfinite(value) &&
      (type == Scalar::Double ? std::fabs(value) > DBL_MAX : std::fabs(value) >= overflowAt))
    return false;
  if (type == Scalar::Half)
    return store(target, cl_half_from_double(static_cast<double>(value), CL_HALF_RTE));
  return type == Scalar::Float ? store(target, number.as<float>()) : store(target, number.as<double>());
}

}  // namespace clrun::CLRUN_DETAIL
