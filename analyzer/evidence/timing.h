/* What one line's observations show of when its threads use it. See common/sharing/overlap.h. */
#pragma once

#include "analyzer/evidence/observation.h"

struct timing {
    unsigned overlaps;       /* simultaneous, or across a preemption */
    unsigned apart_overlaps; /* those of accesses that could share falsely */
    unsigned alternations;   /* rounds in which it kept changing hands between CPUs */
    bool alternates;         /* there, or on one CPU */
    /* The rounds that saw two threads, and the overlap tests among them. One is fair if neither
     * thread was short of CPUs, so that an overlap would have shown. */
    unsigned trials, tests, fair_trials, fair_tests;
    /* Of the time for which its users did not run, the part in which they waited for a CPU. It is 0
     * unless they were short of CPUs. */
    double readiness;
    double waiting; /* the part of their rounds in which they waited for a CPU */
};

struct timing timing_observe(const struct line *line, GArray *observations);
