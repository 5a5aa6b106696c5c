#pragma once

// Chooses a work-group size. benchmarks/blocks.cpp holds the choices against a sweep.

#include "../program/program_state.hpp"
#include "range.hpp"

namespace clrun::detail {

inline std::size_t volumeOf(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

inline bool fitsDevice(const Shape& block, const KernelState& kernel, const DeviceInfo& device) {
  const Shape& most = device.maxBlockShape;
  return block[0] <= most[0] && block[1] <= most[1] && block[2] <= most[2] &&
         volumeOf(block) <= kernel.maxBlock;
}

inline bool divides(const Shape& block, const Shape& size) {
  return size[0] % block[0] == 0 && (block[1] == 1 || size[1] % block[1] == 0) &&
         (block[2] == 1 || size[2] % block[2] == 0);
}

// The best shape on a large range, in powers of two.
inline Shape idealBlock(const RangeData& range, const KernelState& kernel, const DeviceInfo& device) {
  const bool cpu = device.type == DeviceType::Cpu;
  if (range.size[1] == 1 && range.size[2] == 1) return {cpu ? 4096U : 256U, 1, 1};
  if (kernel.may(kStridesInX)) return cpu ? Shape{8, 64, 1} : Shape{8, 32, 1};
  return cpu ? Shape{1024, 4, 1} : Shape{128, 2, 1};
}

// The ideal shape, shrunk to the range and to the device's limits.
inline Shape fittedBlock(const RangeData& range, const KernelState& kernel, const DeviceInfo& device) {
  Shape block = idealBlock(range, kernel, device);
  std::size_t room = std::min(volumeOf(block), kernel.maxBlock);
  if (device.type == DeviceType::Cpu) {
    // Every core needs several groups. Steps of eight keep the set of sizes small, since each may be
    // compiled.
    const double share = static_cast<double>(range.size[0]) * static_cast<double>(range.size[1]) *
                         static_cast<double>(range.size[2]) / static_cast<double>(2 * device.computeUnits);
    while (room >= 8 && static_cast<double>(room) > share) room /= 8;
  }
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    // What one dimension cannot use goes to the next.
    const std::size_t most =
        std::min({d == 0 ? block[0] : room, room, range.size[d], device.maxBlockShape[d]});
    for (block[d] = d == 0 ? block[0] : 4096; block[d] > most;) block[d] /= 2;
    room /= block[d];
  }
  return block;
}

inline Shape automaticBlock(const RangeData& range, const KernelState& kernel, const DeviceInfo& device) {
  Shape block = fittedBlock(range, kernel, device);
  if (range.roundUp || divides(block, range.size)) return block;
  const bool mustDivide = kernel.may(kSeesGroups);
  // On a small range a second launch costs more than a good block gains, unless new sizes must be compiled.
  const bool isSmall =
      range.dimensions == 1 && range.size[0] <= 1 << 14 && !device.quirks.compilesPerBlockSize;
  if (!mustDivide && !isSmall) return block;

  Shape dividing = block;
  std::size_t room = std::min(kernel.maxBlock, 2 * volumeOf(block) - 1);
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    std::size_t side = std::min({d == 0 ? 2 * block[0] - 1 : room, room, device.maxBlockShape[d]});
    if (range.size[d] % block[d] == 0) side = std::min(side, block[d]);
    while (range.size[d] % side != 0) --side;
    dividing[d] = side;
    room /= side;
  }
  return mustDivide || 4 * dividing[0] >= block[0] ? dividing : block;
}

}  // namespace clrun::detail
