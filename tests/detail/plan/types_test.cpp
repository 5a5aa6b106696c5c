#include <complex>

#include "../../support/test.hpp"

namespace test {

inline Interface typedKernels() {
  return Interface::fromSource(R"(
    typedef struct { int id; float4 v; } Padded;
    struct Hidden;
    typedef enum { RED, GREEN, BLUE } Colour;
    typedef float4 quad;
    typedef uint id_t;
    typedef global float* floats;
    kernel void by_value(Padded p, global Padded* o) { *o = p; }
    kernel void opaque(global struct Hidden* h, quad q, global quad* o) { *o = q + *(global float*)h; }
    kernel void colours(Colour c, id_t n, global Colour* o) { o[n] = c; }
    kernel void fours(global float4* v) { v[get_global_id(0)] += (float4)(1, 2, 3, 4); }
    kernel void threes(global float3* v) { v[get_global_id(0)].z = 3; }
    kernel void twos(float2 z, global float2* v) { v[get_global_id(0)] += z; }
    kernel void rows(global uchar (*rows)[6]) { rows[get_global_id(0)][5] = 9; }
    kernel void halves(const global half* h, global float* f) { f[get_global_id(0)] = vload_half(get_global_id(0), h); }
    kernel void flags(global bool* b) { b[get_global_id(0)] = !b[get_global_id(0)]; }
    kernel void bytes(global void* any) { *(global uchar*)any = 1; }
    kernel void aliased(floats f, constant float* table) { f[get_global_id(0)] = table[1]; }
  )");
}

struct Padded {
  int id;
  cl_float4 v;
};

TEST_CASE("Structs pass by value and by pointer, and a wrong size gives both sizes") {
  const Interface kernels = typedKernels();
  Padded result{};
  kernels.runKernel("by_value", Range{1}, Padded{7, {{1, 2, 3, 4}}}, out(result));
  CHECK(result.id == 7);
  CHECK(result.v.s[3] == 4);

  struct Packed {
    int id;
    float v[4];
  } packed{};
  CHECK_REFUSED(ArgumentError, kernels.runKernel("by_value", Range{1}, packed, out(result)), "20", "32");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("by_value", Range{1}, result, std::vector<Packed>(8)), "20",
                "32");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("by_value", Range{1}, 1, out(result)), "Padded", "number");
  Ints raw(8);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("by_value", Range{1}, result, raw), "unchecked()");
  kernels.runKernel("by_value", Range{1}, result, clrun::unchecked(raw));
  CHECK(raw[0] == 7);
}

TEST_CASE("An opaque type lets the call run, and the other types are still checked") {
  const Interface kernels = typedKernels();
  Floats o(4);
  const float raw[] = {1, 2, 3, 4};
  kernels.runKernel("opaque", Range{1}, Floats{10}, raw, o);
  CHECK(o == Floats{11, 12, 13, 14});
  kernels.runKernel("opaque", Range{1}, Floats{20}, std::array{1.f, 2.f, 3.f, 4.f}, o);
  CHECK(o[3] == 24);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("opaque", Range{1}, o, cl_int4{}, o), "quad (float4)",
                "int4");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("opaque", Range{1}, o, cl_float2{}, o), "16 bytes, got 8");
}

TEST_CASE("Enums and typedefs convert as their underlying types") {
  enum class Colour { Red, Green, Blue };
  enum class Small : char { One = 1 };
  const Interface kernels = typedKernels();
  std::vector<Colour> o(2);
  kernels.runKernel("colours", Range{1}, Colour::Blue, true, o);
  kernels.runKernel("colours", Range{1}, Small::One, 0.0, o);
  CHECK(o == std::vector{Colour::Green, Colour::Blue});
  CHECK_REFUSED(ArgumentError, kernels.runKernel("colours", Range{1}, 0, -1, o), "id_t (uint)", "-1");
  kernels.runKernel("colours", Range{1}, 0, clrun::unchecked(1.9), o);
  CHECK(o[1] == Colour::Red);
}

TEST_CASE("Grouping is free where the bytes divide evenly") {
  const Interface kernels = typedKernels();
  Floats flat(8);
  kernels.runKernel("fours", 0, flat);
  CHECK(flat == Floats{1, 2, 3, 4, 1, 2, 3, 4});
  CHECK_REFUSED(ArgumentError, kernels.runKernel("fours", 0, Floats(6)), "whole 16-byte elements",
                "24 bytes");

  std::vector<cl_float4> grouped(2);
  basics().runKernel("raise", 0, grouped);
  kernels.runKernel("threes", 0, grouped);
  CHECK(grouped[1].s[1] == 1);
  CHECK(grouped[1].s[2] == 3);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("threes", 0, Floats(12)), "padded to four");

  std::vector<std::complex<float>> numbers(3, {1, 2});
  kernels.runKernel("twos", 0, std::complex<float>(10, 20), numbers);
  CHECK(numbers[2] == std::complex<float>(11, 22));

  std::vector<char> rows(12);
  kernels.runKernel("rows", 0, rows);
  CHECK(rows == std::vector<char>{0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 9});
}

TEST_CASE("A typedef of an array groups as freely as the array") {
  const auto kernels = Interface::fromSource(R"(
    typedef float Square[2][2];
    typedef float4 Pair[2];
    kernel void k(global Square* s, global Pair* p) { s[get_global_id(0)][1][0] = p[get_global_id(0)][1].y = 1; })");
  float squares[2][2][2] = {};
  std::vector<cl_float4> pairs(4);
  kernels.runKernel("k", 0, squares, pairs);
  CHECK(squares[1][1][0] + pairs[3].s[1] == 2);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("k", 0, Ints(8), pairs), "array of int");
}

TEST_CASE("half, bool, void and constant pointers bind") {
  const Interface kernels = typedKernels();
  Floats f(2);
  kernels.runKernel("halves", 0, std::vector<cl_half>{0x3C00, 0xC000}, f);
  CHECK(f == Floats{1, -2});
  CHECK_REFUSED(ArgumentError, kernels.runKernel("halves", 0, Floats(2), f), "half");

  bool flags[] = {true, false};
  kernels.runKernel("flags", 0, flags);
  CHECK((!flags[0] && flags[1]));

  Ints any(1);
  kernels.runKernel("bytes", Range{1}, any);
  CHECK(any[0] == 1);
  CHECK_REFUSED(RangeError, kernels.runKernel("bytes", 0, Buffer<int>(Context(), 4).cl()), "element type");

  kernels.runKernel("aliased", 0, f, Floats{4, 5, 6});
  CHECK(f == Floats{5, 5});
  CHECK_REFUSED(ArgumentError, kernels.runKernel("aliased", 0, any, f), "array of int");
}

TEST_CASE("A signature lists names, types, address spaces and constness") {
  const auto kernels = Interface::fromSource(
      "kernel void k(unsigned int n, const global float* x, global float* const y, constant int* t, local "
      "float* s) {}");
  const clrun::Signature signature = kernels.kernel("k").signature();
  CHECK(signature.hasArgInfo);
  CHECK(signature.str() ==
        "k(uint n, const global float* x, global float* y, constant int* t, local float* s)");
  REQUIRE(signature.size() == 5);
  CHECK(signature[1].name == "x");
  CHECK(signature[1].type == "float*");
  CHECK(signature[4].addressSpace == clrun::AddressSpace::Local);
  std::vector<bool> constness;
  for (const clrun::Parameter& parameter : signature) constness.push_back(parameter.isConst);
  CHECK(constness == std::vector{false, true, false, true, false});
}

TEST_CASE("unchecked() and a direction go on one variable in either order") {
  const auto kernels = Interface::fromSource("kernel void k(global uint* o) { *o += 0x3F800000; }");
  float a = 0, b = 0;
  kernels.runKernel("k", Range{1}, inout(clrun::unchecked(a)));
  kernels.runKernel("k", Range{1}, clrun::unchecked(inout(b)));
  CHECK((a == 1 && b == 1));
  struct {
    short low, high;
  } halves{};
  typedKernels().runKernel("bytes", Range{1}, out(clrun::unchecked(halves)));
  CHECK(halves.low % 256 == 1);
  kernels.runKernel("k", Range{1}, in(clrun::unchecked(2.f)));
}

TEST_CASE("Members and macros named like a typedef change nothing about it") {
  const std::string head = GENERATE("typedef float real;\ntypedef struct { float real[4], imag[4]; } Block;",
                                    "#ifdef PAIR\ntypedef float real[2];\n#else\ntypedef float real;\n#endif",
                                    "#define half float\ntypedef half real __attribute__((aligned(4)));");
  const auto kernels = Interface::fromSource(
      head + "\nkernel void k(real s, global real* o) { o[get_global_id(0)] = s; }\n#define real int");
  Floats o(2);
  kernels.runKernel("k", 0, 3.0, o);
  CHECK(o == Floats{3, 3});
  CHECK_REFUSED(ArgumentError, kernels.runKernel("k", 0, 3, std::vector<double>(2)), "real (float)");
  CHECK(has(typedKernels().kernel("opaque").signature()[0].reason, "type not checked"));
}

TEST_CASE("Types are checked in C++ for OpenCL too, where the driver has it", "[large]") {
  const char* source =
      "using real = float; struct Pair { int a; float b; }; enum class E : int { One = 1 };\n"
      "kernel void k(real s, Pair p, E e, global real* o) { *o = s + p.b + int(e); }";
  if (cl::Program(Context().cl(), source).build("-cl-std=CLC++") != CL_SUCCESS) return;
  const auto kernels = Interface::fromSource(source, BuildOptions{}.flag("-cl-std=CLC++"));
  const struct {
    int a;
    float b;
  } pair{0, 2};
  float o = 0;
  kernels.runKernel("k", Range{1}, 3.0, pair, 1L, out(o));
  CHECK(o == 6);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("k", Range{1}, 3, pair, 1, Ints(1)), "real (float)");
}

TEST_CASE("Structs are compared member by member") {
  const auto kernels = Interface::fromSource(R"(
    typedef struct { int n; float dt; } Step;
    typedef struct { Step steps[2]; long id; int spare; uint low, high; } Plan;
    typedef struct __attribute__((packed)) { char tag; float value; } Tight;
    typedef struct { float x, y, z; } Point;
    kernel void step(Step s, global Step* o) { o->n = s.n; o->dt = s.dt; }
    kernel void plan(global Plan* p) { p->id = p->steps[1].n + p->low + p->high; }
    kernel void tight(global Tight* t) { t->value = t->tag; }
    kernel void four(float4 v, global float* o) { *o = v.y; }
    kernel void flat(global float* v) { v[get_global_id(0)] += 1; }
    kernel void points(global Point* p) { p[get_global_id(0)].z = 9; })");
  const Range one{1};
  struct Step {
    int n;
    float dt;
  } right{1, 2};
  struct Swapped {
    float dt;
    int n;
  } swapped{};
  kernels.runKernel("step", one, right, out(right));
  CHECK_REFUSED(ArgumentError, kernels.runKernel("step", one, swapped, out(right)), "'s'", "member 'n'",
                "an int", "a float");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("step", one, right, std::vector<Swapped>(3)), "'o'",
                "member 'n'");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("step", one, right, Buffer<Swapped>(Context(), 1)),
                "member 'n'");
  kernels.runKernel("step", one, clrun::unchecked(swapped), out(right));

  struct Bytes {
    char raw[8];
  } bytes{};
  struct Bits {
    unsigned a : 3, b : 5;
    float dt;
  } bits{};
  struct Either {
    union {
      float f;
      int i;
    };
    float dt;
  } either{};
  struct Flag {
    bool n;
    float dt;
  } flag{};
  CHECK_NOTHROW(kernels.runKernel("step", one, bytes, out(bits)));
  CHECK_NOTHROW(kernels.runKernel("step", one, either, out(right)));
  struct Nothing {};
  struct Explicit {
    Explicit() = default;
    explicit Explicit(const Explicit&) = default;
    float value;
  };
  struct Odd {
    union {
      Nothing none;
      int n;
    };
    Explicit dt;
  } odd{};
  CHECK_NOTHROW(kernels.runKernel("step", one, right, out(odd)));
  CHECK_REFUSED(ArgumentError, kernels.runKernel("step", one, flag, out(right)), "a bool", "member 'n'");

  struct Plan {
    Step steps[2];
    int halves[2];
    float unused;
    short low[2];
    int high;
  } plan{{{}, {5, 0}}, {}, 0, {}, 1};
  struct Narrow {
    Step steps[2];
    int id;
    alignas(8) int rest[3];
  } narrow{};
  struct Nested {
    Step first;
    Swapped second;
    alignas(8) cl_long id;  // 32-bit x86 aligns it to 4
    int rest[3];
  } nested{};
  struct alignas(8) Aligned {
    Plan plan;
  } aligned{plan};
  kernels.runKernel("plan", one, inout(aligned));
  CHECK(aligned.plan.halves[0] == 6);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("plan", one, inout(narrow)), "member 'id', a long");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("plan", one, inout(nested)), "member 'steps[1].n'");
#pragma pack(push, 1)
  struct Tight {
    char tag;
    float value;
  } tight{3, 0};
  struct Turned {
    float value;
    char tag;
  } turned{};
#pragma pack(pop)
  kernels.runKernel("tight", one, inout(tight));
  CHECK(+tight.value == 3);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("tight", one, inout(turned)), "member 'tag'");

  float o = 0;
  const struct { int a, b, c, d; } ints{};
  const struct { float a, b, c, d; } floats{1, 2, 3, 4};
  CHECK_REFUSED(ArgumentError, kernels.runKernel("four", one, ints, out(o)), "member 'x'", "an int");
  kernels.runKernel("four", one, floats, out(o));
  CHECK(o == 2);

  struct Point {
    float x, y, z;
  };
  std::vector<Point> points(2);
  Floats plain(6);
  kernels.runKernel("flat", 0, points);
  kernels.runKernel("points", 0, plain);
  CHECK((points[1].z == 1 && plain[5] == 9));
  CHECK_REFUSED(ArgumentError, kernels.runKernel("points", 0, Ints(6)), "array of int");
}

}  // namespace test
