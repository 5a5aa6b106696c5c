#pragma once

#include <cmath>

#include "../build_options.hpp"
#include "../detail/base/scalar.hpp"
#include "../detail/frontend/lexer.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// In hexadecimal, which is exact, and built by hand, because printf follows the locale.
CLRUN_API std::string floatLiteral(double value, bool single) {
  const char* sign = std::signbit(value) ? "-" : "";
  if (!std::isfinite(value))
    return cat({"(", sign, single ? "" : "(double)", std::isnan(value) ? "NAN" : "INFINITY", ")"});
  int exponent = 0;
  const auto mantissa =
      static_cast<unsigned long long>(std::ldexp(std::frexp(std::fabs(value), &exponent), 53));
  return cat({"(", sign, "0x", hexOf(mantissa), "p", exponent - 53, single ? "f)" : ")"});
}

CLRUN_API std::string integerLiteral(std::uint64_t bits, bool negative, Scalar type) {
  constexpr const char* kSuffixes[] = {"", "U", "L", "UL"};
  // A size is often negated, as in a loop from -RADIUS.
  if (type == Scalar::ULong && bits >> 63 == 0) type = Scalar::Long;
  const char* suffix =
      type >= Scalar::Int ? kSuffixes[static_cast<int>(type) - static_cast<int>(Scalar::Int)] : "";
  // The most negative value has no literal: its magnitude would take a wider type.
  std::string text = negative ? cat({"(-", ~bits, suffix, " - 1)"}) : cat({bits, suffix});
  // With the plus sign, #if reads the cast as "(0) +", and gets the same value.
  return type >= Scalar::Int || type == Scalar::Boolean ? text : cat({"((", nameOf(type), ") + ", text, ")"});
}

CLRUN_API std::string kernelTypeName(const Element& element) {
  const std::size_t lanes = element.size / sizeOf(element.base);
  if (lanes > 16 || (lanes & (lanes - 1)) != 0 || (lanes != 1 && element.base == Scalar::Boolean)) {
    fail<BuildError>({"no type in a kernel has the layout of ", lanes, " ", nameOf(element.base),
                      "s; use a cl_ vector type, or define the scalar"},
                     CL_INVALID_BUILD_OPTIONS);
  }
  return nameOf(element);
}

inline std::vector<std::string> splitFlags(std::string_view flags) {
  std::string separated;
  bool quoted = false;
  for (const char c : flags) {
    quoted = quoted != (c == '"');
    if (c != '"') separated += !quoted && isBlank(c) ? '\n' : c;
  }
  return splitAt(separated, '\n');
}

}  // namespace CLRUN_DETAIL

CLRUN_API BuildOptions& BuildOptions::define(std::string_view name, std::string_view text) {
  const std::string_view identifier = name.substr(0, name.find('('));
  if (!detail::isIdentifier(identifier) || !detail::staysOnItsLine(detail::cat({name, " ", text}))) {
    detail::fail<BuildError>({"cannot define '", name, "' as '", text, "': use an identifier for the name, ",
                              "and a value of one line with no open comment or trailing backslash"},
                             CL_INVALID_BUILD_OPTIONS);
  }
  settings_.defines.push_back({std::string(name), std::string(text)});
  return *this;
}

CLRUN_API BuildOptions& BuildOptions::addSource(std::string_view text, std::string_view name) {
  const std::string numbered = detail::cat({"<source ", settings_.sources.size() + 2, ">"});
  settings_.sources.push_back({detail::pathOf(name.empty() ? numbered : name), std::string(text), true});
  return *this;
}

CLRUN_API BuildOptions& BuildOptions::flag(std::string_view flags) {
  // The library must see macros and folders itself, to expand includes and to read kernels.
  for (const std::string& other : takeDefinesAndIncludeDirs(detail::splitFlags(flags)))
    detail::append(settings_.flags, {" ", other});
  return *this;
}

CLRUN_API std::vector<std::string> BuildOptions::takeDefinesAndIncludeDirs(
    const std::vector<std::string>& arguments) {
  std::vector<std::string> others;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string_view value = arguments[i];
    const bool isDefine = detail::take(value, "-D");
    const bool isUndefine = !isDefine && detail::take(value, "-U");
    if (!isDefine && !isUndefine && !detail::take(value, "-I")) {
      others.push_back(arguments[i]);
      continue;
    }
    if (value.empty() && i + 1 == arguments.size())
      detail::fail<BuildError>({arguments[i], " needs a value"}, CL_INVALID_BUILD_OPTIONS);
    if (value.empty()) value = arguments[++i];
    const std::size_t equals = value.find('=');
    if (isDefine) {
      define(value.substr(0, equals), equals == std::string_view::npos ? "1" : value.substr(equals + 1));
    } else if (isUndefine) {
      define(value).settings_.defines.back().undefines = true;
    } else {
      includeDir(value);
    }
  }
  return others;
}

}  // namespace clrun
