// explain() and causesIn(). benchmarks/explain.cpp tries what depends on a GPU or on a clock.

#include <clrun/explain.hpp>
#include <set>

#include "support/test.hpp"

namespace test {

using CauseKind = clrun::Cause::Kind;

// The body starts on line 3.
static clrun::Kernel kernelToExplain(const std::string& body, const Context& context = Context()) {
  return context
      .compile(
          "kernel void k(global const float* a, global float* c, int n) {\n"
          "const int x = get_global_id(0), l = get_local_id(0);\n" +
          body + "\n}")
      .kernel("k");
}

// The body reads A(i) and writes C(i). Here those note each access on the device, in a slot of their item.
static clrun::Explanation countOnDevice(const std::string& body, std::size_t side, std::size_t length) {
  constexpr std::size_t kSlots = 256, kWarp = 32;
  const std::string noting =
      "int slot = (y * n + x) * 256;\n"
      "#define A(i) a[note(notes, &slot, i, 0)]\n#define C(i) c[note(notes, &slot, i, 1)]\n";
  const clrun::Kernel kernel =
      Context()
          .compile(
              "int note(global int* notes, int* slot, int i, int array) { notes[(*slot)++] = 2 * i + array; "
              "return i; }\n"
              "kernel void k(global const float* a, global float* c, int n, global int* notes) {\n"
              "const int x = get_global_id(0), y = get_global_id(1);\n" +
              noting + body + "}")
          .kernel("k");
  Ints notes(side * side * kSlots, -1);
  Floats c(length);
  kernel(Range{side, side}, Floats(length), c, side, notes);

  clrun::Explanation counted;
  std::vector<bool> isTouched(2 * length);
  for (std::size_t first = 0; first < side * side; first += kWarp) {
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      std::set<int> segments;
      for (std::size_t item = first; item < first + kWarp; ++item) {
        const int note = notes[item * kSlots + slot];
        if (note < 0) continue;
        segments.insert(note / 16 * 2 + note % 2);
        isTouched[static_cast<std::size_t>(note)] = true;
      }
      counted.segments += static_cast<double>(segments.size());
    }
  }
  counted.bytes = 4 * static_cast<double>(std::count(isTouched.begin(), isTouched.end(), true));
  return counted;
}

TEST_CASE("explain() counts bytes and segments as the device does, within a tenth", "[large]") {
  constexpr std::size_t kSide = 96, kLength = 8 * kSide * kSide;
  const Floats a(kLength);
  Floats c(kLength);
  for (const char* body : {
           "C(y * n + x) = A(y * n + x);",
           "C(x * n + y) = A(y * n + x + 3);",
           "C(y * n + x) = A(5 * (y * n + x)) + A(5 * (y * n + x) + 1);",
           "if (x > 0 && y > 0) C(y * n + x) = A(y * n + x - 1) + A(y * n + x - n) + A(y * n + x + n);",
           "float s = 0; for (int j = 0; j < n; ++j) s += A(y * n + j) * A((n + j) * n + x); C(y * n + x) = "
           "s;",
           "float s = 0; for (int j = 0; j < n; ++j) s += A(x * n + j); C(y * n + x) = s;",
           "float s = 0; for (int v = 0; v < 5; ++v) for (int u = 0; u < 5; ++u) s += A((y + v) * 3 * n + x "
           "+ u); C(y * n + x) = s;",
           "if (y < 3) C(y * n + x) = A(y * n + x);",
           "if (x % 4 == 0 && y < n / 2) C(y * n + x) = A((y * n + x) / 2);",
       }) {
    INFO(body);
    const clrun::Kernel kernel = kernelToExplain(
        std::string("int y = get_global_id(1);\n#define A(i) a[i]\n#define C(i) c[i]\n") + body);
    const clrun::Explanation why =
        clrun::explain(kernel, Range{kSide, kSide}.block(32, isOn("rusticl") ? 1 : 4), a, c, kSide);
    const clrun::Explanation counted = countOnDevice(body, kSide, kLength);
    CHECK(std::abs(why.bytes - counted.bytes) <= counted.bytes / 10);
    CHECK(std::abs(why.segments - counted.segments) <= counted.segments / 10);
    CHECK(why.unknowns.empty());
  }
}

TEST_CASE("explain() changes no array, by any route", "[large]") {
  const Context context;
  const clrun::Kernel kernel = kernelToExplain("c[x] += a[x] * n;");
  const Floats ones(64, 1);
  Floats host = ones;
  const Buffer<float> buffer(context, ones);
  clrun::HostVector<float> shared(context, 64);
  shared[0] = 1;

  const clrun::Explanation why = clrun::explain(kernel, 0, ones, host, 2);
  CHECK(why.bytes == 3 * 64 * sizeof(float));
  CHECK(why.operations == 2 * 64);
  CHECK(why.seconds > 0);
  CHECK(clrun::explain(kernel, 0, ones, buffer.slice(1, 60), 2).bytes == 3 * 60 * sizeof(float));
  CHECK(clrun::explain(kernel, 0, buffer, buffer, 2).transferSeconds == 0);
  clrun::explain(kernel.with("c", buffer), Range{64}, ones, clrun::fixed(2));
  clrun::explain(kernel, Range{64}, ones, buffer.cl(), 2);
  clrun::explain(kernel, 0, host, host, 2);
  clrun::explain(kernel, 0, ones, shared, 2);
  clrun::explain(kernel, 0, ones, clrun::view(host.data(), {32}, {2}), 2);
  CHECK(host == ones);
  CHECK(buffer.read() == ones);
  CHECK(shared[0] == 1);
}

TEST_CASE("explain() counts the operations of long and nested loops", "[large]") {
  const clrun::Kernel kernel = kernelToExplain(
      "float s = a[x]; for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) for (int k = 0; k < n; ++k) s "
      "= s * 0.5f + 1; c[x] = s;");
  Floats c(256);
  const clrun::Explanation why = clrun::explain(kernel, Range{256}.block(32), Floats(256), c, 31);
  CHECK(std::abs(why.operations / (2. * 256 * 31 * 31 * 31) - 1) < 0.1);
  CHECK(why.unknowns.empty());
}

TEST_CASE("explain() calls what depends on data unknown", "[large]") {
  Floats c(64);
  const auto explain = [&](const char* body) {
    return clrun::explain(kernelToExplain(body), Range{64}, Floats(64), c, 2);
  };
  const clrun::Explanation gather = explain("const int at = a[x];\nc[x] = a[at];");
  REQUIRE(gather.unknowns.size() == 1);
  CHECK(gather.unknowns[0].line == 4);
  CHECK(gather.str().find("% or more") != std::string::npos);
  const clrun::Explanation loop = explain("float v = 0;\nwhile (v < a[x]) v += 1;\nc[x] = v;");
  REQUIRE(loop.unknowns.size() == 1);
  CHECK(loop.unknowns[0].line == 4);
}

TEST_CASE("explain() refuses what a call would, and what it cannot time") {
  const Context context = freshContext();
  const clrun::Kernel kernel = kernelToExplain("c[x] = a[x];", context);
  Floats c(4);
  CHECK_REFUSED(RangeError, clrun::explain(kernel, Range{5}, Floats(5), c, 0), "'c'");
  CHECK_REFUSED(RangeError, clrun::explain(kernel, Range{0}, Floats(4), c, 0), "no launch to explain");
  CHECK_REFUSED(ArgumentError,
                clrun::explain(kernelToExplain("*(global float*)(size_t)n = 1;"), Range{1}, c, c, 0),
                "no argument");
  context.setDebug(true);
  CHECK_REFUSED(ArgumentError, clrun::explain(kernel, 0, Floats(4), c, 0), "debug mode");
}

TEST_CASE("the page keeps source text as text", "[large]") {
  Floats c(64);
  const clrun::Kernel kernel = kernelToExplain("c[x] = a[x] < 1; // </code><script>alert('&')</script>");
  const std::string page = clrun::explain(kernel, 0, Floats(64), c, 2).html();
  CHECK(page.find("c[x] = a[x] &#60; 1;") != std::string::npos);
  CHECK(page.find("<svg") != std::string::npos);
  for (const char* absent : {"<script", "http", "nan", "inf"}) CHECK(page.find(absent) == std::string::npos);
}

TEST_CASE("causesIn() names the lines that waste work in any launch") {
  const Context context;
  const bool isGpu = context.device().type() != clrun::DeviceType::Cpu;
  const auto isFound = [](const char* body, CauseKind kind) {
    const std::vector<clrun::Cause> causes = clrun::causesIn(kernelToExplain(body));
    return causes.size() == 1 && causes[0].kind == kind && causes[0].line == 3;
  };
  CHECK(isFound("c[x] = a[16 * x];", CauseKind::DistantMemory));
  CHECK(isFound("atomic_inc((global int*)c);", CauseKind::ContendedAtomics));
  if (context.device().hasExtension("cl_khr_fp64"))
    CHECK(isFound("c[x] = a[x] * 0.3 + 1;", CauseKind::DoubleArithmetic));
  CHECK(isFound("local float t[1024]; t[l] = a[x]; barrier(CLK_LOCAL_MEM_FENCE); c[x] = t[l * 32];",
                CauseKind::BankConflicts) == isGpu);
  CHECK(isFound("float p[32]; for (int j = 0; j < 32; ++j) p[j] = a[x] * j; c[x] = p[n];",
                CauseKind::PrivateArray) == isGpu);
  for (const char* right :
       {"c[x] = a[x] * (float)(1.0 / 3);", "c[x] = a[4 * x] + a[4 * x + 1] + a[4 * x + 2];", "c[x] = a[n];",
        "if (l == 0) atomic_inc((global int*)c);"})
    CHECK(clrun::causesIn(kernelToExplain(right)).empty());
}

}  // namespace test
