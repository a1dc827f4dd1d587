/* The one kind of event that every source ends in. */
#pragma once

#include "common/perf/record.h"

struct thread;
struct object;
struct stack;

struct branch {
    uint64_t from, to;       /* locations */
    uint64_t from_ip, to_ip; /* addresses in the process */
    struct branch_flags flags;
};

/* A count times the scale is in the unit, which may be "". Equal counters are one pointer. */
struct counter {
    const char *name, *unit;
    double scale;
};

#define MOST_READINGS 64

struct reading {
    const struct counter *counter;
    uint64_t change; /* as counted, since the previous sample */
};

/* What only some sources give, or only some commands want. */
struct event_details {
    const char *name;    /* of the event that was sampled */
    const char *command; /* the thread's name at the time */
    uint64_t ip, period;
    uint64_t data_source, physical_address;
    uint64_t join, route;
    uint32_t latency; /* in cycles; 0 if unknown */
    unsigned branch_count, reading_count;
    const struct branch *branches; /* newest first */
    const struct reading *readings;
    /* The nanoseconds since the previous sample for which the counters were wanted, and for which
     * they had the PMU. Both are 0 if that is unknown. */
    uint64_t enabled, running;
    bool in_kernel;
    bool exact;    /* the location is that of the sampled instruction, and not the one after */
    bool unmapped; /* the code or the data lies in no known mapping */
};

/* A sample of any origin. The fields are those of struct sample_record. */
struct event {
    uint64_t time, location, instruction, address;
    const struct thread *thread;
    const struct object *object; /* may be NULL */
    const struct stack *callers; /* may be NULL */
    /* Lasts only while a sink is called. In a profile it is NULL unless the analysis has a use for
     * it. */
    const struct event_details *details;
    uint32_t weight; /* what it stands for, in the profile's measure; 0 if it is no such sample */
    uint32_t stack_offset, ran;
    uint16_t cpu, size, flags;
    uint8_t origin;
    bool undecoded;
    bool waited;
    int16_t word; /* ORIGIN_WATCH: the watched word's distance from `address` */
};

/* Readers hand over events one by one, in order of time unless `any_order` is set. They may do so
 * on another thread, while they change nothing in the profile but its `damage`. */
struct sink {
    void (*take)(void *context, const struct event *event);
    void *context;
    /* Lets a reader finish one thread before it starts the next. That saves merging them, and keeps
     * what the sink knows of the thread in the cache. */
    bool any_order;
};

static inline bool is_hit(const struct event *event) {
    return event->origin == ORIGIN_WATCH || event->origin == ORIGIN_PROBE;
}

/* Without CPU numbers, threads are taken to have a CPU each. */
static inline bool ran_apart(const struct event *a, const struct event *b) {
    return a->thread != b->thread && (a->cpu != b->cpu || a->cpu == NO_CPU);
}
