// What it costs when the device has to decide. A flag keeps each of these stencils off the border, which the
// host cannot know. With unchecked(), the same launch runs without a watch.

#include "race.hpp"

namespace bench {
namespace {

constexpr const char* kFlagged = R"(
kernel void line(global const int* inside, global const float* x, global float* y, int w) {
  const int i = get_global_id(0);
  if (inside[i]) y[i] = (x[i - 1] + x[i + 1] + x[i - w] + x[i + w]) / 4;
}
kernel void grid(global const int* inside, global const float* x, global float* y, int w) {
  const int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  y[i] = inside[i] ? (x[i - 1] + x[i + 1] + x[i - w] + x[i + w]) / 4 : 0;
})";

// The argument is the side of the grid.
void flaggedStencil(benchmark::State& state) {
  const auto side = static_cast<std::size_t>(state.range(0));
  const std::size_t launches = onGpu() ? 20 : 2;
  const Floats values = pattern(side * side);
  std::vector<int> flags(values.size());
  Floats expected(values.size());
  for (std::size_t i = side; i + side < values.size(); ++i) {
    flags[i] = i % side != 0 && i % side != side - 1;
    if (flags[i] != 0)
      expected[i] = (values[i - 1] + values[i + 1] + values[i - side] + values[i + side]) / 4;
  }
  const clrun::Program program = clrun::Context().compile(kFlagged);
  const clrun::Context context = program.context();
  const clrun::Buffer<int> inside(context, flags);
  const clrun::Buffer<float> x(context, values), y(context, values.size());

  Race race(state);
  const auto enter = [&](const std::string& name, const char* kernelName, const clrun::Range& range,
                         const clrun::Arg& source) {
    const auto work = [&, range, source, kernel = program.kernel(kernelName)] {
      for (std::size_t i = 0; i < launches; ++i) kernel(range, inside, source, y, side);
      context.finish();
    };
    race.add(
        name, work, [&] { return takeResult(y, expected); }, static_cast<double>(launches));
  };
  enter("line", "line", clrun::Range{side * side}, x);
  enter("line_plain", "line", clrun::Range{side * side}, clrun::unchecked(x));
  enter("grid", "grid", clrun::Range{side, side}, x);
  enter("grid_plain", "grid", clrun::Range{side, side}, clrun::unchecked(x));
  race.run();
  race.atMost(1.15, "line", "line_plain");
  race.atMost(1.15, "grid", "grid_plain");
}
BENCHMARK(flaggedStencil)->Arg(512)->Arg(2048)->Arg(4096)->Iterations(11);

}  // namespace
}  // namespace bench
