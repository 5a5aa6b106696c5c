#pragma once

// What an item that is run on the host can conclude about a loop without running all of its turns.

#include "../analysis/interval.hpp"
#include "host_value.hpp"

namespace clrun::CLRUN_DETAIL {

// A counted loop has five registers of its own: its turn, and what its test compared in the last two turns.
inline void noteTest(HostValue* own, const HostValue& a, const HostValue& b) {
  own[1] = own[3];
  own[2] = own[4];
  own[3] = a;
  own[4] = b;
}

// One side of the test stands still, and the other closes the gap. The last two turns are run.
inline std::int64_t turnsToSkip(const HostValue* own, std::size_t length) {
  constexpr std::int64_t kWorthRunning = 600;
  if (!std::all_of(own + 1, own + 5,
                   [](const HostValue& side) { return side.isKnown() && point(side.bits).isPoint(); }) ||
      (own[1].bits != own[3].bits && own[2].bits != own[4].bits))
    return 0;
  const std::int64_t gap = own[4].bits - own[3].bits, speed = own[2].bits - own[1].bits - gap;
  const std::int64_t turns = speed != 0 ? gap / speed - 3 : 0;
  return turns > kWorthRunning / static_cast<std::int64_t>(length) ? turns : 0;
}

// Call this whenever a counted loop goes round. After the third turn, it may give a number of turns to skip,
// and in `ahead` the value of each counter after those.
inline std::int64_t planSkip(const Code& code, std::size_t header, HostValue* registers,
                             List<HostValue>& ahead) {
  HostValue* own = &registers[code.instructions[header].c];
  if (!own->isKnown() || ++own->bits < 2 || own->bits > 3) return 0;
  const std::int64_t skipped =
      own->bits == 3 ? turnsToSkip(own, code.instructions[header].target() + 1 - header) : 0;
  for (const LoopCounter& counter : code.counters) {
    if (counter.loop != header) continue;
    const HostValue now = registers[counter.counts], before = std::exchange(registers[counter.saved], now);
    if (skipped == 0) continue;
    const Interval step = apply(Op::Subtract, Scalar::Long, point(now.bits), point(before.bits));
    const Interval later = apply(Op::Add, Scalar::Long, point(now.bits),
                                 apply(Op::Multiply, Scalar::Long, step, point(skipped)));
    const bool isSure = now.isKnown() && before.isKnown() && now.object == before.object;
    if (isSure && (!later.isPoint() || later.low != wrapped(bitsOf(later.low), counter.type))) return 0;
    ahead.push(
        {later.low, now.fault, now.object, isSure ? HostValue::Kind::Known : HostValue::Kind::Unknown});
  }
  return skipped;
}

// Whether the instruction only adds to, or multiplies, what `total` held. `first` starts the code in
// question.
inline bool accumulates(const Instruction* first, const Instruction& last, Register total = kNone,
                        int depth = 0) {
  using Kind = Instruction::Kind;
  if (total == kNone) total = last.result;
  if (depth == 4 ||
      (last.kind != Kind::Move && last.kind != Kind::Mix &&
       (last.kind != Kind::Compute ||
        (last.op > Op::Multiply && last.op != Op::Cast && last.op != Op::Min && last.op != Op::Max) ||
        (last.op == Op::Multiply && isInteger(last.type)))))
    return false;
  for (const Register operand : {last.a, last.b}) {
    const Instruction* source = &last;
    while (source != first && source[-1].kind < Kind::Label && source[-1].result != operand) --source;
    if (operand == total || (operand != kNone && source != first && source[-1].result == operand &&
                             accumulates(first, source[-1], total, depth + 1)))
      return true;
  }
  return false;
}

}  // namespace clrun::CLRUN_DETAIL
