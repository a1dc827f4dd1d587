/* Turns the `events` setting into groups that are read at each clock sample. */
#pragma once

#include "common/perf/plan.h"
#include "common/perf/refusal.h"

/* Fills an empty plan, from the PMUs that `root` describes. `zen` is as zen_generation() gives
 * it. Nothing is opened. Fails with the cause. */
bool counters_plan(struct plan *plan, const char *root, unsigned zen, const char *events,
                   uint32_t stack_size, char explanation[EXPLANATION_SIZE]);

/* Likewise for this machine, but only if the calling thread can open them. On failure, or with no
 * events, the plan has just the clock. */
bool counters_choose(struct plan *plan, const char *events, uint32_t stack_size,
                     char explanation[EXPLANATION_SIZE]);

/* Why the kernel gave `error` for an event in its group. */
void counters_explain_refusal(const struct planned_event *event, int error, bool opens_alone,
                              char explanation[EXPLANATION_SIZE]);
