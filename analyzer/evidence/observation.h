/* What some threads were doing to one line during a short time: a round, or a window of samples. */
#pragma once

#include "analyzer/evidence/lines.h"
#include "common/sharing/overlap.h"

/* No round or window comes near this, unless the recording is damaged. */
#define MOST_USES 4096

/* One thread's reading, or writing, of the same bytes. */
struct use {
    byte_set bytes;
    byte_set met; /* the bytes that other threads used in an overlap with it */
    const struct site *site;
    double rate;     /* accesses for each second that the thread runs */
    unsigned thread; /* an index into the observation's threads */
    uint16_t flags;
    uint16_t only_cpu;                /* 1 more than the one CPU that it is made on, or 0 */
    unsigned overlaps[OVERLAP_KINDS]; /* its hits or samples, by the overlap that they end */
    unsigned harmless_overlaps;       /* the proofs among them that are not `apart` */
};

struct observed_thread {
    const struct thread *thread;
    const struct watch *watch; /* NULL in a window of samples */
    word_set words;            /* those on which an access would have been seen */
    double rate;               /* of its busiest use */
    double surest_rate;        /* see struct word_rates */
};

enum observation_kind { OBSERVED_BY_ROUND, OBSERVED_BY_OVERLAP_TEST, OBSERVED_BY_SAMPLES };

struct observation {
    enum observation_kind kind;
    uint64_t time;
    GArray *threads, *uses; /* the uses are in order of thread */
};

/* Returns an array for struct observation. */
GArray *observations_new(void);
struct observation observation_new(enum observation_kind kind, uint64_t time);

/* Returns the thread's index, and adds it if it is new. */
unsigned observation_add_thread(struct observation *observation, const struct thread *thread);
/* Merges it with a like one. */
void observation_add_use(struct observation *observation, struct use added);
/* Takes it, once it is complete. */
void observations_add(GArray *observations, struct observation observation);

static inline struct observed_thread *observed_thread(const struct observation *observation,
                                                      unsigned index) {
    return &g_array_index(observation->threads, struct observed_thread, index);
}

/* A use's rate beside that of its thread's busiest. */
static inline double use_prominence(const struct observation *observation, const struct use *use) {
    return use->rate / MAX(observed_thread(observation, use->thread)->rate, 1);
}
