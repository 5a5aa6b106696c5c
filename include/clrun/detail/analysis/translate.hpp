#pragma once

// Translates a kernel's tree into Code, in one walk and in the order in which clang evaluates things. Each
// call of a helper gets a copy of its body, with registers of its own.

#include <atomic>

#include "builtin_code.hpp"

namespace clrun::CLRUN_DETAIL {

class Translator {
 public:
  Translator(const Vocabulary& vocabulary, std::size_t& budget) : out(vocabulary, budget) {}

  Emitter out;
  List<const Type*> castTypes;
  std::size_t privateBytes = 0;  // This is for one item. It is all ones if it is not known.

  void translate(const Entity& kernel) {
    Code& code = out.code;
    out.at = kernel.body;
    std::uint32_t index = 0;
    for (const Entity* parameter = kernel.parameters; parameter != nullptr;
         parameter = parameter->next, ++index) {
      const Type& type = *parameter->type;
      if (type.isAddress()) code.objects.push({index, type.target->space});
      if (type.isImage) code.objects.push({index, Space::Global}).isImage = true;
    }
    code.arrays = static_cast<std::uint32_t>(code.objects.size());
    if (code.arrays > kMaxArrays)
      out.vocabulary.giveUp(*kernel.name, {"it has more than ", kMaxArrays, " arrays"});
    List<Argument> arguments;
    std::uint32_t object = index = 0;
    for (const Entity* parameter = kernel.parameters; parameter != nullptr;
         parameter = parameter->next, ++index) {
      arguments.push({kernel.body, out.top});
      if (parameter->type->isAddress() || parameter->type->isImage) {
        if (parameter->type->isImage) addSides(code.objects[object]);
        out.make(Kind::Address, Scalar::Struct, kNone, kNone, object++);
        continue;
      }
      for (const Leaf& leaf : leavesOf(*parameter->type)) {
        const std::size_t number = kArrayBytes + code.arrays + code.inputs.size();
        const bool isSampler = parameter->type->isSampler;
        const bool isGiven =
            (isSampler || (leaf.type->isNumber() && leaf.type->base != Scalar::Half)) && number < kMaxNumbers;
        if (isGiven) code.inputs.push({index, static_cast<std::uint32_t>(leaf.offset), scalarOf(*leaf.type)});
        out.make(isGiven ? Kind::Number : Kind::Unknown, scalarOf(*leaf.type), kNone, kNone,
                 static_cast<std::int64_t>(number));
        if (leaf.type->kind == Type::Kind::Pointer) out.last().flags = Instruction::kPointer;
      }
    }
    inlineBody(kernel, *kernel.body, arguments);
    out.finish();
  }

 private:
  using Kind = Instruction::Kind;
  using Syntax = Node::Kind;

  // Where the statements that leave a construct go.
  struct Exits {
    std::uint32_t onBreak = 0, onContinue = 0, onReturn = 0;
    Register result = kNone;
  };

  void addSides(Object& image) {
    Code& code = out.code;
    const std::size_t number = kArrayBytes + code.arrays + code.inputs.size();
    if (number + 3 > kMaxNumbers) return;
    image.sides = static_cast<std::uint32_t>(number);
    for (std::uint32_t side = 0; side < 3; ++side) code.inputs.push({image.parameter, side, Scalar::Int});
  }

  // Variables

  static bool liesInMemory(const Entity& variable) {
    return variable.isInMemory || variable.isStatic || variable.type->space == Space::Local ||
           !fitsRegisters(*variable.type);
  }

  Place placeOf(const Entity& variable, const Node& node) {
    if (variable.isStatic && std::exchange(variable.slotOwner, id_) != id_) {
      variable.slot = out.addObject(*variable.type, Space::Constant, &variable);
      addTable(variable);
    }
    if (variable.type->space == Space::Local) out.effect(kSeesGroups | kLocalMemory);
    if (variable.isStatic && !isFixed(variable)) out.effect(kState);
    return liesInMemory(variable) ? out.placeOfObject(variable.slot, node, *variable.type)
                                  : Place{&node, variable.type, variable.slot};
  }

  static bool isFixed(const Entity& variable) {
    return variable.type->isConst || variable.type->space == Space::Constant;
  }

  // Keeps the values of a constant array of integers, since they may be indices.
  void addTable(const Entity& variable) {
    Object& object = out.code.objects.back();
    const Node* parts = variable.body;
    if (parts == nullptr || parts->kind != Syntax::Parts || parts->isUnclear || !isFixed(variable) ||
        object.bytes > 4096 * object.grain)
      return;
    for (const Node* part = parts->lhs; part != nullptr; part = part->next) {
      if (!part->lhs->isConstant() || sizeOf(*part->type) != object.grain) return;
    }
    List<std::int64_t>& tables = out.code.tables;
    const std::size_t start = tables.size();
    tables.growTo(start + object.bytes / object.grain);
    for (const Node* part = parts->lhs; part != nullptr; part = part->next)
      tables[start + static_cast<std::size_t>(part->value) / object.grain] = part->lhs->value;
    object.table = static_cast<std::uint32_t>(start + 1);
  }

  std::uint32_t addPrivateObject(const Type& type, const Entity* variable = nullptr) {
    const std::size_t size = sizeOf(type);
    if (privateBytes != kMaxSize)
      privateBytes =
          size == 0 && !type.isOpaque() ? kMaxSize : std::min<std::size_t>(privateBytes + size, 1 << 30);
    return out.addObject(type, Space::Private, variable);
  }

  // Gives the variable its registers or its object.
  Place introduce(const Entity& variable, const Node& node) {
    const Type& type = *variable.type;
    variable.slot = type.space == Space::Local ? out.addObject(type, Space::Local, &variable)
                    : liesInMemory(variable)   ? addPrivateObject(type, &variable)
                                               : out.reserve(leavesOf(type).size());
    return placeOf(variable, node);
  }

  void declare(const Node& node) {
    const Entity& variable = *node.entity;
    if (variable.isStatic) return;
    const Register before = out.top;
    const Place place = introduce(variable, node);
    const Register kept = place.isInMemory ? before : out.top;
    if (node.lhs != nullptr && node.lhs->kind == Syntax::Parts) {
      fill(place, variable.slot, *node.lhs);
    } else if (node.lhs != nullptr) {
      out.store(place, value(*node.lhs));
    } else if (!place.isInMemory) {
      out.store(place, out.opaque(*variable.type, kNone, Kind::Unset));
    } else if (variable.type->space != Space::Local) {
      out.emit(Kind::Clear, Scalar::Struct, out.opaque(anyPointer_, kNone, Kind::Unset), kNone,
               variable.slot);
    }
    out.top = kept;
  }

  // `object` is that of a place in memory.
  void fill(const Place& place, std::uint32_t object, const Node& parts) {
    const Register kept = out.top;
    const bool isClear = !parts.isUnclear && sizeOf(*parts.type) != 0;
    const List<Leaf> leaves = leavesOf(*place.type);
    Register unclear = kNone;
    if (!isClear)
      forEachPart(parts,
                  [&](const Node& part) { unclear = out.gather(value(part), part, unclear, Kind::Unknown); });
    if (place.isInMemory) {
      out.emit(Kind::Clear, Scalar::Struct,
               isClear ? out.constant(0) : out.make(Kind::Unknown, Scalar::Struct, unclear), kNone, object);
    } else if (!isClear) {
      out.store(place, out.opaque(*place.type, unclear));
    } else {
      for (Register i = 0; i < leaves.size(); ++i)
        out.emit(Kind::Constant, scalarOf(*leaves[i].type)).result = place.base + i;
    }
    for (const Node* part = parts.lhs; isClear && part != nullptr; part = part->next) {
      Place own{place.node, part->type, place.base, place.isInMemory, part->value};
      while (!place.isInMemory && leaves[own.base - place.base].offset < part->value) ++own.base;
      out.store(own, value(*part->lhs));
      out.top = kept;
    }
  }

  static void forEachPart(const Node& braces, FunctionRef<void(const Node&)> visit) {
    for (const Node* part = braces.lhs; part != nullptr; part = part->next)
      part->kind == Syntax::Braces ? forEachPart(*part, visit) : visit(*part);
  }

  // Places

  Place temporary(const Node& node) {
    const bool hasRegisters = fitsRegisters(*node.type);
    if (node.kind != Syntax::Parts && hasRegisters) return {&node, node.type, value(node)};
    const std::uint32_t object = hasRegisters ? 0
                                 : node.kind == Syntax::Parts && node.lhs == nullptr
                                     ? out.addObject(*node.type, Space::Constant)
                                     : addPrivateObject(*node.type);
    const Place place = hasRegisters ? Place{&node, node.type, out.reserve(leavesOf(*node.type).size())}
                                     : out.placeOfObject(object, node, *node.type);
    node.kind == Syntax::Parts ? fill(place, object, node) : out.store(place, value(node));
    return place;
  }

  // The compiler knows where a member of a packed struct lies, and assumes no more of it than that allows.
  static std::size_t alignmentAt(const Node& place) {
    std::size_t alignment = alignmentOf(*place.type);
    const Node* base = place.lhs;
    for (; base->kind == Syntax::Index || base->kind == Syntax::Address || base->kind == Syntax::Member ||
           (base->kind == Syntax::Dereference && base->type->kind != Type::Kind::Pointer);
         base = base->lhs) {
      if (base->kind == Syntax::Member && base->type->kind == Type::Kind::Pointer) break;
      if (base->kind == Syntax::Member &&
          (alignmentOf(*base->lhs->type) < alignment ||
           base->entity->value % static_cast<std::int64_t>(std::max<std::size_t>(alignment, 1)) != 0))
        alignment = 1;
    }
    return alignment;
  }

  Place locate(const Node& node) {
    const Nesting nesting(depth_, out.vocabulary, *node.first);
    if (node.kind == Syntax::Variable) return placeOf(*node.entity, node);
    if (node.kind == Syntax::Dereference) {
      const Register pointer = value(*node.lhs);
      Place place{&node, node.type, node.lhs->type->isAddress() ? pointer : out.opaque(anyPointer_, pointer)};
      place.isInMemory = true;
      place.alignment = alignmentAt(node);
      return place;
    }
    if (node.kind != Syntax::Member && node.kind != Syntax::Lanes) return temporary(node);
    Place place = locate(*node.lhs);
    const Type& whole = *std::exchange(place.type, node.type);
    if (node.kind == Syntax::Lanes) {
      if (node.rhs != nullptr) value(*node.rhs);
      std::uint64_t lanes = place.vector != nullptr ? 0 : bitsOf(node.value);
      for (std::size_t i = 0; place.vector != nullptr && i < node.type->count; ++i)
        lanes |= (place.lanes >> 4 * (bitsOf(node.value) >> 4 * i & 15) & 15) << 4 * i;
      place.lanes = lanes;
      place.areLanesKnown = place.areLanesKnown && node.rhs == nullptr;
      if (place.vector == nullptr) place.vector = &whole;
    } else if (!place.isInMemory) {
      for (const Entity* member = whole.record->members; member != node.entity; member = member->next)
        place.base += static_cast<Register>(leavesOf(*member->type).size());
    } else if (sizeOf(whole) != 0) {
      place.offset += node.entity->value;
      if (whole.isVolatile) place.flags |= Instruction::kVolatile;
    } else {
      place.base =
          out.make(Kind::Index, Scalar::Struct, place.base, out.make(Kind::Unknown, Scalar::Long), 1);
    }
    return place;
  }

  Register addressOf(const Node& node) {
    Place place = locate(node);
    if (!place.isInMemory) {
      const Register contents = out.load(place);
      place = out.placeOfObject(addPrivateObject(*node.type), node, *node.type);
      out.store(place, contents);
    }
    if (place.vector != nullptr)
      return out.make(Kind::Index, Scalar::Struct, place.base, out.make(Kind::Unknown, Scalar::Long), 1);
    return place.offset == 0
               ? place.base
               : out.make(Kind::Index, Scalar::Struct, place.base, out.constant(place.offset), 1);
  }

  // Expressions

  // A variable's value lies in its own registers, which a `later` operand may assign to.
  Register valueBefore(const Node& node, const Node* later) {
    const Register result = value(node);
    for (; later != nullptr; later = later->next) {
      if (later->assigns) return out.copy(result, *node.type);
    }
    return result;
  }

  Register convert(const Node& node) {
    const Type &from = *node.lhs->type, &to = *node.type;
    const Register operand = value(*node.lhs), first = out.top;
    if (to.isAddress() && from.isAddress()) {
      if (areSame(*to.target, *from.target) && alignmentOf(*to.target) <= alignmentOf(*from.target))
        return operand;
      // An access to a part of a struct or an array may assume the alignment of the whole.
      const bool hasParts = to.target->record != nullptr || to.target->kind == Type::Kind::Array;
      out.emit(Kind::Effect, Scalar::Struct, kNone, operand, hasParts ? kCastsToStruct : 0).bytes =
          static_cast<std::uint32_t>(castTypes.size());
      castTypes.push(to.target);
      return operand;
    }
    if ((to.record != nullptr && to.record == from.record) || (to.isOpaque() && from.isOpaque()))
      return operand;
    if (to.isOpaque() && to.size == 1)
      return out.make(Kind::Unknown, Scalar::Struct);  // This is a cast to void.
    if (!to.isNumber() || !from.isNumber() || (from.isVector() && from.count != to.count))
      return out.opaque(to, out.gather(operand, *node.lhs, kNone, Kind::Unknown));
    if (areSame(from, to)) return operand;
    // A true bool becomes all ones in a vector.
    const bool spreadsTruth = to.isVector() && from.base == Scalar::Boolean;
    for (Register lane = 0; lane < to.count; ++lane) {
      out.make(spreadsTruth ? Kind::Mix : Kind::Compute, to.base, operand + (from.isVector() ? lane : 0),
               kNone, static_cast<std::int64_t>(from.base));
      out.last().op = Op::Cast;
    }
    return first;
  }

  Register binary(const Node& node) {
    const Type& type = *node.lhs->type;
    Register a = valueBefore(*node.lhs, node.rhs), b = value(*node.rhs);
    if (node.isSwapped) std::swap(a, b);
    const Register first = out.top;
    for (Register lane = 0; lane < type.count; ++lane)
      out.compute(node.op, scalarOf(type), a + lane, b + lane);
    if (type.isAddress()) out.locateLast(node);
    if (node.op < Op::Less || !type.isVector()) return first;
    const Register zero = out.constant(0);
    for (Register lane = 0; lane < type.count; ++lane)
      out.compute(Op::Subtract, node.type->base, zero, first + lane);
    return zero + 1;
  }

  // Something opaque may be a vector, for which both sides are evaluated.
  Register blindChoice(const Node& node) {
    Register all = value(node.cond != nullptr ? *node.cond : *node.lhs);
    for (const Node* side : {node.rhs, node.then, node.otherwise}) {
      if (side == nullptr) continue;
      const std::uint32_t skipped = out.newLabel();
      out.jumpUnless(out.make(Kind::Unknown, Scalar::Boolean, all), skipped);
      out.gather(value(*side), *side, kNone, Kind::Unknown);
      out.place(skipped);
    }
    return out.opaque(*node.type, all);
  }

  Register choice(const Node& node) {
    const Node& cond = node.kind == Syntax::Logical ? *node.lhs : *node.cond;
    if (node.type->isOpaque() && (cond.type->isOpaque() || node.kind == Syntax::Logical))
      return blindChoice(node);
    const Place result{&node, node.type, out.reserve(leavesOf(*node.type).size())};
    const Register kept = out.top;
    const std::uint32_t second = out.newLabel(), end = out.newLabel();
    const auto side = [&](const Node* given, std::int64_t truth) {
      out.store(result, given != nullptr ? value(*given) : out.constant(truth));
      out.top = kept;
    };
    out.jumpUnless(value(cond), second, cond);
    out.last().set(Instruction::kShortCircuits, node.kind == Syntax::Logical);
    side(node.kind == Syntax::Choice ? node.then : node.op == Op::BitAnd ? node.rhs : nullptr, 1);
    out.jump(end);
    out.place(second);
    side(node.kind == Syntax::Choice ? node.otherwise : node.op == Op::BitOr ? node.rhs : nullptr, 0);
    out.place(end);
    return result.base;
  }

  Register select(const Node& node) {
    const Register cond = value(*node.cond), then = value(*node.then), otherwise = value(*node.otherwise),
                   first = out.top;
    if (!node.type->isNumber() || !node.cond->type->isNumber() || node.cond->type->count != node.type->count)
      return out.opaque(*node.type, cond);
    for (Register lane = 0; lane < node.type->count; ++lane) {
      out.make(Kind::Select, node.type->base, then + lane, otherwise + lane);
      out.last().c = cond + lane;
    }
    return first;
  }

  Register assign(const Node& node) {
    const Register outer[] = {operand_, previous_};
    const Register operand =
        node.rhs->kind == Syntax::Constant && node.lhs != nullptr ? kNone : valueBefore(*node.rhs, node.lhs);
    const Place place = node.lhs != nullptr ? locate(*node.lhs) : Place{};
    if (node.lhs != nullptr && (node.lhs->kind == Syntax::Opaque || node.lhs->kind == Syntax::Call))
      out.vocabulary.giveUp(*node.first, {"what is assigned to is not known"});
    const Register previous = node.value == 0  ? kNone
                              : node.isPostfix ? out.copy(out.load(place), *node.type)
                                               : out.load(place);
    operand_ = operand;
    previous_ = previous;
    const Register result = value(*node.then);
    if (node.lhs != nullptr) out.store(place, result);
    operand_ = outer[0];
    previous_ = outer[1];
    return node.isPostfix ? previous : result;
  }

  Register inlineBody(const Entity& function, const Node& call, const List<Argument>& arguments) {
    const Exits outer = exits_;
    exits_ = {0, 0, out.newLabel(), out.opaque(*function.type, kNone, Kind::Unset)};
    const Register result = exits_.result, kept = out.top;
    const Entity* parameter = function.parameters;
    for (std::size_t i = 0; i < arguments.size(); ++i, parameter = parameter->next)
      out.store(introduce(*parameter, call), arguments[i].value);
    for (const Entity* label = function.labels; label != nullptr; label = label->next)
      label->slot = out.newLabel();
    statement(function.body);
    out.top = kept;
    out.place(exits_.onReturn);
    exits_ = outer;
    return result;
  }

  // An assert is evaluated only in debug mode.
  Register assertion(const Node& node) {
    const std::uint32_t skipped = out.newLabel();
    out.jumpUnless(out.make(Kind::Unknown, Scalar::Boolean), skipped, node);
    if (node.lhs != nullptr) value(*node.lhs);
    out.place(skipped);
    return out.opaque(*node.type, kNone);
  }

  Register call(const Node& node) {
    if (calls(node, Role::Assert)) return assertion(node);
    if (calls(node, Role::Unevaluated)) return out.opaque(*node.type, kNone);
    List<Argument> arguments;
    for (const Node* argument = node.lhs; argument != nullptr; argument = argument->next)
      arguments.push({argument, valueBefore(*argument, argument->next)});
    out.at = &node;
    if (node.entity == nullptr) return BuiltinCode(out, node, arguments).write();
    const Entity& helper = *node.entity;
    if (helper.problem != nullptr) throw NotUnderstood{helper.problem};
    if (node.isUnclear)
      out.vocabulary.giveUp(*node.name, {"the call does not fit ", node.name->text(),
                                         ", and may mean a built-in function or another overload"});
    if (helper.body == nullptr) out.vocabulary.giveUp(*node.name, {node.name->text(), " has no body"});
    if (helper.isKernel) out.effect(kCallsKernel);
    return inlineBody(helper, node, arguments);
  }

  Register value(const Node& node) {
    const Nesting nesting(depth_, out.vocabulary, *node.first);
    out.at = &node;
    switch (node.kind) {
      case Syntax::Constant:
        return out.make(node.type->isAddress() ? Kind::Address : Kind::Constant, scalarOf(*node.type), kNone,
                        kNone, node.type->isAddress() ? -1 : node.value);
      case Syntax::Opaque: {
        if (node.isUnclear)
          out.vocabulary.giveUp(*node.first, {"'", node.first->text(), "' is not declared"});
        Register all = kNone;
        for (const Node* operand : {node.lhs, node.rhs})
          all = operand != nullptr ? out.gather(value(*operand), *operand, all, Kind::Unknown) : all;
        return out.opaque(*node.type, all, all == kNone ? Kind::Mix : Kind::Unknown,
                          static_cast<std::int64_t>(checksum(node.first->text()) >> 2));
      }
      case Syntax::Binary: return binary(node);
      case Syntax::Logical:
      case Syntax::Choice: return choice(node);
      case Syntax::Select: return select(node);
      case Syntax::Comma: value(*node.lhs); return value(*node.rhs);
      case Syntax::Assign: return assign(node);
      case Syntax::Operand: return operand_;
      case Syntax::Previous: return previous_;
      case Syntax::Address: return addressOf(*node.lhs);
      case Syntax::Index: {
        const Register pointer = valueBefore(*node.lhs, node.rhs);
        return out.make(Kind::Index, Scalar::Struct, pointer, value(*node.rhs), node.value);
      }
      case Syntax::Cast: return convert(node);
      case Syntax::Call: return call(node);
      case Syntax::Block: return blockValue(node);
      default:
        if (node.kind > Syntax::Parts || node.kind == Syntax::Braces)
          out.vocabulary.giveUp(*node.first, {"this is not an expression"});
        return node.type->kind == Type::Kind::Array ? addressOf(node) : out.load(locate(node));
    }
  }

  Register blockValue(const Node& block) {
    const Place result{&block, block.type, out.opaque(*block.type, kNone, Kind::Unset)};
    for (const Node* last = block.lhs; last != nullptr; last = last->next) {
      const bool isValue = last->next == nullptr && (last->kind < Syntax::Block || !last->type->isOpaque());
      isValue ? out.store(result, value(*last)) : statement(last, true);
    }
    return result.base;
  }

  // Statements

  void loop(const Node& node) {
    const Exits outer = exits_;
    const std::uint32_t start = out.newLabel();
    exits_.onBreak = out.newLabel();
    exits_.onContinue = out.newLabel();
    const Register kept = out.top;
    const auto test = [&] {
      if (node.cond != nullptr && !node.cond->isConstant())
        out.jumpUnless(value(*node.cond), exits_.onBreak, *node.cond);
      out.top = kept;
    };
    // "do ... while (0)" is how macros make one statement of several.
    const bool repeats = node.cond == nullptr || !node.cond->isConstant() || node.cond->value != 0;
    out.place(start);
    if (node.kind == Syntax::Loop) repeats ? test() : out.jump(exits_.onBreak);
    statement(node.then);
    out.place(exits_.onContinue);
    node.kind == Syntax::Loop ? statement(node.lhs) : test();
    if (repeats) out.jump(start);
    if (repeats) out.locateLast(node.cond != nullptr ? *node.cond : node);
    out.place(exits_.onBreak);
    exits_ = outer;
  }

  void switchOn(const Node& node) {
    const Register chosen = value(*node.cond), kept = out.top;
    const std::uint32_t outer = std::exchange(exits_.onBreak, out.newLabel());
    std::uint32_t otherwise = exits_.onBreak;
    for (const Entity* label = node.entity; label != nullptr; label = label->next) {
      label->slot = out.newLabel();
      if (label->body == nullptr) {
        otherwise = label->slot;
        continue;
      }
      const Register matches =
          node.cond->type->isInteger()
              ? out.compute(Op::Equal, node.cond->type->base, chosen, value(*label->body))
              : out.make(Kind::Unknown, Scalar::Boolean, chosen);
      out.jumpUnless(out.compute(Op::Equal, Scalar::Int, matches, out.constant(0)), label->slot, *node.cond);
      out.top = kept;
    }
    out.jump(otherwise);
    statement(node.then);
    out.place(std::exchange(exits_.onBreak, outer));
  }

  // A declaration is a Block of Declare nodes, whose variables last until the enclosing block ends.
  void statement(const Node* node, bool mayDeclare = false) {
    if (node == nullptr) return;
    const Nesting nesting(depth_, out.vocabulary, *node->first);
    const Register kept = out.top;
    out.at = node;
    switch (node->kind) {
      case Syntax::Declare: return declare(*node);
      case Syntax::Block:
        for (const Node* part = node->lhs; part != nullptr; part = part->next) statement(part, true);
        if (mayDeclare && node->lhs != nullptr && node->lhs->kind == Syntax::Declare) return;
        break;
      case Syntax::If: {
        const std::uint32_t second = out.newLabel(), end = out.newLabel();
        out.jumpUnless(value(*node->cond), second, *node->cond);
        out.top = kept;
        statement(node->then);
        if (node->otherwise != nullptr) out.jump(end);
        out.place(second);
        statement(node->otherwise);
        if (node->otherwise != nullptr) out.place(end);
        break;
      }
      case Syntax::Loop:
      case Syntax::DoLoop: loop(*node); break;
      case Syntax::Switch: switchOn(*node); break;
      // A goto may come back to a label past a declaration, whose variable then keeps its value.
      case Syntax::Label:
        out.place(node->entity->slot, node->first->isIn(" case default ") ? out.top : kNone);
        break;
      case Syntax::Goto:
        out.jump(node->entity->slot);
        out.locateLast(*node);
        break;
      case Syntax::Break: out.jump(exits_.onBreak); break;
      case Syntax::Continue: out.jump(exits_.onContinue); break;
      case Syntax::Return:
        if (node->lhs != nullptr) {
          const Register result = value(*node->lhs);
          out.store({node, node->lhs->type, exits_.result}, result);
        }
        out.jump(exits_.onReturn);
        out.last().flags = Instruction::kReturns;
        break;
      case Syntax::Assembly: out.vocabulary.giveUp(*node->first, {"inline assembly is not followed"});
      default: value(*node);
    }
    out.top = kept;
  }

  static inline std::atomic<std::uint32_t> made{0};
  const std::uint32_t id_ = ++made;
  const Type anyPointer_{Type::Kind::Pointer};
  Exits exits_;
  Register operand_ = kNone, previous_ = kNone;
  std::size_t depth_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
