#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "../memory/host_memory.hpp"

namespace clrun::CLRUN_DETAIL {

// Fast host memory through which small and medium transfers bounce. Allocated on first need.
class BounceArena {
 public:
  static constexpr std::size_t kBytes = std::size_t{16} << 20;

  explicit BounceArena(HostMemory& memory) : memory_(memory) {}

  // Null when there is no room.
  char* take(std::size_t bytes) {
    bytes = roundUp(bytes, 256);
    const std::lock_guard lock(mutex_);
    if (taken_.size() == kMaxParts) return nullptr;
    if (!block_) block_.emplace(memory_, kBytes);
    char* start = block_->data();
    auto next = taken_.begin();
    for (; next != taken_.end() && static_cast<std::size_t>(next->start - start) < bytes; ++next)
      start = next->end;
    if (static_cast<std::size_t>(block_->data() + kBytes - start) < bytes) return nullptr;
    taken_.insert(next, {start, start + bytes});
    return start;
  }

  void giveBack(const char* start) {
    const std::lock_guard lock(mutex_);
    auto part = taken_.begin();
    while (part->start != start) ++part;
    taken_.erase(part);
  }

 private:
  static constexpr std::size_t kMaxParts = 1024;  // the search is linear

  struct Part {
    char* start;
    char* end;
  };

  HostMemory& memory_;
  std::mutex mutex_;  // guards all below
  std::optional<FastMemory> block_;
  std::vector<Part> taken_;  // in order of address
};

}  // namespace clrun::CLRUN_DETAIL
