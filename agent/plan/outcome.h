/* Learns from a finished round what its line or instruction needs next. The verdict itself is the
 * analyzer's, from the recorded hits. */
#pragma once

#include "agent/plan/activity.h"
#include "agent/plan/round.h"
#include "agent/plan/targets.h"

/* Returns whether the round is the first to find two threads on different bytes of its line. */
bool outcome_apply(struct targets *targets, const struct activity *activity, struct round *round,
                   unsigned watchpoints, uint64_t trap_time);

bool outcome_wants_overlap_test(struct targets *targets, struct target *target);
