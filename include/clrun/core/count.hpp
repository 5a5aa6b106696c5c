#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "error.hpp"

namespace clrun {
namespace detail {

template <class T>
constexpr bool kIsCount = (std::is_integral_v<T> && !std::is_same_v<T, bool>) ||
                          (std::is_enum_v<T> && std::is_convertible_v<T, long long>);

template <class T>
using IfCount = std::enable_if_t<kIsCount<T>, int>;

constexpr std::size_t kMaxSize = std::numeric_limits<std::size_t>::max();

inline std::size_t roundUp(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline std::size_t bytesOf(std::size_t count, std::size_t elementSize) {
  if (elementSize != 0 && count > kMaxSize / elementSize) {
    fail<ArgumentError>({count, " elements of ", elementSize, " bytes overflow the limit of ", kMaxSize,
                         " bytes; check the count"},
                        CL_INVALID_BUFFER_SIZE);
  }
  return count * elementSize;
}

}  // namespace detail

/// A size or count, given as any integer type. A negative one is an error where it is used.
class Count {
 public:
  template <class T, detail::IfCount<T> = 0>
  constexpr Count(T value) : value_(static_cast<std::uint64_t>(value)) {
    if constexpr (std::is_signed_v<decltype(+value)>) negative_ = +value < 0;
  }

  /// The value. `what` names it in the error.
  template <class Failure = ArgumentError>
  std::size_t get(const char* what) const {
    if (negative_)
      detail::fail<Failure>({what, " cannot be negative, got ", static_cast<std::int64_t>(value_)});
    if (value_ > detail::kMaxSize) detail::fail<Failure>({what, " of ", value_, " does not fit a size_t"});
    return static_cast<std::size_t>(value_);
  }

 private:
  std::uint64_t value_;
  bool negative_ = false;
};

}  // namespace clrun
