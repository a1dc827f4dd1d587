#include "common/perf/counters.h"

#include "common/perf/topdown.h"
#include "common/perf/typed_event.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The last entry stays free too: readings.c keeps the count of switches in its place. */
#define MOST_COUNTERS (MOST_PLANNED - ROOM_FOR_SOURCES - 1)
/* Intel's TopDown events are the pseudo-event 0, with unit masks from this one up. */
#define FIRST_SLOT_SHARE 0x8000

#define EXPLAIN(explanation, ...) (snprintf(explanation, EXPLANATION_SIZE, __VA_ARGS__), false)

struct planner {
    struct plan *plan;
    struct pmu cores[MOST_CORE_PMUS];
    unsigned core_count, zen;
    uint32_t stack_size;
    char *explanation;
    const struct pmu *core; /* of the group being planned; NULL if it is all software */
    unsigned leader;
};

static bool is_software(const struct perf_event_attr *event, uint64_t config) {
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static bool same_event(const struct perf_event_attr *a, const struct perf_event_attr *b) {
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2;
}

static bool encode(const struct planner *planner, const char *typed, const struct pmu *core,
                   struct planned_event *event) {
    return typed_event_encode(typed, core, planner->core_count > 1, event);
}

static bool check_topdown(const struct planner *planner) {
    if (!planner->core_count)
        typed_event_explain("topdown", NULL, 0, planner->explanation);
    for (unsigned i = 0; i < planner->core_count; i++) {
        if (!topdown_events(&planner->cores[i], planner->zen))
            return EXPLAIN(planner->explanation,
                           "'topdown' needs AMD Zen 4 or 5, or an Intel PMU with topdown events "
                           "in " PMU_DIRECTORY ", which VMs often lack");
    }
    return planner->core_count;
}

static bool check_event(const struct planner *planner, const char *typed, bool *needs_pmu) {
    struct planned_event event;
    if (encode(planner, typed, NULL, &event))
        return true;
    *needs_pmu = true;
    if (strcmp(typed, "topdown") == 0)
        return check_topdown(planner);
    for (unsigned i = 0; i < planner->core_count; i++) {
        if (encode(planner, typed, &planner->cores[i], &event))
            return true;
    }
    typed_event_explain(typed, planner->cores, planner->core_count, planner->explanation);
    return false;
}

static bool has_room(const struct planner *planner) {
    return planner->plan->count < MOST_COUNTERS ||
           EXPLAIN(planner->explanation,
                   "there are too many events; at most %u fit, task-clock included",
                   MOST_COUNTERS / (planner->core ? MAX(planner->core_count, 1) : 1));
}

static bool add_member(struct planner *planner, struct planned_event event) {
    struct plan *plan = planner->plan;
    for (unsigned i = planner->leader; i < plan->count; i++) {
        const struct planned_event *earlier = &plan->events[i];
        if (same_event(&earlier->attributes, &event.attributes) &&
            strcmp(earlier->name, event.name) == 0)
            return true;
    }
    if (!has_room(planner))
        return false;
    /* These happen in the kernel, and so would always be 0. */
    if (is_software(&event.attributes, PERF_COUNT_SW_CPU_MIGRATIONS))
        event.attributes.exclude_kernel = 0;
    if (is_software(&event.attributes, PERF_COUNT_SW_CPU_CLOCK))
        strcpy(event.unit, "ns");
    event.attributes.disabled = 0;
    event.role = ROLE_COUNTER;
    event.leader = (int)planner->leader;
    plan->events[plan->count++] = event;
    return true;
}

static bool add_typed(struct planner *planner, const char *typed) {
    struct planned_event event;
    /* On a hybrid processor it may be for the other kind of core. */
    return !encode(planner, typed, planner->core, &event) || add_member(planner, event);
}

static bool add_topdown(struct planner *planner) {
    for (const struct topdown_event *known = topdown_events(planner->core, planner->zen);
         known->name; known++) {
        struct planned_event event = {.attributes = event_basics(), .scale = known->scale};
        snprintf(event.name, sizeof event.name, "%s", known->name);
        if (known->terms ? !pmu_encode(planner->core, known->terms, &event.attributes)
                         : !encode(planner, known->name, planner->core, &event))
            return EXPLAIN(planner->explanation, "'topdown' needs %s, which this PMU lacks",
                           known->name);
        if (!add_member(planner, event))
            return false;
    }
    return true;
}

/* Since Ice Lake, `slots` has to lead any group that has it or the shares of it. */
static bool let_slots_lead(struct planner *planner) {
    struct plan *plan = planner->plan;
    struct planned_event slots, *events = plan->events;
    if (!encode(planner, "slots", planner->core, &slots))
        return true;
    unsigned at = plan->count;
    bool needed = false;
    for (unsigned i = planner->leader; i < plan->count; i++) {
        const struct perf_event_attr *event = &events[i].attributes;
        at = same_event(event, &slots.attributes) ? i : at;
        needed |=
            event->type == slots.attributes.type && (event->config & ~0xf00ULL) == FIRST_SLOT_SHARE;
    }
    if (at == plan->count && !needed)
        return true;
    if (at == plan->count && !add_member(planner, slots))
        return false;
    slots = events[at];
    memmove(&events[planner->leader + 1], &events[planner->leader],
            (at - planner->leader) * sizeof *events);
    events[planner->leader] = slots;
    for (unsigned i = planner->leader; i < plan->count; i++) {
        events[i].leader = i == planner->leader ? NO_LEADER : (int)planner->leader;
        events[i].attributes.disabled = i == planner->leader;
    }
    return true;
}

/* A group of only software events would run on the other kind of core too, and sample twice. */
static bool bind_to_core(struct planner *planner) {
    struct planned_event cycles;
    if (planner->core_count == 1)
        return true;
    for (unsigned i = planner->leader; i < planner->plan->count; i++) {
        if (planner->plan->events[i].attributes.type != PERF_TYPE_SOFTWARE)
            return true;
    }
    encode(planner, "cycles", planner->core, &cycles);
    *cycles.name = '\0';
    return add_member(planner, cycles);
}

static bool add_group(struct planner *planner, const struct pmu *core, const char *events) {
    struct plan *plan = planner->plan;
    planner->core = core;
    if (!has_room(planner))
        return false;
    planner->leader = (unsigned)plan_add_clock(plan, NO_LEADER, planner->stack_size);
    struct planned_event *clock = &plan->events[planner->leader];
    strcpy(clock->name, "task-clock");
    strcpy(clock->unit, "ns");
    clock->attributes.sample_type |= PERF_SAMPLE_READ;
    clock->attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    char typed[TYPED_EVENT_SIZE];
    while (typed_event_next(&events, typed, planner->explanation) && *typed) {
        if (!(strcmp(typed, "topdown") == 0 ? add_topdown(planner) : add_typed(planner, typed)))
            return false;
    }
    /* The kernel's count of switches leaves out its own code, and so is 0. Its records of them
     * take no privilege, and one event's are enough. */
    for (unsigned i = 0; planner->leader == 0 && i < plan->count; i++)
        clock->attributes.context_switch |=
            is_software(&plan->events[i].attributes, PERF_COUNT_SW_CONTEXT_SWITCHES);
    return !core || (bind_to_core(planner) && let_slots_lead(planner));
}

bool counters_plan(struct plan *plan, const char *root, unsigned zen, const char *events,
                   uint32_t stack_size, char explanation[EXPLANATION_SIZE]) {
    struct planner planner = {
        .plan = plan, .zen = zen, .stack_size = stack_size, .explanation = explanation};
    planner.core_count = pmu_find_cores(root, planner.cores);
    bool needs_pmu = false;
    char typed[TYPED_EVENT_SIZE];
    for (const char *rest = events; *rest;) {
        if (!typed_event_next(&rest, typed, explanation) ||
            (*typed && !check_event(&planner, typed, &needs_pmu)))
            return false;
    }
    if (!needs_pmu)
        return add_group(&planner, NULL, events);
    for (unsigned i = 0; i < planner.core_count; i++) {
        if (!add_group(&planner, &planner.cores[i], events))
            return false;
    }
    return true;
}

void counters_explain_refusal(const struct planned_event *event, int error, bool opens_alone,
                              char explanation[EXPLANATION_SIZE]) {
    enum { ANY_THREAD = 1 << 21 };
    const struct perf_event_attr *attributes = &event->attributes;
    const char *name = *event->name ? event->name : "cycles";
    if (error == EACCES && attributes->type == PERF_TYPE_RAW && (attributes->config & ANY_THREAD))
        snprintf(explanation, EXPLANATION_SIZE,
                 "with SMT on, '%s' counts both threads of a core (any=1), so there is no TopDown "
                 "for one thread; turn SMT off, or count whole cores with CAP_PERFMON or: sudo "
                 "sysctl kernel.perf_event_paranoid=0",
                 name);
    else if (error == EACCES && !attributes->exclude_kernel)
        snprintf(explanation, EXPLANATION_SIZE,
                 "'%s' happens in the kernel, so it needs CAP_PERFMON or: sudo sysctl "
                 "kernel.perf_event_paranoid=1",
                 name);
    else if (event->role == ROLE_CLOCK || error == EACCES || error == EPERM)
        refusal_explain(REFUSED_EVENT, error, explanation);
    else if (opens_alone)
        snprintf(explanation, EXPLANATION_SIZE,
                 "there are too many events: the PMU has no counter left for '%s'", name);
    else
        snprintf(explanation, EXPLANATION_SIZE, "the kernel cannot count '%s' on this machine: %s",
                 name, error_text(error));
}

/* Not tap_open(), which maps a ring and does not say which event failed. */
static bool can_open(const struct plan *plan, char explanation[EXPLANATION_SIZE]) {
    int descriptors[MOST_PLANNED];
    unsigned opened = 0;
    for (; opened < plan->count; opened++) {
        const struct planned_event *event = &plan->events[opened];
        struct perf_event_attr attributes = event->attributes;
        attributes.sample_period = event->role == ROLE_CLOCK ? SECOND : 0;
        descriptors[opened] = event_open(
            &attributes, 0, event->leader == NO_LEADER ? -1 : descriptors[event->leader]);
        if (descriptors[opened] >= 0)
            continue;
        int alone = event_open(&attributes, 0, -1);
        counters_explain_refusal(event, -descriptors[opened], alone >= 0, explanation);
        if (alone >= 0)
            close(alone);
        break;
    }
    for (unsigned i = opened; i-- > 0;)
        close(descriptors[i]);
    return opened == plan->count;
}

bool counters_choose(struct plan *plan, const char *events, uint32_t stack_size,
                     char explanation[EXPLANATION_SIZE]) {
    char cpuinfo[256] = ""; /* the first processor's family and model come this early */
    if (strcasestr(events, "topdown"))
        file_read("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);
    cpuinfo[sizeof cpuinfo - 1] = '\0';
    if (*events &&
        counters_plan(plan, PMU_DIRECTORY, zen_generation(cpuinfo), events, stack_size,
                      explanation) &&
        can_open(plan, explanation))
        return true;
    plan->count = 0;
    plan_add_clock(plan, NO_LEADER, stack_size);
    return !*events;
}
