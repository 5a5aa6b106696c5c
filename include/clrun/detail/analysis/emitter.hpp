#pragma once

// Writes instructions for whole values. A value is a row of registers, one for each scalar in it, and is
// named by the first. Registers are handed out as on a stack, so a statement's temporaries are soon reused.

#include "../../count.hpp"
#include "code.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kMaxInstructions = 200'000;

// One scalar of a type. A union, or anything large, is a single opaque leaf.
struct Leaf {
  std::int64_t offset;
  const Type* type;
};

inline bool addLeaves(const Type& type, std::int64_t offset, List<Leaf>& leaves) {
  constexpr std::size_t kMaxLeaves = 32;
  if (type.kind < Type::Kind::Array) {
    for (std::size_t lane = 0; lane < type.count; ++lane)
      leaves.push({offset + static_cast<std::int64_t>(lane * sizeOf(type.base)), &type});
    return leaves.size() <= kMaxLeaves;
  }
  bool fits = sizeOf(type) != 0 && (type.record == nullptr || !type.record->isUnion);
  for (const Entity* member = type.record != nullptr ? type.record->members : nullptr;
       fits && member != nullptr; member = member->next)
    fits = addLeaves(*member->type, offset + member->value, leaves);
  for (std::size_t i = 0; fits && type.record == nullptr && i < type.count; ++i)
    fits = addLeaves(*type.target, offset + static_cast<std::int64_t>(i * sizeOf(*type.target)), leaves);
  return fits;
}

inline List<Leaf> leavesOf(const Type& type) {
  List<Leaf> leaves;
  if (addLeaves(type, 0, leaves)) return leaves;
  leaves.clear();
  leaves.push({0, &type});
  return leaves;
}

inline Scalar scalarOf(const Type& type) { return type.isNumber() ? type.base : Scalar::Struct; }

// Whether a variable of this type can do without an address.
inline bool fitsRegisters(const Type& type) {
  if (type.record == nullptr) return type.kind != Type::Kind::Array;
  for (const Entity* member = type.record->members; member != nullptr; member = member->next) {
    if (!fitsRegisters(*member->type)) return false;
  }
  return leavesOf(type)[0].type != &type;
}

// Where a value lies: in registers, or in memory at the pointer in `base`.
struct Place {
  const Node* node;  // Messages quote this.
  const Type* type;
  Register base;
  bool isInMemory = false;
  std::int64_t offset = 0;
  std::size_t alignment = 0;
  std::uint16_t flags = 0;
  const Type* vector = nullptr;  // If the place is some lanes of a vector, `lanes` lists them.
  std::uint64_t lanes = 0;
  bool areLanesKnown = true;
};

// An argument of a call, once it has been evaluated.
struct Argument {
  const Node* node;
  Register value;
};

// Where the parts of a Code come from. Copies of the kernel are made with this.
struct Provenance {
  List<const Node*> nodes;        // There is one for each instruction.
  List<const Entity*> variables;  // There is one for each object. It is null for an argument or a temporary.
};

class Emitter {
 public:
  using Kind = Instruction::Kind;

  // `budget` counts down the instructions that are left for the whole program.
  Emitter(const Vocabulary& words, std::size_t& budget) : vocabulary(words), budget_(budget) {
    code.addText("");
  }

  const Vocabulary& vocabulary;
  Code code;
  Provenance from;
  const Node* at = nullptr;
  Register top = 0;

  Register reserve(std::size_t count = 1) {
    const Register first = std::exchange(top, top + static_cast<Register>(count));
    code.registers = std::max(code.registers, top);
    return first;
  }

  CLRUN_NOINLINE Instruction& emit(Kind kind, Scalar type = Scalar::Struct, Register a = kNone,
                                   Register b = kNone, std::int64_t value = 0) {
    if (budget_ == 0 || code.instructions.size() == kMaxInstructions)
      vocabulary.giveUp(*at->first, {"the kernel, with all that it calls, is too large to follow"});
    --budget_;
    from.nodes.push(at);
    return code.instructions.push({kind, type, a, b, value});
  }

  // The same with a new register for the result.
  CLRUN_NOINLINE Register make(Kind kind, Scalar type, Register a = kNone, Register b = kNone,
                               std::int64_t value = 0) {
    return emit(kind, type, a, b, value).result = reserve();
  }
  Instruction& last() const { return code.instructions.back(); }

  Register constant(std::int64_t value) { return make(Kind::Constant, Scalar::Long, kNone, kNone, value); }
  Register compute(Op op, Scalar type, Register a, Register b) {
    const Register result = make(type == Scalar::Struct ? Kind::Compare : Kind::Compute, type, a, b);
    last().op = op;
    return result;
  }
  void effect(Uses uses, Register used = kNone) { emit(Kind::Effect, Scalar::Struct, used, kNone, uses); }

  // Notes the place in the source of the last instruction.
  void locateLast(const Node& node) {
    constexpr std::ptrdiff_t kLongest = 24;
    const bool isLong = node.end - node.first > kLongest;
    if (std::exchange(located_, &node) != &node)
      site_ = code.addText(
          cat({vocabulary.position(*node.first), ": ",
               spell(node.first, isLong ? node.first + kLongest : node.end), isLong ? " ..." : ""}));
    last().site = site_;
    from.nodes.back() = &node;
  }

  // Labels. Until finish(), a jump holds its label's number.

  std::uint32_t newLabel() {
    labels_.push(0);
    return static_cast<std::uint32_t>(labels_.size() - 1);
  }
  void place(std::uint32_t label, Register inUse) {
    labels_[label] = code.instructions.size();
    emit(Kind::Label).bytes = inUse;
  }
  void place(std::uint32_t label) { place(label, top); }
  void jump(std::uint32_t label) { emit(Kind::Jump, Scalar::Struct, kNone, kNone, label); }
  void jumpUnless(Register condition, std::uint32_t label) {
    emit(Kind::Branch, Scalar::Struct, condition, kNone, label);
  }
  void jumpUnless(Register condition, std::uint32_t label, const Node& test) {
    jumpUnless(condition, label);
    locateLast(test);
  }

  void finish() {
    for (Instruction& instruction : code.instructions) {
      if (instruction.kind == Kind::Label) instruction.bytes = std::min(instruction.bytes, code.registers);
      if (!instruction.jumps()) continue;
      instruction.value = static_cast<std::int64_t>(labels_[instruction.target()]);
      Instruction& label = code.instructions[instruction.target()];
      if (&label < &instruction) label.value = &instruction - code.instructions.begin();
    }
  }

  // Values

  // A value of which nothing is known, or only that it is the function `name` of `from`.
  Register opaque(const Type& type, Register from, Kind kind = Kind::Unknown, std::int64_t name = 0) {
    const Register first = top;
    for (const Leaf& leaf : leavesOf(type)) {
      make(leaf.type->isAddress() && kind != Kind::Unset ? Kind::Unknown : kind, scalarOf(*leaf.type), from,
           kNone, name + leaf.offset);
      if (kind == Kind::Unset) locateLast(*at);
      if (leaf.type->kind == Type::Kind::Pointer && kind != Kind::Unset) last().flags = Instruction::kPointer;
    }
    return first;
  }

  // Folds all scalars of a value into `into`. A pointer among them is no longer followed.
  Register gather(Register value, const Node& node, Register into = kNone, Kind kind = Kind::Mix) {
    for (const Leaf& leaf : leavesOf(*node.type)) {
      if (leaf.type->kind == Type::Kind::Pointer)
        touch(value, node, Instruction::kReads | Instruction::kWrites);
      into = make(kind, Scalar::Struct, value++, into);
    }
    return into;
  }

  void touch(Register pointer, const Node& node, std::uint16_t flags, std::size_t bytes = 0,
             std::int64_t offset = 0) {
    Instruction& instruction = emit(Kind::Touch, Scalar::Struct, pointer, kNone, offset);
    instruction.flags = flags;
    instruction.bytes = static_cast<std::uint32_t>(bytes);
    locateLast(node);
  }

  Register copy(Register value, const Type& type) {
    const Register first = top;
    for (const Leaf& leaf : leavesOf(type)) make(Kind::Move, scalarOf(*leaf.type), value++);
    return first;
  }

  Register load(const Place& place) {
    if (!place.isInMemory && place.vector == nullptr) return place.base;
    if (!place.areLanesKnown)
      return opaque(*place.type, load({place.node, place.vector, place.base, place.isInMemory, place.offset,
                                       place.alignment, place.flags}));
    return transfer(place, kNone);
  }

  void store(const Place& place, Register value) {
    if (!place.areLanesKnown) {
      const Place whole{place.node,   place.vector,    place.base, place.isInMemory,
                        place.offset, place.alignment, place.flags};
      if (place.isInMemory)
        return touch(place.base, *place.node, Instruction::kWrites, sizeOf(*place.vector), place.offset);
      return store(whole, opaque(*place.vector, value));
    }
    // The lanes of one vector may be changing places.
    transfer(place, place.vector != nullptr && !place.isInMemory ? copy(value, *place.type) : value);
  }

  // Gives a variable an object of its own.
  std::uint32_t addObject(const Type& type, Space space, const Entity* variable = nullptr) {
    const auto bytes = static_cast<std::uint32_t>(sizeOf(type));
    const Type* element = &type;
    while (element->kind == Type::Kind::Array) element = element->target;
    if (code.objects.size() == 0xFFFE)
      vocabulary.giveUp(*at->first, {"the kernel has too many variables to follow"});
    code.objects.push({kNone, space, bytes, static_cast<std::uint32_t>(grainOf(type)), 0,
                       code.addText(variable != nullptr && variable->name != nullptr ? variable->name->text()
                                                                                     : "(unnamed)"),
                       static_cast<std::uint32_t>(sizeOf(*element))});
    from.variables.growTo(code.objects.size());
    from.variables.back() = variable;
    return static_cast<std::uint32_t>(code.objects.size() - 1);
  }

  Place placeOfObject(std::uint32_t object, const Node& node, const Type& type) {
    return {&node, &type, make(Kind::Address, Scalar::Struct, kNone, kNone, object),
            true,  0,     alignmentOf(type)};
  }

 private:
  static std::size_t grainOf(const Type& type) {
    if (type.kind == Type::Kind::Array) return grainOf(*type.target);
    std::size_t grain = type.isNumber() ? sizeOf(type.base) : type.isAddress() ? type.size : 8;
    for (const Entity* member = type.record != nullptr ? type.record->members : nullptr; member != nullptr;
         member = member->next)
      grain = std::min(grain, member->type->record != nullptr ? 1 : grainOf(*member->type));
    return type.record != nullptr && alignmentOf(type) < grain ? 1 : grain;
  }

  // `part` is the register to store, or kNone for a load.
  void accessLeaf(const Place& place, const Type& leaf, std::int64_t offset, std::size_t bytes, Register part,
                  bool isLater) {
    const bool stores = part != kNone;
    Instruction& access =
        emit(stores ? Kind::Store : Kind::Load, scalarOf(leaf), place.base, part, place.offset + offset);
    if (!stores) access.result = reserve();
    access.bytes = static_cast<std::uint32_t>(bytes);
    access.alignment = static_cast<std::uint16_t>(place.alignment);
    access.flags = static_cast<std::uint16_t>(place.flags);
    if (leaf.isVolatile) access.flags |= Instruction::kVolatile;
    if (isLater) access.flags |= Instruction::kLaterPart;
    if (leaf.kind == Type::Kind::Pointer) access.flags |= Instruction::kPointer;
    locateLast(*place.node);
  }

  // Loads the place or, given a value, stores that.
  Register transfer(const Place& place, Register value) {
    const bool stores = value != kNone;
    const bool isOfVector = place.vector != nullptr;
    const Register first = top;
    const Type& whole = isOfVector ? *place.vector : *place.type;
    std::size_t moved = 0;
    Register index = 0;
    for (const Leaf& leaf : leavesOf(*place.type)) {
      const Scalar type = scalarOf(*leaf.type);
      const std::size_t lane = isOfVector ? place.lanes >> 4 * index & 15 : index;
      const Register part = stores ? value + index : kNone;
      const bool isLater = index++ != 0;
      if (isOfVector && lane >= whole.count) {  // This is the fourth lane of three.
        if (!stores) make(Kind::Unknown, type);
      } else if (!place.isInMemory) {
        const Register own = place.base + static_cast<Register>(lane);
        emit(Kind::Move, type, stores ? part : own).result = stores ? own : reserve();
      } else {
        const std::size_t bytes = leaf.type->isNumber() ? sizeOf(type) : sizeOf(*leaf.type);
        const std::int64_t offset = isOfVector ? static_cast<std::int64_t>(lane * bytes) : leaf.offset;
        accessLeaf(place, *leaf.type, offset, bytes, part, isLater);
        moved += bytes;
      }
    }
    if (place.isInMemory && moved < sizeOf(whole))
      touch(place.base, *place.node,
            Instruction::kPadding | (stores ? Instruction::kWrites : Instruction::kReads), sizeOf(whole),
            place.offset);
    return first;
  }

  std::size_t& budget_;
  List<std::size_t> labels_;
  const Node* located_ = nullptr;
  std::uint32_t site_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
