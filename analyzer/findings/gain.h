/* Estimates how much faster a program gets when a finding is fixed. docs/gain.md has the method.
 */
#pragma once

#include "analyzer/findings/report.h"

/* `thread_times` holds each thread's sampled time. */
struct gain gain_estimate(const struct finding *finding, const struct costs_record *costs,
                          const double *thread_times);
