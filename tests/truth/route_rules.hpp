#pragma once

// The grammar of small programs with pragmas, macros, overloads and every scalar type.
//
// Their results are defined. Item i has the elements 4 * i to 4 * i + 3 of `o` to itself, and nothing signed
// overflows, since only a small value is ever cast to int or long. Whether and where an item writes depends
// on the types of expressions, so a parser that is wrong about one skips a transfer that is needed.

#include "grammar.hpp"

namespace truth {

constexpr const char* kRoutePrelude = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define LOADABLE __attribute__((overloadable))
#define BOTH(f, T, x, y) f((T)(x), (T)(y))
#define JOIN(a, b) a##b
#define QUOTE(...) #__VA_ARGS__
#define PRAGMA(...) _Pragma(QUOTE(__VA_ARGS__))
#define FIRST(x, ...) x
#define HERE(x) (__LINE__ + (x))
#define EACH(j, count) for (int j = 0; j < (count); ++j)
)";

// Each name has the program's number in it, so that several programs can share a file and a build.
constexpr const char* kRouteProgram = R"(
// Program @N
#undef SIZE
#define SIZE @z
#undef T
#define T @t
@d
@P
enum Kind@J { LOW@J = @k, HIGH@J };
constant T table@J[] = {1, (T)@k, (T)-3, __LINE__ % 100};
LOADABLE int pick@J(int v) { return 1; }
LOADABLE int pick@J(uint v) { return 2; }
LOADABLE int pick@J(long v) { return 3; }
LOADABLE int pick@J(ulong v) { return 4; }
LOADABLE int pick@J(double v) { return 5; }
LOADABLE int pick@J(@n v) { return 6; }
LOADABLE void put@J(global int* p, int v) { p[0] = 11; }
LOADABLE void put@J(global int* p, @n v) { p[1] = 12; }
@d
float error@J(float x) { float square = x * x; return x * x - square; }
void unused@J(void) { int count = __COUNTER__; }
@d
kernel void k@J(global int* o, global int* a, int n) {
  @f
  const @i i = get_global_id(0);
  global int* own = o + 4 * i;
  @S
  @S
  @S
}
)";

inline const Rules kRouteRules = {
    // Types: any integer, one that cannot overflow after a cast, one that int is promoted from, and an id's.
    {'t',
     {"bool", "char", "signed char", "uchar", "unsigned char", "short", "short int", "ushort", "int",
      "signed", "uint", "unsigned", "long", "ulong", "unsigned long", "size_t", "ptrdiff_t", "intptr_t",
      "uintptr_t"}},
    {'u', {"char", "signed char", "uchar", "short", "ushort", "uint", "ulong", "size_t"}},
    {'n', {"bool", "char", "signed char", "uchar", "short", "ushort"}},
    {'i', {"int", "uint", "size_t", "long", "short"}},
    {'r', {"float", "double"}},
    {'z', {"1", "2", "4", "8"}},
    {'k', {"0", "1", "-2", "127", "200", "'a'", "true"}},
    {'l',
     {"0", "1", "3u", "200", "-1", "0x80", "017", "5L", "2UL", "0xFFFFFFFF", "'z'", "'\\n'", "true",
      "false"}},
    {'c', {"<", ">", "<=", ">=", "==", "!="}},
    {'o', {"+", "-", "&", "|", "^"}},
    {'b', {"min", "max", "add_sat", "sub_sat", "hadd", "abs_diff"}},
    // Directives between functions, and at the start of a body.
    {'d',
     {"", "", "#pragma OPENCL FP_CONTRACT OFF", "#pragma OPENCL FP_CONTRACT ON",
      "PRAGMA(OPENCL FP_CONTRACT OFF)", "#warning a note", "#line 700",
      "#if SIZE > 2\n#pragma OPENCL FP_CONTRACT OFF\n#endif",
      "#pragma push_macro(\"SIZE\")\n#undef SIZE\n#define SIZE 16\n#pragma pop_macro(\"SIZE\")",
      "/* two\nlines */ // and a \\\n continued one"}},
    {'f', {"", "", "", "\n#pragma OPENCL FP_CONTRACT OFF\n", "_Pragma(\"OPENCL FP_CONTRACT ON\")"}},
    {'h',
     {"", "\n#pragma unroll SIZE\n", "\n#pragma unroll\n", "PRAGMA(unroll SIZE)", "\n#pragma nounroll\n"}},
    // A struct, packed or not.
    {'P',
     {"@R", "@R", "#pragma pack(push, SIZE)\n@R\n#pragma pack(pop)", "#pragma pack(SIZE)\n@R\n#pragma pack()",
      "PRAGMA(pack(push, 1)) @R PRAGMA(pack(pop))"}},
    {'R',
     {"typedef struct { char tag; @u v; @r real; } Record@J;", "typedef struct { T tag; int v; } Record@J;"}},
    // A small value, one of any integer type, an expression of integers, and one of reals.
    {'V',
     {"n", "(int)i", "-n", "@k", "a[i]", "HIGH@J", "SIZE", "(int)get_group_id(0)", "HERE(\n1)",
      "__COUNTER__"}},
    {'L', {"(@t)@V", "@l", "(T)@V", "@V", "table@J[i % 4]", "sizeof(Record@J)", "LOW@J", "JOIN(1, 0)"}},
    {'E',
     {"@L",
      "@L",
      "(@E @o @E)",
      "(@E @c @E)",
      "(@u)@E",
      "(@E / 3)",
      "(@E % 7)",
      "(@E >> 3)",
      "(~@E)",
      "(- @E)",
      "(!@E)",
      "(@E ? @E : @E)",
      "(@E && @E)",
      "abs((@u)@E)",
      "(@u)BOTH(@b, @u, @E, @E)",
      "pick@J((@t)@V)",
      "pick@J(@E + 0)",
      "sizeof(@E + @E)",
      "FIRST(@E, @E)",
      "((int2)(@k)).y",
      "((char4)(@k) @c (char4)(1)).z",
      "(@F @c @F)",
      "(@u)((global Record@J*)a)[i % 8].v"}},
    {'F', {"(@r)@V", "(@V / 7.f)", "(@F * @F + @F)", "(@F - 0.1)", "error@J(a[i] / 7.f)", "(@r)@L"}},
    {'S',
     {"own[@E & 3] = @E;", "if (@E @c @E) own[0] = own[1] = own[2] = own[3] = @E;", "*own += (char)@E;",
      "EACH(j, @E ? 4 : 3) own[j] = @E;", "{ @h for (int j = 0; j < 4; ++j) own[j] = (short)@E + j; }",
      "put@J(own, (@n)@E);", "put@J(own + 2, @k);", "own[2] = as_int((float)@F);",
      "{ float x = a[i] / 7.f, square = x * x; own[3] = as_int(x * x - square); }",
      "vstore_half((float)@V, @E & 7, (global half*)own);", "((global @u*)own)[1] = @E;",
      "{ @u x = @E; x += @L & 63; x >>= 1; own[x & 3] = x; }", "if (@E) { @S } else { @S }"}}};

}  // namespace truth
