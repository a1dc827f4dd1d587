/* Estimates how much faster a program gets when a finding is fixed. docs/gain.md has the method.
 */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/verdict/contention.h"

/* What some threads lose to one finding, in nanoseconds. */
struct losses;

struct losses *losses_new(void);
void losses_free(struct losses *losses);

/* Takes the finding's own contentions, and the true sharing on the same lines.
 * `scale` is how many lines like this one there are thought to be for each that was watched. */
void losses_add(struct losses *losses, const struct contention *contention, double scale);

/* `thread_times` holds each thread's sampled time, and `cpu_time` all that the processes used. */
struct gain gain_estimate(const struct losses *losses, const struct costs_record *costs,
                          const double *thread_times, double cpu_time);
