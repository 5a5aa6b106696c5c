#pragma once

// Which values and branches may differ between the items of a group. A variable varies if it is ever given a
// value that does, or is assigned where only some items are. That is repeated until nothing more is found.

#include "../base/find.hpp"
#include "../frontend/builtins.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool isLoop(const Node& node) {
  return node.kind == Node::Kind::Loop || node.kind == Node::Kind::DoLoop;
}

class Variance {
 public:
  explicit Variance(const List<const Entity*>& functions) {
    for (hasGrown_ = true; std::exchange(hasGrown_, false);) {
      for (const Entity* function : functions) {
        function_ = function;
        varies(function->body, false, nullptr);
      }
    }
  }

  // Whether the items of a group may go different ways in this statement, or give this barrier different
  // flags.
  bool parts(const Node& branch) const { return has(varying_, &branch); }
  // Whether this is a call of a barrier, or of a function that has one.
  bool waits(const Node& node) const {
    return node.kind == Node::Kind::Call &&
           (node.entity != nullptr ? has(waiting_, node.entity) : node.builtin->waitsForGroup());
  }

 private:
  using Kind = Node::Kind;

  static bool has(const List<const void*>& set, const void* member) { return hasItem(set, member); }
  void add(List<const void*>& set, const void* member, bool belongs) {
    if (!belongs || has(set, member)) return;
    set.push(member);
    hasGrown_ = true;
  }

  // Whether the items of a group may get different values here. Only some of them may be here if `isGuarded`.
  bool varies(const Node* node, bool isGuarded, const Node* loop) {
    if (node == nullptr) return false;
    if (isLoop(*node)) isGuarded = has(varying_, loop = node) || isGuarded;
    const bool test = varies(node->cond, isGuarded, loop);
    bool result = test;
    const Entity* parameter =
        node->kind == Kind::Call && node->entity != nullptr ? node->entity->parameters : nullptr;
    for (const Node* part = node->lhs; part != nullptr; part = part->next) {
      const bool own = varies(part, isGuarded || test, loop);
      result = result || own;
      if (parameter != nullptr) add(varying_, std::exchange(parameter, parameter->next), own);
    }
    for (const Node* part : {node->rhs, node->then, node->otherwise})
      result = varies(part, isGuarded || test || (node->kind == Kind::Logical && result), loop) || result;
    const Node* target = node->kind == Kind::Assign ? node->lhs : nullptr;
    while (target != nullptr && (target->kind == Kind::Member || target->kind == Kind::Lanes))
      target = target->lhs;
    if (target != nullptr && target->kind == Kind::Variable)
      add(varying_, target->entity, result || isGuarded);
    switch (node->kind) {
      case Kind::Declare: add(varying_, node->entity, result); break;
      case Kind::Return: add(varying_, function_, result || isGuarded); break;
      case Kind::Break:
      case Kind::Continue: add(varying_, loop, isGuarded); break;
      case Kind::Variable:
        return has(varying_, node->entity) || (node->entity->isInMemory && !node->entity->isStatic) ||
               node->entity->type->space == Space::Local;
      case Kind::Dereference:
        return result || node->type->isVolatile ||
               (node->type->space != Space::Global && node->type->space != Space::Constant);
      case Kind::Call:
        add(waiting_, function_, waits(*node));
        add(varying_, node, result && calls(*node, Role::Barrier));
        return node->entity != nullptr ? has(varying_, node->entity)
                                       : result || node->builtin->has(Builtin::kVaries);
      default: add(varying_, node, test);
    }
    return result;
  }

  List<const void*> varying_;  // These are variables, the results of functions, branches and barriers.
  List<const void*> waiting_;  // These functions have barriers.
  const Entity* function_ = nullptr;
  bool hasGrown_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
