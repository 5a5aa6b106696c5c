#pragma once

// Something that is sure to go wrong in a launch, with the items that show it. Only this may refuse a launch.

#include <array>

#include "code.hpp"

namespace clrun::CLRUN_DETAIL {

using ItemId = std::array<std::int64_t, 3>;

struct Witness {
  enum class Kind : std::uint8_t {
    Absent,
    Overrun,       // `at` touches `offset`, which is outside `object`.
    Misaligned,    // `at` touches `offset` in `object`, through a pointer that is not aligned for its type.
    WrongImage,    // `at` does not suit the image `object`.
    WrongSampler,  // `at` does not suit a sampler with the SamplerModes in `offset`.
    Race,          // `at` touches `offset` in `object`, and `other` writes the same place in `otherObject`.
    Divergence,    // The item waits at `at`, and the other one at `other`. If that is null, it has returned.
    Unset,         // `at` uses a value that `other` declared or read, and that nothing wrote.
    EndlessLoop    // `at` ends a loop that the item never leaves.
  };

  Kind kind = Kind::Absent;
  const Instruction* at = nullptr;
  ItemId item{};
  std::uint32_t object = 0;
  std::int64_t offset = 0;
  const Instruction* other = nullptr;
  ItemId otherItem{};
  std::uint32_t otherObject = 0;
  bool wasSkipped = false;  // It is absent because none was looked for.

  explicit operator bool() const { return kind != Kind::Absent; }
};

}  // namespace clrun::CLRUN_DETAIL
