#pragma once

#include "device_memory.hpp"

namespace clrun::CLRUN_DETAIL {

// A command that Fills memory writes every byte of it, and reads none.
enum class Touch : std::uint8_t { Reads, Writes, Fills };

struct Claim {
  DeviceMemory* memory;  // A null one claims nothing.
  Touch touch;
};

// A queue's turn at some buffers and images. The commands that are enqueued during it come after the last
// write by any other queue and, if they write, after all earlier reads. They find zeros in new memory.
// A turn holds the queue's lock, and for memory that stays on one queue it does little more.
class Turn {
 public:
  explicit Turn(QueueState& queue) : queue_(queue), timeline_(*queue.commands.timeline) {}
  Turn(QueueState& queue, std::initializer_list<Claim> claims) : Turn(queue) {
    for (const Claim& claim : claims) add(claim);
    begin();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { record(); }

  void add(const Claim& claim) {
    if (claim.memory == nullptr) return;
    for (Claim* known = claims_; known != claims_ + count_; ++known) {
      if (known->memory != claim.memory) continue;
      if (known->touch != claim.touch) known->touch = Touch::Writes;
      return;
    }
    if (count_ >= kOnStack) {
      if (spilled_.empty()) spilled_.assign(claims_, claims_ + count_);
      spilled_.emplace_back();
      claims_ = spilled_.data();
    }
    claims_[count_++] = claim;
  }

  // The caller holds no lock of any queue.
  void begin() {
    if (count_ == 0) return;
    std::unique_lock order(timeline_.order);
    const auto isOwn = [&](const Claim& claim) {
      return claim.memory->first.queue.get() == &timeline_ && !claim.memory->isShared;
    };
    for (;; order.lock()) {
      if (!std::all_of(claims_, claims_ + count_, isOwn)) followOtherQueues(order);
      const std::shared_ptr<Reservation> other = findReservation();
      if (!other) break;
      order.unlock();
      if (shared_) shared_.unlock();
      other->await();
    }
    order_ = std::move(order);
    for (Claim* claim = claims_; claim != claims_ + count_; ++claim) {
      DeviceMemory& memory = *claim->memory;
      if (!memory.isBlank || claim->touch == Touch::Fills) continue;
      claim->touch = Touch::Writes;
      queue_.submit("fill new memory with zeros", [&](cl_command_queue queue, cl_event* /*none*/) {
        return enqueueZeros(queue_.device, queue, memory);
      });
      memory.isBlank = false;
    }
  }

  bool isEmpty() const { return count_ == 0; }

  // After begin(). It keeps other threads off the memory after this turn too.
  void reserve(const std::shared_ptr<Reservation>& reservation) {
    for (const Claim* claim = claims_; claim != claims_ + count_; ++claim)
      claim->memory->reservations.push_back({reservation, claim->touch != Touch::Reads});
  }

  // Says that all of its commands are in the queue. Returns the position of the last one, or 0.
  std::uint64_t end() {
    if (!order_) return end_;
    for (const Claim* claim = claims_; claim != claims_ + count_; ++claim) {
      if (claim->touch == Touch::Fills) claim->memory->isBlank = false;
    }
    if (hasCrossed_) timeline_.mark();  // The other queue is likely to be next.
    end_ = timeline_.position();
    record();
    return end_;
  }

 private:
  using Use = DeviceMemory::Use;
  static constexpr std::size_t kOnStack = 64;

  // Gives one of another thread's that conflicts with this turn, if there is any.
  std::shared_ptr<Reservation> findReservation() const {
    for (const Claim* claim = claims_; claim != claims_ + count_; ++claim) {
      std::vector<DeviceMemory::Reserved>& all = claim->memory->reservations;
      if (all.empty()) continue;
      const auto isOver = [](const DeviceMemory::Reserved& reserved) { return reserved.by->isOver(); };
      all.erase(std::remove_if(all.begin(), all.end(), isOver), all.end());
      for (const DeviceMemory::Reserved& reserved : all) {
        const bool conflicts = reserved.isWritten || claim->touch != Touch::Reads;
        if (conflicts && reserved.by->keepsOutThisThread()) return reserved.by;
      }
    }
    return nullptr;
  }

  // No two queues are locked at once, so threads cannot block each other.
  void followOtherQueues(std::unique_lock<std::recursive_mutex>& order) {
    order.unlock();
    shared_ = SharedMemory::lock();
    std::vector<Timeline::Dependency> dependencies;
    for (const Claim* claim = claims_; claim != claims_ + count_; ++claim) {
      DeviceMemory& memory = *claim->memory;
      if (!memory.isShared && memory.first.queue.get() == &timeline_) continue;
      if (!memory.isShared) {
        const std::lock_guard lock(memory.first.queue->order);
        memory.isShared = true;
      }
      auto& others = memory.others;
      others.erase(std::remove_if(others.begin(), others.end(), std::mem_fn(&Use::isOver)), others.end());
      const bool writes = claim->touch != Touch::Reads;
      // A queue that has read it since the last write has waited for that write already.
      if (ownUseOf(memory).read != 0 && !writes) continue;
      const auto follow = [&](const Use& use) {
        const std::uint64_t position = writes ? use.last() : use.written;
        if (use.queue.get() != &timeline_ && !use.queue->hasReached(position))
          dependencies.push_back(use.queue->dependencyOn(position));
      };
      follow(memory.first);
      std::for_each(others.begin(), others.end(), follow);
    }
    order.lock();
    hasCrossed_ = !dependencies.empty();
    for (const Timeline::Dependency& dependency : dependencies) queue_.commands.waitFor(dependency);
  }

  Use& ownUseOf(DeviceMemory& memory) const {
    if (memory.first.queue.get() == &timeline_) return memory.first;
    for (Use& use : memory.others) {
      if (use.queue.get() == &timeline_) return use;
    }
    return memory.others.emplace_back(Use{queue_.commands.timeline});
  }

  // Also after a failure, since some of the commands may be in the queue.
  void record() noexcept {
    if (!order_) return;
    for (const Claim* claim = claims_; claim != claims_ + count_; ++claim) {
      DeviceMemory& memory = *claim->memory;
      if (claim->touch != Touch::Reads) {
        memory.first.read = memory.first.written = 0;
        for (Use& use : memory.others) use.read = use.written = 0;
      }
      (claim->touch == Touch::Reads ? ownUseOf(memory).read : ownUseOf(memory).written) =
          timeline_.position();
    }
    order_.unlock();
    if (shared_) shared_.unlock();
  }

  QueueState& queue_;
  Timeline& timeline_;
  Claim onStack_[kOnStack];
  std::vector<Claim> spilled_;
  Claim* claims_ = onStack_;
  std::size_t count_ = 0;
  std::unique_lock<std::mutex> shared_;
  std::unique_lock<std::recursive_mutex> order_;
  bool hasCrossed_ = false;
  std::uint64_t end_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
