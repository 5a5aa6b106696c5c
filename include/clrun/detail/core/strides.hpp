#pragma once

// Recognises types that tell their strides, by their members alone.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

struct Axis {
  std::size_t count;
  std::ptrdiff_t step;
};

// The dimensions of an array, slowest first, with their steps in elements.
struct Axes {
  static constexpr std::size_t kMost = 16;

  template <class Size, class Step>
  void add(Size count, Step step) {
    if (rank < kMost) axis[rank] = {static_cast<std::size_t>(count), static_cast<std::ptrdiff_t>(step)};
    ++rank;
  }

  bool inStorageOrder = false;  // the longest step is the slowest, whichever dimension has it
  std::size_t rank = 0;
  Axis axis[kMost] = {};
};

template <class Item>
struct Strided {
  Item* first;
  Axes axes;
};

// Only if the type has the other members too.
template <class Pointer, class... Others>
using StridedBy = std::enable_if_t<std::is_pointer_v<Pointer> && (!std::is_void_v<Others> && ...),
                                   Strided<std::remove_pointer_t<Pointer>>>;

// An accessor may compute its elements from what is in memory.
template <class Array, class = void>
inline constexpr bool kComputesElements = false;
template <class Array>
inline constexpr bool kComputesElements<Array, std::void_t<typename Array::accessor_type::reference>> =
    !std::is_lvalue_reference_v<typename Array::accessor_type::reference>;

template <class Array, class = void>
inline constexpr bool kHasStorageOrder = false;
template <class Array>
inline constexpr bool kHasStorageOrder<Array, std::void_t<decltype(std::declval<Array&>().storage_order())>> =
    true;

// clrun::StridedView
template <class Array>
auto stridesOf(Array& array) -> decltype(array.internalStrides()) {
  return array.internalStrides();
}

// std::mdspan
template <class Array, std::enable_if_t<!kComputesElements<Array>, int> = 0>
auto stridesOf(Array& array) -> StridedBy<std::decay_t<decltype(array.data_handle())>, decltype(array.rank()),
                                          decltype(array.extent(0)), decltype(array.stride(0))> {
  Axes axes{true};
  for (std::size_t d = 0; d != array.rank(); ++d) axes.add(array.extent(d), array.stride(d));
  return {array.data_handle(), axes};
}

template <class Array, class = void>
inline constexpr bool kIsDiagonal = false;
template <class Array>
inline constexpr bool kIsDiagonal<Array, std::void_t<decltype(std::declval<Array&>().index()),
                                                     decltype(std::declval<Array&>().nestedExpression())>> =
    true;
template <class Array, class = void>
inline constexpr bool kIsBlock = false;
template <class Array>
inline constexpr bool kIsBlock<Array, std::void_t<decltype(std::declval<Array&>().startRow())>> = true;
template <class Array, class = void>
inline constexpr bool kWrapsAnother = false;
template <class Array>
inline constexpr bool
    kWrapsAnother<Array, std::void_t<decltype(std::declval<Array&>().nestedExpression().innerStride())>> =
        !kIsBlock<Array>;

// Eigen's diagonal takes the inner stride of its matrix for 1, and what wraps it repeats that.
template <class Array>
std::ptrdiff_t innerStrideOf(const Array& array) {
  if constexpr (kIsDiagonal<const Array>) {
    return array.nestedExpression().innerStride() + array.nestedExpression().outerStride();
  } else if constexpr (kWrapsAnother<const Array>) {
    const std::ptrdiff_t claimed = array.nestedExpression().innerStride(),
                         real = detail::innerStrideOf(array.nestedExpression());
    return claimed == real || claimed == 0 ? array.innerStride() : array.innerStride() / claimed * real;
  } else {
    return static_cast<std::ptrdiff_t>(array.innerStride());
  }
}

// Eigen
template <class Array>
auto stridesOf(Array& array)
    -> StridedBy<decltype(array.data()), decltype(array.size()), decltype(array.outerSize()),
                 decltype(array.outerStride()), decltype(array.innerSize()), decltype(array.innerStride())> {
  Axes axes;
  // A derived class may have a size() of its own.
  const bool isWhole = static_cast<std::size_t>(array.size()) ==
                       static_cast<std::size_t>(array.outerSize() * array.innerSize());
  if (isWhole) axes.add(array.outerSize(), array.outerStride());
  axes.add(isWhole ? static_cast<std::size_t>(array.innerSize()) : static_cast<std::size_t>(array.size()),
           detail::innerStrideOf(array));
  return {array.data(), axes};
}

// boost::multi_array and its views. Their origin() is where index 0 would be.
template <class Array>
auto stridesOf(Array& array)
    -> StridedBy<decltype(array.origin()), decltype(array.num_dimensions()), decltype(array.shape()),
                 decltype(array.strides()), decltype(array.index_bases())> {
  Axes axes{true};
  if constexpr (kHasStorageOrder<Array>) {
    axes.add(array.num_elements(), 1);
    return {array.data(), axes};
  } else {
    std::ptrdiff_t first = 0;
    for (std::size_t d = 0; d != array.num_dimensions(); ++d) {
      axes.add(array.shape()[d], array.strides()[d]);
      first += array.index_bases()[d] * array.strides()[d];
    }
    return {array.origin() + first, axes};
  }
}

template <class Array, class = void>
inline constexpr bool kIsStrided = false;
template <class Array>
inline constexpr bool kIsStrided<Array, std::void_t<decltype(detail::stridesOf(std::declval<Array&>()))>> =
    true;

}  // namespace clrun::CLRUN_DETAIL
