#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

// The numbers from `begin` up to `end`. They may count bytes, addresses, tokens or the cells of a cut.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  static Span at(std::size_t first, std::size_t size) { return {first, first + size}; }

  static Span ofMemory(const void* first, std::size_t bytes) {
    return at(reinterpret_cast<std::uintptr_t>(first), bytes);
  }

  bool empty() const { return end <= begin; }
  std::size_t size() const { return empty() ? 0 : end - begin; }

  bool meets(Span other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool holds(Span other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(Span other) const { return begin == other.begin && end == other.end; }

  // Grows to hold the other, and all that lies between them.
  void takeIn(Span other) {
    if (other.empty()) return;
    *this = empty() ? other : Span{std::min(begin, other.begin), std::max(end, other.end)};
  }
};

}  // namespace clrun::CLRUN_DETAIL
