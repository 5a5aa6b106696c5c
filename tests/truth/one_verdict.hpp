#pragma once

// Two things that must not change the verdict on a launch: how its kernel is spelt, and what came before.

#include <clrun/detail/program/program_state.hpp>
#include <clrun/detail/witness/verdict.hpp>
#include <regex>

namespace truth {

// Each match of `opening` ends in a bracket. It is replaced as `format` says, and its closing bracket by
// `closing`.
inline std::string respellBrackets(std::string text, const std::regex& opening, const char* format,
                                   const char* closing) {
  std::string done;
  for (std::smatch match; std::regex_search(text, match, opening);) {
    done += match.prefix().str() + match.format(format);
    std::string rest = match.suffix();
    std::size_t end = 0;
    for (int depth = 1; depth != 0; ++end) {
      if (rest[end] == '(' || rest[end] == '[') ++depth;
      if (rest[end] == ')' || rest[end] == ']') --depth;
    }
    text = rest.replace(end - 1, 1, closing);
  }
  return done + text;
}

// Oclgrind takes a helper's barrier for the same one at each call.
inline std::string withBarriersInPlace(const std::string& source) {
  return std::regex_replace(source, std::regex(R"(sync\(\);)"), "SYNC");
}

// Gives a generated kernel that means the same, in other words.
inline std::string respell(std::string kernel) {
  static const std::pair<std::regex, const char*> kWords[] = {
      {std::regex(R"(\b([swt](\[[^;]*?\])?) \+= ([^;{]*);)"), "$1 = $1 + ($3);"},
      {std::regex(R"(atomic_inc\(&c\))"), "(void)atomic_add(&c, 1)"},
      {std::regex(R"(\+\+(j\d+)\))"), "$1 = 1 + $1)"},
      {std::regex(R"(\bSYNC\b)"), "sync();"},
      {std::regex(R"(\) \{\n)"), ") { (void)__builtin_popcount(3);\n"}};
  static const std::regex kIndex(R"(\b([abwxortpv])\[)");
  static const std::regex kDeclared(R"(\bint (\w)\[)");
  static const std::regex kCondition(R"(\bif \()");
  for (const auto& [words, others] : kWords) kernel = std::regex_replace(kernel, words, others);
  kernel = std::regex_replace(kernel, kDeclared, "int $1 [");
  kernel = respellBrackets(kernel, kIndex, "(*($1 + (", ")))");
  return respellBrackets(kernel, kCondition, "if (0 != (", "))");
}

// Makes the kernel's searches rare, and then judges launches like this one. Those have either longer arrays,
// or another value of the last scalar. The scalar before that keeps changing.
inline void addHistory(clrun::detail::KernelState& kernel, const clrun::detail::LaunchNumbers& launch) {
  namespace detail = clrun::detail;
  std::destroy_at(&kernel.searches);
  new (&kernel.searches) detail::SearchHistory;
  for (std::uint64_t other = 1; other < 30; ++other) kernel.searches.note(other, other, nullptr, 2'000'000);
  for (const bool areLonger : {false, true}) {
    detail::LaunchNumbers other = launch;
    for (std::size_t i = 0; i < kernel.facts.code.arrays && areLonger; ++i)
      other.values[detail::kArrayBytes + i] *= 16;
    other.values[other.count - 1] ^= areLonger ? 0 : 1;
    for (std::int64_t change = 10; change >= 0; --change) {
      bool isBorrowed = false;
      other.values[other.count - 2] = launch[launch.count - 2] + change;
      detail::findVerdict(kernel.facts, other, kernel.searches, isBorrowed);
    }
  }
}

}  // namespace truth
