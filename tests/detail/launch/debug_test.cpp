#include <thread>

#include "../../support/system.hpp"

namespace test {

struct Debugged {
  Debugged() {
    context.setDebug(true);
    context.onDebugNote([this](const std::string& note) { notes.push_back(note); });
  }

  std::vector<std::string> notes;
  Context context = freshContext();
  Interface kernels{context.compile(std::string(kBasics) +
                                    "kernel void poke(int at, global float* v) { v[0] = 5; v[at] = 1; }")};
};

TEST_CASE_METHOD(Debugged, "A write outside an array is named, and harms nothing", "[unsafe]") {
  Floats host(30);
  const clrun::span<float> view(host.data() + 10, 10);
  Buffer<float> whole(context, 1000, 0.f);
  for (const clrun::Arg& target : {clrun::Arg(view), clrun::Arg(whole.slice(0, 10))}) {
    CHECK_REFUSED(clrun::BoundsError, kernels.runKernel("poke", Range{1}, 10, target),
                  "poke wrote as far as 1 element past the end", "'v'", "range 1", "the number 10");
    CHECK_REFUSED(clrun::BoundsError, kernels.runKernelAsync("poke", Range{1}, 14, target),
                  "5 elements past the end");
    CHECK_REFUSED(clrun::BoundsError, kernels.runKernel("poke", Range{1}, -3, target),
                  "3 elements before the start");
    CHECK_REFUSED(clrun::BoundsError, kernels.runKernel("raise", Range{12}, target),
                  "2 elements past the end");
  }
  CHECK(host == Floats(30));
  CHECK(whole.read() == Floats(1000));
  kernels.runKernel("poke", Range{1}, 9, view);
  CHECK(host[19] == 1);
}

TEST_CASE_METHOD(Debugged, "A forgotten guard is caught, whatever the kernel computes", "[unsafe]") {
  const std::string body = GENERATE("y[i] = x[i]", "y[i] += 0.5f", "y[i] *= 2", "y[i] = fmax(x[i], 0)");
  const std::string source =
      "kernel void k(const global T* x, global T* y) { size_t i = get_global_id(0); " + body + "; }";
  const auto run = [&](const char* type, auto values) {
    context.compile(source, BuildOptions{}.define("T", type))
        .kernel("k")(Range{10}.block(8).roundUp(), decltype(values)(values), values);
  };
  CHECK_REFUSED(clrun::BoundsError, run("float", Floats(10)), "6 elements past the end");
  CHECK_REFUSED(clrun::BoundsError, run("double", std::vector<double>(10)), "6 elements past the end");
}

TEST_CASE_METHOD(Debugged, "Likely slips get a note") {
  const Floats fixed(4);
  Floats y(4);
  kernels.runKernel("raise", Range{4}, fixed);
  context.compile("kernel void idle(global float* v) {}").kernel("idle")(Range{1}, Floats());
  clrun::DeviceGroup(context).compile(kBasics).runKernel("next", 0, fixed, clrun::split(y));
  REQUIRE(notes.size() == 3);
  CHECK(has(notes[0], "is lost"));
  CHECK(has(notes[1], "null pointer"));
  CHECK(has(notes[2], "not split"));
}

TEST_CASE_METHOD(Debugged, "Unwritten outputs are poisoned and reported once") {
  Floats y(10);
  for (int turn = 0; turn < 2; ++turn) kernels.runKernel("next", Range{7}, ramp(10), out(y));
  REQUIRE(notes.size() == 1);
  CHECK(missingFrom(notes[0], {"next", "'y'", "3 of its 10", "index 7"}) == kNothing);
  CHECK(y[6] == 7);
  CHECK(std::isnan(y[7]));
  CHECK(std::isnan(Buffer<double>(context, 2).read()[1]));
}

TEST_CASE_METHOD(Debugged, "An array that comes back unchanged gets a suggestion") {
  const clrun::Kernel copy = context
                                 .compile(
                                     "kernel void copy(global float* x, global float* y) { "
                                     "y[get_global_id(0)] = x[get_global_id(0)]; }")
                                 .kernel("copy");
  Floats x = ramp(4, 1.f), y(4);
  copy(0, in(x), out(y));
  CHECK(notes.empty());
  copy(0, x, out(y));
  REQUIRE(notes.size() == 1);
  CHECK(missingFrom(notes[0], {"copy", "'x'", "const", "in()"}) == kNothing);
}

TEST_CASE_METHOD(Debugged, "A right program gives the same results in debug mode") {
  Floats v = ramp(100);
  Buffer<float> resident(context, v);
  kernels.runKernel("next", 7, v, v);
  kernels.runKernel("add", 0, resident, v, resident);
  CHECK(kernels.runKernelAsync("next", 0, resident, out(v)).ready());
  CHECK(v[99] == 200);
  CHECK(notes.empty());
}

TEST_CASE("CLRUN_DEBUG switches debug mode on") {
  const Variable on("CLRUN_DEBUG", "1");
  CHECK(freshContext().debug());
  const Variable off("CLRUN_DEBUG", "0");
  CHECK_FALSE(freshContext().debug());
}

TEST_CASE_METHOD(Debugged, "Debug mode loses no write under threads", "[large]") {
  const Buffer<float> total(context, 1, 0.f), sink(context, 1);
  const auto often = [](const auto& action) {
    return std::thread([action] {
      for (int i = 0; i < 300; ++i) action();
    });
  };
  const auto raise = [&] { kernels.runKernel("raise", 0, total); };
  std::thread threads[] = {often(raise), often(raise),
                           often([&] { kernels.runKernel("next", 0, total, sink); })};
  for (std::thread& thread : threads) thread.join();
  CHECK(total.read() == Floats{600});

  const Buffer<float> other(context, 1, 0.f);
  std::thread reader = often([&] { kernels.kernel("next").on(context)(0, other, sink); });
  int lost = 0;
  for (float value = 1; value < 300; ++value) lost += (other.write({value}), other.read()[0] != value);
  reader.join();
  CHECK(lost == 0);
}

TEST_CASE_METHOD(Debugged, "An overrun in a split launch is a BoundsError", "[unsafe]") {
  Floats v(100);
  const auto group =
      clrun::DeviceGroup(context).compile("kernel void k(global float* v) { v[get_global_id(0) + 1] = 1; }");
  CHECK_REFUSED(clrun::BoundsError, group.runKernel("k", 0, clrun::split(v)), "past the end",
                "complete: none");
  CHECK(v == Floats(100));
}

}  // namespace test
