#pragma once

// Turns what a checked copy has noted into the witnesses that the host's own search gives.

#include "../plan/check_setup.hpp"
#include "../plan/refusals.hpp"

namespace clrun::CLRUN_DETAIL {

class FindingReader {
 public:
  FindingReader(const LaunchWords& words, const CheckedLayout& layout) : words_(words), layout_(layout) {}

  const Instruction& at(std::uint32_t site) const {
    return words_.code.instructions[layout_.sites[std::min<std::size_t>(site, layout_.sites.size() - 1)]];
  }

  ItemId itemOf(std::uint64_t index) const {
    const RangeData& range = words_.range;
    std::uint64_t group = index / volumeOf(range.block);
    std::uint64_t inGroup = index % volumeOf(range.block);
    ItemId item;
    for (std::size_t d = 0; d < 3; ++d) {
      const std::size_t groups = CheckSetupWriter::groupsAlong(range, d);
      item[d] = static_cast<std::int64_t>(range.offset[d] + group % groups * range.block[d] +
                                          inGroup % range.block[d]);
      group /= groups;
      inGroup /= range.block[d];
    }
    return item;
  }

  Witness witnessOf(Witness::Kind kind, const Finding& found) const {
    Witness witness{kind, &at(found.site), itemOf(found.item), found.object, found.offset};
    witness.otherItem = itemOf(found.otherItem);
    return witness;
  }

  // In a witness, the second of the two accesses writes.
  Witness raceOf(const Finding& found) const {
    Witness race = witnessOf(Witness::Kind::Race, found);
    race.other = &at(found.otherSite != kLastSite ? found.otherSite : found.site);
    race.otherObject = objectOf(*race.other, found.object);
    race.isUnfenced = found.isUnfenced != 0;
    if (race.other->writes()) return race;
    std::swap(race.at, race.other);
    std::swap(race.item, race.otherItem);
    std::swap(race.object, race.otherObject);
    return race;
  }

  // It has no item.
  Witness overrunOf(const Finding& found) const {
    const auto site = static_cast<std::uint32_t>(found.offset & 0xFFFF);
    const auto object = static_cast<std::uint32_t>(found.offset >> 16 & 63);
    Witness overrun{Witness::Kind::Overrun, &at(site), {}, object, found.offset >> 22};
    if (!words_.code.objects[object].isImage) return overrun;
    // A pixel's coordinates are consecutive instructions.
    overrun.at += (overrun.offset & 3) - overrun.at->value;
    overrun.offset >>= 2;
    return overrun;
  }

  std::string describeOverrun(const Witness& overrun) const {
    return cat({"an item ", overrun.at->writes() ? "wrote " : "read ", describeOutside(words_, overrun),
                ". Check the sizes and the range, or guard the access. ",
                pastBounds(words_.code, overrun.object)});
  }

 private:
  // The other access may have reached the same memory through another argument.
  std::uint32_t objectOf(const Instruction& access, std::uint32_t likely) const {
    if ((access.origins & originOf(likely)) != 0) return likely;
    for (std::uint32_t object = 0; object < words_.code.arrays; ++object) {
      if ((access.origins & originOf(object)) != 0) return object;
    }
    return likely;
  }

  const LaunchWords& words_;
  const CheckedLayout& layout_;
};

}  // namespace clrun::CLRUN_DETAIL
