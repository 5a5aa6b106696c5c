#include "support/system.hpp"

namespace test {

using clrun::split;

constexpr const char* kGroupKernels = R"(
kernel void number(global uint* v, constant uint* table) { size_t i = get_global_id(0); v[i] += (uint)i + table[1]; }
kernel void row_sums(const global int* rows, int width, global int* sums) {
  size_t i = get_global_id(0); sums[i] = 0;
  for (int j = 0; j < width; ++j) sums[i] += rows[i * width + j];
}
kernel void grid(global int* v) { v[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_group_id(1); }
kernel void total(global int* v, global int* sum) { atomic_add(sum, v[get_global_id(0)]); }
kernel void both(global int* v, global int* other) { v[get_global_id(0)] = *other; }
kernel void shift(global int* x, global int* o) { size_t i = get_global_id(0); if (x[i] > 0) o[i] = x[i + 1]; }
)";

inline void checkNumbering(const clrun::DeviceGroup& group, std::size_t items, int block) {
  std::vector<cl_uint> v(items, 5);
  group.compile(kGroupKernels).runKernel("number", block, v, std::array{0U, 2U});
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < items; ++i) wrong += v[i] != i + 7;
  CHECK(wrong == 0);
}

struct TwoDevices {
  clrun::DeviceGroup group{std::vector{freshContext(), freshContext()}};
  clrun::GroupProgram kernels = group.compile(kGroupKernels);

  std::uint64_t launchesOn(std::size_t device) const { return group.contexts()[device].stats().launches; }
};

TEST_CASE("Every item of a group's launch runs once, with its true id") {
  const clrun::DeviceGroup group(clrun::devices());
  for (const std::size_t items : {0U, 1U, 4097U, 20'011U}) checkNumbering(group, items, 0);
  checkNumbering(group, 20'011, 15);
}

TEST_CASE_METHOD(TwoDevices, "Devices share the plain call, and each gets only its part", "[large]") {
  constexpr std::size_t kRows = 150'001;
  const Ints rows = ramp<int>(7 * kRows);
  Ints sums(kRows), expected(kRows);
  for (std::size_t i = 0; i < rows.size(); ++i) expected[i / 7] += rows[i];
  kernels.runKernel("row_sums", Range{kRows}, rows, 7, sums);
  CHECK((sums == expected));
  CHECK((launchesOn(0) != 0 && launchesOn(1) != 0));
  CHECK(group.contexts()[0].stats().bytesToDevice + group.contexts()[1].stats().bytesToDevice == 32 * kRows);

  Ints grid(512 * 300);
  kernels.runKernel("grid", Range{512, 300}.block(16, 2), grid);
  CHECK((grid[0] == 0 && grid[512 * 150] == 75 && grid.back() == 149));
}

TEST_CASE_METHOD(TwoDevices, "What cannot be shared runs on one device") {
  int sum = 0;
  kernels.runKernel("total", Range{20'000}, Ints(20'000, 2), inout(sum));
  CHECK(sum == 40'000);
  CHECK((launchesOn(0) == 1 && launchesOn(1) == 0));
  Ints v(20'000);
  kernels.runKernel("both", 0, v, Buffer<int>(group.contexts()[1], 1, 3));
  CHECK(v.back() == 3);
  CHECK((launchesOn(0) == 1 && launchesOn(1) == 1));
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, v, Buffer<int>(freshContext(), 1)),
                "another OpenCL context");
}

TEST_CASE_METHOD(TwoDevices, "A promise that cannot hold is refused before anything runs") {
  Ints v(12), other(5), rows(24);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v), split(other)), "5 items", "12");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v, 5), in(other)), "not a multiple");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("both", 0, split(v), split(rows, 2)), "'other' is split()",
                "*other");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("row_sums", 0, split(rows, 2), 1, split(v)), "not its own");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("grid", Range{2, 5}, split(v)), "12 items", "2x5");
  CHECK_REFUSED(ArgumentError, split(Buffer<int>(Context(), 1)), "host array");
  CHECK_REFUSED(DeviceError, clrun::DeviceGroup(std::vector<clrun::Device>{}), "at least one device");
  CHECK(launchesOn(0) + launchesOn(1) == 0);
}

TEST_CASE_METHOD(TwoDevices, "Where the body only may break a promise, its footprint counts", "[large]") {
  Ints x = ramp<int>(100'000, 1), o(x.size()), expected = plus(x, 1);
  x.back() = expected[x.size() - 2] = expected.back() = 0;
  kernels.runKernel("shift", 0, split(x), split(o));
  CHECK((o == expected));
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

TEST_CASE_METHOD(TwoDevices, "One device's shared virtual memory is not shared out as a host array",
                 "[large]") {
  const Context second = group.contexts()[1];
  if (!second.device().hasSvm()) return;
  clrun::SvmVector<int> sums(second, 1 << 14, -1);
  kernels.runKernel("row_sums", 0, Ints(sums.size() * 64, 1), 64, clrun::span(sums.data(), sums.size()));
  CHECK(Ints(sums.begin(), sums.end()) == Ints(sums.size(), 64));
}

TEST_CASE_METHOD(TwoDevices, "All launches of a program with variables run on one device", "[large]") {
  if (isOn("rusticl")) return;  // Version 22 aborts on such a program.
  const char* text = R"(
    global int total;
    kernel void add(global int* seen, int step) { total += step; *seen = total; }
    kernel void fill(global int* v) { for (int t = 0; t < 9; ++t) v[get_global_id(0)] += 1; })";
  const char* flags = "-cl-std=CL2.0";
  if (cl::Program(group.contexts()[0].cl(), text).build(flags) != CL_SUCCESS) return;
  const clrun::GroupProgram program = group.compile(text, BuildOptions{}.flag(flags));
  Ints seen(1), v(1 << 18);
  program.runKernel("add", Range{1}, seen, 2);
  program.runKernel("fill", 0, v);
  program.runKernel("add", Range{1}, seen, 3);
  CHECK(seen[0] == 5);
  CHECK(launchesOn(1) == 0);
}

}  // namespace test
