// expect: false-sharing tally
// An OpenMP histogram with the thread as the fastest index. Each step is a parallel region of about
// 2 ms.
#include "particles.h"

#include <omp.h>

#ifdef FIXED
#define AT(thread, bin) ((thread) * (BINS + 16) + (bin))
#else
#define AT(thread, bin) (2 * (bin) + (thread))
#endif

int main(void) {
    int *tally = calloc(2 * (BINS + 16UL), sizeof *tally);
    scatter_particles();
    for (int step = 0; step < 600; step++) {
#pragma omp parallel num_threads(2)
        {
            int me = omp_get_thread_num();
#pragma omp for
            for (int i = 0; i < PARTICLES; i++)
                tally[AT(me, energy_bin(i))]++;
        }
    }
    printf("middle bin %d\n", tally[AT(0, BINS / 2)] + tally[AT(1, BINS / 2)]);
    return 0;
}
