/* What the hooks that allocate and free have in common.
 *
 * Most calls are passed on by a tail call, before any register is saved. The others go to a
 * function that is not inlined, also by a tail call, so that it sees the same caller. */
#pragma once

#include "agent/base/detour.h"
#include "agent/heap/allocation_site.h"
#include "agent/heap/isolation.h"
#include "agent/heap/tracking.h"
#include "agent/hooks/next.h"

#define IN_HOOK __attribute__((always_inline)) static inline
#define SLOW_PATH __attribute__((noinline, cold)) static

/* It is false until `next_functions` is filled in. */
IN_HOOK bool passes_on(size_t size) {
    return LIKELY(!atomic_load_explicit(&detour_thread, memory_order_relaxed)) &&
           site_is_quiet((uint64_t)__builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(),
                         size);
}

IN_HOOK void *track(void *block, size_t size, size_t alignment) {
    tracking_add(block, size, alignment >= LINE_SIZE, CALLER_FRAME);
    return block;
}

/* The size in whole lines if the hook's caller is to have lines of its own, or else 0. */
IN_HOOK size_t isolated_size(size_t size) {
    return UNLIKELY(isolation_line_size) && size <= LARGEST_ISOLATED &&
                   isolation_covers(allocation_site(CALLER_FRAME))
               ? roundup(MAX(size, 1), isolation_line_size)
               : 0;
}

/* NULL if the block is to be allocated as usual. */
IN_HOOK void *allocate_isolated(size_t size, size_t alignment) {
    size_t whole = alignment & (alignment - 1) ? 0 : isolated_size(size);
    return whole ? track(next()->memalign(MAX(alignment, isolation_line_size), whole), size,
                         isolation_line_size)
                 : NULL;
}

static inline bool may_be_tracked(const void *block) {
    return blocks_may_start_at((uint64_t)block & ARCH_ADDRESS_MASK);
}

static inline bool untrack(const void *block, struct block *removed) {
    return tracking_is_on() && blocks_remove((uint64_t)block & ARCH_ADDRESS_MASK, removed);
}
