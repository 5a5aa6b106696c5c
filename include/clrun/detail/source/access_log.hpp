#pragma once

// Records what a kernel does to memory, and under which conditions the value of each read is used.

#include "syntax.hpp"
#include "terms.hpp"

namespace clrun::CLRUN_DETAIL {

// The parameters that a pointer may point into, a bit each.
using Origins = std::uint64_t;
constexpr std::size_t kMaxOrigins = 62;
constexpr Origins kOtherMemory = Origins{1} << 62;  // private, or a variable of the program or the group
constexpr Origins kAnyOrigin = ~Origins{0};

// Names the reads that a value was computed from; 0 for none.
using Reads = std::size_t;

struct MemoryAccess {
  const Node* node;
  Origins origins;
  TermId offset;
  std::size_t bytes, alignment;  // 0 if not known
  bool isWrite = false, fills = false;
  TermId reached = Terms::kFalse;
  TermId used = Terms::kFalse;   // of a read
  const char* escape = nullptr;  // what became of a pointer that is no longer followed
  std::size_t within = 0;        // where it starts in the element at `node`
  bool repeats = false;          // in a loop
};

class AccessLog {
 public:
  explicit AccessLog(Terms& terms) : terms_(terms), links_(1) {}

  std::vector<MemoryAccess> accesses;
  std::size_t openLoops = 0;

  CLRUN_COLD Reads add(const MemoryAccess& access) {
    if (access.origins == 0 || access.reached == Terms::kFalse) return 0;
    accesses.push_back(access);
    accesses.back().repeats = openLoops != 0;
    return access.isWrite || access.origins == kOtherMemory ? 0
                                                            : link({0, 0, Terms::kTrue, accesses.size() - 1});
  }

  CLRUN_COLD Reads join(Reads a, Reads b) {
    return a == 0 || a == b ? b : b == 0 ? a : link({a, b, Terms::kTrue});
  }

  // They count only where the condition holds.
  CLRUN_COLD Reads onlyIf(TermId condition, Reads reads) {
    condition = terms_.sure(condition);
    return reads == 0 || condition == Terms::kTrue ? reads
           : condition == Terms::kFalse            ? 0
                                                   : link({reads, 0, condition});
  }

  // Past a limit, uses go unrecorded, which only leaves reads unchecked.
  CLRUN_COLD void use(Reads reads, TermId condition) {
    for (pending_.assign(1, {reads, 0, terms_.sure(condition)}); !pending_.empty() && visits_ < kMaxVisits;
         ++visits_) {
      const Link visit = pending_.back();
      pending_.pop_back();
      Link& link = links_[visit.a];
      if (visit.a == 0 || visit.condition == Terms::kFalse || link.usedIf == visit.condition) continue;
      link.usedIf = visit.condition;
      const TermId when = terms_.sure(terms_.both(visit.condition, link.condition));
      if (link.a == 0) accesses[link.access].used = terms_.either(accesses[link.access].used, when);
      pending_.push_back({link.a, 0, when});
      pending_.push_back({link.b, 0, when});
    }
  }

 private:
  static constexpr std::size_t kMaxVisits = 100'000;

  struct Link {
    Reads a = 0, b = 0;
    TermId condition = Terms::kTrue;
    std::size_t access = 0;  // if it has no `a`
    TermId usedIf = Terms::kFalse;
  };

  CLRUN_COLD Reads link(const Link& link) {
    links_.push_back(link);
    return links_.size() - 1;
  }

  Terms& terms_;
  std::vector<Link> links_, pending_;
  std::size_t visits_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
