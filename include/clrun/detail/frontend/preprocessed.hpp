#pragma once

// What the preprocessor makes of a program: the text for the driver, the tokens for the parser, and which
// part of the one gave which of the other.

#include <string>
#include <vector>

#include "conditions.hpp"
#include "source.hpp"

namespace clrun::CLRUN_DETAIL {

struct Pragma {
  enum class Reach : std::uint8_t {
    File,       // It holds from here on, wherever it stands.
    Block,      // It must come first in its block, or stand outside all functions.
    Statement,  // Nothing may come between it and the next statement.
  };

  std::size_t before;  // It stands before this token.
  const char* text;
  Reach reach;
  bool mayPack;

  static Pragma of(std::size_t before, const char* text) {
    std::string_view rest = text;
    const std::string_view word = takeToken(rest);
    const std::string_view second = takeToken(rest);
    const bool mayPack = isOneOf(word, " pack options align ms_struct ") || second == "attribute";
    Reach reach = Reach::Statement;
    if (isOneOf(word, " STDC float_control ") || isOneOf(second, " FP_CONTRACT fp ")) reach = Reach::Block;
    if (mayPack || isOneOf(word, " push_macro pop_macro ") || isOneOf(second, " EXTENSION diagnostic "))
      reach = Reach::File;
    return {before, text, reach, mayPack};
  }
};

// A token as its author wrote it, before any macro was expanded, or a whole #pragma line.
struct Written {
  Span text;  // This is its place in the driver's text.
  std::uint32_t line;
  std::uint16_t file;
};

// The least text that can be replaced by what it means: one token, one outermost call of a macro, or one
// pragma. Between passages lie only blanks, comments and directives.
struct Passage {
  Span written, tokens, pragmas;
  std::size_t counts = 0;  // It uses __COUNTER__ so many times.
  bool isDirective = false;
};

struct Preprocessed {
  Source source;
  Vocabulary vocabulary{};
  Tokens tokens{};  // They end with a ";" that is not the program's.
  List<Pragma> pragmas{};
  List<Written> written{};
  List<Passage> passages{};
  std::string unreadable{};  // It says why there are no tokens, if so.
  bool hasMessages = false;  // An #error or a #warning is live.
  std::vector<Condition> conditions{};
  // The definitions and conditions alone. It defines CLRUN_HOLDS_<n> as 0 or 1 for each of `conditions`.
  std::string questions{};
  std::string undefines{};  // It takes all of the program's macros away again.
};

}  // namespace clrun::CLRUN_DETAIL
