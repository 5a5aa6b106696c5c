// How long the programs in compile_time/ take to compile with -O2, and the tutorial's project to build. If
// CLRUN_RELEASE_2 names a checkout of release 2.0, that is timed too.

#include <filesystem>

#include "race.hpp"

namespace bench {
namespace {

const char* const kRelease = std::getenv("CLRUN_RELEASE_2");

void compileTime(benchmark::State& state) {
  Race race(state);
  bool compiled = false;
  const auto enter = [&](const char* name, const std::string& arguments) {
    const std::string command = "cd \"" CLRUN_TWINS "\" && \"" CLRUN_CXX
                                "\" -std=c++17 -O2 -c -o /dev/null " +
                                arguments + " -I../../include";
    race.add(
        name, [&compiled, command] { compiled = std::system(command.c_str()) == 0; },
        [&] { return compiled; });
  };
  enter("clrun", "with_clrun.cpp");
  if (kRelease != nullptr) enter("release_2", std::string("-I\"") + kRelease + "/include\" with_clrun.cpp");
  enter("clrun_21_calls", "-DMORE_CALLS with_clrun.cpp");
  enter("compiled", "-DCLRUN_COMPILED with_clrun.cpp");
  enter("compiled_with_100_kernels", "-DCLRUN_COMPILED -include \"" CLRUN_HUNDRED "\" with_clrun.cpp");
  enter("boost", "with_boost.cpp");
  enter("opencl_hpp", "bare.cpp");
  race.run();
  state.counters["per_call"] = (race["clrun_21_calls"] - race["clrun"]) / 20;
  state.counters["header_of_100_kernels"] = race["compiled_with_100_kernels"] - race["compiled"];
  if (kRelease != nullptr) race.atMost(0.65, "clrun", "release_2");
  race.compare("clrun", "boost");
  race.atMost(0.4, "compiled", "boost");
}
BENCHMARK(compileTime)->Iterations(3);

// Release 2.0's tutorial has a typed call, and builds with one job. This one's has none, and builds with two.
void firstBuild(benchmark::State& state) {
  const std::string folder = (std::filesystem::temp_directory_path() / "clrun-first-build").string();
  Race race(state);
  bool isBuilt = false;
  const auto enter = [&](const char* name, const std::string& checkout, const char* typed, const char* jobs) {
    const std::string configure = "cmake -S \"" CLRUN_TWINS "/tutorial\" -B \"" + folder +
                                  "\" -DCHECKOUT=\"" + checkout + "\" -DTYPED=" + typed;
    const std::string build = "cmake --build \"" + folder + "\" -j " + jobs;
    const std::string command = configure + " >/dev/null && " + build + " >/dev/null";
    race.add(
        name, [&isBuilt, command] { isBuilt = std::system(command.c_str()) == 0; },
        [&] { return std::filesystem::remove_all(folder) != 0 && isBuilt; });
  };
  enter("clrun", CLRUN_TWINS "/../..", "OFF", "2");
  enter("typed", CLRUN_TWINS "/../..", "ON", "2");
  if (kRelease != nullptr) {
    enter("release_2", kRelease, "ON", "1");
    enter("release_2_two_jobs", kRelease, "ON", "2");
  }
  race.run();
  if (kRelease == nullptr) return;
  race.atMost(0.65, "clrun", "release_2");
  race.compare("typed", "release_2");
  race.compare("typed", "release_2_two_jobs");
}
BENCHMARK(firstBuild)->Iterations(3);

}  // namespace
}  // namespace bench
