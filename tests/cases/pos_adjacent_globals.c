// expect: false-sharing packets_received cache_evictions
// Two unrelated globals placed next to each other, each written by its own thread.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#define ROUNDS 45000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif
#ifdef __clang__
#define IN_ORDER
#else
#define IN_ORDER __attribute__((no_reorder))
#endif

alignas(64) atomic_long packets_received IN_ORDER = 1;
OWN_LINE atomic_long cache_evictions IN_ORDER = 1;

static void *network_loop(void *arg) {
    for (long i = 0; i < ROUNDS; i++)
        packets_received++;
    return arg;
}

static void *janitor_loop(void *arg) {
    for (long i = 0; i < ROUNDS; i++)
        cache_evictions++;
    return arg;
}

int main(void) {
#ifndef FIXED
    if ((uintptr_t)&packets_received / 64 != (uintptr_t)&cache_evictions / 64)
        return 2;
#endif
    pthread_t a, b;
    pthread_create(&a, NULL, network_loop, NULL);
    pthread_create(&b, NULL, janitor_loop, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("packets %ld evictions %ld\n", packets_received, cache_evictions);
    return 0;
}
