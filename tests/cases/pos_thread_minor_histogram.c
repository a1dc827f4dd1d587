// expect: false-sharing tally
// A histogram of 4-byte counts with the thread as the last index, so that the two threads' counts
// share every 8-byte word.
#include "particles.h"

#ifdef FIXED
static alignas(64) int tally[2][BINS];
#define COUNT(thread, bin) tally[thread][bin]
#else
static alignas(64) int tally[BINS][2];
#define COUNT(thread, bin) tally[bin][thread]
#endif

static void *count_energies(void *id) {
    long me = (long)id;
    for (int step = 0; step < 1000; step++)
        for (long i = 0; i < PARTICLES / 2; i++)
            COUNT(me, energy_bin(me * (PARTICLES / 2) + i))++;
    return NULL;
}

int main(void) {
    scatter_particles();
    int failed = run_two(count_energies, count_energies);
    printf("middle bin %d\n", COUNT(0, BINS / 2) + COUNT(1, BINS / 2));
    return failed;
}
