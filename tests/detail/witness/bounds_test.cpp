#include "../../support/test.hpp"

namespace test {

// Runs `body`, in which i is the id, over arrays of the given sizes. Gives the refusal, or "ran".
inline std::string outcome(const std::string& body, const Range& range, std::size_t inputs,
                           std::size_t outputs, int n = 0) {
  Floats x(inputs), y(outputs);
  try {
    Interface::fromSource(
        "float at(global float* p, int k) { return p[k]; }\n"
        "kernel void k(global float* x, global float* y, int n) { int i = get_global_id(0); " +
        body + " }")
        .runKernel("k", range, x, y, n);
  } catch (const RangeError& error) {
    return error.what();
  }
  return "ran";
}

TEST_CASE("A short or empty input is refused, with the item, the argument and the line") {
  const Interface kernels(freshContext(), "add.cl");
  Floats a(8), b(4), c(8, -1);
  CHECK_REFUSED(RangeError, kernels.runKernel("add", 0, a, b, c),
                "item 4 would read element 4 of argument 2 'b', which has 4 (",
                "add.cl:", ": b[i]); the range is 8, from argument 3 'c'");
  CHECK_REFUSED(RangeError, kernels.runKernel("add", 0, Floats(), a, c), "item 0", "'a', which has 0");
  CHECK_REFUSED(RangeError, kernels.runKernelAsync("add", 0, nullptr, a, c), "'a', which has 0");
  CHECK_REFUSED(RangeError,
                kernels.runKernel("add", Range{9}, Floats(9), Floats(9), Buffer<float>(kernels.context(), 8)),
                "would write element 8");
  CHECK(kernels.context().stats().launches == 0);
  CHECK(c == Floats(8, -1));

  // A launch that passed says nothing about the next.
  kernels.runKernel("add", 0, a, a, c);
  CHECK_REFUSED(RangeError, kernels.runKernel("add", 0, a, b, c), "item 4");
  CHECK_REFUSED(RangeError, kernels.runKernel("add", Range{8}.offset(1), a, a, c), "item 8");
}

TEST_CASE("Each kind of index is held to its array, exactly") {
  struct Case {
    const char* body;
    Range range;
    std::size_t inputs, outputs;  // just enough
    int n;
  };
  const Case cases[] = {
      {"y[i] = x[i + 1];", Range{8}, 9, 8, 0},
      {"if (i >= n) return; y[i] = x[i];", Range{64}, 10, 10, 10},
      {"if (i > 0 && i < n - 1) y[i] = x[i - 1] + x[i + 1];", Range{64}, 10, 9, 10},
      {"int r = get_global_id(1); if (i < n) y[r * n + i] = x[i * 3 + r];", Range{8, 3}, 15, 15, 5},
      {"vstore4(vload4(i, x + 1), i, y);", Range{4}, 17, 16, 0},
      {"int g = get_group_id(0) * get_local_size(0) + get_local_id(0); if (g < n) y[g] = x[g];",
       Range{16}.block(4), 13, 13, 13},
      {"if (get_local_id(0) == 0) y[get_group_id(0)] = x[i];", Range{16}.block(4), 13, 4, 0},
      {"float s = 0; for (int j = 0; j < n; ++j) s += x[i * n + j]; y[i] = s;", Range{4}, 20, 4, 5},
      {"for (int j = i; j < n; j += get_global_size(0)) y[j] = x[n - 1 - j];", Range{4}, 11, 11, 11},
      {"global float* p = y + 2; p += i; *p = at(x, 2 * i);", Range{4}, 7, 6, 0},
      {"y[i] = x[min(i, n)] + x[i % 3];", Range{16}, 6, 16, 5},
      {"if (x[i] > 0) y[i] = 1; else y[i] = 2;", Range{8}, 8, 8, 0},
      {"atomic_inc((global int*)y + i); y[i + 8] = x[0];", Range{8}, 1, 16, 0}};
  for (const Case& each : cases) {
    CAPTURE(each.body);
    CHECK(outcome(each.body, each.range, each.inputs, each.outputs, each.n) == "ran");
    CHECK(has(outcome(each.body, each.range, each.inputs - 1, each.outputs, each.n),
              "would read element " + std::to_string(each.inputs - 1) + " of argument 1"));
    CHECK(has(outcome(each.body, each.range, each.inputs, each.outputs - 1, each.n),
              "would write element " + std::to_string(each.outputs - 1) + " of argument 2"));
  }
  CHECK(has(outcome("y[i] = x[get_global_id(0) - 1];", Range{4}, 4, 4), "item 0 would read element -1"));
  CHECK(has(outcome("y[get_global_id(1) * 4 + i] = 1;", Range{4, 3}, 1, 10),
            "item (2, 2) would write element 10"));
}

TEST_CASE("What is not sure to overrun runs") {
  for (const char* body :
       {"if (x[0] > 0) y[i + 100] = 1;", "y[(uchar)(i + 254) % 8] = 1;", "y[i] = i < 4 ? x[i + 4] : 0;",
        "for (int j = 0; j < 100; ++j) { if (x[0] == 0) break; y[j] = 1; }",
        "int k = 100; global float* p = x[0] == 0 ? y - k : x; p[k] = 1;",
        "int k = 100; int* p = &k; *p = i; y[k] = 1;",
        "int k = 100; for (int j = 0; j < n; ++j) k -= 50; y[k] = 1;",
        "switch (n) { case 2: return; } y[100] = 1;", "if (n == 2) goto end; y[100] = 1; end:;",
        "y[(i + 0xFFFFFFFFu) + 1] = 1;"}) {
    CAPTURE(body);
    CHECK(outcome(body, Range{1}, 8, 8, 2) == "ran");
  }
}

TEST_CASE("A read counts only if its value is surely used, and unchecked() skips one array", "[unsafe]") {
  Floats memory(4096), y(8);
  const clrun::span<float> x(memory.data(), 4);
  const auto kernels = Interface::fromSource(R"(
    kernel void early(global float* x, global float* y) { int i = get_global_id(0); float v = x[i]; if (i < 4) y[i] = v; }
    kernel void chosen(global float* x, global float* y) { int i = get_global_id(0); y[i] = select(0.f, x[i], i < 4); }
    kernel void copy(global float* x, global float* y) { int i = get_global_id(0); y[i] = x[i]; })");
  CHECK_NOTHROW(kernels.runKernel("early", 0, x, y));
  CHECK_NOTHROW(kernels.runKernel("chosen", 0, x, y));
  CHECK_NOTHROW(kernels.runKernel("copy", 0, clrun::unchecked(x), y));
  CHECK_REFUSED(RangeError, kernels.runKernel("copy", Range{9}, clrun::unchecked(x), y), "'y'");
}

TEST_CASE("Local memory that is too small is refused") {
  const auto kernels = Interface::fromSource("kernel void k(local int* s) { s[get_local_id(0)] = 1; }");
  CHECK_REFUSED(RangeError, kernels.runKernel("k", Range{8}.block(4), clrun::local<int>(3)), "item 3",
                "'s', which has 3");
}

TEST_CASE("A range or an offset so large that its bytes overflow is refused") {
  const clrun::Kernel raise = basics().kernel("raise");
  Floats v(64);
  CHECK_THROWS_AS(raise(Range{SIZE_MAX / 4 + 1}, v), clrun::Error);
  CHECK_THROWS_AS(raise(Range{4}.offset(SIZE_MAX / 8 + 1), v), clrun::Error);
  CHECK(v == Floats(64));
}

TEST_CASE("More groups than PoCL can count are refused") {
  if (!isOn("Portable")) return;
  const auto kernels =
      Interface::fromSource("kernel void k(global int* y) { if (get_global_id(0) == 0) *y = 1; }");
  CHECK_REFUSED(RangeError, kernels.runKernel("k", Range{std::size_t{1} << 32}.block(1), Ints(1)), "groups",
                "larger block");
}

}  // namespace test
