#pragma once

// Makes the nodes of expressions. It gives each its type, writes out C's conversions as casts, and folds
// constants. Where a type cannot be worked out, the node is Opaque, and nothing is concluded from its value.

#include <charconv>
#include <cmath>

#include "builtins.hpp"
#include "kernel_type.hpp"

namespace clrun::CLRUN_DETAIL {

// What differs between the builds of one text.
struct Dialect {
  bool isCpp = false;
  bool hasWideAddresses = true;
};

class ExpressionBuilder {
 public:
  using Kind = Node::Kind;

  // In the condition of an #if, every integer is a long.
  ExpressionBuilder(const Vocabulary& vocabulary, Dialect language, bool inCondition)
      : dialect(language), vocabulary_(vocabulary), inCondition_(inCondition) {}

  Arena arena;
  const Dialect dialect;
  const Type* const opaque = arena.make(Type{});

  // Types

  const Type* number(Scalar base, std::size_t lanes = 1) {
    const Type*& type = numbers_[static_cast<int>(base)][lanes];
    const std::size_t size = vectorType(base, lanes).size();
    return type != nullptr ? type : type = arena.make(Type{Type::Kind::Number, base, lanes, size, size});
  }

  const Type* sizeType(bool withSign = false) {
    return number(withSignOf(dialect.hasWideAddresses ? Scalar::Long : Scalar::Int, withSign));
  }

  Type* pointerTo(const Type* target) {
    const std::size_t size = dialect.hasWideAddresses ? 8 : 4;
    return arena.make(Type{Type::Kind::Pointer, Scalar::Struct, 1, size, size, target});
  }

  const Type* arrayOf(const Type* element, std::size_t count) {
    const bool isSized = count != 0 && sizeOf(*element) <= kMaxObjectBytes / count;
    return arena.make(Type{Type::Kind::Array, Scalar::Struct, count, isSized ? count * sizeOf(*element) : 0,
                           alignmentOf(*element), element, nullptr, element->space, element->isConst});
  }

  // It is null unless the name is that of one of OpenCL C's own types.
  const Type* builtinTypeNamed(std::string_view name) {
    if (const KernelType type = builtinType(name); type.known()) {
      const Scalar base = type.element.base;
      if (base == Scalar::Struct) return arena.make(Type{Type::Kind::Opaque, base, 1, 16, 16});
      return number(base, type.isVector3 ? 3 : type.size() / sizeOf(base));
    }
    if (name == "void") return void_;
    take(name, "atomic_");
    if (isOneOf(name, " size_t uintptr_t ptrdiff_t intptr_t "))
      return sizeType(name[0] == 'p' || name[0] == 'i');
    const bool isImage = startsWith(name, "image") && name.size() > 8 && name.substr(name.size() - 2) == "_t";
    if (!isImage && name != "sampler_t")
      return isOneOf(name, " event_t cl_mem_fence_flags memory_order memory_scope ") ? opaque : nullptr;
    Type* handle = arena.make(Type{});
    handle->isImage = isImage;
    handle->isLayered = isOneOf(name, " image1d_array_t image2d_array_t ");
    if (isOneOf(name, " image1d_t image1d_buffer_t ")) handle->imageSides = 1;
    if (isOneOf(name, " image2d_t image1d_array_t ")) handle->imageSides = 2;
    if (isOneOf(name, " image3d_t image2d_array_t ")) handle->imageSides = 3;
    handle->isSampler = !isImage;
    return handle;
  }

  const Type* signedChar() {
    Type* type = arena.make(*number(Scalar::Char));
    type->isSignedChar = true;
    return type;
  }

  // Adds the address space, const, volatile and restrict of `by`.
  const Type* qualified(const Type* type, const Type& by) {
    if (by.space == Space::Unstated && !by.isConst && !by.isVolatile && !by.isRestrict) return type;
    Type* copy = arena.make(*type);
    if (type->kind == Type::Kind::Array) copy->target = qualified(type->target, by);
    if (by.space != Space::Unstated) copy->space = by.space;
    copy->isConst = copy->isConst || by.isConst;
    copy->isVolatile = copy->isVolatile || by.isVolatile;
    copy->isRestrict = copy->isRestrict || by.isRestrict;
    return copy;
  }

  static Scalar withSignOf(Scalar integer, bool hasSign) {
    return static_cast<Scalar>((static_cast<int>(integer) & ~1) + (hasSign ? 0 : 1));
  }

  // Nodes

  // The depth is limited here, so that nothing that walks a tree can overflow the stack.
  Node* make(const Node& like) {
    Node* node = arena.make(like);
    if (node->type == nullptr) node->type = opaque;
    node->assigns = like.kind == Kind::Assign;
    for (const Node* list : {like.lhs, like.rhs, like.cond, like.then, like.otherwise}) {
      for (const Node* part = list; part != nullptr; part = part->next) {
        node->depth = std::max(node->depth, part->depth + 1);
        node->assigns = node->assigns || part->assigns;
      }
    }
    if (node->depth > kMaxNesting)
      vocabulary_.giveUp(*like.first, {"nests deeper than the limit of ", kMaxNesting});
    return node;
  }

  // These three make a node that stands where `at` does.
  Node* make(Kind kind, const Node& at, const Type* type, Node* lhs = nullptr, Node* rhs = nullptr) {
    return make({kind, at.first, at.end, type, lhs, rhs});
  }
  Node* constant(const Node& at, const Type* type, std::int64_t value) {
    Node* node = make(Kind::Constant, at, type);
    node->value = value;
    return node;
  }
  Node* integer(const Node& at, std::int64_t value) {
    return constant(at, number(promoted(Scalar::Int)), value);
  }

  // Only a plain ASCII letter gets its value.
  Node* characterLiteral(const Node& at, std::string_view text) {
    const Type* type = number(dialect.isCpp ? Scalar::Char : promoted(Scalar::Int));
    const bool isPlain = text.size() == 3 && (text[1] & 0x80) == 0;
    return isPlain ? constant(at, type, text[1]) : make(Kind::Opaque, at, type);
  }

  Node* integerLiteral(const Node& at, std::string_view text, int radix) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, radix);
    const std::string_view suffix = text.substr(static_cast<std::size_t>(end - text.data()));
    const bool isWellFormed = error == std::errc() && (suffix.empty() || isOneOf(suffix, " u l ul lu "));
    const bool saysUnsigned = contains(suffix, "u");
    const bool isWide = inCondition_ || contains(suffix, "l") || value >> 32 != 0;
    const bool needsTopBit = value >> (isWide ? 63 : 31) != 0;
    // A decimal number takes the next wider type before it gives up its sign.
    const bool widens = needsTopBit && radix == 10 && !saysUnsigned;
    if (!isWellFormed || (widens && isWide)) return make(Kind::Opaque, at, opaque);
    const Scalar type = withSignOf(isWide ? Scalar::Long : Scalar::Int, !saysUnsigned && !needsTopBit);
    return constant(at, number(widens ? Scalar::Long : type), static_cast<std::int64_t>(value));
  }

  Node* literal(const Token* token) {
    const Node at{Kind::Constant, token, token + 1};
    if (token->text()[0] == '\'') return characterLiteral(at, token->text());
    const std::string spelling = lowerCase(token->text());
    std::string_view text = spelling;
    int radix = text[0] == '0' ? 8 : 10;
    if (take(text, "0x")) {
      radix = 16;
    } else if (take(text, "0b")) {
      radix = 2;
    }
    const bool isReal = text.find_first_of(radix == 16 ? ".p" : ".e") != std::string_view::npos;
    return isReal ? realLiteral(at, text, radix) : integerLiteral(at, text, radix);
  }

  // A name that the program does not declare is one of the driver's macros.
  Node* driversName(const Token* token) {
    const Node at{Kind::Constant, token, token + 1};
    std::string_view name = token->text();
    if (name == "NULL") return constant(at, pointerTo(void_), 0);
    if (name == "true" || name == "false")
      return constant(at, number(Scalar::Boolean), name == "true" ? 1 : 0);
    const std::string_view prefix = name.substr(0, name.find('_')), suffix = name.substr(prefix.size());
    constexpr const char* kLimits[] = {"CHAR", "UCHAR", "SHRT", "USHRT", "INT", "UINT", "LONG", "ULONG"};
    for (int i = 0; i < 8 && (suffix == "_MAX" || suffix == "_MIN"); ++i) {
      const auto type = static_cast<Scalar>(static_cast<int>(Scalar::Char) + i);
      const auto most =
          static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - 8 * sizeOf(type) + (isSigned(type) ? 1 : 0)));
      if (prefix == kLimits[i]) return constant(at, number(promoted(type)), suffix == "_MAX" ? most : ~most);
    }
    const bool isLimit = isOneOf(suffix, " _MAX _MIN _EPSILON ");
    const bool isFloat = (prefix == "FLT" && isLimit) || (prefix == "M" && name.back() == 'F') ||
                         isOneOf(name, " MAXFLOAT INFINITY NAN HUGE_VALF ");
    const bool isDouble = (prefix == "DBL" && isLimit) || (prefix == "M" && name.back() != 'H');
    if (isFloat || isDouble) return make(Kind::Opaque, at, number(isFloat ? Scalar::Float : Scalar::Double));
    Node* node = make(Kind::Opaque, at, opaque);
    node->isUnclear = !mayBeDrivers(name) && !isOneOf(prefix, " memory M ");
    return node;
  }

  // The value of a variable or an array, as an operand.
  Node* value(Node* node) {
    if (node->type->kind == Type::Kind::Array)
      return make(Kind::Address, *node, pointerTo(node->type->target), node);
    const bool isFixed = node->kind == Kind::Variable && node->entity->hasValue;
    return isFixed ? constant(*node, node->type, node->entity->value) : node;
  }

  Node* cast(Node* operand, const Type* type) {
    operand = value(operand);
    const Type& from = *operand->type;
    if (from.isNumber() && areSame(from, *type)) return operand;
    if (type->isInteger() && type->base == Scalar::Boolean)
      operand = binary("!=", operand, integer(*operand, 0));
    if (operand->isConstant() && type->isInteger())
      return constant(*operand, type, wrapped(bitsOf(operand->value), type->base));
    if (operand->isConstant() && operand->value == 0 && type->isAddress()) return constant(*operand, type, 0);
    return make(Kind::Cast, *operand, type, operand);
  }

  // What a branch tests: an integer, or something opaque.
  Node* condition(Node* node) {
    return node == nullptr || node->type->isInteger() ? (node != nullptr ? value(node) : node)
                                                      : binary("!=", node, integer(*node, 0));
  }

  // The operator is one of "+ - ~ !".
  Node* unary(const Token* token, Node* operand) {
    Node* other = integer({Kind::Constant, token, token + 1}, token->is("~") ? -1 : 0);
    return binary(token->is("~") ? "^" : token->is("!") ? "==" : token->text(), other, operand);
  }

  Node* binary(std::string_view spelling, Node* lhs, Node* rhs) {
    if (spelling == "&&" || spelling == "||")
      return logical(spelling == "&&" ? Op::BitAnd : Op::BitOr, lhs, rhs);
    if (isOneOf(spelling, " <= >= != ")) {
      Node* opposite = binary(spelling == "<=" ? ">" : spelling == ">=" ? "<" : "==", lhs, rhs);
      return binary("==", opposite, integer(*opposite, 0));
    }
    constexpr const char* kSpellings[] = {"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"};
    Op op = spelling == "==" ? Op::Equal : Op::Less;
    for (int i = 0; i < 10; ++i) op = spelling == kSpellings[i] ? static_cast<Op>(i) : op;
    lhs = value(lhs);
    rhs = value(rhs);
    const Node at{Kind::Binary, lhs->first, rhs->end};
    if (lhs->type->isAddress() || rhs->type->isAddress())
      return onPointers(at, op, lhs, rhs, spelling == ">");
    const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
    const Type* type = common(*lhs->type, shifts && rhs->type->isNumber() ? *lhs->type : *rhs->type);
    return operation(at, op, type, lhs, rhs, spelling == ">");
  }

  // The operands are converted to `type` first.
  Node* operation(const Node& at, Op op, const Type* type, Node* lhs, Node* rhs, bool isSwapped = false) {
    if (type->isOpaque()) return make(Kind::Opaque, at, opaque, lhs, rhs);
    lhs = cast(lhs, type);
    rhs = cast(rhs, type);
    const Type* result = op >= Op::Less ? truthType(*type) : type;
    std::int64_t folded = 0;
    if (lhs->isConstant() && rhs->isConstant() &&
        compute(op, type->base, (isSwapped ? rhs : lhs)->value, (isSwapped ? lhs : rhs)->value, folded))
      return constant(at, result, folded);
    Node* node = make(Kind::Binary, at, result, lhs, rhs);
    node->op = op;
    node->isSwapped = isSwapped;
    return node;
  }

  const Type* typeOfChoice(const Type& cond, const Node& then, const Node& otherwise) {
    const Type &a = *then.type, &b = *otherwise.type;
    if (a.isAddress() != b.isAddress()) return a.isAddress() ? &a : &b;
    if (a.isAddress()) {
      // With a pointer to void on one side, the result points to void, unless that one is a null constant.
      const bool secondIsVoid = otherwise.kind != Kind::Constant && b.target->isOpaque();
      return then.kind == Kind::Constant || secondIsVoid ? &b : &a;
    }
    const bool keepsType = a.record != nullptr || (dialect.isCpp && a.isNumber() && areIdentical(a, b));
    const Type* type = keepsType ? &a : common(a, b);
    if (cond.isOpaque() && type->record == nullptr) return opaque;
    if (!cond.isVector() || !type->isNumber()) return type;
    return number(a.base == b.base ? a.base : type->base, cond.count);
  }

  // `then` is null in "a ?: b".
  Node* choice(Node* cond, Node* then, Node* otherwise) {
    cond = value(cond);
    if (then == nullptr) {
      Node* first = make(Kind::Operand, *cond, cond->type);
      Node* node = choice(first, make(*first), otherwise);
      return make({Kind::Assign, cond->first, otherwise->end, node->type, nullptr, cond, nullptr, node});
    }
    then = value(then);
    otherwise = value(otherwise);
    const Type* type = typeOfChoice(*cond->type, *then, *otherwise);
    const Node at{Kind::Choice, cond->first, otherwise->end};
    if (cond->type->isVector()) return select(at, type, cond, then, otherwise);
    cond = condition(cond);
    then = cast(then, type);
    otherwise = cast(otherwise, type);
    const Node& chosen = cond->value != 0 ? *then : *otherwise;
    if (cond->isConstant() && chosen.isConstant()) return constant(at, type, chosen.value);
    return make({Kind::Choice, at.first, at.end, type, nullptr, nullptr, cond, then, otherwise});
  }

  // A vector chooses by the top bit of each lane.
  Node* select(const Node& at, const Type* type, Node* cond, Node* then, Node* otherwise) {
    cond = cond->type->isVector() ? operation(*cond, Op::Less, truthType(*cond->type), cond, integer(at, 0))
                                  : condition(cond);
    return make({Kind::Select, at.first, at.end, type, nullptr, nullptr, cond, cast(then, type),
                 cast(otherwise, type)});
  }

  Node* dereference(const Node& at, Node* address) {
    address = value(address);
    return make(Kind::Dereference, at, address->type->isAddress() ? address->type->target : opaque, address);
  }

  Node* subscript(const Token* end, Node* array, Node* index) {
    const Node at{Kind::Index, array->first, end};
    if (array->type->isAddress() || index->type->isAddress())
      return dereference(at, binary("+", array, index));
    if (!array->type->isVector()) vocabulary_.giveUp(*array->first, {"what is indexed has an unknown type"});
    index = value(index);
    const bool isFixed = index->isConstant() && bitsOf(index->value) < array->type->count;
    Node* node = make(Kind::Lanes, at, number(array->type->base), array, isFixed ? nullptr : index);
    node->value = isFixed ? index->value : 0;
    return node;
  }

  Node* member(Node* object, const Token* name) {
    const Node at{Kind::Member, object->first, name + 1};
    if (dialect.isCpp && object->type->record != nullptr && object->kind != Kind::Call) rootOfPlace(object);
    if (object->type->isNumber()) return lanes(at, object, lowerCase(name->text()));
    if (object->type->record == nullptr) return make(Kind::Opaque, at, opaque, object);
    Entity* found = findMember(*object->type->record, name->symbol);
    if (found == nullptr) vocabulary_.giveUp(*name, {"the member ", name->text(), " is not known"});
    found->isUsed = true;
    Node* node = make(Kind::Member, at, qualified(found->type, *object->type), object);
    node->entity = found;
    return found->name != nullptr ? node : member(node, name);
  }

  Node* address(const Token* first, Node* object) {
    const Node* root = rootOfPlace(object);
    if (root->kind == Kind::Variable) root->entity->isInMemory = true;
    return make({Kind::Address, first, object->end, pointerTo(object->type), object});
  }

  // `spelling` is the operator without its "=".
  Node* assignment(std::string_view spelling, Node* target, Node* operand) {
    rootOfPlace(target);
    operand = value(operand);
    Node* result =
        operand->kind == Kind::Constant ? make(*operand) : make(Kind::Operand, *operand, operand->type);
    if (!spelling.empty()) result = binary(spelling, make(Kind::Previous, *target, target->type), result);
    Node* node = make({Kind::Assign, target->first, operand->end, target->type, target, operand, nullptr,
                       cast(result, target->type)});
    node->value = spelling.empty() ? 0 : 1;
    return node;
  }

  // The type that C converts two operands to.
  const Type* common(const Type& a, const Type& b) {
    if (!a.isNumber() || !b.isNumber()) return opaque;
    if (a.isVector() || b.isVector()) return number((a.isVector() ? a : b).base, std::max(a.count, b.count));
    return number(promoted(std::max(a.base, b.base)));
  }

  // On vectors, a comparison gives signed lanes of the same width, which are -1 where it holds.
  const Type* truthType(const Type& type) {
    if (!type.isVector()) return number(dialect.isCpp ? Scalar::Boolean : promoted(Scalar::Int));
    const std::size_t size = sizeOf(type.base);
    return number(size == 1   ? Scalar::Char
                  : size == 2 ? Scalar::Short
                  : size == 4 ? Scalar::Int
                              : Scalar::Long,
                  type.count);
  }

  static constexpr std::size_t kMaxObjectBytes = 999'999'999;

 private:
  Scalar promoted(Scalar type) const { return std::max(type, inCondition_ ? Scalar::Long : Scalar::Int); }

  // The variable or the memory that a place is a part of. In C++, a choice, a comma and an assignment are
  // places too, and those are not followed.
  const Node* rootOfPlace(const Node* place) const {
    while (place->kind == Kind::Lanes || place->kind == Kind::Member) place = place->lhs;
    if (place->kind == Kind::Choice || place->kind == Kind::Comma || place->kind == Kind::Assign)
      vocabulary_.giveUp(*place->first, {"this expression is used as a variable"});
    return place;
  }

  // Only a short decimal that a float holds exactly gets its value, so no rounding has to be copied.
  Node* realLiteral(const Node& at, std::string_view text, int radix) {
    const Type* type = number(text.back() == 'f'   ? Scalar::Float
                              : text.back() == 'h' ? Scalar::Half
                                                   : Scalar::Double);
    std::size_t whole = 0, fraction = 0;
    takeNumber(text, whole);
    take(text, ".");
    const std::size_t before = text.size();
    takeNumber(text, fraction);
    const double scaled =
        static_cast<double>(fraction) * 256 / std::pow(10., static_cast<double>(before - text.size()));
    const double real = static_cast<double>(whole) + scaled / 256;
    if (radix == 16 || (!text.empty() && text != "f") || scaled != std::floor(scaled) || whole >= 65536)
      return make(Kind::Opaque, at, type);
    std::int64_t bits = 0;
    std::memcpy(&bits, &real, sizeof bits);
    return constant(at, type, bits);
  }

  Node* onPointers(const Node& at, Op op, Node* lhs, Node* rhs, bool isSwapped) {
    const Type* pointer = (lhs->type->isAddress() ? lhs : rhs)->type;
    const auto stride = static_cast<std::int64_t>(sizeOf(*pointer->target));
    if (op < Op::Less && lhs->type->isAddress() != rhs->type->isAddress()) {
      if (!lhs->type->isAddress()) std::swap(lhs, rhs);
      Node* node = make(Kind::Index, at, pointerTo(pointer->target), lhs,
                        cast(stride != 0 ? rhs : make(Kind::Opaque, *rhs, opaque, rhs), sizeType(true)));
      node->value = (op == Op::Subtract ? -1 : 1) * std::max<std::int64_t>(stride, 1);
      return node;
    }
    Node* node = make(Kind::Binary, at, op >= Op::Less ? truthType(*pointer) : sizeType(true),
                      cast(lhs, pointer), cast(rhs, pointer));
    node->op = op;
    node->isSwapped = isSwapped;
    return op >= Op::Less ? node
                          : operation(at, Op::Divide, node->type, node, constant(at, node->type, stride));
  }

  Node* logical(Op op, Node* lhs, Node* rhs) {
    const Node at{Kind::Logical, lhs->first, rhs->end};
    lhs = binary("!=", lhs, integer(*lhs, 0));
    rhs = binary("!=", rhs, integer(*rhs, 0));
    const Type* type = common(*lhs->type, *rhs->type);
    // With a vector on either side, both sides are evaluated.
    if (type->isVector()) {
      const auto lanes = [&](Node* side) { return binary("!=", cast(side, type), integer(at, 0)); };
      return operation(at, op, type, lanes(lhs), lanes(rhs));
    }
    if (lhs->isConstant() && !type->isOpaque() && (lhs->value != 0) == (op == Op::BitOr))
      return constant(at, truthType(*type), lhs->value);
    if (lhs->isConstant() && rhs->isConstant()) return constant(at, truthType(*type), rhs->value);
    Node* node = make(Kind::Logical, at, type->isOpaque() ? type : truthType(*type), lhs, rhs);
    node->op = op;
    return node;
  }

  // For a member of an anonymous struct or union, this gives that one.
  static Entity* findMember(const Record& record, const Symbol* name) {
    for (Entity* member = record.members; member != nullptr; member = member->next) {
      if (member->name != nullptr ? member->name->symbol == name
                                  : findMember(*member->type->record, name) != nullptr)
        return member;
    }
    return nullptr;
  }

  // lanes = "lo" | "hi" | "even" | "odd" | [xyzw]+ | [rgba]+ | "s" [0-9a-f]+
  Node* lanes(const Node& at, Node* vector, std::string_view name) {
    const std::size_t half = (vector->type->count + 1) / 2;
    const bool isHalf = isOneOf(name, " lo hi even odd ");
    const std::string_view letters = take(name, "s")                       ? "0123456789abcdef"
                                     : contains("rgba", name.substr(0, 1)) ? "rgba"
                                                                           : "xyzw";
    const std::size_t count = isHalf ? half : name.size();
    std::uint64_t list = 0;
    for (std::size_t i = 0; i < count && count <= 16; ++i) {
      const std::size_t lane = !isHalf        ? letters.find(name[i])
                               : name == "lo" ? i
                               : name == "hi" ? half + i
                                              : 2 * i + (name == "odd" ? 1 : 0);
      list |= std::uint64_t{lane & 15} << 4 * i;
    }
    if (count == 0 || count > 16) vocabulary_.giveUp(*at.first, {"these lanes are not understood"});
    Node* node = make(Kind::Lanes, at, number(vector->type->base, count), vector);
    node->value = static_cast<std::int64_t>(list);
    return node;
  }

  const Vocabulary& vocabulary_;
  const bool inCondition_;
  const Type* const void_ = arena.make(Type{Type::Kind::Opaque, Scalar::Struct, 1, 1, 1});
  const Type* numbers_[kScalarCount][17] = {};
};

}  // namespace clrun::CLRUN_DETAIL
