// expect: false-sharing lanes passed
// The threads swap counters every few milliseconds, so over the run each uses both, but never at
// once.
#include "case.h"

static alignas(64) struct { OWN_LINE atomic_long passed; } lanes[2];
static struct { alignas(64) pthread_barrier_t barrier; } gate;

static void *drive(void *id) {
    for (long lap = 0; lap < 150; lap++) {
        for (long i = 0; i < 300000; i++)
            lanes[(lap + (long)id) % 2].passed++;
        pthread_barrier_wait(&gate.barrier);
    }
    return NULL;
}

int main(void) {
    return pthread_barrier_init(&gate.barrier, NULL, 2) || run_two(drive, drive);
}
