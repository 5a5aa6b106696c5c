#pragma once

// What a launch asks of a copy of its kernel, and what it needs to know to ask.

#include "../../signature.hpp"
#include "../analysis/facts.hpp"
#include "../base/find.hpp"
#include "../base/lane_shape.hpp"
#include "../base/recent_table.hpp"
#include "check_layout.hpp"

namespace clrun::CLRUN_DETAIL {

using LaneAxes = unsigned;
constexpr LaneAxes kAlongX = 1, kAlongY = 2, kBothAxes = kAlongX | kAlongY;
constexpr LaneAxes kIrregular = 4;  // This is a hint that neighbours often differ in how the value compares.

// What a kernel makes of lanes along some axes.
struct LaneSurvey {
  bool sharesLoop = false;        // The lanes go through a long loop together.
  bool sharesUnevenLoop = false;  // They do so for as long as all of them stay in it.
  bool hasLoopApart = false;  // A long loop runs for one lane after another, or misses an element to hold.
  bool unrollsLoop = false;
  bool indexesVariable = false;  // A private array has an index that unrolling does not make a constant.
  std::size_t tokens = 0;        // Each lane adds about so many to what the compiler has to do.
  std::size_t words = 0;         // Each lane keeps about so many 32-bit words through the loops.
};

// The places of the numbers in the copy's first argument. All but the last have one for each dimension.
enum LaneNumber : std::uint8_t {
  kFirstItem = 0,  // The launch runs the items from this one
  kEndItem = 3,    // up to this one.
  kWholeOffset = 6,
  kWholeSize = 9,
  kWholeBlock = 12,
  kRunsAlone = 15,  // If it is not 0, each item has a single lane.
  kLaneNumbers
};

struct LanesKind {
  LaneShape shape;
  bool hasWideIds =
      false;  // Ids are ints if they fit, from which a compiler sees best that lanes are adjacent.
};

inline LaneAxes axesOf(const LaneShape& shape) {
  return (shape.x > 1 ? kAlongX : 0) | (shape.y > 1 ? kAlongY : 0);
}

// It is null if nothing in the facts keeps the kernel from being launched over another grid.
inline const char* whyNoOtherGrid(const KernelFacts& facts, const Signature& signature) {
  const auto may = [&](Uses any) { return (facts.uses & any) != 0; };
  const auto isLocal = [](const Parameter& parameter) {
    return parameter.addressSpace == AddressSpace::Local;
  };
  if (!facts.isFollowed) return "its body was not followed";
  if (may(kBarriers | kLocalMemory | kSubGroups) || anyOf(signature, isLocal))
    return "the items of a group may work together";
  if (may(kState | kCallsKernel)) return "it calls a kernel, or uses a variable of the program";
  return signature.requiredBlock[0] != 0 ? "it requires a block" : nullptr;
}

struct FixedInteger {
  std::uint64_t parameter, bits;
};

// What sets a copy of one kernel apart.
struct CopyKind {
  List<FixedInteger> integers;  // The kernel still takes these, so that a launch is the same without them.
  bool isUnaliased, isForPieces;
  WatchList watch{};
  LanesKind lanes{};

  std::string key() const {
    return cat({bytesOfKey(lanes.shape), lanes.hasWideIds, isUnaliased, isForPieces, watch.innerAxis,
                watch.shadowed, " ", integers.size(), " ", integers.bytes(), watch.accesses.bytes()});
  }
};

}  // namespace clrun::CLRUN_DETAIL
