#pragma once

// Recognises types that tell their strides, by their members alone.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

struct Axis {
  std::size_t count;
  std::int64_t step;
};

// The dimensions of an array, slowest first, with their steps in elements.
struct Axes {
  static constexpr std::size_t kMost = 16;

  template <class Size, class Step>
  void add(Size count, Step step) {
    if (rank < kMost) axis[rank] = {static_cast<std::size_t>(count), static_cast<std::int64_t>(step)};
    ++rank;
  }

  bool inStorageOrder = false;  // the longest step is the slowest, whichever dimension has it
  bool isColumnMajor = false;   // The type itself numbers the dimensions the other way round.
  bool isChosen = false;        // The caller said in which order the kernel wants the elements.
  bool isIrregular = false;     // Some element is not where the steps lead.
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

// Whether Expression<Array> compiles.
template <template <class> class Expression, class Array, class = void>
inline constexpr bool kHas = false;
template <template <class> class Expression, class Array>
inline constexpr bool kHas<Expression, Array, std::void_t<Expression<Array>>> = true;

#define CLRUN_MEMBER(Name, use) \
  template <class Array>        \
  using Name = decltype(std::declval<Array&>().use)  // NOLINT(bugprone-macro-parentheses)
CLRUN_MEMBER(AccessorOf, accessor());
CLRUN_MEMBER(DataHandleOf, data_handle());
CLRUN_MEMBER(DataOffsetOf, data_offset());
CLRUN_MEMBER(IsStridedOf, is_strided());
CLRUN_MEMBER(LayoutOf, layout());
CLRUN_MEMBER(MappingOf, mapping());
CLRUN_MEMBER(OffsetOf, offset());
CLRUN_MEMBER(OnlyStrideOf, stride());
CLRUN_MEMBER(PitchOf, pitch());
CLRUN_MEMBER(RowIndicesOf, rowIndices());
CLRUN_MEMBER(StartRowOf, startRow());
CLRUN_MEMBER(StepOf, step());
CLRUN_MEMBER(StorageOrderOf, storage_order());
CLRUN_MEMBER(StrideOf, stride(0));
CLRUN_MEMBER(StrideMemberOf, stride);
CLRUN_MEMBER(StridesOf, strides());
CLRUN_MEMBER(StridesMemberOf, strides);
CLRUN_MEMBER(InnerStrideOf, innerStride());
CLRUN_MEMBER(NestedStrideOf, nestedExpression().innerStride());
CLRUN_MEMBER(DiagonalIndexOf, index());
CLRUN_MEMBER(NestedOf, nestedExpression());
#undef CLRUN_MEMBER

template <class Array, template <class> class... Expressions>
inline constexpr bool kHasAny = (kHas<Expressions, Array> || ...);

// The elements of such a type need not lie side by side at its data().
template <class Array>
inline constexpr bool kTellsLayout =
    kHasAny<Array, AccessorOf, DataOffsetOf, IsStridedOf, LayoutOf, MappingOf, OffsetOf, OnlyStrideOf,
            PitchOf, StepOf, StrideOf, StrideMemberOf, StridesOf, StridesMemberOf, InnerStrideOf>;

// An accessor may compute its elements from what is in memory.
template <class Array, class = void>
inline constexpr bool kComputesElements = false;
template <class Array>
inline constexpr bool kComputesElements<Array, std::void_t<typename Array::accessor_type::reference>> =
    !std::is_lvalue_reference_v<typename Array::accessor_type::reference>;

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
  if constexpr (kHas<IsStridedOf, Array>) axes.isIrregular = !array.is_strided();
  std::size_t last = 0;
  bool isEmpty = axes.isIrregular;
  for (std::size_t d = 0; d != array.rank() && !isEmpty; ++d) {
    axes.add(array.extent(d), array.stride(d));
    isEmpty = array.extent(d) == 0;
    last += (static_cast<std::size_t>(array.extent(d)) - 1) * static_cast<std::size_t>(array.stride(d));
  }
  if constexpr (kHas<AccessorOf, Array>) {
    if (isEmpty) return {array.data_handle(), axes};
    // An accessor may move or spread the elements. That is followed if it does so evenly.
    const auto place = [&](std::size_t at) { return &array.accessor().access(array.data_handle(), at); };
    const std::ptrdiff_t spread = last == 0 ? 1 : place(1) - place(0);
    for (std::size_t at = 0; at <= last; ++at)
      axes.isIrregular |= place(at) != place(0) + spread * static_cast<std::ptrdiff_t>(at);
    for (Axis& axis : axes.axis) axis.step *= spread;
    return {place(0), axes};
  } else {
    return {array.data_handle(), axes};
  }
}

template <class Array>
auto rankOf(Array& array, int) -> decltype(static_cast<std::size_t>(array.rank())) {
  return static_cast<std::size_t>(array.rank());
}
template <class Array>
auto rankOf(Array& array, long) -> decltype(static_cast<std::size_t>(array.rank)) {
  return static_cast<std::size_t>(array.rank);
}

// Kokkos::View
template <class Array,
          std::enable_if_t<!kHasAny<Array, DataHandleOf, AccessorOf, OffsetOf, InnerStrideOf>, long> = 0>
auto stridesOf(Array& array) -> StridedBy<decltype(array.data()), decltype(detail::rankOf(array, 0)),
                                          decltype(array.extent(0)), decltype(array.stride(0))> {
  Axes axes{true};
  for (int d = 0; d != static_cast<int>(detail::rankOf(array, 0)); ++d)
    axes.add(array.extent(d), array.stride(d));
  return {array.data(), axes};
}

// xtensor's containers and views. Some views name the strides of what they are a part of, or of a copy, so
// one step along each axis is checked.
template <class Array>
auto stridesOf(Array& array)
    -> StridedBy<decltype(array.data() + array.data_offset()), decltype(array.shape().size()),
                 decltype(array.strides()[0]),
                 decltype(&array.element(std::declval<std::size_t*>(), std::declval<std::size_t*>()))> {
  Axes axes{true};
  const std::size_t rank = array.shape().size();
  for (std::size_t d = 0; d != rank; ++d) axes.add(array.shape()[d], array.strides()[d]);
  const auto first = array.data() + array.data_offset();
  std::size_t index[Axes::kMost] = {};
  std::ptrdiff_t offset = 0;
  for (std::size_t d = 0; d != rank && rank <= Axes::kMost && array.size() != 0; ++d) {
    index[d] = axes.axis[d].count - 1;
    offset += static_cast<std::ptrdiff_t>(index[d]) * axes.axis[d].step;
    axes.isIrregular |= &array.element(+index, index + rank) != first + offset;
  }
  return {first, axes};
}

template <class Array>
inline constexpr bool kIsDiagonal = kHas<DiagonalIndexOf, Array>&& kHas<NestedOf, Array>;
template <class Array>
inline constexpr bool kWrapsAnother = kHas<NestedStrideOf, Array> && !kHas<StartRowOf, Array>;

template <class Array, class = void>
inline constexpr bool kIsRowMajor = false;
template <class Array>
inline constexpr bool kIsRowMajor<Array, std::enable_if_t<Array::IsRowMajor != 0>> = true;

template <class Array, class = void>
inline constexpr bool kIsOverIndexedView = false;
template <class Array>
inline constexpr bool kIsOverIndexedView<Array, std::void_t<NestedOf<Array>>> =
    kHas<RowIndicesOf, Array> || kIsOverIndexedView<std::remove_reference_t<NestedOf<Array>>>;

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
template <class Array, std::enable_if_t<!kIsOverIndexedView<Array>, int> = 0>
auto stridesOf(Array& array)
    -> StridedBy<decltype(array.data()), decltype(array.size()), decltype(array.outerSize()),
                 decltype(array.outerStride()), decltype(array.innerSize()), decltype(array.innerStride())> {
  Axes axes;
  axes.isColumnMajor = !kIsRowMajor<Array>;
  // A derived class may have a size() of its own.
  const bool isWhole = static_cast<std::size_t>(array.size()) ==
                       static_cast<std::size_t>(array.outerSize() * array.innerSize());
  if (isWhole) axes.add(array.outerSize(), array.outerStride());
  axes.add(isWhole ? static_cast<std::size_t>(array.innerSize()) : static_cast<std::size_t>(array.size()),
           detail::innerStrideOf(array));
  return {array.data(), axes};
}

// Eigen's views by seq() or by lists of indices. The strides that they tell can be wrong, so the steps are
// worked out from the indices. What wraps such a view repeats its strides, and is no argument.
template <class Array, class = RowIndicesOf<Array>, class Whole = std::remove_reference_t<NestedOf<Array>>,
          std::enable_if_t<!kIsOverIndexedView<Whole>, long> = 0>
auto stridesOf(Array& array)
    -> StridedBy<decltype(array.nestedExpression().data()), decltype(array.colIndices()[0])> {
  auto& whole = array.nestedExpression();
  auto first = whole.data();
  Axes axes;
  axes.isColumnMajor = !kIsRowMajor<Array>;
  const auto add = [&](const auto& indices, std::ptrdiff_t count, bool isInner) {
    const std::ptrdiff_t stride = isInner ? detail::innerStrideOf(whole) : whole.outerStride();
    const auto at = [&](std::ptrdiff_t i) {
      return static_cast<std::ptrdiff_t>(indices[static_cast<decltype(+indices.size())>(i)]);
    };
    const std::ptrdiff_t step = count > 1 ? at(1) - at(0) : 0;
    for (std::ptrdiff_t i = 2; i < count; ++i) axes.isIrregular |= at(i) - at(i - 1) != step;
    if (array.size() != 0) first += at(0) * stride;
    axes.add(count, step * stride);
  };
  if (!axes.isColumnMajor) add(array.rowIndices(), array.rows(), !kIsRowMajor<Whole>);
  add(array.colIndices(), array.cols(), kIsRowMajor<Whole>);
  if (axes.isColumnMajor) add(array.rowIndices(), array.rows(), !kIsRowMajor<Whole>);
  return {first, axes};
}

// boost::multi_array and its views. Their origin() is where index 0 would be.
template <class Array>
auto stridesOf(Array& array)
    -> StridedBy<decltype(array.origin()), decltype(array.num_dimensions()), decltype(array.shape()),
                 decltype(array.strides()), decltype(array.index_bases())> {
  Axes axes{true};
  if constexpr (kHas<StorageOrderOf, Array>) {
    // An axis that is stored backwards is taken as it lies.
    for (std::size_t d = 0; d != array.num_dimensions(); ++d)
      axes.add(array.shape()[d], std::max(array.strides()[d], -array.strides()[d]));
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
