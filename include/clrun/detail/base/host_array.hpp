#pragma once

// Recognises arrays in host memory, whatever holds them.

#include <cstring>
#include <iterator>
#include <memory>
#include <type_traits>

#include "../../count.hpp"
#include "element.hpp"
#include "strides.hpp"

namespace clrun::CLRUN_DETAIL {

template <class T>
using Plain = std::remove_cv_t<std::remove_reference_t<T>>;

template <class Array, class = decltype(std::size(std::declval<Array&>())),
          class Pointer = decltype(std::data(std::declval<Array&>())),
          std::enable_if_t<std::is_pointer_v<Pointer> && !kIsStrided<Array>, int> = 0>
Pointer dataOf(Array& array) {
  return std::data(array);
}
// std::valarray has no data(). It is known by its cshift(), which spares every user its header.
template <class Array, class = decltype(std::declval<Array&>().cshift(0)),
          class Pointer = decltype(&std::declval<Array&>()[0])>
Pointer dataOf(Array& array, int = 0) {
  return array.size() != 0 ? &array[0] : nullptr;
}

// With no extents, a view is one run.
template <class Array, class = void>
inline constexpr bool kHasExtents = false;
template <class Array>
inline constexpr bool kHasExtents<Array, std::void_t<decltype(std::declval<Array&>().extent(0))>> = true;
template <class Array, class = void>
inline constexpr bool kHasData = false;
template <class Array>
inline constexpr bool kHasData<Array, std::void_t<decltype(std::declval<Array&>().data())>> = true;
template <class Array, class = decltype(std::size(std::declval<Array&>())),
          class Pointer = std::decay_t<decltype(std::declval<Array&>().data_handle())>,
          std::enable_if_t<std::is_pointer_v<Pointer> && !kHasExtents<Array> && !kHasData<Array>, int> = 0>
Pointer dataOf(Array& array, short = 0) {
  return array.data_handle();
}
template <class Array, class Pointer = decltype(detail::stridesOf(std::declval<Array&>()).first)>
Pointer dataOf(Array& array, long = 0) {
  return detail::stridesOf(array).first;
}

template <class Array>
using ItemOf = std::remove_pointer_t<decltype(dataOf(std::declval<Array&>()))>;

template <class T, class = void>
inline constexpr bool kIsHostArray = false;
template <class T>
inline constexpr bool kIsHostArray<T, std::void_t<ItemOf<T>>> = true;

template <class T>
using IfHostArray = std::enable_if_t<kIsHostArray<T>, int>;

enum class CopyDirection : std::uint8_t { ToDevice, ToHost };

struct StridedBox;

// The order in which a matrix or a tensor packs those of its dimensions that have several elements.
struct StorageOrder {
  std::uint8_t rank = 0;         // It is 0 for an array that has no such choice, or has been told it.
  std::uint64_t dimensions = 0;  // Each takes four bits, and the fastest is in the lowest.

  bool isRowMajor() const { return isSorted(1); }
  bool isColumnMajor() const { return isSorted(-1); }
  bool agreesWith(const StorageOrder& other) const {
    return other.rank == 0 || (isRowMajor() && other.isRowMajor()) ||
           (isColumnMajor() && other.isColumnMajor()) ||
           (rank == other.rank && dimensions == other.dimensions);
  }
  const char* name() const {
    return isRowMajor() ? "row by row" : isColumnMajor() ? "column by column" : "with its axes permuted";
  }

 private:
  bool isSorted(int sign) const {
    for (int d = 1; d < rank; ++d) {
      if (sign * (static_cast<int>(dimensions >> 4 * (d - 1) & 15) -
                  static_cast<int>(dimensions >> 4 * d & 15)) <
          0)
        return false;
    }
    return true;
  }
};

// The extents of a packed array, fastest first and filled up with ones. They are zeros if it has no shape.
using Sides = std::array<std::size_t, 3>;

struct HostArray {
  void* data = nullptr;   // its first element
  std::size_t bytes = 0;  // when packed
  Element element;
  std::shared_ptr<const StridedBox> layout{};  // null if it is packed already
  std::size_t lines = 0;                       // its slowest extent, if it has two
  StorageOrder order{};
  Sides sides{};
};

// These are defined with view.hpp.
HostArray stridedArray(void* first, const Element& element, std::size_t itemBytes, const Axes& axes);
void packInto(void* packed, const HostArray& array);

template <class Array>
HostArray viewOf(Array& array) {
  using Item = ItemOf<Array>;
  static_assert(kIsPlainData<Item>,
                "clrun: array elements must be trivially copyable; flatten nested containers into one array "
                "of numbers or plain structs, or for a list form pass &output");
  constexpr std::size_t kItemBytes =
      sizeof(Item);  // NOLINT(bugprone-sizeof-expression): it may be an SVM pointer
  if constexpr (kIsStrided<Array>) {
    const auto strided = detail::stridesOf(array);
    return stridedArray(const_cast<void*>(static_cast<const void*>(strided.first)), elementOf<Item>(),
                        kItemBytes, strided.axes);
  } else {
    static_assert(
        !kTellsLayout<Array>,
        "clrun: this type has strides, an offset or a layout that clrun cannot read; pass "
        "clrun::view(pointer, {extents}, {strides}), or clrun::span(pointer, count) if it has no gaps");
    return {const_cast<void*>(static_cast<const void*>(dataOf(array))),
            bytesOf(Count(std::size(array)).get("an array's size"), kItemBytes), elementOf<Item>()};
  }
}

template <class Array>
HostArray writableViewOf(Array& array) {
  static_assert(!std::is_const_v<ItemOf<Array>>, "clrun: cannot read into const data; pass a writable array");
  return viewOf(array);
}

// Eigen::Ref<const T> may hold its values itself, and a copy of it still points at those.
template <class T, class = void>
inline constexpr bool kMayPointIntoItself = false;
template <class T>
inline constexpr bool kMayPointIntoItself<T, std::void_t<typename T::PlainObject, ItemOf<T>>> =
    std::conjunction_v<std::is_const<ItemOf<std::remove_const_t<T>>>,
                       std::is_convertible<const typename T::PlainObject&, T>>;

// An lvalue stays where it is. A temporary moves to the heap, and lives as long as `owner`.
template <class T>
auto& keep(T&& value, std::shared_ptr<const void>& owner) {
  if constexpr (std::is_lvalue_reference_v<T>) {
    return value;
  } else if constexpr (std::is_array_v<T>) {
    auto copy = std::make_shared<std::array<std::remove_cv_t<std::remove_extent_t<T>>, std::extent_v<T>>>();
    std::memcpy(copy->data(), value, sizeof value);
    owner = copy;
    return *copy;
  } else if constexpr (kMayPointIntoItself<T>) {
    auto copy = std::make_shared<const typename T::PlainObject>(value);
    owner = copy;
    return *copy;
  } else {
    auto moved = std::make_shared<T>(std::forward<T>(value));
    owner = moved;
    return *moved;
  }
}

}  // namespace clrun::CLRUN_DETAIL
