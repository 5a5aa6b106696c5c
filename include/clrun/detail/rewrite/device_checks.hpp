#pragma once

// The code that a checked copy of a kernel calls, in two parts around that of the shadows. An access outside
// its object is noted, and sent to scratch memory.

#include "check_layout.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kDeviceState = R"(
enum { clrun_race, clrun_outside, clrun_assertion = 8, clrun_divergence, clrun_misalignment, clrun_unset, clrun_nan, clrun_kinds };
enum { clrun_orders = 3, clrun_writes = 4, clrun_reads = 8, clrun_is_atomic = 16, clrun_looks = 32, clrun_needs_value = 64,
       clrun_is_shadowed = 128, clrun_tells_value = 256, clrun_is_copy = 512 };
typedef struct { uint ticket, site, otherSite; ushort object, isUnfenced; ulong item, otherItem; long offset; } clrun_finding_t;
typedef struct {
  uint ticket, slot;
  ulong racy, shadowedGroups, wordsOfGroup, offset[3], block[3], groups[2], innerFirst, innerCount;
  struct { ulong bytes, shadow; } of[CLRUN_COUNT];
} clrun_setup_t;
typedef struct {
  uchar scratch[1024];
  clrun_finding_t findings[clrun_kinds];
  uint unusedReads[16];
  struct { uint farthest[4], site[4]; } overruns[63];
  clrun_setup_t setup;
} clrun_log_t;
typedef struct {
  __global clrun_log_t* log;
  __global clrun_finding_t* findings;
  __global ulong* shadows;
  __local uint* votes;
  ulong item, group, firstItem, groupItems, rival, racy;
  uint ticket;
  bool isInner;  // The item is sure to keep to its arrays.
  uint phase[2], isUnfenced[2];  // These are of global memory, and of local memory.
  uint copies, awaitedCopies;
  uint strays;  // So many of its accesses have gone to scratch memory.
  size_t start[CLRUN_COUNT];
  ulong bytes[CLRUN_COUNT];
  __global ulong* shadow[CLRUN_COUNT];
} clrun_state_t;
__constant uchar clrun_zeros[1024] __attribute__((aligned(128))) = {0};

#define CLRUN_INLINE __attribute__((always_inline))
#define CLRUN_RULE CLRUN_INLINE
#define CLRUN_NOT_GIVEN (~0UL)
#define CLRUN_LAST_SITE 511
#define CLRUN_LAST_PHASE 8191
#if CLRUN_HIDES_ADDRESSES
CLRUN_INLINE size_t CLRUN_HIDE(size_t address) { volatile size_t hidden = address; return hidden; }
#else
#define CLRUN_HIDE(address) address
#endif
#if CLRUN_MAY_BE_GENERIC && (__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space))
#define CLRUN_IS_GENERIC 1
typedef const volatile void* clrun_any_t;
typedef void* clrun_pointer_t;
#define CLRUN_NUMBER_ANY(p) CLRUN_HIDE((clrun_size_t)(clrun_any_t)(p))
#define CLRUN_POINTER_ANY(n) (clrun_pointer_t)n
#else
#define CLRUN_IS_GENERIC 0
#define CLRUN_NUMBER_ANY(p) CLRUN_HIDE((clrun_size_t)(p))
#define CLRUN_POINTER_ANY(n) n
#endif
// Macros are expanded within the program's text, which may have made a macro of any plain name.
typedef size_t clrun_size_t;
#define CLRUN_NUMBER_CONSTANT(p) (clrun_size_t)(p)
#define CLRUN_POINTER_CONSTANT(n) n

#if CLRUN_IS_WATCH
// A watch may run in pieces, whose own ids of groups are not the launch's.
typedef const clrun_setup_t* clrun_given_t;
#define CLRUN_SETUP (&clrun_setup)
#define CLRUN_BLOCK(d) given->block[d]
#define CLRUN_GROUPS(d) given->groups[d]
#define CLRUN_GROUP_ID(d) (uint)(get_global_id(d) - given->offset[d]) / (uint)given->block[d]
#define CLRUN_LOCAL_ID(d) (uint)(get_global_id(d) - given->offset[d]) % (uint)given->block[d]
#else
typedef __global const clrun_setup_t* clrun_given_t;
#define CLRUN_SETUP clrun_setup_in(clrun_log)
#define CLRUN_BLOCK get_local_size
#define CLRUN_GROUPS get_num_groups
#define CLRUN_GROUP_ID get_group_id
#define CLRUN_LOCAL_ID get_local_id
CLRUN_INLINE clrun_given_t clrun_setup_in(__global clrun_log_t* log) { return &log->setup; }
#endif

CLRUN_INLINE void clrun_begin(clrun_state_t* s, __global clrun_log_t* log, __global void* shadows, clrun_given_t given, __local uint* votes) {
  s->log = log;
  s->findings = (__global clrun_finding_t*)(log->scratch + 1024) + clrun_assertion * given->slot;
  s->shadows = (__global ulong*)shadows;
  s->votes = votes;
  s->ticket = given->ticket;
  s->racy = given->racy;
  s->isInner = CLRUN_INNER_AXIS < 3 && get_global_id(CLRUN_INNER_AXIS) - given->innerFirst < given->innerCount;
  s->rival = s->copies = s->awaitedCopies = s->strays = 0;
  s->phase[0] = s->phase[1] = s->isUnfenced[0] = s->isUnfenced[1] = 0;
  s->groupItems = CLRUN_BLOCK(0) * CLRUN_BLOCK(1) * CLRUN_BLOCK(2);
  s->group = CLRUN_GROUP_ID(0) + CLRUN_GROUPS(0) * (CLRUN_GROUP_ID(1) + CLRUN_GROUPS(1) * (ulong)(CLRUN_GROUP_ID(2)));
  s->firstItem = s->group * s->groupItems;
  s->item = s->firstItem + CLRUN_LOCAL_ID(0) + CLRUN_BLOCK(0) * (CLRUN_LOCAL_ID(1) + CLRUN_BLOCK(1) * (CLRUN_LOCAL_ID(2)));
}
CLRUN_INLINE void clrun_add(clrun_state_t* s, clrun_given_t given, int k, size_t start, ulong bytes) {
  const ulong shadow = given->of[k].shadow, group = clrun_spaces[k] == 'l' ? s->group : 0;
  s->start[k] = start;
  s->bytes[k] = bytes != 0 ? bytes : given->of[k].bytes;
  s->shadow[k] = shadow == CLRUN_NOT_GIVEN || group >= given->shadowedGroups ? 0 : s->shadows + shadow + group * given->wordsOfGroup;
}

CLRUN_INLINE void clrun_set_start(clrun_state_t* s, int k, size_t start) { s->start[k] = start; }

CLRUN_INLINE int clrun_is_unused(__global clrun_log_t* log, uint site) {
  return !CLRUN_IS_WATCH && site < CLRUN_LAST_SITE && (log->unusedReads[site / 32] >> site % 32 & 1);
}

// The first item to get the claim fills the finding in.
__attribute__((noinline)) void clrun_report(__global clrun_finding_t* finding, __global uint* claim, uint ticket, uint site, uint otherSite,
                                            uint object, uint isUnfenced, ulong item, ulong otherItem, long offset) {
  if (*claim || atomic_xchg(claim, 1)) return;
  finding->site = site;
  finding->otherSite = otherSite;
  finding->object = object;
  finding->isUnfenced = isUnfenced;
  finding->item = item;
  finding->otherItem = otherItem;
  finding->offset = offset;
  if (CLRUN_IS_WATCH) finding->ticket = ticket;
}
CLRUN_INLINE void clrun_note(clrun_state_t* s, int kind, uint site, uint object, long offset) {
  clrun_report(s->findings + kind, &s->findings[kind].ticket, 1, site, 0, object, 0, s->item, s->rival, offset);
}

// If a barrier is directly followed by a branch, PoCL may send all items the first one's way. This comes between the two.
CLRUN_INLINE void clrun_leave_barrier(void) { volatile int between = 0; }
#define CLRUN_BARRIER(fences) (barrier(fences), clrun_leave_barrier())

// Gives 0 if all items have the same value. If not, and `site` is a barrier, that is reported of those whose value is not 0.
CLRUN_INLINE uint clrun_disagree(clrun_state_t* s, uint value, int site) {
  const uint own = s->item - s->firstItem;
  CLRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
  if (own == 0) { s->votes[0] = value; s->votes[1] = 0; }
  CLRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
  const int differs = s->votes[0] != value;
  if (differs) atomic_max(s->votes + 1, ~own);
  // It is reported between two barriers, since PoCL takes a branch that leads to one for the same in all items.
  __global clrun_finding_t* finding = s->findings + clrun_divergence;
  if (differs && site >= 0)
    clrun_report(finding, &finding->ticket, 1, site, 0, 0, 0, value ? s->item : s->firstItem, value ? s->firstItem : s->item, 0);
  CLRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
  const uint other = s->votes[1];
  s->rival = s->firstItem + (differs ? 0 : ~other);
  return other;
}
)";

constexpr const char* kDeviceBounds = R"(
// Of several objects, this gives the one that the address is in, or nearest to.
int clrun_nearest(clrun_state_t* s, ulong origins, size_t address) {
  int nearest = 0;
  ulong least = ~0UL;
  for (int k = 0; k < CLRUN_COUNT; ++k) {
    if ((origins >> k & 1) == 0) continue;
    const long offset = (ptrdiff_t)(address - s->start[k]);
    ulong distance = offset < 0 ? 1 - offset : offset < s->bytes[k] ? 0 : offset - s->bytes[k] + 2;
    if (s->bytes[k] == CLRUN_NOT_GIVEN) distance = 1;
    if (distance < least) { least = distance; nearest = k; }
  }
  return nearest;
}
#define clrun_object(s, origins, address) (origins & (origins - 1) ? clrun_nearest(s, origins, address) : 63 - (int)clz(origins))

CLRUN_INLINE void clrun_note_outside(clrun_state_t* s, int k, uint site, long offset) {
  if (clrun_is_unused(s->log, site)) return;
  __global clrun_finding_t* finding = s->findings + clrun_outside + site % (clrun_assertion - clrun_outside);
  finding->offset = clamp(offset, -(1L << 40), 1L << 40) * (1 << 22) + (k << 16) + site;
  finding->ticket = s->ticket;
}
__attribute__((noinline)) void clrun_note_farthest(__global clrun_log_t* log, int k, uint site, uint flags, long offset, ulong excess) {
  if (clrun_is_unused(log, site)) return;
  const uint distance = min(offset < 0 ? (ulong)-offset : excess, 0xFFFFFFFFUL);
  const int kind = (flags & clrun_writes ? 0 : 2) + (offset < 0);
  if (atomic_max(log->overruns[k].farthest + kind, distance) < distance) atomic_xchg(log->overruns[k].site + kind, site);
}
CLRUN_INLINE int clrun_overruns(clrun_state_t* s, int k, uint site, uint flags, long offset, ulong bytes) {
  if (__builtin_expect((offset >= 0) & (offset + bytes <= s->bytes[k]), 1) || s->bytes[k] == CLRUN_NOT_GIVEN) return 0;
#if CLRUN_IS_WATCH
  clrun_note_outside(s, k, site, offset < 0 ? offset : offset + bytes - 1);
#else
  clrun_note_farthest(s->log, k, site, flags, offset, offset + bytes - s->bytes[k]);
#endif
  return 1;
}

// The access is to so many `bytes`, which start `within` the `element`. The result is the element to use instead.
CLRUN_INLINE size_t clrun_check(clrun_state_t* s, ulong origins, uint site, uint flags, size_t within, size_t bytes, uint alignment, size_t element) {
  const int k = clrun_object(s, origins, element + within);
  const long offset = (ptrdiff_t)(element + within - s->start[k]);
  if (!clrun_overruns(s, k, site, flags, offset, bytes)) {
    if (CLRUN_IS_WATCH || s->bytes[k] == CLRUN_NOT_GIVEN || (offset - within) % alignment == 0) {
      clrun_record(s, k, site, flags, offset, bytes);
      return element;
    }
    clrun_note(s, clrun_misalignment, site, k, offset - within);
  } else if (clrun_is_unused(s->log, site)) {
    return element;  // Some of its lanes may lie inside, and be used.
  }
  ++s->strays;
  // Unless pointers are generic, the space must be a constant, or LLVM 14 may merge pointers of different spaces.
  const char stated = clrun_spaces[63 - (int)clz(origins)], space = CLRUN_IS_GENERIC ? clrun_spaces[k] : stated;
  if (space == 'l' || space == 'p') return within + bytes <= s->bytes[k] ? s->start[k] : element;
  if (bytes + 128 > 1024) return element;
  return (stated == 'c' ? (size_t)clrun_zeros : CLRUN_NUMBER_ANY(s->log)) - within / 128 * 128;
}

// `value` has the bytes that were stored, and `real` is the size of its lanes if they are floating.
CLRUN_INLINE void clrun_stored(clrun_state_t* s, ulong origins, uint site, uint flags, size_t address, size_t bytes, const uchar* value, int real) {
  const int k = clrun_object(s, origins, address);
  const long offset = (ptrdiff_t)(address - s->start[k]);
  if (offset < 0 || offset + bytes > s->bytes[k]) return;
  clrun_record_value(s, k, site, flags, offset, bytes, value);
  for (size_t i = 0; i < bytes && real != 0 && clrun_spaces[k] == 'g' && !CLRUN_IS_WATCH; i += real) {
    const int isNan = real == 4 ? *(const uint*)(value + i) << 1 > 0xFF000000U : *(const ulong*)(value + i) << 1 > 0xFFE0000000000000UL;
    if (isNan) clrun_note(s, clrun_nan, site, k, offset + i);
  }
}

// Gives the pixel's offset, or -1 if it is outside the image.
CLRUN_INLINE long clrun_check_pixel(clrun_state_t* s, int k, uint site, uint flags, int count, const int* coordinates) {
  const ulong packed = s->bytes[k];
  const long sides[] = {packed % (1 << 29), (packed >> 29) % (1 << 18), packed >> 47};
  long pixel = 0;
  if (packed == CLRUN_NOT_GIVEN) return 0;
  for (int d = count - 1; d >= 0; --d) {
    if (coordinates[d] < 0 || coordinates[d] >= sides[d]) return clrun_note_outside(s, k, site, coordinates[d] * 4L + d), -1;
    pixel = pixel * sides[d] + coordinates[d];
  }
  clrun_record(s, k, site, flags, 16 * pixel, 16);
  return 16 * pixel;
}

// One side of a group copy. Each item records its share of the elements. The result is 0 if the copy must not be made.
CLRUN_INLINE int clrun_check_copy(clrun_state_t* s, ulong origins, uint site, uint flags, size_t address, size_t bytes, size_t count, size_t step) {
  const int k = clrun_object(s, origins, address);
  const long offset = (ptrdiff_t)(address - s->start[k]);
  if (flags & clrun_reads) s->copies = min(s->copies + 1, (uint)CLRUN_LAST_PHASE);
  if (count == 0) return 1;
  if (clrun_overruns(s, k, site, flags, offset, (min((ulong)count - 1, 1UL << 32) * step + 1) * bytes)) return 0;
  for (size_t i = s->item - s->firstItem; i < count; i += s->groupItems) clrun_record(s, k, site, flags, offset + i * step * bytes, bytes);
  return 1;
}

// In these, `site` stands for the origins, the number and the flags of a site, and `part` for where in its element it
// starts, its bytes and its alignment.
#define CLRUN_SPREAD(...) __VA_ARGS__
#define CLRUN_SAME(x) x
#define CLRUN_IS_ASTRAY (clrun_state->strays > 65535)
#define CLRUN_KEEP(x) (clrun_at = x)
#define CLRUN_ALWAYS_CHECK(T, space, keep, site, part, p) \
  ((T)CLRUN_POINTER##space(keep(clrun_check(clrun_state, CLRUN_SPREAD site, CLRUN_SPREAD part, CLRUN_NUMBER##space(p)))))
#if CLRUN_INNER_AXIS < 3
#define CLRUN_CHECK(T, space, keep, site, part, p) ({ \
  T clrun_pointer = p; \
  if (__builtin_expect(!clrun_state->isInner, 0)) clrun_pointer = CLRUN_ALWAYS_CHECK(T, space, keep, site, part, clrun_pointer); \
  clrun_pointer; })
#else
#define CLRUN_CHECK CLRUN_ALWAYS_CHECK
#endif
#define CLRUN_AT(T, space, keep, site, part, e) (*CLRUN_CHECK(T, space, keep, site, part, &e))
#define CLRUN_LOAD(T, space, keep, site, part, stride, f, i, p) f(0, CLRUN_CHECK(T, space, keep, site, part, p + (clrun_size_t)i * stride))
#define CLRUN_STORE(T, space, keep, site, part, stride, f, v, i, p) f(v, 0, CLRUN_CHECK(T, space, keep, site, part, p + (clrun_size_t)i * stride))
// Adding zero makes one value of the two zeros.
#define CLRUN_TELL(V, site, start, bytes, real) \
  const V clrun_told = clrun_value + (V)0; \
  clrun_stored(clrun_state, CLRUN_SPREAD site, clrun_at + start, bytes, (const clrun_byte_t*)&clrun_told, real)
typedef uchar clrun_byte_t;
typedef long clrun_long_t;
#define CLRUN_READ_PIXEL(C, site, count, at) ({ \
  const C clrun_place = at; \
  clrun_check_pixel(clrun_state, CLRUN_SPREAD site, count, (const int*)&clrun_place) < 0 ? (C)0 : clrun_place; })
#define CLRUN_WRITE_PIXEL(C, site, count, V, f, image, at, value) ({ \
  const C clrun_place = at; \
  const V clrun_value = value; \
  const clrun_long_t clrun_pixel = clrun_check_pixel(clrun_state, CLRUN_SPREAD site, count, (const int*)&clrun_place); \
  if (clrun_pixel >= 0) { \
    f(image, clrun_place, clrun_value); \
    clrun_record_value(clrun_state, CLRUN_SPREAD site, clrun_pixel, 16, (const clrun_byte_t*)&clrun_value); \
  } })
// `source` and `target` stand for the steps of the two sides, in which clrun_step is the call's stride. A bad copy is left
// out, since a count that may differ between items crashes Intel's compiler.
#define CLRUN_COPY_WITH(call, S, sourceSpace, sourceSite, source, T, targetSpace, targetSite, target, bytes, to, from, count, stride, event) ({ \
  const T clrun_to = to; \
  const S clrun_from = from; \
  clrun_size_t clrun_count = count, clrun_step = stride; \
  int clrun_fits = clrun_check_copy(clrun_state, CLRUN_SPREAD sourceSite, CLRUN_NUMBER##sourceSpace(clrun_from), bytes, clrun_count, source); \
  clrun_fits &= clrun_check_copy(clrun_state, CLRUN_SPREAD targetSite, CLRUN_NUMBER##targetSpace(clrun_to), bytes, clrun_count, target); \
  event_t clrun_event = event; \
  if (clrun_fits) clrun_event = call; \
  clrun_event; })
#define CLRUN_COPY(S, a, b, c, T, d, e, f, bytes, to, from, count, event) \
  CLRUN_COPY_WITH(async_work_group_copy(clrun_to, clrun_from, clrun_count, clrun_event), S, a, b, c, T, d, e, f, bytes, to, from, count, 1, event)
#define CLRUN_STRIDED_COPY(S, a, b, c, T, d, e, f, bytes, to, from, count, stride, event) \
  CLRUN_COPY_WITH(async_work_group_strided_copy(clrun_to, clrun_from, clrun_count, clrun_step, clrun_event), S, a, b, c, T, d, e, f, bytes, to, from, count, stride, event)
)";

}  // namespace clrun::CLRUN_DETAIL
