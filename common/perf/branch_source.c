#include "common/perf/branch_source.h"

#include "common/perf/pmu.h"
#include "common/perf/tap.h"

/* A record is about twice a clock sample's size, and a few of them show the paths. */
#define DEFAULT_FREQUENCY 200
/* BRS counts only taken branches, and only at a fixed period. */
#define BRS_EVENT "event=0xc4"
#define TAKEN_BRANCHES_A_SECOND 400000009

bool branch_source_plan(struct plan *plan, const char *root, enum branch_recorder recorder,
                        uint64_t frequency) {
    struct pmu pmus[MOST_CORE_PMUS];
    bool planned = false;
    frequency = frequency ? frequency : DEFAULT_FREQUENCY;
    for (unsigned i = 0, count = pmu_find_cores(root, pmus);
         i < count && plan->count < MOST_PLANNED; i++) {
        struct perf_event_attr event = event_with_registers(SAMPLED_STACK_SIZE);
        event.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK;
        event.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
        event.freq = recorder == RECORDER_LBR;
        event.sample_period = event.freq ? frequency : TAKEN_BRANCHES_A_SECOND / frequency;
        if (pmu_capability(&pmus[i], "branches") <= 0 ||
            !pmu_encode(&pmus[i], event.freq ? "cpu-cycles" : BRS_EVENT, &event))
            continue;
        plan_add(plan, ROLE_BRANCHES, NO_LEADER, event);
        planned = true;
    }
    return planned;
}

bool branch_source_choose(struct plan *plan, uint64_t frequency) {
    /* sysfs does not tell the two apart, but BRS refuses the other's event. */
    for (enum branch_recorder recorder = RECORDER_LBR; recorder <= RECORDER_BRS; recorder++) {
        struct plan trial = *plan;
        struct tap tap;
        enum refused_step step;
        if (!branch_source_plan(&trial, PMU_DIRECTORY, recorder, frequency))
            return false;
        bool opens = tap_open(&tap, &trial, 0, SECOND, false, &step) == 0 &&
                     tap.descriptors[plan->count] >= 0;
        tap_close(&tap);
        if (opens)
            return branch_source_plan(plan, PMU_DIRECTORY, recorder, frequency);
    }
    return false;
}
