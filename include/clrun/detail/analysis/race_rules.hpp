#pragma once

// When two accesses to one element race. The host's search and the checks on the device compile this one
// text, so it keeps to what C++ and OpenCL C have in common.

#include "code.hpp"

namespace clrun::CLRUN_DETAIL {

#define CLRUN_RULE inline
#define CLRUN_FOR_HOST_AND_DEVICE(text, ...) \
  constexpr const char* text = #__VA_ARGS__; \
  __VA_ARGS__

// clang-format off
// NOLINTBEGIN(readability-identifier-naming, performance-enum-size, readability-implicit-bool-conversion)
CLRUN_FOR_HOST_AND_DEVICE(kRaceRules,
  enum {
    clrunWrite,
    clrunRead,
    clrunChange,    // It is an atomic that may change the element.
    clrunLook,      // It is an atomic that does not, or a read that only prepares for one.
    clrunIdleWrite  // It stores the value that is there already.
  };

  enum { clrunFollowsOthers = 1, clrunFollowsOwnGroup = 2 };

  // Only a barrier orders two items, and only those of one group.
  CLRUN_RULE bool clrunAreUnordered(bool isSameItem, bool isSameGroup, bool isSamePhase) {
    return !isSameItem && (!isSameGroup || isSamePhase);
  }

  // Two writes are not asked about, since they race only if their values differ.
  CLRUN_RULE bool clrunConflict(int kind, int other) {
    if (kind == clrunWrite || other == clrunWrite) return true;
    if (kind == clrunChange) return other == clrunRead || other == clrunIdleWrite;
    return other == clrunChange && kind != clrunLook;
  }

  // An item gets what it wrote itself in the same phase, unless two writes race.
  CLRUN_RULE bool clrunReadsOwnWrite(int kind, bool isSameItem, bool isSamePhase) {
    return kind == clrunRead && isSameItem && isSamePhase;
  }

  // `order` has the bits of both accesses.
  CLRUN_RULE bool clrunIsExcused(int order, bool isSameGroup) {
    return (order & (isSameGroup ? clrunFollowsOwnGroup : clrunFollowsOthers)) != 0;
  }
)
// NOLINTEND(readability-identifier-naming, performance-enum-size, readability-implicit-bool-conversion)
// clang-format on

#undef CLRUN_FOR_HOST_AND_DEVICE
#undef CLRUN_RULE

inline int raceKindOf(const Instruction& access) {
  if (access.has(Instruction::kLooks)) return clrunLook;
  if (access.has(Instruction::kAtomic)) return clrunChange;
  return access.writes() ? clrunWrite : clrunRead;
}

inline int orderOf(const Instruction& access) {
  return (access.has(Instruction::kFollowsOthers) ? clrunFollowsOthers : 0) |
         (access.has(Instruction::kFollowsOwnGroup) ? clrunFollowsOwnGroup : 0);
}

}  // namespace clrun::CLRUN_DETAIL
