/* A walk costs several nanoseconds a frame. So each thread remembers where on its stack the return
 * addresses of recent walks lay, and only checks that they are still there. */
#include "agent/maps/allocation_site.h"

#include "agent/base/pages.h"
#include "agent/maps/host_threads.h"

#include <pthread.h>

#define CACHE_BITS 8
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

static bool still_holds(const struct known_stack *known, const struct stack_window *window) {
    const uint64_t *words = (const uint64_t *)window->low;
    if (known->count && (known->checks[known->count - 1] >> LOCATION_ADDRESS_BITS) * WORD_SIZE >=
                            window->high - window->low)
        return false;
    uint64_t difference = 0;
    for (unsigned i = 0; i < known->count; i++)
        difference |=
            words[known->checks[i] >> LOCATION_ADDRESS_BITS] ^ (known->checks[i] & ADDRESS_MASK);
    return difference == 0;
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
    known->pc = caller->pc;
    known->stack = caller->stack;
}

__attribute__((noinline)) static uint32_t walk_stack(const struct frame *caller,
                                                     const struct stack_window *window,
                                                     struct known_stack *known) {
    struct walk walk;
    call_stacks_walk(*caller, window, ASKER_HOST, &walk);
    uint32_t id = call_stacks_intern(&walk);
    if (known)
        remember(known, caller, &walk, id);
    return id;
}

/* Most allocations come through a wrapper such as operator new, so its caller is in the key. */
static uint64_t key_of(const struct frame *caller, const struct stack_window *window) {
    struct frame outer = *caller;
    uint64_t slot;
    frame_step(&outer, call_stacks_rule(caller->pc - 1, ASKER_HOST), window, &slot);
    return caller->pc + caller->stack * 8 + (outer.pc << 20);
}

uint32_t allocation_site(const struct frame *caller) {
    struct host_thread *thread = host_thread_current();
    struct stack_window window = window_of(thread, caller->stack);
    if (UNLIKELY(thread && !thread->sites))
        thread->sites = pages_map(sizeof *thread->sites);
    struct site_cache *cache = thread ? thread->sites : NULL;
    if (UNLIKELY(!cache || cache->busy))
        return walk_stack(caller, &window, NULL);

    cache->busy = true;
    struct known_stack *known = &cache->stacks[hash_bits(key_of(caller, &window), CACHE_BITS)];
    uint32_t id = known->pc == caller->pc && known->stack == caller->stack &&
                          known->generation == (uint16_t)modules_generation &&
                          still_holds(known, &window)
                      ? known->id
                      : walk_stack(caller, &window, known);
    cache->busy = false;
    return id;
}
