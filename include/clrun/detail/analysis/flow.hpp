#pragma once

// What the passes that follow a kernel's jumps have in common.

#include "code.hpp"

namespace clrun::CLRUN_DETAIL {

// The instructions that a branch decides about. Its paths join at the first place that no jump between leads
// past. If one of them leads back, `first` lies before the branch.
struct BranchRegion {
  BranchRegion(const Code& code, std::size_t branch)
      : first(branch), join(code.instructions[branch].target()) {
    for (std::size_t pc = branch; pc < join; ++pc, ++work) {
      const Instruction& instruction = code.instructions[pc];
      hasBarriers = hasBarriers || instruction.kind == Instruction::Kind::Barrier;
      if (instruction.writes()) written |= instruction.origins;
      if (!instruction.jumps()) continue;
      join = std::max(join, instruction.target());
      if (instruction.target() < first) pc = first = instruction.target();
    }
  }

  std::size_t first, join;
  bool hasBarriers = false;
  Origins written = 0;
  std::size_t work = 0;
};

// At each label, a byte for each register that is in use there, and one more for the path itself.
class LabelStates {
 public:
  LabelStates(const Code& code, std::uint8_t initial) {
    for (const Instruction& instruction : code.instructions) {
      starts_.push(bytes_.size());
      if (instruction.kind == Instruction::Kind::Label)
        bytes_.growTo(bytes_.size() + instruction.bytes + 1, initial);
    }
  }

  std::uint8_t* operator[](std::size_t label) const { return &bytes_[starts_[label]]; }

 private:
  List<std::size_t> starts_;
  List<std::uint8_t> bytes_;
};

}  // namespace clrun::CLRUN_DETAIL
