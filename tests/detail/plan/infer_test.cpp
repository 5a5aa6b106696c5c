#include <algorithm>

#include "../../support/system.hpp"

namespace test {

TEST_CASE("Items that each write a run of elements get a range to match") {
  struct alignas(4096) {
    float values[1024], neighbours[1024];
  } host{};
  const std::string body =
      GENERATE("o[2 * i] = 5; o[2 * i + 1] = 5;", "vstore4((float4)(5), i, o);",
               "((global float8*)o)[i] = 5;", "for (int j = 0; j < 4; ++j) o[(i << 2) + j] = 5;");
  const auto kernels =
      Interface::fromSource("kernel void k(global float* o) { size_t i = get_global_id(0); " + body + " }");
  kernels.runKernel("k", 0, host.values);
  CHECK(std::count(host.values, host.values + 1024, 5.f) == 1024);
  CHECK(std::count(host.neighbours, host.neighbours + 1024, 0.f) == 1024);
  CHECK_REFUSED(RangeError, kernels.runKernel("k", 0, Floats(7)), "would write");
}

TEST_CASE("A kernel that is not one item for each output runs rightly, or asks for a Range") {
  const auto kernels = Interface::fromSource(R"(
    #define CAT(a, b) a##b
    void bump_int(global int* p) { atomic_inc(p); }
    kernel void count(global int* keys, global int* bins) { CAT(bump_, int)(bins + keys[get_global_id(0)]); }
    kernel void rows(global int* m, global int* sums) { if (get_local_id(0) == 0) sums[get_group_id(0)] = m[2 * get_group_id(0)]; }
    kernel void prefix(global int* a, int n) { for (int i = 1; i < n; i++) a[i] += a[i - 1]; }
    kernel void mark(global int* keys, int n, global int* seen) { int i = get_global_id(0); if (i < n) seen[keys[i]] = 1; })");
  Ints v(4, 1), keys(1000);
  kernels.runKernel("prefix", 1, v, 4);
  CHECK(v == Ints{1, 2, 3, 4});
  CHECK_REFUSED(RangeError, kernels.runKernel("rows", 2, ramp<int>(8), v), "each group", "Range");
  kernels.runKernel("rows", 1, ramp<int>(8), v);
  CHECK(v == Ints{0, 2, 4, 6});
  CHECK_REFUSED(RangeError, kernels.runKernel("mark", 0, keys, 1000, v), "indexed by data", "Range");
  CHECK_REFUSED(RangeError, kernels.runKernel("count", 0, keys, v), "atomics", "Range");
  kernels.runKernel("mark", 0, Ints{3, 3, 3, 0}, 4, v);
  CHECK(v == Ints{1, 2, 4, 1});
}

TEST_CASE("An input without const does not set the range") {
  const auto kernels = Interface::fromSource(
      "kernel void k(global float* t, global float* o) { int i = get_global_id(0); o[i] = t[i % 4]; }");
  Floats table{1, 2, 3, 4}, host(100);
  const Buffer<float> resident(kernels.context(), 100, 0.f);
  kernels.runKernel("k", 0, table, resident);
  kernels.runKernel("k", 0, table, host);
  CHECK(resident.read()[99] == 4);
  CHECK(host[99] == 4);
}

TEST_CASE("A second dimension is seen in a header that a macro names") {
  const Folder folder;
  folder.write("row.h", "int row(void) { return get_global_id(1); }");
  const auto kernels = Interface::fromSource(
      "#define STR(x) #x\n#include STR(row.h)\nkernel void k(global int* o) { o[row() * 4 + "
      "get_global_id(0)] = 1; }",
      BuildOptions{}.includeDir(folder.path));
  CHECK_REFUSED(RangeError, kernels.runKernel("k", 0, Ints(16)), "second dimension");
}

// Only where the driver has that language. Oclgrind crashes on some of them.
inline bool builds(const std::string& source, const char* flags) {
  return *flags == '\0' || (Context().device().platformName() != "Oclgrind" &&
                            cl::Program(Context().cl(), source).build(flags) == CL_SUCCESS);
}

TEST_CASE("An output's shape gives the range of a kernel of several dimensions, if that is sure to fill it") {
  const clrun::Program program = Context().compile(R"(
    #define X get_global_id(0)
    #define Y get_global_id(1)
    kernel void rows(global int* o, int w) { o[Y * w + X] += 10 * Y + X; }
    kernel void swapped(global int* o) { o[X * get_global_size(1) + Y] = 10 * X + Y; }
    kernel void pixels(global int* o, int w) { for (int c = 0; c < 2; ++c) o[(Y * w + X) * 2 + c] = 10 * Y + X; }
    kernel void optional(global int* more, global int* o, int w) { o[Y * w + X] = 7; if (more) more[Y * w + X] = 1; }
    kernel void inner(global int* o, int w) { if (X > 0) o[Y * w + X] = 1; }
    kernel void groups(global int* o, int w) { o[get_group_id(1) * w + get_group_id(0)] = 1; }
    kernel void paint(write_only image2d_t o) { write_imagei(o, (int2)(X, Y), (int4)(10 * Y + X)); })");
  const Ints expected{0, 1, 2, 10, 11, 12};
  Ints o(6);
  const auto grid = clrun::view(o.data(), {2, 3}, {3, 1});
  program.kernel("rows")(0, grid, 3);
  CHECK(o == expected);
  o.assign(6, 0);
  program.kernel("swapped").async(0, grid).wait();
  CHECK(o == expected);
  Ints pairs(12);
  program.kernel("pixels")(0, clrun::view(pairs.data(), {2, 3, 2}, {6, 2, 1}), 3);
  CHECK(pairs == Ints{0, 0, 1, 1, 2, 2, 10, 10, 11, 11, 12, 12});
  pairs.assign(12, 0);
  program.kernel("pixels")(0, clrun::view(pairs.data(), {2, 6}, {6, 1}), 3);
  CHECK(pairs.back() == 12);
  o.assign(6, 0);
  program.kernel("optional")(0, clrun::view(o.data(), {0, 0}, {0, 1}), grid, 3);
  CHECK(o == Ints(6, 7));
  const clrun::Image2D image(Context(), 3, 2, {CL_RGBA, CL_SIGNED_INT32});
  program.kernel("paint")(0, image);
  CHECK(image.read<int>().back() == 12);

  CHECK_REFUSED(RangeError, program.kernel("rows")(0, grid, 2), "not proved to fill", "pass a clrun::Range");
  CHECK_REFUSED(RangeError, program.kernel("rows")(0, clrun::view(o.data(), {6, 1}, {1, 1}), 1),
                "a side of 1");
  CHECK_REFUSED(RangeError, program.kernel("inner")(0, grid, 3), "not proved to fill");
  CHECK_REFUSED(RangeError, program.kernel("groups")(0, grid, 3), "not proved to fill");
  CHECK_REFUSED(RangeError, program.kernel("rows")(0, o, 3), "an output with a shape");
  CHECK_REFUSED(RangeError, program.kernel("rows")(2, grid, 3), "a block of 0");
}

TEST_CASE("A helper that observes the grid is found, however it is named") {
  const std::string body = "{ return get_global_size(0); }\n";
  const std::string cases[][3] = {
      {"#define NAME h\n#ifdef OLD\nint old(void)\n#else\nint NAME(void)\n#endif\n" + body, "h()", ""},
      {"#define FN(n) n\n_Pragma(\"OPENCL FP_CONTRACT OFF\")\nint FN(h)(void)" + body, "h()", ""},
      {"#define HEAD(n) int n(void)\n#if 0\nsee foo(x)\n#endif\nHEAD(h)" + body, "h()", ""},
      {"#ifdef A\nint hi(int a,\n#else\nint h(float a,\n#endif\nint b)" + body, "h(1, 2)", ""},
      {"int (h)(void)" + body, "h()", ""},
      {"__attribute__((overloadable)) int h(float a) { return 0; }\n__attribute__((overloadable)) int h(int "
       "a)" +
           body,
       "h(1)", ""},
      {"int g(void)" + body + "int h(void) { goto end; end: return g(); }", "h()", ""},
      {"template <class T> T h()" + body, "h<int>()", "-cl-std=CLC++"},
      {"struct S { int n; S() { n = get_global_size(0); } };", "S().n", "-cl-std=CLC++"},
      {"int (^const h)(void) = ^{ return (int)get_global_size(0); };", "h()", "-cl-std=CL2.0"}};
  for (const auto& [helper, call, flags] : cases) {
    const std::string source = std::string(helper)
                                   .append("kernel void k(global int* o) { o[get_global_id(0)] = ")
                                   .append(call)
                                   .append("; }");
    const BuildOptions options = BuildOptions{}.flag(flags);
    CAPTURE(source);
    // Rusticl 22 aborts on a block.
    if ((has(helper, "^") && isOn("rusticl")) || !builds(source, flags.c_str())) continue;
    CHECK_REFUSED(RangeError,
                  Interface::fromSource(source, options).runKernel("k", Range{1003}.block(10), Ints(1003)),
                  "does not divide");
  }
}

TEST_CASE("Names and dead code refuse nothing") {
  const std::string plain = "kernel void k(global float* a, global float* o) { o[get_global_id(0)] = a[0]; }";
  const std::string source = GENERATE_COPY(
      std::string("kernel void k(global float* a, global float* o) { float barrier = 0; o[get_global_id(0)] "
                  "= a[0] + barrier; }"),
      "kernel void k(global float* atom_charge, global float* o) { o[get_global_id(0)] = atom_charge[0]; }",
      "#define X 0\nkernel void k(global float* a, global float* o) { o[get_global_id(X)] = a[0]; }",
      "int id(int d) { return get_global_id(d); }\nkernel void k(global float* a, global float* o) { if (0) "
      "barrier(0); o[id(0)] = *a; }",
      "#define DEF(n) kernel void n(global int* x) { barrier(CLK_GLOBAL_MEM_FENCE); }\nDEF(other)\n" + plain,
      "#ifdef __cplusplus\nextern \"C\" {\n#endif\nvoid sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }\n#ifdef "
      "__cplusplus\n}\n#endif\n" +
          plain,
      "kernel void other(global int* x) {\n#ifdef A\nif (x[0]) {\n#else\nif (x[1]) "
      "{\n#endif\nx[get_global_id(1)] = 1; } }\n" +
          plain);
  CAPTURE(source);
  Floats a(50, 3), o(103);
  Interface::fromSource(source).runKernel("k", 10, a, o);
  CHECK(o == Floats(103, 3));
}

TEST_CASE("A block never leaves out items that write the output") {
  const auto kernels = Interface::fromSource(R"(
    kernel void differences(global int* o, global const int* a, int n) {
      int i = get_global_id(0); if (i > 0 && i < n) o[i - 1] = a[i] - a[i - 1];
    }
    kernel void crop(global int* o, global const int* a, int n) {
      int i = get_global_id(0); if (i >= n && i < n + 10) o[i - n] = a[i];
    })");
  const Ints a = ramp<int>(100);
  for (const auto& [name, expected, n] :
       {std::tuple{"differences", Ints(99, 1), 100}, {"crop", ramp<int>(10, 50), 50}}) {
    Ints o(expected.size(), -1);
    const std::string message =
        messageOf<RangeError>([&, name = name, n = n] { kernels.runKernel(name, 0, o, a, n); });
    CAPTURE(name, message);
    CHECK((o == expected || has(message, "Range")));
  }
}

TEST_CASE("A block does not take a guarded array for the end of the range") {
  const auto kernels = Interface::fromSource(R"(
    kernel void scatter(global int* o, global const int* a, int n) {
      int i = get_global_id(0); if (i > 0 && i < n) o[a[i - 1]] = a[i];
    }
    kernel void both(global int* o, global int* late, int n) {
      int i = get_global_id(0); if (i < n) o[i] = 1; if (i > 0 && i <= n) late[i - 1] = 2;
    })");
  Ints o(99), late(99);
  CHECK_REFUSED(RangeError, kernels.runKernel("scatter", 0, o, ramp<int>(100), 100), "Range");
  CHECK_REFUSED(RangeError, kernels.runKernel("both", 0, o, late, 99), "late", "Range");
}

}  // namespace test
