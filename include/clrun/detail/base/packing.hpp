#pragma once

// Moves a view of host memory to and from its packed form, in which its runs follow each other.

#include <cstring>
#include <utility>

#include "host_array.hpp"
#include "strided_box.hpp"

namespace clrun::CLRUN_DETAIL {

// The processor's own prefetcher takes about a page to find each run.
inline void prefetchRun([[maybe_unused]] const char* start, [[maybe_unused]] std::size_t bytes) {
#if defined(__GNUC__)
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t at = 0; at < std::min<std::size_t>(bytes, 4096); at += kCacheLine)
    __builtin_prefetch(start + at, 0, 2);
#endif
}

// For one number, a call to memcpy costs several times the copy.
inline void copyRun(char* to, const char* from, std::size_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
    return;
  }
  if (bytes == 8) {
    std::memcpy(to, from, 8);
    return;
  }
  std::memcpy(to, from, bytes);
}

// Packs (ToDevice) or unpacks `bytes` of the packed array, from its byte `start` on.
inline void movePacked(const StridedBox& layout, CopyDirection direction, char* first, std::size_t start,
                       char* packed, std::size_t bytes) {
  constexpr std::size_t kLongRun = 256;
  const auto runBytes = static_cast<std::size_t>(layout.run);
  const Axis inner = layout.axes[0];
  for (std::size_t run = start / runBytes, skipped = start % runBytes; bytes != 0;) {
    std::int64_t at = 0;
    std::size_t rest = run;
    for (const Axis& axis : layout) {
      at += static_cast<std::int64_t>(rest % axis.count) * axis.step;
      rest /= axis.count;
    }
    for (std::size_t left = inner.count - run % inner.count; left != 0 && bytes != 0;
         --left, ++run, at += inner.step) {
      const std::size_t size = std::min(runBytes - skipped, bytes);
      char* spread = first + at + std::exchange(skipped, 0);
      if (runBytes >= kLongRun && left > 1 && bytes > size) prefetchRun(first + at + inner.step, runBytes);
      direction == CopyDirection::ToDevice ? copyRun(packed, spread, size) : copyRun(spread, packed, size);
      packed += size;
      bytes -= size;
    }
  }
}

}  // namespace clrun::CLRUN_DETAIL
