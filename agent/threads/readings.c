#include "agent/threads/readings.h"

void readings_describe_counters(const struct plan *plan, struct output *output) {
    for (unsigned i = 0; i < plan->count; i++) {
        const struct planned_event *event = &plan->events[i];
        struct record record = {
            RECORD_COUNTER, .counter = {i + 1, 0, bytes_of(event->name), bytes_of(event->unit)}};
        memcpy(&record.counter.scale, &event->scale, sizeof event->scale);
        if (*event->name)
            output_add(output, &output->process, &record);
    }
}

static bool counts_switches(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

struct bytes readings_advance(struct readings *readings, const struct ring *ring,
                              const struct planned_event *clock,
                              const struct perf_counters *counters, struct changes *changes) {
    const struct plan *plan = ring->plan;
    unsigned leader = (unsigned)(clock->leader == NO_LEADER ? clock - plan->events : clock->leader),
             count = 0;
    __typeof__(&readings->times[0]) times = &readings->times[leader > 0];
    changes->enabled = counters->enabled - times->enabled;
    changes->running = counters->running - times->running;
    times->enabled = counters->enabled;
    times->running = counters->running;
    /* On a hybrid processor a group stops whenever the other one runs, and misses nothing. */
    if (plan_clock_count(plan) > 1)
        changes->enabled = changes->running;
    for (unsigned i = leader; i - leader < counters->count && i < plan->count; i++) {
        uint64_t total = counts_switches(&plan->events[i].attributes)
                             ? ring->switches
                             : perf_counter_value(counters, i - leader);
        /* Both groups see the ring's one count of switches. */
        uint64_t *previous =
            &readings->totals[counts_switches(&plan->events[i].attributes) ? MOST_PLANNED - 1 : i];
        changes->counters[count].id = i + 1;
        changes->counters[count].change = total - MIN(total, *previous);
        count += *plan->events[i].name != '\0';
        *previous = MAX(total, *previous);
    }
    return (struct bytes){changes,
                          offsetof(struct changes, counters) + count * sizeof changes->counters[0]};
}
