#pragma once

// A parsed program. The tokens are cut into declarations by their brackets alone, and each is parsed by
// itself, so one that is not understood spoils only the kernels that use it.

#include "parser.hpp"
#include "preprocessor.hpp"

namespace clrun::CLRUN_DETAIL {

class Unit {
 public:
  struct Declaration {
    const Token *first, *body, *end;  // `body` is `end` unless this defines a function.
    const Entity* function = nullptr;
    const Token* parameters = nullptr;  // This is the "(" that opens the function's.
    bool isUnderstood = false;
    bool declaresMore = false;  // It has several declarators, or defines a type.
  };

  // The macros of `text` are expanded here.
  explicit Unit(ProgramText& text);

  Preprocessed program;
  Parser parser;
  List<Declaration> declarations;
  std::string problem;  // It says why the first declaration that failed did so.

  void parse();

  bool mayHaveState() const { return parser.hasState || !problem.empty(); }

  // Throws NotUnderstood unless the kernel's definition was parsed.
  const Declaration& kernel(std::string_view name) {
    // C++ can hide a call in any expression, so there every declaration must be plain C.
    const bool isSpoilt = !problem.empty() && (parser.build.dialect.isCpp || !program.unreadable.empty());
    const Symbol* symbol = program.vocabulary.symbol(name);
    for (const Entity* function = symbol->entity; function != nullptr && !isSpoilt;
         function = function->next) {
      if (function->isKernel && function->problem != nullptr) throw NotUnderstood{function->problem};
      if (function->isKernel && function->body != nullptr)
        return declarations[static_cast<std::size_t>(function->value)];
    }
    throw NotUnderstood{problem.empty() ? "its definition was not found" : problem};
  }

  // Finds a type of the file's scope, by a name such as "real" or "struct Body". It is null if there is none.
  const Type* typeNamed(std::string_view name) {
    const bool isTag = take(name, "struct ") || take(name, "union ") || take(name, "enum ");
    if (name.empty()) return nullptr;
    const Symbol& symbol = *program.vocabulary.symbol(name);
    const Entity* entity = isTag || symbol.entity == nullptr ? symbol.tag : symbol.entity;
    if (entity == nullptr) return startsWith(name, "atomic_") ? parser.build.builtinTypeNamed(name) : nullptr;
    return entity->kind == Entity::Kind::Typedef ? entity->type : nullptr;
  }

 private:
  // Goes up to a ';', or to the end of a function's body.
  static Declaration cut(const Token* first, const Token* end) {
    const Token* body = nullptr;
    const Token* at = first;
    bool hasParameters = false, assigns = false, declaresMore = false;
    for (int depth = 0; at != end; ++at) {
      if (depth == 0) {
        const std::string_view before = at != first ? at[-1].text() : "";
        const bool isAttribute = startsWith(before, "__attribute") || before == "alignas";
        if (at->is("(") && !isAttribute) hasParameters = true;
        if (at->is("=") && before != "operator") assigns = true;
        if (at->is("{") && hasParameters && !assigns) body = at;
        if (body == nullptr && at->isIn(" , { ")) declaresMore = true;
      }
      if (at->is("{") || at->is("(")) ++depth;
      if (at->is("}") || at->is(")")) --depth;
      if (depth <= 0 && (at->is(";") || (at->is("}") && body != nullptr))) break;
    }
    at += at != end ? 1 : 0;
    Declaration declaration{first, body != nullptr ? body : at, at};
    declaration.declaresMore = declaresMore;
    return declaration;
  }

  void read(Declaration& declaration) {
    try {
      parser.topLevel(declaration.first, declaration.end);
      Entity* function = parser.declared;
      declaration.function = function;
      if (function != nullptr) declaration.parameters = parser.headings.back().parameters;
      if (declaration.body != declaration.end && function != nullptr)
        function->value = &declaration - declarations.begin();
      declaration.isUnderstood = function == nullptr || function->problem == nullptr;
      if (!declaration.isUnderstood && problem.empty()) problem = function->problem;
    } catch (const NotUnderstood& failure) {
      if (problem.empty()) problem = failure.reason;
    }
    // It may have declared any name that stands outside its braces, and may use any member.
    int braces = 0;
    for (const Token* token = declaration.first; token != declaration.end && !declaration.isUnderstood;
         ++token) {
      braces += token->is("{") ? 1 : token->is("}") ? -1 : 0;
      if (braces == 0 && declaration.function == nullptr) token->symbol->isSuspect = true;
      if (token->isIn(" . -> ")) token[1].symbol->isUnparsedMember = true;
    }
  }

  bool isParsed_ = false;
};

// With clrun::compiled, the program that writes headers links these, and does not compile the front end
// again.
#ifdef CLRUN_READING_DEFINITIONS
CLRUN_API Unit::Unit(ProgramText& text)
    : program{Source(text.files.root().place.name())}, parser(program.vocabulary, text.dialect) {
  Preprocessor(text, program).run();
}

CLRUN_API void Unit::parse() {
  if (std::exchange(isParsed_, true)) return;
  for (const Pragma& pragma : program.pragmas)
    parser.layoutsAreNatural = parser.layoutsAreNatural && !pragma.mayPack;
  problem = program.unreadable;
  for (const Token *at = program.tokens.begin(), *end = &program.tokens.back();
       at != end && program.unreadable.empty();) {
    // The braces of extern "C" change nothing.
    const bool opens = end - at > 2 && at->is("extern") && at[1].text()[0] == '"';
    if (opens || at->is("}")) {
      at += !opens ? 1 : at[2].is("{") ? 3 : 2;
      continue;
    }
    Declaration& declaration = declarations.push(cut(at, end));
    at = declaration.end;
    read(declaration);
  }
}
#endif

}  // namespace clrun::CLRUN_DETAIL
