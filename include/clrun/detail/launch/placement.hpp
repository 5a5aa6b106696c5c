#pragma once

// Gives each array its place on the device: the host's own memory, a pooled buffer, or one between guards.

#include "guards.hpp"

namespace clrun::CLRUN_DETAIL {

// `index` is the first of the arguments that share this memory.
inline bool canUseInPlace(const LaunchPlan& plan, std::size_t index) {
  const DeviceInfo& device = plan.queue.device;
  if (!device.unified) return false;
  const ArgData& arg = plan.args[index];
  std::size_t alignment = device.quirks.copiesUnalignedHostMemory ? kPageSize : 1;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const ArgData& other = plan.args[i];
    if (!plan[i].onHost || !overlap(arg.data, arg.bytes, other.data, other.bytes)) continue;
    // OpenCL leaves overlapping buffers over host memory undefined, even if they are only read.
    if (plan[i].sameAs != index) return false;
    const Parameter& parameter = plan.kernel.signature[i];
    if (plan[i].written && !plan[index].download) return false;
    const std::size_t assumed = plan.kernel.facts.parameters[i].alignment;
    alignment = std::max(alignment, assumed != 0 && parameter.internal.known()
                                        ? std::max(assumed, parameter.internal.alignment)
                                        : device.baseAlignment);
  }
  return isAligned(arg.data, alignment);
}

// The largest buffer that every parameter with this memory takes.
inline std::size_t sizeLimit(const LaunchPlan& plan, std::size_t index) {
  const DeviceInfo& device = plan.queue.device;
  for (std::size_t i = index; i < plan.args.size; ++i) {
    if (plan[i].sameAs != index) continue;
    const Parameter& parameter = plan.kernel.signature[i];
    if (parameter.addressSpace == AddressSpace::Constant) return device.constantMem;
    if (parameter.kind == ParameterKind::Unknown) return plan.args[i].bytes;
  }
  return device.maxAlloc;
}

struct Traffic {
  Copies uploads, downloads;
};

// `guards` is null outside debug mode.
inline Traffic placeArrays(LaunchPlan& plan, TransferBatch& transfers, Guards* guards) {
  Traffic traffic;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& binding = plan[i];
    if (guards != nullptr && !binding.onHost) guards->placeResident(i);
    if (!binding.onHost) continue;
    if (binding.sameAs != i) {
      binding.passMemory(plan[binding.sameAs].memory);
      continue;
    }
    Copy copy{nullptr, 0, static_cast<char*>(plan.args[i].data), binding.arrayBytes};
    const bool inPlace = guards == nullptr && transfers.waits() && canUseInPlace(plan, i);
    if (guards != nullptr) {
      guards->placeHostArray(i, copy);
    } else {
      copy.buffer = inPlace ? transfers.useInPlace(copy.host, copy.bytes, binding.download)
                            : transfers.borrow(copy.bytes, sizeLimit(plan, i));
      binding.passMemory(copy.buffer);
    }
    if (binding.upload && inPlace) plan.queue.context.recorder.toDevice.add(copy.bytes);
    if (binding.upload && !inPlace) traffic.uploads.push_back(copy);
    // Reading a buffer into its own host memory copies nothing, unless the device kept a copy.
    if (binding.download) traffic.downloads.push_back(copy);
  }
  return traffic;
}

}  // namespace clrun::CLRUN_DETAIL
