#pragma once

// Follows a program's directives. It gives the driver the lines that are live, and the parser the same lines
// with their macros expanded, so the two cannot read different programs. Whatever is wrong becomes an #error
// in its place, for the driver to report.

#include "../../build_options.hpp"
#include "includes.hpp"
#include "preprocessed.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kMaxIncludeDepth = 64;
constexpr std::string_view kMisjudged = "#error clrun misjudged this condition";

// All that a program is made from. The same one always gives the same text.
struct ProgramText {
  IncludeFinder files;
  std::vector<Define> defines;
  Dialect dialect;
  std::string presumedMacros;
  Answers answers;
  bool hasHiddenMacros;  // the flags give the driver some that the library does not see
};

class Preprocessor {
 public:
  // `out` is empty, and stays where it is: its tokens point into it.
  Preprocessor(ProgramText& text, Preprocessed& out)
      : text_(text), out_(out), conditions_(out.vocabulary, macros_, text.answers, text.presumedMacros) {}

  void run() {
    std::string defines;
    for (const Define& define : text_.defines) {
      append(defines, {"#undef ", define.name.substr(0, define.name.find('(')), "\n"});
      if (!define.undefines) append(defines, {"#define ", define.name, " ", define.value, "\n"});
    }
    read(text_.files.root(), "<defines>", defines);
    for (std::size_t i = 0; i < text_.files.roots(); ++i) {
      const File& root = text_.files.root(i);
      if (readOnce_.count(root.identity) == 0) read(root, root.place.name(), root.contents);
    }
    if (usesAssert()) addInFront("#undef assert\n#define assert(condition) ((void)0)\n");
    const Token end{out_.vocabulary.symbol(";"), 1, out_.vocabulary.file(out_.source.name())};

    if (text_.hasHiddenMacros) out_.unreadable = "the flags define macros or include files";
    if (!out_.unreadable.empty()) out_.tokens.clear();
    out_.tokens.push(end);
  }

 private:
  using File = IncludeFinder::File;

  struct Branch {
    bool isLive, isDecided, hadElse;
  };

  // Where the reading of one file stands. The user's #line changes the name and the line.
  struct Cursor {
    const File& file;
    std::string name;
    Token at;
    std::vector<Branch> branches{};

    bool isLive() const { return branches.empty() || branches.back().isLive; }
  };

  void addInFront(std::string_view lines) {
    out_.source.addInFront(lines);
    for (Written& written : out_.written)
      written.text = Span::at(written.text.begin + lines.size(), written.text.size());
  }

  // The library provides assert, unless the program has a macro or a function of that name.
  bool usesAssert() {
    const Symbol* name = out_.vocabulary.symbol("assert");
    bool isCalled = false;
    int braces = 0;
    for (const Token& token : out_.tokens) {
      braces += token.is("{") ? 1 : token.is("}") ? -1 : 0;
      if (token.symbol == name && braces == 0) return false;
      isCalled = isCalled || token.symbol == name;
    }
    return isCalled && !name->isSettled;
  }

  // Drivers differ on whether a trigraph continues a line. That does not matter between two comments.
  static bool mayDifferByTrigraphs(const LogicalLine& line, bool followsOne) {
    return contains(line.raw, "*?\?/\n") || contains(line.raw, "/?\?/\n") ||
           startsWith(trim(line.code), "?\?=") ||
           (contains(line.code, "?\?/") && contains(line.raw, "?\?/\n")) ||
           (followsOne && (!trim(line.code).empty() || contains(line.raw, "/*")));
  }

  void read(const File& file, const std::string& name, std::string_view contents) {
    const std::string text = cleanText(contents, name);
    checkSourceSize((bytesRead_ += text.size()) / kMaxRereading, out_.source.name());
    Cursor cursor{file, name, {nullptr, 1, out_.vocabulary.file(name)}};
    LogicalLine line;
    bool followsTrigraph = false;
    for (LineReader reader(text, text_.dialect.isCpp); !failed_ && reader.next(line);) {
      if (cursor.isLive() && mayDifferByTrigraphs(line, followsTrigraph))
        out_.unreadable = name + " has trigraphs";
      followsTrigraph = line.raw.size() >= 4 && line.raw.substr(line.raw.size() - 4) == "?\?/\n";
      std::string_view rest = line.code;
      if (line.openComment && cursor.isLive()) {
        error(cursor, {"a comment is never closed; add */"});
      } else if (takeToken(rest) == "#") {
        const std::string_view word = takeToken(rest);
        directive(cursor, word, trim(rest), line.raw);
      } else if (cursor.isLive()) {
        code(cursor, line);
      }
      cursor.at.line += static_cast<std::uint32_t>(countLines(line.raw));
    }
    if (!cursor.branches.empty()) error(cursor, {"an #if is never closed; add #endif"});
    expandPending(cursor);
  }

  // Returns where the lines start in the driver's text.
  std::size_t write(const Cursor& cursor, std::string_view lines) {
    out_.source.moveTo(cursor.name, cursor.at.line);
    out_.source.add(lines);
    return out_.source.text().size() - lines.size();
  }

  void error(const Cursor& cursor, Message message) {
    out_.hasMessages = true;
    if (!std::exchange(failed_, true)) write(cursor, out_.source.errorLine(cat(message)));
  }

  void code(const Cursor& cursor, const LogicalLine& line) {
    Tokens tokens;
    List<Span> places;
    out_.vocabulary.tokenize(line.code, cursor.at, tokens, &places);
    // In one text, the driver would warn of it.
    if (tokens.size() == 4 && tokens[0].is("_Pragma") && tokens[2].is("\"once\""))
      return pragma(cursor, "once");

    const std::size_t start = write(cursor, line.raw);
    std::uint32_t number = cursor.at.line;
    for (std::size_t i = 0, counted = 0; i < tokens.size(); ++i) {
      const Span raw{line.places[places[i].begin], line.places[places[i].end - 1] + 1};
      number += static_cast<std::uint32_t>(countLines(line.raw.substr(counted, raw.begin - counted)));
      counted = raw.begin;
      pending_.push(tokens[i]).line = number;
      out_.written.push({Span::at(start + raw.begin, raw.size()), number, cursor.at.file});
      openParentheses_ += bracketStep(tokens[i].text(), '(', ')');
    }
  }

  // Code waits in `pending_` until a directive could change its meaning, since a macro's arguments span
  // lines.
  void expandPending(const Cursor& cursor) {
    Tokens expanded;
    List<MacroExpander::Progress> progress;
    try {
      if (out_.unreadable.empty()) macros_.expand(pending_, expanded, MacroExpander::Code, &progress);
    } catch (const NotUnderstood& failure) {
      out_.unreadable = failure.reason;
    }
    if (!out_.unreadable.empty()) {
      expanded = pending_;
      progress.clear();
      progress.push({pending_.size(), pending_.size(), 0});
    }

    const std::size_t firstWritten = out_.written.size() - pending_.size();
    std::size_t next = 0;
    Passage passage = passageFrom(firstWritten);
    for (const MacroExpander::Progress& point : progress) {
      while (next < point.given) next = takeExpanded(cursor, expanded, next);
      passage.counts += point.counts;
      if (next > point.given) continue;  // The four tokens of a _Pragma stay together.
      endPassage(passage, firstWritten + point.read);
      passage = passageFrom(firstWritten + point.read);
    }
    pending_.clear();
    openParentheses_ = 0;
  }

  Passage passageFrom(std::size_t written) const {
    return {Span::at(written, 0), Span::at(out_.tokens.size(), 0), Span::at(out_.pragmas.size(), 0)};
  }

  void endPassage(Passage passage, std::size_t written) {
    passage.written.end = written;
    passage.tokens.end = out_.tokens.size();
    passage.pragmas.end = out_.pragmas.size();
    out_.passages.push(passage);
  }

  // Takes one token or one _Pragma, and returns where the next starts.
  std::size_t takeExpanded(const Cursor& cursor, const Tokens& expanded, std::size_t at) {
    if (!expanded[at].is("_Pragma") || at + 3 >= expanded.size()) {
      out_.tokens.push(expanded[at]);
      return at + 1;
    }
    const std::string text = unquoted(expanded[at + 2].text());
    if (contains(text, "_macro")) {
      append(out_.questions, {"#pragma ", text, "\n"});
      if (at + 4 != expanded.size())
        out_.unreadable = out_.vocabulary.position(expanded[at]) + ": _Pragma changes a macro";
    }
    pragma(cursor, trim(text));
    return at + 4;
  }

  Tokens tokensOf(const Cursor& cursor, std::string_view text) {
    Tokens tokens;
    out_.vocabulary.tokenize(text, cursor.at, tokens);
    return tokens;
  }

  std::string expanded(const Cursor& cursor, std::string_view text) {
    Tokens tokens;
    try {
      macros_.expand(tokensOf(cursor, text), tokens, MacroExpander::Directive);
    } catch (const NotUnderstood& failure) {
      error(cursor, {failure.reason});
    }
    return spell(tokens.begin(), tokens.end());
  }

  void directive(Cursor& cursor, std::string_view word, std::string_view rest, std::string_view raw) {
    const bool isBranch = isOneOf(word, " if ifdef ifndef elif elifdef elifndef else endif ");
    if (cursor.isLive() && (!isBranch || openParentheses_ <= 0)) expandPending(cursor);
    if (cursor.isLive() && !pending_.empty() && pending_.back().symbol->macro != nullptr &&
        pending_.back().symbol->macro->takesArguments)
      out_.unreadable = out_.vocabulary.position(cursor.at) + ": a directive follows a macro's name";
    if (isBranch) return branch(cursor, word, rest);
    if (!cursor.isLive()) return;
    if (isOneOf(word, " include include_next import ")) return include(cursor, word, rest);
    if (word == "line") return moveLine(cursor, expanded(cursor, rest), raw);
    if (!word.empty() && isDigit(word[0])) return moveLine(cursor, cat({word, " ", rest}), raw);
    if (word == "pragma") return pragmaLine(cursor, rest, raw);
    write(cursor, raw);
    if (isOneOf(word, " define undef ")) return define(cursor, word, rest, raw);
    if (isOneOf(word, " error warning ")) {
      out_.hasMessages = true;
    } else if (!word.empty() && !isOneOf(word, " ident sccs ")) {
      // Such as #embed, it may give the driver tokens. This one keeps its declaration from being parsed.
      out_.tokens.push(cursor.at).symbol = out_.vocabulary.symbol(cat({"#", word}));
    }
  }

  void define(const Cursor& cursor, std::string_view word, std::string_view rest, std::string_view raw) {
    out_.questions += raw;
    const Tokens tokens = tokensOf(cursor, rest);
    if (tokens.empty()) return;
    Symbol& name = *tokens[0].symbol;
    if (!name.isSettled) append(out_.undefines, {"#undef ", name.text, "\n"});
    name.macro = nullptr;
    name.isSettled = true;
    name.settledAt = std::min(name.settledAt, out_.tokens.size());
    if (word == "define") macros_.define(tokens);
  }

  void pragmaLine(const Cursor& cursor, std::string_view text, std::string_view raw) {
    Passage passage = passageFrom(out_.written.size());
    pragma(cursor, text);
    if (text == "once") return;
    if (contains(text, "_macro")) out_.questions += raw;
    const Span line = Span::at(write(cursor, raw), raw.size() - 1);
    out_.written.push({line, cursor.at.line, cursor.at.file});
    passage.isDirective = true;
    endPassage(passage, out_.written.size());
  }

  void branch(Cursor& cursor, std::string_view word, std::string_view rest) {
    const bool continues = word[0] == 'e';
    if (continues && (cursor.branches.empty() || (word != "endif" && cursor.branches.back().hadElse)))
      return error(cursor, {"#", word, " has no #if to belong to"});
    if (word == "endif") return cursor.branches.pop_back();
    if (!continues) cursor.branches.push_back({false, !cursor.isLive(), false});
    Branch& current = cursor.branches.back();
    current.hadElse = word == "else";
    std::string text(rest);
    if (contains(word, "def"))
      text = cat({contains(word, "ndef") ? "!" : "", "defined(", takeToken(rest), ")"});
    std::replace(text.begin(), text.end(), '\n', ' ');
    current.isLive = !current.isDecided && (current.hadElse || holds(cursor, text));
    current.isDecided = current.isDecided || current.isLive;
  }

  bool holds(const Cursor& cursor, const std::string& text) {
    const Condition condition = conditions_.read(text, cursor.at, [&](const std::string& header, bool next) {
      return !headerIn(header).empty() &&
             text_.files.find(cursor.file, {0, headerIn(header), next, false, {}, {}}) != nullptr;
    });
    write(cursor,
          cat({"#if ", condition.text, condition.holds ? "\n#else" : "", "\n", kMisjudged, "\n#endif\n"}));
    if (asked_.try_emplace(condition.key).second) {
      const std::string define = cat({"#define CLRUN_HOLDS_", out_.conditions.size()});
      append(out_.questions, {"#line ", cursor.at.line, "\n#if ", condition.text, "\n", define, " 1\n#else\n",
                              define, " 0\n#endif\n"});
      out_.conditions.push_back(condition);
    }
    return condition.holds;
  }

  // "name or <name, without the closing one; empty for anything else. A bare file name is taken as quoted,
  // since BuildOptions::flag() strips the quotes off -DHEADER="a.h", as a shell does.
  static std::string headerIn(std::string_view text, bool isExpanded = true) {
    if (isExpanded && contains(text, ".") && text.find_first_of("\"<") == std::string_view::npos)
      return cat({"\"", text});
    if (!startsWith(text, "\"") && !startsWith(text, "<")) return {};
    const std::size_t end = text.find(text[0] == '<' ? '>' : '"', 1);
    return std::string(text.substr(0, end == std::string_view::npos || end == 1 ? 0 : end));
  }

  void include(const Cursor& cursor, std::string_view word, std::string_view rest) {
    Lookup lookup{cursor.file.number, headerIn(rest, false), word == "include_next", true, {}, {}};
    if (lookup.header.empty()) lookup.header = headerIn(expanded(cursor, rest));
    if (lookup.header.empty())
      return error(cursor, {rest, " names no file to include; define it as \"name\" or <name>"});
    const File* file = text_.files.find(cursor.file, lookup);
    if (file == nullptr) {
      const Places places = text_.files.placesFor(cursor.file, lookup);
      return error(cursor, {"cannot find include ", lookup.header.substr(1), places.empty() ? "" : "; tried ",
                            listOf(places),
                            ". Add its folder with BuildOptions::includeDir(), or -I for clrun check"});
    }
    if (readOnce_.count(file->identity) != 0) return;
    if (word == "import") readOnce_.try_emplace(file->identity);
    if (depth_ == kMaxIncludeDepth) {
      return error(cursor, {"includes nest past the limit (", kMaxIncludeDepth, " deep) at ",
                            file->place.name(), "; add #pragma once to break the cycle"});
    }
    ++depth_;
    read(*file, file->place.name(), file->contents);
    --depth_;
  }

  static std::string unquoted(std::string_view quoted) {
    std::string text;
    for (std::size_t i = 1; i + 1 < quoted.size(); ++i) text += quoted[quoted[i] == '\\' ? ++i : i];
    return text;
  }

  void moveLine(Cursor& cursor, std::string_view text, std::string_view raw) {
    std::size_t line = 0;
    if (!takeNumber(text, line)) {
      write(cursor, raw);
      return;
    }
    // The directive's own lines are counted after this.
    cursor.at.line = static_cast<std::uint32_t>(line - countLines(raw));
    const std::string_view quoted = takeToken(text);
    if (quoted.size() < 2) return;
    cursor.name = unquoted(quoted);
    cursor.at.file = out_.vocabulary.file(cursor.name);
  }

  void pragma(const Cursor& cursor, std::string_view text) {
    std::string_view rest = text;
    const std::string_view word = takeToken(rest);
    if (word == "once") {
      readOnce_.try_emplace(cursor.file.identity);
      return;
    }
    out_.pragmas.push(Pragma::of(out_.tokens.size(), out_.vocabulary.arena.keep(text)));
    if (macros_.mayCount(tokensOf(cursor, rest)))
      out_.unreadable = out_.vocabulary.position(cursor.at) + ": a pragma may use __COUNTER__";
    takeToken(rest);
    const std::string_view quoted = takeToken(rest);
    if (!isOneOf(word, " push_macro pop_macro ") || quoted.size() < 3) return;
    Symbol* symbol = out_.vocabulary.symbol(quoted.substr(1, quoted.size() - 2));
    if (word == "push_macro") {
      pushed_.push(*symbol);
      return;
    }
    for (std::size_t i = pushed_.size(); i-- != 0;) {
      if (pushed_[i].text != symbol->text) continue;
      const Symbol saved = std::exchange(pushed_[i], {});
      symbol->macro = saved.macro;
      symbol->isSettled = saved.isSettled;
      return;
    }
  }

  // A guarded header is read at each #include, though it adds nothing.
  static constexpr std::size_t kMaxRereading = 16;

  ProgramText& text_;
  Preprocessed& out_;
  MacroExpander macros_{out_.vocabulary};
  ConditionReader conditions_;
  Tokens pending_;
  Answers asked_, readOnce_;  // as sets
  List<Symbol> pushed_;
  std::size_t depth_ = 0, bytesRead_ = 0;
  int openParentheses_ = 0;
  bool failed_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
