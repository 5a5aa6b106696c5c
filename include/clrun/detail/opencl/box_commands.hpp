#pragma once

// Puts a box of a buffer, with an axis for its rows and one for its slices, into the terms of OpenCL's
// commands on rectangles.

#include "../base/strided_box.hpp"
#include "info.hpp"

namespace clrun::CLRUN_DETAIL {

struct RectangleArguments {
  explicit RectangleArguments(const StridedBox& box)
      : origin{static_cast<std::size_t>(box.start), 0, 0},
        region{static_cast<std::size_t>(box.run), box.axisOrOnce(0).count, box.axisOrOnce(1).count},
        rowPitch(static_cast<std::size_t>(box.axisOrOnce(0).step)),
        slicePitch(static_cast<std::size_t>(box.axisOrOnce(1).step)) {}

  std::size_t origin[3], region[3];
  std::size_t rowPitch, slicePitch;
};

// The same rows and slices without gaps, from `start` on.
inline StridedBox packedLike(StridedBox box, std::size_t start = 0) {
  box.start = static_cast<std::int64_t>(start);
  std::int64_t step = box.run;
  for (std::size_t d = 0; d < box.rank; ++d) {
    box.axes[d].step = step;
    step *= static_cast<std::int64_t>(box.axes[d].count);
  }
  return box;
}

// Whether the buffer ends before the gap behind the box's last row or slice does.
inline bool lacksPadding(const StridedBox& box, cl_mem buffer) {
  const auto size = static_cast<std::int64_t>(info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE));
  const std::int64_t rows = StridedBox::reachOf(box.axes[0]) + box.axes[0].step;
  return box.start + StridedBox::reachOf(box.axes[1]) + std::max(rows, box.axes[1].step) > size;
}

// Piece 2 is all slices but the last, 1 is all rows but the last of that slice, and 0 is the last row. None
// of them needs the padding at the end.
inline StridedBox pieceOf(StridedBox box, std::size_t rank) {
  for (std::size_t d = rank; d < box.rank; ++d) box.start += StridedBox::reachOf(box.axes[d]);
  box.rank = rank;
  if (rank != 0) --box.axes[rank - 1].count;
  return box;
}

// Enqueues a copy between two boxes of one size. `enqueue` takes both, or a piece of each, and an event.
template <class Enqueue>
cl_int enqueueBetween(const StridedBox& a, const StridedBox& b, bool inPieces, cl_event* event,
                      const Enqueue& enqueue) {
  if (!inPieces) return enqueue(RectangleArguments(a), RectangleArguments(b), event);
  // The largest piece goes last, since a profile times only the one with the event.
  std::size_t largest = 2;
  while (largest != 0 && a.axes[largest - 1].count == 1) --largest;
  cl_int status = CL_SUCCESS;
  for (std::size_t rank = 0; rank <= largest && status == CL_SUCCESS; ++rank) {
    if (rank != 0 && a.axes[rank - 1].count == 1) continue;
    status = enqueue(RectangleArguments(pieceOf(a, rank)), RectangleArguments(pieceOf(b, rank)),
                     rank == largest ? event : nullptr);
  }
  return status;
}

}  // namespace clrun::CLRUN_DETAIL
