/* The hardware that samples memory accesses: Intel's PEBS, AMD's IBS and Arm's SPE. */
#pragma once

#include "common/perf/plan.h"
#include "common/perf/refusal.h"
#include "common/settings/settings.h"

/* Adds the events of the source that the settings name, or with SOURCE_AUTO of the one that the
 * PMUs in `root` describe. Returns it, or else SOURCE_CLOCK and the reason. Nothing is opened. */
enum source memory_source_plan(struct plan *plan, const char *root, const struct settings *settings,
                               char reason[EXPLANATION_SIZE]);

/* Why a source failed its trial under a kernel such as "5.15.0-91". An errno of 0 means that it
 * opened and delivered nothing. */
void memory_source_explain(enum source source, const struct perf_event_attr *event,
                           const char *kernel, enum refused_step step, int error,
                           char reason[EXPLANATION_SIZE]);

/* As memory_source_plan() for this machine, but only if the events open beside the plan's own and
 * deliver samples to the calling thread. That can take some milliseconds. There is always a reason.
 */
enum source memory_source_choose(struct plan *plan, const struct settings *settings,
                                 char reason[EXPLANATION_SIZE]);
