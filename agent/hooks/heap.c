/* The C allocation functions. Unless `isolate` is set, each passes its call on unchanged, so the
 * heap does not move. */
#include "agent/base/detour.h"
#include "agent/hooks/next.h"
#include "agent/hooks/tracking.h"

#include <string.h>
#include <sys/single_threaded.h>

HOOK void *malloc(size_t size) {
    if (detour_is_active())
        return detour_allocate(size);
    if (UNLIKELY(!tracking_heap() && !isolation_line_size))
        return next()->malloc(size);
    void *isolated = allocate_isolated(size, 0);
    return isolated ? isolated : track(next()->malloc(size), size);
}

HOOK void *calloc(size_t count, size_t size) {
    size_t total;
    bool overflows = __builtin_mul_overflow(count, size, &total);
    if (detour_is_active())
        return overflows ? NULL : detour_allocate(total);
    /* glibc starts some threads by itself, for timers and asynchronous I/O. This is where it shows:
     * it has just cleared its flag, and is allocating the thread's table of thread-local data. */
    if (UNLIKELY(session_awaits_threads && !__libc_single_threaded))
        session_need_collector();
    void *isolated = overflows ? NULL : allocate_isolated(total, 0);
    return isolated ? memset(isolated, 0, total) : track(next()->calloc(count, size), total);
}

HOOK void free(void *block) {
    if (detour_owns(block))
        return;
    untrack(block);
    if (LIKELY(next_is_resolved) || !detour_is_active())
        next()->free(block);
}

static void *reallocate_detoured(void *block, size_t size) {
    void *moved = malloc(size);
    if (moved && block)
        memcpy(moved, block, MIN(size, detour_size_of(block)));
    return moved;
}

/* The old block is forgotten first, since another thread may be given its address at once. */
__attribute__((always_inline)) static inline void *retrack(struct block_entry *old, void *block,
                                                           size_t size) {
    if (!block && size && old)
        blocks_restore(old);
    void *isolated = block && size ? allocate_isolated(size, 0) : NULL;
    if (!isolated)
        return track(block, size);
    memcpy(isolated, block, size);
    next()->free(block);
    return isolated;
}

HOOK void *realloc(void *block, size_t size) {
    if (detour_owns(block) || (!block && detour_is_active()))
        return reallocate_detoured(block, size);
    struct block_entry *old = untrack(block);
    return retrack(old, next()->realloc(block, size), size);
}

HOOK void *reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    struct block_entry *old = untrack(block);
    return retrack(old, next()->reallocarray(block, count, size), total);
}

HOOK void *memalign(size_t alignment, size_t size) {
    void *isolated = allocate_isolated(size, alignment);
    return isolated ? isolated : track_aligned(next()->memalign(alignment, size), size, alignment);
}

HOOK void *aligned_alloc(size_t alignment, size_t size) {
    void *isolated = allocate_isolated(size, alignment);
    return isolated ? isolated
                    : track_aligned(next()->aligned_alloc(alignment, size), size, alignment);
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size) {
    size_t whole =
        alignment < sizeof(void *) || alignment & (alignment - 1) ? 0 : isolated_size(size);
    int error = next()->posix_memalign(
        block, whole ? MAX(alignment, isolation_line_size) : alignment, whole ? whole : size);
    if (error == 0)
        track_aligned(*block, size, alignment);
    return error;
}

HOOK void *valloc(size_t size) {
    return track_aligned(next()->valloc(size), size, LINE_SIZE);
}

HOOK void *pvalloc(size_t size) {
    return track_aligned(next()->pvalloc(size), size, LINE_SIZE);
}
