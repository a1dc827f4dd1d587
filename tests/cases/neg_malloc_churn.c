// expect: none
// Each thread allocates, uses and frees small blocks of its own.
#include "case.h"

static void *churn(void *id) {
    long *volatile blocks[64] = {0};
    uint64_t x = (uint64_t)id + 1;
    for (long i = 0; i < 15000000; i++) {
        x = scramble(x);
        free(blocks[x % 64]);
        blocks[x % 64] = malloc(8 + (x >> 8) % 120);
        *blocks[x % 64] = i;
    }
    return NULL;
}

int main(void) {
    return run_two(churn, churn);
}
