#pragma once

#include <list>
#include <mutex>

#include "copy.hpp"
#include "crew.hpp"
#include "host_memory.hpp"

namespace clrun::detail {

// Moves large arrays between pageable memory and a discrete GPU at close to the link's speed. Each thread has
// a queue and two pinned slots, and fills or empties one while the other is in flight.
class Stager {
 public:
  Stager(DeviceContext& context, HostMemory& memory, Crew& crew)
      : context_(context), memory_(memory), crew_(crew) {}

  // Returns when all is done. Nothing else may be using those parts of the buffers.
  void transfer(Way way, const Copies& copies) {
    const std::size_t total = totalBytes(copies);
    const std::size_t chunkBytes =
        std::clamp(roundUp(total / crew_.limit(), kPageSize), kSlotBytes / 2, kSlotBytes);
    Chunks chunks(copies, chunkBytes);
    crew_.run((total + chunkBytes - 1) / chunkBytes, [&] {
      Copy first;
      if (!chunks.next(first)) return;
      const Lease lease(*this);
      pump(*lease.channel, way, first, chunks);
    });
  }

 private:
  static constexpr std::size_t kSlotBytes = std::size_t{2} << 20;

  struct Channel {
    CLRUN_COLD Channel(DeviceContext& context, HostMemory& memory)
        : queue(context.createQueue()), slots(memory, 2 * kSlotBytes) {}
    cl::CommandQueue queue;
    FastBlock slots;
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
    return channels_.size() < Crew::kMaxThreads ? &channels_.emplace_back(context_, memory_) : nullptr;
  }

  static void pump(const Channel& channel, Way way, Copy chunk, Chunks& chunks) {
    Copy previous;
    cl::Event previousDone;
    const auto landPrevious = [&] {
      if (previous.bytes == 0) return;
      waitFor(previousDone);
      if (way == Way::ToHost) previous.moveOnHost(way);
    };
    std::size_t slot = 0;
    do {
      chunk.bounce = channel.slots.data() + slot++ % 2 * kSlotBytes;
      if (way == Way::ToDevice) chunk.moveOnHost(way);
      cl::Event done;
      check(chunk.enqueue(way, channel.queue(), &done()), "transfer an array");
      check(clFlush(channel.queue()), "transfer an array");
      landPrevious();
      previous = chunk;
      previousDone = std::move(done);
    } while (chunks.next(chunk));
    landPrevious();
  }

  DeviceContext& context_;
  HostMemory& memory_;
  Crew& crew_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::list<Channel> channels_;
};

}  // namespace clrun::detail
