#pragma once

// Finds races among the accesses that items make to known places. For each place it keeps the last plain
// write, the last one that data decides about, and the last two items that read it or used an atomic on it.

#include "../analysis/race_rules.hpp"
#include "host_item.hpp"

namespace clrun::CLRUN_DETAIL {

class RaceChecker {
 public:
  struct Access {
    const Instruction *at = nullptr, *read = nullptr;
    std::uint32_t item = 0;  // This is its place in `items_`.
    std::uint32_t object = 0;
    std::uint32_t phase = 0, copies = 0, awaitedCopies = 0;
    std::uint8_t kind = clrunRead;
    bool isInGroup = false;

    bool isCopy() const { return at->kind == Instruction::Kind::GroupCopy; }
  };

  struct Place {
    std::int64_t offset;
    std::uint64_t
        moment;  // Single items run past barriers, so each group and phase has local places of its own.
    std::uint32_t object;  // This is the first of those with the same memory.
    HostValue value;       // It is what `write` stored, or what the launch found there.
    HostValue conditionalValue;
    Access write, conditionalWrite, others[2];
    Access sameWrite;  // Another item stored the same value as `write`, with nothing to order them.
  };

  RaceChecker(const Code& code, const LaunchNumbers& launch, Evidence& evidence)
      : code_(code), launch_(launch), evidence_(evidence) {}

  std::size_t conflicts = 0;  // This counts those that are tolerated too.
  List<Place> places;

  void see(const HostAccess& seen) {
    const auto kind = static_cast<std::uint8_t>(raceKindOf(*seen.at));
    if (seen.at->has(Instruction::kIsFlag) || (seen.isConditional && kind != clrunWrite)) return;
    const HostItem& item = *seen.item;
    if (items_.empty() || items_.back().id != item.id) items_.push({item.id, item.group});
    const auto index = static_cast<std::uint32_t>(items_.size() - 1);
    const Access access{seen.at,     seen.read,          index, seen.object,   item.phase,
                        item.copies, item.awaitedCopies, kind,  seen.isInGroup};
    Place& place = placeOf(seen);
    if (kind != clrunWrite) return addOther(place, access);

    suspectIfApart(access, seen.stored, place.conditionalWrite, place.conditionalValue, place.offset);
    if (!seen.isConditional) return addWrite(place, access, seen.stored);
    suspectIfApart(access, seen.stored, rivalOf(access, place), place.value, place.offset);
    place.conditionalWrite = access;
    place.conditionalValue = seen.stored;
  }

 private:
  struct Item {
    ItemId id;
    std::uint64_t group;
  };

  Place& placeOf(const HostAccess& seen) {
    const std::uint32_t object = launch_.rootOf(seen.object);
    const std::int64_t offset = seen.address.bits;
    const bool isLocal = code_.objects[object].space == Space::Local;
    const std::uint64_t moment =
        isLocal ? mixed(seen.item->group, seen.isInGroup ? 0 : 1 + std::uint64_t{seen.item->phase}) : 0;
    const std::size_t index = index_.find(mixed(moment + object, bitsOf(offset)), [&](std::uint32_t known) {
      return places[known].offset == offset && places[known].object == object &&
             places[known].moment == moment;
    });
    return index < places.size()
               ? places[index]
               : places.push(Place{offset, moment, object, seen.initial, {}, {}, {}, {}, {}});
  }

  const Access& rivalOf(const Access& write, const Place& place) const {
    return areUnordered(write, place.write) ? place.write : place.sameWrite;
  }

  void compareWrites(const Access& access, const HostValue& value, const Access& rival, const Place& place) {
    // An update races even if it happens to change nothing.
    const bool hasUpdate = access.read != nullptr || rival.read != nullptr;
    if (value.surelyDiffersFrom(place.value) || hasUpdate || access.isCopy() || rival.isCopy())
      return report(access, rival, place.offset);
    suspect(access, rival, place.offset, value.likelyDiffersFrom(place.value));
  }

  void addWrite(Place& place, Access access, const HostValue& value) {
    const Access rival = rivalOf(access, place);
    const bool meets = areUnordered(access, rival);
    if (meets && !value.sameAs(place.value)) compareWrites(access, value, rival, place);
    place.sameWrite = meets && value.sameAs(place.value) ? rival : Access{};
    const std::uint8_t kind = value.sameAs(place.value) ? clrunIdleWrite : clrunWrite;
    for (const Access& other : place.others) {
      if (areUnordered(access, other) && clrunConflict(kind, other.kind)) report(other, access, place.offset);
    }
    // It also stands for the writes before it.
    if (place.write.at == nullptr || place.write.kind == clrunIdleWrite) access.kind = kind;
    place.write = access;
    place.value = value;
  }

  void addOther(Place& place, const Access& access) {
    const Access& write = place.write;
    if (write.at != nullptr &&
        clrunReadsOwnWrite(access.kind, isSameItem(access, write), access.phase == write.phase))
      return;
    if (areUnordered(access, write) && clrunConflict(access.kind, write.kind))
      report(access, write, place.offset);
    for (const Access& other : place.others) {
      if (!areUnordered(access, other) || !clrunConflict(access.kind, other.kind)) continue;
      access.at->writes() ? report(other, access, place.offset) : report(access, other, place.offset);
    }
    const Access& last = place.others[0];
    if (last.at != nullptr &&
        (!isSameItem(access, last) || (last.kind != access.kind && last.kind != clrunLook)))
      place.others[1] = last;
    place.others[0] = access;
  }

  // Any item may do the work of a group copy.
  bool isSameItem(const Access& a, const Access& b) const {
    return items_[a.item].id == items_[b.item].id && !a.isCopy() && !b.isCopy();
  }
  bool isSameGroup(const Access& a, const Access& b) const {
    return items_[a.item].group == items_[b.item].group;
  }

  // A copy lasts until it is waited for, whatever barriers come between.
  static bool overlapInTime(const Access& access, const Access& earlier) {
    if (earlier.isCopy() && access.copies >= earlier.copies) return access.awaitedCopies < earlier.copies;
    return access.phase == earlier.phase;
  }

  bool areUnordered(const Access& access, const Access& earlier) const {
    if (earlier.at == nullptr) return false;
    const bool isOneGroup = isSameGroup(access, earlier);
    // Some groups run a second time as single items, which number their values in another way.
    if (isOneGroup && access.isInGroup != earlier.isInGroup &&
        (earlier.isCopy() || access.kind == clrunWrite))
      return false;
    return clrunAreUnordered(isSameItem(access, earlier), isOneGroup, overlapInTime(access, earlier)) &&
           !clrunIsExcused(orderOf(*access.at) | orderOf(*earlier.at), isOneGroup);
  }

  std::uint64_t placeInGroup(const Access& access) const {
    std::uint64_t place = 0;
    for (std::size_t d = 3; d-- != 0;) {
      const std::uint64_t block = bitsOf(launch_[kBlock + d]);
      place = place * block + (bitsOf(items_[access.item].id[d]) - bitsOf(launch_[kOffset + d])) % block;
    }
    return place;
  }

  bool isTolerated(const Access& a, const Access& b) const {
    const auto width = static_cast<std::uint64_t>(launch_[kLockstep]);
    const bool areInStep =
        width != 0 && isSameGroup(a, b) && placeInGroup(a) / width == placeInGroup(b) / width;
    return launch_.isRacy(a.object) ||
           (areInStep && ((a.at->flags | b.at->flags) & Instruction::kVolatile) != 0);
  }

  Witness witnessOf(const Access& access, const Access& write, std::int64_t offset) const {
    Witness race{Witness::Kind::Race, access.at, items_[access.item].id, access.object, offset};
    race.other = write.at;
    race.otherItem = items_[write.item].id;
    race.otherObject = write.object;
    race.read = access.read != nullptr ? access.read : write.read;
    return race;
  }

  void report(const Access& access, const Access& write, std::int64_t offset) {
    ++conflicts;
    if (isTolerated(access, write)) return;
    const Witness race = witnessOf(access, write, offset);
    const bool mayGoUnused = access.at->kind == Instruction::Kind::Load;
    mayGoUnused ? evidence_.addFewOf(evidence_.racingReads, race) : evidence_.prove(race);
  }

  void suspect(const Access& access, const Access& write, std::int64_t offset, bool isPresumed) {
    if (isTolerated(access, write)) {
      ++conflicts;
      return;
    }
    Witness race = witnessOf(access, write, offset);
    race.isPresumed = isPresumed;
    evidence_.suspect(race);
  }

  // Data decides whether one of these two writes happens.
  void suspectIfApart(const Access& access, const HostValue& value, const Access& earlier,
                      const HostValue& earlierValue, std::int64_t offset) {
    const bool isHarmless = value.sameAs(earlierValue) && access.read == nullptr && earlier.read == nullptr;
    if (!isHarmless && areUnordered(access, earlier)) suspect(access, earlier, offset, false);
  }

  const Code& code_;
  const LaunchNumbers& launch_;
  Evidence& evidence_;
  List<Item> items_;
  HashIndex index_;
};

}  // namespace clrun::CLRUN_DETAIL
