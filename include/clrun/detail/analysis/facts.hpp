#pragma once

// What is known about a kernel, with all that it calls. Each default means "unknown". It is kept in the disk
// cache, so raise kCacheFormat with any change here.

#include <vector>

#include "../../count.hpp"
#include "code.hpp"
#include "interval.hpp"

namespace clrun::CLRUN_DETAIL {

// What a value is computed from.
using Sources = std::uint64_t;
constexpr Sources kFromId = 1;
constexpr Sources kFromGroupId = 2;
constexpr Sources kFromLocalId = 4;
constexpr Sources kFromCounter = 8;
constexpr Sources kFromRange = 16;
constexpr Sources kFromArguments = ~Sources{0xFF} | kFromRange;  // Each argument has a bit of its own.
constexpr Sources kFromData = 32;                                // This is what an array argument holds.
constexpr Sources kFromUnclear = 64;                             // This is anything that was not followed.
constexpr Sources kFromFloats = 128;
constexpr Sources kVarying = kFromId | kFromGroupId | kFromLocalId | kFromCounter;
constexpr Sources kUnknowable = kFromData | kFromUnclear | kFromFloats;

inline Sources fromArgument(std::size_t index) { return Sources{256} << std::min<std::size_t>(index, 55); }

// The variables of a formula are the three global ids, group ids and local ids, in the order of GridQuery,
// and then the turn of each loop around it.
constexpr std::size_t kFirstCounter = 9, kVariables = 16;

// One step of a formula. Its operands are earlier steps, of which the first two are 0 and 1.
struct Step {
  enum class Kind : std::uint8_t {
    Constant,  // value
    Number,    // the launch's number `value`
    Variable,  // the variable `value`; the turn of the loop b goes from 0 to a
    Unknown,   // any value of the type
    Compute,   // a op b
    Select,    // c ? a : b
    Not,
    And,
    Or,
    // These three are a, where it is known to be at most b, at least b, or other than b. That knowledge
    // holds only if c is exact.
    AtMost,
    AtLeast,
    Except,
    Unsigned,  // a, if it is not negative
    UpTo,      // any number from 0 to a
    Provided   // a, if b and c are exact
  };

  Kind kind = Kind::Constant;
  Op op = Op::Add;
  Scalar type = Scalar::Long;
  std::uint32_t a = 0, b = 0, c = 0;
  std::int64_t value = 0;
  Origins neededBy = 0;
};

// Something that an item may touch, unless the guard is false for it.
struct PossibleAccess {
  enum class Kind : std::uint8_t {
    Bytes,       // Those from `start` up to `end` are counted from the offset.
    Pixel,       // The same in an image, whose bounds are a matter of the next kind.
    Coordinate,  // The offset must lie in the side `start` of an image.
    Format       // An image must be of the ImageFamily `start`.
  };

  Kind kind;
  std::uint32_t object, guard, offset;  // The last two are steps.
  std::uint32_t affineOffset;           // This is the same without the guard's limits, or kNone.
  std::uint32_t instruction;
  std::uint32_t site;  // This is where its place in the source lies in Code::text.
  std::int64_t start, end;
  bool isWrite;
  bool isFromData;   // No witness can know where it goes.
  bool isExplained;  // Its offset has no unknown parts.
  bool isOnlyHere;   // Its pointer cannot point into any other object.
  bool isWatchable;  // If its footprint leaves the array, only the device can tell whether the access does.
};

// Bytes that an item is sure to write in each turn of its loops for which the guard is true.
struct SureWrite {
  std::uint32_t object, guard, offset;
  std::int64_t start, end;
  std::uint32_t narrowed[kVariables];  // Each variable's step within the guard's limits, or kNone.
};

constexpr std::size_t kMaxSureWrites = 32;  // This is for each array.

// A scalar or an array of scalars in a struct.
struct Member {
  std::string name;  // Such as "body.position".
  Scalar base = Scalar::Struct;
  std::size_t count = 1, offset = 0;
  bool isUsed = false, isPointer = false;
};

constexpr std::size_t kHighestCost = std::size_t{1} << 30;

struct ArrayFacts {
  std::uint32_t object = kNone;
  bool mayRead = true, mayWrite = true;
  bool isRestrict = false;
  bool hasEscaped = false;       // Its pointer goes where it is not followed.
  bool isBounded = false;        // Its possible accesses are all listed.
  bool isExplained = false;      // Each of them has a formula without unknown parts.
  bool isIndexedByItem = false;  // Some index follows from the id, and from nothing unknown.
  bool isFilled = false;         // A launch of the right size writes all of it.
  bool isTouchedOnce = false;    // Each item reads its own run at most once, and writes it whole.
  std::size_t alignment = 0;     // This is the most that any access assumes, or 0 if that is not known.
  // If these are not 0, item i touches, or writes, only the i-th run of so many bytes. No write in the second
  // is under a condition.
  std::size_t ownBytes = 0, writtenBytes = 0;
  std::size_t busCost =
      kHighestCost;  // This is one item's, where a write to one place by all items counts 1.
  Sources indexedFrom = 0, writtenFrom = kFromUnclear;
  bool writesAreSure = false;  // It is not read, and each write to it is one of the sure writes.
};

struct CastType {
  KernelType type;
  std::vector<Member> members;
};

struct ParameterFacts : ArrayFacts {
  std::vector<Member> members;
  std::vector<CastType> casts;  // A byte pointer that is not used as bytes is cast to these.
  std::string reason;           // This is the first thing that could not be proved.
};

struct BodyFacts {
  Uses uses = kAnyFunction | kState;
  bool isFollowed = false;
  std::size_t privateBytes = kMaxSize;  // This is for one item.
  bool isUnaliased = false;             // The usual build takes its written arrays to overlap no others.
};

struct KernelFacts : BodyFacts {
  std::string whyNotFollowed;
  std::vector<ParameterFacts> parameters;
  Code code;
  List<Step> steps;
  List<PossibleAccess> accesses;
  List<SureWrite> sureWrites;
};

}  // namespace clrun::CLRUN_DETAIL
