#pragma once

// Edits a kernel so that a barrier which only some items reach is an error, and never a hang.
//
// Where the items of a group may part ways before a barrier, they first vote. A statement that has a barrier
// gets a vote on its condition. A statement that jumps past one has its jumps put off until its end, where
// all items are together again, and gets a vote on each kind of jump. If the items disagree and the barrier
// is sure to follow, that is reported, and all of them skip it. If it is not sure, they are "apart" until
// their paths join. Items that are apart do not wait at a barrier, but report it.

#include "../analysis/variance.hpp"
#include "../base/find.hpp"
#include "token_editor.hpp"

namespace clrun::CLRUN_DETAIL {

class BarrierVotes {
 public:
  // `siteOf` gives the number by which the log names a barrier.
  BarrierVotes(const List<const Entity*>& functions, TokenEditor& editor,
               FunctionRef<std::size_t(const Node&)> siteOf)
      : functions_(functions), variance_(functions), editor_(editor), siteOf_(siteOf) {}

  void addVotes() {
    for (const Entity* function : functions_) {
      // A vote must know of those that come later in its loop, so a first pass only finds their scopes.
      for (const bool isFinal : {false, true}) {
        isFinal_ = isFinal;
        if (function->labels == nullptr) addVotes(*function);
      }
    }
  }

  // Makes each barrier tell the shadows that it was passed. Any votes come first.
  void editBarriers() {
    for (const Entity* function : functions_) {
      forEachNode(function->body, [&](const Node& node) {
        if (node.entity == nullptr && variance_.waits(node)) editBarrier(node);
      });
    }
  }

  bool hasVotes = false;

  bool waitsIn(Node statement) const {
    statement.next = nullptr;
    bool waits = false;
    forEachNode(&statement, [&](const Node& node) { waits = waits || variance_.waits(node); });
    return waits;
  }

  // An expression that is not 0 if the items are apart there. Variables of scopes within `outside` are left
  // out.
  std::string apartAt(const Token* token, const Node* outside = nullptr) const {
    std::string text = "clrun_apart";
    for (const Node* scope : scopes_) {
      if (holds(*scope, token) &&
          (outside == nullptr || scope->first < outside->first || scope->end > outside->end))
        append(text, {" | ", variableOf(*scope)});
    }
    return text;
  }

 private:
  using Kind = Node::Kind;

  static bool holds(const Node& node, const Token* token) { return token >= node.first && token < node.end; }
  static bool hasAny(const List<const Node*>& nodes, const Token* first, const Token* end) {
    return anyOf(nodes, [&](const Node* node) { return node->first >= first && node->first < end; });
  }

  // The innermost statement around `token` that this kind of jump leaves.
  const Node* targetOf(Kind jump, const Token* token, const Node* within = nullptr) const {
    const Node* target = function_->body;
    for (const Node* around : branches_) {
      if (jump != Kind::Return && around != within && holds(*around, token) &&
          (isLoop(*around) || (around->kind == Kind::Switch && jump == Kind::Break)))
        target = around;
    }
    return target;
  }
  bool leaves(const Node& jump, const Node& statement) const {
    const Node* target = targetOf(jump.kind, jump.first);
    return holds(statement, jump.first) && target->first < statement.first;
  }

  // The first barrier of a statement after `start`, if nothing can keep an item from it.
  const Node* sureBarrier(const Node* statement, const Token* start) const {
    if (statement == nullptr || statement->end <= start) return nullptr;
    if (variance_.waits(*statement) && !hasAny(jumps_, start, statement->first)) {
      if (statement->entity == nullptr) return statement;
      const Node* first = statement->entity->body->lhs;
      return first != nullptr && first->entity == nullptr && variance_.waits(*first) ? first : nullptr;
    }
    for (const Node* part = statement->kind == Kind::Block ? statement->lhs : nullptr; part != nullptr;
         part = part->next) {
      if (const Node* found = sureBarrier(part, start)) return found;
    }
    return nullptr;
  }

  // A statement that votes on `variable`. Those for whom it is not `skipping` would go on to the barrier, if
  // it is `sure`.
  std::string vote(const std::string& apart, const char* variable, int skipping, const Node* sure,
                   const Node& scope) {
    hasVotes = true;
    if (sure != nullptr)
      return cat({"if (!(", apart, ") && clrun_disagree(clrun_state, ", variable, " != ", skipping, ", ",
                  siteOf_(*sure), ")) ", variable, " = ", skipping, ";"});
    if (!hasItem(scopes_, &scope)) scopes_.push(&scope);
    const std::string own = variableOf(scope);
    return cat({"if (!(", apart, ")) ", own, " = clrun_disagree(clrun_state, ", variable,
                skipping != 0 ? cat({" == ", skipping}) : "", ", -1);"});
  }

  std::string variableOf(const Node& scope) const {
    return cat({"clrun_apart", std::find(scopes_.begin(), scopes_.end(), &scope) - scopes_.begin()});
  }

  void addVotes(const Entity& function) {
    function_ = &function;
    for (List<const Node*>* list : {&branches_, &jumps_, &barriers_, &deferring_}) list->clear();
    forEachNode(function.body, [&](const Node& node) {
      if (node.kind >= Kind::If && node.kind <= Kind::Switch) branches_.push(&node);
      if (node.kind >= Kind::Break && node.kind <= Kind::Return) jumps_.push(&node);
      if (variance_.waits(node)) barriers_.push(&node);
    });

    const Token* together = function.body->first;
    for (const Node* branch : branches_) {
      if (branch->first < together || !variance_.parts(*branch)) continue;
      addJumpVotes(*branch);
      if (!hasAny(barriers_, branch->first, branch->end)) together = branch->end;
      if (branch->first >= together && branch->cond != nullptr && !branch->cond->isConstant())
        addConditionVote(*branch);
    }
    if (!isFinal_) return;
    for (const Node* scope : scopes_) {
      if (scope == function.body)
        editor_.before(scope->first + 1, cat({"uint ", variableOf(*scope), " = 0;"}));
      if (scope != function.body && holds(*function.body, scope->first))
        editor_.wrap(*scope, {"{ uint ", variableOf(*scope), " = 0;"}, {"}"});
    }
    for (const Node* jump : jumps_) {
      const Node* statement = deferringAround(*jump, nullptr);
      if (statement == nullptr) continue;
      editor_.replace(jump->first, jump->lhs != nullptr ? "{ clrun_result =" : "{");
      editor_.replace(jump->end - 1, cat({";", jumpFrom(jump->kind, statement), "}"}));
    }
    const Type& result = *function.type;
    if (result.isNumber() && !deferring_.empty())
      editor_.before(
          function.body->first + 1,
          cat({nameOf(result.base), result.isVector() ? cat({result.count}) : "", " clrun_result = 0;"}));
  }

  void addConditionVote(const Node& branch) {
    const Node& test = *branch.cond;
    const bool isSwitch = branch.kind == Kind::Switch;
    const Node* sure = isSwitch ? nullptr : sureBarrier(branch.then, branch.first);
    const std::string votes = vote(apartAt(test.first), "clrun_vote", 0, sure, branch);
    if (isFinal_)
      editor_.wrap(test,
                   {"({ ", isSwitch && test.type->isInteger() ? nameOf(test.type->base) : "int",
                    " clrun_vote = ", isSwitch ? "(" : "!!("},
                   {"); ", votes, " clrun_vote; })"});
    if (!isFinal_ || sure == nullptr || branch.kind == Kind::DoLoop) return;
    for (const Node* arm : {branch.then, branch.otherwise}) {
      if (arm != nullptr && arm->kind == Kind::Block && waitsIn(*arm))
        editor_.wrap(*arm, {"{", meeting(apartAt(test.first))}, {"}"});
    }
  }

  // If a branch that differs between items lies between a vote's branch and a barrier, PoCL may give all
  // items the first one's way through it. A barrier right after the vote's branch keeps it from that.
  static std::string meeting(const std::string& apart) {
    return cat({"if (!(", apart, ")) CLRUN_BARRIER(CLK_LOCAL_MEM_FENCE);"});
  }

  // The innermost statement, other than `inner` and those in it, that puts this jump off.
  const Node* deferringAround(const Node& jump, const Node* inner) const {
    const Node* found = nullptr;
    for (const Node* statement : deferring_)
      found = leaves(jump, *statement) && (inner == nullptr || statement->first < inner->first) ? statement
                                                                                                : found;
    return found;
  }

  std::string jumpFrom(Kind jump, const Node* deferring) const {
    const auto number = deferring != nullptr ? deferring->first - function_->body->first : 0;
    if (deferring != nullptr)
      return cat({"{ clrun_jump", number, " = ", static_cast<int>(jump), "; goto clrun_join", number, "; }"});
    return jump == Kind::Break           ? "break;"
           : jump == Kind::Continue      ? "continue;"
           : function_->type->isNumber() ? "return clrun_result;"
                                         : "return;";
  }

  void addJumpVotes(const Node& branch) {
    const Node* jumps[3] = {};  // There is one of each kind.
    bool matters = false;
    for (const Node* jump : jumps_) {
      if (!leaves(*jump, branch)) continue;
      // The type of any other result could not be spelt.
      if (jump->lhs != nullptr && !function_->type->isNumber()) return;
      jumps[static_cast<int>(Kind::Return) - static_cast<int>(jump->kind)] = jump;
      const Node* target = targetOf(jump->kind, jump->first);
      const Token* first = branch.end;
      for (const Node* around : branches_)
        first = isLoop(*around) && around != &branch && holds(*around, branch.first) &&
                        around->first >= target->first
                    ? std::min(first, around->first)
                    : first;
      matters = matters || hasAny(barriers_, first, target->end);
    }
    if (!matters) return;
    const std::string number = cat({branch.first - function_->body->first}), variable = "clrun_jump" + number;
    std::string votes, leaving;
    for (const Node* jump : jumps) {
      if (jump == nullptr) continue;
      const Node *target = targetOf(jump->kind, jump->first),
                 *loop = targetOf(Kind::Continue, branch.first, &branch);
      const Node* scope = jump->kind == Kind::Continue ? target->then : target;
      // Only a barrier of the same turn is sure to follow.
      const Node* sure = sureBarrier(isLoop(*loop) ? loop->then : loop, branch.end);
      if (scope != &branch)
        votes +=
            vote(apartAt(branch.first, &branch), variable.c_str(), static_cast<int>(jump->kind),
                 sure != nullptr && (jump->kind != Kind::Break || target == loop) ? sure : nullptr, *scope);
      append(leaving, {"if (", variable, " == ", static_cast<int>(jump->kind), ") ",
                       jumpFrom(jump->kind, deferringAround(*jump, &branch))});
    }
    if (isFinal_)
      editor_.wrap(branch, {"{ int ", variable, " = 0;"}, {"clrun_join", number, ":;", votes, leaving, "}"});
    deferring_.push(&branch);
  }

  // Flags that cannot be evaluated twice, or that differ between items, count as all fences.
  std::string fencesOf(const Node& barrier) const {
    const Node& flags = *barrier.lhs;
    const auto isCalled = [](const Token& token) { return token.symbol->isName && (&token)[1].is("("); };
    if (flags.assigns || variance_.parts(barrier) || anyOf(flags.first, flags.end, isCalled)) return "~0U";
    return editor_.textOf(flags.first, flags.end);
  }

  void editBarrier(const Node& call) {
    const std::string report =
        cat({"(", apartAt(call.first), ") ? clrun_note(clrun_state, clrun_divergence, ", siteOf_(call),
             ", 0, 0) : "});
    if (calls(call, Role::Barrier) && call.lhs != nullptr) {
      editor_.wrap(call, {"(", report, "("}, {", clrun_leave_barrier()))"});
      // The shadows lie in global memory. The flags must stay a constant, for the sake of SPIR-V.
      return editor_.wrap(
          *call.lhs, {"(clrun_pass_barrier(clrun_state, ", fencesOf(call), "), CLK_GLOBAL_MEM_FENCE | ("},
          {"))"});
    }
    const char* effect = calls(call, Role::WaitForCopies) ? "clrun_await_copies(clrun_state)" : "(void)0";
    if (calls(call, Role::Collective)) effect = "clrun_pass_barrier(clrun_state, ~0U)";
    editor_.wrap(call, {"((", report, effect, "), "}, {")"});
  }

  const List<const Entity*>& functions_;
  const Variance variance_;
  TokenEditor& editor_;
  const FunctionRef<std::size_t(const Node&)> siteOf_;
  List<const Node*> scopes_;  // Each has a variable, which says whether the items are apart until its end.

  // These are of the function in hand, in the order of its text.
  const Entity* function_ = nullptr;
  bool isFinal_ = false;
  List<const Node*> branches_, jumps_, barriers_, deferring_;
};

}  // namespace clrun::CLRUN_DETAIL
