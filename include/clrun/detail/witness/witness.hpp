#pragma once

// What a search finds out about a launch.

#include <array>

#include "../analysis/code.hpp"

namespace clrun::CLRUN_DETAIL {

using ItemId = std::array<std::int64_t, 3>;

// Something that goes wrong in a launch, with the items that show it.
struct Witness {
  enum class Kind : std::uint8_t {
    Absent,
    Overrun,       // `at` touches `offset`, which is outside `object`. In an image, that is a coordinate.
    Misaligned,    // `at` touches `offset` in `object`, through a pointer that is not aligned for its type.
    WrongImage,    // `at` does not suit the image `object`.
    WrongSampler,  // `at` does not suit a sampler with the SamplerModes in `offset`.
    Race,          // `at` touches `offset` in `object`, and `other` writes the same place in `otherObject`.
    Crowd,         // More than `offset` items each update one of so many elements of `object`, at `at`.
    Restrict,      // It is as a Race, but of any items, and one of the two pointers is declared restrict.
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
  const Instruction* read = nullptr;  // If an item updates the element, this load gets the old value.
  bool isPresumed = false;            // A suspicion counts as a mistake where the device cannot decide it.
  bool isUnfenced = false;            // A barrier may lie between the two, whose flags leave this memory out.

  explicit operator bool() const { return kind != Kind::Absent; }
};

// It is the same for all witnesses of one mistake in the source, whichever items show it.
inline std::string subjectOf(const Code& code, const Witness& witness) {
  const std::string_view one = code.where(*witness.at);
  const std::string_view other = witness.other != nullptr ? code.where(*witness.other) : "";
  return cat({static_cast<int>(witness.kind), " ", std::min(one, other), " ", std::max(one, other)});
}

struct Verdict {
  List<Witness> mistakes;                // These are sure, whatever the data.
  List<Witness> suspicions;              // Only data can settle these. Each is an Overrun, a Race or a Crowd.
  List<const Instruction*> unusedReads;  // These loads overrun or race, and nothing uses what they get.

  bool empty() const { return mistakes.empty() && suspicions.empty() && unusedReads.empty(); }
};

}  // namespace clrun::CLRUN_DETAIL
