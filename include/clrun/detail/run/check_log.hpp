#pragma once

// The host's side of the log that a checked copy of a kernel writes. It shares out the shadows, and turns
// what the copy found into errors.

#include "findings.hpp"

namespace clrun::CLRUN_DETAIL {

class CheckLogReader {
 public:
  CheckLogReader(const LaunchPlan& plan, const CheckedLayout& layout, Findings& findings)
      : plan_(plan), layout_(layout), findings_(findings) {}

  std::string bytes;  // This is the log without its shadows.

  // Starts the log. Returns its size with the shadows, which is at most `room` unless there are none.
  std::size_t start(std::size_t room) {
    bytes.assign(sizeof(CheckLog) + layout_.grains.size() * sizeof(CheckedObject), '\0');
    const bool canShadow =
        plan_.queue.device.hasExtension(kWideAtomics) && itemsIn(plan_.range) <= kMostShadowedItems;
    const std::size_t headerWords = bytes.size() / 8;
    const std::size_t roomWords = canShadow ? std::max(room / 8, headerWords) : headerWords;
    List<CheckedObject> objects;
    for (std::uint32_t i = 0; i < layout_.grains.size(); ++i)
      objects.push({sizeOfObject(i), kNotGiven, {}, {}});

    // The shadows of local memory come last, once for each group.
    const std::size_t globalEnd = shareOut(objects, false, {headerWords, roomWords});
    const std::size_t wordsOfGroup = shareOut(objects, true, {globalEnd, roomWords}) - globalEnd;
    CheckLog header{};
    header.wordsOfGroup = wordsOfGroup;
    header.groups = wordsOfGroup != 0 ? countShadowedGroups((roomWords - globalEnd) / wordsOfGroup) : 1;
    std::memcpy(bytes.data(), &header, sizeof header);
    objects.bytes().copy(&bytes[sizeof header], objects.bytes().size());
    return 8 * (globalEnd + static_cast<std::size_t>(header.groups) * wordsOfGroup);
  }

  // A failed assert, or a barrier that some items missed, explains whatever else went wrong.
  void checkCauses() const {
    if (const Finding found = finding(Finding::Assertion); found.isFound != 0)
      fail({"an assert failed in item ", wordsFor(plan_, itemOf(found.item)), " (", where(found.site), ")"});
    if (const Finding found = finding(Finding::Divergence); found.isFound != 0)
      fail({"item ", wordsFor(plan_, itemOf(found.item)), " reached a barrier (", where(found.site),
            ") on a path that item ", wordsFor(plan_, itemOf(found.otherItem)),
            " of its group did not take. ", kBarrierAdvice});
  }

  void checkBounds(bool writes) const {
    for (std::uint32_t i = 0; i < layout_.grains.size(); ++i) {
      CheckedObject object{};
      std::memcpy(&object, &bytes[sizeof(CheckLog) + i * sizeof object], sizeof object);
      for (const bool after : {true, false}) {
        const int kind = (writes ? 0 : 2) + (after ? 0 : 1);
        if (object.farthest[kind] != 0)
          findings_.failBounds(NamedArray::of(plan_, i), writes, after, object.farthest[kind],
                               object.farthest[kind] == 0xFFFFFFFF, where(object.site[kind]));
      }
    }
  }

  void checkTheRest() const {
    if (const Finding found = finding(Finding::Misalignment); found.isFound != 0)
      fail({"item ", wordsFor(plan_, itemOf(found.item)), " used ",
            describeMisalignment(plan_, at(found.site), found.object, found.offset)});
    if (const Finding found = finding(Finding::Race); found.isFound != 0 && plan_.kernel.program.checksRaces)
      fail({describeRace(plan_, raceOf(found))});
    if (const Finding found = finding(Finding::Unset); found.isFound != 0)
      fail({"item ", wordsFor(plan_, itemOf(found.item)), " used ",
            NamedArray::of(plan_, found.object).elementAt(found.offset),
            ", which nothing gave a first value (", where(found.site),
            "). Local memory does not start as zeros"});
  }

  // It is empty if the kernel stored no NaN.
  std::string firstNan() const {
    const Finding found = finding(Finding::NotANumber);
    return found.isFound == 0 ? ""
                              : cat({"item ", wordsFor(plan_, itemOf(found.item)), " stored a NaN in ",
                                     NamedArray::of(plan_, found.object).elementAt(found.offset), " (",
                                     where(found.site), ")"});
  }

 private:
  // Gives the local objects, or the others, their shadows from the `free` words. Returns the first word left.
  std::size_t shareOut(const List<CheckedObject>& objects, bool isLocal, Span free) const {
    for (std::uint32_t i = 0; i < objects.size(); ++i) {
      const std::size_t grain = layout_.grains[i];
      if (grain == 0 || (code_.objects[i].space == Space::Local) != isLocal || (!isLocal && !mayRace(i)))
        continue;
      const std::size_t words = static_cast<std::size_t>(objects[i].bytes) / grain * kShadowWords;
      const std::uint32_t root = rootOf(i);
      if (root != i && layout_.grains[root] == grain) {
        objects[i].shadow = objects[root].shadow;
      } else if (words <= free.size()) {
        objects[i].shadow = std::exchange(free.begin, free.begin + words);
      } else {
        noteGap(NamedArray::of(plan_, i).name);
      }
    }
    return free.begin;
  }

  std::size_t countShadowedGroups(std::size_t room) const {
    const auto items = static_cast<std::size_t>(std::min(itemsIn(plan_.range), kMostShadowedItems));
    const std::size_t groups = items / volumeOf(plan_.range.block);
    if (room < groups) noteGap(cat({"the local memory of all but the first ", room, " groups"}));
    return std::min(groups, room);
  }

  std::uint64_t sizeOfObject(std::uint32_t i) const {
    if (i >= code_.arrays) return i < code_.objects.size() ? code_.objects[i].bytes : 0;
    const std::size_t index = code_.objects[i].parameter;
    return plan_.args[index].unchecked && !plan_[index].is(Passed::Local) ? kNotGiven
                                                                          : plan_[index].arrayBytes;
  }

  std::uint32_t rootOf(std::uint32_t i) const { return plan_.numbers.rootOf(i); }

  // Items cannot meet in an array that nothing writes, or of which each has its own part.
  bool mayRace(std::uint32_t i) const {
    const ParameterFacts& own = plan_.kernel.facts.parameters[code_.objects[i].parameter];
    bool isWritten = false, isShared = own.ownBytes == 0 || plan_.range.size[1] * plan_.range.size[2] != 1;
    for (std::uint32_t other = 0; other < code_.arrays; ++other) {
      const ParameterFacts& facts = plan_.kernel.facts.parameters[code_.objects[other].parameter];
      isWritten = isWritten || (rootOf(other) == rootOf(i) && facts.mayWrite);
      isShared = isShared || (rootOf(other) == rootOf(i) && facts.ownBytes != own.ownBytes);
    }
    return isWritten && isShared && plan_.kernel.program.checksRaces && sizeOfObject(i) != kNotGiven;
  }

  void noteGap(const std::string& what) const {
    const char* why = !plan_.queue.device.hasExtension(kWideAtomics) ? "the device has no atomics of 64 bits"
                      : itemsIn(plan_.range) > kMostShadowedItems    ? "the launch has 2^28 items or more"
                                                                     : "its shadow does not fit the device";
    findings_.note(kMaxSize, cat({"shadow of ", what.substr(0, 20)}).c_str(),
                   {"races are not checked in ", what, ": ", why});
  }

  Finding finding(Finding::Kind kind) const {
    Finding found{};
    std::memcpy(&found, &bytes[offsetof(CheckLog, findings) + kind * sizeof found], sizeof found);
    return found;
  }

  const Instruction& at(std::uint32_t site) const {
    return code_.instructions[layout_.sites[std::min<std::size_t>(site, layout_.sites.size() - 1)]];
  }
  const char* where(std::uint32_t site) const { return code_.where(at(site)); }

  ItemId itemOf(std::uint64_t index) const {
    const RangeData& range = plan_.range;
    std::uint64_t group = index / volumeOf(range.block);
    std::uint64_t inGroup = index % volumeOf(range.block);
    ItemId item;
    for (std::size_t d = 0; d < 3; ++d) {
      const std::size_t groups = range.size[d] / range.block[d];
      item[d] = static_cast<std::int64_t>(range.offset[d] + group % groups * range.block[d] +
                                          inGroup % range.block[d]);
      group /= groups;
      inGroup /= range.block[d];
    }
    return item;
  }

  // The twin of an object through which an access reaches it.
  std::uint32_t twinUsedBy(const Instruction& access, std::uint32_t object) const {
    if ((access.origins & originOf(object)) != 0) return object;
    for (std::uint32_t twin = 0; twin < code_.arrays; ++twin) {
      if ((access.origins & originOf(twin)) != 0 && rootOf(twin) == rootOf(object)) return twin;
    }
    return object;
  }

  // In a witness, the second of the two accesses writes.
  Witness raceOf(const Finding& found) const {
    Witness race{Witness::Kind::Race, &at(found.site), itemOf(found.item), found.object, found.offset};
    race.other = &at(found.otherSite != kLastSite ? found.otherSite : found.site);
    race.otherItem = itemOf(found.otherItem);
    race.otherObject = twinUsedBy(*race.other, found.object);
    if (race.other->writes()) return race;
    std::swap(race.at, race.other);
    std::swap(race.item, race.otherItem);
    std::swap(race.object, race.otherObject);
    return race;
  }

  [[noreturn]] void fail(Message why) const {
    failKernel(plan_, {cat(why), ". No array was changed.\n", findings_.circumstances()});
  }

  const LaunchPlan& plan_;
  const CheckedLayout& layout_;
  Findings& findings_;
  const Code& code_ = plan_.kernel.facts.code;
};

}  // namespace clrun::CLRUN_DETAIL
