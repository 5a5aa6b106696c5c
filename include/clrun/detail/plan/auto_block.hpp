#pragma once

// Chooses a work-group size. benchmarks/blocks.cpp holds the choices against a sweep.

#include "../../range.hpp"
#include "../analysis/terms.hpp"
#include "../base/find.hpp"
#include "../program/program_state.hpp"

namespace clrun::CLRUN_DETAIL {

// As a double, because the range is not yet known to fit a size_t.
inline double itemsIn(const RangeData& range) {
  return static_cast<double>(range.size[0]) * static_cast<double>(range.size[1]) *
         static_cast<double>(range.size[2]);
}

inline bool fitsDevice(const Shape& block, const KernelBuild& build, const DeviceInfo& device) {
  const Shape& most = device.maxBlockShape;
  return block[0] <= most[0] && block[1] <= most[1] && block[2] <= most[2] &&
         volumeOf(block) <= build.largestBlock;
}

inline bool divides(const Shape& block, const Shape& size) {
  return size[0] % block[0] == 0 && (block[1] == 1 || size[1] % block[1] == 0) &&
         (block[2] == 1 || size[2] % block[2] == 0);
}

// The best shape on a large range, in powers of two.
inline Shape idealBlock(const RangeData& range, const KernelState& kernel, const DeviceInfo& device) {
  const bool cpu = device.type == DeviceType::Cpu;
  if (range.size[1] == 1 && range.size[2] == 1) return {cpu ? 4096U : 256U, 1, 1};
  if (!cpu) return kernel.may(kStridesInX) ? Shape{4, 64, 1} : Shape{128, 2, 1};
  if (kernel.may(kStridesInX)) {
    // Narrow rows keep the strided array in the cache, but a loop gains more from vector code.
    const std::size_t row =
        std::max<std::size_t>(8, kernel.may(kLoops) ? device.quirks.narrowestVectorRow : 0);
    return {row, 4096 / row, 1};
  }
  // Whole rows stream best, but PoCL's masked vector code for a guard is quicker in rows that it can unroll.
  constexpr Shape kTile{32, 8, 1};
  const auto isGuarded = [](const PossibleAccess& access) { return access.guard != Terms::kTrue; };
  const bool hasGuards = anyOf(kernel.facts.accesses, isGuarded);
  return hasGuards && device.quirks.compilesPerBlockSize && divides(kTile, range.size) ? kTile
                                                                                       : Shape{4096, 1, 1};
}

// The ideal shape, shrunk to the range and to the device's limits.
inline Shape fittedBlock(Shape block, const RangeData& range, const KernelState& kernel,
                         const DeviceInfo& device) {
  std::size_t room = std::min(volumeOf(block), kernel.safeBlock);
  if (device.type == DeviceType::Cpu) {
    // Every core needs exactly one group, or several. Steps of eight keep the set of sizes small, since each
    // may be compiled.
    const double perCore = itemsIn(range) / static_cast<double>(device.computeUnits);
    while (room >= 8 && static_cast<double>(room) != perCore && static_cast<double>(2 * room) > perCore)
      room /= 8;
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

// The largest block near `ideal` that divides the range. Its first side is 0 if that would be under
// `narrowest`.
inline Shape dividingBlock(const Shape& ideal, std::size_t narrowest, const RangeData& range,
                           const KernelState& kernel, const DeviceInfo& device) {
  Shape block = ideal;
  std::size_t room = std::min(kernel.safeBlock, 2 * volumeOf(ideal) - 1);
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    std::size_t side =
        std::min({d == 0 ? 2 * ideal[0] - 1 : room, room, range.size[d], device.maxBlockShape[d]});
    if (range.size[d] % ideal[d] == 0) side = std::min(side, ideal[d]);
    for (; range.size[d] % side != 0; --side) {
      if (d == 0 && side <= narrowest) return {};
    }
    block[d] = side;
    room /= side;
  }
  return block;
}

// Whether remainders would cost more than a block of an odd size does.
inline bool prefersOneLaunch(const RangeData& range, const DeviceInfo& device) {
  const double items = itemsIn(range);
  // A new size is worth its compilation only where it spares a large grid a whole column of lone items.
  if (device.quirks.compilesPerBlockSize) return range.dimensions > 1 && items >= 1 << 14;
  return items <= (range.dimensions == 1 ? 1 << 14 : 1 << 21);
}

inline Shape blockNear(const Shape& ideal, const RangeData& range, const KernelState& kernel,
                       const DeviceInfo& device) {
  const Shape block = fittedBlock(ideal, range, kernel, device);
  if (range.roundUp || divides(block, range.size)) return block;
  if (kernel.may(kSeesGroups)) return dividingBlock(block, 1, range, kernel, device);
  if (!prefersOneLaunch(range, device)) return block;
  const Shape dividing = dividingBlock(block, std::min<std::size_t>(block[0] / 4, 32), range, kernel, device);
  return 4 * volumeOf(dividing) >= std::min<std::size_t>(volumeOf(block), 256) ? dividing : block;
}

// It depends on the call alone, so it also suits a kernel that can tell its block.
inline Shape automaticBlock(const RangeData& range, const KernelState& kernel, const DeviceInfo& device) {
  return blockNear(idealBlock(range, kernel, device), range, kernel, device);
}

}  // namespace clrun::CLRUN_DETAIL
