#pragma once

// The code that debug mode's copy of a kernel calls, and the log that it leaves for the host.
//
// An access outside its object is noted, and sent to scratch memory. To find races, each grain of a shared
// object has three shadow words: the last plain write, and two reads or atomics by different items. A word
// holds the item, how many barriers it had passed, the place in the source, and a hash of the value that it
// stored. Two accesses race if their items are of different groups, or had passed equally many barriers.

#include <cstdint>

#include "../base/list.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kScratchBytes = 1024;  // A larger access is only noted.
constexpr const char* kWideAtomics = "cl_khr_int64_base_atomics";
constexpr std::size_t kShadowWords = 3;
constexpr double kMostShadowedItems = (1 << 28) - 1;
constexpr std::uint32_t kLastSite = 511;  // In a shadow word, this stands for all later sites too.
constexpr std::uint64_t kNotGiven = ~std::uint64_t{0};

// These three mirror the structs below. The log is a CheckLog, a CheckedObject for each object, and the
// shadows.
struct Finding {
  enum Kind : std::uint8_t { Assertion, Divergence, Misalignment, Race, Unset, NotANumber, kKinds };

  std::uint32_t isFound, site, otherSite, object;
  std::uint64_t item, otherItem;  // They are counted group by group.
  std::int64_t offset;
};

struct CheckLog {
  char scratch[kScratchBytes];
  Finding findings[Finding::kKinds];
  std::uint64_t groups, wordsOfGroup;  // So many groups have shadows of their local memory.
};

struct CheckedObject {
  std::uint64_t bytes;   // It is kNotGiven if the object is not to be checked.
  std::uint64_t shadow;  // This counts words from the start of the log, or is kNotGiven.
  // In bytes, and at which site: writes past the end and before the start, then reads.
  std::uint32_t farthest[4], site[4];
};

// What the host needs to run the copy, and to read its log.
struct CheckedLayout {
  List<std::uint32_t> sites;  // Each is an instruction of the kernel's Code.
  List<std::uint8_t> grains;  // There is one for each object in the log.
};

// What a site does, and what is checked there.
enum SiteFlag : std::uint16_t {
  kSiteWrites = 1,
  kSiteReads = 2,
  kSiteCounts = 4,  // It is an atomic whose target may not be read plainly meanwhile.
  kSiteIsAtomic = 8,
  kSiteNeedsValue = 16,  // What it reads is sure to be used.
  kSiteOrders = 32,      // What it reads may tell that another item is done.
  kSiteIsShadowed = 64,
  kSiteTellsValue = 128  // Its write is recorded afterwards, with the value.
};

constexpr const char* kDeviceChecks = R"(
typedef struct { uint isFound, site, otherSite, object; ulong item, otherItem; long offset; } clrun_finding_t;
typedef struct { ulong bytes, shadow; uint farthest[4], site[4]; } clrun_object_t;
typedef struct { uchar scratch[1024]; clrun_finding_t findings[6]; ulong groups, wordsOfGroup; clrun_object_t of[CLRUN_COUNT]; } clrun_log_t;
typedef struct {
  __global clrun_log_t* log;
  __local uint* shared;
  ulong item, firstItem, groupItems, rival;
  uint phase, isOrdered;
  size_t start[CLRUN_COUNT];
  ulong bytes[CLRUN_COUNT];
  __global ulong* shadow[CLRUN_COUNT];
} clrun_state_t;
__constant uchar clrun_zeros[1024] __attribute__((aligned(128))) = {0};
#define CLRUN_INLINE __attribute__((always_inline))
#if CLRUN_HIDES_ADDRESSES
CLRUN_INLINE size_t CLRUN_HIDE(size_t address) { volatile size_t hidden = address; return hidden; }
#else
#define CLRUN_HIDE(address) address
#endif
#define CLRUN_LAST_PHASE 8191
#define CLRUN_ITEM(word) ((uint)(word >> 36) - 1)
#define CLRUN_KIND(word) ((uint)word >> 12 & 3)
#define CLRUN_IS_UNSET(word) (word == 0 || (word & 2048) != 0)

__attribute__((noinline)) void clrun_report(__global clrun_finding_t* finding, uint site, uint otherSite, uint object, ulong item, ulong otherItem, long offset) {
  if (finding->isFound || atomic_xchg(&finding->isFound, 1)) return;
  finding->site = site; finding->otherSite = otherSite; finding->object = object;
  finding->item = item; finding->otherItem = otherItem; finding->offset = offset;
}
CLRUN_INLINE void clrun_note(clrun_state_t* s, int kind, uint site, uint object, long offset) {
  clrun_report(s->log->findings + kind, site, 0, object, s->item, s->rival, offset);
}
CLRUN_INLINE void clrun_begin(clrun_state_t* s, __global clrun_log_t* log, uint phase) {
  s->log = log; s->shared = 0; s->phase = phase; s->isOrdered = 0; s->rival = 0;
  s->groupItems = get_local_size(0) * get_local_size(1) * get_local_size(2);
  s->firstItem = CLRUN_GROUP * s->groupItems;
  s->item = s->firstItem + get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}
CLRUN_INLINE void clrun_add(clrun_state_t* s, int k, size_t start, ulong bytes) {
  const ulong shadow = s->log->of[k].shadow, group = clrun_spaces[k] == 'l' ? CLRUN_GROUP : 0;
  s->start[k] = start;
  s->bytes[k] = bytes != 0 ? bytes : s->log->of[k].bytes;
  s->shadow[k] = shadow == ~0UL || group >= s->log->groups ? 0 : (__global ulong*)s->log + shadow + group * s->log->wordsOfGroup;
}

CLRUN_INLINE void clrun_next_phase(clrun_state_t* s) { s->phase = min(s->phase + 1, (uint)CLRUN_LAST_PHASE); }
CLRUN_INLINE uint clrun_disagree(clrun_state_t* s, uint value) {
  const uint own = s->item - s->firstItem;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own == 0) { s->shared[0] = value; s->shared[1] = 0; }
  barrier(CLK_LOCAL_MEM_FENCE);
  const int differs = s->shared[0] != value;
  if (differs) atomic_max(s->shared + 1, ~own);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint other = s->shared[1];
  s->rival = s->firstItem + (differs ? 0 : ~other);
  return other;
}

// A word is read and written whole, so the shadows need atomics only where a simulator would report them.
#if CLRUN_IS_WATCHED
#define CLRUN_GET(k) atom_add(words + k, 0UL)
#define CLRUN_SET(k, word) atom_xchg(words + k, word)
#else
#define CLRUN_GET(k) words[k]
#define CLRUN_SET(k, word) words[k] = word
#endif

// These take no state, so that the compiler is free not to inline them. `own` is the word of the access in hand, and
// the result is a word that it races with, or 0.
#if CLRUN_HAS_SHADOWS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
int clrun_meets(ulong word, ulong own, uint firstItem, uint groupItems) {
  const uint item = CLRUN_ITEM(word), phase = word >> 23 & 8191;
  return (word != 0) & (item != CLRUN_ITEM(own)) & ((item - firstItem >= groupItems) | ((phase == (own >> 23 & 8191)) & (phase != CLRUN_LAST_PHASE)));
}
#define CLRUN_MEETS(word) clrun_meets(word, own, firstItem, groupItems)
ulong clrun_read(__global ulong* words, ulong own, uint firstItem, uint groupItems) {
  const ulong write = CLRUN_GET(0), first = CLRUN_GET(1);
  const uint kind = CLRUN_KIND(own);
  if (kind == 1 && CLRUN_ITEM(write) == CLRUN_ITEM(own)) return 0;
  if (CLRUN_MEETS(write) && (kind != 1 || CLRUN_KIND(write) == 0)) return write;
  const int slot = 1 + CLRUN_MEETS(first);
  const ulong other = slot == 1 ? first : CLRUN_GET(2);
  if (slot == 2 && CLRUN_KIND(first) + kind == 3) return first;
  if (CLRUN_MEETS(other)) return CLRUN_KIND(other) + kind == 3 ? other : 0;
  if (other != own) CLRUN_SET(slot, own);
  return 0;
}
// A write of the value that is there already is marked as idle, and disturbs no reader. A hash of 0 says nothing.
ulong clrun_write(volatile __global ulong* words, ulong own, uint firstItem, uint groupItems, int isUpdate) {
  const uint hash = own & 2047;
  ulong old, seen = CLRUN_GET(0);
  int isIdle;
  do {
    old = seen;
    const int meets = CLRUN_MEETS(old);
    isIdle = meets ? hash == 0 || (old & 2047) == 0 || (old & 2047) == hash : hash != 0 && (old & 2047) == hash;
    if (meets && (!isIdle || CLRUN_KIND(old) != 0)) return isIdle ? 0 : old;
    seen = atom_cmpxchg(words, old, own | isIdle << 12 | (isUpdate && CLRUN_IS_UNSET(old) ? 2048 : 0));
  } while (seen != old);
  const ulong first = CLRUN_GET(1), second = CLRUN_GET(2);
  return isIdle ? 0 : CLRUN_MEETS(first) ? first : CLRUN_MEETS(second) ? second : 0;
}
#else
#define clrun_read(words, own, firstItem, groupItems) 0
#define clrun_write(words, own, firstItem, groupItems, isUpdate) 0
#endif
CLRUN_INLINE void clrun_shadow(clrun_state_t* s, int k, uint site, uint flags, long offset, int writes, uint hash) {
  __global ulong* words = s->shadow[k] + 3 * ((ulong)offset / clrun_grains[k]);
  const ulong own = (s->item + 1) << 36 | (ulong)s->phase << 23 | (site < 511 ? site : 511) << 14 | (writes ? hash : (flags & 4 ? 2 : flags & 8 ? 3 : 1) << 12);
  
  // If two items have read it in this phase, a third could add nothing.
  if (!writes && !(flags & 8) && clrun_spaces[k] == 'l' && ((CLRUN_GET(2) ^ own) & 0xFFF803000UL) == 0) return;
  if (!writes && (flags & 16) && CLRUN_IS_UNSET(CLRUN_GET(0))) clrun_note(s, 4, site, k, offset);
  const ulong word = writes ? clrun_write(words, own, s->firstItem, s->groupItems, flags & 2) : clrun_read(words, own, s->firstItem, s->groupItems);
  if (word == 0) return;
  const int isOfGroup = CLRUN_ITEM(word) - s->firstItem < s->groupItems;
  if (s->isOrdered > (isOfGroup ? s->phase : 0) || (CLRUN_SHARES_ORDER && !isOfGroup && atomic_or(s->shared + 2, 0))) return;
  clrun_report(s->log->findings + 3, site, word >> 14 & 511, k, s->item, CLRUN_ITEM(word), offset);
}

// Of several objects, this gives the one that the address is in, or nearest to.
int clrun_nearest(clrun_state_t* s, ulong origins, size_t address) {
  int nearest = 0;
  ulong least = ~0UL;
  for (int k = 0; k < CLRUN_COUNT; ++k) {
    if ((origins >> k & 1) == 0) continue;
    const long offset = (ptrdiff_t)(address - s->start[k]);
    const ulong distance = s->bytes[k] == ~0UL ? 1 : offset < 0 ? 1 - offset : offset < s->bytes[k] ? 0 : offset - s->bytes[k] + 2;
    if (distance < least) { least = distance; nearest = k; }
  }
  return nearest;
}
#define clrun_object(s, origins, address) (origins & (origins - 1) ? clrun_nearest(s, origins, address) : 63 - (int)clz(origins))
__attribute__((noinline)) void clrun_overrun(__global uint* slot, uint site, long offset, ulong excess) {
  const uint distance = min(offset < 0 ? (ulong)-offset : excess, 0xFFFFFFFFUL);
  slot += (ulong)offset >> 63;
  if (atomic_max(slot, distance) < distance) atomic_xchg(slot + 4, site);
}
CLRUN_INLINE int clrun_is_shadowed(clrun_state_t* s, int k, uint flags, long offset, size_t bytes) {
  return (flags & 64) && clrun_grains[k] != 0 && s->shadow[k] != 0 && (ulong)offset % clrun_grains[k] == 0;
}
CLRUN_INLINE size_t clrun_check(clrun_state_t* s, ulong origins, uint site, uint flags, size_t within, size_t bytes, uint alignment, size_t element) {
  const int k = clrun_object(s, origins, element + within);
  const long offset = (ptrdiff_t)(element + within - s->start[k]);
  if (s->bytes[k] == ~0UL) return element;
  if (offset < 0 || offset + bytes > s->bytes[k]) {
    clrun_overrun(s->log->of[k].farthest + (flags & 1 ? 0 : 2) , site, offset, offset + bytes - s->bytes[k]);
  } else if ((offset - within) % alignment != 0) {
    clrun_note(s, 2, site, k, offset - within);
  } else {
    for (size_t i = 0; i < bytes && clrun_is_shadowed(s, k, flags, offset, bytes); i += clrun_grains[k]) {
      if (flags & (2 | 8)) clrun_shadow(s, k, site, flags, offset + i, 0, 0);
      if ((flags & (1 | 8 | 128)) == 1) clrun_shadow(s, k, site, flags, offset + i, 1, 0);
    }
    if (flags & 32) s->isOrdered = s->phase + 1;
    if ((flags & 32) && CLRUN_SHARES_ORDER) atomic_or(s->shared + 2, 1);
    return element;
  }
  if (clrun_spaces[k] == 'l' || clrun_spaces[k] == 'p') return within + bytes <= s->bytes[k] ? s->start[k] : element;
  return bytes + 128 > 1024 ? element : (clrun_spaces[k] == 'c' ? (size_t)clrun_zeros : CLRUN_NUMBER_ANY(s->log)) - within / 128 * 128;
}
// `value` has the bytes that were stored, and `real` is the size of its lanes if they are floating.
CLRUN_INLINE void clrun_stored(clrun_state_t* s, ulong origins, uint site, uint flags, size_t address, size_t bytes, const uchar* value, int real) {
  const int k = clrun_object(s, origins, address);
  const long offset = (ptrdiff_t)(address - s->start[k]);
  if (offset < 0 || offset + bytes > s->bytes[k]) return;
  for (size_t i = 0; i < bytes && clrun_is_shadowed(s, k, flags, offset, bytes); i += clrun_grains[k]) {
    uint hash = 0;
    for (int j = 0; j < clrun_grains[k]; ++j) hash = (hash + value[i + j]) * 0x9E3779B1U;
    clrun_shadow(s, k, site, flags, offset + i, 1, hash >> 21 | (hash >> 21 == 0));
  }
  for (size_t i = 0; i < bytes && real != 0 && clrun_spaces[k] == 'g'; i += real) {
    if (real == 4 ? *(const uint*)(value + i) << 1 > 0xFF000000U : *(const ulong*)(value + i) << 1 > 0xFFE0000000000000UL) clrun_note(s, 5, site, k, offset + i);
  }
}
#define CLRUN_SAME(x) x
#define CLRUN_KEEP(x) (clrun_at = x)
#define CLRUN_CHECK(T, space, keep, o, s, f, w, n, a, p) ((T)CLRUN_POINTER##space(keep(clrun_check(clrun_state, o, s, f, w, n, a, CLRUN_NUMBER##space(p)))))
#define CLRUN_AT(T, space, keep, o, s, f, w, n, a, e) (*CLRUN_CHECK(T, space, keep, o, s, f, w, n, a, &e))
#define CLRUN_LOAD(T, space, keep, o, s, f, w, n, a, stride, g, i, p) g(0, CLRUN_CHECK(T, space, keep, o, s, f, w, n, a, p + (clrun_size_t)i * stride))
#define CLRUN_STORE(T, space, keep, o, s, f, w, n, a, stride, g, v, i, p) g(v, 0, CLRUN_CHECK(T, space, keep, o, s, f, w, n, a, p + (clrun_size_t)i * stride))
)";

}  // namespace clrun::CLRUN_DETAIL
