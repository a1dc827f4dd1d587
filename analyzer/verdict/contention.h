/* Charges a line's sampled CPU time to false and to true sharing. */
#pragma once

#include "analyzer/evidence/observation.h"

/* How many times an ordinary access a contended one is taken to cost. */
#define TRANSFER_WEIGHT 10

/* A touch that is part of some sharing, with the time that it lost. */
struct charge {
    const struct touch *touch;
    double time;
};

struct contention {
    const struct line *line;
    enum sharing kind;
    double time; /* nanoseconds */
    bool watched;
    unsigned sightings; /* the observations that show it */
    GArray *charges;
};

/* Appends a struct contention for each kind of sharing on the line. `thread_times` holds each
 * thread's sampled time. Returns false if the evidence does not settle it either way. */
bool contention_measure(const struct line *line, const double *thread_times, GArray *contentions);

void contention_clear(gpointer contention);
