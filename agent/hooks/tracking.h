/* What the C and C++ allocation hooks have in common. */
#pragma once

#include "agent/maps/allocation_site.h"
#include "agent/maps/blocks.h"
#include "agent/session/session.h"
#include "common/arch/arch.h"

static inline bool tracking_heap(void) {
    return atomic_load_explicit(&session_tracks_heap, memory_order_relaxed);
}

/* Inlined, so that the caller that it finds is the hook's. */
__attribute__((always_inline)) static inline void *track_aligned(void *block, size_t size,
                                                                 size_t alignment) {
    if (LIKELY(block && tracking_heap()))
        blocks_add((uint64_t)block & ARCH_ADDRESS_MASK, size,
                   allocation_site(CALLER_FRAME) | (alignment >= LINE_SIZE ? OWNER_ALIGNS : 0));
    return block;
}

__attribute__((always_inline)) static inline void *track(void *block, size_t size) {
    return track_aligned(block, size, 0);
}

static inline struct block_entry *untrack(void *block) {
    return block && tracking_heap() ? blocks_remove((uint64_t)block & ARCH_ADDRESS_MASK) : NULL;
}
