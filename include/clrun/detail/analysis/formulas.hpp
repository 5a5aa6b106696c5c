#pragma once

// Finds a formula for each access of a kernel, by running its Code once for all work-items, with formulas in
// the registers. A jump saves the registers with the condition of its path, and a label merges what has
// arrived. A loop is run twice. The first run starts from unknown values, to see which registers grow by the
// same amount in each turn, and which test ends the loop. The second gives those registers their value in
// turn k. Whatever is not understood becomes an unknown value, so the formulas only ever say too much.

#include "../base/find.hpp"
#include "limits.hpp"

namespace clrun::CLRUN_DETAIL {

struct FoundAccess {
  const Instruction* instruction;
  Origins origins;
  TermId offset, reached;
  TermId limitedOffset;
  bool isInLoop;
  bool isEscape;                             // The pointer goes where it is not followed.
  TermId turns[kVariables - kFirstCounter];  // These are the turns of the loops around it, or kFalse.
};

struct FoundCast {
  Origins origins;
  std::uint32_t type;
};

class FormulaFinder {
 public:
  // Notes in the Code what witnesses need to know about its loops and stores.
  FormulaFinder(Code& code, std::size_t& budget) : code_(code), budget_(budget) {
    registers_.growTo(code.registers);
    follow(0, code.instructions.size());
  }

  Terms terms;
  Limits limits{terms};
  List<FoundAccess> accesses;
  List<FoundCast> casts;
  Uses uses = 0;

 private:
  using Kind = Instruction::Kind;
  static constexpr TermId kFalse = Terms::kFalse, kTrue = Terms::kTrue;

  // For a pointer, the term is its offset in bytes.
  struct Value {
    TermId term = kFalse;
    Origins origins = 0;
  };

  struct Jump {
    std::size_t target;
    TermId reached;
    std::size_t saved;  // This is where its registers start in `saved_`.
  };

  // A register that a loop writes.
  struct Changed {
    Register index;
    Scalar type;
    Value before;
    TermId placeholder = kNone, step = kNone;
  };

  struct Comparison {
    TermId term;
    std::size_t at;
  };

  void spend(std::size_t work) {
    if (work > budget_) throw NotUnderstood{"the kernel, with all that it calls, is too large to follow"};
    budget_ -= work;
  }

  Value at(Register index) const { return index != kNone ? registers_[index] : Value{}; }
  Origins arrays() const { return originOf(code_.arrays) - 1; }

  TermId unknown(Scalar type, Sources sources) {
    return type >= Scalar::Half ? terms.real(sources) : terms.unknown(type, sources);
  }

  // Paths

  void jump(std::size_t target, TermId reached) {
    if (reached == kFalse) return;
    if (jumps_.empty()) saved_.clear();
    jumps_.push({target, reached, saved_.size()});
    spend(code_.instructions[target].bytes / 8);
    for (Register i = 0; i < code_.instructions[target].bytes; ++i) saved_.push(registers_[i]);
  }

  // The latest jumps come first, since their conditions cancel in that order.
  void arrive(std::size_t label) {
    spend(jumps_.size() / 8);
    for (std::size_t j = jumps_.size(); j-- != 0;) {
      const Jump arrival = jumps_[j];
      if (arrival.target != label) continue;
      std::copy(&jumps_[j] + 1, jumps_.end(), &jumps_[j]);
      jumps_.pop();
      TermId theirs = arrival.reached, ours = reached_;
      if (reached_ != kFalse) terms.takeCommonStart(theirs, ours);
      for (Register i = 0; i < code_.instructions[label].bytes; ++i) {
        const Value other = saved_[arrival.saved + i];
        registers_[i] = reached_ == kFalse ? other : merged(theirs, other, ours, registers_[i]);
      }
      reached_ = terms.either(arrival.reached, reached_);
    }
  }

  Value merged(TermId first, Value a, TermId second, Value b) {
    // A null pointer is at no offset in the other side's object.
    if ((a.origins == 0) != (b.origins == 0))
      (a.origins == 0 ? a : b).term = unknown(Scalar::Long, kFromUnclear);
    const Scalar type = std::max(terms[a.term].type, terms[b.term].type);
    if (a.term != b.term && type < Scalar::Half &&
        !(terms.isCondition(a.term) && terms.isCondition(b.term))) {
      a.term = limits.apply(a.term, first);
      b.term = limits.apply(b.term, second);
    }
    return {terms.select(first, a.term, b.term, type), a.origins | b.origins};
  }

  void follow(std::size_t first, std::size_t end) {
    spend(end - first);
    for (std::size_t pc = first; pc < end; ++pc) {
      Instruction& instruction = code_.instructions[pc];
      if (instruction.kind == Kind::Label) {
        arrive(pc);
        if (instruction.value == 0) continue;
        if (instruction.target() >= end) throw NotUnderstood{"two loops of gotos overlap"};
        loop(pc, instruction.target() + 1);
        pc = instruction.target();
      } else if (reached_ == kFalse) {
        continue;
      } else if (instruction.jumps()) {
        const TermId stays =
            instruction.kind == Kind::Jump ? kFalse : terms.truth(registers_[instruction.a].term);
        if ((terms[stays].sources & kFromData) != 0) uses |= kBranchesOnData;
        jump(instruction.target(), terms.both(reached_, terms.negation(stays)));
        reached_ = terms.both(reached_, stays);
      } else {
        const TermId operand = at(instruction.a).term;
        const Value result = run(instruction);
        if (instruction.result != kNone) registers_[instruction.result] = result;
        if (isTrial_ && instruction.op >= Op::Less && (operand <= kTrue || !terms.isCondition(operand)))
          comparisons_.push({result.term, pc});
      }
    }
  }

  // Loops

  // Runs one turn. Afterwards the registers and the path are those that start the next.
  void turn(std::size_t header, std::size_t end) {
    follow(header + 1, end);
    arrive(header);
  }

  // Runs turns from unknown values, until no register gets a pointer of a new origin.
  void tryTurns(std::size_t header, std::size_t end, List<Changed>& changes, TermId entry) {
    const List<Value> before = registers_;
    const std::size_t pending = jumps_.size();
    spend(before.size() / 8);
    for (bool hasGrown = true; std::exchange(hasGrown, false);) {
      jumps_.truncate(pending);
      registers_ = before;
      for (Changed& change : changes) {
        const Sources sources = terms[change.before.term].sources | kFromUnclear;
        registers_[change.index] = {change.placeholder = unknown(change.type, sources),
                                    change.before.origins};
      }
      reached_ = entry;
      turn(header, end);
      for (Changed& change : changes) {
        const Origins now = reached_ != kFalse && change.index < code_.instructions[header].bytes
                                ? registers_[change.index].origins
                                : 0;
        hasGrown = hasGrown || (now & ~change.before.origins) != 0;
        change.before.origins |= now;
      }
    }
  }

  // By how much a term grows in each turn. It is kNone unless that amount is always the same.
  TermId slopeOf(TermId id, TermId firstNew, std::size_t width, FunctionRef<TermId(TermId)> ofUnknown) {
    const Term term = terms[id];
    if (term.newestUnknown < firstNew) return kFalse;
    if (term.kind == Step::Kind::Unknown) return ofUnknown(id);
    spend(1);
    if (term.kind != Step::Kind::Compute || sizeOf(term.type) < width ||
        (term.op > Op::Multiply && term.op != Op::Cast))
      return kNone;
    const TermId a = slopeOf(term.a, firstNew, width, ofUnknown),
                 b = slopeOf(term.b, firstNew, width, ofUnknown);
    if (a == kNone || b == kNone) return kNone;
    if (term.op != Op::Multiply) return term.op == Op::Subtract ? terms.difference(a, b) : terms.sum(a, b);
    return terms[term.b].newestUnknown < firstNew   ? terms.product(a, term.b)
           : terms[term.a].newestUnknown < firstNew ? terms.product(term.a, b)
                                                    : kNone;
  }

  // A counter's next value is its placeholder once, plus something that the loop does not change.
  void findSteps(List<Changed>& changes, TermId firstNew, Register inUse) {
    for (Changed& change : changes) {
      if (change.type >= Scalar::Half || change.type == Scalar::Boolean || change.index >= inUse) continue;
      const TermId next = registers_[change.index].term;
      const std::size_t width = change.type == Scalar::Struct ? 8 : sizeOf(change.type);
      if (slopeOf(next, firstNew, width,
                  [&](TermId id) { return id == change.placeholder ? kTrue : kNone; }) != kTrue)
        continue;
      const Scalar withSign =
          width == 8 ? Scalar::Long : static_cast<Scalar>(static_cast<int>(change.type) & ~1);
      terms.changeRule();
      change.step = terms.compute(
          Op::Cast, withSign,
          terms.rewrite(
              next, [&](TermId id, TermId rebuilt) { return id == change.placeholder ? kFalse : rebuilt; }),
          kFalse);
    }
  }

  TermId valueInTurn(const Changed& change, TermId turn) {
    const TermId value = terms.sum(change.before.term, terms.product(turn, change.step));
    return change.type == Scalar::Struct ? value : terms.compute(Op::Cast, change.type, value, kFalse);
  }

  TermId inTurn(TermId term, const List<Changed>& changes, TermId turn) {
    terms.changeRule();
    return terms.rewrite(term, [&](TermId id, TermId rebuilt) {
      for (const Changed& change : changes)
        rebuilt = id == change.placeholder && change.step != kNone ? valueInTurn(change, turn) : rebuilt;
      return rebuilt;
    });
  }

  // How often the comparison lets the loop go round again. It is kNone if that cannot be said.
  TermId turnsAllowedBy(TermId comparison, bool holds, const List<Changed>& changes, TermId firstNew) {
    const Step test = terms[comparison];
    const auto stepOf = [&](TermId id) {
      for (const Changed& change : changes) {
        if (change.placeholder == id) return change.step;
      }
      return kNone;
    };
    // The loop goes on while `low` is below `high`, or not above it, or other than it.
    const bool isReversed = test.op == Op::Less && !holds;
    const TermId low = isReversed ? test.b : test.a, high = isReversed ? test.a : test.b;
    const TermId rise = slopeOf(low, firstNew, 4, stepOf), fall = slopeOf(high, firstNew, 4, stepOf);
    if (rise == kNone || fall == kNone || (test.op == Op::Equal && holds)) return kNone;
    const TermId speed = terms.difference(rise, fall), start = inTurn(low, changes, kFalse);
    TermId count = terms.difference(inTurn(high, changes, kFalse), start);
    if (test.op == Op::Equal) {
      if (!terms.isConstant(speed) || std::abs(terms[speed].value) != 1) return kNone;
      count = terms.product(count, speed);
    } else {
      if (terms.isConstant(speed) && terms[speed].value <= 0) return kNone;
      const TermId forward = terms.isConstant(speed) ? speed : positive(speed);
      count = terms.sum(count, isReversed ? forward : terms.sum(forward, terms.constant(-1)));
      count = terms.compute(Op::Max, Scalar::Long, terms.compute(Op::Divide, Scalar::Long, count, forward),
                            kFalse);
    }
    // That count is right only if neither side wraps before the last test.
    const TermId any =
        terms.make({Step::Kind::UpTo, Op::Add, Scalar::Long,
                    terms.isConstant(count) && terms[count].value >= 0 ? count : positive(count)});
    terms[any].sources |= kFromCounter;
    TermId sides[] = {inTurn(low, changes, any), inTurn(high, changes, any)};
    for (TermId& side : sides) side = test.type == Scalar::ULong ? positive(side) : side;
    return terms.make({Step::Kind::Provided, Op::Add, Scalar::Long, terms[any].a, sides[0], sides[1]});
  }

  TermId positive(TermId id) { return terms.make({Step::Kind::Unsigned, Op::Add, Scalar::Long, id}); }

  // Runs the turn k of a loop whose trial has just ended.
  void countedTurn(std::size_t header, std::size_t end, List<Changed>& changes, TermId firstNew, TermId entry,
                   const List<Value>& before) {
    const TermId goesOn = reached_;
    const bool hasRoom = depth_ < kVariables - kFirstCounter;
    if (goesOn != kFalse && hasRoom) findSteps(changes, firstNew, code_.instructions[header].bytes);
    TermId last = goesOn == kFalse ? kFalse : kNone, test = kNone;
    bool holds = false;
    terms.forEachComparison(goesOn, [&](TermId comparison, bool outcome) {
      if (last != kNone || !hasRoom ||
          (last = turnsAllowedBy(comparison, outcome, changes, firstNew)) == kNone)
        return;
      test = comparison;
      holds = outcome;
    });
    const bool isOnlyExit =
        goesOn == kFalse || (test != kNone && goesOn == (holds ? test : terms.negation(test)));
    if (last == kNone) last = terms.unknown(Scalar::Long);
    const TermId k = goesOn == kFalse || !hasRoom
                         ? kFalse
                         : terms.leaf(Step::Kind::Variable, static_cast<std::int64_t>(kFirstCounter + depth_),
                                      kFromCounter | (terms[last].sources & kUnknowable), Scalar::Long, last,
                                      terms.constant(static_cast<std::int64_t>(header)));
    if (test != kNone) {
      noteTest(header, changes, test, k, isOnlyExit);
      limits.addImplication(inTurn(test, changes, k), holds, terms.compute(Op::Less, Scalar::Long, k, last));
    }
    limits.forget();
    registers_ = before;
    for (const Changed& change : changes) {
      const Sources sources = terms[change.before.term].sources | kFromUnclear;
      registers_[change.index] = {change.step != kNone ? valueInTurn(change, k)
                                  : goesOn == kFalse   ? change.before.term
                                                       : unknown(change.type, sources),
                                  change.before.origins};
    }
    const TermId isDue = k == kFalse ? kTrue : terms.negation(terms.compute(Op::Less, Scalar::Long, last, k));
    reached_ = terms.both(terms.both(entry, isDue), isOnlyExit ? kTrue : terms.unknown(Scalar::Boolean));
    if (hasRoom) turns_[depth_] = k;
    ++depth_;
    turn(header, end);
    --depth_;
    if (hasRoom) turns_[depth_] = kFalse;
  }

  void noteTest(std::size_t header, const List<Changed>& changes, TermId test, TermId k, bool isOnlyExit) {
    const TermId last = terms[k].a, count = terms[last].a;
    // For the hints about runs, a loop that tests first has the turns up to its count.
    const bool isPlain =
        terms.isConstant(count) && isOnlyExit && terms[count].value > 0 && terms[count].value < 4096;

    const auto isSame = [&](const Comparison& known) { return known.term == test; };
    const Comparison* tested = findIf(comparisons_, isSame);
    if (!isOnlyExit || tested == comparisons_.end() || !runsInEachTurn(header, tested->at) ||
        code_.instructions[tested->at].c != kNone)
      return;
    bool testsFirst = true;
    for (std::size_t pc = header + 1; pc < tested->at; ++pc)
      testsFirst = testsFirst &&
                   (code_.instructions[pc].site == 0 || code_.instructions[pc].kind == Kind::Unset) &&
                   code_.instructions[pc].kind != Kind::Label;
    const bool leavesAtOnce = code_.instructions[tested->at + 1].kind == Kind::Branch;
    terms[k].isLinear = isPlain && testsFirst && leavesAtOnce && isRising(changes, test);
    terms[k].high = terms[k].isLinear ? terms[count].value - 1 : 0;
    code_.instructions[header].c = code_.instructions[tested->at].c =
        std::exchange(code_.registers, code_.registers + 5);
    for (const Changed& change : changes) {
      if (change.step != kNone)
        code_.counters.push(
            {static_cast<std::uint32_t>(header), change.index, code_.registers++, change.type});
    }
  }

  bool runsInEachTurn(std::size_t header, std::size_t at) const {
    const std::size_t end = code_.instructions[header].target();
    for (std::size_t pc = header; pc <= end; ++pc) {
      const Instruction& jump = code_.instructions[pc];
      if (jump.jumps() && (pc < at ? jump.target() > at && jump.target() <= end
                                   : jump.target() > header && jump.target() < at))
        return false;
    }
    return true;
  }

  // Whether a counter of full width is compared with a small constant, so that it cannot wrap.
  bool isRising(const List<Changed>& changes, TermId test) const {
    return terms[terms[test].b].isLinear && terms.isConstant(terms[test].b) &&
           anyOf(changes, [&](const Changed& change) {
             return change.placeholder == terms[test].a && sizeOf(change.type) >= 4 &&
                    terms[change.before.term].isLinear && change.step != kNone && terms[change.step].isLinear;
           });
  }

  void loop(std::size_t header, std::size_t end) {
    for (const Jump& earlier : jumps_) {
      if (earlier.target > header && earlier.target < end)
        throw NotUnderstood{"a jump leads into the middle of a loop"};
    }
    if (reached_ == kFalse) return;
    uses |= kLoops;
    List<Changed> changes;
    List<std::uint32_t> places;
    places.growTo(code_.registers, kNone);
    spend(end - header + code_.registers / 8);
    for (std::size_t pc = header; pc < end; ++pc) {
      const Instruction& instruction = code_.instructions[pc];
      if (instruction.result == kNone) continue;
      std::uint32_t& place = places[instruction.result];
      // A register that serves several types is a temporary, unless a goto has kept it alive.
      if (place != kNone && changes[place].type != instruction.type) changes[place].type = Scalar::Long;
      if (place != kNone || instruction.result >= highestInUse(header, end)) continue;
      place = static_cast<std::uint32_t>(changes.size());
      changes.push({instruction.result, instruction.type, registers_[instruction.result]});
    }
    const TermId entry = reached_, firstNew = terms.size();
    const std::size_t pending = jumps_.size();
    if (isTrial_) {
      tryTurns(header, end, changes, entry);
    } else {
      const List<Value> before = registers_;
      comparisons_.clear();
      isTrial_ = true;
      tryTurns(header, end, changes, kTrue);
      isTrial_ = false;
      jumps_.truncate(pending);
      countedTurn(header, end, changes, firstNew, entry, before);
    }
    leave(pending, changes, entry);
  }

  // The registers from here up are dead at the loop's start, and wherever it may go.
  Register highestInUse(std::size_t header, std::size_t end) {
    if (std::exchange(measured_, header) == header) return inUse_;
    inUse_ = 0;
    for (std::size_t pc = header; pc < end; ++pc) {
      const Instruction& instruction = code_.instructions[pc];
      if (instruction.jumps() && (instruction.target() <= header || instruction.target() >= end))
        inUse_ = std::max(inUse_, code_.instructions[instruction.target()].bytes);
    }
    return inUse_;
  }

  // Past the loop, nothing is known of the turn that ended it. If it has one way out, all who enter take
  // that.
  void leave(std::size_t pending, const List<Changed>& changes, TermId entry) {
    const bool hasOneTarget = std::all_of(&jumps_[pending], jumps_.end(), [&](const Jump& exit) {
      return exit.target == jumps_[pending].target;
    });
    TermId rest = entry;
    for (std::size_t j = pending; j < jumps_.size(); ++j) {
      const TermId taken = hasOneTarget && j + 1 == jumps_.size() ? kTrue : terms.unknown(Scalar::Boolean);
      jumps_[j].reached = terms.both(rest, taken);
      rest = terms.both(rest, terms.negation(taken));
      for (const Changed& change : changes) {
        if (change.index >= code_.instructions[jumps_[j].target].bytes) continue;
        TermId& term = saved_[jumps_[j].saved + change.index].term;
        term = unknown(change.type, terms[term].sources | kFromUnclear);
      }
    }
    reached_ = kFalse;
  }

  // Instructions

  void note(Instruction& instruction, Value pointer, bool isEscape) {
    if (!isEscape || instruction.kind == Kind::Touch) instruction.origins |= pointer.origins;
    if (isEscape && (pointer.origins & arrays()) != 0) uses |= kTestsPointers;
    if ((instruction.flags & Instruction::kVolatile) != 0) uses |= kFences;
    if (!isEscape && pointer.origins == kAnyOrigin) uses |= kFollowsPointers;
    if (isTrial_ || pointer.origins == 0) return;
    FoundAccess& access = accesses.push(
        {&instruction, pointer.origins, pointer.term, reached_, kFalse, depth_ != 0, isEscape, {}});
    std::copy(std::begin(turns_), std::end(turns_), access.turns);
    access.limitedOffset = isEscape ? pointer.term : limits.apply(pointer.term, reached_);
  }

  TermId id(const Instruction& instruction, TermId dimension) {
    const std::int64_t query = instruction.value & ~kWithoutUses, d = terms[dimension].value;
    const bool isPlain = terms.isConstant(dimension) && d >= 0 && d <= 2;
    if (query == instruction.value) {
      uses |= kKnowsItem | (query != kGlobalId ? kSeesGroups : 0) |
              (query <= kLocalId && dimension != kFalse ? kIndexesBeyondX : 0) |
              (query == kGroupId || query == kGlobalSize || query == kGlobalOffset ? kSeesWholeRange : 0);
    }
    if (!isPlain) return terms.unknown(Scalar::Long, kFromId | kFromUnclear);
    if (query <= kLocalId) return terms.leaf(Step::Kind::Variable, 3 * query + d, kFromId << query);
    return terms.leaf(Step::Kind::Number, kSize + 3 * (query - kGlobalSize) + d, kFromRange);
  }

  TermId side(Origins image, std::int64_t which) {
    for (std::size_t i = 0; i < code_.arrays; ++i) {
      const Object& object = code_.objects[i];
      if (image == originOf(i) && object.sides != kNone)
        return terms.leaf(Step::Kind::Number, object.sides + which, fromArgument(object.parameter),
                          Scalar::Int);
    }
    return terms.unknown(Scalar::Int);
  }

  Value run(Instruction& instruction) {
    const Value a = at(instruction.a), b = at(instruction.b);
    const Scalar type = instruction.type;
    const Sources sources = terms[a.term].sources | terms[b.term].sources;
    const Origins lost = (instruction.flags & Instruction::kPointer) != 0 ? kAnyOrigin : 0;
    switch (instruction.kind) {
      case Kind::Constant: return {type >= Scalar::Half ? terms.real(0) : terms.constant(instruction.value)};
      case Kind::Number: {
        if (type == Scalar::Struct) return {unknown(type, kFromUnclear)};

        const std::size_t input = instruction.target() - kArrayBytes - code_.arrays;
        const Sources from =
            instruction.target() < kArrayBytes ? kFromRange : fromArgument(code_.inputs[input].parameter);
        return {type >= Scalar::Half ? terms.real(from)
                                     : terms.leaf(Step::Kind::Number, instruction.value, from, type)};
      }
      case Kind::Id: return {id(instruction, a.term)};
      case Kind::Move: return a;
      case Kind::Compute: {
        const bool isReal = type >= Scalar::Half || (instruction.op == Op::Cast &&
                                                     static_cast<Scalar>(instruction.value) >= Scalar::Half);
        return {isReal ? unknown(instruction.op >= Op::Less ? Scalar::Boolean : type, sources)
                       : terms.compute(instruction.op, type, a.term, b.term)};
      }
      case Kind::Select: {
        const TermId condition = terms.truth(at(instruction.c).term);
        return merged(condition, a, terms.negation(condition), b);
      }
      case Kind::Mix:
      case Kind::Derive:
      case Kind::Unknown:
        return {unknown(type,
                        sources |
                            (instruction.kind == Kind::Unknown && instruction.a == kNone ? kFromUnclear : 0)),
                lost};
      case Kind::Unset: return {unknown(type, kFromUnclear)};
      case Kind::Address: return {kFalse, instruction.value < 0 ? 0 : originOf(instruction.target())};
      case Kind::Index:
        if (terms[b.term].scalesX) uses |= kStridesInX;
        return {terms.sum(a.term, terms.product(b.term, terms.constant(instruction.value))), a.origins};
      case Kind::Compare: return compare(instruction, a, b, sources);
      case Kind::Load:
        note(instruction, a, false);
        return {unknown(type, isData(a.origins) ? kFromData : kFromUnclear), lost};
      case Kind::Store:
        note(instruction, a, false);
        note(instruction, b, true);

        return {};
      case Kind::Touch: note(instruction, a, instruction.bytes == 0); return {};
      case Kind::Image: note(instruction, a, false); return {};
      case Kind::Side: return {side(a.origins, instruction.value)};
      case Kind::Coordinate: note(instruction, {b.term, a.origins}, false); return a;
      case Kind::GroupCopy: instruction.origins |= a.origins; return {};
      case Kind::Effect:
        uses |= static_cast<Uses>(instruction.value);
        if (b.origins != 0 && b.origins != kAnyOrigin) casts.push({b.origins, instruction.bytes});
        return {};
      default: return {};
    }
  }

  bool isData(Origins origins) const {
    for (std::size_t i = 0; i < code_.arrays; ++i)
      origins &= code_.objects[i].space == Space::Local ? kAnyOrigin : ~originOf(i);
    return origins == 0;
  }

  Value compare(Instruction& instruction, Value a, Value b, Sources sources) {
    const bool haveOneObject = a.origins == b.origins && (a.origins & (a.origins - 1)) == 0 &&
                               a.origins != 0 && a.origins != originOf(63);
    if (haveOneObject) return {terms.compute(instruction.op, Scalar::Long, a.term, b.term)};
    if (((a.origins | b.origins) & arrays()) != 0) uses |= kTestsPointers;
    // The distance between two arrays leads from one to the other.
    if (instruction.op == Op::Subtract) note(instruction, {a.term, a.origins | b.origins}, true);
    return {terms.unknown(instruction.op == Op::Subtract ? Scalar::Long : Scalar::Boolean,
                          sources | kFromUnclear)};
  }

  Code& code_;
  std::size_t& budget_;
  List<Value> registers_, saved_;
  List<Jump> jumps_;
  List<Comparison> comparisons_;  // These are the ones that the last trial met.
  TermId reached_ = kTrue;        // An item gets here if and only if this holds.
  TermId turns_[kVariables - kFirstCounter] = {};
  std::size_t depth_ = 0, measured_ = kMaxSize;
  Register inUse_ = 0;
  bool isTrial_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
