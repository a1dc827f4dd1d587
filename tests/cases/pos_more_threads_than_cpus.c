// expect: false-sharing slots
// timed: no
// Forty-eight busy threads, four to a line. On two CPUs neighbours seldom run together, and on
// forty-eight they always do.
#include "case.h"

enum { THREADS = 48 };
static alignas(64) struct slot {
    OWN_LINE atomic_long hits;
    atomic_long misses;
} slots[THREADS];
static struct { alignas(64) pthread_barrier_t barrier; } gate;

static void *serve(void *id) {
    struct slot *mine = &slots[(long)id];
    pthread_barrier_wait(&gate.barrier);
    for (long i = 0; i < 8000000; i++)
        atomic_fetch_add(i & 7 ? &mine->hits : &mine->misses, 1);
    return NULL;
}

int main(void) {
    return pthread_barrier_init(&gate.barrier, NULL, THREADS) || run_many(THREADS, serve);
}
