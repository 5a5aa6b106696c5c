#pragma once

// The interpreter: it runs a kernel's Code on the host for one item, with a launch's own numbers, and shows
// the checkers what the item does.
//
// At a branch on data, both sides are run and their results merged, and a fault counts only if both have one.
// Where that is not possible, as in a loop on data, the item only looks a little way down each side. It then
// skips to where the paths join, and forgets all that the code between could change. It skips the middle
// turns of a long counted loop in the same way.

#include "../analysis/flow.hpp"
#include "../base/find.hpp"
#include "item_memory.hpp"
#include "loop_proofs.hpp"

namespace clrun::CLRUN_DETAIL {

class ItemRunner {
 public:
  ItemRunner(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence,
             const RunOptions& options)
      : code_(facts.code),
        launch_(launch),
        options_(options),
        memory_(facts, launch, evidence, options, run_) {}

  // Runs until the item waits or ends. `steps` counts down the work that it may do.
  Witness resume(HostItem& item, std::int64_t& steps) {
    run_ = {&item, steps - 8};
    enter(item);
    runUntil(code_.instructions.size());
    item.pc = pc_;
    if (item.state == State::Running)
      item.state = pc_ < code_.instructions.size() || run_.found ? State::Lost : State::Returned;
    if (item.state == State::Lost) memory_.uses.doubtLocalMemory();
    memory_.uses.handOverLocalMemory();
    steps = run_.steps;
    return run_.found;
  }

  // Runs the last item on to the end of a loop's turn. Returns whether it is sure to go round again.
  bool finishTurn(std::size_t header, std::int64_t& steps) {
    const std::size_t last = code_.instructions[header].target();
    run_.steps = steps;
    run_.isHypothetical = true;
    run_.item->state = State::Running;
    runUntil(last);
    steps = run_.steps;
    if (pc_ != last || steps <= 0 || run_.found) return false;
    pc_ = header + 1;
    return true;
  }

  std::size_t pc() const { return pc_; }
  HostValue* registers() const { return registers_; }
  ItemMemory& memory() { return memory_; }

 private:
  using Kind = Instruction::Kind;
  using State = HostItem::State;
  using Value = HostValue;

  void enter(HostItem& item) {
    const std::size_t end = (item.slot + 1) * code_.registers;
    if (end > allRegisters_.size()) run_.spend(end - allRegisters_.size() + memory_.scratch.cellsOfEach());
    allRegisters_.growTo(end);
    registers_ = allRegisters_.begin() + end - code_.registers;
    memory_.switchTo(item);
    item.state = State::Running;
    pc_ = item.pc;
  }

  // A value of which nothing is known gets a number when it is first used, so that it equals itself.
  const Value& operand(Register index) {
    static constexpr Value kAbsent{0, 0, 0, Value::Kind::Known};
    if (index == kNone) return kAbsent;
    Value& value = registers_[index];
    if (value.kind != Value::Kind::Unknown) return value;
    value.kind = Value::Kind::Named;
    value.bits = static_cast<std::int64_t>(mixed(mixed(run_.item->group, options_.group), ++names_));
    return value;
  }

  // It also stops when a jump leads back before `first`.
  void runUntil(std::size_t end, std::size_t first = 0) {
    while (pc_ < end && pc_ >= first && --run_.steps > 0 && !run_.found &&
           run_.item->state == State::Running) {
      const Instruction& instruction = code_.instructions[pc_++];
      const Value a = operand(instruction.a);
      const Value b = operand(instruction.b);
      if (instruction.result != kNone) {
        registers_[instruction.result] = resultOf(instruction, a, b);
      } else {
        execute(instruction, a, b);
      }
    }
  }

  Value resultOf(const Instruction& instruction, const Value& a, const Value& b) {
    switch (instruction.kind) {
      case Kind::Constant: return known(instruction.value);
      case Kind::Number: return known(launch_[instruction.target()]);
      case Kind::Id:
        if (!a.isKnown() || bitsOf(a.bits) >= 3) return {};
        return known(idOf(instruction.value & ~kWithoutUses, static_cast<std::size_t>(a.bits)));
      case Kind::Move: return a;
      case Kind::Compute:
      case Kind::Compare:
        if (instruction.c != kNone) noteTest(&registers_[instruction.c], a, b);
        return instruction.kind == Kind::Compute ? computeOnHost(instruction, a, b)
                                                 : memory_.compare(instruction.op, a, b);
      case Kind::Select: {
        const Value& condition = operand(instruction.c);
        if (!condition.isKnown()) return oneOf(condition, a, b);
        return condition.bits != 0 ? a : b;
      }
      case Kind::Mix: return evenFunctionOf(bitsOf(instruction.value), a, b);
      case Kind::Derive: return masked(lossy(functionOf(bitsOf(instruction.value), a, b)), a, b);
      case Kind::Unset: return {0, Value::kUnset | code_.indexOf(instruction)};
      case Kind::Address:
        return {0, 0, static_cast<std::uint16_t>(instruction.value + 1), Value::Kind::Known};
      case Kind::Index: return movedBy(a, b, instruction.value);
      case Kind::Load: return memory_.load(instruction, a);
      case Kind::Side: return memory_.bounds.sideOf(a, instruction.target());
      case Kind::Coordinate: {
        const bool isAddressed =
            instruction.c != kNone && !hasBit(operand(instruction.c), kUnaddressedSampler);
        return memory_.coordinate(instruction, a, b, isAddressed);
      }
      default: return masked({}, a, b);
    }
  }

  static bool hasBit(const Value& value, std::int64_t bit) {
    return value.isKnown() && (value.bits & bit) != 0;
  }

  void execute(const Instruction& instruction, const Value& a, const Value& b) {
    switch (instruction.kind) {
      case Kind::Store: memory_.store(instruction, a, b, isWhollyUnset(instruction)); break;
      case Kind::Touch: memory_.touch(instruction, a); break;
      case Kind::Clear: memory_.fill(instruction.target(), a); break;
      case Kind::GroupCopy: memory_.copyByGroup(instruction, a, b, operand(instruction.c)); break;
      case Kind::Image: memory_.stopAt(memory_.bounds.checkFormat(instruction, run_.item->id, a)); break;
      case Kind::Sample: memory_.stopAt(BoundsChecker::checkSampler(instruction, run_.item->id, a)); break;
      case Kind::Effect: memory_.use(a.faultOfRead(), instruction); break;
      case Kind::Barrier:
        instruction.has(Instruction::kShared) ? loseOrder(true) : wait(&instruction, pc_);
        break;
      case Kind::Label:
        if (instruction.c != kNone) registers_[instruction.c] = known(0);
        break;
      case Kind::Jump: jump(instruction); break;
      default:
        if (!a.isKnown()) return branchOnData(instruction, a);
        if (a.fault == Value::kDoubtful) memory_.use(a.fault, instruction);
        if (a.bits == 0) jump(instruction);
    }
  }

  // A vector or a struct may be stored with some of its parts unset.
  bool isWhollyUnset(const Instruction& store) const {
    if (store.has(Instruction::kLaterPart) || registers_[store.b].fault < Value::kUnset) return false;
    for (const Instruction* part = &store + 1;
         part->kind == Kind::Store && part->has(Instruction::kLaterPart); ++part) {
      if (registers_[part->b].fault < Value::kUnset) return false;
    }
    return true;
  }

  std::int64_t idOf(std::int64_t query, std::size_t d) const {
    if (query > kLocalId) return launch_[kSize + 3 * static_cast<std::size_t>(query - kGlobalSize) + d];
    if (query == kGlobalId) return run_.item->id[d];
    const std::uint64_t position = bitsOf(run_.item->id[d]) - bitsOf(launch_[kOffset + d]);
    const std::uint64_t block = bitsOf(launch_[kBlock + d]);
    return static_cast<std::int64_t>(query == kGroupId ? position / block : position % block);
  }

  // Barriers

  // Items that have waited for the same `keys` are on the same path.
  void wait(const Instruction* barrier, std::uint64_t key) {
    HostItem& item = *run_.item;
    if (run_.depth != 0) {
      item.state = State::Lost;
      return;
    }
    item.path = static_cast<std::uint32_t>(mixed(item.path, key));
    item.barrier = barrier;
    item.changed = kAnyOrigin;
    if (options_.group != 0) item.state = State::Waiting;
    if (barrier == nullptr || barrier->has(Instruction::kAwaitsCopies)) item.awaitedCopies = item.copies;
    if (barrier != nullptr && barrier->has(Instruction::kAwaitsCopies)) return;
    item.phase = item.path;
    memory_.endPhaseOfItem();
  }

  // Sub-group functions, and loops that wait for a flag, pass values between items in ways that are not
  // followed. A group cannot go on if that `mayBeLocal` to it.
  void loseOrder(bool mayBeLocal) {
    run_.item->changed = run_.item->changedInPhase = kAnyOrigin;
    if (options_.group != 0 && mayBeLocal) run_.item->state = State::Lost;
  }

  // Loops

  void jump(const Instruction& instruction) {
    const std::size_t end = std::exchange(pc_, instruction.target());
    const std::size_t header = pc_;
    run_.item->hasQuit = instruction.has(Instruction::kReturns) && header + 1 == code_.instructions.size();
    if (header >= end) return;
    const Register own = code_.instructions[pc_++].c;
    List<Value> ahead;
    const std::int64_t skipped = own != kNone ? planSkip(code_, header, registers_, ahead) : 0;
    if (skipped == 0 || (options_.isThorough && isInnermost(header, end))) return;
    forget(header, end, 0, bitsOf(skipped));
    const Value* next = ahead.begin();
    for (const LoopCounter& counter : code_.counters) {
      if (counter.loop == header) registers_[counter.counts] = *next++;
    }
  }

  // Whether the loop has neither a barrier nor another loop.
  bool isInnermost(std::size_t header, std::size_t end) const {
    const auto divides = [](const Instruction& at) {
      return at.kind == Kind::Barrier || (at.kind == Kind::Label && at.value != 0);
    };
    return !anyOf(&code_.instructions[header + 1], code_.instructions.begin() + end, divides);
  }

  // Makes unknown whatever these instructions may change. What they assign gets the `fault` of the condition
  // that they depend on. Items that skip alike give the same `key`.
  void forget(std::size_t first, std::size_t end, std::uint32_t fault, std::uint64_t key = 0) {
    Origins written = 0;
    Origins flags = 0;
    bool waits = false, loops = false, hasSubGroups = false;
    for (const Instruction* at = &code_.instructions[first]; at != code_.instructions.begin() + end; ++at) {
      const auto isBadRead = [&](Register index) {
        return index != kNone && registers_[index].faultOfRead() != 0;
      };
      const std::uint32_t doubt = isBadRead(at->a) || isBadRead(at->b) ? Value::kDoubtful : 0;
      if (at->result != kNone) {
        const std::uint32_t old = registers_[at->result].fault;
        const bool keepsOld = old != 0 && accumulates(&code_.instructions[first], *at);
        registers_[at->result] = {0, graverOf(keepsOld ? old : 0, graverOf(fault, doubt))};
      } else {
        memory_.use(doubt, *at);
      }
      if (at->writes()) written |= at->kind != Kind::Touch || at->bytes != 0 ? at->origins : kAnyOrigin;
      if (at->kind == Kind::Clear) written |= originOf(at->target());
      if (at->kind == Kind::Barrier) (at->has(Instruction::kShared) ? hasSubGroups : waits) = true;
      loops = loops || (at->kind == Kind::Label && at->value != 0);
      if (at->kind == Kind::Load && at->has(Instruction::kAtomic | Instruction::kVolatile))
        flags |= at->origins;
    }
    run_.spend(end - first);
    memory_.forget(written);
    memory_.uses.noteBlindRead();
    if ((written & memory_.scratch.local) != 0) memory_.uses.doubtLocalMemory();
    if (waits) wait(nullptr, mixed(first, key));
    if (hasSubGroups || (key == 0 && loops && flags != 0))
      loseOrder(hasSubGroups || (flags & memory_.scratch.local) != 0);
  }

  // Branches on data

  List<Value> savedRegisters() {
    List<Value> saved;
    saved.assign({reinterpret_cast<const char*>(registers_), code_.registers * sizeof(Value)});
    run_.spend(code_.registers / 2);
    return saved;
  }

  void branchOnData(const Instruction& branch, Value condition) {
    constexpr std::size_t kDeepest = 3;
    const std::size_t start = pc_;
    const std::size_t globalStores = run_.globalStores;
    const BranchRegion region(code_, start - 1);
    run_.spend(2 * region.work);
    const bool mayDescend = run_.depth < kDeepest;
    if (mayDescend && region.first == start - 1 && !region.hasBarriers) {
      runBothSides(branch, condition, region.join);
    } else {
      if (mayDescend && (region.written & memory_.shared) != 0) {
        for (const std::size_t side : {start, branch.target()}) lookDown(side, region.join);
      }
      // No look goes past a barrier.
      if (region.hasBarriers && (region.written & memory_.global) != 0) ++run_.globalStores;
      forget(region.first, region.join, condition.fault);
    }
    if (run_.globalStores != globalStores) memory_.use(condition.fault, branch);
    pc_ = region.join;
  }

  // Runs the start of one side for the checkers to see, and then takes it all back.
  void lookDown(std::size_t side, std::size_t join) {
    constexpr std::int64_t kMostSteps = 400;
    const List<Value> before = savedRegisters();
    const HostItem item = *run_.item;
    const std::int64_t spared = std::max<std::int64_t>(run_.steps - kMostSteps, 0);
    const std::size_t mark = memory_.beginSide();
    run_.steps -= spared;
    pc_ = side;
    runUntil(join, side);
    run_.steps += spared;
    run_.found = {};
    memory_.takeBack(mark);
    memory_.endSides();
    *run_.item = item;
    std::copy(before.begin(), before.end(), registers_);
  }

  void runBothSides(const Instruction& branch, const Value& condition, std::size_t join) {
    const std::size_t start = pc_;
    List<Value> other = savedRegisters();
    const std::size_t mark = memory_.beginSide();
    runUntil(join);
    const Witness first = std::exchange(run_.found, {});
    const List<std::size_t> changedByFirst = memory_.takeBack(mark);
    std::swap_ranges(other.begin(), other.end(), registers_);
    pc_ = branch.target();
    runUntil(join);
    const Witness last = std::exchange(run_.found, first && run_.found ? first : Witness{});
    memory_.blurChanges(changedByFirst, mark, condition.fault);

    // Only the registers that a side writes can differ. A second merge of one finds both halves the same.
    for (std::size_t pc = start; pc < join; ++pc) {
      if (const Register i = code_.instructions[pc].result; i != kNone)
        other[i] = registers_[i] = oneOf(condition, other[i], registers_[i]);
    }
    // A side that stopped early has not made all of its changes.
    if (first || last || run_.steps <= 0 || run_.item->state != State::Running)
      forget(start, join, condition.fault);
    memory_.endSides();
  }

  const Code& code_;
  const LaunchNumbers& launch_;
  const RunOptions options_;
  CurrentRun run_;
  ItemMemory memory_;
  List<Value> allRegisters_;
  Value* registers_ = nullptr;  // These are of the item that is running.
  std::size_t pc_ = 0;
  std::uint64_t names_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
