#pragma once

// Arithmetic on sizes and addresses.

#include <cstddef>
#include <cstdint>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::size_t roundUp(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline bool isAligned(const void* address, std::size_t alignment) {
  return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
}

}  // namespace clrun::CLRUN_DETAIL
