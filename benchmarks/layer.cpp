// What "clrun run" adds to a program that repeats a launch through the C API.

#include <unistd.h>

#include "load.hpp"
#include "peers.hpp"

namespace bench {

int repeatAndReport(std::size_t launches) {
  constexpr std::size_t kItems = 256, kBetweenWaits = 1000;
  const Raw raw(kAdd, "add");
  Floats values(kItems, 1);
  const auto makeBuffer = [&] {
    return cl::Buffer(raw.context, CL_MEM_COPY_HOST_PTR, kItems * sizeof(float), values.data());
  };
  const cl::Buffer ones = makeBuffer(), total = makeBuffer();
  const auto round = [&] {
    for (std::size_t i = 0; i < kBetweenWaits; ++i) raw.launch(kItems, ones, total, total);
    raw.queue.finish();
  };
  round();
  std::vector<double> times;
  while (times.size() < launches / kBetweenWaits) times.push_back(microsOf(round) / kBetweenWaits);
  std::sort(times.begin(), times.end());
  std::printf("%f %f\n", times[times.size() / 2], residentMebibytes());
  raw.queue.enqueueReadBuffer(total, CL_TRUE, 0, kItems * sizeof(float), values.data());
  return takeResult(values, static_cast<float>(1 + kBetweenWaits + launches)) ? 0 : 1;
}

namespace {

struct Repeats {
  double micros = 0, mebibytes = 0;
};

// With --strict, the command fails unless it has checked the launches.
Repeats repeatInChild(bool isChecked, std::size_t launches) {
  const char* chosen = std::getenv("CLRUN_COMMAND");
  const std::string before =
      std::string(chosen != nullptr ? chosen : CLRUN_COMMAND) + " run --strict 2>/dev/null -- ";
  const std::string command = (isChecked ? before : "") +
                              std::filesystem::read_symlink("/proc/self/exe").string() + " " + kRepeatOption +
                              " " + std::to_string(launches);
  Repeats result;
  std::FILE* child = popen(command.c_str(), "r");
  require(child != nullptr && std::fscanf(child, "%lf %lf", &result.micros, &result.mebibytes) == 2 &&
              pclose(child) == 0,
          command);
  return result;
}

void layer(benchmark::State& state) {
  constexpr std::size_t kUsual = 30'000;
  Race race(state);
  for (const bool isChecked : {false, true}) {
    race.addTimed(
        isChecked ? "checked" : "plain", [=] { return repeatInChild(isChecked, kUsual).micros; },
        [] { return true; });
  }
  race.run();
  state.counters["added"] = race["checked"] - race["plain"];
  state.counters["allowed"] = 3;
  state.counters["usual_MiB"] = repeatInChild(true, kUsual).mebibytes;
  state.counters["tenfold_MiB"] = repeatInChild(true, 10 * kUsual).mebibytes;
  race.atMost(1, "added", "allowed");
  race.atMost(1.05, "tenfold_MiB", "usual_MiB");
}
BENCHMARK(layer)->Iterations(5);

}  // namespace
}  // namespace bench
