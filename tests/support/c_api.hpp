#pragma once

// Runs one kernel through the C API, and through clrun by each route, so that the bits can be compared.
// The kernel takes (global int* o, global int* a, int n).

#include <clrun/clrun.hpp>
#include <clrun/detail/transfer/queue_state.hpp>

namespace c_api {

enum class Route : std::uint8_t { Whole, Async, Fixed, OddSlices, Windows, TimeSlices, Debug };

inline const char* nameOf(Route route) {
  constexpr const char* kNames[] = {
      "whole", "async", "with fixed()", "on odd slices", "in windows", "in slices of time", "in debug mode"};
  return kNames[static_cast<int>(route)];
}

constexpr std::size_t kItems = 32, kBlock = 4, kLength = 4 * kItems;
constexpr int kNumber = 100;

// It holds `o`, and then `a`.
using Memory = std::vector<int>;

inline Memory memoryBefore() {
  Memory memory(2 * kLength);
  for (std::size_t i = 0; i < memory.size(); ++i)
    memory[i] = static_cast<int>(i < kLength ? 77'000 + i : i * 377 % 1000);
  return memory;
}

inline void require(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("the C API gave the status " + std::to_string(status));
}

// The handle is null if the driver does not build the text.
inline cl::Program build(const clrun::Context& context, const std::string& text, const std::string& flags) {
  const cl::Program program(context.cl(), text);
  const bool isBuilt = clBuildProgram(program(), 0, nullptr, flags.c_str(), nullptr, nullptr) == CL_SUCCESS;
  return isBuilt ? program : cl::Program();
}

inline Memory resultOf(const clrun::Context& context, const cl::Program& program, const std::string& name) {
  constexpr std::size_t kBytes = kLength * sizeof(int);
  Memory memory = memoryBefore();
  const cl::CommandQueue queue(context.cl(), context.device().cl());
  const cl::Kernel kernel(program, name.c_str());
  cl::Buffer arrays[2];
  for (cl_uint i = 0; i < 2; ++i) {
    arrays[i] = cl::Buffer(context.cl(), CL_MEM_COPY_HOST_PTR, kBytes, &memory[i * kLength]);
    require(clSetKernelArg(kernel(), i, sizeof(void*), &arrays[i]()));
  }
  require(clSetKernelArg(kernel(), 2, sizeof kNumber, &kNumber));
  require(clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &kItems, &kBlock, 0, nullptr, nullptr));
  for (std::size_t i = 0; i < 2; ++i)
    require(queue.enqueueReadBuffer(arrays[i], CL_TRUE, 0, kBytes, &memory[i * kLength]));
  return memory;
}

// Sets a context up for a route, until the end of the scope.
class RouteSettings {
 public:
  RouteSettings(const clrun::Context& context, Route route) : context_(context) {
    context.setDebug(route == Route::Debug);
    if (route == Route::Windows) limits_ = {0, 256, 1, 1};
    if (route == Route::TimeSlices) context.onProgress([](const std::string&, double) { return true; });
  }
  RouteSettings(const RouteSettings&) = delete;
  RouteSettings& operator=(const RouteSettings&) = delete;
  ~RouteSettings() {
    context_.setDebug(false);
    context_.onProgress(nullptr);
    limits_ = usual_;
  }

 private:
  const clrun::Context context_;
  clrun::detail::CutLimits& limits_ = context_.internal()->context.cutLimits;
  const clrun::detail::CutLimits usual_ = limits_;
};

inline Memory resultBy(Route route, const clrun::Kernel& kernel) {
  const clrun::Context context = kernel.context();
  const RouteSettings settings(context, route);
  const clrun::Range range = clrun::Range{kItems}.block(kBlock);
  Memory memory = memoryBefore();
  const auto o = clrun::span(memory.data(), kLength), a = clrun::span(&memory[kLength], kLength);
  if (route == Route::OddSlices) {
    const auto both = clrun::Buffer<int>(context, memory.size() + 1).slice(1, memory.size());
    both.write(memory);
    kernel(range, both.slice(0, kLength), both.slice(kLength, kLength), kNumber);
    both.read(memory);
  } else if (route == Route::Async) {
    kernel.async(range, o, a, kNumber).wait();
  } else {
    kernel(range, o, a, route == Route::Fixed ? clrun::fixed(kNumber) : clrun::Arg(kNumber));
  }
  return memory;
}

}  // namespace c_api
