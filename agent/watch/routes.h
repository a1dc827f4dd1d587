/* Finds out which way a thread comes to a contended access, where its code allows several.
 * Each way into one join gets an execute breakpoint, and the latest to be hit before the access is
 * the answer. */
#pragma once

#include "agent/resolve/functions.h"
#include "common/code/flow.h"

#define ROUTE_HITS 16

/* A thread's latest watchpoint hit. */
struct last_hit {
    uint64_t word, instruction;
    uint32_t callers;
};

struct routes {
    struct decision join; /* without routes if there is none to observe */
    unsigned hits[MOST_ROUTES];
    uint64_t latest; /* 0 while it is not known */
    bool spent;
};

/* Takes the joins on the way to a hit in turn, the nearest first. */
struct routes routes_choose(struct functions *functions, const struct last_hit *hit, unsigned turn);
/* Whether the copy of the stack ended before the thread's first frame. */
bool routes_lack_callers(const struct last_hit *hit);
/* Returns false if the breakpoint is none of theirs. */
bool routes_note_hit(struct routes *routes, uint64_t pc, bool all_armed);
