#pragma once

#include <list>
#include <mutex>

#include "../memory/host_memory.hpp"
#include "copy_threads.hpp"
#include "ring_transfer.hpp"

namespace clrun::CLRUN_DETAIL {

// A launch in pieces, with the parts of its arrays that each needs before it and fills.
struct Pipeline {
  struct Stop {
    std::size_t uploads, downloads;  // how many there are, up to and with this piece
  };
  Copies uploads, downloads;
  std::vector<Stop> stops;
  FunctionRef<cl::Event(std::size_t piece, const cl::Event& uploaded)> launch;
  std::size_t done = 0;  // The results of so many pieces are in the host's arrays, also after a failure.
};

// Moves large arrays between pageable memory and a discrete GPU at close to the link's speed. Each transfer
// in progress has a channel: a queue, and a ring of pinned memory.
class StagingRings {
 public:
  StagingRings(ContextState& context, BufferPool& pool, HostMemory& memory, CopyThreads& copyThreads)
      : context_(context), pool_(pool), memory_(memory), threads_(copyThreads) {}

  // Returns when all is done. Nothing else may be using those parts of the buffers.
  void transfer(CopyDirection direction, const Copies& copies) {
    const Lease lease(*this);
    RingTransfer transfer(pool_, direction, copies, lease.channel->ring.data());
    threads_.run(
        transfer.chunkCount(), [&] { transfer.lead(lease.channel->queue()); },
        [&] { return transfer.copyOne(); });
  }

  // One pipeline at a time leaves a channel free, for transfers that its kernels may be behind. A call that
  // does not get the permit does without overlap, and so waits for no other call.
  std::unique_lock<std::mutex> tryPermit() { return {overlapping_, std::try_to_lock}; }

  // Keeps both directions of the link and the device busy at once. Each direction has a channel.
  // A piece's results leave the ring only when all have arrived, unless they would fill it.
  //
  // NVIDIA's driver starts a kernel only after all uploads to its buffers that were enqueued before it. So
  // each kernel is enqueued right behind its own upload, and ahead of the next.

  // The caller has the permit.
  void overlap(Pipeline& work) {
    const Lease sending(*this), returning(*this);
    RingTransfer up(pool_, CopyDirection::ToDevice, work.uploads, sending.channel->ring.data());
    RingTransfer down(pool_, CopyDirection::ToHost, work.downloads, returning.channel->ring.data());
    down.release(0);
    const auto downloadsOf = [&](std::size_t pieces) {
      return pieces == 0 ? 0 : down.chunksIn(work.stops[pieces - 1].downloads);
    };
    const auto uploadsOf = [&](std::size_t piece) {
      return up.chunksIn(work.stops[std::min(piece, work.stops.size() - 1)].uploads);
    };
    const auto copyOne = [&] { return down.copyOne() || up.copyOne(); };
    // On small arrays, more threads would only slow the leader.
    const std::size_t threads =
        std::min(threads_.limit(), 4 + std::max(up.chunkCount(), down.chunkCount()) / 16);
    const auto lead = [&] {
      const std::size_t pieces = work.stops.size();
      std::vector<cl::Event> kernels;
      Pauses idle(0);
      for (std::size_t finished = 0; work.done < pieces || !down.isDone();) {
        bool moved = up.advance(sending.channel->queue(), uploadsOf(kernels.size()));
        if (kernels.size() < pieces && up.sent() >= uploadsOf(kernels.size())) {
          kernels.push_back(work.launch(kernels.size(), up.lastSent()));
          moved = true;
        }
        moved = down.advance(returning.channel->queue(), downloadsOf(finished)) || moved;
        while (work.done < finished && down.landed() >= downloadsOf(work.done + 1)) ++work.done;
        const bool isLong = work.done < finished && downloadsOf(work.done + 1) - downloadsOf(work.done) >
                                                        RingTransfer::kRingChunks / 2;
        down.release(isLong ? down.landed() : downloadsOf(work.done));
        const bool onlyKernelsAreLeft = !moved && kernels.size() == pieces && down.isIdle();
        if (finished < kernels.size() && up.landed() >= uploadsOf(finished) &&
            (onlyKernelsAreLeft || !isUnderWay(kernels[finished]))) {
          checkStatus(context_.wait(kernels[finished++]), "finish the device's work");
          moved = true;
        }
        // The link would stand still while the leader copied.
        const bool watches = threads > 4 && (up.isFlying() || down.isFlying());
        if (moved || (!watches && copyOne())) {
          idle = Pauses(0);
          continue;
        }
        idle.pause();
        if (!watches) std::this_thread::yield();
      }
    };
    try {
      threads_.run(threads, lead, copyOne);
    } catch (...) {
      while (down.copyOne()) {
      }
      throw;
    }
  }

 private:
  // With the arena, this keeps a context's extra host memory under 128 MiB.
  static constexpr std::size_t kMaxChannels = 3;

  struct Channel {
    Channel(ContextState& context, HostMemory& memory)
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
      if (std::uncaught_exceptions() != 0) owner.context_.finish(channel->queue());
      const std::lock_guard lock(owner.mutex_);
      channel->taken = false;

      owner.freed_.notify_all();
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
  BufferPool& pool_;
  HostMemory& memory_;
  CopyThreads& threads_;
  std::mutex overlapping_;
  std::mutex mutex_;  // guards all below, and which channels are taken
  std::condition_variable freed_;
  std::list<Channel> channels_;
};

}  // namespace clrun::CLRUN_DETAIL
