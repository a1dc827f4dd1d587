/* When each thread ran, in what company, and in what code. */
#pragma once

#include "analyzer/model/profile.h"

#define ROLE_COUNT 63

/* Threads that are sampled most in the same function have one role. */
struct thread_facts {
    uint64_t first_sample, last_sample;
    unsigned role;
    uint64_t plays; /* a bit for its role, and for each other whose function it runs too */
};

enum company {
    COMPANY_CONCURRENT = 1, /* another thread was running on another CPU */
    /* Another was at work around then, on any CPU: in the same process, or in any. */
    COMPANY_IN_PROCESS = 2,
    COMPANY_ON_MACHINE = 4,
};

struct threads {
    double *times; /* as sampled; by the thread's index, like the facts */
    struct thread_facts *facts;
    uint8_t *company; /* of each event */
    uint64_t concurrent_samples;
    uint64_t *concurrent_by_input;
};

struct threads threads_describe(const struct profile *profile);
void threads_clear(struct threads *threads);

struct wanted_threads {
    const uint8_t *marks; /* by the thread's index */
    uint8_t mark;
    unsigned enough; /* the count stops there */
    bool short_of_cpus;
};

/* How many of those with the mark were running on other CPUs at a clock sample's time. */
unsigned threads_count_running(const struct profile *profile, const struct event *sample,
                               struct wanted_threads wanted);
