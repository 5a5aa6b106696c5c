#pragma once

// What the parser makes of a program: types, declared names and syntax trees. Every conversion that C makes
// silently is a Cast node here, so nothing after the parser needs C's rules.

#include "../base/bytes.hpp"
#include "arithmetic.hpp"
#include "token.hpp"

namespace clrun::CLRUN_DETAIL {

enum class Space : std::uint8_t { Unstated, Private, Global, Constant, Local };

// A struct or a union.
struct Record {
  Entity* members = nullptr;
  std::size_t size = 0, alignment = 0;  // These are 0 if the layout is not known.
  bool isUnion = false, isComplete = false;
};

struct Type {
  // An Opaque value is an image, a sampler, an event, or one whose type the parser could not work out.
  enum class Kind : std::uint8_t { Opaque, Number, Pointer, Array, Record };

  Kind kind = Kind::Opaque;
  Scalar base = Scalar::Struct;
  std::size_t count = 1;                // This counts a vector's lanes, or an array's elements.
  std::size_t size = 0, alignment = 0;  // These are 0 if they are not known, or are the record's.
  const Type* target = nullptr;
  Record* record = nullptr;
  Space space = Space::Unstated;
  bool isConst = false, isVolatile = false, isRestrict = false, isEnum = false;
  bool isSignedChar = false;  // It has the values of a char, but is another type to an overload.
  bool isImage = false, isSampler = false;
  std::uint8_t imageSides = 0;  // A pixel has so many coordinates. It is 0 if pixels are not followed.
  bool isLayered = false;       // The last of them is the layer of an array of images.

  bool isNumber() const { return kind == Kind::Number; }
  bool isVector() const { return isNumber() && count > 1; }
  bool isInteger() const { return isNumber() && count == 1 && detail::isInteger(base); }
  bool isAddress() const { return kind == Kind::Pointer || kind == Kind::Array; }
  bool isOpaque() const { return kind == Kind::Opaque; }
};

inline std::size_t sizeOf(const Type& type) { return type.record != nullptr ? type.record->size : type.size; }
inline std::size_t alignmentOf(const Type& type) {
  return type.record != nullptr && type.alignment == 0 ? type.record->alignment : type.alignment;
}

// Ignores const and volatile, and an address space that one side does not state.
inline bool areSame(const Type& a, const Type& b) {
  if (a.kind != b.kind || a.base != b.base || a.count != b.count || a.record != b.record) return false;
  if (a.target == nullptr) return a.size == b.size;
  const Space first = a.target->space, second = b.target->space;
  return (first == second || first == Space::Unstated || second == Space::Unstated) &&
         areSame(*a.target, *b.target);
}

// Whether an overload that takes the one fits the other exactly.
inline bool areIdentical(const Type& a, const Type& b) {
  if (!areSame(a, b) || a.isOpaque() || a.isEnum || b.isEnum || a.isSignedChar != b.isSignedChar)
    return false;
  if (a.target == nullptr) return true;
  const auto spaceOf = [](const Type& pointer) { return std::max(pointer.target->space, Space::Private); };
  return spaceOf(a) == spaceOf(b) && areIdentical(*a.target, *b.target);
}

struct Builtin;
struct Node;

struct CallSite {
  const Node* call;
  const CallSite* next;
};

// Anything that is declared.
struct Entity {
  enum class Kind : std::uint8_t { Variable, Constant, Typedef, Function, Label };

  Kind kind = Kind::Variable;
  const Token* name = nullptr;
  const Type* type = nullptr;  // For a function, this is the type of its result.
  Entity* next = nullptr;      // This is the next member, parameter, label or overload.
  std::size_t scope = 0;
  std::int64_t value =
      0;  // This is a constant's value, a member's offset, or a function's place in its Unit.
  bool hasValue = false, hasAttributes = false;
  bool isInMemory = false;  // Pointers may reach this variable.
  bool isStatic = false;    // This variable outlives a launch.
  bool isUsed = false;      // Some code names this member or kernel.
  bool isKernel = false;
  Entity *parameters = nullptr, *labels = nullptr;
  const Node* body = nullptr;  // For a static variable, this is its initialiser, and for a case its value.
  const CallSite* calls = nullptr;  // It lists those too that the body's tree lacks, since they never run.
  const char* problem = nullptr;    // It says why a function's body cannot be followed.

  // Where the variable or label lies in the kernel that was translated last, and which kernel that was.
  mutable std::uint32_t slot = 0, slotOwner = 0;
};

struct Node {
  enum class Kind : std::uint8_t {
    Constant,     // `value`, which for a floating type holds the bits of a double
    Opaque,       // something unknown, computed from `lhs` and `rhs` if they are there
    Variable,     // `entity`
    Binary,       // `lhs` op `rhs`, lane by lane
    Logical,      // `lhs` && `rhs`, or `lhs` || `rhs` if op is BitOr
    Choice,       // `cond` ? `then` : `otherwise`
    Select,       // the same, lane by lane, with both sides evaluated
    Comma,        // `lhs`, `rhs`
    Assign,       // `lhs` = `then`, which is made of the next two; `value` is 1 if it needs both
    Operand,      // the value of the enclosing assignment's `rhs`, which `a ?: b` uses too
    Previous,     // the value that its `lhs` had
    Address,      // &`lhs`
    Index,        // the pointer `lhs`, moved by `rhs` times `value` bytes
    Dereference,  // *`lhs`
    Member,       // `lhs`.`entity`
    Lanes,        // the lanes of `lhs` that `value` lists in four bits each, or that `rhs` chooses
    Cast,         // (type)`lhs`
    Call,         // `entity` or `builtin`, by its `name`, on the list `lhs`
    Braces,       // an initialiser as it was written
    Parts,        // a value made of the Part nodes in `lhs`, and of zeros
    Part,         // `lhs`, at byte `value` of the whole
    Block,        // the statements `lhs`; with a type, the last one is its value
    Declare,      // `entity` = `lhs`
    If,           // if (`cond`) `then` else `otherwise`
    Loop,         // for (; `cond`; `lhs`) `then`
    DoLoop,       // do `then` while (`cond`)
    Switch,       // switch (`cond`) `then`, whose cases are the list `entity`
    Label,        // `entity`:
    Goto,         // goto `entity`
    Break,
    Continue,
    Return,  // return `lhs`
    Assembly
  };

  Kind kind = Kind::Opaque;
  const Token *first = nullptr, *end = nullptr;
  const Type* type = nullptr;
  Node *lhs = nullptr, *rhs = nullptr, *cond = nullptr, *then = nullptr, *otherwise = nullptr;
  Node* next = nullptr;
  Entity* entity = nullptr;
  const Token* name =
      nullptr;  // For a Declare, and for the Block of a declaration, the declarator starts here.
  const Builtin* builtin = nullptr;
  std::int64_t value = 0;
  std::size_t depth = 0;
  Op op = Op::Add;
  bool assigns = false;  // It is an assignment, or holds one.
  bool isPostfix = false;
  bool isSwapped = false;  // A Binary's operands change places after they have been evaluated.
  bool isUnclear = false;  // The parser could not tell what a name means, or where the parts lie.

  bool isConstant() const { return kind == Kind::Constant && type->isInteger(); }
};

// Calls `visit` for each node of a tree.
inline void forEachNode(const Node* tree, FunctionRef<void(const Node&)> visit) {
  List<const Node*> pending;
  for (pending.push(tree); !pending.empty();) {
    const Node* node = pending.pop();
    if (node == nullptr) continue;
    visit(*node);
    for (const Node* part : {node->next, node->otherwise, node->then, node->cond, node->rhs, node->lhs})
      pending.push(part);
  }
}

}  // namespace clrun::CLRUN_DETAIL
