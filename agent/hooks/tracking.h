/* What the C and C++ allocation hooks have in common. */
#pragma once

#include "agent/heap/allocation_site.h"
#include "agent/heap/blocks.h"
#include "agent/heap/isolation.h"
#include "agent/hooks/next.h"
#include "agent/session/session.h"
#include "common/arch/arch.h"

static inline bool tracking_heap(void) {
    return atomic_load_explicit(&blocks_tracked, memory_order_relaxed);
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

/* The size in whole lines if the hook's caller is to have lines of its own, or else 0. */
__attribute__((always_inline)) static inline size_t isolated_size(size_t size) {
    return UNLIKELY(isolation_line_size) && size <= LARGEST_ISOLATED &&
                   isolation_covers(allocation_site_slowly(CALLER_FRAME))
               ? roundup(MAX(size, 1), isolation_line_size)
               : 0;
}

/* NULL if the block is to be allocated as usual. */
__attribute__((always_inline)) static inline void *allocate_isolated(size_t size,
                                                                     size_t alignment) {
    size_t whole = alignment & (alignment - 1) ? 0 : isolated_size(size);
    return whole ? track_aligned(next()->memalign(MAX(alignment, isolation_line_size), whole), size,
                                 isolation_line_size)
                 : NULL;
}

static inline struct block_entry *untrack(void *block) {
    return block && tracking_heap() ? blocks_remove((uint64_t)block & ARCH_ADDRESS_MASK) : NULL;
}
