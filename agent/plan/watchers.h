/* Chooses a round's threads, and the words or instructions that each watches. */
#pragma once

#include "agent/plan/activity.h"
#include "agent/plan/round.h"
#include "agent/plan/targets.h"

struct resources {
    const struct activity *activity;
    const struct targets *targets;
    unsigned watchpoints; /* that a thread can have at once */
    uint64_t trap_time;
    unsigned *rotation; /* the slot at which the next look for other threads starts */
};

/* These fill in a round that has its kind, address and line size. A search that another process
 * announced has its words too. They return false if the threads that it needs are idle, or in other
 * rounds. */
bool watchers_choose(struct resources resources, struct target *target, struct round *round);
bool watchers_choose_for_site(struct resources resources, const struct site *site,
                              struct round *round);
