// expect: false-sharing counters
// Sixty-four threads, each with its own one-byte counter in one line.
#include "case.h"

enum { THREADS = 64 };
static alignas(64) struct { OWN_LINE atomic_uchar n; } counters[THREADS];
static struct { alignas(64) pthread_barrier_t barrier; } gate;

static void *count_up(void *id) {
    pthread_barrier_wait(&gate.barrier);
    for (int i = 0; i < 3000000; i++)
        counters[(long)id].n++;
    return NULL;
}

int main(void) {
    return pthread_barrier_init(&gate.barrier, NULL, THREADS) || run_many(THREADS, count_up);
}
