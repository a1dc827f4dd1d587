/* The events behind `events = topdown`. conf/metrics.ini has the formulas that go with them. */
#pragma once

#include "common/perf/pmu.h"

/* 4 or 5 if the text of /proc/cpuinfo describes that generation of AMD Zen, or else 0. Nothing in
 * sysfs tells them from each other, or from the earlier ones. */
unsigned zen_generation(const char *cpuinfo);

struct topdown_event {
    const char *name;
    const char *terms; /* NULL if the name is an alias in sysfs */
    double scale;      /* with terms */
};

/* Ends with an entry that has no name. NULL if no events are known for this PMU. */
const struct topdown_event *topdown_events(const struct pmu *pmu, unsigned zen);
