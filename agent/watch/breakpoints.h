/* The kernel's side of a round: its events, and what the scheduler says of its threads. */
#pragma once

#include "agent/watch/rounds.h"

/* Times a trap. Returns false if there can be no round now. */
bool breakpoints_calibrate(struct rounds *rounds);

/* Drops from the plan those that are refused. */
void breakpoints_open(struct rounds *rounds, struct open_round *round);
/* Leaves the start time 0 if the round is not worth starting now. */
void breakpoints_start(struct open_round *round);
/* Brings the watchers' CPU time and state up to date. */
void breakpoints_poll(struct open_round *round, uint64_t now);
void breakpoints_close(const struct subject *subject, struct watch *watch);

/* Whether its thread has blocked or yielded in an overlap test. */
bool watch_has_waited(const struct watch *watch);
