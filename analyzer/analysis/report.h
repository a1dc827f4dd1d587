/* The result of the analysis, which is all that a view may read. */
#pragma once

#include "analyzer/analysis/observation.h"
#include "analyzer/naming/data.h"

#define PLURAL(count) ((count) == 1 ? "" : "s")

struct named_thread {
    const struct thread *thread;
    const char *name;
};

/* What one place in the code does to some bytes of a line. */
struct reported_access {
    struct data_name data;
    const struct object *object;   /* may be NULL */
    uint64_t bytes, written_bytes; /* a bit for each byte of the line */
    unsigned offset, size;         /* from the first of them to the last */
    uint8_t flags;
    GArray *frames;     /* struct source_frame: the access, then its callers as far as the user's */
    GArray *allocation; /* struct source_frame, from the user's innermost outwards */
    GArray *threads;    /* struct named_thread */
    double time;
    uint64_t samples, hits;
    bool borrowed; /* some of its samples have their address from breakpoints */
};

struct reported_line {
    uint64_t address; /* in the first process seen on it */
    double time;
    GPtrArray *accesses; /* in order of offset */
};

struct finding {
    enum sharing kind;
    double time, cpu_share;
    double estimated_time; /* the part of `time` that is on lines which were not watched */
    bool watched;          /* confirmed by watchpoints */
    unsigned line_count;
    GPtrArray *lines; /* the costliest of them */
    const char *advice;
};

enum conclusion { CONCLUSION_FALSE_SHARING, CONCLUSION_CLEAN, CONCLUSION_UNKNOWN };

struct totals {
    uint64_t samples, lost_samples, hits, accompanied_samples, foreign_code_samples;
    unsigned threads, unsampled_threads, busy_threads, processes;
    unsigned lines, watched_lines, shared_lines;
    double cpu_time, sampled_time, collector_time, unsampled_time, duration;
    double unsettled_time;      /* on lines that several threads use, but that were not watched */
    double minor_false_sharing; /* the share of it in findings too small to list */
};

struct report {
    const struct profile *profile;
    struct namer *namer;
    const char *program;    /* the one with most CPU time, and not a wrapper that started it */
    const char *executable; /* its path, or NULL */
    double least_share;
    struct totals totals;
    GPtrArray *findings; /* costliest first */

    enum conclusion conclusion;
    const char *reason; /* with CONCLUSION_UNKNOWN, a short key such as "one-thread" */
    char *headline;
    char *explanation;
    GPtrArray *warnings;
};
