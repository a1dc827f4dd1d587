#include "analyzer/commands/out_of_memory.h"

#include "analyzer/commands/command.h"
#include "analyzer/commands/progress.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAIN_STACK MIB
#define USUAL_THREAD_STACK (8 * MIB)

static void explain(void) {
    struct rlimit limit;
    progress_erase();
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        fprintf(stderr, "linesman: out of memory; raise ulimit -v, which is %lu KiB\n",
                limit.rlim_cur / KIB);
    else
        fputs("linesman: out of memory; allow it more, or record for a shorter time\n", stderr);
}

/* Exit handlers run in reverse, so explain() comes after the terminal is restored. This is false
 * until main() starts. */
static bool explains_at_exit;

static _Noreturn void run_out(void) {
    static _Thread_local bool is_leaving;
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    if (explains_at_exit && !is_leaving) {
        is_leaving = true;
        while (atomic_flag_test_and_set(&taken))
            pause(); /* another thread is ending the process */
        quick_exit(EXIT_ERROR);
    }
    explain();
    _exit(EXIT_ERROR);
}

static void require_room(size_t size) {
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        run_out();
    munmap(room, size);
}

static __attribute__((noinline)) void grow_stack(void) {
    volatile char room[MAIN_STACK];
    room[0] = 0;
    (void)room[0];
}

void end_on_lack_of_memory(void) {
    explains_at_exit = at_quick_exit(explain) == 0;
    struct rlimit limit;
    require_room(2 * MAIN_STACK);
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= 4 * MAIN_STACK)
        grow_stack();
}

/* AddressSanitizer needs these functions to be its own. */
#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if !defined(__SANITIZE_ADDRESS__) && !__has_feature(address_sanitizer)

/* The next definition, and not libc's, since free() may be that of a preloaded allocator. */
static void *next_definition(void *_Atomic *known, const char *name) {
    if (!atomic_load(known))
        atomic_store(known, dlsym(RTLD_NEXT, name));
    return atomic_load(known);
}

#define NEXT(function)                                                                             \
    ({                                                                                             \
        static void *_Atomic known;                                                                \
        (__typeof__(&(function)))next_definition(&known, #function);                               \
    })

static void *checked(void *block, size_t size) {
    if (!block && size)
        run_out();
    return block;
}

void *malloc(size_t size) {
    return checked(NEXT(malloc)(size), size);
}

void *calloc(size_t count, size_t size) {
    return checked(NEXT(calloc)(count, size), count ? size : 0);
}

void *realloc(void *block, size_t size) {
    return checked(NEXT(realloc)(block, size), size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    int error = NEXT(posix_memalign)(block, alignment, size);
    if (error == ENOMEM)
        run_out();
    return error;
}

/* EAGAIN stands for a limit on threads too, and callers carry on without the thread then. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
    int error = NEXT(pthread_create)(thread, attributes, start, argument);
    if (error == EAGAIN)
        require_room(USUAL_THREAD_STACK + MIB);
    return error;
}

#endif
