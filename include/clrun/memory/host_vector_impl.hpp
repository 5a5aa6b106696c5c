#pragma once

#include "host_vector.hpp"
#include "pending.hpp"

namespace clrun::detail {

CLRUN_API VectorMemory::VectorMemory(const ContextBase& context, bool svm) : context_(context), svm_(svm) {
  const Device& device = context.internal()->context.device;
  if (svm && !device.hasSvm()) {
    fail<DeviceError>(
        {device.name(), " has no shared virtual memory; use a Buffer, and indices in place of pointers"},
        CL_INVALID_OPERATION);
  }
}

CLRUN_API void* VectorMemory::allocate(std::size_t bytes) const {
  HostMemory& memory = context_.internal()->resources->hostMemory;
  bytes = std::max<std::size_t>(bytes, 1);
  return svm_ ? memory.allocateSvm(bytes) : memory.allocateFast(bytes);
}

CLRUN_API void VectorMemory::release(void* data, std::size_t bytes) const noexcept {
  PendingCall::settleQuietly(data, bytes);
  context_.internal()->resources->hostMemory.release(data);
}

CLRUN_API bool VectorMemory::sameAs(const VectorMemory& other) const {
  return context_.internal()->resources == other.context_.internal()->resources;
}

}  // namespace clrun::detail
