/* The result of the analysis, which views read. */
#pragma once

#include "analyzer/metrics/metrics.h"
#include "analyzer/model/interval.h"
#include "analyzer/naming/data.h"
#include "analyzer/paths/paths.h"
#include "analyzer/verdict/verdicts.h"

#define PLURAL(count) ((count) == 1 ? "" : "s")

/* What shares are shares of. Every "time" below is in this measure. */
static inline const char *measure_words(const struct profile *profile) {
    return profile->measure == MEASURE_TIME ? "CPU time" : "sampled latency";
}

/* For printing it as a percentage with two digits. */
static inline int share_decimals(double share) {
    return share < 0.095 ? 1 : 0;
}

static inline struct data_name name_touch(struct namer *namer, const struct touch *touch,
                                          const struct object *object) {
    return name_data(namer, &(struct data_access){touch->event, object, touch->address,
                                                  byte_span(touch->bytes),
                                                  touch->address - touch->source->address});
}

struct named_thread {
    const struct thread *thread;
    const char *name;
};

/* What the hardware said about an access. */
struct memory_samples {
    uint64_t count, hitm, peer;
    uint64_t timed, cycles; /* those with a latency, and its sum */
};

/* What one place in the code does to some bytes of a line. */
struct reported_access {
    struct data_name data;
    const char *identity;         /* see identity.h */
    const struct object *object;  /* may be NULL */
    struct object inferred_block; /* may be that object */
    byte_set bytes, written_bytes;
    unsigned offset, size; /* from the first of them to the last */
    uint16_t flags;
    GArray *frames;     /* struct source_frame: the access, then its callers as far as the user's */
    GArray *allocation; /* struct source_frame, from the user's innermost outwards */
    GArray *threads;    /* struct named_thread */
    GPtrArray *events;  /* those that show it on the line */
    GArray *paths;      /* struct code_path; NULL unless the line is listed */
    double time;        /* lost on this run */
    double weight;      /* that, and what is expected on more CPUs */
    uint64_t samples, hits;
    struct memory_samples memory;
    bool borrowed; /* some of its samples have their address from breakpoints */
};

struct reported_line {
    struct place place;
    uint64_t size;
    uint64_t address; /* in the first process seen on it */
    double time, weight;
    GPtrArray *accesses; /* in order of offset */
};

/* Each list holds struct named_thread. A writer is not listed again for its reads. */
struct field_users {
    const struct field *field;
    GArray *readers, *writers;
};

struct layout {
    const struct type *type;
    int64_t start; /* of the costliest instance, from the start of the line */
    uint64_t line_size;
    GArray *fields; /* struct field_users */
};

/* How many times as fast the program may get; both 0 if unknown. */
struct gain {
    double low, high;
};

enum shown_by {
    SHOWN_BY_WATCHPOINTS,
    SHOWN_BY_SAMPLES,
    SHOWN_BY_OWNERSHIP, /* the threads hardly ran together, so the cost is only expected */
};

/* Shares are of the whole recording's time, unless they are a thread's. */
struct cost {
    enum shown_by shown_by;
    double time, share; /* lost on this run */
    struct interval range;
    double wait_share; /* with what the processor may hide */
    /* The part of `time` that is on lines which were not judged themselves. */
    double estimated_time;
    double samples;
    double process_time; /* all that its threads' processes used */
    /* The share with a CPU for every thread; 0 unless most of the time they lacked one. */
    double expected;
    struct interval expected_range;
    /* Of a thread's own time, from how often it comes; 0 unless that is significant. */
    double expected_thread_share;
    const struct thread *worst_thread; /* NULL if none has enough samples */
    double thread_share, least_thread_share;
};

/* What findings are ranked and gated by. */
static inline double cost_weight(const struct cost *cost) {
    return MAX(cost->share, cost->expected_range.low);
}

static inline double cost_thread_weight(const struct cost *cost) {
    return MAX(cost->least_thread_share, cost->expected_thread_share);
}

struct finding {
    enum sharing kind;
    struct cost cost;
    struct named_thread worst_thread;
    double true_share; /* beside false sharing, in the same data */
    GPtrArray *contentions[SHARING_KINDS];
    unsigned line_count;
    GPtrArray *lines;      /* the costliest of them */
    struct layout *layout; /* may be NULL */
    GArray *timeline;      /* these two cover all its lines, and are NULL without `breakdown` */
    struct matrix *matrix;
    struct gain gain;
    const char *advice;
    GArray *metrics; /* struct metric_value, over its own samples */
};

struct latent {
    struct latent_party {
        struct data_name data;
        struct named_thread thread;
        struct source_frame allocation;
    } parties[2];
    uint64_t distance;
    double cpu_share;
};

struct field_total {
    const char *name;
    uint64_t offset, samples;
    double share; /* of the sampled time */
    uint16_t flags;
};

struct type_total {
    const char *name;
    uint64_t size; /* 0 if it is only a heading */
    double share;
    GArray *fields; /* costliest first */
};

enum conclusion { CONCLUSION_FALSE_SHARING, CONCLUSION_CLEAN, CONCLUSION_UNKNOWN };

struct totals {
    uint64_t samples, memory_samples, hits;
    /* These count only what the analysis kept. */
    uint64_t kept_samples, concurrent_samples, undecoded_samples, store_samples;
    uint64_t access_samples, named_samples, address_samples,
        named_address_samples; /* by type only */
    unsigned threads, unsampled_threads, busy_threads, processes;
    unsigned lines, watched_lines;
    double cpu_time, sampled_time, collector_time, unsampled_time, duration;
    double agent_time; /* the collector's, the clock samples' and the hits'; 0 if not known */
    double least_visible_share; /* a smaller finding may have been missed */
    double minor_false_sharing; /* the share of it in findings too small to list */
};

struct options {
    double least_share; /* of their processes' CPU time, for findings to be listed */
    uint64_t line_size; /* 0 for the recording's */
    bool latent, by_type;
    const struct metrics *metrics; /* may be NULL */
    bool breakdown;                /* of each finding, by time and by pair of threads */
};

struct report {
    const struct profile *profile;
    struct namer *namer;
    const char *program;    /* the one with most CPU time, and not a wrapper that started it */
    const char *executable; /* its path, or NULL */
    struct options options;
    struct totals totals;
    struct evidence *evidence;
    struct verdicts *verdicts;
    double *process_times;       /* by space */
    GPtrArray *findings, *types; /* costliest first */
    GArray *latent;

    enum conclusion conclusion;
    const char *reason; /* with CONCLUSION_UNKNOWN, a short key such as "one-thread" */
    char *headline;
    char *explanation;
    char *doubt;  /* why findings may be missing, even if there are some; or NULL */
    bool unnamed; /* the program was gone or rebuilt */
    GPtrArray *warnings;
};
