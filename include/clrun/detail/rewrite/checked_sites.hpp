#pragma once

// Gathers the accesses of a kernel by their place in the source, and says what debug mode can check at each.

#include <numeric>

#include "../../signature.hpp"
#include "../analysis/read_kernel.hpp"
#include "../analysis/value_use.hpp"
#include "device_checks.hpp"

namespace clrun::CLRUN_DETAIL {

// A helper's access may be to other objects at each call.
struct CheckedSite {
  const Node* node;
  std::uint32_t instruction;  // Messages name this one.
  Origins origins = 0;
  std::int64_t start = Interval::kFar, end = 0;
  std::uint64_t bytes = 0;  // It has a bit for each byte of the first 64 that is touched.
  std::size_t alignment = 1;
  unsigned flags = kSiteNeedsValue;
};

class SiteFinder {
 public:
  SiteFinder(const Code& code, const Provenance& from, const Signature& signature)
      : code_(code), from_(from), signature_(signature) {
    HashIndex index;
    for (std::uint32_t i = 0; i < from.nodes.size(); ++i) {
      const Instruction& access = code_.instructions[i];
      const bool isAccess = access.kind == Kind::Load || access.kind == Kind::Store ||
                            (access.flags & Instruction::kAtomic) != 0;
      if (!isAccess || access.origins == 0 || !canWrap(access, *from.nodes[i])) {
        if (access.writes()) unseenWrites_ |= access.bytes != 0 ? canonical(access.origins) : kAnyOrigin;
        continue;
      }
      const bool isLane = access.kind == Kind::Load &&
                          ((access.flags | code_.instructions[i + 1].flags) & Instruction::kLaterPart) != 0;
      if (isLane && !ValueUse::isPossible(code_, i)) continue;
      const std::size_t known =
          index.find(mixed(0, reinterpret_cast<std::uintptr_t>(from.nodes[i])),
                     [&](std::uint32_t site) { return sites[site].node == from.nodes[i]; });
      add(known < sites.size() ? sites[known] : sites.push({from.nodes[i], i}), i);
    }
    for (const CheckedSite& site : sites) {
      const std::string_view name = site.node->kind == Node::Kind::Call ? site.node->name->text() : "";
      const bool setsAtomically =
          (site.flags & kSiteIsAtomic) != 0 && (contains(name, "ch") || contains(name, "store") ||
                                                contains(name, "init") || contains(name, "flag"));
      if ((site.flags & kSiteWrites) != 0 && (!isCheckable(site) || !isSolid(site) || setsAtomically))
        unseenWrites_ |= site.origins;
    }
    sites.truncate(
        static_cast<std::size_t>(std::remove_if(sites.begin(), sites.end(),
                                                [&](const CheckedSite& site) { return !isCheckable(site); }) -
                                 sites.begin()));
    grains.growTo(std::clamp<std::size_t>(code_.objects.size(), 1, 63));
    for (CheckedSite& site : sites) finish(site);
  }

  List<CheckedSite> sites;
  List<std::uint8_t>
      grains;  // An object's shadow has words for each so many bytes. It needs none if this is 0.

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
    for (std::size_t i = 0; i < 64; ++i)
      firsts |= (origins >> i & 1) == 0
                    ? 0
                    : originOf(i < 63 && variableOf(i) != nullptr ? firstObjectOf(variableOf(i)) : i);
    return firsts;
  }

  static bool canWrap(const Instruction& access, const Node& node) {
    if (node.kind == Node::Kind::Variable) return node.entity->type->space == Space::Local;
    const Builtin kind = node.kind == Node::Kind::Call && node.entity == nullptr
                             ? builtinNamed(node.name->text())
                             : Builtin::Unknown;
    return (access.flags & Instruction::kShared) == 0 &&
           (node.kind == Node::Kind::Dereference || kind == Builtin::Vector || kind == Builtin::Atomic);
  }

  bool isCheckable(const CheckedSite& site) const {
    for (std::size_t i = code_.arrays; i < 64; ++i) {
      if ((site.origins >> i & 1) != 0 &&
          (i == 63 || variableOf(i) == nullptr || code_.objects[i].bytes == 0))
        return false;
    }
    return true;
  }

  // Whether it touches every byte from its start to its end.
  static bool isSolid(const CheckedSite& site) {
    const std::int64_t length = site.end - site.start;
    return length > 0 && length <= 64 &&
           site.bytes ==
               (length == 64 ? ~std::uint64_t{0} : ((std::uint64_t{1} << length) - 1) << site.start % 64);
  }

  void add(CheckedSite& site, std::uint32_t index) const {
    const Instruction& access = code_.instructions[index];
    site.origins |= canonical(access.origins);
    site.start = std::min(site.start, access.value);
    site.end = std::max<std::int64_t>(site.end, access.value + access.bytes);
    for (std::uint32_t i = 0; i < std::min<std::uint32_t>(access.bytes, 64); ++i)
      site.bytes |= std::uint64_t{1} << (bitsOf(access.value) + i) % 64;
    site.alignment = std::max<std::size_t>(site.alignment, access.alignment);
    if (access.writes()) site.instruction = index;
    site.flags |= (access.writes() ? kSiteWrites : kSiteReads) |
                  ((access.flags & Instruction::kAtomic) != 0 ? kSiteIsAtomic : 0) |
                  ((access.flags & Instruction::kVolatile) != 0 ? kSiteOrders : 0);
    if (access.kind != Kind::Load || !isAll(access.origins, Space::Local) || !ValueUse::isSure(code_, index))
      site.flags &= ~unsigned{kSiteNeedsValue};
  }

  bool isAll(Origins origins, Space space) const {
    for (std::size_t i = 0; i < 64; ++i) {
      if ((origins >> i & 1) != 0 && (i >= code_.objects.size() || code_.objects[i].space != space))
        return false;
    }
    return true;
  }

  void finish(CheckedSite& site) {
    const Node& node = *site.node;
    const bool isAtomic = (site.flags & kSiteIsAtomic) != 0;
    // Old kernels read volatile global memory for flags, as new ones use atomics.
    const bool isFlag = !isAtomic && (site.flags & (kSiteOrders | kSiteWrites)) == kSiteOrders &&
                        isAll(site.origins, Space::Global);
    const bool isResultUsed = !node.first[-1].isIn(" ; { } ) else : ") || !node.end->is(";");
    site.flags &= ~unsigned{kSiteOrders};
    if (isFlag || (isAtomic && isResultUsed)) site.flags |= kSiteOrders;
    for (const char* word : {"add", "sub", "inc", "dec"})
      site.flags |= isAtomic && contains(node.name->text(), word) ? kSiteCounts : 0;
    if ((site.origins & unseenWrites_) != 0) site.flags &= ~unsigned{kSiteNeedsValue};
    const std::size_t grain =
        std::gcd(std::gcd(site.alignment, static_cast<std::size_t>(site.start)),
                 std::gcd(static_cast<std::size_t>(site.end - site.start), std::size_t{16}));
    bool isAligned = true;
    for (std::size_t i = 0; i < grains.size(); ++i) {
      if ((site.origins >> i & 1) == 0) continue;
      const Object& object = code_.objects[i];
      isAligned =
          isAligned && site.alignment <= (i < code_.arrays ? signature_[object.parameter].internal.alignment
                                                           : alignmentOf(*variableOf(i)->type));
      // An array that this pointer only reads may be written through another.
      if (isFlag || !isSolid(site) || (object.space != Space::Local && object.space != Space::Global))
        continue;
      grains[i] = static_cast<std::uint8_t>(std::gcd(std::size_t{grains[i]}, grain));
      site.flags |= kSiteIsShadowed;
    }
    if (isAligned) site.alignment = 1;
  }

  const Code& code_;
  const Provenance& from_;
  const Signature& signature_;
  Origins unseenWrites_ = 0;  // The shadows do not record all writes to these.
};

}  // namespace clrun::CLRUN_DETAIL
