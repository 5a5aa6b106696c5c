#pragma once

// Searches a launch for mistakes, by running some of its items on the host.

#include "../detail/witness/search.hpp"
#include "../detail/witness/verdict.hpp"

namespace clrun::CLRUN_DETAIL {

// Each search ends at its first mistake, so the next one passes over those that are known.
CLRUN_API SharedVerdict searchLaunch(const KernelFacts& facts, const LaunchNumbers& launch,
                                     Suspects& suspects, std::int64_t& spent) {
  const std::size_t mostMistakes = launch.follows(kListsAllMistakes) ? 16 : 1;
  for (Verdict verdict;;) {
    Evidence evidence(facts.code, verdict.mistakes);
    WitnessSearch search(facts, launch, evidence);
    const Witness mistake = search.find(suspects.doubts != 0);
    spent += search.spent;
    if (mistake) verdict.mistakes.push(mistake);
    if (mistake && verdict.mistakes.size() < mostMistakes) continue;

    verdict.unusedReads = evidence.unusedReads;
    verdict.unusedReads.removeIf(
        [&](const Instruction* read) { return hasItem(evidence.maybeUsedReads, read); });
    suspects.addTo(evidence, verdict.unusedReads);
    verdict.suspicions = evidence.suspicions;
    return sharedOrNull(std::move(verdict));
  }
}

}  // namespace clrun::CLRUN_DETAIL
