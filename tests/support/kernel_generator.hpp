#pragma once

// Random kernels without races. `a` and `b` are only read, `w` and `x` only ever get the value 7, and each
// item has two elements of `o` to itself. Every access is spelt AT(...), so that a twin can check it.

#include <random>
#include <string>
#include <vector>

namespace test {

class KernelGenerator {
 public:
  explicit KernelGenerator(unsigned seed) : random_(seed) {}

  std::string kernel(const std::string& name) {
    counters_ = 0;
    return fill("kernel void " + name +
                    "(global int* a, global int* b, global int* w, global int* x, global int* o, int n, int "
                    "m MORE) {\n"
                    "BEGIN @T i = @G; int k = @K; int s = 0; global int* r = @R; global int* p = @W;\n@S @S "
                    "@S @E\n}\n",
                0);
  }

  static constexpr const char* kHelpers = R"(
    #define TWICE(e) ((e) + (e))
    #define MARK(p, at) do { AT((p)[at]) = 7; } while (0)
    int get(CONTEXT global int* p, int at) { return AT(p[at]); }
    void put(CONTEXT global int* p, int at, int limit) { if (at >= limit) return; AT(*(p + at)) = 7; }
    int limited(int v, int most) { if (v > most) return most; return v; }
    global int* either(int first, global int* p, global int* q) { return first ? p : q; }
  )";

 private:
  using Choices = std::vector<const char*>;

  // The first two choices are leaves, to which a deep expansion keeps.
  static Choices choicesFor(char symbol) {
    switch (symbol) {
      case 'T': return {"int", "size_t", "uint", "long", "short", "uchar"};
      case 'G':
        return {"get_global_id(0)",
                "get_group_id(0) * get_local_size(0) + get_local_id(0) + get_global_offset(0)"};
      case 'K': return {"0", "1", "2", "n", "m"};
      case 'R': return {"a", "b", "a + @K", "either(@C, a, b)"};
      case 'W': return {"w", "x", "w + @K", "(@C ? w : x)"};
      case 'A': return {"a", "b", "r"};
      case 'X': return {"w", "x", "p"};
      case 'I':
        return {"(int)i",
                "(int)i",
                "(int)i",
                "@J",
                "k",
                "@K",
                "(@I + @K)",
                "(@I - 1)",
                "(n - 1 - @I)",
                "TWICE(@I)",
                "((int)i * m + @J)",
                "(@I % 4)",
                "(@I / 2)",
                "min((int)(@I), n - 1)",
                "limited(@I, m)",
                "(uchar)(@I + 250)",
                "(char)(@I * 16)",
                "(@C ? @I : @I)",
                "(@V & 7)"};
      case 'V': return {"AT(@A[(int)i])", "AT(@A[0])", "AT(@A[@I])", "get(PASS @A, @I)", "(@C ? @V : 0)"};
      case 'C':
        return {"(int)i < n", "(int)i < m", "@I >= @K", "@I == @K",  "@V > 1",
                "(@C && @C)", "(@C || @C)", "!(@C)",    "i % 2 == 0"};
      case 'E':
        return {"AT(o[2 * i]) = s; AT(o[2 * i + 1]) = k;",
                "AT(o[2 * i]) += s;",
                "if (@C) AT(o[2 * i]) = s; else AT(o[2 * i]) = 1; AT(o[i * 2 + 1]) = 2;",
                "for (int j = 0; j < 2; j++) AT(o[2 * i + j]) = s;",
                "if (@C) { AT(o[2 * i]) = s; AT(o[2 * i + 1]) = s; }",
                "AT(o[2 * i]) = s; AT(*(global char*)&o[2 * i + 1]) = 1;"};
      default:
        return {"AT(@X[(int)i]) = 7;",
                "s += @V;",
                "AT(@X[@I]) = 7;",
                "MARK(@X, @I);",
                "put(PASS @X, @I, @K);",
                "if (@C) { @S } else { @S }",
                "if (@C) { @S @S }",
                "if (@C) return;",
                "k = @I % 16;",
                "k += 1;",
                "p = @W;",
                "r = @R;",
                "p++;",
                "for (int @N = @K; @J < @K; ++@J) { @S @B @S }@U",
                "for (int @N = n - 1; @J >= 0; @J -= 2) { @S }@U",
                "for (int @N = i; @J < n; @J += get_global_size(0)) { AT(@X[@J]) = 7; }@U",
                "for (uchar @N = 0; @J <= m; @J++) { AT(@X[(int)i * m + @J]) = 7; }@U",
                "switch (@I) { case 0: @S case 1: @S break; default: @S }",
                "{ int t = 2; while (t--) { @S } }",
                "{ global int* q[1] = {p}; AT(q[0][@I]) = 7; }",
                "{ int* q = &k; *q = @K; }",
                "s = @V;"};
    }
  }

  std::string fill(const std::string& pattern, int depth) {
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const char symbol = pattern[at] == '@' ? pattern[++at] : '\0';
      if (symbol == 'N') ++counters_;
      if (symbol == '\0') {
        text += pattern[at];
      } else if (symbol == 'N' || symbol == 'J') {
        text += counters_ != 0 ? "j" + std::to_string(counters_) : "0";
      } else if (symbol == 'U') {
        --counters_;
      } else if (symbol == 'B') {
        text += fill(Choices{"", "", "if (@C) break;", "if (@C) continue;"}[random_() % 4], depth + 1);
      } else {
        const Choices choices = choicesFor(symbol);
        text += fill(choices[random_() % (depth < 3 ? choices.size() : 2)], depth + 1);
      }
    }
    return text;
  }

  std::mt19937 random_;
  int counters_ = 0;
};

}  // namespace test
