#pragma once

// Holds one access against its array or image.

#include "host_item.hpp"

namespace clrun::CLRUN_DETAIL {

class BoundsChecker {
 public:
  BoundsChecker(const Code& code, const LaunchNumbers& launch) : code_(code), launch_(launch) {}

  bool isChecked(std::size_t object) const {
    return object < code_.arrays ? launch_.isChecked(object) : code_.objects[object].bytes != 0;
  }
  std::int64_t bytesIn(std::size_t object) const {
    return object < code_.arrays ? launch_[kArrayBytes + object] : code_.objects[object].bytes;
  }

  HostValue sideOf(const HostValue& image, std::size_t side) const {
    const std::uint32_t first = image.object != 0 ? code_.objects[image.object - 1U].sides : kNone;
    return first != kNone ? known(launch_[first + side]) : HostValue{};
  }

  // Each of these gives an absent witness if all is well.

  Witness checkAccess(const Instruction& access, const ItemId& item, std::uint32_t object,
                      std::int64_t offset) const {
    if (!isChecked(object) || code_.objects[object].isImage) return {};
    if (offset < 0 || offset > bytesIn(object) - access.bytes)
      return {Witness::Kind::Overrun, &access, item, object, offset};
    if (object >= code_.arrays || access.alignment <= 1 || code_.objects[object].space == Space::Local)
      return {};
    const std::int64_t pointer = launch_.skewOf(object) + offset - access.value;
    if (pointer % access.alignment == 0) return {};
    return {Witness::Kind::Misaligned, &access, item, object, offset};
  }

  Witness checkFormat(const Instruction& access, const ItemId& item, const HostValue& image) const {
    const std::uint32_t object = image.object - 1U;
    if (image.object == 0 || !isChecked(object) || bytesIn(object) == access.value) return {};
    return {Witness::Kind::WrongImage, &access, item, object};
  }

  static Witness checkSampler(const Instruction& access, const ItemId& item, const HostValue& modes) {
    if (!modes.isKnown() || (modes.bits & access.value) == 0) return {};
    return {Witness::Kind::WrongSampler, &access, item, 0, modes.bits & access.value};
  }

 private:
  const Code& code_;
  const LaunchNumbers& launch_;
};

}  // namespace clrun::CLRUN_DETAIL
