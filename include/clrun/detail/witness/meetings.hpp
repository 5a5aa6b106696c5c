#pragma once

// The checkers that compare the accesses of different items.

#include "crowd_checker.hpp"
#include "race_checker.hpp"
#include "restrict_checker.hpp"

namespace clrun::CLRUN_DETAIL {

struct Meetings {
  Meetings(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence)
      : races(facts.code, launch, evidence),
        restricts(facts, launch, evidence),
        crowds(facts, launch, evidence) {}

  RaceChecker races;
  RestrictChecker restricts;
  CrowdChecker crowds;
  bool lacksPartOfGroup = false;  // If so, single items show their local accesses too.

  // Gives the steps that it cost.
  std::int64_t see(const HostAccess& access) {
    const std::size_t known = races.places.size();
    if (access.address.isKnown()) {
      restricts.see(access);
      races.see(access);
    } else {
      crowds.see(access);
    }
    return races.places.size() != known ? 12 : 3;
  }
};

}  // namespace clrun::CLRUN_DETAIL
