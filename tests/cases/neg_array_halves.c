// expect: none
// Each thread sweeps its own half of an array, and the halves meet in the middle of a line.
#include "case.h"

enum { HALF = 1000001 };
static alignas(64) volatile long cells[2 * HALF];

static void *sweep(void *id) {
    for (int pass = 0; pass < 1500; pass++)
        for (long i = 0; i < HALF; i++)
            cells[(long)id * HALF + i] += pass;
    return NULL;
}

int main(void) {
    return run_two(sweep, sweep);
}
