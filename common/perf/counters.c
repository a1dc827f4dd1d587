#include "common/perf/counters.h"

#include <stdio.h>

bool counters_choose(struct plan *plan, const char *events, uint32_t stack_size,
                     char explanation[EXPLANATION_SIZE]) {
    plan_add_clock(plan, NO_LEADER, stack_size);
    snprintf(explanation, EXPLANATION_SIZE, "this version cannot read counters");
    return !*events;
}
