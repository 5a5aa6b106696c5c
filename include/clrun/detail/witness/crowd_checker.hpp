#pragma once

// Looks at updates of an element that data chooses, as in a histogram. If more items are sure to make one
// than there are elements, two of them race. If more may, the device has to decide.

#include "../analysis/race_rules.hpp"
#include "bounds_checker.hpp"

namespace clrun::CLRUN_DETAIL {

class CrowdChecker {
 public:
  CrowdChecker(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence)
      : facts_(facts), launch_(launch), evidence_(evidence) {}

  // For a plain store to a place that is not known.
  void see(const HostAccess& seen) {
    if (seen.read == nullptr || launch_.isRacy(seen.object) || !bounds_.isChecked(seen.object)) return;
    const bool isLocal = facts_.code.objects[seen.object].space == Space::Local;
    if (clrunIsExcused(orderOf(*seen.at) | orderOf(*seen.read), isLocal) ||
        facts_.code.objects[seen.object].isImage)
      return;
    Update& update = updateOf(seen);
    const bool mayMeet = !isLocal || update.group == seen.item->group;
    update.hasSeveral = update.hasSeveral || (mayMeet && update.witness.item != seen.item->id);
    if (!isLocal || !seen.isInGroup || seen.isConditional) return;

    // The items of a group come one after the other.
    const std::uint64_t moment = mixed(seen.item->group, seen.item->phase);
    if (std::exchange(update.moment, moment) != moment) update.items = 0;
    if (update.items == 0 || update.witness.item != seen.item->id) ++update.items;
    update.witness.item = seen.item->id;
    if (update.items > update.witness.offset) evidence_.prove(update.witness);
  }

  // Counts the items that were not run.
  void conclude() {
    for (Update& update : updates_) {
      Witness& crowd = update.witness;
      const bool isLocal = facts_.code.objects[crowd.object].space == Space::Local;
      const std::size_t first = isLocal ? kBlock : kSize;
      double items = volumeOf({launch_[first], launch_[first + 1], launch_[first + 2]});
      if (!isLocal) countByFormula(crowd, items);
      if (update.hasSeveral && items > static_cast<double>(crowd.offset)) evidence_.suspect(crowd);
    }
  }

 private:
  struct Update {
    Witness witness;
    std::uint64_t group;      // This is of the first item.
    bool hasSeveral = false;  // Other items make it too, which could meet that one.
    std::uint64_t moment = 0;
    std::int64_t items = 0;
  };

  static double volumeOf(const ItemId& sides) {
    return static_cast<double>(sides[0]) * static_cast<double>(sides[1]) * static_cast<double>(sides[2]);
  }

  Update& updateOf(const HostAccess& seen) {
    for (Update& update : updates_) {
      if (update.witness.at == seen.at && update.witness.object == seen.object) return update;
    }
    Witness crowd{Witness::Kind::Crowd, seen.at, seen.item->id, seen.object,
                  bounds_.bytesIn(seen.object) / seen.at->bytes};
    crowd.read = seen.read;
    return updates_.push({crowd, seen.item->group});
  }

  // An index may be limited to fewer elements than the array has, and a guard to fewer `items` than the
  // range.
  void countByFormula(Witness& crowd, double& items) const {
    for (const PossibleAccess& access : facts_.accesses) {
      if (access.instruction != facts_.code.indexOf(*crowd.at) || !access.isOnlyHere) continue;
      Footprint footprint(facts_, launch_);
      footprint.cover(allItems(launch_), originOf(access.object));
      const Interval bytes = footprint.bytesOf(access);
      crowd.offset = std::min(crowd.offset, (bytes.high - bytes.low + 1) / crowd.at->bytes);
      if (crowd.offset != 0 && countSureItems(access) > static_cast<double>(crowd.offset))
        evidence_.prove(crowd);
      ItemBox last = allItems(launch_);
      if (launch_[kDimensions] == 1 &&
          footprint.narrow(last, originOf(access.object), false, [&] { return footprint.mayHappen(access); }))
        items = static_cast<double>(last[0].high - launch_[kOffset] + 1);
    }
  }

  // Shrinks the range until all of its items are sure to make the access.
  double countSureItems(const PossibleAccess& access) const {
    FormulaValues values(facts_, launch_);
    for (ItemBox box = allItems(launch_);;) {
      ItemId sides;
      for (std::size_t d = 0; d < 3; ++d) sides[d] = box[d].high - box[d].low + 1;
      values.setItems(box);
      values.setTurns(0);
      values.evaluate(originOf(access.object));
      if (values[access.guard].isTrue()) return volumeOf(sides);
      const auto longest =
          static_cast<std::size_t>(std::max_element(sides.begin(), sides.end()) - sides.begin());
      if (sides[longest] == 1) return 0;
      box[longest].high -= (sides[longest] + 3) / 4;
    }
  }

  const KernelFacts& facts_;
  const LaunchNumbers& launch_;
  Evidence& evidence_;
  const BoundsChecker bounds_{facts_.code, launch_};
  List<Update> updates_;
};

}  // namespace clrun::CLRUN_DETAIL
