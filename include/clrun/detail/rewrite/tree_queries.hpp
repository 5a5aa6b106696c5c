#pragma once

// Questions about a piece of a syntax tree, for the lanes copy.

#include "../analysis/variance.hpp"

namespace clrun::CLRUN_DETAIL {

using NodeTest = FunctionRef<bool(const Node&)>;

// Whether it holds of one of the node's direct parts.
inline bool anyPart(const Node& node, NodeTest holds) {
  for (const Node* part = node.lhs; part != nullptr; part = part->next) {
    if (holds(*part)) return true;
  }
  for (const Node* part : {node.rhs, node.cond, node.then, node.otherwise}) {
    if (part != nullptr && holds(*part)) return true;
  }
  return false;
}

inline void forEachPart(const Node& node, FunctionRef<void(const Node&)> visit) {
  anyPart(node, [&](const Node& part) {
    visit(part);
    return false;
  });
}

// Whether it holds of the node, or of one inside it. Those that follow the node in its list do not count.
inline bool anyNode(const Node& node, NodeTest holds) {
  return holds(node) || anyPart(node, [&](const Node& part) { return anyNode(part, holds); });
}

inline void forEachInside(const Node& tree, FunctionRef<void(const Node&)> visit) {
  visit(tree);
  forEachPart(tree, [&](const Node& part) { forEachInside(part, visit); });
}

inline bool declaresType(const Token& token) {
  const bool opensRecord = token.isIn(" struct union ") && ((&token)[1].is("{") || (&token)[2].isIn(" { ; "));
  return opensRecord || token.isIn(" typedef enum ");
}

inline const Entity* helperOf(const Node& node) {
  return node.kind == Node::Kind::Call ? node.entity : nullptr;
}

// The same as anyNode(), and it looks into the helpers that are called too.
inline bool anyReached(const Node& tree, NodeTest holds) {
  return anyNode(tree, [&](const Node& node) {
    return holds(node) || (helperOf(node) != nullptr && anyReached(*node.entity->body, holds));
  });
}

// The variable or the memory that a member or a lane is a part of.
inline const Node& wholeOf(const Node& place) {
  return place.kind == Node::Kind::Member || place.kind == Node::Kind::Lanes ? wholeOf(*place.lhs) : place;
}

// The pointer that an address was computed from.
inline const Node& baseOf(const Node& address) {
  return address.kind == Node::Kind::Index ? baseOf(*address.lhs) : address;
}

// The place that an assignment stores to. It is null for any other node.
inline const Node* targetOf(const Node& node) {
  return node.kind == Node::Kind::Assign && node.lhs != nullptr ? &wholeOf(*node.lhs) : nullptr;
}

// The variable that the node declares or assigns, or null.
inline const Entity* variableSetBy(const Node& node) {
  if (node.kind == Node::Kind::Declare) return node.entity;
  const Node* target = targetOf(node);
  return target != nullptr && target->kind == Node::Kind::Variable ? target->entity : nullptr;
}

// Whether a place lies in a variable that is named in it, and not behind a pointer.
inline bool liesInVariable(const Node& place) {
  const Node& whole = wholeOf(place);
  if (whole.kind != Node::Kind::Dereference) return whole.kind == Node::Kind::Variable;
  const Node& base = baseOf(*whole.lhs);
  return base.kind == Node::Kind::Address && liesInVariable(*base.lhs);
}

inline bool hasMovingIndex(const Node& node) {
  const bool isIndexed = node.kind == Node::Kind::Dereference && node.lhs->kind == Node::Kind::Index;
  return isIndexed && node.type->space != Space::Constant && liesInVariable(node) &&
         !node.lhs->rhs->isConstant();
}

// Whether this very node may write behind a pointer, or to an image.
inline bool isStore(const Node& node) {
  if (const Node* target = targetOf(node)) return !liesInVariable(*target);
  if (node.builtin == nullptr || calls(node, Role::Hint)) return false;
  if (calls(node, Role::Vector)) return vectorAccessOf(node.name->text()).isStore;
  return calls(node, Role::WriteImage) ||
         anyPart(node, [](const Node& given) { return given.type->isAddress(); });
}

inline bool mayStore(const Node& tree) { return anyReached(tree, &isStore); }
inline bool hasEffects(const Node& tree) { return tree.assigns || mayStore(tree); }

inline bool hasReturn(const Node& tree) {
  return anyNode(tree, [](const Node& node) { return node.kind == Node::Kind::Return; });
}

// Whether a statement has a break or a continue that belongs to a loop around it.
inline bool leavesItsTurn(const Node& node, bool isInSwitch = false) {
  if (node.kind == Node::Kind::Continue || (node.kind == Node::Kind::Break && !isInSwitch)) return true;
  if (isLoop(node)) return false;
  isInSwitch = isInSwitch || node.kind == Node::Kind::Switch;
  return anyPart(node, [&](const Node& part) { return leavesItsTurn(part, isInSwitch); });
}

// Calls `visit` for the nodes of an expression that are evaluated whenever it is, inner ones first.
inline void forEachSureNode(const Node& node, FunctionRef<void(const Node&)> visit) {
  const auto descend = [&](const Node& part) { forEachSureNode(part, visit); };
  if (node.kind == Node::Kind::Logical) {
    descend(*node.lhs);
  } else if (node.kind == Node::Kind::Choice) {
    descend(*node.cond);
  } else if (!calls(node, Role::Unevaluated) && !node.type->isOpaque()) {
    forEachPart(node, descend);
  }
  visit(node);
}

// A "for" is a Block of its first clause and its Loop. This is about how often it turns, if it counts between
// two small constants, and else 0. It is only a hint.
inline std::size_t fewTurnsOf(const Node& statement) {
  constexpr std::int64_t kMostTurns = 9;
  const Node* start = statement.kind == Node::Kind::Block ? statement.lhs : nullptr;
  const Node* loop = start != nullptr ? start->next : nullptr;
  if (loop == nullptr || !isLoop(*loop) || loop->first != statement.first || loop->cond == nullptr) return 0;
  const Node& setting = start->name != nullptr && start->lhs != nullptr ? *start->lhs : *start;
  const Entity* counter = variableSetBy(setting);
  const Node* first = setting.kind == Node::Kind::Declare ? setting.lhs : setting.then;
  if (counter == nullptr || first == nullptr || !first->isConstant()) return 0;

  const Node* limit = nullptr;
  const bool isOpen = anyNode(*loop->cond, [&](const Node& node) {
    if (node.kind == Node::Kind::Binary && node.op == Op::Less) limit = node.rhs;
    return node.kind == Node::Kind::Variable && node.entity != counter;
  });
  if (isOpen || limit == nullptr || !limit->isConstant()) return 0;
  const std::uint64_t distance =
      bitsOf(std::max(limit->value, first->value)) - bitsOf(std::min(limit->value, first->value));
  return distance < kMostTurns ? static_cast<std::size_t>(distance) + 1 : 0;
}

// Whether a statement, or a helper that it calls, has a loop that a compiler would not unroll.
inline bool hasLongLoop(const Node& node) {
  if (fewTurnsOf(node) != 0) return hasLongLoop(*node.lhs->next->then);
  return isLoop(node) || (helperOf(node) != nullptr && hasLongLoop(*node.entity->body)) ||
         anyPart(node, &hasLongLoop);
}

}  // namespace clrun::CLRUN_DETAIL
