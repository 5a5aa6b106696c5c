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

inline const Type* builtinResult(ExpressionBuilder& build, const Node& call) {
  std::string_view name = call.name->text();
  const Builtin kind = builtinNamed(name);
  const Node* last = call.lhs;
  while (last != nullptr && last->next != nullptr) last = last->next;
  if (kind == Builtin::Grid) return name == "get_work_dim" ? build.number(Scalar::UInt) : build.sizeType();
  if (kind == Builtin::SubGroup && startsWith(name, "get_")) return build.number(Scalar::UInt);
  if (last == nullptr) return build.opaque;
  const Type& first = *call.lhs->type;
  if (take(name, "convert_") || take(name, "as_")) {
    const Type* named = build.builtinTypeNamed(name.substr(0, name.find('_')));
    return named != nullptr ? named : build.opaque;
  }
  if (kind == Builtin::Vector) {
    const VectorAccess access = vectorAccessOf(name);
    if (!last->type->isAddress() || !last->type->target->isNumber()) return build.opaque;
    return build.number(access.ofHalves ? Scalar::Float : last->type->target->base, access.lanes);
  }
  if (kind == Builtin::Atomic)
    return contains(name, "compare") || contains(name, "flag") ? build.number(Scalar::Int)
           : first.isAddress()                                 ? first.target
                                                               : build.opaque;
  if (kind == Builtin::Image)
    return !isOneOf(name, " read_imagei read_imageui ")
               ? build.opaque
               : build.number(name == "read_imagei" ? Scalar::Int : Scalar::UInt, 4);
  if (isOneOf(name, " any all get_image_width get_image_height get_image_depth "))
    return build.number(Scalar::Int);
  if (kind == Builtin::Barrier || kind == Builtin::SubGroup)
    return (contains(name, "_reduce_") || contains(name, "_scan_") || contains(name, "broadcast")) &&
                   first.isNumber() && !first.isEnum && first.base >= Scalar::Int
               ? &first
               : build.opaque;
  if (kind == Builtin::Unknown || kind > Builtin::WritesLast || startsWith(name, "get_")) return build.opaque;
  if (startsWith(name, "shuffle"))
    return first.isVector() && last->type->isVector() ? build.number(first.base, last->type->count)
                                                      : build.opaque;

  const Type* type = overloadType(build, call.lhs, name == "mul24" || name == "mad24");
  if (name == "select") {
    const bool hasOverload = first.isNumber() && !first.isSignedChar && first.base != Scalar::Boolean;
    const bool areAlike =
        call.lhs->next != nullptr && hasOverload && areIdentical(first, *call.lhs->next->type);
    return areAlike && (first.isVector() || !last->type->isVector()) ? build.number(first.base, first.count)
           : first.isVector()                                        ? &first
                                                                     : build.opaque;
  }
  if (!type->isNumber() || name == "upsample" || name == "nan") return build.opaque;
  // A real number that is given to a function of integers is converted to one of them.
  if (!isInteger(type->base) && isOneOf(name, kIntegerFunctions) && !isOneOf(name, " min max clamp "))
    return build.opaque;
  const bool isOfFloatsOnly = startsWith(name, "half_") || startsWith(name, "native_");
  if (isOfFloatsOnly && type->base != Scalar::Float) return build.opaque;
  if (isOneOf(name, " pown rootn ldexp ") && !areSame(*type, first)) return build.opaque;
  if (kind == Builtin::Reducing) return build.number(type->base);
  if (name == "ilogb") return build.number(Scalar::Int, type->count);
  if (isOneOf(name, kComparingFunctions)) return build.truthType(*type);
  if (isInteger(type->base) &&
      (type->base == Scalar::Boolean || (!isOneOf(name, kIntegerFunctions) && name != "bitselect")))
    return build.opaque;
  return startsWith(name, "abs") && isInteger(type->base)
             ? build.number(ExpressionBuilder::withSignOf(type->base, false), type->count)
             : type;
}

inline Node* builtinCall(ExpressionBuilder& build, Node* call) {
  const Type* type = call->type = builtinResult(build, *call);
  const std::string_view name = call->name->text();
  Node* operands[4] = {};
  std::size_t count = 0;
  for (Node* argument = call->lhs; argument != nullptr && count < 4; argument = argument->next)
    operands[count++] = argument;
  const bool isHint = name == "__builtin_expect";
  if (count == 0 || (!type->isNumber() && !isHint)) return call;
  const Type& first = *operands[0]->type;
  const bool isWhole = isInteger(type->base);
  // A conversion without a suffix rounds as a cast does, and integers of one width have the same bits.
  const bool isCast =
      count == 1 && first.isNumber() && first.count == type->count &&
      (startsWith(name, "convert_")
           ? name.rfind('_') == 7 || (isWhole && isInteger(first.base) && !contains(name, "_sat"))
           : startsWith(name, "as_") && isWhole && isInteger(first.base));
  const std::size_t wanted = isOneOf(name, " clamp mad24 select ")               ? 3
                             : isOneOf(name, " min max mul24 __builtin_expect ") ? 2
                             : name == "abs"                                     ? 1
                                                                                 : 0;
  if (!isCast && (count != wanted || (!isWhole && !isHint && name != "select"))) return call;
  for (std::size_t i = 0; i < count; ++i) operands[i]->next = nullptr;
  const auto apply = [&](Op op, Node* lhs, Node* rhs) { return build.operation(*call, op, type, lhs, rhs); };
  if (isCast || isHint)
    return build.make(Node::Kind::Cast, *call, isHint ? build.number(Scalar::Long) : type, operands[0]);
  if (name == "select") return build.select(*call, type, operands[2], operands[1], operands[0]);
  if (name == "abs")
    return build.cast(build.operation(*call, Op::Abs, first.isSignedChar ? build.number(Scalar::Int) : &first,
                                      operands[0], build.integer(*call, 0)),
                      type);
  for (std::size_t i = 0; i < 2 && name.back() == '4'; ++i)
    operands[i] = apply(Op::Within, operands[i], build.integer(*call, 24));
  Node* result = apply(name.back() == '4' ? Op::Multiply
                       : name == "min"    ? Op::Min
                                          : Op::Max,
                       operands[0], operands[1]);
  return count == 3 ? apply(name == "mad24" ? Op::Add : Op::Min, result, operands[2]) : result;
}

}  // namespace clrun::CLRUN_DETAIL
