// Programs that are easy to misread or to copy badly give the C API's bits. ./dev truth generates more.

#include "../../support/c_api.hpp"
#include "../../support/system.hpp"

namespace test {

using c_api::Route;

inline std::string kernelThatDoes(const std::string& body) {
  return "\nkernel void k(global int* o, global int* a, int n) { int i = get_global_id(0); " + body + " }\n";
}

// Returns false if the driver does not build the program.
inline bool checkSameBits(const std::string& text, std::initializer_list<Route> routes = {Route::Whole},
                          const std::string& flags = "") {
  const Context context = freshContext();
  context.onDebugNote([](const std::string& /*note*/) {});
  const cl::Program byHand = c_api::build(context, text, flags + " -w");
  if (byHand() == nullptr) return false;
  const c_api::Memory expected = c_api::resultOf(context, byHand, "k");
  const clrun::Kernel kernel = context.compile(text, BuildOptions{}.flag(flags + " -w")).kernel("k");
  for (const Route route : routes) {
    CAPTURE(text, c_api::nameOf(route));
    CHECK(c_api::resultBy(route, kernel) == expected);
  }
  return true;
}

TEST_CASE("Debug mode's votes leave each item its own way to a barrier") {
  const std::string work =
      "if (l != 0) { o[i] += t[l - 1]; } barrier(CLK_LOCAL_MEM_FENCE); t[l] += 1; "
      "barrier(CLK_LOCAL_MEM_FENCE);";
  const std::string start =
      "local int t[4]; int l = get_local_id(0), same = get_global_id(1) + 2; t[l] = a[i]; "
      "barrier(CLK_LOCAL_MEM_FENCE);";
  for (const std::string& rest :
       {"for (int j = 0; j < min(same, n); ++j) {" + work + "}",
        "if (same < n) {" + work + "} else { o[i] = 1; }",
        "if (same > n) { barrier(CLK_LOCAL_MEM_FENCE); } else {" + work + "}", "if (same > n) return;" + work,
        "for (int j = 0; j < 9; ++j) { if (j == same) break;" + work + "}",
        "for (int j = 0; j < 4; ++j) { if (j == same) continue;" + work + "}"})
    CHECK(checkSameBits(kernelThatDoes(start + rest), {Route::Debug}));
}

TEST_CASE("Debug mode keeps a branch whose condition was computed before its loop") {
  const std::string body = R"(
    local int t[4];
    int l = get_local_id(0), turns = min((int)get_global_id(1) + 2, n);
    global uchar* bytes = (global uchar*)o + 4 * i;
    t[l] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < turns; ++j) {
      if (l >= 1 && l < n) *bytes = t[l - 1] + t[l];
      barrier(CLK_LOCAL_MEM_FENCE);
      t[l] += 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      ++bytes;
    })";
  CHECK(checkSameBits(kernelThatDoes(body), {Route::Debug}));
}

TEST_CASE("Debug mode checks an element that is stored as a vector, and a call of (min)") {
  const std::string body =
      "int2 pair[2] = {(int2)(i), (int2)((min)(i, 3))}; vstore2(pair[a[i] & 1], 2 * i, o);";
  CHECK(checkSameBits(kernelThatDoes(body), {Route::Whole, Route::Debug}));
  CHECK(Context().compile(kernelThatDoes(body)).kernel("k").signature()[1].transfer == "to device");
}

TEST_CASE("Every copy of a kernel keeps the directives around it") {
  const std::string text = R"(
#define TIGHT 1
#define TAPS 4
#warning This is only a note.
#pragma pack(push, TIGHT)
typedef struct { char tag; int value; } Record;
#pragma pack(pop)
kernel void before(global int* o) { *o = __COUNTER__; }
#pragma OPENCL FP_CONTRACT OFF
kernel void after(global int* o) { *o = 2; }
kernel void k(global int* o, global int* a, int n) {
  const int i = get_global_id(0);
  const float x = a[i] / 7.f, square = x * x;
  int sum = 1 + \
      __COUNTER__;
#pragma unroll TAPS
  for (int j = 0; j < TAPS; ++j) sum += j * n;
  o[4 * i] = as_int(x * x - square);
  o[4 * i + 1] = sizeof(Record) + ((global Record*)a)[i].value;
  o[4 * i + 2] = sum + __LINE__;
})";
  CHECK(checkSameBits(text, {Route::Whole, Route::Async, Route::Fixed, Route::OddSlices, Route::Windows,
                             Route::TimeSlices, Route::Debug}));
}

TEST_CASE("The program's macros do not reach what a copy adds") {
  const std::string text =
      R"(
constant int gain = 3;
#define gain (gain + 1)
#define size_t ushort
#define ulong uchar
#define restrict
#define AT(x) (__LINE__ + x)
#define PUT(x) o[i] = x
int bump(global int* p) { return ++*p; })" +
      kernelThatDoes("PUT(AT(gain)\n) + sizeof(size_t) + sizeof(bump(a)) + get_group_id(0);");
  CHECK(checkSameBits(text, {Route::Whole, Route::Windows, Route::Debug}));
}

TEST_CASE("Packed records are read from an array of them") {
#pragma pack(push, 1)
  struct Record {
    char tag;
    int value;
  };
#pragma pack(pop)
  const std::vector<Record> records{{9, 1}, {9, 2}, {9, 3}};
  Ints values(3);
  Interface::fromSource(R"(
#define TIGHT 1
#pragma pack(TIGHT)
typedef struct { char tag; int value; } Record;
kernel void k(global const Record* r, global int* y) { y[get_global_id(0)] = r[get_global_id(0)].value; })")
      .runKernel("k", 0, records, values);
  CHECK(values == Ints{1, 2, 3});
}

// If the parser misreads one of these, an upload or a download is skipped, or the call is refused.
TEST_CASE("Types and overloads are read as the driver reads them") {
  if (!hasDouble()) return;
  const std::string helpers = R"(
#define LOADABLE __attribute__((overloadable))
LOADABLE void mark(global int* p, bool b) { *p = b; }
LOADABLE void mark(global int* p, int b) { p[32] = b; }
typedef struct { int v[2]; } Pair;
LOADABLE void real(global int* p, float x) { *p = 1; }
LOADABLE void real(global int* p, double x) { p[32] = 2; }
void static_assert(global int* p) { *p = 1; }
LOADABLE void put(int* p) {}
LOADABLE void put(global void* p) { *(global int*)p = 1; }
)";
  const char* bodies[] = {
      "int4 on = true; if (on.x < 0) o[i] = 1;",
      "int4 on = (int4)true; o[31 - (i & on.x) + (400 & ~on.x)] = 1;",
      "mark(o + i, true);",
      "signed char d = -n; if (abs(d) - 200 > 0) o[i] = 1;",
      "signed char d = n; if (add_sat(d, d) > 150) o[i] = 1;",
      "put(((global Pair*)o)[i].v);",
      "global int* extension = o; vstore4((int4)(n), i, extension);",
      "char s[16] = \"hello\"; int length = 0; while (s[length]) ++length; o[i + length] = 1;",
      "atomic_add((global void*)(o + i), 1 << 20);",
      "int j = 0; __builtin_assume(++j); o[i + 32 * j] = 1;",
      "enum { A = 32 }; if (sizeof(enum { A = 0 })) {} o[i + A] = 1;",
      "static_assert(o + i);",
      "real(o + i, native_exp(1.0));",
      "real(o + i, pown(1.f, 2.0));"};
  // One program has them all, since a build is what takes time.
  std::string text = helpers;
  for (const char* const& body : bodies)
    text += "kernel void k" + std::to_string(&body - bodies) +
            "(global int* o, global int* a, int n) { int i = get_global_id(0); " + body + " }\n";
  const Context context = freshContext();
  const cl::Program byHand = c_api::build(context, text, "-w");
  const clrun::Program program = context.compile(text, BuildOptions{}.flag("-w"));
  for (const std::string& name : program.kernelNames()) {
    CAPTURE(name);
    CHECK(c_api::resultBy(Route::Whole, program.kernel(name)) == c_api::resultOf(context, byHand, name));
  }
}

TEST_CASE("A literal chooses its overload as the build options say") {
  if (!hasDouble()) return;
  CHECK(checkSameBits(R"(
__attribute__((overloadable)) void put(global int* p, float x) { *p = 1; }
__attribute__((overloadable)) void put(global int* p, double x) {})" +
                          kernelThatDoes("put(o + i, 0.1);"),
                      {Route::Whole, Route::Fixed}, "-cl-single-precision-constant"));
}

TEST_CASE("What compilers may expand otherwise is left to the driver") {
  CHECK(checkSameBits(R"(
#define THIRD(a, b, c, ...) c
#define PLACE(...) THIRD(0, ##__VA_ARGS__, 32, 0, 0))" +
                      kernelThatDoes("o[i + PLACE()] = 1;")));
  CHECK(checkSameBits("#define TURNS (__COUNTER__ + 1)" + kernelThatDoes(R"(
#pragma unroll TURNS
for (int j = 0; j < 2; ++j) o[i + 32 * __COUNTER__] = j;)")));
}

TEST_CASE("Copies build whatever a declaration holds") {
  const std::string text = R"(
#define JOIN(a, b) a##b
#define NAME(op) JOIN(do_, op)
int NAME(max)(int x) { return x + 1; }
int group(int x), unused(int x);
struct Pair { int a, b; } make(void) { struct Pair p = {1, 2}; return p; }
int group(int x) { return x + get_group_id(0); }
int unused(int x) { return x; }
int never(int x) { return x; }
kernel void k(global int* o, __typeof__(o) a, int n) {
  const struct Pair p = {n, 2};
  o[get_global_id(0)] = group(p.a) + (0 && never(n)) + (1 ? 2 : group(n)) + NAME(max)(a[get_global_id(0)]);
})";
  CHECK(checkSameBits(text, {Route::Fixed, Route::Windows, Route::Debug}));
}

TEST_CASE("A parameter may be named like a qualifier without its underscores") {
  CHECK(checkSameBits(
      "kernel void k(global int* extension, global int* a, int n) { frexp((float)n, extension + "
      "get_global_id(0)); }"));
}

TEST_CASE("An array is as aligned as the kernel's casts promise") {
  CHECK(checkSameBits("typedef int Row[8] __attribute__((aligned(32)));" +
                      kernelThatDoes("if (i < 16) for (int j = 0; j < 8; ++j) ((global Row*)o)[i][j] = n;")));
}

// Only some drivers build these. Intel's CPU runtime builds them all.
TEST_CASE("What only some compilers accept gives their result") {
  const Folder folder;
  const std::string embedded = folder.write("four.bin", "abcd").generic_string();
  checkSameBits("__attribute__((overloadable)) int isnan(int x) { return 0; }" +
                kernelThatDoes("if (isnan(a[i] > 500 ? NAN : 1.f)) o[i] = 0;"));
  checkSameBits("constant uchar t[] = {0,\n#embed \"" + embedded + "\"\n};" +
                kernelThatDoes("if (i < sizeof(t)) o[i] = t[i];"));
  for (const char* call :
       {"frexp((float)n, (global void*)(o + i));", "vstore_half(1.5f, i, (global uchar*)o);",
        "vstore4((float4)(n), i, (global uchar*)o);"})
    checkSameBits(kernelThatDoes(call));
  if (!isOn("Intel(R) OpenCL") || has(Context().device().name(), "Graphics")) return;
  CHECK(checkSameBits(kernelThatDoes("(n > 0 ? o[i] : a[i]) = 5;"), {Route::Whole}, "-cl-std=CLC++"));
  CHECK(checkSameBits(kernelThatDoes("int x = 0, y = 0; (n > 0 ? x : y) = 32; o[i + x] = 5;"), {Route::Whole},
                      "-cl-std=CLC++"));
  CHECK(checkSameBits(kernelThatDoes("int t[2] = {0, 0}, j = 0; t[j++] = j; o[i + 32 * t[0]] = 5;"),
                      {Route::Whole}, "-cl-std=CLC++"));
  CHECK(checkSameBits("enum E { A }; int at(E) { return 32; } int at(int) { return 0; }" +
                          kernelThatDoes("o[i + at(A)] = 5;"),
                      {Route::Whole}, "-cl-std=CLC++"));
}

TEST_CASE("A cut keeps the block that was given, and so the rounding of a vectorised loop") {
  CHECK(checkSameBits(
      kernelThatDoes(
          "float s = 0; for (int j = 0; j < 10 * n; ++j) s += a[i + j % 90] * 0.37f; o[i] = as_int(s);"),
      {Route::TimeSlices}));
}

TEST_CASE("A value that lies in an output keeps the value that it had at the call") {
  const Context context = freshContext();
  const clrun::Kernel centre = context
                                   .compile(
                                       "kernel void k(global int2* p, int2 c) { for (int t = 0; t < c.y; "
                                       "++t) p[get_global_id(0)].x -= c.x; }")
                                   .kernel("k");
  for (const Route route : {Route::Whole, Route::Async, Route::Windows, Route::TimeSlices, Route::Debug}) {
    CAPTURE(c_api::nameOf(route));
    const c_api::RouteSettings settings(context, route);
    std::vector<cl_int2> points(256, cl_int2{{5, 1}});
    const Range range = Range{points.size()}.block(4);
    route == Route::Async ? centre.async(range, points, points[0]).wait() : centre(range, points, points[0]);
    CHECK(std::all_of(points.begin(), points.end(), [](cl_int2 point) { return point.s[0] == 0; }));
  }
}

TEST_CASE("A cached program follows the flags that the driver takes from the environment") {
  if (!isOn("Portable")) return;
  const EmptyCache cache;
  for (const char* gain : {"1", "2"}) {
    const Variable flags("POCL_EXTRA_BUILD_FLAGS", (std::string("-DGAIN=") + gain).c_str()),
        wanted("CLRUN_TEST_GAIN", gain);
    CHECK(Child("A gain from the environment").passes());
  }
}

TEST_CASE("A gain from the environment", "[.child]") {
  Ints gain(1);
  Interface::fromSource("kernel void k(global int* y) { *y = GAIN; }").runKernel("k", Range{1}, gain);
  CHECK(std::to_string(gain[0]) == std::getenv("CLRUN_TEST_GAIN"));
}

}  // namespace test
