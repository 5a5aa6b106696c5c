// The time in the kernel: the same source through clrun and through the C API, on square buffers of floats.
// If Intel's CPU runtime is there beside the default device, it runs too, as the peer that vectorises by
// itself.

#include <optional>

#include "peers.hpp"

namespace bench {
namespace {

// Those whose names end in 2 have two dimensions.
constexpr const char* kWalks = R"(
#define KERNEL(name) kernel void name(global float* a, global float* b, global float* c, int n, int r)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
KERNEL(rowSums) { for (int j = 0; j < n; ++j) c[X] += a[X * n + j] * b[j]; }
KERNEL(columnSums) { for (int j = 0; j < n; ++j) c[X] += a[j * n + X] * b[j]; }
KERNEL(runningSums) { for (int j = 1; j < n; ++j) c[X * n + j] = c[X * n + j - 1] + a[X * n + j]; }
KERNEL(product2) {
  float sum = 0;
  for (int j = 0; j < n; ++j) sum += a[Y * n + j] * b[j * n + X];
  c[Y * n + X] = sum;
}
KERNEL(productInPlace2) { for (int j = 0; j < n; ++j) c[Y * n + X] += a[Y * n + j] * b[j * n + X]; }
KERNEL(dots2) { for (int j = 0; j < n; ++j) c[Y * n + X] += a[Y * n + j] * b[X * n + j]; }
KERNEL(outer2) { c[Y * n + X] += a[Y] * b[X]; }
KERNEL(transpose2) { c[X * n + Y] = a[Y * n + X]; }
KERNEL(box2) {
  float sum = 0;
  for (int v = -r; v <= r; ++v) for (int u = -r; u <= r; ++u) sum += a[clamp(Y + v, 0, n - 1) * n + clamp(X + u, 0, n - 1)];
  c[Y * n + X] = sum;
}
KERNEL(filter2) {
  if (X < r || Y < r || X >= n - r || Y >= n - r) return;
  float sum = 0;
  for (int v = -r; v <= r; ++v) for (int u = -r; u <= r; ++u) sum += b[(v + r) * 8 + u + r] * a[(Y + v) * n + X + u];
  c[Y * n + X] = sum;
}
KERNEL(laplace2) {
  const int at = Y * n + X;
  if (X > 0 && Y > 0 && X < n - 1 && Y < n - 1) c[at] = a[at - n] + a[at - 1] - 4 * a[at] + a[at + 1] + a[at + n];
}
KERNEL(wrap2) { c[Y * n + X] = a[(Y + r) % n * n + (X + r) % n] - a[(Y + n - r) % n * n + (X + n - r) % n]; }
)";

// One kernel on one device. Each way to launch it gives its device time in microseconds.
class Walk {
 public:
  Walk(const clrun::Context& context, const std::string& name, int side)
      : context_(context), name_(name), side_(side), isFlat_(name.back() != '2') {
    require(program_.build() == CL_SUCCESS, "a build");
    raw_ = cl::Kernel(program_, name.c_str());
    cl_uint index = 0;
    for (const clrun::Buffer<float>* array : {&a_, &b_, &c_}) raw_.setArg(index++, array->cl());
    for (const int number : {side, kRadius}) raw_.setArg(index++, number);
  }

  clrun::Range range() const { return isFlat_ ? clrun::Range{side_} : clrun::Range{side_, side_}; }

  double byHand() const {
    const auto size = static_cast<std::size_t>(side_);
    const cl::NDRange block = isFlat_ ? cl::NDRange(onGpu() ? 256 : 64, 1) : cl::NDRange(32, 8);
    cl::Event done;
    queue_.enqueueNDRangeKernel(raw_, cl::NullRange, {size, isFlat_ ? 1 : size}, block, nullptr, &done);
    done.wait();
    const cl_ulong start = done.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    return static_cast<double>(done.getProfilingInfo<CL_PROFILING_COMMAND_END>() - start) / 1e3;
  }

  double withClrun(const clrun::Range& range) const {
    return static_cast<double>(kernel_.async(range, a_, b_, c_, side_, kRadius).duration().count()) / 1e3;
  }

  Floats resultOf(const std::function<double()>& launch) const {
    c_.fill(0);
    context_.finish();
    launch();
    return c_.read();
  }

 private:
  static constexpr int kRadius = 3;

  const clrun::Context context_;
  const std::string name_;
  const int side_;
  const bool isFlat_;
  const std::size_t cells_ = static_cast<std::size_t>(side_) * static_cast<std::size_t>(side_);
  // Sums of these are exact, so every contender must give the same.
  const clrun::Buffer<float> a_{context_, pattern(cells_, 7)}, b_{context_, pattern(cells_, 5)},
      c_{context_, cells_, 0.f};
  const clrun::Kernel kernel_ = context_.compile(kWalks).kernel(name_);
  const cl::CommandQueue queue_{context_.cl(), context_.device().cl(), CL_QUEUE_PROFILING_ENABLE};
  const cl::Program program_{context_.cl(), kWalks};
  cl::Kernel raw_;
};

std::optional<Walk> walkOnIntel(const std::string& name, int side) {
  for (const clrun::Device& device : clrun::devices()) {
    const bool isIntel =
        device.type() == clrun::DeviceType::Cpu && device.platformName().find("Intel") != std::string::npos;
    if (isIntel && !onGpu() && !(device == clrun::Context().device()))
      return std::optional<Walk>(std::in_place, clrun::Context(device), name, side);
  }
  return std::nullopt;
}

void kernels(benchmark::State& state, const std::string& name) {
  const int side = onGpu() ? 2048 : 1024;
  const Walk walk(clrun::Context(), name, side);
  const std::optional<Walk> intel = walkOnIntel(name, side);
  const Floats expected = walk.resultOf([&] { return walk.byHand(); });
  Race race(state);
  const auto enter = [&](const char* way, const Walk& on, const std::function<double()>& launch) {
    // A slow kernel is verified only once.
    const bool isRight = on.resultOf(launch) == expected;
    race.addTimed(way, launch, [=] { return isRight; });
  };
  enter("c_api", walk, [&] { return walk.byHand(); });
  enter("clrun", walk, [&] { return walk.withClrun(walk.range()); });
  if (intel) enter("intel_c_api", *intel, [&] { return intel->byHand(); });
  if (intel) enter("intel_clrun", *intel, [&] { return intel->withClrun(intel->range()); });
  for (int launch = 0; launch < 60 && onGpu(); ++launch) walk.withClrun(walk.range().tune());
  if (onGpu()) enter("tuned", walk, [&] { return walk.withClrun(walk.range().tune()); });
  race.run();

  const double productsTarget = onGpu() ? 2.5 : 12;
  race.atLeast(name == "product2" ? productsTarget : 0.95, "c_api", "clrun");
  if (onGpu()) race.compare("c_api", "tuned");
  if (intel) race.atLeast(0.95, "intel_c_api", "intel_clrun");
}

#define WALK(name, rounds) BENCHMARK_CAPTURE(kernels, name, #name)->Iterations(rounds)
WALK(rowSums, 9);
WALK(columnSums, 9);
WALK(runningSums, 9);
WALK(product2, 3);
WALK(productInPlace2, 3);
WALK(dots2, 3);
WALK(outer2, 9);
WALK(transpose2, 9);
WALK(box2, 9);
WALK(filter2, 9);
WALK(laplace2, 9);
WALK(wrap2, 9);

}  // namespace
}  // namespace bench
