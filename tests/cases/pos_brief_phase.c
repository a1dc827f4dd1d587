// expect: false-sharing merged_rows
// The sharing comes only in a short phase, late in a run that is otherwise private work.
#include "case.h"

static alignas(64) struct { OWN_LINE atomic_long merged_rows; } shards[2];
static struct { alignas(128) atomic_long rows; } own[2];
static pthread_barrier_t gate;

static void *work(void *id) {
    for (long i = 0; i < 400000000; i++)
        own[(long)id].rows++;
    pthread_barrier_wait(&gate);
    for (long i = 0; i < 8000000; i++)
        shards[(long)id].merged_rows++;
    for (long i = 0; i < 100000000; i++)
        own[(long)id].rows++;
    return NULL;
}

int main(void) {
    pthread_barrier_init(&gate, NULL, 2);
    return run_two(work, work);
}
