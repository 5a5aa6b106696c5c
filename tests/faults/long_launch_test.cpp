// What other threads, handlers and watchdogs see of a launch that is cut.

#include <future>

#include "../support/test.hpp"
#include "driver.hpp"

namespace test {

using namespace std::chrono_literals;

// Each item adds 1 to its element, after `n` steps that the compiler cannot skip.
constexpr const char* kBusy = R"(
kernel void k(global const int* x, global int* y, int n) {
  uint v = x[0];
  for (int t = 0; t < n; ++t) v = v * v + t;
  y[get_global_id(0)] += n > 0 && v == 0x12345678 ? 2 : 1;
})";

// The limit only keeps a deadlock from hanging the test.
template <class T>
bool endsAtAll(const std::future<T>& future) {
  return future.wait_for(60s) == std::future_status::ready;
}

inline long launchesSoFar() { return fault::callsOf("clEnqueueNDRangeKernel"); }

struct Handled {
  static constexpr int kSteps = 30'000;

  Context context = freshContext();
  clrun::Kernel kernel = context.compile(kBusy).kernel("k");
  Buffer<int> x{context, 1, 3}, y{context, 4096};
};

TEST_CASE("A call that overlaps its transfers lets another queue read its input") {
  const fault::Scope scope;
  fault::poseAs("reaching");
  const Context context(clrun::selectDevice()), side = context.newQueue();
  const clrun::Kernel kernel = context.compile(kBusy).kernel("k");
  const Buffer<int> table(context, 16, 1);
  Ints y(4 << 20);
  for (int call = 0; call < 3; ++call) kernel(0, table, y, 1);

  std::future<void> call;
  Gate gate(context);
  const long before = launchesSoFar();
  call = std::async(std::launch::async, [&] { kernel(0, table, y, 1); });
  std::this_thread::sleep_for(200ms);
  auto read = std::async(std::launch::async, [&] { return table.on(side).read(); });
  CHECK(endsAtAll(read));
  gate.open();
  call.get();
  CHECK(launchesSoFar() > before + 1);
  CHECK(read.get() == Ints(16, 1));
  CHECK(y == Ints(y.size(), 4));
}

TEST_CASE_METHOD(Handled, "A progress handler can wait for a thread that reads the launch's buffers") {
  const Buffer<int> seen = GENERATE(false, true) ? x : y;
  std::future<Ints> read;
  bool hasEnded = false;
  context.onProgress([&](const std::string&, double) {
    if (read.valid()) return true;
    read = std::async(std::launch::async, [&] { return seen.read(); });
    hasEnded = endsAtAll(read);
    return true;
  });
  kernel(0, x, y, kSteps);
  CHECK(hasEnded);
  CHECK(y.read() == Ints(4096, 1));
}

TEST_CASE_METHOD(Handled, "A progress handler can replace a buffer that was passed") {
  int reports = 0;
  context.onProgress([&](const std::string&, double) {
    y = Buffer<int>(context, 4096);
    context.trim();
    return ++reports != 0;
  });
  kernel(0, x, y, kSteps);
  CHECK(reports > 0);
  CHECK(y.read() == Ints(4096, 0));
}

TEST_CASE_METHOD(Handled, "A progress handler is not called for a launch of its own") {
  int reports = 0;
  Ints inner(4096);
  context.onProgress([&](const std::string&, double) {
    if (++reports == 1) kernel(0, x, inner, kSteps);
    return false;
  });
  CHECK_THROWS_AS(kernel(0, x, y, kSteps), clrun::SplitError);
  CHECK(reports == 1);
  CHECK(inner == Ints(4096, 1));
}

TEST_CASE("Handlers and callbacks that capture the library's objects leak nothing") {
  const long before = fault::liveHandles();
  {
    const Context context = freshContext();
    const Buffer<float> v(context, 8);
    context.onProgress([v](const std::string&, double) { return !v.empty(); });
    context.onDebugNote([v](const std::string&) {});
    const auto event = std::make_shared<clrun::Event>(basics(context).runKernelAsync("raise", 0, v));
    event->then([event](const std::exception_ptr&) { event->wait(); });
    context.finish();
    CHECK(v.read() == Floats(8, 1));
  }
  CHECK(fault::liveHandles() == before);
}

TEST_CASE("Switching debug mode off does not spoil a launch that is under way") {
  const Context context = freshContext();
  const clrun::Kernel kernel = context.compile(kBusy).kernel("k");
  const Buffer<int> y(context, 400);
  Ints x{0};
  context.onDebugNote([](const std::string& /*note*/) {});
  kernel(Range{1}, x, in(Ints(1)), 0);

  Gate gate(context);
  const clrun::Event earlier = kernel.async(Range{1}, Ints(1), x, 0);
  context.setDebug(true);
  const auto other = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(500ms);
    context.setDebug(false);
    gate.open();
  });
  kernel(Range{64}, x, y.slice(167, 64), 0);
  Ints expected(400);
  std::fill_n(&expected[167], 64, 1);
  CHECK(y.read() == expected);
}

TEST_CASE("An async call is cut when the device has no room, as a blocking one is") {
  const fault::Scope scope;
  fault::poseAs("discrete");
  fault::settings().globalMem = 64 << 20;
  const Context context(clrun::selectDevice());
  const Interface kernels = basics(context);
  Floats v(3 << 20), first(1 << 19);
  for (int call = 0; call < 4; ++call) {
    context.trim();
    kernels.runKernel("raise", 0, first);
  }
  fault::settings().memoryLimit = fault::liveBufferBytes() + (4 << 20);
  kernels.runKernel("raise", 0, v);
  kernels.runKernelAsync("raise", 0, v).wait();
  CHECK(v == Floats(v.size(), 2));
}

TEST_CASE("Under a watchdog, a short launch stays whole though its integers change") {
  const fault::Scope scope;
  fault::poseAs("discrete");
  fault::settings().hasWatchdog = true;
  const bool isAsync = GENERATE(false, true);
  constexpr int kItems = 1 << 14, kHalf = kItems + 16;
  const Context context(clrun::selectDevice());
  const Buffer<float> a(context, 2 * kHalf);
  const clrun::Kernel kernel = context
                                   .compile(R"(
    kernel void k(global float* a, int from, int to) {
      float s = 0;
      for (int j = 0; j < 3; ++j) s += a[from + get_global_id(0) + j];
      a[to + get_global_id(0)] = s / 3;
    })")
                                   .kernel("k");
  long fewest = 1000;
  for (int step = 0; step < 20; ++step) {
    const int from = step % 2 * kHalf;
    const long before = launchesSoFar();
    isAsync ? kernel.async(Range{kItems}, a, from, kHalf - from).wait()
            : kernel(Range{kItems}, a, from, kHalf - from);
    fewest = std::min(fewest, launchesSoFar() - before);
  }
  CHECK(fewest == 1);
}

TEST_CASE("On Intel's GPUs a long launch is sliced, and an id of over 32 bits is refused") {
  const fault::Scope scope;
  fault::poseAs("intel-gpu");
  const Context context(clrun::selectDevice());
  const clrun::Kernel kernel = context.compile(kBusy).kernel("k");
  Ints y(1 << 14);
  const long before = launchesSoFar();
  kernel(0, Ints{3}, y, 30'000);
  CHECK(launchesSoFar() > before + 1);
  CHECK(y == Ints(y.size(), 1));

  const clrun::Kernel id =
      context.compile("kernel void k(global ulong* id) { *id = get_global_id(0); }").kernel("k");
  cl_ulong seen = 0;
  id(Range{1}.offset(0xFFFFFFFFU), out(seen));
  CHECK(seen == 0xFFFFFFFFU);
  CHECK_REFUSED(RangeError, id(Range{1}.offset(std::size_t{1} << 32), out(seen)), "for an id",
                "as an argument");
}

TEST_CASE("A kernel whose arguments nearly fill the device's limit is still cut and checked") {
  const fault::Scope scope;
  fault::poseAs("discrete");
  fault::settings().globalMem = 4 << 20;
  fault::settings().parameterBytes = 256;
  struct Table {
    int entries[58];
  };
  const Context context(clrun::selectDevice());
  const clrun::Kernel kernel = context
                                   .compile(R"(
    typedef struct { int entries[58]; } Table;
    kernel void k(global int* y, global const int* at, Table t) { y[get_global_id(0)] = t.entries[57] + at[*at]; }
  )")
                                   .kernel("k");
  Table table{};
  table.entries[57] = 7;
  Ints y(1 << 19);
  kernel(0, y, Ints{0}, table);
  CHECK(y == Ints(y.size(), 7));
  context.setDebug(true);
  CHECK_REFUSED(clrun::Error, kernel(Range{1}, clrun::span(y.data(), 1), Ints{9}, table), "'at'");
}

TEST_CASE_METHOD(Handled, "Another thread's hold and write come after a launch that is under way") {
  std::future<void> other;
  context.onProgress([&](const std::string&, double) {
    if (other.valid()) return true;
    other = std::async(std::launch::async, [&] {
      const Gate gate(context);
      y.fill(7);
    });
    return true;
  });
  kernel(0, x, y, kSteps);
  other.get();
  CHECK(y.read() == Ints(4096, 7));
}

TEST_CASE("Under a watchdog, a launch does not wait for memory that a held queue has") {
  const fault::Scope scope;
  fault::poseAs("discrete");
  fault::settings().hasWatchdog = true;
  const Context context(clrun::selectDevice()), side = context.newQueue();
  const clrun::Kernel kernel = context.compile(kBusy).kernel("k");
  const Buffer<int> x(context, 1, 3), y(context, 4096);
  Gate gate(side);
  y.on(side).fill(1);
  const auto call = std::async(std::launch::async, [&] { kernel(0, x, y, 3); });
  CHECK(endsAtAll(call));
  gate.open();
  call.wait();
  CHECK(y.read() == Ints(4096, 2));
}

}  // namespace test
