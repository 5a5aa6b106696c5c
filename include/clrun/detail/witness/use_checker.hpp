#pragma once

// A read outside an array, or of something that nothing wrote, is a mistake only once its value is sure to
// reach global memory, or to decide a store there. Values carry a mark of such a read, and this keeps the
// reads.

#include "../base/find.hpp"
#include "host_item.hpp"

namespace clrun::CLRUN_DETAIL {

class UseChecker {
 public:
  // If the group is `runWhole`, its local memory is followed to the end, and a bad value there can wait.
  UseChecker(const Code& code, Evidence& evidence, bool runWhole)
      : code_(code), evidence_(evidence), runsWhole_(runWhole) {}

  List<Witness> conditionalReads;  // Data decides whether these overruns happen.
  bool mayHaveUsedBadRead = false;
  bool hasStoredBadRead = false;  // Private or local memory may hold the value of one.

  // Gives the mark for the read's value.
  std::uint32_t addBadRead(const Witness& read) {
    badReads_.push(read);
    return static_cast<std::uint32_t>(badReads_.size());
  }

  // It is absent unless using a value with this mark is a mistake.
  Witness use(std::uint32_t fault, const Instruction& user, const ItemId& item) {
    if (fault >= HostValue::kUnset)
      return evidence_.ifNew(
          {Witness::Kind::Unset, &user, item, 0, 0, &code_.instructions[fault & ~HostValue::kUnset]});
    mayHaveUsedBadRead = mayHaveUsedBadRead || fault != 0;
    return fault != 0 && fault != HostValue::kDoubtful ? badReads_[fault - 1] : Witness{};
  }

  // The item is sure to store a value that may come from one of its bad reads, as data decides.
  void suspectReadsOf(const ItemId& item) {
    for (const Witness& read : conditionalReads) {
      if (read.item == item) evidence_.suspect(read);
    }
  }

  // The item has read private or local memory in a way that is not followed.
  void noteBlindRead() { mayHaveUsedBadRead = mayHaveUsedBadRead || hasStoredBadRead; }

  void noteLocalStore(const HostValue& address, const HostValue& value, bool isConditional) {
    constexpr std::size_t kMostKept = 64;
    if (runsWhole_) return;
    for (Stored& earlier : stored_) {
      if (earlier.address.sameAs(address)) earlier.fault = 0;
    }
    if (value.faultOfRead() != 0 && stored_.size() < kMostKept)
      stored_.push({address, isConditional ? HostValue::kDoubtful : value.fault});
  }

  // The item has come to a barrier, or to its end, so others may now read what it left in local memory.
  void handOverLocalMemory() {
    for (const Stored& left : stored_) {
      if (left.fault == HostValue::kDoubtful) mayHaveUsedBadRead = true;
      if (left.fault == 0 || left.fault == HostValue::kDoubtful) continue;
      hasHandedOver_ = true;
      evidence_.addFewOf(evidence_.storedReads, badReads_[left.fault - 1]);
    }
    stored_.clear();
  }

  // Code that was skipped may have replaced what the item left there.
  void doubtLocalMemory() {
    for (Stored& left : stored_) left.fault = left.fault != 0 ? HostValue::kDoubtful : 0;
  }

  // Call this when all items that could have got the values are over.
  void conclude(bool haveReturned) {
    List<const Instruction*>& list =
        haveReturned && !mayHaveUsedBadRead ? evidence_.unusedReads : evidence_.maybeUsedReads;
    for (const Witness& read : badReads_) {
      if (!hasHandedOver_ && !hasItem(list, read.at)) list.push(read.at);
    }
    badReads_.clear();
    conditionalReads.clear();
    mayHaveUsedBadRead = hasStoredBadRead = hasHandedOver_ = false;
  }

 private:
  struct Stored {
    HostValue address;
    std::uint32_t fault;
  };

  const Code& code_;
  Evidence& evidence_;
  const bool runsWhole_;
  List<Witness> badReads_;
  List<Stored> stored_;
  bool hasHandedOver_ = false;  // A run of the whole group will judge its reads.
};

}  // namespace clrun::CLRUN_DETAIL
