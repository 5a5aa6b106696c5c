#pragma once

#include <array>
#include <atomic>
#include <thread>

#include "../memory/buffer_pool.hpp"
#include "../opencl/events.hpp"
#include "copy.hpp"

namespace clrun::CLRUN_DETAIL {

// One transfer through a ring of pinned chunks. Any thread copies chunks on the host. Only the leader talks
// to the driver, and it sends runs of chunks in one command, so chunks can be small and commands few.
class RingTransfer {
 public:
  static constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
  static constexpr std::size_t kRingChunks = 128;

  // A copy whose `bounce` is its `host` is pinned, and passes the ring by.
  RingTransfer(BufferPool& pool, CopyDirection direction, const Copies& copies, char* ring)
      : pool_(pool), direction_(direction), chunks_(copies, kChunkBytes), ring_(ring) {}

  std::size_t chunkCount() const { return chunks_.count(); }
  // This is how many the first `copies` have.
  std::size_t chunksIn(std::size_t copies) const { return chunks_.countIn(copies); }
  // Lets only so many chunks reach the host's arrays.
  void release(std::size_t chunks) { released_ = chunks; }

  // False if no chunk is ready for it.
  bool copyOne() {
    const std::size_t ready =
        std::min<std::size_t>(released_, landed_ + (direction_ == CopyDirection::ToDevice ? kRingChunks : 0));

    std::size_t index = claimed_;
    do {
      if (index >= ready) return false;
    } while (!claimed_.compare_exchange_weak(index, index + 1));
    chunk(index).moveOnHost(direction_);
    copiedIn_[index % kRingChunks] = index + 1;
    return true;
  }

  std::size_t sent() const { return sent_; }
  std::size_t landed() const { return landed_; }
  bool isFlying() const { return flying_ != 0; }
  // It is null before the first command.
  const cl::Event& lastSent() const { return flights_[(oldest_ + flying_ + 2) % flights_.size()].done; }
  bool isDone() { return countCopied() == chunks_.count() && landed_ == chunks_.count(); }
  // Whether all that was sent has also been copied out.
  bool isIdle() { return flying_ == 0 && countCopied() == sent_; }

  // Returns when the whole transfer is done.
  void lead(cl_command_queue queue) {
    while (!isDone()) {
      if (flying_ < flights_.size() && (send(queue, chunks_.count()) || copyOne())) continue;
      flying_ != 0 ? land() : std::this_thread::yield();
    }
  }

  // One turn of leading that never waits, with the first `allowed` chunks. Returns whether anything moved.
  bool advance(cl_command_queue queue, std::size_t allowed) {
    const bool lands = flying_ != 0 && !isUnderWay(flights_[oldest_ % flights_.size()].done);
    if (lands) land();
    countCopied();
    return (flying_ < flights_.size() && send(queue, allowed)) || lands;
  }

 private:
  struct Flight {
    cl::Event done;
    std::size_t end = 0;
  };

  Copy chunk(std::size_t index) const {
    Copy copy = chunks_[index];
    if (copy.bounce == nullptr) copy.bounce = ring_ + index % kRingChunks * kChunkBytes;
    return copy;
  }

  // How many chunks from the first on have been copied on the host.
  std::size_t countCopied() {
    while (copiedIn_[copied_ % kRingChunks] == copied_ + 1) ++copied_;
    return copied_;
  }

  bool send(cl_command_queue queue, std::size_t allowed) {
    // Each command costs the link a pause, but the host's copying overlaps only with other commands.
    const std::size_t longest = std::clamp<std::size_t>(chunks_.count() / 8, 4, kRingChunks / 4);
    const std::size_t ready = std::min(
        {allowed, copied_ + (direction_ == CopyDirection::ToHost ? kRingChunks : 0), sent_ + longest});
    // While the link is busy, a short run can wait to grow.
    if (sent_ >= ready || (flying_ > 1 && ready - sent_ < 4 && ready != allowed)) return false;
    Copy run = chunk(sent_);
    while (++sent_ < ready && run.extendWith(chunk(sent_))) {
    }
    Flight& flight = flights_[(oldest_ + flying_++) % flights_.size()];
    flight = {{}, sent_};
    checkStatus(pool_.withRoom([&] { return run.enqueue(direction_, queue, &flight.done()); }),
                "transfer an array");
    checkStatus(clFlush(queue), "transfer an array");
    return true;
  }

  void land() {
    const Flight& flight = flights_[oldest_++ % flights_.size()];
    waitFor(flight.done);
    landed_ = flight.end;
    --flying_;
  }

  BufferPool& pool_;
  const CopyDirection direction_;
  const Chunks chunks_;
  char* const ring_;

  std::atomic<std::size_t> claimed_{0}, landed_{0}, released_{chunks_.count()};
  std::array<std::atomic<std::size_t>, kRingChunks>
      copiedIn_{};  // one past the last chunk done in each place

  // The leader's own.
  std::size_t copied_ = 0, sent_ = 0, oldest_ = 0, flying_ = 0;
  std::array<Flight, 3> flights_;
};

}  // namespace clrun::CLRUN_DETAIL
