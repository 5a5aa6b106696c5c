#pragma once

// Gives a launch its verdict: nothing is wrong, something is sure to be, or only data can settle it.

#include "../base/find.hpp"
#include "../base/shared.hpp"
#include "history.hpp"
#include "suspects.hpp"

namespace clrun::CLRUN_DETAIL {

inline SharedVerdict sharedOrNull(Verdict verdict) {
  return verdict.empty() ? nullptr : makeShared<const Verdict>(std::move(verdict));
}

// impl/search.hpp defines it, so that clrun::compiled can build the interpreter with its other half.
SharedVerdict searchLaunch(const KernelFacts& facts, const LaunchNumbers& launch, Suspects& suspects,
                           std::int64_t& spent);

// The formulas are quick, so a launch that is not searched still gets its own suspects from them.
inline SharedVerdict borrowVerdict(const Code& code, const SharedVerdict& like, Suspects& suspects) {
  if (!suspects.hasWatchable()) return like;
  Verdict verdict = like ? *like : Verdict{};
  Evidence evidence(code, verdict.mistakes);
  evidence.suspicions = verdict.suspicions;
  suspects.addTo(evidence, verdict.unusedReads);
  verdict.suspicions = evidence.suspicions;
  return sharedOrNull(std::move(verdict));
}

// `isBorrowed` is set if the launch was not searched, but taken to be like earlier ones.
inline SharedVerdict findVerdict(const KernelFacts& facts, const LaunchNumbers& launch,
                                 SearchHistory& history, bool& isBorrowed) {
  const std::uint64_t hash = hashOf(launch, {0, launch.count});
  SharedVerdict verdict;
  if (history.recall(hash, verdict)) return verdict;

  Suspects suspects(facts, launch);
  std::uint64_t family = 0;
  if (history.maySkip(facts.code, launch, hash, suspects.doubts, family, verdict)) {
    isBorrowed = true;
    return borrowVerdict(facts.code, verdict, suspects);
  }
  std::int64_t spent = 0;
  verdict = searchLaunch(facts, launch, suspects, spent);
  history.note(hash, family, verdict, spent);
  return verdict;
}

}  // namespace clrun::CLRUN_DETAIL
