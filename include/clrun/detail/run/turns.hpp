#pragma once

#include <optional>

#include "../base/shared.hpp"
#include "../plan/launch_plan.hpp"

namespace clrun::CLRUN_DETAIL {

// Orders a launch among the other uses of its buffers and images. A launch that is enqueued at once takes a
// single turn. One that waits between its steps takes a turn for each, and reserves its memory meanwhile.
class LaunchTurns {
 public:
  explicit LaunchTurns(const LaunchPlan& plan) : plan_(plan) {}
  LaunchTurns(const LaunchTurns&) = delete;
  LaunchTurns& operator=(const LaunchTurns&) = delete;

  ~LaunchTurns() {
    if (!reservation) return;
    reservation->end();
    const std::lock_guard order(plan_.queue.commands.timeline->order);
    auto& all = plan_.queue.reservations;
    all.erase(std::remove(all.begin(), all.end(), reservation), all.end());
  }

  std::shared_ptr<Reservation> reservation;

  // Earlier work may need another thread to enqueue something first, so it is waited for before reserving.
  void reserve() {
    QueueState& queue = plan_.queue;
    reservation = makeShared<Reservation>(queue.commands.timeline);
    do {
      during([] {});
      if (!queue.commands.isIdle())
        queue.commands.checkWait(queue.context.wait(queue.commands.marker()), position_);
    } while (!tryToReserve());
  }

  // Opens the single turn.
  void open() {
    if (!single_) begin(single_.emplace(plan_.queue));
  }

  // `enqueue` does not wait.
  template <class Enqueue>
  void during(const Enqueue& enqueue) {
    if (plan_.waits != Waits::BetweenSteps) {
      open();
      return enqueue();
    }
    Turn turn(plan_.queue);
    begin(turn);
    enqueue();
    position_ = turn.end();
  }

  // Gives the position of the launch's last command on its memory, or 0 if it has none.
  std::uint64_t end() { return single_ ? single_->end() : position_; }

 private:
  // Fails if another thread has held the queue again in the meantime.
  bool tryToReserve() {
    QueueState& queue = plan_.queue;
    Turn turn(queue);
    begin(turn);
    if (turn.isEmpty()) return true;
    if (queue.commands.timeline->isHeld()) return false;
    turn.reserve(reservation);
    queue.reservations.push_back(reservation);
    reservation->renew();
    return true;
  }

  // A launch that may stop before its end has filled nothing.
  void begin(Turn& turn) const {
    const Touch most = plan_.waits == Waits::BetweenSteps ? Touch::Writes : Touch::Fills;
    for (std::size_t i = 0; i < plan_.args.size; ++i)
      turn.add({plan_[i].claim.memory, std::min(plan_[i].claim.touch, most)});
    turn.begin();
  }

  const LaunchPlan& plan_;
  std::optional<Turn> single_;
  std::uint64_t position_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
