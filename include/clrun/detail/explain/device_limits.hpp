#pragma once

// Measures what a device can do, with one kernel of the library's own, and keeps that in the disk cache. How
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
    const auto secondsFor = [&](double bytes, Work work, std::size_t items) {
      return bytes == 0 ? 0
                        : past(secondsOf(work, items)) * bytes / static_cast<double>(vectors * vectorBytes_);
    };
    const double copied = std::min(needed.read, needed.written);
    limits.memorySeconds = limits.launchSeconds + secondsFor(2 * copied, Work::Copy, vectors / 2) +
                           secondsFor(needed.read - copied, Work::Read, vectors) +
                           secondsFor(needed.written - copied, Work::Write, vectors) +
                           secondsFor(needed.updated, Work::Update, vectors);
    const bool isLarge = needed.touched() >= kSmallestBytes;
    limits.bandwidth =
        isLarge ? needed.moved() / limits.memorySeconds : kSmallestBytes / secondsOf(Work::Copy, vectors / 2);
    return limits;
  }

 private:
  enum class Work : cl_int { Nothing, Read, Write, Copy, Update, Floats, Doubles, Atomics };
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
kernel void probe(global FLOATS* x, int work, FLOATS zeros, DOUBLES doubleZeros) {
  const size_t i = get_global_id(0);
  if (work == 1 && any(x[i] == 12345)) x[0] = 0;
  if (work == 2) x[i] = zeros + (float)i;
  if (work == 3) x[i + get_global_size(0)] = x[i];
  if (work == 4) x[i] += 1;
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
      slot.store(cat({nanos = measureNanos(work, items)}), CacheSlot::Trim::Rarely);
    return static_cast<double>(nanos) * 1e-9;
  }

  void prepare(std::size_t bytes) {
    if (kernel_() == nullptr) {
      const bool hasDoubles = context_.device.hasExtension("cl_khr_fp64");
      const std::string floats = cat({"float", vectorBytes_ / 4});
      const std::string flags = cat(
          {"-w -DFLOATS=", floats, " -DDOUBLES=", hasDoubles ? cat({"double", vectorBytes_ / 8}) : floats});
      const Compiled compiled = compileText(context_, kText, flags);
      if (!compiled.ok())
        throw BuildError("could not build the kernel that measures the device", compiled.status,
                         compiled.log);
      kernel_ = createKernel(compiled.program, "probe");
      queue_ = context_.createTimedQueue();
    }
    if (bytes <= bytes_) return;
    cl_int status = CL_SUCCESS;
    memory_ = cl::Buffer(
        clCreateBuffer(context_.handle(), context_.deviceMemoryFlags(), bytes_ = bytes, nullptr, &status));
    checkStatus(status, "make room to measure the device");
    checkStatus(enqueueZeros(context_.device, queue_(), memory_(), bytes), "measure the device");
  }

  // A launch is timed by the best of five runs. This gives what is to be expected of that, from many runs if
  // they are brief.
  std::size_t measureNanos(Work work, std::size_t items) {
    constexpr std::uint64_t kEnoughNanos = 10'000'000;
    prepare(items * vectorBytes_ * (work == Work::Copy ? 2 : 1));
    const cl_float16 zeros{};
    const auto set = [&](cl_uint index, std::size_t bytes, const void* value) {
      checkStatus(clSetKernelArg(kernel_(), index, bytes, value), "measure the device");
    };
    set(0, sizeof(void*), &memory_());
    set(1, sizeof work, &work);
    set(2, vectorBytes_, &zeros);
    set(3, vectorBytes_, &zeros);
    std::size_t block = kBlock;
    while (block > info<std::size_t>(clGetKernelWorkGroupInfo, kernel_(), context_.device.id,
                                     CL_KERNEL_WORK_GROUP_SIZE))
      block /= 2;
    items = roundUp(items, block);

    std::vector<std::uint64_t> times;
    for (std::uint64_t spent = 0; times.size() < 4 || (times.size() < 24 && spent < kEnoughNanos);
         spent += times.back()) {
      cl::Event done;
      checkStatus(
          clEnqueueNDRangeKernel(queue_(), kernel_(), 1, nullptr, &items, &block, 0, nullptr, &done()),
          "measure the device");
      checkStatus(clWaitForEvents(1, &done()), "measure the device");
      times.push_back(context_.recorder.nanosOf(ticksBetween({}, done)));
    }
    std::sort(times.begin(), times.end());
    return static_cast<std::size_t>(std::clamp<std::uint64_t>(times[times.size() / 6], 1, 999'999'999));
  }

  const ContextState& context_;
  const bool isCpu_ = context_.device.type == DeviceType::Cpu;
  const std::size_t vectorBytes_ = isCpu_ ? 64 : 16;
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  cl::Buffer memory_;
  std::size_t bytes_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
