#include "common/perf/calibration.h"

#include "common/perf/ring.h"
#include "common/system/median.h"

#include <errno.h>

#include <unistd.h>

#define HITS 11
#define INTERRUPTS 5
#define INTERRUPT_PERIOD (100 * MICROSECOND)

int64_t watchpoint_measure_cost(void) {
    static volatile uint64_t word;
    int event = breakpoint_open(0, BREAK_ON_ACCESS, (uintptr_t)&word, SAMPLED_STACK_SIZE);
    if (event < 0)
        return event;
    /* Writing the sample is a good part of the cost, but the rest is worth knowing without it. */
    struct ring ring = {0};
    ring_map(&ring, event);
    event_start(event, 0);
    uint64_t costs[HITS], count_and_time[2] = {0};
    for (int i = 0; i < HITS; i++) {
        uint64_t start = time_now();
        word = start;
        costs[i] = time_now() - start;
    }
    /* Some hypervisors accept a watchpoint and never deliver it. */
    bool fired = read(event, count_and_time, sizeof count_and_time) > 0 && count_and_time[0] > 0;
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

/* The thread does nothing but read the time, so each interrupt shows as a gap. */
static size_t time_interrupts(struct ring *ring, uint64_t gaps[INTERRUPTS]) {
    const volatile __u64 *head = &ring->control->data_head;
    size_t count = 0;
    uint64_t seen = *head, last = time_now(), longest = 0;
    for (uint64_t end = last + 4 * INTERRUPTS * INTERRUPT_PERIOD;
         count < INTERRUPTS && last < end;) {
        bool sampled = *head != seen;
        uint64_t now = time_now();
        longest = MAX(longest, now - last);
        last = now;
        if (sampled) {
            seen = *head;
            gaps[count++] = longest;
            longest = 0;
        }
    }
    return count;
}

uint64_t clock_measure_cost(void) {
    struct perf_event_attr attributes = event_with_registers(SAMPLED_STACK_SIZE);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_TASK_CLOCK;
    attributes.sample_period = INTERRUPT_PERIOD;
    struct ring ring = {0};
    uint64_t gaps[INTERRUPTS];
    int event = event_open(&attributes, 0, -1);
    size_t count = event >= 0 && ring_map(&ring, event) == 0 && event_start(event, 0)
                       ? time_interrupts(&ring, gaps)
                       : 0;
    ring_unmap(&ring);
    if (event >= 0)
        close(event);
    return count ? MAX(median(gaps, count), 1) : 0;
}
