#pragma once

#include "analyzer/findings/report.h"

/* The profile must outlive the report. */
struct report *analyse(const struct profile *profile, struct options options);
void report_free(struct report *report);

/* A gain is estimated apart, because it needs the machine's costs, which take time to measure. */
bool report_wants_gains(const struct report *report);
void report_estimate_gains(struct report *report, const struct costs_record *costs);
