// Sums, scans and sorts of 32-bit numbers that are on the device already. Each is finished, and a sum comes
// to the host.

#include <clrun/algorithms.hpp>
#include <numeric>

#include "cuda_peer.hpp"
#include "peers.hpp"
// After clrun, which chooses the OpenCL version.
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>

namespace bench {
namespace {

using Numbers = std::vector<cl_uint>;

struct Arrays {
  explicit Arrays(benchmark::State& state) : size(static_cast<std::size_t>(state.range(0))) {}

  static Numbers randomNumbers(std::size_t size) {
    Numbers numbers(size);
    std::generate(numbers.begin(), numbers.end(), std::mt19937(1));
    return numbers;
  }

  // Each of these leaves the output spoilt.
  bool ownIs(const Numbers& expected) const {
    const bool isRight = y.read() == expected;
    y.fill(0);
    context.finish();
    return isRight;
  }
  bool boostsIs(const Numbers& expected) {
    Numbers got(size);
    compute::copy(boostY.begin(), boostY.end(), got.begin(), queue);
    compute::copy(numbers.begin(), numbers.end(), boostY.begin(), queue);
    return got == expected;
  }

  // On a CPU it must not be slower than Boost.Compute.
  void judge(Race& race, double timesCub) const {
    const bool isLarge = size > 1 << 20;
    onGpu() && isLarge ? race.compare("boost", "clrun") : race.atLeast(onGpu() ? 2 : 1, "boost", "clrun");
    if (cub) isLarge ? race.atMost(timesCub, "clrun", "cub") : race.compare("clrun", "cub");
  }

  const std::size_t size;
  const Numbers numbers = randomNumbers(size);
  const clrun::Context context;
  const clrun::Buffer<cl_uint> x{context, numbers}, y{context, size};
  compute::context boostContext{context.cl()()};
  compute::command_queue queue{boostContext, boostContext.get_device()};
  compute::vector<cl_uint> boostX{numbers.begin(), numbers.end(), queue}, boostY{size, boostContext};
#ifdef CLRUN_CUDA_PEER
  const std::unique_ptr<CubPeer> cub = onGpu() ? CubPeer::make(numbers) : nullptr;
#else
  const std::unique_ptr<CubPeer> cub;
#endif
};

void sums(benchmark::State& state) {
  Arrays arrays(state);
  const cl_uint expected = std::accumulate(arrays.numbers.begin(), arrays.numbers.end(), 0U);
  cl_uint total = 0;
  const auto isRight = [&] { return std::exchange(total, 0) == expected; };
  Race race(state);
  race.add(
      "clrun", [&] { total = clrun::sum(arrays.x); }, isRight);
  race.add(
      "boost", [&] { compute::reduce(arrays.boostX.begin(), arrays.boostX.end(), &total, arrays.queue); },
      isRight);
  if (arrays.cub)
    race.add(
        "cub", [&] { total = arrays.cub->sum(); }, isRight);
  race.run();
  arrays.judge(race, 1.15);
}

void scans(benchmark::State& state) {
  Arrays arrays(state);
  Numbers expected(arrays.size);
  std::partial_sum(arrays.numbers.begin(), arrays.numbers.end(), expected.begin());
  const auto withClrun = [&] {
    clrun::inclusiveScan(arrays.x, arrays.y);
    arrays.context.finish();
  };
  const auto withBoost = [&] {
    compute::inclusive_scan(arrays.boostX.begin(), arrays.boostX.end(), arrays.boostY.begin(), arrays.queue);
    arrays.queue.finish();
  };
  Race race(state);
  race.add("clrun", withClrun, [&] { return arrays.ownIs(expected); });
  race.add("boost", withBoost, [&] { return arrays.boostsIs(expected); });
  if (arrays.cub)
    race.add(
        "cub", [&] { arrays.cub->scan(); }, [&] { return arrays.cub->takeResult() == expected; });
  race.run();
  arrays.judge(race, 1.7);
}

// Those that sort in place get the unsorted numbers again first, which is not timed.
void sorts(benchmark::State& state) {
  Arrays arrays(state);
  Numbers expected = arrays.numbers;
  state.counters["std_sort"] = microsOf([&] { std::sort(expected.begin(), expected.end()); });
  const auto withClrun = [&] {
    arrays.x.copyTo(arrays.y);
    arrays.context.finish();
    return microsOf([&] {
      clrun::sort(arrays.y);
      arrays.context.finish();
    });
  };
  const auto withBoost = [&] {
    compute::copy(arrays.boostX.begin(), arrays.boostX.end(), arrays.boostY.begin(), arrays.queue);
    arrays.queue.finish();
    return microsOf([&] {
      compute::sort(arrays.boostY.begin(), arrays.boostY.end(), arrays.queue);
      arrays.queue.finish();
    });
  };
  Race race(state);
  race.addTimed("clrun", withClrun, [&] { return arrays.ownIs(expected); });
  race.addTimed("boost", withBoost, [&] { return arrays.boostsIs(expected); });
  if (arrays.cub)
    race.add(
        "cub", [&] { arrays.cub->sort(); }, [&] { return arrays.cub->takeResult() == expected; });
  race.run();
  arrays.judge(race, 3);
  if (!onGpu() && arrays.size > 1 << 20) race.atLeast(1, "std_sort", "clrun");
}

const bool kAreAlgorithmsRegistered = [] {
  using Row = std::pair<const char*, void (*)(benchmark::State&)>;
  for (const Row& row :
       {Row{"algorithms/sum", sums}, Row{"algorithms/scan", scans}, Row{"algorithms/sort", sorts}}) {
    const auto run = [row](benchmark::State& state) {
      const bool isForDevice = state.range(0) != (onGpu() ? 1 << 24 : 1 << 26);
      isForDevice ? row.second(state) : state.SkipWithError("this size is for the other kind of device");
    };
    benchmark::RegisterBenchmark(row.first, run)->Arg(4096)->Arg(1 << 20)->Iterations(9);
    benchmark::RegisterBenchmark(row.first, run)->Arg(1 << 24)->Arg(1 << 26)->Iterations(3);
  }
  return true;
}();

}  // namespace
}  // namespace bench
