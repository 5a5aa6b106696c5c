#pragma once

// What becomes of each value that a kernel loads. Kernels often load a halo, or lanes of a vector, that they
// never use, and no check may hold those against them. The pass goes backwards through the Code, with what
// lies ahead of each register, until that settles at every loop. It leaves its results in the loads' flags.
// It assumes that the formulas have noted what each access may touch.

#include "../base/find.hpp"
#include "flow.hpp"

namespace clrun::CLRUN_DETAIL {

class UseFinder {
 public:
  explicit UseFinder(Code& code) : code_(code), labels_(code, kOnEveryPath) {
    ahead_.growTo(code.registers + 1);
  }

  void run() {
    for (hasChanged_ = true; std::exchange(hasChanged_, false);) {
      std::fill(ahead_.begin(), ahead_.end(), 0);
      atomicsAhead_ = 0;
      for (std::size_t pc = code_.instructions.size(); pc-- != 0;) visit(pc);
    }
  }

 private:
  using Kind = Instruction::Kind;

  enum Use : std::uint8_t {
    kUsed = 1,
    kDecides = 2,  // It reaches a branch, or the index of a load.
    kStored = 4,   // It is stored, and not by an atomic.
    kOnSomePath = kUsed | kDecides | kStored,
    kReaches = 8,  // It reaches global memory, or decides a store there.
    kNeeded = 16,  // The same, through nothing that could mask it.
    kOnEveryPath = kReaches | kNeeded
  };

  bool isGlobal(const Instruction& access) const {
    return access.origins != 0 && (access.origins & ~global_) == 0;
  }

  void add(Register operand, unsigned uses) {
    if (operand != kNone) ahead_[operand] = static_cast<std::uint8_t>(ahead_[operand] | uses);
  }

  void visit(std::size_t pc) {
    Instruction& at = code_.instructions[pc];
    if (at.result != kNone) return passBack(at, std::exchange(ahead_[at.result], 0));
    if (at.has(Instruction::kAtomic)) atomicsAhead_ |= at.origins;
    switch (at.kind) {
      case Kind::Label:
        if (at.value != 0 && !std::equal(ahead_.begin(), &ahead_[at.bytes], labels_[pc])) hasChanged_ = true;
        std::copy_n(ahead_.begin(), at.bytes, labels_[pc]);
        break;
      case Kind::Jump:
        std::fill(ahead_.begin(), ahead_.end(), 0);
        std::copy_n(labels_[at.target()], code_.instructions[at.target()].bytes, ahead_.begin());
        break;
      case Kind::Branch:
        mergeWith(at.target());
        add(at.a, kUsed | kDecides | whatItDecides(pc));
        break;
      case Kind::Store:
        add(at.a, kUsed | kOnEveryPath);
        // Private and local memory are not followed, so anything may become of what is stored there.
        add(at.b, kUsed | (isGlobal(at) ? kOnEveryPath : kDecides));
        if (!at.has(Instruction::kAtomic)) add(at.b, kStored);
        break;
      case Kind::Effect: add(at.a, kUsed | kReaches); break;
      case Kind::Barrier: atomicsAhead_ = 0; break;
      default: add(at.a, kOnSomePath); add(at.b, kOnSomePath);
    }
  }

  void mergeWith(std::size_t label) {
    const std::size_t inUse = code_.instructions[label].bytes;
    const std::uint8_t* there = labels_[label];
    for (std::size_t i = 0; i < ahead_.size(); ++i) {
      const unsigned other = i < inUse ? there[i] : 0;
      ahead_[i] = static_cast<std::uint8_t>(((ahead_[i] | other) & kOnSomePath) | (ahead_[i] & other));
    }
  }

  // A branch is sure to matter if it alone decides about a store to global memory, or about a value that is.
  unsigned whatItDecides(std::size_t branch) const {
    constexpr std::size_t kFarthest = 256;
    std::size_t join = code_.instructions[branch].target();
    const Instruction& lastOfSide = code_.instructions[join - 1];
    if (lastOfSide.kind == Kind::Jump) join = std::max(join, lastOfSide.target());
    unsigned uses = 0;
    unsigned allowed = code_.instructions[branch].has(Instruction::kShortCircuits) ? kReaches : kOnEveryPath;
    for (std::size_t pc = branch + 1; pc < std::min(join, branch + kFarthest); ++pc) {
      const Instruction& at = code_.instructions[pc];
      if (at.kind == Kind::Branch) allowed = kReaches;
      if (at.writes() && isGlobal(at)) uses |= allowed;
      if (at.result < code_.instructions[join].bytes) uses |= labels_[join][at.result] & allowed;
    }
    return uses;
  }

  // Whether the result may show nothing of an operand, so that it does no harm if nothing wrote that.
  static bool mayMask(const Instruction& at) {
    if (at.kind != Kind::Compute) return at.kind == Kind::Derive || at.kind == Kind::Unknown;
    return at.op == Op::Multiply ? isInteger(at.type) : at.op >= Op::ShiftLeft && at.op < Op::Cast;
  }

  void passBack(Instruction& at, unsigned uses) {
    if (at.kind == Kind::Load || at.kind == Kind::Coordinate) noteUses(at, uses);
    if (at.kind == Kind::Load && uses != 0) uses |= kDecides;
    if (mayMask(at)) uses &= ~unsigned{kNeeded};
    if (at.kind == Kind::Select) {
      add(at.c, uses);
      uses &= kOnSomePath;
    }
    add(at.a, uses);
    add(at.b, uses);
  }

  void noteUses(Instruction& load, unsigned uses) const {
    load.set(Instruction::kMayBeUsed, (uses & kUsed) != 0);
    load.set(Instruction::kSurelyUsed, (uses & kReaches) != 0);
    load.set(Instruction::kNeedsValue, (uses & kNeeded) != 0);
    // Old kernels read volatile global memory for flags, as new ones use atomics.
    load.set(Instruction::kIsFlag, load.has(Instruction::kVolatile) && !load.has(Instruction::kAtomic) &&
                                       isGlobal(load) && (uses & kDecides) != 0);
    // A plain read may tell whether an atomic is worth trying.
    const bool peeks = (load.origins & atomicsAhead_) != 0 && (uses & (kDecides | kStored)) == kDecides;
    load.set(Instruction::kLooks, peeks || load.has(Instruction::kAtomic));
  }

  Code& code_;
  const Origins global_ = code_.originsIn(Space::Global);
  LabelStates labels_;
  List<std::uint8_t> ahead_;
  Origins atomicsAhead_ = 0;  // Before the next barrier, these get an atomic.
  bool hasChanged_ = false;
};

// Whether a store's value is computed from that of an earlier load, with no loop between them.
inline bool isComputedFrom(const Instruction& store, const Instruction& load) {
  constexpr std::ptrdiff_t kFarthest = 400;
  if (&load > &store || &store - &load > kFarthest) return false;
  List<Register> carriers;
  carriers.push(load.result);
  const auto carries = [&](Register index) { return hasItem(carriers, index); };
  for (const Instruction* at = &load + 1; at != &store; ++at) {
    if (at->result == kNone) continue;
    const bool passesOn = carries(at->a) || carries(at->b);
    carriers.removeIf([&](Register index) { return index == at->result; });
    if (passesOn) carriers.push(at->result);
  }
  return carries(store.b);
}

}  // namespace clrun::CLRUN_DETAIL
