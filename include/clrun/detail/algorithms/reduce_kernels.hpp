#pragma once

// The kernels of reductions and scans. Each group works on one tile of an array, and none waits for another.
//
// They read elements of the type In, combine values of the type Value, and write the type Out. The macro
// LOAD(i) makes a Value of an element, and the functions combine() and keeps() are defined after these texts.

#include "../base/config.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kAlgorithmPrelude = R"(
#if USES_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define TILE (ITEMS * EACH)
#define INLINE __attribute__((always_inline)) inline static
// Adding this changes no number, not even -0.0.
#define NOTHING(T) ((T)-0.0f)
#define GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))
#if BLOCK == 1
#define SYNC
#else
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#endif

// Gives the sum of the values of the items before this one, and the total. All items must call it.
#define DEFINE_SUM_BEFORE(T) \
  INLINE T sumBefore(T value, local T* scratch, T* total) { \
    const int item = get_local_id(0), row = item / 16; \
    local T* rowSums = scratch + 16 * 17; \
    scratch[item + row] = value; \
    SYNC; \
    if (item < 16) { \
      T sum = NOTHING(T); \
      for (int k = 0; k < 16; ++k) { \
        const T next = scratch[item * 17 + k]; \
        scratch[item * 17 + k] = sum; \
        sum += next; \
      } \
      rowSums[item] = sum; \
    } \
    SYNC; \
    T before = NOTHING(T); \
    *total = NOTHING(T); \
    for (int k = 0; k < 16; ++k) { \
      if (k == row) before = *total; \
      *total += rowSums[k]; \
    } \
    return before + scratch[item + row]; \
  }
#define SCRATCH_OF_SUM (16 * 18)
)";

// A tile is combined in a balanced tree. It has ITEMS branches, which are shared out among the BLOCK items of
// the group. The leaves of a branch lie STEP elements apart. If that is 1, all operands keep their order. On
// a CPU, each element of a short tile is a branch, which spares the tests of the length.
constexpr const char* kReduceKernel = R"(
#if COMPACTS
#define combine(a, b) (a + b)
bool keeps(In x);
#else
Value combine(Value a, Value b);
#endif

#define LEVEL(reach) \
  _Pragma("unroll") for (int k = 0; k + reach < EACH; k += 2 * reach) { \
    if (isFull || at + (k + reach) * STEP < length) own[k] = combine(own[k], own[k + reach]); \
  }
INLINE Value branchAt(global const In* x, global const In* y, ulong first, int at, int length, bool isFull) {
  Value own[EACH];
#pragma unroll
  for (int k = 0; k < EACH; ++k) own[k] = isFull || at + k * STEP < length ? LOAD(first + at + k * STEP) : 0;
  LEVEL(1) LEVEL(2) LEVEL(4) LEVEL(8) LEVEL(16)
  return own[0];
}
#define SPACING (STEP == 1 ? EACH : 1)

kernel GROUP_OF(BLOCK) void reduceTiles(global const In* x, global const In* y, ulong n, int hasStart, Value start,
                                        global Out* results) {
#if BLOCK == 1
  Value branches[TILE];
#else
  local Value branches[ITEMS];
#endif
  const ulong first = get_group_id(0) * (ulong)TILE;
  const int item = get_local_id(0), length = min(n - first, (ulong)TILE);
  int used = min((length + SPACING - 1) / SPACING, ITEMS);
  if (length == TILE) {
    for (int b = item; b < ITEMS; b += BLOCK) branches[b] = branchAt(x, y, first, b * SPACING, TILE, true);
  } else if (BLOCK == 1) {
    used = length;
    for (int b = 0; b < length; ++b) branches[b] = LOAD(first + b);
  } else if (item < used) {
    branches[item] = branchAt(x, y, first, item * SPACING, length, false);
  }
  SYNC;
#if STEP == 1
  for (int reach = 1; reach < used; reach *= 2) {
    for (int b = 2 * reach * item; b + reach < used; b += 2 * reach * BLOCK)
      branches[b] = combine(branches[b], branches[b + reach]);
    SYNC;
  }
#else
  for (int left = used; left > 1; left -= left / 2) {
    const int reach = left - left / 2;
    for (int b = item; b < left / 2; b += BLOCK) branches[b] = combine(branches[b], branches[b + reach]);
    SYNC;
  }
#endif
  if (item == 0) results[get_group_id(0)] = length == 0 ? start : hasStart ? combine(start, branches[0]) : branches[0];
}
)";

// `ends` has the sum up to the end of each tile. With COMPACTS, the sums are the places of the kept elements.
constexpr const char* kScanKernel = R"(
bool keeps(In x);

#if COMPACTS
#define STORE(at, sum) if (keeps(x[at])) y[sum] = x[at]
#else
#define STORE(at, sum) y[at] = sum
#endif

// What the tiles before this one add up to. An exclusive scan starts from 0, and an inclusive one from its first element.
INLINE Value carriedInto(ulong tile, global const Value* ends, int isInclusive) {
  const Value start = isInclusive ? NOTHING(Value) : 0;
  return tile == 0 ? start : start + ends[tile - 1];
}

#if BLOCK == 1
#define PASTE(a, b) a##b
#define VECTOR_OF(T) PASTE(T, 8)
#define Eight VECTOR_OF(Value)
kernel GROUP_OF(1) void scanTiles(global const In* x, ulong n, ulong tile, global const Value* ends, int isInclusive,
                                  global Out* y) {
  const ulong group = get_group_id(0), end = min((group + 1) * tile, n);
  Value sum = carriedInto(group, ends, isInclusive);
  ulong at = group * tile;
  // Eight elements are summed in a vector, so that only one addition in eight has to wait for the one before.
  for (const Value zero = NOTHING(Value); at + 8 <= end; at += 8) {
    Eight sums = (Eight)(LOAD(at), LOAD(at + 1), LOAD(at + 2), LOAD(at + 3), LOAD(at + 4), LOAD(at + 5), LOAD(at + 6), LOAD(at + 7));
    sums += (Eight)(zero, sums.s012, sums.s3456);
    sums += (Eight)(zero, zero, sums.s0123, sums.s45);
    sums += (Eight)(zero, zero, zero, zero, sums.s0123);
    const Eight results = sum + (isInclusive ? sums : (Eight)(zero, sums.s012, sums.s3456));
    STORE(at, results.s0); STORE(at + 1, results.s1); STORE(at + 2, results.s2); STORE(at + 3, results.s3);
    STORE(at + 4, results.s4); STORE(at + 5, results.s5); STORE(at + 6, results.s6); STORE(at + 7, results.s7);
    sum += sums.s7;
  }
  for (; at < end; ++at) {
    const Value before = sum;
    sum += LOAD(at);
    STORE(at, isInclusive ? sum : before);
  }
}
#else
DEFINE_SUM_BEFORE(Value)
#define PADDED(at) ((at) + (at) / 32)

// The tile goes through local memory, so that each item sums adjacent elements while neighbours load them.
kernel GROUP_OF(ITEMS) void scanTiles(global const In* x, ulong n, ulong tile, global const Value* ends, int isInclusive,
                                      global Out* y) {
  local Value values[PADDED(TILE)], scratch[SCRATCH_OF_SUM];
  const ulong group = get_group_id(0), first = group * TILE;
  const uint item = get_local_id(0), length = min(n - first, (ulong)TILE);
  const Value carried = carriedInto(group, ends, isInclusive);
  Value own[EACH], sum = NOTHING(Value), total;
  for (int k = 0; k < EACH; ++k) own[k] = k * ITEMS + item < length ? LOAD(first + k * ITEMS + item) : 0;
  for (int k = 0; k < EACH; ++k) values[PADDED(k * ITEMS + item)] = own[k];
  SYNC;
  for (int k = 0; k < EACH; ++k) {
    const Value before = sum;
    sum += values[PADDED(item * EACH + k)];
    own[k] = isInclusive ? sum : before;
  }
  const Value start = carried + sumBefore(sum, scratch, &total);
  for (int k = 0; k < EACH; ++k) values[PADDED(item * EACH + k)] = start + own[k];
  SYNC;
  for (int k = 0; k < EACH; ++k) {
    const uint at = k * ITEMS + item;
    if (at < length) STORE(first + at, values[PADDED(at)]);
  }
}
#endif
)";

}  // namespace clrun::CLRUN_DETAIL
