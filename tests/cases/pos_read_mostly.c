// expect: false-sharing table seed lookups mask
// Settings that one thread reads are scattered among the counters that another writes.
#include "case.h"

struct table {
    alignas(64) volatile uint64_t seed;
    OWN_LINE atomic_long lookups;
    OWN_LINE volatile uint64_t mask;
    OWN_LINE atomic_long collisions;
};
static struct table table = {.seed = 5, .mask = 1023};
static struct { alignas(64) atomic_int raised; } stop;

static void *hash_keys(void *unused) {
    for (uint64_t i = 0, x = 1; i < 100000000; i++)
        x = scramble((x ^ table.seed) + (i & table.mask));
    stop.raised = 1;
    return unused;
}

static void *keep_statistics(void *unused) {
    while (!stop.raised) {
        table.lookups++;
        table.collisions++;
    }
    return unused;
}

int main(void) {
    return run_two(hash_keys, keep_statistics);
}
