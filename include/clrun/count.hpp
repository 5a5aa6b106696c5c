#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "error.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

template <class T>
constexpr bool kIsCount = (std::is_integral_v<T> && !std::is_same_v<T, bool>) ||
                          (std::is_enum_v<T> && std::is_convertible_v<T, long long>);

template <class T>
using IfCount = std::enable_if_t<kIsCount<T>, int>;

constexpr std::size_t kMaxSize = std::numeric_limits<std::size_t>::max();

// Throws if the product is over the limit.
std::size_t bytesOf(std::size_t count, std::size_t elementSize, std::size_t limit = kMaxSize);

}  // namespace CLRUN_DETAIL

/// A size or count, given as any integer type. A negative one is an error where it is used.
///
///     clrun::Buffer<float> a(context, 100), b(context, v.size());
class Count {
 public:
  template <class T, detail::IfCount<T> = 0>
  constexpr Count(T value) : value_(static_cast<std::uint64_t>(value)) {
    if constexpr (std::is_signed_v<decltype(+value)>) negative_ = +value < 0;
  }

  /// The value. `what` names it in the error.
  template <class Failure = ArgumentError>
  std::size_t get(const char* what) const {
    if (negative_ || value_ > detail::kMaxSize) throw Failure(complaint(what));
    return static_cast<std::size_t>(value_);
  }

 private:
  std::string complaint(const char* what) const;

  std::uint64_t value_;
  bool negative_ = false;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/count.hpp"
#endif
