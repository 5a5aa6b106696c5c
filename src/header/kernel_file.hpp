#pragma once

// A kernel file as the build sees it. No device is there to decide its conditions, so it is read once for
// each way that they may turn out.

#include <clrun/detail/frontend/unit.hpp>
#include <set>
#include <sstream>

namespace cli {

namespace detail = clrun::detail;

class KernelFile {
 public:
  KernelFile(const std::string& path, const clrun::BuildOptions& options)
      : settings(options.internal()),
        place(detail::findKernelFile(detail::pathOf(path))),
        text_{{place, place.read(), false, settings.includeDirs},
              settings.defines,
              {detail::contains(detail::lowerCase(settings.flags), "-cl-std=clc++"), true},
              {},
              {},
              false} {
    if (detail::isSpirV(text_.files.root().contents))
      throw clrun::BuildError(path +
                              " is SPIR-V, whose kernels are not read; embed it with clrun_embed_kernels(), "
                              "and call them by name");
  }

  const detail::BuildSettings settings;
  const detail::SourceFile place;
  std::string variant;  // It is empty without TYPES, and otherwise such as "REAL=float INDEX=int".

  // The first reading takes the driver to define just the macros in `presumed`. Each later one answers a
  // condition the other way, and the last answers all of them so. Returns whether `visit` went through all
  // without returning false.
  bool forEachReading(std::string_view presumed, detail::FunctionRef<bool(detail::Unit&)> visit) {
    constexpr std::size_t kMostReadings = 256;
    text_.presumedMacros = detail::cat({presumed, text_.dialect.isCpp ? "__cplusplus " : ""});
    std::vector<detail::Answers> pending(1);
    detail::Answers flipped;
    for (std::size_t i = 0; i < pending.size() + (flipped.size() > 1 ? 1 : 0); ++i) {
      text_.answers = i < pending.size() ? pending[i] : flipped;
      detail::Unit unit(text_);
      for (const detail::Condition& condition : unit.program.conditions) {
        if (!condition.isDoubtful || !flipped.try_emplace(condition.key, !condition.holds).second) continue;
        pending.emplace_back(text_.answers)[condition.key] = !condition.holds;
      }
      unit.parse();
      if (i == kMostReadings || !visit(unit)) return false;
    }
    return true;
  }

  // This is the file itself, and all that any reading has included.
  std::set<std::string> paths() const {
    std::set<std::string> all{place.name()};
    for (const detail::Lookup& lookup : text_.files.lookups()) {
      if (!lookup.found.empty() && lookup.found != detail::kTypesHeader) all.insert(lookup.found);
    }
    return all;
  }

  const std::vector<detail::Lookup>& lookups() const { return text_.files.lookups(); }

  // They are numbered from 1. There are none for a file that only a #line names.
  const std::vector<std::string>& linesOf(const std::string& path) {
    const auto [lines, isNew] = lines_.try_emplace(path, 1);
    if (const detail::SourceFile file{detail::pathOf(path)}; isNew && file.exists()) {
      std::istringstream text(detail::cleanText(file.read(), path));
      for (std::string line; std::getline(text, line);) lines->second.push_back(line);
    }
    return lines->second;
  }

 private:
  detail::ProgramText text_;
  std::map<std::string, std::vector<std::string>> lines_;
};

// One choice for each macro of the TYPES.
using Variant = std::vector<detail::Define>;

// A file in each of its variants.
struct KernelFiles {
  KernelFiles(const std::string& path, const clrun::BuildOptions& options,
              const std::vector<Variant>& variants)
      : settings(options.internal()) {
    for (const Variant& variant : variants) {
      clrun::BuildOptions own = options;
      std::vector<std::string> words;
      for (const detail::Define& type : variant) {
        own.define(type.name, type.value);
        words.push_back(type.name + "=" + type.value);
      }
      all.emplace_back(path, own).variant = detail::join(words, " ");
    }
  }

  std::set<std::string> paths() const {
    std::set<std::string> paths;
    for (const KernelFile& file : all) paths.merge(file.paths());
    return paths;
  }

  // If so, the source itself has the path.
  bool isIncludedAbsolutely(const std::string& path) const {
    const auto namesIt = [&](const detail::Lookup& lookup) {
      return lookup.found == path && detail::pathOf(lookup.header.substr(1)).is_absolute();
    };
    return std::any_of(all.begin(), all.end(), [&](const KernelFile& file) {
      return std::any_of(file.lookups().begin(), file.lookups().end(), namesIt);
    });
  }

  std::string variants(std::string_view separator) const {
    std::vector<std::string> lines;
    for (const KernelFile& file : all) lines.push_back(file.variant);
    return detail::join(lines, separator);
  }

  const detail::BuildSettings settings;
  std::list<KernelFile> all;
};

}  // namespace cli
