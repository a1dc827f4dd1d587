/* Decides which heap blocks to track.
 *
 * A site is an allocator's caller, that function's caller and a class of sizes. Each site has its
 * first blocks tracked, and then goes quiet: its calls are passed on after one look-up. The
 * collector wakes the quiet sites as often as the budget allows. */
#pragma once

#include "agent/base/pages.h"
#include "agent/maps/blocks.h"
#include "common/arch/arch.h"
#include "common/sharing/size_class.h"

#define QUIET_BITS 13
#define CALLER_SLOTS 8192

/* What every allocation reads. It is seldom written. */
extern struct quiet_sites {
    atomic_uint keys[1 << QUIET_BITS];
    /* By return address: how many words above the stack pointer the next one lies. */
    atomic_uchar caller_slots[CALLER_SLOTS];
    atomic_bool all;
} quiet_sites HIDDEN;

static inline uint64_t site_key(uint64_t pc, uint64_t caller, size_t size) {
    return (pc + (caller << 28) + ((uint64_t)size_class(size) << 57)) * HASH_MULTIPLIER;
}

static inline atomic_uint *quiet_place(uint64_t key) {
    return &quiet_sites.keys[key >> (64 - QUIET_BITS)];
}

static inline unsigned quiet_mark(uint64_t key) {
    return (unsigned)(key >> (32 - QUIET_BITS));
}

/* It may say no for a site that is quiet. A slot that was noted for other code gives an unknown
 * key, and is harmless to read while it is in the same page. */
static inline bool site_is_quiet(uint64_t pc, uint64_t stack, size_t size) {
    if (UNLIKELY(atomic_load_explicit(&quiet_sites.all, memory_order_relaxed)))
        return true;
    const uint64_t *slot =
        (const uint64_t *)stack +
        atomic_load_explicit(&quiet_sites.caller_slots[pc % CALLER_SLOTS], memory_order_relaxed);
    if (UNLIKELY(((uint64_t)slot ^ stack) >= SMALLEST_PAGE))
        return false;
    uint64_t key = site_key(pc, plain_return_address(*slot), size);
    return LIKELY(atomic_load_explicit(quiet_place(key), memory_order_relaxed) == quiet_mark(key));
}

void tracking_start(void);
void tracking_stop(void);
bool tracking_is_on(void);
/* For when blocks have come and gone unseen since a time. */
void tracking_start_late(uint64_t stop_time);
/* Gives every site a new share, for the first threads. */
void tracking_note_collector(void);

/* Tracks a new block, unless its site has had its share. */
void tracking_add(void *block, size_t size, bool aligned, uint64_t pc, uint64_t stack,
                  uint64_t frame);

/* The rest are for the collector. */

/* `cpu_time` is what was sampled since the last call, and scaled by the overhead setting. With
 * `wanted`, a suspect line lies in no tracked block. */
void tracking_tick(uint64_t cpu_time, bool wanted);

#define MOST_SITES 32768

/* How many sites have blocks that are not tracked. */
unsigned tracking_count_busy_sites(void);
/* Fails unless the site with this number, which is below MOST_SITES, is one of them. */
bool tracking_describe_busy_site(unsigned number, struct busy_site_record *record);
