// Whether a launch costs more in a program that has ten times as much of something.

#include <filesystem>

#include "race.hpp"

namespace bench {
namespace {

constexpr std::size_t kLength = 4096;
constexpr std::size_t kLaunches = 1000;

std::string fillNamed(const std::string& name) {
  return "kernel void " + name + "(global float* y) { y[get_global_id(0)] = 3; }\n";
}

// `launchOne` gets the number of a launch, and `few` or ten times that.
void raceTenfold(benchmark::State& state, const clrun::Buffer<float>& y, std::size_t few,
                 const std::function<void(std::size_t, std::size_t)>& launchOne) {
  Race race(state);
  for (const std::size_t count : {few, 10 * few}) {
    const auto batch = [&, count] {
      for (std::size_t i = 0; i < kLaunches; ++i) launchOne(i, count);
      y.context().finish();
    };
    race.add(
        count == few ? "few" : "tenfold", batch, [&] { return takeResult(y, Floats(kLength, 3)); },
        kLaunches);
  }
  race.run();
  race.atMost(1.1, "tenfold", "few");
}

// Each count has a kernel of its own, so that neither fills the other's tables.
void manySizes(benchmark::State& state) {
  const clrun::Program program = clrun::Context().compile(fillNamed("few") + fillNamed("tenfold"));
  const clrun::Kernel kernels[] = {program.kernel("few"), program.kernel("tenfold")};
  const clrun::Buffer<float> y(program.context(), kLength);
  raceTenfold(state, y, 25, [&](std::size_t i, std::size_t count) {
    kernels[count / 250](clrun::Range{kLength - 8 * (i % count)}.block(8), y);
  });
}
BENCHMARK(manySizes)->Iterations(15);

void manyKernels(benchmark::State& state) {
  std::vector<std::string> names;
  std::string source;
  while (names.size() < 100) source += fillNamed(names.emplace_back("k" + std::to_string(names.size())));
  const auto kernels = clrun::Cl_Interface<>::fromSource(source);
  const clrun::Buffer<float> y(kernels.context(), kLength);
  raceTenfold(state, y, 10,
              [&](std::size_t i, std::size_t count) { kernels.runKernel(names[i % count], 0, y); });
}
BENCHMARK(manyKernels)->Iterations(15);

// The items of a group meet, so each block needs a search of its own.
void manyBlocks(benchmark::State& state) {
  constexpr const char* kMeeting = R"(
kernel void k(global float* y, local float* t) {
  t[get_local_id(0)] = 3;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t i = get_global_id(0); i < 4096; i += get_global_size(0)) y[i] = t[0];
})";
  const clrun::Kernel kernels[] = {clrun::Context().compile(kMeeting).kernel("k"),
                                   clrun::Context().compile(kMeeting).kernel("k")};
  const clrun::Buffer<float> y(clrun::Context(), kLength);
  raceTenfold(state, y, 4, [&](std::size_t i, std::size_t count) {
    const std::size_t block = 256 - i % count;
    kernels[count / 40](clrun::Range{17 * block}.block(block), y, clrun::local<float>(block));
  });
}
BENCHMARK(manyBlocks)->Iterations(15);

// A tuned launch stores what it has learned, which makes it the one launch that writes to the disk cache.
void manyCacheEntries(benchmark::State& state) {
  namespace fs = std::filesystem;
  constexpr int kTrials = 100;
  const fs::path folder =
      fs::temp_directory_path() / ("clrun-bench-" + std::to_string(std::random_device()()));
  const char* usualFolder = std::getenv("CLRUN_CACHE_DIR");
  const std::string usual = usualFolder != nullptr ? usualFolder : "";
  const clrun::Buffer<float> y(clrun::Context(), kLength);
  int round = 0;
  Race race(state);
  for (const int entries : {2000, 20000}) {
    const fs::path cache = folder / std::to_string(entries);
    fs::create_directories(cache);
    for (int i = 0; i < entries; ++i) std::ofstream(cache / (std::to_string(i) + ".clrun-cache")) << 'x';
    const auto measure = [&, cache] {
      setenv("CLRUN_CACHE_DIR", cache.c_str(), 1);
      const std::string name = "k" + std::to_string(++round);
      const clrun::Kernel kernel = clrun::Context().compile(fillNamed(name)).kernel(name);
      double micros = 0;
      for (int i = 0; i < kTrials; ++i) {
        micros += microsOf([&] { kernel(clrun::Range{kLength}.tune(), y); });
        y.context().finish();
      }
      return micros / kTrials;
    };
    race.addTimed(entries == 2000 ? "few" : "tenfold", measure,
                  [&] { return takeResult(y, Floats(kLength, 3)); });
  }
  race.run();
  race.atMost(1.1, "tenfold", "few");
  setenv("CLRUN_CACHE_DIR", usual.c_str(), 1);
  fs::remove_all(folder);
}
BENCHMARK(manyCacheEntries)->Iterations(9);

}  // namespace
}  // namespace bench
