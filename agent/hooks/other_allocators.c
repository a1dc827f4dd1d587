/* jemalloc, tcmalloc and mimalloc have a C++ new and delete that bypass malloc and free, and more
 * functions that release a block. These hooks are not exported, since programs look for such names
 * to learn which allocator they have. Exceptions pass through them, with nothing to clean up. */
#include "agent/hooks/other_allocators.h"

#include "agent/base/linkage.h"
#include "agent/hooks/allocating.h"

#include <string.h>

/* clang-format off */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t)  \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define FREES(X)                                                                                   \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t)                          \
    X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                               \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t)                          \
    X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)                               \
    X(free_sized) X(free_aligned_sized) X(cfree) X(vfree) X(__libc_free) X(__libc_cfree)           \
    X(dallocx) X(sdallocx)                                                                         \
    X(mi_free) X(mi_cfree) X(mi_free_size) X(mi_free_aligned) X(mi_free_size_aligned)              \
    X(tc_free) X(tc_cfree) X(tc_free_sized)                                                        \
    X(tc_delete) X(tc_delete_nothrow) X(tc_delete_sized) X(tc_delete_aligned)                      \
    X(tc_delete_aligned_nothrow) X(tc_delete_sized_aligned)                                        \
    X(tc_deletearray) X(tc_deletearray_nothrow) X(tc_deletearray_sized) X(tc_deletearray_aligned)  \
    X(tc_deletearray_aligned_nothrow) X(tc_deletearray_sized_aligned)
/* The resized block goes untracked. */
#define RESIZES(X)                                                                                 \
    X(reallocf) X(__libc_realloc) X(rallocx) X(xallocx) X(tc_realloc)                              \
    X(mi_realloc) X(mi_reallocf) X(mi_reallocn) X(mi_reallocarray) X(mi_rezalloc) X(mi_recalloc)   \
    X(mi_realloc_aligned) X(mi_rezalloc_aligned) X(mi_recalloc_aligned) X(mi_aligned_recalloc)     \
    X(mi_realloc_aligned_at) X(mi_rezalloc_aligned_at) X(mi_recalloc_aligned_at)                   \
    X(mi_aligned_offset_recalloc) X(mi_new_realloc) X(mi_new_reallocn)
#define RESIZES_IN_HEAP(X)                                                                         \
    X(mi_heap_realloc) X(mi_heap_reallocf) X(mi_heap_reallocn) X(mi_heap_rezalloc)                 \
    X(mi_heap_recalloc) X(mi_heap_realloc_aligned) X(mi_heap_rezalloc_aligned)                     \
    X(mi_heap_recalloc_aligned) X(mi_heap_realloc_aligned_at) X(mi_heap_rezalloc_aligned_at)       \
    X(mi_heap_recalloc_aligned_at)
#define RESIZES_BY_POINTER(X) X(reallocarr) X(mi_reallocarr)
/* clang-format on */

/* Every further argument, whether a size, an alignment or std::nothrow, is passed in a register, so
 * one signature forwards a whole list. */
#define DEFINE_NEW(name)                                                                           \
    static void *(*next_##name)(size_t, uintptr_t, uintptr_t);                                     \
    SLOW_PATH void *slowly_##name(size_t size, uintptr_t second, uintptr_t third) {                \
        size_t alignment = strstr(#name, "align_val") ? second : 0;                                \
        return allocate_isolated(size, alignment)                                                  \
                   ?: track(next_##name(size, second, third), size, alignment);                    \
    }                                                                                              \
    static void *hook_##name(size_t size, uintptr_t second, uintptr_t third) {                     \
        return passes_on(size) ? next_##name(size, second, third)                                  \
                               : slowly_##name(size, second, third);                               \
    }
NEW_OPERATORS(DEFINE_NEW)

typedef void free_function(void *block, uintptr_t second, uintptr_t third);

SLOW_PATH void free_slowly(void *block, uintptr_t second, uintptr_t third, free_function *release) {
    untrack(block, NULL);
    /* An isolated block is larger than the size that its owner passes. */
    if (isolation_line_size)
        next()->free(block);
    else
        release(block, second, third);
}

#define DEFINE_FREE(name)                                                                          \
    static free_function *next_##name;                                                             \
    static void hook_##name(void *block, uintptr_t second, uintptr_t third) {                      \
        if (may_be_tracked(block) || UNLIKELY(isolation_line_size))                                \
            free_slowly(block, second, third, next_##name);                                        \
        else                                                                                       \
            next_##name(block, second, third);                                                     \
    }
FREES(DEFINE_FREE)

#define DEFINE_RESIZE_OF(name, block)                                                              \
    static void *(*next_##name)(void **, void *, void *, void *, void *, void *);                  \
    static void *hook_##name(void **a, void *b, void *c, void *d, void *e, void *f) {              \
        untrack(block, NULL);                                                                      \
        return next_##name(a, b, c, d, e, f);                                                      \
    }
#define DEFINE_RESIZE(name) DEFINE_RESIZE_OF(name, a)
#define DEFINE_RESIZE_IN_HEAP(name) DEFINE_RESIZE_OF(name, b)
#define DEFINE_RESIZE_BY_POINTER(name) DEFINE_RESIZE_OF(name, a ? *a : NULL)
RESIZES(DEFINE_RESIZE)
RESIZES_IN_HEAP(DEFINE_RESIZE_IN_HEAP)
RESIZES_BY_POINTER(DEFINE_RESIZE_BY_POINTER)

void other_allocators_hook(void) {
#define REDIRECTION(name) {#name, hook_##name, (void **)&next_##name},
    static const struct redirection all[] = {NEW_OPERATORS(REDIRECTION) FREES(REDIRECTION) RESIZES(
        REDIRECTION) RESIZES_IN_HEAP(REDIRECTION) RESIZES_BY_POINTER(REDIRECTION)};
    linkage_redirect(next()->malloc, all, COUNT_OF(all));
}
