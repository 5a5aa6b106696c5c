#pragma once

// Writes the instructions for a call of a built-in function, whose arguments have been evaluated.

#include "../frontend/builtins.hpp"
#include "emitter.hpp"

namespace clrun::CLRUN_DETAIL {

class BuiltinCode {
 public:
  struct Argument {
    const Node* node;
    Register value;
  };

  BuiltinCode(Emitter& emitter, const Node& call, const List<Argument>& arguments)
      : out_(emitter),
        call_(call),
        name_(call.name->text()),
        arguments_(arguments),
        count_(arguments.size()) {}

  Register write() {
    const Builtin kind = builtinNamed(name_);
    const bool endsInPointer = count_ != 0 && typeOf(count_ - 1).isAddress();
    if (kind == Builtin::Grid) return gridQuery();
    if (kind == Builtin::Vector && endsInPointer && count_ == (vectorAccessOf(name_).isStore ? 3U : 2U))
      return vectorAccess();
    if (kind == Builtin::Atomic && count_ != 0 && pointsToAtomic(typeOf(0))) return atomic();
    if (kind == Builtin::GroupCopy && count_ >= 4 && typeOf(0).isAddress() && typeOf(1).isAddress() &&
        sizeOf(*typeOf(0).target) == sizeOf(*typeOf(1).target))
      return groupCopy();
    if (kind == Builtin::WritesLast && endsInPointer && fitsSecondResult(*typeOf(count_ - 1).target)) {
      const Type& type = *typeOf(--count_).target;
      out_.store({&call_, &type, arguments_[count_].value, true, 0, alignmentOf(type)},
                 out_.opaque(type, gather(0)));
      return lanewise();
    }
    if (kind == Builtin::Lanewise) return lanewise();
    if (kind == Builtin::Reducing)
      return out_.opaque(*call_.type, gather(0, Kind::Mix), Kind::Mix, nameCode());
    if (kind == Builtin::Hint) return out_.opaque(*call_.type, kNone);
    if (kind == Builtin::Unknown &&
        (startsWith(name_, "__") || startsWith(name_, "enqueue_") || name_ == "_Generic"))
      out_.vocabulary.giveUp(*call_.name, {name_, " is not followed"});
    if (kind == Builtin::Image && count_ != 0) {
      out_.emit(Kind::Image, Scalar::Struct, arguments_[0].value, kNone,
                name_.back() != 'i'     ? kFloatImage
                : contains(name_, "ui") ? kUnsignedImage
                                        : kSignedImage);
      out_.locateLast(call_);
      if (count_ >= 3 && startsWith(name_, "read_") && typeOf(1).isOpaque() && typeOf(2).isNumber())
        checkSampler();
    }
    // A function that waits for events changes nothing through its pointer.
    const Register all = name_ == "wait_group_events" ? kNone : gather(0);
    const Uses uses = kind == Builtin::Barrier    ? kKnowsItem | kSeesGroups | kBarriers
                      : kind == Builtin::SubGroup ? kKnowsItem | kSeesGroups
                      : kind == Builtin::Print    ? kPrints
                      : kind == Builtin::Pure || kind == Builtin::Image || kind == Builtin::Fence ||
                              startsWith(name_, "to_")
                          ? 0
                          : kAnyFunction;
    out_.effect(uses | (kind == Builtin::Fence ? kFences : 0),
                kind == Builtin::Print || startsWith(name_, "write_") ? all : kNone);
    if (kind == Builtin::Barrier || (uses != 0 && kind != Builtin::Print && !startsWith(name_, "get_"))) {
      if (kind != Builtin::Barrier) out_.effect(kSubGroups);
      out_.emit(Kind::Barrier, Scalar::Struct, kNone, kNone, call_.name - out_.from.nodes[0]->first).flags =
          kind == Builtin::Barrier ? 0 : Instruction::kShared;
      out_.locateLast(call_);
    }
    // Some of these pass over an argument, which is then not used.
    return out_.opaque(*call_.type, all);
  }

 private:
  using Kind = Instruction::Kind;

  const Type& typeOf(std::size_t index) const { return *arguments_[index].node->type; }
  std::int64_t nameCode() const { return static_cast<std::int64_t>(checksum(name_) >> 2); }

  // C lets a function take a pointer of another type, which then says nothing of the bytes that it reaches.
  // These two say that the type is the function's own.
  static bool pointsToAtomic(const Type& pointer) {
    return pointer.isAddress() && pointer.target->isNumber() && !pointer.target->isVector() &&
           sizeOf(*pointer.target) >= 4;
  }
  bool fitsSecondResult(const Type& target) const {
    const Scalar wanted = isOneOf(name_, " frexp lgamma_r remquo ") ? Scalar::Int : typeOf(0).base;
    return target.isNumber() && typeOf(0).isNumber() && target.base == wanted &&
           target.count == typeOf(0).count;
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

  // The driver's names for a sampler's modes are not expanded, so those of a constant stand in its tokens.
  void checkSampler() {
    const Node* sampler = arguments_[1].node;
    while (sampler->kind == Node::Kind::Cast) sampler = sampler->lhs;
    const bool isNamed = sampler->kind == Node::Kind::Variable;
    const Token* token = isNamed ? sampler->entity->name + 1 : sampler->first;
    std::int64_t modes = 0;
    for (const bool isWritten = !isNamed || token->is("=");
         isWritten && token != sampler->end && !token->isIn(" ; , ? "); ++token)
      modes |= token->is("CLK_NORMALIZED_COORDS_TRUE") ? kNormalisedSampler
               : token->is("CLK_FILTER_LINEAR")        ? kLinearSampler
                                                       : 0;
    const Register given = modes != 0 ? out_.constant(modes) : arguments_[1].value;
    out_.emit(Kind::Sample, Scalar::Struct, given, kNone,
              isInteger(typeOf(2).base) ? kNormalisedSampler | kLinearSampler
              : name_.back() == 'i'     ? kLinearSampler
                                        : 0);
    out_.locateLast(call_);
  }

  Register lanewise() {
    const Type& type = *call_.type;
    for (std::size_t i = 0; i < count_; ++i) {
      if (!type.isNumber() || !typeOf(i).isNumber() ||
          (typeOf(i).isVector() && typeOf(i).count != type.count))
        return out_.opaque(type, gather(0));
    }
    // These may pass over an argument, or give one result for many, so the result tells nothing of the
    // arguments.
    const Kind kind =
        isOneOf(name_, " bitselect select fmin fmax mix floor ceil round rint trunc sign step smoothstep ") ||
                isInteger(type.base) || isOneOf(name_, kIntegerFunctions)
            ? Kind::Unknown
            : Kind::Mix;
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

  Register gridQuery() {
    if (name_ == "get_work_dim") out_.effect(kKnowsItem);
    if (name_ == "get_work_dim") return out_.make(Kind::Number, Scalar::UInt, kNone, kNone, kDimensions);
    if (contains(name_, "linear")) {
      const bool isLocal = contains(name_, "local");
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
    const Register dimension = count_ == 1 ? asSize(0) : out_.make(Kind::Unknown, Scalar::Long);
    if (name_ == "get_num_groups") {
      const Register items = id(kGlobalSize, dimension);
      return out_.compute(Op::Divide, Scalar::Long, items, id(kLocalSize, dimension));
    }
    return id(name_ == "get_global_id"       ? kGlobalId
              : name_ == "get_group_id"      ? kGroupId
              : name_ == "get_local_id"      ? kLocalId
              : name_ == "get_global_size"   ? kGlobalSize
              : name_ == "get_global_offset" ? kGlobalOffset
                                             : kLocalSize,
              dimension);
  }

  Register vectorAccess() {
    const VectorAccess access = vectorAccessOf(name_);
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
    const Place place{&call_, &type, arguments_[0].value, true, 0, alignmentOf(type), Instruction::kAtomic};
    const bool onlyStores = isOneOf(name_.substr(7, 5), " store init ") || contains(name_, "flag_clear");
    out_.effect(kAtomics);
    const Register old = onlyStores ? kNone : out_.load(place), operands = gather(1);
    if (contains(name_, "cmpxchg") || contains(name_, "compare")) {
      out_.effect(0, old);
      out_.touch(place.base, call_, Instruction::kWrites | Instruction::kAtomic, sizeOf(type));
    } else if (!startsWith(name_, "atomic_load")) {
      // What a counter held stays part of it, so one that never got a first value can be told.
      const bool adds = old != kNone && type.isNumber() && !contains(name_, "xchg") &&
                        !contains(name_, "exchange") && !contains(name_, "flag");
      const Register unknown = out_.opaque(type, operands);
      out_.store(place, adds ? out_.make(Kind::Mix, type.base, unknown, old) : unknown);
    }
    return out_.opaque(*call_.type, old);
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
          out_.touch(address, call_, side == 0 ? Instruction::kWrites : Instruction::kReads, sizeOf(type));
        } else if (side == 0) {
          out_.store(place, out_.opaque(type, kNone));
        } else {
          const Register used =
              out_.make(Kind::Unknown, Scalar::Struct,
                        out_.load(place) + static_cast<Register>(leavesOf(type).size() - 1));
          out_.effect(0, used);
        }
      }
    }
    out_.place(end);
    return out_.opaque(*call_.type, kNone);
  }

  Emitter& out_;
  const Node& call_;
  const std::string_view name_;
  const List<Argument>& arguments_;
  std::size_t count_;
};

}  // namespace clrun::CLRUN_DETAIL
