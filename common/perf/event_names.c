#include "common/perf/event_names.h"

#include "common/system/text.h"

#include <stdio.h>
#include <strings.h>

#define HARDWARE(name, config)                                                                     \
    { name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config }
#define SOFTWARE(name, config)                                                                     \
    { name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config }
#define CACHE(name, cache, operation, result)                                                      \
    {                                                                                              \
        name, PERF_TYPE_HW_CACHE,                                                                  \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16                                          \
    }

/* An event's first name is its usual one. */
static const struct generic_event {
    const char *name;
    uint32_t type, config;
} EVENTS[] = {
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("cpu-cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    SOFTWARE("task-clock", TASK_CLOCK),
    SOFTWARE("cpu-clock", CPU_CLOCK),
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cs", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("migrations", CPU_MIGRATIONS),
    CACHE("L1-dcache-loads", L1D, READ, ACCESS),
    CACHE("L1-dcache-load-misses", L1D, READ, MISS),
    CACHE("L1-dcache-stores", L1D, WRITE, ACCESS),
    CACHE("L1-icache-load-misses", L1I, READ, MISS),
    CACHE("LLC-loads", LL, READ, ACCESS),
    CACHE("LLC-load-misses", LL, READ, MISS),
    CACHE("LLC-stores", LL, WRITE, ACCESS),
    CACHE("LLC-store-misses", LL, WRITE, MISS),
    CACHE("dTLB-loads", DTLB, READ, ACCESS),
    CACHE("dTLB-load-misses", DTLB, READ, MISS),
    CACHE("iTLB-load-misses", ITLB, READ, MISS),
};

bool generic_event_find(const char *name, struct perf_event_attr *event) {
    for (const struct generic_event *known = EVENTS; known < EVENTS + COUNT_OF(EVENTS); known++) {
        if (strcasecmp(known->name, name) == 0) {
            event->type = known->type;
            event->config = known->config;
            return true;
        }
    }
    return false;
}

const char *generic_event_nearest(const char *name) {
    return nearest_name(name, &EVENTS[0].name, COUNT_OF(EVENTS), sizeof EVENTS[0]);
}

void generic_event_name(const struct perf_event_attr *event, char name[EVENT_NAME_SIZE]) {
    for (const struct generic_event *known = EVENTS; known < EVENTS + COUNT_OF(EVENTS); known++) {
        /* On a hybrid processor the top half says which kind of core. */
        if (known->type == event->type && known->config == (uint32_t)event->config) {
            snprintf(name, EVENT_NAME_SIZE, "%s", known->name);
            return;
        }
    }
    if (event->type == PERF_TYPE_RAW)
        snprintf(name, EVENT_NAME_SIZE, "r%llx", event->config);
    else
        snprintf(name, EVENT_NAME_SIZE, "%u/0x%llx/", event->type, event->config);
}
