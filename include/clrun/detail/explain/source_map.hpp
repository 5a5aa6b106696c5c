#pragma once

// Says which line of the source each instruction of a kernel came from, and has those lines' text.

#include "../../explanation.hpp"
#include "../analysis/read_kernel.hpp"
#include "../base/find.hpp"
#include "../program/reading.hpp"

namespace clrun::CLRUN_DETAIL {

class SourceMap {
 public:
  // The kernel is followed.
  explicit SourceMap(KernelState& kernel) {
    writeFromUnit(kernel.program, [&](Unit& unit) {
      read(unit, *unit.kernel(kernel.signature.name).function, kernel.program.text->files);
      return std::string();
    });
  }

  Remark heading;
  std::vector<SourceLine> lines;  // These are of the kernel and its helpers.

  Remark at(std::size_t instruction) const {
    return {files_[places_[instruction].file], places_[instruction].line, {}};
  }

 private:
  struct Position {
    std::uint16_t file;
    std::uint32_t line;
  };

  void read(Unit& unit, const Entity& kernel, const IncludeFinder& texts) {
    const Vocabulary& vocabulary = unit.program.vocabulary;
    std::size_t budget = budgetFor(unit);
    Translator translator(vocabulary, budget);
    translator.translate(kernel);
    for (const Node* node : translator.out.from.nodes) {
      places_.push({node->first->file, node->first->line});
      if (files_.size() <= node->first->file) files_.resize(node->first->file + 1U);
      files_[node->first->file] = vocabulary.fileOf(*node->first);
    }
    heading = {vocabulary.fileOf(*kernel.name), kernel.name->line, {}};

    for (const Unit::Declaration& function : unit.declarations) {
      const auto isInside = [&](const Node* node) {
        return node->first >= function.body && node->first < function.end;
      };
      if (anyOf(translator.out.from.nodes, isInside))
        addLines(vocabulary.fileOf(*function.first), function.first->line, function.end[-1].line, texts);
    }
  }

  // It is empty for a name that a #line directive has made up.
  static std::string_view textOf(const std::string& file, const IncludeFinder& texts) {
    for (std::size_t i = 0; i < texts.roots(); ++i) {
      if (texts.root(i).place.name() == file) return texts.root(i).contents;
    }
    for (const Lookup& lookup : texts.lookups()) {
      if (lookup.found == file && !lookup.contents.empty()) return lookup.contents;
    }
    return {};
  }

  void addLines(const std::string& file, std::size_t first, std::size_t last, const IncludeFinder& texts) {
    std::string_view rest = textOf(file, texts);
    take(rest, "\xEF\xBB\xBF");
    for (std::size_t number = 1; number <= last && !rest.empty(); ++number) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      const bool isRepeat = !lines.empty() && lines.back().file == file && lines.back().line == number;
      if (number >= first && !isRepeat)
        lines.push_back({{file, number, std::string(line.substr(0, line.find_last_not_of("\r \t") + 1))}});
    }
  }

  List<Position> places_;
  std::vector<std::string> files_;
};

}  // namespace clrun::CLRUN_DETAIL
