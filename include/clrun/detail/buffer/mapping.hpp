#pragma once

#include <memory>

#include "../base/shared.hpp"
#include "buffer_state.hpp"

namespace clrun::CLRUN_DETAIL {

// A buffer mapped into host memory for as long as this object lives.
class Mapping {
 public:
  // OpenCL leaves overlapping mappings undefined, so memory that is mapped already is shared.
  static std::shared_ptr<void> of(const std::shared_ptr<const BufferState>& buffer) {
    const Region& wanted = buffer->region;
    if (wanted.span.empty()) return nullptr;
    buffer->queue->device.checkNotForked();
    DeviceAllocation& allocation = *buffer->allocation;
    std::shared_ptr<Mapping> mapping;  // It must outlive the lock, which its destructor takes.
    std::unique_lock lock(allocation.mapping);
    for (const auto& [region, known] : allocation.mappings) {
      if (!region.span.meets(wanted.span)) continue;
      mapping = known.lock();
      if (!mapping) {  // Another thread is unmapping it.
        lock.unlock();
        std::this_thread::yield();
        return of(buffer);
      }
      if (!region.span.holds(wanted.span)) {
        fail<ArgumentError>({"a part of this memory is mapped already; map the larger part first, or let the "
                             "other view go out of scope"},
                            CL_INVALID_OPERATION);
      }
      return {mapping, static_cast<char*>(mapping->data_) + (wanted.span.begin - region.span.begin)};
    }
    mapping = makeShared<Mapping>(buffer);
    mapping->map();
    allocation.mappings.emplace_back(wanted, mapping);
    lock.unlock();
    PendingCall::reportFailures(*buffer->queue);
    return {mapping, mapping->data_};
  }

  explicit Mapping(std::shared_ptr<const BufferState> buffer) : buffer_(std::move(buffer)) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (data_ == nullptr || buffer_->queue->device.isLostToFork()) return;
    awaitUsersQuietly(data_, buffer_->region.span.size());
    tryTwice([&] { return unmap(); });
    DeviceAllocation& allocation = *buffer_->allocation;
    const std::lock_guard lock(allocation.mapping);
    allocation.mappings.remove_if(
        [&](const auto& entry) { return entry.first.span == buffer_->region.span; });
    --allocation.maps;
  }

 private:
  void map() {
    QueueState& queue = *buffer_->queue;
    const Region& region = buffer_->region;
    cl::Event mapped;
    Turn turn(queue, {buffer_->updating()});
    const auto enqueue = [&](cl_command_queue handle, cl_event* event) {
      cl_int status = CL_SUCCESS;
      data_ = clEnqueueMapBuffer(handle, region.root, CL_FALSE, HostMemory::kReadWrite, region.span.begin,
                                 region.span.size(), 0, nullptr, event, &status);
      if (data_ != nullptr) ++buffer_->allocation->maps;
      return status;
    };
    queue.submit("map a buffer", enqueue, {&mapped});
    const std::uint64_t position = turn.end();
    queue.commands.checkWait(queue.context.wait(mapped), position);
  }

  // Returns CL_SUCCESS once the command is in the queue.
  cl_int unmap() noexcept {
    cl_int status = CL_INVALID_OPERATION;
    const auto enqueue = [&](cl_command_queue queue, cl_event* event) {
      return clEnqueueUnmapMemObject(queue, buffer_->region.root, data_, 0, nullptr, event);
    };
    try {
      const Turn turn(*buffer_->queue, {buffer_->updating()});
      status = buffer_->queue->trySubmit(enqueue, {nullptr, nullptr, 0, false, true});
      return status;
    } catch (const std::exception&) {
      return status;
    }
  }

  std::shared_ptr<const BufferState> buffer_;
  void* data_ = nullptr;
};

}  // namespace clrun::CLRUN_DETAIL
