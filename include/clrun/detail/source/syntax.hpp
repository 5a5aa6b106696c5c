#pragma once

// What the parser makes of a program: types, declared names and syntax trees.

#include <forward_list>

#include "../core/bytes.hpp"
#include "interval.hpp"
#include "token.hpp"

namespace clrun::CLRUN_DETAIL {

enum class Space : std::uint8_t { Unstated, Private, Global, Constant, Local };

struct Record;

struct Type {
  // An Opaque value is known only not to be a pointer that came from an argument, unless it has escaped.
  enum class Kind : std::uint8_t { Opaque, Number, Pointer, Array, Record };

  Kind kind = Kind::Opaque;
  Scalar base = Scalar::Struct;
  std::size_t count = 1;                // lanes, or an array's elements
  std::size_t size = 0, alignment = 0;  // 0 where not known; a Record has its own
  const Type* target = nullptr;         // of a pointer or an array
  Record* record = nullptr;
  Space space = Space::Unstated;

  bool isInteger() const { return kind == Kind::Number && count == 1 && detail::isInteger(base); }
  bool isScalar() const { return isAddress() || (kind == Kind::Number && count == 1); }
  bool isAddress() const { return kind == Kind::Pointer || kind == Kind::Array; }
};

// A struct or a union.
struct Record {
  Entity* members = nullptr;
  std::size_t size = 0, alignment = 0;  // 0 if attributes or pragmas may have changed the layout
  bool isUnion = false, isComplete = false, isDense = false, hasAttributes = false;
};

inline std::size_t sizeOf(const Type& type) { return type.record != nullptr ? type.record->size : type.size; }
inline std::size_t alignmentOf(const Type& type) {
  return type.record != nullptr ? type.record->alignment : type.alignment;
}

// Whether storing a value of this type writes every one of its bytes.
inline bool isDense(const Type& type) {
  if (type.kind == Type::Kind::Array) return isDense(*type.target);
  return type.record != nullptr ? type.record->isDense : type.kind != Type::Kind::Number || type.count != 3;
}

struct Node;

// Anything that is declared.
struct Entity {
  enum class Kind : std::uint8_t { Variable, Constant, Typedef, Function };

  Kind kind = Kind::Variable;
  const Token* name = nullptr;
  const Type* type = nullptr;  // for a function, of its result
  Entity* next = nullptr;      // member or parameter
  Interval value;              // of a Constant
  // A variable's place in its function's frame, a member's offset, or the size of a function's frame.
  std::size_t place = 0;
  bool inMemory = false;  // a variable that pointers may reach, so that its value is not followed
  bool isState = false;   // one that outlives a launch, and may change
  bool isUsed = false;    // a member
  bool isKernel = false, isAmbiguous = false;
  Entity* parameters = nullptr;
  const Node* body = nullptr;
  std::string problem;  // why a function has no body
};

struct Node {
  enum class Kind : std::uint8_t {
    Constant,  // or any literal or name of the driver's, whose value is then "anything"
    Variable,
    Binary,  // a op b, done in operandType
    Not,
    Logical,  // a && b, a || b
    Choice,   // a ? b : c
    Comma,
    Assign,   // a = b. In a compound one, b is a Binary whose first operand is Current.
    Current,  // the value of what is being assigned to
    Address,
    Dereference,
    Member,
    Lanes,  // of the vector a; `value` is the lane, if it is one alone
    Cast,
    Call,  // of `entity`, or of a built-in function; the arguments are the list a
    List,  // an initialiser or a vector literal
    Block,
    Declare,  // entity = a
    If,
    Loop,    // for (; a; b) c
    DoLoop,  // do c while (a)
    Switch,  // switch (a) c
    Case,
    Break,
    Continue,
    Return
  };

  Kind kind = Kind::Constant;
  Op op = Op::Unknown;
  Scalar operandType = Scalar::Struct;  // Struct unless both operands are integers
  bool isPostfix = false, isSwapped = false;
  std::size_t depth = 0;
  const Type* type = nullptr;
  const Token *first = nullptr, *end = nullptr;
  Node *a = nullptr, *b = nullptr, *c = nullptr, *next = nullptr;
  Entity* entity = nullptr;
  Interval value;
  const Token* name = nullptr;  // of what a Call calls
};

// Owns the parts of a program's trees.
class SyntaxPool {
 public:
  CLRUN_COLD Type* type(const Type& like) { return &types_.emplace_front(like); }
  CLRUN_COLD Record* record() { return &records_.emplace_front(); }
  CLRUN_COLD Entity* entity() { return &entities_.emplace_front(); }
  CLRUN_COLD Node* node() { return &nodes_.emplace_front(); }

 private:
  std::forward_list<Type> types_;
  std::forward_list<Record> records_;
  std::forward_list<Entity> entities_;
  std::forward_list<Node> nodes_;
};

}  // namespace clrun::CLRUN_DETAIL
