// What a new process pays to load a program, once it has a context.

#include "load.hpp"

#include <unistd.h>

#include <optional>
#include <random>

#include "peers.hpp"

namespace bench {

int loadAndReport(const std::string& way) {
  const clrun::Context context;
  const clrun::Buffer<float> a(context, 8, 1.f), c(context, 8);
  context.finish();
  // A constant that no cache has seen makes it a first run.
  const std::string source =
      kAdd + (way.rfind("first", 0) == 0
                  ? "constant uint fresh = " + std::to_string(std::random_device()()) + "U;"
                  : "");
  std::optional<clrun::Kernel> kernel;
  cl::Kernel raw;
  const double micros = microsOf([&] {
    if (way != "driver") {
      kernel = context.compile(source, clrun::BuildOptions{}.cache(way != "first_uncached")).kernel("add");
      return;
    }
    const cl::Program program(context.cl(), source);
    program.build("-cl-kernel-arg-info");
    raw = cl::Kernel(program, "add");
    for (cl_uint i = 0; i < 3; ++i) raw.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i);
  });
  cl::CommandQueue queue = context.queue();
  if (kernel) {
    (*kernel)(0, a, a, c);
  } else {
    AddFunctor{raw}(cl::EnqueueArgs(queue, cl::NDRange(8)), a.cl(), a.cl(), c.cl());
  }
  std::printf("%f\n", micros);
  return c.read() == Floats(8, 2) ? 0 : 1;
}

namespace {

void load(benchmark::State& state) {
  Race race(state);
  bool worked = false;
  for (const std::string way : {"clrun", "driver", "first", "first_uncached"}) {
    const std::string command =
        ("/proc/" + std::to_string(getpid())).append("/exe ").append(kLoadOption).append(" ").append(way);
    const auto measure = [&worked, command] {
      double micros = 0;
      std::FILE* child = popen(command.c_str(), "r");
      require(child != nullptr, command);
      worked = std::fscanf(child, "%lf", &micros) == 1;
      worked = pclose(child) == 0 && worked;
      return micros;
    };
    race.addTimed(way, measure, [&] { return worked; });
  }
  race.run();
  race.atLeast(onGpu() ? 1 : 5, "driver", "clrun");
  race.compare("first", "first_uncached");
}
BENCHMARK(load)->Iterations(5);

}  // namespace
}  // namespace bench
