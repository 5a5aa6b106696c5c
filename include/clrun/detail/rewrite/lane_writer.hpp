#pragma once

// Writes a kernel's body for several lanes at once. Wherever this text runs, all lanes are at the same
// statement, and each lane's own operations keep their order. The items of the kernel do not meet, so the
// order between lanes is free.
//
// - A plain statement is repeated for each lane.
// - A branch or a loop that is the same for all lanes is kept once.
// - A guard is a branch on the ids, before anything has been stored. If its lanes disagree, they start again
//   one by one.
// - Any other branch or loop runs whole for one lane after another.

#include <set>

#include "../base/find.hpp"
#include "../base/scoped_value.hpp"
#include "held_elements.hpp"

namespace clrun::CLRUN_DETAIL {

class LaneWriter {
 public:
  LaneWriter(const Unit& unit, const List<const Entity*>& functions, LaneAxes active)
      : unit_(unit),
        kernel_(*functions[0]),
        variables_(functions, active),
        speller_(unit, functions, variables_) {}

  LaneSurvey survey;

  // All arrays must be of under 2^31 bytes.
  void showRunsAlong(LaneAxes axis) { variables_.runAxis = axis; }

  // `first` is the first statement to write. Throws NotUnderstood.
  std::string writeTogether(const Node* first, const LaneShape& shape) {
    do {
      variables_.hasGrown = false;
      writeBody(first, {1, 1});
    } while (variables_.hasGrown);
    writeBody(first, shape);
    return std::move(text_);
  }

  // The body for the single item `clrun_item`.
  std::string writeAlone(const Node* first) {
    text_.clear();
    shape_ = {1, 1};
    declareChangedParameters();
    writeToTheEnd(first, "clrun_done");
    return std::move(text_);
  }

 private:
  using Kind = Node::Kind;
  using LaneText = FunctionRef<std::string(Lane)>;

  std::string spell(const Node* node, Lane lane) const { return speller_.spell(node, lane); }
  bool varies(const Node* node) { return node != nullptr && (variables_.settle(*node) & kBothAxes) != 0; }

  std::string joined(LaneAxes axes, const char* between, LaneText text) const {
    std::string all;
    for (std::size_t y = 0; y < ((axes & kAlongY) != 0 ? shape_.y : 1); ++y) {
      for (std::size_t x = 0; x < ((axes & kAlongX) != 0 ? shape_.x : 1); ++x)
        append(all, {x + y != 0 ? between : "", text({x, y})});
    }
    return all;
  }

  void repeat(LaneAxes axes, LaneText text) { append(text_, {joined(axes, "; ", text), "; "}); }

  // Notes code that each lane has a copy of.
  LaneAxes settleRepeated(const Node& code, LaneAxes atLeast = 0) {
    const LaneAxes axes = variables_.settle(code, atLeast);
    if ((axes & kBothAxes) == 0) return axes;
    survey.tokens += unrolled_ * static_cast<std::size_t>(code.end - code.first);
    survey.sharesLoop = survey.sharesLoop || isInLongLoop_;
    survey.indexesVariable = survey.indexesVariable || (unrolled_ == 1 && anyNode(code, &hasMovingIndex));
    hasStored_ = hasStored_ || mayStore(code);
    return axes;
  }

  // Whether code that is repeated whole has a long loop, other than in the helpers that were written out.
  bool keepsLongLoop(const Node& node) const {
    const auto isOfNode = [&](const LaneSpeller::Substitute& one) {
      return one.first == node.first && one.end == node.end;
    };
    if (anyOf(speller_.substitutes, isOfNode)) return false;
    if (node.kind >= Kind::Block && node.kind != Kind::Declare) return hasLongLoop(node);
    return (helperOf(node) != nullptr && hasLongLoop(*node.entity->body)) ||
           anyPart(node, [&](const Node& part) { return keepsLongLoop(part); });
  }

  // The whole body

  void writeBody(const Node* first, const LaneShape& shape) {
    text_.clear();
    survey = {};
    shape_ = shape;
    speller_.spacing = shape.spacing;
    hasStored_ = hasLooped_ = false;
    declareChangedParameters();
    for (outermost_ = first; outermost_ != nullptr && endsApart_.count(outermost_) == 0;
         outermost_ = outermost_->next)
      write(*outermost_);
    for (const Node* rest = outermost_; rest != nullptr; rest = rest->next) {
      settleRepeated(*rest, variables_.active);
      survey.hasLoopApart = survey.hasLoopApart || hasLongLoop(*rest);
    }
    writeToTheEnd(outermost_, "clrun_end");
  }

  void declareChangedParameters() {
    for (const Entity* parameter = kernel_.parameters; parameter != nullptr; parameter = parameter->next) {
      const LaneVariable* variable = variables_.find(parameter);
      if (variable == nullptr) continue;
      const std::string_view given = parameter->name->text();
      repeat(variable->axes, [&](Lane lane) {
        return cat({"__typeof__(", given, ") ", variable->nameIn(lane), " = ", given});
      });
    }
  }

  // Each lane runs the statements from `first` on, and a return ends only that lane.
  void writeToTheEnd(const Node* first, const char* label) {
    if (first == nullptr) return;
    repeat(variables_.active, [&](Lane lane) {
      const ScopedValue<std::string> target(speller_.afterReturn,
                                            LaneVariable{label, kBothAxes}.nameIn(lane));
      const std::string statements = speller_.spell(first->first, kernel_.body->end - 1, lane);
      return cat({"{ ", speller_.hintBefore(first->first), statements, "} ", speller_.afterReturn, ": "});
    });
  }

  // Statements

  void write(const Node& node) {
    switch (node.kind) {
      case Kind::Block: return node.name != nullptr ? writeDeclaration(node) : writeBlock(node);
      case Kind::If: return writeBranch(node);
      case Kind::Loop:
      case Kind::DoLoop: return writeLoop(node, 0);
      case Kind::Switch: return writeApart(node, [&](Lane lane) { return spell(&node, lane); });
      case Kind::Break:
      case Kind::Continue:
      case Kind::Return: text_ += spell(&node, {}); return;
      case Kind::Comma: write(*node.lhs); return write(*node.rhs);
      default: return writeExpression(node);
    }
  }

  void writeInBraces(const Node* node) {
    text_ += "{ ";
    if (node != nullptr) write(*node);
    text_ += "} ";
  }

  void writeBlock(const Node& block) {
    const std::size_t fewTurns = fewTurnsOf(block);
    text_ += "{ ";
    for (const Node* node = block.lhs; node != nullptr; node = node->next)
      fewTurns != 0 && isLoop(*node) ? writeLoop(*node, fewTurns) : write(*node);
    text_ += "} ";
  }

  // Each variable gets a declaration of its own, since they may differ along different axes.
  void writeDeclaration(const Node& declaration) {
    if (declaration.lhs == nullptr) text_ += spell(&declaration, {});
    for (const Node* variable = declaration.lhs; variable != nullptr; variable = variable->next) {
      const std::size_t substitutes = writeHelpersOf(*variable);
      const LaneAxes axes = settleRepeated(*variable);
      survey.hasLoopApart = survey.hasLoopApart || (varies(variable) && keepsLongLoop(*variable));
      if (loop_ == nullptr && (axes & kBothAxes) == variables_.active)
        survey.words += (sizeOf(*variable->entity->type) + 3) / 4;
      if (variable->lhs != nullptr && !hasEffects(*variable->lhs)) findRuns(*variable->lhs);
      variables_.find(variable->entity)->step =
          variable->lhs != nullptr ? variables_.stepOf(*variable->lhs) : LaneStep();
      repeat(axes, [&](Lane lane) {
        return speller_.spell(declaration.first, declaration.name, lane) +
               speller_.spell(variable->name, variable->end, lane);
      });
      speller_.substitutes.resize(substitutes);
      speller_.runs.clear();
    }
  }

  void writeExpression(const Node& node) {
    const std::size_t substitutes = writeHelpersOf(node);
    const LaneAxes axes = settleRepeated(node);
    survey.hasLoopApart = survey.hasLoopApart || (varies(&node) && keepsLongLoop(node));
    const auto spelling = [&](Lane lane) { return spell(&node, lane); };
    if (!anyPart(node, &hasEffects)) findRuns(node);
    if (!isPlainStore(node)) {
      repeat(axes, spelling);
    } else {
      // The lanes all load before any stores. A compiler cannot know that this is the same.
      const LaneVariable value = load(*node.lhs, node.value != 0);
      speller_.substitutes.push_back({node.lhs->first, node.lhs->end, value});
      repeat(axes, spelling);
      speller_.substitutes.pop_back();
      store(*node.lhs, value);
    }
    speller_.substitutes.resize(substitutes);
    speller_.runs.clear();
  }

  // A compiler makes vector code only of elements that it knows to be adjacent, and an index might wrap. It
  // cannot, though, where every lane is sure to use its element.
  void findRuns(const Node& expression) {
    forEachSureNode(expression, [&](const Node& node) {
      if (node.kind != Kind::Dereference || !node.type->isNumber() || hasEffects(node)) return;
      if (node.end[-1].is("->")) return;  // Its tokens are no expression.
      const auto isAddressOfIt = [&](const Node& other) {
        return other.kind == Kind::Address && &wholeOf(*other.lhs) == &node;
      };
      const std::int64_t bytes = variables_.stepOf(*node.lhs).value_or(0);
      const auto size = static_cast<std::int64_t>(node.type->size);
      if (bytes != 0 && bytes % size == 0 && !anyNode(expression, isAddressOfIt))
        speller_.runs.push({node.first, node.end, bytes / size});
    });
  }

  static bool isPlainStore(const Node& node) {
    if (targetOf(node) == nullptr || !isStore(node) || node.lhs->kind == Kind::Lanes) return false;
    return !nameOfNumber(*node.lhs->type).empty() && !hasEffects(*node.lhs) && !hasEffects(*node.rhs);
  }

  LaneVariable load(const Node& element, bool needsValue) {
    LaneVariable value = variables_.makeTemporary();
    repeat(value.axes, [&](Lane lane) {
      return cat({nameOfNumber(*element.type), " ", value.nameIn(lane),
                  needsValue ? " = " + spell(&element, lane) : ""});
    });
    return value;
  }

  void store(const Node& element, const LaneVariable& value) {
    repeat(value.axes, [&](Lane lane) { return cat({spell(&element, lane), "= ", value.nameIn(lane)}); });
  }

  // If a lane may leave the statement by a jump, what the jump leaves must run apart too, in the next pass.
  void writeApart(const Node& node, LaneText text) {
    const LaneAxes axes = settleRepeated(node);
    repeat(axes, text);
    if ((axes & kBothAxes) == 0) return;
    survey.hasLoopApart = survey.hasLoopApart || hasLongLoop(node);
    if (hasReturn(node) && endsApart_.insert(outermost_).second) variables_.hasGrown = true;
    if (leavesItsTurn(node) && loopsApart_.insert(loop_).second) variables_.hasGrown = true;
  }

  // Branches

  bool isGuard(const Node& branch) {
    if (hasStored_ || hasLooped_ || hasEffects(*branch.cond)) return false;
    const bool matters = mayStore(branch) || hasReturn(branch) || hasLongLoop(branch);
    return matters && (variables_.axesOf(*branch.cond) & kIrregular) == 0;
  }

  std::string holdsForAll(const Node& condition, bool wanted) {
    return joined(variables_.settle(condition), " & ", [&](Lane lane) {
      return cat({wanted ? "!!(" : "!(", spell(&condition, lane), ")"});
    });
  }

  void writeBranch(const Node& branch) {
    const bool isShared = !varies(branch.cond);
    if (!isShared && !isGuard(branch))
      return writeApart(branch, [&](Lane lane) { return spell(&branch, lane); });
    append(text_, {"if (", holdsForAll(*branch.cond, true), ") "});
    const bool hadStored = hasStored_, hadLooped = hasLooped_;
    writeInBraces(branch.then);
    const bool hasThenStored = std::exchange(hasStored_, hadStored);
    const bool hasThenLooped = std::exchange(hasLooped_, hadLooped);
    text_ += isShared ? "else " : cat({"else if (", holdsForAll(*branch.cond, false), ") "});
    writeInBraces(branch.otherwise);
    if (!isShared) text_ += "else goto clrun_one_by_one; ";
    hasStored_ = hasStored_ || hasThenStored;
    hasLooped_ = hasLooped_ || hasThenLooped;
  }

  // Loops

  // The loop without its first clause.
  std::string spellLoop(const Node& loop, Lane lane) const {
    const std::string body =
        cat({"{ ", speller_.hintBefore(loop.then->first), spell(loop.then, lane), "; } "});
    const std::string hint = speller_.hintBefore(loop.first), test = spell(loop.cond, lane);
    if (loop.kind == Kind::DoLoop) return cat({hint, "do ", body, "while (", test, ")"});
    return cat({hint, "for (; ", test, "; ", spell(loop.lhs, lane), ") ", body});
  }

  // The third clause, for all lanes.
  std::string stepOf(const Node* step) {
    if (step == nullptr) return "(void)0";
    if (step->kind == Kind::Comma) return cat({stepOf(step->lhs), ", ", stepOf(step->rhs)});
    return joined(settleRepeated(*step), ", ", [&](Lane lane) { return spell(step, lane); });
  }

  void writeLoop(const Node& loop, std::size_t fewTurns) {
    constexpr std::size_t kMostUnrolled = 100;
    hasLooped_ = true;
    const auto spelling = [&](Lane lane) { return spellLoop(loop, lane); };
    const bool isUneven = varies(loop.cond);
    const bool mayStayTogether = loop.kind == Kind::Loop && isUneven && !hasEffects(*loop.cond) &&
                                 !hasReturn(loop) && !leavesItsTurn(*loop.then);
    if (loopsApart_.count(&loop) != 0 || (isUneven && !mayStayTogether)) return writeApart(loop, spelling);

    // A compiler would unroll a short loop of one item, but not the same loop of many lanes.
    const bool unrolls =
        fewTurns != 0 && !isUneven && unrolled_ * fewTurns <= kMostUnrolled && !hasLongLoop(*loop.then);
    const ScopedValue<std::size_t> unrolled(unrolled_, unrolled_ * (unrolls ? fewTurns : 1));
    const ScopedValue<bool> isInLongLoop(isInLongLoop_, isInLongLoop_ || !unrolls);
    const ScopedValue<const Node*> inner(loop_, &loop);
    survey.unrollsLoop = survey.unrollsLoop || unrolls;
    HeldElementFinder finder(loop, kernel_, speller_);
    if (!isUneven) finder.find();
    survey.hasLoopApart = survey.hasLoopApart || (!unrolls && finder.missesAny());
    writeSharedLoop(loop, finder.held, unrolls ? "_Pragma(\"unroll\") " : speller_.hintBefore(loop.first));
    if (!isUneven) return;

    // Once one lane has left the loop, the others finish it one after another.
    survey.sharesUnevenLoop = true;
    repeat(settleRepeated(loop), spelling);
  }

  // The elements are loaded only if the loop turns at all.
  void writeSharedLoop(const Node& loop, const std::vector<HeldElement>& held, const std::string& hint) {
    const auto test = [&] { return loop.cond != nullptr ? holdsForAll(*loop.cond, true) : "1"; };
    append(text_, {"if (", loop.kind == Kind::Loop ? test() : "1", ") { "});
    const std::size_t substitutes = speller_.substitutes.size();
    std::vector<LaneVariable> values;
    values.reserve(held.size());
    for (const HeldElement& one : held) {
      findRuns(*one.element);
      values.push_back(load(*one.element, true));
      speller_.runs.clear();
      survey.words += (sizeOf(*one.element->type) + 3) / 4;
      for (const Node* mention : one.mentions)
        speller_.substitutes.push_back({mention->first, mention->end, values.back()});
    }
    append(text_, {hint, "do "});
    writeInBraces(loop.then);
    append(text_, {"while (", stepOf(loop.lhs), ", ", test(), "); "});
    speller_.substitutes.resize(substitutes);
    for (std::size_t i = 0; i < held.size(); ++i) {
      findRuns(*held[i].element);
      store(*held[i].element, values[i]);
      speller_.runs.clear();
    }
    text_ += "} ";
  }

  // Helpers. One with a long loop is written out ahead of the statement that calls it, so that the lanes can
  // share that loop.

  // Gives the number of substitutes to go back to after the statement.
  std::size_t writeHelpersOf(const Node& statement) {
    const std::size_t before = speller_.substitutes.size();
    const bool isSetting = statement.kind == Kind::Declare || targetOf(statement) != nullptr;
    const bool isLoneCall = helperOf(statement) != nullptr;
    // Moving a call ahead must not change what it sees, or what the rest of the statement does.
    if (isSetting || isLoneCall ? anyPart(statement, &hasEffects) : hasEffects(statement)) return before;
    if (statement.kind == Kind::Declare &&
        anyPart(statement, [&](const Node& value) { return mentions(value, statement.entity); }))
      return before;
    const auto writeOut = [&](const Node& node) {
      if (helperOf(node) != nullptr && mayWriteOut(node, &node == &statement)) writeHelper(node);
    };
    if (statement.kind != Kind::Declare && !isLoneCall) {
      forEachSureNode(statement, writeOut);
    } else {
      forEachPart(statement, [&](const Node& part) { forEachSureNode(part, writeOut); });
      writeOut(statement);
    }
    return before;
  }

  static bool mentions(const Node& tree, const Entity* variable) {
    return anyNode(tree,
                   [&](const Node& node) { return node.kind == Kind::Variable && node.entity == variable; });
  }

  const Unit::Declaration& definitionOf(const Entity& function) const {
    return unit_.declarations[static_cast<std::size_t>(function.value)];
  }

  // Whether each name in the helper means the same where the kernel stands.
  bool fitsInKernel(const Unit::Declaration& helper) const {
    const Unit::Declaration& kernel = definitionOf(kernel_);
    if (helper.end > kernel.first || anyOf(helper.first, helper.end, declaresType) ||
        anyOf(kernel.body, kernel.end, declaresType))
      return false;
    return !anyOf(helper.parameters, helper.end, [&](const Token& token) {
      if (speller_.isVariable(&token) || (&token)[-1].isIn(" . -> ")) return false;
      const Entity* meant = token.symbol->entity;
      const bool isFunction = meant != nullptr && meant->kind == Entity::Kind::Function;
      const bool mayHaveLaterOverload = isFunction && (meant->next != nullptr || meant->name > helper.end);
      return mayHaveLaterOverload || isDeclaredInKernel(token.symbol);
    });
  }

  // The kernel's other names are all replaced.
  bool isDeclaredInKernel(const Symbol* name) const {
    for (const Entity* parameter = kernel_.parameters; parameter != nullptr; parameter = parameter->next) {
      if (parameter->name != nullptr && parameter->name->symbol == name) return true;
    }
    return anyNode(*kernel_.body, [&](const Node& node) {
      return node.kind == Kind::Declare && node.entity->isStatic && node.entity->name->symbol == name;
    });
  }

  bool mayWriteOut(const Node& call, bool isResultUnused) const {
    const Entity& helper = *call.entity;
    if (!hasLongLoop(*helper.body) || (!isResultUnused && nameOfNumber(*helper.type).empty())) return false;
    for (const Node* statement = helper.body->lhs; statement != nullptr; statement = statement->next) {
      const bool isLastReturn = statement->next == nullptr && statement->kind == Kind::Return;
      if (isLastReturn ? statement->lhs != nullptr && nameOfNumber(*helper.type).empty()
                       : hasReturn(*statement))
        return false;
    }
    const Unit::Declaration& definition = definitionOf(helper);
    for (const Entity* parameter = helper.parameters; parameter != nullptr; parameter = parameter->next) {
      if (parameter->name == nullptr || !parameter->name[1].isIn(" , ) ")) return false;
    }
    // A variable that is declared with these would not be what the parameter is.
    const auto meansOtherwise = [](const Token& token) {
      const Entity* meant = token.symbol->entity;
      const bool isArrayType =
          meant != nullptr && meant->kind == Entity::Kind::Typedef && meant->type->kind == Type::Kind::Array;
      return isArrayType || token.is("(");
    };
    return !anyOf(definition.parameters + 1, definition.body, meansOtherwise) && fitsInKernel(definition);
  }

  void writeHelper(const Node& call) {
    const Entity& helper = *call.entity;
    LaneVariable result = variables_.makeTemporary();
    result.axes = variables_.axesOf(call);
    const std::string type = nameOfNumber(*helper.type);
    repeat(result.axes, [&](Lane lane) {
      return cat({type.empty() ? "int" : type, " ", result.nameIn(lane), " = 0"});
    });
    text_ += "{ ";
    passArguments(call);
    for (const Node* statement = helper.body->lhs; statement != nullptr; statement = statement->next) {
      if (statement->kind != Kind::Return) write(*statement);
      const Node* value = statement->kind == Kind::Return ? statement->lhs : nullptr;
      if (value == nullptr) continue;
      const std::size_t substitutes = writeHelpersOf(*value);
      variables_.widen(&helper, settleRepeated(*value, result.axes));
      repeat(result.axes, [&](Lane lane) {
        return cat({result.nameIn(lane), " = (", spell(value, lane), ")"});
      });
      speller_.substitutes.resize(substitutes);
    }
    text_ += "} ";
    speller_.substitutes.push_back({call.first, call.end, result});
  }

  void passArguments(const Node& call) {
    const Token* declaration = definitionOf(*call.entity).parameters + 1;
    const Node* argument = call.lhs;
    for (const Entity* parameter = call.entity->parameters; parameter != nullptr;
         parameter = parameter->next) {
      variables_.widen(parameter, variables_.axesOf(*argument));
      LaneVariable& variable = *variables_.find(parameter);
      variable.step = variables_.stepOf(*argument);
      // An image or a sampler cannot be copied to a variable, and is the same for all lanes.
      if (parameter->type->isImage || parameter->type->isSampler) {
        variable.name = spell(argument, {});
      } else {
        repeat(variable.axes, [&](Lane lane) {
          return cat(
              {speller_.spell(declaration, parameter->name + 1, lane), "= (", spell(argument, lane), ")"});
        });
      }
      declaration = parameter->name + 2;
      argument = argument->next;
    }
  }

  const Unit& unit_;
  const Entity& kernel_;
  LaneVariables variables_;
  LaneSpeller speller_;
  std::set<const Node*> loopsApart_;
  std::set<const Node*>
      endsApart_;  // From such a statement of the kernel's body on, each lane runs by itself.

  // These are of one pass.
  std::string text_;
  LaneShape shape_;
  const Node *outermost_ = nullptr, *loop_ = nullptr;
  std::size_t unrolled_ = 1;
  bool isInLongLoop_ = false, hasStored_ = false, hasLooped_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
