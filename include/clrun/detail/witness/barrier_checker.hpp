#pragma once

// The items of a group must all wait at the same barriers.

#include "host_item.hpp"

namespace clrun::CLRUN_DETAIL {

// An item that has not come to where `waiting` is. It is null if there is none.
inline const HostItem* findItemApart(const LaunchNumbers& launch, const List<HostItem>& group,
                                     const HostItem& waiting) {
  for (const HostItem& item : group) {
    const bool isForgiven = item.hasQuit && launch.follows(kForgivesReturns);
    if (item.state == HostItem::State::Returned && !isForgiven) return &item;
    if (item.state == HostItem::State::Waiting && item.path != waiting.path) return &item;
  }
  return nullptr;
}

// It is absent if one of the two has skipped code with barriers.
inline Witness divergenceOf(const HostItem& waiting, const HostItem& apart) {
  const bool hasReturned = apart.state == HostItem::State::Returned;
  if (waiting.barrier == nullptr || (!hasReturned && apart.barrier == nullptr)) return {};
  Witness divergence{Witness::Kind::Divergence, waiting.barrier, waiting.id};
  divergence.other = hasReturned ? nullptr : apart.barrier;
  divergence.otherItem = apart.id;
  return divergence;
}

}  // namespace clrun::CLRUN_DETAIL
