#pragma once

// The stage and collect steps: gives each host array a device buffer, by the fastest path that is correct.

#include "enqueue.hpp"

namespace clrun::detail {

// `index` is the first of the arguments that share this memory.
inline bool canUseInPlace(const Call& call, std::size_t index) {
  const DeviceInfo& device = call.lane.device;
  if (!device.unified) return false;
  const ArgData& arg = call.args[index];
  std::size_t alignment = device.quirks.copiesUnalignedHostMemory ? kPageSize : 1;
  for (std::size_t i = 0; i < call.args.size; ++i) {
    const ArgData& other = call.args[i];
    if (!call.bindings[i].onHost || !overlap(arg.data, arg.bytes, other.data, other.bytes)) continue;
    // OpenCL leaves overlapping buffers over host memory undefined, even if they are only read.
    if (call.bindings[i].sameAs != index) return false;
    const Parameter& parameter = call.kernel.signature[i];
    if (!parameter.isConst && !call.bindings[index].download) return false;
    const bool trusted = parameter.internal.known() && !call.kernel.may(kCastsPointers);
    alignment = std::max(alignment, trusted ? parameter.internal.alignment : device.baseAlignment);
  }
  return reinterpret_cast<std::uintptr_t>(arg.data) % alignment == 0;
}

// The largest buffer that every parameter with this memory takes.
inline std::size_t sizeLimit(const Call& call, std::size_t index) {
  const DeviceInfo& device = call.lane.device;
  for (std::size_t i = index; i < call.args.size; ++i) {
    if (call.bindings[i].sameAs != index) continue;
    const Parameter& parameter = call.kernel.signature[i];
    if (parameter.addressSpace == AddressSpace::Constant) return device.constantMem;
    if (parameter.kind == ParameterKind::Unknown) return call.args[i].bytes;
  }
  return device.maxAlloc;
}

inline bool needsNoWait(const Call& call) {
  // For a discrete GPU, inputs well past the small ones are copied on the host anyway.
  const std::size_t most = call.lane.device.discreteGpu() ? 8 * kSmallInputBytes : kSmallInputBytes;
  return std::none_of(call.bindings, call.bindings + call.args.size, [&](const Binding& binding) {
    return binding.isSvm || (binding.onHost && (binding.download || binding.arrayBytes > most));
  });
}

// Enqueues uploads, kernel and downloads, and seals `transfers`.
inline void enqueueWithTransfers(Call& call, Grid& grid, Transfers& transfers, bool mayUseInPlace,
                                 KernelEvents& events) {
  Copies uploads;
  Copies downloads;
  for (std::size_t i = 0; i < call.args.size; ++i) {
    Binding& binding = call.bindings[i];
    if (!binding.onHost) continue;
    if (binding.sameAs != i) {
      binding.passMemory(call.bindings[binding.sameAs].memory);
      continue;
    }
    const ArgData& arg = call.args[i];
    const bool inPlace = mayUseInPlace && canUseInPlace(call, i);
    binding.passMemory(inPlace ? transfers.useInPlace(arg.data, arg.bytes, binding.download)
                               : transfers.borrow(arg.bytes, sizeLimit(call, i)));
    const Copy copy{binding.memory, 0, static_cast<char*>(arg.data), arg.bytes};
    if (binding.upload && inPlace) call.lane.context.recorder.toDevice.add(arg.bytes);
    if (binding.upload && !inPlace) uploads.push_back(copy);
    // Reading a buffer into its own host memory copies nothing, unless the device kept a copy.
    if (binding.download) downloads.push_back(copy);
  }
  transfers.move(Way::ToDevice, uploads);

  const bool svm = usesSvm(call);
  events.wanted = events.wanted || (downloads.empty() && !svm);
  if (svm) {
    transfers.touchHost();
    enqueueWithSvm(call, grid, events);
  } else {
    enqueueKernel(call, grid, events);
  }
  transfers.move(Way::ToHost, downloads);
  transfers.seal(downloads.empty() && !svm ? events.last : cl::Event());
}

}  // namespace clrun::detail
