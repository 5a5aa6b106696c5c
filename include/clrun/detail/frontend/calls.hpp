#pragma once

// Makes the nodes of calls. A call of a helper gets its overload, and a call of a built-in function its
// type. Those that are plain arithmetic, such as min and mad24, become the nodes of that arithmetic.

#include "typing.hpp"

namespace clrun::CLRUN_DETAIL {

// A build option, or a device without doubles, makes a float of a literal such as 0.1.
inline bool mayBeFloatInstead(const Node& argument) {
  if (argument.type->base != Scalar::Double) return false;
  Node alone = argument;
  alone.next = nullptr;
  bool hasLiteral = false;
  forEachNode(&alone, [&](const Node& node) {
    const bool isLiteral = node.kind == Node::Kind::Constant || node.kind == Node::Kind::Opaque;
    hasLiteral = hasLiteral || (isLiteral && node.type->base == Scalar::Double);
  });
  return hasLiteral;
}

// Chooses the overload that fits exactly, or else the only one that could fit.
inline Node* helperCall(ExpressionBuilder& build, Node* call, Entity* overloads) {
  std::size_t exact = 0, possible = 0;
  call->entity = overloads;
  for (Entity* helper = overloads; helper != nullptr; helper = helper->next) {
    bool isExact = true, isPossible = true;
    const Node* argument = call->lhs;
    const Entity* parameter = helper->parameters;
    for (; argument != nullptr && parameter != nullptr;
         argument = argument->next, parameter = parameter->next) {
      const Type &given = *argument->type, &wanted = *parameter->type;
      isExact = isExact && areIdentical(given, wanted) && !mayBeFloatInstead(*argument);
      isPossible = isPossible && (!given.isVector() || areSame(given, wanted));
    }
    if (argument != nullptr || parameter != nullptr || !isPossible) continue;
    ++possible;
    exact += isExact ? 1 : 0;
    if (isExact || exact == 0) call->entity = helper;
  }
  call->isUnclear = (exact != 1 && possible != 1) || mayMeanBuiltin(*call, *call->entity);
  call->type = call->entity->type;
  Node** link = &call->lhs;
  for (const Entity* parameter = call->entity->parameters; parameter != nullptr && *link != nullptr;
       parameter = parameter->next) {
    Node* rest = std::exchange((*link)->next, nullptr);
    *link = build.cast(*link, parameter->type);
    *(link = &(*link)->next) = rest;
  }
  return call;
}

// The type of the overload that these arguments choose. It is opaque where that is not plain.
inline const Type* overloadType(ExpressionBuilder& build, const Node* arguments, bool isOf24Bits) {
  const Type* chosen = nullptr;
  bool areAlike = true, agree = true;
  for (const Node* argument = arguments; argument != nullptr; argument = argument->next) {
    const Type* type = argument->type;
    if (type->isVector()) return build.number(type->base, type->count);
    if (type->isEnum) return build.opaque;  // Compilers differ on the integer that it becomes.
    areAlike = areAlike && areSame(*type, *arguments->type) && !type->isSignedChar;
    if (type->isAddress() || (isOf24Bits && type->isNumber() && type->base > Scalar::UInt)) continue;
    type = build.common(*type, *type);
    if (type->isOpaque()) return type;
    agree = agree && (chosen == nullptr || chosen->base == type->base);
    if (chosen == nullptr || type->base > chosen->base) chosen = type;
  }
  if (chosen == nullptr) return build.opaque;
  if (areAlike && !isOf24Bits) return build.number(arguments->type->base);
  return agree || !isInteger(chosen->base) ? chosen : build.opaque;
}

// The type of a mathematical function, which follows from the overload that its arguments choose.
inline const Type* resultOfOverload(ExpressionBuilder& build, const Node& call) {
  const Builtin& function = *call.builtin;
  const Type* type = overloadType(build, call.lhs, function.arithmetic() >= kMul24);
  // An argument of another kind is converted to any of several types.
  if (!type->isNumber() || !function.has(isInteger(type->base) ? Builtin::kOfIntegers : Builtin::kOfReals))
    return build.opaque;
  if (function.has(Builtin::kOfFloatsOnly) && type->base != Scalar::Float) return build.opaque;
  if (function.has(Builtin::kLikeFirst) && !areSame(*type, *call.lhs->type)) return build.opaque;
  if (function.result == Builtin::Result::Lane) return build.number(type->base);
  if (function.result == Builtin::Result::Ints) return build.number(Scalar::Int, type->count);
  if (function.result == Builtin::Result::Truth) return build.truthType(*type);
  if (type->base == Scalar::Boolean) return build.opaque;
  if (function.result == Builtin::Result::Common) return type;
  return build.number(ExpressionBuilder::withSignOf(type->base, false), type->count);
}

inline const Type* resultOfSelect(ExpressionBuilder& build, const Node& first, const Type& mask) {
  const Type& type = *first.type;
  const bool hasOverload = type.isNumber() && !type.isSignedChar && type.base != Scalar::Boolean;
  const bool areAlike = first.next != nullptr && hasOverload && areIdentical(type, *first.next->type);
  if (areAlike && (type.isVector() || !mask.isVector())) return build.number(type.base, type.count);
  return type.isVector() ? &type : build.opaque;
}

inline const Type* builtinResult(ExpressionBuilder& build, const Node& call) {
  using Result = Builtin::Result;
  const Builtin& function = *call.builtin;
  if (function.result == Result::Size) return build.sizeType();
  if (function.result == Result::UInt) return build.number(Scalar::UInt);
  if (call.lhs == nullptr) return build.opaque;
  const Node* lastArgument = call.lhs;
  while (lastArgument->next != nullptr) lastArgument = lastArgument->next;
  const Type& first = *call.lhs->type;
  const Type& last = *lastArgument->type;
  std::string_view name = call.name->text();

  switch (function.result) {
    case Result::Opaque: return build.opaque;
    case Result::Int: return build.number(Scalar::Int);
    case Result::Named: {
      name.remove_prefix(name.find('_') + 1);
      const Type* named = build.builtinTypeNamed(name.substr(0, name.find('_')));
      return named != nullptr ? named : build.opaque;
    }
    case Result::Loaded: {
      const VectorAccess access = vectorAccessOf(name);
      if (!last.isAddress() || !last.target->isNumber()) return build.opaque;
      return build.number(access.ofHalves ? Scalar::Float : last.target->base, access.lanes);
    }
    case Result::Pointee: return first.isAddress() ? first.target : build.opaque;
    case Result::First:
      return first.isNumber() && !first.isEnum && first.base >= Scalar::Int ? &first : build.opaque;
    case Result::Pixel:
      return first.imageSides != 0 ? build.number(scalarOfPixel(function), 4) : build.opaque;
    case Result::Sides:
      return first.imageSides == 2 && !first.isLayered ? build.number(Scalar::Int, 2) : build.opaque;
    case Result::Shuffled:
      return first.isVector() && last.isVector() ? build.number(first.base, last.count) : build.opaque;
    case Result::Selected: return resultOfSelect(build, *call.lhs, last);
    default: return resultOfOverload(build, call);
  }
}

// Whether the types of a call allow it to be written as that arithmetic.
inline bool isPlainArithmetic(const Node& call, Arithmetic arithmetic, std::size_t operands) {
  const Type& type = *call.type;
  if (arithmetic == kExpect) return operands == 2;
  if (arithmetic == kNoArithmetic || operands == 0 || !type.isNumber()) return false;
  const Type& first = *call.lhs->type;
  const bool keepsLanes = operands == 1 && first.isNumber() && first.count == type.count;
  switch (arithmetic) {
    case kCast: return keepsLanes;
    case kCastOfIntegers: return keepsLanes && isInteger(type.base) && isInteger(first.base);
    case kSelect: return operands == 3;
    case kAbs: return operands == 1 && isInteger(type.base);
    case kClamp:
    case kMad24: return operands == 3 && isInteger(type.base);
    default: return operands == 2 && isInteger(type.base);
  }
}

inline Node* builtinCall(ExpressionBuilder& build, Node* call) {
  call->builtin = &builtinNamed(call->name->text());
  const Type* type = call->type = builtinResult(build, *call);
  Node* operands[4] = {};
  std::size_t count = 0;
  for (Node* argument = call->lhs; argument != nullptr && count < 4; argument = argument->next)
    operands[count++] = argument;
  const Arithmetic arithmetic = call->builtin->arithmetic();
  if (!isPlainArithmetic(*call, arithmetic, count)) return call;

  for (std::size_t i = 0; i < count; ++i) operands[i]->next = nullptr;
  const auto apply = [&](Op op, Node* lhs, Node* rhs) { return build.operation(*call, op, type, lhs, rhs); };
  const auto in24Bits = [&](Node* operand) { return apply(Op::Within, operand, build.integer(*call, 24)); };
  const auto product = [&] { return apply(Op::Multiply, in24Bits(operands[0]), in24Bits(operands[1])); };
  switch (arithmetic) {
    case kExpect: return build.make(Node::Kind::Cast, *call, build.number(Scalar::Long), operands[0]);
    case kSelect: return build.select(*call, type, operands[2], operands[1], operands[0]);
    case kAbs: {
      const Type* given = operands[0]->type->isSignedChar ? build.number(Scalar::Int) : operands[0]->type;
      return build.cast(build.operation(*call, Op::Abs, given, operands[0], build.integer(*call, 0)), type);
    }
    case kMin: return apply(Op::Min, operands[0], operands[1]);
    case kMax: return apply(Op::Max, operands[0], operands[1]);
    case kClamp: return apply(Op::Min, apply(Op::Max, operands[0], operands[1]), operands[2]);
    case kMul24: return product();
    case kMad24: return apply(Op::Add, product(), operands[2]);
    default: return build.make(Node::Kind::Cast, *call, type, operands[0]);
  }
}

}  // namespace clrun::CLRUN_DETAIL
