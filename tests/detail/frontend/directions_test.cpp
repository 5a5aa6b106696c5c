// Which way arrays travel. A transfer that is wrongly skipped shows only where arrays are really copied, so
// these also run on a device that claims to be a discrete GPU.

#include "../../support/system.hpp"

namespace test {

inline Interface directed(const std::string& body, const BuildOptions& options = {}) {
  return Interface(freshContext().compile(R"(
    typedef struct { global int* p; } Holder;
    typedef struct { char c; int n; } Padded;
    void put(global int* p, int v) { *p = v; }
    global int* second(global int* a, global int* b) { return b; }
    #define SET(p) (p)[i] = 7
    kernel void k(global int* x, global int* y, int n) { int i = get_global_id(0); )" +
                                              body + " }",
                                          options));
}

TEST_CASE("Directions need neither const nor tags") {
  const char *const in = "to device", *const out = "from device", *const both = "to device and back";
  const char* const cases[][3] = {
      {"y[i] = x[i];", in, out},
      {"y[i] += x[i];", in, both},
      {"global int* p = y + i; put(p, *x);", in, out},
      {"SET(second(x, y));", in, out},
      {"if (x[i] > 2) y[i] = 1; else if (x[i] > 1) y[i] = 2; else y[i] = 3;", in, out},
      {"if (x[i] > 2) { y[i] = 1; return; } y[i] = 2;", in, out},
      {"if (i < n) y[n - 1 - i] = 1;", in, out},
      {"if (x[i] > 2) y[i] = 1;", in, both},
      {"if (i < 4) y[2 * i] = 1;", in, both},
      {"((global char*)y)[4 * i] = 1;", in, both},
      {"if (i < 4) { Padded p = {1, 2}; ((global Padded*)y)[i].c = p.c; ((global Padded*)y)[i].n = p.n; }",
       in, both},
      {"global int* p = x; for (int j = 0; j < 2; ++j) { p[i] = j; p = y; }", both, both},
      {"global int* p = x; switch (n) { case 8: p = y; break; default: p = x; } p[i] = 1;", both, both},
      {"Holder h = {y}; h.p[i] = 1;", in, out},
      {"Holder h[1] = {{y}}; h->p[i] = 1;", both, both},
      {"*(global int*)((size_t)y + 4 * i) = 1;", both, both},
      {"atomic_inc(y + i);", in, both},
      {"fract(1.5f, (global float*)y + i);", in, out},
      {"goto end; end: y[i] = x[i];", in, out},
      {"y[i] = x[i] + __builtin_choose_expr(1, 1, 2);", both, both}};
  for (const auto& [body, first, second] : cases) {
    CAPTURE(body);
    const Interface kernels = directed(body);
    const clrun::Signature signature = kernels.kernel("k").signature();
    CHECK(signature[0].transfer == first);
    CHECK(signature[1].transfer == second);
    CHECK(signature[0].mayWrite == (first != in));
    if (second == out) CHECK_FALSE(signature[1].mayRead);

    Ints x = ramp<int>(8), y = ramp(8, 100), slowX = x, slowY = y;
    kernels.runKernel("k", Range{8}, x, y, 8);
    directed(body, BuildOptions{}.analyse(false)).runKernel("k", Range{8}, slowX, slowY, 8);
    CHECK((x == slowX && y == slowY));
    CHECK(kernels.context().stats().bytesToDevice == (second == out ? 32U : 64U));
    CHECK(kernels.context().stats().bytesToHost == (first == in ? 32U : 64U));
  }
}

TEST_CASE("An output is sent unless this launch fills a known part of it, and it alone") {
  const Interface kernels = directed("if (i < n) y[i] = x[0] + 1;");
  Ints x{1}, y(8);
  const auto sent = [&](const Range& range, auto&& first, auto&& second, int n) {
    std::iota(y.begin(), y.end(), 10);
    const std::uint64_t before = kernels.context().stats().bytesToDevice;
    kernels.runKernel("k", range, first, second, n);
    return kernels.context().stats().bytesToDevice - before;
  };
  CHECK(sent(Range{20}, x, y, 8) == 4);
  CHECK((sent(Range{8}, x, y, 7) == 4 && y[7] == 17));
  CHECK((sent(Range{7}, x, y, 8) == 4 && y[7] == 17));
  CHECK((sent(Range{7}.offset(1), x, y, 8) == 4 && y[0] == 10));
  CHECK(sent(Range{8}, x, inout(y), 8) == 36);
  // Only the inner box of each plane comes back.
  const clrun::Kernel inner = kernels.context()
                                  .compile(R"(kernel void k(global int* o) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x > 1 && x < 30 && y > 0 && y < 7) o[(z * 8 + y) * 32 + x] = 1; })")
                                  .kernel("k");
  Ints cube(3 * 8 * 32, 5);
  const clrun::Stats before = kernels.context().stats();
  inner(Range{32, 8, 2}.offset(0, 0, 1), cube);
  CHECK((std::count(cube.begin(), cube.end(), 1) == 2 * 6 * 28 &&
         std::count(cube.begin(), cube.end(), 5) == 768 - 336));
  CHECK((cube[(8 + 1) * 32 + 2] == 1 && cube[(16 + 6) * 32 + 29] == 1));
  CHECK(kernels.context().stats().bytesToDevice == before.bytesToDevice);
  CHECK(kernels.context().stats().bytesToHost == before.bytesToHost + 336 * sizeof(int));
  // One box lies inside the other.
  Ints row(9, 5);
  kernels.context()
      .compile("kernel void k(global int* o) { o[get_global_id(0)] = 1; o[2] = 1; }")
      .kernel("k")(Range{8}, row);
  CHECK((row == Ints{1, 1, 1, 1, 1, 1, 1, 1, 5}));
  Ints one{5};
  CHECK((sent(Range{1}, one, one, 1) == 4 && one[0] == 6));
}

TEST_CASE("A write that casts const away comes back") {
  Ints v(4);
  Interface::fromSource("kernel void k(const global int* v) { ((global int*)v)[get_global_id(0)] = 3; }")
      .runKernel("k", Range{4}, v);
  CHECK(v == Ints(4, 3));
}

TEST_CASE("What could not be proved has a reason, with its line") {
  const auto reason = [](const char* body) { return directed(body).kernel("k").signature()[1].reason; };
  CHECK(reason("y[i] = x[i];").empty());
  CHECK(missingFrom(reason("y[x[i]] = 1;"), {"bounds", "<source>:7: y[x[i]]", "data"}) == kNothing);
  CHECK(missingFrom(reason("Holder h[1]; h->p = y;"), {"direction", "<source>:7", "stored in memory"}) ==
        kNothing);
  CHECK(missingFrom(reason("y[i] = __builtin_choose_expr(1, 1, 2);"),
                    {"<source>:7", "__builtin_choose_expr"}) == kNothing);
}

TEST_CASE("Analysis can be switched off, and its facts come from the cache too") {
  const EmptyCache cache;
  for (const char* setting : {"1", "0", "1"}) {
    const Variable analyse("CLRUN_ANALYSE", setting);
    const Interface kernels = directed("y[i] = x[i];");
    CHECK(kernels.kernel("k").signature()[0].mayWrite == (*setting == '0'));
    if (*setting == '1')
      CHECK_REFUSED(RangeError, kernels.runKernel("k", 0, Ints(3), Ints(4), 0), "item 3", "x[i]");
  }
  CHECK(cache.files().size() == 2);
}

TEST_CASE("Past its limits the library answers unknown, and the kernel runs") {
  std::string calls = "int f0(global int* p) { return 0; }\n";
  for (int i = 1; i <= 16; ++i) {
    const std::string n = std::to_string(i), before = std::to_string(i - 1);
    calls.append("int f")
        .append(n)
        .append("(global int* p) { return p ? f")
        .append(before)
        .append("(p) : f")
        .append(before)
        .append("(p + 1); }\n");
  }
  std::string sum = "0";
  for (int i = 0; i < 600; ++i) sum += " + x[0]";
  const std::string cases[][3] = {{"", sum, "limit of 512"}, {calls, "f16(x)", "too large"}};
  for (const auto& [head, value, why] : cases) {
    const auto kernels = Interface::fromSource(
        std::string(head)
            .append("kernel void k(global int* x, global int* y) { y[get_global_id(0)] = 1 + ")
            .append(value)
            .append("; }"));
    CHECK(has(kernels.kernel("k").signature()[0].reason, why));
    Ints x(2), y(2);
    kernels.runKernel("k", Range{2}, x, y);
    CHECK(y == Ints{1, 1});
  }
}

TEST_CASE("A pointer punned through a union works on a misaligned array") {
  Floats v(4100, 1);
  Interface::fromSource(
      "typedef union { global float* f; global float4* v; } U;"
      "kernel void k(global float* p) { U u; u.f = p; u.v[get_global_id(0)] *= 2; }")
      .runKernel("k", Range{1024}, clrun::span(v.data() + 1, 4096));
  CHECK((v[0] == 1 && v[4096] == 2 && v[4097] == 1));
}

TEST_CASE("Corners of the language fool no proof") {
  const char* const cases[][2] = {
      {"", "int4 t = 0 && (((global int4*)y)[0] = (int4)(5));"},
      {"struct __attribute__((packed)) Q; struct Q { char c; int v; };",
       "if (sizeof(struct Q) != 8) y[i] = 5;"},
      {"#define WHEN(c) if (__LINE__ > c)\n#line 1\n", "WHEN(\n3\n\n) y[i] = 5;"},
      {"#define J(a, b) a##b\n#define CAT(a, b) J(a, b)\nvoid at8(global int* p) { *p = 5; }\n",
       "CAT(at, CHAR_BIT)(y + i);"},
      {"enum { A = __COUNTER__ };\n#if __COUNTER__ == 1\n#define V 5\n#endif\n", "y[i] = V;"},
      {"#define W 5\n_Pragma(\"push_macro(\\\"W\\\")\")\n#undef "
       "W\n_Pragma(\"pop_macro(\\\"W\\\")\")\n#ifndef W\n#define W 0\n#endif\n",
       "y[i] = W;"}};
  for (const auto& [head, body] : cases) {
    CAPTURE(head, body);
    const auto kernels = Interface::fromSource(
        std::string(head) + "\nkernel void k(global int* y) { int i = get_global_id(0); " + body + " }",
        BuildOptions{}.flag("-w"));
    Ints y(4), blind(4);
    kernels.runKernel("k", Range{4}, y);
    kernels.runKernel("k", Range{4}, inout(blind));
    CHECK(kernels.kernel("k").signature()[0].mayWrite);
    CHECK(y == blind);
  }
}

TEST_CASE("A helper with a built-in function's name does not hide that function") {
  const char* const cases[][2] = {
      {"float fract(float x) { return x - floor(x); }", "fract(i * 1.5f, (global float*)y + i);"},
      {"void atomic_max(global float* p, float v) { *p = v; }", "atomic_max(y + i, 11);"},
      {"void atomic_max(local int* p, int v) { *p = v; }", "atomic_max(y + i, 11);"},
      {"int clamp(int v) { return v; }", "y[clamp(i + 1, 1, 3) + (i == 3 ? -3 : 0)] = 1;"},
      {"long max(long a, int b) { return a + 9; }", "y[max(i, 0)] = 1;"}};
  for (const auto& [helper, body] : cases) {
    CAPTURE(helper, body);
    const std::string source =
        std::string(helper) + "\nkernel void k(global int* y) { int i = get_global_id(0); " + body + " }";
    clrun::Kernel kernel;
    try {
      kernel = Context().compile(source).kernel("k");
    } catch (const BuildError& error) {
      CHECK(has(error.log(), "error"));  // other drivers allow no such helper
      continue;
    }
    CHECK(has(kernel.signature()[0].reason, "may mean a built-in"));
    Ints y = ramp(8, 10), blind = ramp(4, 10);
    kernel(Range{4}.block(1), clrun::view(y.data(), {4}, {2}));
    for (int& value : blind) value = 2 * value - 10;
    kernel(Range{4}.block(1), inout(blind));
    CHECK(Ints{y[0], y[2], y[4], y[6]} == blind);
  }
}

TEST_CASE("A pragma that packs a struct is not taken for one about floats") {
  std::vector<char> bytes(10);
  Interface::fromSource(
      "#pragma pack(push, fp_types, 1)\ntypedef struct { char c; int x; } P;\n#pragma pack(pop)\n"
      "kernel void k(global char* y) { ((global P*)y)[get_global_id(0)].c = 1; }")
      .runKernel("k", Range{2}, bytes);
  CHECK(bytes[5] == 1);
}

TEST_CASE("Local memory is found in a kernel that is not followed") {
  const Interface kernels = Interface::fromSource(R"(typedef local int Shared;
    kernel void k(global int* y) {
      volatile Shared t[64];
      int i = get_global_id(0);
      t[i % 64] = i;
      y[i] = t[y[i] % 64] + __builtin_choose_expr(1, 1, 2);
    })");
  CHECK_REFUSED(RangeError, kernels.runKernel("k", Range{64}, Ints(64)), "uses local memory");
}

TEST_CASE("A program whose macros cannot be followed is still never cut up") {
  const auto kernels = Interface::fromSource(
      "#define LID get_local_id\n#define P(x) _Pragma(#x)\n"
      "kernel void k(global int* y) { P(push_macro(\"LID\")) y[get_global_id(0)] = LID(0); }");
  CHECK(has(kernels.kernel("k").signature()[0].reason, "_Pragma"));
  CHECK_REFUSED(RangeError, kernels.runKernel("k", Range{6}.block(4), Ints(6)), "does not divide");
}

TEST_CASE("A pointer that may be null is not the array that it may point to") {
  const clrun::Program program = Context().compile(R"(
    #define BEGIN const int i = get_global_id(0); global int* q = 0; if (a[i]) q = o;
    kernel void same(global int* a, global int* o) { BEGIN if (q == o) o[i] = 1; }
    kernel void other(global int* a, global int* o) { BEGIN if (q != o) o[i] = 1; })");
  for (const std::string name : {"same", "other"}) {
    CHECK(program.kernel(name).signature()[1].transfer == "to device and back");
    Ints o(2, -1);
    program.kernel(name)(Range{2}, Ints{1, 0}, o);
    CHECK(o == (name == "same" ? Ints{1, -1} : Ints{-1, 1}));
  }
}

}  // namespace test
