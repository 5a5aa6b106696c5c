#pragma once

// What a work-item does, found by running its Code on the host with a launch's own numbers. It reports only
// what is sure to happen.
//
// At a branch on data, both sides are run and their results merged, and a fault counts only if both have one.
// Where that is not possible, as in a loop on data, the item skips to where the paths join, and forgets all
// that the code between could change. It skips the middle turns of a long counted loop in the same way. A
// read outside an array, or of something that nothing wrote, counts only once its value is used.

#include "loop_proofs.hpp"
#include "race_log.hpp"
#include "scratch_memory.hpp"

namespace clrun::CLRUN_DETAIL {

struct HostItem {
  enum class State : std::uint8_t { New, Running, Waiting, Returned, Lost };

  ItemId id;
  std::size_t slot = 0;  // This is its place among the items of its runner.
  State state = State::New;
  std::size_t pc = 0;
  const Instruction* barrier =
      nullptr;  // It is null if the item waits after code with barriers that it skipped.
  std::uint32_t phase = 0, inLog = 0;
  bool isLogged = true;  // It is false once something other than a barrier may have ordered the item.
  bool hasQuit = false;  // It left the kernel by a return statement.
  Origins changed = 0;   // The item, or its group, may have written these.
};

class ItemRunner {
 public:
  // With a `group` size, local memory is followed and items wait at barriers. `races` may be null.
  ItemRunner(const KernelFacts& facts, const LaunchNumbers& launch, RaceLog* races, std::size_t group = 0)
      : code_(facts.code),
        launch_(launch),
        races_(races),
        isInGroup_(group != 0),
        memory_(code_, launch, group) {
    for (std::uint32_t object = 0; object < code_.arrays; ++object) {
      if (facts.parameters[code_.objects[object].parameter].mayWrite)
        written_ |= originOf(launch.rootOf(object));
    }
  }

  // Runs until the item waits or ends. `steps` counts down the work that it may do.
  Witness resume(HostItem& item, std::int64_t& steps) {
    steps_ = steps - 8;
    enter(item);
    runUntil(code_.instructions.size());
    item.pc = pc_;
    if (item.state == State::Running)
      item.state = pc_ < code_.instructions.size() || found_ ? State::Lost : State::Returned;
    if (steps_ > 0) useUnread(nullptr);
    const bool isOutOfSteps = steps_ <= 0 && !found_ && !isInGroup_;
    steps = steps_;
    if (isOutOfSteps) seekEndlessLoop();
    return found_;
  }

  // Call this when all items of the group wait.
  void endPhase(std::int64_t& steps) {
    memory_.forget(std::exchange(blurred_, 0));
    steps -= static_cast<std::int64_t>(std::exchange(memory_.work, 0) / 2);
  }

  // Whether the reader in a race can be followed to its end, and never uses the value.
  bool ignores(const Witness& race, std::int64_t steps) {
    HostItem item{race.item};
    suspect_ = &race;
    hasReadSuspect_ = hasStoredSuspect_ = mayUseSuspect_ = false;
    resume(item, steps);
    return item.state == State::Returned && hasReadSuspect_ && !mayUseSuspect_;
  }

 private:
  using Kind = Instruction::Kind;
  using State = HostItem::State;
  using Value = HostValue;

  // A bad value in local memory, which another item may use after the next barrier.
  struct Unread {
    std::uint16_t object;
    std::int64_t offset;
    std::uint32_t fault;
  };

  void enter(HostItem& item) {
    const std::size_t end = (item.slot + 1) * code_.registers;
    if (end > allRegisters_.size())
      steps_ -= static_cast<std::int64_t>(end - allRegisters_.size() + memory_.cellsOfEach()) / 2;
    allRegisters_.growTo(end);
    registers_ = allRegisters_.begin() + end - code_.registers;
    memory_.switchTo(item.slot);
    if (item.state == State::New && races_ != nullptr) item.inLog = races_->addItem(item.id);
    if (!isInGroup_) faults_.clear();
    item.state = State::Running;
    item_ = &item;
    pc_ = item.pc;
    found_ = {};
    unread_.clear();
  }

  void runUntil(std::size_t end) {
    static constexpr Value kAbsent{0, 0, 0, Value::Kind::Known};
    while (pc_ < end && --steps_ > 0 && !found_ && item_->state == State::Running) {
      const Instruction& instruction = code_.instructions[pc_++];
      const Value a = instruction.a != kNone ? registers_[instruction.a] : kAbsent,
                  b = instruction.b != kNone ? registers_[instruction.b] : kAbsent;
      if (instruction.result != kNone) {
        registers_[instruction.result] = resultOf(instruction, a, b);
      } else {
        execute(instruction, a, b);
      }
    }
  }

  std::uint32_t unsetHere() const { return Value::kUnset | static_cast<std::uint32_t>(pc_ - 1); }

  Value resultOf(const Instruction& instruction, const Value& a, const Value& b) {
    const std::uint32_t fault = a.fault != 0 ? a.fault : b.fault;
    switch (instruction.kind) {
      case Kind::Constant: return known(instruction.value);
      case Kind::Number: return known(launch_[instruction.target()]);
      case Kind::Id:
        return a.isKnown() && bitsOf(a.bits) < 3
                   ? known(idOf(instruction.value & ~kWithoutUses, static_cast<std::size_t>(a.bits)))
                   : Value{};
      case Kind::Move: return a;
      case Kind::Compute:
      case Kind::Compare:
        if (instruction.c != kNone) noteTest(&registers_[instruction.c], a, b);
        return instruction.kind == Kind::Compute ? computeOnHost(instruction, a, b)
                                                 : compare(instruction.op, a, b);
      case Kind::Select: {
        const Value& condition = registers_[instruction.c];

        return !condition.isKnown() ? oneOf(condition, a, b) : condition.bits != 0 ? a : b;
      }
      case Kind::Mix: return functionOf(bitsOf(instruction.value), a, b);
      case Kind::Unset: return {0, unsetHere()};
      case Kind::Address:
        return {0, 0, static_cast<std::uint16_t>(instruction.value + 1), Value::Kind::Known};
      case Kind::Index:
        return {static_cast<std::int64_t>(bitsOf(a.bits) + bitsOf(b.bits) * bitsOf(instruction.value)), fault,
                a.object, a.isKnown() && b.isKnown() ? Value::Kind::Known : Value::Kind::Unknown};
      case Kind::Load: return load(instruction, a);
      default: return {0, a.faultOfRead() != 0 ? a.fault : b.faultOfRead()};
    }
  }

  void execute(const Instruction& instruction, const Value& a, const Value& b) {
    switch (instruction.kind) {
      case Kind::Store: store(instruction, a, b); break;
      case Kind::Touch:
        if (instruction.writes())
          forgetMemory(a.object != 0 && instruction.bytes != 0 ? originOf(a.object - 1U) : kAnyOrigin);
        break;
      case Kind::Clear:
        memory_.fill(instruction.target(), a);
        chargeMemory();
        break;
      case Kind::Image:
        if (a.object != 0 && isChecked(a.object - 1U) &&
            launch_[kArrayBytes + a.object - 1] != instruction.value)
          found_ = {Witness::Kind::WrongImage, &instruction, item_->id, a.object - 1U};
        break;
      case Kind::Sample:
        if (a.isKnown() && (a.bits & instruction.value) != 0)
          found_ = {Witness::Kind::WrongSampler, &instruction, item_->id, 0, a.bits & instruction.value};
        break;
      case Kind::Effect: use({0, a.faultOfRead()}, &instruction); break;
      case Kind::Barrier:
        useUnread(&instruction);
        (instruction.flags & Instruction::kShared) != 0 ? loseOrder()
                                                        : wait(&instruction, bitsOf(instruction.value));
        break;
      case Kind::Label:
        if (instruction.c != kNone) registers_[instruction.c] = known(0);
        break;
      case Kind::Jump: jump(instruction); break;
      default:
        if (!a.isKnown()) return branchOnData(instruction, a);
        if (a.fault == Value::kSuspect) use(a, &instruction);
        if (a.bits == 0) jump(instruction);
    }
  }

  std::int64_t idOf(std::int64_t query, std::size_t d) const {
    if (query > kLocalId) return launch_[kSize + 3 * static_cast<std::size_t>(query - kGlobalSize) + d];
    if (query == kGlobalId) return item_->id[d];
    const std::uint64_t position = bitsOf(item_->id[d]) - bitsOf(launch_[kOffset + d]);
    const std::uint64_t block = bitsOf(launch_[kBlock + d]);
    return static_cast<std::int64_t>(query == kGroupId ? position / block : position % block);
  }

  // Barriers

  // Items that have waited for the same `keys` are in the same phase.
  void wait(const Instruction* barrier, std::uint64_t key) {
    item_->phase = static_cast<std::uint32_t>(mixed(item_->phase, key));
    item_->barrier = barrier;
    item_->changed = kAnyOrigin;
    if (isInGroup_) item_->state = State::Waiting;
  }

  // Sub-group functions, and loops that wait for a flag, order items in ways that are not followed.
  void loseOrder() {
    item_->isLogged = false;
    item_->changed = kAnyOrigin;
    if (isInGroup_) item_->state = State::Lost;
  }

  // Memory

  bool isChecked(std::size_t object) const {
    return object < code_.arrays ? launch_.isChecked(object) : code_.objects[object].bytes != 0;
  }
  std::int64_t bytesIn(std::size_t object) const {
    return object < code_.arrays ? launch_[kArrayBytes + object] : code_.objects[object].bytes;
  }

  Value compare(Op op, const Value& a, const Value& b) const {
    if (!a.isKnown() || !b.isKnown()) return {};
    if (a.object == b.object)
      return known(op == Op::Subtract ? static_cast<std::int64_t>(bitsOf(a.bits) - bitsOf(b.bits))
                   : (op == Op::Less ? a.bits < b.bits : a.bits == b.bits) ? 1
                                                                           : 0);
    // An empty array is a null pointer.
    const std::size_t object = a.object + b.object - 1U;
    if (op != Op::Equal || (a.object != 0 && b.object != 0) || a.bits != 0 || b.bits != 0) return {};
    return known(
        object < code_.arrays && bytesIn(object) == 0 && code_.objects[object].space != Space::Local ? 1 : 0);
  }

  // The access is at a known place.
  struct Place {
    const Instruction& access;
    std::uint32_t object;
    std::int64_t offset;
  };

  static Place placeOf(const Instruction& access, const Value& pointer) {
    return {access, pointer.object - 1U,
            static_cast<std::int64_t>(bitsOf(pointer.bits) + bitsOf(access.value))};
  }
  bool overruns(const Place& place) const {
    return isChecked(place.object) &&
           (place.offset < 0 || place.offset > bytesIn(place.object) - place.access.bytes);
  }
  bool isMisaligned(const Place& place) const {
    const Instruction& access = place.access;
    if (place.object >= code_.arrays || !isChecked(place.object) || access.alignment <= 1) return false;
    const std::int64_t pointer = launch_.skewOf(place.object) + place.offset - access.value;
    return code_.objects[place.object].space != Space::Local && pointer % access.alignment != 0;
  }

  // It is absent if the access is a good one.
  Witness faultAt(const Place& place) const {
    const bool isOutside = overruns(place);
    if (!isOutside && !isMisaligned(place)) return {};
    const Witness::Kind kind = isOutside ? Witness::Kind::Overrun : Witness::Kind::Misaligned;
    return {kind, &place.access, item_->id, place.object, place.offset};
  }

  // What an array held when the launch began.
  Value dataAt(const Place& place) const {
    if (code_.objects[place.object].space == Space::Local) return {};
    return {static_cast<std::int64_t>(mixed(launch_.rootOf(place.object), bitsOf(place.offset))), 0, 0,
            Value::Kind::Numbered};
  }

  bool mayBeWritten(std::uint32_t object) const {
    return object >= code_.arrays || (written_ & originOf(launch_.rootOf(object))) != 0;
  }

  void log(const Place& place, const Value* stored) {
    const Space space = code_.objects[place.object].space;
    if (races_ == nullptr) return;
    const bool isShared =
        space == Space::Local ? isInGroup_ || races_->lacksPartOfGroup : place.object < code_.arrays;
    if (!isShared || depth_ != 0 || !item_->isLogged || (place.access.flags & Instruction::kShared) != 0 ||
        !mayBeWritten(place.object))
      return;
    const std::size_t known = races_->places.size();
    races_->add({&place.access, item_->inLog, item_->phase, place.object}, place.offset, stored,
                dataAt(place), !isInGroup_);
    steps_ -= races_->places.size() != known ? 12 : 3;
  }

  Value load(const Instruction& access, const Value& pointer) {
    if (!pointer.isKnown() || pointer.object == 0 || access.bytes == 0) return {0, pointer.fault};
    const Place place = placeOf(access, pointer);
    if (const Witness fault = faultAt(place)) {
      faults_.push(fault);
      return {0, static_cast<std::uint32_t>(faults_.size())};
    }
    if (suspect_ != nullptr && suspect_->at == &access && suspect_->offset == place.offset) {
      hasReadSuspect_ = true;
      return {0, Value::kSuspect};
    }
    const Object& object = code_.objects[place.object];
    // Old kernels use volatile global memory for flags, as new ones use atomics.
    const bool isFlag =
        (access.flags & Instruction::kAtomic) != 0 ||
        ((access.flags & Instruction::kVolatile) != 0 && object.space == Space::Global && !isUpdated(access));
    if (!isFlag) log(place, nullptr);
    if (object.space == Space::Private ||
        (object.space == Space::Local && (blurred_ & originOf(place.object)) == 0)) {
      Value value = memory_.load(place.object, place.offset, access);
      if (value.fault == Value::kNeverWritten) value.fault = unsetHere();
      return value;
    }
    if (object.table != 0 && access.bytes == object.grain && isInteger(access.type) &&
        place.offset % object.grain == 0)
      return known(wrapped(
          bitsOf(code_.tables[object.table - 1 + static_cast<std::size_t>(place.offset) / object.grain]),
          access.type));
    const bool isAsGiven =
        place.object < code_.arrays && !isFlag &&
        (!mayBeWritten(place.object) || (item_->changed & originOf(launch_.rootOf(place.object))) == 0);
    return isAsGiven && (access.flags & Instruction::kPointer) == 0 ? dataAt(place) : Value{};
  }

  // Whether the load is part of an assignment such as +=.
  bool isUpdated(const Instruction& load) const {
    for (const Instruction* next = &load + 1; next != code_.instructions.end() && next < &load + 8; ++next) {
      if (next->kind == Kind::Store) return next->a == load.a && next->value == load.value;
    }
    return false;
  }

  void store(const Instruction& access, const Value& pointer, const Value& value) {
    const Space space = pointer.object != 0 ? code_.objects[pointer.object - 1U].space : Space::Unstated;
    const bool isAtomic = (access.flags & Instruction::kAtomic) != 0;
    use(pointer, &access);
    if (space == Space::Global || (space != Space::Private && value.fault == Value::kSuspect))
      useStored(access, value);
    if (space == Space::Global || space == Space::Unstated)
      item_->changed |= space == Space::Global ? originOf(launch_.rootOf(pointer.object - 1U)) : kAnyOrigin;
    ++effects_;
    hasStoredSuspect_ = hasStoredSuspect_ || value.fault == Value::kSuspect;
    if (!pointer.isKnown() || pointer.object == 0 || access.bytes == 0) {
      if (space != Space::Global)
        forgetMemory(pointer.object != 0 ? originOf(pointer.object - 1U) : access.origins);
      return;
    }
    const Place place = placeOf(access, pointer);
    if (const Witness fault = faultAt(place)) {
      if (!found_) found_ = fault;
      return;
    }
    log(place, isAtomic ? nullptr : &value);
    if (space != Space::Global) memory_.store(place.object, place.offset, access, value);
    if (space != Space::Local) return;
    for (Unread& earlier : unread_)
      earlier.fault = earlier.object == pointer.object && earlier.offset == place.offset ? 0 : earlier.fault;
    if (value.faultOfRead() != 0 && depth_ == 0 && unread_.size() < 64)
      unread_.push({pointer.object, place.offset, value.fault});
  }

  // A vector or a struct may be stored with some of its parts unset.
  void useStored(const Instruction& access, const Value& value) {
    bool isWhollyUnset = (access.flags & Instruction::kLaterPart) == 0;
    for (const Instruction* part = &access + 1;
         part->kind == Kind::Store && (part->flags & Instruction::kLaterPart) != 0; ++part)
      isWhollyUnset = isWhollyUnset && registers_[part->b].fault >= Value::kUnset;
    if (value.fault < Value::kUnset || isWhollyUnset) use(value, &access);
  }

  void use(const Value& value, const Instruction* user) {
    if (value.fault == Value::kSuspect) mayUseSuspect_ = true;
    if (value.fault == 0 || value.fault == Value::kSuspect || found_) return;
    found_ = value.fault < Value::kUnset ? faults_[value.fault - 1]
                                         : Witness{Witness::Kind::Unset,
                                                   user,
                                                   item_->id,
                                                   0,
                                                   0,
                                                   &code_.instructions[value.fault & ~Value::kUnset]};
  }

  void useUnread(const Instruction* user) {
    for (const Unread& stored : unread_) use({0, stored.fault}, user);
    unread_.clear();
  }

  void chargeMemory() { steps_ -= static_cast<std::int64_t>(std::exchange(memory_.work, 0) / 2); }

  // Local memory is forgotten at the end of the phase, once for the whole group.
  void forgetMemory(Origins origins) {
    blurred_ |= origins & memory_.local;
    item_->changed |= origins;
    memory_.forget(origins & ~memory_.local);
    if ((origins & originOf(63)) != 0) memory_.forget(originOf(63));
    chargeMemory();
  }

  // Loops

  void jump(const Instruction& instruction) {
    const std::size_t end = std::exchange(pc_, instruction.target()), header = pc_;
    item_->hasQuit =
        (instruction.flags & Instruction::kReturns) != 0 && header + 1 == code_.instructions.size();
    if (header >= end) return;
    const Register own = code_.instructions[pc_++].c;
    List<Value> ahead;
    const std::int64_t skipped = own != kNone ? planSkip(code_, header, registers_, ahead) : 0;
    if (skipped == 0) return;
    forget(header, end, bitsOf(skipped));
    const Value* next = ahead.begin();
    for (const LoopCounter& counter : code_.counters) {
      if (counter.loop == header) registers_[counter.counts] = *next++;
    }
  }

  // The item has used up its steps. A loop around it is endless if, with all that changes from turn to turn
  // taken as unknown, a turn is still sure to lead to the next.
  void seekEndlessLoop() {
    item_->isLogged = false;
    for (std::size_t header = std::min(pc_, code_.instructions.size()); header-- != 0 && !found_;) {
      const Instruction& label = code_.instructions[header];
      if (label.kind != Kind::Label || label.value == 0 || label.target() < pc_) continue;
      List<Value> before;
      steps_ = 3000;
      item_->state = State::Running;
      for (runUntil(label.target()); pc_ == label.target() && steps_ > 0 && !found_;
           runUntil(label.target())) {
        if (!widen(registers_, std::min(label.bytes, code_.registers), before))
          found_ = {Witness::Kind::EndlessLoop, &code_.instructions[pc_], item_->id};
        if (label.c != kNone) registers_[label.c] = {};
        forgetMemory(kAnyOrigin);
        pc_ = header + 1;
      }
      if (steps_ <= 0) return;
    }
  }

  // Branches on data

  // Makes unknown whatever these instructions may change. Items that skip alike give the same `key`.
  void forget(std::size_t first, std::size_t end, std::uint64_t key = 0) {
    Origins written = 0;
    bool hasBarriers = false, loops = false, readsFlags = false, hasSubGroups = false;
    for (const Instruction* at = &code_.instructions[first]; at != code_.instructions.begin() + end; ++at) {
      const auto isSuspect = [&](Register operand) {
        return operand != kNone && registers_[operand].fault == Value::kSuspect;
      };
      const bool takesSuspect = isSuspect(at->a) || isSuspect(at->b);
      if (at->result != kNone) {
        const std::uint32_t old = registers_[at->result].fault;
        registers_[at->result] = {0, takesSuspect ? Value::kSuspect
                                     : old != 0 && accumulates(&code_.instructions[first], *at) ? old
                                                                                                : 0};
      }
      mayUseSuspect_ = mayUseSuspect_ || (takesSuspect && at->result == kNone);
      if (at->writes()) written |= at->bytes != 0 ? at->origins : kAnyOrigin;
      if (at->kind == Kind::Clear) written |= originOf(at->target());
      if (at->kind == Kind::Barrier)
        ((at->flags & Instruction::kShared) != 0 ? hasSubGroups : hasBarriers) = true;
      loops = loops || (at->kind == Kind::Label && at->value != 0);
      readsFlags = readsFlags || (at->kind == Kind::Load &&
                                  (at->flags & (Instruction::kAtomic | Instruction::kVolatile)) != 0);
    }
    steps_ -= static_cast<std::int64_t>(end - first) / 2;
    forgetMemory(written);
    unread_.clear();
    ++effects_;
    mayUseSuspect_ = mayUseSuspect_ || hasStoredSuspect_;
    if (hasBarriers) wait(nullptr, mixed(first, key));
    if (hasSubGroups || (key == 0 && loops && readsFlags)) loseOrder();
  }

  void branchOnData(const Instruction& branch, Value condition) {
    constexpr std::size_t kDeepest = 3;
    const std::size_t start = pc_ - 1;
    // The paths join at the first place that no jump between leads past.
    std::size_t first = start, join = branch.target();
    bool hasBarriers = false;
    for (std::size_t pc = start; pc < join; ++pc, --steps_) {
      const Instruction& instruction = code_.instructions[pc];
      hasBarriers = hasBarriers || instruction.kind == Kind::Barrier;
      if (instruction.jumps()) join = std::max(join, instruction.target());
      if (instruction.jumps() && instruction.target() < first) pc = first = instruction.target();
    }

    if (first == start && depth_ < kDeepest && !hasBarriers) return runBothSides(branch, condition, join);
    use(condition, &branch);
    forget(first, join);
    pc_ = join;
  }

  void runBothSides(const Instruction& branch, const Value& condition, std::size_t join) {
    const std::size_t start = pc_, mark = memory_.trail.size(), effects = effects_;
    List<Value> other;
    other.assign({reinterpret_cast<const char*>(registers_), code_.registers * sizeof(Value)});
    memory_.keepsTrail = ++depth_ != 0;
    runUntil(join);
    const Witness first = std::exchange(found_, {});
    List<std::size_t> changed;
    for (; memory_.trail.size() > mark; memory_.trail.pop())
      memory_.cells[changed.push(memory_.trail.back().cell)] = memory_.trail.back().before;
    std::swap_ranges(other.begin(), other.end(), registers_);
    pc_ = branch.target();
    runUntil(join);
    const Witness last = std::exchange(found_, first && found_ ? first : Witness{});
    for (std::size_t i = mark; i < memory_.trail.size(); ++i) changed.push(memory_.trail[i].cell);
    for (const std::size_t cell : changed) memory_.set(cell, {});
    // A fault of the condition passes only to the registers that a side writes.
    for (std::size_t pc = start; pc < join && condition.fault != 0; ++pc) {
      if (const Register i = code_.instructions[pc].result; i != kNone)
        other[i] = registers_[i] = oneOf(condition, other[i], registers_[i]);
    }
    for (std::size_t i = 0; i < other.size(); ++i) registers_[i] = oneOf({}, other[i], registers_[i]);
    // A side that stopped early has not made all of its changes.
    if (first || last || steps_ <= 0 || item_->state != State::Running) forget(start, join);
    memory_.keepsTrail = --depth_ != 0;
    if (depth_ == 0) memory_.trail.clear();
    if (effects_ != effects) use(condition, &branch);
    steps_ -= static_cast<std::int64_t>(other.size()) / 2;
    pc_ = join;
  }

  const Code& code_;
  const LaunchNumbers& launch_;
  RaceLog* const races_;
  const bool isInGroup_;
  ScratchMemory memory_;
  Origins written_ = 0;  // The kernel may write these arrays.
  Origins blurred_ = 0;  // In this phase, an item has written somewhere in these local objects.
  List<Value> allRegisters_;
  List<Witness> faults_;
  const Witness* suspect_ = nullptr;
  bool hasReadSuspect_ = false, hasStoredSuspect_ = false, mayUseSuspect_ = false;

  // These belong to the item that is running.
  HostItem* item_ = nullptr;
  Value* registers_ = nullptr;
  List<Unread> unread_;
  Witness found_;
  std::size_t pc_ = 0, depth_ = 0, effects_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
