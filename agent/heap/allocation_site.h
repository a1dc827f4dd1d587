/* Finds the call stack of an allocation, in the allocating thread.
 *
 * A walk costs several nanoseconds a frame. So each thread remembers where on its stack the return
 * addresses of recent walks lay, and only checks that they are still there. */
#pragma once

#include "agent/maps/call_stacks.h"
#include "agent/maps/host_threads.h"
#include "common/arch/arch.h"

/* The pc, stack and frame of the current function's caller. The function must not be inlined. They
 * are three arguments, because a struct would go through memory and stall. */
#define CALLER_FRAME                                                                               \
    (uint64_t) __builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(),                       \
        *(uint64_t *)__builtin_frame_address(0)

#define SITE_CACHE_BITS 8

struct known_stack {
    uint64_t pc, stack;
    uint32_t id;
    uint16_t generation, count;
    /* Each is a slot's distance from `stack` in words, above the return address in it. */
    uint64_t checks[STACK_MAX_FRAMES - 1];
};

struct site_cache {
    uint64_t stack_high;
    volatile bool busy; /* against a signal handler that allocates */
    struct known_stack stacks[1 << SITE_CACHE_BITS];
};

static inline struct known_stack *known_first_place(struct site_cache *cache, uint64_t pc,
                                                    uint64_t stack) {
    return &cache->stacks[hash_bits(pc + stack * 8, SITE_CACHE_BITS)];
}

static inline bool known_is_for(const struct known_stack *known, uint64_t pc, uint64_t stack) {
    return known->pc == pc && known->stack == stack &&
           known->generation ==
               (uint16_t)atomic_load_explicit(&modules_generation, memory_order_relaxed);
}

/* How many of its return addresses are still there, up to the first that is not. */
static inline unsigned known_holding(const struct known_stack *known) {
    const uint64_t *words = (const uint64_t *)known->stack;
    unsigned i = 0;
    while (i < known->count &&
           plain_return_address(words[known->checks[i] >> LOCATION_ADDRESS_BITS]) ==
               location_address(known->checks[i]))
        i++;
    return i;
}

uint32_t allocation_site_slowly(uint64_t pc, uint64_t stack, uint64_t frame);

/* A stack id, or 0. */
__attribute__((always_inline)) static inline uint32_t allocation_site(uint64_t pc, uint64_t stack,
                                                                      uint64_t frame) {
    const struct host_thread *thread = host_thread_guess();
    struct site_cache *cache = thread ? thread->sites : NULL;
    if (LIKELY(cache && cache->stack_high == thread->stack_high)) {
        const struct known_stack *known = known_first_place(cache, pc, stack);
        if (LIKELY(known_is_for(known, pc, stack) && known_holding(known) == known->count))
            return known->id;
    }
    return allocation_site_slowly(pc, stack, frame);
}
