// Where only data can settle a suspicion, the device decides.

#include <clrun/detail/transfer/queue_state.hpp>
#include <future>

#include "../../support/bodies.hpp"

namespace test {

using clrun::BoundsError;

TEST_CASE("The same call runs on harmless data, and throws on the rest", "[unsafe]") {
  const Mistake suspects[] = {
      {"if (a[i] > 0) y[i + n] = 1;", "wrote element 1"},
      {"for (int t = 0; t < 4; ++t) { if (a[i] == 0) break; y[i] += x[i - t]; }", "read element -"},
      {"for (int t = 0; t < a[i]; ++t) y[i] += x[4 * t];", "x[4 * t]"},
      {"float s = 0; if (a[i] > 0) s = x[i + 1]; if (n > 0) y[i] = s;", "read element 128"},
      {"if (a[i] > 0) { int k = i + n; while (a[k] != 1000) ++k; b[i] = k; }", "a[k]"},
      {"b[i / 2] = 0; if (i & 1) b[i / 2] = a[i];", "both write"},
      {"if (a[i] > 0) b[0]++;", "both write element 0"},
      {"if (a[i] > 0) b[a[i] & 3] += 1;", "both write"},
      {"vstore2((int2)a[i], i / 2, b);", "both write"},
      {"local int t[16]; t[l / 4] = a[i]; WAIT; b[i] = t[l / 4];", "of local 't'"}};
  Bodies bodies(Bodies::of(suspects));
  for (std::size_t i = 0; i < (hasShadows() ? std::size(suspects) : 5); ++i) {
    CAPTURE(suspects[i].body);
    bodies.reset();
    CHECK_REFUSED(clrun::KernelError, bodies.run(i, Range{128}.block(32)), suspects[i].words,
                  "arrays may have changed");
    bodies.a.assign(128, 0);
    CHECK_NOTHROW(bodies.run(i, Range{128}.block(32)));
  }
}

TEST_CASE("An index from floating-point arithmetic is watched, and a gather is not", "[unsafe]") {
  Bodies bodies({"y[i] = x[(int)round(i * (n / 100.1f))];", "if (a[i] > 0) y[i] = x[a[i]];"});
  bodies.run(0, Range{128}, 100);
  CHECK(bodies.y[127] == bodies.x[127]);
  CHECK_REFUSED(BoundsError, bodies.run(0, Range{128}, 101), "read element 128 of argument 3", "unchecked()");
  const clrun::Stats before = bodies.context.stats();
  bodies.run(1, Range{128}.block(32));
  CHECK(bodies.context.stats().builds + bodies.context.stats().cacheHits == before.builds + before.cacheHits);
}

struct Stencil {
  explicit Stencil(std::size_t items = 256) : flags(items, 1), x(ramp(items)), y(items, -1) {
    flags.front() = flags.back() = 0;
  }

  bool isRight(const Floats& results) const {
    Floats expected = x;
    expected.front() = expected.back() = -1;
    return results == expected;
  }

  Context context = freshContext();
  clrun::Kernel kernel = context
                             .compile(R"(
    kernel void k(global const int* flags, global const float* x, global float* y) {
      size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
      if (flags[i]) y[i] = (x[i - 1] + x[i + 1]) / 2;
    })")
                             .kernel("k");
  Ints flags;
  Floats x, y;
  Range range = Range{flags.size()}.block(32);
};

TEST_CASE_METHOD(Stencil, "A launch on buffers does not wait, and the next wait throws once", "[large]") {
  const Buffer<float> source(context, x), target(context, y);
  const Buffer<int> right(context, flags), wrong(context, flags.size(), 1);
  kernel(range, right, source, target);
  CHECK(isRight(target.read()));
  {
    const Gate gate(context);
    for (int turn = 0; turn < 300; ++turn) kernel(range, turn == 7 ? wrong : right, source, target);
  }
  CHECK_REFUSED(BoundsError, target.read(), "k(...): an item read element", "'x'");
  context.finish();

  kernel.on(context.newQueue())(range, wrong, source, target);
  CHECK_REFUSED(BoundsError, target.read(), "'x'");
  context.onFinding([](const clrun::Error& /*finding*/) { return true; });
  kernel(range, wrong, source, target);
  CHECK(target.read()[1] == 1);
}

TEST_CASE_METHOD(Stencil, "An asynchronous call's Event and its callbacks hear of the finding") {
  kernel.async(range, flags, x, y).wait();
  CHECK(isRight(y));
  flags.back() = 1;
  const clrun::Event event = kernel.async(range, flags, x, y);
  CHECK_REFUSED(BoundsError, event.wait(), "element 256");
  CHECK_REFUSED(BoundsError, event.wait(), "element 256");
  bool hasFailed = false;
  kernel.async(range, flags, x, y).then([&](const std::exception_ptr& failure) {
    hasFailed = failure != nullptr;
  });
  context.finish();
  CHECK(hasFailed);
}

TEST_CASE_METHOD(Stencil, "A call that waits keeps its finding from other threads", "[large]") {
  const Ints wrong(flags.size(), 1);
  const auto countFailures = [&](const Ints& given) {
    Floats results = y;
    int failures = 0;
    for (int turn = 0; turn < 100; ++turn)
      failures += has(messageOf<BoundsError>([&] { kernel(range, given, x, results); }), "'x'") ? 1 : 0;
    return failures;
  };
  auto other = std::async(std::launch::async, countFailures, wrong);
  CHECK(countFailures(flags) == 0);
  CHECK(other.get() == 100);
}

TEST_CASE("A watch works on a large range, on odd slices, in pieces and in debug mode", "[large]") {
  Stencil large(1 << 16);
  const Buffer<float> memory(large.context, large.x.size() + 1);
  const Buffer<float> slice = memory.slice(1, large.x.size());
  slice.write(large.x);
  const auto tryBothWays = [&](const auto& source) {
    large.flags.back() = 0;
    large.y.assign(large.y.size(), -1);
    large.kernel(large.range, large.flags, source, large.y);
    CHECK(large.isRight(large.y));
    large.flags.back() = 1;
    CHECK_REFUSED(BoundsError, large.kernel(large.range, large.flags, source, large.y), "65536");
  };
  tryBothWays(large.x);
  tryBothWays(slice);
  large.context.internal()->context.cutLimits = {0, 1 << 17, 1 << 12, 1};
  const std::uint64_t before = large.context.stats().launches;
  tryBothWays(large.x);
  CHECK(large.context.stats().launches > before + 2);
  large.context.onDebugNote([](const std::string& /*note*/) {});
  large.context.setDebug(true);
  tryBothWays(large.x);
}

TEST_CASE("One finding of the device hides neither another access nor another kernel", "[unsafe]") {
  Bodies bodies({"if (a[i] >= 0) { y[i + 1] = 1; b[i + 1] = 1; }", "if (a[i] >= 0) y[i + 1] = 1;"});
  for (const char* allowed : {"'y'", "'b'"}) {
    bodies.context.onFinding([=](const clrun::Error& finding) { return has(finding.what(), allowed); });
    CHECK_REFUSED(BoundsError, bodies.run(0, Range{128}.block(32)), "element 128");
  }
  bodies.context.onFinding(nullptr);
  const Buffer<int> ints(bodies.context, 128);
  const Buffer<float> floats(bodies.context, 128);
  for (const std::size_t kernel : {1U, 1U, 0U})
    bodies.kernel(kernel)(Range{128}.block(32), in(bodies.a), ints, in(bodies.x), floats, 0);
  CHECK_REFUSED(BoundsError, bodies.context.finish(), "k1(");
  CHECK_REFUSED(BoundsError, bodies.context.finish(), "k0(");
  CHECK_NOTHROW(bodies.context.finish());
}

}  // namespace test
