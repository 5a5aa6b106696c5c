#pragma once

// Runs one kernel through the C API, and through clrun by each route, so that the bits can be compared.
// The kernel takes (global int* o, global int* a, int n).

#include <clrun/clrun.hpp>
#include <clrun/detail/transfer/queue_state.hpp>
#include <optional>

namespace c_api {

enum class Route : std::uint8_t { Whole, Async, Fixed, OddSlices, Windows, TimeSlices, Debug, Lanes };

inline const char* nameOf(Route route) {
  constexpr const char* kNames[] = {"whole",         "async",      "with fixed()",
                                    "on odd slices", "in windows", "in slices of time",
                                    "in debug mode", "with lanes"};
  return kNames[static_cast<int>(route)];
}

constexpr std::size_t kItems = 32, kBlock = 4, kLength = 4 * kItems;
constexpr int kNumber = 100;

struct Grid {
  std::size_t dimensions = 1;
  std::array<std::size_t, 3> size{kItems, 1, 1}, offset{}, block{kBlock, 1, 1};
  std::size_t length = kLength;  // This is of each array.

  clrun::Range range() const {
    using clrun::Range;
    if (dimensions == 1) return Range{size[0]}.offset(offset[0]).block(block[0]);
    if (dimensions == 2)
      return Range{size[0], size[1]}.offset(offset[0], offset[1]).block(block[0], block[1]);
    return Range{size[0], size[1], size[2]}
        .offset(offset[0], offset[1], offset[2])
        .block(block[0], block[1], block[2]);
  }
};

// It holds `o`, and then `a`.
using Memory = std::vector<int>;

inline Memory memoryBefore(std::size_t length = kLength) {
  Memory memory(2 * length);
  for (std::size_t i = 0; i < memory.size(); ++i)
    memory[i] = static_cast<int>(i < length ? 77'000 + i : i * 377 % 1000);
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

inline Memory resultOf(const clrun::Context& context, const cl::Program& program, const std::string& name,
                       const Grid& grid = {}) {
  const std::size_t bytes = grid.length * sizeof(int);
  Memory memory = memoryBefore(grid.length);
  const cl::CommandQueue queue(context.cl(), context.device().cl());
  const cl::Kernel kernel(program, name.c_str());
  cl::Buffer arrays[2];
  for (cl_uint i = 0; i < 2; ++i) {
    arrays[i] = cl::Buffer(context.cl(), CL_MEM_COPY_HOST_PTR, bytes, &memory[i * grid.length]);
    require(clSetKernelArg(kernel(), i, sizeof(void*), &arrays[i]()));
  }
  require(clSetKernelArg(kernel(), 2, sizeof kNumber, &kNumber));
  require(clEnqueueNDRangeKernel(queue(), kernel(), static_cast<cl_uint>(grid.dimensions), grid.offset.data(),
                                 grid.size.data(), grid.block.data(), 0, nullptr, nullptr));
  for (std::size_t i = 0; i < 2; ++i)
    require(queue.enqueueReadBuffer(arrays[i], CL_TRUE, 0, bytes, &memory[i * grid.length]));
  return memory;
}

// Gives every launch that can have lanes this many, however small it is, until the end of the scope.
class ForcedLanes {
 public:
  ForcedLanes(const clrun::Context& context, const clrun::detail::LaneShape& shape) : context_(context) {
    forced_ = shape;
  }
  ForcedLanes(const ForcedLanes&) = delete;
  ForcedLanes& operator=(const ForcedLanes&) = delete;
  ~ForcedLanes() { forced_ = {}; }

  bool haveRun() const { return context_.stats().launchesWithLanes != before_; }

 private:
  const clrun::Context context_;
  clrun::detail::LaneShape& forced_ = context_.internal()->context.forcedLanes;
  const std::uint64_t before_ = context_.stats().launchesWithLanes;
};

// Sets a context up for a route, until the end of the scope.
class RouteSettings {
 public:
  RouteSettings(const clrun::Context& context, Route route) : context_(context) {
    context.setDebug(route == Route::Debug);
    if (route == Route::Lanes) lanes_.emplace(context, clrun::detail::LaneShape{3, 1});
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
  std::optional<ForcedLanes> lanes_;
};

inline Memory resultBy(Route route, const clrun::Kernel& kernel, const Grid& grid = {}) {
  const clrun::Context context = kernel.context();
  const RouteSettings settings(context, route);
  const clrun::Range range = grid.range();
  const std::size_t length = grid.length;
  Memory memory = memoryBefore(length);
  const auto o = clrun::span(memory.data(), length), a = clrun::span(&memory[length], length);
  if (route == Route::OddSlices) {
    const auto both = clrun::Buffer<int>(context, memory.size() + 1).slice(1, memory.size());
    both.write(memory);
    kernel(range, both.slice(0, length), both.slice(length, length), kNumber);
    both.read(memory);
  } else if (route == Route::Async) {
    kernel.async(range, o, a, kNumber).wait();
  } else {
    kernel(range, o, a, route == Route::Fixed ? clrun::fixed(kNumber) : clrun::Arg(kNumber));
  }
  return memory;
}

}  // namespace c_api
