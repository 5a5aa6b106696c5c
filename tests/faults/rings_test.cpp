// Transfers through the rings, on a device that claims to be a discrete GPU.

#include <atomic>
#include <thread>

#include "../support/test.hpp"
#include "driver.hpp"

namespace test {

struct Staged : fault::Scope {
  static Context discrete() {
    fault::settings().discreteGpu = true;
    return Context(clrun::DeviceQuery{});
  }

  static constexpr std::size_t kItems = 3'000'000;
  const Context context = discrete();
  const Interface kernels = basics(context);
};

TEST_CASE_METHOD(Staged, "A staged upload that fails stops its kernel, and is reported") {
  const Floats x = ramp(kItems);
  Floats y(kItems, -1);
  const Buffer<float> resident(context, kItems, -1.f);
  const bool toHost = GENERATE(false, true);
  const long failedBefore = fault::failedUserEvents();
  fault::failOnce(2, CL_DEVICE_NOT_AVAILABLE, "clEnqueueWriteBuffer");
  const clrun::Event event = kernels.runKernelAsync("next", 0, x, toHost ? out(y) : out(resident));
  CHECK_REFUSED(DeviceError, event.wait(), "could not transfer an array", "CL_DEVICE_NOT_AVAILABLE");
  CHECK(fault::failedUserEvents() == failedBefore + 1);
  CHECK((y == Floats(kItems, -1)));
  if (fault::stopsAtFailedEvents()) CHECK((resident.read() == y));

  kernels.runKernelAsync("next", 0, x, out(y)).wait();
  CHECK((y == plus(x, 1.f)));
}

TEST_CASE_METHOD(Staged, "A large read or write is whole while another thread launches") {
  const Buffer<float> v(context, kItems, 0.f);
  std::atomic<bool> stop{false};
  std::thread launcher([&] {
    while (!stop) kernels.runKernelAsync("raise", 0, v).wait();
  });
  Floats seen(kItems);
  int torn = 0;
  for (int turn = 0; turn < 20; ++turn) {
    if (turn % 2 == 1) v.write(Floats(kItems));
    v.read(seen);
    torn += seen != Floats(kItems, seen[0]);
  }
  stop = true;
  launcher.join();
  CHECK(torn == 0);
}

}  // namespace test
