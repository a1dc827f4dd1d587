/* The one kind of event that every source ends in. */
#pragma once

#include "common/perf/record.h"

struct thread;
struct object;
struct stack;

/* What only some sources give, or only some commands want. */
struct event_details {
    const char *name;    /* of the event that was sampled */
    const char *command; /* the thread's name at the time */
    uint64_t ip, period;
    uint64_t data_source, physical_address;
    uint32_t latency; /* in cycles; 0 if unknown */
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
    uint32_t stack_offset;
    uint16_t cpu, size, flags;
    uint8_t origin;
    bool undecoded;
    int16_t word; /* ORIGIN_WATCH: the watched word's distance from `address` */
};

/* Readers hand over events one by one, in order of time. */
struct sink {
    void (*take)(void *context, const struct event *event);
    void *context;
};

static inline bool is_hit(const struct event *event) {
    return event->origin == ORIGIN_WATCH || event->origin == ORIGIN_PROBE;
}

/* Without CPU numbers, threads are taken to have a CPU each. */
static inline bool ran_apart(const struct event *a, const struct event *b) {
    return a->thread != b->thread && (a->cpu != b->cpu || a->cpu == NO_CPU);
}
