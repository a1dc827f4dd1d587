/* Which line or instruction gets the next round. */
#pragma once

#include "agent/plan/planner.h"

struct bid {
    enum priority {
        PRIORITY_NONE,
        PRIORITY_ROUTINE,    /* in proportion to sampled time */
        PRIORITY_URGENT,     /* a costly line or site has no verdict yet */
        PRIORITY_UNFINISHED, /* a follow-up that matters less */
        PRIORITY_LARGE,      /* left unjudged, it would keep the program from being called clean */
        PRIORITY_FOLLOW_UP,  /* the line's last round left a question open */
        PRIORITY_FIRST,      /* a costly suspect's first measure and its follow-ups */
    } priority;
    uint64_t score; /* within the priority */
    struct target *target;
    struct site *site; /* for a round of execute breakpoints */
};

/* The less credit is left, the higher the priority must be. It is PRIORITY_NONE if there is no bid.
 */
struct bid bids_find_best(struct planner *planner);
