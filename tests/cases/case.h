/* Shared by the cases. Line 1 of each says what a report must find: a kind and the names in it.
 * The kind `cheap` allows false sharing of up to 5% of the CPU time. -DFIXED applies the fix.
 *
 *   // verdict: cannot-tell REASON    is expected in place of a clean verdict
 *   // timed: no                      the fix does not show in the time of a run on two CPUs */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifndef __cplusplus
#include <stdatomic.h>
#endif

#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

/* Runs each body on a thread of its own, and gives it its index. */
static inline int run_two(void *(*first)(void *), void *(*second)(void *)) {
    pthread_t a, b;
    if (pthread_create(&a, NULL, first, (void *)0) || pthread_create(&b, NULL, second, (void *)1))
        return 2;
    return pthread_join(a, NULL) || pthread_join(b, NULL);
}

/* Runs the body on that many threads, and gives each its index. */
static inline int run_many(long count, void *(*body)(void *)) {
    enum { MOST_THREADS = 64 };
    pthread_t threads[MOST_THREADS];
    for (long id = 0; id < count; id++)
        if (id == MOST_THREADS || pthread_create(&threads[id], NULL, body, (void *)id))
            return 2;
    int failed = 0;
    for (long id = 0; id < count; id++)
        failed |= pthread_join(threads[id], NULL);
    return failed;
}

static inline long microseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static inline long now_us(void) {
    return microseconds(CLOCK_MONOTONIC);
}

/* A cheap value that differs for each element and pass. */
static inline long value_at(long i, long pass) {
    return ((i * 2654435761L + pass) ^ (i >> 5)) & 0x7fffffff;
}

/* A step of xorshift that the optimiser cannot remove. */
static inline uint64_t scramble(uint64_t x) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
    __asm__ volatile("" : "+r"(x));
    return x;
}
