#pragma once

#include "../detail/transfer/earlier_calls.hpp"
#include "../host_vector.hpp"

namespace clrun::CLRUN_DETAIL {

CLRUN_API VectorMemory::VectorMemory(const Context& context, bool svm)
    : context_(context.internal()->self.lock()), svm_(svm) {
  const Device device = context.device();
  if (svm && !device.hasSvm()) {
    fail<DeviceError>(
        {device.name(), " has no shared virtual memory; use a Buffer, and indices in place of pointers"},
        CL_INVALID_OPERATION);
  }
}

CLRUN_API void* VectorMemory::allocate(std::size_t bytes) const {
  HostMemory& memory = context_.internal()->pools->hostMemory;
  bytes = std::max<std::size_t>(bytes, 1);
  return svm_ ? memory.allocateSvm(bytes) : memory.allocateFast(bytes);
}

CLRUN_API void VectorMemory::release(void* data, std::size_t bytes) const noexcept {
  if (context_.internal()->device.isLostToFork()) return;  // before any lock
  awaitUsersQuietly(data, bytes);
  context_.internal()->pools->hostMemory.release(data);
}

CLRUN_API bool VectorMemory::sameAs(const VectorMemory& other) const {
  return context_.internal()->pools == other.context_.internal()->pools;
}

}  // namespace clrun::CLRUN_DETAIL
