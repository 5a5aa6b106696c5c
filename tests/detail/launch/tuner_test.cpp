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

}  // namespace test
