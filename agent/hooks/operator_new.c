/* C++ new and delete. libstdc++'s call malloc, but jemalloc, tcmalloc and mimalloc have their own
 * that do not. Exceptions pass through these frames, which hold nothing to clean up. */
#include "agent/hooks/operator_new.h"

#include "agent/base/dynamic_section.h"
#include "agent/base/linkage.h"
#include "agent/hooks/next.h"
#include "agent/hooks/tracking.h"

#include <link.h>
#include <string.h>

/* Every further argument, whether a size, an alignment or std::nothrow, is passed in a register, so
 * one signature forwards them all. */
/* clang-format off */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t)  \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(X)                                                                        \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t)                          \
    X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                               \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t)                          \
    X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

static bool bypasses_malloc;

#define DEFINE_NEW(name)                                                                           \
    static void *(*next##name)(size_t, uintptr_t, uintptr_t);                                      \
    HOOK void *hook##name(size_t size, uintptr_t second, uintptr_t third) __asm__(#name);          \
    void *hook##name(size_t size, uintptr_t second, uintptr_t third) {                             \
        if (UNLIKELY(!next##name)) /* another library's constructor has come first */              \
            operator_new_init();                                                                   \
        if (!bypasses_malloc)                                                                      \
            return next##name(size, second, third);                                                \
        size_t alignment = strstr(#name, "align_val") ? second : 0;                                \
        void *isolated = allocate_isolated(size, alignment);                                       \
        return isolated ? isolated                                                                 \
                        : track_aligned(next##name(size, second, third), size, alignment);         \
    }
NEW_OPERATORS(DEFINE_NEW)

#define DEFINE_DELETE(name)                                                                        \
    static void (*next##name)(void *, uintptr_t, uintptr_t);                                       \
    HOOK void hook##name(void *block, uintptr_t second, uintptr_t third) __asm__(#name);           \
    void hook##name(void *block, uintptr_t second, uintptr_t third) {                              \
        if (UNLIKELY(!next##name))                                                                 \
            operator_new_init();                                                                   \
        if (bypasses_malloc)                                                                       \
            untrack(block);                                                                        \
        /* An isolated block is larger than the size that its owner passes. */                     \
        if (bypasses_malloc && isolation_line_size)                                                \
            next()->free(block);                                                                   \
        else                                                                                       \
            next##name(block, second, third);                                                      \
    }
DELETE_OPERATORS(DEFINE_DELETE)

/* A C program may later load a C++ plugin, whose operators must then be its own or its libstdc++'s,
 * where RTLD_NEXT cannot reach. The loader skips a symbol without a value. */
static void withdraw(const char *const *names, size_t count) {
    struct dl_find_object self;
    struct dynamic_symbols table;
    if (_dl_find_object((void *)withdraw, &self) != 0 ||
        !dynamic_symbols_init(&table, _DYNAMIC, self.dlfo_link_map->l_addr))
        return;
    /* The symbols lie in the first segment, which has no code, and their names follow them. */
    size_t size = (size_t)(table.names - (char *)self.dlfo_map_start);
    if (mprotect(self.dlfo_map_start, size, PROT_READ | PROT_WRITE) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym *symbol = dynamic_symbols_find(&table, names[i]);
        if (symbol)
            symbol->st_value = 0;
    }
    mprotect(self.dlfo_map_start, size, PROT_READ);
}

void operator_new_init(void) {
#define NAME(name) #name,
    static const char *const names[] = {NEW_OPERATORS(NAME) DELETE_OPERATORS(NAME)};
    void *plain_new = linkage_find_next(names[0]);
    if (plain_new) {
#define RESOLVE(name) next##name = linkage_find_next(#name);
        NEW_OPERATORS(RESOLVE)
        DELETE_OPERATORS(RESOLVE)
    }
    bypasses_malloc = plain_new && same_module(plain_new, next()->malloc);
    if (!bypasses_malloc)
        withdraw(names, COUNT_OF(names));
}
