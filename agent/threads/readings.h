/* Turns the totals of a thread's counters into changes since its previous sample. */
#pragma once

#include "agent/process/output.h"
#include "common/perf/tap.h"

/* By the events' places in the plan. */
struct readings {
    uint64_t totals[MOST_PLANNED];
    struct {
        uint64_t enabled, running;
    } times[MOST_CORE_GROUPS];
};

/* As struct sample_record has them. */
struct changes {
    uint64_t enabled, running;
    struct {
        uint64_t id, change;
    } counters[MOST_PLANNED];
};

void readings_describe_counters(const struct plan *plan, struct output *output);
/* `clock` is the event that the counters were read with. Returns the part of `changes` in use. */
struct bytes readings_advance(struct readings *readings, const struct ring *ring,
                              const struct planned_event *clock,
                              const struct perf_counters *counters, struct changes *changes);
