/* The events that are opened for each thread. */
#pragma once

#include "common/perf/event_names.h"
#include "common/perf/events.h"
#include "linesman/format.h"

#define MOST_PLANNED 32
/* Counters come first in a plan, as one group for each kind of core. Each group's events stand
 * together and include a clock, whose samples read them. The rest of a plan needs this much room.
 */
#define MOST_CORE_GROUPS 2
#define ROOM_FOR_SOURCES 8
#define NO_LEADER (-1)

enum role {
    ROLE_CLOCK,
    ROLE_COUNTER,
    ROLE_MEMORY,
    ROLE_SPE, /* samples memory too, but into an AUX area */
    ROLE_BRANCHES,
    ROLE_COMPANION, /* only counts, because the hardware wants it beside another event */
};

struct planned_event {
    struct perf_event_attr attributes;
    enum role role;
    int leader; /* the index of an earlier event */
    /* Only an event with a name has its count recorded. The count times the scale is in the unit.
     */
    char name[EVENT_NAME_SIZE], unit[16];
    double scale;
    uint64_t processor; /* ROLE_SPE: the cores' MIDR_EL1 */
};

struct plan {
    unsigned count;
    struct planned_event events[MOST_PLANNED];
};

/* Returns its index. There must be room. */
static inline int plan_add(struct plan *plan, enum role role, int leader,
                           struct perf_event_attr attributes) {
    attributes.disabled = leader == NO_LEADER; /* the others start with their leader */
    plan->events[plan->count] = (struct planned_event){attributes, role, leader, .scale = 1};
    return (int)plan->count++;
}

/* It samples by CPU time, at a period that is given when it is opened. */
static inline int plan_add_clock(struct plan *plan, int leader, uint32_t stack_size) {
    struct perf_event_attr clock = event_with_registers(stack_size);
    clock.type = PERF_TYPE_SOFTWARE;
    clock.config = PERF_COUNT_SW_TASK_CLOCK;
    return plan_add(plan, ROLE_CLOCK, leader, clock);
}

static inline unsigned plan_clock_count(const struct plan *plan) {
    unsigned count = 0;
    for (unsigned i = 0; i < plan->count; i++)
        count += plan->events[i].role == ROLE_CLOCK;
    return count;
}

static inline bool plan_records_switches(const struct plan *plan) {
    for (unsigned i = 0; i < plan->count; i++) {
        if (plan->events[i].attributes.context_switch)
            return true;
    }
    return false;
}
