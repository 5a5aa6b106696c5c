#pragma once

// Tells a checked copy about its launch, and shares out the shadows.

#include "numbers.hpp"

namespace clrun::CLRUN_DETAIL {

class CheckSetupWriter {
 public:
  // The shadows may have the words of their buffer from `firstWord` on, up to its size of `roomBytes`.
  CheckSetupWriter(const LaunchPlan& plan, const CheckedLayout& layout, std::size_t firstWord,
                   std::size_t roomBytes)
      : plan_(plan), layout_(layout) {
    const std::size_t roomWords =
        whyNoShadows(plan) == nullptr ? std::max(roomBytes / 8, firstWord) : firstWord;
    for (std::uint32_t i = 0; i < layout.grains.size(); ++i) objects_.push({sizeOf(i), kNotGiven});
    // The shadows of local memory come last, once for each group.
    const std::size_t globalEnd = shareOut(false, {firstWord, roomWords});
    const std::size_t wordsOfGroup = shareOut(true, {globalEnd, roomWords}) - globalEnd;
    describeRange();
    setup.wordsOfGroup = wordsOfGroup;
    if (wordsOfGroup != 0) {
      const std::size_t groups = volumeOf(plan.range.size) / volumeOf(plan.range.block);
      setup.shadowedGroups = std::min(groups, (roomWords - globalEnd) / wordsOfGroup);
      lacksGroups = setup.shadowedGroups < groups;
    }
    bytes = 8 * (globalEnd + static_cast<std::size_t>(setup.shadowedGroups) * wordsOfGroup);
  }

  // It is null if the launch can have them.
  static const char* whyNoShadows(const LaunchPlan& plan) {
    if (!plan.queue.device.hasExtension(kWideAtomics)) return "the device has no atomics of 64 bits";
    double items = 1;
    for (std::size_t d = 0; d < 3; ++d)
      items *= static_cast<double>(groupsAlong(plan.range, d)) * static_cast<double>(plan.range.block[d]);
    return items > kMostShadowedItems ? "the launch has 2^28 items or more" : nullptr;
  }

  static std::size_t roomFor(const DeviceInfo& device) {
    return std::min(device.maxAlloc, device.globalMem / 4);
  }
  static std::size_t groupsAlong(const RangeData& range, std::size_t d) {
    return (range.size[d] - 1) / range.block[d] + 1;
  }

  CheckSetup setup;
  std::size_t bytes = 0;   // The shadows' buffer needs so many.
  Origins unshadowed = 0;  // These have no room for the shadows that they need.
  Origins unchecked = 0;   // These can have none, since the kernel may leave them.
  bool lacksGroups = false;

  std::string text() const { return cat({bytesOfKey(setup), objects_.bytes()}); }

 private:
  void describeRange() {
    for (std::size_t d = 0; d < 3; ++d) {
      setup.offset[d] = plan_.range.offset[d];
      setup.block[d] = plan_.range.block[d];
      if (d < 2) setup.groups[d] = groupsAlong(plan_.range, d);
    }
    for (std::uint32_t i = 0; i < objects_.size(); ++i)
      setup.racy |= plan_.numbers.isRacy(i) ? originOf(i) : 0;
  }

  std::uint64_t sideOf(const Object& image, std::size_t d) const {
    return bitsOf(plan_.numbers[image.sides + d]);
  }

  std::uint64_t sizeOf(std::uint32_t i) const {
    if (i >= code_.arrays) return i < code_.objects.size() ? code_.objects[i].bytes : 0;
    const Object& object = code_.objects[i];
    if (!plan_.numbers.isChecked(i) || (object.isImage && object.sides == kNone)) return kNotGiven;
    if (!object.isImage) return plan_[object.parameter].arrayBytes;
    return sideOf(object, 0) | sideOf(object, 1) << 29 | sideOf(object, 2) << 47;
  }

  std::size_t wordsFor(std::uint32_t i) const {
    const Object& object = code_.objects[i];
    const std::uint64_t size = object.isImage
                                   ? sideOf(object, 0) * sideOf(object, 1) * sideOf(object, 2) * kPixelBytes
                                   : objects_[i].bytes;
    return static_cast<std::size_t>(size) / layout_.grains[i] * layout_.wordsOfGrain;
  }

  // Gives the local objects, or the others, their shadows from the `free` words. Returns the first word left.
  std::size_t shareOut(bool isLocal, Span free) {
    for (std::uint32_t i = 0; i < objects_.size(); ++i) {
      const std::size_t grain = layout_.grains[i];
      if (grain == 0 || (code_.objects[i].space == Space::Local) != isLocal || (!isLocal && !mayRace(i)))
        continue;
      if (objects_[i].bytes == kNotGiven) {
        unchecked |= originOf(i);
      } else if (const CheckedObject* twin = twinWithShadow(i)) {
        objects_[i].shadow = twin->shadow;
      } else if (wordsFor(i) <= free.size()) {
        objects_[i].shadow = std::exchange(free.begin, free.begin + wordsFor(i));
      } else {
        unshadowed |= originOf(i);
      }
    }
    return free.begin;
  }

  const CheckedObject* twinWithShadow(std::uint32_t i) const {
    for (std::uint32_t twin = 0; twin < i; ++twin) {
      if (rootOf(twin) == rootOf(i) && layout_.grains[twin] == layout_.grains[i] &&
          objects_[twin].shadow != kNotGiven)
        return &objects_[twin];
    }
    return nullptr;
  }

  std::uint32_t rootOf(std::uint32_t i) const { return plan_.numbers.rootOf(i); }

  // Items cannot meet in an array that nothing writes, or of which each has its own part.
  bool mayRace(std::uint32_t i) const {
    const ParameterFacts& own = plan_.kernel.facts.parameters[code_.objects[i].parameter];
    bool isWritten = false;
    bool isShared =
        code_.objects[i].isImage || own.ownBytes == 0 || plan_.range.size[1] * plan_.range.size[2] != 1;
    for (std::uint32_t other = 0; other < code_.arrays; ++other) {
      const ParameterFacts& facts = plan_.kernel.facts.parameters[code_.objects[other].parameter];
      isWritten = isWritten || (rootOf(other) == rootOf(i) && facts.mayWrite);
      isShared = isShared || (rootOf(other) == rootOf(i) && facts.ownBytes != own.ownBytes);
    }
    return isWritten && isShared && !plan_.numbers.isRacy(i);
  }

  const LaunchPlan& plan_;
  const CheckedLayout& layout_;
  const Code& code_ = plan_.kernel.facts.code;
  List<CheckedObject> objects_;
};

}  // namespace clrun::CLRUN_DETAIL
