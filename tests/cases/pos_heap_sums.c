// expect: false-sharing partial_sums
// Plain sums in a calloc'ed array of numbers, which has no struct to name.
#include "case.h"

#ifdef FIXED
#define STRIDE 8
#else
#define STRIDE 1
#endif
static volatile uint64_t *partial_sums;

static void *add_up(void *id) {
    for (uint64_t i = 0, x = 1; i < 200000000; i++, x = scramble(x))
        partial_sums[(long)id * STRIDE] += x;
    return NULL;
}

int main(void) {
    partial_sums = calloc(2 * STRIDE, sizeof *partial_sums);
    return run_two(add_up, add_up);
}
