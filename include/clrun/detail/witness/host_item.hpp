#pragma once

// An item that is run on the host, and its accesses as the checkers see them.

#include "../analysis/footprint.hpp"
#include "evidence.hpp"
#include "host_value.hpp"

namespace clrun::CLRUN_DETAIL {

struct HostItem {
  enum class State : std::uint8_t { New, Running, Waiting, Returned, Lost };

  HostItem(const LaunchNumbers& launch, const ItemId& globalId, std::size_t place = 0)
      : id(globalId), slot(place) {
    for (std::size_t d = 0; d < 3; ++d) {
      const std::uint64_t position = bitsOf(id[d]) - bitsOf(launch[kOffset + d]);
      group = mixed(group, position / bitsOf(launch[kBlock + d]));
    }
  }

  ItemId id;
  std::size_t slot;         // This is its place among the items of its runner.
  std::uint64_t group = 0;  // This is a hash of its group's id.
  State state = State::New;
  std::size_t pc = 0;
  const Instruction* barrier =
      nullptr;              // It is null if the item waits after code with barriers that it skipped.
  std::uint32_t path = 0;   // This is a hash of all places where it has waited,
  std::uint32_t phase = 0;  // and this of those that order memory.
  std::uint32_t copies = 0,
                awaitedCopies = 0;  // These count the group copies that it has seen start and end.
  bool hasQuit = false;             // It left the kernel by a return statement.
  Origins changed = 0;              // The item, or its group, may have written these.
  Origins changedInPhase = 0;       // The item itself may have.
};

// An access to memory that other items may reach.
struct HostAccess {
  const Instruction* at;
  const HostItem* item;
  std::uint32_t object;
  HostValue address;                  // Its bits are the offset, if it is known.
  HostValue stored, initial;          // The second is what the launch finds there.
  const Instruction* read = nullptr;  // For a store, this load of the same place gave a part of its value.
  bool isConditional = false;         // Data decides whether it happens.
  bool isInGroup = false;             // The item runs together with its group.
};

}  // namespace clrun::CLRUN_DETAIL
