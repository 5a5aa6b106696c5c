#pragma once

// Gathers the edits that make a copy of a kernel. Every copy is made with this.

#include "../base/find.hpp"
#include "../frontend/unit.hpp"
#include "copy_writer.hpp"

namespace clrun::CLRUN_DETAIL {

class TokenEditor {
 public:
  explicit TokenEditor(Unit& unit) : program_(unit.program) {
    edits_.tokens.growTo(program_.tokens.size());
    edits_.pragmas.growTo(program_.pragmas.size());
  }

  void before(const Token* token, std::string_view text) { edit(slotOf(token).before, text, true); }
  void after(const Token* token, std::string_view text) { edit(slotOf(token).after, text, true); }
  void replace(const Token* token, std::string_view text) { slotOf(token).replacement = arena_.keep(text); }

  // Wraps may come in any order. Of two around the same tokens, the later lies inside. They show in text()
  // alone.
  void wrap(const Node& node, Message opening, Message closing) {
    wraps_.push({node.first, node.end, arena_.keep(cat(opening)), arena_.keep(cat(closing)), wraps_.size()});
  }

  // For a wrap that needs the place itself, where others around the same tokens may give only its value.
  void wrapInnermost(const Node& node, Message opening, Message closing) {
    wrap(node, opening, closing);
    wraps_.back().order += std::size_t{1} << 30;
  }

  // Adds a parameter or an argument at the front of the list that this parenthesis opens.
  void addFirstInList(const Token* parenthesis, std::string_view text) {
    const bool isVoid = parenthesis[1].is("void") && parenthesis[2].is(")");
    if (isVoid) replace(parenthesis + 1, "");
    const bool isEmpty = (isVoid || parenthesis[1].is(")")) && *slotOf(parenthesis).after == '\0';
    after(parenthesis, cat({text, isEmpty ? "" : ", "}));
  }

  // The pragmas between these tokens go with them, unless they hold for what follows too.
  void remove(const Token* first, const Token* end) {
    for (std::size_t i = firstPragmaFrom(first + 1); i < firstPragmaFrom(end); ++i)
      edits_.pragmas[i].isRemoved = program_.pragmas[i].reach != Pragma::Reach::File;
    for (; first != end; ++first) slotOf(first).isRemoved = true;
  }

  // Of the earlier edits to these tokens, only the text before the first stays.
  void replaceAll(const Token* first, const Token* end, std::string_view text) {
    const Edit replaced{slotOf(first).before, arena_.keep(text)};
    const Edit earlier = slotOf(first - 1);
    remove(first - 1, end);
    slotOf(first - 1) = earlier;
    slotOf(first) = replaced;
  }

  // The tokens as they stand so far, on one line.
  std::string textOf(const Token* first, const Token* end) const {
    std::string text;
    for (; first != end; ++first) {
      const Edit& edit = slotOf(first);
      append(text,
             {edit.before, edit.replacement != nullptr ? edit.replacement : first->text(), " ", edit.after});
    }
    return text;
  }

  // Throws NotUnderstood.
  std::string text() && {
    applyWraps();
    keepPragmasWithTheirStatements();
    return CopyWriter(program_, edits_).write();
  }

 private:
  struct Wrap {
    const Token *first, *end;
    const char *opening, *closing;
    std::size_t order;
  };

  std::size_t indexOf(const Token* token) const {
    return static_cast<std::size_t>(token - program_.tokens.begin());
  }

  Edit& slotOf(const Token* token) const { return edits_.tokens[indexOf(token)]; }

  // The first pragma that stands before this token or a later one.
  std::size_t firstPragmaFrom(const Token* token) const {
    const auto isEarlier = [&](const Pragma& pragma) { return pragma.before < indexOf(token); };
    const List<Pragma>& all = program_.pragmas;
    return static_cast<std::size_t>(std::partition_point(all.begin(), all.end(), isEarlier) - all.begin());
  }

  void edit(const char*& slot, std::string_view text, bool inFront) {
    slot = arena_.keep(inFront ? cat({text, slot}) : cat({slot, text}));
  }

  void applyWraps() {
    std::sort(wraps_.begin(), wraps_.end(), [](const Wrap& a, const Wrap& b) {
      if (a.first != b.first) return a.first < b.first;
      return a.end != b.end ? a.end > b.end : a.order < b.order;
    });
    for (const Wrap& wrap : wraps_) {
      edit(slotOf(wrap.first).before, wrap.opening, false);
      after(wrap.end - 1, wrap.closing);
    }
  }

  // Text in front of a loop goes in front of its "#pragma unroll".
  void keepPragmasWithTheirStatements() {
    for (std::size_t i = 0; i < program_.pragmas.size(); ++i) {
      const Pragma& pragma = program_.pragmas[i];
      if (pragma.reach == Pragma::Reach::Statement && !edits_.pragmas[i].isRemoved)
        edits_.pragmas[i].before = std::exchange(edits_.tokens[pragma.before].before, "");
    }
  }

  Preprocessed& program_;
  Edits edits_;
  List<Wrap> wraps_;
  Arena arena_;
};

inline void forEachCall(const Entity& function, FunctionRef<void(const Node&)> visit) {
  for (const CallSite* site = function.calls; site != nullptr; site = site->next) visit(*site->call);
}

// Renames a parameter in its own list, where later ones may mention it, and not in the body.
inline void renameParameter(const Unit::Declaration& function, const Entity& parameter, std::string_view name,
                            TokenEditor& editor) {
  for (const Token* token = parameter.name; token != function.body; ++token) {
    const bool isOtherKindOfName = token[-1].isIn(" struct union enum . -> ");
    if (token->symbol == parameter.name->symbol && !isOtherKindOfName) editor.replace(token, name);
  }
}

// Removes the functions that the kernel cannot reach, and gives those that it can. Throws NotUnderstood.
inline List<const Entity*> removeOtherFunctions(const Unit& unit, const Entity& kernel, TokenEditor& editor) {
  List<const Entity*> reached;
  const auto isReached = [&](const Entity* function) { return hasItem(reached, function); };
  const Vocabulary& vocabulary = unit.program.vocabulary;
  for (const CallSite* site = unit.parser.outerCalls; site != nullptr; site = site->next) {
    if (site->call->entity != nullptr) vocabulary.giveUp(*site->call->name, {"this call is in no function"});
  }
  reached.push(&kernel);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    forEachCall(*reached[i], [&](const Node& call) {
      if (call.entity == nullptr) return;
      if (call.isUnclear || call.entity->problem != nullptr)
        vocabulary.giveUp(*call.name, {"the call of ", call.name->text(), " is not understood"});
      if (!isReached(call.entity)) reached.push(call.entity);
    });
  }
  for (const Unit::Declaration& declaration : unit.declarations) {
    const bool isFunction = declaration.function != nullptr || declaration.body != declaration.end;
    if (!isFunction || isReached(declaration.function)) continue;
    if (!declaration.declaresMore) {
      editor.remove(declaration.first, declaration.end);
    } else if (declaration.body != declaration.end) {
      editor.replace(declaration.body, ";");
      editor.remove(declaration.body + 1, declaration.end);
    }
  }
  return reached;
}

}  // namespace clrun::CLRUN_DETAIL
