// expect: false-sharing samples
// schedule(static, 1) deals neighbouring elements of a large array to different threads. The fix is
// the schedule: padding makes it slower.
#include "case.h"

enum { COUNT = 1 << 16, PASSES = 12000 };

int main(void) {
    long *samples = aligned_alloc(64, COUNT * sizeof *samples);
    for (long pass = 0; pass < PASSES; pass++) {
#ifdef FIXED
#pragma omp parallel for num_threads(2) schedule(static)
#else
#pragma omp parallel for num_threads(2) schedule(static, 1)
#endif
        for (long i = 0; i < COUNT; i++)
            samples[i] = value_at(i, pass);
    }
    printf("last %ld\n", samples[COUNT - 1]);
    return 0;
}
