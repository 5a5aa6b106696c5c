#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "../base/recent_table.hpp"
#include "../base/shared.hpp"
#include "bounce_arena.hpp"
#include "bus_buffers.hpp"
#include "staging_rings.hpp"
#include "watches.hpp"

namespace clrun::CLRUN_DETAIL {

struct ProgramState;

// The memory that all queues of a context share.
struct MemoryPools {
  explicit MemoryPools(Selection selection) : context(makeShared<ContextState>(std::move(selection))) {}

  static constexpr std::size_t kLargeCallBytes = std::size_t{8} << 20;

  // A process that makes one large call should not pay for pinned memory and threads. Such a call leaves all
  // of its copies to the driver.
  bool startsCold(std::size_t bytes) const {
    return context->device.quirks.pinsSlowly && !hasMadeLargeCall && bytes >= kLargeCallBytes &&
           bytes <= 12 * kLargeCallBytes;
  }

  const std::shared_ptr<ContextState> context;
  BufferPool pool{*context};
  HostMemory hostMemory{*context, pool};
  BounceArena arena{hostMemory};
  BusBuffers busBuffers{hostMemory};
  Watches watches{*context, pool, hostMemory};
  CopyThreads copyThreads;
  StagingRings rings{*context, pool, hostMemory, copyThreads};
  std::atomic<bool> hasMadeLargeCall{false};
  std::mutex svmHandover;  // one launch at a time unmaps and remaps
  // The programs of typed calls are here, since the ContextState could not own them without a cycle.
  std::mutex typedMutex;
  std::map<std::uint64_t, std::shared_ptr<ProgramState>> typedPrograms;
  RecentTable keptPrograms{256};  // These are for Context::internalKeep(). The same mutex guards them.
};

// What a call has borrowed until the device is done with it.
struct BorrowedMemory {
  std::vector<PooledBuffer> buffers;
  std::vector<cl::Memory> images;
  std::vector<char*> bounces, busBuffers;
  std::list<std::vector<char>> spares;  // for what must bounce when the arena is full

  // The arena and the bus buffers have limits of their own.
  std::size_t bytes() const {
    std::size_t total = 0;
    for (const PooledBuffer& buffer : buffers) total += buffer.capacity;
    for (const cl::Memory& image : images)
      total += info<std::size_t>(clGetMemObjectInfo, image(), CL_MEM_SIZE);
    for (const std::vector<char>& spare : spares) total += spare.size();
    return total;
  }

  void giveBack(MemoryPools& pools) {
    for (PooledBuffer& buffer : buffers) {
      if (buffer.capacity != 0) pools.pool.giveBack(std::move(buffer));
    }
    for (const char* bounce : bounces) pools.arena.giveBack(bounce);
    for (const char* buffer : busBuffers) pools.busBuffers.giveBack(buffer);
    busBuffers.clear();
    spares.clear();
    images.clear();
    buffers.clear();
    bounces.clear();
  }
};

}  // namespace clrun::CLRUN_DETAIL
