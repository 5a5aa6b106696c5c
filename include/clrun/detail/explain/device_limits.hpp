#pragma once

// Measures what a device can do, with kernels of the library's own, and keeps that in the disk cache. How
// fast memory is depends on how much of it a launch touches, so that is measured for each such size.

#include "../opencl/events.hpp"
#include "../program/cache_key.hpp"
#include "../program/compiler.hpp"
#include "../program/disk_cache.hpp"
#include "needed_bytes.hpp"

namespace clrun::CLRUN_DETAIL {

struct DeviceLimits {
  double launchSeconds = 0;
  double floatRate = 0, doubleRate = 0;  // These are in operations a second.
  double atomicSeconds = 0;              // An atomic takes so long when all go to one element.
  double memorySeconds = 0;              // The launch's bytes take so long, with the launch itself.
  double bandwidth = 0;
};

class LimitProbe {
 public:
  explicit LimitProbe(const ContextState& context) : context_(context) {}

  DeviceLimits measure(const NeededBytes& needed) {
    DeviceLimits limits;
    const std::size_t busy = context_.device.computeUnits * (isCpu_ ? 8 : 16) * kBlock;
    const double floats = static_cast<double>(busy * vectorBytes_ / 4) * kOperationsOfEach;
    limits.launchSeconds = secondsOf(Work::Nothing, 1);
    const auto past = [&](double seconds) { return std::max(seconds - limits.launchSeconds, seconds / 10); };
    limits.floatRate = floats / past(secondsOf(Work::Floats, busy));
    const bool hasDoubles = context_.device.hasExtension("cl_khr_fp64");
    limits.doubleRate = hasDoubles ? floats / 2 / past(secondsOf(Work::Doubles, busy)) : limits.floatRate;
    limits.atomicSeconds = past(secondsOf(Work::Atomics, busy)) / static_cast<double>(busy);

    const std::size_t vectors = vectorsFor(needed.touched());
    const double copied = std::min(needed.read, needed.written);
    // Streams of different kinds overlap, so all go at the rate of the fastest that has a good share.
    double rate = 0;
    const auto consider = [&](double bytes, Work work, std::size_t items, std::size_t streams) {
      const auto probed = static_cast<double>(items * streams * vectorBytes_);
      if (bytes >= needed.moved() / 5 && bytes != 0)
        rate = std::max(rate, probed / past(secondsOf(work, items)));
    };
    consider(2 * copied, Work::Copy, vectors / 2, 2);
    consider(needed.read - copied, Work::Read, vectors, 1);
    consider(needed.written - copied, Work::Write, vectors, 1);
    consider(2 * needed.updated, Work::Update, vectors, 2);
    limits.memorySeconds = limits.launchSeconds + (rate != 0 ? needed.moved() / rate : 0);
    const bool isLarge = needed.touched() >= kSmallestBytes;
    limits.bandwidth =
        isLarge ? needed.moved() / limits.memorySeconds : kSmallestBytes / secondsOf(Work::Copy, vectors / 2);
    return limits;
  }

 private:
  enum class Work : cl_int { Nothing, Read, Write, Copy, Update, Floats, Doubles, Atomics };
  static constexpr const char* kAttempt = "measure the device";
  static constexpr std::size_t kBlock = 256;
  static constexpr double kSmallestBytes = 1 << 20, kOperationsOfEach = 2 * 8 * 256;

  static constexpr const char* kText = R"(
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define CHAINS(T) { \
  const T k = (T)(zero); \
  T a = k + (T)(i), b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7; \
  for (int turn = 0; turn < 256; ++turn) { \
    a = a * k + a; b = b * k + b; c = c * k + c; d = d * k + d; \
    e = e * k + e; f = f * k + f; g = g * k + g; h = h * k + h; \
  } \
  const T sum = a + b + c + d + e + f + g + h; \
  if (any(sum < 0)) *(global T*)x = sum; \
}
// Each item moves one vector's worth, whole or in parts that lie a group apart. Either may be the faster.
#define MOVE(name, work, T, PARTS) \
  kernel void name##work(global T* restrict x, const global T* restrict source) { \
    const size_t block = get_local_size(0), i = get_group_id(0) * block * PARTS + get_local_id(0); \
    T parts[PARTS], sum = 0; \
    for (int k = 0; k < PARTS; ++k) sum += parts[k] = work == 2 ? (T)(i) : work == 4 ? x[i + k * block] : source[i + k * block]; \
    if (work == 1 && !any((FLOATS)(sum) == 12345)) return; \
    for (int k = 0; k < PARTS; ++k) x[i + k * block] = parts[k] + 1; \
  }
#define MOVES(work) MOVE(whole, work, FLOATS, 1) MOVE(parts, work, float, 4)
MOVES(1) MOVES(2) MOVES(3) MOVES(4)

kernel void compute(global FLOATS* x, int work, FLOATS zeros, DOUBLES doubleZeros) {
  const size_t i = get_global_id(0);
#define zero zeros
  if (work == 5) CHAINS(FLOATS)
#undef zero
#define zero doubleZeros
  if (work == 6) CHAINS(DOUBLES)
  if (work == 7) atomic_add((global int*)x, 1);
})";

  // Sizes within a few percent of each other share a measurement.
  std::size_t vectorsFor(double bytes) const {
    const double most = std::min(256 * kSmallestBytes, static_cast<double>(context_.device.maxAlloc) / 2);
    const auto vectors =
        static_cast<std::size_t>(std::clamp(bytes, kSmallestBytes, std::max(most, kSmallestBytes))) /
        vectorBytes_;
    std::size_t grain = 2 * kBlock;
    while (32 * grain < vectors) grain *= 2;
    return (vectors + grain / 2) / grain * grain;
  }

  double secondsOf(Work work, std::size_t items) {
    const CacheSlot slot(cat({keyOfBuilds(context_.device, ""), "limit ", context_.device.computeUnits, " ",
                              static_cast<int>(work), " ", items, kText}));
    std::string stored;
    std::size_t nanos = 0;
    std::string_view digits = slot.load(stored) ? std::string_view(stored) : "";
    if (!takeNumber(digits, nanos))
      slot.store(cat({nanos = static_cast<std::size_t>(measureNanos(work, items))}), CacheSlot::Trim::Rarely);
    return static_cast<double>(nanos) * 1e-9;
  }

  cl::Kernel kernelNamed(const std::string& name) {
    if (program_() != nullptr) return createKernel(program_, name);
    const bool hasDoubles = context_.device.hasExtension("cl_khr_fp64");
    const std::string floats = cat({"float", vectorBytes_ / 4});
    const std::string flags =
        cat({"-w -DFLOATS=", floats, " -DDOUBLES=", hasDoubles ? cat({"double", vectorBytes_ / 8}) : floats});
    const Compiled compiled = compileText(context_, kText, flags);
    if (!compiled.ok())
      throw BuildError("could not build the kernels that measure the device", compiled.status, compiled.log);
    program_ = compiled.program;
    queue_ = context_.createTimedQueue();
    return createKernel(program_, name);
  }

  cl::Buffer zeros(std::size_t bytes) const {
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(
        clCreateBuffer(context_.handle(), context_.deviceMemoryFlags(), bytes, nullptr, &status));
    checkStatus(status, "make room to measure the device");
    checkStatus(enqueueZeros(context_.device, queue_(), buffer(), bytes), kAttempt);
    return buffer;
  }

  std::uint64_t measureNanos(Work work, std::size_t items) {
    const bool moves = work >= Work::Read && work <= Work::Update;
    std::vector<cl::Kernel> kernels{kernelNamed(moves ? cat({"whole", static_cast<int>(work)}) : "compute")};
    if (moves && !isCpu_) kernels.push_back(kernelNamed(cat({"parts", static_cast<int>(work)})));
    const std::size_t bytes = moves ? items * vectorBytes_ : sizeof(cl_float16);
    const cl::Buffer target = zeros(bytes), source = work == Work::Copy ? zeros(bytes) : target;

    std::uint64_t best = 999'999'999;
    for (const cl::Kernel& kernel : kernels) {
      cl_uint index = 0;
      const auto add = [&](const void* value, std::size_t size) {
        checkStatus(clSetKernelArg(kernel(), index++, size, value), kAttempt);
      };
      const cl_float16 noughts{};
      add(&target(), sizeof(void*));
      moves ? add(&source(), sizeof(void*)) : add(&work, sizeof work);
      for (int i = 0; i < 2 && !moves; ++i) add(&noughts, vectorBytes_);
      best = std::min(best, nanosOf(kernel, items));
    }
    return std::max<std::uint64_t>(best, 1);
  }

  // A launch is timed by the best of five runs. This gives what is to be expected of that, from many runs if
  // they are brief.
  std::uint64_t nanosOf(const cl::Kernel& kernel, std::size_t items) const {
    constexpr std::uint64_t kEnoughNanos = 10'000'000;
    const auto largest =
        info<std::size_t>(clGetKernelWorkGroupInfo, kernel(), context_.device.id, CL_KERNEL_WORK_GROUP_SIZE);
    std::size_t block = kBlock;
    while (block > largest) block /= 2;
    items = roundUp(items, block);

    std::vector<std::uint64_t> times;
    for (std::uint64_t spent = 0; times.size() < 4 || (times.size() < 24 && spent < kEnoughNanos);
         spent += times.back()) {
      cl::Event done;
      checkStatus(clEnqueueNDRangeKernel(queue_(), kernel(), 1, nullptr, &items, &block, 0, nullptr, &done()),
                  kAttempt);
      checkStatus(clWaitForEvents(1, &done()), kAttempt);
      times.push_back(context_.recorder.nanosOf(ticksBetween({}, done)));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 6];
  }

  const ContextState& context_;
  const bool isCpu_ = context_.device.type == DeviceType::Cpu;
  const std::size_t vectorBytes_ = isCpu_ ? 64 : 16;
  cl::CommandQueue queue_;
  cl::Program program_;
};

}  // namespace clrun::CLRUN_DETAIL
