#pragma once

// The table of OpenCL C's built-in functions. It says what each reads, writes, orders and gives. The parser
// looks a call up once, and everything after it asks the row, never the name.

#include "syntax.hpp"

namespace clrun::CLRUN_DETAIL {

enum GridQuery : std::uint8_t {
  kGlobalId,
  kGroupId,
  kLocalId,
  kGlobalSize,
  kGlobalOffset,
  kLocalSize,
  kGroupCount,
  kWorkDimensions,
  kGlobalLinearId,
  kLocalLinearId,
  kWithoutUses = 16
};

// Which of read_imagef, read_imagei and read_imageui an image takes, and the same of write_image.
enum ImageFamily : std::uint8_t { kFloatImage = 1, kSignedImage, kUnsignedImage };

// A function that the parser turns into the nodes of plain arithmetic, where the types allow that.
enum Arithmetic : std::uint8_t {
  kNoArithmetic,
  kCast,
  kCastOfIntegers,
  kExpect,
  kSelect,
  kAbs,
  kMin,
  kMax,
  kClamp,
  kMul24,
  kMad24
};

// What an atomic function does to its target.
enum AtomicEffect : std::uint8_t {
  kCombines,  // The old value stays part of the new one, as in a sum.
  kReplaces,  // The old value may leave no trace.
  kCompares,  // It stores only if the target holds what the caller expects.
  kOnlyLoads,
  kOnlyStores
};

struct Builtin {
  enum class Role : std::uint8_t {
    Unknown,     // It may do anything.
    Lanewise,    // Each lane of the result is a function of the same lane of the arguments.
    WritesLast,  // It is Lanewise, and stores a second result through its last argument.
    Reducing,    // The result is a function of all lanes.
    Pure,        // It orders nothing, and touches memory only through the pointers that it gets.
    Grid,        // It tells an id or a size.
    Vector,      // It is a vload or a vstore.
    Atomic,
    Fence,
    Barrier,
    Collective,  // All items of a group call it together, and it gives a value.
    SubGroup,    // It may order the items of a sub-group.
    SubGroupQuery,
    GroupCopy,
    WaitForCopies,
    ReadImage,
    WriteImage,
    ImageSide,
    Print,
    Hint,
    Unevaluated,  // It is a hint whose argument is not evaluated.
    Assert,
    NotFollowed
  };

  enum class Result : std::uint8_t {
    Opaque,
    Int,
    UInt,
    Size,
    Named,     // Its name has the type, as in as_int4.
    Loaded,    // This is what a vload gives.
    Pointee,   // This is what its first argument points to.
    First,     // This is the type of its first argument, if that is no narrower than an int.
    Pixel,     // This is a vector of four, of the image's family.
    Sides,     // It has a lane for each side of an image.
    Shuffled,  // It has the first argument's scalars, and the last one's lanes.
    Selected,
    Common,  // This is the type of the overload that the arguments choose. The next four derive from that.
    Lane,
    Ints,
    Truth,
    Unsigned
  };

  enum Trait : std::uint16_t {
    kOfIntegers = 1,
    kOfReals = 2,
    kOfNumbers = kOfIntegers | kOfReals,
    kOfFloatsOnly = 4,
    kLikeFirst = 8,     // Only its first argument has the result's type.
    kPassesOver = 16,   // It may ignore an argument, or give one result for many.
    kStoresInts = 32,   // Its second result is of ints.
    kVaries = 64,       // The items of a group get different results from the same arguments.
    kTellsRange = 128,  // A piece of a launch would get another result than the whole.
    kIdleAtZero = 256,  // It is an atomic that changes nothing if its operand is 0.
    kChooses = 512,     // A mask says which parts of its arguments it takes.
  };

  Role role;
  Result result;
  unsigned traits;
  std::uint8_t
      detail;  // By the role, it is a GridQuery, an AtomicEffect, an ImageFamily, a side or an Arithmetic.
  const char* names;  // A star stands for any text.

  bool is(Role wanted) const { return role == wanted; }
  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool waitsForGroup() const {
    return is(Role::Barrier) || is(Role::Collective) || is(Role::GroupCopy) || is(Role::WaitForCopies);
  }
  Arithmetic arithmetic() const {
    return is(Role::Lanewise) || is(Role::Pure) ? static_cast<Arithmetic>(detail) : kNoArithmetic;
  }
};

using Role = Builtin::Role;

struct BuiltinTable : Builtin {
  static constexpr Builtin kUnknown{Role::Unknown, Result::Opaque, kVaries, 0, ""};
  static constexpr Builtin kOfCompiler{Role::Pure, Result::Opaque, 0, 0, ""};

  // The first row that has a name counts.
  // clang-format off
  static constexpr Builtin kRows[] = {
      {Role::Grid, Result::Size, kVaries, kGlobalId, " get_global_id "},
      {Role::Grid, Result::Size, kVaries, kLocalId, " get_local_id "},
      {Role::Grid, Result::Size, kTellsRange, kGroupId, " get_group_id "},
      {Role::Grid, Result::Size, kTellsRange, kGlobalSize, " get_global_size "},
      {Role::Grid, Result::Size, kTellsRange, kGlobalOffset, " get_global_offset "},
      {Role::Grid, Result::Size, 0, kLocalSize, " get_local_size get_enqueued_local_size "},
      {Role::Grid, Result::Size, kTellsRange, kGroupCount, " get_num_groups "},
      {Role::Grid, Result::UInt, 0, kWorkDimensions, " get_work_dim "},
      {Role::Grid, Result::Size, kVaries | kTellsRange, kGlobalLinearId, " get_global_linear_id "},
      {Role::Grid, Result::Size, kVaries, kLocalLinearId, " get_local_linear_id "},

      {Role::Lanewise, Result::Common, kOfNumbers | kPassesOver, kMin, " min "},
      {Role::Lanewise, Result::Common, kOfNumbers | kPassesOver, kMax, " max "},
      {Role::Lanewise, Result::Common, kOfNumbers | kPassesOver, kClamp, " clamp "},
      {Role::Pure, Result::Common, kOfNumbers | kChooses, 0, " bitselect "},
      {Role::Lanewise, Result::Selected, kPassesOver, kSelect, " select "},
      {Role::Lanewise, Result::Common, kOfIntegers | kPassesOver, kMul24, " mul24 "},
      {Role::Lanewise, Result::Common, kOfIntegers | kPassesOver, kMad24, " mad24 "},
      {Role::Lanewise, Result::Unsigned, kOfIntegers | kPassesOver, kAbs, " abs "},
      {Role::Lanewise, Result::Unsigned, kOfIntegers | kPassesOver, 0, " abs_diff "},
      {Role::Lanewise, Result::Common, kOfIntegers | kPassesOver, 0,
       " add_sat clz ctz hadd mad_hi mad_sat mul_hi popcount rhadd rotate sub_sat "},
      {Role::Lanewise, Result::Opaque, kPassesOver, 0, " upsample nan "},
      {Role::Lanewise, Result::Truth, kOfNumbers, 0,
       " isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan "
       "isnormal isordered isunordered signbit "},
      {Role::Lanewise, Result::Ints, kOfNumbers, 0, " ilogb "},
      {Role::Lanewise, Result::Common, kOfReals | kLikeFirst, 0, " ldexp pown rootn "},
      {Role::Lanewise, Result::Common, kOfReals | kPassesOver, 0,
       " ceil floor fmax fmin mix rint round sign smoothstep step trunc "},
      {Role::Lanewise, Result::Common, kOfReals, 0,
       " acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt copysign cos cosh cospi "
       "degrees erf erfc exp exp10 exp2 expm1 fabs fdim fma fmod hypot lgamma log log10 log1p log2 logb mad "
       "maxmag minmag nextafter pow powr radians remainder rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma "},
      {Role::Lanewise, Result::Common, kOfReals | kOfFloatsOnly, 0,
       " half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_powr half_recip "
       "half_rsqrt half_sin half_sqrt half_tan native_cos native_divide native_exp native_exp2 native_exp10 "
       "native_log native_log2 native_log10 native_powr native_recip native_rsqrt native_sin native_sqrt "
       "native_tan "},
      {Role::Lanewise, Result::Named, 0, 0, " convert_*_sat* "},
      {Role::Lanewise, Result::Named, 0, kCastOfIntegers, " convert_*_* "},
      {Role::Lanewise, Result::Named, 0, kCast, " convert_* "},
      {Role::WritesLast, Result::Common, kOfReals, 0, " fract modf sincos "},
      {Role::WritesLast, Result::Common, kOfReals | kStoresInts, 0, " frexp lgamma_r remquo "},
      {Role::Reducing, Result::Lane, kOfNumbers, 0, " dot length distance fast_length fast_distance "},
      {Role::Pure, Result::Named, 0, kCastOfIntegers, " as_* "},
      {Role::Pure, Result::Common, kOfReals, 0, " cross normalize fast_normalize "},
      {Role::Pure, Result::Shuffled, kChooses, 0, " shuffle shuffle2 "},
      {Role::Pure, Result::Int, 0, 0,
       " any all __builtin_popcount* __builtin_clz __builtin_clzl* __builtin_ctz __builtin_ctzl* "
       "__builtin_ffs* __builtin_parity* __builtin_clrsb* "},
      {Role::Pure, Result::Opaque, 0, kExpect, " __builtin_expect "},
      {Role::Pure, Result::Opaque, 0, 0,
       " to_global to_local to_private get_fence bit_reverse bitfield_insert bitfield_extract_*signed "
       "dot_acc_sat* dot_4x8packed_* arm_dot arm_dot_acc* intel_convert_* amd_bfe amd_bfm amd_bitalign "
       "amd_bytealign amd_lerp amd_max3 amd_median3 amd_min3 amd_pack amd_unpack* amd_*sad* "
       "__builtin_abs __builtin_labs __builtin_bswap* __builtin_bitreverse* __builtin_rotate* __builtin_clzs "
       "__builtin_ctzs __builtin_inf* __builtin_huge_val* __builtin_nan* __builtin_*_overflow "
       "__builtin_addc* __builtin_subc* __builtin_elementwise_* __builtin_reduce_* __builtin_shufflevector "
       "__builtin_memcpy* __builtin_memmove __builtin_memset* __builtin_expect_with_probability "
       "__builtin_unpredictable __builtin_amdgcn_align* __builtin_amdgcn_*bfe __builtin_amdgcn_*dot* "
       "__builtin_amdgcn_rcp* __builtin_amdgcn_rsq* __builtin_amdgcn_fmed3* __builtin_amdgcn_perm "},

      {Role::Vector, Result::Loaded, 0, 0, " vload* vstore* "},
      {Role::Fence, Result::Opaque, 0, 0, " mem_fence read_mem_fence write_mem_fence atomic_work_item_fence "},
      {Role::Atomic, Result::Pointee, kVaries | kIdleAtZero, kCombines,
       " atom_add atom_sub atom_or atom_xor atomic_add atomic_sub atomic_or atomic_xor atomic_fetch_add* "
       "atomic_fetch_sub* atomic_fetch_or* atomic_fetch_xor* "},
      {Role::Atomic, Result::Pointee, kVaries, kReplaces,
       " atom_and atom_xchg atomic_and atomic_xchg atomic_fetch_and* atomic_exchange* "},
      {Role::Atomic, Result::Int, kVaries, kReplaces, " atomic_flag_test_and_set* "},
      {Role::Atomic, Result::Pointee, kVaries, kCompares, " atom_cmpxchg atomic_cmpxchg "},
      {Role::Atomic, Result::Int, kVaries, kCompares, " atomic_compare_* "},
      {Role::Atomic, Result::Pointee, kVaries, kOnlyLoads, " atomic_load* "},
      {Role::Atomic, Result::Opaque, 0, kOnlyStores, " atomic_init atomic_store* atomic_flag_clear* "},
      {Role::Atomic, Result::Pointee, kVaries, kCombines, " atom_* atomic_* "},

      {Role::Barrier, Result::Opaque, 0, 0, " barrier work_group_barrier "},
      {Role::SubGroupQuery, Result::UInt, kVaries, 0, " get_*sub_group* "},
      {Role::SubGroup, Result::First, kVaries, 0, " *sub_group*_reduce_* *sub_group*_scan_* *sub_group*broadcast* "},
      {Role::SubGroup, Result::Opaque, kVaries, 0, " *sub_group* "},
      {Role::Collective, Result::First, kVaries, 0, " work_group_scan_* "},
      {Role::Collective, Result::First, 0, 0, " work_group_reduce_* work_group_broadcast "},
      {Role::Collective, Result::Opaque, 0, 0, " work_group_* "},
      {Role::GroupCopy, Result::Opaque, 0, 0, " async_work_group_copy async_work_group_strided_copy "},
      {Role::WaitForCopies, Result::Opaque, 0, 0, " wait_group_events "},

      {Role::ReadImage, Result::Pixel, 0, kFloatImage, " read_imagef "},
      {Role::ReadImage, Result::Pixel, 0, kSignedImage, " read_imagei "},
      {Role::ReadImage, Result::Pixel, 0, kUnsignedImage, " read_imageui "},
      {Role::ReadImage, Result::Opaque, 0, kFloatImage, " read_imageh "},
      {Role::WriteImage, Result::Opaque, kOfReals, kFloatImage, " write_imagef "},
      {Role::WriteImage, Result::Opaque, kOfIntegers, kSignedImage, " write_imagei "},
      {Role::WriteImage, Result::Opaque, kOfIntegers, kUnsignedImage, " write_imageui "},
      {Role::WriteImage, Result::Opaque, 0, kFloatImage, " write_imageh "},
      {Role::ImageSide, Result::Int, 0, 0, " get_image_width "},
      {Role::ImageSide, Result::Int, 0, 1, " get_image_height "},
      {Role::ImageSide, Result::Int, 0, 2, " get_image_depth "},
      {Role::ImageSide, Result::Sides, 0, 0, " get_image_dim "},
      {Role::Pure, Result::Opaque, 0, 0, " get_image_* "},

      {Role::Print, Result::Opaque, 0, 0, " printf "},
      {Role::Assert, Result::Opaque, 0, 0, " assert "},
      {Role::Hint, Result::Opaque, 0, 0, " prefetch __builtin_prefetch __builtin_unreachable "},
      {Role::Unevaluated, Result::Opaque, 0, 0, " __builtin_assume __builtin_constant_p "},
      {Role::NotFollowed, Result::Opaque, 0, 0,
       " enqueue_kernel enqueue_marker _Generic __builtin_choose_expr __builtin_addressof __builtin_alloca* "
       "__builtin_classify_type __builtin_*object_size __builtin_offsetof __builtin_trap __builtin_va_* "}};
  // clang-format on
};

// The scalar of the vectors that an image's functions take and give.
inline Scalar scalarOfPixel(const Builtin& function) {
  if (function.detail == kFloatImage) return Scalar::Float;
  return function.detail == kSignedImage ? Scalar::Int : Scalar::UInt;
}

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

inline bool fitsPattern(std::string_view name, std::string_view pattern) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  if (!take(name, pattern.substr(0, star))) return false;
  for (std::size_t skipped = 0; skipped <= name.size(); ++skipped) {
    if (fitsPattern(name.substr(skipped), pattern.substr(star + 1))) return true;
  }
  return false;
}

inline bool isNamedIn(std::string_view name, std::string_view names) {
  if (isOneOf(name, names)) return true;
  for (std::size_t end = 0, star = 0; (star = names.find('*', end)) != std::string_view::npos;) {
    const std::size_t start = names.rfind(' ', star) + 1;
    end = names.find(' ', star);
    if (fitsPattern(name, names.substr(start, end - start))) return true;
  }
  return false;
}

inline const Builtin& builtinNamed(std::string_view name);

// Whether it is a function such as sin, or C's twin of that for floats.
inline bool isMathematics(std::string_view name) {
  const Builtin* function = &builtinNamed(name);
  if (function->is(Role::Unknown) && name.size() > 1 && name.back() == 'f')
    function = &builtinNamed(name.substr(0, name.size() - 1));
  return (function->is(Role::Lanewise) || function->is(Role::WritesLast)) &&
         function->result != Builtin::Result::Named;
}

inline const Builtin& builtinNamed(std::string_view name) {
  constexpr std::size_t kLongest = 80;
  if (name.size() > kLongest) return BuiltinTable::kUnknown;
  for (const Builtin& row : BuiltinTable::kRows) {
    if (isNamedIn(name, row.names) && (!row.is(Role::Vector) || vectorAccessOf(name).lanes != 0)) return row;
  }
  return take(name, "__builtin_") && isMathematics(name) ? BuiltinTable::kOfCompiler : BuiltinTable::kUnknown;
}

// Whether the node calls a built-in function of this role.
inline bool calls(const Node& node, Role role) { return node.builtin != nullptr && node.builtin->is(role); }

// Some drivers take a helper with a built-in function's name for one more overload of it.
inline bool mayMeanBuiltin(const Node& call, const Entity& helper) {
  const Builtin& namesake = builtinNamed(helper.name->text());
  if (namesake.is(Role::Unknown) || namesake.is(Role::Assert)) return false;
  const Node* argument = call.lhs;
  const Entity* parameter = helper.parameters;
  for (; argument != nullptr && parameter != nullptr;
       argument = argument->next, parameter = parameter->next) {
    if (!areIdentical(*argument->type, *parameter->type)) return true;
  }
  return argument != nullptr || parameter != nullptr;
}

}  // namespace clrun::CLRUN_DETAIL
