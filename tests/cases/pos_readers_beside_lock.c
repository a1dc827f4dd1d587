// expect: false-sharing limit tickets
// timed: no
// Three threads fight over a counter. A fourth mostly sleeps, and is only 2% of the CPU time, but
// the setting that it reads is on the counter's line.
#include "case.h"

#include <unistd.h>

enum { FIGHTERS = 3, BURSTS = 100, BURST_US = 1000, PAUSE_US = 24000, BATCH = 10000 };
static struct {
    alignas(64) atomic_long tickets;
    OWN_LINE volatile long limit;
} office = {.limit = 7};
static struct { alignas(64) atomic_int raised; } stop;

static void *take_tickets(void *unused) {
    while (!stop.raised)
        for (int i = 0; i < BATCH; i++)
            office.tickets++;
    return unused;
}

static void *read_limit(void *unused) {
    long reads = 0;
    uint64_t x = 1;
    for (long burst = 1; burst <= BURSTS; burst++) {
        usleep(PAUSE_US);
        for (; microseconds(CLOCK_THREAD_CPUTIME_ID) < burst * BURST_US; reads += BATCH)
            for (int i = 0; i < BATCH; i++)
                x = scramble(x + (&office.limit)[x == 0]); // each load waits for the last
    }
    stop.raised = 1;
    printf("%ld reads\n", reads);
    return unused;
}

static void *play_part(void *id) {
    return (long)id < FIGHTERS ? take_tickets(id) : read_limit(id);
}

int main(void) {
    return run_many(FIGHTERS + 1, play_part);
}
