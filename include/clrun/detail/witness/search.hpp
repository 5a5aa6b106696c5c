#pragma once

// Chooses the items that are worth running on the host.
//
// If items of a group can meet, the first group and the last are run whole. Then single items are run. Where
// the footprint leaves an overrun in doubt, halving the box of items leads to the first and the last that may
// make it. After those come the corners of the range with their neighbours, the items whose footprints hold
// something that the first of them touched, and more items from both ends, for as long as the budget lasts.
// Last, each bad read that may do no harm gets a run that follows its value.

#include <cfenv>

#include "../base/find.hpp"
#include "group_runner.hpp"
#include "loop_checker.hpp"

namespace clrun::CLRUN_DETAIL {

// The search computes with the caller's floating numbers, which must neither raise a flag nor trap.
class QuietFloats {
 public:
  QuietFloats() { std::feholdexcept(&callers_); }
  QuietFloats(const QuietFloats&) = delete;
  QuietFloats& operator=(const QuietFloats&) = delete;
  ~QuietFloats() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

class WitnessSearch {
 public:
  WitnessSearch(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence)
      : facts_(facts),
        launch_(launch),
        evidence_(evidence),
        footprint_(facts, launch),
        all_(allItems(launch)) {}

  // Gives the first sure mistake, and leaves the rest in the evidence.
  Witness find(bool hasDoubts) {
    const QuietFloats quiet;
    if (all_[0].isAnything() || all_[1].isAnything() || all_[2].isAnything()) return runFarItems();
    const bool itemsMeet =
        (facts_.uses & (kBarriers | kLocalMemory)) != 0 || facts_.code.originsIn(Space::Local) != 0;
    Witness found = itemsMeet ? runGroups() : Witness{};
    if (!found && !evidence_.sure) found = runSingleItems(hasDoubts);
    if (found) return found;

    // Two updates say more than the stores in them.
    for (Witness& race : evidence_.racingReads) {
      if (evidence_.sure.kind == Witness::Kind::Restrict) break;
      if (isUsed(race)) return race;
      // Debug mode still objects to a racing read that no item could use.
      if (race.at->has(Instruction::kMayBeUsed)) evidence_.unusedReads.push(race.at);
    }
    meetings_.crowds.conclude();
    return evidence_.sure ? evidence_.sure : followStoredReads();
  }

  std::int64_t spent = 0;

 private:
  static constexpr std::int64_t kSteps = 120'000, kGroupSteps = 240'000, kReaderSteps = 5000;
  static constexpr std::int64_t kThoroughSteps = 6'000'000;

  Witness runAlone(ItemRunner& runner, const ItemId& id, std::int64_t& steps) const {
    HostItem item(launch_, id);
    Witness found = runner.resume(item, steps);
    const bool hasReturned = item.state == HostItem::State::Returned;
    if (!found && steps <= 0) found = evidence_.ifNew(findEndlessLoop(facts_.code, runner, id));
    runner.memory().uses.conclude(hasReturned);
    return found;
  }

  // Footprints cannot hold ids this large. Addresses wrap there too, so items at every scale are tried.
  Witness runFarItems() {
    ItemRunner runner(facts_, launch_, evidence_, {});
    const ItemId first{launch_[kOffset], launch_[kOffset + 1], launch_[kOffset + 2]};
    for (std::size_t d = 0; d < 3; ++d) {
      const std::uint64_t last = bitsOf(launch_[kSize + d]) - 1;
      for (int halvings = 0; halvings < 64 && last >> halvings != 0; ++halvings) {
        ItemId id = first;
        id[d] = static_cast<std::int64_t>(bitsOf(id[d]) + (last >> halvings));
        std::int64_t steps = kReaderSteps;
        if (const Witness found = runAlone(runner, id, steps)) return found;
      }
    }
    std::int64_t steps = kSteps;
    return runAlone(runner, first, steps);
  }

  Witness runGroups() {
    const ItemId first = nearCorner(0, false);
    const ItemId last = nearCorner(0, true);
    const bool hasSeveral = HostItem(launch_, first).group != HostItem(launch_, last).group;
    std::int64_t steps = hasSeveral ? kGroupSteps / 3 * 2 : kGroupSteps;
    Witness found = GroupRunner(facts_, launch_, evidence_, {&meetings_}, first).run(steps);
    if (hasSeveral) steps += kGroupSteps / 3;
    if (hasSeveral && !found && !evidence_.sure && evidence_.racingReads.empty())
      found = GroupRunner(facts_, launch_, evidence_, {&meetings_}, last).run(steps);
    spent += kGroupSteps - steps;
    return found;
  }

  Witness runSingleItems(bool hasDoubts) {
    addDoubtedItems();
    for (std::int64_t i = 0; i < 8 && meetings_.lacksPartOfGroup; ++i) add(nearCorner(i, false));
    addCorners();
    ItemRunner runner(facts_, launch_, evidence_, {&meetings_});
    std::int64_t left = kSteps;
    Witness found;
    const auto endsSearch = [&](const ItemId& id) {
      std::int64_t steps = std::max(left / 2, kSteps / 16);
      left -= steps;
      found = runAlone(runner, id, steps);
      left += steps - 56;
      return left <= 0 || found || evidence_.sure;
    };
    bool isOver = anyOf(items_, endsSearch);
    const std::size_t done = items_.size();
    if (!isOver) addPartners();
    isOver = isOver || anyOf(items_.begin() + done, items_.end(), endsSearch);
    const std::int64_t count =
        std::min<std::int64_t>(extent(0) * extent(1) * extent(2), hasDoubts ? 512 : 32);
    for (std::int64_t i = 0; i < count && !isOver; ++i) isOver = endsSearch(nearCorner(i / 2, i % 2 == 0));
    spent += kSteps - left + static_cast<std::int64_t>(footprint_.work());
    return found;
  }

  // It is false only if the reader in a race can be followed to its end, and never uses the value.
  bool isUsed(Witness& race) {
    const List<Witness> none;
    Evidence unheard(facts_.code, none);
    RunOptions options;
    options.racingRead = &race;
    ItemRunner runner(facts_, launch_, unheard, options);
    HostItem item(launch_, race.item);
    std::int64_t steps = kReaderSteps;
    spent += steps;
    runner.resume(item, steps);
    const ItemMemory& memory = runner.memory();
    return item.state != HostItem::State::Returned || !memory.hasMadeRacingRead ||
           memory.uses.mayHaveUsedBadRead;
  }

  // A tile is often loaded whole where only a part of it is used. If its group cannot be followed to the end,
  // the tile counts as used.
  Witness followStoredReads() {
    constexpr std::size_t kMostGroups = 4;
    List<std::uint64_t> groups;
    for (const Witness& read : evidence_.storedReads) {
      const std::uint64_t group = HostItem(launch_, read.item).group;
      if (hasItem(groups, group) || groups.size() == kMostGroups) continue;
      groups.push(group);
      Meetings own(facts_, launch_, evidence_);
      RunOptions options{&own};
      options.isThorough = true;
      GroupRunner runner(facts_, launch_, evidence_, options, read.item);
      std::int64_t steps = kThoroughSteps;
      const Witness found = runner.run(steps);
      spent += kThoroughSteps - steps;
      if (found || !runner.hasReturned) return found ? found : read;
    }
    return {};
  }

  void addDoubtedItems() {
    footprint_.cover(all_);
    List<const PossibleAccess*> doubted;
    for (const bool isBounded : {true, false}) {
      for (const PossibleAccess& access : facts_.accesses) {
        if (!access.isFromData && footprint_.mayOverrun(access) &&
            footprint_.bytesOf(access).isAnything() != isBounded)
          doubted.push(&access);
      }
    }
    for (const PossibleAccess* access : doubted)
      addExtremes(*access, [&] { return footprint_.mayOverrun(*access); });
  }

  // Adds the items that may touch some of the places seen so far, where one of the two would write.
  void addPartners() {
    constexpr std::size_t kPlaces = 4;
    std::size_t tried = 0;
    for (const RaceChecker::Place& place : meetings_.races.places) {
      if (facts_.code.objects[place.object].space == Space::Local) continue;
      if (++tried > kPlaces) return;
      const bool isWritten = place.write.at != nullptr || place.conditionalWrite.at != nullptr;
      for (const PossibleAccess& access : facts_.accesses) {
        if (launch_.rootOf(access.object) != place.object || access.kind > PossibleAccess::Kind::Pixel)
          continue;
        if (access.isFromData || (!access.isWrite && !isWritten)) continue;
        addExtremes(access, [&] {
          const Interval bytes = footprint_.bytesOf(access);
          return footprint_.mayHappen(access) && bytes.low <= place.offset && bytes.high >= place.offset;
        });
      }
    }
  }

  // This is a group's side, or more where groups are small.
  std::int64_t extent(std::size_t d) const {
    return std::min(launch_[kSize + d],
                    std::max<std::int64_t>(launch_[kBlock + d], launch_[kDimensions] == 1 ? 256 : 8));
  }

  ItemId nearCorner(std::int64_t index, bool isLast) const {
    ItemId item;
    for (std::size_t d = 0; d < 3; index /= extent(d++))
      item[d] = isLast ? all_[d].high - index % extent(d) : all_[d].low + index % extent(d);
    return item;
  }

  void add(const ItemId& item) {
    for (std::size_t d = 0; d < 3; ++d) {
      if (item[d] < all_[d].low || item[d] > all_[d].high) return;
    }
    if (!hasItem(items_, item)) items_.push(item);
  }

  // Adds the first and the last item for which `mayMatter` holds of the footprint.
  void addExtremes(const PossibleAccess& access, FunctionRef<bool()> mayMatter) {
    for (const bool fromFront : {true, false}) {
      ItemBox box = all_;
      if (footprint_.narrow(box, originOf(access.object), fromFront, mayMatter))
        add({box[0].low, box[1].low, box[2].low});
    }
  }

  void addCorners() {
    for (const int step : {0, 1, 2}) {
      for (int corner = 7; corner >= 0; --corner) {
        for (std::size_t moved = 0; moved < 3; ++moved) {
          ItemId item;
          for (std::size_t d = 0; d < 3; ++d) {
            const std::int64_t inward = d != moved ? 0 : step == 2 ? launch_[kBlock + d] : step;
            item[d] = (corner >> d & 1) != 0 ? all_[d].high - inward : all_[d].low + inward;
          }
          add(item);
        }
      }
    }
  }

  const KernelFacts& facts_;
  const LaunchNumbers& launch_;
  Evidence& evidence_;
  Meetings meetings_{facts_, launch_, evidence_};
  Footprint footprint_;
  const ItemBox all_;
  List<ItemId> items_;
};

}  // namespace clrun::CLRUN_DETAIL
