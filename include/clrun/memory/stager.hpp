#pragma once

#include <list>
#include <mutex>

#include "crew.hpp"
#include "host_memory.hpp"
#include "relay.hpp"

namespace clrun::detail {

// Moves large arrays between pageable memory and a discrete GPU at close to the link's speed. Each transfer
// in progress has a channel: a queue, and a ring of pinned memory.
class Stager {
 public:
  Stager(DeviceContext& context, HostMemory& memory, Crew& crew)
      : context_(context), memory_(memory), crew_(crew) {}

  // Returns when all is done. Nothing else may be using those parts of the buffers.
  void transfer(Way way, const Copies& copies) {
    const Lease lease(*this);
    Relay relay(way, copies, lease.channel->ring.data());
    crew_.run(
        relay.chunkCount(), [&] { relay.lead(lease.channel->queue()); }, [&] { return relay.copyOne(); });
  }

 private:
  // With the arena, this keeps a context's extra host memory under 128 MiB.
  static constexpr std::size_t kMaxChannels = 3;

  struct Channel {
    CLRUN_COLD Channel(DeviceContext& context, HostMemory& memory)
        : queue(context.createQueue()), ring(memory, Relay::kRingChunks * Relay::kChunkBytes) {}
    cl::CommandQueue queue;
    FastBlock ring;
    bool taken = false;
  };

  struct Lease {
    explicit Lease(Stager& stager) : owner(stager) {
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

    Stager& owner;
    Channel* channel = nullptr;
  };

  Channel* freeChannel() {
    for (Channel& channel : channels_) {
      if (!channel.taken) return &channel;
    }
    return channels_.size() < kMaxChannels ? &channels_.emplace_back(context_, memory_) : nullptr;
  }

  DeviceContext& context_;
  HostMemory& memory_;
  Crew& crew_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::list<Channel> channels_;
};

}  // namespace clrun::detail
