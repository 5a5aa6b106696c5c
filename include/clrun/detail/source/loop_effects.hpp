#pragma once

// What a loop or a switch may change, and how it may be left, from its syntax alone.

#include "syntax.hpp"

namespace clrun::CLRUN_DETAIL {

class LoopEffects {
 public:
  struct Change {
    const Entity* variable;
    std::size_t times;
    bool accumulates;  // each new value is computed from the old one
  };

  // `nodes` counts the work.
  CLRUN_COLD LoopEffects(const Node& loop, std::size_t& nodes) : nodes_(nodes) {
    if (loop.kind != Node::Kind::Switch) walk(loop.a, true, true);
    walk(loop.b, true, true);
    walk(loop.c, true, true);
  }

  std::vector<Change> changes;
  bool breaks = false, continues = false, returns = false;

  CLRUN_COLD std::size_t timesChanged(const Entity* variable) const {
    for (const Change& change : changes) {
      if (change.variable == variable) return change.times;
    }
    return 0;
  }

 private:
  // The flags say whether a `break` and a `continue` here would be the loop's own.
  CLRUN_COLD void walk(const Node* list, bool ownBreak, bool ownContinue) {
    using Kind = Node::Kind;
    for (const Node* node = list; node != nullptr; node = node->next, ++nodes_) {
      breaks = breaks || (ownBreak && node->kind == Kind::Break);
      continues = continues || (ownContinue && node->kind == Kind::Continue);
      returns = returns || node->kind == Kind::Return;
      if (node->kind == Kind::Assign) add(*node);
      const bool loops = node->kind == Kind::Loop || node->kind == Kind::DoLoop;
      for (const Node* child : {node->a, node->b, node->c})
        walk(child, ownBreak && !loops && node->kind != Kind::Switch, ownContinue && !loops);
    }
  }

  CLRUN_COLD static bool feeds(const Entity* variable, const Node* value) {
    if (value->kind == Node::Kind::Binary) return feeds(variable, value->a) || feeds(variable, value->b);
    if (value->kind == Node::Kind::Call && value->entity == nullptr) {
      for (const Node* argument = value->a; argument != nullptr; argument = argument->next) {
        if (feeds(variable, argument)) return true;
      }
    }
    return value->kind == Node::Kind::Current ||
           (value->kind == Node::Kind::Variable && value->entity == variable);
  }

  CLRUN_COLD void add(const Node& assignment) {
    const Node* target = assignment.a;
    while (target->kind == Node::Kind::Lanes) target = target->a;
    if (target->kind != Node::Kind::Variable || target->entity->inMemory) return;
    const bool accumulates = target == assignment.a && feeds(target->entity, assignment.b);
    nodes_ += changes.size() / 16;
    for (Change& change : changes) {
      if (change.variable != target->entity) continue;
      change = {change.variable, change.times + 1, change.accumulates && accumulates};
      return;
    }
    changes.push_back({target->entity, 1, accumulates});
  }

  std::size_t& nodes_;
};

}  // namespace clrun::CLRUN_DETAIL
