/* The hardware that records the last branches: Intel's LBR, and AMD's LbrExtV2 and BRS. */
#pragma once

#include "common/perf/plan.h"

enum branch_recorder { RECORDER_LBR, RECORDER_BRS };

/* Adds an event for each core PMU in `root` that has branch records. Nothing is opened. */
bool branch_source_plan(struct plan *plan, const char *root, enum branch_recorder recorder,
                        uint64_t frequency);
/* Likewise for this machine, but only if the calling thread can open them. */
bool branch_source_choose(struct plan *plan, uint64_t frequency);
