#include "agent/heap/allocation_site.h"

#include "agent/base/pages.h"

#include <pthread.h>

#define MOST_HOPS 3
#define SMALLEST_PAGE (4 * KIB)
#define SMALLEST_STACK (16 * KIB)
#define MOST_SLOT_WORDS (UINT64_MAX >> LOCATION_ADDRESS_BITS)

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

static void remember(struct known_stack *known, const struct frame *caller, const struct walk *walk,
                     uint32_t id) {
    *known = (struct known_stack){.id = id, .generation = (uint16_t)modules_generation};
    for (unsigned i = 1; i < walk->depth; i++) {
        uint64_t distance = (walk->slots[i] - caller->stack) / WORD_SIZE;
        if (distance > MOST_SLOT_WORDS)
            return;
        known->checks[known->count++] =
            distance << LOCATION_ADDRESS_BITS | location_address(walk->return_addresses[i]);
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
    if (known && !(ARCH_FRAMES_HIDE_THEIR_SIZE && walk.by_frame_register))
        remember(known, caller, &walk, id);
    return id;
}

/* Most allocations come through a wrapper such as operator new, which has many callers at one
 * depth. Their stacks go to further places, chosen by the first return address that differs. */
static inline struct known_stack *next_place(struct site_cache *cache,
                                             const struct known_stack *known) {
    const uint64_t *words = (const uint64_t *)known->stack;
    unsigned i = MIN(known_holding(known), known->count - 1U);
    return &cache->stacks[hash_bits(
        words[known->checks[i] >> LOCATION_ADDRESS_BITS] + (uintptr_t)known * 16, SITE_CACHE_BITS)];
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

uint32_t allocation_site_slowly(uint64_t pc, uint64_t stack, uint64_t frame) {
    struct host_thread *thread = host_thread_current();
    struct frame caller = {pc, stack, frame, 0};
    struct site_cache *cache = thread ? cache_of(thread) : NULL;
    if (!cache || cache->busy)
        return walk_stack(thread, &caller, NULL);
    cache->busy = true;
    struct known_stack *known = known_first_place(cache, pc, stack);
    bool found = false;
    for (int hop = 0; known_is_for(known, caller.pc, caller.stack) &&
                      !(found = known_holding(known) == known->count) && hop < MOST_HOPS;
         hop++)
        known = next_place(cache, known);
    uint32_t id = found ? known->id : walk_stack(thread, &caller, known);
    cache->busy = false;
    return id;
}
