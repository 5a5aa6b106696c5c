#pragma once

// The interpreter's loads and stores. Each is shown to the checkers, and then gives or keeps its value.

#include "../analysis/uses.hpp"
#include "meetings.hpp"
#include "scratch_memory.hpp"
#include "use_checker.hpp"

namespace clrun::CLRUN_DETAIL {

struct RunOptions {
  Meetings* meetings = nullptr;   // Without these, nothing compares one item with another.
  std::size_t group = 0;          // With a size, local memory is followed and items wait at barriers.
  bool isThorough = false;        // Innermost loops run all their turns, and local memory has more room.
  Witness* racingRead = nullptr;  // The run is to tell what becomes of this read's value.
};

// The state of the item that is running.
struct CurrentRun {
  HostItem* item = nullptr;
  std::int64_t steps = 0;
  Witness found{};
  std::size_t depth = 0;  // So many branches on data lie around the instruction in hand.
  std::size_t globalStores = 0;
  bool isHypothetical = false;  // Its state is no longer one that a real item has.

  void spend(std::size_t halfSteps) { steps -= static_cast<std::int64_t>(halfSteps / 2); }
};

class ItemMemory {
 public:
  ItemMemory(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence,
             const RunOptions& options, CurrentRun& run)
      : global(facts.code.originsIn(Space::Global)),
        shared(global | facts.code.originsIn(Space::Local)),
        bounds(facts.code, launch),
        uses(facts.code, evidence, options.isThorough),
        scratch(facts.code, launch, options.group, options.isThorough),
        code_(facts.code),
        launch_(launch),
        evidence_(evidence),
        options_(options),
        run_(run) {
    for (std::uint32_t object = 0; object < code_.arrays; ++object) {
      if (facts.parameters[code_.objects[object].parameter].mayWrite)
        written_ |= originOf(launch.rootOf(object));
    }
  }

  const Origins global, shared;
  const BoundsChecker bounds;
  UseChecker uses;
  ScratchMemory scratch;
  bool hasMadeRacingRead = false;

  void switchTo(const HostItem& item) {
    scratch.switchTo(item.slot);
    recentReads_.clear();
  }

  void stopAt(const Witness& mistake) {
    if (!run_.found) run_.found = evidence_.ifNew(mistake);
  }

  void use(std::uint32_t fault, const Instruction& user) {
    if (fault != 0) stopAt(uses.use(fault, user, run_.item->id));
  }

  HostValue compare(Op op, const HostValue& a, const HostValue& b) const {
    if (!a.isKnown() || !b.isKnown()) return {};
    if (a.object == b.object) {
      if (op == Op::Subtract) return known(static_cast<std::int64_t>(bitsOf(a.bits) - bitsOf(b.bits)));
      return known((op == Op::Less ? a.bits < b.bits : a.bits == b.bits) ? 1 : 0);
    }
    if (op != Op::Equal || (a.object != 0 && b.object != 0) || a.bits != 0 || b.bits != 0) return {};
    // An empty array is a null pointer.
    const std::uint32_t object = a.object + b.object - 1U;
    return known(object < code_.arrays && bounds.bytesIn(object) == 0 && spaceOf(object) != Space::Local ? 1
                                                                                                         : 0);
  }

  // Gives the image. If the coordinate is outside it, the pixel is not known, and unless a sampler has
  // `addressed` it, that is a bad access.
  HostValue coordinate(const Instruction& access, HostValue image, const HostValue& position,
                       bool isAddressed) {
    const HostValue side = bounds.sideOf(image, access.target());
    if (!side.isKnown()) return image;
    const std::uint32_t object = image.object - 1U;
    if (position.kind == HostValue::Kind::Inexact) noteInexact(access, object);
    if (!position.isKnown() || (position.bits >= 0 && position.bits < side.bits)) return image;
    image.kind = HostValue::Kind::Unknown;
    if (isAddressed || !bounds.isChecked(object)) return image;
    image.fault = graverOf(image.fault,
                           handle({Witness::Kind::Overrun, &access, run_.item->id, object, position.bits}));
    return image;
  }

  HostValue load(const Instruction& access, const HostValue& pointer) {
    const HostValue address = movedBy(pointer, known(access.value), 1);
    const std::uint32_t object = address.object - 1U;
    if (address.object == 0 || access.bytes == 0 || (!address.isKnown() && spaceOf(object) != Space::Global))
      uses.noteBlindRead();
    if (address.object == 0 || access.bytes == 0) return {0, address.fault};
    if (const Witness fault = check(access, address)) return {0, handle(fault)};
    if (const Witness* race = options_.racingRead;
        race != nullptr && race->at == &access && isAt(address, *race)) {
      hasMadeRacingRead = true;
      return {0, HostValue::kDoubtful};
    }
    if (isCompared(access, object)) {
      if (address.isKnown()) show(access, address, {});
      if (recentReads_.size() == kMostRecentReads) recentReads_.clear();
      recentReads_.push({address, &access});
    }
    HostValue value = valueAt(access, address);
    value.fault = graverOf(address.fault, value.fault);
    return value;
  }

  void store(const Instruction& access, const HostValue& pointer, const HostValue& value,
             bool isWhollyUnset) {
    const HostValue address = movedBy(pointer, known(access.value), 1);
    const std::uint32_t object = address.object - 1U;
    const Origins targets = address.object != 0 ? originOf(launch_.rootOf(object)) : access.origins;
    const bool isGlobal = address.object != 0 ? spaceOf(object) == Space::Global : (targets & ~global) == 0;
    if (Witness* race = options_.racingRead; hasMadeRacingRead && isAt(address, *race)) race->read = race->at;
    use(address.fault, access);
    if (isGlobal) {
      ++run_.globalStores;
      if (value.fault == HostValue::kDoubtful && run_.depth == 0) uses.suspectReadsOf(run_.item->id);
      if (value.fault < HostValue::kUnset || isWhollyUnset) use(value.fault, access);
      noteChanged(address.object != 0 ? targets : kAnyOrigin);
    }
    const bool isFollowed = address.object != 0 && access.bytes != 0;
    if (const Witness fault = isFollowed ? check(access, address) : Witness{}) {
      handle(fault);
      return;
    }
    if (isFollowed && isCompared(access, object)) show(access, address, value);
    if (isGlobal) return;
    if (isFollowed && address.isKnown()) return storeInScratch(access, address, value);
    if (value.faultOfRead() != 0) uses.mayHaveUsedBadRead = true;
    forget(targets);
  }

  void touch(const Instruction& access, const HostValue& pointer) {
    if (access.has(Instruction::kReads) && !access.has(Instruction::kPadding)) uses.noteBlindRead();
    if (access.writes())
      forget(pointer.object != 0 && access.bytes != 0 ? originOf(pointer.object - 1U) : kAnyOrigin);
  }

  // Its source comes first. Each item makes the call, and the first of the group stands for all.
  void copyByGroup(const Instruction& access, const HostValue& pointer, const HostValue& count,
                   const HostValue& step) {
    constexpr std::int64_t kMostElements = 256;
    if (!access.writes()) ++run_.item->copies;
    if (options_.group == 0 || run_.item->slot != 0 || pointer.object == 0) return;
    if (!pointer.isKnown() || !count.isKnown() || !step.isKnown() || !isCompared(access, pointer.object - 1U))
      return;
    for (std::int64_t i = 0; i < std::min(count.bits, kMostElements); ++i)
      show(access, movedBy(pointer, movedBy(known(0), step, i), access.bytes), {});
  }

  void fill(std::size_t object, const HostValue& value) {
    scratch.fill(object, value);
    chargeScratch();
  }

  // Local memory is forgotten at the end of the phase, once for the whole group.
  void forget(Origins origins) {
    blurred_ |= origins & scratch.local;
    noteChanged(origins);
    scratch.forget(origins & ~scratch.local);
    if ((origins & originOf(63)) != 0) scratch.forget(originOf(63));
    if ((origins & ~global) != 0) uses.noteBlindRead();
    chargeScratch();
  }

  void endPhaseOfItem() {
    run_.item->changedInPhase = 0;
    recentReads_.clear();
    uses.handOverLocalMemory();
  }

  // Call this when all items of the group wait.
  void endPhaseOfGroup(std::int64_t& steps) {
    scratch.forget(std::exchange(blurred_, 0));
    steps -= static_cast<std::int64_t>(std::exchange(scratch.work, 0) / 2);
  }

  // The sides of a branch on data

  // Gives the mark from which their changes can be taken back.
  std::size_t beginSide() {
    ++run_.depth;
    scratch.keepsTrail = true;
    return scratch.trail.size();
  }

  // Gives the cells that had changed.
  List<std::size_t> takeBack(std::size_t mark) {
    List<std::size_t> changed;
    for (; scratch.trail.size() > mark; scratch.trail.pop())
      scratch.cells[changed.push(scratch.trail.back().cell)] = scratch.trail.back().before;
    return changed;
  }

  // What either side has changed becomes unknown, and gets the `fault` of the condition.
  void blurChanges(List<std::size_t> changed, std::size_t mark, std::uint32_t fault) {
    for (std::size_t i = mark; i < scratch.trail.size(); ++i) changed.push(scratch.trail[i].cell);
    if (!changed.empty() && fault != 0 && fault < HostValue::kUnset) uses.mayHaveUsedBadRead = true;
    if (fault == 0 && uses.hasStoredBadRead) fault = HostValue::kDoubtful;
    for (const std::size_t cell : changed) scratch.set(cell, {{0, fault}});
  }

  void endSides() {
    scratch.keepsTrail = --run_.depth != 0;
    if (run_.depth == 0) scratch.trail.clear();
  }

 private:
  static constexpr std::size_t kMostRecentReads = 48;

  struct Read {
    HostValue address;
    const Instruction* at;
  };

  Space spaceOf(std::uint32_t object) const { return code_.objects[object].space; }
  void chargeScratch() { run_.spend(std::exchange(scratch.work, 0)); }

  void noteChanged(Origins origins) const {
    for (std::uint32_t object = 0; launch_[kAliases] != 0 && object < code_.arrays; ++object)
      origins |= (origins & originOf(object)) != 0 ? originOf(launch_.rootOf(object)) : 0;
    run_.item->changed |= origins;
    run_.item->changedInPhase |= origins;
  }

  static bool isAt(const HostValue& address, const Witness& race) {
    return address.isKnown() && address.object == race.object + 1 && address.bits == race.offset;
  }

  bool mayBeWritten(std::uint32_t object) const {
    return object >= code_.arrays || (written_ & originOf(launch_.rootOf(object))) != 0;
  }

  // Bounds

  static bool matters(const Instruction& access) {
    return access.writes() || access.has(Instruction::kSurelyUsed);
  }

  void noteInexact(const Instruction& access, std::uint32_t object) {
    if (matters(access) && access.c == kNone && bounds.isChecked(object))
      evidence_.suspect({Witness::Kind::Overrun, &access, run_.item->id, object});
  }

  Witness check(const Instruction& access, const HostValue& address) {
    const std::uint32_t object = address.object - 1U;
    if (address.kind == HostValue::Kind::Inexact && !code_.objects[object].isImage)
      noteInexact(access, object);
    return address.isKnown() ? bounds.checkAccess(access, run_.item->id, object, address.bits) : Witness{};
  }

  // A bad write stops the item. For a bad read, this gives the mark of its value.
  std::uint32_t handle(const Witness& fault) {
    if (!evidence_.ifNew(fault)) return 0;
    if (run_.depth != 0 && fault.kind == Witness::Kind::Overrun)
      matters(*fault.at) ? evidence_.suspect(fault) : void(uses.conditionalReads.push(fault));
    if (!fault.at->writes()) return uses.addBadRead(fault);
    stopAt(fault);
    return 0;
  }

  // Meetings

  // A group copy is compared element by element, and not by the accesses that stand for it in the formulas.
  bool isCompared(const Instruction& access, std::uint32_t object) const {
    if (options_.meetings == nullptr || run_.isHypothetical || access.has(Instruction::kShared) ||
        !mayBeWritten(object))
      return false;
    if (spaceOf(object) != Space::Local) return object < code_.arrays;
    return options_.group != 0 || options_.meetings->lacksPartOfGroup;
  }

  void show(const Instruction& access, const HostValue& address, const HostValue& stored) {
    HostAccess seen{&access, run_.item, address.object - 1U, address, stored, initialAt(address)};
    seen.isConditional = run_.depth != 0;
    seen.isInGroup = options_.group != 0;
    if (access.kind == Instruction::Kind::Store && !access.has(Instruction::kAtomic)) {
      for (const Read& read : recentReads_) {
        if (read.address.sameAs(address) && isComputedFrom(access, *read.at)) seen.read = read.at;
      }
    }
    run_.steps -= options_.meetings->see(seen);
  }

  // Values

  std::uint64_t numberOfPlace(const HostValue& address) const {
    return mixed(launch_.rootOf(address.object - 1U), bitsOf(address.bits));
  }

  // What an array held when the launch began.
  HostValue initialAt(const HostValue& address) const {
    const Object& object = code_.objects[address.object - 1U];
    if (object.space == Space::Local) return {};
    if (!address.isKnown()) return numbered(HostValue::Kind::Named, numberOfPlace(address));
    return numbered(object.isImage ? HostValue::Kind::Pixel : HostValue::Kind::Data, numberOfPlace(address));
  }

  HostValue valueAt(const Instruction& access, const HostValue& address) {
    const std::uint32_t object = address.object - 1U;
    const Origins root = originOf(launch_.rootOf(object));
    HostValue value = address.isKnown() ? keptAt(access, object, address.bits) : HostValue{};
    const bool mayChange = access.has(Instruction::kAtomic | Instruction::kIsFlag | Instruction::kPointer);
    if (value.kind != HostValue::Kind::Unknown || value.fault != 0 || mayChange ||
        spaceOf(object) == Space::Private)
      return value;
    if (spaceOf(object) != Space::Local && (!mayBeWritten(object) || (run_.item->changed & root) == 0))
      return initialAt(address);
    if ((run_.item->changedInPhase & root) != 0) return value;
    // Unless they race, the items of a group all find the same there.
    return numbered(HostValue::Kind::Named,
                    mixed(mixed(run_.item->group, run_.item->path), numberOfPlace(address)));
  }

  // It is unknown unless scratch memory or a constant table has it.
  HostValue keptAt(const Instruction& access, std::uint32_t index, std::int64_t offset) {
    const Object& object = code_.objects[index];
    if (object.space == Space::Private ||
        (object.space == Space::Local && (blurred_ & originOf(index)) == 0)) {
      HostValue value = scratch.load(index, offset, access);
      if (value.fault == HostValue::kNeverWritten) value.fault = HostValue::kUnset | code_.indexOf(access);
      if (value.kind == HostValue::Kind::Unknown && value.fault == 0) uses.noteBlindRead();
      return value;
    }
    if (object.table == 0 || access.bytes != object.grain || !isInteger(access.type) ||
        offset % object.grain != 0)
      return {};
    const std::int64_t entry =
        code_.tables[object.table - 1 + static_cast<std::size_t>(offset) / object.grain];
    return known(wrapped(bitsOf(entry), access.type));
  }

  void storeInScratch(const Instruction& access, const HostValue& address, const HostValue& value) {
    const std::uint32_t object = address.object - 1U;
    scratch.store(object, address.bits, access, value);
    run_.item->changedInPhase |= originOf(object);
    if (spaceOf(object) == Space::Local) uses.noteLocalStore(address, value, run_.depth != 0);
    if (value.faultOfRead() == 0) return;
    uses.hasStoredBadRead = true;
    // A thorough run is there to follow such values.
    if (options_.isThorough && scratch.load(object, address.bits, access).fault != value.fault)
      run_.item->state = HostItem::State::Lost;
  }

  const Code& code_;
  const LaunchNumbers& launch_;
  Evidence& evidence_;
  const RunOptions options_;
  CurrentRun& run_;
  Origins written_ = 0;  // The kernel may write these arrays.
  Origins blurred_ = 0;  // In this phase, an item has written somewhere in these local objects.
  List<Read> recentReads_;
};

}  // namespace clrun::CLRUN_DETAIL
