#include <iostream>

#include "load.hpp"
#include "race.hpp"

int main(int argc, char** argv) try {
  if (argc == 3 && argv[1] == bench::kLoadOption) return bench::loadAndReport(argv[2]);
  if (argc == 3 && argv[1] == bench::kRepeatOption) return bench::repeatAndReport(std::stoul(argv[2]));
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const clrun::Device device = clrun::Context().device();
  benchmark::AddCustomContext("device", device.name());
  benchmark::AddCustomContext("driver", device.platformName() + " " + device.driverVersion());
  benchmark::AddCustomContext("counters", "median microseconds; Time and CPU are those of a whole round");
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
