#pragma once

// Turns a kernel file's names and comments into C++ that can mean nothing else.

#include <clrun/detail/base/json.hpp>

#include "kernel_file.hpp"

namespace cli {

// These are keywords, and macros that a caller could not get past.
constexpr const char* kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t "
    "class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "contract_assert decltype "
    "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if "
    "inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public register reinterpret_cast requires return short signed sizeof static static_assert static_cast "
    "struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned "
    "using "
    "virtual void volatile wchar_t while xor xor_eq defined assert errno offsetof linux unix stdin stdout "
    "stderr EOF NULL ";

// A namespace cannot share its name with a function of the C library. These are not mathematics.
constexpr const char* kGlobalNames =
    " main std cl clrun bitselect abort accept access advance alarm atoi bind clock clone close connect "
    "crypt div drem "
    "dup exit ffs finite fork free "
    "gamma getc index j0 j1 jn kill labs link listen lrint lround malloc memchr memcmp memcpy memmove memset "
    "mmap nearbyint nice open pause pipe poll printf qsort "
    "raise rand random read recv remove rename rewind scalb scalbn send signal sleep socket stat step strlen "
    "swab sync system time "
    "times timezone tolower toupper truncate wait write y0 y1 yn bsearch conj daylight drand48 isalpha "
    "isdigit isspace isinf isnan llrint llround srand strcat strchr strcmp strcpy strstr tm uint ulong "
    "ushort  ";

// Hands out names that differ from each other.
class Names {
 public:
  // Whether it needs no change, unless it has been taken.
  static bool isFit(std::string_view wanted) { return Names().take(wanted) == wanted; }

  std::string take(std::string_view wanted) {
    std::string name;
    for (const char c : wanted) {
      const unsigned code = static_cast<unsigned char>(c);
      name += code >= 0x80 ? "x" + detail::hexOf(code)
                           : std::string(1, detail::isWordChar(c) && c != '$' ? c : '_');
    }
    if (name.empty() || detail::isDigit(name[0])) name.insert(0, "cl_");
    while (detail::isOneOf(name, kKeywords) || !taken.insert(name).second) name += '_';
    return name;
  }

  std::set<std::string> taken;
};

inline std::string namespaceFor(const std::string& stem) {
  const bool isMath = detail::isMathematics(stem) &&
                      !detail::isOneOf(stem, " clamp mad max min mix rotate sign smoothstep upsample ");
  return Names().take(isMath || detail::isOneOf(stem, kGlobalNames) ? stem + "_" : stem);
}

// One line of a comment. It has no control characters, nothing that turns the direction of text, and no end
// that could continue it.
inline std::string commentLine(std::string_view text) {
  std::string line = "/// ";
  while (!text.empty()) {
    const std::string_view letter = text.substr(0, std::max<std::size_t>(detail::multibyteLength(text), 1));
    const bool isHarmless = letter.size() == 1 ? letter[0] >= ' ' && letter[0] <= '~'
                                               : letter >= "\xC2\xA0" &&
                                                     (letter < "\xE2\x80\xA8" || letter > "\xE2\x80\xAE") &&
                                                     (letter < "\xE2\x81\xA6" || letter > "\xE2\x81\xA9");
    line += isHarmless ? letter : " ";
    text.remove_prefix(letter.size());
  }
  line.erase(line.find_last_not_of(" \\") + 1);
  return line + (line.substr(line.size() - 3) == "?\?/" ? ".\n" : "\n");
}

// A string literal of ASCII alone, so that no compiler's character set changes it.
inline std::string literal(std::string_view text) {
  std::string ascii;
  for (const char c : detail::cString(text)) {
    const unsigned code = static_cast<unsigned char>(c);
    ascii += code < 0x7F ? std::string(1, c) : detail::cat({"\\", code >> 6, code >> 3 & 7, code & 7});
  }
  return ascii;
}

}  // namespace cli
