#pragma once

// Copies of a program that tell the driver's compiler what only the caller knows: that the arrays of a call
// do not overlap, and which integers it passes.

#include "../base/find.hpp"
#include "check_layout.hpp"
#include "lanes_copy.hpp"

namespace clrun::CLRUN_DETAIL {

// Adds restrict to the kernel's pointers, so that the compiler may keep an array's element in a register and
// load early. It infers by itself which of them are only read. Returns whether there was any to add.
inline bool addRestrict(const Entity& kernel, const KernelFacts& facts, bool mayRace, TokenEditor& editor) {
  const auto& all = facts.parameters;
  if (!facts.isFollowed || (facts.uses & (kFollowsPointers | kCallsKernel)) != 0 ||
      anyOf(all, [](const ParameterFacts& array) { return array.hasEscaped; }))
    return false;
  // To the compiler, another item's access is one through another pointer.
  const bool itemsMeet = mayRace || (facts.uses & (kBarriers | kAtomics | kFences | kSubGroups)) != 0;
  bool hasAdded = false;
  const ParameterFacts* array = all.data();
  for (const Entity* parameter = kernel.parameters; parameter != nullptr;
       parameter = parameter->next, ++array) {
    const Type& type = *parameter->type;
    if (!type.isAddress() || type.target->space != Space::Global || type.isRestrict ||
        parameter->name == nullptr || parameter->name[1].is("[") || (array->mayWrite && itemsMeet))
      continue;
    editor.before(parameter->name, "__restrict ");
    hasAdded = true;
  }
  return hasAdded;
}

// Gives the text of the whole program with its kernels unaliased, and notes in their facts which are. It is
// empty if none would gain. This is written before the driver has seen the program.
inline std::string writeUnaliased(Unit& unit, std::vector<Reading>& readings, bool mayRace) {
  // Each build would have variables of its own.
  if (unit.mayHaveState()) return {};
  // A kernel that another calls may get any pointers.
  for (const Unit::Declaration& declaration : unit.declarations) {
    for (const Token* token = declaration.body; token != declaration.end; ++token) {
      Entity* named = token->symbol->entity;
      if (named != nullptr && named->isKernel) named->isUsed = true;
    }
  }
  TokenEditor editor(unit);
  List<KernelFacts*> unaliased;
  for (Reading& reading : readings) {
    if (reading.kernel != nullptr && !reading.kernel->isUsed &&
        addRestrict(*reading.kernel, reading.facts, mayRace, editor))
      unaliased.push(&reading.facts);
  }
  try {
    std::string text = unaliased.empty() ? "" : std::move(editor).text();
    for (KernelFacts* facts : unaliased) facts->isUnaliased = true;
    return text;
  } catch (const NotUnderstood&) {
    return {};
  }
}

// Makes all edits of the kind but a watch's. `functions` are those that the kernel reaches. Throws
// NotUnderstood.
inline void editForKind(const Unit& unit, const Unit::Declaration& kernel, const KernelFacts& facts,
                        const CopyKind& kind, bool mayRace, const List<const Entity*>& functions,
                        TokenEditor& editor) {
  if (kind.isUnaliased) addRestrict(*kernel.function, facts, mayRace, editor);
  const bool hasLanes = kind.lanes.shape.count() != 0;
  if (kind.isForPieces) shiftPointers(unit, kernel, editor);
  if (kind.isForPieces && !hasLanes && (facts.uses & kSeesWholeRange) != 0) hideCut(unit, functions, editor);
  for (const FixedInteger& integer : kind.integers) {
    const Entity* parameter = kernel.function->parameters;
    for (std::size_t i = 0; i < integer.parameter; ++i) parameter = parameter->next;
    if (parameter->name == nullptr) continue;
    const std::string unused = cat({"clrun_fixed", integer.parameter});
    renameParameter(kernel, *parameter, unused, editor);
    editor.before(kernel.body + 1, cat({"__typeof__(", unused, ") ", parameter->name->text(),
                                        " = (__typeof__(", unused, "))", integer.bits, "UL;"}));
  }
  if (hasLanes) editForLanes(unit, kernel, functions, kind.lanes, editor);
}

}  // namespace clrun::CLRUN_DETAIL
