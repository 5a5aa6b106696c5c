#pragma once

#include <memory>

#include "../core/host_array.hpp"
#include "number.hpp"

namespace clrun::detail {

enum class ArgKind : std::uint8_t {
  Null,
  Number,
  Struct,
  Array,
  Buffer,
  ClMemory,
  Sampler,
  Local,
  SplitOffset
};
enum class Direction : std::uint8_t { Inferred, In, Out, InOut };

// An argument with its C++ type erased. From here on, no code of a launch is a template.
struct ArgData {
  // Not defaulted: GCC would clear the object with a string instruction, which is slow to start.
  ArgData() {}

  Number number;
  // The struct's or array's bytes, the BufferState, the cl_mem or the cl_sampler.
  void* data = nullptr;
  std::size_t bytes = 0;
  Element element;
  std::size_t itemBytes = 0;          // of one element as the host array counts them
  std::size_t perItem = 0;            // bytes that split() gives each work-item; 0 if not split
  std::shared_ptr<const void> owner;  // keeps `data` alive where the caller does not
  ArgKind kind = ArgKind::Null;
  Direction direction = Direction::Inferred;
  bool isConst = false;
  bool isTemporary = false;  // owns its data, so nobody could see a result
  bool isSingle = false;     // one variable, passed as an array
  bool isFixedSize = false;  // an array that can also be passed by value
  bool isSvm = false;
  bool unchecked = false;
};

}  // namespace clrun::detail
