#pragma once

// Counts what a launch does, from a sample of its groups.

#include "../base/find.hpp"
#include "../witness/search.hpp"
#include "warp_runner.hpp"

namespace clrun::CLRUN_DETAIL {

// The fractions for 0, 1, 2 and so on lie evenly between 0 and 1, however many are taken. Each `series` is
// unrelated to the others.
inline double spreadFraction(std::size_t index, std::size_t series) {
  constexpr double kSteps[] = {0.6180339887498949, 0.4142135623730951, 0.7320508075688772};
  return std::fmod(0.5 + static_cast<double>(index) * kSteps[series], 1);
}

class LaunchSampler {
 public:
  LaunchSampler(const KernelFacts& facts, const LaunchNumbers& launch)
      : facts_(facts), launch_(launch), runner_(facts.code, launch, counts_) {
    counts_.of.growTo(facts.code.instructions.size());
    for (std::size_t d = 0; d < 3; ++d) {
      groups_[d] = countBusyGroups(d);
      allGroups_ *= static_cast<double>(groups_[d]);
    }
  }

  // No warp takes over `mostSteps`, and no further group starts once all have taken a quarter of that.
  LaunchCounts count(std::size_t mostGroups, std::int64_t mostSteps) && {
    const QuietFloats quiet;
    mostSteps_ = mostSteps;
    const bool takesAll = allGroups_ <= static_cast<double>(mostGroups);
    List<std::size_t> order;
    while (order.size() < (takesAll ? static_cast<std::size_t>(allGroups_) : mostGroups))
      order.push(order.size());
    // In this order, any first few lie spread over the range.
    const auto isEarlier = [](std::size_t a, std::size_t b) {
      return spreadFraction(a, 1) < spreadFraction(b, 1);
    };
    if (takesAll) std::sort(order.begin(), order.end(), isEarlier);
    std::size_t done = 0;
    for (; done < order.size() && spent_ < mostSteps / 4; ++done)
      runGroup(takesAll ? groupNumbered(order[done]) : groupDrawn(done), done);
    counts_.scale = allGroups_ / static_cast<double>(done);
    return std::move(counts_);
  }

 private:
  // A guard may leave the last groups nothing to do.
  std::int64_t countBusyGroups(std::size_t dimension) const {
    const std::int64_t block = launch_[kBlock + dimension];
    const auto isBounded = [](const ParameterFacts& array) {
      return array.object == kNone || array.isBounded;
    };
    std::int64_t most = (launch_[kSize + dimension] - 1) / block + 1;
    std::int64_t least = allOf(facts_.parameters, isBounded) ? 1 : most;
    Footprint footprint(facts_, launch_);
    const auto mayHappen = [&](const PossibleAccess& access) { return footprint.mayHappen(access); };
    while (least < most) {
      const std::int64_t middle = (least + most) / 2;
      ItemBox rest = allItems(launch_);
      rest[dimension].low += middle * block;
      footprint.cover(rest);
      if (anyOf(facts_.accesses, mayHappen)) {
        least = middle + 1;
      } else {
        most = middle;
      }
    }
    return most;
  }

  ItemId groupNumbered(std::size_t number) const {
    const auto index = static_cast<std::int64_t>(number);
    return {index % groups_[0], index / groups_[0] % groups_[1], index / groups_[0] / groups_[1]};
  }

  ItemId groupDrawn(std::size_t index) const {
    ItemId group;
    for (std::size_t d = 0; d < 3; ++d)
      group[d] = static_cast<std::int64_t>(spreadFraction(index, d) * static_cast<double>(groups_[d]));
    return group;
  }

  // The first warp of a group often does more than the others, so it stands only for itself. If it is costly,
  // one stands for all the others.
  void runGroup(const ItemId& group, std::size_t number) {
    constexpr std::size_t kMostOthers = 7;
    const auto items = static_cast<std::size_t>(launch_[kBlock] * launch_[kBlock + 1] * launch_[kBlock + 2]);
    const std::int64_t before = spent_;
    runWarp(group, number, 0, 1);
    const bool isCostly = spent_ - before > mostSteps_ / 2000;
    const std::size_t others = (items - 1) / kWarpItems,
                      sampled = std::min(others, isCostly ? 1 : kMostOthers);
    for (std::size_t i = 0; i < sampled; ++i) {
      const double share = static_cast<double>(others) / static_cast<double>(sampled);
      runWarp(group, number,
              1 + static_cast<std::size_t>((static_cast<double>(i) + spreadFraction(number, 2)) * share),
              share);
    }
  }

  void runWarp(const ItemId& group, std::size_t number, std::size_t warp, double weight) {
    List<ItemId> ids;
    for (std::size_t slot = warp * kWarpItems; slot < (warp + 1) * kWarpItems; ++slot) {
      ItemId id;
      auto rest = static_cast<std::int64_t>(slot);
      bool isInside = true;
      for (std::size_t d = 0; d < 3; rest /= launch_[kBlock + d++]) {
        const std::int64_t position = group[d] * launch_[kBlock + d] + rest % launch_[kBlock + d];
        isInside = isInside && position < launch_[kSize + d];
        id[d] = launch_[kOffset + d] + position;
      }
      if (isInside && rest == 0) ids.push(id);
    }
    std::int64_t steps = mostSteps_;
    if (!ids.empty()) runner_.run(ids, number, weight, steps);
    spent_ += mostSteps_ - steps;
  }

  const KernelFacts& facts_;
  const LaunchNumbers& launch_;
  LaunchCounts counts_;
  WarpRunner runner_;
  ItemId groups_{};
  double allGroups_ = 1;
  std::int64_t mostSteps_ = 0, spent_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
