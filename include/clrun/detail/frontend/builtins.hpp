#pragma once

// Sorts OpenCL C's built-in functions by their names.

#include "syntax.hpp"

namespace clrun::CLRUN_DETAIL {

enum class Builtin : std::uint8_t {
  Unknown,     // It may do anything.
  Lanewise,    // Each lane of the result is a function of the same lane of the arguments.
  Reducing,    // The result is a function of all lanes.
  Pure,        // The same, but it may pass over some of them.
  WritesLast,  // It is Lanewise, and stores a second result through its last argument.
  Grid,        // It tells an id or a size.
  Vector,      // It is a vload or a vstore.
  Atomic,
  Barrier,  // All items of a group call it together.
  SubGroup,
  GroupCopy,
  Fence,
  Image,
  Print,
  Hint
};

// A call such as vload4(offset, p) or vstore_half(value, offset, p).
struct VectorAccess {
  std::size_t lanes = 0;  // It is 0 for any other function.
  std::size_t stride = 0;
  bool isStore = false, isAligned = false, ofHalves = false;
};

inline VectorAccess vectorAccessOf(std::string_view name) {
  const bool isStore = take(name, "vstore");
  if (!isStore && !take(name, "vload")) return {};
  const bool aligned = take(name, "a_half"), halves = aligned || take(name, "_half");
  std::size_t lanes = 0;
  if (!takeNumber(name, lanes)) lanes = halves ? 1 : 0;
  if (lanes > 16 || (!name.empty() && !isOneOf(name, " _rte _rtz _rtp _rtn "))) return {};
  return {lanes, aligned && lanes == 3 ? 4 : lanes, isStore, aligned, halves};
}

constexpr const char* kComparingFunctions =
    " isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan "
    "isnormal isordered isunordered signbit ";
constexpr const char* kIntegerFunctions =
    " abs abs_diff add_sat clamp clz ctz hadd mad24 mad_hi mad_sat max min mul24 mul_hi popcount rhadd "
    "rotate sub_sat upsample ";

inline Builtin builtinNamed(std::string_view name) {
  static constexpr struct {
    Builtin kind;
    const char* names;
  } kLists[] = {
      {Builtin::Grid,
       " get_global_id get_local_id get_group_id get_global_size get_local_size get_enqueued_local_size "
       "get_num_groups get_global_offset get_work_dim get_global_linear_id get_local_linear_id "},
      {Builtin::Lanewise, kIntegerFunctions},
      {Builtin::Lanewise, kComparingFunctions},
      {Builtin::Lanewise,
       " acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt ceil copysign cos cosh "
       "cospi degrees erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmod hypot ilogb ldexp lgamma log "
       "log10 log1p log2 logb mad nan nextafter pow pown powr radians remainder rint rootn round rsqrt sign "
       "sin sinh sinpi smoothstep sqrt step tan tanh tanpi tgamma trunc fmax fmin maxmag minmag mix select "
       "bitselect "},
      {Builtin::Reducing, " dot length distance fast_length fast_distance "},
      {Builtin::Pure, " any all cross normalize fast_normalize shuffle shuffle2 "},
      {Builtin::WritesLast, " fract modf sincos frexp lgamma_r remquo "},
      {Builtin::Fence, " mem_fence read_mem_fence write_mem_fence atomic_work_item_fence "},
      {Builtin::Barrier, " barrier wait_group_events "},
      {Builtin::Print, " printf "},
      {Builtin::Hint, " prefetch __builtin_prefetch __builtin_assume __builtin_unreachable "}};
  for (const auto& list : kLists) {
    if (isOneOf(name, list.names)) return list.kind;
  }
  if (take(name, "half_") || take(name, "native_")) {
    const bool isMath = isOneOf(name, " divide recip ") || builtinNamed(name) == Builtin::Lanewise;
    return isMath ? Builtin::Lanewise : Builtin::Unknown;
  }
  if (vectorAccessOf(name).lanes != 0) return Builtin::Vector;
  if (contains(name, "sub_group")) return Builtin::SubGroup;
  if (isOneOf(name, " async_work_group_copy async_work_group_strided_copy ")) return Builtin::GroupCopy;
  return startsWith(name, "convert_")                                        ? Builtin::Lanewise
         : startsWith(name, "as_") || startsWith(name, "get_image_")         ? Builtin::Pure
         : startsWith(name, "atomic_") || startsWith(name, "atom_")          ? Builtin::Atomic
         : startsWith(name, "work_group_")                                   ? Builtin::Barrier
         : startsWith(name, "read_image") || startsWith(name, "write_image") ? Builtin::Image
                                                                             : Builtin::Unknown;
}

// Some drivers take a helper with a built-in function's name for one more overload of it.
inline bool mayMeanBuiltin(const Node& call, const Entity& helper) {
  const std::string_view name = helper.name->text();
  if (builtinNamed(name) == Builtin::Unknown) return false;
  const Node* argument = call.lhs;
  const Entity* parameter = helper.parameters;
  for (; argument != nullptr && parameter != nullptr;
       argument = argument->next, parameter = parameter->next) {
    if (!areIdentical(*argument->type, *parameter->type)) return true;
  }
  return argument != nullptr || parameter != nullptr;
}

}  // namespace clrun::CLRUN_DETAIL
