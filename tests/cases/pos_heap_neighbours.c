// expect: false-sharing new_upload_meter new_retry_meter
// Two small untyped mallocs from different call sites land on one line.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 45000000L
#ifdef FIXED
#define GET_BLOCK(n) aligned_alloc(64, 64)
#define PLACED(p, q) 1
#else
#define GET_BLOCK(n) malloc(n)
#define PLACED(p, q) ((uintptr_t)(p) / 64 == (uintptr_t)(q) / 64)
#endif

__attribute__((noinline)) void *new_upload_meter(void) {
    void *p = GET_BLOCK(8);
    if (!p)
        abort();
    atomic_init((atomic_long *)p, 100);
    return p;
}

__attribute__((noinline)) void *new_retry_meter(void) {
    void *p = GET_BLOCK(16);
    if (!p)
        abort();
    atomic_init((atomic_long *)p, 200);
    return p;
}

static void *advance(void *block) {
    for (long i = 0; i < ROUNDS; i++)
        atomic_fetch_add((atomic_long *)block, 1);
    return NULL;
}

int main(void) {
    void *p, *q, *volatile spacer;
    for (int tries = 0;; tries++) { // misses are leaked so that the next pair moves along
        p = new_upload_meter();
        q = new_retry_meter();
        if (PLACED(p, q))
            break;
        spacer = malloc(8);
        if (!spacer || tries == 1000)
            return 2;
    }
    pthread_t a, b;
    pthread_create(&a, NULL, advance, p);
    pthread_create(&b, NULL, advance, q);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("meters %ld %ld\n", *(atomic_long *)p, *(atomic_long *)q);
    free(p);
    free(q);
    return 0;
}
