#include "../../faults/driver.hpp"
#include "../../support/system.hpp"

namespace test {

TEST_CASE("The tuner keeps the block that was fastest") {
  const fault::Scope scope;
  const EmptyCache cache;
  static std::size_t fastest = 0;
  fastest = GENERATE(32U, 512U);
  fault::settings().kernelTime = [](std::size_t block) -> cl_ulong {
    return block == fastest ? 900 : 1000 + block;
  };
  const auto kernels = Interface::fromSource(
      "kernel void k(global int* block) { if (get_global_id(0) == 0) *block = get_local_size(0); }");
  int block = 0;
  for (int launch = 0; launch < 40; ++launch) kernels.runKernel("k", Range{1 << 14}.tune(), out(block));
  CHECK(block == static_cast<int>(fastest));
}

// The fault driver says how long each launch took.
struct Timed : fault::Scope {
  static cl_ulong timeOf(std::size_t block) { return block == 64 ? 1'000'000 : 2'000'000 + block; }

  Timed() {
    fault::poseAs("discrete");
    fault::settings().kernelTime = [](std::size_t block) { return timeOf(block); };
  }

  // Gives the block of each launch.
  static std::vector<std::size_t> launch(const char* body, int launches) {
    const Context context(clrun::selectDevice());
    const clrun::Kernel kernel =
        context
            .compile(std::string("kernel void k(global int* v) { int i = get_global_id(0); ") + body + " }")
            .kernel("k");
    const Buffer<int> v(context, 1 << 17, 0);
    std::vector<std::size_t> blocks;
    for (int i = 0; i < launches; ++i) {
      kernel(Range{v.size()}, v);
      context.finish();
      blocks.push_back(fault::lastBlock());
    }
    CHECK(v.at(5) == launches);
    return blocks;
  }

  const EmptyCache cache;
};

TEST_CASE_METHOD(Timed,
                 "On a GPU a better block is found unasked, at a tenth of the time at most, and remembered") {
  const std::vector<std::size_t> blocks = launch("v[i] += 1;", 400);
  CHECK(blocks.back() == 64);
  double spent = 0, usual = 0;
  for (const std::size_t block : blocks)
    REQUIRE((spent += static_cast<double>(timeOf(block))) <=
            1.1 * (usual += static_cast<double>(timeOf(blocks[0]))));
  CHECK(launch("v[i] += 1;", 1)[0] == 64);
}

TEST_CASE_METHOD(Timed, "A kernel whose results could depend on its block keeps its first") {
  const std::vector<std::size_t> blocks =
      launch(GENERATE("atomic_inc(v + i);", "v[i] += get_local_size(0) != 0;"), 100);
  CHECK(blocks == std::vector<std::size_t>(100, blocks[0]));
}

TEST_CASE("tune() builds in the integers that stay the same, and still follows one that then changes") {
  const EmptyCache cache;
  const Context context = freshContext();
  const clrun::Kernel kernel =
      context
          .compile("kernel void k(global int* v, int same, int step) { v[get_global_id(0)] = same + step; }")
          .kernel("k");
  Ints v(64);
  for (int step = 0; step < 30; ++step) {
    kernel(Range{64}.tune(), v, 1000, step);
    REQUIRE(v[63] == 1000 + step);
  }
  kernel(Range{64}.tune(), v, 7, 1);
  CHECK(v[0] == 8);
  CHECK(context.stats().builds == 2);
}

}  // namespace test
