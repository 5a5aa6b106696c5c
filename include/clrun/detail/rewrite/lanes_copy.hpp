#pragma once

// Edits a kernel so that one item does the work of several neighbours, its lanes. The copy is launched over a
// grid of its own, which may be padded, and takes the true range as its first argument. With a single lane,
// that padding is all that it adds.

#include "../../signature.hpp"
#include "../base/find.hpp"
#include "lane_writer.hpp"
#include "piece_copy.hpp"

namespace clrun::CLRUN_DETAIL {

// They follow the typedefs of clrun_Id, clrun_Count and clrun_Range.
constexpr const char* kLaneFunctions = R"(
typedef struct { clrun_Range range; clrun_Id x, y, z; } clrun_Item;
#define CLRUN_PICK(d, x, y, z, other) (d == 0 ? x : d == 1 ? y : d == 2 ? z : other)
clrun_Item clrun_lane(clrun_Item it, int x, int y) { it.x += x; it.y += y; return it; }
size_t clrun_get_global_id(clrun_Item it, uint d) { return CLRUN_PICK(d, it.x, it.y, it.z, 0); }
size_t clrun_get_global_offset(clrun_Item it, uint d) { return CLRUN_PICK(d, it.range.s6, it.range.s7, it.range.s8, 0); }
size_t clrun_get_global_size(clrun_Item it, uint d) { return CLRUN_PICK(d, it.range.s9, it.range.sa, it.range.sb, 1); }
size_t clrun_get_local_size(clrun_Item it, uint d) { return CLRUN_PICK(d, it.range.sc, it.range.sd, it.range.se, 1); }
size_t clrun_get_enqueued_local_size(clrun_Item it, uint d) { return clrun_get_local_size(it, d); }
size_t clrun_place(clrun_Item it, uint d) { return clrun_get_global_id(it, d) - clrun_get_global_offset(it, d); }
size_t clrun_in_groups(clrun_Item it, uint d, size_t n) { return (clrun_Count)n / (clrun_Count)clrun_get_local_size(it, d); }
size_t clrun_get_num_groups(clrun_Item it, uint d) { return clrun_in_groups(it, d, clrun_get_global_size(it, d)); }
size_t clrun_get_group_id(clrun_Item it, uint d) { return clrun_in_groups(it, d, clrun_place(it, d)); }
size_t clrun_get_local_id(clrun_Item it, uint d) { return clrun_place(it, d) - clrun_get_group_id(it, d) * clrun_get_local_size(it, d); }
uint clrun_get_work_dim(clrun_Item it) { return get_work_dim(); }
size_t clrun_get_global_linear_id(clrun_Item it) { return (clrun_place(it, 2) * it.range.sa + clrun_place(it, 1)) * it.range.s9 + clrun_place(it, 0); }
size_t clrun_get_local_linear_id(clrun_Item it) { return (clrun_get_local_id(it, 2) * it.range.sd + clrun_get_local_id(it, 1)) * it.range.sc + clrun_get_local_id(it, 0); }
)";

inline std::string laneFunctionsFor(const LanesKind& kind) {
  const char* id = kind.hasWideIds ? "long" : "int";
  return cat({"typedef ", id, " clrun_Id; typedef u", id, " clrun_Count; typedef ", id, "16 clrun_Range;",
              kLaneFunctions});
}

// It is null if nothing in the facts keeps the kernel from having several lanes, whose order must not matter.
inline const char* whyNoLanes(const KernelFacts& facts, const Signature& signature) {
  if (const char* why = whyNoOtherGrid(facts, signature)) return why;
  if ((facts.uses & (kAtomics | kFences)) != 0)
    return "its items may meet through atomics or volatile memory";
  if ((facts.uses & kPrints) != 0) return "it prints";
  const auto hasEscaped = [](const ParameterFacts& array) { return array.hasEscaped; };
  if ((facts.uses & kFollowsPointers) != 0 || anyOf(facts.parameters, hasEscaped))
    return "some of its pointers were not followed";
  const auto scatters = [&](const PossibleAccess& access) {
    return access.isWrite && access.isFromData && access.object < facts.code.arrays;
  };
  if (anyOf(facts.accesses, scatters)) return "data says where it writes, so its items may meet";
  return nullptr;
}

// The parser skips the brackets of an attribute or an assertion, so a variable in them would keep its name.
inline bool hidesVariable(const Unit& unit, const Token* token) {
  if (!token->isIn(" __attribute__ _Static_assert static_assert ")) return false;
  const auto isNamesake = [&](const Parser::Mention& mention) {
    return mention.token->symbol == token->symbol;
  };
  int depth = 0;
  do {
    ++token;
    depth += token->is("(") ? 1 : token->is(")") ? -1 : 0;
    if (anyOf(unit.parser.mentions, isNamesake)) return true;
  } while (depth > 0);
  return false;
}

// Gives the first statement that the lanes run. The constant tables before it stay where they are. Throws
// NotUnderstood if some code cannot be repeated for each lane.
inline const Node* findFirstRepeated(const Unit& unit, const List<const Entity*>& functions) {
  const auto refuse = [&](const Token& at, const char* what) {
    unit.program.vocabulary.giveUp(at, {"it has ", what});
  };
  const auto isTable = [](const Node& node) {
    return node.kind == Node::Kind::Declare && node.entity->isStatic;
  };
  const Node* first = functions[0]->body->lhs;
  while (first != nullptr && first->name != nullptr && first->lhs != nullptr && isTable(*first->lhs) &&
         first->lhs->next == nullptr)
    first = first->next;

  const auto check = [&](const Node& node) {
    const bool isNamedLabel = node.kind == Node::Kind::Label && !node.first->isIn(" case default ");
    const bool isBlock = node.kind == Node::Kind::Block;
    if (isNamedLabel || node.kind == Node::Kind::Goto) refuse(*node.first, "a goto or a label");
    if (node.kind == Node::Kind::Assembly || node.isUnclear)
      refuse(*node.first, "code whose meaning is not known");
    if (isBlock && node.first->is("(")) refuse(*node.first, "a statement inside an expression");
    if (isTable(node)) refuse(*node.first, "a constant table after other statements");
    const auto opensType = [](const Token& token) { return token.isIn(" { typedef "); };
    if (isBlock && node.name != nullptr && node.lhs != nullptr && anyOf(node.first, node.name, opensType))
      refuse(*node.first, "a type and a variable in one declaration");
  };
  for (const Node* statement = first; statement != nullptr; statement = statement->next) {
    forEachInside(*statement, [&](const Node& node) {
      check(node);
      if (node.kind == Node::Kind::Return && node.lhs != nullptr) refuse(*node.first, "a return with a call");
    });
  }
  const Token *begin = functions[0]->body->first, *end = functions[0]->body->end;
  for (std::size_t i = 1; i < functions.size(); ++i) {
    if (functions[i]->body == nullptr) refuse(*functions[i]->name, "a call of a function without a body");
    if (!hasLongLoop(*functions[i]->body)) continue;
    forEachInside(*functions[i]->body, check);
    begin = std::min(begin, functions[i]->body->first);
  }
  for (const Token* token = begin; token != end; ++token) {
    if (hidesVariable(unit, token)) refuse(*token, "a variable in an attribute or an assertion");
  }
  for (const Pragma& pragma : unit.program.pragmas) {
    const Token* place = &unit.program.tokens[pragma.before];
    const bool changesMeaning = pragma.reach == Pragma::Reach::Block || pragma.mayPack;
    const bool isInKernel = place > functions[0]->body->first;
    if (place > begin && place < end &&
        (changesMeaning || (isInKernel && pragma.reach == Pragma::Reach::File)))
      refuse(*place, "a pragma that would not move with its code");
  }
  return first;
}

// Throws NotUnderstood.
inline LaneSurvey surveyLanes(Unit& unit, const Entity& kernel, LaneAxes axes) {
  TokenEditor unused(unit);
  const List<const Entity*> functions = removeOtherFunctions(unit, kernel, unused);
  const Node* first = findFirstRepeated(unit, functions);
  LaneWriter writer(unit, functions, axes);
  writer.writeTogether(first, {1, 1});
  return writer.survey;
}

// The body of a copy with several lanes. `first` is the first statement that they run.
inline std::string writeLanesBody(const Unit& unit, const List<const Entity*>& functions, const Node* first,
                                  const LanesKind& kind) {
  const LaneShape& shape = kind.shape;
  LaneWriter writer(unit, functions, axesOf(shape));
  if (!kind.hasWideIds) writer.showRunsAlong(shape.width() >= shape.y ? kAlongX : kAlongY);
  const std::string together = writer.writeTogether(first, shape);
  const std::string alone = writer.writeAlone(first);
  const std::size_t lastX = shape.width() - shape.spacing;
  // clang-format off
  return cat({
      "const clrun_Id clrun_x = get_global_id(0), clrun_y = get_global_id(1); "
      "const int clrun_alone = clrun_range.sf; "
      "const clrun_Item clrun_first = {clrun_range, "
      "clrun_range.s0 + (clrun_alone ? clrun_x : clrun_x / ", shape.spacing, " * ", shape.width(), " + clrun_x % ", shape.spacing, "), "
      "clrun_range.s1 + (clrun_alone ? clrun_y : clrun_y * ", shape.y, "), "
      "clrun_range.s2 + (clrun_Id)get_global_id(2)}; "
      "if (!clrun_alone && clrun_first.x + ", lastX, " < clrun_range.s3 && clrun_first.y + ", shape.y - 1, " < clrun_range.s4) { "
      "const clrun_Item clrun_item = clrun_first; ", together, "return; } "
      "clrun_one_by_one:; "
      "_Pragma(\"unroll 1\") for (int clrun_i = 0; clrun_i < (clrun_alone ? 1 : ", shape.count(), "); ++clrun_i) { "
      "const clrun_Item clrun_item = clrun_lane(clrun_first, clrun_i % ", shape.x, " * ", shape.spacing, ", clrun_i / ", shape.x, "); "
      "if (clrun_item.x >= clrun_range.s3 || clrun_item.y >= clrun_range.s4) continue; ", alone, "}"});
  // clang-format on
}

// `functions` are those that the kernel reaches. Throws NotUnderstood.
inline void editForLanes(const Unit& unit, const Unit::Declaration& kernel,
                         const List<const Entity*>& functions, const LanesKind& kind, TokenEditor& editor) {
  for (const Parser::Heading& heading : unit.parser.headings) {
    if (heading.function == kernel.function)
      editor.addFirstInList(heading.parameters, "const clrun_Range clrun_range");
  }
  const auto isGrid = [](const Builtin& function) { return function.is(Role::Grid); };
  redirectGridCalls(unit, functions, "const clrun_Item", "clrun_item", isGrid, editor);
  if (kind.shape.count() == 1) {
    return editor.before(
        kernel.body + 1,
        "const clrun_Item clrun_item = {clrun_range, clrun_range.s0 + (clrun_Id)get_global_id(0), "
        "clrun_range.s1 + (clrun_Id)get_global_id(1), clrun_range.s2 + (clrun_Id)get_global_id(2)}; "
        "if (clrun_item.x >= clrun_range.s3 || clrun_item.y >= clrun_range.s4) return;");
  }
  if (const Node* first = findFirstRepeated(unit, functions))
    editor.replaceAll(first->first, kernel.end - 1, writeLanesBody(unit, functions, first, kind));
}

}  // namespace clrun::CLRUN_DETAIL
