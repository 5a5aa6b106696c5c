#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "../core/opencl.hpp"
#include "way.hpp"

namespace clrun::detail {

// Bytes to move between host memory and a device buffer.
struct Copy {
  cl_mem buffer = nullptr;
  std::size_t offset = 0;
  char* host = nullptr;
  std::size_t bytes = 0;
  char* bounce = nullptr;  // where the driver reads or writes instead of `host`

  // Never blocks.
  cl_int enqueue(Way way, cl_command_queue queue, cl_event* event) const {
    char* memory = bounce != nullptr ? bounce : host;
    return way == Way::ToDevice
               ? clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, bytes, memory, 0, nullptr, event)
               : clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, bytes, memory, 0, nullptr, event);
  }

  // The other leg of a bounced copy.
  void moveOnHost(Way way) const {
    std::memcpy(way == Way::ToDevice ? bounce : host, way == Way::ToDevice ? host : bounce, bytes);
  }
};

using Copies = std::vector<Copy>;

inline std::size_t totalBytes(const Copies& copies) {
  std::size_t total = 0;
  for (const Copy& copy : copies) total += copy.bytes;
  return total;
}

// Hands out some copies in chunks, to any number of threads.
class Chunks {
 public:
  Chunks(const Copies& copies, std::size_t chunkBytes) : copies_(copies), chunkBytes_(chunkBytes) {}

  bool next(Copy& chunk) {
    std::size_t index = next_++;
    for (const Copy& copy : copies_) {
      const std::size_t count = (copy.bytes + chunkBytes_ - 1) / chunkBytes_;
      if (index >= count) {
        index -= count;
        continue;
      }
      const std::size_t at = index * chunkBytes_;
      chunk = {copy.buffer, copy.offset + at, copy.host + at, std::min(chunkBytes_, copy.bytes - at),
               copy.bounce != nullptr ? copy.bounce + at : nullptr};
      return true;
    }
    return false;
  }

 private:
  const Copies& copies_;
  const std::size_t chunkBytes_;
  std::atomic<std::size_t> next_{0};
};

}  // namespace clrun::detail
