#pragma once

// The kernels of one pass of a radix sort, which orders the keys by one byte and keeps the order of the rest.
// countDigits() counts each tile's keys for each value of that byte. A scan turns the counts into places, to
// which moveByDigit() then moves the keys.
//
// Keys and values are only bits here. RANK(key) is an unsigned number that is in the wanted order, and LAST
// is a key of the highest rank.

#include "../base/config.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kSortKernels = R"(
#define SIGN ((Key)1 << (8 * sizeof(Key) - 1))
INLINE uint digitOf(Key key, int shift) { return (uint)((Key)(RANK) >> shift) & 255; }
#define SLOT(digit) ((digit) * get_num_groups(0) + get_group_id(0))

#if BLOCK == 1
kernel GROUP_OF(1) void countDigits(global const Key* keys, ulong n, ulong tile, int shift, global Place* counts) {
  const ulong first = get_group_id(0) * tile, end = min(first + tile, n);
  Place own[256] = {0};
  for (ulong at = first; at < end; ++at) ++own[digitOf(keys[at], shift)];
  for (int digit = 0; digit < 256; ++digit) counts[SLOT(digit)] = own[digit];
}

kernel GROUP_OF(1) void moveByDigit(global const Key* keys, global const Carried* values, ulong n, ulong tile, int shift,
                                    global const Place* places, global Key* movedKeys, global Carried* movedValues) {
  const ulong first = get_group_id(0) * tile, end = min(first + tile, n);
  Place next[256];
  for (int digit = 0; digit < 256; ++digit) next[digit] = places[SLOT(digit)];
  for (ulong at = first; at < end; ++at) {
    const Place place = next[digitOf(keys[at], shift)]++;
    movedKeys[place] = keys[at];
    if (HAS_VALUES) movedValues[place] = values[at];
  }
}
#else
kernel GROUP_OF(ITEMS) void countDigits(global const Key* keys, ulong n, ulong tile, int shift, global Place* counts) {
  local uint bins[256];
  const ulong first = get_group_id(0) * (ulong)TILE;
  const uint item = get_local_id(0), length = min(n - first, (ulong)TILE);
  Key own[EACH];
  for (int k = 0; k < EACH; ++k) own[k] = k * ITEMS + item < length ? keys[first + k * ITEMS + item] : 0;
  bins[item] = 0;
  SYNC;
  for (int k = 0; k < EACH; ++k) {
    if (k * ITEMS + item < length) atomic_inc(&bins[digitOf(own[k], shift)]);
  }
  SYNC;
  counts[SLOT(item)] = bins[item];
}

DEFINE_SUM_BEFORE(uint)
#define PADDED(at) ((at) + (at) / 32)

// Sorts the tile by four bits. Each item counts its own keys in sixteen nibbles, so EACH is at most 15. The word
// d * ITEMS + item of the counters is for the digit d in its low half, and for d + 8 in its high half.
INLINE void sortTile(local Key* keys, local ushort* sources, int shift, local uint* counters, local uint* scratch) {
  const uint item = get_local_id(0);
  Key own[EACH];
  uint digits[EACH], earlier[EACH], from[EACH];
  ulong nibbles = 0;
  for (int k = 0; k < EACH; ++k) {
    own[k] = keys[item * EACH + k];
    from[k] = HAS_VALUES ? sources[item * EACH + k] : 0;
    digits[k] = digitOf(own[k], shift) & 15;
    earlier[k] = (uint)(nibbles >> 4 * digits[k]) & 15;
    nibbles += (ulong)1 << 4 * digits[k];
  }
  for (int d = 0; d < 8; ++d)
    counters[PADDED(d * ITEMS + item)] = ((uint)nibbles >> 4 * d & 15) | ((uint)(nibbles >> 32) >> 4 * d & 15) << 16;
  SYNC;

  uint before[8], sum = 0, total;
  for (int k = 0; k < 8; ++k) {
    before[k] = sum;
    sum += counters[PADDED(item * 8 + k)];
  }
  uint start = sumBefore(sum, scratch, &total);
  start += total << 16;
  for (int k = 0; k < 8; ++k) counters[PADDED(item * 8 + k)] = start + before[k];
  SYNC;

  for (int k = 0; k < EACH; ++k) {
    const uint place = earlier[k] + (counters[PADDED(digits[k] % 8 * ITEMS + item)] >> digits[k] / 8 * 16 & 0xFFFF);
    keys[place] = own[k];
    if (HAS_VALUES) sources[place] = from[k];
  }
  SYNC;
}

// The tile is sorted in local memory first, so that neighbouring items store to adjacent places.
kernel GROUP_OF(ITEMS) void moveByDigit(global const Key* keys, global const Carried* values, ulong n, ulong tile, int shift,
                                        global const Place* places, global Key* movedKeys, global Carried* movedValues) {
  local Key sorted[TILE];
  local ushort sources[HAS_VALUES ? TILE : 1];
  local uint counters[PADDED(8 * ITEMS)], scratch[SCRATCH_OF_SUM];
  local Place distances[256];
  const ulong first = get_group_id(0) * (ulong)TILE;
  const uint item = get_local_id(0), length = min(n - first, (ulong)TILE);
  Key own[EACH];
  for (int k = 0; k < EACH; ++k) own[k] = k * ITEMS + item < length ? keys[first + k * ITEMS + item] : LAST;
  distances[item] = places[SLOT(item)];
  for (int k = 0; k < EACH; ++k) {
    sorted[k * ITEMS + item] = own[k];
    if (HAS_VALUES) sources[k * ITEMS + item] = k * ITEMS + item;
  }
  SYNC;
  for (int bits = 0; bits < 8; bits += 4) sortTile(sorted, sources, shift + bits, counters, scratch);

  for (int k = 0; k < EACH; ++k) {
    const uint at = k * ITEMS + item, digit = digitOf(own[k] = sorted[at], shift);
    if (at != 0 && digit != digitOf(sorted[at - 1], shift)) distances[digit] -= at;
  }
  SYNC;
  for (int k = 0; k < EACH; ++k) {
    const uint at = k * ITEMS + item;
    if (at >= length) continue;
    const Place place = distances[digitOf(own[k], shift)] + at;
    movedKeys[place] = own[k];
    if (HAS_VALUES) movedValues[place] = values[first + sources[at]];
  }
}
#endif
)";

}  // namespace clrun::CLRUN_DETAIL
