/* Reads one event of a list as people type it for perf: a generic name, an alias in sysfs,
 * pmu/terms/ or rNNN. */
#pragma once

#include "common/perf/plan.h"
#include "common/perf/pmu.h"
#include "common/perf/refusal.h"

#define TYPED_EVENT_SIZE 160

/* Takes the next event off a list, in lower case and without spaces or a modifier for user code.
 * It is empty at the end of the list. */
bool typed_event_next(const char **list, char typed[TYPED_EVENT_SIZE],
                      char explanation[EXPLANATION_SIZE]);

/* Fills in the type, the config, the name, the unit and the scale. Fails if the event does not
 * exist on `core`, which is NULL on a machine without a PMU. */
bool typed_event_encode(const char *typed, const struct pmu *core, bool hybrid,
                        struct planned_event *event);

/* Why it exists on none of the cores. */
void typed_event_explain(const char *typed, const struct pmu *cores, unsigned core_count,
                         char explanation[EXPLANATION_SIZE]);
