/* Runs the planner's rounds. This follows agent/watch/rounds.c and breakpoints.c. */
#pragma once

#include "tests/simulator/agent.h"

void watching_open_rounds(struct agent *agent, uint64_t now);
void watching_close_rounds(struct agent *agent, uint64_t now, bool all);
void watching_start_due_rounds(struct agent *agent, uint64_t now);
/* Of the first round that waits to be armed, or 0. */
uint64_t watching_due_time(const struct agent *agent);
bool watching_has_rounds(const struct agent *agent);

/* Returns NULL if the thread was in no round at that time. */
struct running_round *watching_round_of(struct agent *agent, unsigned slot, uint64_t time,
                                        unsigned *watcher);
