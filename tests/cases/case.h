/* Shared by the cases. Line 1 of each says what a report must find: a kind and the names in it.
 * -DFIXED applies the layout fix. */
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

/* A step of xorshift that the optimiser cannot remove. */
static inline uint64_t scramble(uint64_t x) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
    __asm__ volatile("" : "+r"(x));
    return x;
}
