#pragma once

#include <list>
#include <mutex>

#include "../memory/host_memory.hpp"
#include "copy_threads.hpp"
#include "ring_transfer.hpp"

namespace clrun::CLRUN_DETAIL {

// Moves large arrays between pageable memory and a discrete GPU at close to the link's speed. Each transfer
// in progress has a channel: a queue, and a ring of pinned memory.
class StagingRings {
 public:
  StagingRings(ContextState& context, HostMemory& memory, CopyThreads& copyThreads)
      : context_(context), memory_(memory), threads_(copyThreads) {}

  // Returns when all is done. Nothing else may be using those parts of the buffers.
  void transfer(CopyDirection direction, const Copies& copies) {
    const Lease lease(*this);
    RingTransfer transfer(direction, copies, lease.channel->ring.data());
    threads_.run(
        transfer.chunkCount(), [&] { transfer.lead(lease.channel->queue()); },
        [&] { return transfer.copyOne(); });
  }

 private:
  // With the arena, this keeps a context's extra host memory under 128 MiB.
  static constexpr std::size_t kMaxChannels = 3;

  struct Channel {
    CLRUN_COLD Channel(ContextState& context, HostMemory& memory)
        : queue(context.createQueue()), ring(memory, RingTransfer::kRingChunks * RingTransfer::kChunkBytes) {}
    cl::CommandQueue queue;
    FastMemory ring;
    bool taken = false;
  };

  struct Lease {
    explicit Lease(StagingRings& rings) : owner(rings) {
      std::unique_lock lock(owner.mutex_);
      while ((channel = owner.freeChannel()) == nullptr) owner.freed_.wait(lock);
      channel->taken = true;
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      if (std::uncaught_exceptions() != 0) clFinish(channel->queue());
      const std::lock_guard lock(owner.mutex_);
      channel->taken = false;
      owner.freed_.notify_one();
    }

    StagingRings& owner;
    Channel* channel = nullptr;
  };

  Channel* freeChannel() {
    for (Channel& channel : channels_) {
      if (!channel.taken) return &channel;
    }
    return channels_.size() < kMaxChannels ? &channels_.emplace_back(context_, memory_) : nullptr;
  }

  ContextState& context_;
  HostMemory& memory_;
  CopyThreads& threads_;
  std::mutex mutex_;  // guards `channels_`, and which are taken
  std::condition_variable freed_;
  std::list<Channel> channels_;
};

}  // namespace clrun::CLRUN_DETAIL
