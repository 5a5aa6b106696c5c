#pragma once

// A loop is endless if, with all that changes from turn to turn taken as unknown, a turn is still sure to
// lead to the next.

#include "item_runner.hpp"

namespace clrun::CLRUN_DETAIL {

// Forgets the registers that differ from the turn `before`, which this then becomes. Returns whether a known
// one did.
inline bool widen(HostValue* registers, std::size_t count, List<HostValue>& before) {
  bool hasChanged = before.empty();
  for (std::size_t i = 0; i < count; ++i) {
    if (i == before.size()) before.push(registers[i]);
    hasChanged = hasChanged || (before[i].isKnown() && !before[i].sameAs(registers[i]));
    if (!before[i].isKnown() || !before[i].sameAs(registers[i])) before[i] = registers[i] = {};
  }
  return hasChanged;
}

// For an item that has used up its steps. It tries each loop around the item, from the innermost on.
inline Witness findEndlessLoop(const Code& code, ItemRunner& runner, const ItemId& item) {
  for (std::size_t header = std::min(runner.pc(), code.instructions.size()); header-- != 0;) {
    const Instruction& label = code.instructions[header];
    if (label.kind != Instruction::Kind::Label || label.value == 0 || label.target() < runner.pc()) continue;
    List<HostValue> before;
    std::int64_t steps = 3000;
    while (runner.finishTurn(header, steps)) {
      if (!widen(runner.registers(), std::min(label.bytes, code.registers), before))
        return {Witness::Kind::EndlessLoop, &code.instructions[label.target()], item};
      if (label.c != kNone) runner.registers()[label.c] = {};
      runner.memory().forget(kAnyOrigin);
    }
    if (steps <= 0) break;
  }
  return {};
}

}  // namespace clrun::CLRUN_DETAIL
