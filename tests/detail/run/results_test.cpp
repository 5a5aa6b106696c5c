// No result is lost, and no call sees the data of another.

#include "../../support/test.hpp"

namespace test {

// Leaves memory of this size in the pool, full of 42s.
inline void soilPool(const Context& context, std::size_t size) {
  Floats earlier(2 * size, 41);
  basics(context).runKernel("raise", 0, clrun::view(earlier.data(), {size}, {2}));
  basics(context).runKernel("raise", 0, clrun::span(earlier.data(), size));
  Buffer<float>(context, size, 42.f).read();
  context.finish();
}

TEST_CASE("A new buffer holds zeros, however it is first used") {
  const Context context = freshContext();
  context.setDebug(GENERATE(false, true));
  const Interface kernels = basics(context);
  using Fresh = const Buffer<float>&;
  const std::function<float(Fresh)> lastElementAfter[] = {
      [](Fresh v) { return v.read().back(); },
      [](Fresh v) { return v.map()[63]; },
      [](Fresh v) { return v.clone().at(63); },
      [&](Fresh v) { return v.on(context.newQueue()).at(63); },
      [&](Fresh v) { return Buffer<float>(context, v.cl()).at(63); },
      [](Fresh v) { return (v.set(0, 1), v).at(63); },
      [](Fresh v) { return (v.slice(0, 63).fill(1), v).at(63); },
      [](Fresh v) {
        return (v.part({0, 0}, {7, 8}, 8).write(Floats(56)), v).at(63);
      },
      [&](Fresh v) { return (kernels.runKernel("next", Range{63}, Floats(64), v), v).at(63); },
      [&](Fresh v) { return (kernels.runKernel("next", 0, Floats(32), v.slice(0, 32)), v).at(63); },
      [&](Fresh v) { return (kernels.runKernelAsync("next", 0, v, v), v).at(63) - 1; },
      [&](Fresh v) { return (kernels.runKernel("next", Range{64}, Floats(64), in(v)), v).at(63); }};
  for (const auto& use : lastElementAfter) {
    CAPTURE(&use - lastElementAfter);
    soilPool(context, 64);
    CHECK(use(Buffer<float>(context, 64)) == 0);
  }
}

TEST_CASE("A new image holds zeros") {
  const Context context;
  const cl::ImageFormat format(CL_RGBA, CL_FLOAT);
  clrun::Image2D(context, 8, 8, format, Floats(256, 42)).read<float>();
  const clrun::Image2D image(context, 8, 8, format);
  if (GENERATE(false, true)) image.part({0, 0}, {1, 1}).fill(0);
  CHECK(image.read<float>() == Floats(256));
  CHECK(clrun::Image3D(context, 4, 4, 4, format).read<float>() == Floats(256));
}

TEST_CASE("out() keeps what the kernel is seen to read or to skip, and shows no other call's data") {
  const Context context = freshContext();
  const Interface kernels(context.compile(
      std::string(kBasics) +
      "kernel void scatter(const global int* at, global float* v) { v[at[get_global_id(0)]] = 1; }"));
  const bool waits = GENERATE(true, false);
  const auto run = [&](const char* name, auto&&... args) {
    soilPool(context, 64);
    waits ? kernels.runKernel(name, Range{32}, args...)
          : kernels.runKernelAsync(name, Range{32}, args...).wait();
  };
  Floats v(64, 3), spread(128, 3);
  run("raise", out(v));
  CHECK((v[0] == 4 && v[63] == 3));
  run("next", Floats(32), out(v));
  CHECK((v[0] == 1 && v[63] == 3));
  run("scatter", ramp<int>(32), out(v));
  CHECK((v[31] == 1 && (v[63] == 0 || v[63] == 3)));
  run("scatter", ramp<int>(32), out(clrun::view(spread.data(), {64}, {2})));
  CHECK((spread[62] == 1 && (spread[126] == 0 || spread[126] == 3)));
}

TEST_CASE("A call whose only result would be lost is refused") {
  const Interface kernels(Context().compile(kBasics, BuildOptions{}.analyse(GENERATE(true, false))));
  const Floats fixed(4);
  Floats y(4);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("next", Range{4}, y, fixed), "'y' is const data", "in()");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("next", 0, y, Floats(4)), "'y' is a temporary");
  CHECK_REFUSED(ArgumentError, kernels.runKernelAsync("next", Range{1}, y, out(0.f)), "is a temporary");
  CHECK_REFUSED(ArgumentError,
                clrun::DeviceGroup(Context()).compile(kBasics).runKernel("raise", 0, clrun::split(fixed)),
                "const data");
  kernels.runKernel("next", Range{4}, y, in(fixed));
  kernels.runKernel("scribble", Range{4}, in(fixed), y);
  CHECK(y == Floats(4, 1));
  CHECK(fixed == Floats(4));
}

TEST_CASE("Slices and sub-buffers that partly overlap are refused if one is written") {
  const Interface kernels = basics();
  const std::size_t shift = kernels.context().device().sliceAlignment() / sizeof(float), size = 2 * shift;
  const Buffer<float> all(kernels.context(), size + shift), y(kernels.context(), size);
  const Buffer<float> front = all.slice(0, size), back = all.slice(shift, size);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("next", 0, front, back), "partly overlaps");
  CHECK_REFUSED(ArgumentError, kernels.runKernelAsync("next", 0, in(all), back), "partly overlaps");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("next", 0, all.cl(), back.cl()), "partly overlaps");
  kernels.runKernel("next", 0, back, all.slice(shift, size));
  kernels.runKernel("add", 0, front, back, y);
  CHECK((y.at(0) == 1 && y.at(size - 1) == 2));
}

TEST_CASE("An SvmVector has a host array's range, bounds, protection and overlap") {
  if (!Context().device().hasSvm()) return;
  const Context context = freshContext();
  const Interface kernels(context.compile(std::string(kBasics) + R"(
    kernel void look(global float* table, global float* o) { size_t i = get_global_id(0); o[i] = table[i % 4]; })"));
  clrun::SvmVector<float> table(context, 4, 1.f), v(context, 128, 5.f);
  Floats y(64);
  kernels.runKernel("look", 0, table, y);
  CHECK(y == Floats(64, 1));
  v.resize(64);
  CHECK_REFUSED(RangeError, kernels.runKernel("raise", Range{128}, v), "would");
  CHECK_REFUSED(ArgumentError,
                kernels.runKernel("next", 0, clrun::span(v.data(), 32), clrun::span(&v[16], 32)),
                "partly overlaps");
  context.setDebug(GENERATE(false, true));
  kernels.runKernel("scribble", 0, in(v), y);
  kernels.runKernelAsync("scribble", 0, in(std::as_const(v)), y).wait();
  CHECK((y == Floats(64, 6) && v[63] == 5));
  if (!context.debug()) return;
  CHECK_REFUSED(clrun::BoundsError, kernels.runKernel("raise", Range{65}, v), "past the end");
  CHECK(v[0] == 5);
}

TEST_CASE("in() protects an image") {
  const Interface kernels = Interface::fromSource(
      "kernel void k(write_only image2d_t to) { write_imagef(to, (int2)(0, 0), (float4)(3)); }");
  const clrun::Image2D image(kernels.context(), 1, 1, {CL_RGBA, CL_FLOAT}, Floats(4, 1));
  kernels.runKernel("k", Range{1}, in(image));
  CHECK(image.read<float>() == Floats(4, 1));
}

TEST_CASE("An Arg follows a named container through swap and resize") {
  const clrun::Kernel next = basics().kernel("next");
  Floats x(4), y(4);
  const std::vector<clrun::Arg> args{x, out(y)};
  for (int round = 0; round < 3; ++round) {
    next(0, args);
    x.swap(y);
  }
  CHECK(x == Floats(4, 3));
  x.resize(1000, 7);
  y.resize(1000);
  next.async(0, in(args[0]), args[1]).wait();
  CHECK(y[999] == 8);
}

TEST_CASE("Two views of mapped memory share one mapping") {
  const Buffer<int> v(Context(), 8);
  {
    const auto part = [&] {
      const auto all = v.map();
      auto inner = v.slice(2, 4).map();
      CHECK(inner.data() == all.data() + 2);
      return inner;
    }();
    part[0] = 7;
  }
  CHECK(v.at(2) == 7);
  const auto front = v.slice(0, 4).map(), back = v.slice(4, 4).map();
  CHECK_REFUSED(ArgumentError, (void)v.slice(2, 4).map(), "mapped already");
}

TEST_CASE("A block whose private arrays would overflow a stack runs or is refused", "[large]") {
  const bool seesGroups = GENERATE(false, true);
  const clrun::Kernel kernel =
      Context()
          .compile(R"(
    kernel void k(global int* v) {
      size_t i = get_global_id(0);
      int t[65536];
      for (int j = 0; j < 65536; ++j) t[j] = j + v[i];
      BARRIER;
      v[i] = t[v[i]];
    })",
                   BuildOptions{}.define("BARRIER", seesGroups ? "barrier(CLK_GLOBAL_MEM_FENCE)" : ""))
          .kernel("k");
  if (!isOn("Portable")) return;
  Ints v(256, 5);
  if (seesGroups)
    CHECK_REFUSED(RangeError, kernel(Range{256}.block(256), v), "private memory", "smaller block");
  kernel(Range{256}.block(seesGroups ? 4 : 256), v);
  CHECK(v == Ints(256, 10));
}

TEST_CASE("A const array that the kernel is sure to write is refused, even beside another output") {
  const Floats x(4, 1);
  Floats y(4);
  CHECK_REFUSED(ArgumentError, basics().runKernel("scribble", 0, x, y), "'x'", "in(");
  basics().runKernel("scribble", 0, in(x), y);
  CHECK(x == Floats(4, 1));
  CHECK(y == Floats(4, 2));
}

}  // namespace test
