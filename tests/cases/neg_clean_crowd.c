// expect: none
// Sixty-four threads, each with a padded counter and a buffer of its own.
#include "case.h"

enum { THREADS = 64, WORDS = 512 };
static struct { alignas(128) atomic_long done; } counters[THREADS];
static struct { alignas(64) pthread_barrier_t barrier; } gate;

static void *work(void *id) {
    volatile uint64_t *buffer = aligned_alloc(128, WORDS * sizeof *buffer);
    if (!buffer)
        abort();
    pthread_barrier_wait(&gate.barrier);
    uint64_t x = 1;
    for (long i = 0; i < 12000000; i++) {
        buffer[i % WORDS] = x = scramble(x);
        counters[(long)id].done++;
    }
    free((void *)buffer);
    return NULL;
}

int main(void) {
    return pthread_barrier_init(&gate.barrier, NULL, THREADS) || run_many(THREADS, work);
}
