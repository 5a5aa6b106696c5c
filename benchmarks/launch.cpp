// The cost of a launch on buffers that are on the device already.

#include "peers.hpp"

namespace bench {
namespace {

void launch(benchmark::State& state) {
  constexpr std::size_t kItems = 1024;
  constexpr int kLaunches = 1000;
  const auto kernels = clrun::Cl_Interface<>::fromSource(kAdd);
  const clrun::Context context = kernels.context();
  const clrun::Buffer<float> a(context, kItems, 1.f), b(context, kItems, 2.f);
  clrun::Buffer<float> c(context, kItems);
  context.finish();
  Raw raw(kAdd, "add");
  AddFunctor functor(raw.program, "add");
  const cl::Buffer x = a.cl(), y = b.cl(), z = c.cl();

  Race race(state);
  const auto enter = [&](const char* name, const cl::CommandQueue& queue, auto once) {
    const auto batch = [=] {
      for (int i = 0; i < kLaunches; ++i) once();
      queue.finish();
    };
    race.add(
        name, batch, [&] { return takeResult(c, Floats(kItems, 3)); }, kLaunches);
  };
  enter("clrun", context.queue(), [&] { kernels.runKernel("add", 0, a, b, c); });
  enter("c_api", raw.queue, [&] { raw.launch(kItems, x, y, z); });
  enter("clhpp", raw.queue, [&] { functor(cl::EnqueueArgs(raw.queue, cl::NDRange(kItems)), x, y, z); });
  race.run();
  race.atMost(onGpu() ? 1.05 : 1.15, "clrun", "c_api");
  if (onGpu()) race.atLeast(1.4, "clhpp", "clrun");
}
BENCHMARK(launch)->Iterations(31);

void primeRange(benchmark::State& state) {
  constexpr std::size_t kPrime = 16'777'259, kPower = 1 << 24;
  const auto kernels = clrun::Cl_Interface<>::fromSource(kAdd);
  const clrun::Context context = kernels.context();
  const clrun::Buffer<float> a(context, kPrime, 1.f), b(context, kPrime, 2.f), c(context, kPrime, 0.f);
  Race race(state);
  for (const std::size_t items : {kPrime, kPower}) {
    const auto once = [&, items] {
      kernels.runKernel("add", clrun::Range{items}, a, b, c);
      context.finish();
    };
    Floats expected(items, 3);
    expected.resize(kPrime);
    race.add(items == kPrime ? "prime" : "power", once, [&, expected] { return takeResult(c, expected); });
  }
  race.run();
  race.atMost(1.2, "prime", "power");
}
BENCHMARK(primeRange)->Iterations(9);

}  // namespace
}  // namespace bench
