/* Turns the evidence on a line into observations, in order of time. */
#pragma once

#include "analyzer/evidence/observation.h"

/* The gap between accesses that is assumed when it is too short to measure, in nanoseconds. */
#define SHORTEST_GAP 20.0
/* Threads that between them spend well over 100% of some time on a line must overlap there. */
#define OVERLAP_SHARE 1.4
/* Of one thread on one line, for its bytes to be known. */
#define LEAST_MEMORY_SAMPLES 3

/* Uses the best of the kinds below that the line has. */
GArray *observe_line(const struct line *line);

void observe_rounds(const struct line *line, GArray *observations);
void observe_clock_samples(const struct line *line, GArray *observations);
void observe_memory_samples(const struct line *line, GArray *observations);
