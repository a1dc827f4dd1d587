// expect: false-sharing oversize_tally
// One helper serves two call paths; only the path behind an unlikely-marked branch (1 in 8) hands
// it a shared line.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 85000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

struct roomy {
    alignas(64) atomic_long bytes;
};
struct tight {
    OWN_LINE atomic_long bytes;
};
static struct roomy regular_tally[2];
static alignas(64) struct tight oversize_tally[2];

__attribute__((noinline)) long account(atomic_long *where, long size) {
    return atomic_fetch_add(where, size);
}

__attribute__((noinline)) long take_fast_path(long id, long size) {
    return account(&regular_tally[id].bytes, size) & 1;
}

__attribute__((noinline)) long take_slow_path(long id, long size) {
    return account(&oversize_tally[id].bytes, size) & 3;
}

static void *dispatch(void *arg) {
    long id = (long)arg, seen = 0;
    unsigned long x = id + 1;
    for (long i = 0; i < ROUNDS; i++) {
        x = x * 6364136223846793005UL + 1;
        long size = x >> 54;
        if (__builtin_expect(size >= 896, 0))
            seen += take_slow_path(id, size);
        else
            seen += take_fast_path(id, size);
    }
    return (void *)seen;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, dispatch, (void *)0);
    pthread_create(&b, NULL, dispatch, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("regular %ld oversize %ld\n", regular_tally[0].bytes + regular_tally[1].bytes,
           oversize_tally[0].bytes + oversize_tally[1].bytes);
    return 0;
}
