/* Counts every sample by cache line, and within a line by offset and code, as `perf c2c` does.
 *
 * A line and its rows take hundreds of bytes, and most lines of a large recording have a sample or
 * two and are never shown. So a line starts as an entry whose samples wait in the backlog. They are
 * counted into rows once they are many, or when the line is asked for. */
#pragma once

#include "analyzer/c2c/backlog.h"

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
    uint64_t address;
    struct tally tally;
    struct physical physical;
    struct c2c_row *rows;
};

/* What every line has. */
struct line_entry {
    uint64_t offset; /* with the space, its place */
    uint32_t space;
    uint32_t first_thread; /* its index */
    uint32_t where;        /* its newest sample in the backlog, or else its index in `counted` */
    uint16_t waiting;      /* how many samples it has in the backlog; 0 once they are counted */
    bool in_kernel : 1;
    bool several_threads : 1;
    bool snooped : 1; /* it has a HITM or a peer snoop */
};

struct c2c_tally {
    const struct profile *profile;
    struct tally_options options;
    struct tally total;
    uint64_t memory_samples;
    bool has_clock, has_physical, has_latency;
    GPtrArray *lines;   /* struct line_entry */
    GPtrArray *counted; /* struct c2c_line */
    struct backlog *backlog;
    GHashTable *lines_by_place, *rows;
    GPtrArray *blocks, *caller_tables; /* what the lines and rows are made of */
    size_t block_left;
};

struct c2c_tally *c2c_tally_new(const struct profile *profile, struct tally_options options);
void c2c_tally_free(struct c2c_tally *tally);
/* The function of a sink. */
void c2c_tally_add(void *tally, const struct event *event);

/* The line with its rows, which are made now if they were not before. */
const struct c2c_line *c2c_line_of(struct c2c_tally *tally, struct line_entry *entry);
/* These two make no rows. */
struct tally c2c_line_tally(const struct c2c_tally *tally, const struct line_entry *entry);
uint64_t c2c_line_address(const struct c2c_tally *tally, const struct line_entry *entry);

void tally_add(struct tally *sum, const struct tally *part);
uint64_t tally_count(const struct tally *tally, count_set counts);

/* Without hardware samples, the records are clock samples, and have no data source. */
static inline bool has_hardware_samples(const struct profile *profile) {
    return profile->from_perf || profile->source != SOURCE_CLOCK;
}
