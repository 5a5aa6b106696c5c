#pragma once

// The vocabulary in which host and kernel types are compared.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "text.hpp"

namespace clrun::detail {

enum class Scalar : std::uint8_t {
  Struct,
  Boolean,
  Char,
  UChar,
  Short,
  UShort,
  Int,
  UInt,
  Long,
  ULong,
  Half,
  Float,
  Double
};
constexpr int kScalarCount = 13;

inline const char* nameOf(Scalar scalar) {
  static constexpr const char* kNames[] = {"struct", "bool", "char",  "uchar", "short", "ushort", "int",
                                           "uint",   "long", "ulong", "half",  "float", "double"};
  return kNames[static_cast<int>(scalar)];
}

inline std::size_t sizeOf(Scalar scalar) {
  static constexpr std::uint8_t kSizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return kSizes[static_cast<int>(scalar)];
}

inline bool isInteger(Scalar scalar) { return scalar >= Scalar::Boolean && scalar <= Scalar::ULong; }

// A scalar, a group of scalars (a vector, a complex number, a row), or a struct.
struct Element {
  Scalar base = Scalar::Struct;
  bool isEnum = false;
  std::size_t size = 0;  // 0 where nothing is known
};

CLRUN_COLD inline std::string nameOf(const Element& element) {
  if (element.base == Scalar::Struct) return cat({element.size, "-byte struct"});
  const std::size_t lanes = element.size / sizeOf(element.base);
  return lanes == 1 ? nameOf(element.base) : cat({nameOf(element.base), lanes});
}

// Whether arrays of the two hold the same numbers, however those are grouped.
inline bool sameBase(const Element& a, const Element& b) {
  if (a.base == Scalar::Struct || b.base == Scalar::Struct) return a.base == b.base && a.size == b.size;
  if (a.base == b.base) return true;
  if (sizeOf(a.base) != sizeOf(b.base)) return false;
  // Compilers differ on whether an enum is signed, and the host's cl_half is a ushort.
  const bool enums = (a.isEnum || b.isEnum) && isInteger(a.base) && isInteger(b.base);
  return sizeOf(a.base) == 1 || a.base == Scalar::Half || b.base == Scalar::Half || enums;
}

// PartOf<T>::Type is what T is a group of; void if it is not a group.
template <class T, class = void>
struct PartOf {
  using Type = void;
};
template <class T, std::size_t N>
struct PartOf<T[N]> {
  using Type = T;
};
template <class T, std::size_t N>
struct PartOf<std::array<T, N>> {
  using Type = T;
};
template <class T>  // cl_float4 and kin
struct PartOf<
    T, std::enable_if_t<std::is_union_v<T> && std::is_array_v<decltype(T::s)> && sizeof(T::s) == sizeof(T)>> {
  using Type = std::remove_extent_t<decltype(T::s)>;
};
template <class T>  // std::complex, without the cost of its header
struct PartOf<T, std::enable_if_t<sizeof(std::declval<T&>().imag()) * 2 == sizeof(T),
                                  std::void_t<typename T::value_type>>> {
  using Type = typename T::value_type;
};

template <class Qualified>
constexpr Element elementOf() {
  using T = std::remove_cv_t<Qualified>;
  if constexpr (std::is_enum_v<T>) {
    return {elementOf<std::underlying_type_t<T>>().base, true, sizeof(T)};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {Scalar::Boolean, false, sizeof(T)};
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr int kRank = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return {static_cast<Scalar>(static_cast<int>(Scalar::Char) + 2 * kRank + std::is_unsigned_v<T>), false,
            sizeof(T)};
  } else if constexpr (std::is_floating_point_v<T> && sizeof(T) <= 8) {
    return {sizeof(T) == 2   ? Scalar::Half
            : sizeof(T) == 4 ? Scalar::Float
                             : Scalar::Double,
            false, sizeof(T)};
  } else if constexpr (!std::is_void_v<typename PartOf<T>::Type>) {
    constexpr Element kPart = elementOf<typename PartOf<T>::Type>();
    return kPart.base == Scalar::Struct ? kPart : Element{kPart.base, kPart.isEnum, sizeof(T)};
  } else {
    return {Scalar::Struct, false, sizeof(T)};  // NOLINT(bugprone-sizeof-expression): T may be an SVM pointer
  }
}

}  // namespace clrun::detail
