#pragma once

#include "host_transfer.hpp"

namespace clrun::CLRUN_DETAIL {

// Part of a buffer that is not itself a sub-buffer, unless the driver has forgotten its parent.
struct Region {
  cl_mem root = nullptr;
  Span span;
};

inline Region regionOf(cl_mem buffer) {
  auto* parent = info<cl_mem>(clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  const auto bytes = info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE);
  std::size_t all = 0;
  if (parent == nullptr ||
      clGetMemObjectInfo(parent, CL_MEM_SIZE, sizeof all, &all, nullptr) == CL_INVALID_MEM_OBJECT)
    return {buffer, {0, bytes}};
  return {parent, Span::at(info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_OFFSET), bytes)};
}

// The caller of this and the next has its Turn at the memory.
inline void copyRegion(QueueState& queue, const Region& from, cl_mem to, std::size_t offset) {
  queue.submit("copy a buffer", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueCopyBuffer(queue, from.root, to, from.span.begin, offset, from.span.size(), 0, nullptr,
                               event);
  });
}

inline void fillRegion(QueueState& queue, const Region& region, const void* pattern,
                       std::size_t patternBytes) {
  if (region.span.empty()) return;
  const bool isPattern = patternBytes <= 128 && (patternBytes & (patternBytes - 1)) == 0 &&
                         region.span.begin % patternBytes == 0;
  if (isPattern && !queue.device.quirks.unreliableFill) {
    return queue.submit("fill a buffer", [&](cl_command_queue queue, cl_event* event) {
      return clEnqueueFillBuffer(queue, region.root, pattern, patternBytes, region.span.begin,
                                 region.span.size(), 0, nullptr, event);
    });
  }
  // Write one element, and double it.
  transferNow(queue, CopyDirection::ToDevice, {const_cast<void*>(pattern), patternBytes, {}},
              {region.root, region.span.begin}, {}, false);
  for (std::size_t done = patternBytes; done < region.span.size(); done *= 2)
    copyRegion(queue, {region.root, Span::at(region.span.begin, std::min(done, region.span.size() - done))},
               region.root, region.span.begin + done);
}

}  // namespace clrun::CLRUN_DETAIL
