#pragma once

// What is known about a kernel, with all that it calls. Each default means "unknown". It is kept in the disk
// cache, so raise kCacheFormat with any change here.

#include <string>
#include <vector>

#include "interval.hpp"

namespace clrun::CLRUN_DETAIL {

// What a kernel may do.
using Uses = unsigned;
constexpr Uses kSeesGroups = 1;      // could tell if its range were run as several launches
constexpr Uses kSeesWholeRange = 2;  // could tell if it were given only a part of its range
constexpr Uses kIndexesBeyondX = 4;  // uses ids of a second dimension
constexpr Uses kBarriers = 8;
constexpr Uses kLocalMemory = 16;
constexpr Uses kAtomics = 32;
constexpr Uses kKnowsItem = 64;      // calls a work-item function
constexpr Uses kOtherEffects = 128;  // prints, or keeps something in a variable of the program
constexpr Uses kStridesInX = 256;    // multiplies its first id in an index, as a transpose does; only a hint
constexpr Uses kLoops = 512;         // only a hint too
constexpr Uses kHiddenLocalMemory = 1024;  // the source does not show whether it has any
constexpr Uses kTestsPointers = 2048;      // could tell a null pointer from another, if it is followed
constexpr Uses kUnreadable = kHiddenLocalMemory | kSeesGroups | kSeesWholeRange | kKnowsItem | kOtherEffects;

// What a value is computed from.
using Sources = std::uint64_t;
constexpr Sources kFromId = 1;
constexpr Sources kFromGroupId = 2;
constexpr Sources kFromLocalId = 4;
constexpr Sources kFromCounter = 8;                              // of a counted loop
constexpr Sources kFromRange = 16;                               // its size, offset or block
constexpr Sources kFromArguments = ~Sources{0xFF} | kFromRange;  // any of them; each has a bit of its own
constexpr Sources kFromData = 32;                                // in an array argument
constexpr Sources kFromUnclear = 64;                             // anything that was not followed
constexpr Sources kFromFloats = 128;  // or from vectors, which are not followed either
constexpr Sources kVarying = kFromId | kFromGroupId | kFromLocalId | kFromCounter;
constexpr Sources kUnknowable = kFromData | kFromUnclear | kFromFloats;

inline Sources fromArgument(std::size_t index) { return Sources{256} << std::min<std::size_t>(index, 55); }

// Which of read_imagef, read_imagei and read_imageui an image takes, and the same of write_image.
enum ImageFamily : std::size_t { kFloatImage = 1, kSignedImage, kUnsignedImage };

// One step of a formula. Its operands are earlier steps.
struct Step {
  Op op = Op::Constant;
  Scalar type = Scalar::Long;
  std::size_t a = 0, b = 0, c = 0;
  std::int64_t value = 0;  // a Constant's; or which parameter or dimension
};

constexpr std::size_t kMaxSteps = 96;
constexpr std::size_t kMaxVariables = 8;  // ids and counters in one formula

// An access that is sure to happen for each item, and each turn of its loops, for which the guard holds.
struct SureAccess {
  std::size_t parameter = 0;
  std::vector<Step> steps;
  std::size_t guard = 0, offset = 0;  // steps; the offset is in bytes
  std::size_t bytes = 0;              // for an image, the ImageFamily
  bool isWrite = false;
  bool fills = false;  // it writes each of those bytes, at an offset that is affine in the ids and counters
  std::string where;   // such as "add.cl:3: b[i]"
};

// A scalar or an array of scalars in a struct.
struct Member {
  std::string name;  // such as "body.position"
  Scalar base = Scalar::Struct;
  std::size_t count = 1, offset = 0;
  bool isUsed = false;
};

constexpr std::size_t kUnaffordable = std::size_t{1} << 30;

struct ParameterFacts {
  bool mayRead = true, mayWrite = true;
  bool affectsBounds = false;
  std::size_t alignment = 0;  // the most that any access assumes; 0 if not known
  // Every access by item i lies in the i-th run of this many bytes; 0 if not.
  std::size_t ownBytes = 0;
  // Each item reads its whole run at most once, and writes it whole.
  bool isTouchedOnce = false;
  // What one item's accesses would cost across a bus, where a write to one place by all items counts 1.
  std::size_t busCost = kUnaffordable;
  // The same as `ownBytes` for the writes, of which none is under a condition.
  std::size_t writtenBytes = 0;
  Sources indexedFrom = 0, writtenFrom = kFromUnclear;  // over all accesses; over the writes
  Sources idIndexesWith = ~Sources{0};  // what every index that depends on the id depends on too
  std::vector<Member> members;
  std::string reason;  // the first thing that could not be proved
};

struct KernelFacts {
  Uses uses = kUnreadable;
  bool isFollowed = false;                     // the body was followed to its end
  std::size_t privateBytes = ~std::size_t{0};  // in one item's arrays and structs; all ones if not known
  Sources storesIdWith = ~Sources{0};  // what every stored value that depends on the id depends on too
  std::vector<ParameterFacts> parameters;
  std::vector<SureAccess> accesses;
};

}  // namespace clrun::CLRUN_DETAIL
