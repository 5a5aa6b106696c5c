#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "../../support/conversions.hpp"

namespace test {

TEST_CASE("Numbers are converted by value, and wrong calls are refused") {
  checkConversions(Interface::fromSource(kConversions));
}

TEST_CASE("A message says what was tried, and on what") {
  const auto kernels =
      Interface::fromSource("kernel void saxpy(float a, const global float* x, global float* y) {}");
  CHECK(messageOf<ArgumentError>(
            [&] { kernels.runKernel("saxpy", 0, 1, std::vector<double>(1), Floats(1)); }) ==
        "saxpy(float a, const global float* x, global float* y): argument 2 'x' needs an array of float, got "
        "an array of double; use one type on both sides");
}

// A long double holds every value of every type here exactly, so it can judge them all.
using Exact = long double;

struct Given {
  clrun::Arg arg;
  Exact value;
};

template <class T>
void addEdges(std::vector<Given>& all, std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  std::vector<Exact> wanted{0, 0.5L, 2.5L, 0.1L, 1e30L, 1e300L, Limits::max(), Limits::min()};
  for (const int bits : {0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64}) {
    for (const int step : {-1, 0, 1}) wanted.push_back(std::ldexp(1.0L, bits) + step);
  }
  for (int i = 0; i < 8; ++i) wanted.push_back(static_cast<Exact>(random() >> (8 * i)));
  for (const Exact magnitude : wanted) {
    for (const Exact value : {magnitude, -magnitude}) {
      if (value >= Limits::lowest() && value <= Limits::max())
        all.push_back({static_cast<T>(value), static_cast<Exact>(static_cast<T>(value))});
    }
  }
  if (Limits::has_infinity) all.push_back({Limits::infinity(), std::numeric_limits<Exact>::infinity()});
  if (Limits::has_quiet_NaN) all.push_back({Limits::quiet_NaN(), std::numeric_limits<Exact>::quiet_NaN()});
}

template <class T>
void checkTarget(const char* type, const std::vector<Given>& all) {
  using Limits = std::numeric_limits<T>;
  const clrun::Kernel echo =
      Context()
          .compile("kernel void echo(T x, global T* o) { *o = x; }", BuildOptions{}.define("T", type))
          .kernel("echo");
  for (const Given& given : all) {
    const Exact value = given.value;
    CAPTURE(type, value);
    const bool inRange = value >= Limits::lowest() && value <= Limits::max();
    T got{};
    if (Limits::is_integer ? inRange && value == std::trunc(value) : inRange || !std::isfinite(value)) {
      echo(Range{1}, given.arg, out(got));
      CHECK((std::isnan(value) ? std::isnan(static_cast<double>(got)) : got == static_cast<T>(value)));
    } else {
      CHECK_THROWS_AS(echo(Range{1}, given.arg, out(got)), ArgumentError);
    }
  }
}

template <class... Types>
std::vector<Given> edgesOf() {
  std::mt19937_64 random(7);
  std::vector<Given> all;
  (addEdges<Types>(all, random), ...);
  return all;
}

TEST_CASE("Every pair of types converts rightly at its edges", "[large]") {
  const auto all = edgesOf<bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
                           unsigned long, long long, unsigned long long, float, double, long double>();
  checkTarget<cl_char>("char", all);
  checkTarget<cl_uchar>("uchar", all);
  checkTarget<cl_short>("short", all);
  checkTarget<cl_ushort>("ushort", all);
  checkTarget<cl_int>("int", all);
  checkTarget<cl_uint>("uint", all);
  checkTarget<std::int64_t>("long", all);
  checkTarget<std::uint64_t>("ulong", all);
  checkTarget<float>("float", all);
  if (hasDouble()) checkTarget<double>("double", all);
}

TEST_CASE("A half parameter takes numbers where the device has one") {
  const char* source =
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void echo(half x, global half* o) { *o = x; }";
  std::optional<Interface> kernels;
  try {
    kernels = Interface::fromSource(source);
  } catch (const BuildError&) {
    CHECK_FALSE(Context().device().hasExtension("cl_khr_fp16"));
    return;
  }
  const std::pair<double, cl_half> expected[] = {{1, 0x3C00},     {-2, 0xC000},   {0.1, 0x2E66},
                                                 {65519, 0x7BFF}, {2049, 0x6800}, {2051, 0x6802},
                                                 {6e-8, 1},       {1e-9, 0},      {0x1p-14, 0x0400}};
  for (const auto& [value, bits] : expected) {
    cl_half got = 0xFFFF;
    kernels->runKernel("echo", Range{1}, value, out(got));
    CHECK(got == bits);
  }
  CHECK_REFUSED(ArgumentError, kernels->runKernel("echo", Range{1}, 65520, std::vector<cl_half>(1)), "half",
                "65520");
}

TEST_CASE("Every spelling of a 64-bit integer is a long") {
  const auto kernels = Interface::fromSource("kernel void put(long x, global long* o) { *o = x; }");
  using Long = std::conditional_t<sizeof(long) == 8, long, long long>;
  std::vector<Long> a(1);
  std::vector<long long> b(1);
  std::vector<std::int64_t> c(1);
  kernels.runKernel("put", 0, Long{1} << 40, a);
  kernels.runKernel("put", 0, 1LL << 41, b);
  kernels.runKernel("put", 0, std::int64_t{-1}, c);
  CHECK(a[0] == Long{1} << 40);
  CHECK(b[0] == 1LL << 41);
  CHECK(c[0] == -1);
}

TEST_CASE("A cl_half for a half is refused, since it could be a value or its bits") {
  if (!Context().device().hasExtension("cl_khr_fp16")) return;
  const clrun::Kernel widen = Context()
                                  .compile(
                                      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(half h, "
                                      "global float* o) { *o = h; }")
                                  .kernel("k");
  float o = 0;
  CHECK_REFUSED(ArgumentError, widen(Range{1}, cl_half{0x4000}, out(o)), "pass a float", "unchecked(x)");
}

TEST_CASE("A float keeps its bits, and raises nothing on the host") {
  const auto kernels = Interface::fromSource("kernel void k(global int* y, float f) { *y = as_int(f); }");
  const int signalling = 0x7F800123;
  float nan = 0;
  std::memcpy(&nan, &signalling, sizeof nan);
  int bits = 0;
  kernels.runKernel("k", Range{1}, out(bits), 1.f);
  std::feclearexcept(FE_ALL_EXCEPT);
  kernels.runKernel("k", Range{1}, out(bits), nan);
  CHECK(std::fetestexcept(FE_INVALID) == 0);
  CHECK(bits == signalling);
}

TEST_CASE("A denormal, which a device may flush, decides no refusal") {
  const char* text = "kernel void k(global int* y, float f) { y[f > 0 ? 1 : 0] = 7; }";
  const clrun::Kernel kernel =
      Context().compile(text, BuildOptions{}.flag("-cl-denorms-are-zero")).kernel("k");
  // The flag only allows the device to flush, so the device decides.
  Ints y(1);
  const std::string message = messageOf<clrun::BoundsError>([&] { kernel(Range{1}, y, 1e-40f); });
  CHECK(has(message, "the kernel has run") == (y[0] != 7));
}

TEST_CASE("A size that is defined as a macro can be negated") {
  int count = 0;
  Context()
      .compile("kernel void k(global int* y) { for (long j = -R; j <= R; ++j) ++*y; }",
               BuildOptions{}.define("R", std::size_t{2}))
      .kernel("k")(Range{1}, inout(count));
  CHECK(count == 5);
}

}  // namespace test
