/* The threads and the hits of one round. */
#pragma once

#include "analyzer/evidence/lines.h"
#include "common/sharing/overlap.h"

/* Far more than the agent allows, so that only a damaged recording has its round cut short. */
#define MOST_ROUND_THREADS 1024
#define MOST_ROUND_HITS 4096
#define MOST_ROUND_EVENTS (1 << 20)

struct round_hit {
    const struct event *event;
    const struct touch *touch; /* NULL unless the round is on a line */
    unsigned thread;           /* an index into the round's watches */
    enum overlap overlap;      /* as in struct overlap_hit, like the next */
    bool apart;                /* with the hit before it */
};

struct round_hits {
    const struct watch *watches; /* one for each thread */
    unsigned thread_count;
    uint64_t start, end;
    GArray *hits; /* in order of time */
};

/* Takes the round at index `*at` of the watches, and moves that past it. */
struct round_hits round_hits_new(const GArray *watches, guint *at);
void round_hits_clear(struct round_hits *round);

/* Ignores the hit of a thread that is not in the round. */
void round_hits_add(struct round_hits *round, const struct event *event, const struct touch *touch);
void round_hits_find_overlaps(struct round_hits *round);

/* The time of one trap in a thread. Unless it was timed there, the gaps between its hits give an
 * upper bound, and so does `slowest` times what the collector measured. */
double round_hits_trap_time(const struct round_hits *round, unsigned thread, double slowest);

static inline struct round_hit *round_hit(const struct round_hits *round, guint index) {
    return &g_array_index(round->hits, struct round_hit, index);
}
