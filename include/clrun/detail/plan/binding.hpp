#pragma once

#include "../arg/arg_data.hpp"
#include "../buffer/buffer_state.hpp"

namespace clrun::CLRUN_DETAIL {

// What the kernel gets for an argument. From Empty on, it is an array.
enum class Passed : std::uint8_t { Value, Local, Null, Sampler, Image, Empty, HostArray, Svm, Buffer };

// How an argument's memory is shared with the others'. Only findAliases() works this out.
struct Sharing {
  std::uint32_t first = 0;  // This is the first of its twins, which are the very same array to the kernel.
  bool hasTwins = false;
  bool overlapsOthers = false;  // Some argument has bytes of it, and is no twin.
  bool isWritten = false;       // The kernel may write it through one of the twins,
  bool isKept = false;          // and the caller will see that.
};

// Where an array lies while the kernel runs.
enum class Location : std::uint8_t {
  Given,       // It is passed as it is.
  HostMemory,  // A buffer is made over the host's array.
  AcrossBus,   // The kernel reaches pinned memory of the host's.
  Packed,      // A view is packed straight into a pooled buffer's own pages.
  Pooled,
  Window,   // Each run of pieces gets the part that it touches.
  StandIn,  // The kernel works on a copy of a buffer or an image.
  Guarded   // It lies between debug mode's guards.
};

// How a host array travels. Where the driver or a full pool rules its place out, it is Pooled.
struct Route {
  enum class Start : std::uint8_t { Unset, Zeros, Sent };
  enum class Result : std::uint8_t { Dropped, Whole, WrittenBoxes };

  Location place = Location::Given;
  Start start = Start::Unset;
  Result result = Result::Dropped;
  bool mayBeInPlace =
      false;  // The device may work on the array's own memory, if that is of a kind it reaches.
};

// A checked argument.
struct Binding {
  Passed passed = Passed::Value;
  bool written = false;          // The kernel may write it,
  bool isOutput = false;         // and the call does not say that this is to be dropped.
  bool looksLikeOutput = false;  // It is one by its declaration and its tags alone.
  Route route;
  Sharing sharing;

  union {
    std::uint64_t scalar = 0;  // This is a value of up to eight bytes.
    std::size_t valueAt;       // A larger one lies here in the plan.
    cl_mem memory;
    cl_sampler sampler;
    void* svm;
  };
  std::size_t valueBytes = 0;
  std::uint64_t serial = 0;  // This is of the Buffer whose handle is passed, and 0 for anything else.

  std::size_t arrayBytes = 0;
  std::size_t items = 0;  // These are counted in the kernel's own element type.
  std::size_t shift = 0;  // A slice starts so many bytes into the buffer that is passed.
  std::size_t promised =
      0;  // By split(), each step along the last dimension keeps to a run of so many bytes.
  ArrayExtent extent;
  Region region;                       // This is for a buffer,
  Claim claim{nullptr, Touch::Reads};  // and this for an image too.

  bool is(Passed kind) const { return passed == kind; }
  bool isArray() const { return passed >= Passed::Empty; }

  void passMemory(cl_mem handle, std::uint64_t bufferSerial = 0) {
    memory = handle;
    serial = bufferSerial;
    valueBytes = sizeof(void*);
  }
};

inline const BufferState& bufferOf(const ArgData& arg) { return *static_cast<const BufferState*>(arg.data); }

// All of a host array, with no place on the device yet.
inline Copy hostCopyOf(const ArgData& arg) { return Copy::ofHost(arg.data, arg.bytes, arg.layout); }

}  // namespace clrun::CLRUN_DETAIL
