// A program of its own, because it replaces operator new.

#include <algorithm>
#include <cstdlib>

#include "../../support/test.hpp"

namespace {
thread_local std::size_t allocations = 0;

template <class Action>
std::size_t allocationsIn(const Action& action) {
  action();
  clrun::Context().finish();
  const std::size_t before = allocations;
  for (int i = 0; i < 100; ++i) action();
  return allocations - before;
}
}  // namespace

// The driver's own allocations do not count, so these are hidden from it; see CMakeLists.txt.
void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace test {

TEST_CASE("A warm launch on resident buffers makes no heap allocation") {
  const Interface kernels("sigmoid.cl");
  const clrun::Kernel kernel = kernels.kernel("sigmoid");
  Buffer<float> x(kernels.context(), 1000, 0.f), y(kernels.context(), 1000);
  CHECK(allocationsIn([&] { kernels.runKernel("sigmoid", 0, 2, 1.0, 0, x, y); }) == 0);
  CHECK(allocationsIn([&] { kernel(Range{1000}.block(15), 4.f, 1, 0, in(x), out(y)); }) == 0);
  CHECK(y.read() == Floats(1000, 2));
  CHECK(allocationsIn([&] { y.read(); }) >= 100);
}

}  // namespace test
