// How a process ends, and what a forked child may do.

#include <atomic>
#include <thread>

#include "support/system.hpp"

namespace test {

// No cache has seen it, so the driver is still compiling when the launch returns.
inline std::string unseenKernel() {
  return "kernel void k(global float* x) { x[get_global_id(0)] += " + std::to_string(getpid()) + " + " +
         std::to_string(std::chrono::system_clock::now().time_since_epoch().count() % 1000000) + "; }";
}

inline std::unique_ptr<Interface> globalKernels;

TEST_CASE("An end with work in flight", "[.child]") {
  const std::string way = std::getenv("CLRUN_TEST_END");
  const auto launch = [&] {
    const Context context = way == "own context" || way == "held" ? freshContext() : Context();
    globalKernels = std::make_unique<Interface>(context.compile(unseenKernel()));
    if (way == "held") context.waitFor(cl::UserEvent(context.cl()));
    globalKernels->runKernel("k", 0, Buffer<float>(context, 1000, 1.f));
    if (way == "global") return;
    const Interface* const leftOnTheStack = globalKernels.release();
    static const Interface* const stillReachable = leftOnTheStack;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::exit(stillReachable == nullptr);
  };
  way == "thread" ? std::thread(launch).join() : launch();
  CHECK(way == "global");
}

TEST_CASE("A process ends cleanly while a launch is being compiled, or is held", "[large]") {
  const Variable way("CLRUN_TEST_END", GENERATE("global", "exit", "own context", "thread", "held"));
  const Variable noLeakCheck("ASAN_OPTIONS", "detect_leaks=0");
  CAPTURE(std::getenv("CLRUN_TEST_END"));
  CHECK(Child("An end with work in flight").passes());
}

// 0 if it works or names the cause.
template <class Action>
int worksOrNamesFork(const Action& action) {
  bool right = false;
  return has(messageOf<DeviceError>([&] { right = action(); }), "fork()") || right ? 0 : 1;
}

inline bool raises(const Interface& kernels) {
  Floats v(100, 1);
  kernels.runKernel("raise", 0, v);
  return v[99] == 2;
}

TEST_CASE("Forks", "[.child]") {
  REQUIRE(!clrun::devices().empty());
  CHECK(forked([] { return worksOrNamesFork([] { return raises(basics()); }); }) == 0);

  auto kernels = std::make_unique<Interface>(basics(freshContext()));
  REQUIRE(raises(*kernels));
  CHECK(forked([&] { return worksOrNamesFork([&] { return raises(*kernels); }); }) == 0);

  auto ones = std::make_unique<Buffer<float>>(kernels->context(), 4, 1.f);
  kernels->context().finish();
  CHECK(forked([&] {
          Floats got(4);
          return worksOrNamesFork([&] { return ones->readAsync(got).wait(), got[3] == 1; });
        }) == 0);
  ones.reset();

  Floats v(3'000'000);
  auto pinned = std::make_unique<clrun::HostVector<float>>(kernels->context(), 4);
  Gate gate(kernels->context());
  clrun::Event pending = kernels->runKernelAsync("raise", 0, v);
  CHECK(forked([&] { return worksOrNamesFork([&] { return pending.wait(), false; }); }) == 0);
  CHECK(forked([&] { return pending = {}, pinned.reset(), kernels.reset(), 0; }) == 0);
  gate.open();
  pending.wait();
  CHECK(v[0] == 1);
}

TEST_CASE("Forks beside a thread that holds locks", "[.child]") {
  const Context context;
  std::atomic<bool> stop{false};
  std::thread other([&] {
    while (!stop) context.trim();
  });
  for (int i = 0; i < 30; ++i) {
    CHECK(forked([&]() -> int { std::_Exit(worksOrNamesFork([&] { return context.trim(), true; })); }) == 0);
  }
  stop = true;
  other.join();
}

TEST_CASE("Running out of memory is a DeviceError", "[.address-space]") {
  const clrun::Kernel raise = basics().kernel("raise");
  const Context context = raise.context();
  Floats large(32 << 20), small(64);
  raise(Range{64}, small);
  const Buffer<float> resident(context, large.size());
  const AddressSpaceLimit limit(64 << 20);
  CHECK_REFUSED(DeviceError, Buffer<float>(context, large.size(), 0.f).at(0), "could not allocate");
  CHECK_REFUSED(DeviceError, raise(Range{64}, clrun::view(&large.back(), {large.size()}, {-1})), "memory");
  CHECK_REFUSED(DeviceError, clrun::HostVector<float>(context, large.size()), "memory");
  CHECK_REFUSED(DeviceError, resident.read(), "memory");
  raise(Range{64}, small);
  CHECK(small[0] == 2);
}

TEST_CASE("A forked child gets a result or an error, and can exit", "[large]") {
  const Variable noLeakCheck("ASAN_OPTIONS", "detect_leaks=0");
  CHECK(Child("Forks").passes());
  if (!isOn("Intel")) CHECK(Child("Forks beside a thread that holds locks").passes());
}

TEST_CASE("Callbacks that are due at exit run before any static object is destroyed") {
  CHECK(Child("Exits with callbacks to come").passes());
}

TEST_CASE("Exits with callbacks to come", "[.child]") {
  static const clrun::Kernel raise = basics().kernel("raise");
  static const Buffer<float> x(raise.context(), 1, 0.f);
  clrun::Event().then([](const std::exception_ptr&) {});
  static struct Witness {
    ~Witness() {
      if (seen != 2) std::_Exit(1);
    }
    float seen = 0;
  } witness;
  raise.async(0, x).then([](const std::exception_ptr&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    raise.async(0, x).then([](const std::exception_ptr&) { witness.seen = x.at(0); });
  });
  std::exit(0);
}

TEST_CASE("An end behind a kernel that never ends", "[.child]") {
  const Context context;
  const Buffer<int> flag(context, 1, 1);
  context.compile("kernel void k(volatile global int* flag) { while (*flag) {} }")
      .kernel("k")(Range{1}, flag);
  alarm(30);
  CHECK(flag.size() == 1);
}

// It takes nearly as long as it allows, so only ./dev test-drivers runs it.
TEST_CASE("A process ends within 30 seconds though a kernel never does", "[.endless]") {
  CHECK(Child("An end behind a kernel that never ends").passes());
}

}  // namespace test
