#pragma once

#include <cstdint>

namespace clrun::detail {

enum class Way : std::uint8_t { ToDevice, ToHost };

}  // namespace clrun::detail
