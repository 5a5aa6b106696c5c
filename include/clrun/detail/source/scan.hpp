#pragma once

// Finds out from the source what each kernel, with all that it calls, may do. It follows names, not types,
// and reads every branch of every #if, so it can only err towards "may".

#include <map>
#include <string>
#include <vector>

#include "kernel_type.hpp"

namespace clrun::CLRUN_DETAIL {

using Facts = unsigned;
constexpr Facts kSeesGroups = 1;      // could tell if its range were run as several launches
constexpr Facts kSeesExtent = 2;      // could tell if it were given only a part of its range
constexpr Facts kIndexesBeyondX = 4;  // uses ids of a second dimension
constexpr Facts kBarriers = 8;
constexpr Facts kLocalMemory = 16;
constexpr Facts kAtomics = 32;
constexpr Facts kCastsPointers = 64;  // may assume more alignment than its parameters' types have
constexpr Facts kStridesInX = 128;    // multiplies its first id inside an index, as a transpose does
constexpr Facts kHoldsCode = 256;     // a macro that may expand to whole functions
constexpr Facts kUnreadable = kSeesGroups | kSeesExtent | kCastsPointers;

// Whether the '*' at `at` may end a cast, or declare a variable, of a widely aligned type.
CLRUN_COLD inline bool mayWidenPointer(const Tokens& tokens, std::size_t at, bool inBody) {
  constexpr std::string_view kQualifiers =
      " const volatile restrict __restrict __restrict__ global __global ";
  std::size_t before = at, after = at + 1;
  while (before > 0 && isOneOf(tokens[before - 1], kQualifiers)) --before;
  while (isOneOf(tokenAt(tokens, after), kQualifiers)) ++after;
  const std::string_view type = before > 0 ? tokens[before - 1] : "";
  if (isOneOf(type, " char uchar short ushort int uint half float ")) return false;
  return after >= tokens.size() || tokens[after] == ")" || (inBody && builtinType(type).alignment > 16);
}

// What the token at `at` shows by itself.
CLRUN_COLD inline Facts factsOfToken(const Tokens& tokens, std::size_t at) {
  const std::string_view token = tokens[at];
  const std::string_view next = tokenAt(tokens, at + 1);
  if (token == "##") return kUnreadable;
  if (isOneOf(token, " get_global_id get_local_id get_group_id ")) {
    const bool first =
        next == "(" && isOneOf(tokenAt(tokens, at + 2), " 0 0u 0U ") && tokenAt(tokens, at + 3) == ")";
    const Facts grid = token == "get_global_id"  ? 0
                       : token == "get_local_id" ? kSeesGroups
                                                 : kSeesGroups | kSeesExtent;
    return grid | (first ? 0 : kIndexesBeyondX);
  }
  if (isOneOf(token, " get_global_size get_num_groups get_global_offset ")) return kSeesGroups | kSeesExtent;
  if (isOneOf(token, " local __local ")) return kSeesGroups | kLocalMemory;
  if (isOneOf(token, " barrier wait_group_events ") || startsWith(token, "work_group_") ||
      startsWith(token, "async_work_group")) {
    return token == "work_group_size_hint" ? 0 : kSeesGroups | kBarriers;
  }
  if (contains(token, "sub_group") || isOneOf(token,
                                              " get_local_size get_enqueued_local_size get_local_linear_id "
                                              "get_global_linear_id get_work_dim reqd_work_group_size ")) {
    return kSeesGroups;
  }
  if (startsWith(token, "atomic_") || startsWith(token, "atom_")) return kAtomics;
  const bool vendorBuiltin = startsWith(token, "__") && next == "(" &&
                             !isOneOf(token, " __attribute__ __attribute __alignof__ __typeof__ ");
  return vendorBuiltin || isOneOf(token, " asm __asm __asm__ ") ? kUnreadable : 0;
}

// A hint for the shape of automatic blocks; never a matter of correctness.
CLRUN_COLD inline bool stridesInX(const Tokens& tokens) {
  std::string_view x;
  int brackets = 0;
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    if (tokens[i] == "get_global_id" && tokenAt(tokens, i + 2) == "0" && tokens[i - 1] == "=")
      x = tokens[i - 2];
    brackets += tokens[i] == "[" ? 1 : tokens[i] == "]" ? -1 : 0;
    if (brackets <= 0 || tokens[i] != x) continue;
    if (tokenAt(tokens, i + 1) == "*" && isIdentifier(tokenAt(tokens, i + 2))) return true;
    if (tokens[i - 1] == "*" && isIdentifier(tokens[i - 2])) return true;
  }
  return false;
}

class SourceScan {
 public:
  CLRUN_COLD explicit SourceScan(std::string_view text) {
    std::string code;
    LogicalLine line;
    for (LineReader reader(text); reader.next(line);) {
      const Tokens directive = directiveOf(line.code);
      if (directive.empty()) code.append(line.code).append("\n");
      if (tokenAt(directive, 0) == "define" && directive.size() > 1) addMacro(directive);
    }
    addDeclarations(tokenize(code));
    propagate();
    for (const auto& [macro, declaration] : headMacros_) {
      if (macro == nullptr || (macro->facts & kHoldsCode) != 0) ownerless_ |= declaration->facts;
    }
  }

  CLRUN_COLD Facts factsOf(const std::string& kernel) const {
    const auto found = names_.find(kernel);
    if (confused_ || found == names_.end() || !found->second.isFunction) {
      return anywhere_ & ~kLocalMemory;  // which the driver reports kernel by kernel
    }
    return found->second.facts | (ownerless_ & (kUnreadable | kAtomics | kIndexesBeyondX | kBarriers));
  }

 private:
  // A function, a macro or a top-level declaration.
  struct Name {
    Facts facts = 0;
    bool isMacro = false, isFunction = false;
    std::vector<Name*> users;
  };

  Name& named(std::string_view name) { return names_[std::string(name)]; }

  // A name that is not called is a variable, whatever function shares it, unless a macro could call it.
  CLRUN_COLD void addUses(Name& user, const Tokens& tokens) {
    bool inBody = user.isMacro;
    int inMacroCall = 0;  // the depth of parentheses
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i], next = tokenAt(tokens, i + 1);
      inBody = inBody || token == "{";
      user.facts |= factsOfToken(tokens, i);
      if (token == "*" && mayWidenPointer(tokens, i, inBody)) user.facts |= kCastsPointers;
      if (token == "*" && tokens[0] == "typedef" && !inBody) ownerless_ |= kCastsPointers;
      if (token == "(" && (inMacroCall > 0 || (i > 0 && isMacro(tokens[i - 1])))) ++inMacroCall;
      if (token == ")" && inMacroCall > 0) --inMacroCall;
      const bool called = next == "(" || (next == ")" && tokenAt(tokens, i + 2) == "(");
      const bool counts = called || user.isMacro || inMacroCall > 0 || isMacro(token) || isMacro(next);
      if (counts && isIdentifier(token)) named(token).users.push_back(&user);
    }
    if (stridesInX(tokens)) user.facts |= kStridesInX;
    anywhere_ |= user.facts;
  }

  bool isMacro(std::string_view token) { return isIdentifier(token) && named(token).isMacro; }

  CLRUN_COLD void addMacro(const Tokens& directive) {
    Name& macro = named(directive[1]);
    macro.isMacro = true;
    const Tokens body(directive.begin() + 2, directive.end());
    addUses(macro, body);
    int depth = 0;
    for (const std::string_view token : body) {
      if (token == "{") macro.facts |= kHoldsCode;
      depth += token == "{" ? 1 : token == "}" ? -1 : 0;
      confused_ = confused_ || depth < 0;
    }
    confused_ = confused_ || depth != 0;
  }

  // Cuts the code at each top-level ';' and '}'.
  CLRUN_COLD void addDeclarations(const Tokens& tokens) {
    Tokens declaration;
    int depth = 0;
    for (const std::string_view token : tokens) {
      declaration.push_back(token);
      depth += token == "{" ? 1 : token == "}" ? -1 : 0;
      confused_ = confused_ || depth < 0;
      if (depth != 0 || (token != ";" && token != "}")) continue;
      addDeclaration(declaration);
      declaration.clear();
    }
    confused_ = confused_ || depth != 0;
    if (!declaration.empty()) addDeclaration(declaration);
  }

  CLRUN_COLD void addDeclaration(const Tokens& tokens) {
    Name& declaration = named(cat({"#", ++declarations_}));
    addUses(declaration, tokens);
    const bool hasBody = tokens.back() == "}";
    bool owned = false;
    int parentheses = 0;
    for (std::size_t i = 0; i < tokens.size() && tokens[i] != "{"; ++i) {
      parentheses += tokens[i] == "(" ? 1 : tokens[i] == ")" ? -1 : 0;
      if (!isIdentifier(tokens[i]) || startsWith(tokens[i], "__attribute")) continue;
      Name& name = named(tokens[i]);
      const bool called = parentheses == 0 && tokenAt(tokens, i + 1) == "(";
      // A macro's name may be a function's in another branch.
      if (called) declaration.users.push_back(&name);
      if (called && !name.isMacro) {
        owned = true;
        name.isFunction = name.isFunction || hasBody;
      }
      if (name.isMacro) headMacros_.emplace_back(&name, &declaration);
    }
    // A function named by a macro, and anything else that was not understood.
    if (!owned && hasBody) headMacros_.emplace_back(nullptr, &declaration);
  }

  CLRUN_COLD void propagate() {
    std::vector<Name*> changed;
    for (auto& entry : names_) changed.push_back(&entry.second);
    while (!changed.empty()) {
      const Name* used = changed.back();
      changed.pop_back();
      for (Name* user : used->users) {
        if ((used->facts & ~user->facts) == 0) continue;
        user->facts |= used->facts;
        changed.push_back(user);
      }
    }
  }

  std::map<std::string, Name> names_;
  std::size_t declarations_ = 0;
  std::vector<std::pair<const Name*, const Name*>> headMacros_;  // macros before a declaration's body
  Facts anywhere_ = 0;
  Facts ownerless_ = 0;    // of code that could belong to any function
  bool confused_ = false;  // braces do not pair up, so functions cannot be told apart
};

}  // namespace clrun::CLRUN_DETAIL
