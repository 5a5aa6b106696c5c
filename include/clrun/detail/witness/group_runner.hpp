#pragma once

// Runs one whole group on the host. Each item in turn goes as far as its next barrier, which is one of the
// orders that a device may choose. They then go on together, unless they wait at different barriers.

#include "barrier_checker.hpp"
#include "item_runner.hpp"

namespace clrun::CLRUN_DETAIL {

class GroupRunner {
 public:
  // `member` is any item of the group. `options` has its meetings.
  GroupRunner(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence, RunOptions options,
              const ItemId& member)
      : launch_(launch),
        evidence_(evidence),
        meetings_(*options.meetings),
        runner_(facts, launch, evidence, withGroup(options, launch)) {
    for (std::size_t slot = 0; slot < withGroup(options, launch).group; ++slot) {
      ItemId id;
      auto rest = static_cast<std::int64_t>(slot);
      for (std::size_t d = 0; d < 3; rest /= launch[kBlock + d++])
        id[d] =
            member[d] - (member[d] - launch[kOffset + d]) % launch[kBlock + d] + rest % launch[kBlock + d];
      items_.push({launch, id, slot});
    }
  }

  bool hasReturned = false;  // All items were followed to their ends.

  // Races are left in the evidence.
  Witness run(std::int64_t& steps) {
    while (runPhase(steps)) {
      runner_.memory().endPhaseOfGroup(steps);
      for (HostItem& item : items_) {
        if (item.state == State::Waiting) item.state = State::Running;
      }
    }
    runner_.memory().uses.conclude(hasReturned);
    return found_;
  }

 private:
  using State = HostItem::State;

  static RunOptions withGroup(RunOptions options, const LaunchNumbers& launch) {
    options.group = static_cast<std::size_t>(launch[kBlock] * launch[kBlock + 1] * launch[kBlock + 2]);
    return options;
  }

  // Returns whether there is another.
  bool runPhase(std::int64_t& steps) {
    const std::size_t conflicts = meetings_.races.conflicts;
    const HostItem* waiting = nullptr;
    bool isLost = false;
    Witness found;
    for (HostItem& item : items_) {
      if (item.state == State::Returned) continue;
      // An item gets more than its share, so that a few at least come to the end of a long phase.
      std::int64_t share = std::min(steps, std::max<std::int64_t>(steps / 8, 1000));
      steps -= share;
      const Witness witness = runner_.resume(item, share);
      steps += share;
      if (!found) found = witness;
      if (waiting == nullptr && item.state == State::Waiting) waiting = &item;
      isLost = isLost || item.state == State::Lost || steps <= 0;
      if (steps <= 0 || evidence_.sure) break;
    }
    // After a race, another order would have given other values.
    if (meetings_.races.conflicts != conflicts || evidence_.sure) return false;
    meetings_.lacksPartOfGroup = meetings_.lacksPartOfGroup || isLost;
    found_ = found;
    hasReturned = waiting == nullptr && !isLost;
    if (found || waiting == nullptr) return false;
    const HostItem* apart = findItemApart(launch_, items_, *waiting);
    if (apart != nullptr) found_ = evidence_.ifNew(divergenceOf(*waiting, *apart));
    return apart == nullptr && !isLost;
  }

  const LaunchNumbers& launch_;
  Evidence& evidence_;
  Meetings& meetings_;
  ItemRunner runner_;
  List<HostItem> items_;
  Witness found_;
};

}  // namespace clrun::CLRUN_DETAIL
