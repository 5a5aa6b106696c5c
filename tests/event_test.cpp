#include <future>
#include <thread>

#include "support/test.hpp"

namespace test {

TEST_CASE("An async call returns before its work can start", "[large]") {
  const Interface kernels = basics(freshContext());
  const Floats x = ramp(GENERATE(10U, 300'000U, 3'000'000U));
  Floats y(x.size());
  kernels.runKernel("next", 0, y, out(y));
  Gate gate(kernels.context());
  const clrun::Event event = kernels.runKernelAsync("next", 0, x, out(y));
  CHECK_FALSE(event.ready());
  gate.open();
  while (!event.ready()) std::this_thread::yield();
  CHECK((y == plus(x, 1.f)));
  CHECK(event.duration().count() > 0);
  CHECK(event.cl().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE);
}

TEST_CASE("A call with small inputs and device outputs does not wait", "[large]") {
  const Interface kernels = basics(freshContext());
  Buffer<float> sum(kernels.context(), 4, 0.f);
  Floats step(4, 1);
  kernels.runKernel("add", 0, step, sum, sum);
  Gate gate(kernels.context());
  for (const float value : {10.f, 100.f}) {
    step.assign(4, value);
    kernels.runKernel("add", 0, step, sum, sum);
  }
  step.assign(4, -1);
  gate.open();
  CHECK(sum.read() == Floats(4, 111));
}

TEST_CASE("A dropped Event on a temporary, behind a slow kernel, gives the right result", "[large]") {
  const auto slow = Interface::fromSource(
      "kernel void spin(global uint* o) { uint x = *o; for (int i = 0; i < 20000000; ++i) x = x * x + 1; *o "
      "= x; }");
  const Interface kernels = basics();
  const std::size_t size = GENERATE(10U, 3'000'000U);
  Buffer<float> resident(kernels.context(), size);
  Floats y(size);
  slow.runKernel("spin", Range{1}, Buffer<cl_uint>(slow.context(), 1, 1));
  kernels.runKernelAsync("next", 0, ramp(size), resident);
  kernels.runKernelAsync("add", 0, resident, Floats(size, 1), out(y));
  CHECK((y == ramp(size, 2.f)));
}

TEST_CASE("Calls on the same host memory keep their order") {
  const Interface kernels = basics();
  const Context second = kernels.context().newQueue();
  Floats a = ramp(500), b(500), c(500);
  const clrun::Event first = kernels.runKernelAsync("next", 0, a, out(b));
  const clrun::Event then = kernels.kernel("next").on(second).async(0, b, out(c));
  const Buffer<float> copy(kernels.context(), c);
  CHECK(copy.read() == plus(a, 2.f));
  CHECK(first.ready());
  CHECK(clrun::Event().ready());
}

TEST_CASE("A struct passed by value waits for the call that writes it") {
  const auto kernels = Interface::fromSource("kernel void put(int2 x, global int2* o) { *o = x + 1; }");
  cl_int2 first{}, second{};
  const clrun::Event event = kernels.runKernelAsync("put", Range{1}, cl_int2{}, out(first));
  kernels.runKernel("put", Range{1}, first, out(second));
  CHECK(second.s[1] == 2);
}

TEST_CASE("waitFor orders two queues without blocking", "[large]") {
  const Context context = freshContext(), second = context.newQueue();
  const clrun::Program program = context.compile(kBasics);
  Buffer<float> x(context, 64, 1.f), y(second, 64);
  program.kernel("raise")(0, x);
  context.finish();
  Gate gate(context);
  second.waitFor(std::vector{program.kernel("raise").async(0, x)});
  const clrun::Event dependent = program.on(second).kernel("next").async(0, x, y);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK_FALSE(dependent.ready());
  gate.open();
  CHECK(y.read() == Floats(64, 4));
  CHECK_REFUSED(ArgumentError, program.on(Context()), "another OpenCL context");
}

TEST_CASE("A variable passed by value waits for the call that writes it") {
  const auto kernels = Interface::fromSource(R"(
    kernel void number(int x, global int* o) { *o = x + 1; }
    kernel void pair(int2 x, global int2* o) { *o = x + 1; })");
  const auto chain = [&](const char* name, auto zero) {
    std::array<decltype(zero), 5> v{};
    const clrun::Event first = kernels.runKernelAsync(name, Range{1}, zero, out(v[0]));
    const clrun::Event second = kernels.runKernelAsync(name, Range{1}, v[0], out(v[1]));
    const clrun::Event third = kernels.runKernelAsync(name, Range{1}, clrun::Arg(v[1]), out(v[2]));
    const clrun::Event fourth = kernels.runKernelAsync(name, Range{1}, clrun::unchecked(v[2]), out(v[3]));
    kernels.runKernel(name, Range{1}, v[3], out(v[4]));
    return v[4];
  };
  CHECK(chain("number", 0) == 5);
  CHECK(chain("pair", cl_int2{}).s[1] == 5);
}

TEST_CASE("Profiled launches held on one queue do not hold up the same kernel on another", "[large]") {
  const Context context = freshContext(), second = context.newQueue();
  context.setProfiling(true);
  const clrun::Kernel raise = basics(context).kernel("raise");
  const Buffer<float> held(context, 1, 0.f), free(second, 1, 0.f);
  Gate gate(context);
  for (int i = 0; i < 4200; ++i) raise(0, held);
  raise.on(second)(0, free);
  CHECK(free.read() == Floats{1});
  CHECK(second.profile().kernel("raise").deviceTime.count() > 0);
  gate.open();
  CHECK(held.read() == Floats{4200});
}

TEST_CASE("Thousands of calls may be outstanding, and each array still waits for its own", "[large]") {
  const Interface kernels = basics(freshContext());
  std::vector<Floats> arrays;
  for (std::size_t i = 0; i < 3000; ++i) arrays.emplace_back(1 + i % 70);
  const Floats ones(70, 1);
  kernels.runKernel("add", 1, ones, ones, Buffer<float>(kernels.context(), 1));
  std::vector<clrun::Event> events;
  events.reserve(arrays.size());
  Gate gate(kernels.context());
  for (Floats& array : arrays) events.push_back(kernels.runKernelAsync("add", 1, ones, ones, array));
  gate.open();
  int wrong = 0;
  for (std::size_t i = arrays.size(); i-- != 0;)
    wrong += Buffer<float>(kernels.context(), clrun::span(&arrays[i].back(), 1)).read()[0] != 2;
  CHECK(wrong == 0);
}

TEST_CASE("Calls that have ended keep no device memory, though nobody has waited for them") {
  const Context context = freshContext();
  const clrun::Kernel add = basics(context).kernel("add");
  const Floats ones(200, 1);
  const auto evens = clrun::view(ones.data(), {100}, {2});  // packed on every device
  std::vector<Floats> sums(100, Floats(100));
  std::vector<clrun::Event> events;
  for (Floats& sum : sums) {
    events.push_back(add.async(0, evens, evens, sum));
    context.finish();
  }
  CHECK(context.stats().pooledBytes < 10 * ones.size() * sizeof(float));
  events.clear();
  CHECK(sums == std::vector<Floats>(100, Floats(100, 2)));
}

TEST_CASE("An unrelated call leaves the temporaries of one that has ended to its Event") {
  const Interface kernels = basics(freshContext());
  Buffer<float> x(kernels.context(), 4, 1.f);
  Floats y(4), other(4);
  const clrun::Event event = kernels.runKernelAsync("next", 0, x.map(), y);
  kernels.context().finish();
  kernels.runKernelAsync("next", 0, other, other).wait();
  CHECK_REFUSED(ArgumentError, x.fill(0), "mapped");
  event.wait();
  CHECK(x.read() == Floats(4, 1));
  CHECK(y == Floats(4, 2));
}

TEST_CASE("A queue that the application holds by itself does not stop the caller", "[large]") {
  const Interface kernels = basics(freshContext());
  const Buffer<float> v(kernels.context(), 1, 0.f);
  cl::UserEvent gate(kernels.context().cl());
  const std::vector<cl::Event> waits{gate};
  kernels.context().queue().enqueueBarrierWithWaitList(&waits);
  for (int i = 0; i < 3000; ++i) kernels.runKernel("raise", 0, v);
  gate.setStatus(CL_COMPLETE);
  CHECK(v.read()[0] == 3000);
}

TEST_CASE("A wait can time out, and be tried again", "[large]") {
  const Interface kernels = basics(freshContext());
  Floats y(4);
  Gate gate(kernels.context());
  const clrun::Event event = kernels.runKernelAsync("next", 0, Floats(4, 1), y);
  CHECK_FALSE(event.waitFor(std::chrono::milliseconds(2)));
  CHECK_FALSE(event.waitFor(std::chrono::seconds(-1)));
  gate.open();
  CHECK(event.waitFor(std::chrono::hours::max()));
  CHECK(y == Floats(4, 2));
  CHECK(clrun::Event().waitFor(std::chrono::seconds(0)));
}

TEST_CASE("Callbacks come once each, in order, with the outputs current and no wait", "[large]") {
  const Interface kernels = basics(freshContext());
  constexpr std::size_t kCalls = 20;
  std::vector<Floats> outputs(kCalls, Floats(4));
  Floats seen;
  std::promise<std::thread::id> last;
  Gate gate(kernels.context());
  for (std::size_t i = 0; i < kCalls; ++i) {
    kernels.runKernelAsync("next", 0, Floats(4, static_cast<float>(i)), outputs[i])
        .then([&, i](const std::exception_ptr& failure) {
          if (i == 0) kernels.runKernel("add", 0, outputs[0], Floats(4), outputs[0]);
          seen.push_back(failure ? -1 : outputs[i][3]);
          if (i + 1 == kCalls) last.set_value(std::this_thread::get_id());
        })
        .detach();
  }
  // One that is due does not wait behind those that are not.
  clrun::Event().then([&](const std::exception_ptr&) { gate.open(); });
  CHECK(last.get_future().get() != std::this_thread::get_id());
  CHECK(seen == ramp(kCalls, 1.f));
  CHECK_REFUSED(ArgumentError, clrun::Event().then(nullptr), "empty function");
}

TEST_CASE("A named Event still guards its arrays after then(), and a callback that throws stops no other") {
  const Interface kernels = basics();
  Floats y(4);
  std::promise<void> called;
  {
    const clrun::Event event = kernels.runKernelAsync("next", 0, Floats(4, 1), y);
    event.then([](const std::exception_ptr&) { throw std::runtime_error("on purpose"); });
    clrun::Event(event).then([&](const std::exception_ptr&) { called.set_value(); });
  }
  CHECK(y == Floats(4, 2));
  called.get_future().get();
}

TEST_CASE("Every wait includes the callbacks of its work, but not from a callback") {
  const Context context = freshContext();
  const clrun::Kernel raise = basics(context).kernel("raise");
  const int way = GENERATE(0, 1, 2, 3);
  Floats v(4);
  float seen = 0;
  clrun::Event event = raise.async(0, v).then([&](const std::exception_ptr&) {
    context.finish();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    seen = v[3];
  });
  if (way == 0) event.wait();
  if (way == 1) context.finish();
  if (way == 2) CHECK(event.waitFor(std::chrono::hours(1)));
  if (way == 3) event = {};
  CHECK(seen == 1);
}

TEST_CASE("A detached call does not wait, and finish() makes its outputs current", "[large]") {
  const Context context = freshContext();
  const clrun::Kernel raise = basics(context).kernel("raise");
  Floats v(8);
  raise(0, clrun::view(v.data(), {4}, {2}));
  Gate gate(context);
  raise.async(0, clrun::view(v.data(), {4}, {2})).detach();
  gate.open();
  context.finish();
  CHECK(v[6] == 2);
}

TEST_CASE("A call that takes an array waits for the callbacks of the call that had it") {
  const clrun::Kernel raise = basics().kernel("raise");
  Floats v(8);
  float seen = 0;
  const auto lookLate = [&](const std::exception_ptr&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    seen = v[0];
  };
  raise.async(0, v).then(lookLate).detach();
  raise(0, v);
  CHECK(seen == 1);
  CHECK(v[0] == 2);
}

TEST_CASE("A wait inside a callback includes the callbacks of what it waits for") {
  const clrun::Kernel raise = basics().kernel("raise");
  Floats outer(8), inner(8);
  int calls = 0, afterWait = 0, afterDrop = 0;
  const auto count = [&](const std::exception_ptr&) { ++calls; };
  const auto nest = [&](const std::exception_ptr&) {
    raise.async(0, inner).then(count).wait();
    afterWait = calls;
    raise.async(0, inner).then(count);
    afterDrop = calls;
  };
  raise.async(0, outer).then(nest).wait();
  CHECK(afterWait == 1);
  CHECK(afterDrop == 2);
}

TEST_CASE("An error unwinds past a context that waits for a user event", "[large]") {
  cl::UserEvent go;
  const auto fails = [&] {
    const Context context = freshContext();
    const Buffer<float> v(context, 64);
    context.waitFor(go = cl::UserEvent(context.cl()));
    basics(context).runKernel("raise", 0, v);
    basics(context).runKernel("raise", Range{65}, v);
  };
  CHECK_THROWS_AS(fails(), clrun::Error);
  go.setStatus(CL_COMPLETE);
}

TEST_CASE("A call that has ended at once still waits for its callbacks") {
  const Context context = freshContext();
  const bool isEmpty = GENERATE(false, true);
  context.setDebug(!isEmpty);
  Floats v(8);
  bool hasRun = false;
  basics(context).runKernelAsync("raise", Range{isEmpty ? 0 : 8}, v).then([&](const std::exception_ptr&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    hasRun = true;
  });
  CHECK(hasRun);
}

TEST_CASE("A callback that waits for its own call does not run the next callback early") {
  Floats v(8);
  std::string order;
  std::promise<void> bothAdded;
  const clrun::Event event = basics().runKernelAsync("raise", 0, v);
  event.then([&](const std::exception_ptr&) {
    bothAdded.get_future().wait();
    event.wait();
    order += '1';
  });
  event.then([&](const std::exception_ptr&) { order += '2'; });
  bothAdded.set_value();
  event.wait();
  CHECK(order == "12");
}

TEST_CASE("A call waits for work that a callback starts on any of its arrays") {
  const Interface kernels = basics();
  Floats x(1 << 20), y(x.size());
  const auto raiseX = [&](const std::exception_ptr&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    kernels.runKernelAsync("raise", 0, x).detach();
  };
  kernels.runKernelAsync("raise", 0, y).then(raiseX).detach();
  kernels.runKernel("next", 0, x, y);
  CHECK(y == Floats(y.size(), 2));
}

}  // namespace test
