/* Folds the repeats of loops out of a sample's branch records. */
#pragma once

#include "analyzer/model/event.h"

struct folded_branch {
    const struct branch *branch;
    /* On a loop's newest branch: its whole rounds, and the cycles of those that have them all. */
    unsigned iterations, timed_iterations;
    uint64_t cycles;
};

/* Keeps the newest round of each loop. Returns how many branches are left. */
unsigned loops_fold(const struct event_details *sample, struct folded_branch folded[MOST_BRANCHES]);
