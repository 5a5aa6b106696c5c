#pragma once

// The enqueue step: hands a checked call, whose arrays are all on the device, to the driver.

#include "grid.hpp"

namespace clrun::detail {

struct KernelEvents {
  bool wanted = false;
  bool timed = false;
  cl::Event first, last;
};

inline void setArguments(const Call& call) {
  cl_kernel kernel = call.kernel.handle();
  std::vector<std::uint64_t>& bound = call.kernel.boundSerials;
  for (cl_uint i = 0; i < call.args.size; ++i) {
    const Binding& binding = call.bindings[i];
    if (i < bound.size() && std::exchange(bound[i], binding.serial) == binding.serial && binding.serial != 0)
      continue;
    const cl_int status = binding.isSvm ? CLRUN_SINCE_20(clSetKernelArgSVMPointer(kernel, i, binding.value),
                                                         CL_INVALID_OPERATION)
                                        : clSetKernelArg(kernel, i, binding.valueBytes, binding.value);
    if (status == CL_SUCCESS) continue;
    if (i < bound.size()) bound[i] = 0;
    if (isOutOfMemory(status)) check(status, "set an argument");
    call.refuse(i,
                {"was refused by the driver (", statusName(status), "): got ", wordsFor(call.args[i]), " of ",
                 binding.valueBytes, " bytes; pass exactly the kernel's type"},
                status);
  }
}

inline void enqueueKernel(const Call& call, Grid& grid, KernelEvents& events) {
  KernelState& kernel = call.kernel;
  const bool isTrial = grid.trial.candidate != nullptr;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < call.args.size; ++i)
    bytes += call.bindings[i].isArray ? call.bindings[i].arrayBytes : 0;
  const Tracking tracking{events.wanted || isTrial ? &events.last : nullptr, &kernel.tally, bytes,
                          events.timed || isTrial};
  const auto dimensions = static_cast<cl_uint>(grid.range.dimensions);

  const std::lock_guard lock(kernel.mutex);
  setArguments(call);
  for (const GridParts::Part& part : GridParts(grid.range, call.lane.device)) {
    const bool moved = (part.offset[0] | part.offset[1] | part.offset[2]) != 0;
    const cl_int status = call.lane.trySubmit(
        [&](cl_command_queue queue, cl_event* event) {
          return clEnqueueNDRangeKernel(queue, kernel.handle(), dimensions,
                                        moved ? part.offset.data() : nullptr, part.size.data(),
                                        part.block.data(), 0, nullptr, event);
        },
        tracking);
    if (status != CL_SUCCESS) failDriver(status, {"launch ", kernel.signature.str(), " over ", grid.str()});
    if (tracking.timed && events.first() == nullptr) events.first = events.last;
  }
  kernel.tally.add(bytes);
  if (!isTrial) return;
  call.lane.queue.flush();
  kernel.tuner->report({grid.trial.candidate, events.first, events.last});
}

// Coarse-grained SVM belongs to the host except around a kernel that takes it.
CLRUN_COLD inline void enqueueWithSvm(const Call& call, Grid& grid, KernelEvents& events) {
  Lane& lane = call.lane;
  std::vector<HostBlock> unmapped;
  const auto remap = [&] {
    cl_int status = CL_SUCCESS;
    for (const HostBlock& block : unmapped) {
      const cl_int result = lane.trySubmit([&](cl_command_queue queue, cl_event* event) {
        return HostMemory::mapSvm(queue, block, CL_FALSE, event);
      });
      if (result != CL_SUCCESS) status = result;
    }
    return status;
  };
  const std::lock_guard lock(lane.resources->svmHandover);
  try {
    for (std::size_t i = 0; i < call.args.size; ++i) {
      const HostBlock block =
          call.bindings[i].isSvm ? lane.resources->hostMemory.find(call.args[i].data) : HostBlock();
      const auto same = [&](const HostBlock& other) { return other.data == block.data; };
      if (block.kind != HostKind::CoarseSvm || std::any_of(unmapped.begin(), unmapped.end(), same)) continue;
      lane.submit("unmap shared virtual memory", [&](cl_command_queue queue, cl_event* event) {
        return HostMemory::unmapSvm(queue, block, event);
      });
      unmapped.push_back(block);
    }
    enqueueKernel(call, grid, events);
  } catch (...) {
    remap();
    throw;
  }
  check(remap(), "map shared virtual memory");
}

inline bool usesSvm(const Call& call) {
  return std::any_of(call.bindings, call.bindings + call.args.size,
                     [](const Binding& binding) { return binding.isSvm; });
}

}  // namespace clrun::detail
