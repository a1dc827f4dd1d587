/* Chooses a round's threads, and the words or instructions that each watches. */
#pragma once

#include "agent/plan/activity.h"
#include "agent/plan/round.h"
#include "agent/plan/targets.h"

struct resources {
    const struct activity *activity;
    unsigned watchpoints; /* that a thread can have at once */
    uint64_t trap_time;
    unsigned *rotation; /* the slot at which the next look for other threads starts */
};

/* The words of a line that its search has come to. */
word_set search_words(const struct target *target, uint64_t line_size, unsigned watchpoints);
/* The roles that have yet to be watched on those. */
uint64_t search_roles_left(const struct target *target, const struct activity *activity);

/* These fill in a round that has its kind, address and line size, and a search that has its words.
 * They return false if the threads that it needs are idle, or in other rounds. */
bool watchers_choose(struct resources resources, struct target *target, struct round *round);
bool watchers_choose_for_site(struct resources resources, const struct site *site,
                              struct round *round);
