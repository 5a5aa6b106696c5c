#pragma once

#include <cmath>

#include "../detail/base/packing.hpp"
#include "../detail/opencl/status.hpp"
#include "../view.hpp"

namespace clrun::CLRUN_DETAIL {

CLRUN_API HostArray stridedArray(void* first, const Element& element, std::size_t itemBytes,
                                 const Axes& axes) {
  if (axes.rank > Axes::kMost)
    fail<ArgumentError>(
        {"an array of ", axes.rank, " dimensions is over the limit of ", Axes::kMost, "; flatten it"});
  if (axes.isIrregular) {
    fail<ArgumentError>(
        {"this view's elements do not lie at even strides from its pointer; copy them to an "
         "array of their own"});
  }
  std::size_t dimensionOf[Axes::kMost];
  Axis sorted[Axes::kMost];  // fastest first
  std::size_t rank = 0, bytes = itemBytes;
  double span = 0;
  for (std::size_t d = axes.rank; d-- > 0;) {
    const Axis axis = axes.axis[d];
    if (axis.count == 0) return {first, 0, element, nullptr, 0, {}, {0, 1, 1}};
    if (axis.count == 1) continue;
    bytes = bytesOf(axis.count, bytes);
    span += std::abs(static_cast<double>(axis.count) * static_cast<double>(axis.step) *
                     static_cast<double>(itemBytes));
    if (span > static_cast<double>(kMaxSize) / 2)
      fail<ArgumentError>(
          {"a view of ", axis.count, " elements with a stride of ", axis.step,
           " reaches past all memory; give strides in elements, and negative ones in a signed type"});
    std::size_t at = rank++;
    const Axis inBytes{axis.count, axis.step * static_cast<std::int64_t>(itemBytes)};
    for (; axes.inStorageOrder && at > 0 && inBytes.step != 0 &&
           std::abs(sorted[at - 1].step) > std::abs(inBytes.step);
         --at) {
      sorted[at] = sorted[at - 1];
      dimensionOf[at] = dimensionOf[at - 1];
    }
    sorted[at] = inBytes;
    dimensionOf[at] = axes.isColumnMajor ? axes.rank - 1 - d : d;
  }
  StorageOrder order;
  for (; !axes.isChosen && rank > 1 && order.rank < rank; ++order.rank)
    order.dimensions |= std::uint64_t{dimensionOf[order.rank]} << 4 * order.rank;
  std::size_t run = itemBytes, merged = 0;
  while (merged < rank && sorted[merged].step == static_cast<std::int64_t>(run))
    run *= sorted[merged++].count;
  const std::size_t lines = rank == 2 ? sorted[1].count : 0;
  Sides sides{};
  for (std::size_t d = 0; d < 3 && axes.rank > 1 && rank <= 3; ++d) sides[d] = d < rank ? sorted[d].count : 1;
  if (merged == rank) return {first, bytes, element, nullptr, lines, order, sides};
  if (first == nullptr)
    fail<ArgumentError>({"a view of ", bytes, " bytes is at a null pointer; give it memory"});
  const auto layout = std::make_shared<StridedBox>();
  layout->run = static_cast<std::int64_t>(run);
  layout->addSlowest(sorted[merged]);
  for (const Axis* axis = sorted + merged + 1; axis != sorted + rank; ++axis) {
    Axis& last = layout->axes[layout->rank - 1];
    if (axis->step == last.step * static_cast<std::int64_t>(last.count)) {
      last.count *= axis->count;
    } else {
      layout->addSlowest(*axis);
    }
  }
  return {first, bytes, element, layout, lines, order, sides};
}

CLRUN_API void packInto(void* packed, const HostArray& array) {
  if (array.layout) {
    movePacked(*array.layout, CopyDirection::ToDevice, static_cast<char*>(array.data), 0,
               static_cast<char*>(packed), array.bytes);
  } else if (array.bytes != 0) {
    std::memcpy(packed, array.data, array.bytes);
  }
}

}  // namespace clrun::CLRUN_DETAIL
