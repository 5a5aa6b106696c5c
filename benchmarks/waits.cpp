// What a wait for a long kernel costs the host, and how late it ends.

#include <ctime>

#include "peers.hpp"

namespace bench {
namespace {

// Each item ends at 2, after `n` steps that depend on each other.
constexpr const char* kLong = R"(
kernel void k(global float* y, int n) {
  float a = y[get_global_id(0)];
  while (n--) a = a * 0.5f + 1;
  y[get_global_id(0)] = a;
})";

// The argument is the kernel's time, in milliseconds.
void waits(benchmark::State& state) {
  if (!onGpu()) return state.SkipWithError("on a CPU, the kernel itself keeps the cores busy");
  constexpr std::size_t kItems = 256;
  const clrun::Kernel kernel = clrun::Context().compile(kLong).kernel("k");
  const clrun::Context context = kernel.context();
  const clrun::Buffer<float> y(context, kItems, 0.f);
  Floats onHost(kItems);
  context.finish();
  const Raw raw(kLong, "k");
  const cl::Buffer memory = y.cl();
  int steps = 1'000'000;
  const auto byHand = [&, items = kItems] {
    clSetKernelArg(raw.kernel(), 0, sizeof(void*), &memory());
    clSetKernelArg(raw.kernel(), 1, sizeof steps, &steps);
    clEnqueueNDRangeKernel(raw.queue(), raw.kernel(), 1, nullptr, &items, &items, 0, nullptr, nullptr);
    raw.queue.finish();
  };
  byHand();
  steps = static_cast<int>(steps * 1000. * static_cast<double>(state.range(0)) / microsOf(byHand));

  struct Load {
    double busyMicros = 0, micros = 0;
  };
  std::map<std::string, Load> loads;
  Race race(state);
  const auto enter = [&](const std::string& name, const std::function<void()>& work) {
    const auto measure = [&loads, name, work] {
      const std::clock_t start = std::clock();
      const double micros = microsOf(work);
      loads[name].busyMicros += 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      loads[name].micros += micros;
      return micros;
    };
    race.addTimed(name, measure, [&, name] {
      return name == "host" ? takeResult(onHost, 2) : takeResult(y, Floats(kItems, 2));
    });
  };
  const clrun::Range range = clrun::Range{kItems}.block(kItems);
  enter("c_api", byHand);
  enter("finish", [&] {
    kernel(range, y, steps);
    context.finish();
  });
  enter("read", [&] {
    kernel(range, y, steps);
    y.read();
  });
  enter("event", [&] { kernel.async(range, y, steps).wait(); });
  enter("host", [&] { kernel(range, onHost, steps); });
  race.run();
  for (const auto& [name, load] : loads) {
    state.counters[name + "_busy"] = race[name] * load.busyMicros / load.micros;
    if (name == "c_api") continue;
    race.atMost(0.2, name + "_busy", name);
    race.atMost(1.02, name, "c_api");
  }
}
BENCHMARK(waits)->Arg(11)->Arg(40)->Iterations(15);
BENCHMARK(waits)->Arg(300)->Iterations(3);

}  // namespace
}  // namespace bench
