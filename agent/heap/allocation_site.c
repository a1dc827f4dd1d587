/* A walk costs several nanoseconds a frame. So each thread remembers where on its stack the return
 * addresses of recent walks lay, and only checks that they are still there. */
#include "agent/heap/allocation_site.h"

#include "agent/base/pages.h"
#include "agent/maps/call_stacks.h"
#include "agent/maps/host_threads.h"
#include "common/arch/arch.h"

#include <pthread.h>

#define MOST_HOPS 3
#define SITE_CACHE_BITS 8
#define SMALLEST_STACK (16 * KIB)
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
    struct known_stack stacks[1 << SITE_CACHE_BITS];
};

static bool known_is_for(const struct known_stack *known, uint64_t pc, uint64_t stack) {
    return known->pc == pc && known->stack == stack &&
           known->generation == (uint16_t)modules_generation;
}

/* How many of its return addresses are still there, up to the first that is not. */
static unsigned known_holding(const struct known_stack *known) {
    const uint64_t *words = (const uint64_t *)known->stack;
    unsigned i = 0;
    while (i < known->count &&
           plain_return_address(words[known->checks[i] >> LOCATION_ADDRESS_BITS]) ==
               location_address(known->checks[i]))
        i++;
    return i;
}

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
    if (known && !walk.interrupted && !(ARCH_FRAMES_HIDE_THEIR_SIZE && walk.by_frame_register))
        remember(known, caller, &walk, id);
    return id;
}

/* Most allocations come through a wrapper such as operator new, which has many callers at one
 * depth. Their stacks go to further places, chosen by the first return address that differs. */
static struct known_stack *next_place(struct site_cache *cache, const struct known_stack *known) {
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

struct caller allocation_caller(uint64_t pc, uint64_t stack, uint64_t frame) {
    struct stack_window window = window_of(host_thread_current(), stack);
    struct frame caller = {pc, stack, frame, 0};
    uint64_t slot;
    return frame_step(&caller, call_stacks_rule(pc - 1, ASKER_HOST), &window, &slot)
               ? (struct caller){caller.pc, (slot - stack) / WORD_SIZE}
               : (struct caller){0, UINT64_MAX};
}

uint32_t allocation_site_briefly(uint64_t pc, struct caller caller) {
    unsigned outer = module_at(caller.pc, ASKER_HOST);
    return call_stacks_intern(
        &(struct walk){.depth = outer ? 2 : 1,
                       .locations = {module_location(module_at(pc, ASKER_HOST), pc),
                                     module_location(outer, caller.pc)}});
}

uint32_t allocation_site(uint64_t pc, uint64_t stack, uint64_t frame) {
    struct host_thread *thread = host_thread_current();
    struct frame caller = {pc, stack, frame, 0};
    struct site_cache *cache = thread ? cache_of(thread) : NULL;
    if (!cache || cache->busy)
        return walk_stack(thread, &caller, NULL);
    cache->busy = true;
    struct known_stack *known = &cache->stacks[hash_bits(pc + stack * 8, SITE_CACHE_BITS)];
    bool found = false;
    for (int hop = 0; known_is_for(known, caller.pc, caller.stack) &&
                      !(found = known_holding(known) == known->count) && hop < MOST_HOPS;
         hop++)
        known = next_place(cache, known);
    uint32_t id = found ? known->id : walk_stack(thread, &caller, known);
    cache->busy = false;
    return id;
}
