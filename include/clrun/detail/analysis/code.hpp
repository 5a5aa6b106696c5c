#pragma once

// A kernel as one flat list of instructions on scalar registers. Helpers are inlined, vectors and small
// structs are taken apart, and every kind of branch and loop is a jump. Footprints and witnesses both read
// this form, so neither needs a rule for each piece of syntax. It is plain data, and goes into the disk
// cache as it is, so raise kCacheFormat with any change here.

#include <string>

#include "../base/list.hpp"
#include "../frontend/syntax.hpp"

namespace clrun::CLRUN_DETAIL {

// What a kernel may do.
using Uses = unsigned;
constexpr Uses kSeesGroups = 1;      // It could tell if its range were run as several launches.
constexpr Uses kSeesWholeRange = 2;  // It could tell if it were given only a part of its range.
constexpr Uses kIndexesBeyondX = 4;
constexpr Uses kBarriers = 8;
constexpr Uses kLocalMemory = 16;
constexpr Uses kAtomics = 32;
constexpr Uses kKnowsItem = 64;  // It calls a work-item function.
constexpr Uses kPrints = 128;
constexpr Uses kState = 256;          // It uses a variable that outlives the launch.
constexpr Uses kTestsPointers = 512;  // It could tell a null pointer from another.
constexpr Uses kCastsToStruct = 1024;
constexpr Uses kCallsKernel = 2048;
constexpr Uses kStridesInX =
    4096;  // This and the next are only hints. It multiplies its first id in an index.
constexpr Uses kLoops = 8192;
constexpr Uses kFollowsPointers = 16384;  // It uses a pointer that it found in memory, or made from a number.
constexpr Uses kSubGroups = 32768;        // Something other than a barrier may order the items of a group.
constexpr Uses kFences = 65536;           // It has a memory fence, or a volatile access.
constexpr Uses kBranchesOnData = 131072;  // This is only a hint.
constexpr Uses kOtherEffects = kPrints | kState;
// The driver can say whether such a kernel has local memory.
constexpr Uses kAnyFunction = kSeesGroups | kSeesWholeRange | kIndexesBeyondX | kBarriers | kAtomics |
                              kKnowsItem | kPrints | kTestsPointers;

// An array or image argument, or a variable that lies in memory. The arguments come first.
struct Object {
  std::uint32_t parameter;  // This is kNone for a variable.
  Space space;
  std::uint32_t bytes = 0,
                grain = 0;  // A variable has this size, and no scalar in it is smaller than `grain`.
  std::uint32_t table = 0;  // One past this index, Code::tables has a constant variable's integers.
  std::uint32_t name = 0, elementBytes = 0;  // These are for messages. The name is in Code::text.
};

constexpr std::uint32_t kNone = ~std::uint32_t{0};

// The objects that a pointer may point into, with a bit for each. The last bit stands for all that remain.
using Origins = std::uint64_t;
constexpr std::size_t kMaxArrays = 62;
constexpr Origins kAnyOrigin = ~Origins{0};
inline Origins originOf(std::size_t object) { return Origins{1} << std::min<std::size_t>(object, 63); }

// A launch is a list of numbers. These come first, then the size of each array in bytes, and then the
// numbers in the other arguments. The three sizes and the offset have a number for each dimension.
enum LaunchNumber : std::uint32_t {
  kDimensions,
  kSize,
  kOffset = 4,
  kBlock = 7,
  kUnchecked = 10,  // It has a bit for each array.
  kRules,           // It has a bit for each Rule.
  kLockstep,        // So many neighbouring items run in step, if that is not 0.
  kAliases,         // It is a hash of which arrays are the same memory, or 0 if none are.
  kSkews,           // It is a hash of how the arrays are misaligned, or 0 if none is.
  kArrayBytes
};
enum Rule : std::uint8_t { kChecksRaces = 1, kForgivesReturns = 2 };
constexpr std::size_t kMaxNumbers = 256;

// Where one of those last numbers lies.
struct Input {
  std::uint32_t parameter, offset;
  Scalar type;
};

using Register = std::uint32_t;

struct Instruction {
  // An operand that is not mentioned is kNone.
  enum class Kind : std::uint8_t {
    Constant,  // result = value
    Number,    // result = the launch's number `value`
    Id,        // result = the id or size `value` (a GridQuery) in the dimension a
    Move,      // result = a
    Compute,   // result = a op b. A cast is from the type `value`.
    Select,    // result = c ? a : b
    Mix,       // result = some function of a and b, which `value` names
    Unknown,   // result = anything, though it was computed from a and b
    Unset,     // result = a value that nothing wrote
    Address,   // result = the start of the object `value`, or null if that is -1
    Index,     // result = the pointer a + b * value
    Compare,   // result = the pointer a op the pointer b
    Load,      // result = the `bytes` at a + value
    Store,     // the `bytes` at a + value = b
    Touch,     // The `bytes` at a + value may be read or written. If `bytes` is 0, so may all of its object.
    Clear,     // The object `value` starts its life as a.
    Image,     // The image a is used with the functions of the ImageFamily `value`.
    Sample,    // The sampler a must have none of the SamplerModes in `value`.
    Effect,  // The kernel does what the Uses in `value` say, with a. It casts b to the type numbered `bytes`.
    Barrier,  // `value` tells which one of the source it is.
    Label,  // The registers below `bytes` are in use. A loop starts here if `value` is the jump that ends it.
    Jump,   // Goes to `value`.
    Branch  // Goes to `value` if a is 0.
  };
  enum Flag : std::uint8_t {
    kPointer = 1,  // The result is a pointer, whose object is not known.
    kReads = 2,
    kWrites = 4,
    kPadding = 8,  // The Touch changes no value, as when a compiler stores a whole vector for one lane.
    kAtomic = 16,
    kVolatile = 32,
    kShared = 64,     // The group as a whole makes the access, or a sub-group passes the barrier.
    kReturns = 1,     // The Jump is a return statement.
    kLaterPart = 128  // It stores a lane or a member other than the first.
  };

  Kind kind;
  Scalar type = Scalar::Struct;  // Struct stands for a pointer or an opaque value.
  Register a = kNone, b = kNone;
  std::int64_t value = 0;
  Op op = Op::Add;
  std::uint8_t flags = 0;
  std::uint16_t alignment = 0;  // The access assumes this one. It is 0 if that is not known.
  Register c = kNone, result = kNone;
  std::uint32_t bytes = 0;
  std::uint32_t site = 0;  // This is where its place in the source starts in Code::text.
  Origins origins = 0;  // The footprints note here what an access may touch. In the `c` of a counted loop's
                        // label and test, they note registers for a witness.

  bool jumps() const { return kind >= Kind::Jump; }
  bool writes() const {
    return kind == Kind::Store || (kind == Kind::Touch && (flags & (kWrites | kPadding)) == kWrites);
  }
  std::size_t target() const { return static_cast<std::size_t>(value); }
};

enum GridQuery : std::uint8_t {
  kGlobalId,
  kGroupId,
  kLocalId,
  kGlobalSize,
  kGlobalOffset,
  kLocalSize,
  kWithoutUses = 8
};

// Which of read_imagef, read_imagei and read_imageui an image takes, and the same of write_image.
enum ImageFamily : std::uint8_t { kFloatImage = 1, kSignedImage, kUnsignedImage };

enum SamplerMode : std::uint8_t { kNormalisedSampler = 1, kLinearSampler = 2 };

// In each turn of a counted loop, this register grows by the same amount.
struct LoopCounter {
  std::uint32_t loop;      // This is the loop's label.
  Register counts, saved;  // A witness keeps the value of the turn before in the second.
  Scalar type;
};

struct Code {
  List<Instruction> instructions;
  List<Object> objects;
  List<Input> inputs;
  List<std::int64_t> tables;
  List<LoopCounter> counters;  // The footprints find these.
  List<char> text;
  std::uint32_t registers = 0, arrays = 0;

  std::uint32_t addText(std::string_view line) {
    const std::size_t start = text.size();
    text.growTo(start + line.size() + 1);
    line.copy(&text[start], line.size());
    return static_cast<std::uint32_t>(start);
  }
  // Such as "add.cl:3: b[i]".
  const char* where(const Instruction& instruction) const { return &text[instruction.site]; }
};

}  // namespace clrun::CLRUN_DETAIL
