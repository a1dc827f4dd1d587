#include "common/perf/calibration.h"

#include "common/perf/ring.h"
#include "common/system/median.h"

#include <errno.h>

#include <unistd.h>

#define HITS 11

int64_t watchpoint_measure_cost(void) {
    static volatile uint64_t word;
    int event = breakpoint_open(0, BREAK_ON_ACCESS, (uintptr_t)&word, SAMPLED_STACK_SIZE);
    if (event < 0)
        return event;
    /* Writing the sample is a good part of the cost, but the rest is worth knowing without it. */
    struct ring ring = {0};
    ring_map(&ring, event);
    event_start(event, 0);
    uint64_t costs[HITS], hits = 0;
    for (int i = 0; i < HITS; i++) {
        uint64_t start = time_now();
        word = start;
        costs[i] = time_now() - start;
    }
    /* Some hypervisors accept a watchpoint and never deliver it. */
    bool fired = read(event, &hits, sizeof hits) == sizeof hits && hits > 0;
    ring_unmap(&ring);
    close(event);

    return fired ? (int64_t)median(costs, HITS) : -EOPNOTSUPP;
}

unsigned watchpoint_count(void) {
    static uint64_t word;
    int events[MOST_WATCHPOINTS];
    unsigned count = 0;
    while (count < MOST_WATCHPOINTS &&
           (events[count] = breakpoint_open(0, BREAK_ON_ACCESS, (uintptr_t)&word, 0)) >= 0)
        count++;
    for (unsigned i = 0; i < count; i++)
        close(events[i]);
    return count;
}
