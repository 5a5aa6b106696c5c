#include "support/system.hpp"

namespace test {

using clrun::split;

constexpr const char* kSplitKernels = R"(
kernel void number(global uint* v, constant uint* table, ulong first) {
  size_t i = get_global_id(0); v[i] += (uint)(first + i) + table[1];
}
kernel void row_sums(const global int* rows, int width, global int* sums) {
  size_t i = get_global_id(0); sums[i] = 0;
  for (int j = 0; j < width; ++j) sums[i] += rows[i * width + j];
}
kernel void sized(global int* v) { v[get_global_id(0)] = get_global_size(0); }
kernel void grouped(global int* v) { v[get_global_id(0)] = get_group_id(0); }
kernel void both(global int* v, global int* other) { v[get_global_id(0)] = *other; }
)";

inline void checkNumbering(const clrun::DeviceGroup& group, std::size_t items, int block) {
  std::vector<cl_uint> v(items, 5);
  group.compile(kSplitKernels).runKernel("number", block, split(v), std::array{0U, 2U}, clrun::splitOffset());
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < items; ++i) wrong += v[i] != i + 7;
  CHECK(wrong == 0);
}

TEST_CASE("Every item of a split launch runs once, and knows its place") {
  const clrun::DeviceGroup group(clrun::devices());
  for (const std::size_t items : {0U, 1U, 4097U, 20'011U}) checkNumbering(group, items, 0);
  checkNumbering(group, 20'011, 15);
}

TEST_CASE("Items may be rows", "[large]") {
  constexpr std::size_t kRows = 1'500'001;
  const Ints rows = ramp<int>(7 * kRows);
  Ints sums(kRows), expected(kRows);
  for (std::size_t i = 0; i < rows.size(); ++i) expected[i / 7] += rows[i];
  const Context context = freshContext();
  clrun::DeviceGroup(context)
      .compile(kSplitKernels)
      .runKernel("row_sums", 0, split(rows, 7), 7, out(split(sums)));
  CHECK((sums == expected));
  CHECK(context.stats().launches > 1);
}

TEST_CASE("An array that is not split is sent once a device", "[large]") {
  const Context context = freshContext();
  checkNumbering(clrun::DeviceGroup(context), 20'000'000, 0);
  CHECK(context.stats().launches > 2);
  CHECK(context.stats().bytesToDevice == 80'000'008);
}

TEST_CASE("A split that could go wrong is refused before anything runs") {
  const Context context = freshContext();
  const clrun::GroupProgram kernels = clrun::DeviceGroup(context).compile(kSplitKernels);
  Ints v(12), other(5);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v), split(other)), "5 items", "12");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v, 5), in(other)), "not a multiple");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v), inout(other)), "'other'", "not split");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v), in(v)), "overlaps");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v), Buffer<int>(context, 1)), "one device");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(Floats(5)), split(other)), "array of int");
  CHECK_REFUSED(RangeError, kernels.runKernel("both", 0, v, other), "split()");
  CHECK_REFUSED(RangeError, kernels.runKernel("sized", 0, split(v)), "global size");
  CHECK_REFUSED(RangeError, kernels.runKernel("grouped", 0, split(v)), "group ids");
  CHECK_REFUSED(ArgumentError, basics().runKernel("raise", 0, split(Floats(1))), "DeviceGroup");
  CHECK_REFUSED(DeviceError, clrun::DeviceGroup(std::vector<clrun::Device>{}), "at least one device");
  CHECK(context.stats().launches == 0);
}

TEST_CASE("Two small PoCL devices share an array past their allocation limit", "[.two-devices]") {
  const std::vector<clrun::Device> devices =
      clrun::selectDevice(clrun::DeviceQuery{}.name("Portable")).platform().devices();
  REQUIRE(devices.size() == 2);
  const std::size_t items = devices[0].maxAllocSize() / 4 + 1001;
  REQUIRE(items < std::size_t{1} << 29);
  const clrun::DeviceGroup group(devices);
  checkNumbering(group, items, 0);
  for (const Context& context : group.contexts()) {
    CHECK(context.stats().launches > 0);
    CHECK(context.stats().pooledBytes <= std::size_t{128} << 20);
  }
}

TEST_CASE("A forgotten split() or splitOffset() is an error at every size") {
  const clrun::GroupProgram kernels = clrun::DeviceGroup(Context()).compile(R"(
    int rectified(int v) { if (v < 0) return 0; return v; }
    kernel void add(global int* a, global int* b, global int* c, int first) { size_t i = get_global_id(0); c[i] = a[i] + b[first + i]; }
    kernel void iota(global int* v, int first) { v[get_global_id(0)] = first + get_global_id(0); }
    kernel void guarded(global int* v, int n) { int i = get_global_id(0); if (i < n) v[i] = rectified(v[i]); })");
  for (const std::size_t size : {10U, 20'000U}) {
    Ints a(size), b = ramp<int>(size), c(size);
    CHECK_REFUSED(ArgumentError, kernels.runKernel("add", 0, split(a), b, split(c), 0), "'b'", "not split",
                  "splitOffset()");
    CHECK_REFUSED(RangeError, kernels.runKernel("iota", 0, split(c), 0), "splitOffset()");
    kernels.runKernel("add", 0, split(a), b, split(c), clrun::splitOffset());
    kernels.runKernel("iota", 0, split(a), clrun::splitOffset());
    kernels.runKernel("guarded", 0, split(a), size);
    CHECK((c == b && a == b));
  }
}

}  // namespace test
