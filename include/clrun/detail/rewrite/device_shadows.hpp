#pragma once

// The code with which a checked copy finds races, by the rules of race_rules.hpp.
//
// Each grain of a shared object has three shadow words: the last plain write, and two reads or atomics by
// different items. If no read is checked, it has only the first. A word holds the item, how many barriers it
// had passed, the place in the source, and a hash of the value that it stored. For a group copy, it holds the
// copy's number instead of the barriers. In a kernel without barriers, the hash has their bits too.

#include "../base/config.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kDeviceShadows = R"(
// A barrier orders only the kinds of memory that its flags name. Most devices order all, so a watch does not ask.
CLRUN_INLINE void clrun_pass_barrier(clrun_state_t* s, uint fences) {
  for (int isLocal = 0; isLocal < 2; ++isLocal) {
    const int covers = CLRUN_IS_WATCH || (fences & (isLocal ? CLK_LOCAL_MEM_FENCE : ~CLK_LOCAL_MEM_FENCE)) != 0;
    s->phase[isLocal] = min(s->phase[isLocal] + covers, (uint)CLRUN_LAST_PHASE);
    s->isUnfenced[isLocal] = !covers;
  }
}
// The barrier is there so that all items have recorded their shares of the copies.
CLRUN_INLINE void clrun_await_copies(clrun_state_t* s) {
  CLRUN_BARRIER(CLK_GLOBAL_MEM_FENCE);
  s->awaitedCopies = s->copies;
}

#if CLRUN_HAS_SHADOWS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define CLRUN_WORD(item, phase, site, kind, rest) ((item + 1) << 36 | (ulong)(phase) << 23 | (site) << 14 | (kind) << 12 | (rest))
#define CLRUN_ITEM(word) ((uint)(word >> 36) - 1)
#if CLRUN_HAS_BARRIERS
#define CLRUN_PHASE(word) ((uint)(word >> 23) & CLRUN_LAST_PHASE)
#define CLRUN_HASH_BITS 1023UL
#else
#define CLRUN_PHASE(word) 0
#define CLRUN_HASH_BITS (1023UL | (ulong)CLRUN_LAST_PHASE << 23)
#endif
#define CLRUN_SITE(word) ((uint)word >> 14 & CLRUN_LAST_SITE)
#define CLRUN_KIND(word) ((uint)word >> 12 & 3)
#define CLRUN_KIND_OF_WRITE(word) (CLRUN_KIND(word) != 0 ? clrunIdleWrite : clrunWrite)
#define CLRUN_HASH(word) (word & CLRUN_HASH_BITS)
#define CLRUN_IDLE (1UL << 12)
#define CLRUN_OF_SEVERAL (2UL << 12)
#define CLRUN_STILL_UNSET (1 << 11)
#define CLRUN_OF_COPY (1 << 10)
#define CLRUN_IS_UNSET(word) (word == 0 || (word & CLRUN_STILL_UNSET) != 0)

// A word is read and written whole, so the shadows need atomics only where a simulator would report them.
#if CLRUN_IS_SIMULATED
#define CLRUN_GET(k) atom_add(words + k, 0UL)
#define CLRUN_SET(k, word) atom_xchg(words + k, word)
#else
#define CLRUN_GET(k) words[k]
#define CLRUN_SET(k, word) words[k] = word
#endif

// These take no state, so that the compiler is free not to inline them. `own` is the word of the access in hand. `who`
// has its group's first item, the group's size, its phase and the copies that it has waited for.
int clrun_meets(ulong word, ulong own, uint4 who) {
  const bool isSameItem = CLRUN_ITEM(word) == CLRUN_ITEM(own) && ((word | own) & CLRUN_OF_COPY) == 0;
  const bool isSamePhase = word & CLRUN_OF_COPY ? CLRUN_PHASE(word) > who.w : CLRUN_PHASE(word) == who.z && who.z != CLRUN_LAST_PHASE;
  return word != 0 && clrunAreUnordered(isSameItem, CLRUN_ITEM(word) - who.x < who.y, isSamePhase);
}
#define CLRUN_MEETS(word) clrun_meets(word, own, who)

// This and the next give a word that the access races with, or 0.
ulong clrun_read(__global ulong* words, ulong own, uint4 who) {
  const ulong write = CLRUN_GET(0), first = CLRUN_GET(1);
  const int kind = CLRUN_KIND(own);
  const bool isOwn = CLRUN_ITEM(write) == CLRUN_ITEM(own) && ((write | own) & CLRUN_OF_COPY) == 0;
  if (clrunReadsOwnWrite(kind, isOwn, CLRUN_PHASE(write) == who.z)) return 0;
  if (CLRUN_MEETS(write) && clrunConflict(kind, CLRUN_KIND_OF_WRITE(write))) return write;
  if (CLRUN_MEETS(first) && clrunConflict(kind, CLRUN_KIND(first))) return first;
  // An item's read and its atomic are both kept, since they race with different things.
  const int isOtherKind = CLRUN_KIND(first) != kind && first >> 23 == own >> 23;
  const int slot = 1 + (CLRUN_MEETS(first) || isOtherKind);
  const ulong other = slot == 1 ? first : CLRUN_GET(2);
  if (CLRUN_MEETS(other)) return clrunConflict(kind, CLRUN_KIND(other)) ? other : 0;
  if (other != own) CLRUN_SET(slot, own);
  return 0;
}
ulong clrun_reader_meeting(volatile __global ulong* words, ulong own, uint4 who, int kind) {
  for (int slot = 1; slot < CLRUN_WORDS; ++slot) {
    const ulong other = CLRUN_GET(slot);
    if (CLRUN_MEETS(other) && clrunConflict(kind, CLRUN_KIND(other))) return other;
  }
  return 0;
}
// A write of the value that is there already is idle. A hash of 0 says nothing. Once several items have stored one
// value, none of them may change it in that phase.
ulong clrun_write(volatile __global ulong* words, ulong own, uint4 who, int isUpdate) {
  ulong old, reader, seen = CLRUN_GET(0);
  int isIdle;
  do {
    old = seen;
    const int isOfSeveral = (old & CLRUN_OF_SEVERAL) != 0;
    const int meets = CLRUN_MEETS(old) || (isOfSeveral && CLRUN_PHASE(old) == who.z && who.z != CLRUN_LAST_PHASE);
    const int hasHashes = CLRUN_HASH(own) != 0 && CLRUN_HASH(old) != 0;
    isIdle = hasHashes ? CLRUN_HASH(old) == CLRUN_HASH(own) : meets && ((old | own) & CLRUN_OF_COPY) == 0;
    if (meets && !isIdle) return old;
    if (meets && isOfSeveral) return 0;
    // Of two items that update in step, only one may be left as a reader, and it may be the one that wrote first.
    reader = meets && CLRUN_KIND(old) == 0 ? clrun_reader_meeting(words, own, who, clrunWrite) : 0;
    const ulong alone = own | (isIdle ? CLRUN_IDLE : 0) | (isUpdate && CLRUN_IS_UNSET(old) ? CLRUN_STILL_UNSET : 0);
    seen = atom_cmpxchg(words, old, meets ? old | CLRUN_OF_SEVERAL : alone);
  } while (seen != old);
  return reader != 0 ? reader : clrun_reader_meeting(words, own, who, isIdle ? clrunIdleWrite : clrunWrite);
}

CLRUN_INLINE void clrun_note_race(clrun_state_t* s, int k, uint site, uint flags, long offset, ulong word) {
  const int isSameGroup = CLRUN_ITEM(word) - (uint)s->firstItem < (uint)s->groupItems;
  if ((s->racy >> k & 1) || clrun_is_unused(s->log, site) || clrun_is_unused(s->log, CLRUN_SITE(word))) return;
  if (clrunIsExcused((flags & clrun_orders) | clrun_site_orders[CLRUN_SITE(word)], isSameGroup)) return;
  __global clrun_finding_t* finding = s->findings + clrun_race;
  clrun_report(finding, CLRUN_IS_WATCH ? (__global uint*)s->shadows : &finding->ticket, s->ticket, site, CLRUN_SITE(word), k,
               isSameGroup && s->isUnfenced[clrun_spaces[k] == 'l'], s->item, CLRUN_ITEM(word), offset);
}
// Says whether the access needs a value that the grain has not got.
CLRUN_INLINE int clrun_shadow(clrun_state_t* s, int k, uint site, uint flags, long offset, int kind, ulong hash) {
  __global ulong* words = s->shadow[k] + CLRUN_WORDS * ((ulong)offset / clrun_grains[k]);
  const int isLocal = clrun_spaces[k] == 'l', isCopy = (flags & clrun_is_copy) != 0;
  const uint4 who = (uint4)(s->firstItem, s->groupItems, s->phase[isLocal], s->awaitedCopies);
  const ulong own = CLRUN_WORD(s->item, isCopy ? s->copies : who.z, min(site, (uint)CLRUN_LAST_SITE), kind, isCopy ? CLRUN_OF_COPY : hash);

  // If two items have read it in this phase, a third could add nothing.
  const ulong alike = CLRUN_WORD(-1L, CLRUN_LAST_PHASE, 0, 3, CLRUN_OF_COPY);
  if (kind == clrunRead && isLocal && __builtin_expect(((CLRUN_GET(2) ^ own) & alike) == 0, 1)) return 0;
  const int isUnset = kind != clrunWrite && (flags & clrun_needs_value) && CLRUN_IS_UNSET(CLRUN_GET(0));
  const ulong word = kind == clrunWrite ? clrun_write(words, own, who, flags & clrun_reads) : clrun_read(words, own, who);
  if (__builtin_expect(word != 0, 0)) clrun_note_race(s, k, site, flags, offset, word);
  return isUnset;
}
#else
#define clrun_shadow(s, k, site, flags, offset, kind, hash) 0
#endif

CLRUN_INLINE int clrun_has_shadow(clrun_state_t* s, int k, uint flags, long offset) {
  return (flags & clrun_is_shadowed) && clrun_grains[k] != 0 && s->shadow[k] != 0 && (ulong)offset % clrun_grains[k] == 0;
}
// A write that tells its value is left to the next function.
CLRUN_INLINE void clrun_record(clrun_state_t* s, int k, uint site, uint flags, long offset, size_t bytes) {
  const int kind = flags & clrun_looks ? clrunLook : flags & clrun_is_atomic ? clrunChange : clrunRead;
  size_t unsetBytes = 0;
  for (size_t i = 0; i < bytes && clrun_has_shadow(s, k, flags, offset); i += clrun_grains[k]) {
    if ((flags & (clrun_reads | clrun_is_atomic)) && clrun_shadow(s, k, site, flags, offset + i, kind, 0)) unsetBytes += clrun_grains[k];
    if ((flags & (clrun_writes | clrun_is_atomic | clrun_tells_value)) == clrun_writes) clrun_shadow(s, k, site, flags, offset + i, clrunWrite, 0);
  }
  // A vector or a struct may be copied with some of its parts unset.
  if (unsetBytes == bytes) clrun_note(s, clrun_unset, site, k, offset);
}
CLRUN_INLINE void clrun_record_value(clrun_state_t* s, int k, uint site, uint flags, long offset, size_t bytes, const uchar* value) {
  for (size_t i = 0; i < bytes && clrun_has_shadow(s, k, flags, offset); i += clrun_grains[k]) {
    ulong hash = 0;
    for (int j = 0; j < clrun_grains[k]; ++j) hash = (hash + value[i + j]) * 0x9E3779B97F4A7C15UL;
    clrun_shadow(s, k, site, flags, offset + i, clrunWrite, max(rotate(hash, 33UL) & CLRUN_HASH_BITS, 1UL));
  }
}
)";

}  // namespace clrun::CLRUN_DETAIL
