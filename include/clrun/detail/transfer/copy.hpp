#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "../base/list.hpp"
#include "../base/packing.hpp"
#include "../opencl/box_commands.hpp"
#include "../opencl/rectangle.hpp"

namespace clrun::CLRUN_DETAIL {

// Bytes to move between host memory and the device.
struct Copy {
  cl_mem buffer = nullptr;  // null if the kernel works on `bounce`, or on `host`, across the bus
  std::size_t offset = 0;
  char* host = nullptr;
  std::size_t bytes = 0;
  char* bounce = nullptr;  // where the driver reads or writes instead of `host`

  // If set, the bytes are those of a strided array from `packedAt` on, and must bounce.
  const StridedBox* layout = nullptr;
  std::size_t packedAt = 0;
  // One of these stands in place of `offset`. The driver must then get the copy whole.
  const StridedBox* box = nullptr;
  const Rectangle* pixels = nullptr;

  // If there is a pitch, the bytes lie in rows, from `packedAt` on. Only the first `rowBytes` of each move.
  std::size_t pitch = 0, rowBytes = 0;

  static Copy ofHost(void* first, std::size_t size, const StridedBox* strides = nullptr) {
    Copy copy;
    copy.host = static_cast<char*>(first);
    copy.bytes = size;
    copy.layout = strides;
    return copy;
  }

  static Copy ofImage(cl_mem image, const Rectangle& part) {
    Copy copy{image};
    copy.pixels = &part;
    return copy;
  }

  std::size_t payload() const { return pitch != 0 ? bytes / pitch * rowBytes + bytes % pitch : bytes; }

  struct Rows {
    std::size_t start, bytes, count;
  };

  // The last row is apart from the others, since some drivers want the gap after a rectangle to exist.
  std::array<Rows, 3> rows() const {
    const std::size_t phase = packedAt % pitch, next = std::min((pitch - phase) % pitch, bytes);
    const std::size_t count = next == bytes ? 0 : (bytes - next - 1) / pitch, last = next + count * pitch;
    return {{{0, std::min(next, rowBytes - std::min(phase, rowBytes)), 1},
             {next, count != 0 ? rowBytes : 0, count},
             {last, std::min(rowBytes, bytes - last), 1}}};
  }

  // Up to `most` bytes, from `start` on.
  Copy part(std::size_t start, std::size_t most) const {
    Copy some = *this;
    some.offset += start;
    some.packedAt += start;
    some.bytes = std::min(most, bytes - start);
    if (layout == nullptr) some.host += start;
    if (bounce != nullptr) some.bounce += start;
    return some;
  }

  // Never blocks.
  cl_int enqueue(CopyDirection direction, cl_command_queue queue, cl_event* event) const {
    char* memory = bounce != nullptr ? bounce : host;
    if (pixels != nullptr) return enqueuePixels(direction == CopyDirection::ToDevice, queue, memory, event);
    if (box != nullptr) return enqueueBox(direction == CopyDirection::ToDevice, queue, memory, event);
    // Narrow gaps may as well travel, if they end in the bounce memory.
    if (pitch != 0 && (memory == host || rowBytes < pitch - pitch / 16))
      return readRows(queue, memory, event);
    return direction == CopyDirection::ToDevice
               ? clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, bytes, memory, 0, nullptr, event)
               : clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, bytes, memory, 0, nullptr, event);
  }

  cl_int readRows(cl_command_queue queue, char* memory, cl_event* event) const {
    const std::array<Rows, 3> all = rows();
    const Rows* end = all.data() + all.size();
    while (end != all.data() && end[-1].bytes == 0) --end;
    if (end == all.data()) return clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
    cl_int status = CL_SUCCESS;
    for (const Rows* part = all.data(); part != end && status == CL_SUCCESS; ++part) {
      const std::size_t corner[3] = {offset + part->start}, sides[3] = {part->bytes, part->count, 1},
                        zero[3] = {};
      cl_event* done = part + 1 == end ? event : nullptr;
      if (part->bytes == 0) continue;
      status = part->count == 1
                   ? clEnqueueReadBuffer(queue, buffer, CL_FALSE, corner[0], part->bytes,
                                         memory + part->start, 0, nullptr, done)
                   : clEnqueueReadBufferRect(queue, buffer, CL_FALSE, corner, zero, sides, pitch, 0, pitch, 0,
                                             memory + part->start, 0, nullptr, done);
    }
    return status;
  }

  cl_int enqueuePixels(bool writes, cl_command_queue queue, char* memory, cl_event* event) const {
    const std::size_t *origin = pixels->origin.data(), *size = pixels->size.data();
    if (writes)
      return clEnqueueWriteImage(queue, buffer, CL_FALSE, origin, size, 0, 0, memory, 0, nullptr, event);
    return clEnqueueReadImage(queue, buffer, CL_FALSE, origin, size, 0, 0, memory, 0, nullptr, event);
  }

  cl_int enqueueBox(bool writes, cl_command_queue queue, char* memory, cl_event* event) const {
    const auto enqueuePiece = [&](const RectangleArguments& part, const RectangleArguments& onHost,
                                  cl_event* done) {
      const std::size_t zero[3] = {};
      char* first = memory + onHost.origin[0];
      if (writes) {
        return clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, part.origin, zero, part.region,
                                        part.rowPitch, part.slicePitch, 0, 0, first, 0, nullptr, done);
      }
      return clEnqueueReadBufferRect(queue, buffer, CL_FALSE, part.origin, zero, part.region, part.rowPitch,
                                     part.slicePitch, 0, 0, first, 0, nullptr, done);
    };
    return enqueueBetween(*box, packedLike(*box), lacksPadding(*box, buffer), event, enqueuePiece);
  }

  // Does a download's job for a buffer over `host` itself.
  cl_int refreshHost(cl_command_queue queue, cl_event* event) const {
    cl_int status = CL_SUCCESS;
    void* mapped =
        clEnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_READ, offset, bytes, 0, nullptr, nullptr, &status);
    return status != CL_SUCCESS ? status : clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, event);
  }

  // Takes in `next` if it goes on where this ends, on the device and in the bounce memory.
  bool extendWith(const Copy& next) {
    const bool follows = next.buffer == buffer && next.offset == offset + bytes &&
                         next.bounce == bounce + bytes && next.pitch == pitch &&
                         (pitch == 0 || (next.packedAt == packedAt + bytes && next.rowBytes == rowBytes));
    if (follows) bytes += next.bytes;
    return follows;
  }

  // Reads the host's bytes into memory of the library's own.
  void packInto(void* packed) const {
    Copy bounced = *this;
    bounced.bounce = static_cast<char*>(packed);
    bounced.moveOnHost(CopyDirection::ToDevice);
  }

  // The other leg of a bounced copy.
  void moveOnHost(CopyDirection direction) const {
    if (bounce == host) return;
    if (layout != nullptr) return movePacked(*layout, direction, host, packedAt, bounce, bytes);
    if (pitch != 0) {
      for (const Rows part : rows()) {
        for (std::size_t row = 0; row < part.count; ++row)
          std::memcpy(host + part.start + row * pitch, bounce + part.start + row * pitch, part.bytes);
      }
      return;
    }
    std::memcpy(direction == CopyDirection::ToDevice ? bounce : host,
                direction == CopyDirection::ToDevice ? host : bounce, bytes);
  }
};

using Copies = std::vector<Copy>;

inline std::size_t totalBytes(const Copies& copies) {
  std::size_t total = 0;
  for (const Copy& copy : copies) total += copy.bytes;
  return total;
}

// Some copies, cut into numbered chunks.
class Chunks {
 public:
  Chunks(const Copies& copies, std::size_t chunkBytes) : copies_(copies), chunkBytes_(chunkBytes) {
    starts_.push(0);
    for (const Copy& copy : copies) starts_.push(count() + (copy.bytes + chunkBytes - 1) / chunkBytes);
  }

  std::size_t count() const { return starts_.back(); }
  std::size_t countIn(std::size_t copies) const { return starts_[copies]; }

  Copy operator[](std::size_t index) const {
    const std::size_t* start = std::upper_bound(starts_.begin(), starts_.end(), index) - 1;
    return copies_[static_cast<std::size_t>(start - starts_.begin())].part((index - *start) * chunkBytes_,
                                                                           chunkBytes_);
  }

 private:
  const Copies& copies_;
  const std::size_t chunkBytes_;
  List<std::size_t> starts_;
};

}  // namespace clrun::CLRUN_DETAIL
