// An OpenCL program that knows nothing of clrun. Its argument names what it does, and it fails if it gets
// anything else than OpenCL promises. run_test.py runs it under "clrun run".
#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#endif
#include <CL/opencl.hpp>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <thread>

namespace plain {

#define EXPECT(condition) expect(condition, #condition, __LINE__)

void expect(bool holds, const char* condition, int line) {
  if (holds) return;
  std::cerr << "line " << line << ": expected " << condition << '\n';
  std::exit(70);
}

constexpr int kItems = 256;
constexpr const char* kSource = R"(
typedef float real;
kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }
kernel void total(global const int* x, global int* sum) {
  sum[0] += x[get_global_id(0)];
}
kernel void count(global const int* x, global int* n) { if (x[get_global_id(0)] > 9) n[0]++; }
kernel void gather(global const int* at, global int* x) { x[get_global_id(0)] = at[at[get_global_id(0)] + 1]; }
kernel void scale(global real* x, real by) { x[get_global_id(0)] *= by; }
kernel void flip(global int* x, local int* tile, global int* none) {
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = none ? 0 : tile[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void pixels(read_only image2d_t image, sampler_t sampler, global int* x) {
  x[get_global_id(0)] = read_imagei(image, sampler, (int2)(get_global_id(0), 0)).x;
}
kernel void total2(global const int* x, global int* sum) { sum[0] += x[get_global_id(0)]; } kernel void total3(global const int* x, global int* sum) { sum[0] += x[get_global_id(0)]; }
kernel void spread(global int* x, int n) { x[get_global_id(0) / (n == 2900 ? 2 : 1)] += n; }
kernel void nested(global int* f, global int* x) { add(x, 1); size_t i = get_global_id(0); x[i] = f[i] ? f[i + 1] : 2; }
kernel void slow(global int* x) { for (int j = 0; j < 2000; ++j) x[get_global_id(0)] += x[get_global_id(0)] < 2000 + get_global_id(0); }
kernel void blocks(global int* x) { x[get_global_id(0)] = get_local_size(0); }
)";

std::vector<int> from(int first) {
  std::vector<int> numbers(kItems);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

struct Setup {
  const cl::Context context{CL_DEVICE_TYPE_DEFAULT};
  const cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>()[0];
  const cl::CommandQueue queue{context, device};
  cl::Program program = built(cl::Program(context, kSource));
  const cl::Buffer x = buffer(), y = buffer();

  static cl::Program built(const cl::Program& program, const char* options = "") {
    EXPECT(program.build(options) == CL_SUCCESS);
    return program;
  }

  cl::Buffer buffer() const { return {context, CL_MEM_COPY_HOST_PTR, kItems * sizeof(int), from(0).data()}; }

  template <class... Arguments>
  cl::Kernel kernel(const char* name, const Arguments&... arguments) const {
    cl::Kernel made(program, name);
    cl_uint index = 0;
    (EXPECT(made.setArg(index++, arguments) == CL_SUCCESS), ...);
    return made;
  }

  void run(const cl::Kernel& kernel, std::size_t items = kItems, const cl::NDRange& block = {}) const {
    EXPECT(queue.enqueueNDRangeKernel(kernel, {}, items, block) == CL_SUCCESS);
  }

  std::vector<int> read(const cl::Buffer& buffer) const {
    std::vector<int> numbers(kItems);
    EXPECT(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, kItems * sizeof(int), numbers.data()) == CL_SUCCESS);
    return numbers;
  }
};

void repeats(Setup& s) {
  const cl::Kernel add = s.kernel("add", s.x, 1);
  for (int i = 0; i < 40; ++i) s.run(add);
  EXPECT(s.read(s.x) == from(40));
}

void races(Setup& s) {
  for (const std::size_t items : {64U, 128U, 128U}) s.run(s.kernel("total", s.x, s.y), items);
  s.queue.finish();
}

void racesOnData(Setup& s) {
  cl::Event done;
  s.queue.enqueueNDRangeKernel(s.kernel("count", s.x, s.y), {}, kItems, {}, nullptr, &done);
  done.wait();
  std::_Exit(0);
}

void racesAndWrites(Setup& s) {
  s.run(s.kernel("count", s.x, s.y));
  s.queue.enqueueWriteBuffer(s.y, CL_TRUE, 0, sizeof(int), from(0).data());
  std::_Exit(0);
}

void neverWaits(Setup& s) {
  static std::atomic<bool> hasEnded{false};
  s.queue.enqueueNativeKernel(
      [](void* /*data*/) {
        while (!hasEnded) std::this_thread::yield();
      },
      {nullptr, 0});
  s.run(s.kernel("count", s.x, s.y));
  std::_Exit(0);
}

void racesInTwins(Setup& s) {
  for (const char* name : {"total2", "total3"}) s.run(s.kernel(name, s.x, s.y));
  s.queue.finish();
}

// By then the searches have had their share, and pass over a launch that does not repeat.
void racesLate(Setup& s) {
  cl::Kernel spread = s.kernel("spread", s.x, 0);
  for (int n = 0; n < 2903; ++n) {
    spread.setArg(1, std::min(n, 2900));
    s.run(spread);
  }
  s.queue.finish();
}

void hasNoCopy(Setup& s) {
  s.queue.enqueueFillBuffer(s.x, 0, 0, kItems * sizeof(int));
  s.run(s.kernel("nested", s.x, s.y));
  s.queue.finish();
}

void takesLong(Setup& s) {
  s.run(s.kernel("add", s.y, 1));
  s.run(s.kernel("slow", s.x));
  s.run(s.kernel("add", s.x, 1));
  EXPECT(s.read(s.x) == from(2001) && s.read(s.y) == from(1));
}

void gathersTooFar(Setup& s) {
  s.run(s.kernel("gather", s.x, s.y));
  s.queue.finish();
}

void givesADouble(Setup& s) {
  s.run(s.kernel("scale", s.x, 2.0));
  s.queue.finish();
}

void crashes(Setup& s) {
  races(s);
  std::abort();
}

// The new buffer may have the handle of the one that was released.
void replacesABuffer(Setup& s) {
  cl::Kernel add = s.kernel("add", s.x, 1);
  for (const std::size_t elements : {64U, 63U}) {
    const cl::Buffer part(s.context, CL_MEM_READ_WRITE, elements * sizeof(int));
    add.setArg(0, part);
    s.run(add, 64);
    s.queue.finish();
  }
}

void usesEvents(Setup& s) {
  for (const cl_bitfield order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const cl::CommandQueue queue(s.context, s.device, order | CL_QUEUE_PROFILING_ENABLE);
    const std::vector<int> start = from(7);
    std::vector<cl::Event> last(1);
    s.queue.enqueueWriteBuffer(s.x, CL_FALSE, 0, kItems * sizeof(int), start.data(), nullptr, last.data());
    s.queue.flush();
    for (int i = 0; i < 3; ++i) {
      const std::vector<cl::Event> before = last;
      EXPECT(queue.enqueueNDRangeKernel(s.kernel("add", s.x, 1), {}, kItems, {}, &before, last.data()) ==
             CL_SUCCESS);
    }
    last[0].wait();
    EXPECT(s.read(s.x) == from(10));
    EXPECT(last[0].getInfo<CL_EVENT_COMMAND_TYPE>() == CL_COMMAND_NDRANGE_KERNEL);
    EXPECT(last[0].getInfo<CL_EVENT_COMMAND_QUEUE>()() == queue());
    const cl_ulong started = last[0].getProfilingInfo<CL_PROFILING_COMMAND_START>();
    EXPECT(last[0].getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>() <= started);
    EXPECT(last[0].getProfilingInfo<CL_PROFILING_COMMAND_END>() > started);
  }
  cl::Event untimed;
  cl::CommandQueue(s.context, s.device)
      .enqueueNDRangeKernel(s.kernel("add", s.x, 1), {}, kItems, {}, nullptr, &untimed);
  untimed.wait();
  cl_ulong time = 0;
  EXPECT(untimed.getProfilingInfo(CL_PROFILING_COMMAND_END, &time) == CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT(s.queue.getInfo<CL_QUEUE_PROPERTIES>() == 0);
}

void holdsTheQueue(Setup& s) {
  cl::UserEvent gate(s.context);
  const std::vector<cl::Event> held{gate};
  s.queue.enqueueBarrierWithWaitList(&held);
  s.run(s.kernel("add", s.x, 1));
  gate.setStatus(CL_COMPLETE);
  s.run(s.kernel("add", s.x, 1));
  EXPECT(s.read(s.x) == from(2));
}

void holdsANativeKernel(Setup& s) {
  static std::atomic<bool> isLaunched{false};
  const auto await = [](void* /*data*/) {
    while (!isLaunched) std::this_thread::yield();
  };
  EXPECT(s.queue.enqueueNativeKernel(await, {nullptr, 0}) == CL_SUCCESS);
  s.run(s.kernel("add", s.x, 1));
  isLaunched = true;
  EXPECT(s.read(s.x) == from(1));
}

void usesMemoryOfAllKinds(Setup& s) {
  const cl_buffer_region secondHalf{kItems / 2 * sizeof(int), kItems / 2 * sizeof(int)};
  const cl::Buffer half = cl::Buffer(s.x).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &secondHalf);
  s.run(s.kernel("flip", half, cl::Local(64 * sizeof(int)), cl::Buffer()), kItems / 2, 64);
  EXPECT(s.read(s.x)[127] == 127 && s.read(s.x)[128] == 191);

  std::vector<cl_int4> colours(kItems, {{5, 0, 0, 0}});
  const cl::Image2D image(s.context, CL_MEM_COPY_HOST_PTR, {CL_RGBA, CL_SIGNED_INT32}, kItems, 1, 0,
                          colours.data());
  const cl::Sampler sampler(s.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
  s.run(s.kernel("pixels", image, sampler, s.y));
  EXPECT(s.read(s.y) == std::vector<int>(kItems, 5));

  void* mapped = s.queue.enqueueMapBuffer(s.y, CL_TRUE, CL_MAP_READ, 0, sizeof(int));
  s.run(s.kernel("gather", s.y, s.x));
  s.queue.enqueueUnmapMemObject(s.y, mapped);
  EXPECT(s.read(s.x) == std::vector<int>(kItems, 5));
}

// The layer must keep nothing alive that the program has released.
void releasesAll(Setup& /*other*/) {
  static std::atomic<int> gone{0};
  {
    Setup own;
    const auto count = [](auto /*handle*/, void* /*data*/) { ++gone; };
    clSetMemObjectDestructorCallback(own.x(), count, nullptr);
    clSetContextDestructorCallback(own.context(), count, nullptr);
    repeats(own);
    own.run(own.kernel("slow", own.x));
  }
  for (int i = 0; i < 500 && gone != 2; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT(gone == 2);
}

void usesSvm(Setup& s) {
  auto* shared = static_cast<int*>(clSVMAlloc(s.context(), CL_MEM_READ_WRITE, kItems * sizeof(int), 0));
  std::vector<int> numbers = from(0);
  const auto copy = [&](int* to, int* source) {
    clEnqueueSVMMemcpy(s.queue(), CL_TRUE, to, source, kItems * sizeof(int), 0, nullptr, nullptr);
  };
  copy(shared, numbers.data());
  const cl::Kernel add = s.kernel("add", s.x, 3);
  s.run(add);
  clSetKernelArgSVMPointer(add(), 0, shared);
  s.run(add);
  copy(numbers.data(), shared);
  EXPECT(numbers == from(3) && s.read(s.x) == from(3));
}

// The first run builds the source and keeps its binary, and later runs load that.
void keepsABinary(Setup& s) {
  if (!std::filesystem::exists("kept.bin")) {
    const cl::Program small =
        Setup::built({s.context, "kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }"});
    const std::vector<unsigned char> binary = small.getInfo<CL_PROGRAM_BINARIES>()[0];
    std::ofstream("kept.bin", std::ios::binary) << std::string(binary.begin(), binary.end());
  }
  std::ifstream file("kept.bin", std::ios::binary);
  s.program = Setup::built({s.context, {s.device}, {{std::istreambuf_iterator<char>(file), {}}}});
  repeats(s);
}

void links(Setup& s) {
  const cl::Program first(
      s.context, "int f(int); kernel void add(global int* x, int n) { x[get_global_id(0)] += f(n); }");
  const cl::Program second(s.context, "int f(int n) { return n; }");
  first.compile();
  second.compile();
  s.program = cl::linkProgram(first, second);
  repeats(s);
}

void changesAHeader(Setup& s) {
  std::ofstream("step.h") << "#define STEP ONE\n";
  const char* text =
      "#include \"step.h\"\nkernel void add(global int* x, int n) { x[get_global_id(0)] += STEP; }";
  s.program =
      Setup::built({s.context, text}, ("-D ONE=1 -I " + std::filesystem::current_path().string()).c_str());
  std::ofstream("step.h") << "#define STEP 2\n";
  repeats(s);
}

void usesThreads(Setup& s) {
  const auto work = [&] {
    const cl::Buffer own = s.buffer();
    for (int i = 0; i < 20; ++i) s.run(s.kernel("add", own, 1));
    EXPECT(s.read(own) == from(20));
  };
  std::thread other(work);
  work();
  other.join();
}

void launchesFromACallback(Setup& s) {
  static std::atomic<bool> isLaunched{false};
  static const cl::Kernel* add = new cl::Kernel(s.kernel("add", s.x, 1));
  const auto launch = [](cl_event /*event*/, cl_int /*state*/, void* setup) {
    static_cast<Setup*>(setup)->run(*add);
    isLaunched = true;
  };
  cl::UserEvent start(s.context);
  start.setCallback(CL_COMPLETE, launch, &s);
  start.setStatus(CL_COMPLETE);
  while (!isLaunched) std::this_thread::yield();
  EXPECT(s.read(s.x) == from(1));
}

void launchesFromABuild(Setup& s) {
  const auto launch = [](cl_program /*built*/, void* setup) {
    const Setup& own = *static_cast<Setup*>(setup);
    own.run(own.kernel("add", own.x, 1));
  };
  s.program = cl::Program(s.context, kSource);
  s.program.build("", launch, &s);
  s.run(s.kernel("add", s.x, 1));
  EXPECT(s.read(s.x) == from(2));
}

void makesWrongCalls(Setup& s) {
  const cl::Kernel add = s.kernel("add", s.x, 1);
  EXPECT(s.queue.enqueueNDRangeKernel(add, {}, 100, 64) == CL_INVALID_WORK_GROUP_SIZE);
  EXPECT(s.queue.enqueueNDRangeKernel(s.kernel("add", s.x), {}, kItems) == CL_INVALID_KERNEL_ARGS);
  EXPECT(s.queue.enqueueNDRangeKernel(add, {}, {}) == CL_INVALID_WORK_DIMENSION);
  EXPECT(s.read(s.x) == from(0));
}

void printsItsBlocks(Setup& s) {
  for (const cl::NDRange& block : {cl::NDRange(), cl::NDRange(2)}) {
    s.run(s.kernel("blocks", s.x), kItems - 2, block);
    std::cout << s.read(s.x)[0] << '\n';
  }
}

}  // namespace plain

int main(int /*argc*/, char** argv) {
  using namespace plain;
#define NAMED(function) \
  { #function, function }
  const std::map<std::string, void (*)(Setup&)> programs{NAMED(repeats),
                                                         NAMED(races),
                                                         NAMED(racesOnData),
                                                         NAMED(racesAndWrites),
                                                         NAMED(neverWaits),
                                                         NAMED(racesInTwins),
                                                         NAMED(racesLate),
                                                         NAMED(hasNoCopy),
                                                         NAMED(takesLong),
                                                         NAMED(holdsANativeKernel),
                                                         NAMED(launchesFromABuild),
                                                         NAMED(gathersTooFar),
                                                         NAMED(givesADouble),
                                                         NAMED(crashes),
                                                         NAMED(replacesABuffer),
                                                         NAMED(usesEvents),
                                                         NAMED(holdsTheQueue),
                                                         NAMED(usesMemoryOfAllKinds),
                                                         NAMED(releasesAll),
                                                         NAMED(usesSvm),
                                                         NAMED(keepsABinary),
                                                         NAMED(links),
                                                         NAMED(changesAHeader),
                                                         NAMED(usesThreads),
                                                         NAMED(launchesFromACallback),
                                                         NAMED(makesWrongCalls),
                                                         NAMED(printsItsBlocks)};
  Setup setup;
  for (char** name = argv + 1; *name != nullptr; ++name) programs.at (*name)(setup);
}
