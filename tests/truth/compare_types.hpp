#pragma once

// Holds the types that the parser gives generated expressions against clang's.

#include <clrun/detail/frontend/unit.hpp>
#include <fstream>
#include <iostream>

#include "grammar.hpp"

namespace truth {

// Many of these expressions are not valid. Clang says which.
inline const Rules kTypeRules = {
    {'t',
     {"bool", "char", "signed char", "uchar", "short", "ushort", "int", "unsigned", "long", "ulong", "size_t",
      "ptrdiff_t", "intptr_t", "uintptr_t", "half", "float", "double"}},
    {'v', {"char2", "uchar4", "short3", "int2", "int4", "uint4", "long2", "half2", "float4", "double2"}},
    {'l',
     {"1",
      "1u",
      "1L",
      "1ul",
      "2147483648",
      "0x80000000",
      "0x8000000000000000",
      "017",
      "'a'",
      "true",
      "1.f",
      "1.",
      "1.h",
      "0x1p2f",
      "ONE",
      "get_global_id(0)",
      "get_work_dim()",
      "sizeof(int)",
      "s.narrow",
      "s.wide[1]",
      "(s.wide - s.wide)",
      "INT_MAX",
      "UINT_MAX",
      "LONG_MAX",
      "M_PI_F"}},
    {'o', {"+", "-", "*", "/", "%", "&", "^", "<<", ">>", "<", "==", "&&", "||", ","}},
    {'p', {"-", "+", "~", "!"}},
    {'f',
     {"abs", "clz", "popcount", "sqrt", "fabs", "isnan", "ilogb", "any", "length", "convert_short_sat",
      "same"}},
    {'g', {"min", "max", "add_sat", "abs_diff", "mul24", "mul_hi", "rotate", "pow", "fmin", "isless", "dot"}},
    {'h', {"clamp", "mad24", "mad", "mix", "select", "bitselect"}},
    {'E',
     {"(@t)n", "@l", "(@t)n", "(@v)(1)", "(@E @o @E)", "(@E @o @E)", "(@p @E)", "(@E ? @E : @E)", "@f(@E)",
      "@g(@E, @E)", "@h(@E, @E, @E)", "TWO(@g, @E)", "THREE(@h, @E)", "((@v)(1)).lo",
      "(*(global @t*)p += @E)", "(*(global @t*)p)++"}}};

constexpr const char* kTypePrelude = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define TWO(f, x) f(x, x)
#define THREE(f, x) f(x, x, x)
#define SAME(T) __attribute__((overloadable)) T same(T x) { return x; }
SAME(bool) SAME(char) SAME(uchar) SAME(short) SAME(int) SAME(uint) SAME(long) SAME(ulong) SAME(float) SAME(int4)
enum { ONE = 1 };
typedef struct { signed char narrow; ulong wide[2]; } S;
)";

struct TypeTally {
  std::size_t compared = 0, disagreements = 0;
};

inline std::string functionWith(std::size_t number, const std::string& statement) {
  return "void f" + std::to_string(number) + "(int n, global void* p, S s) { " + statement + "; }\n";
}

// It is empty if the parser makes no claim.
inline std::string parsedTypeOf(const std::string& expression) {
  namespace detail = clrun::detail;
  detail::ProgramText text{
      {{"k.cl"}, kTypePrelude + functionWith(0, expression), true, {}}, {}, {}, " ", {}, false};
  detail::Unit unit(text);
  unit.parse();
  if (!unit.problem.empty()) return {};
  bool isUnclear = false;
  const detail::Node* statement = unit.declarations.back().function->body->lhs;
  detail::forEachNode(statement, [&](const detail::Node& node) { isUnclear = isUnclear || node.isUnclear; });
  const detail::Type& type = *statement->type;
  if (isUnclear || !type.isNumber() || type.isEnum) return {};
  if (type.isSignedChar) return "signed char";
  return detail::nameOf(type.base) + (type.isVector() ? std::to_string(type.count) : "");
}

// `file` is a place for scratch data.
inline void compareTypes(unsigned seed, const std::string& file, TypeTally& tally) {
  constexpr std::size_t kExpressions = 100;
  std::mt19937 random(seed);
  std::vector<std::string> claims;
  std::string source = kTypePrelude + std::string("#line 1\n");
  while (claims.size() < kExpressions) {
    const std::string expression = Grammar(kTypeRules, random).expand("@E", 1);
    const std::string type = parsedTypeOf(expression);
    if (type.empty()) continue;
    claims.push_back("__builtin_types_compatible_p(__typeof__(" + expression + "), " + type + ")");
    source += functionWith(claims.size(), "_Static_assert(" + claims.back() + ", \"another type\")");
  }
  std::ofstream(file) << source;
  const std::string command =
      "clang -x cl -target spir64 -fsyntax-only -w -ferror-limit=0 -fno-caret-diagnostics - <'" + file +
      "' 2>'" + file + ".out'";
  if (std::system(command.c_str()) < 0) throw std::runtime_error("clang could not be run");

  std::map<std::size_t, bool> isValidAt;  // It has the lines with errors.
  std::ifstream errors(file + ".out");
  for (std::string error; std::getline(errors, error);) {
    std::string_view rest = error;
    std::size_t line = 0;
    if (!clrun::detail::take(rest, "<stdin>:") || !clrun::detail::takeNumber(rest, line)) continue;
    if (clrun::detail::contains(rest, "error:"))
      isValidAt.try_emplace(line, true).first->second &= clrun::detail::contains(rest, "another type");
  }
  // Some expression of so many is always wrong, so no errors mean that clang did not read them.
  if (isValidAt.empty()) throw std::runtime_error("clang did not check the types");
  tally.compared += claims.size() - isValidAt.size();
  for (const auto& [line, isValid] : isValidAt) {
    if (!isValid) continue;
    ++tally.disagreements;
    std::cout << "Seed " << seed << ": clang denies " << claims.at(line - 1) << std::endl;
  }
}

}  // namespace truth
