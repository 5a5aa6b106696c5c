#include <clrun/detail/program/program_state.hpp>
#include <cmath>
#include <thread>

#include "../../support/system.hpp"

namespace test {

struct Debugged {
  Debugged() {
    context.setDebug(true);
    context.onDebugNote([this](const std::string& note) {
      if (!isAboutTheDevice(note)) notes.push_back(note);
    });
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
  if (hasDouble())
    CHECK_REFUSED(clrun::BoundsError, run("double", std::vector<double>(10)), "6 elements past the end");
}

TEST_CASE_METHOD(Debugged, "Likely slips get a note") {
  const Floats fixed(4);
  Floats y(4);
  context
      .compile(
          "kernel void k(global float* x, global float* y) { int i = get_global_id(0); if (x[i] == 0) x[i] = "
          "1; y[i] = 1; }")
      .kernel("k")(Range{4}, fixed, y);
  y.assign(4, 0);
  context.compile("kernel void idle(global float* v) {}").kernel("idle")(Range{1}, Floats());
  clrun::DeviceGroup(context).compile(kBasics, BuildOptions{}.analyse(false)).runKernel("next", 0, fixed, y);
  REQUIRE(notes.size() == 3);
  CHECK(has(notes[0], "is lost"));
  CHECK(has(notes[1], "null pointer"));
  CHECK(has(notes[2], "are not checked"));
}

TEST_CASE_METHOD(Debugged, "An out() array that has to be sent is reported once") {
  Floats y(10, 3);
  for (int turn = 0; turn < 2; ++turn) kernels.runKernel("next", Range{7}, ramp(10), out(y));
  REQUIRE(notes.size() == 1);
  CHECK(missingFrom(notes[0], {"next", "'y'", "does not write all of it"}) == kNothing);
  CHECK((y[6] == 7 && y[7] == 3));
}

TEST_CASE_METHOD(Debugged, "An array that comes back unchanged gets a suggestion") {
  const clrun::Kernel copy = context
                                 .compile(
                                     "kernel void copy(global float* x, global float* y) { "
                                     "y[get_global_id(0)] = x[get_global_id(0)]; if (*x < 0) *x = 0; }")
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

TEST_CASE_METHOD(Debugged, "An overrun in a group's launch is a BoundsError", "[unsafe]") {
  Floats v(100);
  const auto group =
      clrun::DeviceGroup(context).compile("kernel void k(global float* v) { v[get_global_id(0) + 1] = 1; }");
  CHECK_REFUSED(clrun::BoundsError, group.runKernel("k", 0, v), "past the end");
  CHECK(v == Floats(100));
}

TEST_CASE_METHOD(Debugged, "A read outside an array is named, also through an index from data") {
  const clrun::Program program = context.compile(R"(
    typedef struct { int key; float value; } Entry;
    float fetch(const global float* p, int at) { return p[at]; }
    float one(void) { return 1; }
    kernel void other(global float* x) { *x = one(); }
    kernel void gather(global int* at, global float* x, constant float* table, global Entry* e, global float* y) {
      y[0] = fetch(x, at[0]) + table[at[1]] + (e + at[2])->value + vload2(at[3], x).y + one();
      atomic_inc(at + at[4]);
    })");
  struct Entry {
    int key;
    float value;
  };
  Floats x{1, 2, 3, 4}, y{-1};
  const auto run = [&](Ints at) {
    program.kernel("gather")(Range{1}, at, x, Floats{10, 20}, std::vector<Entry>{{0, 100}}, y);
  };
  CHECK_REFUSED(clrun::BoundsError, run({4, 0, 0, 0, 0}),
                "gather read as far as 1 element past the end of argument 2 'x'", "<source>:3: p[at]");
  CHECK_REFUSED(clrun::BoundsError, run({50'000'000, 0, 0, 0, 0}), "'x' (index 50000000 of 4");
  CHECK_REFUSED(clrun::BoundsError, run({0, -2, 0, 0, 0}),
                "2 elements before the start of argument 3 'table'");
  CHECK_REFUSED(clrun::BoundsError, run({0, 0, 1, 0, 0}), "read", "'e'");
  CHECK_REFUSED(clrun::BoundsError, run({0, 0, 0, 2, 0}), "2 elements past the end of argument 2 'x'");
  CHECK_REFUSED(clrun::BoundsError, run({0, 0, 0, 0, 9'000'000}), "wrote", "'at'");
  CHECK(y[0] == -1);
  run({3, 1, 0, 1, 0});
  CHECK(y[0] == 129);
  CHECK(notes.empty());
  CHECK_REFUSED(clrun::BoundsError, kernels.runKernel("next", 0, Floats(), y), "read", "'x'");
}

TEST_CASE_METHOD(Debugged, "A kernel that cannot be followed still has its guards, and says what is missing",
                 "[unsafe]") {
  const clrun::Kernel jump =
      context.compile("kernel void k(int at, global float* v) { v[at] = __builtin_choose_expr(1, 1, 2); }")
          .kernel("k");
  CHECK_REFUSED(clrun::BoundsError, jump(Range{1}, 5, in(Floats(4))), "2 elements past the end");
  jump(Range{1}, 3, in(Floats(4)));
  REQUIRE(notes.size() == 1);
  CHECK(has(notes[0], "are not checked"));
}

TEST_CASE_METHOD(Debugged, "Debug mode catches a wrong proof") {
  clrun::detail::KernelState& scribble = kernels.program().internal()->find("scribble");
  Floats x(4), y(4);
  const_cast<clrun::Parameter&>(scribble.signature[0]).mayWrite = false;
  CHECK_REFUSED(clrun::Error, kernels.runKernel("scribble", 0, x, y), "'x' was changed", "CLRUN_ANALYSE=0");
  CHECK_REFUSED(clrun::Error, kernels.runKernel("scribble", 0, Buffer<float>(context, x), y),
                "'x' was changed");

  kernels.runKernel("next", Range{3}, x, y);
  kernels.program().internal()->find("next").facts.sureWrites[0].end += 4;
  kernels.runKernel("next", Range{3}, x, y);
  REQUIRE(notes.size() == 1);
  CHECK(missingFrom(notes[0], {"'y' was not sent", "1 of its 4", "index 3"}) == kNothing);
}

TEST_CASE_METHOD(Debugged, "The checked copy tests only the bytes that are touched, at any depth") {
  const clrun::Program program = context.compile(R"(
    typedef struct { int count; int items[400]; } List;
    int same(int i) { return i; }
    kernel void k(global int* a, global int* b) {
      global List* list = (global List*)a;
      vstore2((int2){list->count, list->items[b[1]]}, 0, b);
      b[0] += a[a[a[a[a[a[a[a[a[a[a[a[a[a[same(0)]]]]]]]]]]]]]];
    })");
  Ints b{0, 1};
  program.kernel("k")(Range{1}, Ints{0, 5, 6}, b);
  CHECK(b == Ints{0, 6});
  CHECK_REFUSED(clrun::BoundsError, program.kernel("k")(Range{1}, Ints{0, 5, 6}, b), "index 7 of 3");
  CHECK(notes.empty());
}

}  // namespace test
