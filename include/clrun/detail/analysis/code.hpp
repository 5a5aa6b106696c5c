#pragma once

// A kernel as one flat list of instructions on scalar registers. Helpers are inlined, vectors and small
// structs are taken apart, and every kind of branch and loop is a jump. Footprints and witnesses both read
// this form, so neither needs a rule for each piece of syntax. It is plain data, and goes into the disk
// cache as it is, so raise kCacheFormat with any change here.

#include <string>

#include "../base/list.hpp"
#include "../frontend/builtins.hpp"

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

constexpr std::uint32_t kNone = ~std::uint32_t{0};

// An array or image argument, or a variable that lies in memory. The arguments come first.
struct Object {
  std::uint32_t parameter;  // This is kNone for a variable.
  Space space;
  std::uint32_t bytes = 0,
                grain = 0;  // A variable has this size, and no scalar in it is smaller than `grain`.
  std::uint32_t table = 0;  // One past this index, Code::tables has a constant variable's integers.
  std::uint32_t name = 0, elementBytes = 0;  // These are for messages. The name is in Code::text.
  bool isImage = false;
  std::uint32_t sides = kNone;  // An image's three sides are the launch's numbers from this one on.
};

// An image is taken for an array of pixels of this size, row by row.
constexpr std::int64_t kPixelBytes = 16;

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
  kRacy,            // It has a bit for each object whose races are meant.
  kRules,           // It has a bit for each Rule.
  kLockstep,        // So many neighbouring items run in step, if that is not 0.
  kAliases,         // It is a hash of which arrays are the same memory, or 0 if none are.
  kSkews,           // It is a hash of how the arrays are misaligned, or 0 if none is.
  kArrayBytes
};
enum Rule : std::uint8_t {
  kForgivesReturns = 1,
  kListsAllMistakes = 2  // The user may let the first one pass.
};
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
    Derive,    // The same, but the function may pass over either.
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
    Side,      // result = the side `value` of the image a
    Coordinate,  // result = the image a, whose side `value` must hold b, unless the sampler c sees to that
    GroupCopy,   // The group reads or writes b elements of `bytes` from a on, at steps of c elements.
    Effect,  // The kernel does what the Uses in `value` say, with a. It casts b to the type numbered `bytes`.
    Barrier,  // A helper's barrier is another one at each call.
    Label,  // The registers below `bytes` are in use. A loop starts here if `value` is the jump that ends it.
    Jump,   // Goes to `value`.
    Branch  // Goes to `value` if a is 0.
  };
  enum Flag : std::uint16_t {
    kPointer = 1 << 0,  // The result is a pointer, whose object is not known.
    kReads = 1 << 1,
    kWrites = 1 << 2,
    kPadding = 1 << 3,  // The Touch changes no value, as when a compiler stores a whole vector for one lane.
    kAtomic = 1 << 4,
    kVolatile = 1 << 5,
    kShared = 1 << 6,     // The group as a whole makes the access, or a sub-group passes the barrier.
    kLaterPart = 1 << 7,  // It stores a lane or a member other than the first.
    kLooks = 1 << 8,      // It changes nothing, and does not mind atomics that do.

    // These come from uses.hpp, and are of a Load or a Coordinate.
    kMayBeUsed = 1 << 9,
    kSurelyUsed = 1 << 10,  // On every path, its value reaches global memory or decides a store there.
    kNeedsValue = 1 << 11,  // The same, and nothing on the way could mask a value that nothing wrote.
    kIsFlag = 1 << 12,      // It is a volatile read that may tell that another item is done.

    // These come from order.hpp. The access may have waited for an item of another group, or of its own.
    kFollowsOthers = 1 << 13,
    kFollowsOwnGroup = 1 << 14,

    // These are of instructions that have none of the others.
    kReturns = 1 << 0,        // The Jump is a return statement.
    kShortCircuits = 1 << 1,  // The Branch is of && or ||.
    kAwaitsCopies = 1 << 2,   // The Barrier waits for group copies, and orders nothing else.
  };

  Kind kind;
  Scalar type = Scalar::Struct;  // Struct stands for a pointer or an opaque value.
  Register a = kNone, b = kNone;
  std::int64_t value = 0;
  Op op = Op::Add;
  std::uint16_t flags = 0;
  std::uint16_t alignment = 0;  // The access assumes this one. It is 0 if that is not known.
  Register c = kNone, result = kNone;
  std::uint32_t bytes = 0;
  std::uint32_t site = 0;  // This is where its place in the source starts in Code::text.
  Origins origins = 0;  // The footprints note here what an access may touch. In the `c` of a counted loop's
                        // label and test, they note registers for a witness.

  bool jumps() const { return kind >= Kind::Jump; }
  bool has(unsigned anyFlag) const { return (flags & anyFlag) != 0; }
  void set(unsigned flag, bool isSet) {
    flags = static_cast<std::uint16_t>(isSet ? flags | flag : flags & ~flag);
  }
  bool writes() const {
    const bool mayWrite = kind == Kind::Touch || kind == Kind::Coordinate || kind == Kind::GroupCopy;
    return kind == Kind::Store || (mayWrite && has(kWrites) && !has(kPadding));
  }
  std::size_t target() const { return static_cast<std::size_t>(value); }
};

enum SamplerMode : std::uint8_t {
  kNormalisedSampler = 1,
  kLinearSampler = 2,
  kUnaddressedSampler = 4  // It does not bring coordinates back into the image.
};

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
  Origins originsIn(Space space) const {
    Origins found = 0;
    for (std::size_t i = 0; i < objects.size(); ++i) found |= objects[i].space == space ? originOf(i) : 0;
    return found;
  }
  std::uint32_t indexOf(const Instruction& instruction) const {
    return static_cast<std::uint32_t>(&instruction - instructions.begin());
  }
  // Such as "add.cl:3: b[i]".
  const char* where(const Instruction& instruction) const { return &text[instruction.site]; }
  // This holds of a helper's access in two of its calls.
  bool areSpeltAlike(const Instruction& a, const Instruction& b) const {
    return std::strcmp(where(a), where(b)) == 0;
  }
};

}  // namespace clrun::CLRUN_DETAIL
