#pragma once

// The grammar of kernels whose items do not meet, with all that the lanes copy has a rule for.
//
// Their results are defined. An item has the four elements of `o` from I on to itself, its integers are
// unsigned, and its floats stay small. `u` and `n` start the same for all items, `p` differs along x, and `q`
// along y.

#include "grammar.hpp"

namespace truth {

constexpr const char* kLanePrelude = R"(
#define I (4 * (x + 16 * y + 128 * z))
#define A(index) a[(index) & 511]
#define RESULT(at) o[I + at] ^= u + v + p + q + as_uint(f) + w.x + w.y + record.tag + record.part[1] + own[1] + n
#define SUM HELPER(sum)
#define FIND HELPER(find)
#define PUT HELPER(put)
#define BUMP HELPER(bump)
#define ROW HELPER(row)
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#define HELPER(name) NAMED(name, PROGRAM)
typedef struct { uint tag; uint part[2]; } Record;
)";

constexpr const char* kLaneProgram = R"(
// Program @N
#undef PROGRAM
#define PROGRAM @J
uint ROW(void) { return @r; }
uint SUM(global const int* a, uint from, uint n) { uint sum = @k; @H return sum @o @h; }
uint FIND(global const int* a, uint from) { for (uint t = 0; t < 12; ++t) if (A(from + t) % 3 == 0) return t; return 77; }
void PUT(global int* to, uint value, uint n) { for (uint t = 0; t < n % 3; ++t) to[t] += value + t; }
void BUMP(uint* value) { *value = *value * 3 + 1; }
kernel void k@J(global int* o, global const int* a, int n) {
  @t
  const @i x = @x, y = @y, z = get_global_id(2);
  uint @J = 1, u = n, v = 2, p = x, q = y;
  float f = 0.5f;
  uint4 w = (uint4)(1, 2, @k, 4);
  Record record = {@k, {1, 2}};
  uint own[3] = {1, 2, 3};
  @G
}
)";

inline const Rules kLaneRules = {
    {'i', {"int", "uint", "size_t"}},
    {'k', {"0u", "1u", "3u", "5u"}},
    {'e', {"0", "1", "2", "3"}},
    {'c', {"<", ">", "<=", ">=", "==", "!="}},
    {'o', {"+", "-", "*", "^"}},
    {'s', {"u", "v", "p", "q", "w.y", "record.tag", "record.part[1]", "own[1]", "v", "u"}},
    {'t',
     {"", "", "constant uint table[] = {4, 5}; n += table[1];",
      "typedef uint Word; Word unused = sizeof(Word);"}},
    {'x', {"get_global_id(0)", "get_global_id(0)", "get_group_id(0) * get_local_size(0) + get_local_id(0)"}},
    {'y', {"get_global_id(1)", "get_global_id(1)", "get_global_id(1) - get_global_offset(1)"}},
    {'r',
     {"get_global_id(1)", "get_local_id(0) + get_num_groups(1)", "get_global_size(0) + get_work_dim()", "7"}},
    {'h', {"1", "from", "n"}},
    {'u', {"", "", "_Pragma(\"unroll 2\")", "\n#pragma nounroll\n"}},
    {'g',
     {"x < 9", "y >= 1", "x > 2 && y < 5", "x + y < 8", "x >= 0", "y > 99", "n > 3", "x % 2 == 0",
      "A(x) > 300"}},
    {'H',
     {"for (uint t = 0; t < n % 4; ++t) sum += A(from + t);",
      "while (n % 4 != 0) sum = sum * 3 + from++, --n;",
      "for (uint t = 0; t < 10; ++t) { if (t == n % 16) break; sum ^= from + ROW(); }"}},
    // The body, with its guards.
    {'G',
     {"@S @S @S RESULT(@e);", "if (@g) { @S @S RESULT(@e); }", "if (!(@g)) return; @G",
      "if (@g) { @S RESULT(@e); } else { @S }", "@S @G"}},
    // A value, an expression, a condition, and a count of turns.
    {'V', {"@s", "@k", "(uint)n", "(uint)x", "(uint)y", "@J", "@s", "(uint)o[I + @e]"}},
    {'E',
     {"@V", "@V", "(@E @o @E)", "(uint)A(@E)", "(@C ? @E : @E)", "min((uint)@E, 9u)", "SUM(a, @E, @E)",
      "FIND(a, @E)", "ROW()", "own[@E % 3]", "(uint)sizeof(own)", "(@E % 7)", "SUM(a, @E, n + 1)"}},
    {'C', {"@V @c @V", "@g", "@E @c @E", "(@C) && (@C)", "@E % 2"}},
    {'T', {"(uint)n % 3 + 1", "3", "10", "0", "p % 3", "q % 4", "u % 3", "(uint)A(x) % 3"}},
    {'B',
     {"@S", "o[I + @e] += @E;", "@S @S", "if (@C) continue; @S", "@S if (@C) break;", "@S o[I + 1] *= 3u;"}},
    {'S',
     {"@s = @E;",
      "o[I + @e] += @E;",
      "@s += @E;",
      "o[I + @e] = @E;",
      "@s++, o[I + @e] ^= 1;",
      "f = f * 0.5f + (float)(@E % 9);",
      "w = w.yzwx + (uint)@E;",
      "if (@C) @S",
      "if (@C) { @S } else { @S }",
      "if (@C) return;",
      "{ const uint turns = @T; @u for (uint @N = 0; @J < turns; ++@J) { @B } @U }",
      "{ const uint turns = @T; @u for (uint @N = 0; @J < turns; ++@J) { @B } @U }",
      "for (uint @N = 0, step = @s; @J < 3; ++@J, step += 2) { v += step; @B } @U",
      "{ uint @N = @T; while (@J-- != 0) { @B } @U }",
      "{ uint @N = 0; do { @B } while (++@J < 2); @U }",
      "switch (@E % 3) { case 0: { @S } case 1: { @S } break; default: v++; }",
      "{ uint before = @E, u = before + 1, pair[2] = {u, @k}; v += pair[before % 2]; @S }",
      "{ global int* mine = o + I; mine[@e] += @E; }",
      "PUT(o + I, @E, @E);",
      "BUMP(&v);",
      "n = (n + @E) % 1000;",
      "a += 3;",
      "vstore2(vload2(0, o + I).yx, 1, o + I);"}}};

}  // namespace truth
