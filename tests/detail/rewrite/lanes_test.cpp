// A launch with lanes gives the C API's bits. ./dev truth N lanes generates more kernels.

#include <thread>

#include "../../support/c_api.hpp"
#include "../../support/test.hpp"

namespace test {

inline std::string kernelWithLanes(const std::string& name, const std::string& body) {
  return "\nkernel void " + name + "(global int* o, global int* a, int n) {\n" +
         "const int x = get_global_id(0), y = get_global_id(1), i = x + 16 * y + 128 * get_global_id(2);\n" +
         body + "}\n";
}

inline bool gainsFromLanes() { return Context().internal()->device.quirks.gainsFromLanes; }

// Rusticl 22 never gets lanes. If they are forced on it, its compiler misbuilds the copy, or crashes.
inline bool takesForcedLanes() { return !isOn("rusticl"); }

TEST_CASE("Lanes give the C API's bits by every route") {
  if (!takesForcedLanes()) return;
  using c_api::Route;
  const std::string helpers = R"(
    typedef struct { int part[2]; } Pair;
    int dotOf(global const int* row, int n) { int s = get_global_id(1); for (int j = 0; j < n; ++j) s += row[j] * j; return s; })";
  const std::vector<std::pair<Route, std::string>> rows{
      {Route::Whole,
       "if (x > 11 || y == 3) return; for (int j = 0; j < n; ++j) o[i] += a[y + j] * a[j + x]; o[i] /= 3;"},
      {Route::Async,
       "if (x > 2) o[i] = dotOf(a + x, n) - dotOf(a, n / 2); else o[i] = get_local_id(1) + get_group_id(0);"},
      {Route::Fixed,
       "Pair p = {{x, 1}}; int4 v = (int4)(y); for (int j = 0; j < n; ++j) p.part[j % 2] += v.x, v = v.yzwx "
       "+ j;"
       "vstore2((int2)(p.part[0], p.part[1]), i, o);"},
      {Route::OddSlices,
       "int t = 0; for (; t < a[i] % 7; ++t) n += t & 3; o[i] = n; if (t > 2) return; o[i] += "
       "get_global_size(1);"},
      {Route::Windows, "a += i; for (int j = 0; j < 3; ++j) { if (a[j] > 700) break; o[i] += a[j]; }"},
      {Route::TimeSlices,
       "for (int j = 0; j < n - 100; ++j) o[i - 9999] += 1; for (uint j = 0; j < 5; ++j) o[i] += x > 1 ? a[x "
       "- 2u] : 1;"}};
  std::string text = helpers;
  for (std::size_t row = 0; row < rows.size(); ++row)
    text += kernelWithLanes("k" + std::to_string(row), rows[row].second);

  const Context context = freshContext();
  const cl::Program byHand = c_api::build(context, text, "-w");
  const clrun::Program program = context.compile(text, BuildOptions{}.flag("-w"));
  const c_api::Grid grid{3, {14, 6, 2}, {1, 1, 0}, {2, 3, 1}, 1024};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    CAPTURE(rows[row].second);
    const clrun::Kernel kernel = program.kernel("k" + std::to_string(row));
    const c_api::ForcedLanes forced(context, {2, 2, 1 + row % 3});
    CHECK(c_api::resultBy(rows[row].first, kernel, grid) ==
          c_api::resultOf(context, byHand, kernel.name(), grid));
    CHECK(forced.haveRun());
  }
}

TEST_CASE("Lanes keep the meaning of unusual C") {
  if (!takesForcedLanes()) return;
  const std::string helpers = R"(
    #define LOOP for (int j = 0; j < n; ++j)
    struct S { int v; };
    typedef int Four[4];
    int sumOf(Four v, int n) { int s = 0; LOOP s += v[j & 3]; return s; }
    int inStruct(int x, int n) { struct S s = {x}; LOOP s.v += j & 3; return s.v; }
    __attribute__((overloadable)) int h(int v) { return 1; }
    int callsH(short x, int n) { int s = 0; LOOP s += h(x); return s; }
    __attribute__((overloadable)) int h(short v) { return 2; })";
  const Context context = freshContext();
  const c_api::Grid grid{2, {16, 2, 1}, {}, {2, 1, 1}, 1024};
  const c_api::ForcedLanes forced(context, {2, 1});
  for (const char* body : {
           R"({ int4 s = 0; LOOP s += (int4)a[i + j]; o[i] = s.x + s.w; }
              { global int4* p = (global int4*)a + i; int s = 0; LOOP s += p->x ^ j; o[i] += s; }
              { int* p = (private int[]){0, 0}; LOOP p[0] += a[i + j]; o[i] += p[0]; }
              { int v[4] = {x, y, 1, 2}; o[i] += sumOf(v, n) + callsH(x, n) + h((short)1); }
              LOOP { const int c = 100; o[i + c] += a[j]; })",
           R"(struct S { char v; }; o[i + 100] = inStruct(x, n);
              enum { C = 0 }; LOOP { enum { C = 1 }; o[2 * i + C] += a[j]; }
              union U { int k, all[1]; }; union U u; u.k = 0; LOOP { o[200 + 2 * i + (u.k & 1)] += j; u.all[0] = j; })",
           R"(int s = 0; _Static_assert(sizeof(s) == 4, ""); LOOP s += a[i + j]; o[i] = s;)"}) {
    CAPTURE(body);
    const std::string text = helpers + kernelWithLanes("k", body);
    CHECK(c_api::resultBy(c_api::Route::Whole, context.compile(text, BuildOptions{}.flag("-w")).kernel("k"),
                          grid) == c_api::resultOf(context, c_api::build(context, text, "-w"), "k", grid));
  }
  CHECK(context.stats().launchesWithLanes == 2);
}

TEST_CASE("Lanes read and write images, at ids past 32 bits too") {
  if (!takesForcedLanes()) return;
  const Context context = freshContext();
  const clrun::Kernel copy = context
                                 .compile(R"(
    float4 sumOf(read_only image2d_t from, int2 at, int n) {
      const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
      float4 sum = 0;
      for (int j = 0; j < n; ++j) sum += read_imagef(from, edge, at + (int2)(j, 0));
      return sum;
    }
    kernel void k(read_only image2d_t from, write_only image2d_t to, ulong first, int n) {
      const int2 at = (int2)(get_global_id(0) - first, get_global_id(1));
      const float4 sum = sumOf(from, at, n);
      write_imagef(to, at, sum);
    })")
                                 .kernel("k");
  const cl::ImageFormat format(CL_RGBA, CL_FLOAT);
  const clrun::Image2D from(context, 5, 3, format, ramp(60)), plain(context, 5, 3, format),
      withLanes(context, 5, 3, format);
  copy(Range{5, 3}, from, plain, 0, 2);
  const c_api::ForcedLanes forced(context, {2, 2});
  const std::size_t far = std::size_t{1} << (sizeof(std::size_t) == 8 && gainsFromLanes() ? 33 : 10);
  copy(Range{5, 3}.offset(far), from, withLanes, far, 2);
  CHECK(forced.haveRun());
  CHECK(withLanes.read<float>() == plain.read<float>());
  CHECK(plain.read<float>()[0] == 4);
}

TEST_CASE("A launch whose items may meet has no lanes, and a kernel says why it has none") {
  const Context context = freshContext();
  const std::vector<std::pair<std::string, std::string>> rows{
      {"atomic_add(o, i);", "atomics"},
      {"o[i] = n; barrier(CLK_GLOBAL_MEM_FENCE);", "work together"},
      {"o[a[i]] = 1;", "data says where it writes"},
      {"if (x > 3) goto end; o[i] = 1; end:;", "<source>:16: it has a goto"},
      {"while (n > 0) { if (a[n--] == i) break; } o[i] = n;", "would not go through its loops together"},
      {"for (int j = 0; j < n; ++j) o[i] += a[j];", ""}};
  std::string text;
  for (std::size_t row = 0; row < rows.size(); ++row)
    text += kernelWithLanes("k" + std::to_string(row), rows[row].first);
  const clrun::Program program = context.compile(text, BuildOptions{}.flag("-w"));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::string why = program.kernel("k" + std::to_string(row)).whyNoLanes();
    CHECK(missingFrom(why, {gainsFromLanes() ? rows[row].second : "this driver"}) == kNothing);
    CHECK(why.empty() == (gainsFromLanes() && rows[row].second.empty()));
  }

  const c_api::ForcedLanes forced(context, {2, 1});
  Ints o(8), a = ramp<int>(8);
  program.kernel("k2")(Range{8}, o, a, 1);
  program.kernel("k5")(Range{8}, clrun::racy(o), a, 2);
  program.kernel("k5")(Range{8}, o, o, 0);
  context.setDebug(true);
  program.kernel("k5")(Range{8}, o, a, 2);
  CHECK(!forced.haveRun());
  CHECK(o == Ints(8, 3));
}

TEST_CASE("Only a large launch pays for the build with lanes, which two threads share", "[large]") {
  const Context context = freshContext();
  const clrun::Kernel sums = context
                                 .compile(R"(
    kernel void k(global const float* x, global float* y, int n) {
      for (int j = 0; j < n; ++j) y[get_global_id(0)] += x[get_global_id(0) + j];
    })")
                                 .kernel("k");
  constexpr std::size_t kItems = (1 << 21) + 3;
  const Buffer<float> x(context, kItems + 4, 1.f), y(context, kItems), z(context, kItems);
  sums(Range{64}, x, y, 4);
  CHECK(context.stats().builds == 1);

  y.fill(0);
  const auto twice = [&](const Buffer<float>& target) {
    for (int turn = 0; turn < 2; ++turn) sums(Range{kItems}, x, target, 4);
  };
  std::thread other(twice, z);
  twice(y);
  other.join();
  CHECK(context.stats().builds == (gainsFromLanes() ? 2 : 1));
  CHECK(context.stats().launchesWithLanes == (gainsFromLanes() ? 4 : 0));
  CHECK((y.read() == Floats(kItems, 8) && z.read() == Floats(kItems, 8)));
}

TEST_CASE("Where each block costs a compile, further odd sizes share one padded copy") {
  const Context context = freshContext();
  const clrun::Kernel count = context
                                  .compile(R"(
    kernel void k(global int* total) { atomic_add(total, get_global_id(0) + get_global_size(1)); })")
                                  .kernel("k");
  for (const int width : {21, 23, 25, 27, 21}) {
    Ints total(1);
    count(Range{width, 11}, total);
    CHECK(total[0] == 11 * (width * (width - 1) / 2 + 11 * width));
  }
  CHECK(context.stats().builds <= 2);
  CHECK((context.stats().launchesWithLanes != 0) == isOn("Portable"));
}

}  // namespace test
