// expect: false-sharing scale_factor last_digest
// The writer's plain store hides amid its work and costs it nothing; only the reader pays.
#include "case.h"

static struct {
    alignas(64) volatile uint64_t scale_factor;
    char between[40];
    OWN_LINE volatile uint64_t last_digest;
} job = {.scale_factor = 3};
static struct { alignas(64) atomic_int raised; } stop;

static void *hash(void *unused) {
    for (uint64_t x = 1; !stop.raised; job.last_digest = x)
        for (int i = 0; i < 8; i++)
            x = scramble(x);
    return unused;
}

static void *scale(void *unused) {
    uint64_t x = 1;
    for (long i = 0; i < 150000000; i++)
        x = scramble(x * job.scale_factor + 1);
    stop.raised = 1;
    return unused;
}

int main(void) {
    return run_two(hash, scale);
}
