#pragma once

// Takes one kernel of a parsed program through the analysis: translation, formulas, uses, order and summary.

#include "../base/find.hpp"
#include "../frontend/unit.hpp"
#include "members.hpp"
#include "order.hpp"
#include "summary.hpp"
#include "translate.hpp"
#include "uses.hpp"

namespace clrun::CLRUN_DETAIL {

// Gives the types that a byte pointer is cast to. There are none if it is also used as bytes, other than as
// those of a struct.
inline std::vector<CastType> castsOf(std::uint32_t object, const FormulaFinder& found,
                                     const List<const Type*>& types) {
  constexpr std::size_t kMostCasts = 32;
  std::vector<CastType> casts;
  List<const Type*> seen;
  bool mayHoldBytes = false;
  for (const FoundCast& cast : found.casts) {
    const Type& target = *types[cast.type];
    const KernelType type = kernelTypeOf(target);
    const auto isSame = [&](const Type* known) { return areSame(*known, target); };
    if ((cast.origins & originOf(object)) == 0 || !type.known() || sizeOf(type.element.base) == 1 ||
        seen.size() == kMostCasts || anyOf(seen, isSame))
      continue;
    seen.push(&target);
    casts.push_back({type, MemberLister().membersOf(target)});
    const std::vector<Member>& members = casts.back().members;
    const auto isByte = [](const Member& member) { return sizeOf(member.base) == 1; };
    mayHoldBytes = mayHoldBytes || (target.record != nullptr && (members.empty() || anyOf(members, isByte)));
  }
  for (const FoundAccess& access : found.accesses) {
    if (!mayHoldBytes && access.instruction->bytes == 1 && !access.isEscape && access.origins != kAnyOrigin &&
        (access.origins & originOf(object)) != 0)
      return {};
  }
  return casts;
}

// Helpers are followed at each call, so the work on a program has to be limited.
inline std::size_t budgetFor(const Unit& unit) {
  return 40 * kMaxInstructions + 100 * unit.program.tokens.size();
}

// The facts of a kernel whose body is not followed.
inline KernelFacts unfollowed(std::size_t parameters, std::string_view why) {
  KernelFacts facts;
  facts.whyNotFollowed = why;
  facts.parameters.resize(parameters);
  for (ParameterFacts& parameter : facts.parameters)
    parameter.reason = cat({"direction and bounds not proved (", why, ")"});
  return facts;
}

inline std::size_t countParameters(const Entity& function) {
  std::size_t count = 0;
  for (const Entity* parameter = function.parameters; parameter != nullptr; parameter = parameter->next)
    ++count;
  return count;
}

// Throws NotUnderstood.
inline KernelFacts followKernel(const Unit& unit, const Entity& kernel, std::size_t& budget) {
  KernelFacts facts;
  facts.parameters.resize(countParameters(kernel));
  Translator translator(unit.program.vocabulary, budget);
  translator.translate(kernel);
  facts.code = std::move(translator.out.code);
  FormulaFinder found(facts.code, budget);
  UseFinder(facts.code).run();
  if ((found.uses & (kAtomics | kFences | kSubGroups)) != 0) OrderFinder(facts.code).run();
  const Summary summary(found, kernel, facts);

  ParameterFacts* next = facts.parameters.data();
  for (const Entity* parameter = kernel.parameters; parameter != nullptr;
       parameter = parameter->next, ++next) {
    const Type& type = *parameter->type;
    if (type.isAddress() && type.target->isInteger() && type.target->size == 1)
      next->casts = castsOf(next->object, found, translator.castTypes);
  }
  facts.uses = found.uses;
  // A pointer that lies in a constant may still lead to a variable of the program.
  if ((facts.uses & kFollowsPointers) != 0 && unit.parser.hasState) facts.uses |= kState;
  facts.isFollowed = true;
  facts.privateBytes = translator.privateBytes;
  return facts;
}

// What the source alone says of a kernel.
struct Reading {
  std::string name;
  const Entity* kernel = nullptr;  // It is null if the body is not followed, and `problem` then says why.
  KernelFacts facts;
  std::string problem;
};

// `budget` is what is left of the whole program's. One kernel may take half of that.
Reading readKernel(Unit& unit, std::string_view name, std::size_t& budget);

#ifdef CLRUN_READING_DEFINITIONS
CLRUN_API Reading readKernel(Unit& unit, std::string_view name, std::size_t& budget) {
  Reading reading;
  reading.name = name;
  std::size_t share = budget / 2;
  budget -= share;
  try {
    const Entity& kernel = *unit.kernel(name).function;
    reading.facts = followKernel(unit, kernel, share);
    reading.kernel = &kernel;
  } catch (const NotUnderstood& failure) {
    reading.problem = failure.reason;
  }
  budget += share;
  return reading;
}
#endif

// Reads each kernel that the parser has found. This is the only analysis of them.
inline std::vector<Reading> readKernels(Unit& unit) {
  std::vector<Reading> readings;
  std::size_t budget = budgetFor(unit);
  for (const Unit::Declaration& declaration : unit.declarations) {
    const Entity* function = declaration.function;
    if (function != nullptr && function->isKernel && declaration.body != declaration.end)
      readings.push_back(readKernel(unit, function->name->text(), budget));
  }
  return readings;
}

}  // namespace clrun::CLRUN_DETAIL
