// expect: none
// A well-scheduled loop, run as many short parallel regions. The only shared lines are inside
// libgomp, which the user cannot lay out.
#include "case.h"

enum { COUNT = 1 << 16, PASSES = 30000 };

int main(void) {
    long *samples = calloc(COUNT, sizeof *samples);
    for (long pass = 0; pass < PASSES; pass++) {
#pragma omp parallel for num_threads(2) schedule(static)
        for (long i = 0; i < COUNT; i++)
            samples[i] = value_at(i, pass);
    }
    printf("last %ld\n", samples[COUNT - 1]);
    return 0;
}
