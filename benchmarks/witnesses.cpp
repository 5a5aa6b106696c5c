// What the first launch of a new shape spends on items that are run on the host.

#include <clrun/detail/plan/plan.hpp>

#include "race.hpp"

namespace bench {
namespace {

// Each is right, but its formulas cannot show that.
constexpr const char* kDoubtful = R"(
kernel void mirror(global float* x, global float* y, int n) { int i = get_global_id(0); y[i] = x[(i ^ 1) % (2 * n)]; }
kernel void walk(global float* x, global float* y, int n) {
  int i = get_global_id(0);
  for (int at = i, j = 0; j < n; ++j, at = at + 1 == n ? 0 : at + 1) y[i] += x[at];
}
kernel void tree(global float* x, global float* y, int n) {
  local float t[1024];
  int l = get_local_id(0);
  t[l] = x[get_global_id(0) ^ 1];
  for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < s) t[l] += t[l + s];
  }
  if (l == 0) y[get_group_id(0)] = t[0];
})";

void newShape(benchmark::State& state) {
  namespace detail = clrun::detail;
  constexpr std::size_t kItems = 1 << 20;
  const clrun::Program program = clrun::Context().compile(kDoubtful);
  const clrun::Buffer<float> x(program.context(), kItems), y(program.context(), kItems);
  const std::vector<clrun::Arg> args{x, y, kItems};
  Race race(state);
  std::size_t block = 0;
  for (const char* name : {"mirror", "walk", "tree"}) {
    detail::KernelState& kernel = program.internal()->find(name);
    const auto plan = [&] {
      std::destroy_at(&kernel.searches);
      new (&kernel.searches) detail::SearchHistory;
      kernel.recentPlans = nullptr;
      block = detail::planLaunch({*program.internalQueue(), kernel, clrun::Range{kItems}.block(1024),
                                  detail::ArgVector(args)})
                  .range.block[0];
    };
    race.add(name, plan, [&] { return std::exchange(block, 0) == 1024; });
  }
  race.run();
}
BENCHMARK(newShape)->Iterations(9);

}  // namespace
}  // namespace bench
