#pragma once

// Writes the instructions for a call of a built-in function, whose arguments have been evaluated.

#include "image_code.hpp"

namespace clrun::CLRUN_DETAIL {

class BuiltinCode {
 public:
  BuiltinCode(Emitter& emitter, const Node& call, const List<Argument>& arguments)
      : out_(emitter),
        call_(call),
        function_(*call.builtin),
        arguments_(arguments),
        count_(arguments.size()) {}

  // A call whose arguments do not fit its role is taken for one of an unknown function.
  Register write() {
    constexpr Uses kWaits = kKnowsItem | kSeesGroups | kBarriers;
    switch (function_.role) {
      case Role::Lanewise: return lanewise();
      case Role::WritesLast: return fitsSecondResult() ? withSecondResult() : unknownFunction();
      case Role::Reducing: return out_.opaque(*call_.type, gather(0, Kind::Mix), Kind::Mix, nameCode());
      case Role::Pure: return pure();
      case Role::Grid: return gridQuery();
      case Role::Vector: return fitsVectorAccess() ? vectorAccess() : unknownFunction();
      case Role::Atomic: return fitsAtomic() ? atomic() : unknownFunction();
      case Role::Fence: return withEffect(kFences);
      case Role::Barrier:
      case Role::Collective: return withBarrier(kWaits, 0);
      case Role::SubGroup: return withBarrier(kKnowsItem | kSeesGroups | kSubGroups, Instruction::kShared);
      case Role::SubGroupQuery: return withEffect(kKnowsItem | kSeesGroups);
      case Role::GroupCopy: return fitsGroupCopy() ? groupCopy() : unknownFunction();
      case Role::WaitForCopies:
        count_ = 0;  // It changes nothing through its pointer.
        return withBarrier(kWaits, Instruction::kAwaitsCopies);
      case Role::ReadImage:
      case Role::WriteImage:
      case Role::ImageSide:
        return count_ != 0 ? ImageCode(out_, call_, arguments_).write() : unknownFunction();
      case Role::Print: out_.effect(kPrints, gather(0)); return out_.opaque(*call_.type, kNone);
      case Role::Hint: return out_.opaque(*call_.type, kNone);
      case Role::NotFollowed: out_.vocabulary.giveUp(*call_.name, {call_.name->text(), " is not followed"});
      default: return unknownFunction();
    }
  }

 private:
  using Kind = Instruction::Kind;

  const Type& typeOf(std::size_t index) const { return *arguments_[index].node->type; }
  std::int64_t nameCode() const { return static_cast<std::int64_t>(checksum(call_.name->text()) >> 2); }

  bool endsInPointer() const { return count_ != 0 && typeOf(count_ - 1).isAddress(); }

  // C lets a function take a pointer of another type, which then says nothing of the bytes that it reaches.
  // These say that the types are the function's own.
  bool fitsAtomic() const {
    if (count_ == 0 || !typeOf(0).isAddress()) return false;
    const Type& target = *typeOf(0).target;
    return target.isNumber() && !target.isVector() && sizeOf(target) >= 4;
  }
  bool fitsSecondResult() const {
    if (!endsInPointer() || !typeOf(0).isNumber()) return false;
    const Type& target = *typeOf(count_ - 1).target;
    const Scalar wanted = function_.has(Builtin::kStoresInts) ? Scalar::Int : typeOf(0).base;
    return target.isNumber() && target.base == wanted && target.count == typeOf(0).count;
  }
  bool fitsVectorAccess() const {
    return endsInPointer() && count_ == (vectorAccessOf(call_.name->text()).isStore ? 3U : 2U);
  }
  bool fitsGroupCopy() const {
    return count_ >= 4 && typeOf(0).isAddress() && typeOf(1).isAddress() &&
           sizeOf(*typeOf(0).target) == sizeOf(*typeOf(1).target);
  }

  Register gather(std::size_t first, Kind kind = Kind::Unknown) {
    Register all = kNone;
    for (std::size_t i = first; i < count_; ++i)
      all = out_.gather(arguments_[i].value, *arguments_[i].node, all, kind);
    return all;
  }

  Register asSize(std::size_t index) {
    if (!typeOf(index).isInteger()) return out_.make(Kind::Unknown, Scalar::Long, arguments_[index].value);
    return arguments_[index].value;
  }

  Register withEffect(Uses uses) {
    const Register all = gather(0);
    out_.effect(uses);
    return out_.opaque(*call_.type, all);
  }

  Register withBarrier(Uses uses, std::uint16_t flags) {
    const Register all = gather(0);
    out_.effect(uses);
    out_.emit(Kind::Barrier).flags = flags;
    out_.locateLast(call_);
    return out_.opaque(*call_.type, all);
  }

  Register unknownFunction() { return withBarrier(kAnyFunction | kSubGroups, Instruction::kShared); }

  Register pure() {
    Register all = gather(0, Kind::Derive);
    // No argument is then sure to be used.
    if (function_.has(Builtin::kChooses)) {
      const Register mask = out_.make(Kind::Derive, Scalar::Boolean, out_.constant(0));
      all = out_.make(Kind::Select, Scalar::Struct, all, mask);
      out_.last().c = mask;
    }
    return out_.opaque(*call_.type, all, Kind::Derive, nameCode());
  }

  Register withSecondResult() {
    const Type& type = *typeOf(--count_).target;
    out_.store({&call_, &type, arguments_[count_].value, true, 0, alignmentOf(type)},
               out_.opaque(type, gather(0, Kind::Derive), Kind::Derive, ~nameCode()));
    return lanewise();
  }

  Register lanewise() {
    const Type& type = *call_.type;
    for (std::size_t i = 0; i < count_; ++i) {
      if (!type.isNumber() || !typeOf(i).isNumber() ||
          (typeOf(i).isVector() && typeOf(i).count != type.count))
        return pure();
    }
    const Kind kind = function_.has(Builtin::kPassesOver) || isInteger(type.base) ? Kind::Derive : Kind::Mix;
    const Register result = out_.reserve(type.count);
    for (Register lane = 0; lane < type.count; ++lane) {
      Register all = kNone;
      for (std::size_t i = 0; i < count_; ++i)
        all = out_.make(kind, type.base, arguments_[i].value + (typeOf(i).isVector() ? lane : 0), all,
                        nameCode());
      out_.emit(all != kNone ? Kind::Move : Kind::Unknown, type.base, all).result = result + lane;
    }
    return result;
  }

  Register id(int query, Register dimension) {
    return out_.make(Kind::Id, Scalar::Long, dimension, kNone, query);
  }

  Register linearId(bool isLocal) {
    out_.effect(kKnowsItem | kSeesGroups | (isLocal ? 0 : kSeesWholeRange));
    Register sum = out_.constant(0);
    for (const int d : {2, 1, 0}) {
      const Register dimension = out_.constant(d);
      Register own = id((isLocal ? kLocalId : kGlobalId) | kWithoutUses, dimension);
      if (!isLocal)
        own = out_.compute(Op::Subtract, Scalar::Long, own, id(kGlobalOffset | kWithoutUses, dimension));
      sum = out_.compute(Op::Multiply, Scalar::Long, sum,
                         id((isLocal ? kLocalSize : kGlobalSize) | kWithoutUses, dimension));
      sum = out_.compute(Op::Add, Scalar::Long, sum, own);
    }
    return sum;
  }

  Register gridQuery() {
    const int query = function_.detail;
    if (query == kWorkDimensions) {
      out_.effect(kKnowsItem);
      return out_.make(Kind::Number, Scalar::UInt, kNone, kNone, kDimensions);
    }
    if (query == kGlobalLinearId || query == kLocalLinearId) return linearId(query == kLocalLinearId);
    const Register dimension = count_ == 1 ? asSize(0) : out_.make(Kind::Unknown, Scalar::Long);
    if (query != kGroupCount) return id(query, dimension);
    const Register items = id(kGlobalSize, dimension);
    return out_.compute(Op::Divide, Scalar::Long, items, id(kLocalSize, dimension));
  }

  Register vectorAccess() {
    const VectorAccess access = vectorAccessOf(call_.name->text());
    const Type& target = *typeOf(count_ - 1).target;
    if (!target.isNumber() || target.isVector()) return out_.opaque(*call_.type, gather(0));
    // The name and the value choose the overload, whatever the pointer's type.
    const bool storesVector = access.isStore && typeOf(0).isVector();
    const Scalar element = access.ofHalves ? Scalar::Half : storesVector ? typeOf(0).base : target.base;
    const std::size_t size = sizeOf(element), lanes = access.lanes;
    const Register address = out_.make(Kind::Index, Scalar::Struct, arguments_[count_ - 1].value,
                                       asSize(count_ - 2), static_cast<std::int64_t>(size * access.stride));
    const Type vector{Type::Kind::Number, element, lanes, size * (access.isAligned ? access.stride : lanes)};
    const Place place{&call_, &vector, address, true, 0, access.isAligned ? size * access.stride : size};
    if (access.isStore) {
      const bool fits = typeOf(0).isNumber() && typeOf(0).count == lanes;
      const Register first = out_.top;
      for (Register lane = 0; lane < lanes; ++lane)
        out_.make(!fits                       ? Kind::Unknown
                  : typeOf(0).base == element ? Kind::Move
                                              : Kind::Mix,
                  element, arguments_[0].value + (fits ? lane : 0));
      out_.store(place, first);
      return first;
    }
    const Register loaded = out_.load(place), first = out_.top;
    for (Register lane = 0; lane < lanes && access.ofHalves; ++lane)
      out_.make(Kind::Mix, Scalar::Float, loaded + lane);
    return access.ofHalves ? first : loaded;
  }

  Register atomic() {
    const Type& type = *typeOf(0).target;
    const auto effect = static_cast<AtomicEffect>(function_.detail);
    Place place{&call_, &type, arguments_[0].value, true, 0, alignmentOf(type), Instruction::kAtomic};
    out_.effect(kAtomics);
    const Register old = effect == kOnlyStores ? kNone : out_.load(place);
    const Register operands = gather(1);
    if (effect == kCompares) {
      out_.effect(0, old);
      out_.touch(place.base, call_, Instruction::kWrites | Instruction::kAtomic | Instruction::kLooks,
                 sizeOf(type));
    } else if (effect != kOnlyLoads) {
      const bool hasZero = count_ > 1 && arguments_[1].node->isConstant() && arguments_[1].node->value == 0;
      if (hasZero && function_.has(Builtin::kIdleAtZero)) place.flags |= Instruction::kLooks;
      // What a counter held stays part of it, so one that never got a first value can be told.
      const Register unknown = out_.opaque(type, operands);
      out_.store(place, effect == kCombines ? out_.make(Kind::Mix, type.base, unknown, old) : unknown);
    }
    return out_.opaque(*call_.type, old);
  }

  // For the checks of races, which need every element.
  void noteGroupCopy(std::size_t side, Register count, Register stride) {
    const Type& type = *typeOf(side).target;
    const Register step = type.space == Space::Local ? out_.constant(1) : stride;
    Instruction& copy = out_.emit(Kind::GroupCopy, scalarOf(type), arguments_[side].value, count);
    copy.c = step;
    copy.bytes = static_cast<std::uint32_t>(sizeOf(type));
    copy.flags = side == 0 ? Instruction::kWrites : Instruction::kReads;
    out_.locateLast(call_);
  }

  // The first and the last element are sure to be copied, and any between them may be.
  Register groupCopy() {
    const Type& type = *typeOf(0).target;
    const Register count = asSize(2),
                   last = out_.compute(Op::Subtract, Scalar::Long, count, out_.constant(1));
    const Register stride = count_ == 5 ? asSize(3) : out_.constant(1);
    const std::uint32_t end = out_.newLabel();
    out_.effect(kKnowsItem | kSeesGroups | kBarriers);
    out_.jumpUnless(count, end);
    const Register any = out_.compute(Op::Min, Scalar::Long, out_.make(Kind::Unknown, Scalar::UInt), last);
    for (const std::size_t side : {1U, 0U}) {
      for (const Register element : {out_.constant(0), last, any}) {
        const Register step = typeOf(side).target->space == Space::Local
                                  ? element
                                  : out_.compute(Op::Multiply, Scalar::Long, element, stride);
        const Register address = out_.make(Kind::Index, Scalar::Struct, arguments_[side].value, step,
                                           static_cast<std::int64_t>(sizeOf(type)));
        const Place place{&call_, &type, address, true, 0, alignmentOf(type), Instruction::kShared};
        if (element == any || sizeOf(type) == 0) {
          out_.touch(address, call_,
                     Instruction::kShared | (side == 0 ? Instruction::kWrites : Instruction::kReads),
                     sizeOf(type));
        } else if (side == 0) {
          out_.store(place, out_.opaque(type, kNone));
        } else {
          const Register used =
              out_.make(Kind::Unknown, Scalar::Struct,
                        out_.load(place) + static_cast<Register>(leavesOf(type).size() - 1));
          out_.effect(0, used);
        }
      }
      noteGroupCopy(side, count, stride);
    }
    out_.place(end);
    return out_.opaque(*call_.type, kNone);
  }

  Emitter& out_;
  const Node& call_;
  const Builtin& function_;
  const List<Argument>& arguments_;
  std::size_t count_;
};

}  // namespace clrun::CLRUN_DETAIL
