// Holds explain() to its word. Each slow kernel has a mended twin. The first cause must name the line that is
// marked, the twin must not be blamed, and it must be faster.

#include <clrun/explain.hpp>

#include "race.hpp"

namespace bench {
namespace {

using Kind = clrun::Cause::Kind;

struct Twins {
  const char* name;
  Kind kind;
  bool mattersOnCpu;
  std::function<clrun::Range(bool isMended, std::size_t side)> range;
  const char* body;  // MENDED is 1 in the twin.
};

clrun::Range square(bool /*isMended*/, std::size_t side) { return clrun::Range{side, side}.block(32, 8); }
clrun::Range flat(bool /*isMended*/, std::size_t side) { return clrun::Range{side * side}.block(256); }
clrun::Range tiles(bool /*isMended*/, std::size_t side) { return clrun::Range{side, side / 4}.block(32, 8); }

// The kernels take arrays a and c of 4 n^2 floats. They have their ids in x and y, and their local id in l.
const Twins kTwins[] = {
    {"swappedIds", Kind::DistantMemory, true, square, R"(
      const int row = MENDED ? y : x, column = MENDED ? x : y;
      c[row * n + column] = 2 * a[row * n + column];  // here)"},
    {"oneMemberOfMany", Kind::DistantMemory, false, flat, R"(
      const float member = a[MENDED ? x : 16L * x % (4L * n * n) + 16L * x / (4L * n * n)];  // here
      c[x] = member + 1;)"},
    {"ownRun", Kind::DistantMemory, false,
     [](bool, std::size_t side) { return clrun::Range{side * side / 32}.block(256); }, R"(
      for (int j = 0; j < 32; ++j) {
        const int at = MENDED ? j * get_global_size(0) + x : x * 32 + j;
        c[at] = a[at] + 1;  // here
      })"},
    {"unpaddedTile", Kind::BankConflicts, false, tiles, R"(
      local float tile[32][32 + MENDED];
      const int left = get_group_id(0) * 32, top = get_group_id(1) * 32, m = get_local_id(1);
      for (int j = m; j < 32; j += 8) tile[j][l] = a[(top + j) * n + left + l];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int j = m; j < 32; j += 8) c[(left + j) * n + top + l] = tile[l][j];  // here)"},
    {"rowsOfScratch", Kind::BankConflicts, false, flat, R"(
      local float scratch[256 * 16];
      for (int j = 0; j < 16; ++j) scratch[j * 256 + l] = a[x] + j;
      barrier(CLK_LOCAL_MEM_FENCE);
      float sum = 0;
      for (int j = 0; j < 16; ++j) sum += scratch[MENDED ? j * 256 + (255 - l) : l * 16 + (j + r) % 16];  // here
      c[x] = sum;)"},
    {"evenAndOdd", Kind::IdleItems, false, flat, R"(
      float v = a[x];
      if ((MENDED ? x / 256 : x) % 2 == 0) {  // here
        for (int j = 0; j < 20 * r; ++j) v = v * v * 0.25f + 0.5f;
      } else {
        for (int j = 0; j < 20 * r; ++j) v = (v + 3) * (v - 1) * 0.125f;
      }
      c[x] = v;)"},
    {"unevenLoops", Kind::IdleItems, false, flat, R"(
      float v = a[x];
      const int turns = (MENDED ? x / 256 : x) % 16 == 0 ? 64 * r : r;
      for (int j = 0; j < turns; ++j)  // here
        v = v * v * 0.25f + 0.5f;
      c[x] = v;)"},
    {"doubleLiterals", Kind::DoubleArithmetic, true, flat, R"(
      float v = a[x];
      for (int j = 0; j < 8 * r; ++j)
        v = v * REAL(0.3) + REAL(0.1);  // here
      c[x] = v;)"},
    {"doubleFunctions", Kind::DoubleArithmetic, true, flat, R"(
      const float v = a[x];
      c[x] = sin(v * REAL(3.1)) + exp(v * REAL(0.2)) + log(v + REAL(1.1));  // here)"},
    {"oneCounter", Kind::ContendedAtomics, true,
     [](bool isMended, std::size_t side) {
       return clrun::Range{side * side / (isMended ? 64 : 1)}.block(256);
     },
     R"(
      int own = 0;
      for (int at = x; at < n * n; at += get_global_size(0)) own += (int)a[at];
      atomic_add((global int*)c, own);  // here)"},
    {"twoBins", Kind::ContendedAtomics, true,
     [](bool isMended, std::size_t side) {
       return clrun::Range{side * side / (isMended ? 128 : 1)}.block(256);
     },
     R"(
      int most = 0;
      for (int at = x; at < n * n; at += get_global_size(0)) most = max(most, (int)a[at]);
      atomic_max((global int*)c + get_group_id(0) % 2, most);  // here)"},
    {"movingIndex", Kind::PrivateArray, false, flat, R"(
      float powers[32], v = a[x], sum = 0;
      for (int j = 0; j < 32; ++j) powers[j] = v = v * 0.5f + 1;
      for (int j = 0; j < 32; ++j) sum = sum * 0.5f + powers[MENDED ? 31 - j : (j + x) % 32];  // here
      c[x] = sum;)"},
    {"openLength", Kind::PrivateArray, false, flat, R"(
      float window[64], sum = 0;
      const int length = MENDED ? 24 : 3 * r;
      for (int j = 0; j < length; ++j) window[j] = a[x] * j; for (int j = 0; j < length; ++j) sum += window[j] * window[length - 1 - j];  // here
      c[x] = sum;)"},
    {"oneGroup", Kind::TooFewGroups, false,
     [](bool isMended, std::size_t side) { return clrun::Range{isMended ? side * side : 256}.block(256); },
     R"(  // here
      for (int at = x; at < n * n; at += get_global_size(0)) c[at] = sqrt(a[at]) + 1;)"},
    {"fewLongItems", Kind::TooFewGroups, false,
     [](bool isMended, std::size_t side) {
       return clrun::Range{side, isMended ? side : 1}.block(64, 1);
     },
     R"(  // here
      for (int row = y; row < n; row += get_global_size(1)) c[row * n + x] = 2 * a[row * n + x];)"}};

std::string sourceOf(const std::string& body, bool isMended) {
  return std::string("#define MENDED ") +
         (isMended ? "1\n#define REAL(x) x##f\n" : "0\n#define REAL(x) x\n") +
         "kernel void k(global const float* a, global float* c, int n, int r) { const int x = "
         "get_global_id(0), y = "
         "get_global_id(1), l = get_local_id(0);" +
         body + "\n}\n";
}

struct TwinArrays {
  const clrun::Context context;
  const std::size_t side = onGpu() ? 4096 : 1024;
  const clrun::Buffer<float> a{context, 4 * side*side, 1.f}, c{context, 4 * side*side, 0.f};

  clrun::Explanation explain(const std::string& source, const clrun::Range& range, double& ownSeconds) const {
    const clrun::Kernel kernel = context.compile(source).kernel("k");
    kernel(range, a, c, side, 8);
    context.finish();
    clrun::Explanation why;
    const double micros = microsOf([&] { why = clrun::explain(kernel, range, a, c, side, 8); });
    ownSeconds = std::max(ownSeconds, micros * 1e-6 - 5 * why.seconds);
    if (std::getenv("CLRUN_SHOW") != nullptr) std::fputs(why.str().c_str(), stderr);
    return why;
  }
};

void twins(benchmark::State& state, const Twins& pair) {
  const TwinArrays arrays;
  const std::string source = sourceOf(pair.body, false);
  const auto marked = static_cast<std::size_t>(
      1 +
      std::count(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(source.find("// here")), '\n'));
  double ownSeconds = 0;
  while (state.KeepRunning()) {
    const clrun::Explanation slow = arrays.explain(source, pair.range(false, arrays.side), ownSeconds);
    const clrun::Explanation mended =
        arrays.explain(sourceOf(pair.body, true), pair.range(true, arrays.side), ownSeconds);
    const bool isNamed =
        !slow.causes.empty() && slow.causes[0].kind == pair.kind && slow.causes[0].line == marked;
    const bool holds = isNamed && mended.causes.empty() && mended.seconds < slow.seconds && ownSeconds < 1 &&
                       std::max(slow.shareOfLimit, mended.shareOfLimit) <= 1.05;
    state.counters["slow"] = slow.seconds * 1e6;
    state.counters["mended"] = mended.seconds * 1e6;
    state.counters["slow_percent"] = 100 * slow.shareOfLimit;
    state.counters["mended_percent"] = 100 * mended.shareOfLimit;
    state.counters["own_seconds"] = ownSeconds;
    state.SetLabel(std::string(isNamed ? "[named" : "[not named") +
                   (mended.causes.empty() ? "" : ", twin blamed") + (holds ? " met]" : " MISSED]"));
  }
}

// These do nothing but move memory, so they should be at the limit at any size.
void atTheLimit(benchmark::State& state, const char* body) {
  const clrun::Context context;
  const auto items = static_cast<std::size_t>(state.range(0));
  const clrun::Buffer<float> a(context, items, 1.f), c(context, items, 0.f);
  const clrun::Kernel kernel = context.compile(sourceOf(body, true)).kernel("k");
  while (state.KeepRunning()) {
    const double share = clrun::explain(kernel, clrun::Range{items}, a, c, 0, 0).shareOfLimit;
    state.counters["percent"] = 100 * share;
    state.SetLabel(share >= 0.85 && share <= 1.05 ? "[85 to 105 met]" : "[85 to 105 MISSED]");
  }
}

const bool kAreTwinsRegistered = [] {
  for (const Twins& pair : kTwins) {
    const auto run = [&pair](benchmark::State& state) {
      onGpu() || pair.mattersOnCpu ? twins(state, pair) : state.SkipWithError("this matters only on a GPU");
    };
    benchmark::RegisterBenchmark((std::string("explain/") + pair.name).c_str(), run)->Iterations(1);
  }
  return true;
}();
BENCHMARK_CAPTURE(atTheLimit, copy, "c[x] = a[x];")
    ->RangeMultiplier(4)
    ->Range(1 << 20, 1 << 26)
    ->Iterations(1);
BENCHMARK_CAPTURE(atTheLimit, fill, "c[x] = x;")->Arg(1 << 24)->Iterations(1);
BENCHMARK_CAPTURE(atTheLimit, update, "c[x] += 2 * a[x];")->Arg(1 << 24)->Iterations(1);

}  // namespace
}  // namespace bench
