#pragma once

// What the checkers have seen so far in one search.

#include "../base/find.hpp"
#include "witness.hpp"

namespace clrun::CLRUN_DETAIL {

class Evidence {
 public:
  // The search passes over the `known` mistakes, to find those behind them.
  Evidence(const Code& code, const List<Witness>& known) : code_(code), known_(known) {}

  Witness sure;  // This is of two items. What one item does wrong stops that item instead.
  List<Witness> suspicions;
  List<Witness> racingReads;  // Each is a race unless the value that it reads is never used.
  List<Witness> storedReads;  // Each is an overrun whose value went to local memory, for any item to use.
  List<const Instruction*> unusedReads, maybeUsedReads;  // These loads have left their arrays.

  // It is absent if the mistake is known already.
  Witness ifNew(const Witness& witness) const {
    const auto isSame = [&](const Witness& known) {
      return subjectOf(code_, known) == subjectOf(code_, witness);
    };
    return witness && !anyOf(known_, isSame) ? witness : Witness{};
  }

  void prove(const Witness& witness) {
    if (!sure) sure = ifNew(witness);
  }

  void suspect(const Witness& witness) {
    for (Witness& earlier : suspicions) {
      if (earlier.kind != witness.kind || earlier.at->site != witness.at->site ||
          earlier.object != witness.object)
        continue;
      if (witness.isPresumed && !earlier.isPresumed) earlier = witness;
      return;
    }
    if (ifNew(witness)) suspicions.push(witness);
  }

  // A few of each kind are enough, since each takes a run of its own to settle.
  void addFewOf(List<Witness>& list, const Witness& witness) const {
    constexpr std::size_t kMost = 12, kMostOfOneKind = 3;
    std::size_t alike = 0;
    for (const Witness& earlier : list) {
      if (earlier.at == witness.at) alike += earlier.item == witness.item ? kMostOfOneKind : 1;
    }
    if (alike < kMostOfOneKind && list.size() < kMost && ifNew(witness)) list.push(witness);
  }

 private:
  const Code& code_;
  const List<Witness>& known_;
};

}  // namespace clrun::CLRUN_DETAIL
