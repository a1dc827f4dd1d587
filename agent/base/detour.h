/* When the agent calls libc, and libc allocates, the allocation hooks serve that from here. */
#pragma once

#include "linesman/basics.h"

#include <pthread.h>
#include <stdatomic.h>

#define DETOUR_SIZE (64 * KIB)

extern _Atomic pthread_t detour_thread HIDDEN;
extern char detour_memory[DETOUR_SIZE] HIDDEN;

/* Diverts the calling thread's allocations. Callers keep to one thread at a time. Returns what to
 * give to detour_end(), so that detours can nest. */
pthread_t detour_begin(void);
void detour_end(pthread_t outer);

static inline bool detour_is_active(void) {
    pthread_t thread = atomic_load_explicit(&detour_thread, memory_order_relaxed);
    return UNLIKELY(thread != 0) && thread == pthread_self();
}

static inline bool detour_owns(const void *block) {
    return UNLIKELY((uintptr_t)block - (uintptr_t)detour_memory < DETOUR_SIZE);
}

/* Zeroed memory, or NULL. */
void *detour_allocate(size_t size);
size_t detour_size_of(const void *block);

/* Blocks are not freed one by one. Rewinding frees all that have come since a mark. */
size_t detour_mark(void);
void detour_rewind(size_t mark);
