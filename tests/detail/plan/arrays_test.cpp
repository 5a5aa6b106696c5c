#include <valarray>

#include "../../support/test.hpp"

namespace test {
struct Wrapped {
  std::string label;
  Floats values;
};
}  // namespace test

template <>
struct clrun::ArgTraits<test::Wrapped> {
  template <class W>
  static auto& get(W& wrapped) {
    return wrapped.values;
  }
};

namespace test {

TEST_CASE("Any contiguous container is an array") {
  const clrun::Kernel raise = basics().kernel("raise");
  float grid[2][3] = {};
  std::array<float, 2> array{};
  std::valarray<float> valarray(3);
  Wrapped wrapped{"mine", {1, 2}};
  Floats viewed(4);
  raise(0, grid);
  raise(0, array);
  raise(0, valarray);
  raise(0, wrapped);
  raise(0, clrun::span(viewed.data() + 1, 2));
  CHECK(grid[1][2] == 1);
  CHECK(array[1] == 1);
  CHECK(valarray.sum() == 3);
  CHECK(wrapped.values == Floats{2, 3});
  CHECK(viewed == Floats{0, 1, 1, 0});
}

TEST_CASE("A temporary that shares its data is read back") {
  struct Row {
    float* data() { return cells->data(); }
    const float* data() const { return cells->data(); }
    std::size_t size() const { return cells->size(); }
    std::shared_ptr<Floats> cells;
  };
  const auto cells = std::make_shared<Floats>(3);
  basics().runKernel("raise", 0, Row{cells});
  basics().runKernel("raise", 0, std::ref(*cells));
  CHECK(clrun::Buffer(Context(), *cells).read() == Floats(3, 2));
}

TEST_CASE("Inputs survive a kernel that overwrites them") {
  const clrun::Kernel scribble = basics().kernel("scribble");
  const std::size_t size = GENERATE(3U, 20'000U);
  Floats x = ramp(size), y(size);
  const Wrapped wrapped{"mine", x};
  scribble(0, in(x), y);
  scribble(0, in(std::as_const(x)), y);
  scribble(0, in(wrapped), y);
  CHECK(x == ramp(size));
  CHECK(wrapped.values == x);
  CHECK(y == plus(x, 1.f));
  scribble(0, x, y);
  CHECK(x == Floats(size, -1));
  CHECK_REFUSED(ArgumentError, scribble(0, x, out(std::as_const(y))), "const data");
  CHECK_REFUSED(ArgumentError, basics().runKernel("next", 0, out(x), y), "is const", "remove out()");
}

TEST_CASE("Only the bytes that must travel do") {
  const Context context = freshContext();
  const Interface kernels = basics(context);
  Floats x(100), y(100);
  const auto traffic = [&](const char* name, auto&&... args) {
    const clrun::Stats before = context.stats();
    kernels.runKernel(name, 0, std::forward<decltype(args)>(args)...);
    return std::vector{context.stats().bytesToDevice - before.bytesToDevice,
                       context.stats().bytesToHost - before.bytesToHost};
  };
  using Bytes = std::vector<std::uint64_t>;
  CHECK(traffic("next", x, y) == Bytes{400, 400});
  CHECK(traffic("next", x, out(y)) == Bytes{400, 400});
  CHECK(traffic("scribble", x, y) == Bytes{400, 800});
  CHECK(traffic("scribble", Floats(100), y) == Bytes{400, 400});
  CHECK(traffic("next", x, x) == Bytes{400, 400});
}

TEST_CASE("The same memory twice is one buffer, in either order") {
  const auto reversed = Interface::fromSource(
      "kernel void next(global float* y, const global float* x) { size_t i = get_global_id(0); y[i] = x[i] + "
      "1; }");
  Floats v = ramp(8);
  basics().runKernel("next", 0, v, v);
  reversed.runKernel("next", 0, v, v);
  reversed.runKernel("next", 0, out(v), in(v));
  CHECK(v == ramp(8, 3.f));

  const clrun::span<float> front(v.data(), 4), middle(v.data() + 2, 4);
  CHECK_REFUSED(ArgumentError, basics().runKernel("next", 0, front, middle), "partly overlaps", "in()");
  Floats sum(4);
  basics().runKernel("add", 0, front, middle, sum);
  CHECK(sum == Floats{8, 10, 12, 14});
}

TEST_CASE("An empty output runs nothing, and an empty side array is a null pointer") {
  const auto kernels = Interface::fromSource(
      "kernel void k(const global int* side, global int* o) { o[get_global_id(0)] = side ? *side : 5; }");
  Ints none, o(2);
  const std::uint64_t launches = kernels.context().stats().launches;
  kernels.runKernel("k", 0, o, none);
  kernels.runKernelAsync("k", Range{4, 0}, none, o).wait();
  CHECK(kernels.context().stats().launches == launches);
  kernels.runKernel("k", 0, Ints{1}, o);
  CHECK(o == Ints{1, 1});
  for (const clrun::Arg& nothing :
       {clrun::Arg(none), clrun::Arg(nullptr), clrun::Arg(Buffer<int>(Context(), 0))}) {
    if (isOn("clvk")) {
      CHECK_REFUSED(ArgumentError, kernels.runKernel("k", 0, nothing, o), "has no null pointers");
      continue;
    }
    o = {0, 0};
    kernels.runKernel("k", 0, nothing, o);
    CHECK(o == Ints{5, 5});
  }
}

TEST_CASE("A list built at run time owns its temporaries") {
  Floats sum(3);
  std::vector<clrun::Arg> args;
  args.emplace_back(Floats{1, 2, 3});
  args.push_back(in(Wrapped{"temporary", {10, 20, 30}}));
  args.emplace_back(sum);
  basics().runKernel("add", 0, args);
  CHECK(sum == Floats{11, 22, 33});
}

TEST_CASE("A kernel may take seventy arguments") {
  std::string source = "kernel void sum(global int* o", body;
  Ints o(1);
  std::vector<clrun::Arg> args{o};
  for (int i = 1; i < 70; ++i) {
    source += ", int a" + std::to_string(i);
    body += " + a" + std::to_string(i);
    args.emplace_back(i);
  }
  Interface::fromSource(source + ") { *o = 0" + body + "; }").runKernel("sum", 0, args);
  CHECK(o[0] == 69 * 70 / 2);
}

TEST_CASE("An array less aligned than the kernel's type works") {
  const std::string source = GENERATE(
      "kernel void k(global float16* v) { v[get_global_id(0)] += 1; }",
      "kernel void k(global float* v) { ((global float16* restrict)v)[get_global_id(0)] += 1; }",
      "typedef global float16* P;\nkernel void k(global float* v) { ((P)v)[get_global_id(0)] += 1; }",
      "#define P global float16*\nkernel void k(global float* v) { ((P)v)[get_global_id(0)] += 1; }",
      "kernel void k(global void* v) { global float16* p = v; p[get_global_id(0)] += 1; }");
  const auto kernels = Interface::fromSource(source);
  Floats storage(80);
  for (std::size_t shift = 0; shift < 16; ++shift) {
    kernels.runKernel("k", Range{4}, clrun::span(storage.data() + shift, 64));
  }
  CHECK(storage[0] == 1);
  CHECK(storage[40] == 16);
  CHECK(storage[79] == 0);
}

TEST_CASE("An array past the device's limit that cannot be cut is refused, and the next launch works") {
  const Interface kernels = basics();
  const std::size_t limit = kernels.context().device().maxAllocSize();
  Floats v(4);
  CHECK_REFUSED(ArgumentError,
                kernels.runKernel("raise", 0, clrun::unchecked(clrun::span(v.data(), limit / 4 + 1))),
                std::to_string(limit / 4 * 4 + 4), std::to_string(limit));
  CHECK_REFUSED(ArgumentError, Buffer<char>(kernels.context(), limit + 1), std::to_string(limit + 1),
                std::to_string(limit));
  CHECK_REFUSED(ArgumentError, Buffer<double>(kernels.context(), SIZE_MAX / 4), "overflow");
  kernels.runKernel("raise", 0, v);
  CHECK(v == Floats(4, 1));
}

TEST_CASE("Local and constant memory work up to the limit, and not past it") {
  const auto kernels = Interface::fromSource(R"(
    kernel void scratch(local uchar* s, uint last, global int* o) { s[last] = 7; barrier(CLK_LOCAL_MEM_FENCE); *o = s[last]; }
    kernel void table(constant uchar* t, uint last, global int* o) { *o = t[last]; })");
  const std::size_t local = kernels.context().device().localMemSize();
  const std::size_t constant = kernels.context().device().constantMemSize();
  // NVIDIA keeps a byte for itself.
  const std::size_t room =
      local -
      static_cast<std::size_t>(kernels.kernel("scratch").cl().getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(
          kernels.context().device().cl()));
  const Range one = Range{1}.block(1);
  int o = 0;
  CHECK_REFUSED(ArgumentError, kernels.runKernel("scratch", one, clrun::local<char>(room + 1), 0, out(o)),
                std::to_string(local));
  CHECK_REFUSED(ArgumentError, kernels.runKernel("scratch", one, Floats(1), 0, out(o)), "clrun::local<T>");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("scratch", one, clrun::local<float>(1), 0, out(o)),
                "local memory of float");
  kernels.runKernel("scratch", one, clrun::local<char>(room), room - 1, out(o));
  CHECK(o == 7);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("table", one, std::vector<char>(constant + 1), 0, out(o)),
                std::to_string(constant));
  kernels.runKernel("table", one, std::vector<char>(constant, 9), constant - 1, out(o));
  CHECK(o == 9);
}

}  // namespace test
