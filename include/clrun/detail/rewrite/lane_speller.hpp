#pragma once

// Writes a run of a kernel's tokens as one lane sees it, with that lane's variables and ids.

#include "../base/find.hpp"
#include "../base/lane_shape.hpp"
#include "../frontend/unit.hpp"
#include "lane_variables.hpp"

namespace clrun::CLRUN_DETAIL {

class LaneSpeller {
 public:
  // A variable that stands for an expression.
  struct Substitute {
    const Token *first, *end;
    LaneVariable variable;
  };

  // An element that each lane along the axis of runs finds so many elements past that of the lane before.
  struct Run {
    const Token *first, *end;
    std::int64_t step;
  };

  LaneSpeller(const Unit& unit, const List<const Entity*>& functions, LaneVariables& variables)
      : program_(unit.program), variables_(variables) {
    for (const Parser::Mention& mention : unit.parser.mentions) {
      if (LaneVariable* variable = variables.find(mention.variable)) names_[mention.token] = variable;
    }
    for (const Entity* function : functions) {
      for (const CallSite* site = function->calls; site != nullptr; site = site->next) {
        if (site->call->entity != nullptr || calls(*site->call, Role::Grid))
          calls_[site->call->name] = site->call;
      }
    }
  }

  std::size_t spacing = 1;
  std::vector<Substitute> substitutes;
  List<Run> runs;
  std::string afterReturn;  // A return goes to this label, unless it is empty.

  bool isVariable(const Token* token) const { return names_.count(token) != 0; }

  bool isPointedTo(const Entity* variable) const {
    return variables_.find(variable) != nullptr && variables_.find(variable)->isPointedTo;
  }

  // Throws NotUnderstood.
  std::string spell(const Token* first, const Token* end, Lane lane) const {
    std::string text;
    for (const Token* token = first; token < end;) {
      if (token != first) text += hintBefore(token);
      append(text, {spellNext(token, end, lane), " "});
    }
    return text;
  }

  std::string spell(const Node* node, Lane lane) const {
    return node != nullptr ? spell(node->first, node->end, lane) : "";
  }

  // Of the pragmas before a loop, those are kept that say how far to unroll it, and that name nothing.
  std::string hintBefore(const Token* token) const {
    if (!token->isIn(" for while do ")) return {};
    for (const Pragma& pragma : program_.pragmas) {
      std::string_view rest = pragma.text;
      if (&program_.tokens[pragma.before] != token || !isOneOf(takeToken(rest), " unroll nounroll "))
        continue;
      if (rest.find_first_not_of(" ()0123456789") == std::string_view::npos)
        return cat({"_Pragma(\"", pragma.text, "\") "});
    }
    return {};
  }

 private:
  // Spells one token, or an expression that something else stands for, and moves past it.
  std::string spellNext(const Token*& token, const Token* end, Lane lane) const {
    const Token* first = token++;
    const auto startsHere = [&](const auto& one) { return one.first == first && one.end <= end; };
    if (const auto found = std::find_if(substitutes.rbegin(), substitutes.rend(), startsHere);
        found != substitutes.rend()) {
      token = found->end;
      return inPlaceOf(first, token, found->variable.nameIn(lane));
    }
    const Run* run = findIf(runs, startsHere);
    const bool isAlongX = variables_.runAxis == kAlongX;
    const auto items = static_cast<std::int64_t>(isAlongX ? lane.x * spacing : lane.y);
    if (run == runs.end() || items == 0) return spellToken(first, lane);
    token = run->end;
    const Lane firstOfRun = isAlongX ? Lane{0, lane.y} : Lane{lane.x, 0};
    return inPlaceOf(first, token,
                     cat({"0[&(", spell(first, token, firstOfRun), ") + ", run->step * items, "]"}));
  }

  // After a cast to a vector, a parenthesis starts a literal. So the text has one only if the tokens had.
  static std::string inPlaceOf(const Token* first, const Token* end, const std::string& text) {
    return first->is("(") && end[-1].is(")") ? cat({"(", text, ")"}) : text;
  }

  std::string spellToken(const Token* token, Lane lane) const {
    if (const auto name = names_.find(token); name != names_.end()) return name->second->nameIn(lane);
    if (token->symbol->mayDiffer)
      program_.vocabulary.giveUp(*token, {"the driver may read ", token->text(), " otherwise"});
    if (token->is("return") && !afterReturn.empty()) return "goto " + afterReturn;
    if (const auto call = calls_.find(token); call != calls_.end() && call->second->entity == nullptr)
      return cat({"clrun_", token->text()});
    if (calls_.count(token - 1) == 0) return std::string(token->text());
    return cat(
        {"(clrun_lane(clrun_item, ", lane.x * spacing, ", ", lane.y, ")", token[1].is(")") ? "" : ","});
  }

  const Preprocessed& program_;
  LaneVariables& variables_;
  std::map<const Token*, const LaneVariable*> names_;
  std::map<const Token*, const Node*> calls_;  // These get the lane's ids as their first argument.
};

}  // namespace clrun::CLRUN_DETAIL
