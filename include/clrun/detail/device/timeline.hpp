#pragma once

// How far an in-order queue has come. Its commands are numbered, and a few of those positions are marked
// with an event. That is enough to let another queue wait for a command that has no event of its own, and to
// make a caller wait before too many commands, or too much memory, pile up.

#include <list>
#include <mutex>
#include <thread>

#include "backlog.hpp"
#include "context_state.hpp"

namespace clrun::CLRUN_DETAIL {

// A queue that the application holds may wait for the very thread that waits for it. After this long, it is
// taken to do so.
constexpr std::uint64_t kStallNanos = 2'000'000'000;

// Device memory remembers the timelines that used it, so one may outlive its queue. All its work is done
// then.
class Timeline {
 public:
  // What another queue needs in order to wait for a position of this one.
  struct Dependency {
    cl::Event event;  // It is null if the position has been reached.
    std::map<cl_event, cl::Event> holds{};
    bool mayBeHeld = false;
  };

  explicit Timeline(const ContextState& owner)
      : context(owner.handle()),
        spins_(owner.device.quirks.spinsWhileWaiting),
        flushWaits_(owner.device.quirks.flushWaits),
        deviceBytes_(owner.device.globalMem) {}

  cl_context const context;
  std::recursive_mutex order;  // This guards the order of commands, and changes to all that follows.
  std::atomic<cl_command_queue> current{nullptr};
  bool mayBeHeld = false;  // The application can make the queue wait without telling the library.
  Backlog backlog;

  std::uint64_t position() const { return position_.load(std::memory_order_relaxed); }
  bool hasReached(std::uint64_t position) const { return position <= reached_; }

  // The caller holds `order` for this and the next.
  void advance(Duration command) {
    backlog.add(command);
    position_.store(position() + 1, std::memory_order_relaxed);
    if (position() % kCommandsPerMark == 0) isMarkDue_ = true;
  }

  void noteLaunch(const Tally& kernel) {
    if (launches_[lastLaunch_].kernel != &kernel) lastLaunch_ = (lastLaunch_ + 1) % launches_.size();
    launches_[lastLaunch_] = {&kernel, position()};
  }

  // Counts memory that nothing but the work so far keeps in use.
  void charge(std::size_t bytes) {
    const std::lock_guard lock(order);
    const std::uint64_t stride = byteBudget() / 8, before = std::exchange(bytes_, bytes_ + bytes);
    if (before / stride != bytes_ / stride) isMarkDue_ = true;
  }

  void noteReached(std::uint64_t position) {
    const std::lock_guard lock(order);
    reached_ = std::max(reached_.load(), position);
    for (; !marks_.empty() && hasReached(marks_.front().position); dropFirstMark())
      freedBytes_ = std::max(freedBytes_, marks_.front().bytes);
    if (position != this->position()) return;
    freedBytes_ = bytes_;
    backlog.clear();
  }

  // The queue has been finished, and is about to be released.
  void close() {
    const std::lock_guard lock(order);
    noteReached(position());
    holds_.clear();
  }

  // An event that ends when everything enqueued so far has.
  cl::Event marker() {
    const std::lock_guard lock(order);
    cl::Event event;
    checkStatus(clEnqueueMarkerWithWaitList(current, 0, nullptr, &event()), "enqueue a marker");
    return event;
  }

  void flush() const { checkStatus(clFlush(current), "flush the queue"); }

  // Marks the present position, so that nobody who waits for it waits for later commands too.
  void mark() {
    const std::lock_guard lock(order);
    dropEndedMarks();
    if (!hasReached(position()) && (marks_.empty() || marks_.back().position != position()))
      mark(position(), marker());
  }

  // `event` ends no sooner than the command at `position`.
  void mark(std::uint64_t position, const cl::Event& event) {
    const std::lock_guard lock(order);
    auto next = marks_.end();
    while (next != marks_.begin() && std::prev(next)->position > position) --next;
    if (hasReached(position)) return;
    if (spareMarks_.empty()) spareMarks_.emplace_back();
    spareMarks_.front() = {position, bytes_, event};
    marks_.splice(next, spareMarks_, spareMarks_.begin());
  }

  Dependency dependencyOn(const cl::Event& event) {
    const std::lock_guard lock(order);
    if (!flushWaits_) flush();  // Work that its queue has not flushed might never start.
    isHeld();
    return {event, holds_, mayBeHeld};
  }

  Dependency dependencyOn(std::uint64_t position) {
    const std::lock_guard lock(order);
    dropEndedMarks();
    if (hasReached(position)) return {};
    if (marks_.empty() || marks_.back().position < position) mark(this->position(), marker());
    auto first = marks_.rbegin();
    while (std::next(first) != marks_.rend() && std::next(first)->position >= position) ++first;
    return dependencyOn(first->event);
  }

  // Makes later commands wait. What holds the other queue now holds this one too.
  void waitFor(const Dependency& other) {
    if (other.event() == nullptr) return;
    const std::lock_guard lock(order);
    if (!other.holds.empty() || other.mayBeHeld) mark();
    cl_event awaited = other.event();
    checkStatus(clEnqueueBarrierWithWaitList(current, 1, &awaited, nullptr), "order two queues");
    advance({kAnyNanos});
    isHeld();
    holds_.insert(other.holds.begin(), other.holds.end());
    mayBeHeld = mayBeHeld || other.mayBeHeld;
  }

  // Whether the queue waits for an event from outside the library, which may never end.
  bool isHeld() {
    const std::lock_guard lock(order);
    for (; !holds_.empty(); holds_.erase(holds_.begin())) {
      const cl_int state = stateOf(holds_.begin()->second);
      if (state > CL_COMPLETE) return true;
      if (state < CL_COMPLETE) failedHold_ = state;
    }
    return false;
  }

  // The status of such an event that has failed since the last call, and taken later commands with it.
  cl_int takeFailedHold() {
    const std::lock_guard lock(order);
    isHeld();
    return std::exchange(failedHold_, CL_SUCCESS);
  }

  // The last few kernels that are not known to have ended well, such as "add, scale".
  std::string unfinishedKernels() {
    const std::lock_guard lock(order);
    std::string names;
    for (std::size_t i = 1; i <= launches_.size(); ++i) {
      const Launch& launch = launches_[(lastLaunch_ + i) % launches_.size()];
      if (!hasReached(launch.position) &&
          !contains(cat({" ", names, ","}), cat({" ", launch.kernel->name, ","})))
        append(names, {names.empty() ? "" : ", ", launch.kernel->name});
    }
    return names;
  }

  // Waits if the queue holds too many commands or too much memory.
  void throttle() {
    if (isMarkDue_.load(std::memory_order_relaxed)) markAndWait();
  }

 private:
  static constexpr std::uint64_t kCommandsPerMark = 256, kMostCommands = 8 * kCommandsPerMark;

  struct Mark {
    std::uint64_t position, bytes;
    cl::Event event;
  };

  struct Launch {
    const Tally* kernel = nullptr;
    std::uint64_t position = 0;
  };

  std::uint64_t byteBudget() const { return std::clamp<std::uint64_t>(deviceBytes_ / 8, 8, 256 << 20); }

  void dropFirstMark() {
    marks_.front().event = cl::Event();
    spareMarks_.splice(spareMarks_.begin(), marks_, marks_.begin());
  }

  // A mark that failed is dropped without counting as reached, so that its kernels can still be named.
  void dropEndedMarks() {
    while (!marks_.empty()) {
      const cl_int state = stateOf(marks_.front().event);
      if (state > CL_COMPLETE) return;
      isStalled_ = false;
      state == CL_COMPLETE ? noteReached(marks_.front().position) : dropFirstMark();
    }
  }

  // The caller may be the one who is to release the queue, so a hold that the library knows of lifts the
  // bound. One that it cannot know of does so after a while.
  void markAndWait() {
    std::unique_lock lock(order);
    isMarkDue_ = false;
    dropEndedMarks();
    if (isStalled_ || isHeld() || hasReached(position())) return;
    mark(position(), marker());
    flush();
    // The newest mark that is too far behind: threads that all waited for the oldest would each add another.
    const bool isNearlyFull = bytes_ - freedBytes_ > deviceBytes_ / 4;
    const auto late = std::find_if(marks_.rbegin(), marks_.rend(), [&](const Mark& mark) {
      return isNearlyFull || position() - mark.position >= kMostCommands ||
             bytes_ - mark.bytes > byteBudget();
    });
    if (late == marks_.rend()) return;
    cl::Event awaited = late->event;
    const bool waitsForEver = !mayBeHeld;
    lock.unlock();
    if (waitsForEver) {
      if (spins_) napUntilEnded(awaited);
      return void(statusOfWait(awaited));
    }
    for (const Pauses pauses; !hasEnded(awaited); pauses.pause()) {
      if (pauses.waitedNanos() < kStallNanos) continue;
      lock.lock();
      isStalled_ = true;
      return;
    }
  }

  const bool spins_, flushWaits_;
  const std::uint64_t deviceBytes_;
  std::atomic<std::uint64_t> position_{0}, reached_{0};
  std::uint64_t bytes_ = 0, freedBytes_ = 0;  // These are running totals.
  std::atomic<bool> isMarkDue_{false};
  bool isStalled_ = false;
  std::list<Mark> marks_;           // They are in the order of their positions.
  std::list<Mark> spareMarks_{16};  // These keep a warm launch from allocating.
  std::map<cl_event, cl::Event> holds_;
  cl_int failedHold_ = CL_SUCCESS;
  std::array<Launch, 8> launches_;
  std::size_t lastLaunch_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
