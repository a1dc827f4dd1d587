// expect: none
// A busy thread writes the word beside another's hot counter, but only every 200 microseconds or
// so.
#include "case.h"

static struct {
    alignas(64) atomic_long hot;
    volatile uint64_t progress;
} stats;
static struct { alignas(64) atomic_int raised; } stop;

static void *count(void *unused) {
    for (long i = 0; i < 120000000; i++)
        stats.hot++;
    stop.raised = 1;
    return unused;
}

static void *compute(void *unused) {
    for (uint64_t x = 1; !stop.raised; stats.progress = x)
        for (int i = 0; i < 100000; i++)
            x = scramble(x);
    return unused;
}

int main(void) {
    return run_two(count, compute);
}
