#pragma once

#include <string>
#include <vector>

#include "../base/hash.hpp"
#include "../base/span.hpp"
#include "lexer.hpp"

namespace clrun::CLRUN_DETAIL {

struct Macro;
struct Entity;

// Whether a driver may well define this name. A wrong "no" costs only a failed build.
inline bool mayBeDrivers(std::string_view name) {
  if (isOneOf(name, " __cplusplus __CUDACC__ __CUDA_ARCH__ __HIPCC__ _MSC_VER _WIN32 ")) return false;
  const std::string_view stem = name.substr(0, name.find_last_not_of('_') + 1);
  const std::string_view prefix = name.substr(0, name.find('_')), suffix = stem.substr(stem.rfind('_') + 1);
  if (isOneOf(suffix, " H HPP CL CLH INCLUDED ")) return false;
  return prefix.empty() ||
         isOneOf(prefix,
                 " cl CL CLK M FLT DBL HALF FP POCL LLVM CLANG NULL NAN INFINITY MAXFLOAT HUGE true false "
                 "inline ") ||
         isOneOf(prefix, " CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG ");
}

// One spelling, with all that it means where the reader stands. Tokens point here, so looking a name up is
// free.
struct Symbol {
  std::string_view text;
  bool isName = false;
  const Macro* macro = nullptr;
  bool isSettled = false;  // the source has defined or undefined it, so the driver has no say
  std::size_t settledAt = ~std::size_t{0};  // It first did so before this token.
  std::size_t expandingIn = 0;              // which run of the expander is inside its macro
  bool isSuspect = false;                   // stands in a declaration that was not understood
  bool mayDiffer = false;                   // the driver may see another name or string here
  bool isUnparsedMember = false;            // follows a "." in code that was not parsed
  Entity* entity = nullptr;
  Entity* tag = nullptr;  // as in "struct Name"
};

struct Token {
  Symbol* symbol = nullptr;
  std::uint32_t line = 0;
  std::uint16_t file = 0;
  bool spaced = false;
  std::uint8_t state = 0;        // the expander's
  std::uint32_t lineOfCall = 0;  // If a macro gave it, this is the line on which that macro's call ends.

  // What __LINE__ is here.
  std::uint32_t lineForMacros() const { return lineOfCall != 0 ? lineOfCall : line; }

  std::string_view text() const { return symbol->text; }
  bool is(const char* spelling) const { return symbol->text[0] == spelling[0] && symbol->text == spelling; }
  bool isIn(const char* list) const { return isOneOf(symbol->text, list); }
};

using Tokens = List<Token>;

// Thrown where the library cannot follow the source. It never leaves the library: the answer becomes
// "unknown".
struct NotUnderstood {
  std::string reason;
  const Token* at = nullptr;
};

// Past these, the answer is "unknown".
constexpr std::size_t kMaxNesting = 512;
constexpr std::size_t kMaxExpansion = 2'000'000;

// The spellings and the files of one program.
class Vocabulary {
 public:
  Arena arena;

  // `text` is not empty.
  Symbol* symbol(std::string_view text) {
    const std::size_t number =
        index_.find(checksum(text), [&](std::uint32_t known) { return symbols_[known]->text == text; });
    if (number < symbols_.size()) return symbols_[number];
    Symbol* added = symbols_.push(arena.make(Symbol{{arena.keep(text), text.size()}, isIdentifier(text)}));
    // Some compilers take a non-breaking space and its kin for blanks.
    for (const char c : text) added->mayDiffer = added->mayDiffer || (text[0] != '"' && (c & 0x80) != 0);
    return added;
  }

  std::uint16_t file(const std::string& name) {
    for (std::size_t i = files_.size(); i-- != 0;) {
      if (files_[i] == name || i == 0xFFFF) return static_cast<std::uint16_t>(i);
    }
    files_.push_back(name);
    return static_cast<std::uint16_t>(files_.size() - 1);
  }

  // `start` says where `code` stands. `places` gets each token's place in it.
  void tokenize(std::string_view code, Token start, Tokens& tokens, List<Span>* places = nullptr) {
    const std::size_t size = code.size();
    for (start.spaced = true;; start.spaced = false) {
      for (; !code.empty() && isBlank(code[0]); code.remove_prefix(1)) {
        start.spaced = true;
        start.line += code[0] == '\n' ? 1U : 0U;
      }
      if (code.empty()) return;
      const std::size_t begin = size - code.size();
      start.symbol = symbol(takeToken(code));
      tokens.push(start);
      if (places != nullptr) places->push({begin, size - code.size()});
    }
  }

  const std::string& fileOf(const Token& token) const { return files_[token.file]; }

  std::string position(const Token& token) const { return cat({files_[token.file], ":", token.line}); }

  [[noreturn]] void giveUp(const Token& at, Message why) const {
    throw NotUnderstood{cat({position(at), ": ", cat(why)}), &at};
  }

 private:
  HashIndex index_;
  List<Symbol*> symbols_;
  std::vector<std::string> files_;
};

// The tokens from `first` up to `end`, spaced as they were written.
inline std::string spell(const Token* first, const Token* end) {
  std::string text;
  for (const Token* token = first; token != end; ++token)
    text.append(token->spaced && token != first ? " " : "").append(token->text());
  return text;
}

// Counts a level of recursion for as long as it lives.
class Nesting {
 public:
  Nesting(std::size_t& depth, const Vocabulary& vocabulary, const Token& at) : depth_(depth) {
    if (depth == kMaxNesting) vocabulary.giveUp(at, {"nests deeper than the limit of ", kMaxNesting});
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  std::size_t& depth_;
};

}  // namespace clrun::CLRUN_DETAIL
