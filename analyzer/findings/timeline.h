/* Spreads sampled time over equal slices of the run. Each timeline is a GArray of double, and is
 * empty if the samples have no times. */
#pragma once

#include "analyzer/findings/report.h"

GArray *timeline_of_samples(const struct report *report);

/* The time that was charged to each struct contention. */
GArray *timeline_of_contentions(const struct report *report, const GPtrArray *contentions);
