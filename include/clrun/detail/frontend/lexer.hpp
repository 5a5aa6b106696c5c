#pragma once

// C's lexical rules: lines, comments and the spelling of tokens.

#include <string>
#include <string_view>
#include <vector>

#include "../base/fail.hpp"
#include "../base/list.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool isBlank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

inline bool isWordChar(char c) {
  const auto code = static_cast<unsigned char>(c);
  return isDigit(c) || c == '_' || c == '$' || code >= 0x80 || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
}

inline bool isIdentifier(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && allOf(text, isWordChar);
}

inline std::size_t countLines(std::string_view text) {
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

// It is 1 if the text is the opening bracket, -1 if it is the closing one, and else 0.
inline int bracketStep(std::string_view text, char opening, char closing) {
  if (text.size() != 1) return 0;
  return (text[0] == opening ? 1 : 0) - (text[0] == closing ? 1 : 0);
}

// A line as the preprocessor sees it: continued lines and multi-line comments make one.
struct LogicalLine {
  std::string_view raw;
  std::string code;          // without continuations; of comments, only the ends of lines are left
  List<std::size_t> places;  // Each character of `code` lies here in `raw`.
  bool openComment = false;
};

// Reads text whose lines end in '\n'.
class LineReader {
 public:
  explicit LineReader(std::string_view text, bool rawStrings = false)
      : text_(text), rawStrings_(rawStrings) {}

  bool next(LogicalLine& line) {
    if (at_ >= text_.size()) return false;
    const std::size_t start = at_;
    line.code.clear();
    line.places.clear();
    line.openComment = false;
    char quote = 0;
    const auto notePlaces = [&] { line.places.growTo(line.code.size(), at_ - 1 - start); };
    for (char c = get(); c != '\n'; notePlaces(), c = get()) {
      if (quote == 0 && c == '/' && peek() == '/') {
        while (peek() != '\n') get();
      } else if (quote == 0 && c == '/' && peek() == '*') {
        line.openComment = line.openComment || !skipBlockComment(line.code);
      } else if (quote != 0 || c != '"' || !skipRawString(line.code)) {
        line.code += c;
        notePlaces();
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

  // One that is never closed is left as text.
  bool skipBlockComment(std::string& code) {
    const std::size_t start = at_;
    get();
    while (at_ < text_.size() && !neverCloses_) {
      if (get() != '*' || peek() != '/') continue;
      get();
      code.append(" ").append(countLines(text_.substr(start, at_ - start)), '\n');
      return true;
    }
    neverCloses_ = true;
    at_ = start;
    return false;
  }

  bool skipRawString(std::string& code) {
    if (!rawStrings_ || code.empty() || code.back() != 'R') return false;
    const std::string_view delimiter = text_.substr(at_, text_.substr(at_, 17).find('('));
    const std::size_t end = text_.find(cat({")", delimiter, "\""}), at_);
    if (end == std::string_view::npos) return rawStrings_ = false;
    at_ = end + delimiter.size() + 2;
    code += "\"\"";
    return true;
  }

  std::string_view text_;
  bool rawStrings_, neverCloses_ = false;
  std::size_t at_ = 0;
};

// The length of the token with which `code` starts. It may reach past the end.
inline std::size_t lengthOfToken(std::string_view code) {
  const auto at = [&](std::size_t index) { return index < code.size() ? code[index] : '\n'; };
  const char first = at(0);
  std::size_t end = 1;
  if (isDigit(first) || (first == '.' && isDigit(at(1)))) {
    const auto isSignOfExponent = [&] {
      const auto before = static_cast<char>(at(end - 1) | 0x20);
      return (at(end) == '+' || at(end) == '-') && (before == 'e' || before == 'p');
    };
    while (isWordChar(at(end)) || at(end) == '.' || isSignOfExponent()) ++end;
    return end;
  }
  if (isWordChar(first)) {
    while (isWordChar(at(end))) ++end;
    return end;
  }
  if (first == '"' || first == '\'') {
    while (at(end) != first && at(end) != '\n') end += at(end) == '\\' ? 2U : 1U;
    return end + 1;
  }
  constexpr std::string_view kLong =
      " <<= >>= ... ## -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= <: :> <% %> %: ";
  if (isBlank(at(1)) || isWordChar(at(1))) return 1;
  if (!isBlank(at(2)) && isOneOf(code.substr(0, 3), kLong)) return 3;
  return isOneOf(code.substr(0, 2), kLong) ? 2 : 1;
}

// Takes the next token off the front of `code`. Empty at the end.
inline std::string_view takeToken(std::string_view& code) {
  constexpr std::string_view kDigraphs[][2] = {
      {"<:", "["}, {":>", "]"}, {"<%", "{"}, {"%>", "}"}, {"%:", "#"}};
  while (!code.empty() && isBlank(code[0])) code.remove_prefix(1);
  const std::string_view token = code.substr(0, lengthOfToken(code));
  code.remove_prefix(token.size());
  if (token.size() != 2 || isWordChar(token[0])) return token;
  for (const auto& [digraph, meaning] : kDigraphs) {
    if (token == digraph) return meaning;
  }
  return token;
}

// Whether `text`, written as one line of source, leaves the next line alone.
inline bool staysOnItsLine(std::string_view text) {
  if (text.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos) return false;
  const std::string twoLines = cat({text, "\n;\n"});
  LogicalLine line;
  LineReader(twoLines).next(line);
  return line.raw.size() == text.size() + 1 && !line.openComment;
}

}  // namespace clrun::CLRUN_DETAIL
