#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "../core/element.hpp"
#include "lexer.hpp"

namespace clrun {
namespace detail {

// In hexadecimal, which is exact, and built by hand, because printf follows the locale.
CLRUN_COLD inline std::string floatLiteral(double value, bool single) {
  const char* sign = std::signbit(value) ? "-" : "";
  if (!std::isfinite(value))
    return cat({"(", sign, single ? "" : "(double)", std::isnan(value) ? "NAN" : "INFINITY", ")"});
  int exponent = 0;
  const auto mantissa =
      static_cast<unsigned long long>(std::ldexp(std::frexp(std::fabs(value), &exponent), 53));
  char digits[20];
  std::snprintf(digits, sizeof digits, "%llx", mantissa);
  return cat({"(", sign, "0x", digits, "p", exponent - 53, single ? "f)" : ")"});
}

CLRUN_COLD inline std::string integerLiteral(std::uint64_t bits, bool negative, Scalar type) {
  constexpr const char* kSuffixes[] = {"", "U", "L", "UL"};
  const char* suffix =
      type >= Scalar::Int ? kSuffixes[static_cast<int>(type) - static_cast<int>(Scalar::Int)] : "";
  // The most negative value has no literal: its magnitude would take a wider type.
  std::string text = negative ? cat({"(-", ~bits, suffix, " - 1)"}) : cat({bits, suffix});
  // With the plus sign, #if reads the cast as "(0) +", and gets the same value.
  return type >= Scalar::Int || type == Scalar::Boolean ? text : cat({"((", nameOf(type), ") + ", text, ")"});
}

struct Define {
  std::string name, value;
};

struct BuildSettings {
  std::vector<Define> defines;
  std::vector<std::filesystem::path> includeDirs;
  std::string flags;
  bool cache = true;
};

}  // namespace detail

/// How a program is compiled.
class BuildOptions {
 public:
  /// Defines a macro as source text, such as a type's name or an expression.
  CLRUN_COLD BuildOptions& define(std::string_view name, std::string_view text = "1") {
    const std::string_view identifier = name.substr(0, name.find('('));
    if (!detail::isIdentifier(identifier) || !detail::staysOnItsLine(detail::cat({name, " ", text}))) {
      detail::fail<BuildError>(
          {"cannot define '", name, "' as '", text, "': use an identifier for the name, ",
           "and a value of one line with no open comment or trailing backslash"},
          CL_INVALID_BUILD_OPTIONS);
    }
    settings_.defines.push_back({std::string(name), std::string(text)});
    return *this;
  }

  /// Defines a macro as a number of exactly this value and type. A bool becomes 1 or 0.
  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  BuildOptions& define(std::string_view name, T value) {
    if constexpr (std::is_enum_v<T>) {
      return define(name, static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      return define(name, detail::floatLiteral(static_cast<double>(value), sizeof(T) <= sizeof(float)));
    } else {
      const bool negative = std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
      return define(name, detail::integerLiteral(static_cast<std::uint64_t>(value), negative,
                                                 detail::elementOf<T>().base));
    }
  }

  /// Adds a folder to search for #include files.
  BuildOptions& includeDir(const std::filesystem::path& folder) {
    settings_.includeDirs.push_back(folder);
    return *this;
  }

  /// Adds compiler flags, separated by spaces; double quotes keep a space inside one.
  CLRUN_COLD BuildOptions& flag(std::string_view flags) {
    const std::vector<std::string> words = splitFlags(flags);
    for (std::size_t i = 0; i < words.size(); ++i) {
      std::string_view word = words[i];
      // The library must see macros and folders itself, to expand includes and to scan kernels.
      const bool isDefine = detail::take(word, "-D");
      if (!isDefine && !detail::take(word, "-I")) {
        detail::append(settings_.flags, {" ", word});
        continue;
      }
      if (word.empty() && i + 1 < words.size()) word = words[++i];
      const std::size_t equals = word.find('=');
      if (isDefine) {
        define(word.substr(0, equals), equals == std::string_view::npos ? "1" : word.substr(equals + 1));
      } else {
        includeDir(word);
      }
    }
    return *this;
  }

  /// False keeps this program out of the disk cache.
  BuildOptions& cache(bool use) {
    settings_.cache = use;
    return *this;
  }

  const detail::BuildSettings& internal() const { return settings_; }

 private:
  static std::vector<std::string> splitFlags(std::string_view flags) {
    std::string separated;
    bool quoted = false;
    for (const char c : flags) {
      quoted = quoted != (c == '"');
      if (c != '"') separated += !quoted && detail::isBlank(c) ? '\n' : c;
    }
    return detail::splitAt(separated, '\n');
  }

  detail::BuildSettings settings_;
};

}  // namespace clrun
