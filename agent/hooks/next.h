/* The functions that the hooks stand in front of, whichever library supplies them. */
#pragma once

#include "linesman/basics.h"

#include <dlfcn.h>
#include <grp.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <threads.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default")))

int capset(void *header, const void *data); /* glibc has it, but declares it nowhere */

/* clang-format off */
#define HOOKED_FUNCTIONS(X)                                                                        \
    X(malloc) X(calloc) X(realloc) X(reallocarray) X(free) X(memalign) X(aligned_alloc)            \
    X(posix_memalign) X(valloc) X(pvalloc)                                                         \
    X(pthread_create) X(thrd_create) X(clone)                                                      \
    X(mmap) X(mmap64) X(munmap) X(mremap) X(shmat) X(shmdt) X(dlclose)                             \
    X(_exit) X(fclose) X(unshare) X(setns) X(prctl) X(syscall) X(capset)                           \
    X(setuid) X(seteuid) X(setreuid) X(setresuid) X(setgid) X(setegid) X(setregid) X(setresgid)    \
    X(setgroups) X(initgroups) X(fork)                                                             \
    X(sched_yield) X(sched_setaffinity) X(pthread_setaffinity_np) X(pthread_attr_setaffinity_np)
/* Those that the agent calls too. The Makefile lists them for the linker. */
#define OWN_CALLS(X) X(syscall) X(prctl) X(mmap) X(munmap) X(sched_yield)
/* clang-format on */

struct next_functions {
#define DECLARE(name) __typeof__ (&(name))(name);
    HOOKED_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct next_functions next_functions HIDDEN, libc_functions;
extern bool next_is_resolved HIDDEN;

/* Looks all of them up at once, at start-up: dlsym() takes the loader's lock and clears dlerror().
 */
void next_resolve(void);

static inline const struct next_functions *next(void) {
    if (UNLIKELY(!next_is_resolved))
        next_resolve();
    return &next_functions;
}

/* Only OWN_CALLS are filled in. */
static inline const struct next_functions *libc(void) {
    next();
    return &libc_functions;
}
