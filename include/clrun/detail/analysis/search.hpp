#pragma once

// Chooses the items that are worth running on the host, and says when a launch is worth that at all.
//
// If items of a group can meet, the first group and the last are run whole. Then single items are run. Where
// the footprint leaves an overrun in doubt, halving the box of items leads to the first and the last that may
// make it. After those come the corners of the range with their neighbours, the items whose footprints hold
// something that the first of them touched, and more items from both ends, for as long as the budget lasts.

#include <atomic>
#include <cfenv>
#include <mutex>

#include "../base/recent_table.hpp"
#include "group_runner.hpp"

namespace clrun::CLRUN_DETAIL {

// What earlier searches for one kernel came to. It counts launches and never time, so that a program is
// refused in the same way on each run. It can only make a search be left out, and so gives no wrong result.
class SearchHistory {
 public:
  bool hasPassed(std::uint64_t launch) {
    if (lastPassed_.load(std::memory_order_relaxed) == launch) return true;
    const std::lock_guard lock(mutex_);
    return passed_.find(bytesOfKey(launch)) != nullptr;
  }

  // `doubts` has a bit for each access in question, and `layout` is a hash of all that decides which items
  // meet.
  // Once the searches have had their share, doubts that came to nothing before are looked into ever more
  // rarely. A launch that comes again is searched, since its later calls then cost nothing.
  bool isWorthSearching(std::uint64_t launch, std::uint64_t doubts, std::uint64_t layout) {
    const std::lock_guard lock(mutex_);
    const bool isNew = (doubts & ~groundless_) != 0 || layouts_.find(bytesOfKey(layout)) == nullptr;
    if (isNew || spent_ < kFreeSteps || ++skipped_ >= pause_) return true;
    lastSkipped_.growTo(kMostKept / 4);
    return std::exchange(lastSkipped_[launch % lastSkipped_.size()], launch) == launch;
  }

  void notePassed(std::uint64_t launch, std::uint64_t doubts, std::uint64_t layout, std::int64_t steps) {
    lastPassed_ = launch;
    const std::lock_guard lock(mutex_);
    passed_.add(bytesOfKey(launch));
    layouts_.add(bytesOfKey(layout));
    groundless_ |= doubts;
    skipped_ = 0;
    spent_ += bitsOf(steps);
    if (spent_ >= kFreeSteps)
      pause_ = std::min<std::uint64_t>(pause_ + pause_ / 2 + 1, std::uint64_t{1} << 62);
  }

 private:
  static constexpr std::uint64_t kFreeSteps = 1'500'000;
  static constexpr std::size_t kMostKept = 4096;

  std::atomic<std::uint64_t> lastPassed_{0};  // This spares a repeated launch the lock.
  std::mutex mutex_;                          // guards all below
  RecentTable passed_{kMostKept}, layouts_{kMostKept};
  List<std::uint64_t> lastSkipped_;
  std::uint64_t groundless_ = 0, spent_ = 0, skipped_ = 0, pause_ = 0;
};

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
  WitnessSearch(const KernelFacts& facts, const LaunchNumbers& launch)
      : facts_(facts), launch_(launch), footprint_(facts, launch), all_(allItems(launch)) {}

  // It is 0 if every access that a witness could follow stays inside its array.
  std::uint64_t doubts() {
    std::uint64_t doubts = 0;
    footprint_.cover(all_);
    for (std::size_t i = 0; i < facts_.accesses.size(); ++i) {
      const PossibleAccess& access = facts_.accesses[i];
      if (!access.isFromData && footprint_.mayOverrun(access)) doubts |= std::uint64_t{1} << i % 63;
    }
    for (std::size_t object = 0; object < facts_.code.arrays; ++object) {
      if (!facts_.parameters[facts_.code.objects[object].parameter].isBounded && launch_.isChecked(object))
        doubts |= std::uint64_t{1} << 63;
    }
    return doubts;
  }

  // Call doubts() first.
  Witness find(bool hasDoubts) {
    const QuietFloats quiet;
    if (all_[0].isAnything() || all_[1].isAnything() || all_[2].isAnything()) return runFarItems();
    RaceLog races(facts_.code, launch_);
    Witness found =
        (facts_.uses & (kBarriers | kLocalMemory)) != 0 || hasLocalArgument() ? runGroups(races) : Witness{};
    if (!found && !races.sure) found = runSingleItems(races, hasDoubts);
    if (found || races.sure) return found ? found : races.sure;
    ItemRunner reader(facts_, launch_, nullptr);
    for (const Witness& race : races.suspects) {
      spent += kSuspectSteps;
      if (!reader.ignores(race, kSuspectSteps)) return race;
    }
    return {};
  }

  std::int64_t spent = 0;

 private:
  static constexpr std::int64_t kSteps = 120'000, kGroupSteps = 240'000, kSuspectSteps = 5000;

  bool hasLocalArgument() const {
    return std::any_of(facts_.code.objects.begin(), facts_.code.objects.end(),
                       [](const Object& object) { return object.space == Space::Local; });
  }

  // Footprints cannot hold ids this large. Addresses wrap there too, so items at every scale are tried.
  Witness runFarItems() {
    ItemRunner runner(facts_, launch_, nullptr);
    for (std::size_t d = 0; d < 3; ++d) {
      const std::uint64_t last = bitsOf(launch_[kSize + d]) - 1;
      for (int halvings = 0; halvings < 64 && last >> halvings != 0; ++halvings) {
        HostItem item{{launch_[kOffset], launch_[kOffset + 1], launch_[kOffset + 2]}};
        item.id[d] = static_cast<std::int64_t>(bitsOf(item.id[d]) + (last >> halvings));
        std::int64_t steps = kSuspectSteps;
        if (const Witness found = runner.resume(item, steps)) return found;
      }
    }
    HostItem first{{launch_[kOffset], launch_[kOffset + 1], launch_[kOffset + 2]}};
    std::int64_t steps = kSteps;
    return runner.resume(first, steps);
  }

  Witness runGroups(RaceLog& races) {
    ItemId first, last;
    for (std::size_t d = 0; d < 3; ++d) {
      first[d] = all_[d].low;
      last[d] = std::max(first[d], all_[d].high + 1 - launch_[kBlock + d]);
    }
    std::int64_t steps = first != last ? kGroupSteps / 3 * 2 : kGroupSteps;
    Witness found = runGroup(facts_, launch_, first, races, steps);
    if (first != last) steps += kGroupSteps / 3;
    if (first != last && !found && races.conflicts == 0)
      found = runGroup(facts_, launch_, last, races, steps);
    spent += kGroupSteps - steps;
    return found;
  }

  Witness runSingleItems(RaceLog& races, bool hasDoubts) {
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
    for (std::int64_t i = 0; i < 8 && races.lacksPartOfGroup; ++i) add(nearCorner(i, false));
    addCorners();
    ItemRunner runner(facts_, launch_, &races);
    std::int64_t left = kSteps;
    Witness found;
    const auto finds = [&](const ItemId& id) {
      std::int64_t steps = std::max(left / 2, kSteps / 16);
      HostItem item{id};
      left -= steps;
      found = runner.resume(item, steps);
      return (left += steps - 56) <= 0 || found || races.sure;
    };
    bool isOver = std::any_of(items_.begin(), items_.end(), finds);
    const std::size_t done = items_.size();
    if (!isOver) addPartners(races);
    isOver = isOver || std::any_of(items_.begin() + done, items_.end(), finds);
    const std::int64_t count =
        std::min<std::int64_t>(extent(0) * extent(1) * extent(2), hasDoubts ? 512 : 32);
    for (std::int64_t i = 0; i < count && !isOver; ++i) isOver = finds(nearCorner(i / 2, i % 2 == 0));
    spent += kSteps - left + static_cast<std::int64_t>(footprint_.work());
    return found;
  }

  // Adds the items that may touch some of the places in the log, where one of the two would write.
  void addPartners(const RaceLog& races) {
    constexpr std::size_t kPlaces = 4;
    std::size_t tried = 0;
    for (const RaceLog::Place& place : races.places) {
      if (facts_.code.objects[place.object].space == Space::Local) continue;
      if (++tried > kPlaces) return;
      for (const PossibleAccess& access : facts_.accesses) {
        if (launch_.rootOf(access.object) != place.object || access.isFromData ||
            (!access.isWrite && place.write.at == nullptr))
          continue;
        addExtremes(access, [&] {
          return footprint_.mayHappen(access) && footprint_.bytesOf(access).low <= place.offset &&
                 footprint_.bytesOf(access).high >= place.offset;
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
    if (std::find(items_.begin(), items_.end(), item) == items_.end()) items_.push(item);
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
  Footprint footprint_;
  const ItemBox all_;
  List<ItemId> items_;
};

inline Witness findWitness(const KernelFacts& facts, const LaunchNumbers& launch, SearchHistory& history) {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < launch.count; ++i) hash += mixed(i, bitsOf(launch[i])) * (2 * i + 1);
  if (history.hasPassed(hash)) return {};
  WitnessSearch search(facts, launch);
  const std::uint64_t doubts = search.doubts();
  std::uint64_t layout = (launch[kSize + 1] > 1 ? 1U : 0U) + (launch[kSize + 2] > 1 ? 2U : 0U) +
                         (launch[kSize] > launch[kBlock] ? 4U : 0U) + (launch[kSize] > 1 ? 8U : 0U);
  for (const std::size_t i :
       {kBlock, LaunchNumber(kBlock + 1), LaunchNumber(kBlock + 2), kRules, kAliases, kSkews})
    layout = layout * 0x9E3779B97F4A7C15 + bitsOf(launch[i]);
  layout = mixed(0, layout);
  if (!history.isWorthSearching(hash, doubts, layout)) {
    Witness none;
    none.wasSkipped = true;
    return none;
  }
  if (const Witness witness = search.find(doubts != 0)) return witness;
  history.notePassed(hash, doubts, layout, search.spent);
  return {};
}

}  // namespace clrun::CLRUN_DETAIL
