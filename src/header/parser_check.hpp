#pragma once

// The checker of last resort. It finds errors of syntax and unknown names, but none of types.

#include "kernel_file.hpp"

namespace cli {

struct Verdict {
  bool passed = true;
  std::string log{};
};

class ParserCheck {
 public:
  ParserCheck(KernelFile& file, const detail::Unit& unit) : file_(file), program_(unit.program) {
    findErrorDirectives();
    if (const detail::Token* at = unit.parser.firstFailure) {
      const std::string why = unit.problem.substr(program_.vocabulary.position(*at).size() + 2);
      // Compilers take ranges of cases, blocks and _Generic, which the parser does not.
      const bool isSure = (detail::contains(why, "not understood here") && !at->isIn(" ... ^ _Generic ")) ||
                          detail::startsWith(why, "the member");
      report(*at, isSure, why);
      return;
    }
    for (const detail::Unit::Declaration& declaration : unit.declarations) {
      if (declaration.function == nullptr || declaration.body == declaration.end) continue;
      detail::forEachNode(declaration.function->body, [&](const detail::Node& node) { checkName(node); });
    }
  }

  Verdict verdict;

 private:
  void findErrorDirectives() {
    std::istringstream text(program_.source.text());
    std::string log;
    std::size_t number = 0;
    for (std::string line; std::getline(text, line);) {
      ++number;
      std::string_view rest = line;
      if (line == detail::kMisjudged || detail::takeToken(rest) != "#") continue;
      const std::string_view word = detail::takeToken(rest);
      if (word == "error" || word == "warning")
        detail::append(log, {"\1", number, ":", line.find('#') + 1, ": ", word, ":", rest, "\n"});
      verdict.passed = verdict.passed && word != "error";
    }
    verdict.log = program_.source.inUserTerms(log, "\1");
  }

  void checkName(const detail::Node& node) {
    const bool isCall = node.kind == detail::Node::Kind::Call && node.entity == nullptr;
    const bool isName = node.kind == detail::Node::Kind::Opaque && node.end == node.first + 1 &&
                        node.first->symbol->isName && node.first->symbol->entity == nullptr &&
                        node.lhs == nullptr;
    if (!isCall && !isName) return;
    const detail::Token& name = isCall ? *node.name : *node.first;
    const bool isVendors = detail::isOneOf(name.text().substr(0, name.text().find('_')),
                                           " intel amd arm qcom img bit bitfield dot memory assert ");
    if (!isVendors && !detail::mayBeDrivers(name.text()) &&
        (isName || detail::calls(node, detail::Role::Unknown)))
      report(name, true, detail::cat({"'", name.text(), "' is not declared"}));
  }

  // The parser knows too little of OpenCL C 2.0 and of C++ to be sure there.
  void report(const detail::Token& at, bool isSure, const std::string& message) {
    const std::string& flags = file_.settings.flags;
    const bool isError =
        isSure && (!detail::contains(flags, "-cl-std=") || detail::contains(flags, "-cl-std=CL1"));
    detail::append(verdict.log,
                   {program_.vocabulary.position(at), ":", columnOf(at),
                    isError ? ": error: " : ": warning: clrun's parser cannot check this: ", message, "\n"});
    verdict.passed = verdict.passed && !isError;
  }

  // Tokens know only their lines, so this looks for the same occurrence of the spelling. It is not there if a
  // macro made the token.
  std::size_t columnOf(const detail::Token& at) const {
    auto earlier =
        std::count_if(program_.tokens.begin(), program_.tokens.end(), [&](const detail::Token& token) {
          return &token < &at && token.symbol == at.symbol && token.line == at.line && token.file == at.file;
        });
    const std::vector<std::string>& lines = file_.linesOf(program_.vocabulary.fileOf(at));
    const std::string_view line = at.line < lines.size() ? lines[at.line] : std::string_view();
    for (std::string_view rest = line; !rest.empty();) {
      if (detail::takeToken(rest) == at.text() && earlier-- == 0)
        return line.size() - rest.size() - at.text().size() + 1;
    }
    return 1;
  }

  KernelFile& file_;
  const detail::Preprocessed& program_;
};

}  // namespace cli
