#pragma once

// Takes the algorithms' arrays, which are Buffers or host arrays, and erases their C++ types.

#include <optional>

#include "../buffer.hpp"
#include "../detail/base/fail.hpp"
#include "../detail/base/scalar.hpp"
#include "../detail/base/span.hpp"

namespace clrun::CLRUN_DETAIL {

template <class Array>
inline constexpr bool kIsBuffer = std::is_base_of_v<GPU_Buffer, Plain<Array>>;

template <class Array, class Item = std::remove_all_extents_t<typename ArgTypeOf<Array&>::Type>>
struct NumberIn {
  static_assert(kIsBuffer<Array> || kIsHostArray<Array>,
                "clrun: an algorithm takes a Buffer or a host array");
  static_assert(std::is_arithmetic_v<Item> && (sizeof(Item) == 4 || sizeof(Item) == 8),
                "clrun: an algorithm takes integers or floats of 32 or 64 bits");
  using Type = Item;
};
template <class Array>
using NumberOf = typename NumberIn<std::remove_reference_t<Array>>::Type;

template <class Array>
constexpr Scalar kScalarOf = elementOf<NumberOf<Array>>().base;

struct NumberArray {
  template <class Array>
  NumberArray(const Array& array, const char* algorithm)
      : arg(in(array)), type(kScalarOf<Array>), algorithm(algorithm) {
    if constexpr (kIsBuffer<Array>) buffer = array;
    size = buffer ? buffer.size() : arg.internal().bytes / sizeof(NumberOf<Array>);
  }

  // That of the first Buffer, or else the default one.
  Context context(const GPU_Buffer& second = {}, const GPU_Buffer& third = {}) const {
    for (const GPU_Buffer* given : {&buffer, &second, &third}) {
      if (*given) return given->context();
    }
    return {};
  }

  // Checks an array that goes with this one, and gives the context for both.
  Context contextWith(const NumberArray& other, const GPU_Buffer& result = {}) const {
    if (size != other.size)
      fail<ArgumentError>({algorithm, ": the arrays have ", size, " and ", other.size,
                           " elements; give both the same length, or pass a slice"});
    if (!arg.internal().order.agreesWith(other.arg.internal().order) && arg.internal().order.rank != 0)
      fail<ArgumentError>({algorithm, ": one array is stored ", arg.internal().order.name(),
                           " and the other ", other.arg.internal().order.name(),
                           "; store both in one order"});
    return context(other.buffer, result);
  }

  // Views with gaps may lie between each other's elements, and are taken to do so.
  bool overlaps(const NumberArray& other) const {
    if (buffer || other.buffer) return buffer.internalOverlapWith(other.buffer) != Overlap::Not;
    const ArgData &own = arg.internal(), &others = other.arg.internal();
    const Span first = Span::ofMemory(own.data, own.bytes),
               second = Span::ofMemory(others.data, others.bytes);
    return own.layout == nullptr && others.layout == nullptr && first.meets(second);
  }

  Arg arg;
  GPU_Buffer buffer;  // It is empty for a host array.
  Scalar type;
  std::size_t size;
  const char* algorithm;
};

struct Reduction {
  const char* name;
  std::string_view expression;
  bool adds = false;
  bool keepsOrder = false;  // Otherwise the operands may change places, which is faster.
};

inline Arg recastAs(const Arg& array, Scalar type) {
  ArgData data = array.internal();
  if (data.kind != ArgKind::Null) recast(data, {type, false, sizeOf(type)}, sizeOf(type));
  return {std::in_place, std::move(data)};
}

// A host array's elements on the device, or the Buffer itself.
template <class Array>
Buffer<NumberOf<Array>> onDevice(const Context& context, const Array& array) {
  if constexpr (kIsBuffer<Array>) {
    return array;
  } else {
    return {context, array};
  }
}

template <class Array>
void bringBack([[maybe_unused]] const GPU_Buffer& buffer, [[maybe_unused]] Array&& array) {
  if constexpr (!kIsBuffer<Array>) {
    static_assert(std::is_lvalue_reference_v<Array> || !kOwnsItsData<Plain<Array>>,
                  "clrun: the result would be lost with this temporary; pass a named array");
    if (!buffer.empty()) buffer.read(array);
  }
}

}  // namespace clrun::CLRUN_DETAIL
