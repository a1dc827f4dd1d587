/* Counts every sample by cache line, and within a line by offset and code, as `perf c2c` does. */
#pragma once

#include "analyzer/model/data_source.h"
#include "analyzer/model/profile.h"

/* What tells the rows of one offset apart. */
enum coalescing { BY_PID = 1, BY_TID = 2, BY_CODE = 4, BY_MODULE = 8 };

struct tally_options {
    uint64_t line_size;
    unsigned coalescing;
    bool callers;
};

struct tally {
    uint32_t counts[COUNT_KINDS];
    uint32_t hits; /* of watchpoints */
    uint64_t cost; /* nanoseconds where there are clock samples, else cycles, or else samples */
};

struct physical {
    uint64_t latest;
    uint64_t nodes; /* a bit for each of the first 64 */
    uint32_t changes;
};

/* A load counts for the first of these that it is. */
enum latency_kind {
    LATENCY_REMOTE_HITM,
    LATENCY_LOCAL_HITM,
    LATENCY_REMOTE_PEER,
    LATENCY_LOCAL_PEER,
    LATENCY_LOAD,
    LATENCY_KINDS
};

/* One thread's samples on one CPU. */
struct user {
    const struct thread *thread;
    uint32_t cpu, samples, stores;
    uint32_t loads[LATENCY_LOAD];
};

struct c2c_row {
    struct c2c_row_key {
        struct c2c_line *line;
        uint64_t offset, code, task;
    } key;
    struct c2c_row *next;
    struct tally tally;
    struct physical physical;
    double mean_cycles[LATENCY_KINDS];
    uint32_t loads[LATENCY_KINDS];
    uint32_t user_count;
    struct user *users;   /* by CPU and thread */
    GHashTable *callers;  /* sample counts by stack; may be NULL */
    struct event example; /* without details */
    uint64_t ip;
};

struct c2c_line {
    struct place place;
    bool in_kernel; /* the code that touched it */
    bool several_threads;
    uint64_t address;
    struct tally tally;
    struct physical physical;
    struct c2c_row *rows;
};

struct c2c_tally {
    const struct profile *profile;
    struct tally_options options;
    struct tally total;
    uint64_t memory_samples;
    bool has_clock, has_physical, has_latency;
    GPtrArray *lines;
    GHashTable *lines_by_place, *rows;
    GPtrArray *blocks, *caller_tables; /* what the lines and rows are made of */
    size_t block_left;
};

struct c2c_tally *c2c_tally_new(const struct profile *profile, struct tally_options options);
void c2c_tally_free(struct c2c_tally *tally);
/* The function of a sink. */
void c2c_tally_add(void *tally, const struct event *event);

void tally_add(struct tally *sum, const struct tally *part);
uint64_t tally_count(const struct tally *tally, count_set counts);

/* Without hardware samples, the records are clock samples, and have no data source. */
static inline bool has_hardware_samples(const struct profile *profile) {
    return profile->from_perf || profile->source != SOURCE_CLOCK;
}
