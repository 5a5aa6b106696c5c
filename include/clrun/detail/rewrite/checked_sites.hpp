#pragma once

// Gathers the accesses of a kernel by their place in the source, and says what a checked copy tests at each.

#include <numeric>

#include "../../signature.hpp"
#include "../analysis/race_rules.hpp"
#include "../analysis/read_kernel.hpp"
#include "../base/find.hpp"
#include "check_layout.hpp"

namespace clrun::CLRUN_DETAIL {

// A helper's access may be to other objects at each call. A group copy has a site for each side.
struct CheckedSite {
  const Node* node;
  std::uint32_t instruction;  // Messages name this one.
  Origins origins = 0;
  std::int64_t start = Interval::kFar, end = 0;
  std::uint64_t bytes = 0;  // It has a bit for each byte of the first 64 that is touched.
  std::size_t alignment = 1;
  std::size_t coordinates = 0;  // So many of a pixel's are checked.
  unsigned flags = kSiteNeedsValue;
  bool isFlag = false;

  bool has(unsigned anyFlag) const { return (flags & anyFlag) != 0; }
};

class SiteFinder {
 public:
  // Without a list, all sites are for debug mode.
  SiteFinder(const Code& code, const Provenance& from, const Signature& signature, const WatchList* watch)
      : code_(code), from_(from), signature_(signature), watch_(watch) {
    gather();
    for (const CheckedSite& site : sites) {
      const bool sets = calls(*site.node, Role::Atomic) && site.node->builtin->detail >= kReplaces;
      if (site.has(kSiteWrites) && (!isCheckable(site) || !isSolid(site) || sets))
        unseenWrites_ |= site.origins;
      if (site.has(kSiteWrites) && (!isCheckable(site) || !isSolid(site))) unshadowedWrites |= site.origins;
    }
    sites.removeIf([&](const CheckedSite& site) { return !isCheckable(site) || !isWanted(site); });
    std::size_t objects = 1;
    for (const CheckedSite& site : sites) {
      while (site.origins >> objects != 0) ++objects;
    }
    grains.growTo(objects);
    for (CheckedSite& site : sites) finish(site);
  }

  List<CheckedSite> sites;
  List<std::uint8_t> grains;
  Origins unshadowedWrites = 0;

  // A helper's variable has an object for each call, of which the first stands for all.
  std::size_t firstObjectOf(const Entity* variable) const {
    return static_cast<std::size_t>(std::find(from_.variables.begin(), from_.variables.end(), variable) -
                                    from_.variables.begin());
  }

 private:
  using Kind = Instruction::Kind;

  const Entity* variableOf(std::size_t object) const {
    return object < from_.variables.size() ? from_.variables[object] : nullptr;
  }

  Origins canonical(Origins origins) const {
    Origins firsts = 0;
    for (std::size_t i = 0; i < 64; ++i) {
      if ((origins >> i & 1) != 0)
        firsts |= originOf(i < 63 && variableOf(i) != nullptr ? firstObjectOf(variableOf(i)) : i);
    }
    return firsts;
  }

  // A pixel's access and a group copy are known by their own instructions, and not by their loads and stores.
  static bool standsIn(const Instruction& access, const Node& node) {
    return (calls(node, Role::ReadImage) || calls(node, Role::WriteImage) || calls(node, Role::GroupCopy)) &&
           access.kind != Kind::Coordinate && access.kind != Kind::GroupCopy && access.bytes != 0;
  }

  static bool canWrap(const Instruction& access, const Node& node) {
    if (access.kind == Kind::GroupCopy) return access.bytes != 0;
    if (access.kind == Kind::Coordinate) {
      const bool isOfOneImage = (access.origins & (access.origins - 1)) == 0;
      return access.c == kNone && isOfOneImage &&
             (!access.writes() || node.builtin->has(Builtin::kOfNumbers));
    }
    if (access.kind != Kind::Load && access.kind != Kind::Store && !access.has(Instruction::kAtomic))
      return false;
    if (node.kind == Node::Kind::Variable) return node.entity->type->space == Space::Local;
    return node.kind == Node::Kind::Dereference || calls(node, Role::Vector) || calls(node, Role::Atomic) ||
           calls(node, Role::WritesLast);
  }

  void gather() {
    HashIndex index;
    for (std::uint32_t i = 0; i < from_.nodes.size(); ++i) {
      const Instruction& access = code_.instructions[i];
      const Node* node = from_.nodes[i];
      if (access.origins == 0 || standsIn(access, *node)) continue;
      if (!canWrap(access, *node)) {
        const Origins written =
            access.kind != Kind::Touch || access.bytes != 0 ? canonical(access.origins) : kAnyOrigin;
        if (access.writes()) unseenWrites_ |= written;
        if (access.writes() && access.kind != Kind::Touch) unshadowedWrites |= written;
        continue;
      }
      const bool isLane = access.kind == Kind::Load &&
                          ((&access)[1].has(Instruction::kLaterPart) || access.has(Instruction::kLaterPart));
      if (isLane && !matters(access)) {
        unusedLanes_.push(i);
        continue;
      }
      const std::size_t known =
          index.find(mixed(0, reinterpret_cast<std::uintptr_t>(node)), [&](std::uint32_t site) {
            return sites[site].node == node &&
                   (access.kind != Kind::GroupCopy || sites[site].has(kSiteWrites) == access.writes());
          });
      add(known < sites.size() ? sites[known] : sites.push({node, i}), access);
    }
  }

  static bool isAnyLaneSurelyUsed(const Instruction* lane) {
    while (lane->has(Instruction::kLaterPart)) --lane;
    while (!lane->has(Instruction::kSurelyUsed) && lane[1].kind == Kind::Load &&
           lane[1].has(Instruction::kLaterPart))
      ++lane;
    return lane->has(Instruction::kSurelyUsed);
  }

  // A watch leaves a lane alone if its overrun may do no harm.
  bool matters(const Instruction& lane) const {
    const bool isOfSurerLoad =
        watch_ != nullptr && !lane.has(Instruction::kSurelyUsed) && isAnyLaneSurelyUsed(&lane);
    return lane.has(Instruction::kMayBeUsed) && !isOfSurerLoad;
  }

  void add(CheckedSite& site, const Instruction& access) const {
    const bool isPixel = access.kind == Kind::Coordinate;
    const std::int64_t start = isPixel ? 0 : access.value;
    const std::int64_t bytes = isPixel ? kPixelBytes : access.bytes;
    site.origins |= canonical(access.origins);
    site.start = std::min(site.start, start);
    site.end = std::max(site.end, start + bytes);
    for (std::int64_t i = 0; i < std::min<std::int64_t>(bytes, 64); ++i)
      site.bytes |= std::uint64_t{1} << bitsOf(start + i) % 64;
    site.alignment = std::max<std::size_t>(site.alignment, access.alignment);
    if (isPixel || access.kind == Kind::GroupCopy) site.alignment = static_cast<std::size_t>(bytes);
    if (isPixel) site.coordinates = std::max(site.coordinates, access.target() + 1);

    if (access.writes()) site.instruction = code_.indexOf(access);
    site.flags |= (access.writes() ? kSiteWrites : kSiteReads) | static_cast<unsigned>(orderOf(access));
    if (access.kind == Kind::GroupCopy) site.flags |= kSiteIsCopy;
    if (access.has(Instruction::kAtomic)) site.flags |= kSiteIsAtomic;
    // An atomic's load looks, and its store may do more.
    if (access.has(Instruction::kLooks)) site.flags |= kSiteLooks;
    if (raceKindOf(access) == clrunChange) site.flags &= ~unsigned{kSiteLooks};
    if (!access.has(Instruction::kNeedsValue) || (access.origins & ~local_) != 0)
      site.flags &= ~unsigned{kSiteNeedsValue};
    site.isFlag = site.isFlag || access.has(Instruction::kIsFlag);
  }

  bool isCheckable(const CheckedSite& site) const {
    for (std::size_t i = code_.arrays; i < 64; ++i) {
      if ((site.origins >> i & 1) != 0 &&
          (i == 63 || variableOf(i) == nullptr || code_.objects[i].bytes == 0))
        return false;
    }
    return site.coordinates == 0 || (site.origins & (site.origins - 1)) == 0;
  }

  bool isWanted(const CheckedSite& site) const {
    if (watch_ == nullptr) return true;
    const bool isShadowed = (site.origins & watch_->shadowed) != 0;
    if (isShadowed && site.has(kSiteWrites) && !site.has(kSiteIsAtomic | kSiteIsCopy)) return true;
    const auto isHere = [&](std::uint32_t access) { return from_.nodes[access] == site.node; };
    return anyOf(watch_->accesses, isHere);
  }

  // Whether it touches every byte from its start to its end.
  static bool isSolid(const CheckedSite& site) {
    const std::int64_t length = site.end - site.start;
    if (length <= 0 || length > 64) return false;
    return site.bytes ==
           (length == 64 ? ~std::uint64_t{0} : ((std::uint64_t{1} << length) - 1) << site.start % 64);
  }

  // One call of a helper may use a lane that another does not.
  bool hasLaneOfOtherCall(const CheckedSite& site) const {
    return !site.has(kSiteWrites) && anyOf(unusedLanes_, [&](std::uint32_t lane) {
      return from_.nodes[lane] == site.node && code_.instructions[lane].value >= site.start &&
             code_.instructions[lane].value < site.end;
    });
  }

  // An array that this pointer only reads may be written through another.
  bool needsShadow(const CheckedSite& site, std::size_t index) const {
    const Object& object = code_.objects[index];
    if (!isSolid(site) || (site.isFlag && !site.has(kSiteWrites)) || hasLaneOfOtherCall(site)) return false;
    if (watch_ != nullptr && ((watch_->shadowed & originOf(index)) == 0 || site.has(kSiteIsCopy)))
      return false;
    if (object.isImage) return !signature_[object.parameter].isConst;
    return object.space == Space::Local || object.space == Space::Global;
  }

  void finish(CheckedSite& site) {
    if ((site.origins & unseenWrites_) != 0 || watch_ != nullptr) site.flags &= ~unsigned{kSiteNeedsValue};
    const std::size_t grain =
        std::gcd(std::gcd(site.alignment, static_cast<std::size_t>(site.start)),
                 std::gcd(static_cast<std::size_t>(site.end - site.start), std::size_t{16}));
    bool isAligned = true;
    for (std::size_t i = 0; i < grains.size(); ++i) {
      if ((site.origins >> i & 1) == 0) continue;
      const std::size_t given = i < code_.arrays ? signature_[code_.objects[i].parameter].internal.alignment
                                                 : alignmentOf(*variableOf(i)->type);
      isAligned = isAligned && site.alignment <= given;
      if (!needsShadow(site, i)) continue;
      grains[i] = static_cast<std::uint8_t>(std::gcd(std::size_t{grains[i]}, grain));
      site.flags |= kSiteIsShadowed;
    }
    if (isAligned) site.alignment = 1;
  }

  const Code& code_;
  const Provenance& from_;
  const Signature& signature_;
  const WatchList* const watch_;
  const Origins local_ = code_.originsIn(Space::Local);
  List<std::uint32_t> unusedLanes_;
  Origins unseenWrites_ = 0;  // The shadows do not tell which elements of these have got a value.
};

}  // namespace clrun::CLRUN_DETAIL
