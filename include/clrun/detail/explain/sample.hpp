#pragma once

// Counts what a launch does, from a sample of its groups.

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
  LaunchSampler(const Code& code, const LaunchNumbers& launch)
      : launch_(launch), runner_(code, launch, counts_) {
    counts_.of.growTo(code.instructions.size());
    for (std::size_t d = 0; d < 3; ++d) {
      groups_[d] = (launch[kSize + d] - 1) / launch[kBlock + d] + 1;
      allGroups_ *= static_cast<double>(groups_[d]);
    }
  }

  LaunchCounts count(std::size_t mostGroups = 64) && {
    const QuietFloats quiet;
    const bool takesAll = allGroups_ <= static_cast<double>(mostGroups);
    const std::size_t wanted = takesAll ? static_cast<std::size_t>(allGroups_) : mostGroups;
    std::size_t done = 0;
    // A group that has begun may go far past the usual work.
    for (; done < wanted && steps_ > kMostSteps - kUsualSteps; ++done)
      runGroup(takesAll ? groupNumbered(done) : groupDrawn(done), done);
    counts_.scale = allGroups_ / static_cast<double>(done);
    return std::move(counts_);
  }

 private:
  static constexpr std::int64_t kUsualSteps = 800'000, kMostSteps = 2'500'000;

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

  // The first warp of a group often does more than the others, so it stands only for itself.
  void runGroup(const ItemId& group, std::size_t number) {
    constexpr std::size_t kMostOthers = 7;
    const auto items = static_cast<std::size_t>(launch_[kBlock] * launch_[kBlock + 1] * launch_[kBlock + 2]);
    const std::size_t others = (items - 1) / kWarpItems, sampled = std::min(others, kMostOthers);
    runWarp(group, number, 0, 1);
    for (std::size_t i = 0; i < sampled; ++i) {
      const double share = static_cast<double>(others) / static_cast<double>(sampled);
      runWarp(group, number,
              1 + static_cast<std::size_t>((static_cast<double>(i) + spreadFraction(number, 0)) * share),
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
    if (!ids.empty()) runner_.run(ids, number, weight, steps_);
  }

  const LaunchNumbers& launch_;
  LaunchCounts counts_;
  WarpRunner runner_;
  ItemId groups_{};
  double allGroups_ = 1;
  std::int64_t steps_ = kMostSteps;
};

}  // namespace clrun::CLRUN_DETAIL
