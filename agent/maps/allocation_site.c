/* A walk costs several nanoseconds a frame. So each thread remembers where on its stack the return
 * addresses of recent walks lay, and only checks that they are still there. */
#include "agent/maps/allocation_site.h"

#include "agent/base/pages.h"
#include "agent/maps/host_threads.h"
#include "common/arch/arch.h"

#include <pthread.h>

#define CACHE_BITS 8
#define MOST_HOPS 3
#define SMALLEST_PAGE (4 * KIB)
#define SMALLEST_STACK (16 * KIB)
#define ADDRESS_MASK ((1ULL << LOCATION_ADDRESS_BITS) - 1)
#define MOST_SLOT_WORDS (UINT64_MAX >> LOCATION_ADDRESS_BITS)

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
    struct known_stack stacks[1 << CACHE_BITS];
};

/* Wrong unwind tables must not lead a walk off the stack. On a stack of unknown extent, such as a
 * coroutine's, only the current page is sure to exist. */
static struct stack_window window_of(const struct host_thread *thread, uint64_t stack) {
    uint64_t high = roundup(stack, SMALLEST_PAGE);
    if (thread && stack >= thread->stack_low && stack < thread->stack_high)
        high = thread->stack_high;
    else if (!thread && (uint64_t)pthread_self() - stack < SMALLEST_STACK - SMALLEST_PAGE)
        high = (uint64_t)pthread_self(); /* glibc puts a thread's descriptor atop its stack */
    return (struct stack_window){stack, high, (const char *)stack};
}

static inline bool is_for(const struct known_stack *known, uint64_t pc, uint64_t stack) {
    return known->pc == pc && known->stack == stack &&
           known->generation ==
               (uint16_t)atomic_load_explicit(&modules_generation, memory_order_relaxed);
}

static inline bool holds(const uint64_t *words, uint64_t check) {
    return plain_return_address(words[check >> LOCATION_ADDRESS_BITS]) == (check & ADDRESS_MASK);
}

static inline bool still_holds(const struct known_stack *known) {
    const uint64_t *words = (const uint64_t *)known->stack;
    for (unsigned i = 0; i < known->count; i++) {
        if (!holds(words, known->checks[i]))
            return false;
    }
    return true;
}

static void remember(struct known_stack *known, const struct frame *caller, const struct walk *walk,
                     uint32_t id) {
    *known = (struct known_stack){.id = id, .generation = (uint16_t)modules_generation};
    for (unsigned i = 1; i < walk->depth; i++) {
        uint64_t distance = (walk->slots[i] - caller->stack) / WORD_SIZE;
        if (distance > MOST_SLOT_WORDS)
            return;
        known->checks[known->count++] =
            distance << LOCATION_ADDRESS_BITS | (walk->return_addresses[i] & ADDRESS_MASK);
    }
    known->stack = caller->stack;
    atomic_signal_fence(memory_order_release);
    known->pc = caller->pc;
}

static uint32_t walk_stack(const struct host_thread *thread, const struct frame *caller,
                           struct known_stack *known) {
    struct stack_window window = window_of(thread, caller->stack);
    struct walk walk;
    call_stacks_walk(*caller, &window, ASKER_HOST, &walk);
    uint32_t id = call_stacks_intern(&walk);
    if (known)
        remember(known, caller, &walk, id);
    return id;
}

/* Most allocations come through a wrapper such as operator new, which has many callers at one
 * depth. Their stacks go to further places, chosen by the first return address that differs. */
static inline struct known_stack *next_place(struct site_cache *cache,
                                             const struct known_stack *known) {
    const uint64_t *words = (const uint64_t *)known->stack;
    unsigned i = 0;
    while (i + 1 < known->count && holds(words, known->checks[i]))
        i++;
    return &cache->stacks[hash_bits(
        words[known->checks[i] >> LOCATION_ADDRESS_BITS] + (uintptr_t)known * 16, CACHE_BITS)];
}

/* What is remembered is checked by reading the stack, so it is only good for the same stack. */
static struct site_cache *cache_of(struct host_thread *thread) {
    if (!thread->sites)
        thread->sites = pages_map(sizeof *thread->sites);
    struct site_cache *cache = thread->sites;
    if (cache && cache->stack_high != thread->stack_high) {
        for (size_t i = 0; cache->stack_high && i < COUNT_OF(cache->stacks); i++)
            cache->stacks[i].pc = 0;
        cache->stack_high = thread->stack_high;
    }
    return cache;
}

__attribute__((noinline)) static uint32_t find_slowly(struct host_thread *thread,
                                                      struct frame caller) {
    struct site_cache *cache = thread ? cache_of(thread) : NULL;
    if (!cache || cache->busy)
        return walk_stack(thread, &caller, NULL);
    cache->busy = true;
    struct known_stack *known = &cache->stacks[hash_bits(caller.pc + caller.stack * 8, CACHE_BITS)];
    bool found = false;
    for (int hop = 0;
         is_for(known, caller.pc, caller.stack) && !(found = still_holds(known)) && hop < MOST_HOPS;
         hop++)
        known = next_place(cache, known);
    uint32_t id = found ? known->id : walk_stack(thread, &caller, known);
    cache->busy = false;
    return id;
}

uint32_t allocation_site(uint64_t pc, uint64_t stack, uint64_t frame) {
    struct host_thread *thread = host_thread_current();
    const struct site_cache *cache = thread ? thread->sites : NULL;
    if (LIKELY(cache && cache->stack_high == thread->stack_high)) {
        const struct known_stack *known = &cache->stacks[hash_bits(pc + stack * 8, CACHE_BITS)];
        if (LIKELY(is_for(known, pc, stack) && still_holds(known)))
            return known->id;
    }
    return find_slowly(thread, (struct frame){pc, stack, frame, 0});
}
