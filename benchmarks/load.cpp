// What a new process pays to load a program, once it has a context.

#include "load.hpp"

#include <unistd.h>

#include <clrun/detail/program/loader.hpp>
#include <optional>
#include <random>

#include "peers.hpp"

namespace bench {

// From host arrays of 16 MiB to host arrays, with the kernel built beforehand.
static int callAndReport(bool withBoost) {
  Floats a(1 << 22, 1), b(a.size(), 2), c(a.size());
  const clrun::Kernel kernel = clrun::Context().compile(kAdd).kernel("add");
  Boost boost(kAdd);
  compute::kernel peer(boost.program, "add");
  const double micros = microsOf([&] {
    if (!withBoost) return kernel(0, a, b, c);
    const compute::vector<float> x(a.begin(), a.end(), boost.queue), y(b.begin(), b.end(), boost.queue),
        z(c.size(), boost.context);
    peer.set_args(x, y, z);
    boost.queue.enqueue_1d_range_kernel(peer, 0, c.size(), 0);
    compute::copy(z.begin(), z.end(), c.begin(), boost.queue);
  });
  std::printf("%f\n", micros);
  return takeResult(c, 3) ? 0 : 1;
}

int loadAndReport(const std::string& way) {
  if (way == "call" || way == "boost_call") return callAndReport(way != "call");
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

// Each contender is a new process.
void enterProcesses(Race& race, bool& worked, std::initializer_list<std::string> ways) {
  for (const std::string& way : ways) {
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
}

void firstCall(benchmark::State& state) {
  Race race(state);
  bool worked = false;
  enterProcesses(race, worked, {"call", "boost_call"});
  race.run();
  race.atMost(1, "call", "boost_call");
}
BENCHMARK(firstCall)->Iterations(7);

void load(benchmark::State& state) {
  Race race(state);
  bool worked = false;
  enterProcesses(race, worked, {"clrun", "driver", "first", "first_uncached"});
  race.run();
  race.atLeast(onGpu() ? 1 : 5, "driver", "clrun");
  race.compare("first", "first_uncached");
}
BENCHMARK(load)->Iterations(5);

// All that a first load does to the text, against the driver's build of it, for programs of so many kernels.
void reading(benchmark::State& state) {
  namespace detail = clrun::detail;
  std::string source =
      "#define AT(p, x, y) (p)[(y) * n + (x)]\nfloat twice(global float* p, int x, int y, int n) { return 2 "
      "* AT(p, x, y); }\n";
  for (std::int64_t i = 0; i < state.range(0); ++i) {
    source.append("kernel void k")
        .append(std::to_string(i))
        .append(R"((global float* a, global float* c, int n) {
      int x = get_global_id(0), y = get_global_id(1);
      if (x >= n || y >= n) return;
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += AT(a, k, y) * twice(a, x, k, n);
      AT(c, x, y) = sum > 0 ? sum : 0;
    })");
  }
  const clrun::Context context;
  const clrun::Signature signature = context.compile(source).kernel("k0").signature();
  std::int64_t inputs = 0;
  const auto read = [&] {
    detail::ProgramText text{{{"k.cl"}, source, true, {}}, {}, {}, " ", {}, false};
    detail::Unit unit(text);
    unit.parse();
    std::size_t budget = detail::budgetFor(unit);
    inputs = 0;
    for (std::int64_t i = 0; i < state.range(0); ++i) {
      const detail::KernelFacts facts = detail::readKernel(unit, "k" + std::to_string(i), budget).facts;
      inputs += !facts.parameters[0].mayWrite && detail::fillsItsArray(facts, 1, signature) ? 1 : 0;
    }
  };
  cl_int status = CL_SUCCESS;
  const auto build = [&] {
    status = cl::Program(context.cl(),
                         source + "constant uint fresh = " + std::to_string(std::random_device()()) + "U;")
                 .build();
  };
  Race race(state);
  race.add("reading", read, [&] { return inputs == state.range(0); });
  race.add("driver", build, [&] { return status == CL_SUCCESS; });
  race.run();
  race.atMost(0.05, "reading", "driver");
}
BENCHMARK(reading)->Arg(1)->Arg(10)->Arg(100)->Iterations(3);

}  // namespace
}  // namespace bench
