// expect: false-sharing hits
// Far more threads than CPUs, each with its own element of a two-dimensional array.
#include "case.h"

enum { THREADS = 16 };
static alignas(64) struct { OWN_LINE atomic_int hits; } grid[2][THREADS / 2];

static void *count(void *id) {
    for (long i = 0; i < 20000000; i++)
        grid[(long)id % 2][(long)id / 2].hits++;
    return NULL;
}

int main(void) {
    return run_many(THREADS, count);
}
