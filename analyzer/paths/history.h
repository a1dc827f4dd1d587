/* The tree of `perf report --branch-history`: for each sampled line, what ran before it. */
#pragma once

#include "analyzer/paths/steps.h"

/* One end of a recorded branch, a caller, or an inferred step. */
struct history_node {
    struct history_node *parent, *first_child, *next; /* the heaviest child is the first */
    uint64_t location, ip;
    const struct path_step *step; /* if it was inferred */
    enum node_kind { NODE_SAMPLE, NODE_TO, NODE_FROM, NODE_CALLER, NODE_STEP } kind;
    double weight;
    /* NODE_FROM: sums over its records. A loop's are on its newest branch. */
    uint64_t records, mispredicted, predicted, aborted;
    uint64_t cycles, timed;
    uint64_t loops, iterations, loop_cycles, timed_iterations;
};

struct history {
    struct history_node root; /* its children are the sampled lines */
    bool is_recorded;
    bool is_cut; /* there were too many different chains to keep all of them whole */
    uint64_t samples;
};

struct history *history_new(struct namer *namer, const struct profile *profile);
void history_free(struct history *history);

/* The function of a sink. Once a sample has branch records, those without no longer count. */
void history_add(void *history, const struct event *event);
/* Infers paths where none were recorded, drops what has less than that share, and sorts the rest.
 */
void history_finish(struct history *history, double least_share);
