#pragma once

#include <memory>

#include "buffer_state.hpp"

namespace clrun::CLRUN_DETAIL {

// A buffer mapped into host memory for as long as this object lives.
class Mapping {
 public:
  explicit Mapping(std::shared_ptr<const BufferState> buffer) : buffer_(std::move(buffer)) {
    const Region& region = buffer_->region;
    if (region.bytes == 0) return;
    cl::Event mapped;
    buffer_->queue->submit("map a buffer",
                           [&](cl_command_queue queue, cl_event* event) {
                             cl_int status = CL_SUCCESS;
                             data_ =
                                 clEnqueueMapBuffer(queue, region.root, CL_FALSE, HostMemory::kReadWrite,
                                                    region.offset, region.bytes, 0, nullptr, event, &status);
                             return status;
                           },
                           {&mapped});
    const cl_int status = clWaitForEvents(1, &mapped());
    if (status != CL_SUCCESS) unmap();
    checkStatus(status, "map a buffer");
    ++buffer_->allocation->maps;
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (data_ == nullptr || buffer_->queue->device.isLostToFork()) return;
    PendingCall::settleQuietly(data_, bytes());
    unmap();
    --buffer_->allocation->maps;
  }

  void* data() const { return data_; }
  std::size_t bytes() const { return buffer_->region.bytes; }

 private:
  // It cannot throw: a command that stays put needs no fence, and a failure comes back as a status.
  void unmap() {
    const auto enqueue = [&](cl_command_queue queue, cl_event* event) {
      return clEnqueueUnmapMemObject(queue, buffer_->region.root, data_, 0, nullptr, event);
    };
    tryTwice([&] { return buffer_->queue->trySubmit(enqueue, {nullptr, nullptr, 0, false, true}); });
  }

  std::shared_ptr<const BufferState> buffer_;
  void* data_ = nullptr;
};

}  // namespace clrun::CLRUN_DETAIL
