#pragma once

// Runs one warp on the host, in step, and counts what it does. The items that are furthest behind always go
// next, which brings them together again after each branch. Ids and integers are real, and memory is unknown.
// Code under a branch on data is skipped. Of a long counted loop, a dozen turns stand for the rest.

#include "../analysis/flow.hpp"
#include "../base/find.hpp"
#include "../witness/loop_proofs.hpp"
#include "../witness/witness.hpp"
#include "counts.hpp"
#include "operations.hpp"

namespace clrun::CLRUN_DETAIL {

class WarpRunner {
 public:
  WarpRunner(const Code& code, const LaunchNumbers& launch, LaunchCounts& counts)
      : code_(code), launch_(launch), counts_(counts) {
    for (const Instruction& instruction : code.instructions) operations_.push(operationsOf(instruction));
  }

  // The warp stands for `weight` of them. `steps` counts down the work that may be done.
  void run(const List<ItemId>& ids, std::size_t group, double weight, std::int64_t& steps) {
    start(ids, weight);
    AccessCounter accesses(code_, counts_, group);
    for (gather(); pc_ < code_.instructions.size() && steps > 0;
         steps -= static_cast<std::int64_t>(active_.size())) {
      const Instruction& instruction = code_.instructions[pc_];
      if (instruction.kind == Kind::Load || instruction.kind == Kind::Store)
        countAccess(instruction, accesses);
      const bool isNew = instruction.result == kNone || compute(instruction);
      countRun(instruction, isNew);
      advance(instruction);
    }
    counts_.isCutShort = counts_.isCutShort || pc_ < code_.instructions.size();
    accesses.finish();
  }

 private:
  using Kind = Instruction::Kind;
  using Value = HostValue;

  struct Item {
    ItemId id;
    Value* registers;
    std::size_t pc = 0;
    std::size_t partedAt = 0;  // This is the branch at which it last went another way than others.
  };

  // A loop of which each turn that is run stands for `turns`.
  struct Stride {
    std::size_t header;
    std::int64_t turns, left;
  };

  void start(const List<ItemId>& ids, double weight) {
    registers_.clear();
    registers_.growTo(ids.size() * code_.registers);
    items_.clear();
    for (const ItemId& id : ids) items_.push({id, registers_.begin() + items_.size() * code_.registers});
    isLiteral_.clear();
    isLiteral_.growTo(code_.registers);
    lastResults_.clear();
    lastResults_.growTo(code_.instructions.size());
    strides_.clear();
    weight_ = weight;
  }

  // Finds the items that go next.
  void gather() {
    pc_ = code_.instructions.size();
    for (const Item& item : items_) pc_ = std::min(pc_, item.pc);
    active_.clear();
    for (Item& item : items_) {
      if (item.pc == pc_) active_.push(&item);
    }
    while (!strides_.empty() && pc_ > code_.instructions[strides_.back().header].target()) endStride();
  }

  // Values

  Value operand(Item& item, Register index) {
    if (index == kNone) return known(0);
    Value& value = item.registers[index];
    if (value.kind == Value::Kind::Unknown)
      value = {static_cast<std::int64_t>(mixed(0, ++names_)), 0, value.object, Value::Kind::Named};
    return value;
  }

  Value idOf(const Item& item, std::int64_t query, const Value& dimension) const {
    const auto d = static_cast<std::size_t>(dimension.bits);
    if (!dimension.isKnown() || d >= 3) return {};
    if (query > kLocalId)
      return known(launch_[kSize + 3 * static_cast<std::size_t>(query - kGlobalSize) + d]);
    const std::int64_t position = item.id[d] - launch_[kOffset + d];
    if (query == kGlobalId) return known(item.id[d]);
    return known(query == kGroupId ? position / launch_[kBlock + d] : position % launch_[kBlock + d]);
  }

  Value resultOf(const Instruction& instruction, Item& item) {
    const Value a = operand(item, instruction.a), b = operand(item, instruction.b);
    switch (instruction.kind) {
      case Kind::Constant: return known(instruction.value);
      case Kind::Number: return known(launch_[instruction.target()]);
      case Kind::Id: return idOf(item, instruction.value & ~kWithoutUses, a);
      case Kind::Move:
      case Kind::Coordinate: return a;
      case Kind::Compute:
      case Kind::Compare: {
        if (instruction.c != kNone) noteTest(&item.registers[instruction.c], a, b);
        // Arithmetic on stand-ins for floats could come to rest, and would then pass for being hoisted.
        if (instruction.kind == Kind::Compute && !isInteger(instruction.type) &&
            !(a.isKnown() && b.isKnown()))
          return functionOf(pc_, a, b);
        if (instruction.kind == Kind::Compute) return computeOnHost(instruction, a, b);
        const Instruction ofOffsets{Kind::Compute, Scalar::Long, kNone, kNone, 0, instruction.op};
        return a.object == b.object          ? computeOnHost(ofOffsets, a, b)
               : instruction.op == Op::Equal ? known(0)
                                             : Value{};
      }
      case Kind::Select: {
        const Value condition = operand(item, instruction.c);
        return condition.isKnown() ? (condition.bits != 0 ? a : b) : oneOf(condition, a, b);
      }
      case Kind::Mix:
      case Kind::Derive: return functionOf(bitsOf(instruction.value), a, b);
      case Kind::Address:
        return {0, 0, static_cast<std::uint16_t>(instruction.value + 1), Value::Kind::Known};
      case Kind::Index: return movedBy(a, b, instruction.value);
      case Kind::Load:
        return numbered(Value::Kind::Data, mixed(a.object, bitsOf(a.bits + instruction.value)));
      case Kind::Side: {
        const std::uint32_t sides = a.object != 0 ? code_.objects[a.object - 1U].sides : kNone;
        return sides != kNone ? known(launch_[sides + instruction.target()]) : Value{};
      }
      default: return {};
    }
  }

  // Returns false if the result is that of the turn before, which a compiler would not compute again.
  bool compute(const Instruction& instruction) {
    for (Item* item : active_) item->registers[instruction.result] = resultOf(instruction, *item);
    const auto isLiteral = [&](Register index) { return index == kNone || isLiteral_[index]; };
    const bool isPure = instruction.kind == Kind::Move || instruction.kind == Kind::Compute ||
                        instruction.kind == Kind::Index ||
                        (instruction.kind == Kind::Mix && instruction.a == kNone);
    isLiteral_[instruction.result] = instruction.kind == Kind::Constant ||
                                     instruction.kind == Kind::Address ||
                                     (isPure && isLiteral(instruction.a) && isLiteral(instruction.b));
    const Value& result = active_.back()->registers[instruction.result];
    return !std::exchange(lastResults_[pc_], result).sameAs(result) && !isLiteral_[instruction.result];
  }

  // Counting

  void countRun(const Instruction& instruction, bool isNew) {
    InstructionCounts& counts = counts_.of[pc_];
    const bool isAccess = instruction.kind == Kind::Load || instruction.kind == Kind::Store;
    if (!isNew && !isAccess) return;
    const auto items = static_cast<double>(active_.size());
    counts.runs += weight_;
    counts.items += weight_ * items;
    // Arithmetic on ids and indices takes time too, but a compiler removes much of it.
    const bool isOfIndices = isInteger(instruction.type) && instruction.result != kNone &&
                             active_[0]->registers[instruction.result].isKnown();
    if (!isOfIndices) counts.operations += weight_ * items * operations_[pc_];
    const double slots = weight_ * (isAccess || instruction.kind == Kind::Branch ? 1 : operations_[pc_] / 2);
    counts.slots += slots;
    for (std::size_t i = 0; active_.size() != items_.size() && i < items_.size(); ++i) {
      if (!hasItem(active_, &items_[i])) counts_.of[items_[i].partedAt].idleSlots += slots / kWarpItems;
    }
  }

  // The parts of a vector or a struct count as one access.
  void countAccess(const Instruction& access, AccessCounter& counter) {
    if (access.has(Instruction::kLaterPart)) return;
    std::int64_t first = access.value, end = first + access.bytes;
    for (const Instruction* part = &access + 1;
         part->kind == access.kind && part->has(Instruction::kLaterPart); ++part) {
      first = std::min(first, part->value);
      end = std::max(end, part->value + part->bytes);
    }
    InstructionCounts& counts = counts_.of[pc_];
    const std::uint16_t object = active_[0]->registers[access.a].object;
    if (object == 0 || end == first) {
      counts.isUnknown = true;
      return;
    }
    counts.object = object - 1U;
    List<std::int64_t> offsets;
    for (Item* item : active_) {
      const Value& pointer = item->registers[access.a];
      if (pointer.isKnown() && pointer.object == object && pointer.bits + first >= 0)
        offsets.push(pointer.bits + first);
    }
    const bool isSame = std::count(offsets.begin(), offsets.end(), offsets.empty() ? 0 : offsets[0]) ==
                        static_cast<std::ptrdiff_t>(active_.size());
    counts.hasMovingIndex = counts.hasMovingIndex || !isLiteral_[access.a] || !isSame;
    const Object& target = code_.objects[counts.object];
    const bool isKnown = offsets.size() == active_.size();
    if (!isKnown && target.space != Space::Private && !target.isImage) {
      counts.isUnknown = true;
      return;
    }
    offsets.growTo(active_.size());
    counter.count(static_cast<std::uint32_t>(pc_), offsets, end - first, weight_,
                  strides_.empty() ? 1 : strides_.back().turns);
  }

  // Jumps

  void advance(const Instruction& instruction) {
    if (instruction.kind == Kind::Label && instruction.c != kNone) {
      for (Item* item : active_) item->registers[instruction.c] = known(0);
    }
    if (!instruction.jumps()) {
      const bool mayJoin = ++pc_ == code_.instructions.size() || code_.instructions[pc_].kind == Kind::Label;
      return mayJoin ? moveTo(pc_) : void();
    }
    if (instruction.kind == Kind::Branch) return branch(instruction);
    if (instruction.target() > pc_) return moveTo(instruction.target());
    goRound(instruction.target());
    moveTo(instruction.target() + 1);
  }

  void moveTo(std::size_t pc) {
    for (Item* item : active_) item->pc = pc;
    gather();
  }

  void branch(const Instruction& instruction) {
    const auto isOnData = [&](const Item* item) { return !item->registers[instruction.a].isKnown(); };
    if (anyOf(active_, isOnData)) return skipBranch();
    std::size_t jumping = 0;
    for (Item* item : active_) {
      const bool jumps = item->registers[instruction.a].bits == 0;
      item->pc = jumps ? instruction.target() : pc_ + 1;
      jumping += jumps ? 1 : 0;
    }
    for (Item* item : active_) item->partedAt = jumping % active_.size() != 0 ? pc_ : item->partedAt;
    const bool mayEndLoop = instruction.target() > pc_ &&
                            code_.instructions[instruction.target() - 1].kind == Kind::Jump &&
                            code_.instructions[instruction.target() - 1].target() < pc_;
    if (mayEndLoop && !isLiteral_[instruction.a])
      keepRolled(code_.instructions[instruction.target() - 1].target());
    gather();
  }

  void skipBranch() {
    const BranchRegion region(code_, pc_);
    counts_.of[pc_].isUnknown = true;
    for (std::size_t pc = region.first; pc < region.join; ++pc) {
      counts_.of[pc].isSkipped = true;
      const Register result = code_.instructions[pc].result;
      if (result == kNone) continue;
      isLiteral_[result] = false;
      for (Item* item : active_) item->registers[result] = {0, 0, item->registers[result].object};
    }
    moveTo(region.join);
  }

  // A compiler cannot unroll this loop whole, so its counters are no constants.
  void keepRolled(std::size_t header) {
    for (const LoopCounter& counter : code_.counters) {
      if (counter.loop == header) isLiteral_[counter.counts] = false;
    }
  }

  // Long loops. After three turns, each counter's saved register holds what a turn adds to it.

  void goRound(std::size_t header) {
    const Register own = code_.instructions[header].c;
    if (own == kNone) return;
    if (!strides_.empty() && strides_.back().header == header) {
      Stride& stride = strides_.back();
      const bool isLast = --stride.left == 0;
      skipTurns(header, isLast ? stride.turns / 2 : stride.turns - 1);
      return isLast ? endStride() : void();
    }
    const std::int64_t turn = active_[0]->registers[own].bits + 1;
    for (Item* item : active_) {
      item->registers[own] = known(turn % 3);
      noteCounters(header, *item, turn == 3);
    }
    if (turn == 3) beginStride(header);
  }

  void noteCounters(std::size_t header, Item& item, bool takesStep) const {
    for (const LoopCounter& counter : code_.counters) {
      if (counter.loop != header) continue;
      const Value now = item.registers[counter.counts];
      Value& saved = item.registers[counter.saved];
      saved = takesStep ? known(static_cast<std::int64_t>(bitsOf(now.bits) - bitsOf(saved.bits))) : now;
    }
  }

  // The turn that is run lies in the middle of those that it stands for. Their number is odd, since code
  // often treats even and odd turns differently.
  void beginStride(std::size_t header) {
    constexpr std::int64_t kMostUnrolled = 256;
    const auto jumpsBack = [&](const Instruction& at) {
      return at.jumps() && at.target() < code_.indexOf(at);
    };
    const bool hasInnerLoop = anyOf(&code_.instructions[header], &code_.instructions[pc_], jumpsBack);
    const std::int64_t sampledTurns = hasInnerLoop ? 4 : 12;
    constexpr std::size_t kAnyLength = 1000;
    std::int64_t left = Interval::kFar;
    for (Item* item : active_)
      left = std::min(left, turnsToSkip(&item->registers[code_.instructions[header].c], kAnyLength));
    if (left < 3 * sampledTurns) return;
    const std::int64_t turns = (left / sampledTurns - 1) | 1;
    strides_.push({header, turns, left / turns});
    weight_ *= static_cast<double>(turns);
    skipTurns(header, turns / 2);
    if (left > kMostUnrolled) keepRolled(header);
  }

  void endStride() { weight_ /= static_cast<double>(strides_.pop().turns); }

  void skipTurns(std::size_t header, std::int64_t turns) {
    for (const LoopCounter& counter : code_.counters) {
      for (std::size_t i = 0; counter.loop == header && i < active_.size(); ++i) {
        Value& value = active_[i]->registers[counter.counts];
        const std::uint64_t later =
            bitsOf(value.bits) + bitsOf(active_[i]->registers[counter.saved].bits) * bitsOf(turns);
        value.bits = wrapped(later, value.isKnown() ? counter.type : Scalar::Long);
      }
    }
  }

  const Code& code_;
  const LaunchNumbers& launch_;
  LaunchCounts& counts_;
  List<double> operations_;  // There is one for each instruction.

  // These are of the warp that is running.
  List<Item> items_;
  List<Item*> active_;
  List<Value> registers_, lastResults_;
  List<bool> isLiteral_;  // A compiler knows the register's value, once it has unrolled the short loops.
  List<Stride> strides_;
  std::size_t pc_ = 0;
  double weight_ = 1;
  std::uint64_t names_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
