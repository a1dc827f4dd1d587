/* Gathers the contended lines that have one cause into one finding. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/verdict/contention.h"

/* In nanoseconds. */
struct cpu_times {
    double *by_thread; /* as sampled */
    double *by_space;  /* all of each process's */
};

/* Fills in the report's findings. */
void findings_build(struct report *report, GArray *contentions, const struct cpu_times *times);
