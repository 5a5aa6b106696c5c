#pragma once

// Just enough of C's lexical rules to find directives and names.

#include <string>
#include <string_view>
#include <vector>

#include "../core/status.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool isBlank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

inline bool isWordChar(char c) {
  const auto code = static_cast<unsigned char>(c);
  return isDigit(c) || c == '_' || c == '$' || code >= 0x80 || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
}

inline bool isIdentifier(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && std::all_of(text.begin(), text.end(), isWordChar);
}

// A line as the preprocessor sees it: continued lines and multi-line comments make one.
struct LogicalLine {
  std::string_view raw;
  std::string code;  // without comments and continuations
  bool openComment = false;
};

// Reads text whose lines end in '\n'.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : text_(text) {}

  CLRUN_COLD bool next(LogicalLine& line) {
    if (at_ >= text_.size()) return false;
    const std::size_t start = at_;
    line.code.clear();
    line.openComment = false;
    char quote = 0;
    for (char c = get(); c != '\n'; c = get()) {
      if (quote == 0 && c == '/' && peek() == '/') {
        while (peek() != '\n') get();
      } else if (quote == 0 && c == '/' && peek() == '*') {
        line.openComment = !skipBlockComment();
        line.code += ' ';
      } else {
        line.code += c;
        if (quote != 0 && c == '\\' && peek() != '\n') {
          line.code += get();
        } else if (c == quote) {
          quote = 0;
        } else if (quote == 0 && (c == '"' || c == '\'')) {
          quote = c;
        }
      }
    }
    line.raw = text_.substr(start, at_ - start);
    return true;
  }

 private:
  // Compilers allow blanks between the backslash and the end of a continued line.
  char peek() {
    while (at_ < text_.size() && text_[at_] == '\\') {
      const std::size_t end = text_.find_first_not_of(" \t", at_ + 1);
      if (end == std::string_view::npos || text_[end] != '\n') break;
      at_ = end + 1;
    }
    return at_ < text_.size() ? text_[at_] : '\n';
  }

  char get() {
    const char c = peek();
    if (at_ < text_.size()) ++at_;
    return c;
  }

  bool skipBlockComment() {
    get();
    while (at_ < text_.size()) {
      if (get() == '*' && peek() == '/') return get() == '/';
    }
    return false;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

using Tokens = std::vector<std::string_view>;

// Words, quoted literals, "##", and single characters.
CLRUN_COLD inline Tokens tokenize(std::string_view code) {
  Tokens tokens;
  for (std::size_t at = 0, end = 1; at < code.size(); at = end++) {
    const char c = code[at];
    if (isBlank(c)) continue;
    if (isWordChar(c)) {
      while (end < code.size() && isWordChar(code[end])) ++end;
    } else if (c == '"' || c == '\'') {
      // A lone apostrophe, as in the prose of an #if 0, reaches no further than its line.
      while (end < code.size() && code[end] != c && code[end] != '\n') end += code[end] == '\\' ? 2U : 1U;
      ++end;
    } else if (code.substr(at, 2) == "##") {
      ++end;
    }
    tokens.push_back(code.substr(at, end - at));
  }
  return tokens;
}

// Empty past the end, so that patterns need no bounds checks.
inline std::string_view tokenAt(const Tokens& tokens, std::size_t index) {
  return index < tokens.size() ? tokens[index] : std::string_view();
}

// The tokens after the '#' of a directive; none for other lines.
inline Tokens directiveOf(std::string_view code) {
  code = trim(code);
  return take(code, "#") ? tokenize(code) : Tokens();
}

// Whether `text`, written as one line of source, leaves the next line alone.
CLRUN_COLD inline bool staysOnItsLine(std::string_view text) {
  if (text.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos) return false;
  const std::string twoLines = cat({text, "\n;\n"});
  LogicalLine line;
  LineReader(twoLines).next(line);
  return line.raw.size() == text.size() + 1;
}

}  // namespace clrun::CLRUN_DETAIL
