#pragma once

// Sums, scans and sorts of Buffers, slices and host arrays. Their elements are integers or floats of 32 or 64
// bits. clrun.hpp does not include this, so only the files that do compile it.
//
//     const float total = clrun::sum(x);
//     clrun::sortByKey(keys, values);

#include "clrun.hpp"
#include "impl/algorithms.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

constexpr Reduction kSum{"sum", "a + b", true}, kDot{"dot", "a + b", true};
constexpr Reduction kMinimum{"minimum", "a < b || a != a ? a : b"},
    kMaximum{"maximum", "a > b || a != a ? a : b"};

inline void reduceTo(const Reduction& how, const NumberArray& x, const NumberArray* y,
                     const std::optional<Arg>& start, const Arg& result, const GPU_Buffer& buffer = {}) {
  if (x.size == 0 && !start)
    fail<ArgumentError>({how.name, ": the array is empty, so it has none; test for that first"});
  if (result.internal().kind != ArgKind::Array && buffer.size() != 1)
    fail<ArgumentError>({how.name, ": the buffer for the result has ", buffer.size(),
                         " elements; pass one of one, or a slice(i, 1)"});
  Algorithms(y != nullptr ? x.contextWith(*y, buffer) : x.context(buffer))
      .reduce(how, x, y, start, result, buffer);
}

template <class Array>
NumberOf<Array> reduced(const Reduction& how, const Array& x, const std::optional<Arg>& start,
                        const NumberArray* y = nullptr) {
  const NumberArray numbers(x, how.name);
  const Context context = numbers.context(y != nullptr ? y->buffer : GPU_Buffer());
  // A GPU's kernel can store to the host's variable. A CPU's driver needs fewer commands to read a buffer.
  if (context.device().type() == DeviceType::Cpu) {
    const Buffer<NumberOf<Array>> total(context, 1);
    reduceTo(how, numbers, y, start, total, total);
    return total.at(0);
  }
  NumberOf<Array> result{};
  reduceTo(how, numbers, y, start, out(result));
  return result;
}

template <class First, class Second>
constexpr void checkSameNumbers() {
  static_assert(kScalarOf<First> == kScalarOf<Second>,
                "clrun: both arrays must have the same type of element");
}

template <class Source, class Target>
void scan(const char* name, const Source& x, Target&& y, bool isInclusive) {
  checkSameNumbers<Source, Target>();
  const Context context = NumberArray(x, name).contextWith({y, name});
  auto source = onDevice(context, x), target = source;
  if constexpr (kIsBuffer<Target>) {
    target = decltype(target)(static_cast<const GPU_Buffer&>(y));
  } else if constexpr (kIsBuffer<Source>) {
    target = {context, x.size()};
  }
  if (source.internalOverlapWith(target) == Overlap::Partly) source = source.clone();
  Algorithms(context).scan(kScalarOf<Source>, source, target, isInclusive);
  bringBack(target, std::forward<Target>(y));
}

}  // namespace CLRUN_DETAIL

/// The sum of the elements, or 0 if there are none. Integers wrap.
template <class Array>
detail::NumberOf<Array> sum(const Array& x) {
  return detail::reduced(detail::kSum, x, Arg(0));
}

/// The least element, or a NaN if there is one. It throws ArgumentError if the array is empty.
template <class Array>
detail::NumberOf<Array> minimum(const Array& x) {
  return detail::reduced(detail::kMinimum, x, std::nullopt);
}

template <class Array>
detail::NumberOf<Array> maximum(const Array& x) {
  return detail::reduced(detail::kMaximum, x, std::nullopt);
}

/// The sum of the products x[i] * y[i].
template <class First, class Second>
detail::NumberOf<First> dot(const First& x, const Second& y) {
  detail::checkSameNumbers<First, Second>();
  const detail::NumberArray others(y, "dot");
  return detail::reduced(detail::kDot, x, Arg(0), &others);
}

/// Combines `start` and the elements, in their order, with an associative expression of `a` and `b` in OpenCL
/// C.
///
///     const float product = clrun::reduce(x, "a * b", 1.f);
template <class Array, class Start>
detail::NumberOf<Array> reduce(const Array& x, std::string_view expression, Start start) {
  return detail::reduced({"reduce", expression, false, true}, x, Arg(start));
}

/// These five leave their result in a buffer of one element. They wait only if an input is a host array.
template <class Array>
void sum(const Array& x, const Buffer<detail::NumberOf<Array>>& result) {
  detail::reduceTo(detail::kSum, {x, "sum"}, nullptr, Arg(0), result, result);
}

template <class Array>
void minimum(const Array& x, const Buffer<detail::NumberOf<Array>>& result) {
  detail::reduceTo(detail::kMinimum, {x, "minimum"}, nullptr, std::nullopt, result, result);
}

template <class Array>
void maximum(const Array& x, const Buffer<detail::NumberOf<Array>>& result) {
  detail::reduceTo(detail::kMaximum, {x, "maximum"}, nullptr, std::nullopt, result, result);
}

template <class First, class Second>
void dot(const First& x, const Second& y, const Buffer<detail::NumberOf<First>>& result) {
  detail::checkSameNumbers<First, Second>();
  const detail::NumberArray others(y, "dot");
  detail::reduceTo(detail::kDot, {x, "dot"}, &others, Arg(0), result, result);
}

template <class Array, class Start>
void reduce(const Array& x, std::string_view expression, Start start,
            const Buffer<detail::NumberOf<Array>>& result) {
  detail::reduceTo({"reduce", expression, false, true}, {x, "reduce"}, nullptr, Arg(start), result, result);
}

/// Makes y[i] the sum of x[0] to x[i]. The two may be the same array.
template <class Source, class Target>
void inclusiveScan(const Source& x, Target&& y) {
  detail::scan("inclusiveScan", x, std::forward<Target>(y), true);
}

/// Makes y[i] the sum of the elements before x[i].
template <class Source, class Target>
void exclusiveScan(const Source& x, Target&& y) {
  detail::scan("exclusiveScan", x, std::forward<Target>(y), false);
}

/// Copies the elements for which a condition on `x` in OpenCL C holds to the front of y, in their order, and
/// gives their number. y is as long as x, and the rest of it stays as it is.
///
///     const std::size_t positives = clrun::copyIf(x, y, "x > 0");
template <class Source, class Target>
std::size_t copyIf(const Source& x, Target&& y, std::string_view condition) {
  detail::checkSameNumbers<Source, Target>();
  const Context context = detail::NumberArray(x, "copyIf").contextWith({y, "copyIf"});
  auto source = detail::onDevice(context, x);
  const GPU_Buffer target = detail::onDevice(context, y);
  if (source.internalOverlapWith(target) != detail::Overlap::Not) source = source.clone();
  const std::size_t count =
      detail::Algorithms(context).copyIf(detail::kScalarOf<Source>, source, target, condition);
  detail::bringBack(target, std::forward<Target>(y));
  return count;
}

/// Sorts in ascending order. -0 comes before 0, and NaNs come last.
template <class Array>
void sort(Array&& x) {
  const Context context = detail::NumberArray(x, "sort").context();
  const GPU_Buffer keys = detail::onDevice(context, x);
  detail::Algorithms(context).sort(detail::kScalarOf<Array>, keys, {});
  detail::bringBack(keys, std::forward<Array>(x));
}

/// Sorts the keys, and moves each value with its key. Equal keys keep their order.
template <class Keys, class Values>
void sortByKey(Keys&& keys, Values&& values) {
  const detail::NumberArray first(keys, "sortByKey"), second(values, "sortByKey");
  const Context context = first.contextWith(second);
  const GPU_Buffer keysThere = detail::onDevice(context, keys),
                   valuesThere = detail::onDevice(context, values);
  if (first.overlaps(second))
    detail::fail<ArgumentError>(
        {"sortByKey: the keys and the values share memory; pass separate arrays, or use sort()"});
  detail::Algorithms(context).sort(first.type, keysThere, valuesThere);
  detail::bringBack(keysThere, std::forward<Keys>(keys));
  detail::bringBack(valuesThere, std::forward<Values>(values));
}

}  // namespace clrun
