#include <future>
#include <thread>

#include "support/test.hpp"

namespace test {

// Catch's macros are not thread-safe, so each thread returns how many of its results were wrong.
template <class Work>
int wrongResultsOf(int threads, const Work& work) {
  std::vector<std::future<int>> running;
  running.reserve(static_cast<std::size_t>(threads));
  for (int id = 0; id < threads; ++id) running.push_back(std::async(std::launch::async, work, id));
  int wrong = 0;
  for (auto& thread : running) wrong += thread.get();
  return wrong;
}

TEST_CASE("Eight threads make 1,000 calls each on one interface", "[large]") {
  const Interface kernels("scale.cl");
  CHECK(wrongResultsOf(8, [&](int id) {
          int wrong = 0;
          for (int call = 0; call < 1000; ++call) {
            Floats mine(64, static_cast<float>(call));
            kernels.runKernel("scale", 0, id, mine);
            wrong += mine != Floats(64, static_cast<float>(call * id));
          }
          return wrong;
        }) == 0);
}

TEST_CASE("Threads mix large, asynchronous and resident calls", "[large]") {
  const Interface kernels = basics();
  CHECK(wrongResultsOf(4, [&](int id) {
          int wrong = 0;
          for (const std::size_t size : {100U, 300'000U, 2'500'000U}) {
            const Floats x = ramp(size, static_cast<float>(id));
            Floats y(size);
            Buffer<float> resident(kernels.context(), size);
            const clrun::Event first = kernels.runKernelAsync("next", 0, x, out(y));
            kernels.runKernel("next", 0, y, resident);
            wrong += resident.read() != plus(x, 2.f);
          }
          return wrong;
        }) == 0);
}

TEST_CASE("One thread's wait does not block another's calls", "[large]") {
  const Context context = freshContext();
  const clrun::Kernel raise = basics(context).kernel("raise");
  Floats slow(3'000'000), quick(3'000'000);
  Buffer<float> resident(context, 8, 0.f);
  // A driver may wait for the whole device when it first loads a kernel or pins memory.
  raise(0, quick);
  raise(0, resident);

  Gate gate(context);
  auto waiting = std::async(std::launch::async, [&] { raise(0, slow); });
  CHECK(waiting.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
  raise(0, resident);
  raise.on(context.newQueue())(0, quick);
  CHECK(quick.back() == 2);
  gate.open();
  waiting.get();
  CHECK(slow.back() == 1);
  CHECK(resident.read() == Floats(8, 2));
}

TEST_CASE("Several threads together keep no more than a few thousand calls in a queue", "[large]") {
  constexpr std::size_t kMostQueued = 4000;
  const Context context = freshContext();
  context.setDebug(false);
  const clrun::Kernel slow =
      context
          .compile("kernel void k(volatile global uint* x) { for (int i = 0; i < 400; ++i) atomic_inc(x); }")
          .kernel("k");
  const Buffer<cl_uint> total(context, 1, 0U);
  std::mutex mutex;  // guards `events`
  std::vector<clrun::Event> events;
  CHECK(wrongResultsOf(4, [&](int) {
          int late = 0;
          for (int i = 0; i < 3000; ++i) {
            const clrun::Event event = slow.async(Range{32}, total);
            const std::lock_guard lock(mutex);
            events.push_back(event);
            late += events.size() > kMostQueued && !events[events.size() - kMostQueued].ready() ? 1 : 0;
          }
          return late;
        }) == 0);
  CHECK(total.at(0) == 4 * 3000 * 32 * 400);
}

TEST_CASE("Threads launch while another replaces the program", "[large]") {
  Interface kernels("scale.cl");
  CHECK(wrongResultsOf(3, [&](int id) {
          int wrong = 0;
          for (int turn = 0; turn < (id == 0 ? 5 : 200); ++turn) {
            if (id == 0) kernels.loadProgram("scale.cl");
            Floats v(64, 1);
            kernels.runKernel("scale", 0, turn, v);
            wrong += v != Floats(64, static_cast<float>(turn));
          }
          return wrong;
        }) == 0);
}

TEST_CASE("Threads share a group's program", "[large]") {
  const clrun::GroupProgram kernels = clrun::DeviceGroup(Context()).compile(kBasics);
  CHECK(wrongResultsOf(3, [&](int id) {
          Floats v(3'000'000, static_cast<float>(id));
          kernels.runKernel("raise", 0, clrun::split(v));
          return v != Floats(v.size(), static_cast<float>(id + 1)) ? 1 : 0;
        }) == 0);
}

TEST_CASE("Threads share a kernel with held arguments, and derive their own from it", "[large]") {
  const Floats ones(64, 1);
  const clrun::Kernel addOne = basics().kernel("add").with("a", std::ref(ones));
  std::vector<Floats> results(4, Floats(64));
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Floats& result : results) {
    threads.emplace_back([&] {
      for (int turn = 0; turn < 10; ++turn) {
        addOne.with("b", Floats(result))(0, result);
        addOne(0, Floats(result), result);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(results == std::vector(4, Floats(64, 20)));
}

}  // namespace test
