#pragma once

// Says along which axes the values of a kernel differ between its lanes. A variable has an instance for each
// lane along its axes, and a statement is repeated along its own. Axes only grow, so the writer of the copy
// goes over the kernel until none does.

#include <map>
#include <optional>

#include "copy_kind.hpp"
#include "tree_queries.hpp"

namespace clrun::CLRUN_DETAIL {

struct Lane {
  std::size_t x = 0, y = 0;
};

// How much an integer, or the bytes of a pointer, grow from one item to the next along the axis of runs. That
// holds only up to multiples of 2^32. It is empty if the growth is not known to be steady.
using LaneStep = std::optional<std::int64_t>;

// A variable of the copy.
struct LaneVariable {
  std::string name;
  LaneAxes axes = 0;
  bool mayChange = false;
  LaneStep step{};  // This is of its first value.
  bool isPointedTo = false;

  std::string nameIn(Lane lane) const {
    return cat({name, (axes & kAlongX) != 0 ? cat({"_x", lane.x}) : "",
                (axes & kAlongY) != 0 ? cat({"_y", lane.y}) : ""});
  }
};

class LaneVariables {
 public:
  // `active` are the axes that have more than one lane.
  LaneVariables(const List<const Entity*>& functions, LaneAxes active) : active(active) {
    for (const Entity* function : functions) {
      for (const Entity* parameter = function->parameters; parameter != nullptr && !function->isKernel;
           parameter = parameter->next)
        add(parameter);
      add(function);  // This holds its result, where it is written out in place of its call.
      forEachInside(*function->body, [&](const Node& node) { addVariableOf(node); });
    }
  }

  const LaneAxes active;
  LaneAxes runAxis = 0;  // Along this one, lanes may find their elements side by side.
  bool hasGrown = false;

  // It is null for a constant table, and for a parameter of the kernel that never changes. Those keep their
  // names.
  LaneVariable* find(const Entity* entity) {
    const auto found = variables_.find(entity);
    return found != variables_.end() ? &found->second : nullptr;
  }

  LaneVariable makeTemporary() { return {cat({"clrun_t", temporaries_++}), active}; }

  void widen(const Entity* entity, LaneAxes axes) {
    LaneVariable* variable = find(entity);
    if (variable == nullptr || (axes & ~variable->axes) == 0) return;
    variable->axes |= axes;
    hasGrown = true;
  }

  // Gives the axes along which a piece of code must be repeated. What it sets then has an instance for each
  // time.
  LaneAxes settle(const Node& code, LaneAxes atLeast = 0) {
    const LaneAxes axes = axesOf(code) | atLeast;
    forEachInside(code, [&](const Node& node) { widen(variableSetBy(node), axes); });
    return axes;
  }

  LaneAxes axesOf(const Node& node) {
    LaneAxes axes = isStore(node) ? active : 0;
    forEachPart(node, [&](const Node& part) { axes |= axesOf(part); });
    if (const LaneVariable* variable = find(node.entity)) axes |= variable->axes;
    if (pointsToLiteral(node)) axes |= active;
    if (calls(node, Role::Grid)) axes |= axesOfQuery(node);
    if (helperOf(node) != nullptr) axes |= ownAxesOf(*node.entity);
    return axes != 0 && isIrregular(node) ? axes | kIrregular : axes;
  }

  LaneStep stepOf(const Node& node) {
    constexpr std::int64_t kLargestFactor = 1 << 10;
    if ((axesOf(node) & runAxis) == 0) return 0;
    if (node.type->kind != Type::Kind::Pointer && !(node.type->isInteger() && node.type->size >= 4))
      return {};
    const auto sum = [&](std::int64_t leftFactor, std::int64_t rightFactor) -> LaneStep {
      const LaneStep left = stepOf(*node.lhs), right = left ? stepOf(*node.rhs) : left;
      const auto isSmall = [&](std::int64_t number) {
        return number >= -kLargestFactor && number <= kLargestFactor;
      };
      if (!right || !isSmall(*left) || !isSmall(*right) || !isSmall(leftFactor) || !isSmall(rightFactor))
        return {};
      return *left * leftFactor + *right * rightFactor;
    };
    switch (node.kind) {
      case Node::Kind::Variable: return find(node.entity)->mayChange ? LaneStep() : find(node.entity)->step;
      case Node::Kind::Cast: return stepOf(*node.lhs);
      case Node::Kind::Index: return sum(1, node.value);
      case Node::Kind::Call:
        return calls(node, Role::Grid) && node.builtin->detail == kGlobalId && node.lhs->isConstant()
                   ? 1
                   : LaneStep();
      case Node::Kind::Binary:
        if (node.lhs->type->isAddress()) return {};
        if (node.op == Op::Add || node.op == Op::Subtract) return sum(1, node.op == Op::Add ? 1 : -1);
        if (node.op == Op::Multiply && node.rhs->isConstant()) return sum(node.rhs->value, 0);
        return node.op == Op::Multiply && node.lhs->isConstant() ? sum(0, node.lhs->value) : LaneStep();
      default: return {};
    }
  }

 private:
  LaneVariable& add(const Entity* entity) {
    return variables_.try_emplace(entity, LaneVariable{cat({"clrun_v", variables_.size()})}).first->second;
  }

  // Where a pointer may reach a variable, anything may be written to it.
  void addVariableOf(const Node& node) {
    if (const Entity* set = variableSetBy(node); set != nullptr && !set->isStatic) {
      LaneVariable& variable = add(set);
      variable.mayChange = variable.mayChange || node.kind != Node::Kind::Declare;
    }
    if (node.kind != Node::Kind::Address || wholeOf(*node.lhs).kind != Node::Kind::Variable) return;
    const Entity* reached = wholeOf(*node.lhs).entity;
    if (reached->isStatic || reached->type->isConst) return;
    add(reached).mayChange = add(reached).isPointedTo = true;
    widen(reached, active);
  }

  LaneAxes axesOfQuery(const Node& call) const {
    const std::uint8_t query = call.builtin->detail;
    if (query == kGlobalLinearId || query == kLocalLinearId) return active;
    if (query > kLocalId) return 0;
    if (call.lhs == nullptr || !call.lhs->isConstant()) return active;
    const auto dimension = static_cast<std::uint32_t>(call.lhs->value);
    return dimension < 2 ? active & kAlongX << dimension : 0;
  }

  // These are what a helper's call has whatever its arguments.
  LaneAxes ownAxesOf(const Entity& helper) const {
    LaneAxes axes = 0;
    anyReached(*helper.body, [&](const Node& node) {
      if (calls(node, Role::Grid)) axes |= axesOfQuery(node);
      if (isStore(node)) axes |= active;
      return axes == active;
    });
    return axes;
  }

  // Each lane needs a compound literal of its own to write to.
  static bool pointsToLiteral(const Node& node) {
    if (node.kind != Node::Kind::Address) return false;
    const Node::Kind whole = wholeOf(*node.lhs).kind;
    return whole != Node::Kind::Variable && whole != Node::Kind::Dereference;
  }

  static bool isIrregular(const Node& node) {
    constexpr std::int64_t kShortPeriod = 64;
    if (node.kind == Node::Kind::Dereference || calls(node, Role::Vector) || calls(node, Role::ReadImage))
      return true;
    const bool wraps = node.kind == Node::Kind::Binary && (node.op == Op::Remainder || node.op == Op::BitAnd);
    return wraps && node.rhs->isConstant() && node.rhs->value <= kShortPeriod;
  }

  std::map<const Entity*, LaneVariable> variables_;
  std::size_t temporaries_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
