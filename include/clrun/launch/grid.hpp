#pragma once

// From what a call asks for to the launches that run exactly those work-items.

#include "infer.hpp"
#include "tuner.hpp"

namespace clrun::detail {

struct Grid {
  explicit Grid(const RangeData& asked) : range(asked) {}

  RangeData range;  // with its size and block settled
  Tuner::Trial trial;

  CLRUN_COLD std::string str() const {
    const bool moved = range.offset != Shape{};
    return cat({"range ", range.str(range.size), " in blocks of ", range.str(range.block),
                moved ? " at " + range.str(range.offset) : ""});
  }
};

inline void checkGivenBlock(const Call& call, const RangeData& range) {
  const KernelState& kernel = call.kernel;
  const DeviceInfo& device = call.lane.device;
  if (kernel.requiredBlock[0] != 0 && range.block != kernel.requiredBlock) {
    call.refuse<RangeError>({"its reqd_work_group_size is ", RangeData{3}.str(kernel.requiredBlock),
                             ", got block ", range.str(range.block), "; pass that block, or 0"},
                            CL_INVALID_WORK_GROUP_SIZE);
  }
  if (fitsDevice(range.block, kernel, device)) return;
  call.refuse<RangeError>({"block ", range.str(range.block), " is over the limit of ", kernel.maxBlock,
                           " work-items a group (and ", range.str(device.maxBlockShape), " a side) on ",
                           device.name, "; if it is the number of items, pass clrun::Range{", range.block[0],
                           range.dimensions > 1 ? ", ...}" : "}"},
                          CL_INVALID_WORK_GROUP_SIZE);
}

CLRUN_COLD inline Shape tunedBlock(const Call& call, Grid& grid) {
  KernelState& kernel = call.kernel;
  {
    const std::lock_guard lock(kernel.mutex);
    if (!kernel.tuner) kernel.tuner = std::make_shared<Tuner>();
  }
  return kernel.tuner->choose(grid.range, kernel, call.lane.device, grid.trial);
}

inline void settleBlock(const Call& call, Grid& grid) {
  const KernelState& kernel = call.kernel;
  RangeData& range = grid.range;
  if (range.block[0] == 0) range.block = kernel.requiredBlock;
  if (range.block[0] != 0) {
    if (range.dimensions < 3 && range.block[2] * (range.dimensions == 1 ? range.block[1] : 1) != 1) {
      call.refuse<RangeError>({"its reqd_work_group_size is ", RangeData{3}.str(range.block),
                               "; pass a Range of as many dimensions"},
                              CL_INVALID_WORK_DIMENSION);
    }
    return checkGivenBlock(call, range);
  }
  bool hasScratch = kernel.may(kLocalMemory);
  for (std::size_t i = 0; i < call.args.size && !kernel.signature.hasArgInfo; ++i)
    hasScratch = hasScratch || call.args[i].kind == ArgKind::Local;
  if (hasScratch) {
    call.refuse<RangeError>(
        {"uses local memory, and only its author knows the block that it was sized for; give one with "
         "Range::block(), or declare reqd_work_group_size"},
        CL_INVALID_WORK_GROUP_SIZE);
  }
  if (range.empty()) return;
  range.block = range.tune && call.lane.queue.canTime() ? tunedBlock(call, grid)
                                                        : automaticBlock(range, kernel, call.lane.device);
}

inline Grid planGrid(const Call& call, const Extent& extent) {
  Grid grid(extent.range);
  RangeData& range = grid.range;
  if (extent.from == Extent::From::Outputs) range.size[0] = inferItems(call);
  if (extent.from == Extent::From::OneArgument) range.size[0] = call.bindings[extent.argument].items;
  settleBlock(call, grid);
  if (range.empty()) return grid;

  const std::size_t limit = call.lane.device.maxItems;
  std::size_t items = 1;
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    const std::size_t most = limit - range.block[d];
    if (range.size[d] > most || range.offset[d] > most - range.size[d] ||
        (d > 0 && range.size[d] > limit / items)) {
      call.refuse<RangeError>({grid.str(), " is over the limit of ", limit, " work-items"},
                              CL_INVALID_GLOBAL_WORK_SIZE);
    }
    if (range.roundUp) range.size[d] = roundUp(range.size[d], range.block[d]);
    items *= range.size[d];
  }
  if (call.kernel.may(kSeesGroups) && !divides(range.block, range.size)) {
    call.refuse<RangeError>({"block ", range.str(range.block), " does not divide range ",
                             range.str(range.size), ", and the kernel can observe its groups; ",
                             "choose a block that does, or guard the kernel and use Range::roundUp()"},
                            CL_INVALID_WORK_GROUP_SIZE);
  }
  return grid;
}

// The whole groups, then each combination of remainders: one part if the block divides the range, up to eight
// if not.
class GridParts {
 public:
  struct Part {
    Shape offset, size, block;
  };

  GridParts(const RangeData& range, const DeviceInfo& device) {
    parts_[0] = {range.offset, range.size, range.block};
    for (std::size_t d = 0; d < range.dimensions; ++d) {
      const std::size_t rest = range.block[d] == 1 ? 0 : range.size[d] % range.block[d];
      if (rest == 0) continue;
      const std::size_t whole = range.size[d] - rest;
      for (std::size_t i = 0, before = count_; i < before; ++i) {
        Part& remainder = whole == 0 ? parts_[i] : parts_[count_++] = parts_[i];
        parts_[i].size[d] = whole;
        remainder.offset[d] += whole;
        remainder.size[d] = rest;
        remainder.block[d] = device.quirks.compilesPerBlockSize ? 1 : rest;
      }
    }
  }

  const Part* begin() const { return parts_; }
  const Part* end() const { return parts_ + count_; }

 private:
  Part parts_[8];
  std::size_t count_ = 1;
};

}  // namespace clrun::detail
