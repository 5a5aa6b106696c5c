// Kernel::with().

#include "support/test.hpp"

namespace test {

static clrun::Kernel lookUp(const Context& context = Context()) {
  return context
      .compile(
          "kernel void k(const global int* table, int radius, global int* o, uchar shift) {"
          "  o[get_global_id(0)] = table[get_global_id(0) + radius] + shift; }")
      .kernel("k");
}

TEST_CASE("with() gives a kernel of the remaining parameters") {
  const clrun::Kernel whole = lookUp(), part = whole.with("radius", 1).with("table", Ints{1, 2, 3});
  CHECK(part.signature().str() == "k(global int* o, uchar shift)");
  CHECK(whole.signature().size() == 4);
  Ints o(2);
  part(0, o, 10);
  CHECK(o == Ints{12, 13});
  part.with("radius", 0).on(Context().newQueue()).async(0, std::vector<clrun::Arg>{o, 20}).wait();
  CHECK(o == Ints{21, 22});
  part.with("o", std::ref(o)).with("shift", clrun::fixed(0))(0);
  CHECK(o == Ints{2, 3});
  CHECK_REFUSED(ArgumentError, part(0, o), "k(global int* o, uchar shift)", "takes 2", "got 1");
  CHECK_REFUSED(RangeError, part.with("radius", 2)(0, o, 0), "'table'", "would");
}

TEST_CASE("with() checks the name and the argument at once") {
  const clrun::Kernel kernel = lookUp();
  CHECK_REFUSED(ArgumentError, (void)kernel.with("raduis", 1), "no parameter 'raduis'",
                "did you mean 'radius'");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("O", 1), "did you mean 'o'");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("shift", 256), "'shift'", "cannot hold 256");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("table", Floats(2)), "'table'", "array of int");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("table", Buffer<int>(freshContext(), 2)),
                "another OpenCL context");
  CHECK_REFUSED(clrun::Error, (void)clrun::Kernel().with("x", 1), "Kernel");
}

TEST_CASE("with() copies a value, shares a buffer and follows a named container") {
  int radius = 0;
  Ints table, o(1);
  const clrun::Kernel kernel =
      lookUp().with("radius", radius).with("table", std::ref(table)).with("shift", 0);
  ++radius;
  table = {5, 6};
  kernel(0, o);
  CHECK(o[0] == 5);
  const clrun::Kernel onBuffer = [&] {
    const Buffer<int> buffer(Context(), 1, 0);
    const clrun::Mapped<int> mapped = buffer.map();
    const clrun::Kernel held = kernel.with("table", buffer);
    mapped[0] = 8;
    return held;
  }();
  onBuffer(0, o);
  CHECK(o[0] == 8);
}

TEST_CASE("with() follows what std::ref names, and owns or copies everything else") {
  const clrun::Kernel kernel = Interface::fromSource(R"(
    kernel void k(global float* y, global float* state, float2 p, float t) { *y = (*state += 1) + p.x + t; })")
                                   .kernel("k");
  std::array<float, 2> p{10, 0};
  float t = 0;
  const clrun::Kernel held = kernel.with("state", Floats(1)).with("p", p).with("t", std::ref(t));
  p[0] = 90;
  t = 100;
  Floats y(1);
  held(Range{1}, y);
  held.async(Range{1}, y).wait();
  held(Range{1}, y);
  CHECK(y[0] == 113);

  CHECK_REFUSED(ArgumentError, kernel.with("state", p)(Range{1}, y, p, t), "'state'", "std::ref");
  kernel.with("state", std::ref(p))(Range{1}, y, cl_float2{}, t);
  CHECK(p[0] == 91);
}

TEST_CASE("with() follows a buffer that is both tagged and given by std::ref") {
  Buffer<float> x(Context(), 4), y(Context(), 4);
  const clrun::Kernel step = basics().kernel("next").with("x", in(std::ref(x))).with("y", out(std::ref(y)));
  for (int round = 0; round < 5; ++round) {
    step(0);
    std::swap(x, y);
  }
  CHECK(x.read() == Floats(4, 5));
}

// A repeated call reuses its plan, so each of these differs from the one before in one thing.
TEST_CASE("A call that is nearly the same as the last one is planned for itself") {
  const Context context = freshContext();
  const clrun::Kernel add =
      context.compile("kernel void k(global int* y, int n) { y[get_global_id(0)] += n; }").kernel("k");
  Buffer<int> y(context, 4), other(context, 4);
  const auto twice = [&](const auto& range, auto&& array, auto n) {
    add(range, array, n);
    add(range, array, n);
  };
  twice(0, y, 1);
  twice(0, y, 2);
  twice(0, other, 2);
  twice(Range{2}, y, 2);
  twice(Range{2}.offset(2), y, 2);
  twice(Range{4}, y, 1);
  twice(Range{4}, in(y), 1);
  CHECK(y.read() == Ints(4, 12));
  CHECK(other.read() == Ints(4, 4));

  twice(0, y, -1);
  CHECK_REFUSED(ArgumentError, add(0, y, ~cl_ulong{0}), "cannot hold");
  {
    const auto mapped = y.map();
    CHECK_REFUSED(ArgumentError, add(0, y, -1), "is mapped");
  }
  add.async(0, y, -1).wait();
  CHECK(y.read() == Ints(4, 9));

  const Buffer<int> at(context, 1, 1);
  const clrun::Kernel peek =
      context.compile("kernel void k(global int* y, global int* at) { y[0] = y[*at]; }").kernel("k");
  const Buffer<int> part = y.slice(0, 2);
  peek(Range{1}, part, at);
  at.fill(3);
  context.setDebug(true);
  CHECK_THROWS_AS(peek(Range{1}, part, at), clrun::BoundsError);
}

TEST_CASE("check() gives a call's verdict, and runs nothing") {
  const Context context = freshContext();
  const clrun::Program program = context.compile(R"(
    kernel void raise(global int* y) { y[get_global_id(0)] += 1; }
    kernel void count(global int* x, global int* n) { if (x[get_global_id(0)] > 0) n[0]++; }
    kernel void hidden(global int* y) { y[0] = __builtin_choose_expr(1, 3, 4); })");
  Ints y(8), n(1);
  const clrun::CheckResult clean = program.kernel("raise").check(0, y);
  CHECK((clean.whyUnchecked.empty() && clean.findings == 0 && !clean.needsData && !clean.usesVariables));
  CHECK(program.kernel("count").check(Range{8}, y, n).needsData);
  CHECK(has(program.kernel("hidden").check(Range{1}, y).whyUnchecked, "__builtin_choose_expr"));
  CHECK_REFUSED(RangeError, program.kernel("raise").check(Range{9}, y), "element 8");
  context.setDebug(true);
  CHECK_REFUSED(clrun::BoundsError, program.kernel("raise").check(Range{9}, y), "element 8");
  context.onFinding([](const clrun::Error& /*finding*/) { return true; });
  CHECK(program.kernel("raise").check(Range{9}, y).findings == 1);
  CHECK(context.stats().launches == 0);
  CHECK(y == Ints(8));
}

}  // namespace test
