#pragma once

#include <array>
#include <list>
#include <map>
#include <memory>

#include "../base/array_extent.hpp"

namespace clrun::CLRUN_DETAIL {

struct HostUse {
  ArrayExtent memory;
  bool written = false;
  bool isTemporary = false;  // Only the call itself has it.
};

// The host memory that one call or callback uses.
class HostUseList {
 public:
  void add(HostUse use) {
    if (use.memory.layout != nullptr) use.memory.layout = &layouts_.emplace_back(*use.memory.layout);
    uses_.push_back(use);
  }

  bool empty() const { return uses_.empty(); }
  auto begin() const { return uses_.begin(); }
  auto end() const { return uses_.end(); }

 private:
  std::vector<HostUse> uses_;
  std::list<StridedBox> layouts_;
};

// Finds the owner of a use that conflicts with another, in a time that hardly grows with their number. Uses
// are sorted by size class and then by address, so that only those that start nearby need a look.
class HostUses {
 public:
  void add(const HostUseList& uses, const std::shared_ptr<void>& owner) {
    for (const HostUse& use : uses) {
      if (uses_.emplace(keyOf(use, owner.get()), Entry{use.memory, owner}).second) ++counts_[classOf(use)];
    }
  }

  void remove(const HostUseList& uses, const void* owner) {
    for (const HostUse& use : uses) counts_[classOf(use)] -= uses_.erase(keyOf(use, owner));
  }

  // Two readers do not disturb each other.
  std::shared_ptr<void> findConflict(const HostUse& use) const {
    const Span span = use.memory.span;
    for (std::size_t kind = use.written ? 0 : kClasses; kind < 2 * kClasses && !span.empty(); ++kind) {
      if (counts_[kind] == 0) continue;
      const std::uintptr_t longest = (std::uintptr_t{2} << kind % kClasses) - 1;
      auto other = uses_.lower_bound({kind, span.begin - std::min(span.begin, longest), 0, 0, 0});
      while (other != uses_.end() && other->first[0] == kind && other->first[1] < span.end) {
        if (overlap(use.memory, other->second.memory)) return other->second.owner;
        // Other owners of the very same use need no look.
        other = uses_.lower_bound({kind, other->first[1], other->first[2], other->first[3] + 1, 0});
      }
    }
    return nullptr;
  }

 private:
  struct Entry {
    ArrayExtent memory;
    std::shared_ptr<void> owner;
  };

  using Key = std::array<std::uintptr_t, 5>;
  static constexpr std::size_t kClasses = 8 * sizeof(std::uintptr_t);

  static std::uintptr_t addressOf(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

  static Key keyOf(const HostUse& use, const void* owner) {
    return {classOf(use), use.memory.span.begin, use.memory.span.end, addressOf(use.memory.layout),
            addressOf(owner)};
  }

  // Those of writers come after those of readers.
  static std::size_t classOf(const HostUse& use) {
    std::size_t kind = use.written ? kClasses : 0;
    for (std::size_t rest = use.memory.span.size(); rest > 1; rest /= 2) ++kind;
    return kind;
  }

  std::map<Key, Entry> uses_;
  std::size_t counts_[2 * kClasses] = {};
};

}  // namespace clrun::CLRUN_DETAIL
