#pragma once

#include "analyzer/analysis/report.h"

#define DEFAULT_LEAST_SHARE 0.01

/* Findings below `least_share` of their processes' CPU time are left out. The profile must outlive
 * the report. */
struct report *analyse(const struct profile *profile, double least_share);
void report_free(struct report *report);
