#pragma once

// Makes the nodes of expressions: C's conversions, and the folding of constants.

#include "builtins.hpp"
#include "kernel_type.hpp"
#include "syntax.hpp"

namespace clrun::CLRUN_DETAIL {

// What differs between the builds of one text.
struct Dialect {
  bool isCpp = false;
  bool hasWideAddresses = true;
};

class ExpressionBuilder {
 public:
  // In the condition of an #if, every integer is a long.
  CLRUN_COLD ExpressionBuilder(SyntaxPool& pool, const Vocabulary& vocabulary, Dialect dialect,
                               bool inCondition)
      : pool_(pool), vocabulary_(vocabulary), wide_(dialect.hasWideAddresses), inCondition_(inCondition) {}

  const Type* opaque() const { return opaque_; }
  const Type* sizeType(bool withSign = false) {
    return number(wide_ ? (withSign ? Scalar::Long : Scalar::ULong)
                        : (withSign ? Scalar::Int : Scalar::UInt));
  }

  CLRUN_COLD const Type* number(Scalar base, std::size_t lanes = 1) {
    const Type*& scalar = scalars_[static_cast<int>(base)];
    if (lanes == 1 && scalar != nullptr) return scalar;
    const std::size_t size = vectorType(base, lanes).size();
    const Type* type = pool_.type({Type::Kind::Number, base, lanes, size, size});
    return lanes == 1 ? scalar = type : type;
  }

  CLRUN_COLD const Type* pointerTo(const Type* target) {
    const std::size_t size = wide_ ? 8 : 4;
    return pool_.type({Type::Kind::Pointer, Scalar::Struct, 1, size, size, target});
  }

  // Null unless the name is that of one of OpenCL C's own types.
  CLRUN_COLD const Type* builtin(std::string_view name) {
    if (const KernelType type = builtinType(name); type.known())
      return number(type.element.base, type.isVector3 ? 3 : type.size() / sizeOf(type.element.base));
    if (isOneOf(name, " size_t uintptr_t ptrdiff_t intptr_t "))
      return sizeType(name[0] == 'p' || name[0] == 'i');
    const bool isImage = startsWith(name, "image") && name.size() > 8 && name.substr(name.size() - 2) == "_t";
    return isImage || isOneOf(name, " void sampler_t event_t cl_mem_fence_flags memory_order memory_scope ")
               ? opaque_
               : nullptr;
  }

  CLRUN_COLD Node* make(Node::Kind kind, const Token* first, const Token* end, const Type* type = nullptr,
                        Node* a = nullptr, Node* b = nullptr, Node* c = nullptr) {
    Node* node = pool_.node();
    *node = {
        kind, Op::Unknown, Scalar::Struct, false,   false, 0, type != nullptr ? type : opaque_, first, end, a,
        b,    c,           nullptr,        nullptr, {}};
    for (const Node* list : {a, b, c}) {
      for (const Node* child = list; child != nullptr; child = child->next)
        node->depth = std::max(node->depth, child->depth + 1);
    }
    if (node->depth > kMaxNesting)
      vocabulary_.giveUp(*first, {"nests deeper than the limit of ", kMaxNesting});
    return node;
  }

  CLRUN_COLD Node* constant(const Token* first, const Token* end, Scalar type, Interval value) {
    Node* node = make(Node::Kind::Constant, first, end, number(type));
    node->value = value;
    return node;
  }

  CLRUN_COLD Node* literal(const Token* token) {
    std::string_view text = token->text();
    if (text.size() == 3 && text[0] == '\'' && (text[1] & 0x80) == 0)
      return constant(token, token + 1, promoted(Scalar::Int), point(text[1]));
    const unsigned radix = take(text, "0x") || take(text, "0X") ? 16 : text[0] == '0' ? 8 : 10;
    std::uint64_t value = 0;
    for (; !text.empty() && value < std::uint64_t{1} << 59; text.remove_prefix(1)) {
      const std::size_t digit =
          std::string_view("0123456789abcdef", radix).find(static_cast<char>(text[0] | 0x20));
      if (digit == std::string_view::npos || !isWordChar(text[0])) break;
      value = value * radix + digit;
    }
    const std::string suffix = lowerCase(text);
    if (!suffix.empty() && !isOneOf(suffix, " u l ul lu "))
      return make(Node::Kind::Constant, token, token + 1, number(Scalar::Float));
    const bool isUnsigned = contains(suffix, "u");
    Scalar type = isUnsigned ? Scalar::ULong : Scalar::Long;
    if (!inCondition_ && !contains(suffix, "l") && value >> 32 == 0) {
      type = isUnsigned         ? Scalar::UInt
             : value >> 31 == 0 ? Scalar::Int
             : radix != 10      ? Scalar::UInt
                                : Scalar::Long;
    }
    return constant(token, token + 1, type, point(static_cast<std::int64_t>(value)));
  }

  CLRUN_COLD Node* cast(const Token* first, const Token* end, const Type* type, Node* operand) {
    if (isFolded(operand) && type->isInteger()) {
      const Interval value =
          type->base == Scalar::Boolean ? truth(operand) : fitted(operand->value, type->base);
      return constant(first, end, type->base, value);
    }
    return make(Node::Kind::Cast, first, end, type, operand);
  }

  CLRUN_COLD Node* negation(const Token* first, Node* operand) {
    const Scalar result = promoted(Scalar::Int);
    if (isFolded(operand))
      return constant(first, operand->end, result, apply(Op::Not, result, truth(operand)));
    return make(Node::Kind::Not, first, operand->end, conditionType(operand, operand), operand);
  }

  // "-", "+" or "~". Each is a subtraction or an addition.
  CLRUN_COLD Node* sign(const Token* token, Node* operand) {
    const Scalar type = operand->type->isInteger() ? promoted(operand->type->base) : Scalar::Int;
    const std::int64_t allOnes = type == Scalar::UInt ? 0xFFFFFFFF : -1;
    return binary(token->is("+") ? "+" : "-",
                  constant(token, token + 1, type, point(token->is("~") ? allOnes : 0)), operand);
  }

  CLRUN_COLD Node* binary(std::string_view spelling, Node* a, Node* b) {
    if (spelling == "&&" || spelling == "||") return logical(spelling == "&&" ? Op::And : Op::Or, a, b);
    if (isOneOf(spelling, " <= >= != "))
      return negation(a->first, binary(spelling == "<=" ? ">" : spelling == ">=" ? "<" : "==", a, b));
    constexpr const char* kSpellings[] = {"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"};
    Op op = spelling == "==" ? Op::Equal : Op::Less;
    for (int i = 0; i < 10; ++i) {
      if (spelling == kSpellings[i]) op = static_cast<Op>(static_cast<int>(Op::Add) + i);
    }
    Node* node = make(Node::Kind::Binary, a->first, b->end, nullptr, a, b);
    node->op = op;
    node->isSwapped = spelling == ">";
    if (op >= Op::Less) node->type = conditionType(a, b);
    if (op < Op::Less && a->type->isAddress() != b->type->isAddress())
      node->type = pointerTo((a->type->isAddress() ? a : b)->type->target);
    // Which floating type it is matters to nothing here.
    if (op < Op::Less && a->type->kind == Type::Kind::Number && b->type->kind == Type::Kind::Number &&
        a->type->count * b->type->count == 1)
      node->type = number(Scalar::Float);
    if (!a->type->isInteger() || !b->type->isInteger()) return node;

    const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
    const Scalar type = node->operandType = shifts ? promoted(a->type->base) : common(a, b);
    if (op < Op::Less) node->type = number(type);
    if (!isFolded(a) || !isFolded(b)) return node;
    const Interval x = fitted(a->value, type), y = fitted(b->value, type);
    return constant(node->first, node->end, node->type->base,
                    node->isSwapped ? apply(op, type, y, x) : apply(op, type, x, y));
  }

  CLRUN_COLD Node* choice(Node* condition, Node* yes, Node* no) {
    const Type* type = opaque_;
    if (yes->type->isInteger() && no->type->isInteger() && condition->type->isScalar())
      type = number(common(yes, no));
    if (yes->type->record != nullptr) type = yes->type;
    for (const Node* arm : {no, yes}) {
      // With a pointer to void on one side, the result points to void.
      if (arm->type->isAddress() && (!type->isAddress() || sizeOf(*arm->type->target) == 0))
        type = pointerTo(arm->type->target);
    }
    yes = cast(yes->first, yes->end, type, yes);
    no = cast(no->first, no->end, type, no);
    if (isFolded(condition) && isFolded(yes) && isFolded(no))
      return constant(condition->first, no->end, type->base,
                      apply(Op::Select, type->base, yes->value, no->value, truth(condition)));
    return make(Node::Kind::Choice, condition->first, no->end, type, condition, yes, no);
  }

  CLRUN_COLD Node* dereference(const Token* first, const Token* end, Node* address) {
    return make(Node::Kind::Dereference, first, end,
                address->type->isAddress() ? address->type->target : opaque_, address);
  }

  CLRUN_COLD Node* subscript(const Token* end, Node* array, Node* index) {
    if (array->type->isAddress() || index->type->isAddress())
      return dereference(array->first, end, binary("+", array, index));
    if (array->type->kind != Type::Kind::Number)
      vocabulary_.giveUp(*array->first, {"what is indexed has an unknown type"});
    return make(Node::Kind::Lanes, array->first, end, nullptr, array, index);
  }

  CLRUN_COLD Node* member(Node* object, const Token* name) {
    if (object->type->record == nullptr) return lanes(object, name);
    Entity* found = findMember(*object->type->record, name->symbol);
    if (found == nullptr) vocabulary_.giveUp(*name, {"the member ", name->text(), " is not known"});
    found->isUsed = true;
    Node* node = make(Node::Kind::Member, object->first, name + 1, found->type, object);
    node->entity = found;
    return found->name != nullptr ? node : member(node, name);
  }

  CLRUN_COLD Node* address(const Token* first, Node* object) {
    const Node* root = object;
    while (root->kind == Node::Kind::Lanes || root->kind == Node::Kind::Member) root = root->a;
    if (root->kind == Node::Kind::Variable) root->entity->inMemory = true;
    return make(Node::Kind::Address, first, object->end, pointerTo(object->type), object);
  }

  // `spelling` is the operator without its "=".
  CLRUN_COLD Node* assignment(std::string_view spelling, Node* target, Node* value) {
    if (!spelling.empty())
      value = binary(spelling, make(Node::Kind::Current, target->first, target->end, target->type), value);
    return make(Node::Kind::Assign, target->first, value->end, target->type, target, value);
  }

  // Only the results that can be part of an index get their type.
  CLRUN_COLD Node* builtinCall(const Token* name, const Token* end, Node* arguments) {
    Node* node = make(Node::Kind::Call, name, end, nullptr, arguments);
    if (asksAboutGrid(name->text())) node->type = sizeType();
    bool alike = arguments != nullptr;
    for (const Node* argument = arguments; argument != nullptr; argument = argument->next)
      alike = alike && argument->type->isInteger() && argument->type->base == arguments->type->base &&
              argument->type->size >= 4;
    if (alike && name->isIn(" min max clamp mul24 mad24 ")) node->type = arguments->type;
    return node;
  }

 private:
  static bool isFolded(const Node* node) {
    return node->kind == Node::Kind::Constant && node->type->isInteger();
  }

  static Interval truth(const Node* node) {
    return apply(Op::Not, Scalar::Int, apply(Op::Equal, Scalar::Long, node->value, point(0)));
  }

  Scalar promoted(Scalar type) const { return std::max(type, inCondition_ ? Scalar::Long : Scalar::Int); }
  Scalar common(const Node* a, const Node* b) const {
    return promoted(std::max(a->type->base, b->type->base));
  }

  // On vectors, a comparison gives a vector.
  CLRUN_COLD const Type* conditionType(const Node* a, const Node* b) {
    return a->type->isScalar() && b->type->isScalar() ? number(promoted(Scalar::Int)) : opaque_;
  }

  CLRUN_COLD Node* logical(Op op, Node* a, Node* b) {
    if (isFolded(a) && isFolded(b))
      return constant(a->first, b->end, promoted(Scalar::Int), apply(op, Scalar::Int, truth(a), truth(b)));
    Node* node = make(Node::Kind::Logical, a->first, b->end, conditionType(a, b), a, b);
    node->op = op;
    return node;
  }

  // For a member of an anonymous struct or union, that one.
  CLRUN_COLD static Entity* findMember(const Record& record, const Symbol* name) {
    for (Entity* member = record.members; member != nullptr; member = member->next) {
      if (member->name != nullptr ? member->name->symbol == name
                                  : findMember(*member->type->record, name) != nullptr)
        return member;
    }
    return nullptr;
  }

  CLRUN_COLD Node* lanes(Node* vector, const Token* name) {
    const std::string lane = lowerCase(name->text());
    const std::size_t index = lane.size() == 1 ? std::string_view("xyzw").find(lane[0])
                              : lane.size() == 2 && lane[0] == 's'
                                  ? std::string_view("0123456789abcdef").find(lane[1])
                                  : std::string_view::npos;
    const bool isOne = index != std::string_view::npos && vector->type->kind == Type::Kind::Number;
    Node* node = make(Node::Kind::Lanes, vector->first, name + 1,
                      isOne ? number(vector->type->base) : opaque_, vector);
    if (isOne) node->value = point(static_cast<std::int64_t>(index));
    return node;
  }

  SyntaxPool& pool_;
  const Vocabulary& vocabulary_;
  const bool wide_, inCondition_;
  const Type* opaque_ = pool_.type({});
  const Type* scalars_[kScalarCount] = {};
};

}  // namespace clrun::CLRUN_DETAIL
