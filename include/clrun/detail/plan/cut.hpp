#pragma once

// How a launch is divided. One dimension of the range is divided into cells of whole groups, and a piece is a
// run of cells. An array whose footprint moves with the cells is streamed: it travels piece by piece. The
// others stay whole on the device.

#include "../program/program_state.hpp"
#include "../transfer/queue_state.hpp"

namespace clrun::CLRUN_DETAIL {

// Another device of a group, with the same program.
struct Helper {
  QueueState* queue;
  KernelState* kernel;
};

// These are in bytes of one array.
struct ArraySpans {
  Span touched, written;

  void takeIn(const ArraySpans& other) {
    touched.takeIn(other.touched);
    written.takeIn(other.written);
  }

  bool disturbs(const ArraySpans& other) const {
    return touched.meets(other.written) || written.meets(other.touched);
  }
};

struct StreamedArray {
  std::size_t index = 0;
  std::size_t alignment = 1;  // A window must start at a multiple of this.
  List<ArraySpans> cells;
  bool isApart = true;     // Each cell writes on one side of all that the cells before it wrote.
  bool isIsolated = true;  // No cell touches what another writes.

  ArraySpans over(Span run) const {
    ArraySpans all;
    for (std::size_t cell = run.begin; cell < run.end; ++cell) all.takeIn(cells[cell]);
    return all;
  }
};

struct Cut {
  enum class Kind : std::uint8_t {
    QueuedSlices,  // No array is streamed, and all pieces are enqueued at once.
    Slices,        // The same, but each is waited for, and sets the size of the next.
    Overlap,       // Each streamed array has a whole buffer, which is filled and emptied as the pieces go.
    Windows        // Each run of cells gets buffers for just the parts that it touches.
  };

  Kind kind = Kind::Slices;
  RangeData range;
  std::size_t axis = 0;
  std::size_t cellWidth = 1;  // This is in items along the axis.
  std::size_t cells = 1;
  std::size_t cellsPerPiece = 1;
  std::size_t fewestCells = 1;  // A piece of fewer would leave the device idle.
  std::vector<StreamedArray> streamed;

  bool isTimed = false;         // Pieces are kept short, for a watchdog or a progress handler.
  std::size_t windowBytes = 0;  // The windows of one run have up to so many together.
  List<Helper> helpers;         // They come best first.
  std::size_t equals = 0;       // So many of them are as good as the first device, and start at once.

  // `index` is the first of the array's twins.
  const StreamedArray* find(std::size_t index) const {
    for (const StreamedArray& array : streamed) {
      if (array.index == index) return &array;
    }
    return nullptr;
  }

  // Items that are left over after the last whole group are a cell of their own, since they take a launch of
  // their own.
  std::size_t leftOverItems() const { return range.size[axis] % range.block[axis]; }
  bool isLeftOver(std::size_t cell) const { return cell + 1 == cells && leftOverItems() != 0; }

  std::size_t startOf(std::size_t cell) const {
    return cell == cells ? range.size[axis] : std::min(cell * cellWidth, range.size[axis] - leftOverItems());
  }

  RangeData rangeOf(Span run) const {
    RangeData part = range;
    part.offset[axis] += startOf(run.begin);
    part.size[axis] = startOf(run.end) - startOf(run.begin);
    return part;
  }

  ItemBox itemsOf(Span run) const { return allItems(LaunchNumbers(rangeOf(run))); }
};

}  // namespace clrun::CLRUN_DETAIL
