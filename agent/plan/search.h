/* A search watches every word of a line in a thread of every role. A thread has too few watchpoints
 * for a whole line, so the words go in groups. Two groups are under way at a time, and two threads
 * of one role can do both in one round. */
#pragma once

#include "agent/plan/activity.h"
#include "agent/plan/round.h"
#include "agent/plan/targets.h"

word_set search_words(const struct search *search, unsigned half, uint64_t line_size,
                      unsigned watchpoints);

/* A thread's own role, and a further one that all have who were sampled near the line. Threads in
 * the same code often work on different data, so only those stand for each other there. */
uint64_t search_roles_of(const struct targets *targets, const struct activity *activity,
                         uint64_t line, unsigned slot);
/* Those of all the threads at work that could be a line's rivals. */
uint64_t search_roles(const struct targets *targets, const struct activity *activity,
                      const struct target *target);

/* Takes in a finished round. Returns whether that completes the search, which then starts anew. */
bool search_advance(const struct targets *targets, const struct activity *activity,
                    struct target *target, const struct round *round, unsigned watchpoints);
