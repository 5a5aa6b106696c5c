#pragma once

// Writes includes into the source. Drivers mishandle -I, and a cache key must cover every header.
// Conditions are left for the compiler: whatever is wrong with an include becomes an #error in its place,
// which counts only if that place is compiled.

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "../../build_options.hpp"
#include "lexer.hpp"
#include "source.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kMaxIncludeDepth = 64;

class IncludeExpander {
 public:
  IncludeExpander(const BuildSettings& settings, SourceFile root)
      : settings_(settings), root_(std::move(root)), source_(root_.name()) {}

  // Text `fromMemory` has no folder of its own: its includes are looked up as kernel files are.
  CLRUN_COLD Source expand(std::string_view contents, bool fromMemory) && {
    std::string defines;
    for (const Define& define : settings_.defines) {
      append(defines, {"#undef ", define.name.substr(0, define.name.find('(')), "\n#define ", define.name,
                       " ", define.value, "\n"});
    }
    File& options = load({"<defines>"}, "<defines>", defines);
    File& file = load(root_, fromMemory ? root_.name() : root_.identity(), contents);
    file.fromMemory = fromMemory;
    write(options, true);
    write(file, true);
    return std::move(source_);
  }

 private:
  struct File {
    SourceFile place;
    std::string identity, text;
    std::string guard;  // the macro that keeps a second inclusion empty
    bool pragmaOnce = false, fromMemory = false;
    bool guardIsSet = false;  // for certain, wherever the expansion stands
    std::size_t timesOpen = 0;
  };

  CLRUN_COLD File& load(const SourceFile& place, const std::string& identity, std::string_view contents) {
    File& file = files_.emplace_back();
    file.place = place;
    file.identity = identity;
    file.text = cleanText(contents, place.name());
    findGuard(file);
    if (file.pragmaOnce) file.guard = cat({"CLRUN_ONCE_", files_.size()});
    return file;
  }

  // Recognises "#pragma once", and "#ifndef X / #define X / ... / #endif" around the whole file.
  CLRUN_COLD static void findGuard(File& file) {
    std::size_t index = 0;
    int depth = 0;
    bool guarded = true;
    LogicalLine line;
    for (LineReader reader(file.text); reader.next(line);) {
      if (trim(line.code).empty()) continue;
      const Tokens tokens = directiveOf(line.code);
      const std::string_view name = tokenAt(tokens, 0);
      if (name == "pragma" && tokenAt(tokens, 1) == "once") {
        file.pragmaOnce = true;
        continue;
      }
      if (index == 0 && name == "ifndef") file.guard = tokenAt(tokens, 1);
      if (index == 0 && name == "if" && tokenAt(tokens, 1) == "!" && tokenAt(tokens, 2) == "defined") {
        if (tokens.size() == 4 || tokens.size() == 6) file.guard = tokens[tokens.size() / 2 + 1];
      }
      if (index == 1 && (name != "define" || tokenAt(tokens, 1) != file.guard)) guarded = false;
      if ((index > 0 && depth == 0) || (depth == 1 && startsWith(name, "el"))) guarded = false;
      depth += startsWith(name, "if") ? 1 : name == "endif" ? -1 : 0;
      ++index;
    }
    if (!guarded) file.guard.clear();
  }

  // `certain` says that no condition stands between the start of the program and here.
  CLRUN_COLD void write(File& file, bool certain) {
    ++file.timesOpen;
    ++depth_;
    if (certain && !file.guard.empty()) file.guardIsSet = true;
    certain = certain && defined_.count(file.guard) == 0;
    if (file.pragmaOnce) source_.add(cat({"#ifndef ", file.guard, "\n#define ", file.guard, "\n"}));
    const std::string name = file.place.name();
    source_.moveTo(name, 1);
    int conditions = file.guard.empty() || file.pragmaOnce ? 0 : -1;
    std::size_t number = 1;
    LogicalLine line;
    for (LineReader reader(file.text); reader.next(line);) {
      if (line.openComment)
        fail<BuildError>({name, ":", number, ": error: a comment is never closed; add */"});
      const Tokens tokens = directiveOf(line.code);
      const std::string_view directive = tokenAt(tokens, 0);
      conditions += startsWith(directive, "if") ? 1 : directive == "endif" ? -1 : 0;
      const bool moved = writeLine({file, number, certain && conditions <= 0}, line, tokens);
      number += Source::countLines(line.raw);
      // A #line in a branch that is not compiled has no effect, so each branch needs its own.
      if (moved || startsWith(directive, "el") || directive == "endif") source_.moveTo(name, number);
    }
    if (file.pragmaOnce) source_.add("#endif\n");
    --depth_;
    --file.timesOpen;
  }

  struct Site {
    const File& file;
    std::size_t line;
    bool certain;
  };

  // Returns whether it wrote anything but the line itself.
  CLRUN_COLD bool writeLine(const Site& site, const LogicalLine& line, const Tokens& tokens) {
    const std::string_view directive = tokenAt(tokens, 0);
    const std::string_view subject = tokenAt(tokens, 1);
    if (directive == "include" && !subject.empty()) {
      include(site, restOf(line.code, subject), 0);
      return true;
    }
    if (directive == "pragma" && subject == "once") return true;
    if (isOneOf(directive, " if elif ") && contains(line.code, "__has_include")) {
      source_.add(answerHasInclude(site.file, line.code, tokens));
      return true;
    }
    source_.add(line.raw);
    if (directive == "undef") {
      for (File& file : files_) file.guardIsSet = file.guardIsSet && file.guard != subject;
    }
    if (directive == "define") defined_.emplace(subject);
    const bool hasBody = directive == "define" && tokens.size() > 2;
    return isOneOf(directive, " define undef ") &&
           noteMacro(subject, hasBody ? restOf(line.code, tokens[2]) : "");
  }

  static std::string_view restOf(std::string_view code, std::string_view token) {
    return trim(code.substr(static_cast<std::size_t>(token.data() - code.data())));
  }

  // The name in "name" or <name>; empty for anything else.
  static std::string_view headerName(std::string_view spelling) {
    if (!startsWith(spelling, "\"") && !startsWith(spelling, "<")) return {};
    const std::size_t end = spelling.find(spelling[0] == '<' ? '>' : '"', 1);
    return end == std::string_view::npos ? std::string_view() : spelling.substr(1, end - 1);
  }

  // For "#include MACRO". Which definition holds is the compiler's to say, so each leaves a marker.
  CLRUN_COLD bool noteMacro(std::string_view name, std::string_view body) {
    if (headerName(body).empty() && !(isIdentifier(body) && macros_.count(std::string(body)) != 0)) {
      const bool tracked = macros_.count(std::string(name)) != 0;
      if (tracked) source_.add(cat({"#undef CLRUN_WHICH_", name, "\n"}));
      if (!body.empty()) computed_.emplace(name);
      return tracked;
    }
    std::vector<std::string>& bodies = macros_[std::string(name)];
    bodies.emplace_back(body);
    source_.add(cat({"#undef CLRUN_WHICH_", name, "\n#define CLRUN_WHICH_", name, " ", bodies.size(), "\n"}));
    return true;
  }

  CLRUN_COLD void include(const Site& site, std::string_view spelling, std::size_t aliases) {
    if (!headerName(spelling).empty()) return includeFile(site, spelling);
    const auto macro = macros_.find(std::string(spelling));
    if (macro == macros_.end() || aliases > 8) return leaveToDriver(site, spelling);
    const std::vector<std::string> bodies = macro->second;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      source_.add(cat({i == 0 ? "#if" : "#elif", " CLRUN_WHICH_", spelling, " == ", i + 1, "\n"}));
      include({site.file, site.line, false}, bodies[i], aliases + 1);
    }
    source_.add("#else\n");
    if (computed_.count(macro->first) != 0) {
      leaveToDriver(site, spelling);
    } else {
      error(site, {spelling, " is not defined here, so it names no file to include"});
    }
    source_.add("#endif\n");
  }

  CLRUN_COLD void includeFile(const Site& site, std::string_view spelling) {
    const Places places = placesToInclude(site.file, spelling);
    const SourceFile* found = firstExisting(places);
    if (found == nullptr) {
      return error(site, {"cannot find include ", headerName(spelling), "; tried ",
                          places.empty() ? "no folder" : listOf(places),
                          ". Add its folder with BuildOptions::includeDir()"});
    }
    const std::string identity = found->identity();
    const auto known = std::find_if(files_.begin(), files_.end(),
                                    [&](const File& file) { return file.identity == identity; });
    File& file = known != files_.end() ? *known : load(*found, identity, found->read());
    if (file.guardIsSet || (file.timesOpen > 0 && !file.guard.empty())) return;
    constexpr std::size_t kMaxSelfInclusions = 8;
    if (depth_ > kMaxIncludeDepth || file.timesOpen >= kMaxSelfInclusions) {
      return error(site,
                   {"includes nest past the limit (", kMaxIncludeDepth, " deep, or ", kMaxSelfInclusions,
                    " times one file) at ", found->name(), "; add #pragma once to break the cycle"});
    }
    write(file, site.certain);
  }

  CLRUN_COLD Places placesToInclude(const File& from, std::string_view spelling) const {
    const fs::path name = headerName(spelling);
    const EmbeddedBundle* bundle = from.place.bundle;
    Places places;
    if (spelling[0] == '"' || name.is_absolute()) {
      places = from.fromMemory ? placesFor(name) : Places{{from.place.path.parent_path() / name, bundle}};
    }
    if (bundle != nullptr) {
      for (const std::string& folder : splitAt(bundle->includeDirs(), '\n'))
        places.push_back({folder / name, bundle});
    }
    for (const fs::path& folder : root_.includeDirs) places.push_back({folder / name});
    for (const fs::path& folder : settings_.includeDirs) places.push_back({folder / name});
    return places;
  }

  // A name that only the compiler can work out, such as one pasted together by macros.
  CLRUN_COLD void leaveToDriver(const Site& site, std::string_view spelling) {
    source_.complete = false;
    std::vector<fs::path> folders = settings_.includeDirs;
    folders.insert(folders.begin(), site.file.place.path.parent_path() / ".");
    for (const fs::path& folder : folders) {
      std::error_code ignored;
      const std::string path = fs::absolute(folder, ignored).string();
      if (path.find_first_of(" \t\n\"'") == std::string::npos) append(source_.includeFlags, {" -I ", path});
    }
    source_.moveTo(site.file.place.name(), site.line);
    source_.add(cat({"#include ", spelling, "\n"}));
  }

  CLRUN_COLD std::string answerHasInclude(const File& from, std::string_view code,
                                          const Tokens& tokens) const {
    std::string out;
    std::size_t copied = 0;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
      if (tokens[i] != "__has_include" || tokens[i + 1] != "(") continue;
      const auto start = static_cast<std::size_t>(tokens[i].data() - code.data());
      const std::string_view spelling = restOf(code, tokens[i + 2]);
      const std::string_view name = headerName(spelling);
      if (name.empty() || start < copied) continue;
      const bool found = firstExisting(placesToInclude(from, spelling)) != nullptr;
      append(out, {code.substr(copied, start - copied), found ? "(1" : "(0"});
      copied = static_cast<std::size_t>(name.data() - code.data()) + name.size() + 1;
    }
    return cat({out, code.substr(copied), "\n"});
  }

  CLRUN_COLD void error(const Site& site, Message message) {
    source_.moveTo(site.file.place.name(), site.line);
    source_.add(cat({"#error ", cString(cat(message)), "\n"}));
  }

  const BuildSettings& settings_;
  const SourceFile root_;
  Source source_;
  std::list<File> files_;
  std::map<std::string, std::vector<std::string>> macros_;
  std::set<std::string> defined_;   // in any branch so far
  std::set<std::string> computed_;  // those with a definition that is not a header's name
  std::size_t depth_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
