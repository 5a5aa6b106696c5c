#pragma once

// Which accesses something other than a barrier may have ordered. No race is held against those.
//
// A signal is the result of an atomic, or of a volatile read that serves as a flag. An access may follow
// other items if a signal decides whether it happens, gives a load its index, or ends a loop before it. The
// pass goes forwards through the Code, with the registers that hold a signal, until they settle at every
// loop. It assumes that the uses have been found.

#include "flow.hpp"

namespace clrun::CLRUN_DETAIL {

class OrderFinder {
 public:
  explicit OrderFinder(Code& code) : code_(code), labels_(code, 0) { signals_.growTo(code.registers + 1); }

  void run() {
    for (hasChanged_ = true; std::exchange(hasChanged_, false);) {
      leavePath();
      decidedUntil_ = 0;
      for (std::size_t pc = 0; pc < code_.instructions.size(); ++pc) visit(pc);
    }
  }

 private:
  using Kind = Instruction::Kind;

  // What the item may have done since its last barrier.
  enum Recent : std::uint8_t { kTookSignal = 1, kMetSubGroup = 2 };

  bool isSignal(Register index) const { return index != kNone && signals_[index] != 0; }

  void leavePath() {
    std::fill(signals_.begin(), signals_.end(), 0);
    recent_ = 0;
  }

  void visit(std::size_t pc) {
    Instruction& at = code_.instructions[pc];
    if (at.kind == Kind::Load || at.kind == Kind::GroupCopy || at.writes()) noteAccess(pc);
    if (at.result != kNone) {
      const bool isChosen = at.kind == Kind::Select && isSignal(at.c);
      signals_[at.result] =
          at.kind == Kind::Load ? loadsSignal(at) : isSignal(at.a) || isSignal(at.b) || isChosen;
    }
    if (at.kind == Kind::Store && !at.has(Instruction::kAtomic) && isSignal(at.b)) carryIn(at.origins);
    if (at.kind == Kind::Effect && (at.value & kAnyFunction) == kAnyFunction) waitFrom(pc);
    if (at.kind == Kind::Barrier && at.flags == 0) recent_ = 0;
    if (at.kind == Kind::Barrier && at.has(Instruction::kShared)) recent_ |= kMetSubGroup;
    if (at.kind == Kind::Branch && isSignal(at.a) && pc < waitsFrom_) decideBySignal(pc);
    if (at.kind == Kind::Label) arriveAt(pc);
    if (at.jumps()) sendTo(at.target(), at.target() < pc);
    if (at.kind == Kind::Jump) leavePath();
  }

  static bool isSource(const Instruction& at) {
    return at.kind == Kind::Load && at.has(Instruction::kAtomic | Instruction::kIsFlag);
  }
  bool loadsSignal(const Instruction& load) const {
    return isSource(load) || (load.origins & carriers_) != 0;
  }

  void noteAccess(std::size_t pc) {
    Instruction& access = code_.instructions[pc];
    if (isSource(access)) recent_ |= kTookSignal;
    const bool follows =
        pc >= waitsFrom_ || pc < decidedUntil_ || (access.kind == Kind::Load && isSignal(access.a));
    access.set(Instruction::kFollowsOthers, follows);
    access.set(Instruction::kFollowsOwnGroup, (follows && recent_ != 0) || (recent_ & kMetSubGroup) != 0);
  }

  // Memory may pass a signal on, as to the rest of a group.
  void carryIn(Origins origins) {
    const Origins added = origins & ~carriers_;
    carriers_ |= added;
    hasChanged_ = hasChanged_ || added != 0;
  }

  // In a loop, the next turn follows too.
  void waitFrom(std::size_t pc) {
    if (pc >= waitsFrom_) return;
    for (std::size_t header = 0; header < pc; ++header) {
      const Instruction& label = code_.instructions[header];
      if (label.kind == Kind::Label && label.value != 0 && label.target() >= pc) pc = header;
    }
    waitsFrom_ = pc;
    hasChanged_ = true;
  }

  // What the branch's sides assign is a signal too.
  void decideBySignal(std::size_t branch) {
    constexpr std::size_t kMostWork = 4'000'000;
    const BranchRegion region(code_, branch);
    work_ += region.work;
    if (region.first < branch || work_ > kMostWork) return waitFrom(region.first);
    decidedUntil_ = std::max(decidedUntil_, region.join);
    carryIn(region.written & scratch_);
    for (std::size_t pc = branch; pc < region.join; ++pc) {
      const Register assigned = code_.instructions[pc].result;
      if (assigned < code_.instructions[region.join].bytes) labels_[region.join][assigned] = 1;
    }
  }

  void sendTo(std::size_t label, bool isBehind) {
    const std::size_t inUse = code_.instructions[label].bytes;
    std::uint8_t* there = labels_[label];
    for (std::size_t i = 0; i <= inUse; ++i) {
      const std::uint8_t here = i < inUse ? signals_[i] : recent_;
      hasChanged_ = hasChanged_ || (isBehind && (here & ~there[i]) != 0);
      there[i] |= here;
    }
  }

  void arriveAt(std::size_t label) {
    const std::size_t inUse = code_.instructions[label].bytes;
    sendTo(label, false);
    std::copy_n(labels_[label], inUse, signals_.begin());
    recent_ = labels_[label][inUse];
  }

  Code& code_;
  const Origins scratch_ = code_.originsIn(Space::Private) | code_.originsIn(Space::Local);
  LabelStates labels_;
  List<std::uint8_t> signals_;
  std::uint8_t recent_ = 0;
  Origins carriers_ = 0;
  std::size_t waitsFrom_ = code_.instructions.size();  // From here on, the item may have waited for anything.
  std::size_t decidedUntil_ = 0;
  std::size_t work_ = 0;
  bool hasChanged_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
