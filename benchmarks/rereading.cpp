// Kernels that read their input many times, which must not be left to reach it across the bus.

#include "race.hpp"

namespace bench {
namespace {

constexpr const char* kRereading = R"(
kernel void product(global float* a, global float* b, global float* c, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
kernel void gather(global float* table, global int* at, global float* c) {
  size_t i = get_global_id(0);
  c[i] = table[at[i]];
})";

// Against the same call with tags and without the facts, which copies every array whole.
template <class First, class Second, class... More>
void raceAgainstCopying(benchmark::State& state, const char* name, const clrun::Range& range, First a,
                        Second b, float expected, More... more) {
  const clrun::Kernel read = clrun::Context().compile(kRereading).kernel(name);
  const clrun::Kernel blind =
      clrun::Context().compile(kRereading, clrun::BuildOptions{}.analyse(false)).kernel(name);
  Floats c(b.size());
  const auto isRight = [&] { return takeResult(c, expected); };
  Race race(state);
  race.add(
      "clrun", [&] { read(range, a, b, c, more...); }, isRight);
  race.add(
      "copying", [&] { blind(range, clrun::in(a), clrun::in(b), clrun::out(c), more...); }, isRight);
  race.run();
  race.atMost(1.05, "clrun", "copying");
}

void product(benchmark::State& state) {
  const auto n = static_cast<std::size_t>(state.range(0));
  raceAgainstCopying(state, "product", clrun::Range{n, n}, Floats(n * n, 1), Floats(n * n, 2),
                     2 * static_cast<float>(n), n);
}
BENCHMARK(product)->Arg(32)->Arg(512)->Iterations(15);

void gather(benchmark::State& state) {
  std::vector<int> at(static_cast<std::size_t>(state.range(0)));
  std::mt19937 random(1);
  for (int& index : at) index = static_cast<int>(random() % (at.size() / 4));
  raceAgainstCopying(state, "gather", clrun::Range{at.size()}, Floats(at.size() / 4, 5), at, 5);
}
BENCHMARK(gather)->Arg(1 << 10)->Arg(1 << 18)->Arg(1 << 24)->Iterations(15);

}  // namespace
}  // namespace bench
