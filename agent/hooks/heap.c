/* The C allocation functions. Unless `isolate` is set, each passes its call on unchanged, so the
 * heap does not move. */
#include "agent/hooks/allocating.h"
#include "agent/session/session.h"

#include <string.h>
#include <sys/single_threaded.h>

/* Each fits in few lines of the instruction cache. */
#define HOT_HOOK HOOK __attribute__((aligned(LINE_SIZE)))

SLOW_PATH void *malloc_slowly(size_t size) {
    if (detour_is_active())
        return detour_allocate(size);
    return allocate_isolated(size, 0) ?: track(next()->malloc(size), size, 0);
}

HOT_HOOK void *malloc(size_t size) {
    return passes_on(size) ? next_functions.malloc(size) : malloc_slowly(size);
}

SLOW_PATH void *calloc_slowly(size_t count, size_t size) {
    size_t total;
    bool overflows = __builtin_mul_overflow(count, size, &total);
    if (detour_is_active())
        return overflows ? NULL : detour_allocate(total);
    /* glibc starts some threads by itself, for timers and asynchronous I/O. This is where it shows:
     * it has just cleared its flag, and is allocating the thread's table of thread-local data. */
    if (session_awaits_threads && !__libc_single_threaded)
        session_expect_thread();
    void *isolated = overflows ? NULL : allocate_isolated(total, 0);
    return isolated ? memset(isolated, 0, total) : track(next()->calloc(count, size), total, 0);
}

HOOK void *calloc(size_t count, size_t size) {
    return (__libc_single_threaded || !session_awaits_threads) && passes_on(count * size)
               ? next_functions.calloc(count, size)
               : calloc_slowly(count, size);
}

SLOW_PATH void free_slowly(void *block) {
    if (detour_owns(block) || (!next_is_resolved && detour_is_active()))
        return;
    untrack(block, NULL);
    next()->free(block);
}

HOT_HOOK void free(void *block) {
    if (may_be_tracked(block) || detour_owns(block) || UNLIKELY(!next_is_resolved))
        free_slowly(block);
    else
        next_functions.free(block);
}

static void *reallocate_detoured(void *block, size_t size) {
    void *moved = malloc(size);
    if (moved && block)
        memcpy(moved, block, MIN(size, detour_size_of(block)));
    return moved;
}

/* The old block is forgotten first, since another thread may be given its address at once. */
IN_HOOK void *retrack(const struct block *old, void *block, size_t size) {
    if (!block && size && old->size)
        blocks_add(old, 0);
    void *isolated = block && size ? allocate_isolated(size, 0) : NULL;
    if (!isolated)
        return track(block, size, 0);
    memcpy(isolated, block, size);
    next()->free(block);
    return isolated;
}

SLOW_PATH void *realloc_slowly(void *block, size_t size) {
    if (detour_owns(block) || (!block && detour_is_active()))
        return reallocate_detoured(block, size);
    struct block old = {0};
    untrack(block, &old);
    return retrack(&old, next()->realloc(block, size), size);
}

HOOK void *realloc(void *block, size_t size) {
    return !may_be_tracked(block) && !detour_owns(block) && passes_on(size)
               ? next_functions.realloc(block, size)
               : realloc_slowly(block, size);
}

SLOW_PATH void *reallocarray_slowly(void *block, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    struct block old = {0};
    untrack(block, &old);
    return retrack(&old, next()->reallocarray(block, count, size), total);
}

HOOK void *reallocarray(void *block, size_t count, size_t size) {
    return !may_be_tracked(block) && passes_on(count * size)
               ? next_functions.reallocarray(block, count, size)
               : reallocarray_slowly(block, count, size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it defines functions. */
#define DEFINE_ALIGNED(name)                                                                       \
    SLOW_PATH void *name##_slowly(size_t alignment, size_t size) {                                 \
        return allocate_isolated(size, alignment)                                                  \
                   ?: track(next()->name(alignment, size), size, alignment);                       \
    }                                                                                              \
    HOOK void *name(size_t alignment, size_t size) {                                               \
        return passes_on(size) ? next_functions.name(alignment, size)                              \
                               : name##_slowly(alignment, size);                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_ALIGNED(memalign)
DEFINE_ALIGNED(aligned_alloc)

SLOW_PATH int posix_memalign_slowly(void **block, size_t alignment, size_t size) {
    size_t whole =
        alignment < sizeof(void *) || alignment & (alignment - 1) ? 0 : isolated_size(size);
    int error = next()->posix_memalign(
        block, whole ? MAX(alignment, isolation_line_size) : alignment, whole ? whole : size);
    if (error == 0)
        track(*block, size, alignment);
    return error;
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size) {
    return passes_on(size) ? next_functions.posix_memalign(block, alignment, size)
                           : posix_memalign_slowly(block, alignment, size);
}

HOOK void *valloc(size_t size) {
    return track(next()->valloc(size), size, LINE_SIZE);
}

HOOK void *pvalloc(size_t size) {
    return track(next()->pvalloc(size), size, LINE_SIZE);
}
